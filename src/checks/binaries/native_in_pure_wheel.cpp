#include "analysis/extensions.h"
#include "analysis/roles.h"
#include "facts/applicability.h"

namespace wheelgate {
namespace {

std::optional<SkipReason> unless_pure(const Context& context) {
  if (auto skip_reason = unless_format(context, {PackageFormat::wheel, PackageFormat::conda})) return skip_reason;
  if (claims_os(context, Os::any)) return std::nullopt;
  return not_applicable("it is for particular platforms");
}

void native_in_pure(const Context& context, const Member& member, Sink& sink) {
  if (!is_native(member) || is_exempt(context, member)) return;
  const Role role = role_of(context, member);

  sink.add({.text = role == Role::module    ? "extension module"
                    : role == Role::program ? "program"
                                            : "library",
            .mitigation = first_of({only_if(role != Role::module, Mitigation::other_system),
                                    only_if(has_source(context, member), Mitigation::has_source)}),
            .detail = describe_binary(member)});
}

const RegisterFacts native_in_pure_wheel_facts{
    {.name = "native-in-pure-wheel",
     .summary = "What each native file is in a package for any platform: an extension module, a library or a "
                "program. `harm` is certain for a module with no Python fallback, else possible.",
     .attributes = {"harm"},
     .reads = Reads::binaries,
     .skip = unless_pure,
     .of_file = native_in_pure},
};

}  // namespace

}  // namespace wheelgate
