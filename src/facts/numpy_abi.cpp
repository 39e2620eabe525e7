// Modules that use NumPy's C API import its table of functions by name, which tells what they were built against.
// A NumPy 1 build asks numpy.core for _ARRAY_API. A NumPy 2 build asks numpy._core first, runs on some of 1.x as
// well, and names the oldest in an error message: "... C-API version 0x%x (NumPy 1.25) but ...".

#include <algorithm>
#include <map>

#include "base/text.h"
#include "facts/declarations.h"
#include "facts/extension.h"
#include "model/requirement.h"

namespace wheelgate {
namespace {

const Pattern& floor_message() {
  static const Pattern pattern(R"(re:C-API version 0x%x \(NumPy (\d+\.\d+)\))");
  return pattern;
}

void plan_strings(const Probe& /*asked*/, const Tables& /*table*/, ScanPlan& plan) {
  plan.strings.push_back({Filter({"**/*.so", "**/*.pyd"}, GlobMode::path),
                          {Pattern("*_ARRAY_API*"), Pattern("*numpy.core*"), Pattern("*numpy._core*"),
                           Pattern("*C-API version 0x%x (NumPy *")}});
}

bool holds(const Binary& binary, std::string_view part) {
  return std::ranges::any_of(binary.strings, [&](const EmbeddedString& string) { return string.text.contains(part); });
}

struct Builds {
  std::vector<std::string> for_numpy_1;
  std::string floor;
  std::vector<std::string> at_floor;
};

void note_floor(const Binary& binary, const std::string& file, Builds& builds) {
  for (const EmbeddedString& string : binary.strings) {
    for (const std::vector<std::string>& groups : floor_message().captures(string.text)) {
      if (is_newer(groups.front(), builds.floor)) builds = {std::move(builds.for_numpy_1), groups.front(), {}};
      if (groups.front() == builds.floor && (builds.at_floor.empty() || builds.at_floor.back() != file))
        builds.at_floor.push_back(file);
    }
  }
}

Builds find_builds(const Context& context) {
  Builds builds;
  for (const Member& member : context.package.members) {
    const std::string_view name = base_name(member.path);
    const std::string file(name.substr(0, name.find('.')));
    bool is_for_numpy_1 = false;
    for (const Binary& binary : member.binaries) {
      if (!holds(binary, "_ARRAY_API") || !is_loaded_by_import(context, binary)) continue;
      is_for_numpy_1 |= holds(binary, "numpy.core") && !holds(binary, "numpy._core");
      note_floor(binary, file, builds);
    }
    if (is_for_numpy_1) builds.for_numpy_1.push_back(file);
  }
  return builds;
}

// What the package asks of NumPy under one Python, leaving out its extras unless they are all that ask.
struct Demand {
  std::vector<std::string> sources;
  SpecifierSet specifiers;
  std::vector<MatchSpec> specs;
  bool is_optional = false;

  bool admits(const std::string& version) const {
    const std::optional<Version> parsed = parse_version(version);
    return parsed && specifiers.contains(*parsed) &&
           std::ranges::all_of(specs, [&](const MatchSpec& spec) { return spec.admits(version); });
  }
  bool admits_series(int major, int minor) const {
    const std::string series = text("{}.{}", major, minor);
    if (specs.empty()) return specifiers.overlaps(parse_specifiers(text("=={0}.*,>={0}.0", series)));
    return admits(series + ".0") || admits(series + ".99");
  }
};

Demand wheel_demand(const Context& context, const Interpreter& python) {
  Environment environment =
      marker_environment(claims_of(context).front(), text("{}3{}", python.implementation, python.minor));
  Demand demand;
  for (const bool with_extras : {false, true}) {
    environment["extra"] = "";
    if (with_extras) environment.erase("extra");
    for (const Requirement& requirement : valid_requirements(metadata_values(context.package, "Requires-Dist"))) {
      if (requirement.name != "numpy" || (requirement.marker && evaluate(*requirement.marker, environment) == false))
        continue;
      demand.sources.push_back("numpy" + to_string(requirement.specifiers));
      for (const Specifier& clause : requirement.specifiers.clauses) demand.specifiers.clauses.push_back(clause);
    }
    demand.is_optional = with_extras;
    if (!demand.sources.empty()) break;
  }
  return demand;
}

Demand conda_demand(const Context& context) {
  Demand demand;
  for (const char* key : {"depends", "constrains"}) {
    for (const MatchSpec& spec : conda_depends(context.package, key)) {
      if (spec.name != "numpy") continue;
      demand.sources.push_back(to_string(spec));
      demand.specs.push_back(spec);
    }
  }
  demand.is_optional = demand.specs.empty();
  return demand;
}

std::string describe(const Demand& demand, std::string_view version) {
  if (demand.sources.empty()) return text("no requirement keeps {} out", version);
  return text("{} admits {}", join(demand.sources, ", "), version);
}

std::optional<Value> too_new(const Builds& builds, const Demand& demand) {
  for (int minor = 0; minor < 30 && !builds.for_numpy_1.empty(); ++minor) {
    if (!demand.admits_series(2, minor)) continue;
    return Value{.text = "numpy-1-build",
                 .mitigation = only_if(demand.is_optional, Mitigation::optional_dependency),
                 .detail = describe(demand, "NumPy 2"),
                 .notes = {"built against NumPy 1: " + samples_of(builds.for_numpy_1)}};
  }
  return std::nullopt;
}

// `first` is the oldest NumPy that exists for the Python.
std::optional<Value> too_old(const Builds& builds, const Demand& demand, const std::string& first) {
  for (int step = 0; step < 60 && !demand.is_optional; ++step) {
    const int major = 1 + (step / 30);
    const int minor = step % 30;
    const std::string series = text("{}.{}", major, minor);
    const bool exists = (major > 1 || minor <= 26) && !is_newer(first, series + ".99");
    if (!exists || !is_newer(builds.floor, series) || !demand.admits_series(major, minor)) continue;
    return Value{.text = "numpy-floor",
                 .mitigation = Mitigation::old_dependency,
                 .detail = describe(demand, "NumPy " + series),
                 .notes = {text("built for NumPy {} and later: {}", builds.floor, samples_of(builds.at_floor))}};
  }
  return std::nullopt;
}

void numpy_mismatch(const Context& context, Sink& sink) {
  const Builds builds = find_builds(context);
  if (builds.for_numpy_1.empty() && builds.floor.empty()) return;
  std::map<std::string, Value> found;
  for (const Interpreter& python : interpreters_of(context)) {
    if (python.is_before(9)) continue;  // NumPy 2 does not exist for it
    const Demand demand = context.package.conda ? conda_demand(context) : wheel_demand(context, python);
    const Tree& first = context.table("numpy")["first-release"][python.version()];
    for (const auto& value :
         {too_new(builds, demand), first ? too_old(builds, demand, first.string()) : std::nullopt}) {
      if (value) found.try_emplace(value->text, *value);
    }
  }
  for (auto& [name, value] : found) sink.add(std::move(value));
}

std::optional<Excuse> unless_numpy_user(const Context& context) {
  const std::string name = lower(context.package.name);
  if (name == "numpy" || name == "numpy-base") return not_applicable("it is NumPy");
  return unless_for_python(context);
}

const RegisterFacts registration{
    {.name = "numpy-abi-mismatch",
     .summary = "`numpy-1-build` if modules were built against NumPy 1 and the requirements admit NumPy 2; "
                "`numpy-floor` if they admit a NumPy older than the modules were built for.",
     .attributes = {"harm"},
     .reads = Reads::binaries,
     .plan = plan_strings,
     .excuse = unless_numpy_user,
     .of_package = numpy_mismatch},
};

}  // namespace
}  // namespace wheelgate
