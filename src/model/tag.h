#pragma once

// The names of wheel and sdist files, and the compatibility tags in them.

#include <compare>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace wheelgate {

struct Tag {
  std::string python;
  std::string abi;
  std::string platform;
  auto operator<=>(const Tag&) const = default;
};

// name-version[-build]-python-abi-platform[-variant].whl, where each tag may be several with dots between them.
struct WheelName {
  std::string name;     // as written
  std::string version;  // as written; not checked
  std::string build;
  std::vector<std::string> pythons;  // tags are in lower case, in the order written
  std::vector<std::string> abis;
  std::vector<std::string> platforms;
  std::string variant;
};

struct SdistName {
  std::string name;
  std::string version;
};

// Takes the name apart if it has the shape of one, so that a wheel with a bad version can still be audited.
std::optional<WheelName> parse_wheel_name(std::string_view file);
// Why installers refuse a wheel of this name, as a phrase; nothing if they take it.
std::optional<std::string> wheel_name_fault(std::string_view file);
// name-version.tar.gz or .zip, split at the last hyphen. Nothing unless the version is valid.
std::optional<SdistName> parse_sdist_name(std::string_view file);

// Every combination, sorted and without repeats.
std::vector<Tag> expand_tags(const std::vector<std::string>& pythons, const std::vector<std::string>& abis,
                             const std::vector<std::string>& platforms);
// The same for "py2.py3-none-any". Empty if it is no tag.
std::vector<Tag> expand_tags(std::string_view compressed);
std::string to_string(const Tag& tag);

// "cp312" is cp, 3, 12, and "py3" has no minor version. An ABI tag such as "cp314t" has the flags "t".
struct PythonTag {
  std::string implementation;  // "py" for any, "cp", "pp", "graalpy"...
  int major = 0;
  std::optional<int> minor;
  std::string flags;
};

std::optional<PythonTag> parse_python_tag(std::string_view tag);

// `stable` is abi3 (PEP 384) or abi3t (PEP 803), and `exact` the ABI of one version of one implementation.
struct AbiTag {
  enum class Kind { none, stable, exact };
  Kind kind = Kind::none;
  bool is_free_threaded = false;
  bool is_debug = false;
};

AbiTag parse_abi_tag(std::string_view tag);

// The one Python that a tag is for, if it is not for a range of them. A free-threaded one has the flag "t".
std::optional<PythonTag> only_python(const Tag& tag);

}  // namespace wheelgate
