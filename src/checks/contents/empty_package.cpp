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

// No build tool adds a runtime at the package's own version, so its author did, as in an old name for that runtime.
bool requires_own_version(const Context& context) {
  return std::ranges::any_of(declared_by(context).depends, [&](const MatchSpec& spec) {
    const std::string_view first = split(spec.version, ',').front();
    return spec.name != "python" &&
           first.substr(std::min(first.find_first_not_of("=>"), first.size())) == context.package.version;
  });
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
         find_match(table.names, package.name) != nullptr || requires_own_version(context);
}

bool is_metapackage(const Context& context) {
  const Package& package = context.package;
  const auto& table = context.table<ContentsTable>().metapackage;
  if (package.format == PackageFormat::conda) return is_conda_metapackage(context);
  return package.format == PackageFormat::wheel && package.metadata &&
         has_other_than(package.metadata->all("Requires-Dist"), table.development_requirements);
}

// Whether the package's name starts with the requirement's, as django-debug-toolbar's does with django's.
bool is_named_as_plug_in(const Package& package, const Requirement& host) {
  return host.extras.empty() && normalize_name(package.name).starts_with(host.name + '-');
}

// A wheel whose build found no code still has its requirements. A real metapackage shows more than that: it requires a
// project that is named or numbered like itself, or says what it is.
bool shows_intent(const Context& context) {
  const Package& package = context.package;
  const std::string own = normalize_name(package.name);
  for (const Requirement& required : declared_by(context).requirements) {
    if (is_named_as_plug_in(package, required)) continue;
    if (required.name.contains(own.substr(0, own.find('-'))) || own.contains(required.name)) return true;
  }
  const auto pins_own_version = [&](const std::string& line) { return line.contains("=" + package.version); };
  if (std::ranges::any_of(metadata_values(package, "Requires-Dist"), pins_own_version)) return true;
  constexpr size_t opening = 1000;
  const std::string description =
      join(metadata_values(package, "Summary"), " ") + " " + package.metadata->body.substr(0, opening);
  return find_match(context.table<ContentsTable>().metapackage.descriptions, description) != nullptr;
}

void missing_payload(const Context& context, Sink& sink) {
  const Package& package = context.package;
  if (has_payload(package)) return;
  const bool may_be_meant = is_metapackage(context);
  if (may_be_meant && (package.conda || shows_intent(context))) return;
  const auto is_host = [&](const Requirement& required) { return is_named_as_plug_in(package, required); };
  const bool is_plug_in = std::ranges::any_of(declared_by(context).requirements, is_host);
  sink.add({.text = "no files",
            .mitigation = first_of({only_if(package.format == PackageFormat::conda, Mitigation::stand_in),
                                    only_if(may_be_meant && !is_plug_in, Mitigation::may_be_metapackage)}),
            .attributes = {{"format", std::string(to_string(package.format))}},
            .detail = may_be_meant ? "nothing but metadata, and nothing says that it is a metapackage"
                                   : "nothing but metadata, and no requirements that make it a metapackage"});
}

const RegisterFacts empty_package_facts{
    {.name = "missing-payload",
     .summary = "One value if the package holds nothing but metadata and is not a metapackage, which exists for its "
                "requirements or constraints.",
     .attributes = {"format", "harm"},
     .depth = Depth::listing,
     .skip = unless_one_project,
     .of_package = missing_payload},
};

}  // namespace

}  // namespace wheelgate
