// What macOS asks of a file before it loads it: an old enough target, a signature and well-formed search paths.

#include "facts/macos.h"

#include <algorithm>
#include <map>
#include <set>

#include "base/text.h"
#include "facts/promise.h"
#include "loader/layout.h"

namespace wheelgate {
namespace {

std::string_view major_of(std::string_view version) { return version.substr(0, version.find('.')); }

std::string_view slice_name(const Binary& binary) {
  return binary.machine == "aarch64" ? "arm64" : (binary.machine == "i686" ? "i386" : std::string_view(binary.machine));
}

// Old tools call macOS 11 "10.16", and no Mac with an arm64 processor runs anything older.
std::string effective_macos(const std::string& version, const Binary& binary) {
  return version == "10.16" || (binary.machine == "aarch64" && is_newer("11", version)) ? "11.0" : version;
}

// From macOS 11 on, installers know no minor version.
std::string macos_tag(std::string_view version, std::string_view architecture) {
  const std::vector<std::string_view> parts = split(version, '.');
  return text("macosx_{}_{}_{}", parts[0], parts[0] == "10" && parts.size() > 1 ? parts[1] : "0", architecture);
}

// The newest minimum among the slices, by their name.
std::map<std::string_view, std::string> minimums(const Context& context) {
  std::map<std::string_view, std::string> newest;
  for (const Member& member : context.package.members) {
    for (const Binary& binary : member.binaries) {
      if (binary.macho.platform != "macos" || !is_promised(context, binary)) continue;
      const std::string minimum = effective_macos(binary.macho.minimum_os, binary);
      if (is_newer(minimum, newest[slice_name(binary)])) newest[slice_name(binary)] = minimum;
    }
  }
  return newest;
}

std::vector<std::string> earn_tags(const Context& context) {
  std::map<std::string_view, std::string> newest = minimums(context);
  const bool is_universal = std::ranges::contains(claims_of(context), "universal2", &PlatformClaim::architecture);
  if (is_universal && newest.contains("arm64") && newest.contains("x86_64")) {
    const std::string &arm = newest["arm64"], &intel = newest["x86_64"];
    return {macos_tag(is_newer(major_of(arm), "11") && is_newer(arm, intel) ? arm : intel, "universal2")};
  }
  std::vector<std::string> tags;
  tags.reserve(newest.size());
  for (const auto& [architecture, version] : newest) tags.push_back(macos_tag(version, architecture));
  return tags;
}

void too_new_target(const Context& context, const Member& /*member*/, const Binary& binary, Sink& sink) {
  const std::vector<const PlatformClaim*> claims = claims_on(context, binary);
  if (binary.format != BinaryFormat::macho || claims.empty()) return;
  const PlatformClaim& claim = *claims.front();
  const bool is_ios = claim.os == Os::ios;
  if (!binary.macho.platform.starts_with(is_ios ? "ios" : "macos")) return;
  const std::string floor = is_ios ? claim.floor : effective_macos(claim.floor, binary);
  const std::string& needed = binary.macho.minimum_os;
  if (!is_newer(is_ios ? needed : effective_macos(needed, binary), floor)) return;
  // The arm64 simulator came with iOS 14.
  if (claim.is_simulator && binary.machine == "aarch64" && !is_newer(needed, "14")) return;
  const bool tag_cannot_say = !is_ios && !claim.is_conda && macos_tag(needed, "") == macos_tag(floor, "");
  const bool is_in_use = is_ios || is_newer(needed, oldest_macos_in_use);
  Value value{
      .text = needed,
      .mitigation = first_of({only_if(!is_in_use, Mitigation::obsolete_system),
                              only_if(tag_cannot_say, Mitigation::tag_cannot_say),
                              only_if(claim.is_floor_assumed, Mitigation::floor_assumed)}),
      .detail = text("{} slice; {} {} {}", slice_name(binary), claim.promiser(), is_ios ? "iOS" : "macOS", floor)};
  if (!is_ios && !claim.is_conda && !tag_cannot_say) value.notes = {"earns: " + join(earned_macos_tags(context), ", ")};
  sink.add(std::move(value));
}

// conda signs a file again once it has written the prefix into it.
std::map<std::string_view, std::string_view> signed_on_install(const Context& context) {
  return prefix_placeholders(context.package);
}

// The names of the files that link to each library.
std::map<std::string, std::vector<std::string>> find_dependents(const Context& context) {
  std::map<std::string, std::set<std::string>> names;
  for (const Member& member : context.package.members) {
    for (const Binary& binary : member.binaries) {
      for (const Library& library : binary.libraries)
        names[library_key(binary, library.name)].emplace(base_name(member.path));
    }
  }
  std::map<std::string, std::vector<std::string>> dependents;
  for (const auto& [library, files] : names) dependents[library].assign(files.begin(), files.end());
  return dependents;
}

void invalid_signature(const Context& context, const Member& member, const Binary& binary, Sink& sink) {
  using Signature = MachODetails::Signature;
  const bool is_macos =
      binary.format == BinaryFormat::macho && (binary.macho.platform == "macos" || binary.macho.platform.empty());
  if (!is_macos || binary.machine != "aarch64" || !is_promised(context, binary)) return;
  const Signature signature = binary.macho.signature;
  if (signature == Signature::valid || signature == Signature::unchecked) return;
  if (context.shared<signed_on_install>().contains(member.path)) return;
  Value value = signature == Signature::absent ? Value{.text = "missing", .detail = "the arm64 slice is not signed"}
                                               : Value{.text = "stale", .detail = binary.macho.signature_fault};
  // macOS names no file when it kills the process, so users report the one that they were loading.
  const auto& dependents = context.shared<find_dependents>();
  if (const auto found = dependents.find(library_key(binary, member.path)); found != dependents.end()) {
    value.notes = {"also fatal to load: " + samples_of(found->second)};
  }
  sink.add(std::move(value));
}

void duplicate_rpaths(const Context& context, const Member& /*member*/, const Binary& binary, Sink& sink) {
  if (binary.format != BinaryFormat::macho || !is_promised(context, binary)) return;
  // dyld spares files from before the SDK of spring 2025, if they say which SDK they were built with.
  const std::string& sdk = binary.macho.sdk;
  const bool is_refused = !is_newer(sdk, "0") || !is_newer("15.4", sdk);
  std::map<std::string_view, int> counts;
  for (const SearchPath& entry : binary.search_paths) {
    if (++counts[entry.path] != 2) continue;
    sink.add({.text = entry.path,
              .mitigation = only_if(!is_refused, Mitigation::loads_today),
              .detail = is_refused ? "macOS refuses the file from 15.4 on"
                                   : "fatal once it is built with SDK 15.4 or later"});
  }
}

bool holds_macho(const Context& context) {
  return std::ranges::any_of(context.package.members, [](const Member& member) {
    return !member.binaries.empty() && member.binaries.front().format == BinaryFormat::macho;
  });
}

std::optional<Excuse> unless_macos(const Context& context) {
  if (claims_a_platform(context) ? claims_os(context, Os::macos) : holds_macho(context)) return std::nullopt;
  return not_applicable("not for macOS");
}

std::optional<Excuse> unless_apple_floor(const Context& context) {
  if (claims_os(context, Os::macos) || claims_os(context, Os::ios)) return std::nullopt;
  return not_applicable("it promises no version of macOS or iOS");
}

const RegisterFacts registration{
    {.name = "macos-target-too-new",
     .summary = "The minimum macOS or iOS version of each slice that is newer than the tag or conda's __osx promises.",
     .attributes = {"harm"},
     .excuse = unless_apple_floor,
     .of_binary = too_new_target},
    {.name = "invalid-signature",
     .summary = "`missing` for an arm64 macOS slice with no code signature, and `stale` for one whose signature does "
                "not match its bytes.",
     .plan = [](const Probe&, const Tables&, ScanPlan& plan) { plan.verify_signatures = true; },
     .excuse = unless_macos,
     .of_binary = invalid_signature},
    {.name = "duplicate-rpath",
     .summary = "Each LC_RPATH that one Mach-O slice has twice.",
     .attributes = {"harm"},
     .excuse = unless_macos,
     .of_binary = duplicate_rpaths},
};

}  // namespace

const std::vector<std::string>& earned_macos_tags(const Context& context) { return context.shared<earn_tags>(); }

}  // namespace wheelgate
