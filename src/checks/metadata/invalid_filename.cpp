#include "analysis/metadata.h"
#include "analysis/tag_validity.h"
#include "checks/metadata/faults.h"
#include "checks/metadata/uv_limits.h"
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
    faults.refused("uv", "name", text("the file name says {}, but the metadata says {}", name, *stated_name));
  }
  const auto stated_version = parse_version(package.metadata->first("Version").value_or(""));
  const auto named_version = parse_version(version);
  if (stated_version && stated_version != named_version) {
    // uv lets the file name add a local part. pip compares the two only for a wheel from an index.
    const bool adds_local = named_version && named_version->without_local() == *stated_version;
    faults.refused(adds_local ? "pip, from an index," : "uv", "version",
                   text("the file name says {}, but the metadata says {}", version, to_string(*stated_version)));
  }
}

void check_tags(const WheelName& name, const Faults& faults) {
  const auto tags = expand_tags(name.pythons, name.abis, name.platforms);
  const bool has_live_tag = std::ranges::any_of(tags, [](const Tag& tag) { return !tag_fault(tag); });
  const auto add = [&](std::string tag, const std::string& fault) {
    faults.add(only_if(has_live_tag, Mitigation::installs_anyway), std::move(tag),
               "no installer looks for this tag: " + fault);
  };
  std::optional<Tag> on_live_platform;
  for (const std::string& platform : name.platforms) {
    if (const auto fault = tag_fault({"py3", "none", platform})) {
      add(platform, *fault);
    } else if (!on_live_platform) {
      on_live_platform = {tags.front().python, tags.front().abi, platform};
    }
  }
  // A set such as cp311.cp312-cp311.cp312 is bound to have combinations that no Python supports.
  if (has_live_tag || !on_live_platform) return;
  add(to_string(*on_live_platform), tag_fault(*on_live_platform).value_or(""));
}

// pip turns the tags to lower case, and passes over those that it does not know. uv does neither.
void check_spelling(std::string_view file, const Faults& faults) {
  const auto parts = split(file.substr(0, file.rfind('.')), '-');
  for (const std::string_view set : std::span(parts).last(3)) {
    const auto is_miscased = [](std::string_view tag) {
      // FreeBSD's tags hold the kernel's release as it is written.
      return tag != lower(tag) && !(tag.contains('_') && parse_platform(lower(tag)).os == Os::other);
    };
    if (!std::ranges::all_of(set, [](char c) { return is_alnum(c) || c == '_' || c == '.'; })) {
      faults.refused("uv", std::string(set), "a tag may hold only letters, digits and '_'");
    } else if (std::ranges::any_of(split(set, '.'), is_miscased)) {
      faults.refused("uv", std::string(set), "tags must be in lower case");
    }
  }
}

// Who refuses a file name that has a wheel_name_fault.
std::string_view refuser_of(const std::optional<WheelName>& name) {
  if (!name) return "uv";
  if (name->name.contains("__")) return "pip";
  const auto is_number = [](const std::string& python) { return is_digit(python.front()); };
  return std::ranges::any_of(name->pythons, is_number) ? "PyPI" : "uv";
}

void check_wheel(const Package& package, const Faults& faults) {
  const std::optional<WheelName> name = parse_wheel_name(package.file);
  if (const auto fault = wheel_name_fault(package.file); fault || !name)
    return faults.refused(refuser_of(name), "form", fault.value_or(""));
  compare_identity(package, name->name, name->version, faults);
  if (const auto fault = uv_build_tag_fault(name->build)) faults.refused("uv", "build", *fault);
  check_tags(*name, faults);
  if (name->variant.empty()) return check_spelling(package.file, faults);
  faults.refused("pip and uv", "variant", text("it ends in the variant label {}", name->variant));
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
  if (package.file == stem + ".conda" || package.file == stem + ".tar.bz2") return;
  std::string detail = text("index.json names the package {}", stem);
  // conda finds the parts of a .conda by the name of the file.
  if (package.file.ends_with(".tar.bz2")) return faults.mild("name", std::move(detail));
  faults.refused("conda", "name", std::move(detail));
}

std::optional<SkipReason> unless_named(const Context& context) {
  if (context.package.is_unpacked) return not_applicable("a folder has no file name");
  return unless_it_declares(context);
}

void file_name_faults(const Context& context, Sink& sink) {
  const Package& package = context.package;
  const Faults faults = faults_in(package, "", sink);
  if (package.format == PackageFormat::wheel) check_wheel(package, faults);
  if (package.format == PackageFormat::sdist) check_sdist(package, faults);
  if (package.format == PackageFormat::conda) check_conda(package, faults);
}

const RegisterFacts invalid_filename_facts{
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
