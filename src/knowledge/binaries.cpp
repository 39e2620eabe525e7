#include "knowledge/binaries.h"

#include <ranges>

namespace wheelgate {

BinariesTable BinariesTable::decode(Row& row) {
  BinariesTable table{.launchers = row.paths("launchers"),
                      .sysroots = row.paths("sysroots"),
                      .samples = row.paths("samples"),
                      .test_data = row.paths("test-data"),
                      .cxx_runtimes = row.patterns("cxx-runtimes"),
                      .routine_copies = row.patterns("routine-copies"),
                      .system_rpaths = row.patterns("system-rpaths"),
                      .cpu_variants = row.patterns("cpu-variants"),
                      .processor_queries = row.patterns("processor-queries"),
                      .arm_processor_queries = row.patterns("arm-processor-queries")};

  const auto add_words = [&](Row& words, const std::string& key, bool is_format) {
    const std::string list = words.string(key);
    bool is_clear = true;
    for (const std::string_view part : split(list, '|')) {
      for (const std::string& word : words_of_path(part))
        table.platform_words.emplace(word, PlatformWord{key, is_format, is_clear});
      is_clear = false;
    }
  };
  row.each_key("machines", [&](Row& words, const std::string& key) { add_words(words, key, false); });
  row.table("formats", [&](Row& words) {
    for (const char* key : {"elf", "macho", "pe"}) add_words(words, key, true);
  });
  row.table("debug", [&](Row& debug) {
    table.debug = {debug.size("least-size"), debug.number("least-percent"), debug.size("any-share-size")};
    table.symbol_table_size = debug.size("symbol-table-size");
  });
  row.table("much-debug", [&](Row& debug) {
    table.much_debug = {debug.size("least-size"), debug.number("least-percent"), debug.size("any-share-size")};
  });
  return table;
}

PlatformsTable PlatformsTable::decode(Row& row) {
  PlatformsTable table{.oldest_macos = row.version("oldest-macos"),
                       .conda_glibc = row.version("conda-glibc"),
                       .macos_with_avx2 = row.version("macos-with-avx2"),
                       .page_size = row.size("page-size"),
                       .android_page_size = row.size("android-page-size")};
  static const std::vector<std::string> baselines{"sve", "x86-64-v1", "x86-64-v2", "x86-64-v3", "x86-64-v4"};
  for (const std::string_view word : row.words("cpu-baseline")) {
    const auto found = std::ranges::find(baselines, lower(replace_all(word, "_", "-")));
    if (found == baselines.end())
      reject_layout(row["cpu-baseline"], text("'{}' is not one of {}", word, join(baselines, ", ")));
    table.has_sve |= found == baselines.begin();
    table.x86_64_level = std::max<uint64_t>(table.x86_64_level, found - baselines.begin());
  }
  row.each_key("macos-symbols", [&](Row& names, const std::string& release) {
    table.macos_symbols[DottedVersion(release)].add(names[release]);
  });
  row.each_key("page-sizes", [&](Row& sizes, const std::string& machine) {
    if (parse_machine(machine) == Machine::unknown)
      reject_layout(sizes[machine], text("unknown machine '{}'", machine));
    table.page_sizes[parse_machine(machine)] = sizes.size(machine);
  });
  if (table.page_size == 0 || table.android_page_size == 0 ||
      std::ranges::contains(std::views::values(table.page_sizes), 0))
    reject(row.tree(), "a page size cannot be 0");
  return table;
}

VcRuntimeTable VcRuntimeTable::decode(Row& row) {
  VcRuntimeTable table{.debug = row.patterns("debug"),
                       .debug_builds = row.patterns("debug-builds"),
                       .redistributable = row.patterns("redistributable"),
                       .stateful = row.patterns("stateful"),
                       .providers = row.patterns("providers")};
  row.each_key("with-python", [&](Row& dlls, const std::string& dll) {
    table.with_python[dll] = parse_python_range(dlls.string(dll));
  });
  return table;
}

LibstdcxxTable LibstdcxxTable::decode(Row& row) { return {.symbols = row.names("symbols")}; }

std::vector<std::string> words_of_path(std::string_view path) {
  std::string spaced = replace_all(replace_all(lower(path), "x86_64", "amd64"), "x86-64", "amd64");
  std::ranges::replace_if(spaced, [](char c) { return !is_alnum(c); }, ' ');
  std::vector<std::string> words;
  for (const std::string_view word : split(spaced, ' ')) {
    if (!word.empty()) words.emplace_back(word);
  }
  return words;
}

}  // namespace wheelgate
