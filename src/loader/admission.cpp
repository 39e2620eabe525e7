#include "loader/admission.h"

#include <algorithm>

#include "base/error.h"
#include "model/match_spec.h"
#include "model/requirement.h"

namespace wheelgate {
namespace {

std::optional<std::string> refusing_match_spec(const Tree& index, const Package& other) {
  if (!index.is(Tree::Kind::table) || !index["depends"].is(Tree::Kind::list)) return std::nullopt;
  for (const Tree& item : index["depends"].items()) {
    try {
      if (!item.string().starts_with(other.name)) continue;
      const MatchSpec spec = parse_match_spec(item.string());
      if (spec.name == other.name && !spec.admits(other.version)) return to_string(spec);
    } catch (const Error& error) {
      if (error.kind() == ErrorKind::limit) throw;
      continue;  // invalid-requirement reports it
    }
  }
  return std::nullopt;
}

bool is_for_particular_pythons(const Package& package) {
  return package.format == PackageFormat::wheel &&
         std::ranges::none_of(package.abis, [](const auto& abi) { return abi == "none" || abi.starts_with("abi3"); });
}

}  // namespace

std::optional<std::string> refusing_requirement(const Package& package, const Package& other) {
  if (package.format != other.format) return std::nullopt;
  if (package.conda) return refusing_match_spec(package.conda->index, other);
  const std::optional<Version> version = parse_version(other.version);
  if (!package.metadata || !version) return std::nullopt;
  const std::string name = normalize_name(other.name);
  std::optional<std::string> refusal;
  for (const Requirement& requirement : valid_requirements(package.metadata->all("Requires-Dist"))) {
    if (requirement.name != name) continue;
    if (requirement.specifiers.contains(*version)) return std::nullopt;
    refusal = name + to_string(requirement.specifiers);
  }
  return refusal;
}

bool shares_a_python(const Package& a, const Package& b) {
  return !is_for_particular_pythons(a) || !is_for_particular_pythons(b) ||
         std::ranges::find_first_of(a.abis, b.abis) != a.abis.end();
}

}  // namespace wheelgate
