// Whether what a release requires can be installed from the index, wherever the release says that it can be.

#include "facts/release.h"
#include "resolve/dependency_search.h"

namespace wheelgate {
namespace {

// Places that fail for the same Pythons share a line.
std::vector<std::string> where_lines(const DependencyFailure& failure) {
  std::map<std::string, std::vector<std::string>> places;
  for (const auto& [place, names] : failure.pythons) {
    std::vector<std::string> pythons(std::from_range, names);
    std::ranges::sort(pythons, [](const auto& a, const auto& b) { return compare_naturally(a, b) < 0; });
    places[join(pythons, ", ")].push_back(place);
  }
  std::vector<std::string> lines;
  lines.reserve(places.size());
  for (const auto& [pythons, names] : places) {
    lines.push_back(text("on {}{}{}", join(names, ", "), pythons.empty() ? "" : " with Python ", pythons));
  }
  return lines;
}

std::optional<SkipReason> unmet_dependencies(const ReleaseContext& context, Sink& sink) {
  if (context.index == nullptr) return not_from_index();
  const std::string& outage = context.index->catalog.failure;
  if (!outage.empty()) fail(ErrorKind::io, "{}", outage);
  const DependencySearch search(*context.index, *context.knowledge, context.targets);
  if (!search.wants.empty()) fail(ErrorKind::io, "the release's dependencies were not fetched");
  if (!search.has_tried) return not_applicable("no wheel whose requirements could be followed");
  for (const auto& [key, failure] : search.failures) {
    Value value{.text = key.first,
                .attributes = {{"claim", failure.is_stated ? "stated" : "implied"}},
                .detail = join(failure.path, ", ") + (failure.path.empty() ? "" : ": ") + key.second,
                .notes = where_lines(failure)};
    sink.add(std::move(value));
  }
  return std::nullopt;
}

const RegisterFacts uninstallable_dependency_facts{
    {.name = "unmet-dependency",
     .summary = "Each requirement of a release on an index that has no installable file, or leads to one that has "
                "none, for a platform and Python that the release claims or for a target. The value is the project's "
                "own name if a target can install none of its files. `claim` is `implied` if only some of the "
                "platforms of a pure package fail, else `stated`.",
     .attributes = {"claim"},
     .of_release = unmet_dependencies},
};

}  // namespace

}  // namespace wheelgate
