// What one statement needs from outside the package: the standard library, and the modules of other projects.

#include <algorithm>
#include <bit>

#include "base/effort.h"
#include "base/text.h"
#include "imports/walk.h"

namespace wheelgate {
namespace {

// The project to depend on for a module whose name is not the project's. Empty unless the table has exactly one.
std::string only_provider(const ImportNamesTable& table, std::string_view module) {
  spend(10 * table.provides.size());
  std::vector<std::string_view> projects;
  for (const auto& [project, modules] : table.provides) {
    if (std::ranges::contains(modules, module)) projects.push_back(project);
  }
  return projects.size() == 1 ? std::string(projects.front()) : "";
}

}  // namespace

void ImportWalk::report_too_new(const Step& step, std::string subject, int since, bool stops_try) {
  if (step.frame.path.is_optional) return;
  const bool may_be_backported = required_.uncertain() != 0 && import_names_.backported.contains(subject);
  report(step,
         {.kind = Kind::too_new,
          .subject = std::move(subject),
          .problem = text("needs Python 3.{}", since),
          .attributes = {{"python", text("3.{}", since)}},
          .targets = pythons_before(since),
          .mitigation = first_of({only_if(installation_.is_floor_assumed, Mitigation::no_oldest_python),
                                  only_if(may_be_backported, Mitigation::dependency_may_have_it)})},
         stops_try);
}

// Returns whether every start of the dotted name is there on all the step's targets.
bool ImportWalk::check_standard(const Step& step, std::string_view name, bool is_import) {
  const std::string_view top = first_part(name);
  // A backport takes the module's place: the package's own, one that it requires, or one that its code installs.
  const PythonTargets lacks_top = ~standard_.targets_of(top);
  if (lacks_top != 0 && (tree_.root().child(top) != nullptr || has_other_folders_ || may_be_supplied(top)))
    return false;
  if (!is_import && (step.targets & lacks_top) != 0) return false;
  for (size_t end = top.size(); step.targets != 0; end = std::min(name.find('.', end + 1), name.size())) {
    const std::string_view start = name.substr(0, end);
    const PythonTargets supplied = start == top && lacks_top != 0 ? required_.provided(top) : 0;
    const PythonTargets absent = step.targets & ~standard_.targets_of(start) & ~supplied;
    if (absent != 0 && !names_.is_stored(start.substr(start.rfind('.') + 1))) {
      const PythonModulesTable::Lifetime lifetime = standard_.lifetimes.find(start)->second;
      const std::string subject(start.starts_with("builtins.") ? start.substr(9) : start);
      const Step failing{step.frame, step.guard, step.line, absent};
      report_too_new(failing, subject, lifetime.added, is_import);
      // A module that no claimed Python has, and no requirement could bring back, is simply missing.
      const bool is_gone = is_import && !installation_.is_floor_assumed && required_.uncertain() == 0 &&
                           (installation_.targets & pythons_before(lifetime.removed)) == 0;
      if (!step.frame.path.is_optional) {
        report(failing,
               {.kind = is_gone ? Kind::missing_module : Kind::removed,
                .subject = subject,
                .problem = text("was removed in Python 3.{}", lifetime.removed),
                .attributes = {{"cause", "removed"}, {"python", text("3.{}", lifetime.removed)}},
                .targets = pythons_since(lifetime.removed)},
               is_import);
      }
      return false;
    }
    if (end == name.size() || (supplied & lacks_top) != 0) return end == name.size() && (step.targets & lacks_top) == 0;
  }
  return true;
}

// Whether a module that no top-level name or command imports is probably there only for users who have `top` anyway.
// With `is_certain`, no requirement could provide `top`.
bool ImportWalk::is_integration(const Step& step, std::string_view top, bool is_certain) const {
  const Module& module = step.frame.module;
  if (installation_.is_environment || step.guard.is_explained || optional_imports_.contains(top) ||
      required_.is_mentioned(top))
    return true;
  // A file that is run as a script finds its siblings.
  if (module.parent->child(top) != nullptr) return true;
  for (const Module* one : {&module, first_module_}) {
    if (import_names_.integrations.matches(one->file->path) || squeezed(one->name()).contains(squeezed(top)))
      return true;
  }
  const std::string first = first_module_->name();
  if (first.starts_with('_') || first.contains("._")) return true;
  // Where a requirement may bring the module, only the modules that users start from count. Those are the children of
  // a top-level package that imports none of them itself.
  const Module& parent = *first_module_->parent;
  const bool is_top = parent.parent == &tree_.root() && parent.code != nullptr;
  return !is_certain && !(is_top && !parent.code->has_dynamic_names && !progress_[parent.index].imports_own_modules);
}

// Whether a subpackage imports a module such as `packaging` without requiring or vendoring it. pytest installs that
// module, so the project's own tests never fail for lack of it.
bool ImportWalk::is_overlooked_import(const Step& step, std::string_view top) const {
  if (step.frame.path.stage != Stage::other_module || step.frame.module.kind != Module::Kind::package ||
      installation_.is_environment || !import_names_.brought_by_tools.contains(top) || required_.is_mentioned(top) ||
      required_.may_add(step.frame.module.top_name(), ""))
    return false;
  spend(5 * tree_.all().size());
  return !std::ranges::contains(tree_.all(), top, &Module::part);
}

void ImportWalk::check_requirement(const Step& step, std::string_view top) {
  Path& path = step.frame.path;
  if (!installation_.knows_requirements || top.starts_with("__")) return;
  const bool is_overlooked = is_overlooked_import(step, top);
  if (!is_overlooked && (has_other_folders_ || may_be_supplied(top))) return;
  const PythonTargets absent = step.targets & ~required_.provided(top);
  if (absent == 0) return;
  const PythonTargets certain = absent & ~required_.uncertain();
  const bool is_extra = required_.is_mentioned(top) && required_.provided(top) == 0;

  if (!is_overlooked && (path.is_optional || path.is_deferred || path.stage == Stage::function ||
                         (path.stage == Stage::command && is_extra) ||
                         (path.stage == Stage::other_module && is_integration(step, top, certain != 0)))) {
    // Whoever gets past this line has more installed than the package requires, and perhaps a newer Python.
    if (!step.guard.is_caught && path.stage != Stage::function) path.is_optional = true;
    return;
  }
  // The group "pytest11" says that pytest is what imports the package.
  spend(20 * installation_.entry_points.size());
  const bool is_host = std::ranges::any_of(installation_.entry_points, [&](const EntryTarget& entry) {
    return !entry.is_command && entry.group.starts_with(top);
  });
  if (is_host) return;
  ImportFault fault{.kind = Kind::undeclared, .subject = std::string(top), .targets = certain};
  fault.problem = installation_.is_environment ? "is imported, but is not installed in the environment"
                  : is_extra                   ? "is imported, but only some users get it as a dependency"
                                               : "is imported, but no dependency provides it";
  fault.attributes = {{"cause", is_extra ? "extra" : "absent"}, {"project", only_provider(import_names_, top)}};
  fault.mitigation =
      first_of({only_if(is_extra, Mitigation::in_extra), only_if(step.guard.is_explained, Mitigation::explained),
                only_if(installation_.is_environment, Mitigation::other_folder),
                only_if(import_names_.preinstalled.contains(top), Mitigation::often_installed)});
  report(step, fault, !fault.mitigation);
  if (!is_extra) fault.problem = "is imported, but no dependency is named like it";
  fault.targets = absent & ~certain;
  fault.mitigation = first_of({fault.mitigation, Mitigation::dependency_may_have_it});
  report(step, std::move(fault));
  // What the extra brings with it is not known.
  if (is_extra && !step.guard.is_caught) path.is_optional = true;
}

}  // namespace wheelgate
