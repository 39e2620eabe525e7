#include "facts/release.h"
#include "loader/earned_tag.h"
#include "model/platform.h"
#include "model/try_parse.h"
#include "model/version_range.h"

namespace wheelgate {
namespace {

// The oldest version of each thing that some package of the release runs on.
using Floors = std::map<std::string, DottedVersion>;

void lower_floor(Floors& floors, const std::string& what, const std::optional<DottedVersion>& version) {
  if (!version || *version == DottedVersion{0}) return;
  DottedVersion& floor = floors.try_emplace(what, *version).first->second;
  floor = std::min(floor, *version);
}

void add_floors(const ReleasePackage& package, Floors& floors) {
  for (const Platform& platform : parse_platforms(package.identity.platforms)) {
    if (platform.floor.empty()) continue;
    for (const std::string& system : systems_of(std::span(&platform.tag, 1))) {
      lower_floor(floors, system,
                  system == "macosx_*_arm64" ? effective_macos(platform.floor, Machine::aarch64) : platform.floor);
    }
  }
  for (const std::string& value : package.metadata("Requires-Python")) {
    lower_floor(floors, "Python", parse_python_range(value).lowest());
  }
  for (const MatchSpec& spec : parse_valid(parse_match_spec, package.metadata("depends"))) {
    if (spec.name != "__glibc" && spec.name != "__osx" && spec.name != "__cuda" && spec.name != "python") continue;
    VersionRange range;
    range.narrow(spec);
    lower_floor(floors, text("{} on {}", spec.name, join(package.identity.platforms, ".")), range.lowest());
  }
}

Floors floors_of(const ReleaseContext& release) {
  Floors floors;
  for (const ReleasePackage& package : release.packages) add_floors(package, floors);
  return floors;
}

std::optional<SkipReason> raised_floors(const ChangeContext& change, Sink& sink) {
  const Floors after = floors_of(change.after);
  for (const auto& [what, old_floor] : floors_of(change.before)) {
    const auto now = after.find(what);
    if (now == after.end() || now->second <= old_floor) continue;
    sink.add({.text = what, .detail = text("from {} to {}", old_floor, now->second)});
  }
  return std::nullopt;
}

const RegisterFacts raised_platform_floor_facts{
    {.name = "raised-floor",
     .summary = "For `diff`: each system whose oldest supported version went up, by the tags or by conda's `__glibc`, "
                "`__osx` and `__cuda`; and Python, by Requires-Python.",
     .uses = {"metadata"},
     .of_change = raised_floors},
};

}  // namespace

}  // namespace wheelgate
