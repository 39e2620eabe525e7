#pragma once

#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace wheelgate {

// A conda dependency: `[channel::]name [version [build]]`, `name=version=build` or `name[key="value", ...]`.
struct MatchSpec {
  std::string name;     // in lower case
  std::string version;  // without spaces: ">=1.2,<2", "1.8.*", "1.8"; empty if it gives none
  std::string build;    // a glob; empty if it gives none
  std::string channel;
  std::string condition;            // the key `when`
  std::string build_number;         // "2" or ">=2"; empty if it gives none
  std::vector<std::string> extras;  // the groups of optional dependencies that it asks for; sorted
  std::vector<std::string> flags;   // globs, each of which some flag of the package must match; sorted
  // Whether a package of this name in that version will do.
  std::function<bool(std::string_view version)> admits;

  bool admits_build(std::string_view candidate) const;
  bool admits_build_number(std::string_view candidate) const;
  bool admits_flags(const std::vector<std::string>& candidates) const;
  // The version, if no other will do.
  std::optional<std::string> pin() const;
};

// Throws a `malformed` Error.
MatchSpec parse_match_spec(std::string_view source);
// As index.json usually has it: "name version build".
std::string to_string(const MatchSpec& spec);

// Evaluates the value of `when`: specs that `and`, `or` and parentheses join. Throws a `malformed` Error.
bool condition_holds(std::string_view condition, const std::function<bool(const MatchSpec&)>& is_installed);

// Lower-case letters and digits with single ".", "-" or "_" between them, and up to two leading underscores.
bool is_valid_conda_name(std::string_view name);

}  // namespace wheelgate
