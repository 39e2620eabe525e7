#include "loader/python_hints.h"

#include <algorithm>

#include "base/effort.h"
#include "base/text.h"

namespace wheelgate {
namespace {

// Whether the file's imports tell what importing its package loads, or how the package copes with a failure.
bool is_about_loading(const Node& file, const PythonSummary& python) {
  return file.name == "__init__.py" || python.adds_dll_folder || python.opens_library || python.changes_path ||
         python.names_import_error || python.imports_by_name || python.uses_rtld_global;
}

// The parts of the module's name, and the names that are taken from it.
std::vector<std::string_view> names_in(const PythonImport& import) {
  std::vector<std::string_view> names = split(import.module, '.');
  names.append_range(import.names);
  return names;
}

// The folders that the file could build a path to: each step from where it lies is one of its words.
std::vector<const Node*> spelled_folders(const Node& file, const PythonSummary& python,
                                         const std::vector<const Node*>& candidates) {
  std::set<std::string> words;
  for (const std::string_view literal : python.literals) {
    const std::string path = lower(replace_all(literal, "\\", "/"));
    for (const std::string_view part : split(path, '/')) {
      spend(50);
      if (words.emplace(part).second) spend_on_bytes(32);
    }
  }
  for (const PythonImport& import : python.imports) {
    for (const std::string_view name : names_in(import)) words.insert(lower(name));
  }
  const bool walks = python.walks_folders || words.contains("**");
  std::vector<const Node*> folders;
  for (const Node* candidate : candidates) {
    spend(100);
    if (walks && candidate->is_within(file.parent)) {
      folders.push_back(candidate);
      continue;
    }
    const Node* step = candidate;
    int wildcards = words.contains("*") ? 1 : 0;
    while (!file.is_within(step) && (words.contains(lower(step->name)) || wildcards-- > 0)) step = step->parent;
    if (file.is_within(step)) folders.push_back(candidate);
  }
  return folders;
}

void add_opened(const Node& file, const PythonSummary& python, const std::vector<const Node*>& candidates,
                PythonHints& hints) {
  const bool is_top = file.name == "__init__.py" && std::ranges::count(file.member->site_path, '/') == 1;
  bool names_a_suffix = false;
  for (const std::string_view literal : python.literals) {
    if (literal.contains(' ')) continue;
    const std::string stem = library_stem(literal);
    names_a_suffix |=
        stem.empty() && (literal.contains(".so") || literal.contains(".dll") || literal.contains(".dylib"));
    if (stem.empty()) continue;
    if (hints.opened.insert(stem).second) spend_on_bytes(100 + stem.size());
    if (is_top) hints.opened_on_import.insert(stem);
  }
  if (!names_a_suffix || !(python.lists_folder || python.walks_folders)) return;
  for (const Node* folder : spelled_folders(file, python, candidates)) hints.opened_folders.insert(folder);
}

// "demo.lib._codec{version}" names the modules whose names start with "_codec".
void add_imported_by_name(const PythonSummary& python, PythonHints& hints) {
  constexpr size_t shortest_prefix = 4;
  for (const std::string_view literal : python.literals) {
    const std::string_view dotted = literal.substr(0, literal.find_first_of("{%"));
    const std::string_view name = dotted.substr(dotted.rfind('.') + 1);
    if (literal.contains(' ')) continue;
    spend_on_bytes(16);
    if (dotted == literal && dotted.contains('.')) hints.with_fallback.insert(name);
    if (dotted != literal && name.size() >= shortest_prefix) hints.name_prefixes.insert(name);
  }
}

void add_new(std::vector<const Node*>& folders, const std::vector<const Node*>& more) {
  spend(folders.size() * more.size() / 4);
  for (const Node* folder : more) {
    if (!std::ranges::contains(folders, folder)) folders.push_back(folder);
  }
}

}  // namespace

bool PythonHints::is_optional(std::string_view module) const {
  if (imported.contains(module)) return false;
  spend(5 * name_prefixes.size());
  return with_fallback.contains(module) ||
         std::ranges::any_of(name_prefixes, [&](std::string_view prefix) { return module.starts_with(prefix); });
}

PythonHints read_python_hints(const Layout& layout, const std::set<const Package*>& packages,
                              const std::vector<const Node*>& library_folders, const TestData& test_data) {
  PythonHints hints;
  for (const Node* file : layout.files()) {
    if (!file->member->python || !packages.contains(file->package)) continue;
    const PythonSummary& python = *file->member->python;
    if (!is_about_loading(*file, python) || test_data.holds(*file->package, *file->member)) continue;
    if (python.adds_dll_folder) {
      add_new(hints.dll_folders, spelled_folders(*file, python, library_folders));
      hints.adds_unknown_folders |= !python.finds_own_folder;
    }
    if (python.changes_path) add_new(hints.path_folders, spelled_folders(*file, python, library_folders));
    if (python.opens_library) add_opened(*file, python, library_folders, hints);
    hints.uses_rtld_global |= python.uses_rtld_global;
    if (python.imports_by_name) add_imported_by_name(python, hints);
    for (const PythonImport& import : python.imports) {
      const std::vector<std::string_view> names = names_in(import);
      spend_on_bytes(16 * names.size());
      (import.has_fallback ? hints.with_fallback : hints.imported).insert_range(names);
      if (file->name == "__init__.py") hints.imported_by_init.insert_range(names);
    }
  }
  return hints;
}

std::string library_stem(std::string_view name) {
  name.remove_prefix(name.find_last_of("/\\") + 1);
  if (name.starts_with("lib")) name.remove_prefix(3);
  return lower(name.substr(0, name.find_first_of(".*{%")));
}

}  // namespace wheelgate
