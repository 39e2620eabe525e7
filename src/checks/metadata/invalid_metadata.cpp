// Whether the files that describe a package are there and make sense: .dist-info, PKG-INFO or conda's info/.

#include <ranges>
#include <set>

#include "analysis/interpreters.h"
#include "analysis/metadata.h"
#include "checks/metadata/conda_info.h"
#include "checks/metadata/core_metadata.h"
#include "checks/metadata/uv_limits.h"
#include "facts/applicability.h"
#include "knowledge/publishing.h"
#include "model/try_parse.h"

namespace wheelgate {
namespace {

void check_syntax(const Headers& headers, const Faults& faults) {
  // A stray line costs only the fields after it, and those that must be there are checked by name.
  const bool loses_requirements = headers.body.contains("Requires-");
  for (const std::string& defect : headers.defects) {
    if (!defect.starts_with("line ")) {
      faults.refused("pip", "syntax", defect);
    } else if (defect.starts_with("line 1 is indented")) {
      faults.refused("uv 0.12", "syntax", defect);
    } else {
      faults.add(only_if(!loses_requirements, Mitigation::installs_anyway), "syntax", defect);
    }
  }
}

// A blank line inside a value, usually License, ends the fields early. The rest then reads as the description.
void check_stranded_requirements(const Headers& metadata, const CoreMetadataTable& table, const Faults& faults) {
  if (metadata.first("Requires-Dist") || !metadata.body.contains("Requires-Dist: ")) return;
  const auto& names = table.fields;
  std::set<std::string> paragraph;
  for (const auto piece : std::views::split(metadata.body, '\n')) {
    std::string_view line(piece);
    if (line.ends_with('\r')) line.remove_suffix(1);
    if (line.starts_with("```") || line.starts_with("Metadata-Version: "))
      return;  // a description that quotes metadata
    const std::string name = lower(line.substr(0, line.find(": ")));
    if (names.contains(name)) paragraph.insert(name);
    if (line.empty()) paragraph.clear();
    if (paragraph.size() > 1 && paragraph.contains("requires-dist")) {
      return faults.serious("Requires-Dist", "comes after the line that ends the fields, so installers do not see it");
    }
  }
}

// "<=3.11" and "==3.11" read as if they admitted Python 3.11, but admit only its first release.
void check_first_release_only(const Context& context, const SpecifierSet& specifiers, const Faults& faults) {
  const VersionRange& range = python_range(context);
  for (const Specifier& clause : specifiers.clauses) {
    const DottedVersion series(clause.operand);
    const bool is_bound = clause.relation == "<=" || (clause.relation == "==" && !clause.is_prefix());
    if (!is_bound || series.size() != 2 || !range.contains(series)) continue;
    const auto is_it = [&](const Interpreter& python) { return python.version() == series; };
    const std::vector<Interpreter>& claimed = interpreters_of(context);
    const bool is_only = range.lowest() == series || (!claimed.empty() && std::ranges::all_of(claimed, is_it));
    std::string detail =
        text("{0}{1} admits Python {1}.0, and no later release of {1}", clause.relation, clause.operand);
    if (is_only) return faults.refused("pip", "Requires-Python", std::move(detail));
    if (std::ranges::any_of(claimed, is_it)) faults.add(Mitigation::some_users, "Requires-Python", std::move(detail));
  }
}

void check_requires_python(const Context& context, const Headers& metadata, const Faults& faults) {
  const std::string stated = metadata.first("Requires-Python").value_or("");
  const auto specifiers = try_parse(parse_specifiers, stated);
  // pip ignores a field that is not valid, and older versions of uv mend some.
  if (!specifiers) return faults.refused("uv 0.14", "Requires-Python", specifiers.error());
  if (const auto fault = uv_specifiers_fault(stated, *specifiers))
    return faults.refused("uv", "Requires-Python", *fault);
  // pip compares "===" with all three numbers of Python's version, as text.
  const auto is_short = [](const Specifier& clause) {
    return clause.relation == "===" && DottedVersion(clause.operand).size() < 3;
  };
  if (!specifiers->overlaps() || std::ranges::any_of(specifiers->clauses, is_short))
    return faults.refused("pip", "Requires-Python", text("no version satisfies '{}'", stated));
  check_first_release_only(context, *specifiers, faults);
}

void check_fields(const Context& context, const Headers& metadata, const std::string& licence_folder, Sink& sink) {
  const Faults faults = faults_in(context.package, metadata.file, sink);
  check_syntax(metadata, faults);
  check_core_metadata(context, licence_folder, faults);
  check_stranded_requirements(metadata, context.table<CoreMetadataTable>(), faults);
  check_requires_python(context, metadata, faults);
  const auto version = parse_version(metadata.first("Version").value_or(""));
  if (const auto fault = version ? uv_version_fault(*version) : std::nullopt) faults.refused("uv", "Version", *fault);
}

// pip reads numbers with dots between them. uv looks for the field in this very case, and compares text.
void check_wheel_version(const Headers& wheel, const Faults& faults) {
  const auto stated = wheel.first("Wheel-Version");
  if (!stated) return faults.refused("pip", "Wheel-Version", "is missing");
  if (!std::ranges::contains(wheel.fields, "Wheel-Version", &Headers::Field::name))
    return faults.refused("uv", "Wheel-Version", "is spelled in another case");
  static const Pattern pip_form(R"(re:^\s*[+-]?0*[01]\s*(\.\s*[+-]?\d+(_\d+)*\s*)*$)");
  const std::string_view who = pip_or_uv(!pip_form.matches(*stated), !stated->starts_with("1.") && *stated != "0.1");
  if (!who.empty()) faults.refused(who, "Wheel-Version", text("is '{}', and not 1.0", *stated));
}

void check_wheel_file(const Headers& wheel, Sink& sink) {
  const Faults faults{sink, wheel.file};
  check_syntax(wheel, faults);
  check_wheel_version(wheel, faults);
  const std::string purelib = lower(trim(wheel.first("Root-Is-Purelib").value_or("")));
  if (purelib != "true" && purelib != "false") faults.mild("Root-Is-Purelib", "must be true or false");
}

// importlib.metadata finds an installed project by the name of this folder.
void check_dist_info_name(const Package& package, const Faults& faults) {
  const std::string& folder = package.wheel->dist_info;
  const std::string stem = folder.substr(0, folder.rfind('.'));
  const size_t hyphen = std::min(stem.rfind('-'), stem.size());
  const auto name = package.metadata->first("Name");
  const auto version = parse_version(package.metadata->first("Version").value_or(""));
  // pip takes all that follows the first hyphen for the version.
  const std::string after_name = stem.substr(std::min(stem.find('-'), stem.size() - 1) + 1);
  if (!after_name.empty() && !parse_version(after_name)) {
    faults.refused("pip", "dist-info", text("in {}, '{}' is not a version", folder, after_name));
  } else if (name && normalize_name(stem.substr(0, hyphen)) != normalize_name(trim(*name))) {
    const bool is_unlike_file = !normalize_name(stem).starts_with(normalize_name(package.name));
    faults.refused(is_unlike_file ? "pip and uv" : "", "dist-info",
                   text("{} is not named after the project, {}", folder, *name));
  } else if (version && parse_version(stem.substr(std::min(hyphen + 1, stem.size()))) != version) {
    faults.mild("dist-info", text("{} is not named after the version, {}", folder, to_string(*version)));
  }
}

void check_data_folder(const Package& package, Sink& sink) {
  static constexpr std::string_view schemes[] = {"purelib", "platlib", "scripts", "headers", "data"};
  const std::string& dist_info = package.wheel->dist_info;
  const std::string expected = dist_info.substr(0, dist_info.rfind('.')) + ".data";
  std::set<std::string> reported;
  for (const Member& member : package.members) {
    if (member.type == MemberType::directory || !member.path.contains(".data/")) continue;
    const auto parts = split(member.path, '/');
    if (!parts[0].ends_with(".data")) continue;
    const bool is_placed = parts.size() > 2 && std::ranges::contains(schemes, parts[1]);
    if ((is_placed && parts[0] == expected) ||
        !reported.insert(text("{}/{}", parts[0], is_placed ? "" : parts[1])).second)
      continue;
    Faults{sink, member.path}.serious("data-folder",
                                      is_placed ? text("uv does not install it, and looks only in {}", expected)
                                                : "is in none of purelib, platlib, scripts, headers and data");
  }
}

void check_wheel(const Context& context, Sink& sink) {
  const Package& package = context.package;
  const Faults faults{sink};
  if (package.wheel && package.wheel->dist_infos.size() > 1) {
    faults.refused("pip", "dist-info", text("there are several: {}", samples_of(package.wheel->dist_infos)));
  } else if (!package.wheel || package.wheel->dist_info.empty()) {
    faults.refused("pip and uv", "dist-info", "the wheel has no .dist-info folder");
  }
  if (!package.wheel || package.wheel->dist_info.empty()) return;
  const std::string& folder = package.wheel->dist_info;
  check_data_folder(package, sink);
  if (package.wheel->wheel) {
    check_wheel_file(*package.wheel->wheel, sink);
  } else {
    faults.refused("pip and uv", "WHEEL", why_absent(package, folder + "/WHEEL"));
  }
  if (!package.metadata) return faults.refused("pip", "METADATA", why_absent(package, folder + "/METADATA"));
  check_dist_info_name(package, faults);
  check_fields(context, *package.metadata, folder + "/licenses/", sink);
}

void check_sdist(const Context& context, Sink& sink) {
  const Package& package = context.package;
  if (!package.metadata) return Faults{sink}.serious("PKG-INFO", "is missing or cannot be read");
  const std::string& file = package.metadata->file;
  const std::string root = file.substr(0, file.size() - base_name(file).size());
  if (package.find(root + "pyproject.toml") == nullptr && package.find(root + "setup.py") == nullptr) {
    Faults{sink}.serious("pyproject.toml", "there is neither this nor a setup.py, so nothing says how to build");
  }
  check_fields(context, *package.metadata, root, sink);
}

void metadata_faults(const Context& context, Sink& sink) {
  const PackageFormat format = context.package.format;
  if (format == PackageFormat::wheel) check_wheel(context, sink);
  if (format == PackageFormat::sdist) check_sdist(context, sink);
  if (format == PackageFormat::conda) check_conda_info(context.package, sink);
}

const RegisterFacts invalid_metadata_facts{
    {.name = "metadata-fault",
     .summary = "Each file or field of .dist-info, PKG-INFO or conda's info/ that is missing, unreadable or invalid. "
                "`harm` is certain where installers depend on it, else possible.",
     .attributes = {"harm"},
     .depth = Depth::metadata,
     .skip = unless_it_declares,
     .of_package = metadata_faults},
};

}  // namespace

}  // namespace wheelgate
