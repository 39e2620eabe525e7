// A DLL has no search path. Windows looks beside the module or program that is being loaded, and for a module also in
// the folders that Python code has added.

#include "repair/edits.h"

#include <utility>

namespace wheelgate {
namespace {

// Several projects install an __init__.py of this kind over each other's, so none can count on its own.
bool is_shared(const Member& init) {
  return init.text && (init.text->contains("extend_path") || init.text->contains("declare_namespace"));
}

// The outermost __init__.py that runs before anything in `folder` is loaded; null if there is none.
const Node* hook_for(const Node* folder, const Installation& installation) {
  const Node* site = installation.layout.site_folder();
  const Node* outermost = nullptr;
  if (!folder->is_within(site)) return nullptr;
  for (; folder != site; folder = folder->parent) {
    const bool is_compiled = std::ranges::any_of(folder->children, [](const auto& child) {
      return child.first.starts_with("__init__.") && child.first.ends_with(".pyd");
    });
    const Node* init = installation.layout.find(folder, "__init__.py").node;
    if (!is_compiled && init != nullptr && init->package == &installation.audited && !is_shared(*init->member))
      outermost = init;
  }
  return outermost;
}

// The needs that the repair mends, of the entry point and of all that it leads to.
std::vector<const Need*> mended_needs(const Trace& trace, int entry) {
  std::vector<const Need*> mended;
  std::set<int> seen{entry};
  for (std::vector<int> pending{entry}; !pending.empty();) {
    const TracedFile& file = trace.files[pending.back()];
    pending.pop_back();
    for (const Need& need : file.needs) {
      if (need.is_mended()) mended.push_back(&need);
      if (need.target >= 0 && seen.insert(need.target).second) pending.push_back(need.target);
    }
  }
  return mended;
}

}  // namespace

Probe shared_init_files() {
  return {Filter({"**/__init__.py"}, GlobMode::path), {Pattern("*extend_path*"), Pattern("*declare_namespace*")}};
}

void plan_dll_folders(const RepairContext& context, RepairPlan& plan) {
  const Installation& installation = *load_graph(context.analysis).installation;
  std::map<std::string, DllHook> hooks;
  std::map<std::string, std::set<std::string>> places;  // of each bundled DLL, by its usual path
  for (const int entry : context.trace.entries) {
    const TracedFile& file = context.trace.files[entry];
    const Node* init =
        file.binary->kind == BinaryKind::executable ? nullptr : hook_for(file.node->parent, installation);
    for (const Need* need : mended_needs(context.trace, entry)) {
      const Location& dll = context.placement.of(need->target);
      if (need->kind == Need::Kind::bundled)
        places[dll.member].insert(init != nullptr ? dll.member : join_path(folder_name(file.member().path), dll.name));
      if (init == nullptr) continue;
      DllHook& hook = hooks.try_emplace(init->member->path, init->member->path).first->second;
      const std::string way = relative_path(path_in_prefix(init->parent), dll.folder);
      hook.folders.insert(way.empty() ? "." : way);
      if (need->library.kind == LibraryKind::delay) hook.preloads.insert(join_path(way, dll.name));
    }
  }
  for (auto& [member, hook] : hooks) plan.hooks.push_back(std::move(hook));
  for (PlannedBinary& planned : std::exchange(plan.binaries, {})) {
    const std::set<std::string> paths = planned.is_bundled ? places[planned.path] : std::set{planned.path};
    for (const std::string& path : paths) {
      planned.path = path;
      plan.binaries.push_back(planned);
    }
  }
}

}  // namespace wheelgate
