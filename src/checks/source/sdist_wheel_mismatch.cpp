// Compares the packages in a release's wheels with the same folders in its sdist. A wheel may leave out what is meant
// for another platform, so the wheels are taken together.

#include "base/effort.h"
#include "checks/source/listing.h"
#include "knowledge/sources.h"

namespace wheelgate {
namespace {

// For each top-level name of the wheels, the sdist's folder that holds most of its modules, such as "demo-1.0/src/".
using Roots = std::map<std::string_view, std::string_view>;

std::string_view top_of(std::string_view path) { return path.substr(0, path.find('/')); }

Roots find_roots(const Paths& sources, const Paths& built) {
  std::map<std::string_view, std::map<std::string_view, size_t>> counts;
  for (const std::string_view path : sources) {
    if (!path.ends_with(".py")) continue;
    for (size_t start = path.find('/') + 1; start != 0; start = path.find('/', start) + 1) {
      spend(100 + path.size());
      if (path.substr(0, start).ends_with("/build/")) break;
      if (built.contains(path.substr(start))) ++counts[top_of(path.substr(start))][path.substr(0, start)];
    }
  }
  Roots roots;
  for (const auto& [top, folders] : counts) {
    const auto merit = [](const auto& folder) { return std::pair(folder.second, -std::ssize(folder.first)); };
    roots[top] = std::ranges::max_element(folders, {}, merit)->first;
  }
  return roots;
}

void add_lost(const ReleaseContext& release, const Paths& sources, const Paths& built, const Roots& roots, Sink& sink) {
  std::map<std::string_view, size_t> folders;
  std::set<std::string_view> unbuilt;  // the folders of extension modules, which a build may leave out by choice
  for (const auto& [top, root] : roots) {
    const std::string prefix = text("{}{}/", root, top);
    for (auto source = sources.lower_bound(prefix); source != sources.end() && source->starts_with(prefix); ++source) {
      const std::string_view path = std::string_view(*source).substr(root.size());
      if (find_match(release.table<SourcesTable>().compiled, path) != nullptr) unbuilt.insert(folder_name(path));
      if (built.contains(path) || !is_payload(release, path)) continue;
      if (const std::string_view folder = absent_folder(path, built); !folder.empty()) {
        ++folders[folder];
      } else if (!path.ends_with(".py") && !has_prefix(built, text("{}/{}.", folder_name(path), stem_of(path)))) {
        sink.add({.text = std::string(path), .attributes = {{"only", "sdist"}}, .detail = "is in no wheel"});
      }
    }
  }
  for (const auto& [folder, count] : folders) {
    // The folder may have been compiled into one module of the same name.
    if (unbuilt.contains(folder_name(folder)) || has_prefix(built, text("{}.", folder_name(folder)))) continue;
    sink.add({.text = std::string(folder),
              .attributes = {{"only", "sdist"}},
              .detail = text("has {} in the sdist, and is in no wheel", count_of(count, "file"))});
  }
}

void add_stale(const ReleaseContext& release, const Paths& sources, const Paths& built, const Roots& roots,
               Sink& sink) {
  const auto& table = release.table<SourcesTable>();
  Paths installed;
  for (const std::string& path : built) {
    if (const auto root = roots.find(top_of(path)); root != roots.end())
      installed.insert(text("{}{}", root->second, path));
  }
  // A build may copy or generate a module from any other file of that name, or reach it through a link of that name.
  std::set<std::string_view> origins;
  for (const std::string_view source : sources) {
    const std::string_view path = source.substr(source.find('/') + 1);
    if (find_match(table.generators, path) != nullptr) return;
    if (!installed.contains(source) && !path.starts_with("build/") && !top_of(path).starts_with("test"))
      origins.insert(path.contains('.') ? stem_of(path) : path);
    if (!base_name(path).contains('.')) origins.insert(base_name(path));
  }
  for (const std::string& path : built) {
    if (!path.ends_with(".py") || top_of(path).ends_with(".data") || !is_payload(release, path)) continue;
    const auto root = roots.find(top_of(path));
    if (root != roots.end() && sources.contains(text("{}{}", root->second, path))) continue;
    const auto is_origin = [&](std::string_view part) { return origins.contains(stem_of(part)); };
    if (stem_of(path) == "__init__" || find_match(table.generated, base_name(path)) != nullptr || is_origin(path))
      continue;
    const std::string whole = root == roots.end() ? "" : text("{}{}", root->second, path);
    const std::string_view folder = absent_folder(whole, sources);
    if (!folder.empty() && is_origin(folder_name(folder))) continue;
    sink.add(
        {.text = path, .attributes = {{"only", "wheel"}}, .detail = "is in a wheel and has no source in the sdist"});
  }
}

std::optional<SkipReason> differences(const ReleaseContext& release, Sink& sink) {
  Paths sources;
  Paths built;
  for (const ReleasePackage& package : release.packages) {
    (package.identity.format == PackageFormat::sdist ? sources : built).merge(files_of(package));
  }
  if (sources.empty() || built.empty()) return not_applicable("no sdist and wheel to compare");
  const Roots roots = find_roots(sources, built);
  if (roots.empty()) return not_applicable("the sdist has none of the wheels' modules under the same path");
  add_lost(release, sources, built, roots, sink);
  add_stale(release, sources, built, roots, sink);
  return std::nullopt;
}

const RegisterFacts sdist_wheel_mismatch_facts{
    {.name = "sdist-wheel-difference",
     .summary = "Each subpackage, data file or py.typed that a package has in the sdist and in no wheel, and each "
                "module of a wheel that has no source in the sdist. `only` is sdist or wheel.",
     .type = ValueType::path,
     .attributes = {"only"},
     .uses = {"path"},
     .needs_sdist = true,
     .of_release = differences},
};

}  // namespace
}  // namespace wheelgate
