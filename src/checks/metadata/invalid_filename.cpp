#include "analysis/metadata.h"
#include "checks/metadata/faults.h"
#include "facts/applicability.h"
#include "model/tag.h"

namespace wheelgate {
namespace {

// What is missing or invalid in the metadata is left to invalid-metadata.
void compare_identity(const Package& package, const std::string& name, const std::string& version,
                      const Faults& faults) {
  if (!package.metadata) return;
  const auto stated_name = package.metadata->first("Name");
  if (stated_name && normalize_name(trim(*stated_name)) != normalize_name(name)) {
    faults.serious("name", text("the file name says {}, but the metadata says {}", name, *stated_name));
  }
  const auto stated_version = parse_version(package.metadata->first("Version").value_or(""));
  if (stated_version && stated_version != parse_version(version)) {
    faults.serious("version",
                   text("the file name says {}, but the metadata says {}", version, to_string(*stated_version)));
  }
}

// Why no installer on any system looks for this platform tag; empty if one may.
std::string platform_fault(const Platform& platform) {
  for (const std::string_view family : {"manylinux", "musllinux", "macosx", "ios_", "android"}) {
    if (platform.os == Os::other && platform.tag.starts_with(family)) return "its version is missing or malformed";
  }
  const bool is_well_formed = std::ranges::all_of(platform.tag, [](char c) { return is_alnum(c) || c == '_'; });
  if (!is_well_formed || platform.tag == "noarch" || platform.tag == "win64") return "there is no such platform";
  const bool is_desktop = platform.os == Os::macos || platform.os == Os::windows;
  const std::string& architecture = platform.architecture;
  if (platform.os == Os::gnu_linux ? architecture == "amd64" || architecture == "arm64"
                                   : (is_desktop && architecture == "aarch64") || platform.tag == "win_x86_64") {
    return text("that system has another name for {}", architecture);
  }
  if (platform.os != Os::macos) return "";
  if (platform.floor[0] == 10) return architecture == "arm64" ? "macOS for arm64 starts at 11_0" : "";
  return platform.floor[1] == 0 ? "" : "from macOS 11 on, the minor version must be 0";
}

// Only the interpreters whose tags are specified are judged: `py` and CPython 3.
bool is_possible(const Tag& tag) {
  const auto python = parse_python_tag(tag.python);
  if (!python || (python->implementation != "py" && python->implementation != "cp")) return true;
  if (!python->flags.empty()) return false;
  if (tag.abi == "none") return true;
  if (python->implementation == "py" || tag.platform == "any") return false;
  if (python->major != 3 || tag.abi.starts_with("abi3")) return true;
  const auto abi = parse_python_tag(tag.abi);
  return abi && abi->implementation == "cp" && abi->major == 3 && abi->minor == python->minor &&
         !(abi->minor >= 8 && abi->flags.contains('m'));
}

void check_tags(const WheelName& name, const Faults& faults) {
  const auto platforms = parse_platforms(name.platforms);
  const bool has_good = std::ranges::any_of(platforms, [](const Platform& one) { return platform_fault(one).empty(); });
  for (const Platform& platform : platforms) {
    const std::string fault = platform_fault(platform);
    if (!fault.empty())
      faults.add(only_if(has_good, Mitigation::installs_anyway), platform.tag,
                 "no installer looks for this tag: " + fault);
  }
  const auto tags = expand_tags(name.pythons, name.abis, name.platforms);
  if (std::ranges::none_of(tags, is_possible)) {
    faults.serious(to_string(tags.front()), "no Python supports this combination of tags");
  }
}

void check_wheel(const Package& package, const Faults& faults) {
  if (const auto fault = wheel_name_fault(package.file)) return faults.serious("form", *fault);
  const WheelName name = *parse_wheel_name(package.file);
  compare_identity(package, name.name, name.version, faults);
  check_tags(name, faults);
}

void check_sdist(const Package& package, const Faults& faults) {
  // A version such as 1.0-1 holds a hyphen, and so cannot be told from the name without the metadata.
  const auto stated = [&](std::string_view field) { return join(metadata_values(package, field), ""); };
  if (package.file == text("{}-{}.tar.gz", stated("Name"), stated("Version"))) return;
  const auto name = parse_sdist_name(package.file);
  if (!name) return faults.mild("form", "it is not of the form name-version.tar.gz, which indexes ask for");
  compare_identity(package, name->name, name->version, faults);
}

void check_conda(const Package& package, const Faults& faults) {
  std::vector<std::string> parts;
  for (const char* key : {"name", "version", "build"}) {
    const auto values = index_strings(package, key);
    if (values.size() != 1) return;
    parts.push_back(values.front());
  }
  const std::string stem = join(parts, "-");
  if (package.file != stem + ".conda" && package.file != stem + ".tar.bz2") {
    faults.serious("name", text("index.json names the package {}", stem));
  }
}

std::optional<SkipReason> unless_named(const Context& context) {
  if (context.package.is_unpacked) return not_applicable("a folder has no file name");
  return unless_it_declares(context);
}

void file_name_faults(const Context& context, Sink& sink) {
  const Package& package = context.package;
  const Faults faults{sink};
  if (package.format == PackageFormat::wheel) check_wheel(package, faults);
  if (package.format == PackageFormat::sdist) check_sdist(package, faults);
  if (package.format == PackageFormat::conda) check_conda(package, faults);
}

const RegisterFacts registration{
    {.name = "file-name-fault",
     .summary = "What is wrong with the package's file name: its `form`, a `name` or `version` that the metadata "
                "contradicts, or a tag that no installer looks for. `harm` is certain or possible.",
     .attributes = {"harm"},
     .depth = Depth::metadata,
     .skip = unless_named,
     .of_package = file_name_faults},
};

}  // namespace

}  // namespace wheelgate
