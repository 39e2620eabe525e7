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

PythonExportsTable PythonExportsTable::decode(Row& row) {
  PythonExportsTable table;
  row.each_key([&](Row& symbols, const std::string& key) {
    std::vector<DottedVersion>& group = table.groups.emplace_back();
    for (const std::string_view run : split_words(key)) {
      const DottedVersion first(run);
      const DottedVersion last(run.substr(run.find('-') + 1));
      if (first.size() != 2 || last.size() != 2 || first[0] != last[0] || last[1] > 99)
        reject(symbols[key], text("'{}' is not a version of Python or a range such as 3.9-3.12", run));
      for (DottedVersion version = first; version <= last; version = version.next()) group.push_back(version);
    }
    table.versions.insert_range(group);
    for (const std::string_view symbol : symbols.words(key)) table.group_of[symbol] = table.groups.size() - 1;
  });
  return table;
}

NumpyTable NumpyTable::decode(Row& row) {
  NumpyTable table;
  row.each_key("first-release", [&](Row& releases, const std::string& python) {
    table.first_release[DottedVersion(python)] = releases.version(python);
  });
  return table;
}

PythonModulesTable PythonModulesTable::decode(Row& row) {
  PythonModulesTable table{
      .standard = row.names("standard"), .builtins = row.names("builtins"), .newest = row.number("newest")};
  const auto each_name = [&](std::string_view key, const auto& note) {
    row.each_key(key, [&](Row& names, const std::string& minor) {
      const auto number = static_cast<int>(std::min<uint64_t>(DottedVersion(minor)[0], last_python_minor + 1));
      for (const std::string_view word : names.words(minor)) note(word, number);
    });
  };
  each_name("added", [&](std::string_view word, int minor) { table.lifetimes[word].added = minor; });
  each_name("removed", [&](std::string_view word, int minor) { table.lifetimes[word].removed = minor; });
  each_name("subscriptable", [&](std::string_view word, int minor) { table.subscriptable[word] = minor; });
  return table;
}

PythonTargets PythonModulesTable::targets_of(std::string_view dotted) const {
  const auto found = lifetimes.find(dotted);
  return found == lifetimes.end() ? all_targets
                                  : pythons_since(found->second.added) & pythons_before(found->second.removed);
}

ImportNamesTable ImportNamesTable::decode(Row& row) {
  ImportNamesTable table{.backported = row.names("backported"),
                         .preinstalled = row.names("preinstalled"),
                         .brought_by_tools = row.names("brought-by-tools")};
  for (const std::string& pattern : row.strings("not-imported")) table.not_imported.add(pattern, GlobMode::path);
  for (const std::string& pattern : row.strings("integrations")) table.integrations.add(pattern, GlobMode::path);
  for (const std::string& pattern : row.strings("generated")) table.generated.add(pattern, GlobMode::text);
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
