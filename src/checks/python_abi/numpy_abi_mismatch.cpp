// Modules that use NumPy's C API import its table of functions by name, which tells what they were built against.
// A NumPy 1 build asks numpy.core for _ARRAY_API. A NumPy 2 build asks numpy._core first, runs on some of 1.x as
// well, and names the oldest in an error message: "... C-API version 0x%x (NumPy 1.25) but ...".

#include "analysis/interpreters.h"
#include "analysis/markers.h"
#include "analysis/metadata.h"
#include "facts/applicability.h"
#include "knowledge/python.h"
#include "loader/linkage.h"

namespace wheelgate {
namespace {

const Pattern& floor_message() {
  static const Pattern pattern(R"(re:C-API version 0x%x \(NumPy (\d+\.\d+)\))");
  return pattern;
}

void plan_strings(const Probe& /*asked*/, const Knowledge& /*table*/, ScanPlan& plan) {
  plan.strings.push_back({Filter({"**/*.so", "**/*.pyd"}, GlobMode::path),
                          {Pattern("*_ARRAY_API*"), Pattern("*numpy.core*"), Pattern("*numpy._core*"),
                           Pattern("*C-API version 0x%x (NumPy *")}});
}

bool holds(const Binary& binary, std::string_view part) {
  return std::ranges::any_of(binary.strings, [&](const EmbeddedString& string) { return string.text.contains(part); });
}

struct Builds {
  std::vector<std::string> for_numpy_1;
  DottedVersion floor;
  std::vector<std::string> at_floor;
};

void note_floor(const Binary& binary, const std::string& file, Builds& builds) {
  for (const EmbeddedString& string : binary.strings) {
    for (const std::vector<std::string>& groups : floor_message().captures(string.text)) {
      const DottedVersion floor(groups.front());
      if (floor > builds.floor) builds = {std::move(builds.for_numpy_1), floor, {}};
      if (floor == builds.floor && (builds.at_floor.empty() || builds.at_floor.back() != file))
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
struct NumpyRequirement {
  std::vector<std::string> sources;
  VersionRange range;
  bool is_optional = false;
};

NumpyRequirement wheel_requirement(const Context& context, const Interpreter& python) {
  const std::vector<Environment> environments =
      environments_of({text("{}3{}", python.implementation, python.minor)}, {"none"}, context.package.platforms);
  NumpyRequirement required;
  for (const bool with_extras : {false, true}) {
    for (const Requirement& requirement : declared_by(context).requirements) {
      if (requirement.name != "numpy") continue;
      if ((with_extras ? applies(requirement, environments) : applies(requirement, environments, "")) == Applies::never)
        continue;
      required.sources.push_back("numpy" + to_string(requirement.specifiers));
      required.range.narrow(requirement.specifiers);
    }
    required.is_optional = with_extras;
    if (!required.sources.empty()) break;
  }
  return required;
}

NumpyRequirement conda_requirement(const Context& context) {
  NumpyRequirement required;
  for (const auto* specs : {&declared_by(context).depends, &declared_by(context).constrains}) {
    for (const MatchSpec& spec : *specs) {
      if (spec.name != "numpy") continue;
      required.sources.push_back(to_string(spec));
      required.range.narrow(spec);
    }
  }
  required.is_optional = required.sources.empty();
  return required;
}

std::string describe(const NumpyRequirement& required, std::string_view version) {
  if (required.sources.empty()) return text("no requirement keeps {} out", version);
  return text("the requirement {} allows {}", join(required.sources, ", "), version);
}

std::optional<Value> too_new(const Builds& builds, const NumpyRequirement& required) {
  if (builds.for_numpy_1.empty() || !required.range.has_series({2})) return std::nullopt;
  return Value{.text = "numpy-1-build",
               .mitigation = only_if(required.is_optional, Mitigation::optional_dependency),
               .detail = describe(required, "NumPy 2"),
               .notes = {"built against NumPy 1: " + samples_of(builds.for_numpy_1)}};
}

// `first` is the oldest NumPy that exists for the Python.
std::optional<Value> too_old(const Builds& builds, const NumpyRequirement& required, const DottedVersion& first) {
  const DottedVersion last_of_numpy_1{1, 26};
  std::optional<DottedVersion> oldest = required.range.lowest(first.resized(2));
  if (oldest && oldest->resized(2) > last_of_numpy_1)
    oldest = required.range.lowest(std::max(*oldest, DottedVersion{2}));
  if (required.is_optional || !oldest || oldest->resized(2) >= builds.floor) return std::nullopt;
  return Value{.text = "numpy-floor",
               .mitigation = Mitigation::old_dependency,
               .attributes = {{"numpy", to_string(builds.floor)}},
               .detail = describe(required, text("NumPy {}", oldest->resized(2))),
               .notes = {text("built for NumPy {} and later: {}", builds.floor, samples_of(builds.at_floor))}};
}

void numpy_mismatch(const Context& context, Sink& sink) {
  const Builds builds = find_builds(context);
  if (builds.for_numpy_1.empty() && builds.floor.empty()) return;
  std::map<std::string, Value> found;
  for (const Interpreter& python : interpreters_of(context)) {
    if (python.is_before(9)) continue;  // NumPy 2 does not exist for it
    const NumpyRequirement required =
        context.package.conda ? conda_requirement(context) : wheel_requirement(context, python);
    const auto& releases = context.table<NumpyTable>().first_release;
    // A Python that is later than the table has no older NumPy than the table's last has.
    const auto next = releases.upper_bound(python.version());
    for (const auto& value :
         {too_new(builds, required),
          next != releases.begin() ? too_old(builds, required, std::prev(next)->second) : std::nullopt}) {
      if (value) found.try_emplace(value->text, *value);
    }
  }
  for (auto& [name, value] : found) sink.add(std::move(value));
}

std::optional<SkipReason> unless_numpy_user(const Context& context) {
  const std::string name = lower(context.package.name);
  if (name == "numpy" || name == "numpy-base") return not_applicable("it is NumPy");
  return unless_for_python(context);
}

const RegisterFacts numpy_abi_mismatch_facts{
    {.name = "numpy-abi-mismatch",
     .summary = "`numpy-1-build` if modules were built against NumPy 1 and the requirements admit NumPy 2; "
                "`numpy-floor` if they admit a NumPy older than the modules were built for, which is `numpy`.",
     .attributes = {"harm", "numpy"},
     .reads = Reads::binaries,
     .plan = plan_strings,
     .skip = unless_numpy_user,
     .of_package = numpy_mismatch},
};

}  // namespace

}  // namespace wheelgate
