// Binaries against the platforms that a package claims. Many packages carry builds for other systems on purpose, so
// a file that does not fit is a fault only if nothing shows that it is one of those.

#include "analysis/claims.h"
#include "analysis/roles.h"
#include "facts/applicability.h"
#include "knowledge/binaries.h"
#include "model/module_file.h"

namespace wheelgate {
namespace {

std::vector<PlatformWord> meanings_in(const Context& context, std::string_view path) {
  std::vector<PlatformWord> meanings;
  for (const std::string& word : words_of_path(path)) {
    const auto [first, last] = context.table<BinariesTable>().platform_words.equal_range(word);
    for (auto entry = first; entry != last; ++entry) meanings.push_back(entry->second);
  }
  return meanings;
}

struct ClaimedMachine {
  std::optional<BinaryFormat> format;  // unknown for an archive whose name states only a machine
  Machine machine = Machine::unknown;
  auto operator<=>(const ClaimedMachine&) const = default;
};

std::set<ClaimedMachine> targets_in_name(const Context& context) {
  std::set<std::string> machines;
  std::set<std::string> formats;
  for (const PlatformWord& meaning : meanings_in(context, context.package.file)) {
    if (meaning.is_clear) (meaning.is_format ? formats : machines).insert(meaning.key);
  }
  if (machines.size() != 1 || formats.size() > 1) return {};
  ClaimedMachine target{.machine = parse_machine(*machines.begin())};
  for (const BinaryFormat format : {BinaryFormat::elf, BinaryFormat::macho, BinaryFormat::pe}) {
    if (formats.contains(std::string(to_string(format)))) target.format = format;
  }
  if (target.machine == Machine::unknown) return {};
  return {target};
}

std::set<ClaimedMachine> claimed_targets(const Context& context) {
  if (context.package.format == PackageFormat::archive) return targets_in_name(context);
  std::set<ClaimedMachine> targets;
  for (const Platform& platform : claims_of(context)) {
    for (const Machine machine : platform.machines) targets.insert({platform.model().format, machine});
  }
  return targets;
}

bool has_format(const Member& member, const ClaimedMachine& target) {
  return !target.format || target.format == member.binaries.front().format();
}

bool fits(const Member& member, const ClaimedMachine& target) {
  return has_format(member, target) && std::ranges::any_of(member.binaries, [&](const Binary& binary) {
           // ARM64X loads into an emulated x86_64 process too.
           return binary.machine == target.machine ||
                  (binary.is_hybrid() && target.machine == Machine::x86_64 && binary.machine == Machine::aarch64);
         });
}

// What the builds of one thing for different platforms have in common: the path, less all that names a platform.
std::string neutral_path(const Context& context, const Member& member) {
  std::string_view name = base_name(member.path);
  if (has_module_suffix(name)) name = name.substr(0, name.find('.'));
  if (name.starts_with("lib")) name.remove_prefix(3);
  std::vector<std::string> words = words_of_path(text("{}/{}", folder_name(member.path), name));
  std::erase_if(words, [&](const std::string& word) {
    return word == "64" || word == "64bit" || context.table<BinariesTable>().platform_words.contains(word);
  });
  for (std::string& word : words) {
    if (word.ends_with("32") || word.ends_with("64")) word.resize(word.size() - 2);
  }
  return join(words, "/");
}

struct Survey {
  std::map<ClaimedMachine, std::set<std::string>>
      served;                      // the neutral paths of the files that fit each claimed target
  std::set<std::string> programs;  // as describe_binary gives them
};

Survey survey(const Context& context) {
  Survey result;
  for (const ClaimedMachine& target : claimed_targets(context)) result.served[target];
  for (const Member& member : context.package.members) {
    if (!is_native(member)) continue;
    const Role role = role_of(context, member);
    if (is_exempt(context, member)) continue;
    if (role == Role::program) result.programs.insert(describe_binary(member));
    for (auto& [target, paths] : result.served) {
      if (fits(member, target)) paths.insert(neutral_path(context, member));
    }
  }
  return result;
}

// Whether the path says what the file is, in the respect in which it differs from the target.
bool is_labelled(const Context& context, const Member& member, const ClaimedMachine& target) {
  const Binary& binary = member.binaries.front();
  const bool is_foreign = !has_format(member, target);
  if (!is_foreign && std::ranges::contains(words_of_path(member.path), to_string(binary.machine))) return true;
  const std::string_view key = is_foreign ? to_string(binary.format()) : to_string(binary.machine);
  const bool is_numbered = !is_foreign && binary.bits == 32 && base_name(member.path).contains("32.");
  return is_numbered || std::ranges::contains(meanings_in(context, member.path), key, &PlatformWord::key);
}

// Whether the target's system can start a program built for the file's machine.
bool can_run(const Member& member, const ClaimedMachine& target) {
  const Binary& binary = member.binaries.front();
  if (!has_format(member, target) || binary.format() == BinaryFormat::macho) return false;
  if (binary.format() == BinaryFormat::pe && target.machine == Machine::aarch64) return true;
  return binary.machine == Machine::i686 && target.machine == Machine::x86_64;
}

enum class Misfit { none, retired, possible, certain };

std::optional<Mitigation> mitigation_of(Misfit misfit) {
  return only_if(misfit != Misfit::certain,
                 misfit == Misfit::retired ? Mitigation::obsolete_system : Mitigation::other_system);
}

Misfit judge(const Context& context, const Member& member, Role role, const ClaimedMachine& target) {
  const Survey& package = context.shared<survey>();
  const std::set<std::string>& served = package.served.at(target);
  if (fits(member, target) || served.contains(neutral_path(context, member))) return Misfit::none;
  const Binary& binary = member.binaries.front();
  const bool is_retired_mac =
      target.format == BinaryFormat::macho &&
      (target.machine == Machine::i686 || target.machine == Machine::ppc || target.machine == Machine::ppc64);
  if (is_retired_mac && package.served.size() > 1) return Misfit::retired;
  if (role == Role::module) return Misfit::certain;
  if (binary.is_hybrid() && target.machine == Machine::aarch64) return Misfit::none;
  if (!served.empty() && is_labelled(context, member, target)) return Misfit::none;
  if (can_run(member, target)) {
    if (role == Role::program && binary.format() == BinaryFormat::pe && target.machine == Machine::x86_64)
      return Misfit::none;
    // A library may be there for such a program.
    if (package.programs.contains(describe_binary(member))) return Misfit::possible;
  }
  if (has_format(member, target)) return Misfit::certain;
  // A wheel has a platform because of its binaries; other packages have one anyway.
  return served.empty() && context.package.format != PackageFormat::conda ? Misfit::certain : Misfit::possible;
}

void wrong_architectures(const Context& context, const Member& member, Sink& sink) {
  if (!is_native(member) || is_exempt(context, member)) return;
  const Role role = role_of(context, member);
  const auto& served = context.shared<survey>().served;
  const bool fits_some = std::ranges::any_of(served, [&](const auto& entry) { return fits(member, entry.first); });
  const std::string claim =
      context.package.platforms.empty() ? context.package.file : join(context.package.platforms, ".");
  Misfit worst = Misfit::none;
  for (const auto& [target, paths] : served) {
    const Misfit misfit = judge(context, member, role, target);
    worst = std::max(worst, misfit);
    if (misfit == Misfit::none || !fits_some) continue;
    sink.add({.text = text("no {} build", target.machine),
              .mitigation = mitigation_of(misfit),
              .detail = text("it is {} only, but the package is for {}", describe_binary(member), claim)});
  }
  if (worst == Misfit::none || fits_some) return;
  sink.add({.text = describe_binary(member),
            .mitigation = mitigation_of(worst),
            .detail = text("the package is for {}", claim)});
}

std::optional<SkipReason> unless_machine_claimed(const Context& context) {
  if (auto skip_reason = unless_native(context)) return skip_reason;
  if (claimed_targets(context).empty()) return not_applicable("it claims no machine");
  return std::nullopt;
}

const RegisterFacts wrong_architecture_facts{
    {.name = "wrong-architecture",
     .summary = "Each binary that is not built for a machine or system that the wheel's tags, the conda subdir or an "
                "archive's name claims, unless it is test data, a launcher, part of a sysroot or one of several "
                "builds. `harm` is certain or possible.",
     .attributes = {"harm"},
     .reads = Reads::binaries,
     .skip = unless_machine_claimed,
     .of_file = wrong_architectures},
};

}  // namespace

}  // namespace wheelgate
