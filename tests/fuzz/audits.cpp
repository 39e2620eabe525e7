// Metadata, credentials, whole packages and snapshots, through the built-in rules.

#include <algorithm>

#include "base/compress.h"
#include "base/text.h"
#include "engine/change.h"
#include "engine/comparison.h"
#include "engine/judge.h"
#include "engine/plan.h"
#include "engine/release.h"
#include "engine/snapshot.h"
#include "engine/wording.h"
#include "package/headers.h"
#include "package/read.h"
#include "packing.h"
#include "report/report.h"
#include "secrets/redactor.h"
#include "secrets/search.h"
#include "secrets/urls.h"
#include "target.h"

namespace wheelgate::fuzz {
namespace {

struct Rules {
  Policy policy = load_pack("builtin:pypi");
  std::vector<Query> queries = snapshot_queries(policy);
  ScanPlan plan = plan_scan(policy, policy.selected, queries);
};

const Rules& builtin() {
  static const Rules rules;
  return rules;
}

void render(Audit audit, size_t choice) {
  conclude(audit, builtin().policy, Severity::error);
  word_findings(audit, builtin().policy, Redactor(builtin().plan.secrets), false, false);
  const Format& format = report_formats()[choice % report_formats().size()];
  if (format.queries != nullptr) return;
  const std::string report = surely([&] { return format.render({audit, builtin().policy}); });
  law(is_utf8(report) && !report.contains('\x1b'));
}

void metadata(std::string_view input) {
  const Headers headers = parse_headers(input, "METADATA");
  law(input.ends_with(headers.body));
  std::string written;
  for (const auto& [name, value] : headers.fields) written += text("{}: {}\n", name, value);
  const auto same = [](const auto& a, const auto& b) { return a.name == b.name && a.value == b.value; };
  law(std::ranges::equal(parse_headers(written, "METADATA").fields, headers.fields, same));

  const Policy& policy = builtin().policy;
  std::vector<const Rule*> rules = policy.selected;
  std::erase_if(rules, [](const Rule* rule) { return rule->group != "Metadata" && !rule->id.contains("pypi"); });
  const std::string wheel = zip_of({{"demo-1.0.dist-info/METADATA", input}, {"demo-1.0.dist-info/WHEEL", input}});
  const Package package = read_package(MemorySource(wheel), "demo-1.0-py3-none-any.whl", {}, {});
  judge_package(policy, rules, identity_of(package), FactReader(policy, package, {}));
}

// A file's name, a line break, and its content.
void secrets(std::string_view input) {
  const std::string_view path = take_until(input);
  std::atomic<uint64_t> count = 0;
  const std::vector<Secret> found = SecretSearch::in_text(*builtin().plan.secrets, path, input, count);
  for (const Secret& secret : found) law(secret.offset < input.size());
  for (const UrlCredential& credential : credentials_in_urls(input)) law(lies_within(credential.text, input));
  shown_url(input);

  Redactor redactor(builtin().plan.secrets);
  redactor.learn(input, path);
  std::string shown(input);
  redactor.hide(shown, path);
  law(found.empty() || !is_utf8(input) || input.contains('\0') || shown.contains("***"));
}

// The file's name, then each member as "\n@@", its path, a line break and its content.
void package(std::string_view input) {
  const auto& [policy, queries, plan] = builtin();
  const std::string name(take_until(input, "\n@@"));
  Files files;
  while (!input.empty()) {
    std::string_view content = take_until(input, "\n@@");
    const std::string_view path = take_until(content);
    files.emplace_back(path, content);
  }
  const std::string archive = name.ends_with(".tar") ? tar_of(files) : zip_of(files);
  const Package read = read_package(MemorySource(archive), name, plan, {});
  const Identity identity = identity_of(read);
  const FactReader reader(policy, read, {});
  const FactSummary summary = make_summary(identity, reader, queries);
  Audit audit{.packages = {{identity, remarks_on(identity, reader)}},
              .outcomes = judge_package(policy, policy.selected, identity, reader)};
  audit.outcomes.append_range(judge_releases(policy, policy.selected, {&summary, 1}, true));
  render(std::move(audit), archive.size());
}

// A snapshot as it is stored, or else its JSON documents with a zero byte between them.
void snapshot(std::string_view input) {
  const auto& [policy, queries, plan] = builtin();
  std::string stored = input.starts_with(snapshot_magic) ? std::string(std::exchange(input, {}))  //
                                                         : text("{}1\n", snapshot_magic);
  while (!input.empty()) {
    const std::string frame = compress(take_until(input, std::string(1, '\0')));
    stored += text("{}\n{}", frame.size(), frame);
  }
  const std::vector<FactSummary> summaries = decode_snapshot(stored, queries);
  const std::vector<FactSummary> again = surely([&] { return decode_snapshot(encode_snapshot(summaries), queries); });
  for (const auto& [key, reading] : summaries.back().readings) {
    std::array<std::vector<std::string>, 2> texts;
    reading.each_value([&](const Value& value) { texts[0].push_back(value.text); });
    again.back().readings.at(key).each_value([&](const Value& value) { texts[1].push_back(value.text); });
    law(texts[0] == texts[1]);
  }

  const FactSummaries before{&summaries.front()};
  const FactSummaries after{&summaries.back()};
  Audit audit{.outcomes = judge_releases(policy, policy.selected, summaries, true),
              .comparisons = compare_releases(policy, before, after)};
  audit.outcomes.append_range(judge_changes(policy, policy.selected, before, after));
  render(std::move(audit), stored.size());
}

const Register targets_of_audits[] = {
    {"metadata", metadata}, {"secrets", secrets}, {"package", package}, {"snapshot", snapshot}};

}  // namespace
}  // namespace wheelgate::fuzz
