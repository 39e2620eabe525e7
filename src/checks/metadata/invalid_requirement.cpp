#include "analysis/metadata.h"
#include "checks/metadata/faults.h"
#include "checks/metadata/uv_limits.h"
#include "facts/applicability.h"
#include "model/try_parse.h"

namespace wheelgate {
namespace {

// A system's name under the wrong variable or in the wrong case, as in sys_platform == "Windows".
bool names_system_wrongly(const std::string& variable, const std::string& value) {
  bool is_a_system = false;
  for (const Os os : {Os::gnu_linux, Os::macos, Os::windows}) {
    const Environment right = marker_environment({.os = os});
    if (!right.contains(variable) || right.at(variable) == value) return false;
    is_a_system |= lower(value) == model_of(os).name ||
                   std::ranges::any_of(right, [&](const auto& known) { return lower(known.second) == lower(value); });
  }
  return is_a_system;
}

void check_marker(const std::string& source, const Marker& marker, const std::set<std::string>& extras,
                  const Faults& faults) {
  const auto comparisons = comparisons_of(marker);
  for (const Marker* comparison : comparisons) {
    if (!is_defined(*comparison))
      return faults.because("marker").refused("pip", source, text("{} cannot be evaluated", to_string(*comparison)));
  }
  for (const std::string& extra : extras_of(marker)) {
    if (!extras.contains(extra))
      faults.with({{"cause", "extra"}, {"extra", extra}})
          .mild(source, text("Provides-Extra lacks '{}', so pip never installs it", extra));
  }
  // One spelling among several alternatives does no harm.
  if (to_string(marker).contains(" or ")) return;
  for (const Marker* comparison : comparisons) {
    const bool is_equality = comparison->relation == "==" || comparison->relation == "!=";
    if (is_equality && names_system_wrongly(comparison->left.text, comparison->right.text)) {
      return faults.because("system").mild(
          source, text("no system has the {} \"{}\"", comparison->left.text, comparison->right.text));
    }
  }
}

// `demands` gathers, for each project, what the package asks of it on every system.
void check_versions(const std::string& source, const Requirement& requirement,
                    std::map<std::string, SpecifierSet>& demands, const Faults& faults) {
  const SpecifierSet& wanted = requirement.specifiers;
  if (std::ranges::any_of(wanted.clauses, [](const Specifier& clause) { return !clause.version; })) return;
  if (!wanted.overlaps()) return faults.because("versions").serious(source, "no version satisfies it");
  if (requirement.marker) return;
  SpecifierSet& earlier = demands[requirement.name];
  if (!wanted.overlaps(earlier))
    return faults.because("versions")
        .serious(source, text("it contradicts {}{}", requirement.name, to_string(earlier)));
  earlier.clauses.append_range(wanted.clauses);
}

// "a>=2.7" for "a>=2.7.*". Empty unless that makes the requirement valid.
std::string without_stray_wildcards(const std::string& source) {
  static const Pattern wildcard(R"(re:(?:[<>]=?|~=)\s*\d[\w.]*?(\.\*))");
  std::string mended;
  size_t done = 0;
  for (const auto& match : wildcard.find_all(source)) {
    const auto start = static_cast<size_t>(match[1].data() - source.data());
    mended.append(source, done, start - done);
    done = start + match[1].size();
  }
  mended.append(source, done);
  return done > 0 && try_parse(parse_requirement, mended) ? mended : "";
}

void check_python_requirements(const Package& package, const Faults& faults) {
  std::set<std::string> extras;
  for (const std::string& extra : metadata_values(package, "Provides-Extra"))
    extras.insert(normalize_name(trim(extra)));
  std::map<std::string, SpecifierSet> demands;
  if (const auto itself = parse_specifier("==" + package.version)) demands[normalize_name(package.name)] = {{*itself}};
  for (const std::string& source : metadata_values(package, "Requires-Dist")) {
    const auto requirement = try_parse(parse_requirement, source);
    if (!requirement) {
      faults.with({{"instead", without_stray_wildcards(source)}}).refused("pip", source, requirement.error());
      continue;
    }
    if (trim(source).contains('\n')) faults.refused("pip", source, "it is folded over several lines");
    if (const auto fault = uv_requirement_fault(source, *requirement)) faults.refused("uv", source, *fault);
    check_versions(source, *requirement, demands, faults);
    if (requirement->marker) check_marker(source, *requirement->marker, extras, faults);
    if (requirement->url.starts_with("file:") || requirement->url.starts_with('/')) {
      faults.because("local-file")
          .add(only_if(requirement->marker.has_value(), Mitigation::some_users), source,
               "it names a file on the machine that built the package");
    }
  }
}

void requirement_faults(const Context& context, Sink& sink) {
  const Faults faults = faults_in(context.package, metadata_file(context.package), sink);
  check_python_requirements(context.package, faults);
  for (const char* key : {"depends", "constrains"}) {
    for (const std::string& source : index_strings(context.package, key)) {
      if (const auto spec = try_parse(parse_match_spec, source); !spec) faults.serious(source, spec.error());
    }
  }
}

const RegisterFacts invalid_requirement_facts{
    {.name = "requirement-fault",
     .summary = "Each entry of Requires-Dist, or of conda's `depends` and `constrains`, that installers cannot parse "
                "or satisfy (`harm` is certain), or whose marker cannot do what it is meant to (possible). `instead` "
                "is a valid spelling, where one is plain.",
     .attributes = {"harm", "cause", "extra", "instead"},
     .depth = Depth::metadata,
     .skip = unless_metadata_was_read,
     .of_package = requirement_faults},
};

}  // namespace

}  // namespace wheelgate
