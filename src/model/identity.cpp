#include "model/identity.h"

#include "base/pattern.h"
#include "base/text.h"
#include "model/name.h"

namespace wheelgate {
namespace {

std::string_view public_version(std::string_view version) { return version.substr(0, version.find('+')); }

// Keeps the two captures of `pattern`, which is anchored at both ends, and puts `between` between them.
void cut(std::string& path, const Pattern& pattern, std::string_view between = "") {
  for (const std::vector<std::string>& parts : pattern.captures(path))
    path = text("{}{}{}", parts[0], between, parts[1]);
}

}  // namespace

Identity identity_of(const Package& package) {
  return {package.file,      package.format,  package.name, package.version,
          package.platforms, package.pythons, package.abis, package.size};
}

const std::vector<std::string>& package_formats() {
  static const std::vector<std::string> names = [] {
    std::vector<std::string> all;
    for (int i = 0; i <= static_cast<int>(PackageFormat::image); ++i)
      all.emplace_back(to_string(static_cast<PackageFormat>(i)));
    return all;
  }();
  return names;
}

std::span<const std::string> identity_keys() {
  static const std::vector<std::string> keys{"name", "version", "local", "platform", "python", "abi", "format"};
  return keys;
}

std::vector<std::string> identity_values(const Identity& identity, std::string_view key) {
  const std::string& version = identity.version;
  if (key == "name") return {normalize_name(identity.name), identity.name};
  if (key == "version") return {std::string(public_version(version)), version};
  if (key == "local") return {version.contains('+') ? version.substr(version.find('+') + 1) : ""};
  if (key == "format") return {std::string(to_string(identity.format))};
  const auto& tags = key == "platform" ? identity.platforms : key == "python" ? identity.pythons : identity.abis;
  return tags.empty() ? std::vector<std::string>(1) : tags;
}

std::string release_of(const Identity& identity) {
  if (identity.name.empty() || identity.version.empty()) return "";
  return text("{} {}", normalize_name(identity.name), public_version(identity.version));
}

std::string stable_path(std::string_view path, const Identity& identity) {
  static const Pattern extension(R"(re:^(.*)\.(?:cpython-|pypy|graalpy|cp\d|abi3)[^./]*(\.so|\.pyd)$)");
  static const Pattern bytecode(R"(re:^(.*)\.cpython-\d+((?:\.opt-\d)?\.pyc)$)");
  static const Pattern site(R"(re:^(.*lib/python)\d\.\d+t?(/.*)$)");
  static const Pattern hash(R"(re:^(.*?)(?:-[0-9a-f]{8}|-[0-9a-f]{32})+((?:\.[\w.]+)?\.(?:so[\d.]*|dll|dylib))$)");
  static const Pattern elf_version(R"(re:^(.*\.so)(?:\.\d+)+()$)");
  static const Pattern dylib_version(R"(re:^(.*?)(?:\.\d+)+(\.dylib)$)");
  std::string result(path);
  if (!identity.version.empty()) {
    for (const char* end : {".dist-info", ".data/", ".egg-info", "/"}) {
      result = replace_all(result, text("-{}{}", identity.version, end), text("-*{}", end));
    }
  }
  if (result.ends_with(".pyc")) cut(result, bytecode);
  if (result.contains(".so") || result.ends_with(".pyd") || result.ends_with(".dll") || result.ends_with(".dylib")) {
    for (const Pattern* pattern : {&extension, &hash, &elf_version, &dylib_version}) cut(result, *pattern);
  }
  cut(result, site, "*");
  return result;
}

}  // namespace wheelgate
