#include "analysis/distributions.h"
#include "analysis/markers.h"
#include "base/effort.h"
#include "facts/applicability.h"
#include "model/match_spec.h"
#include "model/try_parse.h"

namespace wheelgate {
namespace {

using ByName = std::multimap<std::string, const Distribution*>;

ByName index_by_name(const Context& context) {
  ByName index;
  for (const Distribution& distribution : context.package.distributions)
    index.emplace(normalize_name(distribution.name), &distribution);
  return index;
}

// The virtual environment that holds a site-packages folder, if any.
const Member* venv_of(const Package& package, std::string_view root) {
  for (std::string_view folder = root; !folder.empty();) {
    folder = folder_name(folder);
    if (const Member* settings = package.find(join_path(folder, "pyvenv.cfg"))) return settings;
  }
  return nullptr;
}

bool sees_system_packages(const Member* venv) {
  static const Pattern included(R"(re:(?im)^\s*include-system-site-packages\s*=\s*true)");
  return venv != nullptr && venv->text && included.matches(*venv->text);
}

// Python has several folders on its path. Any other folder is taken to be among them, unless it belongs to another
// virtual environment or another version of Python.
bool may_see(const Context& context, const Distribution& requirer, const Distribution& other) {
  const Member* own = venv_of(context.package, requirer.root);
  const Member* others = venv_of(context.package, other.root);
  if (own != nullptr && others != own && (others != nullptr || !sees_system_packages(own))) return false;
  // The system's Python sees no virtual environment. A folder that is no site-packages may be on any Python's path.
  if (own == nullptr && others != nullptr && requirer.root.ends_with("-packages/")) return false;
  const std::string version = marker_environment(context, requirer)["python_version"];
  const std::string other_version = marker_environment(context, other)["python_version"];
  return version.empty() || other_version.empty() || version == other_version;
}

// The distribution of that name which the requirer would get.
const Distribution* installed_for(const Context& context, const Distribution& requirer, std::string_view name) {
  const Distribution* found = nullptr;
  const auto [first, last] = context.shared<index_by_name>().equal_range(normalize_name(name));
  for (const auto& [key, candidate] : std::ranges::subrange(first, last)) {
    spend(20);
    if (candidate->is_conda != requirer.is_conda) continue;
    if (candidate->root == requirer.root) return candidate;
    if (!requirer.is_conda && may_see(context, requirer, *candidate)) found = candidate;
  }
  return found;
}

void add(Sink& sink, const Distribution& requirer, std::string requirement, const Distribution* found,
         std::optional<Mitigation> mitigation) {
  sink.add({.text = std::move(requirement),
            .file = requirer.record,
            .mitigation = mitigation,
            .attributes = {{"installed", found != nullptr ? found->version : ""}},
            .detail = text("{} requires it, and {} is installed", requirer.title(),
                           found != nullptr ? found->title() : "none")});
}

void check_python_project(const Context& context, const Distribution& requirer, Sink& sink) {
  if (requirer.requirements.empty()) return;
  const std::array environment{marker_environment(context, requirer)};
  // A conda package has requirements of its own, which often differ from those in the METADATA that it holds.
  const bool is_condas = owner_of(context, requirer.record)->is_conda;
  for (const std::string& line : requirer.requirements) {
    auto requirement = try_parse(parse_requirement, line);
    if (!requirement || applies(*requirement, environment, "") != Applies::always) continue;
    const Distribution* found = installed_for(context, requirer, requirement->name);
    const std::optional<Version> version = found != nullptr ? parse_version(found->version) : std::nullopt;
    if (found != nullptr && (!version || requirement->specifiers.contains(*version))) continue;
    const bool may_be_elsewhere =
        found != nullptr ? found->root != requirer.root : sees_system_packages(context.package.find("pyvenv.cfg"));
    add(sink, requirer, requirement->name + to_string(requirement->specifiers), found,
        first_of(
            {only_if(is_condas, Mitigation::other_installer), only_if(may_be_elsewhere, Mitigation::other_folder)}));
  }
}

void check_conda_package(const Context& context, const Distribution& requirer, Sink& sink) {
  for (const auto* lines : {&requirer.requirements, &requirer.constraints}) {
    for (const std::string& line : *lines) {
      const auto spec = try_parse(parse_match_spec, line);
      if (!spec || spec->name.starts_with("__") || !spec->condition.empty()) continue;
      const Distribution* found = installed_for(context, requirer, spec->name);
      // Clients add pip to what Python depends on, and leave it out when they are told to.
      const bool is_needed = lines == &requirer.requirements && (requirer.name != "python" || spec->name != "pip");
      if (found != nullptr ? !spec->admits(found->version) : is_needed) add(sink, requirer, line, found, std::nullopt);
    }
  }
}

void missing_dependencies(const Context& context, Sink& sink) {
  for (const Distribution& distribution : context.package.distributions)
    (distribution.is_conda ? check_conda_package : check_python_project)(context, distribution, sink);
}

const RegisterFacts missing_dependency_facts{
    {.name = "missing-dependency",
     .summary = "Each requirement of an installed distribution that its environment or image does not meet. "
                "`installed` is the version that is there, if any.",
     .attributes = {"harm", "installed"},
     .reads = Reads::contents,
     .plan = [](const Probe&, const Knowledge&,
                ScanPlan& plan) { plan.texts.push_back({Filter({"**/pyvenv.cfg"}, GlobMode::path)}); },
     .skip = unless_it_has_distributions,
     .of_package = missing_dependencies},
};

}  // namespace

}  // namespace wheelgate
