// Extension modules are told by their names alone, which every snapshot holds.

#include "checks/source/listing.h"
#include "knowledge/contents.h"
#include "model/module_file.h"

namespace wheelgate {
namespace {

// The files by module, such as "demo/_core".
std::map<std::string, std::string> extensions_of(const ChangeContext& change, const ReleasePackage& package) {
  std::map<std::string, std::string> modules;
  for (const std::string& path : files_of(package)) {
    const bool is_bare = base_name(path) == text("{}.so", stem_of(path)) && !stem_of(path).starts_with("lib") &&
                         !stem_of(path).contains('-');
    if (!has_module_suffix(path) && !is_bare) continue;
    if (find_match(change.after.table<ContentsTable>().sample_paths, path) != nullptr) continue;
    const std::string stable = stable_path(path, package.identity);
    modules[stable.substr(0, stable.size() - base_name(stable).size() + stem_of(stable).size())] = path;
  }
  return modules;
}

Paths python_files(const ReleasePackage& package) {
  Paths files;
  for (const std::string& path : files_of(package)) {
    if (path.ends_with(".py") || path.ends_with(".pyi")) files.insert(stable_path(path, package.identity));
  }
  return files;
}

void add_lost_modules(const ChangeContext& change, const ReleasePackage& before, const ReleasePackage& after,
                      Sink& sink) {
  auto lost = extensions_of(change, before);
  std::multiset<std::string, std::less<>> gained;
  const auto kept = extensions_of(change, after);
  for (const auto& [module, path] : kept) {
    if (lost.erase(module) == 0) gained.emplace(base_name(module));
  }
  std::erase_if(lost, [&](const auto& entry) { return !gained.extract(std::string(base_name(entry.first))).empty(); });
  // Modules that give way to as many others were renamed.
  if (lost.size() <= gained.size()) return;
  const Paths old_sources = python_files(before);
  const Paths sources = python_files(after);
  const auto is_gone = [&](const std::string& file) { return old_sources.contains(file) && !sources.contains(file); };
  for (const auto& [module, path] : lost) {
    // A module that went with its source or its stub, while others are still built, was removed on purpose.
    if (!kept.empty() && (is_gone(module + ".py") || is_gone(module + ".pyi"))) continue;
    const bool has_source =
        sources.contains(module + ".py") || sources.contains(module + "/__init__.py") || module.ends_with("__mypyc");
    sink.add({.text = path,
              .mitigation = first_of({only_if(has_source, Mitigation::has_source),
                                      only_if(!has_module_suffix(path), Mitigation::not_a_module)}),
              .detail = text("is not in {}", after.identity.file)});
  }
}

// "cp", "pp", or "py" for a wheel that is for any Python.
std::string implementation_of(const Identity& identity) {
  return identity.pythons.empty() ? "" : identity.pythons.front().substr(0, 2);
}

std::optional<SkipReason> lost_modules(const ChangeContext& change, Sink& sink) {
  for (const auto& [before, after] : change.pairs) {
    // A first pure or PyPy wheel beside the usual ones is paired with an old wheel that it does not replace.
    const std::string implementation = implementation_of(before->identity);
    const bool is_addition = implementation_of(after->identity) != implementation &&
                             std::ranges::any_of(change.after.packages, [&](const ReleasePackage& other) {
                               return implementation_of(other.identity) == implementation;
                             });
    if (!is_addition) add_lost_modules(change, *before, *after, sink);
  }
  return std::nullopt;
}

const RegisterFacts lost_extension_module_facts{
    {.name = "lost-extension-module",
     .summary = "For `diff`: each extension module of the old package that the new one lacks, unless it has moved or "
                "was renamed. `harm` is possible if Python source takes its place, or if it may be a plain library.",
     .type = ValueType::path,
     .attributes = {"harm"},
     .uses = {"path"},
     .of_change = lost_modules},
};

}  // namespace
}  // namespace wheelgate
