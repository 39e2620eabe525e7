#include "checks/licenses/shipped_sbom.h"

#include <algorithm>

#include "base/error.h"
#include "base/pattern.h"
#include "base/text.h"
#include "base/tree.h"

namespace wheelgate {
namespace {

using Kind = Tree::Kind;

// Null if it is absent.
const Tree& field(const Tree& table, std::string_view key, Kind kind) {
  const Tree& value = table[key];
  if (value && !value.is(kind))
    malformed("'{}' must be {}", key, kind == Kind::list ? "a list" : kind == Kind::table ? "an object" : "a string");
  return value;
}

std::string string_of(const Tree& table, std::string_view key) {
  return field(table, key, Kind::string) ? table[key].string() : "";
}

const std::vector<Tree>& objects_of(const Tree& table, std::string_view key) {
  const std::vector<Tree>& items = field(table, key, Kind::list).items();
  if (!std::ranges::all_of(items, [](const Tree& item) { return item.is(Kind::table); }))
    malformed("'{}' must be a list of objects", key);
  return items;
}

void require(const Tree& table, std::string_view owner, std::initializer_list<std::string_view> keys) {
  for (const std::string_view key : keys) {
    if (!table[key]) malformed("{} lacks '{}'", owner, key);
  }
}

// pkg:TYPE/NAMESPACE/NAME@VERSION?QUALIFIERS
void read_purl(std::string_view purl, ShippedSbom::Entry& entry) {
  if (!purl.starts_with("pkg:")) return;
  entry.purl_type = lower(purl.substr(4, purl.find('/') - 4));
  entry.purl_name = base_name(purl.substr(0, purl.find_first_of("@?#")));
}

ShippedSbom::Entry cyclonedx_entry(const Tree& component) {
  static const Pattern types(
      "{application,framework,library,container,platform,operating-system,device,device-driver,firmware,file,"
      "machine-learning-model,data,cryptographic-asset}");
  require(component, "a component", {"type", "name"});
  const std::string type = string_of(component, "type");
  if (type != "library" && !types.matches(type)) malformed("'{}' is not a type of component", type);
  ShippedSbom::Entry entry{
      .name = string_of(component, "name"), .version = string_of(component, "version"), .is_file = type == "file"};
  read_purl(string_of(component, "purl"), entry);
  for (const Tree& hash : objects_of(component, "hashes")) {
    if (string_of(hash, "alg") == "SHA-256") entry.sha256 = lower(string_of(hash, "content"));
  }
  return entry;
}

void add_components(const Tree& parent, ShippedSbom& sbom) {
  for (const Tree& component : objects_of(parent, "components")) {
    ShippedSbom::Entry entry = cyclonedx_entry(component);
    if (string_of(component, "scope") != "excluded") sbom.entries.push_back(std::move(entry));
    add_components(component, sbom);
  }
}

ShippedSbom parse_cyclonedx(const Tree& document) {
  require(document, "the document", {"bomFormat", "specVersion"});
  if (string_of(document, "bomFormat") != "CycloneDX") malformed("'bomFormat' must be CycloneDX");
  if (const std::string version = string_of(document, "specVersion"); version.empty() || !is_digit(version[0]))
    malformed("'specVersion' must be a version, such as 1.6");
  ShippedSbom sbom;
  if (const Tree& subject = field(field(document, "metadata", Kind::table), "component", Kind::table)) {
    sbom.subject = cyclonedx_entry(subject);
    add_components(subject, sbom);
  }
  add_components(document, sbom);
  for (const Tree& composition : objects_of(document, "compositions"))
    sbom.claims_to_be_complete |= string_of(composition, "aggregate") == "complete";
  return sbom;
}

std::string spdx_sha256(const Tree& element) {
  for (const Tree& checksum : objects_of(element, "checksums")) {
    if (string_of(checksum, "algorithm") == "SHA256") return lower(string_of(checksum, "checksumValue"));
  }
  return "";
}

ShippedSbom parse_spdx(const Tree& document) {
  require(document, "the document", {"spdxVersion", "SPDXID", "name", "dataLicense", "creationInfo"});
  ShippedSbom sbom;
  for (const Tree& package : objects_of(document, "packages")) {
    require(package, "a package", {"SPDXID", "name", "downloadLocation"});
    ShippedSbom::Entry entry{.name = string_of(package, "name"),
                             .version = string_of(package, "versionInfo"),
                             .sha256 = spdx_sha256(package),
                             .is_file = string_of(package, "primaryPackagePurpose") == "FILE"};
    for (const Tree& reference : objects_of(package, "externalRefs"))
      read_purl(string_of(reference, "referenceLocator"), entry);
    sbom.entries.push_back(std::move(entry));
  }
  for (const Tree& file : objects_of(document, "files")) {
    require(file, "a file", {"SPDXID", "fileName", "checksums"});
    sbom.entries.push_back({.name = string_of(file, "fileName"), .sha256 = spdx_sha256(file), .is_file = true});
  }
  return sbom;
}

}  // namespace

std::optional<ShippedSbom> parse_shipped_sbom(std::string_view json) {
  const Tree document = parse_json(json);
  if (!document.is(Kind::table)) malformed("it is not a JSON object");
  if (document["spdxVersion"] || document["SPDXID"]) return parse_spdx(document);
  if (document["bomFormat"] || document["specVersion"] || document["components"]) return parse_cyclonedx(document);
  if (document["@context"]) return std::nullopt;
  malformed("it is neither CycloneDX nor SPDX");
}

}  // namespace wheelgate
