// Faults that show in one binary taken alone.

#include <algorithm>
#include <array>
#include <unordered_set>

#include "base/text.h"
#include "facts/binaries.h"
#include "facts/binary_role.h"
#include "facts/contents.h"
#include "loader/process.h"
#include "model/platform.h"

namespace wheelgate {
namespace {

// Whether each system that the package claims loads only ELF, Mach-O or PE files for machines that are known here.
bool claims_known_machines(const Context& context) {
  const std::vector<Platform> platforms = parse_platforms(context.package.platforms);
  const auto is_known = [](const Platform& platform) {
    return binary_format_of(platform.os).has_value() && !platform.machines.empty();
  };
  return !platforms.empty() && std::ranges::all_of(platforms, is_known);
}

// Where the format and the machine fit, and so `wrong-architecture` finds nothing: FreeBSD's ELF, or iOS's Mach-O.
bool is_for_another_system(const Context& context, const Binary& binary) {
  const bool has_odd_abi = !has_glibc_abi(binary);
  if (!has_odd_abi && binary.macho.platform.empty()) return false;
  const auto refuses = [&](const Platform& platform) {
    if (has_odd_abi) return platform.os == Os::gnu_linux && platform.libc != Libc::musl;
    return binary_format_of(platform.os) == BinaryFormat::macho &&
           !binary.macho.platform.starts_with(to_string(platform.os));
  };
  const std::vector<Platform> platforms = parse_platforms(context.package.platforms);
  return !platforms.empty() && std::ranges::all_of(platforms, refuses);
}

// What a file that is named as an extension module is, if Python could not load it as one. No other rule would look
// at it.
std::string_view impostor(const Context& context, const Member& member) {
  if (member.size == 0) return "empty";
  if (member.content == Content::none) return "";
  if (member.content == Content::text) return "text";
  if (member.content == Content::foreign_code) {
    return claims_known_machines(context) && !member.path.contains("wasm") ? "code for no known machine" : "";
  }
  if (member.content != Content::binary) return "other data";
  for (const Binary& binary : member.binaries) {
    // Split debug files keep the name of what they describe.
    const bool is_beside = folder_name(member.path).contains(".dSYM/") || folder_name(member.path).contains("debug");
    if (binary.kind == BinaryKind::debug) return is_beside ? "" : "a debug file";
    if (is_for_another_system(context, binary)) return "for another system";
    if (binary.kind != BinaryKind::library)
      return binary.kind == BinaryKind::executable ? "a program" : "another kind of binary";
  }
  return "";
}

void malformed_binaries(const Context& context, const Member& member, Sink& sink) {
  const std::optional<Problem>& problem = member.problem;
  const bool is_damaged = problem && problem->stage == Problem::Stage::binary && problem->kind == ErrorKind::malformed;
  const bool is_module = !problem && has_module_suffix(member.path) && !member.site_path.empty();
  const std::string_view what = is_module ? impostor(context, member) : "";
  if (!is_damaged && what.empty()) return;
  const auto mitigation = first_of(
      {if_carried(context, member), only_if(context.package.format == PackageFormat::sdist, Mitigation::not_run)});
  if (is_damaged) {
    sink.add({.text = "damaged", .mitigation = mitigation, .detail = problem->message});
  } else if (!mitigation) {
    const bool is_code = member.content == Content::binary || member.content == Content::foreign_code;
    sink.add({.text = is_code ? "not a library" : "not a binary",

              .detail = text("it is named as an extension module, but is {}", what)});
  }
}

bool is_in_use(const Context& context, const Member& member) { return !is_carried(role_of(context, member)); }

// Whether a system that the package claims has glibc and loads this file.
bool meets_glibc(const Context& context, const Binary& binary) {
  const auto loads_it = [&](const Platform& platform) {
    return platform.os == Os::any || (platform.os == Os::gnu_linux && platform.libc != Libc::musl &&
                                      std::ranges::contains(platform.machines, binary.machine));
  };
  const std::vector<Platform> platforms = parse_platforms(context.package.platforms);
  return platforms.empty() || std::ranges::any_of(platforms, loads_it);
}

void executable_stacks(const Context& context, const Member& member, const Binary& binary, Sink& sink) {
  if (binary.format != BinaryFormat::elf || !is_loadable(binary)) return;
  const bool is_library = binary.kind == BinaryKind::library;
  constexpr std::array executable_by_default{"x86_64", "i686", "arm", "s390x", "s390", "ppc"};
  const bool is_marked = binary.elf.stack == ElfDetails::Stack::executable;
  const bool is_implied =
      binary.elf.stack == ElfDetails::Stack::unmarked && is_library &&
      (std::ranges::contains(executable_by_default, binary.machine) || binary.machine.starts_with("mips"));
  if ((!is_marked && !is_implied) || !is_in_use(context, member)) return;
  sink.add({.text = is_marked ? "GNU_STACK RWE" : "no GNU_STACK",
            .mitigation = only_if(!is_library || !meets_glibc(context, binary), Mitigation::loads_today),
            .detail = is_marked ? "it asks for an executable stack"
                                : text("on {} that means an executable stack", binary.machine)});
}

std::unordered_set<std::string_view> libstdcxx_symbols(const Context& context) {
  const std::vector<std::string_view> names = split_lines(context.table("libstdcxx")["symbols"].string());
  return {names.begin(), names.end()};
}

struct Exemptions {
  std::vector<Pattern> cxx_runtimes;
  std::vector<Pattern> routine_copies;
  std::vector<Pattern> system_rpaths;
};

Exemptions exemptions(const Context& context) {
  const Tree& table = context.table("binaries");
  return {patterns_of(table["cxx-runtimes"]), patterns_of(table["routine-copies"]),
          patterns_of(table["system-rpaths"])};
}

// Spares nearly every package the parsing of the table.
bool is_in_library_namespace(std::string_view raw) {
  if (!raw.starts_with("_Z")) return false;
  raw.remove_prefix(std::min(raw.find_first_not_of("NKV", 2), raw.size()));
  return raw.starts_with('S') ||
         raw.substr(std::min(raw.find_first_not_of("0123456789"), raw.size())).starts_with("__");
}

// Only ELF has one namespace for a whole process, in which a copy can take the place of the original.
void libstdcxx_copies(const Context& context, const Member& member, const Binary& binary, Sink& sink) {
  if (binary.format != BinaryFormat::elf || binary.kind != BinaryKind::library) return;
  const std::vector<Pattern>& runtimes = context.shared<exemptions>().cxx_runtimes;
  if (find_match(runtimes, binary.soname) != nullptr || find_match(runtimes, base_name(member.path)) != nullptr) return;
  if (!is_in_use(context, member)) return;
  std::vector<std::string> copies;
  for (const Symbol& symbol : binary.exports) {
    if (symbol.binding != Binding::strong || !is_in_library_namespace(symbol.name)) continue;
    if (!context.shared<libstdcxx_symbols>().contains(symbol.name)) continue;
    copies.push_back(demangle(symbol.name, demangling_budget(context)));
  }
  const auto is_routine = [&](const std::string& copy) {
    return find_match(context.shared<exemptions>().routine_copies, copy) != nullptr;
  };
  if (std::ranges::all_of(copies, is_routine)) return;
  // A constructor has several symbols.
  std::ranges::sort(copies);
  copies.erase(std::ranges::unique(copies).begin(), copies.end());
  for (std::string& copy : copies) sink.add({.text = std::move(copy)});
}

// By path: the text that conda replaces with the environment's folder when it installs the file.
std::map<std::string, std::string> prefix_placeholders(const Context& context) {
  std::map<std::string, std::string> placeholders;
  if (!context.package.conda) return placeholders;
  for (const Tree& entry : context.package.conda->paths.items()) {
    if (!entry.is(Tree::Kind::table) || !entry["_path"].is(Tree::Kind::string)) continue;
    const Tree& placeholder = entry["prefix_placeholder"];
    if (placeholder.is(Tree::Kind::string)) placeholders[entry["_path"].string()] = placeholder.string();
  }
  return placeholders;
}

void fixed_rpaths(const Context& context, const Member& member, const Binary& binary, Sink& sink) {
  const bool has_runpath = std::ranges::any_of(binary.search_paths, &SearchPath::is_runpath);
  const auto& placeholders = context.shared<prefix_placeholders>();
  const auto placeholder = placeholders.find(member.path);
  for (const auto& [path, is_runpath] : binary.search_paths) {
    if (is_runpath != has_runpath || path.starts_with('$') || path.starts_with('@')) continue;
    if (path.empty() && binary.search_paths.size() == 1) continue;
    if (placeholder != placeholders.end() && path.starts_with(placeholder->second)) continue;
    if (binary.format == BinaryFormat::macho && find_match(context.shared<exemptions>().system_rpaths, path) != nullptr)
      continue;
    if (!is_in_use(context, member)) return;
    const bool is_absolute = path.starts_with('/');
    add_for_slice(member, binary,
                  {.text = path.empty() ? "." : path,
                   .attributes = {{"kind", is_absolute ? "absolute" : "working-folder"}},
                   .detail = is_absolute    ? ""
                             : path.empty() ? "an empty entry, which means the working folder"
                                            : "relative to the working folder"},
                  sink);
  }
}

std::optional<Excuse> unless_relocatable(const Context& context) {
  const PackageFormat format = context.package.format;
  if (format == PackageFormat::environment || format == PackageFormat::image)
    return not_applicable("its files are installed");
  return unless_native(context);
}

// Windows keeps debug information beside the binary. Protein structures share the suffix.
bool is_program_database(const Package& package, const Member& member) {
  if (!member.path.ends_with(".pdb") || member.content != Content::data) return false;
  const std::string stem = member.path.substr(0, member.path.size() - 3);
  return std::ranges::any_of(std::array{"dll", "pyd", "exe"}, [&](const char* suffix) {
    const Member* owner = package.find(stem + suffix);
    return owner != nullptr && is_native(*owner);
  });
}

uint64_t dwarf_size(const Binary& binary) {
  // The few lines of assembly that a C library adds to every build need hardly any of DWARF's abbreviations.
  constexpr uint64_t start_up_abbreviations = 40;
  uint64_t size = 0;
  for (const Section& section : binary.sections) {
    if (section.name == ".debug_abbrev" && section.size <= start_up_abbreviations) return 0;
    if (section.role == Section::Role::debug) size += section.size;
  }
  return size;
}

void debug_information(const Context& context, const Member& member, Sink& sink) {
  uint64_t dwarf = 0;
  uint64_t debug_map = 0;
  bool is_separate = is_program_database(context.package, member);
  for (const Binary& binary : member.binaries) {
    is_separate |= binary.kind == BinaryKind::debug;
    if (!is_loadable(binary)) continue;
    debug_map += binary.macho.debug_map_size;
    dwarf += dwarf_size(binary);
  }
  // A toolchain's static helpers leave a little in a build that asked for none.
  const uint64_t size = is_separate ? member.size : dwarf + debug_map;
  const bool is_slight = (size < (1 << 20) && size * 50 < member.size) || (!is_separate && size < (64 << 10));
  if (size == 0 || is_slight || !is_in_use(context, member)) return;
  sink.add({.text = is_separate ? "debug file"
                    : dwarf > 0 ? "DWARF"
                                : "debug map",
            .attributes = {{"size", std::to_string(size)}},
            .detail = is_separate ? format_size(size) : text("{} of {}", format_size(size), format_size(member.size))});
}

const RegisterFacts registration{
    {.name = "malformed-binary",
     .summary = "Each file that starts as an ELF, Mach-O or PE file and is damaged, or that is named as an extension "
                "module and is not a library. `harm` is possible for test data and in an sdist, else certain.",
     .attributes = {"harm"},
     .reads = Reads::binaries,
     .of_file = malformed_binaries},
    {.name = "executable-stack",
     .summary = "Why an ELF file gets an executable stack. `harm` is certain for a library that glibc will load, "
                "else possible.",
     .attributes = {"harm"},
     .excuse = unless_native,
     .of_binary = executable_stacks},
    {.name = "exported-libstdcxx",
     .summary = "Each strong export of an ELF library that libstdc++ itself defines, by the table `libstdcxx`, unless "
                "all are among the `routine-copies` of the table `binaries`.",
     .excuse = unless_native,
     .of_binary = libstdcxx_copies},
    {.name = "absolute-rpath",
     .summary = "Each library search path that does not move with the package. `kind` is absolute or working-folder.",
     .attributes = {"kind", "machine"},
     .excuse = unless_relocatable,
     .of_binary = fixed_rpaths},
    {.name = "debug-symbols",
     .summary = "The kind of debug information in each file that holds 1 MiB of it, or 64 KiB and 2% of its size: "
                "DWARF, a Mach-O debug map, or a whole debug file. `size` is in bytes.",
     .attributes = {"size"},
     .reads = Reads::binaries,
     .excuse = unless_native,
     .of_file = debug_information},
};

}  // namespace
}  // namespace wheelgate
