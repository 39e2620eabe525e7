// Versions, requirements, patterns and symbols. An input is a few lines.

#include <re2/re2.h>

#include "base/demangle.h"
#include "base/pattern.h"
#include "base/text.h"
#include "model/conda_version.h"
#include "model/match_spec.h"
#include "model/requirement.h"
#include "model/tag.h"
#include "target.h"

namespace wheelgate::fuzz {
namespace {

template <typename V>
void expect_total_order(const std::vector<V>& versions) {
  for (const V& a : versions) {
    for (const V& b : versions) {
      law((a <=> b) == (0 <=> (b <=> a)));
      for (const V& c : versions) law(!(a <= b && b <= c) || a <= c);
    }
  }
}

void try_match_spec(std::string_view source, std::string_view version) {
  const MatchSpec spec = parse_match_spec(source);
  surely([&] { return spec.admits(version) && spec.admits_build(version) && spec.pin() != to_string(spec); });
}

// Three versions, then a match spec or the name of a file.
void versions(std::string_view input) {
  std::vector<Version> python;
  std::vector<CondaVersion> conda;
  std::string_view line;
  for (int i = 0; i < 3; ++i) {
    line = take_until(input);
    if (auto version = parse_version(line)) python.push_back(std::move(*version));
    if (auto version = parse_conda_version(line)) conda.push_back(std::move(*version));
  }
  expect_total_order(python);
  expect_total_order(conda);
  for (const Version& version : python) {
    const std::optional<Version> again = parse_version(to_string(version));
    law(again == version && to_string(*again) == to_string(version));
  }
  for (const CondaVersion& version : conda) law(version.starts_with(version));
  law(parse_wheel_name(input) || wheel_name_fault(input));
  if (const auto sdist = parse_sdist_name(input)) law(parse_version(sdist->version).has_value());
  parse_python_tag(input);
  try_match_spec(input, line);
}

// A requirement, a version, and more specifiers.
void requirements(std::string_view input) {
  const Requirement requirement = parse_requirement(take_until(input));
  const Requirement again = surely([&] { return parse_requirement(to_string(requirement)); });
  law(comparison_key(again) == comparison_key(requirement));

  const std::string line(take_until(input));
  if (requirement.marker) {
    const Environment environment{{"python_version", line}, {"sys_platform", "linux"}, {"extra", "test"}};
    law(again.marker && evaluate(*again.marker, environment) == evaluate(*requirement.marker, environment));
    law(extras_of(*again.marker) == extras_of(*requirement.marker));
    for (const Marker* comparison : comparisons_of(*requirement.marker)) is_defined(*comparison);
  }

  const SpecifierSet& ours = requirement.specifiers;
  const SpecifierSet theirs = parse_specifiers(input);
  law(ours.overlaps(theirs) == theirs.overlaps(ours));
  if (const std::optional<Version> version = parse_version(line)) {
    law(ours.contains(*version) == again.specifiers.contains(*version));
    law(!ours.contains(*version) || !theirs.contains(*version) || ours.overlaps(theirs));
  }
}

// A pattern and a value. Looking for the needle first must never change the answer.
void patterns(std::string_view input) {
  const std::string source(take_until(input));
  if (source.starts_with("re:")) {
    const Pattern pattern(source);
    RE2::Options options(RE2::Latin1);
    options.set_dot_nl(true);
    const bool matches = RE2::PartialMatch(input, RE2(source.substr(3), options));
    law(pattern.matches(input) == matches && pattern.captures(input).empty() != matches);
    return;
  }
  const bool can_be_braced = source.find_first_of(",}") == std::string::npos && !source.ends_with('\\');
  for (const GlobMode mode : {GlobMode::text, GlobMode::path}) {
    const bool matches = Pattern(source, mode).matches(input);
    if (can_be_braced) law(matches == Pattern('{' + source + '}', mode).matches(input));
  }
}

// A mangled name. A rule that asks for any one word of its spelling must not pass it over.
void symbols(std::string_view input) {
  DemanglingBudget budget;
  const std::string spelling = demangle_or_keep(input, budget);
  if (spelling == input || spelling.size() > 1000) return;
  for (const std::string_view word : split_words(spelling)) {
    if (word.find_first_of("*?{}\\") != std::string_view::npos) continue;
    law(input.contains(mangled_needle(Pattern(text("*{}*", word)))));
  }
}

const Register targets_of_values[] = {
    {"versions", versions}, {"requirements", requirements}, {"patterns", patterns}, {"symbols", symbols}};

}  // namespace
}  // namespace wheelgate::fuzz
