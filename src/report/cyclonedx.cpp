// CycloneDX 1.6. It has no time stamp, and its serial number is derived from the rest.

#include "policy/embedded.h"
#include "report/sbom.h"

namespace wheelgate {
namespace {

Tree component_of(const SbomNode& node) {
  constexpr std::array types{"library", "application", "container", "file"};
  constexpr size_t longest_version = 1024;
  Tree tree =
      Tree::table({{"bom-ref", node.id}, {"type", types.at(static_cast<size_t>(node.type))}, {"name", node.name}});
  if (!node.version.empty()) tree.add("version", node.version.substr(0, longest_version));
  if (!node.purl.empty()) tree.add("purl", node.purl);
  if (!node.cpe.empty()) tree.add("cpe", node.cpe);
  if (!node.sha256.empty())
    tree.add("hashes", Tree::list_of(Tree::table({{"alg", "SHA-256"}, {"content", node.sha256}})));
  if (!node.license.empty()) {
    tree.add("licenses", Tree::list_of(Tree::table({{"expression", node.license}})));
  } else if (!node.license_label.empty()) {
    tree.add("licenses", Tree::list_of(Tree::table({{"license", Tree::table({{"name", node.license_label}})}})));
  }
  Tree occurrences = Tree::list();
  for (const std::string& location : node.locations) occurrences.push(Tree::table({{"location", location}}));
  if (!node.locations.empty()) tree.add("evidence", Tree::table({{"occurrences", occurrences}}));
  Tree properties = Tree::list();
  for (const auto& [name, value] : node.remarks)
    properties.push(Tree::table({{"name", "wheelgate:" + name}, {"value", value}}));
  if (!node.remarks.empty()) tree.add("properties", std::move(properties));
  return tree;
}

Tree dependencies_of(const Sbom& sbom, const SbomNode& node) {
  std::set<size_t> all = node.contains;
  all.insert_range(node.loads);
  Tree ids = Tree::list();
  for (const size_t index : all) ids.push(sbom[index].id);
  return Tree::table({{"ref", node.id}, {"dependsOn", ids}});
}

}  // namespace

std::string render_cyclonedx(const Sbom& sbom) {
  Tree components = Tree::list();
  Tree dependencies = Tree::list();
  for (const SbomNode& node : sbom) {
    if (&node != sbom.data()) components.push(component_of(node));
    dependencies.push(dependencies_of(sbom, node));
  }
  const Tree tool = Tree::table({{"type", "application"}, {"name", "wheelgate"}, {"version", program_version}});
  Tree document = Tree::table({{"bomFormat", "CycloneDX"},
                               {"specVersion", "1.6"},
                               {"serialNumber", ""},
                               {"version", 1},
                               {"metadata", Tree::table({{"tools", Tree::table({{"components", Tree::list_of(tool)}})},
                                                         {"component", component_of(sbom[0])}})}});
  document.add("components", std::move(components));
  document.add("dependencies", std::move(dependencies));
  document.set("serialNumber", urn_for(to_json(document)));
  return to_json(document);
}

}  // namespace wheelgate
