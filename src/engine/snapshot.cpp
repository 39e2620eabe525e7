// A line with the magic and the format's version, then frames: a line with a length, and that many bytes of
// zstd-compressed JSON. The first frame lists the packages and the keys of their readings; each reading has a frame.

#include "engine/snapshot.h"

#include <algorithm>

#include "base/compress.h"
#include "base/text.h"
#include "engine/comparison.h"

namespace wheelgate {
namespace {

constexpr uint64_t format_version = 1;
constexpr uint64_t max_frame_size = 1ULL << 30U;

// True for facts such as `line`, of which a scan keeps only what is asked for.
bool is_bulky(const FactDefinition& fact) {
  return fact.builtin != nullptr && fact.builtin->plan != nullptr && fact.builtin->of_package == nullptr;
}

Tree encode(const Reading& reading) {
  Tree values = Tree::list();
  for (const Value& value : reading.values) {
    std::vector<std::string> row{value.text, value.file, value.detail};
    for (const auto& [name, content] : value.attributes) row.insert(row.end(), {name, content});
    values.push(row);
  }
  Tree unread = Tree::list();
  for (const auto& [file, problem] : reading.unread) unread.push(std::vector{file, problem.message});
  Tree tree = Tree::table(
      {{"subject", reading.subject}, {"files", reading.files}, {"error", reading.error}, {"unread", unread}});
  if (reading.excuse) tree.add(reading.is_skipped() ? "skipped" : "not-applicable", reading.excuse->reason);
  tree.add("values", std::move(values));
  return tree;
}

Reading decode_reading(const Tree& tree) {
  Reading reading{
      .subject = tree["subject"].string(), .files = tree["files"].strings(), .error = tree["error"].string()};
  if (tree["skipped"]) reading.excuse = skipped(tree["skipped"].string());
  if (tree["not-applicable"]) reading.excuse = not_applicable(tree["not-applicable"].string());
  for (const Tree& item : tree["unread"].items()) {
    const std::vector<std::string> row = item.strings();
    if (row.size() != 2) malformed("an unread member has {} fields", row.size());
    // No rule reports the damage in a run on snapshots, so it must not pass for reported.
    reading.unread.push_back({row[0], {.kind = ErrorKind::io, .message = row[1]}});
  }
  for (const Tree& item : tree["values"].items()) {
    std::vector<std::string> row = item.strings();
    if (row.size() < 3 || row.size() % 2 == 0) malformed("a value has {} fields", row.size());
    Value& value = reading.values.emplace_back(
        Value{.text = std::move(row[0]), .file = std::move(row[1]), .detail = std::move(row[2])});
    for (size_t i = 3; i < row.size(); i += 2) value.attributes.push_back({std::move(row[i]), std::move(row[i + 1])});
  }
  return reading;
}

void append_frame(std::string& out, const Tree& tree) {
  const std::string packed = compress(to_json(tree));
  out.append(text("{}\n", packed.size())).append(packed);
}

uint64_t take_number_line(std::string_view& bytes) {
  const size_t end = bytes.find('\n');
  const std::optional<uint64_t> number = parse_number(bytes.substr(0, end));
  if (end == std::string_view::npos || !number) malformed("it is cut short, or was changed as if it were text");
  bytes.remove_prefix(end + 1);
  return *number;
}

std::string_view take_frame(std::string_view& bytes) {
  const uint64_t length = take_number_line(bytes);
  if (length > bytes.size()) malformed("it is cut short");
  const std::string_view frame = bytes.substr(0, length);
  bytes.remove_prefix(length);
  return frame;
}

Tree open_frame(std::string_view frame) { return parse_json(decompress_frame(frame, max_frame_size)); }

Digest take_digest(std::string_view& bytes, const Tree& package, std::span<const Query> queries) {
  std::map<std::string, std::string_view> frames;
  for (const std::string& key : package["readings"].strings()) frames[key] = take_frame(bytes);
  Digest digest{.identity = identity_from(package)};
  for (const Query& query : queries) {
    const auto frame = frames.find(frames.contains(query.key) ? query.key : whole_fact(*query.fact).key);
    if (frame == frames.end() || digest.readings.contains(query.key)) continue;
    digest.readings[query.key] = narrowed(decode_reading(open_frame(frame->second)), query);
  }
  return digest;
}

}  // namespace

std::vector<Query> snapshot_queries(const Policy& policy) {
  std::vector<const Rule*> rules;
  rules.reserve(policy.rules.size());
  for (const auto& [id, rule] : policy.rules) rules.push_back(&rule);
  std::vector<Query> queries = digest_queries(rules);
  queries.append_range(comparison_queries(policy));
  for (Query& query : queries) {
    if (!is_bulky(*query.fact)) query = whole_fact(*query.fact);
  }
  return queries;
}

std::string encode_snapshot(std::span<const Digest> digests) {
  Tree packages = Tree::list();
  std::string readings;
  for (const Digest& digest : digests) {
    std::vector<std::string> keys;
    for (const auto& [key, reading] : digest.readings) {
      keys.push_back(key);
      append_frame(readings, encode(reading));
    }
    Tree package = to_tree(digest.identity);
    package.add("readings", keys);
    packages.push(std::move(package));
  }
  std::string out = text("{}{}\n", snapshot_magic, format_version);
  append_frame(out, Tree::table({{"packages", packages}}));
  return out + readings;
}

std::vector<Digest> decode_snapshot(std::string_view bytes, std::span<const Query> queries) {
  try {
    bytes.remove_prefix(std::min(bytes.size(), snapshot_magic.size()));
    if (const uint64_t version = take_number_line(bytes); version != format_version) {
      fail(ErrorKind::unsupported, "a snapshot of format {} needs a later wheelgate", version);
    }
    const Tree contents = open_frame(take_frame(bytes));
    std::vector<Digest> digests;
    for (const Tree& package : contents["packages"].items()) digests.push_back(take_digest(bytes, package, queries));
    if (digests.empty() || !bytes.empty()) malformed("it does not hold what it lists");
    return digests;
  } catch (const Error& error) {
    if (error.kind() != ErrorKind::malformed) throw;
    fail(ErrorKind::io, "the snapshot is damaged: {}", error.what());
  }
}

}  // namespace wheelgate
