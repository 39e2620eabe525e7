#pragma once

// A software bill of materials, as a graph that both standards can express. It is made from facts whose credentials
// have been hidden, since none could be recognised once it is encoded in a package URL.

#include <set>

#include "report/inspection.h"

namespace wheelgate {

struct SbomNode {
  enum class Type { library, application, container, file };
  std::string id;  // letters, digits and dashes
  Type type = Type::library;
  std::string name;
  std::string version;
  std::string license;        // an SPDX expression
  std::string license_label;  // where there is no expression
  std::string purl;
  std::string cpe;
  std::string sha256;
  std::set<std::string> locations;                        // the files that hold it
  std::set<std::pair<std::string, std::string>> remarks;  // each a name and a value
  std::set<size_t> contains;                              // indexes of nodes
  std::set<size_t> loads;
};

// The first node is the package itself.
using Sbom = std::vector<SbomNode>;

// The facts that `make_sbom` needs.
std::vector<std::string> sbom_facts();
// `sha256` is that of the package's own file, or empty.
Sbom make_sbom(const Inspection& inspection, const std::string& sha256);

// CycloneDX 1.6 and SPDX 2.3, in JSON. The same graph gives the same bytes.
std::string render_cyclonedx(const Sbom& sbom);
// SPDX wants the time of its making, which is in seconds since 1970.
std::string render_spdx(const Sbom& sbom, uint64_t created);

// `ecosystem` is its type and any namespace, such as "rpm/fedora". Empty without that or a name.
std::string package_url(std::string_view ecosystem, std::string name, std::string_view version);

// A UUID, as a URN, that is derived from `content`.
std::string urn_for(std::string_view content);

}  // namespace wheelgate
