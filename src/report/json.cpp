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

Tree findings_by_file(std::span<const Finding> findings) {
  Tree files = Tree::list();
  for (size_t next = 0; next < findings.size();) {
    const std::string& file = findings[next].value.file;
    Tree values = Tree::list();
    for (; next < findings.size() && findings[next].value.file == file; ++next) {
      Tree value = to_tree(findings[next].value);
      value.add("state", to_string(findings[next].state));
      value.add("severity", to_string(findings[next].severity));
      if (!findings[next].lowered_because.empty()) value.add("warning-because", findings[next].lowered_because);
      if (!findings[next].distribution.empty()) value.add("distribution", findings[next].distribution);
      if (findings[next].state == State::waived) value.add("reason", findings[next].waived_because);
      add_wording(findings[next], value);
      values.push(std::move(value));
    }
    Tree entry = Tree::table({{"file", or_null(file)}});
    entry.add("values", std::move(values));
    files.push(std::move(entry));
  }
  return files;
}

Tree describe(const Outcome& outcome, const Rule& rule) {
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
  tree.add("findings", findings_by_file(outcome.findings));
  return tree;
}

Tree describe(const Comparison& comparison) {
  Tree topics = Tree::list();
  for (const Topic& topic : comparison.topics) {
    Tree differences = Tree::list();
    for (const Difference& difference : topic.differences) {
      Tree entry = Tree::table({{"change", to_string(difference.kind)}, {"value", difference.text}});
      if (difference.size_before) entry.add("old-size", *difference.size_before);
      if (difference.size_after) entry.add("new-size", *difference.size_after);
      differences.push(std::move(entry));
    }
    topics.push(Tree::table({{"topic", topic.title}, {"reason", or_null(topic.gap)}, {"differences", differences}}));
  }
  return Tree::table({{"old", comparison.before ? to_tree(*comparison.before) : Tree()},
                      {"new", comparison.after ? to_tree(*comparison.after) : Tree()},
                      {"topics", topics}});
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
  Tree outcomes = Tree::list();
  for (const Outcome& outcome : report.audit.outcomes)
    outcomes.push(describe(outcome, report.policy.rules.at(outcome.rule)));

  Tree root = Tree::table({{"schema", 1}, {"verdict", to_string(report.audit.verdict)}});
  root.add("packages", std::move(packages));
  root.add("errors", std::move(errors));
  root.add("outcomes", std::move(outcomes));
  root.add("notices", report.audit.notices);
  Tree changes = Tree::list();
  for (const Comparison& comparison : report.audit.comparisons) changes.push(describe(comparison));
  if (!report.audit.comparisons.empty()) root.add("changes", std::move(changes));
  return to_json(root);
}

}  // namespace wheelgate
