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

struct DebugPart {
  std::string_view kind;
  uint64_t size = 0;
};

std::vector<DebugPart> debug_parts(const Context& context, const Member& member) {
  uint64_t dwarf = 0;
  uint64_t debug_map = 0;
  uint64_t symbols = 0;
  const bool is_separate = is_debug_file(context.package, member);
  for (const Binary& binary : member.binaries) {
    if (!is_loadable(binary)) continue;
    if (binary.macho() != nullptr) debug_map += binary.macho()->debug_map_size;
    dwarf += dwarf_size(binary);
    for (const Section& section : binary.sections)
      symbols += section.name == ".symtab" || section.name == ".strtab" ? section.size : 0;
  }
  const auto& table = context.table<BinariesTable>();
  std::vector<DebugPart> parts;
  if (is_separate) {
    if (member.size > 0) parts.push_back({"debug file", member.size});
  } else {
    if (const uint64_t size = dwarf + debug_map; size > 0 && table.debug.counts(size, member.size))
      parts.push_back({dwarf > 0 ? "DWARF" : "debug map", size});
    if (symbols > 0 && symbols >= table.symbol_table_size) parts.push_back({"symbol table", symbols});
  }
  if (!parts.empty() && is_exempt(context, member)) parts.clear();
  return parts;
}

bool has_much_debug_information(const Context& context) {
  uint64_t debug = 0;
  uint64_t whole = 0;
  for (const Member& member : context.package.members) {
    whole += member.size;
    for (const DebugPart& part : debug_parts(context, member)) debug += part.size;
  }
  return context.table<BinariesTable>().much_debug.counts(debug, whole);
}

void debug_information(const Context& context, const Member& member, Sink& sink) {
  for (const auto& [kind, size] : debug_parts(context, member)) {
    sink.add({.text = std::string(kind),
              .attributes = {{"size", std::to_string(size)},
                             {"amount", context.shared<has_much_debug_information>() ? "large" : "small"}},
              .detail = kind == "debug file" ? format_size(size)
                                             : text("{} of {}", format_size(size), format_size(member.size))});
  }
}

const RegisterFacts debug_symbols_facts{
    {.name = "debug-symbols",
     .summary =
         "The kind of debug information in each file that holds as much of it as `debug` in the table `binaries` says: "
         "DWARF, a Mach-O debug map, an ELF symbol table, or a whole debug file. `size` is in bytes. `amount` is large "
         "if the package has as much as `much-debug` says, else small.",
     .attributes = {"size", "amount"},
     .reads = Reads::binaries,
     .skip = unless_native,
     .of_file = debug_information},
};

}  // namespace

}  // namespace wheelgate
