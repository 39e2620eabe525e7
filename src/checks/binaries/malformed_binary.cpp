#include <algorithm>

#include "analysis/claims.h"
#include "analysis/roles.h"
#include "facts/fact.h"
#include "loader/process.h"
#include "model/module_file.h"

namespace wheelgate {
namespace {

// Whether each system that the package claims loads only ELF, Mach-O or PE files for machines that are known here.
bool claims_known_machines(const Context& context) {
  const std::vector<PlatformClaim>& platforms = claims_of(context);
  const auto is_known = [](const Platform& platform) {
    return platform.model().format.has_value() && !platform.machines.empty();
  };
  return !platforms.empty() && std::ranges::all_of(platforms, is_known);
}

// Where the format and the machine fit, and so `wrong-architecture` finds nothing: FreeBSD's ELF, or iOS's Mach-O.
bool is_for_another_system(const Context& context, const Binary& binary) {
  const bool has_odd_abi = !has_glibc_abi(binary);
  if (!has_odd_abi && binary.apple_platform().empty()) return false;
  const auto refuses = [&](const Platform& platform) {
    if (has_odd_abi) return platform.os == Os::gnu_linux && platform.libc != Libc::musl;
    return platform.model().format == BinaryFormat::macho &&
           !binary.apple_platform().starts_with(platform.model().name);
  };
  const std::vector<PlatformClaim>& platforms = claims_of(context);
  return !platforms.empty() && std::ranges::all_of(platforms, refuses);
}

// What a file that is named as an extension module is, if Python could not load it as one. No other rule would look
// at it.
std::string_view why_no_module(const Context& context, const Member& member) {
  if (member.size == 0) return "empty";
  if (member.content == Content::none) return "";
  if (member.content == Content::text) return "text";
  if (member.content == Content::foreign_code) {
    if (claims_os(context, Os::emscripten)) return "not a side module; link it with -sSIDE_MODULE";
    return claims_known_machines(context) && !member.path.contains("wasm") ? "code for no known machine" : "";
  }
  if (member.content != Content::binary)
    return member.content == Content::static_archive ? "a static archive" : "other data";
  for (const Binary& binary : member.binaries) {
    // Split debug files keep the name of what they describe.
    const bool is_beside = folder_name(member.path).contains(".dSYM/") || folder_name(member.path).contains("debug");
    if (binary.kind == BinaryKind::debug) return is_beside ? "" : "a debug file";
    if (is_for_another_system(context, binary)) return "for another system";
    if (binary.kind != BinaryKind::library)
      return binary.kind == BinaryKind::executable ? "a program" : "another kind of binary";
  }
  return "";
}

void malformed_binaries(const Context& context, const Member& member, Sink& sink) {
  const std::optional<Problem>& problem = member.problem;
  const bool is_damaged = problem && problem->stage == Problem::Stage::binary && problem->kind == ErrorKind::malformed;
  const bool is_module = !problem && has_module_suffix(member.path) && !member.site_path.empty();
  const std::string_view what = is_module ? why_no_module(context, member) : "";
  if (!is_damaged && what.empty()) return;
  const auto mitigation = only_if(context.package.format == PackageFormat::sdist, Mitigation::not_run);
  if (is_damaged) {
    sink.add({.text = "damaged", .mitigation = mitigation, .detail = problem->message});
  } else if (!mitigation && !is_exempt(context, member)) {
    const bool is_code = member.content == Content::binary || member.content == Content::foreign_code;
    sink.add({.text = is_code ? "not a library" : "not a binary",

              .detail = text("it is named as an extension module, but is {}", what)});
  }
}

const RegisterFacts malformed_binary_facts{
    {.name = "malformed-binary",
     .summary = "Each file that starts as an ELF, Mach-O or PE file and is damaged, or that is named as an extension "
                "module and is not a library. `harm` is possible for test data and in an sdist, else certain.",
     .attributes = {"harm"},
     .reads = Reads::binaries,
     .of_file = malformed_binaries},
};

}  // namespace

}  // namespace wheelgate
