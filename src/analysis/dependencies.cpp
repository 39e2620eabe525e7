#include "analysis/dependencies.h"

#include <deque>
#include <tuple>

#include "analysis/installer.h"
#include "analysis/markers.h"
#include "analysis/metadata.h"
#include "base/effort.h"
#include "model/try_parse.h"

namespace wheelgate {
namespace {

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

// The requirements that hold for every user. With `with_extras`, also those that hold for every user of some extra.
std::vector<Edge> edges_of(const Analysis& analysis, const Visit& visit, bool with_extras) {
  const Declared& declared = declared_by(analysis.of(*visit.package));
  std::vector<Edge> edges;
  for (const MatchSpec& spec : declared.depends) {
    if (!spec.name.starts_with("__")) edges.push_back({normalize_name(spec.name)});
  }
  for (const Requirement& requirement : declared.requirements) {
    const bool is_installed = applies(requirement, environments_of(analysis), visit.extra) >= Applies::unknown;
    if (is_installed || (with_extras && applies(requirement, environments_of(analysis)) >= Applies::unknown)) {
      edges.push_back({requirement.name, requirement.extras, !is_installed});
    }
  }
  return edges;
}

// Whether the wheel `b` installs on some Python that `a` is for.
bool shares_a_python(const Package& a, const Package& b) {
  const std::vector<Tag> tags = expand_tags(a.pythons, a.abis, {"any"});
  return b.format != PackageFormat::wheel || tags.empty() || std::ranges::any_of(tags, [&](const Tag& tag) {
           const std::optional<PythonTag> python = only_python(tag);
           return !python || Installer{.python = *python}.takes_python(b);
         });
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
void keep_one_of_each(const Analysis& analysis, std::vector<const Package*>& packages) {
  const Package& package = analysis.package;
  const auto fit = [&](const Package* other) {
    return std::pair(!refusing_requirement(analysis, *other), shares_a_python(package, *other));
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

Dependencies dependencies_of(const Analysis& analysis, std::span<const Package* const> alongside) {
  const Package& package = analysis.package;
  std::map<std::string, const Package*> given;
  for (const Package* other : alongside) given.try_emplace(normalize_name(other->name), other);

  Dependencies dependencies;
  std::set<std::tuple<const Package*, std::string, bool, bool>> seen;
  for (std::deque<Visit> queue{{&package, "", false, true}}; !queue.empty(); queue.pop_front()) {
    const Visit& visit = queue.front();
    if (!seen.emplace(visit.package, visit.extra, visit.is_extra, visit.is_direct).second) continue;
    const bool is_audited = visit.package == &package;
    for (Edge& edge : edges_of(analysis, visit, is_audited)) {
      if (edge.name == normalize_name(package.name)) continue;
      const Dependency found{given[edge.name], is_audited ? "" : visit.package->name, edge.is_extra || visit.is_extra,
                             visit.is_direct};
      Dependency& known = dependencies.try_emplace(edge.name, found).first->second;
      if (std::pair(!found.is_extra, found.is_direct) > std::pair(!known.is_extra, known.is_direct)) known = found;
      if (found.package == nullptr) continue;
      edge.extras.emplace_back();
      const bool stays_direct = found.is_direct && !has_binaries(*found.package);
      for (const std::string& extra : edge.extras)
        queue.push_back({found.package, extra, found.is_extra, stays_direct});
    }
  }
  return dependencies;
}

std::vector<const Package*> installable_beside(const Analysis& analysis) {
  const Package& package = analysis.package;
  std::vector<const Package*> packages;
  for (const Package* other : analysis.neighbours) {
    const bool is_same_project = !other->name.empty() && normalize_name(other->name) == normalize_name(package.name);
    if (!is_same_project && other->format != PackageFormat::sdist && shares_a_platform(package, *other))
      packages.push_back(other);
  }
  keep_one_of_each(analysis, packages);
  return packages;
}

bool may_install_together(const Package& a, const Package& b) {
  return shares_a_platform(a, b) && shares_a_python(a, b);
}

std::vector<RequiredName> required_names(const Package& package, const std::optional<std::string>& extra) {
  const std::vector<Environment> environments = environments_of(package.pythons, package.abis, package.platforms);
  std::vector<RequiredName> names;
  for (const std::string& line :
       package.conda ? index_strings(package, "depends") : metadata_values(package, "Requires-Dist")) {
    const std::string_view written = trim(line);
    RequiredName required{normalize_name(written.substr(0, written.find_first_of(" \t<>=!~[(;@")))};
    if (!package.conda && (line.contains(';') || line.contains('['))) {
      const auto requirement = try_parse(parse_requirement, line);
      if (requirement && applies(*requirement, environments, extra) == Applies::never) continue;
      if (requirement) required.extras = requirement->extras;
    }
    names.push_back(std::move(required));
  }
  return names;
}

std::optional<std::string> refusing_requirement(const Analysis& analysis, const Package& other) {
  if (analysis.package.format != other.format) return std::nullopt;
  for (const MatchSpec& spec : declared_by(analysis).depends) {
    if (spec.name == other.name && !spec.admits(other.version)) return to_string(spec);
  }
  const std::optional<Version> version = parse_version(other.version);
  const std::string name = normalize_name(other.name);
  std::optional<std::string> refusal;
  for (const Requirement& requirement : declared_by(analysis).requirements) {
    if (!version || requirement.name != name) continue;
    if (requirement.specifiers.contains(*version)) return std::nullopt;
    refusal = name + to_string(requirement.specifiers);
  }
  return refusal;
}

}  // namespace wheelgate
