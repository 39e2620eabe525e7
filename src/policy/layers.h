#pragma once

// Finds rule files and lays them over each other. What their tables mean is checked later, on the result.

#include <functional>
#include <map>
#include <optional>

#include "base/tree.h"

namespace wheelgate {

struct TestCase {
  Tree table;
  std::string pack;  // "builtin:NAME"; empty for a test in a rule file
};

struct Layers {
  std::map<std::string, Tree> rules;
  std::map<std::string, Tree> facts;
  std::map<std::string, std::vector<Tree>, std::less<>> data;  // the changes to each table, in order
  Tree settings = Tree::table();                               // top-level keys of which the last file's wins
  std::vector<Tree> ignores;
  std::vector<Tree> waivers;
  std::vector<TestCase> tests;
  std::vector<std::string> files;  // the rule files that were read
};

// The nearest wheelgate.toml, else the nearest pyproject.toml with [tool.wheelgate], from the working folder upwards.
// It passes over those inside `audited`: a package must not get to choose the rules that judge it.
std::optional<std::string> find_rule_file(std::span<const std::string> audited);

// Tests are over half of the built-in rules' text, and an audit has no use for them.
enum class BuiltinTests { read, skip };

// Is shown the text of each rule file before it is parsed.
using TextListener = std::function<void(std::string_view)>;

// The default pack, the packs among `extends`, `config` if there is one, then the files among `extends`.
Layers read_layers(const std::optional<std::string>& config, std::span<const std::string> extends,
                   BuiltinTests tests = BuiltinTests::read, const TextListener& on_read = {});

// "builtin:NAME" for each pack.
std::vector<std::string> builtin_packs();

}  // namespace wheelgate
