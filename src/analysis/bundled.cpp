#include "analysis/bundled.h"

#include <unordered_set>

namespace wheelgate {
namespace {

// The machine and the last part of the name, in lower case.
std::string library_key(const Binary& binary, std::string_view name) {
  return text("{}/{}", binary.machine, lower(base_name(name)));
}

using Names = std::unordered_set<std::string>;

// A link has no machine of its own.
std::string link_key(std::string_view name) { return "/" + lower(base_name(name)); }

void add_library_names(const Package& package, Names& names) {
  for (const Member& member : package.members) {
    if (!member.link_target.empty()) names.insert(link_key(member.path));
    for (const Binary& binary : member.binaries) {
      if (!is_loadable(binary)) continue;
      names.insert(library_key(binary, member.path));
      // Windows goes by the file's name alone, and a renamed DLL still has its old one inside.
      if (binary.format() != BinaryFormat::pe && !binary.soname.empty())
        names.insert(library_key(binary, binary.soname));
    }
  }
}

Names bundled_names(const Analysis& analysis) {
  Names names;
  add_library_names(analysis.package, names);
  return names;
}

Names alongside_names(const Analysis& analysis) {
  Names names;
  for (const Package* package : analysis.neighbours) add_library_names(*package, names);
  return names;
}

Names opened_names(const Analysis& analysis) {
  Names names;
  for (const Member& member : analysis.package.members) {
    for (const Binary& binary : member.binaries) {
      Names linked{lower(base_name(member.path)), lower(base_name(binary.soname))};
      for (const Library& library : binary.libraries) linked.insert(lower(base_name(library.name)));
      for (const EmbeddedString& string : binary.strings) {
        if (std::string name = lower(base_name(string.text)); !linked.contains(name)) names.insert(std::move(name));
      }
    }
  }
  return names;
}

bool holds(const Names& names, const Binary& needer, std::string_view library) {
  return names.contains(library_key(needer, library)) || names.contains(link_key(library));
}

// The interpreter, if it is a C library, and then each such library that the file links.
std::vector<std::pair<Libc, std::string_view>> libcs_named_by(const Binary& binary) {
  std::vector<std::pair<Libc, std::string_view>> named;
  if (binary.elf() == nullptr) return named;
  const std::string_view interpreter =
      binary.kind == BinaryKind::executable ? base_name(binary.elf()->interpreter) : "";
  if (is_musl_libc(interpreter)) named.emplace_back(Libc::musl, interpreter);
  if (is_glibc_loader(interpreter)) named.emplace_back(Libc::glibc, interpreter);
  for (const Library& library : binary.libraries) {
    if (is_musl_libc(library.name)) named.emplace_back(Libc::musl, library.name);
    if (library.name == "libc.so.6") named.emplace_back(Libc::glibc, library.name);
  }
  return named;
}

}  // namespace

bool is_bundled(const Analysis& analysis, const Binary& needer, std::string_view library) {
  return holds(analysis.shared<bundled_names>(), needer, library);
}

bool is_supplied(const Analysis& analysis, const Binary& needer, std::string_view library) {
  return is_bundled(analysis, needer, library) || holds(analysis.shared<alongside_names>(), needer, library);
}

bool is_opened_by_binary(const Analysis& analysis, std::string_view library) {
  return analysis.shared<opened_names>().contains(lower(base_name(library)));
}

Probe library_mentions() {
  return {Filter({"{lib,bin,Library/bin}/*"}, GlobMode::path),
          {Pattern("lib*.so*"), Pattern("*.dylib"), Pattern("*.dll")}};
}

Libc named_libc(const Binary& binary) {
  const auto named = libcs_named_by(binary);
  return named.empty() ? Libc::unstated : named.front().first;
}

Libc libc_of(const Analysis& analysis, const Binary& binary) {
  for (const auto& [libc, name] : libcs_named_by(binary)) {
    if (!is_bundled(analysis, binary, name)) return libc;
  }
  return Libc::unstated;
}

bool is_glibc_loader(std::string_view soname) {
  return soname.starts_with("ld-linux") || soname == "ld64.so.1" || soname == "ld64.so.2" || soname == "ld.so.1";
}

bool is_musl_libc(std::string_view soname) {
  return (soname.starts_with("libc.musl-") || soname.starts_with("ld-musl-")) && soname.ends_with(".so.1");
}

}  // namespace wheelgate
