#include "knowledge/contents.h"

namespace wheelgate {

ContentsTable ContentsTable::decode(Row& row) {
  ContentsTable table{.sample_paths = row.paths("sample-paths"),
                      .kept_on_purpose = row.paths("kept-on-purpose"),
                      .sourced_scripts = row.patterns("sourced-scripts")};
  row.each_table("leftover", [&](Row& kind, const std::string& key) {
    table.leftovers.push_back({key, kind.string("what"), kind.strings("formats"), kind.paths("paths")});
  });
  row.table("duplicate", [&](Row& copies) {
    table.duplicate = {copies.size("least-waste"), copies.number("least-percent"), copies.size("any-share-waste")};
  });
  row.table("metapackage", [&](Row& signs) {
    table.metapackage = {signs.patterns("development-requirements"), signs.patterns("implied-depends"),
                         signs.patterns("default-builds"), signs.patterns("names"), signs.patterns("descriptions")};
  });
  row.table("build-path", [&](Row& spared) {
    table.build_path = {spared.paths("spared-files"), spared.patterns("system-paths"),
                        spared.patterns("system-interpreters")};
  });
  return table;
}

SecretsTable SecretsTable::decode(Row& row) {
  SecretsTable table{.test_tool_classifiers = row.patterns("test-tool-classifiers"),
                     .system_files = row.paths("system-files"),
                     .bundled_files = row.paths("bundled-files"),
                     .self_testing = row.paths("self-testing")};
  std::vector<SecretKind> kinds;
  row.each_table("token", [&](Row& kind, const std::string& key) {
    kinds.push_back({.name = key,
                     .files = kind.paths("files"),
                     .patterns = kind.patterns("patterns"),
                     .unless = kind.patterns("unless"),
                     .is_certain = kind.flag("certain", true),
                     .is_whole_word = kind.flag("whole-word"),
                     .is_random = kind.flag("random"),
                     .is_in_urls = kind.flag("urls"),
                     .is_spared_in_tests = kind.flag("spared-in-tests", !kind.strings("files").empty())});
  });
  SecretTable search(std::move(kinds));
  search.placeholders = row.patterns("placeholders");
  search.published_keys = row.patterns("published-keys");
  search.example_context = row.patterns("example-context");
  search.test_context = row.patterns("test-context");
  table.search = std::make_shared<const SecretTable>(std::move(search));
  return table;
}

OverviewTable OverviewTable::decode(Row& row) {
  const Tree& topics = row["diff"];
  for (const Tree& topic : topics.items())
    expect_layout(topic, std::array<std::string, 5>{"title", "fact", "files", "where", "by-name"});
  return {topics.items()};
}

}  // namespace wheelgate
