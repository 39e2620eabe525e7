#include "loader/layout.h"

#include "analysis/metadata.h"
#include "base/effort.h"
#include "base/limits.h"

namespace wheelgate {
namespace {

// Linux gives up on a path after this many links.
constexpr int most_links = 40;

// The site-packages folder of the first package that has one, else that of a stock Python.
std::string site_path_of(std::span<const Package* const> packages, bool is_windows) {
  for (const Package* package : packages) {
    if (package->format == PackageFormat::wheel) continue;
    for (const Member& member : package->members) {
      if (member.site_path.empty() || !member.path.ends_with(member.site_path)) continue;
      if (package->conda && member.path.starts_with("site-packages/")) break;
      return member.path.substr(0, member.path.size() - member.site_path.size());
    }
  }
  if (is_windows) return "Lib/site-packages/";
  for (const Package* package : packages) {
    for (const std::string& tag : package->pythons) {
      if (tag.starts_with("cp3") && tag.size() > 3) return text("lib/python3.{}/site-packages/", tag.substr(3));
    }
  }
  return "lib/python3/site-packages/";
}

// Empty at the end of the path.
std::string_view take_part(std::string_view& path) {
  while (!path.empty()) {
    const std::string_view part = path.substr(0, path.find('/'));
    path.remove_prefix(std::min(part.size() + 1, path.size()));
    if (!part.empty() && part != ".") return part;
  }
  return {};
}

}  // namespace

bool Node::is_within(const Node* folder) const {
  for (const Node* node = this; node != nullptr; node = node->parent) {
    spend(2);
    if (node == folder) return true;
  }
  return false;
}

bool is_installed(const Package& package) {
  return package.format == PackageFormat::environment || package.format == PackageFormat::image;
}

bool has_install_location(const Package& package) {
  return package.format == PackageFormat::wheel || package.format == PackageFormat::conda || is_installed(package);
}

Layout::Layout(const Analysis& analysis, std::span<const Package* const> packages, bool is_windows, bool ignores_case)
    : is_windows_(is_windows),
      ignores_case_(ignores_case),
      is_prefix_(has_install_location(*packages.front())),
      site_(site_path_of(packages, is_windows)),
      nodes_(1) {
  for (const Package* package : packages) install(analysis.of(*package), package == packages.front());
  if (!is_image_ && is_prefix_) site_node_ = find(root(), site_).node;
}

void Layout::install(const Analysis& analysis, bool is_first) {
  const Package& package = analysis.package;
  is_image_ |= package.format == PackageFormat::image;
  if (package.format == PackageFormat::environment) prefixes_.push_back("/" + package.file);
  if (const auto& placeholders = prefix_placeholders(analysis); !placeholders.empty()) {
    prefixes_.emplace_back(placeholders.begin()->second.text);
  }
  const std::string mount = is_first || has_install_location(package) ? "" : package.file + "/";
  for (const Member& member : package.members) {
    if (package.conda && member.path.starts_with("info/")) continue;
    Node* node = make(mount + installed_path(package, member));
    if (node == nullptr || member.type == MemberType::directory) continue;
    if (node->member != nullptr) clashes_.push_back({node, &package, &member});
    if (node->member != nullptr || !node->children.empty()) continue;
    const Member* original = member.type == MemberType::hardlink ? package.find(member.link_target) : nullptr;
    node->package = &package;
    node->member = original != nullptr && member.binaries.empty() ? original : &member;
    files_.push_back(node);
    by_name_[key(node->name)].push_back(node);
  }
}

std::string Layout::installed_path(const Package& package, const Member& member) const {
  const bool is_noarch = package.conda && member.path.starts_with("site-packages/");
  if (package.format != PackageFormat::wheel && !is_noarch) return member.path;
  if (!member.site_path.empty()) return site_ + member.site_path;
  const std::vector<std::string_view> parts = split(member.path, '/');
  if (parts.size() < 3 || !parts[0].ends_with(".data")) return site_ + member.path;
  std::string rest = member.path.substr(parts[0].size() + parts[1].size() + 2);
  if (parts[1] == "scripts") return (is_windows_ ? "Scripts/" : "bin/") + rest;
  if (parts[1] == "headers") return text("include/{}/{}", package.name, rest);
  return parts[1] == "data" ? rest : site_ + rest;
}

// Null for a path that no installer would write to.
Node* Layout::make(std::string_view path) {
  Node* node = &nodes_.front();
  for (std::string_view part = take_part(path); !part.empty(); part = take_part(path)) {
    if (part == "..") return nullptr;
    spend(20);
    Node*& child = node->children[key(part)];
    if (child == nullptr) {
      if (!path.empty()) enforce(Limit::members, ++folder_count_, "the number of folders");
      child = &nodes_.emplace_back(Node{.name = std::string(part), .parent = node});
    }
    node = child;
  }
  return node == root() ? nullptr : node;
}

// An environment does not know where it lies, so its own name is looked for anywhere in the path.
bool Layout::strip_prefix(std::string_view& path) const {
  for (const std::string& prefix : prefixes_) {
    spend(path.size() * (1 + prefix.size() / 64));
    const size_t start = path.rfind(prefix);
    if (start == std::string_view::npos) continue;
    const std::string_view rest = path.substr(start + prefix.size());
    if (!rest.empty() && !rest.starts_with('/')) continue;
    path = rest;
    return true;
  }
  return false;
}

Lookup Layout::follow(const Node* folder, std::string_view path, int& links_left) const {
  using enum Lookup::Fault;
  spend(30 + 4 * path.size());
  if (path.starts_with('/')) {
    if (!is_image_ && !strip_prefix(path)) return {outside};
    folder = root();
  }
  Lookup result{none, folder, folder};
  for (std::string_view part = take_part(path); !part.empty(); part = take_part(path)) {
    const Node* here = result.node;
    if (here->member != nullptr) return {absent};
    if (part == "..") {
      if (here->parent == nullptr && !is_image_) return {outside};
      result.node = result.entry = here->parent == nullptr ? here : here->parent;
      continue;
    }
    const auto child = ignores_case_ ? here->children.find(lower(part)) : here->children.find(part);
    if (child == here->children.end()) return {absent};
    result.node = result.entry = child->second;
    const Member* member = result.entry->member;
    if (member == nullptr || member->type != MemberType::symlink) continue;
    const Lookup target = --links_left < 0 ? Lookup{loop} : follow(here, member->link_target, links_left);
    if (target.fault != none) return {target.fault, nullptr, result.entry};
    result.node = target.node;
  }
  return result;
}

Lookup Layout::find(const Node* folder, std::string_view path) const {
  int links_left = most_links;
  return follow(folder, path, links_left);
}

std::span<const Node* const> Layout::named(std::string_view name) const {
  const auto found = by_name_.find(key(name));
  return found == by_name_.end() ? std::span<const Node* const>() : found->second;
}

std::string Layout::key(std::string_view name) const { return ignores_case_ ? lower(name) : std::string(name); }

std::string Layout::show(const Node* node) const {
  std::vector<std::string> parts;
  for (; node != site_node_ && node != root(); node = node->parent) parts.push_back(node->name);
  if (node == site_node_) {
    parts.emplace_back("site-packages");
  } else if (is_prefix_) {
    parts.emplace_back(is_image_ ? "" : "$PREFIX");
  }
  std::ranges::reverse(parts);
  std::string path = join(parts, "/");
  if (!path.empty()) return path;
  return is_image_ ? "/" : ".";
}

}  // namespace wheelgate
