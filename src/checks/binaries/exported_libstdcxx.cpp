#include "analysis/demangling.h"
#include "analysis/roles.h"
#include "facts/applicability.h"
#include "knowledge/binaries.h"

namespace wheelgate {
namespace {

// Spares nearly every package the parsing of the table.
bool is_in_library_namespace(std::string_view raw) {
  if (!raw.starts_with("_Z")) return false;
  raw.remove_prefix(std::min(raw.find_first_not_of("NKV", 2), raw.size()));
  return raw.starts_with('S') ||
         raw.substr(std::min(raw.find_first_not_of("0123456789"), raw.size())).starts_with("__");
}

// Only ELF has one namespace for a whole process, in which a copy can take the place of the original.
void libstdcxx_copies(const Context& context, const Member& member, const Binary& binary, Sink& sink) {
  if (binary.format() != BinaryFormat::elf || binary.kind != BinaryKind::library) return;
  const std::vector<Pattern>& runtimes = context.table<BinariesTable>().cxx_runtimes;
  if (find_match(runtimes, binary.soname) != nullptr || find_match(runtimes, base_name(member.path)) != nullptr) return;
  if (is_exempt(context, member)) return;
  std::vector<std::string> copies;
  for (const Symbol& symbol : binary.exports) {
    if (symbol.binding != Binding::strong || !is_in_library_namespace(symbol.name)) continue;
    if (!context.table<LibstdcxxTable>().symbols.contains(symbol.name)) continue;
    copies.push_back(demangle(symbol.name, demangling_budget(context)));
  }
  const auto is_routine = [&](const std::string& copy) {
    return find_match(context.table<BinariesTable>().routine_copies, copy) != nullptr;
  };
  if (std::ranges::all_of(copies, is_routine)) return;
  // A constructor has several symbols.
  std::ranges::sort(copies);
  copies.erase(std::ranges::unique(copies).begin(), copies.end());
  for (std::string& copy : copies) sink.add({.text = std::move(copy)});
}

const RegisterFacts exported_libstdcxx_facts{
    {.name = "exported-libstdcxx",
     .summary = "Each strong export of an ELF library that libstdc++ itself defines, by the table `libstdcxx`, unless "
                "all are among the `routine-copies` of the table `binaries`.",
     .skip = unless_native,
     .of_binary = libstdcxx_copies},
};

}  // namespace

}  // namespace wheelgate
