// How a package uses Microsoft's C and C++ runtimes, of which Windows itself has only the Universal CRT.

#include <algorithm>
#include <map>

#include "base/text.h"
#include "facts/contents.h"
#include "facts/declarations.h"
#include "facts/extension.h"
#include "facts/promise.h"
#include "model/requirement.h"

namespace wheelgate {
namespace {

// rules/data/vc-runtime.toml explains the lists.
struct Runtimes {
  std::vector<Pattern> debug;
  std::vector<Pattern> debug_builds;
  std::vector<Pattern> redistributable;
  std::vector<Pattern> stateful;
  std::vector<Pattern> providers;
};

Runtimes read_runtimes(const Context& context) {
  const Tree& table = context.table("vc-runtime");
  return {patterns_of(table["debug"]), patterns_of(table["debug-builds"]), patterns_of(table["redistributable"]),
          patterns_of(table["stateful"]), patterns_of(table["providers"])};
}

bool is_among(const std::vector<Pattern>& patterns, std::string_view name) {
  return find_match(patterns, lower(name)) != nullptr;
}

bool is_windows_code(const Context& context, const Binary& binary) {
  return binary.format == BinaryFormat::pe && is_promised(context, binary);
}

// By its name, or as food.dll beside foo.dll.
bool is_debug_build(const Context& context, const std::string& path) {
  constexpr std::string_view postfix = "d.dll";
  return is_among(context.shared<read_runtimes>().debug_builds, path) ||
         (path.ends_with(postfix) &&
          context.package.find(path.substr(0, path.size() - postfix.size()) + ".dll") != nullptr);
}

void debug_runtimes(const Context& context, const Member& member, const Binary& binary, Sink& sink) {
  if (!is_windows_code(context, binary)) return;
  const Runtimes& runtimes = context.shared<read_runtimes>();
  if (is_debug_build(context, member.path) && !is_loaded_by_import(context, binary)) return;
  if (std::ranges::any_of(interpreters_of(context),
                          [](const Interpreter& python) { return python.flags.contains('d'); }))
    return;
  for (const Library& library : binary.libraries) {
    if (!is_among(runtimes.debug, library.name)) continue;
    const bool has_copy = is_supplied(context, binary, library.name);
    sink.add({.text = lower(library.name),
              .mitigation = first_of({if_test_data(context, member), only_if(has_copy, Mitigation::library_at_hand)}),
              .detail = has_copy ? "the bundled copy may not be redistributed" : "only a developer's machine has it"});
  }
}

bool python_ships(const Context& context, std::string_view dll) {
  const auto ships = [&](const Interpreter& python) {
    if (dll == "msvcr90.dll") return python.major == 2;
    if (dll == "msvcr100.dll") return python.major == 3 && python.minor <= 4;
    return dll == "vcruntime140_1.dll" && python.major == 3 && python.minor >= 9;
  };
  const std::vector<Interpreter>& pythons = interpreters_of(context);
  return dll == "vcruntime140.dll" || (!pythons.empty() && std::ranges::all_of(pythons, ships));
}

bool depends_on_runtime(const Context& context) {
  const std::vector<Pattern>& providers = context.shared<read_runtimes>().providers;
  const auto provides = [&](const auto& dependency) { return is_among(providers, dependency.name); };
  return std::ranges::any_of(conda_depends(context.package), provides) ||
         std::ranges::any_of(valid_requirements(metadata_values(context.package, "Requires-Dist")), provides);
}

// One value for each DLL, since a large wheel has hundreds of files that need the same one.
void missing_redistributables(const Context& context, Sink& sink) {
  if (depends_on_runtime(context)) return;
  std::map<std::string, std::vector<std::string>> users;
  for (const Member& member : context.package.members) {
    for (const Binary& binary : member.binaries) {
      if (!is_windows_code(context, binary)) continue;
      for (const Library& library : binary.libraries) {
        const std::string name = lower(library.name);
        if (library.kind == LibraryKind::delay || python_ships(context, name)) continue;
        if (!is_among(context.shared<read_runtimes>().redistributable, name)) continue;
        if (!is_supplied(context, binary, name)) users[name].emplace_back(base_name(member.path));
      }
    }
  }
  for (const auto& [name, files] : users) sink.add({.text = name, .detail = "needed by " + samples_of(files)});
}

struct Use {
  const Member* member = nullptr;
  std::string toolset;
};

// "14.4" of 14.41: the last digit is an update that needs no newer runtime.
std::string toolset_of(const Binary& binary) {
  const std::vector<std::string_view> parts = split(binary.pe.linker_version, '.');
  return text("{}.{}", parts.front(), parse_number(parts.back()).value_or(0) / 10);
}

// For each library, the one of its users that was linked by the newest toolset. A program does not count as a
// user, because it has a process to itself.
std::map<std::string, Use> newest_users(const Context& context) {
  std::map<std::string, Use> users;
  for (const Member& member : context.package.members) {
    for (const Binary& binary : member.binaries) {
      if (binary.kind != BinaryKind::library || !is_windows_code(context, binary)) continue;
      for (const Library& library : binary.libraries) {
        Use& use = users[library_key(binary, library.name)];
        if (use.member == nullptr || is_newer(toolset_of(binary), use.toolset)) use = {&member, toolset_of(binary)};
      }
    }
  }
  return users;
}

const Use* use_of(const Context& context, const Member& member, const Binary& binary) {
  const auto& users = context.shared<newest_users>();
  const auto found = users.find(library_key(binary, member.path));
  return found == users.end() ? nullptr : &found->second;
}

void unmangled_runtime(const Context& context, const Member& member, const Binary& binary, Sink& sink) {
  const std::string name = lower(base_name(member.path));
  if (!is_windows_code(context, binary) || !is_among(context.shared<read_runtimes>().stateful, name)) return;
  if (use_of(context, member, binary) != nullptr) sink.add({.text = name});
}

void outdated_runtime(const Context& context, const Member& member, const Binary& binary, Sink& sink) {
  // delvewheel renames msvcp140.dll to msvcp140-HASH.dll.
  const std::string file = lower(base_name(member.path));
  const std::string name = file.substr(0, file.find_first_of("-.")) + ".dll";
  if (!is_windows_code(context, binary) || !is_among(context.shared<read_runtimes>().stateful, name)) return;
  const Use* use = use_of(context, member, binary);
  if (use == nullptr || !is_newer(use->toolset, toolset_of(binary))) return;
  sink.add({.text = name,
            .detail = text("it is from toolset {}, and {} was linked by {}", binary.pe.linker_version,
                           base_name(use->member->path), use->member->binaries.front().pe.linker_version)});
}

std::optional<Excuse> unless_windows(const Context& context) {
  const auto is_pe = [](const Member& member) {
    return !member.binaries.empty() && member.binaries.front().format == BinaryFormat::pe;
  };
  const bool applies = claims_a_platform(context) ? claims_os(context, Os::windows)
                                                  : std::ranges::any_of(context.package.members, is_pe);
  return applies ? std::nullopt : std::optional(not_applicable("not for Windows"));
}

std::optional<Excuse> unless_windows_package(const Context& context) {
  if (claims_os(context, Os::windows)) return std::nullopt;
  return not_applicable("not a wheel or conda package for Windows");
}

std::optional<Excuse> unless_windows_wheel(const Context& context) {
  if (claims_os(context, Os::windows) && !context.package.conda) return std::nullopt;
  return not_applicable("not a wheel for Windows");
}

const RegisterFacts registration{
    {.name = "debug-runtime",
     .summary = "Each debug build of a Microsoft or Python runtime that a file imports, unless the file's own name "
                "marks it as a debug build.",
     .attributes = {"harm"},
     .excuse = unless_windows,
     .of_binary = debug_runtimes},
    {.name = "needs-vc-redistributable",
     .summary = "Each DLL of the Visual C++ redistributable that the package imports, and that neither it, Python nor "
                "a dependency supplies.",
     .reads = Reads::binaries,
     .excuse = unless_windows_package,
     .of_package = missing_redistributables},
    {.name = "unmangled-runtime",
     .summary = "Each Visual C++ runtime that a wheel bundles, and loads into Python, under its usual name.",
     .excuse = unless_windows_wheel,
     .of_binary = unmangled_runtime},
    {.name = "outdated-runtime",
     .summary = "Each bundled Visual C++ runtime that is from an older toolset than a library that uses it.",
     .excuse = unless_windows_wheel,
     .of_binary = outdated_runtime},
};

}  // namespace
}  // namespace wheelgate
