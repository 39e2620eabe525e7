// What a new release takes away from the users of the old one, where comparing values one by one cannot tell.

#include <algorithm>

#include "base/text.h"
#include "facts/release.h"
#include "facts/wheel_matrix.h"
#include "loader/systems.h"
#include "model/platform.h"

namespace wheelgate {
namespace {

// The oldest version of each thing that some package of the release runs on.
using Floors = std::map<std::string, std::string>;

void lower_floor(Floors& floors, const std::string& what, const std::string& version) {
  std::string& floor = floors.try_emplace(what, version).first->second;
  if (compare_naturally(version, floor) < 0) floor = version;
}

void add_floors(const ReleasePackage& package, Floors& floors) {
  static const Pattern lower_bound(R"(re:(?:>=|~=)\s*(\d+(?:\.\d+)*))");
  static const Pattern virtual_package(R"(re:^(__glibc|__osx|__cuda|python)\b.*?>=(\d+(?:\.\d+)*))");
  for (const Platform& platform : parse_platforms(package.identity.platforms)) {
    if (platform.floor.empty()) continue;
    for (const std::string& system : systems_of(std::span(&platform.tag, 1))) {
      // No Mac with Apple's processors ever ran anything older, whatever a universal2 tag says.
      const bool is_too_old = system == "macosx_*_arm64" && compare_naturally(platform.floor, "11.0") < 0;
      lower_floor(floors, system, is_too_old ? "11.0" : platform.floor);
    }
  }
  for (const std::string& value : package.metadata("Requires-Python")) {
    for (const auto& groups : lower_bound.captures(value)) lower_floor(floors, "Python", groups[0]);
  }
  for (const std::string& value : package.metadata("depends")) {
    for (const auto& groups : virtual_package.captures(value)) {
      lower_floor(floors, text("{} on {}", groups[0], join(package.identity.platforms, ".")), groups[1]);
    }
  }
}

Floors floors_of(const ReleaseContext& release) {
  Floors floors;
  for (const ReleasePackage& package : release.packages) add_floors(package, floors);
  return floors;
}

std::optional<Excuse> raised_floors(const ChangeContext& change, Sink& sink) {
  const Floors after = floors_of(change.after);
  for (const auto& [what, old_floor] : floors_of(change.before)) {
    const auto now = after.find(what);
    if (now == after.end() || !is_newer(now->second, old_floor)) continue;
    sink.add({.text = what, .detail = text("from {} to {}", old_floor, now->second)});
  }
  return std::nullopt;
}

std::vector<Identity> built_packages(const ReleaseContext& release) {
  std::vector<Identity> identities;
  for (const ReleasePackage& package : release.packages) {
    if (!package.identity.platforms.empty()) identities.push_back(package.identity);
  }
  return identities;
}

std::optional<Excuse> dropped_platforms(const ChangeContext& change, Sink& sink) {
  const std::vector<Identity> before = built_packages(change.before);
  const std::vector<Identity> after = built_packages(change.after);
  if (before.empty()) return not_applicable("the old release has no built packages");
  const bool runs_anywhere = has_wheel(after, "any", "any");
  if (!runs_anywhere && has_wheel(before, "any", "any"))
    sink.add({.text = "any", .detail = "there is no pure package any more"});
  for (const std::string& system : systems_built_for(before)) {
    if (!runs_anywhere && !has_wheel(after, "any", system))
      sink.add({.text = system, .detail = "no package is for it any more"});
  }
  for (const std::string& python : pythons_built_for(before)) {
    if (!has_wheel(after, python, "*")) sink.add({.text = python, .detail = "no wheel is for it any more"});
  }
  return std::nullopt;
}

// Installers keep only the owner's bit. No mode is recorded on Windows, and none is needed there.
bool is_executable(const Value& member) {
  const std::string_view mode = member.attribute("mode");
  return member.attribute("type") == "file" && mode.size() >= 3 && (mode[mode.size() - 3] - '0') % 2 == 1;
}

void add_lost_bits(const ReleasePackage& before, const ReleasePackage& after, Sink& sink) {
  std::map<std::string, const Value*> was_executable;
  for (const Value& member : before.values("path")) {
    if (is_executable(member)) was_executable[stable_path(member.text, before.identity)] = &member;
  }
  std::map<std::string_view, std::string_view> programs;
  for (const Value& program : after.values("program")) programs[program.file] = program.attribute("kind");
  for (const Value& member : after.values("path")) {
    const auto program = programs.find(member.text);
    if (program == programs.end() || is_executable(member)) continue;
    const auto old = was_executable.find(stable_path(member.text, after.identity));
    if (old == was_executable.end()) continue;
    sink.add({.text = member.text,
              .file = member.file,
              .attributes = {{"kind", std::string(program->second)}},
              .detail = text("was {}, is {}", old->second->attribute("mode"),
                             member.attribute("mode").empty() ? "without a mode" : member.attribute("mode"))});
  }
}

std::optional<Excuse> lost_bits(const ChangeContext& change, Sink& sink) {
  for (const auto& [before, after] : change.pairs) {
    const auto is_windows = [](const Platform& platform) { return platform.os == Os::windows; };
    if (std::ranges::none_of(parse_platforms(after->identity.platforms), is_windows))
      add_lost_bits(*before, *after, sink);
  }
  return std::nullopt;
}

void programs(const Context& /*context*/, const Member& member, Sink& sink) {
  const auto is_program = [](const Binary& binary) {
    return binary.kind == BinaryKind::executable && binary.format != BinaryFormat::pe;
  };
  if (std::ranges::any_of(member.binaries, is_program)) {
    sink.add({.text = member.path, .attributes = {{"kind", "binary"}}});
  } else if (!member.head.empty()) {
    sink.add({.text = member.path, .attributes = {{"kind", member.path.ends_with(".py") ? "module" : "script"}}});
  }
}

const RegisterFacts registration{
    {.name = "raised-floor",
     .summary = "For `diff`: each system whose oldest supported version went up, by the tags or by conda's `__glibc`, "
                "`__osx` and `__cuda`; and Python, by Requires-Python.",
     .uses = {"metadata"},
     .of_change = raised_floors},
    {.name = "dropped-platform",
     .summary =
         "For `diff`: each system and each Python that the old release has a package for and the new one has not.",
     .of_change = dropped_platforms},
    {.name = "program",
     .summary = "Each file that a Unix system could run. `kind` is binary, script for a file that starts with `#!`, "
                "or module for such a file of Python.",
     .type = ValueType::path,
     .attributes = {"kind"},
     .reads = Reads::binaries,
     .of_file = programs},
    {.name = "lost-executable-bit",
     .summary = "For `diff`: each `program` that was executable in the old package and is not in the new one.",
     .type = ValueType::path,
     .attributes = {"kind"},
     .uses = {"path", "program"},
     .of_change = lost_bits},
};

}  // namespace
}  // namespace wheelgate
