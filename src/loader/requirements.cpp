#include "loader/requirements.h"

#include <algorithm>
#include <deque>
#include <set>
#include <tuple>

#include "base/effort.h"
#include "base/text.h"
#include "loader/admission.h"
#include "model/match_spec.h"
#include "model/platform.h"
#include "model/requirement.h"
#include "model/tag.h"

namespace wheelgate {
namespace {

// One for each platform and Python that the wheel claims.
std::vector<Environment> environments_of(const Package& package) {
  const bool is_one_python =
      std::ranges::any_of(package.abis, [](const std::string& abi) { return abi.starts_with("cp"); });
  std::vector<Environment> environments;
  for (const Platform& platform : parse_platforms(package.platforms)) {
    for (const std::string& python : package.pythons) {
      spend_on_bytes(1000);
      environments.push_back(marker_environment(platform, is_one_python ? python : ""));
    }
  }
  if (environments.empty()) environments.emplace_back();
  return environments;
}

// With no `extra`, any extra will do. What cannot be told counts as true.
bool applies(const Requirement& requirement, std::vector<Environment> environments, const std::string* extra) {
  spend(300 * environments.size());
  return !requirement.marker || std::ranges::all_of(environments, [&](Environment& environment) {
    if (extra != nullptr) environment["extra"] = *extra;
    return evaluate(*requirement.marker, environment).value_or(true);
  });
}

bool has_binaries(const Package& package) {
  spend(package.members.size());
  return std::ranges::any_of(package.members, [](const Member& member) { return !member.binaries.empty(); });
}

// A package that is installed with one of its extras, or with none ("").
struct Visit {
  const Package* package = nullptr;
  std::string extra;
  bool is_extra = false;
  bool is_direct = false;
};

struct Edge {
  std::string name;
  std::vector<std::string> extras;
  bool is_extra = false;
};

std::vector<Edge> conda_edges(const Tree& index) {
  std::vector<Edge> edges;
  if (!index.is(Tree::Kind::table) || !index["depends"].is(Tree::Kind::list)) return edges;
  for (const Tree& item : index["depends"].items()) {
    try {
      const MatchSpec spec = parse_match_spec(item.string());
      if (!spec.name.starts_with("__")) edges.push_back({normalize_name(spec.name)});
    } catch (const Error& error) {
      if (error.kind() == ErrorKind::limit) throw;
      continue;  // invalid-requirement reports it
    }
  }
  return edges;
}

std::vector<Edge> edges_of(const Visit& visit, const std::vector<Environment>& environments, bool with_extras) {
  if (visit.package->conda) return conda_edges(visit.package->conda->index);
  std::vector<Edge> edges;
  if (!visit.package->metadata) return edges;
  for (const Requirement& requirement : valid_requirements(visit.package->metadata->all("Requires-Dist"))) {
    const bool is_installed = applies(requirement, environments, &visit.extra);
    if (is_installed || (with_extras && applies(requirement, environments, nullptr))) {
      edges.push_back({requirement.name, requirement.extras, !is_installed});
    }
  }
  return edges;
}

bool shares_a_platform(const Package& a, const Package& b) {
  if (a.platforms.empty() || b.platforms.empty()) return true;
  for (const Platform& first : parse_platforms(a.platforms)) {
    for (const Platform& second : parse_platforms(b.platforms)) {
      if (first.os == Os::any || second.os == Os::any) return true;
      const bool libcs_agree =
          first.libc == second.libc || first.libc == Libc::unstated || second.libc == Libc::unstated;
      const bool machines_agree = std::ranges::find_first_of(first.machines, second.machines) != first.machines.end();
      if (first.os == second.os && libcs_agree && machines_agree) return true;
    }
  }
  return false;
}

// An installer takes one package of each project. Of a folder with several, it is one that fits, if any does.
void keep_one_of_each(const Package& package, std::vector<const Package*>& packages) {
  const auto fit = [&](const Package* other) {
    return std::pair(!refusing_requirement(package, *other), shares_a_python(package, *other));
  };
  const auto is_rival = [&](const Package* other) {
    return other->format == package.format && (other->format == PackageFormat::wheel || other->conda);
  };
  std::map<std::string, const Package*> chosen;
  for (const Package* other : packages) {
    if (!is_rival(other)) continue;
    const auto [known, is_new] = chosen.try_emplace(normalize_name(other->name), other);
    if (!is_new && fit(other) > fit(known->second)) known->second = other;
  }
  std::erase_if(packages,
                [&](const Package* other) { return is_rival(other) && chosen[normalize_name(other->name)] != other; });
}

}  // namespace

Requisites requisites_of(const Package& package, std::span<const Package* const> alongside) {
  std::map<std::string, const Package*> at_hand;
  for (const Package* other : alongside) at_hand.try_emplace(normalize_name(other->name), other);
  const std::vector<Environment> environments = environments_of(package);
  Requisites requisites;
  std::set<std::tuple<const Package*, std::string, bool, bool>> seen;
  for (std::deque<Visit> queue{{&package, "", false, true}}; !queue.empty(); queue.pop_front()) {
    const Visit& visit = queue.front();
    if (!seen.emplace(visit.package, visit.extra, visit.is_extra, visit.is_direct).second) continue;
    const bool is_audited = visit.package == &package;
    for (Edge& edge : edges_of(visit, environments, is_audited)) {
      if (edge.name == normalize_name(package.name)) continue;
      const Requisite found{at_hand[edge.name], is_audited ? "" : visit.package->name, edge.is_extra || visit.is_extra,
                            visit.is_direct};
      Requisite& known = requisites.try_emplace(edge.name, found).first->second;
      if (std::pair(!found.is_extra, found.is_direct) > std::pair(!known.is_extra, known.is_direct)) known = found;
      if (found.package == nullptr) continue;
      edge.extras.emplace_back();
      const bool stays_direct = found.is_direct && !has_binaries(*found.package);
      for (const std::string& extra : edge.extras)
        queue.push_back({found.package, extra, found.is_extra, stays_direct});
    }
  }
  return requisites;
}

bool may_apply(const Requirement& requirement, const std::vector<std::string>& pythons,
               const std::vector<std::string>& abis, const std::vector<std::string>& platforms) {
  if (!requirement.marker) return true;
  spend(1000 * pythons.size() * abis.size() * platforms.size());
  const std::vector<Tag> tags = expand_tags(pythons, abis, platforms);
  return tags.empty() || std::ranges::any_of(tags, [&](const Tag& tag) {
           const std::string python = tag.abi.starts_with("abi3") ? "cp3" : tag.python;
           return evaluate(*requirement.marker, marker_environment(parse_platform(tag.platform), python)) != false;
         });
}

std::vector<const Package*> installable_beside(const Package& package, std::span<const Package> candidates) {
  std::vector<const Package*> packages;
  for (const Package& other : candidates) {
    const bool is_same_project = !other.name.empty() && normalize_name(other.name) == normalize_name(package.name);
    if (!is_same_project && other.format != PackageFormat::sdist && shares_a_platform(package, other)) {
      packages.push_back(&other);
    }
  }
  keep_one_of_each(package, packages);
  return packages;
}

}  // namespace wheelgate
