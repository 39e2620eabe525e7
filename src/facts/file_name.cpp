// Whether installers take a package under its file name, and whether WHEEL agrees with that name.

#include <algorithm>
#include <set>

#include "base/limits.h"
#include "base/text.h"
#include "facts/declarations.h"
#include "model/name.h"
#include "model/platform.h"
#include "model/tag.h"
#include "model/version.h"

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
  if (platform.floor.starts_with("10.")) return architecture == "arm64" ? "macOS for arm64 starts at 11_0" : "";
  return platform.floor.ends_with(".0") ? "" : "from macOS 11 on, the minor version must be 0";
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

std::optional<Excuse> unless_named(const Context& context) {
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

// The same for manylinux2014 and manylinux_2_17, which say the same.
std::string meaning_of(const Tag& tag) {
  const Platform platform = parse_platform(tag.platform);
  if (platform.libc != Libc::glibc) return to_string(tag);
  return text("{} {} {} {}", tag.python, tag.abi, platform.floor, platform.architecture);
}

// Whether some system that takes a wheel for the tag `named` also supports the tag `listed`.
bool may_serve(const Tag& listed, const Tag& named) {
  const Platform a = parse_platform(listed.platform);
  const Platform b = parse_platform(named.platform);
  const bool shares_machine =
      a.architecture == b.architecture || std::ranges::find_first_of(a.machines, b.machines) != a.machines.end();
  const bool shares_libc = a.libc == b.libc || a.libc == Libc::unstated || b.libc == Libc::unstated;
  if (a.os != Os::any && b.os != Os::any && (a.os != b.os || !shares_machine || !shares_libc)) return false;
  const auto is_one_python = [](const Tag& tag) {
    return !tag.python.starts_with("py") && !tag.abi.starts_with("abi3");
  };
  return listed.python == named.python || !is_one_python(listed) || !is_one_python(named);
}

std::vector<Tag> listed_tags(const Headers& wheel) {
  std::set<Tag> tags;
  size_t count = 0;
  for (const std::string& line : wheel.all("Tag")) {
    const std::vector<Tag> expanded = expand_tags(trim(line));
    enforce(Limit::terms, count += expanded.size(), "the number of tags in WHEEL");
    tags.insert_range(expanded);
  }
  return {tags.begin(), tags.end()};
}

std::vector<Tag> absent_from(const std::vector<Tag>& others, std::vector<Tag> tags) {
  std::set<std::string> meanings;
  for (const Tag& other : others) meanings.insert(meaning_of(other));
  std::erase_if(tags, [&](const Tag& tag) { return meanings.contains(meaning_of(tag)); });
  return tags;
}

void compare_tags(const std::vector<Tag>& named, const std::vector<Tag>& listed, const Faults& faults) {
  std::vector<std::string> spelled(listed.size());
  std::ranges::transform(listed, spelled.begin(), [](const Tag& tag) { return to_string(tag); });
  const auto missing = absent_from(listed, named);
  for (const Tag& tag : missing) {
    const bool is_served = std::ranges::any_of(listed, [&](const Tag& other) { return may_serve(other, tag); });
    faults.add(only_if(is_served, Mitigation::installs_anyway), to_string(tag),
               text("in the file name, but WHEEL says {}", samples_of(spelled)));
  }
  if (!missing.empty()) return;
  for (const Tag& tag : absent_from(named, listed)) faults.mild(to_string(tag), "in WHEEL, but not in the file name");
}

std::optional<Excuse> unless_tagged_twice(const Context& context) {
  const Package& package = context.package;
  if (package.format != PackageFormat::wheel) return not_applicable("not a wheel");
  if (!package.wheel || !package.wheel->wheel) return not_applicable("it has no WHEEL file");
  if (package.is_unpacked || !parse_wheel_name(package.file)) return not_applicable("it has no file name with tags");
  return std::nullopt;
}

void mismatched_tags(const Context& context, Sink& sink) {
  const Headers& wheel = *context.package.wheel->wheel;
  const WheelName name = *parse_wheel_name(context.package.file);
  const Faults faults{sink, wheel.file};
  const auto listed = listed_tags(wheel);
  if (listed.empty()) {
    return faults.serious("no-tags", wheel.body.contains("Tag:") ? "a blank line ends the fields before the first Tag"
                                                                 : "WHEEL has no valid Tag field");
  }
  compare_tags(expand_tags(name.pythons, name.abis, name.platforms), listed, faults);
  if (const auto build = wheel.first("Build"); build && trim(*build) != name.build) {
    faults.mild("build", text("WHEEL has the build tag {}, which the file name lacks", *build));
  }
}

const RegisterFacts registration{
    {.name = "file-name-fault",
     .summary = "What is wrong with the package's file name: its `form`, a `name` or `version` that the metadata "
                "contradicts, or a tag that no installer looks for. `harm` is certain or possible.",
     .attributes = {"harm"},
     .depth = Depth::metadata,
     .excuse = unless_named,
     .of_package = file_name_faults},
    {.name = "mismatched-tag",
     .summary = "Each tag that only one of a wheel's file name and its WHEEL file has. `harm` is certain if WHEEL has "
                "no tag for that system and Python, else possible.",
     .attributes = {"harm"},
     .depth = Depth::metadata,
     .excuse = unless_tagged_twice,
     .of_package = mismatched_tags},
};

}  // namespace
}  // namespace wheelgate
