#pragma once

// A fact is a named function from a package to values. Rules, in TOML, say which values are wrong. Those in this folder
// observe, and those in checks/ judge: their values are the faults of one built-in rule. To add one, put a
// `const RegisterFacts` in a new file. Work that grows faster than the package must `spend`: see base/effort.h.

#include "analysis/analysis.h"
#include "model/scan_plan.h"
#include "model/value.h"

namespace wheelgate {

// All that a fact may depend on. One context serves all facts of one package.
struct Context : Analysis {
  using Analysis::Analysis;

  // The values of a fact named in Fact::uses, for `package` or one alongside it. That may be a derived fact.
  std::function<std::vector<Value>(const Package&, std::string_view fact)> read;
};

// Why a fact has no values for a package, as a phrase: "not a wheel", "needs --with".
struct SkipReason {
  enum class Kind { not_applicable, skipped };
  Kind kind = Kind::not_applicable;
  std::string reason;
};

inline SkipReason not_applicable(std::string reason) { return {SkipReason::Kind::not_applicable, std::move(reason)}; }
inline SkipReason skipped(std::string reason) { return {SkipReason::Kind::skipped, std::move(reason)}; }
inline SkipReason needs_deep() { return skipped("needs --deep"); }

// Where a fact puts its values. Value::file defaults to the current member.
struct Sink {
  std::function<void(Value)> add;
  // If not empty, a value that matches none of these may be left out.
  std::span<const Pattern> wanted;
};

// Decides how `max`, `min` and `equals` compare, and how globs treat `/`. A size is a decimal count of bytes.
enum class ValueType { text, path, size, number, version };

// What a fact looks into. A member of that sort which could not be read keeps the fact's rules from passing.
// `loading` is binaries, and a model of the loader as well.
enum class Reads { names, contents, binaries, loading };

struct ReleaseContext;
struct ChangeContext;

struct Fact {
  std::string_view name;
  std::string_view summary;  // a sentence or two, for `explain` and the reference
  ValueType type = ValueType::text;
  std::vector<std::string> attributes;
  Reads reads = Reads::names;     // implied by `of_text` and `of_binary`
  Depth depth = Depth::contents;  // how much of a package must have been read; with less, its rules are skipped
  std::vector<std::string> uses;  // the facts that it takes from Context::read
  // Those of `uses` that a fact about a release can do without, as when a snapshot is older than they are.
  std::vector<std::string> optional_uses;
  std::string_view asked_by;    // the attribute whose `where` patterns `plan` gets in place of the value's
  bool spans_projects = false;  // `of_release` gets all inputs at once, and not each release
  bool needs_sdist = false;     // `of_release` gets no values in a release without one, so they need not be kept
  bool is_numerous = false;     // one real binary may have hundreds of thousands of values, so summaries pack them

  // Optional. Adds to the plan what the fact needs, given the rule's `files` and the values that it asks about.
  void (*plan)(const Probe& asked, const Knowledge& table, ScanPlan& plan) = nullptr;
  // Optional.
  std::optional<SkipReason> (*skip)(const Context&) = nullptr;
  // Optional. Narrows the members that `of_file`, `of_text` and `of_binary` are called for.
  bool (*concerns)(const Context&, const Member&) = nullptr;

  // Exactly one of these.
  void (*of_package)(const Context&, Sink&) = nullptr;
  void (*of_file)(const Context&, const Member&, Sink&) = nullptr;
  void (*of_text)(const Context&, const Member&, std::string_view text, Sink&) = nullptr;  // those that the plan kept
  void (*of_binary)(const Context&, const Member&, const Binary&, Sink&) = nullptr;        // once for each slice
  // See release.h. These two return their skip reason, and take none of the optional functions above.
  std::optional<SkipReason> (*of_release)(const ReleaseContext&, Sink&) = nullptr;
  std::optional<SkipReason> (*of_change)(const ChangeContext&, Sink&) = nullptr;
};

struct RegisterFacts {
  RegisterFacts(std::initializer_list<Fact> facts);
};

// Every built-in fact, by name.
const std::map<std::string_view, Fact>& fact_catalogue();

}  // namespace wheelgate
