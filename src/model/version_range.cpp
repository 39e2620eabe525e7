#include "model/version_range.h"

#include "base/effort.h"
#include "model/try_parse.h"

namespace wheelgate {

void VersionRange::add_edge(const DottedVersion& named) {
  if (named.empty()) return;
  edges_.insert({named, named.resized(std::max<size_t>(named.size(), 3)).next(), named.next()});
}

void VersionRange::narrow(const SpecifierSet& specifiers) {
  for (const Specifier& clause : specifiers.clauses) add_edge(DottedVersion(clause.operand));
  specifiers_.clauses.append_range(specifiers.clauses);
}

void VersionRange::narrow(const MatchSpec& spec) {
  specs_.push_back(spec);
  for (size_t at = 0; at < spec.version.size(); ++at) {
    if (at == 0 || std::string_view("=<>,|(").contains(spec.version[at - 1]))
      add_edge(DottedVersion(std::string_view(spec.version).substr(at)));
  }
}

bool VersionRange::contains(const DottedVersion& version) const {
  const std::string written = to_string(version);
  const std::optional<Version> parsed = parse_version(written);
  spend(500 * specs_.size());
  return parsed && specifiers_.contains(*parsed) &&
         std::ranges::all_of(specs_, [&](const MatchSpec& spec) { return spec.admits(written); });
}

std::optional<DottedVersion> VersionRange::lowest(const DottedVersion& from) const {
  if (contains(from)) return from;
  const auto found =
      std::find_if(edges_.upper_bound(from), edges_.end(), [&](const DottedVersion& edge) { return contains(edge); });
  return found == edges_.end() ? std::nullopt : std::optional(*found);
}

bool VersionRange::has_series(const DottedVersion& series) const {
  // A clause such as ==3.12.0rc1 or ===3.12.0 admits only the version that it names.
  const auto names_one = [&](const Specifier& clause) {
    const std::optional<Version> named =
        DottedVersion(clause.operand).starts_with(series) ? parse_version(clause.operand) : std::nullopt;
    return named && specs_.empty() && specifiers_.contains(*named);
  };
  if (std::ranges::any_of(specifiers_.clauses, names_one)) return true;
  const std::optional<DottedVersion> first = lowest(series);
  return first && first->starts_with(series);
}

VersionRange parse_python_range(std::string_view requires_python) {
  VersionRange range;
  range.narrow(try_parse(parse_specifiers, requires_python).value_or(SpecifierSet()));
  return range;
}

}  // namespace wheelgate
