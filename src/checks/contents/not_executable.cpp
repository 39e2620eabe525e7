#include "analysis/claims.h"
#include "analysis/roles.h"
#include "analysis/test_data.h"
#include "facts/applicability.h"
#include "knowledge/contents.h"

namespace wheelgate {
namespace {

bool is_posix_executable(const Binary& binary) {
  return binary.kind == BinaryKind::executable && binary.format() != BinaryFormat::pe;
}

void missing_execute_bit(const Context& context, const Member& member, Sink& sink) {
  if (member.type != MemberType::file || (member.mode.value_or(0) & 0111U) != 0) return;
  // pip gives a member with no mode the default one. What unpacks another archive is not known.
  if (!member.mode && context.package.format != PackageFormat::wheel) return;
  const bool is_native = std::ranges::any_of(member.binaries, is_posix_executable);
  if (is_command(context.package, member)) {
    if (!is_native && member.head.empty()) return;
    if (!is_native && find_match(context.table<ContentsTable>().sourced_scripts, base_name(member.path)) != nullptr)
      return;
  } else if (!is_native || base_name(member.path).contains(".so") || is_test_data(context, member)) {
    return;
  }
  sink.add({.text = member.path,
            .attributes = {{"kind", is_native ? "binary" : "script"}},
            .detail = member.mode ? text("mode {:03o}", *member.mode) : "the archive records no mode"});
}

std::optional<SkipReason> unless_modes_matter(const Context& context) {
  const std::vector<PlatformClaim>& claims = claims_of(context);
  if (!claims.empty() &&
      std::ranges::none_of(claims, [](const Platform& claim) { return claim.model().has_execute_bit; })) {
    return not_applicable("Windows has no execute bit");
  }
  using enum PackageFormat;
  return unless_format(context, {wheel, conda, archive, tree});
}

const RegisterFacts not_executable_facts{
    {.name = "missing-execute-bit",
     .summary = "Each ELF or Mach-O program, and each `#!` script that is installed on PATH, that nobody may execute. "
                "`kind` is binary or script.",
     .type = ValueType::path,
     .attributes = {"kind"},
     .reads = Reads::contents,
     .skip = unless_modes_matter,
     .of_file = missing_execute_bit},
};

}  // namespace

}  // namespace wheelgate
