#include "report/anatomy.h"

#include "base/text.h"

namespace wheelgate {
namespace {

struct Sheet {
  std::string_view fact;
  std::string_view attributes;  // in the order in which the page's scripts take them
};

constexpr Sheet sheets[] = {{"file-size", ""},
                            {"section-size", "name role"},
                            {"gpu-arch", "kind bytes"},
                            {"component", "name version kind how license evidence"},
                            {"loaded-module", "top importer number certain origin"},
                            {"dependency", "resolution path provider"}};

std::string gap_in(const Reading& reading) {
  if (!reading.error.empty()) return reading.error;
  if (reading.is_skipped()) return reading.skip_reason->reason;
  if (reading.unread.empty()) return "";
  return text("{} could not be read, such as {}", count_of(reading.unread.size(), "file"), reading.unread.front().file);
}

Tree fill(const Sheet& sheet, const Reading& reading) {
  const std::vector<std::string_view> attributes = split_words(sheet.attributes);
  Tree rows = Tree::list();
  for (const Value& value : reading.values) {
    std::vector<std::string> row{value.file, value.text};
    for (const std::string_view name : attributes) row.emplace_back(value.attribute(name));
    rows.push(row);
  }
  Tree tree = Tree::table({{"gap", gap_in(reading)}});
  tree.add("rows", std::move(rows));
  return tree;
}

}  // namespace

std::vector<Query> anatomy_queries(const Policy& policy) {
  std::vector<Query> queries;
  for (const Sheet& sheet : sheets) queries.push_back(whole_fact(find_fact(policy.facts, sheet.fact)));
  return queries;
}

Tree anatomy_of(const FactSummary& summary) {
  const Reading absent{.error = "it is not in the snapshot"};
  Tree tree = Tree::table();
  for (const Sheet& sheet : sheets) {
    const auto found = summary.readings.find(sheet.fact);
    tree.add(std::string(sheet.fact), fill(sheet, found == summary.readings.end() ? absent : found->second));
  }
  return tree;
}

}  // namespace wheelgate
