// Answers a JSON list of questions on standard input, each a list of an operation and its arguments, about versions,
// requirements, tags and match specs. The answer for input that is refused is null.

#include <cstdio>
#include <map>

#include "base/error.h"
#include "base/tree.h"
#include "model/conda_version.h"
#include "model/match_spec.h"
#include "model/requirement.h"
#include "model/tag.h"

namespace wheelgate {
namespace {

using Words = const std::vector<std::string>&;

template <typename T>
Tree order(const std::optional<T>& a, const std::optional<T>& b) {
  if (!a || !b) return {};
  return (*a > *b) - (*a < *b);
}

Tree version(Words words) {
  const auto parsed = parse_version(words[1]);
  return parsed ? Tree(to_string(*parsed)) : Tree();
}

Tree marker(Words words) {
  Environment environment;
  for (size_t index = 2; index < words.size(); index += 2) environment[words[index]] = words[index + 1];
  const auto answer = evaluate(parse_marker(words[1]), environment);
  return answer ? Tree(*answer) : Tree("unknown");
}

Tree wheel(Words words) {
  const auto name = parse_wheel_name(words[1]);
  if (wheel_name_fault(words[1]) || !name->variant.empty()) return {};
  std::vector<std::string> parts{normalize_name(name->name), to_string(*parse_version(name->version))};
  for (const Tag& tag : expand_tags(name->pythons, name->abis, name->platforms)) parts.push_back(to_string(tag));
  return parts;
}

Tree sdist(Words words) {
  const auto name = parse_sdist_name(words[1]);
  if (!name) return {};
  return std::vector{normalize_name(name->name), to_string(*parse_version(name->version))};
}

// The arguments after the spec are pairs of a version and a build.
Tree match(Words words) {
  const MatchSpec spec = parse_match_spec(words[1]);
  std::string answers;
  for (size_t index = 2; index < words.size(); index += 2) {
    answers += spec.admits(words[index]) && spec.admits_build(words[index + 1]) ? '1' : '0';
  }
  return std::vector{spec.name, answers};
}

const std::map<std::string, Tree (*)(Words)> operations{
    {"version", version},
    {"order", [](Words w) { return order(parse_version(w[1]), parse_version(w[2])); }},
    {"contains", [](Words w) { return Tree(parse_specifiers(w[1]).contains(*parse_version(w[2]))); }},
    {"overlaps", [](Words w) { return Tree(parse_specifiers(w[1]).overlaps(parse_specifiers(w[2]))); }},
    {"marker", marker},
    {"requirement", [](Words w) { return Tree(to_string(parse_requirement(w[1]))); }},
    {"key", [](Words w) { return Tree(comparison_key(parse_requirement(w[1]))); }},
    {"wheel", wheel},
    {"sdist", sdist},
    {"conda-order", [](Words w) { return order(parse_conda_version(w[1]), parse_conda_version(w[2])); }},
    {"match", match},
};

Tree answer(Words words) {
  try {
    return operations.at(words[0])(words);
  } catch (const Error&) {
    return {};
  }
}

}  // namespace
}  // namespace wheelgate

int main() try {
  using namespace wheelgate;
  std::string input;
  for (int c = 0; (c = std::getchar()) != EOF;) input += static_cast<char>(c);
  const Tree questions = parse_json(input);
  Tree answers = Tree::list();
  for (const Tree& question : questions.items()) answers.push(answer(question.strings()));
  return std::fputs(to_json(answers).c_str(), stdout) < 0;
} catch (const std::exception& error) {
  std::fputs(error.what(), stderr);
  return 1;
}
