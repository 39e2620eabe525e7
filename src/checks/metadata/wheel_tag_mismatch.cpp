#include <algorithm>
#include <set>

#include "base/limits.h"
#include "checks/metadata/faults.h"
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
    {.name = "mismatched-tag",
     .summary = "Each tag that only one of a wheel's file name and its WHEEL file has. `harm` is certain if WHEEL has "
                "no tag for that system and Python, else possible.",
     .attributes = {"harm"},
     .depth = Depth::metadata,
     .skip = unless_tagged_twice,
     .of_package = mismatched_tags},
};

}  // namespace

}  // namespace wheelgate
