// A file holds a component if it is named like one of its libraries, defines one of its symbols, or has one of its
// banners and does not take the code from elsewhere. The version comes from the strongest evidence that states one:
// a distribution's record, a symbol, a banner, a lone string, the file's name or version resource, and last the library
// beside it.

#include "analysis/components.h"

#include <set>
#include <utility>

#include "base/effort.h"
#include "model/identity.h"
#include "model/module_file.h"

namespace wheelgate {
namespace {

using Source = RecordedComponent::Source;

// "libssl-3-x64-0123abcd.dll" gives "ssl-3-x64-0123abcd". Empty for a file that is not named as libraries are.
std::string library_stem(std::string_view path) {
  const std::string name = lower(base_name(path));
  const std::string stem = name.substr(0, name.find('.'));
  if (stem.starts_with("lib")) return stem.substr(3);
  return name.ends_with(".dll") || path.contains(".framework/") ? stem : "";
}

// Repair tools and version numbers add words to a name. Any other word makes it the name of another library.
const KnownComponent* component_named_by(const ComponentsTable& table, std::string_view path) {
  std::string stem = library_stem(path);
  for (bool was_renamed = false; !stem.empty();) {
    if (const KnownComponent* found = table.with_library(stem)) return found;
    const size_t dash = stem.rfind('-');
    if (dash == std::string::npos) break;
    const std::string_view word = std::string_view(stem).substr(dash + 1);
    was_renamed |= word.size() >= 6 && std::ranges::all_of(word, is_hex);
    if (!was_renamed && word != "mt" && std::ranges::none_of(word, is_digit)) break;
    spend(stem.size());
    stem.resize(dash);
  }
  return nullptr;
}

bool descends_from(const ComponentsTable& table, const KnownComponent& fork, const KnownComponent* original) {
  for (const KnownComponent* step = &fork; step != nullptr; step = table.named(step->fork_of)) {
    if (step == original) return true;
    if (step->fork_of.empty()) break;
  }
  return false;
}

// Several groups are the parts of a number, as in 21406, so their leading zeros go.
std::string version_in(const Pattern& pattern, std::string_view value) {
  const auto found = pattern.captures(value);
  if (found.empty()) return "";
  std::vector<std::string> parts = found[0];
  std::erase(parts, "");
  for (std::string& part : parts) {
    if (const std::optional<uint64_t> number = parse_number(part); number && parts.size() > 1)
      part = std::to_string(*number);
  }
  return join(parts, ".");
}

// No release is numbered like 1.0.3840, which is what a port of Brotli to Rust says of itself.
std::string version_in(std::span<const uint64_t> units, std::string_view number) {
  const std::string version = in_units(number, units).value_or("");
  const bool is_plausible = std::ranges::all_of(split(version, '.'), [](auto part) { return part.size() < 4; });
  return is_plausible ? version : "";
}

class Identifier {
 public:
  Identifier(const ComponentsTable& table, const Member& member, const Binary& binary)
      : table_(table), member_(member), binary_(binary), traces_(binary.traces ? *binary.traces : no_traces) {
    is_library_ = binary.kind == BinaryKind::library && !is_extension_module(member.path, binary);
    if (!is_library_) return;
    own_ = component_named_by(table, member.path);
    if (own_ == nullptr && binary.pe() == nullptr) own_ = component_named_by(table, binary.soname);
  }

  std::vector<Component> identify() && {
    if (binary_.traces) {
      for (const KnownComponent& known : table_.components) look_for(known);
    } else if (own_ != nullptr) {
      look_for(*own_);
    }
    drop_originals_of_forks();
    if (const PeDetails* pe = binary_.pe(); pe != nullptr && is_library_) add_resource(pe->version_resource);
    for (const RecordedComponent& entry : traces_.recorded) add_recorded(entry);
    for (Component& component : found_) {
      if (component.known != nullptr) component.license = license_of(*component.known, component.version);
    }
    return std::move(found_);
  }

 private:
  // Each with its evidence.
  using Versions = std::map<std::string, std::string>;

  // Where one symbol gives several, nothing says which of them it returns.
  Versions from_symbols(const KnownComponent& known) const {
    for (const KnownComponent::VersionSymbol& symbol : known.symbols) {
      Versions versions;
      for (const auto& [name, value, is_number] : traces_.values) {
        if (name != symbol.name || is_number != symbol.is_number || value == "0") continue;
        versions[symbol.pattern ? version_in(*symbol.pattern, value) : version_in(symbol.units, value)] =
            "the symbol " + name;
      }
      versions.erase("");
      if (versions.size() == 1) return versions;
    }
    std::vector<std::string> numbers;
    for (const std::string_view part : known.parts) {
      const auto found =
          std::ranges::find_if(traces_.values, [&](auto& one) { return one.symbol == part && one.is_number; });
      if (found == traces_.values.end()) return {};
      numbers.push_back(found->value);
    }
    if (numbers.empty()) return {};
    return {{join(numbers, "."), text("the symbol {} and its like", known.parts[0])}};
  }

  // A match that states no version is under the empty one.
  Versions from_strings(std::span<const Pattern> patterns) const {
    Versions versions;
    for (const std::string& string : traces_.strings) {
      const Pattern* pattern = find_match(patterns, string);
      if (pattern == nullptr) continue;
      // Part of a string could end inside a credential, which would then not be recognised and hidden.
      versions.try_emplace(version_in(*pattern, string),
                           string.size() > 100 ? "a long string" : text("the string '{}'", trim(string)));
    }
    return versions;
  }

  // A header puts its banner into code that only uses the library.
  bool takes_from_elsewhere(const KnownComponent& known) const {
    const auto is_its_library = [&](const Library& library) {
      return descends_from(table_, known, component_named_by(table_, library.name));
    };
    const auto is_its_symbol = [&](const Symbol& symbol) {
      if (symbol.binding != Binding::strong) return false;
      return std::ranges::any_of(known.api, [&](std::string_view start) { return symbol.name.starts_with(start); }) ||
             std::ranges::contains(known.symbols, symbol.name, &KnownComponent::VersionSymbol::name) ||
             std::ranges::contains(known.markers, symbol.name);
    };
    spend(100 * binary_.libraries.size() + 4 * binary_.imports.size());
    return std::ranges::any_of(binary_.libraries, is_its_library) ||
           std::ranges::any_of(binary_.imports, is_its_symbol);
  }

  void look_for(const KnownComponent& known) {
    spend(20 * (1 + traces_.strings.size() + traces_.values.size()));
    const bool is_shared = own_ != nullptr && descends_from(table_, known, own_);
    Versions versions = from_symbols(known);
    if (versions.empty()) {
      versions = from_strings(known.banners);
      const auto marker = std::ranges::find_first_of(traces_.markers, known.markers);
      if (marker != traces_.markers.end()) versions.try_emplace("", "the symbol " + *marker);
      if (!versions.empty() && !is_shared && !known.has_own_banners && takes_from_elsewhere(known)) return;
    }
    if (&known == own_) versions.try_emplace("", "the file's name");
    if (versions.size() > 1) versions.erase("");
    if (versions.contains("") && known.lone_version) {
      if (Versions lone = from_strings({&*known.lone_version, 1}); lone.size() == 1) versions = std::move(lone);
    }
    if (versions.contains("") && is_shared && known.file_version)
      versions = {{version_in(*known.file_version, base_name(member_.path)), "the file's name"}};
    for (const auto& [version, evidence] : versions) {
      found_.push_back({.member = &member_,
                        .known = &known,
                        .name = known.name,
                        .version = version,
                        .kind = known.is_runtime ? Component::Kind::runtime : Component::Kind::library,
                        .is_shared = is_shared,
                        .evidence = evidence});
    }
  }

  // A fork has its original's names. Only a version of the original's own shows that both are there.
  void drop_originals_of_forks() {
    std::map<const KnownComponent*, bool> is_imitated;
    for (const Component& fork : found_) {
      for (const KnownComponent* step = fork.known; !step->fork_of.empty();) {
        step = table_.named(step->fork_of);
        is_imitated[step] |= fork.known->imitates;
      }
    }
    std::erase_if(found_, [&](const Component& one) {
      const auto entry = is_imitated.find(one.known);
      return entry != is_imitated.end() && (entry->second || one.version.empty());
    });
  }

  // It is about the DLL as a whole, and is written by hand, so what the code says comes first.
  void add_resource(const VersionResource& resource) {
    static const Pattern numbers(R"(re:^v?(\d+(?:\.\d+)+[a-z]?)(?:$|[ +-]))");
    const std::string version = version_in(numbers, resource.version);
    if (version.empty()) return;
    auto whole = std::ranges::find_if(found_, &Component::is_shared);
    if (whole == found_.end()) {
      if (resource.product.empty()) return;
      const KnownComponent* known = table_.named(resource.product);
      whole = std::ranges::find(found_, resource.product, &Component::name);
      if (whole == found_.end())
        whole = found_.insert(whole, {.member = &member_, .known = known, .name = resource.product});
      whole->is_shared = true;
    }
    if (!whole->version.empty()) return;
    whole->evidence = "the version resource";
    if (whole->known == nullptr || !whole->known->has_misleading_resource) whole->version = version;
  }

  void add_recorded(const RecordedComponent& entry) {
    constexpr std::array evidence{"the cargo-auditable record", "the Go build information", "the section .note.package",
                                  "the section .gnu_debuglink"};
    Component component{.member = &member_,
                        .name = entry.name,
                        .version = entry.version,
                        .ecosystem = entry.ecosystem,
                        .evidence = evidence.at(static_cast<size_t>(entry.source))};
    spend_on_bytes(sizeof component);
    if (entry.source == Source::cargo_auditable || entry.source == Source::go_build_info) {
      component.kind = entry.source == Source::cargo_auditable ? Component::Kind::crate : Component::Kind::go_module;
      found_.push_back(std::move(component));
    } else {
      add_distribution_package(std::move(component));
    }
  }

  // The record is about the file as a whole. Its version has the distribution's release, and so its backports.
  void add_distribution_package(Component component) {
    component.is_shared = component.has_distribution_version = true;
    const auto whole = std::ranges::find_if(found_, &Component::is_shared);
    if (whole == found_.end()) {
      if (component.name.empty()) component.name = name_without_hash();
      found_.push_back(std::move(component));
    } else if (!component.version.empty() && !(whole->has_distribution_version && component.name.empty()) &&
               (whole->version.empty() || may_be_one_release(whole->version, component.version))) {
      component.package = std::exchange(component.name, whole->name);
      component.known = whole->known;
      component.kind = whole->kind;
      *whole = std::move(component);
    }
  }

  std::string name_without_hash() const {
    const std::string name = stable_path(base_name(member_.path), {});
    return name.substr(0, name.find(".so"));
  }

  std::string license_of(const KnownComponent& known, const std::string& version) const {
    for (const auto& [banner, license] : known.license_if) {
      if (!from_strings({&banner, 1}).empty()) return license;
    }
    const DottedVersion numbers(std::string_view(version).substr(version.find(':') + 1));
    const auto older = known.license_before.upper_bound(numbers);
    return numbers.empty() || older == known.license_before.end() ? known.license : older->second;
  }

  static inline const ComponentTraces no_traces;

  const ComponentsTable& table_;
  const Member& member_;
  const Binary& binary_;
  const ComponentTraces& traces_;
  bool is_library_ = false;
  const KnownComponent* own_ = nullptr;  // by the file's name
  std::vector<Component> found_;
};

// libssl states no version, but it is built and shipped together with the libcrypto in its folder.
void complete_from_neighbours(const ComponentsTable& table, std::vector<Component>& components) {
  // By folder and project. Null where two files disagree.
  std::map<std::pair<std::string_view, const KnownComponent*>, const Component*> stated;
  for (const Component& one : components) {
    if (!one.is_shared || one.known == nullptr || (one.version.empty() && one.known->fork_of.empty())) continue;
    for (const KnownComponent* step = one.known; step != nullptr; step = table.named(step->fork_of)) {
      const Component*& first = stated.try_emplace({folder_name(one.member->path), step}, &one).first->second;
      if (first != nullptr && first->title() != one.title()) first = nullptr;
    }
  }
  for (Component& one : components) {
    if (!one.is_shared || !one.version.empty() || one.known == nullptr) continue;
    const auto found = stated.find({folder_name(one.member->path), one.known});
    if (found == stated.end() || found->second == nullptr || found->second->title() == one.title()) continue;
    const Member* member = one.member;
    one = *found->second;
    one.evidence = text("the file's name, and {} beside it", base_name(std::exchange(one.member, member)->path));
  }
}

std::vector<Component> find_components(const Analysis& analysis) {
  std::vector<Component> components;
  for (const Member& member : analysis.package.members) {
    std::set<std::pair<std::string, Component::Kind>> seen;  // in another slice
    for (const Binary& binary : member.binaries) {
      if (!is_loadable(binary)) continue;
      for (Component& component : Identifier(analysis.table<ComponentsTable>(), member, binary).identify()) {
        if (seen.emplace(component.title(), component.kind).second) components.push_back(std::move(component));
      }
    }
  }
  if (!components.empty()) complete_from_neighbours(analysis.table<ComponentsTable>(), components);
  return components;
}

// Less an epoch, a "v", and a distribution's release.
std::string_view upstream_version(std::string_view version) {
  version.remove_prefix(version.find(':') + 1);
  if (version.starts_with('v') || version.starts_with('n')) version.remove_prefix(1);
  return version.substr(0, version.find_first_of("-+~"));
}

}  // namespace

const std::vector<Component>& components_of(const Analysis& analysis) { return analysis.shared<find_components>(); }

void plan_components(const Knowledge& knowledge, ScanPlan& plan) {
  plan.pe_records.version_resource = true;
  plan.components = [&knowledge]() -> const ComponentSignatures& {
    return knowledge.get<ComponentsTable>().signatures;
  };
}

void each_record_fault(const Package& package, const std::function<void(const Member&, const RecordFault&)>& visit) {
  for (const Member& member : package.members) {
    for (const Binary& binary : member.binaries) {
      if (!binary.traces) continue;
      for (const RecordFault& fault : binary.traces->faults) visit(member, fault);
    }
  }
}

bool may_be_one_release(std::string_view a, std::string_view b) {
  a = upstream_version(a);
  b = upstream_version(b);
  if (DottedVersion(a).first_difference(DottedVersion(b))) return false;
  // OpenSSL's 1.1.1k and 1.1.1w.
  const auto letters = [](std::string_view version) { return version.substr(version.find_last_of("0123456789.") + 1); };
  return letters(a).empty() || letters(b).empty() || letters(a) == letters(b);
}

std::string_view to_string(Component::Kind kind) {
  return std::array{"library", "runtime", "crate", "go-module"}[static_cast<size_t>(kind)];
}

}  // namespace wheelgate
