#include "engine/comparison.h"

#include <set>
#include <utility>

#include "engine/pairing.h"
#include "knowledge/contents.h"
#include "policy/query.h"

namespace wheelgate {
namespace {

struct TopicSource {
  std::string title;
  Query query;
  bool is_by_name = false;
};

std::vector<TopicSource> topic_sources(const Policy& policy) {
  std::vector<TopicSource> sources;
  for (const Tree& table : policy.knowledge->get<OverviewTable>().diff) {
    sources.push_back({table["title"].string(), parse_query(table, find_fact(policy.facts, table["fact"])),
                       table["by-name"] && table["by-name"].boolean()});
  }
  return sources;
}

uint64_t weight(const Difference& difference) {
  const uint64_t before = difference.size_before.value_or(0);
  const uint64_t after = difference.size_after.value_or(0);
  return std::max(before, after) - std::min(before, after);
}

std::vector<Difference> resized_files(const Pair& pair, const Query& query) {
  std::vector<Difference> differences;
  for (const auto& [file, before, after] : compare_amounts(pair, query)) {
    if (before == after) continue;
    const auto kind = !before  ? Difference::Kind::added
                      : !after ? Difference::Kind::removed
                               : Difference::Kind::changed;
    differences.push_back({kind, file, before, after});
  }
  std::ranges::stable_sort(differences, std::greater(), weight);
  return differences;
}

void list_changed_values(const Pair& pair, const Query& query, size_t most_listed, Topic& topic) {
  const Delta delta = compare_values(pair, query, true);
  const auto list = [&](const FactSummary& side, std::span<const size_t> positions, Difference::Kind kind) {
    const size_t start = topic.differences.size();
    const size_t count = std::min(positions.size(), most_listed);
    topic.unlisted.at(std::to_underlying(kind)) = positions.size() - count;
    topic.differences.resize(start + count);
    each_value_at(side.at(query), positions.first(count),
                  [&](size_t index, const Value& value) { topic.differences[start + index] = {kind, value.text}; });
  };
  list(*pair.before, delta.removed, Difference::Kind::removed);
  list(*pair.after, delta.added, Difference::Kind::added);
}

// "numpy==1.0" that went and "numpy==2.0" that came become "numpy==1.0 to ==2.0", if no other value has that name.
void join_by_name(std::vector<Difference>& differences) {
  const auto name_size = [](const Difference& difference) {
    return std::min(difference.text.find_first_of(" <>=!~[(;"), difference.text.size());
  };
  std::map<std::string, std::vector<Difference*>> by_name;
  for (Difference& difference : differences)
    by_name[difference.text.substr(0, name_size(difference))].push_back(&difference);
  for (const auto& [name, same] : by_name) {
    if (same.size() != 2 || same[0]->kind == same[1]->kind) continue;
    const std::string_view rest = trim(std::string_view(same[1]->text).substr(name.size()));
    *same[0] = {Difference::Kind::changed, text("{} to {}", same[0]->text, rest.empty() ? name : rest)};
    same[1]->text.clear();
  }
  std::erase_if(differences, [](const Difference& difference) { return difference.text.empty(); });
}

Topic changed_tags(const Pair& pair) {
  Topic topic{.title = "platforms"};
  const auto add_missing = [&](const Identity& from, const Identity& in, Difference::Kind kind) {
    for (const auto tags : {&Identity::platforms, &Identity::pythons, &Identity::abis}) {
      for (const std::string& tag : from.*tags) {
        const bool is_listed = std::ranges::contains(topic.differences, tag, &Difference::text);
        if (!is_listed && !std::ranges::contains(in.*tags, tag)) topic.differences.push_back({kind, tag});
      }
    }
  };
  add_missing(pair.before->identity, pair.after->identity, Difference::Kind::removed);
  add_missing(pair.after->identity, pair.before->identity, Difference::Kind::added);
  return topic;
}

Topic compare_topic(const Pair& pair, const TopicSource& source, bool lists_all) {
  Topic topic{.title = source.title};
  try {
    for (const FactSummary* summary : {pair.before, pair.after}) {
      const Reading& reading = summary->at(source.query);
      if (reading.is_skipped()) topic.gap = reading.skip_reason->reason;
      if (!reading.unread.empty()) topic.gap = "could not read " + reading.unread.front().file;
    }
  } catch (const Error& error) {
    topic.gap = error.what();
  }
  if (!topic.gap.empty()) return topic;
  if (source.query.fact->type == ValueType::size) {
    topic.differences = resized_files(pair, source.query);
  } else {
    constexpr size_t listed_symbols = 50'000;
    list_changed_values(pair, source.query, lists_all || !is_numerous(source.query) ? SIZE_MAX : listed_symbols, topic);
  }
  if (source.is_by_name) join_by_name(topic.differences);
  return topic;
}

}  // namespace

std::vector<Query> comparison_queries(const Policy& policy) {
  std::vector<Query> queries;
  for (TopicSource& source : topic_sources(policy)) queries.push_back(std::move(source.query));
  return queries;
}

std::vector<Comparison> compare_releases(const Policy& policy, const FactSummaries& before, const FactSummaries& after,
                                         bool lists_all) {
  const std::vector<TopicSource> sources = topic_sources(policy);
  const std::vector<Pair> pairs = pair_packages(before, after);
  std::vector<Comparison> comparisons;
  for (const Pair& pair : pairs) {
    Comparison& comparison = comparisons.emplace_back(Comparison{.after = pair.after->identity});
    if (pair.before == nullptr) continue;
    comparison.before = pair.before->identity;
    comparison.topics.push_back(changed_tags(pair));
    for (const TopicSource& source : sources) comparison.topics.push_back(compare_topic(pair, source, lists_all));
    std::erase_if(comparison.topics, [](const Topic& topic) { return topic.differences.empty() && topic.gap.empty(); });
  }
  std::set<const FactSummary*> paired;
  for (const Pair& pair : pairs) paired.insert(pair.before);
  for (const FactSummary* old : before) {
    if (!paired.contains(old)) comparisons.push_back({.before = old->identity});
  }
  std::ranges::stable_sort(comparisons, std::greater(), [](const Comparison& comparison) {
    return weight({.size_before = comparison.before ? comparison.before->size : 0,
                   .size_after = comparison.after ? comparison.after->size : 0});
  });
  return comparisons;
}

}  // namespace wheelgate
