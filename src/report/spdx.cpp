// SPDX 2.3. A binary is a package whose purpose is FILE, because SPDX's own files must have a SHA-1.

#include <chrono>

#include "base/text.h"
#include "policy/embedded.h"
#include "report/sbom.h"

namespace wheelgate {
namespace {

std::string time_stamp(uint64_t since_1970) {
  using namespace std::chrono;
  const year_month_day date{sys_days(days(since_1970 / 86400))};
  return text("{:04}-{:02}-{:02}T{:02}:{:02}:{:02}Z", int{date.year()}, unsigned{date.month()}, unsigned{date.day()},
              since_1970 / 3600 % 24, since_1970 / 60 % 60, since_1970 % 60);
}

std::string id_of(const SbomNode& node) { return "SPDXRef-" + node.id; }

Tree reference(const char* category, const char* type, const std::string& locator) {
  return Tree::table({{"referenceCategory", category}, {"referenceType", type}, {"referenceLocator", locator}});
}

Tree package_of(const SbomNode& node) {
  constexpr std::array purposes{"LIBRARY", "APPLICATION", "CONTAINER", "FILE"};
  Tree tree = Tree::table({{"SPDXID", id_of(node)},
                           {"name", node.name},
                           {"primaryPackagePurpose", purposes.at(static_cast<size_t>(node.type))},
                           {"downloadLocation", "NOASSERTION"},
                           {"filesAnalyzed", false},
                           {"licenseDeclared", node.license.empty() ? "NOASSERTION" : node.license}});
  if (!node.version.empty()) tree.add("versionInfo", node.version);
  if (node.license.empty() && !node.license_label.empty()) tree.add("licenseComments", node.license_label);
  if (!node.sha256.empty()) {
    Tree checksums = Tree::list();
    checksums.push(Tree::table({{"algorithm", "SHA256"}, {"checksumValue", node.sha256}}));
    tree.add("checksums", std::move(checksums));
  }
  Tree references = Tree::list();
  if (!node.purl.empty()) references.push(reference("PACKAGE-MANAGER", "purl", node.purl));
  if (!node.cpe.empty()) references.push(reference("SECURITY", "cpe23Type", node.cpe));
  if (!references.items().empty()) tree.add("externalRefs", std::move(references));
  std::vector<std::string> remarks;
  remarks.reserve(node.remarks.size());
  for (const auto& [name, value] : node.remarks) remarks.push_back(text("{}: {}", name, value));
  if (!remarks.empty()) tree.add("comment", join(remarks, "\n"));
  return tree;
}

Tree relationship(const std::string& from, const char* type, const SbomNode& to) {
  return Tree::table({{"spdxElementId", from}, {"relationshipType", type}, {"relatedSpdxElement", id_of(to)}});
}

// Each licence that is not on SPDX's list must be declared.
Tree other_licenses(const Sbom& sbom) {
  static const Pattern own(R"(re:(LicenseRef-[A-Za-z\d.-]+))");
  std::set<std::string> ids;
  for (const SbomNode& node : sbom) {
    for (const std::vector<std::string>& found : own.captures(node.license)) ids.insert(found[0]);
  }
  Tree licenses = Tree::list();
  for (const std::string& id : ids)
    licenses.push(
        Tree::table({{"licenseId", id}, {"name", "NOASSERTION"}, {"extractedText", "The text was not extracted."}}));
  return licenses;
}

}  // namespace

std::string render_spdx(const Sbom& sbom, uint64_t created) {
  Tree packages = Tree::list();
  Tree relationships = Tree::list();
  relationships.push(relationship("SPDXRef-DOCUMENT", "DESCRIBES", sbom[0]));
  for (const SbomNode& node : sbom) {
    packages.push(package_of(node));
    for (const size_t index : node.contains) relationships.push(relationship(id_of(node), "CONTAINS", sbom[index]));
    for (const size_t index : node.loads) relationships.push(relationship(id_of(node), "DYNAMIC_LINK", sbom[index]));
  }
  const std::vector<std::string> creators{text("Tool: wheelgate-{}", program_version)};
  Tree document =
      Tree::table({{"spdxVersion", "SPDX-2.3"},
                   {"dataLicense", "CC0-1.0"},
                   {"SPDXID", "SPDXRef-DOCUMENT"},
                   {"name", trim(text("{} {}", sbom[0].name, sbom[0].version))},
                   {"documentNamespace", ""},
                   {"creationInfo", Tree::table({{"created", time_stamp(created)}, {"creators", creators}})}});
  document.add("packages", std::move(packages));
  document.add("relationships", std::move(relationships));
  if (Tree licenses = other_licenses(sbom); !licenses.items().empty())
    document.add("hasExtractedLicensingInfos", std::move(licenses));
  document.set("documentNamespace", urn_for(to_json(document)));
  return to_json(document);
}

}  // namespace wheelgate
