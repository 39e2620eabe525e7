#include "report/sbom.h"

#include "base/hash.h"
#include "base/text.h"
#include "model/name.h"

namespace wheelgate {
namespace {

std::string percent_encoded(std::string_view part, std::string_view kept = "") {
  std::string out;
  for (const char c : part) {
    const bool is_plain = is_alnum(c) || std::string_view(".-_~").contains(c) || kept.contains(c);
    out += is_plain ? std::string(1, c) : text("%{:02X}", static_cast<unsigned char>(c));
  }
  return out;
}

std::string purl_of(const Value& value) {
  const std::string name(value.attribute(value.attribute("package").empty() ? "name" : "package"));
  return package_url(value.attribute("ecosystem"), name, value.attribute("version"));
}

// Without a version it would match every advisory. A distribution's own release has fixes that the name cannot show.
std::string cpe_of(const Value& value) {
  const std::string_view version = value.attribute("version");
  const bool is_upstream = std::ranges::all_of(version, [](char c) { return is_alnum(c) || c == '.'; });
  if (value.attribute("cpe").empty() || version.empty() || !is_upstream) return "";
  return text("cpe:2.3:a:{}:{}:*:*:*:*:*:*:*", value.attribute("cpe"), version);
}

SbomNode node_of(const Value& value) {
  return {.name = std::string(value.attribute("name")),
          .version = std::string(value.attribute("version")),
          .license = std::string(value.attribute("license")),
          .license_label = std::string(value.attribute("license-label")),
          .purl = purl_of(value),
          .cpe = cpe_of(value)};
}

class Builder {
 public:
  explicit Builder(const Inspection& inspection) : inspection_(inspection) {}

  Sbom build(const std::string& sha256) && {
    add_projects();
    nodes_[0].sha256 = sha256;
    add_files();
    add_components();
    add_loads();
    for (const auto& [fact, reading] : inspection_.facts) {
      for (const auto& [file, problem] : reading.unread)
        nodes_[0].remarks.emplace("unread", text("{}: {}", file, problem.message));
    }
    return std::move(nodes_);
  }

 private:
  std::span<const Value> values(std::string_view fact) const { return inspection_.facts.at(std::string(fact)).values; }

  size_t add(std::string_view kind, SbomNode node) {
    node.id = nodes_.empty() ? "package" : text("{}-{}", kind, nodes_.size());
    nodes_.push_back(std::move(node));
    return nodes_.size() - 1;
  }

  void add_projects() {
    const Identity& identity = inspection_.identity;
    const std::span<const Value> projects = values("project");
    if (projects.empty() || !projects[0].file.empty()) {
      const bool is_image = identity.format == PackageFormat::image;
      add("", {.type = is_image ? SbomNode::Type::container : SbomNode::Type::application, .name = identity.file});
    }
    for (const Value& project : projects) {
      const size_t index = projects_[project.file] = add("project", node_of(project));
      if (index == 0) continue;
      nodes_[index].locations.insert(project.file);
      nodes_[0].contains.insert(index);
    }
  }

  void add_files() {
    for (const Value& binary : values("binary")) {
      const size_t index = files_[binary.text] =
          add("file", {.type = SbomNode::Type::file,
                       .name = binary.text,
                       .sha256 = std::string(binary.attribute("sha256")),
                       .remarks = {{"identity", std::string(binary.attribute("identity"))}}});
      const auto owner = projects_.find(binary.attribute("owner"));
      nodes_[owner == projects_.end() ? 0 : owner->second].contains.insert(index);
    }
  }

  void add_components() {
    std::map<std::array<std::string_view, 5>, size_t> known;
    for (const Value& component : values("component")) {
      const auto file = files_.find(component.file);
      if (file == files_.end()) continue;
      const auto [entry, is_new] =
          known.try_emplace({component.text, component.attribute("kind"), component.attribute("license"),
                             component.attribute("ecosystem"), component.attribute("package")});
      if (is_new) entry->second = add("component", node_of(component));
      SbomNode& node = nodes_[entry->second];
      const bool is_shared = component.attribute("how") == "shared";
      // Only a component that is exactly one file has a hash.
      node.sha256 = is_new && is_shared ? nodes_[file->second].sha256 : "";
      node.locations.insert(component.file);
      node.remarks.emplace(
          "evidence", text("{} ({}): {}", component.file, component.attribute("how"), component.attribute("evidence")));
      nodes_[file->second].contains.insert(entry->second);
      if (is_shared) component_of_file_[file->second] = entry->second;
    }
  }

  // A library from outside is no part of the package, so it is a remark and not a node.
  void add_loads() {
    for (const Value& edge : values("dependency")) {
      const auto user = files_.find(edge.file);
      if (user == files_.end()) continue;
      const auto loaded = files_.find(edge.attribute("path"));
      if (edge.attribute("resolution") != "package" || loaded == files_.end()) {
        nodes_[user->second].remarks.emplace("needs", text("{} ({})", edge.text, edge.attribute("resolution")));
        continue;
      }
      link(user->second, loaded->second);
      if (component_of_file_.contains(user->second) && component_of_file_.contains(loaded->second))
        link(component_of_file_[user->second], component_of_file_[loaded->second]);
    }
  }

  void link(size_t user, size_t loaded) {
    if (user != loaded) nodes_[user].loads.insert(loaded);
  }

  const Inspection& inspection_;
  Sbom nodes_;
  std::map<std::string_view, size_t> projects_;  // by their records
  std::map<std::string_view, size_t> files_;
  std::map<size_t, size_t> component_of_file_;
};

}  // namespace

std::string package_url(std::string_view ecosystem, std::string name, std::string_view version) {
  if (ecosystem.empty() || name.empty()) return "";
  if (ecosystem == "pypi") name = normalize_name(name);
  if (ecosystem == "generic") name = lower(name);
  return text("pkg:{}/{}{}{}", percent_encoded(lower(ecosystem), "/"),
              percent_encoded(name, ecosystem == "golang" ? "/" : ""), version.empty() ? "" : "@",
              percent_encoded(version, ":"));
}

std::vector<std::string> sbom_facts() { return {"project", "binary", "component", "dependency"}; }

Sbom make_sbom(const Inspection& inspection, const std::string& sha256) { return Builder(inspection).build(sha256); }

// RFC 9562's version 5 is the one for a hash of a name.
std::string urn_for(std::string_view content) {
  std::array<uint8_t, 20> digest = sha1(content);
  digest[6] = (digest[6] & 0x0fU) | 0x50U;
  digest[8] = (digest[8] & 0x3fU) | 0x80U;
  const std::string hex = to_hex(digest);
  return text("urn:uuid:{}-{}-{}-{}-{}", hex.substr(0, 8), hex.substr(8, 4), hex.substr(12, 4), hex.substr(16, 4),
              hex.substr(20, 12));
}

}  // namespace wheelgate
