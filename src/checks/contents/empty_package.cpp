#include "analysis/metadata.h"
#include "facts/applicability.h"
#include "knowledge/contents.h"

namespace wheelgate {
namespace {

bool has_payload(const Package& package) {
  return std::ranges::any_of(package.members, [&](const Member& member) {
    return member.type != MemberType::directory && !is_package_metadata(package, member);
  });
}

// Whether some entry of `needs` is more than the patterns describe.
bool has_other_than(const std::vector<std::string>& needs, std::span<const Pattern> patterns) {
  return std::ranges::any_of(needs, [&](const std::string& need) { return find_match(patterns, need) == nullptr; });
}

std::vector<std::string> stated(const Package& package, std::string_view key) {
  std::vector<std::string> strings = index_strings(package, key);
  std::erase(strings, "");
  return strings;
}

// A conda package may also exist only to steer the solver, through its constraints or its build string.
bool is_conda_metapackage(const Context& context) {
  const Package& package = context.package;
  const auto& table = context.table<ContentsTable>().metapackage;
  if (!conda_index(package)) return false;
  // No build tool bounds Python for a generic package, so its author did, as in an alias for Python.
  if (std::ranges::contains(stated(package, "noarch"), "generic") && conda_python_bound(context) != nullptr)
    return true;
  return has_other_than(stated(package, "depends"), table.implied_depends) ||
         has_other_than(stated(package, "build"), table.default_builds) || !stated(package, "constrains").empty() ||
         !stated(package, "track_features").empty() || package.find("info/run_exports.json") != nullptr ||
         find_match(table.names, package.name) != nullptr;
}

bool is_metapackage(const Context& context) {
  const Package& package = context.package;
  const auto& table = context.table<ContentsTable>().metapackage;
  if (package.format == PackageFormat::conda) return is_conda_metapackage(context);
  return package.format == PackageFormat::wheel && package.metadata &&
         has_other_than(package.metadata->all("Requires-Dist"), table.development_requirements);
}

void missing_payload(const Context& context, Sink& sink) {
  if (has_payload(context.package) || is_metapackage(context)) return;
  sink.add({.text = "no files",
            .attributes = {{"format", std::string(to_string(context.package.format))}},
            .detail = "nothing but metadata, and no requirements that make it a metapackage"});
}

const RegisterFacts registration{
    {.name = "missing-payload",
     .summary = "One value if the package holds nothing but metadata and is not a metapackage, which exists for its "
                "requirements or constraints.",
     .attributes = {"format"},
     .depth = Depth::listing,
     .skip = unless_one_project,
     .of_package = missing_payload},
};

}  // namespace

}  // namespace wheelgate
