#include "analysis/roles.h"
#include "facts/applicability.h"
#include "knowledge/binaries.h"

namespace wheelgate {
namespace {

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
  const bool is_separate = is_debug_file(context.package, member);
  for (const Binary& binary : member.binaries) {
    if (!is_loadable(binary)) continue;
    if (binary.macho() != nullptr) debug_map += binary.macho()->debug_map_size;
    dwarf += dwarf_size(binary);
  }
  const Share& least = context.table<BinariesTable>().debug;
  const uint64_t size = is_separate ? member.size : dwarf + debug_map;
  const bool is_slight = (size < least.any_share_size && size * 100 < member.size * least.least_percent) ||
                         (!is_separate && size < least.least_size);
  if (size == 0 || is_slight || is_exempt(context, member)) return;
  sink.add({.text = is_separate ? "debug file"
                    : dwarf > 0 ? "DWARF"
                                : "debug map",
            .attributes = {{"size", std::to_string(size)}},
            .detail = is_separate ? format_size(size) : text("{} of {}", format_size(size), format_size(member.size))});
}

const RegisterFacts debug_symbols_facts{
    {.name = "debug-symbols",
     .summary =
         "The kind of debug information in each file that holds as much of it as `debug` in the table `binaries` says: "
         "DWARF, a Mach-O debug map, or a whole debug file. `size` is in bytes.",
     .attributes = {"size"},
     .reads = Reads::binaries,
     .skip = unless_native,
     .of_file = debug_information},
};

}  // namespace

}  // namespace wheelgate
