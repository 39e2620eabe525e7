#include "knowledge/python.h"

#include <algorithm>

namespace wheelgate {

StableAbiTable StableAbiTable::decode(Row& row) {
  StableAbiTable table;
  table.added = symbols_by_release(row);
  for (const auto& [symbol, release] : table.added)
    table.newest_minor = std::max(table.newest_minor, static_cast<int>(std::min<uint64_t>(release[1], 99)));
  return table;
}

EarlyExportsTable EarlyExportsTable::decode(Row& row) { return {symbols_by_release(row)}; }

NumpyTable NumpyTable::decode(Row& row) {
  NumpyTable table;
  row.each_key("first-release", [&](Row& releases, const std::string& python) {
    table.first_release[DottedVersion(python)] = releases.version(python);
  });
  return table;
}

PythonModulesTable PythonModulesTable::decode(Row& row) {
  PythonModulesTable table{.standard = row.names("standard"), .newest = row.number("newest")};
  row.each_key("added", [&](Row& modules, const std::string& minor) {
    table.added[DottedVersion(minor)[0]] = modules.words(minor);
  });
  row.each_key("removed", [&](Row& modules, const std::string& minor) {
    table.removed[DottedVersion(minor)[0]] = modules.words(minor);
  });
  return table;
}

ImportNamesTable ImportNamesTable::decode(Row& row) {
  ImportNamesTable table;
  for (const std::string& pattern : row.strings("not-imported")) table.not_imported.add(pattern, GlobMode::path);
  row.each_key("provides",
               [&](Row& modules, const std::string& project) { table.provides[project] = modules.words(project); });
  return table;
}

SymbolReleases symbols_by_release(Row& row) {
  SymbolReleases releases;
  row.each_key([&](Row& symbols, const std::string& key) {
    const DottedVersion release(key);
    for (const std::string_view symbol : symbols.words(key)) {
      DottedVersion& first = releases.try_emplace(symbol, release).first->second;
      first = std::min(first, release);
    }
  });
  return releases;
}

}  // namespace wheelgate
