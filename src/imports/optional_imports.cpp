#include "imports/optional_imports.h"

#include <algorithm>
#include <set>

#include "analysis/test_data.h"
#include "base/effort.h"
#include "imports/graph.h"
#include "imports/package_imports.h"
#include "model/module_file.h"

namespace wheelgate {
namespace {

struct ImportedNames {
  std::set<std::string_view> imported;
  std::set<std::string_view> imported_by_init;
  std::set<std::string_view> with_fallback;  // imported in a `try`, or on demand through importlib
  std::set<std::string_view> name_prefixes;  // of those that importlib chooses from
};

// "demo.lib._codec{version}" names the modules whose names start with "_codec".
void add_imported_by_name(const PythonSummary& python, ImportedNames& hints) {
  constexpr size_t shortest_prefix = 4;
  for (const std::string_view literal : python.literals) {
    const std::string_view dotted = literal.substr(0, literal.find_first_of("{%"));
    const std::string_view name = dotted.substr(dotted.rfind('.') + 1);
    if (literal.contains(' ')) continue;
    if (dotted == literal && dotted.contains('.')) hints.with_fallback.insert(name);
    if (dotted != literal && name.size() >= shortest_prefix) hints.name_prefixes.insert(name);
  }
}

// Whether the file lists in __all__ a name that nothing but this import binds. Its handler then only hides the failure.
bool leaves_export_unbound(const PythonSummary& python, const PythonImport& import) {
  if (import.guard.function != PythonGuard::import_time || import.guard.surely != all_targets) return false;
  for (size_t index = 0; index < import.names.size(); ++index) {
    const std::string_view name = import.bound_name(index);
    spend(python.exports.size());
    if (!std::ranges::contains(python.exports, name)) continue;
    spend(python.names.size() + 10 * python.imports.size());
    const auto binds_too = [&](const PythonImport& other) {
      return &other != &import &&
             (std::ranges::contains(other.names, name) || std::ranges::contains(other.names, "*") ||
              std::ranges::contains(other.aliases, name));
    };
    return !python.has_dynamic_names && !std::ranges::contains(split_words(python.names), name) &&
           python.conditional_names.empty() && std::ranges::none_of(python.imports, binds_too);
  }
  return false;
}

ImportedNames find_imported_names(const Analysis& analysis) {
  ImportedNames hints;
  for (const Member& member : analysis.package.members) {
    if (!is_about_loading(analysis, member)) continue;
    if (member.python->imports_by_name) add_imported_by_name(*member.python, hints);
    for (const PythonImport& import : member.python->imports) {
      const std::vector<std::string_view> names = names_in(import);
      const bool can_fail = import.has_fallback && !leaves_export_unbound(*member.python, import);
      (can_fail ? hints.with_fallback : hints.imported).insert_range(names);
      if (base_name(member.path) == "__init__.py") hints.imported_by_init.insert_range(names);
    }
  }
  return hints;
}

std::set<const Member*> find_needed_on_import(const Analysis& analysis) {
  std::set<const Member*> needed;
  for (const auto& [installation, tree] : installed_modules_of(analysis)) {
    for (const LoadedModule& loaded : import_graph(*installation, *tree)) {
      const auto [module, rest] = tree->find(loaded.module);
      if (loaded.is_certain && rest.empty() && module->file != nullptr) needed.insert(module->file->member);
    }
  }
  return needed;
}

std::string name_of(const Member& module) { return parse_module_file(module.path).value_or(ModuleFile()).name; }

}  // namespace

bool has_fallback(const Analysis& analysis, const Member& module) {
  const ImportedNames& hints = analysis.shared<find_imported_names>();
  const std::string name = name_of(module);
  if (name.empty() || hints.imported.contains(name)) return false;
  spend(5 * hints.name_prefixes.size());
  const auto is_start = [&](std::string_view prefix) { return name.starts_with(prefix); };
  return (hints.with_fallback.contains(name) || std::ranges::any_of(hints.name_prefixes, is_start)) &&
         !is_needed_on_import(analysis, module);
}

bool is_needed_on_import(const Analysis& analysis, const Member& module) {
  return analysis.shared<find_needed_on_import>().contains(&module);
}

bool is_imported_by_init(const Analysis& analysis, const Member& module) {
  return analysis.shared<find_imported_names>().imported_by_init.contains(name_of(module));
}

bool is_about_loading(const Analysis& analysis, const Member& member) {
  if (!member.python) return false;
  const PythonSummary& python = *member.python;
  const bool is_telling = base_name(member.path) == "__init__.py" || python.adds_dll_folder || python.opens_library ||
                          python.changes_path || python.names_import_error || python.imports_by_name ||
                          python.uses_rtld_global;
  return is_telling && !is_test_data(analysis, member);
}

std::vector<std::string_view> names_in(const PythonImport& import) {
  std::vector<std::string_view> names = split(import.module, '.');
  names.append_range(import.names);
  return names;
}

}  // namespace wheelgate
