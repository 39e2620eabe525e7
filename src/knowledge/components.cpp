#include "knowledge/components.h"

#include "base/text.h"

namespace wheelgate {
namespace {

// To parse the built-in expressions would take longer than a small wheel does. A unit test parses them.
Pattern pattern_at(const Tree& node, const std::string& source) try {
  return node.origin.starts_with("rules/data/") ? Pattern::unchecked(source) : Pattern(source);
} catch (const Error& error) {
  reject(node, error.what());
}

std::optional<Pattern> optional_pattern(const Tree& node) {
  return node ? std::optional(pattern_at(node, node.string())) : std::nullopt;
}

// All banners are searched for at once, by their needles.
Pattern banner_at(const Tree& node, const std::string& source) {
  Pattern banner = pattern_at(node, source);
  if (banner.needle().size() < 3)
    reject(node, text("the banner '{}' needs three plain characters in a row, outside any group", source));
  return banner;
}

std::string license_at(Row& row, std::string_view key) {
  std::string license = row.string(key);
  if (license.contains('(')) reject(row[key], "write the licence without parentheses; AND binds before OR");
  return license;
}

KnownComponent::VersionSymbol number_symbol(const Tree& node, std::string_view name) {
  if (!node.is(Tree::Kind::list)) return {.name = name, .is_number = true, .pattern = optional_pattern(node)};
  KnownComponent::VersionSymbol symbol{.name = name, .is_number = true};
  for (const Tree& unit : node.items()) {
    if (unit.integer() < 1) reject(unit, "a unit is at least 1");
    symbol.units.push_back(static_cast<uint64_t>(unit.integer()));
  }
  return symbol;
}

KnownComponent decode_component(Row& row, const std::string& name) {
  if (name.empty() || name.find_first_of(" <>=!~[(;") != std::string::npos)
    reject(row.tree(), text("a component's name is one word, and '{}' is not", name));
  KnownComponent component{.name = name,
                           .license = license_at(row, "license"),
                           .cpe = row.string("cpe"),
                           .aliases = row.words("aliases"),
                           .fork_of = row.string("fork-of"),
                           .imitates = row.flag("imitates"),
                           .is_runtime = row.flag("runtime"),
                           .has_own_banners = row.flag("own-banners"),
                           .has_misleading_resource = row.flag("misleading-resource"),
                           .lone_version = optional_pattern(row["lone-version"]),
                           .file_version = optional_pattern(row["file-version"]),
                           .parts = row.words("parts"),
                           .markers = row.words("markers"),
                           .api = row.words("api")};
  for (const Tree& item : one_or_more(row["banners"])) component.banners.push_back(banner_at(item, item.string()));
  row.each_key("license-before", [&](Row& licenses, const std::string& version) {
    component.license_before[DottedVersion(version)] = license_at(licenses, version);
  });
  row.each_key("license-if", [&](Row& licenses, const std::string& banner) {
    component.license_if.emplace_back(banner_at(licenses[banner], banner), license_at(licenses, banner));
  });
  row.each_key("texts", [&](Row& symbols, const std::string& symbol) {
    component.symbols.push_back({.name = symbol, .pattern = optional_pattern(symbols[symbol])});
  });
  row.each_key("numbers", [&](Row& symbols, const std::string& symbol) {
    component.symbols.push_back(number_symbol(symbols[symbol], symbol));
  });
  return component;
}

ComponentSignatures signatures_of(std::span<const KnownComponent> components) {
  ComponentSignatures signatures;
  for (const KnownComponent& component : components) {
    signatures.banners.append_range(component.banners);
    for (const auto& [banner, license] : component.license_if) signatures.banners.push_back(banner);
    if (component.lone_version) signatures.lone_strings.push_back({component.banners, *component.lone_version});
    for (const KnownComponent::VersionSymbol& symbol : component.symbols) signatures.symbols.insert(symbol.name);
    signatures.symbols.insert_range(component.parts);
    signatures.symbols.insert_range(component.markers);
    signatures.markers.insert_range(component.markers);
  }
  std::vector<std::string> needles;
  needles.reserve(signatures.banners.size());
  for (const Pattern& banner : signatures.banners) needles.push_back(banner.needle());
  signatures.needles = NeedleSet(std::move(needles));
  return signatures;
}

void check_ancestry(const ComponentsTable& table, const KnownComponent& fork, const Tree& rows) {
  size_t steps = 0;
  for (const KnownComponent* step = &fork; !step->fork_of.empty();) {
    const Tree& node = rows[step->name]["fork-of"];
    step = table.named(step->fork_of);
    if (step == nullptr) reject(node, text("no component is named '{}'", node.scalar()));
    if (++steps > table.components.size()) reject(node, "a component cannot be a fork of itself");
  }
}

}  // namespace

// Every mistake keeps the rule file from opening. During a scan it would pass for damage to a binary.
ComponentsTable ComponentsTable::decode(Row& row) try {
  ComponentsTable table;
  table.components.reserve(row.tree().entries().size());
  row.each_table([&](Row& one, const std::string& component) {
    for (const std::string_view library : one.words("libraries")) {
      if (library.ends_with('*')) {
        table.by_library_prefix.emplace_back(library.substr(0, library.size() - 1), table.components.size());
      } else {
        table.by_library[library] = table.components.size();
      }
    }
    table.components.push_back(decode_component(one, component));
  });
  for (const KnownComponent& component : table.components) check_ancestry(table, component, row.tree());
  table.signatures = signatures_of(table.components);
  return table;
} catch (const Error& error) {
  throw LayoutError(error.kind(), error.what());
}

const KnownComponent* ComponentsTable::named(std::string_view component) const {
  const auto found = std::ranges::find(components, component, &KnownComponent::name);
  return found == components.end() ? nullptr : &*found;
}

const KnownComponent* ComponentsTable::with_library(std::string_view library) const {
  if (const auto found = by_library.find(library); found != by_library.end()) return &components[found->second];
  for (const auto& [prefix, index] : by_library_prefix) {
    if (library.starts_with(prefix)) return &components[index];
  }
  return nullptr;
}

}  // namespace wheelgate
