#include "imports/global_names.h"

#include <algorithm>

#include "base/effort.h"
#include "base/text.h"

namespace wheelgate {
namespace {

// Chains of `import *` and of imports that hand on a name are followed this far.
constexpr int longest_alias_chain = 40;

// What the import system and the type `module` give every module.
bool is_implicit(std::string_view name) {
  static constexpr std::string_view names[] = {"__name__", "__doc__", "__file__", "__path__", "__package__", "__spec__",
                                               "__loader__", "__dict__", "__class__", "__cached__", "__builtins__",
                                               "__dir__", "__annotations__", "__getattribute__",
                                               // A class body has these.
                                               "__module__", "__qualname__"};
  return name.starts_with("__") && std::ranges::contains(names, name);
}

}  // namespace

GlobalNames::GlobalNames(const ModuleTree& tree, const PythonModulesTable& standard)
    : tree_(tree), standard_(standard) {
  for (const Module& module : tree.all()) {
    if (module.code == nullptr || module.file->is_test) continue;
    for (const PythonUse& use : module.code->uses) {
      if (use.kind == PythonUse::Kind::store) stored_.insert(use.target);
      if (use.kind == PythonUse::Kind::adds_names) filled_.insert(absolute_name(module, use.target));
    }
  }
}

PythonTargets GlobalNames::may_have(const Module& module, std::string_view name) {
  // Python normalises names outside ASCII, so two spellings may be one name.
  const bool is_ascii = std::ranges::none_of(name, [](char c) { return (c & 0x80) != 0; });
  if (!is_ascii || is_implicit(name) || stored_.contains(name)) return all_targets;
  if (module.has_submodules() && module.child(name) != nullptr) return all_targets;
  const Table& table = table_of(module);
  const auto found = table.names.find(name);
  return table.open | (found == table.names.end() ? 0 : found->second);
}

bool GlobalNames::binds(const Module& module, std::string_view name) { return table_of(module).names.contains(name); }

const GlobalNames::Table& GlobalNames::table_of(const Module& module, int depth) {
  const auto [entry, is_new] = tables_.try_emplace(&module);
  Table& table = entry->second;
  if (!is_new) return table;
  const PythonSummary* code = module.code;
  if (module.is_opaque() || filled_.contains(module.name()) || (code != nullptr && code->has_dynamic_names))
    table.open = all_targets;
  if (code != nullptr) {
    table.open |= ~code->completes;
    for (const std::string_view name : split_words(code->names)) table.names[name] = all_targets;
    for (const auto& [name, targets] : code->conditional_names) table.names[name] = targets;
    for (const PythonImport& import : code->imports) {
      if (import.guard.function == PythonGuard::import_time) add_import(module, import, table, depth);
    }
    for (const PythonUse& use : code->uses) {
      if (use.kind == PythonUse::Kind::call && use.guard.function == PythonGuard::import_time)
        add_call(module, use, table);
    }
  }
  table.is_complete = true;
  return table;
}

void GlobalNames::add_import(const Module& module, const PythonImport& import, Table& table, int depth) {
  if (import.names.empty()) {
    table.names[import.bound_name(0)] |= import.guard.maybe;
    return;
  }
  const std::string name = absolute_name(module, import.module);
  const ModuleTree::Found source = tree_.find(name);
  const bool is_known = source.rest.empty() && !name.empty();
  if (import.names.front() == "*") {
    if (is_known && depth < longest_alias_chain) return add_star(*source.module, import.guard.maybe, table, depth);
    table.open |= import.guard.maybe;
  }
  for (size_t i = 0; i < import.names.size(); ++i) {
    // `from . import a` in __init__.py cannot be what supplies `a`.
    const bool is_own = is_known && source.module == &module && import.bound_name(i) == import.names[i];
    if (!is_own) table.names[import.bound_name(i)] |= import.guard.maybe;
  }
}

void GlobalNames::add_star(const Module& source, PythonTargets targets, Table& table, int depth) {
  const Table& other = table_of(source, depth + 1);
  if (&other == &table) return;
  const PythonSummary* code = source.code;
  const bool is_exact = code != nullptr && code->has_exact_exports && !code->exports.empty() &&
                        !code->has_dynamic_names && !other.calls_other_code && !stored_.contains("__all__");
  if (code != nullptr) {
    spend_on_bytes(8 * code->exports.size());
    for (const std::string& name : code->exports) table.names[name] |= targets;
  }
  if (is_exact && other.is_complete) return;
  // In a cycle of star imports, what each module gets depends on which was imported first.
  table.open |= targets & (other.is_complete ? other.open : all_targets);
  spend_on_bytes(8 * (other.names.size() + source.children.size()));
  const auto add = [&](std::string_view name, PythonTargets where) {
    if (!name.starts_with('_') || (code != nullptr && code->has_all)) table.names[name] |= targets & where;
  };
  for (const auto& [name, where] : other.names) add(name, where);
  for (const auto& [name, child] : source.children) add(name, all_targets);
}

// A function that reaches for its caller's module may put anything there.
void GlobalNames::add_call(const Module& module, const PythonUse& call, Table& table) const {
  const std::string name = absolute_name(module, call.target);
  const Definition callee = definition_of(name);
  if (callee.module == nullptr) {
    table.calls_other_code |= !standard_.standard.contains(first_part(name));
    return;
  }
  if (callee.module->code == nullptr) return;
  spend(callee.module->code->uses.size());
  for (const PythonUse& use : callee.module->code->uses) {
    if (use.kind != PythonUse::Kind::adds_names || !use.target.empty()) continue;
    if (use.guard.function == PythonGuard::other_function ||
        callee.module->code->functions[use.guard.function] == callee.name)
      table.open = all_targets;
  }
}

GlobalNames::Definition GlobalNames::definition_of(std::string_view dotted_name) const {
  const ModuleTree::Found found = tree_.find(dotted_name);
  return found.module == &tree_.root() ? Definition{} : definition_of(*found.module, found.missing_part());
}

GlobalNames::Definition GlobalNames::definition_of(const Module& module, std::string_view name) const {
  Definition found{&module, std::string(name)};
  for (int step = 0; step < longest_alias_chain && found.module->code != nullptr; ++step) {
    std::string origin;
    for (const PythonImport& import : found.module->code->imports) {
      spend(2 + 2 * import.names.size());
      for (size_t i = 0; i < import.names.size() && import.guard.function == PythonGuard::import_time; ++i) {
        if (import.bound_name(i) == found.name)
          origin = dotted(absolute_name(*found.module, import.module), import.names[i]);
      }
    }
    if (origin.empty()) break;
    const ModuleTree::Found next = tree_.find(origin);
    if (next.module == &tree_.root()) return {};
    found = {next.module, std::string(next.missing_part())};
  }
  return found;
}

}  // namespace wheelgate
