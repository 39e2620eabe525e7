#include "analysis/optional_imports.h"

#include <algorithm>
#include <set>

#include "analysis/test_data.h"
#include "base/effort.h"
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

ImportedNames find_imported_names(const Analysis& analysis) {
  ImportedNames hints;
  for (const Member& member : analysis.package.members) {
    if (!is_about_loading(analysis, member)) continue;
    if (member.python->imports_by_name) add_imported_by_name(*member.python, hints);
    for (const PythonImport& import : member.python->imports) {
      const std::vector<std::string_view> names = names_in(import);
      (import.has_fallback ? hints.with_fallback : hints.imported).insert_range(names);
      if (base_name(member.path) == "__init__.py") hints.imported_by_init.insert_range(names);
    }
  }
  return hints;
}

std::string name_of(const Member& module) { return parse_module_file(module.path).value_or(ModuleFile()).name; }

}  // namespace

bool has_fallback(const Analysis& analysis, const Member& module) {
  const ImportedNames& hints = analysis.shared<find_imported_names>();
  const std::string name = name_of(module);
  if (name.empty() || hints.imported.contains(name)) return false;
  spend(5 * hints.name_prefixes.size());
  return hints.with_fallback.contains(name) ||
         std::ranges::any_of(hints.name_prefixes, [&](std::string_view prefix) { return name.starts_with(prefix); });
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
