#include "loader/python_hints.h"

#include <algorithm>

#include "base/effort.h"
#include "imports/optional_imports.h"
#include "loader/search_environment.h"

namespace wheelgate {
namespace {

// The folders that the file could build a path to: each step from where it lies is one of its words.
std::vector<const Node*> spelled_folders(const Node& file, const PythonSummary& python,
                                         const std::vector<const Node*>& candidates) {
  std::set<std::string> words;
  for (const std::string_view literal : python.literals) {
    const std::string path = lower(replace_all(literal, "\\", "/"));
    for (const std::string_view part : split(path, '/')) words.emplace(part);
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
  const bool has_no_handler = std::ranges::any_of(python.uses, [](const PythonUse& use) {
    const bool opens = use.target.starts_with("ctypes.") &&
                       (use.target.contains("DLL") || use.target.contains("LoadLibrary") || use.target.contains("dll"));
    return use.kind == PythonUse::Kind::call && opens && use.guard.in_try == 0 &&
           use.guard.function == PythonGuard::import_time;
  });
  bool names_a_suffix = false;
  for (const std::string_view literal : python.literals) {
    if (literal.contains(' ')) continue;
    const std::string stem = library_stem(literal);
    names_a_suffix |=
        stem.empty() && (literal.contains(".so") || literal.contains(".dll") || literal.contains(".dylib"));
    if (stem.empty()) continue;
    hints.opened.insert(stem);
    if (has_no_handler) hints.opened_without_handler.insert(stem);
    if (is_top) hints.opened_on_import.insert(stem);
  }
  if (!names_a_suffix || !(python.lists_folder || python.walks_folders)) return;
  for (const Node* folder : spelled_folders(file, python, candidates)) hints.opened_folders.insert(folder);
}

void add_new(std::vector<const Node*>& folders, const std::vector<const Node*>& more) {
  spend(folders.size() * more.size() / 4);
  for (const Node* folder : more) {
    if (!std::ranges::contains(folders, folder)) folders.push_back(folder);
  }
}

}  // namespace

PythonHints read_python_hints(const Analysis& analysis, const Layout& layout, const std::set<const Package*>& packages,
                              const std::vector<const Node*>& library_folders) {
  PythonHints hints;
  for (const Node* file : layout.files()) {
    if (!packages.contains(file->package) || !is_about_loading(analysis.of(*file->package), *file->member)) continue;
    const PythonSummary& python = *file->member->python;

    if (python.adds_dll_folder) {
      add_new(hints.dll_folders, spelled_folders(*file, python, library_folders));
      hints.adds_unknown_folders |= !python.finds_own_folder;
    }
    if (python.changes_path) add_new(hints.path_folders, spelled_folders(*file, python, library_folders));
    if (python.opens_library) add_opened(*file, python, library_folders, hints);
    hints.uses_rtld_global |= python.uses_rtld_global;
  }
  return hints;
}

std::string library_stem(std::string_view name) {
  name.remove_prefix(name.find_last_of("/\\") + 1);
  if (name.starts_with("lib")) name.remove_prefix(3);
  return lower(name.substr(0, name.find_first_of(".*{%")));
}

}  // namespace wheelgate
