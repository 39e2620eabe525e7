#include "analysis/metadata.h"
#include "facts/applicability.h"

namespace wheelgate {
namespace {

constexpr std::string_view classifier = "Typing :: Typed";

void missing_marker(const Context& context, Sink& sink) {
  const Member* outermost = nullptr;
  for (const Member& member : context.package.members) {
    const std::string& path = member.site_path;
    // A package of stubs needs no marker.
    if (base_name(path) == "py.typed" || path.substr(0, path.find('/')).ends_with("-stubs")) return;
    if (path.ends_with("/__init__.py") && (outermost == nullptr || path.size() < outermost->site_path.size()))
      outermost = &member;
  }
  // A lone module has no place for one.
  if (outermost == nullptr) return;
  sink.add({.text = "py.typed",
            .file = metadata_file(context.package),
            .detail = text("the metadata has the classifier `{}`, but {} has no py.typed", classifier,
                           folder_name(outermost->site_path))});
}

std::optional<SkipReason> unless_typed_wheel(const Context& context) {
  if (context.package.wheel && std::ranges::contains(metadata_values(context.package, "Classifier"), classifier))
    return std::nullopt;
  return not_applicable("not a wheel that is classified as typed");
}

const RegisterFacts missing_py_typed_facts{
    {.name = "missing-py-typed",
     .summary =
         "One value if a wheel with the classifier `Typing :: Typed` has packages, and no py.typed in any of them.",
     .depth = Depth::listing,
     .skip = unless_typed_wheel,
     .of_package = missing_marker},
};

}  // namespace

}  // namespace wheelgate
