#include "audit/neighbours.h"

#include <algorithm>
#include <set>

#include "analysis/dependencies.h"
#include "base/error.h"
#include "base/text.h"
#include "knowledge/libraries.h"
#include "model/name.h"

namespace wheelgate {
namespace {

// The last part of a path in lower case, so that names which any system takes for one file get the same key.
std::string name_key(std::string_view path) { return lower(path.substr(path.find_last_of("/\\") + 1)); }

// Members that may be installed at the same path get the same key. It is empty for a member that cannot clash.
std::string path_key(const Package& package, const Member& member) {
  if (member.type == MemberType::directory || (package.conda && member.path.starts_with("info/"))) return "";
  const std::string path = '/' + lower(normal_path(member.site_path.empty() ? member.path : member.site_path));
  constexpr std::string_view site = "/site-packages";
  if (const size_t start = path.rfind(text("{}/", site)); start != npos) return path.substr(start + site.size());
  const bool goes_elsewhere =
      !package.conda && member.site_path.empty() && path.substr(0, path.find('/', 1)).ends_with(".data");
  return goes_elsewhere ? name_key(path) : path;
}

void note_owner(std::vector<size_t>& owners, size_t owner) {
  if (owners.empty() || owners.back() != owner) owners.push_back(owner);
}

void add_owners(const auto& index, const std::string& key, std::vector<size_t>& owners) {
  if (const auto found = index.find(key); found != index.end()) owners.append_range(found->second);
}

}  // namespace

Neighbours::Neighbours(std::span<const Package* const> given) : given_(given) {
  for (size_t i = 0; i < given.size(); ++i) {
    by_project_[normalize_name(given[i]->name)].push_back(i);
    by_format_[given[i]->format].push_back(i);
    for (const Member& member : given[i]->members) {
      if (std::string key = path_key(*given[i], member); !key.empty()) note_owner(by_path_[std::move(key)], i);
      if (!member.binaries.empty() || !member.link_target.empty() || member.problem)
        note_owner(by_library_[name_key(member.path)], i);
      for (const Binary& binary : member.binaries) {
        if (!binary.soname.empty()) note_owner(by_library_[name_key(binary.soname)], i);
      }
    }
  }
  for (const Package* package : given) {
    try {
      needs_.push_back(needed_by(*package));
    } catch (const Error&) {
      // Its requirements are past a limit, which the audit of any package that needs it will report.
      needs_.emplace_back();
    }
  }
}

std::vector<size_t> Neighbours::needed_by(const Package& package) const {
  std::vector<size_t> needed;
  for (const RequiredName& one : required_names(package)) add_owners(by_project_, one.name, needed);
  std::set<std::string> files;
  for (const Member& member : package.members) {
    if (!member.link_target.empty()) files.insert(name_key(member.link_target));
    for (const Binary& binary : member.binaries) {
      for (const Library& library : binary.libraries) files.insert(name_key(library.name));
    }
  }
  for (const std::string& file : files) add_owners(by_library_, file, needed);
  return needed;
}

std::vector<const Package*> Neighbours::of(const Package& package, std::span<const Package* const> companions) const {
  if (given_.empty() || (package.format != PackageFormat::wheel && package.format != PackageFormat::conda))
    return {given_.begin(), given_.end()};
  std::vector<size_t> waiting = needed_by(package);
  for (const Package* companion : companions) waiting.append_range(needed_by(*companion));
  for (const auto& [format, indices] : by_format_) {
    if (format != package.format) waiting.append_range(indices);
  }
  std::set<size_t> found;
  while (!waiting.empty()) {
    const size_t index = waiting.back();
    waiting.pop_back();
    if (!found.insert(index).second) continue;
    waiting.append_range(needs_[index]);
    add_owners(by_project_, normalize_name(given_[index]->name), waiting);
  }
  // What a package needs does not matter if it is only here for a clash.
  std::vector<size_t> clashing;
  for (const Member& member : package.members) add_owners(by_path_, path_key(package, member), clashing);
  for (const size_t index : std::set(clashing.begin(), clashing.end()))
    found.insert_range(by_project_.at(normalize_name(given_[index]->name)));
  std::vector<const Package*> neighbours;
  neighbours.reserve(found.size());
  for (const size_t index : found) neighbours.push_back(given_[index]);
  return neighbours;
}

bool opens_libraries(const Package& package, const Knowledge& knowledge) {
  const auto is_opener = [&](const Member& member) {
    if (member.python) return member.python->opens_library;
    const auto names_it = [&](const auto& entry) { return entry.first.matches(base_name(member.path)); };
    return !member.binaries.empty() && std::ranges::any_of(knowledge.get<LibrariesTable>().opens, names_it);
  };
  return std::ranges::any_of(package.members, is_opener);
}

}  // namespace wheelgate
