#include "report/repair_plan.h"

#include "base/text.h"

namespace wheelgate {
namespace {

std::string describe_edits(const PlannedBinary& binary) {
  std::vector<std::string> changes;
  const auto add = [&](std::string change) {
    if (!std::ranges::contains(changes, change)) changes.push_back(std::move(change));
  };
  for (const SliceEdit& edit : binary.slices) {
    for (const auto& [old_name, name] : edit.renames) add("links " + name);
    for (const std::string& name : edit.removed) add("no longer links " + name);
    if (edit.search_paths) {
      std::vector<std::string> folders;
      for (const SearchPath& entry : *edit.search_paths) folders.push_back(entry.path);
      add(folders.empty() ? "loses its search path" : "searches " + join(folders, ":"));
    }
    if (edit.clears_load_flags) add("loses its DependentLoadFlags");
    if (edit.needs_signature) add("is signed");
  }
  if (binary.is_stripped) add("is stripped");
  return join(changes, ", ");
}

}  // namespace

std::vector<std::string> describe_plan(const RepairPlan& plan) {
  std::vector<std::string> lines;
  const auto add = [&](std::string_view verb, std::string_view rest) { lines.push_back(text("{:<7}{}", verb, rest)); };
  for (const PlannedBinary& binary : plan.binaries) {
    if (binary.is_bundled) add("bundle", text("{} from {}", binary.path, binary.source));
  }
  for (const auto& [name, reason] : plan.left_out) add("leave", text("{}: {}", name, reason));
  for (const PlannedBinary& binary : plan.binaries) {
    if (binary.is_bundled) continue;
    if (binary.path != binary.source) add("move", text("{} to {}, behind a launcher", binary.source, binary.path));
    add("edit", text("{}: {}", binary.path, describe_edits(binary)));
  }
  for (const DllHook& hook : plan.hooks) {
    add("edit", text("{}: adds {} to the DLL folders", hook.member,
                     join(std::vector(hook.folders.begin(), hook.folders.end()), ", ")));
  }
  if (plan.refusals.empty()) add("tag", join(plan.platforms, "."));
  return lines;
}

}  // namespace wheelgate
