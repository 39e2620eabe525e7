// `pip check` fails if the system that took a wheel by its file name supports none of the tags in WHEEL.

#include <algorithm>
#include <set>

#include "analysis/installer.h"
#include "analysis/metadata.h"
#include "analysis/tag_validity.h"
#include "base/effort.h"
#include "base/limits.h"
#include "checks/metadata/faults.h"
#include "knowledge/binaries.h"
#include "model/platform.h"
#include "model/tag.h"

namespace wheelgate {
namespace {

// The same for manylinux2014 and manylinux_2_17, which say the same.
std::string meaning_of(const Tag& tag) {
  const Platform platform = parse_platform(tag.platform);
  if (platform.libc != Libc::glibc) return to_string(tag);
  return text("{} {} {} {}", tag.python, tag.abi, platform.floor, platform.architecture);
}

// Whether the oldest system that takes `named`, on one of its machines, supports `listed`. No system is older than
// those that current builds of Python run on.
bool covers(const Platform& listed, const Platform& named, Machine machine, const PlatformsTable& table) {
  if (listed.os == Os::any || listed.tag == named.tag) return true;
  if (listed.os != named.os || listed.is_simulator != named.is_simulator) return false;
  if (named.os == Os::macos) {
    const DottedVersion oldest = machine == Machine::aarch64 ? DottedVersion{11} : table.oldest_macos;
    return std::ranges::contains(listed.machines, machine) && listed.floor <= std::max(named.floor, oldest);
  }
  if (named.os == Os::other || named.os == Os::emscripten || listed.architecture != named.architecture) return false;
  if (named.os == Os::gnu_linux && (listed.libc == Libc::unstated || named.libc == Libc::unstated)) return true;
  const DottedVersion oldest = named.libc == Libc::glibc ? table.conda_glibc : DottedVersion();
  return listed.libc == named.libc && listed.floor <= std::max(named.floor, oldest);
}

bool takes(const Installer& installer, const Tag& tag) {
  return installer.takes_python(std::span(&tag.python, 1), std::span(&tag.abi, 1));
}

// Whether each system and Python that takes a wheel for the tag `named` supports one of the tags `listed`.
bool is_covered(const Context& context, const Tag& named, const std::vector<Tag>& listed) {
  const std::optional<PythonTag> python = parse_python_tag(named.python);
  if (!python || tag_fault(named)) return true;
  const Platform platform = parse_platform(named.platform);
  std::vector<Machine> machines = platform.machines;
  std::erase_if(machines, [](Machine machine) { return machine != Machine::x86_64 && machine != Machine::aarch64; });
  if (platform.os != Os::macos) machines = {Machine::unknown};
  const AbiTag abi = parse_abi_tag(named.abi);
  // `pip check` has looked at the tags since pip 24.2, which needs Python 3.8. No tag names a Python past the last.
  int last = std::max(8, python->minor.value_or(0));
  for (const Tag& tag : listed)
    last = std::max(last, parse_python_tag(tag.python).value_or(PythonTag()).minor.value_or(0));
  for (int minor = 8; minor <= last + 1; ++minor) {
    const Installer installer{.python = {python->implementation == "py" ? "cp" : python->implementation, 3, minor,
                                         abi.is_free_threaded ? "t" : ""},
                              .abi = abi.kind == AbiTag::Kind::exact ? named.abi : ""};
    const DottedVersion series{3, static_cast<uint64_t>(minor)};
    // The Python past the last stands for all later ones.
    const bool is_admitted =
        minor > last ? python_range(context).lowest(series).has_value() : python_range(context).has_series(series);
    if (!is_admitted || !takes(installer, named)) continue;
    for (const Machine machine : machines) {
      spend(500 * listed.size());
      const auto serves = [&](const Tag& tag) {
        return takes(installer, tag) && !tag_fault(tag) &&
               covers(parse_platform(tag.platform), platform, machine, context.table<PlatformsTable>());
      };
      if (std::ranges::none_of(listed, serves)) return false;
    }
  }
  return true;
}

// pip does not trim a line, so a tag with a blank after it is another tag.
std::vector<Tag> listed_tags(const Headers& wheel, const Faults& faults) {
  std::set<Tag> tags;
  size_t count = 0;
  for (const std::string& line : wheel.all("Tag")) {
    const std::vector<Tag> expanded = expand_tags(line);
    if (expanded.empty()) faults.serious(line, "is not of the form python-abi-platform; pip check fails");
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

void compare_tags(const Context& context, const std::vector<Tag>& named, const std::vector<Tag>& listed,
                  const Faults& faults) {
  std::vector<std::string> spelled(listed.size());
  std::ranges::transform(listed, spelled.begin(), [](const Tag& tag) { return text("'{}'", to_string(tag)); });
  const auto missing = absent_from(listed, named);
  for (const Tag& tag : missing) {
    const bool is_served = is_covered(context, tag, listed);
    faults.add(
        only_if(is_served, Mitigation::installs_anyway), to_string(tag),
        text("is in the file name, but WHEEL says {}{}", samples_of(spelled), is_served ? "" : "; pip check fails"));
  }
  if (!missing.empty()) return;
  for (const Tag& tag : absent_from(named, listed))
    faults.mild(to_string(tag), "is in WHEEL, but not in the file name");
}

std::optional<SkipReason> unless_tagged_twice(const Context& context) {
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
  if (!wheel.first("Tag")) {
    const char* cause = wheel.body.contains("Tag:") ? "the fields end before the first Tag" : "WHEEL has no Tag field";
    return faults.serious("no-tags", text("{}; pip check fails", cause));
  }
  const auto listed = listed_tags(wheel, faults);
  if (!listed.empty()) compare_tags(context, expand_tags(name.pythons, name.abis, name.platforms), listed, faults);
  if (const auto build = wheel.first("Build"); build && trim(*build) != name.build) {
    faults.mild("build", text("WHEEL has the build tag {}, which the file name lacks", *build));
  }
}

const RegisterFacts wheel_tag_mismatch_facts{
    {.name = "mismatched-tag",
     .summary = "Each tag that only one of a wheel's file name and its WHEEL file has. `harm` is certain if some "
                "system and Python that takes the wheel supports no tag in WHEEL, else possible.",
     .attributes = {"harm"},
     .depth = Depth::metadata,
     .skip = unless_tagged_twice,
     .of_package = mismatched_tags},
};

}  // namespace

}  // namespace wheelgate
