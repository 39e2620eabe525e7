#include <algorithm>

#include "facts/release.h"
#include "model/platform.h"

namespace wheelgate {
namespace {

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
              .detail = text("was {}, and is now {}", old->second->attribute("mode"),
                             member.attribute("mode").empty() ? "not recorded" : member.attribute("mode"))});
  }
}

std::optional<SkipReason> lost_bits(const ChangeContext& change, Sink& sink) {
  for (const auto& [before, after] : change.pairs) {
    const auto has_bit = [](const Platform& platform) { return platform.model().has_execute_bit; };
    if (std::ranges::all_of(parse_platforms(after->identity.platforms), has_bit)) add_lost_bits(*before, *after, sink);
  }
  return std::nullopt;
}

const RegisterFacts lost_executable_bit_facts{
    {.name = "lost-executable-bit",
     .summary = "For `diff`: each `program` that was executable in the old package and is not in the new one.",
     .type = ValueType::path,
     .attributes = {"kind"},
     .uses = {"path", "program"},
     .of_change = lost_bits},
};

}  // namespace

}  // namespace wheelgate
