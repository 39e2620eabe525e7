#include "policy/policy.h"

#include <algorithm>

#include "knowledge/linux.h"
#include "policy/query.h"
#include "policy/tables.h"

namespace wheelgate {
namespace {

// Words from the command line as if from a file, so that one piece of code checks both.
std::vector<Tree> from_flag(const std::string& flag, std::span<const std::string> words) {
  static const Pattern item(R"(re:((?:\{[^}]*\}|[^,\s])+))");
  std::vector<Tree> nodes;
  for (const std::string& word : words) {
    // A comma inside braces belongs to the glob.
    for (const auto& groups : item.captures(word)) nodes.emplace_back(groups[0]).origin = flag;
  }
  if (nodes.empty() && !words.empty()) fail(ErrorKind::usage, "{} is empty", flag);
  return nodes;
}

// The ids that a name or glob stands for. One that stands for none is a mistake.
std::vector<std::string> matching_ids(const Policy& policy, const Tree& node) {
  const Pattern pattern = parse_patterns(node, GlobMode::text).front();
  std::vector<std::string> ids;
  for (const auto& [id, rule] : policy.rules) {
    if (pattern.matches(id)) ids.push_back(id);
  }
  if (ids.empty()) find_rule(policy, node);
  return ids;
}

std::set<std::string> select_ids(Policy& policy, std::span<const Tree> selectors) {
  std::set<std::string> ids;
  for (const Tree& node : selectors) {
    for (const std::string& id : matching_ids(policy, node)) {
      if (id == node.string()) policy.demanded.insert(id);
      if (id == node.string() || policy.rules.at(id).is_enabled) ids.insert(id);
    }
  }
  return ids;
}

void select_rules(Policy& policy, const Layers& layers, const PolicyOptions& options) {
  const Tree everything = "*";
  const Tree& in_file = layers.settings["select"];
  std::set<std::string> ids = select_ids(policy, one_or_more(in_file ? in_file : everything));
  if (!options.select.empty()) {
    policy.demanded.clear();
    ids = select_ids(policy, from_flag("--select", options.select));
  }
  for (const Tree& node : layers.ignores) {
    for (const std::string& id : matching_ids(policy, node)) {
      if (options.select.empty() || !policy.demanded.contains(id)) ids.erase(id);
    }
  }
  for (const Tree& node : from_flag("--ignore", options.ignore)) {
    for (const std::string& id : matching_ids(policy, node)) ids.erase(id);
  }
  if (ids.empty()) fail(ErrorKind::usage, "no rule is left to run after 'select' and 'ignore'");
  for (const std::string& id : ids) policy.selected.push_back(&policy.rules.at(id));
}

std::vector<std::string> parse_targets(const Policy& policy, std::span<const Tree> nodes) {
  static const Pattern gpu("re:^(sm_[1-9][0-9]{1,2}|gfx[0-9]{1,2}[0-9a-f]{2}(:(xnack|sramecc)[+-])*)$");
  std::set<std::string> targets;
  for (const Tree& node : nodes) {
    if (!gpu.matches(node.string())) {
      std::vector<std::string> systems;
      for (const TargetSystem& system : policy.knowledge->get<SystemsTable>().systems) systems.push_back(system.name);
      if (!std::ranges::contains(systems, node.string())) {
        reject(node, text("unknown target '{}': expected a GPU such as sm_90 or gfx942, or one of {}", node.string(),
                          join(systems, ", ")));
      }
    }
    targets.insert(node.string());
  }
  return {targets.begin(), targets.end()};
}

void check_test(const Policy& policy, const Tree& test) {
  static const std::vector<std::string> keys{"rule",  "package", "given",   "packages",     "before",
                                             "index", "expect",  "finds",   "severity",     "headers",
                                             "flaws", "with",    "targets", "distributions"};
  static const std::vector<std::string> package_keys{"package", "given", "headers", "flaws"};
  static const std::vector<std::string> statuses{"passed", "failed", "not-applicable", "skipped"};
  expect_keys(test, keys);
  if (!test["rule"] || !test["expect"]) reject(test, "a test needs 'rule' and 'expect'");
  find_rule(policy, test["rule"]);
  expect_one_of(test["expect"], "status", test["expect"].string(), statuses);
  parse_targets(policy, one_or_more(test["targets"]));
  for (const char* key : {"packages", "before", "with"}) {
    for (const Tree& table : one_or_more(test[key])) expect_keys(table, package_keys);
  }
}

Policy compile(Layers layers, const PolicyOptions& options) {
  Policy policy;
  policy.knowledge = load_tables(layers);
  policy.facts = define_facts(layers.facts);
  for (const auto& [id, table] : layers.rules) policy.rules.emplace(id, parse_rule(id, table, policy.facts));
  select_rules(policy, layers, options);
  if (layers.settings["index-url"]) policy.index_url = layers.settings["index-url"].string();
  policy.targets = parse_targets(policy, one_or_more(layers.settings["targets"]));
  if (!options.targets.empty()) policy.targets = parse_targets(policy, from_flag("--target", options.targets));
  for (const Tree& table : layers.waivers) {
    static const std::vector<std::string> keys{"rule", "when", "files", "values", "reason", "expires"};
    expect_keys(table, keys);
    if (!table["rule"]) reject(table, "a waiver needs a 'rule'");
    policy.waivers.push_back(parse_waiver(table, find_rule(policy, table["rule"])));
  }
  for (const TestCase& test : layers.tests) check_test(policy, test.table);
  policy.tests = std::move(layers.tests);
  policy.files = std::move(layers.files);
  return policy;
}

}  // namespace

Policy load_policy(const PolicyOptions& options, std::span<const std::string> audited) {
  return compile(read_layers(options.config ? options.config : find_rule_file(audited), options.extend,
                             options.builtin_tests, options.on_read),
                 options);
}

Policy load_pack(const std::string& pack) { return compile(read_layers(std::nullopt, std::span(&pack, 1)), {}); }

const Rule& find_rule(const Policy& policy, const Tree& id) {
  if (!policy.rules.contains(id.string())) {
    std::vector<std::string> ids;
    ids.reserve(policy.rules.size());
    for (const auto& [known, rule] : policy.rules) ids.push_back(known);
    expect_one_of(id, "rule", id.string(), ids);
  }
  return policy.rules.find(id.string())->second;
}

}  // namespace wheelgate
