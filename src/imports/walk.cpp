// The order in which the walk runs code. steps.cpp and outside.cpp judge each statement.

#include "imports/walk.h"

#include <algorithm>

#include "analysis/python_modules.h"
#include "base/effort.h"
#include "base/text.h"

namespace wheelgate {
namespace {

using UseKind = PythonUse::Kind;

// Python's own recursion limit ends a chain of imports at about this length. A module further down is run later.
constexpr size_t longest_chain = 150;

bool is_public(const Module& module) { return is_dotted_name(module.part) && !module.part.starts_with('_'); }

}  // namespace

std::vector<const Module*> top_level_modules(const ModuleTree& tree, std::string_view project) {
  std::vector<const Module*> found;
  for (const Module& module : tree.all()) {
    if (module.kind == Module::Kind::folder || !module.is_audited() || module.file->is_test) continue;
    // Loose files in a folder with no __init__.py are more often scripts or data than modules.
    bool is_top = module.parent == &tree.root() ||
                  (module.kind == Module::Kind::package && module.parent->kind == Module::Kind::folder &&
                   squeezed(project).contains(squeezed(module.part)));
    for (const Module* outer = &module; is_top && outer != &tree.root(); outer = outer->parent)
      is_top = is_public(*outer) && (outer == &module || outer->kind == Module::Kind::folder);
    if (is_top) found.push_back(&module);
  }
  return found;
}

std::vector<const Module*> modules_loaded_by(const ModuleTree& tree, std::string_view module,
                                             std::span<const std::string> names) {
  const ModuleTree::Found found = tree.find(module);
  std::vector<const Module*> loaded;
  for (const Module* outer = found.module; outer != &tree.root(); outer = outer->parent) loaded.push_back(outer);
  std::ranges::reverse(loaded);
  if (loaded.empty() || !found.rest.empty() || !found.module->has_submodules()) return loaded;
  if (!names.empty() && names.front() == "*" && found.module->code != nullptr) names = found.module->code->exports;
  spend(20 * names.size());
  for (const std::string& name : names) {
    if (const Module* child = found.module->child(name)) loaded.push_back(child);
  }
  return loaded;
}

ImportWalk::ImportWalk(const PythonInstallation& installation, const ModuleTree& tree,
                       const PythonModulesTable& standard, const ImportNamesTable& import_names)
    : installation_(installation),
      tree_(tree),
      standard_(standard),
      import_names_(import_names),
      names_(tree, standard),
      required_(installation, import_names),
      progress_(tree.all().size()) {}

std::vector<ImportFault> ImportWalk::find_faults() && {
  survey();
  const PythonTargets claimed = installation_.targets;
  std::vector<const Module*> tops = top_level_modules(tree_, installation_.project);
  // The name that matches the project comes first, so that it is the one that a shared fault is reported for.
  std::ranges::stable_partition(
      tops, [&](const Module* top) { return squeezed(top->name()) == squeezed(installation_.project); });
  for (const Module* top : tops) start("import " + top->name(), *top, {Stage::top_level, claimed});
  for (const bool is_command : {true, false}) {
    for (const EntryTarget& entry : installation_.entry_points) {
      if (entry.is_command == is_command) run_entry_point(entry);
    }
  }
  // A module that the package imports runs where its importers have it run, as it may be meant for one system.
  for (const bool is_imported : {false, true}) {
    for (const Module& module : tree_.all()) {
      if (progress_[module.index].is_imported != is_imported || !is_for_users(module)) continue;
      start("import " + module.name(), module, {Stage::other_module, targets_within(module), is_imported});
    }
  }
  for (const Module& module : tree_.all()) {
    const Progress& progress = progress_[module.index];
    if (module.code == nullptr || !module.is_audited() || module.file->is_test) continue;
    trigger_ = "a function in " + module.name();
    first_module_ = &module;
    const PythonTargets targets = progress.ran != 0 ? progress.ran : progress.ran_as_optional;
    run_steps({module, {Stage::function, targets, progress.ran == 0}}, std::nullopt);
  }
  return std::move(faults_);
}

// What can be told without running anything in order.
void ImportWalk::survey() {
  for (const InstalledFile& file : installation_.files)
    has_other_folders_ |= file.path.ends_with(".pth") && !file.path.contains('/');
  for (const Module& module : tree_.all()) {
    has_extensions_ |= module.kind == Module::Kind::compiled && module.is_audited();
    if (module.code == nullptr || !module.is_audited() || module.file->is_test) continue;
    const auto note = [&](std::string_view written, std::span<const std::string> names, const PythonGuard& guard) {
      const std::string name = absolute_name(module, written);
      for (const Module* loaded : modules_loaded_by(tree_, name, names)) {
        bool is_inside = false;
        for (const Module* outer = &module; outer != nullptr; outer = outer->parent) is_inside |= outer == loaded;
        progress_[loaded->index].is_imported |= !is_inside;
        progress_[module.index].imports_own_modules |=
            !is_inside && guard.function == PythonGuard::import_time && !loaded->part.contains("version");
      }
      if (guard.is_caught || guard.is_explained) optional_imports_.insert(std::string(first_part(name)));
    };
    for (const PythonImport& import : module.code->imports) note(import.module, import.names, import.guard);
    for (const PythonUse& use : module.code->uses) {
      if (use.kind == UseKind::import_module) note(use.target, {}, use.guard);
      changes_builtins_ |= use.kind == UseKind::adds_names && use.target == "builtins";
    }
    for (const PythonRead& read : module.code->reads) {
      if (read.is_written) written_paths_.insert(path_of(module, read));
    }
  }
}

// A file in a plain folder of a package, which nothing imports, is a template or a script.
bool ImportWalk::is_for_users(const Module& module) const {
  if (module.code == nullptr || !module.is_audited() || module.file->is_test) return false;
  if (progress_[module.index].is_imported) return true;
  for (const Module* outer = &module; outer != &tree_.root(); outer = outer->parent) {
    const bool is_plain = outer->kind == Module::Kind::folder && outer->regular_package() != nullptr;
    if (!is_dotted_name(outer->part) || (is_plain && !progress_[outer->index].is_imported)) return false;
    if (!outer->parent->has_submodules()) return false;
  }
  return true;
}

// A package that refuses to be imported on some targets takes its submodules with it.
PythonTargets ImportWalk::targets_within(const Module& module) const {
  PythonTargets targets = installation_.targets;
  for (const Module* outer = module.parent; outer != nullptr; outer = outer->parent) {
    if (outer->code != nullptr) targets &= outer->code->completes;
  }
  return targets;
}

void ImportWalk::start(std::string trigger, const Module& module, Path path) {
  trigger_ = std::move(trigger);
  first_module_ = &module;
  for (const Module* loaded : modules_loaded_by(tree_, module.name(), {})) {
    const Progress& progress = progress_[loaded->index];
    // What lies in a package that is only imported under some condition is optional too.
    if (path.stage == Stage::other_module && loaded != &module && loaded->code != nullptr && progress.is_imported) {
      path.is_optional |= progress.ran == 0;
      if (progress.ran != 0) path.targets &= progress.ran;
    }
    run_module(*loaded, path);
  }
}

void ImportWalk::run_entry_point(const EntryTarget& entry) {
  const ModuleTree::Found found = tree_.find(entry.module);
  const Module& module = *found.module;
  const Path path{entry.is_command ? Stage::command : Stage::other_module, installation_.targets, !entry.is_command};
  const std::string trigger = text("the {} {}", entry.is_command ? "command" : "entry point", entry.name);
  start(trigger, module, path);
  const std::string_view top = first_part(entry.module);
  const std::string_view first = first_part(entry.attribute);
  ImportFault fault{.kind = Kind::entry_point, .subject = entry.name, .file = entry.file, .targets = path.targets};
  bool may_come_later = false;
  if (!found.rest.empty()) {
    // A module that is no package may register submodules, and other projects may add to a namespace package.
    const bool is_alone = required_.uncertain() == 0 && !standard_.standard.contains(top) && !has_other_folders_ &&
                          !required_.is_mentioned(top);
    if (module.kind != Module::Kind::package && module.is_opaque()) return;
    if (may_be_supplied(entry.module) || may_be_generated(module, found.missing_part())) return;
    if (module.has_submodules() && module.regular_package() == nullptr && !is_alone) return;
    // Some hosts take "package.Class", with no colon.
    if (!entry.is_command && entry.attribute.empty() && module.code != nullptr &&
        names_.may_have(module, found.missing_part()) != 0)
      return;
    may_come_later = required_.may_add(top, "");
    fault.problem = text("the package has no module {}", entry.module);
    fault.attributes = {{"cause", "missing-module"}};
  } else if (fault.targets &= first.empty() ? 0 : ~names_.may_have(module, first); fault.targets != 0) {
    if (module.regular_package() == nullptr && module.kind == Module::Kind::folder && required_.uncertain() != 0)
      return;
    fault.problem = text("{} defines no {}", entry.module, first);
    fault.attributes = {{"cause", "missing-name"}};
  } else {
    const GlobalNames::Definition function = names_.definition_of(module, first);
    if (entry.is_command && first == entry.attribute && function.module != nullptr)
      run_function(*function.module, function.name, path);
    return;
  }
  fault.mitigation = first_of({only_if(!entry.is_command, Mitigation::plug_in),
                               only_if(may_come_later, Mitigation::dependency_may_have_it),
                               only_if(installation_.has_build_script, Mitigation::build_may_add_it)});
  faults_.push_back(std::move(fault));
}

void ImportWalk::run_module(const Module& module, Path path) {
  if (module.code == nullptr || stack_.size() > longest_chain) return;
  Progress& progress = progress_[module.index];
  // Faults in a requirement are not this package's, but what its code changes still counts.
  if (!module.is_audited()) path.targets = 0;
  path.targets &= ~(progress.ran | (path.is_optional ? progress.ran_as_optional : 0));
  if (path.targets == 0 && progress.was_entered) return;
  (path.is_optional ? progress.ran_as_optional : progress.ran) |= path.targets;
  if (!std::exchange(progress.was_entered, true)) {
    // The walk does not see every call, so a module is taken to supply whatever its methods could put below it.
    for (const PythonUse& use : module.code->uses) {
      const bool is_in_method = use.kind == UseKind::adds_modules && use.guard.function == PythonGuard::other_function;
      if (is_in_method && module.kind != Module::Kind::package) supplied_prefixes_.insert(module.name() + '.');
    }
  }
  Frame frame{module, path};
  check_source(frame);
  run_steps(std::move(frame), PythonGuard::import_time);
}

void ImportWalk::run_function(const Module& module, std::string_view name, Path path) {
  if (module.code == nullptr || name.empty() || stack_.size() > longest_chain) return;
  const std::vector<std::string>& functions = module.code->functions;
  spend(functions.size() + module.code->uses.size());
  const auto last = std::ranges::find_last(functions, name);
  if (last.empty()) {
    // It is a class or a decorated function, and any method of the file may run.
    for (const PythonUse& use : module.code->uses) {
      if (use.guard.function == PythonGuard::other_function) add_hook(module, use);
    }
    return;
  }
  const auto function = static_cast<uint32_t>(last.begin() - functions.begin());
  if (!module.is_audited()) path.targets = 0;
  if (progress_[module.index].called.emplace(function, path.targets != 0).second) run_steps({module, path}, function);
}

// Runs the statements of one function, or with no `function` those of all functions, in the order of their lines.
void ImportWalk::run_steps(Frame frame, std::optional<uint32_t> function) {
  const PythonSummary& code = *frame.module.code;
  spend(4 * (code.imports.size() + code.uses.size() + code.reads.size()));
  const auto run = [&](const auto& item, const auto& action) {
    const PythonGuard& guard = item.guard;
    if (function ? guard.function != *function : guard.function == PythonGuard::import_time) return;
    if ((guard.maybe & installation_.targets) == 0) return;
    spend(100);
    const PythonTargets reached = guard.in_handler == 0 ? all_targets : frame.failed[guard.in_handler];
    action(Step{frame, guard, item.line, frame.path.targets & guard.surely & reached});
  };
  auto use = code.uses.begin();
  const auto run_uses_before = [&](uint32_t line) {
    for (; use != code.uses.end() && use->line < line; ++use) run(*use, [&](const Step& step) { run_use(step, *use); });
  };
  for (const PythonImport& import : code.imports) {
    run_uses_before(import.line + 1);
    run(import, [&](const Step& step) { run_import(step, import.module, import.names); });
  }
  run_uses_before(UINT32_MAX);
  for (const PythonRead& read : code.reads) run(read, [&](const Step& step) { check_read(step, read); });
}

void ImportWalk::follow(const Step& step, const Module& module) {
  Path path = step.frame.path;
  path.targets = step.guard.is_caught ? 0 : step.targets;
  if (path.stage == Stage::function) {
    path.stage = Stage::other_module;
    path.is_deferred = true;
  }
  stack_.push_back({&step.frame.module, step.line, &module});
  run_module(module, path);
  stack_.pop_back();
}

void ImportWalk::add_hook(const Module& module, const PythonUse& use) {
  if (use.kind == UseKind::adds_folder) has_other_folders_ = true;
  // A package that puts another object in its own place keeps its submodules. One with none is an alias.
  if (use.target == "__name__" && !module.children.empty()) return;
  if (use.kind != UseKind::adds_modules) return;
  if (!use.target.empty()) {
    supplied_prefixes_.insert(absolute_name(module, use.target));
    return;
  }
  // A plain module that gives itself a __path__, as six does, installs its finder for its own submodules.
  spend(module.code->uses.size());
  if (!module.has_submodules() && std::ranges::contains(module.code->uses, "__name__.", &PythonUse::target)) return;
  hooked_tops_.insert(module.top_name());
  hooked_tops_.insert(first_module_->top_name());
}

bool ImportWalk::may_be_supplied(std::string_view module) const {
  if (hooked_tops_.contains(first_part(module)) || hooked_tops_.contains(first_module_->top_name())) return true;
  spend(2 * supplied_prefixes_.size());
  return std::ranges::any_of(supplied_prefixes_, [&](const std::string& prefix) { return module.starts_with(prefix); });
}

// With `stops_try`, the failure is certain enough for the handler's imports to count as run.
void ImportWalk::report(const Step& step, ImportFault fault, bool stops_try) {
  const PythonTargets anywhere = fault.targets;
  fault.targets &= step.targets;
  if (stops_try && !step.is_undecided && step.guard.in_try != 0) step.frame.failed[step.guard.in_try] |= fault.targets;
  if (fault.targets == 0 || step.guard.is_caught) return;
  const Stage stage = step.frame.path.stage;
  // The tag `any` is also on packages for one system. Code that works on some system, and has no branch for the one
  // where it fails, is probably not meant for that one.
  const auto is_spared = [&](PythonSystem system) {
    // A wheel for one system may also list the commands that are for another.
    if (stage != Stage::top_level && fault.kind == Kind::missing_name && (anywhere & system_targets(system)) == 0)
      return true;
    return (step.frame.path.targets & step.guard.surely & system_targets(system)) != 0 &&
           (fault.targets & system_targets(system)) == 0;
  };
  const bool is_for_one_system =
      (fault.kind == Kind::missing_name || fault.kind == Kind::undeclared) &&
      std::ranges::any_of(std::array{PythonSystem::linux_kernel, PythonSystem::macos, PythonSystem::windows},
                          is_spared);
  if (is_for_one_system && stage == Stage::other_module) return;
  fault.mitigation = first_of({only_if(stage == Stage::other_module, Mitigation::other_module),
                               only_if(stage == Stage::function, Mitigation::in_function),
                               only_if(step.is_undecided, Mitigation::has_fallback), fault.mitigation,
                               only_if(is_for_one_system, Mitigation::some_users)});
  const Module& module = step.frame.module;
  const auto [known, is_new] = known_faults_.try_emplace({fault.kind, &module, fault.subject}, faults_.size());
  if (!is_new) {
    ImportFault& first = faults_[known->second];
    if (first.mitigation == fault.mitigation) first.targets |= fault.targets;
    if (!first.mitigation || fault.mitigation) return;
  }
  fault.file = module.file->member->path;
  fault.line = step.line;
  fault.trigger = trigger_;
  for (const Call& call : stack_) {
    fault.chain.push_back({call.from->file->member->path, call.line, call.to->name()});
    spend_on_bytes(sizeof(ImportLink) + fault.chain.back().file.size() + fault.chain.back().module.size());
  }
  (is_new ? faults_.emplace_back() : faults_[known->second]) = std::move(fault);
}

}  // namespace wheelgate
