// A line with the magic and the format's version, then frames: a line with a length, and that many bytes of
// zstd-compressed JSON. The first frame lists the packages and the keys of their readings; each reading has a frame.

#include "engine/snapshot.h"

#include <algorithm>

#include "base/compress.h"
#include "base/json.h"
#include "base/limits.h"
#include "base/parallel.h"
#include "engine/comparison.h"

namespace wheelgate {
namespace {

constexpr uint64_t snapshot_version = 1;

// True for facts such as `line`, of which a scan keeps only what is asked for.
bool is_bulky(const FactDefinition& fact) {
  return fact.builtin != nullptr && fact.builtin->plan != nullptr && fact.builtin->of_package == nullptr;
}

// Each row starts with a comma.
void append_row(std::string& json, const Value& value) {
  const auto append = [&](std::string_view before, std::string_view field) {
    append_json_string(json.append(before), field);
  };
  append(",[", value.text);
  append(",", value.file);
  append(",", value.detail);
  for (const auto& [name, content] : value.attributes) {
    append(",", name);
    append(",", content);
  }
  json += ']';
}

// The JSON in parts, as one Tree of all the values would take several times the memory of the scan.
std::vector<std::string> encode(const Reading& reading) {
  std::vector<std::string> parts(1 + reading.packed.size());
  for (const Value& value : reading.values) append_row(parts.front(), value);
  parallel_for(reading.packed.size(), [&](size_t index) {
    std::string& part = parts[1 + index];
    part.reserve(stated_size(reading.packed[index]));
    unpack_values(reading.packed[index], [&](const Value& value) { append_row(part, value); });
  });
  std::erase(parts, "");
  if (!parts.empty()) parts.front().erase(0, 1);
  parts.emplace(parts.begin(), R"({"values": [)");
  Tree unread = Tree::list();
  for (const auto& [file, problem] : reading.unread) unread.push(std::vector{file, problem.message});
  Tree tree = Tree::table(
      {{"subject", reading.subject}, {"files", reading.files}, {"error", reading.error}, {"unread", unread}});
  if (reading.skip_reason) tree.add(reading.is_skipped() ? "skipped" : "not-applicable", reading.skip_reason->reason);
  parts.push_back("]," + to_json(tree).substr(1));
  return parts;
}

void append_frame(std::string& out, std::span<const std::string> json) {
  const std::string packed = compress(json);
  out.append(text("{}\n", packed.size())).append(packed);
}

Value decode_value(const Tree& item) {
  std::vector<std::string> row = item.strings();
  if (row.size() < 3 || row.size() % 2 == 0) malformed("a value has {} fields", row.size());
  Value value{.text = std::move(row[0]), .file = std::move(row[1]), .detail = std::move(row[2])};
  value.attributes.reserve(row.size() / 2 - 1);
  for (size_t i = 3; i < row.size(); i += 2) value.attributes.push_back({std::move(row[i]), std::move(row[i + 1])});
  return value;
}

// All but the values.
Reading decode_reading(const Tree& tree) {
  Reading reading{
      .subject = tree["subject"].string(), .files = tree["files"].strings(), .error = tree["error"].string()};
  if (tree["skipped"]) reading.skip_reason = skipped(tree["skipped"].string());
  if (tree["not-applicable"]) reading.skip_reason = not_applicable(tree["not-applicable"].string());
  for (const Tree& item : tree["unread"].items()) {
    const std::vector<std::string> row = item.strings();
    if (row.size() != 2) malformed("an unread member has {} fields", row.size());
    // No rule reports the damage in a run on snapshots, so it must not pass for reported.
    reading.unread.push_back({row[0], {.kind = ErrorKind::io, .message = row[1]}});
  }
  return reading;
}

class Decoder {
 public:
  Decoder(std::string_view bytes, std::span<const Query> queries)
      : rest_(bytes),
        queries_(queries),
        allowance_(bytes.size() * std::min<uint64_t>(value_of(Limit::ratio), UINT32_MAX)) {}

  std::vector<FactSummary> decode() {
    if (!rest_.starts_with(snapshot_magic)) malformed("it does not start as one does");
    rest_.remove_prefix(snapshot_magic.size());
    if (const uint64_t version = take_number_line(); version != snapshot_version) {
      fail(ErrorKind::unsupported, "a snapshot of format {} needs a later wheelgate", version);
    }
    std::vector<FactSummary> summaries;
    parse_json(unpack(take_frame()), "packages",
               [&](const Tree& package) { summaries.push_back(take_summary(package)); });
    if (summaries.empty() || !rest_.empty()) malformed("it does not hold what it lists");
    return summaries;
  }

 private:
  void count(uint64_t bytes) {
    const uint64_t free = std::min(bytes, allowance_);
    allowance_ -= free;
    size_.add(bytes - free);
  }

  uint64_t take_number_line() {
    const size_t end = rest_.find('\n');
    const std::optional<uint64_t> number = parse_number(rest_.substr(0, end));
    if (end == std::string_view::npos || !number) malformed("it is cut short, or was changed as if it were text");
    rest_.remove_prefix(end + 1);
    return *number;
  }

  std::string_view take_frame() {
    const uint64_t length = take_number_line();
    if (length > rest_.size()) malformed("it is cut short");
    const std::string_view frame = rest_.substr(0, length);
    rest_.remove_prefix(length);
    return frame;
  }

  // The text is counted twice, for the strings that are made of it.
  std::string unpack(std::string_view frame) {
    count(2 * stated_size(frame));
    return decompress_frame(frame);
  }

  Reading open_reading(std::string_view frame, const Query& query) {
    ValuePacker packer;
    std::vector<Value> values;
    Reading reading = decode_reading(parse_json(unpack(frame), "values", [&](const Tree& item) {
      count(2 * sizeof(Value) + item.items().size() * sizeof(std::string));
      Value value = decode_value(item);
      if (!is_numerous(query)) return values.push_back(std::move(value));
      if (selects(query, value)) packer.add(value);
    }));
    count(reading.files.size() * sizeof(std::string) + reading.unread.size() * sizeof(UnreadMember));
    reading.values = std::move(values);
    reading.packed = std::move(packer).finish();
    return narrowed(std::move(reading), query);
  }

  FactSummary take_summary(const Tree& package) {
    std::map<std::string, std::string_view> frames;
    for (const std::string& key : package["readings"].strings()) frames[key] = take_frame();
    FactSummary summary{.identity = identity_from(package)};
    const Identity& identity = summary.identity;
    enforce(Limit::terms, identity.platforms.size() + identity.pythons.size() + identity.abis.size(),
            "the number of a package's tags");
    count(package_cost);
    for (const Query& query : queries_) {
      auto frame = frames.find(query.key);
      if (frame == frames.end()) frame = frames.find(query.key_for_all_files);
      if (frame == frames.end()) frame = frames.find(whole_fact(*query.fact).key);
      if (frame == frames.end() || summary.readings.contains(query.key)) continue;
      summary.readings[query.key] = open_reading(frame->second, query);
    }
    return summary;
  }

  static constexpr uint64_t package_cost = 128 << 10;  // with its outcomes, as they are reported

  std::string_view rest_;
  std::span<const Query> queries_;
  uint64_t allowance_;  // what does not count, so that a release may have any number of real packages
  ParsedSize size_{"the memory that this snapshot takes"};
};

}  // namespace

std::vector<Query> snapshot_queries(const Policy& policy) {
  std::vector<const Rule*> rules;
  rules.reserve(policy.rules.size());
  for (const auto& [id, rule] : policy.rules) rules.push_back(&rule);
  std::vector<Query> queries = summary_queries(rules);
  queries.append_range(comparison_queries(policy));
  for (Query& query : queries) {
    if (!is_bulky(*query.fact)) query = whole_fact(*query.fact);
    // Queries that only leave out different files share one reading.
    if (query.files.included().empty())
      query = {query.fact, {}, query.where, query.key_for_all_files, query.key_for_all_files};
  }
  return queries;
}

std::string encode_snapshot(std::span<const FactSummary> summaries) {
  Tree packages = Tree::list();
  std::string readings;
  for (const FactSummary& summary : summaries) {
    std::vector<std::string> keys;
    for (const auto& [key, reading] : summary.readings) {
      keys.push_back(key);
      append_frame(readings, encode(reading));
    }
    Tree package = to_tree(summary.identity);
    package.add("readings", keys);
    packages.push(std::move(package));
  }
  std::string out = text("{}{}\n", snapshot_magic, snapshot_version);
  append_frame(out, std::array{to_json(Tree::table({{"packages", packages}}))});
  return out + readings;
}

std::vector<FactSummary> decode_snapshot(std::string_view bytes, std::span<const Query> queries) {
  try {
    return Decoder(bytes, queries).decode();
  } catch (const Error& error) {
    if (error.kind() != ErrorKind::malformed) throw;
    fail(ErrorKind::io, "the snapshot is damaged: {}", error.what());
  }
}

}  // namespace wheelgate
