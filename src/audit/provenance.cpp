#include "audit/provenance.h"

#include "audit/sbom.h"
#include "base/files.h"
#include "base/json.h"
#include "base/text.h"
#include "package/system_packages.h"

namespace wheelgate {
namespace {

// A distribution's release tells a scanner which fixes a library has, and the library's own version does not.
void add_system_package(Sbom& sbom, SbomNode package, const std::string& member) {
  auto node = std::ranges::find(sbom, package.purl, &SbomNode::purl);
  if (node == sbom.end()) {
    package.id = text("system-{}", sbom.size());
    node = sbom.insert(node, std::move(package));
  }
  node->locations.insert(member);
  for (SbomNode& file : sbom) {
    if (file.type == SbomNode::Type::file && file.name == member) file.contains.insert(node - sbom.begin());
  }
}

// Only the SBOM of an earlier repair knows where that repair took its libraries from.
void keep_earlier_packages(Sbom& sbom, const Package& package, std::string_view earlier) {
  const Tree document = parse_json(earlier);
  for (const Tree& entry : document["components"].items()) {
    if (!entry["bom-ref"].string().starts_with("system-")) continue;
    SbomNode node{.name = entry["name"].string(),
                  .version = entry["version"] ? entry["version"].string() : "",
                  .purl = entry["purl"] ? entry["purl"].string() : ""};
    for (const Tree& license : entry["licenses"].items()) node.license_label = license["license"]["name"].string();
    for (const Tree& occurrence : entry["evidence"]["occurrences"].items()) {
      const std::string& member = occurrence["location"].string();
      if (package.find(member) != nullptr) add_system_package(sbom, node, member);
    }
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
  if (package.find(sbom_path) != nullptr) keep_earlier_packages(sbom, package, writer.old_content(sbom_path));
  for (const PlannedBinary& binary : plan.binaries) {
    const auto owner = owners.find(binary.source);
    if (!binary.is_bundled || owner == owners.end()) continue;
    const SystemPackage& from = owner->second;
    add_system_package(sbom,
                       {.name = from.name,
                        .version = from.version,
                        .license_label = from.license,
                        .purl = package_url(from.ecosystem, from.name, from.version)},
                       binary.path);
    const std::string folder = text("{}/licenses/bundled/{}", dist_info, base_name(from.name));
    for (const std::string& path : from.license_files) writer.put(join_path(folder, base_name(path)), read_file(path));
  }
  writer.put(sbom_path, render_cyclonedx(sbom));
}

}  // namespace wheelgate
