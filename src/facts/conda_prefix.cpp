// conda writes the environment's path over a placeholder in the files that ask for it. In a binary the path has to
// fit in the placeholder's room.

#include "analysis/claims.h"
#include "analysis/metadata.h"
#include "facts/fact.h"

namespace wheelgate {
namespace {

std::optional<SkipReason> unless_binaries_are_patched(const Context& context) {
  if (!context.package.conda) return not_applicable("not a conda package");
  if (claims_os(context, Os::windows)) return not_applicable("conda does not patch binaries on Windows");
  return std::nullopt;
}

void prefix_room(const Context& context, Sink& sink) {
  for (const auto& [path, placeholder] : prefix_placeholders(context)) {
    if (placeholder.is_binary) sink.add({.text = std::to_string(placeholder.text.size()), .file = std::string(path)});
  }
}

const RegisterFacts conda_prefix_facts{
    {.name = "prefix-room",
     .summary = "For each file that conda patches as a binary, the length of its prefix placeholder.",
     .type = ValueType::number,
     .skip = unless_binaries_are_patched,
     .of_package = prefix_room},
};

}  // namespace
}  // namespace wheelgate
