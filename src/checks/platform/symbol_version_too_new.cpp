#include <algorithm>

#include "analysis/bundled.h"
#include "analysis/demangling.h"
#include "checks/platform/libc_claims.h"
#include "loader/earned_tag.h"
#include "loader/system_abi.h"

namespace wheelgate {
namespace {

// The systems that one binary has to load on.
struct ClaimedSystems {
  std::span<const LinuxPolicy> policies;
  const PlatformClaim* claim = nullptr;
  std::vector<const TargetSystem*> targets;

  bool claim_lacks(const SymbolVersion& version) const {
    return claim != nullptr && !offers(policies, claim->floor, version);
  }
  const TargetSystem* target_lacking(const SymbolVersion& version) const {
    const auto found =
        std::ranges::find_if(targets, [&](const auto* system) { return !offers(policies, *system, version); });
    return found == targets.end() ? nullptr : *found;
  }
};

ClaimedSystems claimed_systems(const Context& context, const Binary& binary) {
  ClaimedSystems systems{context.table<ManylinuxTable>().policies(Libc::glibc, binary.machine),
                         oldest_claim_for(context, binary, Libc::glibc)};
  for (const TargetSystem& system : targets_of(context)) {
    if (system.libc == Libc::glibc) systems.targets.push_back(&system);
  }
  return systems;
}

std::vector<std::string> broken_systems(const Context& context, const ClaimedSystems& systems,
                                        const SymbolVersion& version) {
  std::vector<std::string> titles;
  for (const TargetSystem& system : context.table<SystemsTable>().systems) {
    const bool is_claimed = systems.claim != nullptr && systems.claim->floor <= system.libc_version;
    const bool is_target = std::ranges::contains(systems.targets, system.name, &TargetSystem::name);
    if (system.libc != Libc::glibc || (!is_claimed && !is_target) || offers(systems.policies, system, version))
      continue;
    titles.push_back(system.title);
  }
  std::ranges::sort(titles, [](const auto& a, const auto& b) { return compare_naturally(a, b) < 0; });
  return titles;
}

// What follows "needs a newer glibc than".
std::string limit_of(const ClaimedSystems& systems, const SymbolVersion& version) {
  const PlatformClaim* claim = systems.claim;
  if (systems.claim_lacks(version)) {
    return claim->is_conda ? text("users may have: {} glibc {}", claim->floor_source(), claim->floor)
                           : text("the tag {} allows", claim->tag);
  }
  const TargetSystem& system = *systems.target_lacking(version);
  const auto newest = system.newest_versions.find(version.family);
  if (newest == system.newest_versions.end()) return text("{} has (glibc {})", system.title, system.libc_version);
  return text("{} has ({}_{})", system.title, newest->first, newest->second);
}

std::string library_of(const SymbolVersion& version) {
  if (version.family.starts_with("GLIBCXX") || version.family.starts_with("CXXABI")) return "libstdc++";
  if (version.family.starts_with("GLIBC")) return "glibc";
  return version.family == "GCC" ? "libgcc_s" : lower(version.family);
}

// A C++ name without its parameters and template arguments.
std::string short_name(const Context& context, std::string_view raw) {
  const std::string name = demangle_or_keep(raw, demangling_budget(context));
  std::string brief;
  int depth = 0;
  for (const char c : name.substr(0, name.find('('))) {
    if (c == '<' && !brief.contains("operator")) ++depth;
    if (depth == 0) brief += c;
    if (c == '>' && depth > 0) --depth;
  }
  return brief;
}

using SymbolsByVersion = std::map<std::string_view, std::vector<std::string>>;

SymbolsByVersion symbols_by_version(const Context& context, const Binary& binary,
                                    const std::vector<SymbolVersion>& versions) {
  SymbolsByVersion symbols;
  for (const SymbolVersion& version : versions) symbols[version.name];
  for (const Symbol& symbol : binary.imports) {
    if (const auto found = symbols.find(symbol.version); found != symbols.end())
      found->second.emplace_back(symbol.name);
  }
  for (auto& [version, names] : symbols) {
    std::ranges::sort(names);
    for (std::string& name : std::span(names).first(std::min<size_t>(names.size(), 3)))
      name = short_name(context, name);
  }
  return symbols;
}

// `versions` are of one family, oldest first, and the last is the one that sets the floor.
Value describe(const Context& context, const Binary& binary, const ClaimedSystems& systems,
               std::span<const SymbolVersion> versions, const SymbolsByVersion& symbols) {
  const SymbolVersion& newest = versions.back();
  const std::vector<std::string>& names = symbols.at(newest.name);
  Value value{.text = std::string(newest.name), .detail = samples_of(names)};
  if (newest.name == "GLIBC_PRIVATE") {
    value.mitigation = Mitigation::loads_today;

    return value;
  }
  const bool is_serious = systems.target_lacking(newest) != nullptr || !systems.claim->is_floor_assumed;
  value.mitigation = only_if(!is_serious, Mitigation::floor_assumed);
  if (!names.empty()) value.notes.push_back("needed for: " + value.detail);
  value.detail = text("needs a newer {} ({}) than {}", library_of(newest), newest.name, limit_of(systems, newest));
  value.attributes.push_back({"cause", systems.claim_lacks(newest) ? "tag" : "target"});
  if (newest.family == "GLIBC") value.attributes.push_back({"glibc", to_string(newest.number)});
  std::vector<std::string> older;
  for (auto version = versions.rbegin() + 1; version != versions.rend(); ++version) {
    const std::vector<std::string>& users = symbols.at(version->name);
    older.push_back(users.empty() ? std::string(version->name) : text("{} ({})", version->name, samples_of(users, 1)));
  }
  if (!older.empty()) value.notes.push_back("also needs: " + samples_of(older, 3));
  const std::vector<std::string> broken = broken_systems(context, systems, newest);
  if (!broken.empty()) value.notes.push_back("fails on: " + join(broken, ", "));
  if (context.package.conda) return value;
  const auto earned = std::ranges::find(earned_linux_tags(context), binary.machine, &EarnedTag::machine);
  if (!earned->by_symbols.starts_with("linux_")) value.attributes.push_back({"tag", earned->by_symbols});
  return value;
}

void too_new_versions(const Context& context, const Member& /*member*/, const Binary& binary, Sink& sink) {
  if (binary.elf() == nullptr || binary.elf()->version_needs.empty() || !is_promised(context, binary)) return;
  const ClaimedSystems systems = claimed_systems(context, binary);
  std::vector<SymbolVersion> versions = system_versions(context, binary);
  std::erase_if(versions, [&](const SymbolVersion& version) {
    return !systems.claim_lacks(version) && systems.target_lacking(version) == nullptr;
  });
  // musl's loader ignores versions, though its libgcc_s and libstdc++ have them.
  if (versions.empty() || libc_of(context, binary) == Libc::musl) return;
  const SymbolsByVersion symbols = symbols_by_version(context, binary, versions);
  // glibc comes first, and takes the notes that the other families would only repeat.
  std::map<std::pair<bool, std::string_view>, std::vector<SymbolVersion>> families;
  for (const SymbolVersion& version : versions) {
    const std::string_view family = version.number.empty() ? version.name : version.family;
    families[{family != "GLIBC", family}].push_back(version);
  }
  std::set<std::string> said;
  for (const auto& [family, members] : families) {
    Value value = describe(context, binary, systems, members, symbols);
    std::erase_if(value.notes, [&](const std::string& note) { return !said.insert(note).second; });
    sink.add(std::move(value));
  }
}

const RegisterFacts symbol_version_too_new_facts{
    {.name = "symbol-version-too-new",
     .summary = "The newest symbol version of each family that a file needs from the system, where the tag, conda's "
                "__glibc or a --target is for systems that lack it. `cause` is tag or target, `glibc` the release that "
                "it came with, and `tag` the oldest that the wheel could have.",
     .attributes = {"harm", "cause", "glibc", "tag"},
     .skip = [](const Context& context) { return unless_promised(context, Libc::glibc, false); },
     .of_binary = too_new_versions},
};

}  // namespace

}  // namespace wheelgate
