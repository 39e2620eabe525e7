// Symbols and symbol versions that a binary takes from the system, and that a promised system lacks.

#include <algorithm>
#include <map>
#include <set>

#include "base/text.h"
#include "facts/binaries.h"
#include "facts/earned_tag.h"
#include "facts/interpreters.h"
#include "facts/system_abi.h"

namespace wheelgate {
namespace {

// The systems that one binary has to load on.
struct Audience {
  std::span<const LinuxPolicy> policies;
  const PlatformClaim* claim = nullptr;
  std::vector<const TargetSystem*> targets;

  bool claim_lacks(std::string_view version) const {
    return claim != nullptr && !offers(policies, claim->floor, version);
  }
  const TargetSystem* target_lacking(std::string_view version) const {
    const auto found =
        std::ranges::find_if(targets, [&](const auto* system) { return !offers(policies, *system, version); });
    return found == targets.end() ? nullptr : *found;
  }
};

const PlatformClaim* oldest_claim(const Context& context, const Binary& binary, Libc libc) {
  for (const PlatformClaim* claim : claims_on(context, binary)) {
    if (claim->libc == libc) return claim;
  }
  return nullptr;
}

Audience audience_of(const Context& context, const Binary& binary) {
  Audience audience{policies_for(context, Libc::glibc, binary.machine), oldest_claim(context, binary, Libc::glibc)};
  for (const TargetSystem& system : targets_of(context)) {
    if (system.libc == "glibc") audience.targets.push_back(&system);
  }
  return audience;
}

std::vector<TargetSystem> all_systems(const Context& context) { return known_systems(context.table("systems")); }

std::vector<std::string> broken_systems(const Context& context, const Audience& audience, std::string_view version) {
  std::vector<std::string> titles;
  for (const TargetSystem& system : context.shared<all_systems>()) {
    const bool is_claimed = audience.claim != nullptr && !is_newer(audience.claim->floor, system.libc_version);
    const bool is_target = std::ranges::contains(audience.targets, system.name, &TargetSystem::name);
    if (system.libc != "glibc" || (!is_claimed && !is_target) || offers(audience.policies, system, version)) continue;
    titles.push_back(system.title);
  }
  std::ranges::sort(titles, [](const auto& a, const auto& b) { return compare_naturally(a, b) < 0; });
  return titles;
}

std::string limit_of(const Audience& audience, std::string_view version) {
  const PlatformClaim* claim = audience.claim;
  if (audience.claim_lacks(version)) return text("{} glibc {}", claim->promiser(), claim->floor);
  const TargetSystem& system = *audience.target_lacking(version);
  const auto newest = system.newest_versions.find(family_of(version));
  if (newest == system.newest_versions.end()) return text("{} has glibc {}", system.title, system.libc_version);
  return text("{} stops at {}_{}", system.title, newest->first, newest->second);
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
                                    const std::vector<std::string_view>& versions) {
  SymbolsByVersion symbols;
  for (const std::string_view version : versions) symbols[version];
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
Value describe(const Context& context, const Binary& binary, const Audience& audience,
               std::span<const std::string_view> versions, const SymbolsByVersion& symbols) {
  const std::string_view newest = versions.back();
  const std::vector<std::string>& names = symbols.at(newest);
  Value value{.text = std::string(newest), .detail = samples_of(names)};
  if (newest == "GLIBC_PRIVATE") {
    value.mitigation = Mitigation::loads_today;
    value.notes = {"these are glibc's internals, which change without notice from one release to the next"};
    return value;
  }
  const bool is_serious = audience.target_lacking(newest) != nullptr || !audience.claim->is_floor_assumed;
  value.mitigation = only_if(!is_serious, Mitigation::floor_assumed);
  value.detail += text("{}{}", names.empty() ? "" : "; ", limit_of(audience, newest));
  std::vector<std::string> older;
  for (auto version = versions.rbegin() + 1; version != versions.rend(); ++version) {
    const std::vector<std::string>& users = symbols.at(*version);
    older.push_back(users.empty() ? std::string(*version) : text("{} ({})", *version, samples_of(users, 1)));
  }
  if (!older.empty()) value.notes.push_back("also: " + samples_of(older, 3));
  const std::vector<std::string> broken = broken_systems(context, audience, newest);
  if (!broken.empty()) value.notes.push_back("breaks: " + join(broken, ", "));
  if (context.package.conda) return value;
  const auto earned = std::ranges::find(earned_linux_tags(context), binary.machine, &EarnedTag::machine);
  value.notes.push_back("earns: " + earned->by_symbols);
  return value;
}

void too_new_versions(const Context& context, const Member& /*member*/, const Binary& binary, Sink& sink) {
  if (binary.elf.version_needs.empty() || !is_promised(context, binary)) return;
  const Audience audience = audience_of(context, binary);
  std::vector<std::string_view> versions = system_versions(context, binary);
  std::erase_if(versions, [&](std::string_view version) {
    return !audience.claim_lacks(version) && audience.target_lacking(version) == nullptr;
  });
  // musl's loader ignores versions, though its libgcc_s and libstdc++ have them.
  if (versions.empty() || libc_of(context, binary) == Libc::musl) return;
  const SymbolsByVersion symbols = symbols_by_version(context, binary, versions);
  // glibc comes first, and takes the notes that the other families would only repeat.
  std::map<std::pair<bool, std::string_view>, std::vector<std::string_view>> families;
  for (const std::string_view version : versions) {
    const std::string_view family = number_of(version).empty() ? version : family_of(version);
    families[{family != "GLIBC", family}].push_back(version);
  }
  std::set<std::string> said;
  for (const auto& [family, members] : families) {
    Value value = describe(context, binary, audience, members, symbols);
    std::erase_if(value.notes, [&](const std::string& note) { return !said.insert(note).second; });
    sink.add(std::move(value));
  }
}

// Symbols that only some builds of one Python version export.
void add_python_build_symbols(const Context& context, const Binary& binary, Sink& sink) {
  const std::vector<Interpreter>& pythons = interpreters_of(context);
  const auto is_old = [](const Interpreter& python) { return python.major == 2 || python.minor < 7; };
  const auto is_wide = [](const Interpreter& python) { return python.major == 2 && python.flags != "m"; };
  if (std::ranges::none_of(pythons, is_old)) return;
  for (const Symbol& symbol : binary.imports) {
    if (symbol.binding == Binding::weak) continue;
    if (symbol.name.starts_with("PyFPE_")) {
      sink.add({.text = std::string(symbol.name), .detail = "only a Python built --with-fpectl has it"});
    } else if (symbol.name.contains("PyUnicodeUCS2_") && std::ranges::any_of(pythons, is_wide)) {
      sink.add({.text = std::string(symbol.name), .detail = "only a narrow build of Python 2 has it"});
    }
  }
}

void forbidden_symbols(const Context& context, const Member& /*member*/, const Binary& binary, Sink& sink) {
  if (binary.format != BinaryFormat::elf || !is_promised(context, binary)) return;
  std::map<std::string_view, std::string> found;
  const auto look = [&](Libc libc, std::string_view version) {
    for (MissingSymbol& symbol : missing_symbols(context, binary, libc, version)) {
      found.try_emplace(symbol.name, std::move(symbol.reason));
    }
  };
  for (const Libc libc : {Libc::glibc, Libc::musl}) {
    if (const PlatformClaim* claim = oldest_claim(context, binary, libc)) look(libc, claim->floor);
  }
  for (const TargetSystem& system : targets_of(context)) {
    if (system.libc == "musl") look(Libc::musl, system.libc_version);
  }
  for (const auto& [name, reason] : found) sink.add({.text = std::string(name), .detail = reason});
  add_python_build_symbols(context, binary, sink);
}

std::optional<Excuse> unless_promised(const Context& context, std::string_view target_libc, bool takes_any_libc) {
  if (auto excuse = unless_linux(context)) return excuse;
  const auto promises = [&](const PlatformClaim& claim) {
    return claim.libc == Libc::glibc || (takes_any_libc && claim.libc == Libc::musl);
  };
  if (std::ranges::any_of(claims_of(context), promises)) return std::nullopt;
  if (std::ranges::contains(targets_of(context), target_libc, &TargetSystem::libc)) return std::nullopt;
  return not_applicable(takes_any_libc ? "it promises no libc" : "it promises no glibc");
}

const RegisterFacts registration{
    {.name = "symbol-version-too-new",
     .summary = "The newest symbol version of each family that a file needs from the system, where the tag, conda's "
                "__glibc or a --target promises systems that lack it.",
     .attributes = {"harm"},
     .excuse = [](const Context& context) { return unless_promised(context, "glibc", false); },
     .of_binary = too_new_versions},
    {.name = "forbidden-system-symbol",
     .summary =
         "Each symbol that a file needs and that some promised systems lack, though its version does not say so.",
     .excuse = [](const Context& context) -> std::optional<Excuse> {
       if (context.package.conda) return not_applicable("a conda package takes zlib from a dependency");
       return unless_promised(context, "musl", true);
     },
     .of_binary = forbidden_symbols},
};

}  // namespace
}  // namespace wheelgate
