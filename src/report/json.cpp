#include <utility>

#include "base/json.h"
#include "report/report.h"

namespace wheelgate {
namespace {

void add_wording(const Finding& finding, Tree& value) {
  value.add("message", finding.message);
  if (!finding.source_line.empty()) value.add("source-line", finding.source_line);
  if (!finding.advice->effect.empty()) value.add("effect", finding.advice->effect);
  if (!finding.advice->fix.empty()) value.add("fix", finding.advice->fix);
  if (finding.is_minor) value.add("minor", true);
}

Tree describe(const Finding& finding) {
  Tree value = to_tree(finding.value);
  value.add("state", to_string(finding.state));
  value.add("severity", to_string(finding.severity));
  if (!finding.lowered_because.empty()) value.add("warning-because", finding.lowered_because);
  if (!finding.distribution.empty()) value.add("distribution", finding.distribution);
  if (finding.state == State::waived) value.add("reason", finding.waived_because);
  add_wording(finding, value);
  return value;
}

void write_findings(JsonWriter& json, std::span<const Finding> findings) {
  json.open_list("findings");
  for (size_t next = 0; next < findings.size();) {
    const std::string& file = findings[next].value.file;
    json.open_table();
    json.add("file", or_null(file));
    json.open_list("values");
    for (; next < findings.size() && findings[next].value.file == file; ++next) json.push(describe(findings[next]));
    json.close();
    json.close();
  }
  json.close();
}

void write_outcome(JsonWriter& json, const Outcome& outcome, const Rule& rule) {
  Tree tree = Tree::table({{"rule", outcome.rule}, {"package", outcome.package ? Tree(*outcome.package) : Tree()}});
  if (!outcome.package) tree.add("release", or_null(outcome.release));
  tree.add("severity", to_string(outcome.severity));
  tree.add("status", to_string(outcome.status));
  if (!outcome.reason.empty()) tree.add("reason", outcome.reason);
  if (outcome.is_incomplete) tree.add("incomplete", true);
  if (outcome.status == Status::failed) {
    tree.add("summary", rule.summary);
    if (!rule.fix.empty()) tree.add("fix", rule.fix);
  }
  json.open_table();
  json.add_entries(tree);
  write_findings(json, outcome.findings);
  json.close();
}

void write_topic(JsonWriter& json, const Topic& topic) {
  json.open_table();
  json.add("topic", topic.title);
  json.add("reason", or_null(topic.gap));
  json.open_list("differences");
  for (const Difference& difference : topic.differences) {
    Tree entry = Tree::table({{"change", to_string(difference.kind)}, {"value", difference.text}});
    if (difference.size_before) entry.add("old-size", *difference.size_before);
    if (difference.size_after) entry.add("new-size", *difference.size_after);
    json.push(entry);
  }
  json.close();
  Tree unlisted = Tree::table();
  for (const auto kind : {Difference::Kind::removed, Difference::Kind::added}) {
    if (const uint64_t count = topic.unlisted.at(std::to_underlying(kind)))
      unlisted.add(std::string(to_string(kind)), count);
  }
  if (!unlisted.entries().empty()) json.add("unlisted", unlisted);
  json.close();
}

void write_comparison(JsonWriter& json, const Comparison& comparison) {
  json.open_table();
  json.add("old", comparison.before ? to_tree(*comparison.before) : Tree());
  json.add("new", comparison.after ? to_tree(*comparison.after) : Tree());
  json.open_list("topics");
  for (const Topic& topic : comparison.topics) write_topic(json, topic);
  json.close();
  json.close();
}

}  // namespace

Tree to_tree(const Value& value) {
  Tree tree = Tree::table({{"value", value.text}});
  if (!value.detail.empty()) tree.add("detail", value.detail);
  if (!value.notes.empty()) tree.add("notes", value.notes);
  Tree attributes = Tree::table();
  for (const Attribute& attribute : value.attributes) {
    if (!attributes[attribute.name]) attributes.add(attribute.name, attribute.value);
  }
  if (!value.attributes.empty()) tree.add("attributes", std::move(attributes));
  return tree;
}

std::string render_json(const Report& report) {
  Tree packages = Tree::list();
  for (const PackageEntry& entry : report.audit.packages) {
    Tree package = to_tree(entry.identity);
    for (const Attribute& remark : entry.remarks) package.add(remark.name, remark.value);
    packages.push(std::move(package));
  }
  Tree errors = Tree::list();
  for (const InputError& error : report.audit.errors) {
    errors.push(Tree::table({{"input", error.input}, {"message", error.message}}));
  }

  JsonWriter json;
  json.open_table();
  json.add("schema", 1);
  json.add("verdict", to_string(report.audit.verdict));
  json.add("packages", packages);
  json.add("errors", errors);
  json.open_list("outcomes");
  for (const Outcome& outcome : report.audit.outcomes)
    write_outcome(json, outcome, report.policy.rules.at(outcome.rule));
  json.close();
  json.add("notices", report.audit.notices);
  if (!report.audit.comparisons.empty()) {
    json.open_list("changes");
    for (const Comparison& comparison : report.audit.comparisons) write_comparison(json, comparison);
    json.close();
  }
  json.close();
  return std::move(json).finish();
}

}  // namespace wheelgate
