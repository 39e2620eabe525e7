#pragma once

#include <array>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "model/identity.h"
#include "model/value.h"

namespace wheelgate {

enum class Severity { warning, error };
enum class Status { passed, failed, not_applicable, skipped, error };
enum class State { open, waived, known };
enum class Verdict { pass, fail, incomplete };

// What a finding means for users, and what to do about it.
struct Advice {
  std::string effect;
  std::string fix;
  std::optional<std::string> repair;  // the options with which `wheelgate repair` mends it, if it does
  bool operator==(const Advice&) const = default;
};

struct Finding {
  Value value;
  Severity severity = Severity::error;
  State state = State::open;
  std::string waived_because;
  std::string lowered_because;  // why a rule about errors gives only a warning, as a clause
  std::string distribution;     // in an environment or image: the one that installed the file, with its version
  std::string source_line;      // of a Python file

  // `word_findings` sets these, before any report is made.
  std::string message;
  std::shared_ptr<const Advice> advice;
  bool is_minor = false;   // a warning that few maintainers would act on
  bool is_hidden = false;  // so reports for people only count it

  // The line of its file that it is about, or zero.
  uint64_t line() const;
};

// What one rule made of one package, or of one release.
struct Outcome {
  std::string rule;
  std::optional<std::string> package;
  std::string release;  // if there is no package
  Severity severity = Severity::error;
  Status status = Status::passed;
  std::string reason;
  std::vector<Finding> findings;  // sorted by file, then value
  bool is_incomplete = false;     // it missed something that it needed, whatever else it found
};

// An input of which nothing could be read, or a --target that no input is for.
struct InputError {
  std::string input;
  std::string message;
  bool is_target = false;
};

struct PackageEntry {
  Identity identity;
  std::vector<Attribute> remarks;  // facts worth a line though no rule failed
  std::string path;                // as the user named it; empty if it is not on this machine
  bool is_unpacked = false;
};

struct Difference {
  enum class Kind { removed, added, changed };
  Kind kind = Kind::changed;
  std::string text;
  std::optional<uint64_t> size_before;
  std::optional<uint64_t> size_after;
};

struct Topic {
  std::string title;
  std::vector<Difference> differences;  // largest first
  std::string gap;                      // why it could not be compared
  // How many more there are of each Difference::Kind than `differences` lists.
  std::array<uint64_t, 3> unlisted{};
};

// How a package differs from its predecessor. One side is absent for a package that is new or gone.
struct Comparison {
  std::optional<Identity> before;
  std::optional<Identity> after;
  std::vector<Topic> topics;
};

// The whole result of one run: all that a report may print.
struct Audit {
  std::vector<PackageEntry> packages;
  std::vector<InputError> errors;
  std::vector<Outcome> outcomes;
  std::vector<std::string> notices;     // about the rule files, such as a waiver that is unused
  std::vector<Comparison> comparisons;  // of `diff`, largest change first
  Verdict verdict = Verdict::incomplete;
};

std::string_view to_string(Severity severity);
std::string_view to_string(Status status);
std::string_view to_string(State state);
std::string_view to_string(Verdict verdict);
std::string_view to_string(Difference::Kind kind);

}  // namespace wheelgate
