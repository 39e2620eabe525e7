#include "analysis/metadata.h"
#include "analysis/roles.h"
#include "facts/applicability.h"
#include "facts/binaries.h"
#include "knowledge/binaries.h"

namespace wheelgate {
namespace {

void fixed_rpaths(const Context& context, const Member& member, const Binary& binary, Sink& sink) {
  const bool has_runpath = std::ranges::any_of(binary.search_paths, &SearchPath::is_runpath);
  const auto& placeholders = prefix_placeholders(context);
  const auto placeholder = placeholders.find(member.path);
  for (const auto& [path, is_runpath] : binary.search_paths) {
    if (is_runpath != has_runpath || path.starts_with('$') || path.starts_with('@')) continue;
    if (path.empty() && binary.search_paths.size() == 1) continue;
    if (placeholder != placeholders.end() && path.starts_with(placeholder->second.text)) continue;
    if (binary.format() == BinaryFormat::macho &&
        find_match(context.table<BinariesTable>().system_rpaths, path) != nullptr)
      continue;
    if (is_exempt(context, member)) return;
    const bool is_absolute = path.starts_with('/');
    add_for_slice(member, binary,
                  {.text = path.empty() ? "." : path,
                   .attributes = {{"kind", is_absolute ? "absolute" : "working-folder"}},
                   .detail = is_absolute    ? ""
                             : path.empty() ? "an empty entry, which means the working folder"
                                            : "relative to the working folder"},
                  sink);
  }
}

std::optional<SkipReason> unless_relocatable(const Context& context) {
  const PackageFormat format = context.package.format;
  if (format == PackageFormat::environment || format == PackageFormat::image)
    return not_applicable("its files are installed");
  return unless_native(context);
}

const RegisterFacts absolute_rpath_facts{
    {.name = "absolute-rpath",
     .summary = "Each library search path that does not move with the package. `kind` is absolute or working-folder.",
     .attributes = {"kind", "machine"},
     .skip = unless_relocatable,
     .of_binary = fixed_rpaths},
};

}  // namespace

}  // namespace wheelgate
