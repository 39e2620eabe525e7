#pragma once

#include <set>

#include "policy/layers.h"
#include "policy/waiver.h"

namespace wheelgate {

// What the command line says about rules.
struct PolicyOptions {
  std::optional<std::string> config;
  std::vector<std::string> extend;
  std::vector<std::string> select;
  std::vector<std::string> ignore;
  std::vector<std::string> targets;
  BuiltinTests builtin_tests = BuiltinTests::read;
  TextListener on_read;
};

// All rules and what they rest on. It can be moved but not copied, as its parts point at each other.
struct Policy {
  Policy() = default;
  Policy(Policy&&) = default;

  FactDefinitions facts;
  std::map<std::string, Rule, std::less<>> rules;
  std::vector<const Rule*> selected;  // by id
  std::set<std::string> demanded;     // the selected rules that were named in full, and so must not be skipped
  std::vector<std::string> targets;
  std::string index_url;
  std::vector<Waiver> waivers;
  std::vector<TestCase> tests;
  std::vector<std::string> files;  // the rule files that were read
  std::shared_ptr<const Knowledge> knowledge;
};

// `audited` are the inputs, inside which no rule file is looked for. Throws an Error for the first mistake.
Policy load_policy(const PolicyOptions& options, std::span<const std::string> audited = {});

// The default pack and one more, with no rule file.
Policy load_pack(const std::string& pack);

const Rule& find_rule(const Policy& policy, const Tree& id);

}  // namespace wheelgate
