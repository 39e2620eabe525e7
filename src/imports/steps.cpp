// What one statement needs of the package itself: its modules, their names and its data files.

#include <algorithm>

#include "base/effort.h"
#include "base/text.h"
#include "imports/walk.h"

namespace wheelgate {
namespace {

using UseKind = PythonUse::Kind;

std::string folder_of(const Module& package) { return replace_all(package.name(), ".", "/"); }

}  // namespace

// Python compiles the whole file before it runs any of it, so no guard within the file helps.
void ImportWalk::check_source(Frame& frame) {
  if (frame.path.is_optional || frame.path.targets == 0) return;
  const PythonSummary& code = *frame.module.code;
  const PythonGuard unguarded;
  if (const std::optional<PythonFault>& fault = code.fault) {
    const bool may_have_codec = fault->is_unknown_codec && (required_.uncertain() != 0 || has_other_folders_);
    return report({frame, unguarded, fault->line, frame.path.targets},
                  {.kind = Kind::invalid_source,
                   .subject = fault->message,
                   .targets = pythons_since(fault->valid_before),
                   .mitigation = first_of({only_if(may_have_codec, Mitigation::dependency_may_have_it),
                                           only_if(installation_.has_build_script, Mitigation::build_may_add_it)})});
  }
  for (const PythonConstruct& construct : code.constructs)
    report_too_new({frame, unguarded, construct.line, frame.path.targets}, std::string(construct.name),
                   construct.since);
}

// A module that only some builds make, such as the one for CUDA, leaves its stub or its source in the others. That
// matters only if a top-level name or a command needs it.
bool ImportWalk::is_unbuilt(const Step& step, const Module& package, std::string_view part) const {
  if (step.frame.path.stage < Stage::other_module || !part.starts_with('_') || !has_extensions_) return false;
  return step.guard.is_explained || step.frame.path.is_optional ||
         tree_.has_prefix(join_path(folder_of(package), part) + '.');
}

// Whether the build of an sdist may make the module. An extension module can have any name. Another is made from a
// file that is named like it, or has a name that builds commonly write.
bool ImportWalk::may_be_generated(const Module& package, std::string_view part) const {
  if (!installation_.is_source) return false;
  return installation_.compiles_modules || import_names_.generated.matches(part) ||
         tree_.has_prefix(join_path(folder_of(package), part) + '.');
}

void ImportWalk::run_import(const Step& step, std::string_view written, std::span<const std::string> names) {
  const std::string name = absolute_name(step.frame.module, written);
  if (name.empty()) {
    return report(step,
                  {.kind = Kind::missing_module,
                   .subject = std::string(written),
                   .problem = "is a relative import that leads out of the package",
                   .attributes = {{"cause", "outside"}},
                   .targets = all_targets,
                   .mitigation = only_if(installation_.is_source, Mitigation::build_may_add_it)},
                  true);
  }
  const std::string_view top = first_part(name);
  // The standard library comes before site-packages in sys.path.
  if (!written.starts_with('.') && standard_.standard.contains(top)) {
    if (check_standard(step, name, true)) {
      for (const std::string& one : names) check_standard(step, dotted(name, one), true);
    }
    if (tree_.root().child(top) == nullptr || standard_.targets_of(top) == all_targets) return;
  }
  for (const Module* loaded : modules_loaded_by(tree_, name, names)) follow(step, *loaded);
  if (standard_.standard.contains(top)) return;
  const ModuleTree::Found found = tree_.find(name);
  if (step.targets == 0) return check_undecided(step, name, found);
  if (found.module == &tree_.root()) return check_requirement(step, top);
  if (!found.module->is_audited()) return;
  if (!found.rest.empty()) return check_missing(step, name, found);
  const bool is_star = !names.empty() && names.front() == "*";
  if (is_star && found.module->code != nullptr) names = found.module->code->exports;
  for (const std::string& one : names) {
    if (one != "*") check_imported_name(step, *found.module, one);
  }
}

// An import under a condition that cannot be decided may still name a public module that is not there. A private one
// is more often left out on purpose, like the code for another system.
void ImportWalk::check_undecided(const Step& step, const std::string& name, ModuleTree::Found found) {
  if (found.rest.empty() || found.rest.starts_with('_') || !found.module->is_audited() || step.guard.in_handler != 0)
    return;
  const PythonTargets targets = step.frame.path.targets & step.guard.maybe & ~system_targets(PythonSystem::other);
  if (targets != 0) check_missing({step.frame, step.guard, step.line, targets, true}, name, found);
}

// `found` is the nearest module of the package's own to `name`, which is not there.
void ImportWalk::check_missing(const Step& step, const std::string& name, ModuleTree::Found found) {
  const Module& parent = *found.module;
  const std::string_view part = found.missing_part();
  const std::string_view top = first_part(name);
  if (parent.is_opaque() || may_be_supplied(name) || may_be_generated(parent, part) || is_unbuilt(step, parent, part))
    return;
  const bool is_shared = parent.kind == Module::Kind::folder && parent.regular_package() == nullptr;
  if (is_shared && (has_other_folders_ || required_.is_mentioned(top) || required_.uncertain() != 0)) {
    // A sibling of the importer is the package's own, unless it is a whole project in a shared folder.
    if (step.frame.module.parent != &parent || step.frame.module.kind == Module::Kind::package ||
        required_.is_mentioned(top))
      return;
  }
  const std::string path = join_path(folder_of(parent), part);
  const bool is_shown = parent.has_submodules() && !step.guard.is_caught;
  std::string_view other = is_shown ? tree_.in_other_case(path + ".py") : "";
  if (other.empty() && is_shown) other = tree_.in_other_case(path);
  std::string problem = !parent.has_submodules() ? text("is imported, but {} is not a package", parent.name())
                        : other.empty() ? "is imported, but is not in the package"
                                        : text("is imported, but the package has {}, with other capitals", other);
  report(step,
         {.kind = Kind::missing_module,
          .subject = dotted(parent.name(), part),
          .problem = std::move(problem),
          .attributes = {{"cause", !parent.has_submodules() ? "not-a-package"
                                   : other.empty()          ? "absent"
                                                            : "case"}},
          .targets = all_targets,
          .mitigation =
              first_of({only_if(required_.may_add(parent.name(), part) || (is_shared && required_.uncertain() != 0),
                                Mitigation::dependency_may_have_it),
                        only_if(installation_.has_build_script, Mitigation::build_may_add_it)})},
         true);
}

// `from source import name`, where the name may be a submodule as well.
void ImportWalk::check_imported_name(const Step& step, const Module& source, const std::string& name) {
  const PythonTargets absent = step.targets & ~names_.may_have(source, name);
  if (absent == 0) return;
  const std::string whole = dotted(source.name(), name);
  if (source.has_submodules() &&
      (may_be_supplied(whole) || may_be_generated(source, name) || is_unbuilt(step, source, name)))
    return;
  // A package that imports from itself is asking for a submodule, and so is any import from a package with no code.
  const bool is_bare = source.code == nullptr || (source.code->names.empty() && source.code->imports.empty());
  if (source.has_submodules() && (is_bare || &source == &step.frame.module)) {
    return check_missing({step.frame, step.guard, step.line, absent}, whole, {&source, name});
  }
  report(step,
         {.kind = Kind::missing_name,
          .subject = whole,
          .problem = text("is imported, but {} does not define it{}", source.file->member->path,
                          source.has_submodules() ? ", and there is no such module" : ""),
          .targets = ~names_.may_have(source, name),
          .mitigation = first_of({only_if(source.has_submodules() && required_.may_add(source.name(), name),
                                          Mitigation::dependency_may_have_it),
                                  only_if(installation_.has_build_script, Mitigation::build_may_add_it)})},
         true);
}

void ImportWalk::run_use(const Step& step, const PythonUse& use) {
  const Module& module = step.frame.module;
  if (use.kind == UseKind::adds_modules || use.kind == UseKind::adds_folder) {
    // A function that was not seen to be called speaks only for the imports in its own file.
    if (step.frame.path.stage != Stage::function) return add_hook(module, use);
    step.frame.path.targets = 0;
    return;
  }
  if (use.kind == UseKind::import_module) return run_import(step, use.target, {});
  if (use.kind == UseKind::type_union) return report_too_new(step, "a union of types with |", 10);
  if (use.kind > UseKind::subscript) return;
  constexpr std::string_view own_prefix = "__name__.";
  const bool is_own = use.target.starts_with(own_prefix);
  std::string name = absolute_name(module, use.target);
  if (const std::string_view plain = std::string_view(use.target).substr(is_own ? own_prefix.size() : 0);
      is_own && standard_.builtins.contains(plain)) {
    if (names_.may_have(module, plain) == 0) name = dotted("builtins", plain);
  }
  if (name.empty()) return;
  if (standard_.standard.contains(first_part(name)) && (!is_own || name.starts_with("builtins."))) {
    const auto generic = standard_.subscriptable.find(name);
    if (check_standard(step, name, false) && use.kind == UseKind::subscript && generic != standard_.subscriptable.end())
      report_too_new(step, text("{}[...]", name.starts_with("builtins.") ? name.substr(9) : name), generic->second);
    return;
  }
  if (is_own && standard_.builtins.contains(use.target.substr(own_prefix.size()))) return;
  if (use.is_early && !changes_builtins_) return report_early(step, name);
  // Within a function, the name of a module may be a local variable's.
  const bool is_checked = is_own ? !changes_builtins_ : use.guard.function == PythonGuard::import_time;
  if (is_checked && step.targets != 0) check_attributes(step, name);
  if (use.kind != UseKind::call || step.frame.path.stage == Stage::function) return;
  const GlobalNames::Definition callee = names_.definition_of(name);
  if (callee.module == nullptr) return;
  Path path = step.frame.path;
  path.targets = step.guard.is_caught ? 0 : step.targets;
  stack_.push_back({&module, step.line, callee.module});
  run_function(*callee.module, callee.name, path);
  stack_.pop_back();
}

void ImportWalk::report_early(const Step& step, const std::string& name) {
  // A submodule of that name, or another module's assignment, may have bound it by then.
  if (tree_.find(name).rest.empty() || names_.is_stored(name.substr(name.rfind('.') + 1))) return;
  report(step, {.kind = Kind::missing_name,
                .subject = name,
                .problem = "is used before its class is defined",
                .attributes = {{"cause", "early"}},
                .targets = all_targets});
}

// A dotted name that is evaluated on import, of which the first parts are modules.
void ImportWalk::check_attributes(const Step& step, const std::string& name) {
  const Module* module = &tree_.root();
  const std::string own_name = step.frame.module.name();
  std::string_view rest = name;
  if (name.starts_with(own_name + '.')) {
    module = &step.frame.module;
    rest.remove_prefix(own_name.size() + 1);
  }
  for (const std::string_view part : split(rest, '.')) {
    const Module* child = module->has_submodules() ? module->child(part) : nullptr;
    if (child != nullptr && child->is_audited() && (module->code == nullptr || !names_.binds(*module, part))) {
      module = child;
      continue;
    }
    if (module->code == nullptr || (names_.may_have(*module, part) & step.targets) == step.targets) return;
    const std::string whole = dotted(module->name(), part);
    // An import of that name has been judged on its own line.
    spend(20 * step.frame.module.code->imports.size());
    for (const PythonImport& import : step.frame.module.code->imports) {
      const std::string source = absolute_name(step.frame.module, import.module);
      if (source.starts_with(whole) || (source == module->name() && std::ranges::contains(import.names, part))) return;
    }
    if (may_be_supplied(whole) || may_be_generated(*module, part) || is_unbuilt(step, *module, part)) return;
    // A file that nothing imports may be a script that its host runs with names of its own.
    if (module == &step.frame.module && step.frame.path.stage == Stage::other_module &&
        module->regular_package() == nullptr)
      return;
    return report(step, {.kind = Kind::missing_name,
                         .subject = whole,
                         .problem = text("is used, but {} does not define it", module->file->member->path),
                         .targets = ~names_.may_have(*module, part),
                         .mitigation = only_if(installation_.has_build_script, Mitigation::build_may_add_it)});
  }
}

// The path under the installation's folder; empty if it is not known to lie in the package.
std::string ImportWalk::path_of(const Module& module, const PythonRead& read) const {
  std::string_view folder;
  if (read.anchor == PythonRead::Anchor::own_folder) {
    folder = folder_name(module.file->path);
  } else if (read.anchor == PythonRead::Anchor::package) {
    const std::string name = absolute_name(module, read.package);
    const ModuleTree::Found found = tree_.find(name);
    if (!found.rest.empty() || !found.module->is_audited()) return "";
    if (found.module->kind == Module::Kind::folder) {
      return found.module->regular_package() == nullptr ? "" : join_path(folder_of(*found.module), read.path);
    }
    folder = folder_name(found.module->file->path);
  }
  std::string_view path = read.path;
  for (; path.starts_with("../") || path == ".."; path.remove_prefix(std::min<size_t>(3, path.size()))) {
    if (folder.empty()) return "";
    folder = folder_name(folder);
  }
  return path.empty() ? "" : join_path(folder, path);
}

void ImportWalk::check_read(const Step& step, const PythonRead& read) {
  if (read.is_written || step.targets == 0 || step.guard.is_caught) return;
  const std::string path = path_of(step.frame.module, read);
  if (path.empty() || written_paths_.contains(path)) return;
  ImportFault fault{.kind = Kind::missing_file,
                    .subject = path,
                    .problem = "is opened, but is not in the package",
                    .targets = all_targets};
  if (read.anchor == PythonRead::Anchor::working_folder) {
    // A command or a function may well expect a file of the user's.
    if (read.guard.function != PythonGuard::import_time || step.frame.path.stage != Stage::top_level) return;
    fault.problem = "is looked for in the user's working folder, and not in the package";
    fault.attributes = {{"cause", "working-folder"}};
    fault.mitigation = Mitigation::user_may_have_it;
    return report(step, std::move(fault));
  }
  if (tree_.has_path(path)) return;
  // What lies behind a link is not known, and an sdist's build may place files beside the package.
  const std::string folder = replace_all(folder_name(path), "/", ".");
  if (tree_.find(folder).module->kind == Module::Kind::compiled) return;
  if (installation_.is_source) fault.mitigation = Mitigation::build_may_add_it;
  if (const std::string_view other = tree_.in_other_case(path); !other.empty()) {
    fault.problem = text("is opened, but the package has {}, with other capitals", other);
    fault.attributes = {{"cause", "case"}};
    fault.targets = system_targets(PythonSystem::linux_kernel);
  }
  report(step, std::move(fault));
}

}  // namespace wheelgate
