// Whether the files that describe a package are there and make sense: .dist-info, PKG-INFO or info/index.json.

#include "analysis/metadata.h"
#include "checks/metadata/core_metadata.h"
#include "facts/applicability.h"
#include "model/conda_version.h"

namespace wheelgate {
namespace {

std::string why_absent(const Package& package, const std::string& path) {
  const Member* member = package.find(path);
  if (member == nullptr) return "is missing";
  return member->problem ? "cannot be read: " + member->problem->message : "cannot be read";
}

void check_syntax(const Headers& headers, Sink& sink) {
  // A stray line costs only the fields after it, and those that must be there are checked by name.
  const bool loses_requirements = headers.body.contains("Requires-");
  for (const std::string& defect : headers.defects) {
    Faults{sink, headers.file}.add(
        only_if(!loses_requirements && defect.starts_with("line "), Mitigation::installs_anyway), "syntax", defect);
  }
}

void check_wheel_file(const Headers& wheel, Sink& sink) {
  check_syntax(wheel, sink);
  const Faults faults{sink, wheel.file};
  const auto stated = wheel.first("Wheel-Version");
  const auto version = parse_version(stated.value_or(""));
  if (!version || version->part(0) > VersionNumber("1")) {
    faults.serious("Wheel-Version", stated ? text("is '{}', and installers take only 1.x", *stated) : "is missing");
  }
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
  if (name && normalize_name(stem.substr(0, hyphen)) != normalize_name(trim(*name))) {
    faults.serious("dist-info", text("{} is not named after the project, {}", folder, *name));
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
    Faults{sink, member.path}.add(only_if(is_placed, Mitigation::installs_anyway), "data-folder",
                                  is_placed ? text("some installers look only for {}", expected)
                                            : "is in none of purelib, platlib, scripts, headers and data");
  }
}

void check_wheel(const Context& context, Sink& sink) {
  const Package& package = context.package;
  const Faults faults{sink};
  if (package.wheel && package.wheel->dist_infos.size() > 1) {
    faults.serious("dist-info", text("there are several: {}", samples_of(package.wheel->dist_infos)));
  } else if (!package.wheel || package.wheel->dist_info.empty()) {
    faults.serious("dist-info", "the wheel has no .dist-info folder");
  }
  if (!package.wheel || package.wheel->dist_info.empty()) return;
  const std::string& folder = package.wheel->dist_info;
  check_data_folder(package, sink);
  if (package.wheel->wheel) {
    check_wheel_file(*package.wheel->wheel, sink);
  } else {
    faults.serious("WHEEL", why_absent(package, folder + "/WHEEL"));
  }
  if (!package.metadata) return faults.serious("METADATA", why_absent(package, folder + "/METADATA"));
  check_dist_info_name(package, faults);
  check_syntax(*package.metadata, sink);
  check_core_metadata(context, folder + "/licenses/", {sink, package.metadata->file});
}

void check_sdist(const Context& context, Sink& sink) {
  const Package& package = context.package;
  if (!package.metadata) return Faults{sink}.serious("PKG-INFO", "is missing or cannot be read");
  const std::string& file = package.metadata->file;
  const std::string root = file.substr(0, file.size() - base_name(file).size());
  if (package.find(root + "pyproject.toml") == nullptr && package.find(root + "setup.py") == nullptr) {
    Faults{sink}.serious("pyproject.toml", "there is neither this nor a setup.py, so nothing says how to build");
  }
  check_syntax(*package.metadata, sink);
  check_core_metadata(context, root, {sink, file});
}

bool is_conda_version(std::string_view version) {
  return version.find_first_of("-* ") == std::string_view::npos && parse_conda_version(version);
}

bool is_build_string(std::string_view build) {
  return !build.empty() &&
         std::ranges::all_of(build, [](char c) { return is_alnum(c) || c == '_' || c == '.' || c == '+'; });
}

void check_index_identity(const Tree& index, const Faults& faults) {
  using Check = std::pair<const char*, bool (*)(std::string_view)>;
  for (const auto& [key, is_valid] :
       {Check{"name", is_valid_conda_name}, {"version", is_conda_version}, {"build", is_build_string}}) {
    const Tree& value = index[key];
    if (!value.is(Tree::Kind::string)) {
      faults.serious(key, value ? "must be a string" : "is missing");
    } else if (!is_valid(value.string())) {
      faults.serious(key, text("'{}' is not a valid {}", value.string(), key));
    }
  }
  const Tree& number = index["build_number"];
  if (!number.is(Tree::Kind::integer) || number.integer() < 0) {
    faults.serious("build_number", number ? "must be a whole number, 0 or more" : "is missing");
  }
}

void check_index_platform(const Package& package, const Faults& faults) {
  const Tree& index = package.conda->index;
  if (!index["subdir"].is(Tree::Kind::string) || !parse_platform(index["subdir"].string()).is_conda) {
    faults.mild("subdir", index["subdir"] ? "must be noarch, or like linux-64" : "is missing");
  }
  for (const std::string& noarch : index_strings(package, "noarch")) {
    if (noarch != "python" && noarch != "generic")
      faults.serious("noarch", text("'{}' is neither python nor generic", noarch));
  }
}

void check_conda(const Package& package, Sink& sink) {
  const Faults faults{sink, conda_index_file};
  if (package.conda) {
    for (const std::string& defect : package.conda->defects) Faults{sink}.serious("syntax", defect);
  }
  if (!package.conda || !package.conda->index.is(Tree::Kind::table)) {
    return Faults{sink}.serious("index.json", why_absent(package, conda_index_file));
  }
  check_index_identity(package.conda->index, faults);
  check_index_platform(package, faults);
  for (const char* key : {"depends", "constrains"}) {
    const Tree& list = package.conda->index[key];
    if (list && (!list.is(Tree::Kind::list) || list.items().size() != index_strings(package, key).size())) {
      faults.serious(key, "must be a list of strings");
    }
  }
}

void metadata_faults(const Context& context, Sink& sink) {
  const PackageFormat format = context.package.format;
  if (format == PackageFormat::wheel) check_wheel(context, sink);
  if (format == PackageFormat::sdist) check_sdist(context, sink);
  if (format == PackageFormat::conda) check_conda(context.package, sink);
}

const RegisterFacts registration{
    {.name = "metadata-fault",
     .summary = "Each file or field of .dist-info, PKG-INFO or index.json that is missing, unreadable or invalid. "
                "`harm` is certain where installers depend on it, else possible.",
     .attributes = {"harm"},
     .depth = Depth::metadata,
     .skip = unless_it_declares,
     .of_package = metadata_faults},
};

}  // namespace

}  // namespace wheelgate
