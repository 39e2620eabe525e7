#include "checks/platform/vc_runtime.h"

#include "analysis/claims.h"

namespace wheelgate {

bool is_among(const std::vector<Pattern>& patterns, std::string_view name) {
  return find_match(patterns, lower(name)) != nullptr;
}

bool is_windows_code(const Context& context, const Binary& binary) {
  return binary.format() == BinaryFormat::pe && is_promised(context, binary);
}

DottedVersion toolset_of(const Binary& binary) {
  return {binary.pe()->linker_version[0], binary.pe()->linker_version[1] / 10};
}

const Linked* newest_user(const Context& context, const Binary& runtime, bool counts_programs) {
  const Linked* newest = nullptr;
  for (const Linked& user : dependents_of(context, runtime)) {
    if ((user.binary->kind != BinaryKind::library && !counts_programs) || !is_windows_code(context, *user.binary))
      continue;
    if (newest == nullptr || toolset_of(*user.binary) > toolset_of(*newest->binary)) newest = &user;
  }
  return newest;
}

std::optional<SkipReason> unless_windows_wheel(const Context& context) {
  if (claims_os(context, Os::windows) && !context.package.conda) return std::nullopt;
  return not_applicable("not a wheel for Windows");
}

}  // namespace wheelgate
