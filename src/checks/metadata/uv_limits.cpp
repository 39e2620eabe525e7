#include "checks/metadata/uv_limits.h"

#include <algorithm>

#include "base/pattern.h"
#include "model/cursor.h"

namespace wheelgate {
namespace {

using Fault = std::optional<std::string>;

bool ends_in_any(std::string_view name, std::string_view endings) {
  return std::ranges::any_of(split(endings, ' '), [&](std::string_view ending) { return name.ends_with(ending); });
}

// uv parses the URL of every requirement, even of one that it does not need.
Fault url_fault(std::string_view url) {
  if (url.ends_with(';')) return "a space must come between its URL and the semicolon";
  if (url.starts_with('/')) return std::nullopt;
  static const Pattern parts(
      R"(re:(?s)^([A-Za-z][A-Za-z0-9+.-]+):(/*)(?:[^/?#]*@)?(\[[^\]/]*\]|[^/?#:]*):?([^/?#]*)([^?#]*))");
  const auto matches = parts.captures(url);
  if (matches.empty()) return "its URL has no scheme";
  const std::vector<std::string>& found = matches.front();
  const std::string& scheme = found[0];
  const std::string& host = found[2];
  const std::string& port = found[3];
  if (scheme == "file" || scheme == "git+file") {
    const bool is_local = found[1].size() == 2 ? host == "localhost" : !found[1].empty();
    return is_local ? Fault() : "its URL is not that of an absolute path";
  }
  if (!std::ranges::contains(split("https http git+https git+http git+ssh", ' '), scheme))
    return text("its URL has the scheme '{}'", scheme);
  if (host.empty() || host.find_first_of("<>[]^|%") < (host.starts_with('[') ? 0 : host.size()))
    return "its URL has no valid host";
  if (!port.empty() && parse_number(port).value_or(UINT64_MAX) > UINT16_MAX)
    return "what follows the colon after its URL's host is not a port";
  std::string_view path = found[4];
  while (path.ends_with('/')) path.remove_suffix(1);
  constexpr std::string_view endings =
      ".whl .zip .tar .tar.gz .tgz .tar.bz2 .tbz .tar.xz .txz .tar.zst .tar.lz .tlz .tar.lzma .git";
  if (scheme.starts_with("git+") || ends_in_any(path, endings)) return std::nullopt;
  return "its URL does not end in the name of a wheel or an archive";
}

}  // namespace

std::optional<std::string> uv_version_fault(const Version& version) {
  std::vector<VersionNumber> numbers = version.release;
  numbers.insert(numbers.end(), {version.epoch, version.pre.value_or(Version::Pre()).number,
                                 version.post.value_or(VersionNumber()), version.dev.value_or(VersionNumber())});
  const VersionNumber largest = std::ranges::max(numbers);
  if (largest < VersionNumber(std::to_string(UINT64_MAX))) return std::nullopt;
  return text("the number {} is above 2^64 - 2", largest.text());
}

std::optional<std::string> uv_build_tag_fault(std::string_view build) {
  if (!std::ranges::all_of(build, [](char c) { return is_word(c) || c == '.'; }))
    return "the build tag may hold only letters, digits, '_' and '.'";
  const VersionNumber number(Cursor{build}.take_while(is_digit));
  return number > VersionNumber(std::to_string(UINT64_MAX)) ? "the build number does not fit in 64 bits" : Fault();
}

std::optional<std::string> uv_specifiers_fault(std::string_view source, const SpecifierSet& specifiers) {
  const auto parts = split(source, ',');
  const auto is_blank = [](std::string_view part) { return trim(part).empty(); };
  if (std::any_of(parts.begin(), parts.end() - 1, is_blank)) return "it has a stray comma";
  for (const Specifier& clause : specifiers.clauses) {
    if (!clause.version) return text("'{}' is not a PEP 440 version", clause.operand);
    if (Fault fault = uv_version_fault(*clause.version)) return fault;
  }
  return std::nullopt;
}

std::optional<std::string> uv_requirement_fault(std::string_view source, const Requirement& requirement) {
  if (requirement.marker && std::ranges::contains(comparisons_of(*requirement.marker), "===", &Marker::relation))
    return "its marker compares with '==='";
  if (!requirement.url.empty()) return url_fault(requirement.url);
  if (!requirement.specifiers.clauses.empty()) return uv_specifiers_fault("", requirement.specifiers);
  const std::string_view before_marker = trim(source.substr(0, source.find(';')));
  if (before_marker.ends_with(')')) return "its parentheses are empty";
  const std::string_view name = trim(before_marker.substr(0, before_marker.find('[')));
  return ends_in_any(name, ".whl .zip .tar .tar.gz .tgz") ? "its name is that of an archive" : Fault();
}

bool is_reserved_script(std::string_view name, std::string_view ending) {
  static const Pattern reserved(R"(re:^(python(w|3|3\.\d+t?)?|pypy[23]?|graalpy)$)");
  std::string stem = lower(name);
  if (stem.ends_with(ending)) stem.resize(stem.size() - ending.size());
  return reserved.matches(stem);
}

}  // namespace wheelgate
