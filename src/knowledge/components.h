#pragma once

// The tables about bundled projects and their licences.

#include <map>
#include <unordered_map>

#include "knowledge/row.h"
#include "model/component.h"

namespace wheelgate {

// docs/components.md describes the fields.
struct KnownComponent {
  struct VersionSymbol {
    std::string_view name;
    bool is_number = false;
    std::optional<Pattern> pattern;
    std::vector<uint64_t> units;
  };

  std::string name;
  std::string license;
  std::map<DottedVersion, std::string> license_before;
  std::vector<std::pair<Pattern, std::string>> license_if;
  std::string cpe;
  std::vector<std::string_view> aliases;
  std::string fork_of;
  bool imitates = false;
  bool is_runtime = false;

  std::vector<Pattern> banners;
  bool has_own_banners = false;
  bool has_misleading_resource = false;
  std::optional<Pattern> lone_version;
  std::optional<Pattern> file_version;
  std::vector<VersionSymbol> symbols;
  std::vector<std::string_view> parts;
  std::vector<std::string_view> markers;
  std::vector<std::string_view> api;
};

struct ComponentsTable {
  static constexpr std::string_view name = "components";
  static ComponentsTable decode(Row& row);

  // Each is null if there is none. `library` is a file's name in lower case, less "lib", its suffix and any hash.
  const KnownComponent* named(std::string_view component) const;
  const KnownComponent* with_library(std::string_view library) const;

  std::vector<KnownComponent> components;
  std::unordered_map<std::string_view, size_t> by_library;
  std::vector<std::pair<std::string_view, size_t>> by_library_prefix;
  ComponentSignatures signatures;
};

struct LicensesTable {
  static constexpr std::string_view name = "licenses";
  static LicensesTable decode(Row& row) { return {.allowed = row.patterns("allowed")}; }

  std::vector<Pattern> allowed;
};

}  // namespace wheelgate
