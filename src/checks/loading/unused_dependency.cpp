#include "analysis/bundled.h"
#include "facts/applicability.h"
#include "loader/graph.h"
#include "loader/symbols.h"
#include "model/name.h"

namespace wheelgate {
namespace {

std::optional<SkipReason> unless_conda_with_dependencies(const Context& context) {
  if (!context.package.conda) return not_applicable("not a conda package");
  if (std::optional<SkipReason> skip_reason = unless_something_loads(context)) return skip_reason;
  if (context.alongside.empty()) return skipped("needs --with and the package's dependencies");
  return std::nullopt;
}

// Whether all that it offers at run time is libraries to link: none that is opened by name, and no Python.
bool is_library_package(const Installation& installation, const Package& package) {
  bool has_library = false;
  for (const Member& member : package.members) {
    if (!member.site_path.empty() || is_opened_by_binary(installation.analysis, member.path) ||
        installation.hints.opened.contains(library_stem(member.path)))
      return false;
    const std::string_view folder = folder_name(member.path);
    has_library |= (folder == "lib" || folder == "Library/bin") && !member.binaries.empty() &&
                   member.binaries.front().kind == BinaryKind::library;
  }
  return has_library;
}

std::set<const Node*> forwarded_to(const Installation& installation, const Binary& binary) {
  std::set<const Node*> files;
  for (const Symbol& symbol : binary.exports) {
    if (binary.pe() != nullptr && !symbol.library.empty())
      files.insert_range(installation.layout.named(forwarded_dll(symbol.library)));
  }
  return files;
}

void unused_dependencies(const Context& context, Sink& sink) {
  const LoadGraph& graph = load_graph(context);
  const Installation& installation = *graph.installation;
  const NameSet& implied = context.table<LibrariesTable>().implied;
  std::set<std::string> used;
  for (int object = 0; object < std::ssize(graph.links); ++object) {
    if (!installation.is_own(object)) continue;
    for (const Node* file : forwarded_to(installation, *installation.objects()[object].binary))
      used.insert(normalize_name(file->package->name));
    for (const Link& link : graph.links[object]) {
      used.insert(normalize_name(link.provider));
      if (link.target >= 0) used.insert(normalize_name(installation.objects()[link.target].node->package->name));
    }
  }
  for (const auto& [name, dependency] : installation.dependencies) {
    if (dependency.package == nullptr || !dependency.through.empty() || used.contains(name) || implied.contains(name))
      continue;
    if (!is_library_package(installation, *dependency.package)) continue;
    sink.add(
        {.text = dependency.package->name, .file = "info/index.json", .detail = "none of its libraries is linked"});
  }
}

const RegisterFacts unused_dependency_facts{
    {.name = "unused-dependency",
     .summary = "Each run dependency of a conda package, given with --with, that holds shared libraries of which the "
                "package links none.",
     .reads = Reads::loading,
     .plan = [](const Probe&, const Knowledge&, ScanPlan& plan) { plan.strings.push_back(library_mentions()); },
     .skip = unless_conda_with_dependencies,
     .of_package = unused_dependencies},
};

}  // namespace

}  // namespace wheelgate
