// Requirements that an installer cannot parse, cannot satisfy or will never act on.

#include <algorithm>
#include <set>

#include "base/text.h"
#include "facts/declarations.h"
#include "facts/python_modules.h"
#include "model/platform.h"
#include "model/requirement.h"

namespace wheelgate {
namespace {

// A system's name under the wrong variable or in the wrong case, as in sys_platform == "Windows".
bool names_system_wrongly(const std::string& variable, const std::string& value) {
  bool is_a_system = false;
  for (const Os os : {Os::gnu_linux, Os::macos, Os::windows}) {
    const Environment right = marker_environment({.os = os});
    if (!right.contains(variable) || right.at(variable) == value) return false;
    is_a_system |= lower(value) == to_string(os) ||
                   std::ranges::any_of(right, [&](const auto& known) { return lower(known.second) == lower(value); });
  }
  return is_a_system;
}

void check_marker(const std::string& source, const Marker& marker, const std::set<std::string>& extras,
                  const Faults& faults) {
  const auto comparisons = comparisons_of(marker);
  for (const Marker* comparison : comparisons) {
    if (!is_defined(*comparison))
      return faults.serious(source, text("installers cannot evaluate {}", to_string(*comparison)));
  }
  for (const std::string& extra : extras_of(marker)) {
    if (!extras.contains(extra))
      faults.mild(source, text("Provides-Extra lacks '{}', so pip never installs it", extra));
  }
  // One spelling among several alternatives does no harm.
  if (to_string(marker).contains(" or ")) return;
  for (const Marker* comparison : comparisons) {
    const bool is_equality = comparison->relation == "==" || comparison->relation == "!=";
    if (is_equality && names_system_wrongly(comparison->left.text, comparison->right.text)) {
      return faults.mild(source, text("no system has the {} \"{}\"", comparison->left.text, comparison->right.text));
    }
  }
}

// `demands` gathers, for each project, what the package asks of it on every system.
void check_versions(const std::string& source, const Requirement& requirement,
                    std::map<std::string, SpecifierSet>& demands, const Faults& faults) {
  const SpecifierSet& wanted = requirement.specifiers;
  if (std::ranges::any_of(wanted.clauses, [](const Specifier& clause) { return !clause.version; })) return;
  if (!wanted.overlaps()) return faults.serious(source, "no version satisfies it");
  if (requirement.marker) return;
  SpecifierSet& earlier = demands[requirement.name];
  if (!wanted.overlaps(earlier))
    return faults.serious(source, text("it contradicts {}{}", requirement.name, to_string(earlier)));
  earlier.clauses.append_range(wanted.clauses);
}

void check_python_requirements(const Package& package, const Faults& faults) {
  std::set<std::string> extras;
  for (const std::string& extra : metadata_values(package, "Provides-Extra"))
    extras.insert(normalize_name(trim(extra)));
  std::map<std::string, SpecifierSet> demands;
  if (const auto itself = parse_specifier("==" + package.version)) demands[normalize_name(package.name)] = {{*itself}};
  for (const std::string& source : metadata_values(package, "Requires-Dist")) {
    try {
      const Requirement requirement = parse_requirement(source);
      check_versions(source, requirement, demands, faults);
      if (requirement.marker) check_marker(source, *requirement.marker, extras, faults);
      if (requirement.url.starts_with("file:"))
        faults.add(only_if(requirement.marker.has_value(), Mitigation::some_users), source,
                   "it names a file on the machine that built the package");
    } catch (const Error& error) {
      if (error.kind() == ErrorKind::limit) throw;
      faults.serious(source, error.what());
    }
  }
}

void requirement_faults(const Context& context, Sink& sink) {
  const Faults faults{sink, metadata_file(context.package)};
  check_python_requirements(context.package, faults);
  for (const char* key : {"depends", "constrains"}) {
    for (const std::string& source : index_strings(context.package, key)) {
      try {
        parse_match_spec(source);
      } catch (const Error& error) {
        if (error.kind() == ErrorKind::limit) throw;
        faults.serious(source, error.what());
      }
    }
  }
}

std::optional<Excuse> unless_metadata_was_read(const Context& context) {
  const Package& package = context.package;
  if (package.metadata || (package.conda && package.conda->index)) return std::nullopt;
  return unless_it_declares(context).value_or(not_applicable("it has no metadata"));
}

std::optional<Excuse> unless_python_is_open(const Context& context) {
  const Package& package = context.package;
  if (package.format == PackageFormat::conda && !is_noarch_python(package))
    return not_applicable("not a noarch: python package");
  if (package.format == PackageFormat::wheel && !has_modules(package))
    return not_applicable("it has no Python modules");
  return unless_metadata_was_read(context);
}

void unstated_python(const Context& context, Sink& sink) {
  const Package& package = context.package;
  const std::string file = metadata_file(package);
  if (package.format == PackageFormat::conda) {
    if (conda_python_bound(package)) return;
    sink.add({.text = "python", .file = file, .detail = "`depends` gives it no version"});
  } else if (trim(package.metadata->first("Requires-Python").value_or("")).empty()) {
    sink.add({.text = "Requires-Python", .file = file, .detail = "is missing"});
  }
}

const RegisterFacts registration{
    {.name = "requirement-fault",
     .summary = "Each entry of Requires-Dist, or of conda's `depends` and `constrains`, that installers cannot parse "
                "or satisfy (`harm` is certain), or whose marker cannot do what it is meant to (possible).",
     .attributes = {"harm"},
     .depth = Depth::metadata,
     .excuse = unless_metadata_was_read,
     .of_package = requirement_faults},
    {.name = "unstated-python",
     .summary = "The field that should say which versions of Python the package supports, if it does not.",
     .depth = Depth::metadata,
     .excuse = unless_python_is_open,
     .of_package = unstated_python},
};

}  // namespace
}  // namespace wheelgate
