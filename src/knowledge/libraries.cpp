#include "knowledge/libraries.h"

#include "model/name.h"

namespace wheelgate {
namespace {

NamedSets named_sets(Row& row, std::string_view key) {
  NamedSets sets;
  row.each_key(
      key, [&](Row& names, const std::string& name) { sets.emplace_back(normalize_name(name), names.names(name)); });
  return sets;
}

}  // namespace

LibrariesTable LibrariesTable::decode(Row& row) {
  LibrariesTable table{.openmp = row.names("openmp"),
                       .purelib = row.names("purelib"),
                       .implied = row.names("implied"),
                       .common_words = row.names("common-words")};
  row.each_key("driver", [&](Row& names, const std::string& label) { table.drivers.add(names[label]); });
  row.each_key("preloaded", [&](Row& names, const std::string& label) { table.preloaded.add(names[label]); });
  row.each_key("opens", [&](Row& names, const std::string& opener) {
    table.opens.emplace_back(Pattern(opener), names.patterns(opener));
  });
  table.wheel = {named_sets(row, "wheel"), named_sets(row, "wheel-brings"), named_sets(row, "wheel-bundles")};
  table.conda = {named_sets(row, "conda"), named_sets(row, "conda-brings")};
  return table;
}

SystemLibrariesTable SystemLibrariesTable::decode(Row& row) {
  SystemLibrariesTable table{.python = row.names("python"),
                             .musl = row.names("musl"),
                             .macos = row.names("macos"),
                             .macos_fallback = row.names("macos-fallback"),
                             .windows = row.names("windows"),
                             .customary = row.names("customary"),
                             .process_symbols = row.names("process-symbols"),
                             .framework_symbols = row.names("framework-symbols"),
                             .glibc = row.names("glibc")};
  table.android[{}] = row.names("android");
  row.each_key("android-added",
               [&](Row& names, const std::string& level) { table.android[DottedVersion(level)].add(names[level]); });
  row.each_key("symbols", [&](Row& names, const std::string& library) {
    table.symbols.emplace_back(Pattern(library), names.names(library));
  });
  return table;
}

WindowsLibrariesTable WindowsLibrariesTable::decode(Row& row) { return {.dlls = row.names("dlls")}; }

LibcSymbolsTable LibcSymbolsTable::decode(Row& row) {
  LibcSymbolsTable table{.symbols = row.names("symbols"), .musl = row.names("musl")};
  row.table("glibc", [&](Row& releases) { table.glibc = symbols_by_release(releases); });
  row.each_table("elsewhere", [&](Row& releases, const std::string& library) {
    for (const auto& [symbol, release] : symbols_by_release(releases)) table.elsewhere[symbol] = {library, release};
  });
  return table;
}

}  // namespace wheelgate
