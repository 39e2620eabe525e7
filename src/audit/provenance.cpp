#include "audit/provenance.h"

#include "audit/sbom.h"
#include "base/files.h"
#include "base/text.h"
#include "package/system_packages.h"

namespace wheelgate {
namespace {

// A distribution's release tells a scanner which fixes a library has, and the library's own version does not.
void add_system_package(Sbom& sbom, const SystemPackage& package, const std::string& member) {
  const std::string purl = package_url(package.ecosystem, package.name, package.version);
  auto node = std::ranges::find(sbom, purl, &SbomNode::purl);
  if (node == sbom.end()) {
    node = sbom.insert(node, {.id = text("system-{}", sbom.size()),
                              .name = package.name,
                              .version = package.version,
                              .license_label = package.license,
                              .purl = purl});
  }
  node->locations.insert(member);
  for (SbomNode& file : sbom) {
    if (file.type == SbomNode::Type::file && file.name == member) file.contains.insert(node - sbom.begin());
  }
}

}  // namespace

void add_provenance(WheelWriter& writer, const RepairPlan& plan, const std::string& sysroot, const Policy& policy,
                    const Redactor& redactor) {
  const Package& package = writer.package();
  const std::string dist_info = package.wheel ? package.wheel->dist_info : "";
  const std::string sbom_path = dist_info + "/sboms/wheelgate.cdx.json";
  // That of an earlier repair still holds, and knows that repair's build machine.
  if (plan.binaries.empty() && package.find(sbom_path) != nullptr) return;

  std::vector<std::string> libraries;
  for (const PlannedBinary& binary : plan.binaries) {
    if (binary.is_bundled) libraries.push_back(binary.source);
  }
  const std::map<std::string, SystemPackage> owners = find_system_packages(libraries, sysroot);
  Sbom sbom = sbom_of(package, policy, redactor);
  for (const PlannedBinary& binary : plan.binaries) {
    const auto owner = owners.find(binary.source);
    if (!binary.is_bundled || owner == owners.end()) continue;
    add_system_package(sbom, owner->second, binary.path);
    const std::string folder = text("{}/licenses/bundled/{}", dist_info, base_name(owner->second.name));
    for (const std::string& path : owner->second.license_files)
      writer.put(join_path(folder, base_name(path)), read_file(path));
  }
  writer.put(sbom_path, render_cyclonedx(sbom));
}

}  // namespace wheelgate
