#include "model/identity.h"

#include <algorithm>
#include <set>

#include "base/pattern.h"
#include "base/text.h"
#include "model/name.h"
#include "model/platform.h"

namespace wheelgate {
namespace {

std::string_view public_version(std::string_view version) { return version.substr(0, version.find('+')); }

// Keeps the two captures of `pattern`, which is anchored at both ends, and puts `between` between them.
void cut(std::string& path, const Pattern& pattern, std::string_view between = "") {
  for (const std::vector<std::string>& parts : pattern.captures(path))
    path = text("{}{}{}", parts[0], between, parts[1]);
}

const Pattern& vendoring_hash() {
  static const Pattern hash(R"(re:^(.*?)(?:-[0-9a-f]{8}|-[0-9a-f]{32})+((?:\.[\w.]+)?\.(?:so[\d.]*|dll|dylib))$)");
  return hash;
}

// mypyc names its shared module after a hash of the names of all that it compiled.
void drop_mypyc_hash(std::string& name) {
  static const Pattern hash(R"(re:^(.*?)[0-9a-f]{20}(__mypyc.*)$)");
  if (name.contains("__mypyc")) cut(name, hash);
}

bool names_a_library(std::string_view path) {
  return path.contains(".so") || path.ends_with(".pyd") || path.ends_with(".dll") || path.ends_with(".dylib");
}

std::string without_version(std::string_view path, const Identity& identity) {
  std::string result(path);
  if (identity.version.empty() || !path.contains(identity.version)) return result;
  for (const char* end : {".dist-info", ".data/", ".egg-info", "/", "-", ".tar."}) {
    result = replace_all(result, text("-{}{}", identity.version, end), text("-*{}", end));
  }
  return result;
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

std::vector<std::string> systems_of(std::span<const std::string> platforms) {
  static const Pattern floor(R"(re:^([a-z]+)(?:_\d+)+(_.*)$)");
  std::set<std::string> systems;
  for (const std::string& tag : platforms) {
    const Platform platform = parse_platform(tag);
    if (platform.os == Os::any) {
      systems.insert("any");
    } else if (platform.os == Os::macos && !platform.is_conda) {
      for (const Machine machine : platform.machines) systems.insert(text("macosx_*_{}", apple_name(machine)));
    } else if (platform.libc != Libc::unstated && !platform.is_conda) {
      systems.insert(text("{}linux*_{}", platform.libc == Libc::musl ? "musl" : "many", platform.architecture));
    } else {
      std::string system = tag;
      cut(system, floor, "_*");
      systems.insert(system);
    }
  }
  return {systems.begin(), systems.end()};
}

std::string release_of(const Identity& identity) {
  if (identity.name.empty() || identity.version.empty()) return "";
  return text("{} {}", normalize_name(identity.name), public_version(identity.version));
}

std::string stable_path(std::string_view path, const Identity& identity) {
  static const Pattern extension(R"(re:^(.*)\.(?:cpython-|pypy|graalpy|cp\d|abi3)[^./]*(\.so|\.pyd)$)");
  static const Pattern bytecode(R"(re:^(.*)\.cpython-\d+((?:\.opt-\d)?\.pyc)$)");
  static const Pattern site(R"(re:^(.*lib/python)\d\.\d+t?(/.*)$)");
  static const Pattern elf_version(R"(re:^(.*\.so)(?:\.\d+)+()$)");
  static const Pattern dylib_version(R"(re:^(.*?)(?:\.\d+)+(\.dylib)$)");
  std::string result = without_version(path, identity);
  if (result.ends_with(".pyc")) cut(result, bytecode);
  if (names_a_library(result)) {
    for (const Pattern* pattern : {&extension, &vendoring_hash(), &elf_version, &dylib_version}) cut(result, *pattern);
  }
  drop_mypyc_hash(result);
  cut(result, site, "*");
  return result;
}

std::string stable_text(const Value& value, const Identity& identity) {
  static const Pattern rust_hash(R"(re:^(.*)::h[0-9a-f]{16}()$)");
  static const Pattern interpreter(R"(re:^(python3|libpython3)\.?\d+t?(\.dll|\.dylib|\.so[\d.]*)$)");
  if (value.text == value.file) return stable_path(value.text, identity);
  std::string result = without_version(value.text, identity);
  if (names_a_library(result)) {
    for (const Pattern* pattern : {&vendoring_hash(), &interpreter}) cut(result, *pattern);
  }
  drop_mypyc_hash(result);
  cut(result, rust_hash);
  return result;
}

Tree to_tree(const Identity& identity) {
  const auto or_null = [](const std::string& value) { return value.empty() ? Tree() : Tree(value); };
  return Tree::table({{"file", identity.file},
                      {"format", to_string(identity.format)},
                      {"name", or_null(identity.name)},
                      {"version", or_null(identity.version)},
                      {"platforms", identity.platforms},
                      {"pythons", identity.pythons},
                      {"abis", identity.abis},
                      {"size", identity.size}});
}

Identity identity_from(const Tree& tree) {
  const auto format = std::ranges::find(package_formats(), tree["format"].string());
  if (format == package_formats().end()) malformed("unknown format '{}'", tree["format"].string());
  return {.file = tree["file"].string(),
          .format = static_cast<PackageFormat>(format - package_formats().begin()),
          .name = tree["name"] ? tree["name"].string() : "",
          .version = tree["version"] ? tree["version"].string() : "",
          .platforms = tree["platforms"].strings(),
          .pythons = tree["pythons"].strings(),
          .abis = tree["abis"].strings(),
          .size = static_cast<uint64_t>(tree["size"].integer())};
}

}  // namespace wheelgate
