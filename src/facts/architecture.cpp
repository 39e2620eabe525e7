// Binaries against the platforms that a package claims. Many packages carry builds for other systems on purpose, so
// a file that does not fit is a fault only if nothing shows that it is one of those.

#include <algorithm>
#include <map>
#include <set>

#include "base/text.h"
#include "facts/binary_role.h"
#include "facts/contents.h"
#include "model/platform.h"

namespace wheelgate {
namespace {

constexpr std::array<std::string_view, 3> format_keys{"elf", "macho", "pe"};

// The lower-case runs of letters and digits, of which x86_64 is one.
std::vector<std::string> words_of(std::string_view path) {
  std::string spaced = replace_all(replace_all(lower(path), "x86_64", "amd64"), "x86-64", "amd64");
  std::ranges::replace_if(spaced, [](char c) { return !is_alnum(c); }, ' ');
  std::vector<std::string> words;
  for (const std::string_view word : split(spaced, ' ')) {
    if (!word.empty()) words.emplace_back(word);
  }
  return words;
}

struct Meaning {
  std::string key;  // a machine, or one of `format_keys`
  bool is_format = false;
  bool is_clear = false;
};
using Vocabulary = std::multimap<std::string, Meaning>;

Vocabulary read_vocabulary(const Context& context) {
  Vocabulary vocabulary;
  for (const bool is_format : {false, true}) {
    for (const auto& [key, list] : context.table("binaries")[is_format ? "formats" : "machines"].entries()) {
      bool is_clear = true;
      for (const std::string_view part : split(list.string(), '|')) {
        for (const std::string& word : words_of(part)) vocabulary.emplace(word, Meaning{key, is_format, is_clear});
        is_clear = false;
      }
    }
  }
  return vocabulary;
}

std::vector<Meaning> meanings_in(const Context& context, std::string_view path) {
  std::vector<Meaning> meanings;
  for (const std::string& word : words_of(path)) {
    const auto [first, last] = context.shared<read_vocabulary>().equal_range(word);
    for (auto entry = first; entry != last; ++entry) meanings.push_back(entry->second);
  }
  return meanings;
}

struct Target {
  std::optional<BinaryFormat> format;  // unknown for an archive whose name states only a machine
  std::string machine;
  auto operator<=>(const Target&) const = default;
};

std::set<Target> targets_in_name(const Context& context) {
  std::set<std::string> machines;
  std::set<std::string> formats;
  for (const Meaning& meaning : meanings_in(context, context.package.file)) {
    if (meaning.is_clear) (meaning.is_format ? formats : machines).insert(meaning.key);
  }
  if (machines.size() != 1 || formats.size() > 1) return {};
  Target target{.machine = *machines.begin()};
  for (size_t i = 0; i < format_keys.size(); ++i) {
    if (formats.contains(std::string(format_keys[i]))) target.format = static_cast<BinaryFormat>(i);
  }
  return {target};
}

std::set<Target> claimed_targets(const Context& context) {
  if (context.package.format == PackageFormat::archive) return targets_in_name(context);
  std::set<Target> targets;
  for (const Platform& platform : parse_platforms(context.package.platforms)) {
    for (const std::string& machine : platform.machines) targets.insert({binary_format_of(platform.os), machine});
  }
  return targets;
}

bool has_format(const Member& member, const Target& target) {
  return !target.format || target.format == member.binaries.front().format;
}

bool fits(const Member& member, const Target& target) {
  return has_format(member, target) && std::ranges::any_of(member.binaries, [&](const Binary& binary) {
           // ARM64X loads into an emulated x86_64 process too.
           return binary.machine == target.machine ||
                  (binary.pe.is_hybrid && target.machine == "x86_64" && binary.machine == "aarch64");
         });
}

// What the builds of one thing for different platforms have in common: the path, less all that names a platform.
std::string neutral_path(const Context& context, const Member& member) {
  std::string_view name = base_name(member.path);
  if (has_module_suffix(name)) name = name.substr(0, name.find('.'));
  if (name.starts_with("lib")) name.remove_prefix(3);
  std::vector<std::string> words = words_of(text("{}/{}", folder_name(member.path), name));
  std::erase_if(words, [&](const std::string& word) {
    return word == "64" || word == "64bit" || context.shared<read_vocabulary>().contains(word);
  });
  for (std::string& word : words) {
    if (word.ends_with("32") || word.ends_with("64")) word.resize(word.size() - 2);
  }
  return join(words, "/");
}

struct Survey {
  std::map<Target, std::set<std::string>> served;  // the neutral paths of the files that fit each claimed target
  std::set<std::string> programs;                  // as describe_binary gives them
};

Survey survey(const Context& context) {
  Survey result;
  for (const Target& target : claimed_targets(context)) result.served[target];
  for (const Member& member : context.package.members) {
    if (!is_native(member)) continue;
    const BinaryRole role = role_of(context, member);
    if (role == BinaryRole::program) result.programs.insert(describe_binary(member));
    for (auto& [target, paths] : result.served) {
      if (!is_carried(role) && fits(member, target)) paths.insert(neutral_path(context, member));
    }
  }
  return result;
}

// Whether the path says what the file is, in the respect in which it differs from the target.
bool is_labelled(const Context& context, const Member& member, const Target& target) {
  const Binary& binary = member.binaries.front();
  const bool is_foreign = !has_format(member, target);
  if (!is_foreign && std::ranges::contains(words_of(member.path), binary.machine)) return true;
  const std::string_view key = is_foreign ? format_keys[static_cast<size_t>(binary.format)] : binary.machine;
  const bool is_numbered = !is_foreign && binary.bits == 32 && base_name(member.path).contains("32.");
  return is_numbered || std::ranges::contains(meanings_in(context, member.path), key, &Meaning::key);
}

// Whether the target's system can start a program built for the file's machine.
bool can_run(const Member& member, const Target& target) {
  const Binary& binary = member.binaries.front();
  if (!has_format(member, target) || binary.format == BinaryFormat::macho) return false;
  if (binary.format == BinaryFormat::pe && target.machine == "aarch64") return true;
  return binary.machine == "i686" && target.machine == "x86_64";
}

enum class Misfit { none, retired, possible, certain };

std::optional<Mitigation> mitigation_of(Misfit misfit) {
  return only_if(misfit != Misfit::certain,
                 misfit == Misfit::retired ? Mitigation::obsolete_system : Mitigation::other_system);
}

Misfit judge(const Context& context, const Member& member, BinaryRole role, const Target& target) {
  const Survey& package = context.shared<survey>();
  const std::set<std::string>& served = package.served.at(target);
  if (fits(member, target) || served.contains(neutral_path(context, member))) return Misfit::none;
  const Binary& binary = member.binaries.front();
  const bool is_retired_mac =
      target.format == BinaryFormat::macho && (target.machine == "i686" || target.machine.starts_with("ppc"));
  if (is_retired_mac && package.served.size() > 1) return Misfit::retired;
  if (role == BinaryRole::module) return Misfit::certain;
  if (binary.pe.is_hybrid && target.machine == "aarch64") return Misfit::none;
  if (!served.empty() && is_labelled(context, member, target)) return Misfit::none;
  if (can_run(member, target)) {
    if (role == BinaryRole::program && binary.format == BinaryFormat::pe && target.machine == "x86_64")
      return Misfit::none;
    // A library may be there for such a program.
    if (package.programs.contains(describe_binary(member))) return Misfit::possible;
  }
  if (has_format(member, target)) return Misfit::certain;
  // A wheel has a platform because of its binaries; other packages have one anyway.
  return served.empty() && context.package.format != PackageFormat::conda ? Misfit::certain : Misfit::possible;
}

void wrong_architectures(const Context& context, const Member& member, Sink& sink) {
  if (!is_native(member)) return;
  const BinaryRole role = role_of(context, member);
  if (is_carried(role)) return;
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

std::optional<Excuse> unless_machine_claimed(const Context& context) {
  if (auto excuse = unless_native(context)) return excuse;
  if (claimed_targets(context).empty()) return not_applicable("it claims no machine");
  return std::nullopt;
}

std::optional<Excuse> unless_pure(const Context& context) {
  if (auto excuse = unless_format(context, {PackageFormat::wheel, PackageFormat::conda})) return excuse;
  if (std::ranges::contains(parse_platforms(context.package.platforms), Os::any, &Platform::os)) return std::nullopt;
  return not_applicable("it is for particular platforms");
}

void native_in_pure(const Context& context, const Member& member, Sink& sink) {
  if (!is_native(member)) return;
  const BinaryRole role = role_of(context, member);
  if (is_carried(role)) return;
  const size_t suffix = member.path.find('.', member.path.size() - base_name(member.path).size());
  // Python falls back on the source of a module that it has no build of, unless the build's name does not tell.
  const bool is_tagged = member.path.substr(std::min(suffix, member.path.size())).starts_with(".cp");
  const bool is_optional = is_tagged && context.package.find(member.path.substr(0, suffix) + ".py") != nullptr;
  sink.add({.text = role == BinaryRole::module    ? "extension module"
                    : role == BinaryRole::program ? "program"
                                                  : "library",
            .mitigation = first_of({only_if(role != BinaryRole::module, Mitigation::other_system),
                                    only_if(is_optional, Mitigation::has_source)}),
            .detail = describe_binary(member)});
}

const RegisterFacts registration{
    {.name = "wrong-architecture",
     .summary = "Each binary that is not built for a machine or system that the wheel's tags, the conda subdir or an "
                "archive's name claims, unless it is test data, a launcher, part of a sysroot or one of several "
                "builds. `harm` is certain or possible.",
     .attributes = {"harm"},
     .reads = Reads::binaries,
     .excuse = unless_machine_claimed,
     .of_file = wrong_architectures},
    {.name = "native-in-pure-wheel",
     .summary = "What each native file is in a package for any platform: an extension module, a library or a "
                "program. `harm` is certain for a module with no Python fallback, else possible.",
     .attributes = {"harm"},
     .reads = Reads::binaries,
     .excuse = unless_pure,
     .of_file = native_in_pure},
};

}  // namespace
}  // namespace wheelgate
