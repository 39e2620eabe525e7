#include "loader/python_hints.h"

#include <algorithm>
#include <array>

#include "base/effort.h"
#include "base/search.h"
#include "base/text.h"
#include "loader/python_outline.h"

namespace wheelgate {
namespace {

using Words = std::span<const std::string_view>;
using namespace std::string_view_literals;

constexpr std::array folder_calls = {"add_dll_directory"sv, "AddDllDirectory"sv, "SetDllDirectory"sv};
constexpr std::array opening_calls = {"CDLL"sv,     "WinDLL"sv, "LoadLibrary"sv,
                                      "load_lib"sv, "dlopen"sv, "load_nvidia_dynamic_lib"sv};
constexpr std::array other_needles = {"ImportError"sv, "import_module"sv, "RTLD_GLOBAL"sv, "\"PATH\""sv, "'PATH'"sv};
constexpr std::array needles = {Words(folder_calls), Words(opening_calls), Words(other_needles)};
constexpr std::array listing_calls = {"glob"sv, "iglob"sv, "listdir"sv, "iterdir"sv, "scandir"sv};
constexpr std::array walking_calls = {"walk"sv, "rglob"sv};
constexpr std::array self_references = {"__file__"sv, "__path__"sv};
constexpr std::array other_names = {"environ"sv, "RTLD_GLOBAL"sv, "import_module"sv};

// Other rules may have kept more texts, which must not change what these ones find.
bool was_asked_for(const Node& file) {
  if (!file.name.ends_with(".py")) return false;
  const auto holds = [&](std::string_view needle) { return has_needle(*file.member->text, needle); };
  return (file.name == "__init__.py" && holds("import")) ||
         std::ranges::any_of(needles, [&](Words words) { return std::ranges::any_of(words, holds); });
}

bool is_telling(std::string_view name) {
  if (name.size() < "glob"sv.size()) return false;
  const auto is_part = [&](std::string_view call) { return name.size() >= call.size() && name.contains(call); };
  const auto is_among = [&](Words words) { return std::ranges::contains(words, name); };
  return is_among(other_names) || is_among(listing_calls) || is_among(walking_calls) || is_among(self_references) ||
         std::ranges::any_of(opening_calls, is_part) || std::ranges::any_of(folder_calls, is_part);
}

// Also finds LoadLibraryExW by "LoadLibrary".
bool calls(const PythonOutline& outline, Words parts) {
  return std::ranges::any_of(outline.names, [&](std::string_view name) {
    return std::ranges::any_of(parts, [&](std::string_view part) { return name.contains(part); });
  });
}

bool uses(const PythonOutline& outline, Words names) {
  return std::ranges::any_of(names, [&](std::string_view name) { return outline.names.contains(name); });
}

// The folders that the file could build a path to: each step from where it lies is one of its words.
std::vector<const Node*> spelled_folders(const Node& file, const PythonOutline& outline,
                                         const std::vector<const Node*>& candidates) {
  std::set<std::string> words;
  for (const std::string_view literal : outline.literals) {
    const std::string path = lower(replace_all(literal, "\\", "/"));
    for (const std::string_view part : split(path, '/')) {
      spend(50);
      if (words.emplace(part).second) spend_on_bytes(32);
    }
  }
  for (const std::string_view name : outline.imports) words.insert(lower(name));
  for (const std::string_view name : outline.guarded_imports) words.insert(lower(name));
  const bool walks = uses(outline, walking_calls) || words.contains("**");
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

void add_opened(const Node& file, const PythonOutline& outline, const std::vector<const Node*>& candidates,
                PythonHints& hints) {
  const bool is_top = file.name == "__init__.py" && std::ranges::count(file.member->site_path, '/') == 1;
  bool names_a_suffix = false;
  for (const std::string_view literal : outline.literals) {
    if (literal.contains(' ')) continue;
    const std::string stem = library_stem(literal);
    names_a_suffix |=
        stem.empty() && (literal.contains(".so") || literal.contains(".dll") || literal.contains(".dylib"));
    if (stem.empty()) continue;
    if (hints.opened.insert(stem).second) spend_on_bytes(100 + stem.size());
    if (is_top) hints.opened_on_import.insert(stem);
  }
  if (!names_a_suffix || !(uses(outline, listing_calls) || uses(outline, walking_calls))) return;
  for (const Node* folder : spelled_folders(file, outline, candidates)) hints.opened_folders.insert(folder);
}

// "demo.lib._codec{version}" names the modules whose names start with "_codec".
void add_imported_by_name(const PythonOutline& outline, PythonHints& hints) {
  constexpr size_t shortest_prefix = 4;
  for (const std::string_view literal : outline.literals) {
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

void plan_python_hints(ScanPlan& plan) {
  Probe sources{Filter({"**/*.py"}, GlobMode::path)};
  for (const Words words : needles) {
    for (const std::string_view word : words) sources.patterns.emplace_back(text("*{}*", word));
  }
  plan.texts.push_back(std::move(sources));
  plan.texts.push_back({Filter({"**/__init__.py"}, GlobMode::path), {Pattern("*import*")}});
}

PythonHints read_python_hints(const Layout& layout, const std::set<const Package*>& packages,
                              const std::vector<const Node*>& library_folders) {
  PythonHints hints;
  for (const Node* file : layout.files()) {
    if (!file->member->text || !packages.contains(file->package)) continue;
    if (is_test_data(file->member->path) || !was_asked_for(*file)) continue;
    const PythonOutline outline = outline_python(*file->member->text, is_telling);
    if (calls(outline, folder_calls)) {
      add_new(hints.dll_folders, spelled_folders(*file, outline, library_folders));
      hints.adds_unknown_folders |= !uses(outline, self_references);
    }
    if (outline.names.contains("environ") && std::ranges::contains(outline.literals, "PATH")) {
      add_new(hints.path_folders, spelled_folders(*file, outline, library_folders));
    }
    if (calls(outline, opening_calls)) add_opened(*file, outline, library_folders, hints);
    hints.uses_rtld_global |= outline.names.contains("RTLD_GLOBAL");
    if (outline.names.contains("import_module")) add_imported_by_name(outline, hints);
    hints.imported.insert(outline.imports.begin(), outline.imports.end());
    hints.with_fallback.insert(outline.guarded_imports.begin(), outline.guarded_imports.end());
    if (file->name != "__init__.py") continue;
    hints.imported_by_init.insert(outline.imports.begin(), outline.imports.end());
    hints.imported_by_init.insert(outline.guarded_imports.begin(), outline.guarded_imports.end());
  }
  return hints;
}

std::string library_stem(std::string_view name) {
  name.remove_prefix(name.find_last_of("/\\") + 1);
  if (name.starts_with("lib")) name.remove_prefix(3);
  return lower(name.substr(0, name.find_first_of(".*{%")));
}

bool is_test_data(std::string_view path) {
  static constexpr std::array names = {"test"sv,      "tests"sv,   "_tests"sv,   "testdata"sv, "test_data"sv,
                                       "testsuite"sv, "example"sv, "examples"sv, "samples"sv,  "fixtures"sv};
  return std::ranges::any_of(split(folder_name(path), '/'),
                             [](std::string_view part) { return std::ranges::contains(names, part); });
}

}  // namespace wheelgate
