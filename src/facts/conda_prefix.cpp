// conda writes the environment's path over a placeholder in the files that ask for it. In a binary the path has to
// fit in the placeholder's room.

#include <algorithm>

#include "facts/fact.h"

namespace wheelgate {
namespace {

std::optional<Excuse> unless_binaries_are_patched(const Context& context) {
  const Package& package = context.package;
  if (!package.conda) return not_applicable("not a conda package");
  if (std::ranges::any_of(package.platforms, [](const std::string& subdir) { return subdir.starts_with("win"); }))
    return not_applicable("conda does not patch binaries on Windows");
  return std::nullopt;
}

void prefix_room(const Context& context, Sink& sink) {
  for (const Tree& entry : context.package.conda->paths.items()) {
    const Tree& placeholder = entry["prefix_placeholder"];
    const Tree& mode = entry["file_mode"];
    if (!placeholder.is(Tree::Kind::string) || !mode.is(Tree::Kind::string) || mode.string() != "binary") continue;
    sink.add({.text = std::to_string(placeholder.string().size()), .file = entry["_path"].string()});
  }
}

const RegisterFacts registration{
    {.name = "prefix-room",
     .summary = "For each file that conda patches as a binary, the length of its prefix placeholder.",
     .type = ValueType::number,
     .excuse = unless_binaries_are_patched,
     .of_package = prefix_room},
};

}  // namespace
}  // namespace wheelgate
