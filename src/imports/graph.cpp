#include "imports/graph.h"

#include <deque>
#include <set>
#include <unordered_set>

#include "base/effort.h"
#include "imports/walk.h"

namespace wheelgate {
namespace {

// A breadth-first search from one top-level module. It follows the certain imports first, and then the others.
class GraphSearch {
 public:
  GraphSearch(const ModuleTree& tree, const Module& top, std::vector<LoadedModule>& found)
      : tree_(tree), top_(top), top_name_(top.name()), found_(found), listed_{top_name_} {}

  void run(PythonTargets targets, bool is_certain) {
    reached_ = {{&top_, targets}};
    for (queue_.emplace_back(&top_, targets); !queue_.empty(); queue_.pop_front()) {
      const auto [module, here] = queue_.front();
      if (module->code == nullptr) continue;
      const auto visit = [&](const auto& step, std::string_view written, std::span<const std::string> names) {
        const PythonGuard& guard = step.guard;
        const PythonTargets sure = guard.is_caught || guard.in_handler != 0 ? 0 : guard.surely;
        const PythonTargets where = here & (is_certain ? sure : guard.maybe);
        if (guard.function != PythonGuard::import_time || where == 0) return;
        follow({top_name_, absolute_name(*module, written), module->name(), module->file->member->path, step.line,
                is_certain},
               names, where);
      };
      for (const PythonImport& import : module->code->imports) {
        visit(import, import.module, import.names);
      }
      for (const PythonUse& use : module->code->uses) {
        if (use.kind == PythonUse::Kind::import_module) visit(use, use.target, {});
      }
    }
  }

 private:
  void follow(const LoadedModule& edge, std::span<const std::string> names, PythonTargets targets) {
    spend(200);
    const auto list = [&](std::string name) {
      if (name.empty() || !listed_.insert(name).second) return;
      spend_on_bytes(sizeof(edge) + name.size() + edge.importer.size() + edge.file.size());
      found_.emplace_back(edge).module = std::move(name);
    };
    // Importing a.b.c imports a and a.b first.
    for (size_t dot = 0; (dot = edge.module.find('.', dot + 1)) != std::string::npos;) list(edge.module.substr(0, dot));
    list(edge.module);
    for (const Module* loaded : modules_loaded_by(tree_, edge.module, names)) {
      list(loaded->name());
      const PythonTargets fresh = targets & ~reached_[loaded];
      reached_[loaded] |= fresh;
      if (fresh != 0) queue_.emplace_back(loaded, fresh);
    }
  }

  const ModuleTree& tree_;
  const Module& top_;
  std::string top_name_;
  std::vector<LoadedModule>& found_;
  std::unordered_set<std::string> listed_;
  std::unordered_map<const Module*, PythonTargets> reached_;
  std::deque<std::pair<const Module*, PythonTargets>> queue_;
};

}  // namespace

std::vector<LoadedModule> import_graph(const PythonInstallation& installation, const ModuleTree& tree) {
  std::vector<LoadedModule> found;
  std::set<std::string, std::less<>> top_names;
  for (const Module* top : top_level_modules(tree, installation.project)) {
    top_names.emplace(first_part(top->name()));
    GraphSearch search(tree, *top, found);
    search.run(installation.targets, true);
    search.run(installation.targets, false);
  }
  for (LoadedModule& loaded : found) loaded.is_own = top_names.contains(first_part(loaded.module));
  return found;
}

}  // namespace wheelgate
