#include "imports/package_imports.h"

#include <algorithm>
#include <map>

#include "analysis/entry_points.h"
#include "analysis/test_data.h"
#include "base/text.h"
#include "imports/claims.h"
#include "imports/source_layout.h"
#include "imports/walk.h"
#include "model/name.h"

namespace wheelgate {
namespace {

bool has_own_modules(const ModuleTree& tree) {
  return std::ranges::any_of(
      tree.all(), [](const Module& module) { return module.kind != Module::Kind::folder && module.is_audited(); });
}

// The package's files, by the folder that they are installed under.
std::map<std::string_view, PythonInstallation> sort_into_folders(const Package& package) {
  std::map<std::string_view, PythonInstallation> folders;
  if (package.format != PackageFormat::environment) folders[""].project = normalize_name(package.name);
  if (package.format == PackageFormat::sdist) {
    folders[""].is_source = true;
    add_source_files(package, folders[""]);
  }
  for (const Member& member : package.members) {
    if (member.site_path.empty()) continue;
    const bool is_environment = package.format == PackageFormat::environment;
    const size_t length = is_environment ? member.path.size() - member.site_path.size() : 0;
    PythonInstallation& installation = folders[std::string_view(member.path).substr(0, length)];
    installation.is_environment = is_environment;
    installation.files.push_back({member.site_path, &member});
  }
  return folders;
}

std::vector<InstalledModules> find_installed_modules(const Analysis& analysis) {
  std::vector<InstalledModules> found;
  if (!has_import_model(analysis.package)) return found;
  const Filter& not_imported = analysis.table<ImportNamesTable>().not_imported;
  const std::vector<EntryPoint> entry_points = entry_points_of(analysis.package);
  for (auto& [folder, installation] : sort_into_folders(analysis.package)) {
    for (InstalledFile& file : installation.files)
      file.is_test =
          file.path.ends_with(".py") && (is_named_as_test(analysis, *file.member) || not_imported.matches(file.path));
    for (const EntryPoint& entry : entry_points) {
      if (entry.module.empty() || !entry.group || (entry.is_command() && entry.attribute.empty())) continue;
      installation.entry_points.push_back(
          {*entry.group, entry.name, entry.module, entry.attribute, entry.file, entry.is_command()});
    }
    add_claims(analysis, installation);
    auto kept = std::make_unique<const PythonInstallation>(std::move(installation));
    auto tree = std::make_unique<const ModuleTree>(kept->files);
    if (has_own_modules(*tree) || (!kept->is_source && !kept->entry_points.empty()))
      found.push_back({std::move(kept), std::move(tree)});
  }
  return found;
}

std::vector<std::pair<PythonTargets, ImportFault>> find_import_faults(const Analysis& analysis) {
  std::vector<std::pair<PythonTargets, ImportFault>> faults;
  for (const auto& [installation, tree] : installed_modules_of(analysis)) {
    ImportWalk walk(*installation, *tree, analysis.table<PythonModulesTable>(), analysis.table<ImportNamesTable>());
    for (ImportFault& fault : std::move(walk).find_faults())
      faults.emplace_back(installation->targets, std::move(fault));
  }
  return faults;
}

}  // namespace

bool has_import_model(const Package& package) {
  using enum PackageFormat;
  return package.format == wheel || package.format == conda || package.format == sdist || package.format == environment;
}

const std::vector<InstalledModules>& installed_modules_of(const Analysis& analysis) {
  return analysis.shared<find_installed_modules>();
}

const std::vector<std::pair<PythonTargets, ImportFault>>& import_faults_of(const Analysis& analysis) {
  return analysis.shared<find_import_faults>();
}

}  // namespace wheelgate
