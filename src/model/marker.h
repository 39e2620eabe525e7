#pragma once

#include <functional>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace wheelgate {

// The values of marker variables, such as sys_platform. One that is absent is unknown; "no extra" is extra = "".
using Environment = std::map<std::string, std::string, std::less<>>;

// A PEP 508 environment marker: `python_version < "3.11" and extra == "test"`.
struct Marker {
  enum class Kind { comparison, all, any };
  struct Operand {
    std::string text;  // a variable has its modern name, and an extra's name is normalised
    bool is_variable = false;
  };

  Kind kind = Kind::comparison;
  std::vector<Marker> parts;  // of `all` and `any`: two or more
  Operand left;
  std::string relation;
  Operand right;
};

// Throws a `malformed` Error.
Marker parse_marker(std::string_view source);
// With double quotes, single spaces and only the parentheses that are needed.
std::string to_string(const Marker& marker);

// No answer if it depends on a variable that is unknown, or on a comparison that has no meaning. Where only
// python_version is known, a test of python_full_version has an answer if all patch releases agree.
std::optional<bool> evaluate(const Marker& marker, const Environment& environment);

// The comparisons, in order. They point into `marker`.
std::vector<const Marker*> comparisons_of(const Marker& marker);
// False for a comparison on which an installer stops with an error, such as `os_name ~= "nt"`.
bool is_defined(const Marker& comparison);
// The extras that it names with "==", sorted.
std::vector<std::string> extras_of(const Marker& marker);

}  // namespace wheelgate
