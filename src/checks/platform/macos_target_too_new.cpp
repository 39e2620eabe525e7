#include "analysis/claims.h"
#include "facts/fact.h"
#include "knowledge/binaries.h"
#include "loader/earned_tag.h"

namespace wheelgate {
namespace {

// The load commands and imports that this release of macOS does not know.
std::vector<std::string> newer_than(const Context& context, const Binary& binary, const DottedVersion& floor) {
  std::vector<std::string> newer;
  if (binary.macho()->has_chained_fixups && floor < DottedVersion{11})
    newer.emplace_back("LC_DYLD_CHAINED_FIXUPS (11.0)");
  for (const auto& [release, symbols] : context.table<PlatformsTable>().macos_symbols) {
    for (const Symbol& symbol : binary.imports) {
      if (release > floor && symbol.binding == Binding::strong && symbol.library.starts_with("/usr/lib/") &&
          symbols.contains(symbol.name))
        newer.push_back(text("{} ({})", symbol.name, release));
    }
  }
  return newer;
}

void too_new_target(const Context& context, const Member& /*member*/, const Binary& binary, Sink& sink) {
  const std::vector<const PlatformClaim*> claims = claims_on(context, binary);
  if (binary.format() != BinaryFormat::macho || claims.empty()) return;
  const PlatformClaim& claim = *claims.front();
  const bool is_ios = claim.os == Os::ios;
  if (!binary.apple_platform().starts_with(is_ios ? "ios" : "macos")) return;
  const DottedVersion floor = is_ios ? claim.floor : effective_macos(claim.floor, binary.machine);
  const DottedVersion& needed = binary.macho()->minimum_os;
  if ((is_ios ? needed : effective_macos(needed, binary.machine)) <= floor) return;
  // The arm64 simulator came with iOS 14.
  if (claim.is_simulator && binary.machine == Machine::aarch64 && needed <= DottedVersion{14}) return;
  const bool tag_cannot_say = !is_ios && !claim.is_conda && macos_tag(needed, "") == macos_tag(floor, "");
  const bool is_in_use = is_ios || needed > context.table<PlatformsTable>().oldest_macos;
  Value value{.text = to_string(needed),
              .mitigation = first_of({only_if(!is_in_use, Mitigation::obsolete_system),
                                      only_if(tag_cannot_say, Mitigation::tag_cannot_say),
                                      only_if(claim.is_floor_assumed, Mitigation::floor_assumed)}),
              .attributes = {{"oldest", to_string(floor)}},
              .detail = text("the {0} code is built for {1} {2}, but {3} {1} {4}", apple_name(binary.machine),
                             is_ios ? "iOS" : "macOS", needed, claim.floor_source(), floor)};
  if (!is_ios && !claim.is_conda && !tag_cannot_say)
    value.attributes.push_back({"tag", join(earned_macos_tags(context), ".")});
  if (const std::vector<std::string> newer = is_ios ? std::vector<std::string>() : newer_than(context, binary, floor);
      !newer.empty())
    value.notes.push_back("too new: " + samples_of(newer, 3));
  sink.add(std::move(value));
}

std::optional<SkipReason> unless_apple_floor(const Context& context) {
  if (claims_os(context, Os::macos) || claims_os(context, Os::ios)) return std::nullopt;
  return not_applicable("it names no version of macOS or iOS");
}

const RegisterFacts macos_target_too_new_facts{
    {.name = "macos-target-too-new",
     .summary = "The minimum macOS or iOS version of each slice that is newer than the tag or conda's __osx allows. "
                "`oldest` is the version that they allow, and `tag` the one that the wheel could have.",
     .attributes = {"harm", "oldest", "tag"},
     .skip = unless_apple_floor,
     .of_binary = too_new_target},
};

}  // namespace

}  // namespace wheelgate
