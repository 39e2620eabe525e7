// A release says three times which Pythons it supports: in Requires-Python, in its classifiers, and by its wheels.

#include "checks/release/wheel_matrix.h"
#include "model/tag.h"
#include "model/try_parse.h"
#include "model/version_range.h"

namespace wheelgate {
namespace {

void add(Sink& sink, std::string version, std::string_view cause, std::string detail, std::string oldest = "") {
  sink.add({.text = std::move(version),
            .mitigation = only_if(cause != "excluded-wheel", Mitigation::only_claimed),
            .attributes = {{"cause", std::string(cause)}, {"oldest", std::move(oldest)}},
            .detail = std::move(detail)});
}

std::optional<SpecifierSet> required_python(const ReleasePackage& package) {
  const std::vector<std::string> values = package.metadata("Requires-Python");
  // The rule invalid-metadata reports one that is not valid.
  const auto specifiers = try_parse(parse_specifiers, values.empty() ? "" : values.front());
  return values.empty() || !specifiers ? std::nullopt : std::optional(*specifiers);
}

bool admits(const SpecifierSet& required, const std::string& version) {
  VersionRange range;
  range.narrow(required);
  return range.has_series(DottedVersion(version));
}

std::vector<std::string> classified_versions(const ReleasePackage& package) {
  static const Pattern classifier(R"(re:^Programming Language :: Python :: (\d\.\d{1,3})$)");
  std::vector<std::string> versions;
  for (const std::string& value : package.metadata("Classifier")) {
    for (const auto& groups : classifier.captures(value)) versions.push_back(groups[0]);
  }
  return versions;
}

std::string version_of(const std::string& python) {
  const PythonTag tag = *parse_python_tag(python);
  return text("{}.{}", tag.major, *tag.minor);
}

void check_file(const ReleasePackage& package, const SpecifierSet& required, Sink& sink) {
  const std::string floor = text("Requires-Python {}", to_string(required));
  const std::vector<std::string> pythons = pythons_built_for(std::span(&package.identity, 1));
  const auto is_admitted = [&](const std::string& python) { return admits(required, version_of(python)); };
  if (!pythons.empty() && std::ranges::none_of(pythons, is_admitted)) {
    add(sink, version_of(pythons.front()), "excluded-wheel",
        text("a wheel is built for it, but its {} keeps installers from taking it", floor));
  }
  for (const std::string& version : classified_versions(package)) {
    if (!admits(required, version))
      add(sink, version, "excluded-classifier", text("a classifier names it, but {} excludes it", floor));
  }
}

// Pythons newer than every wheel are nobody's fault, unless a classifier names them.
void check_coverage(const ReleasePackage& package, const SpecifierSet& required, std::span<const Identity> wheels,
                    Sink& sink) {
  const auto is_served = [&](const std::string& version) {
    const std::string python = "cp" + replace_all(version, ".", "");
    return has_wheel(wheels, python, "*") || has_wheel(wheels, python + "t", "*");
  };
  const std::vector<std::string> classified = classified_versions(package);
  for (const std::string& version : classified) {
    if (admits(required, version) && !is_served(version))
      add(sink, version, "no-wheel", "a classifier names it, but no wheel is for it");
  }
  // The oldest Python that is served is one that some tag names.
  std::set<int> minors{1};
  for (const Identity& wheel : wheels) {
    for (const std::string& python : wheel.pythons)
      minors.insert(parse_python_tag(python).value_or(PythonTag()).minor.value_or(1));
  }
  for (const int minor : minors) {
    if (!is_served(text("3.{}", minor))) continue;
    const std::string below = text("3.{}", minor - 1);
    if (minor > 1 && admits(required, below) && !std::ranges::contains(classified, below)) {
      add(sink, below, "low-bound",
          text("Requires-Python {} admits it, but the wheels start at 3.{}", to_string(required), minor),
          text("3.{}", minor));
    }
    break;
  }
}

std::optional<SkipReason> python_disagreements(const ReleaseContext& release, Sink& sink) {
  const std::vector<Identity> wheels = wheels_of(release);
  // One job's share of a release, built for a single Python, says nothing about the others.
  const bool shows_coverage =
      release.is_whole && !release.is_in_wheelhouse && !wheels.empty() && pythons_built_for(wheels).size() != 1;
  bool has_floor = false;
  std::set<std::pair<std::string, std::vector<std::string>>> covered;
  for (const ReleasePackage& package : release.packages) {
    const std::optional<SpecifierSet> required = required_python(package);
    if (!required) continue;
    has_floor = true;
    check_file(package, *required, sink);
    if (shows_coverage && covered.emplace(to_string(*required), classified_versions(package)).second) {
      check_coverage(package, *required, wheels, sink);
    }
  }
  if (!has_floor) return not_applicable("no Requires-Python");
  return std::nullopt;
}

const RegisterFacts requires_python_mismatch_facts{
    {.name = "python-disagreement",
     .summary = "Each version of Python on which a release's Requires-Python, classifiers and wheels disagree. `harm` "
                "is certain for a wheel that its own Requires-Python excludes, else possible. `oldest` is the first "
                "Python that has a wheel.",
     .attributes = {"harm", "cause", "oldest"},
     .uses = {"metadata"},
     .of_release = python_disagreements},
};

}  // namespace

}  // namespace wheelgate
