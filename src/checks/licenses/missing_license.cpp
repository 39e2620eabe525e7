#include "analysis/licenses.h"
#include "analysis/metadata.h"
#include "facts/applicability.h"

namespace wheelgate {
namespace {

std::optional<SkipReason> unless_it_has_files(const Context& context) {
  if (std::optional<SkipReason> reason = unless_it_declares(context)) return reason;
  const auto is_payload = [&](const Member& member) {
    return member.type == MemberType::file && !is_package_metadata(context.package, member);
  };
  if (std::ranges::any_of(context.package.members, is_payload)) return std::nullopt;
  return not_applicable("it has no files but its metadata");
}

void missing_license(const Context& context, Sink& sink) {
  if (has_license_text_in_metadata(context.package) || has_license_file(context)) return;
  const std::vector<std::string> labels = license_labels(context.package);
  sink.add({.text = "no licence file",
            .detail = labels.empty() ? "and the metadata names no licence" : "though the metadata says " + labels[0]});
}

const RegisterFacts missing_license_facts{
    {.name = "missing-license",
     .summary = "One value if a wheel, sdist or conda package ships neither a licence file nor a licence's whole text "
                "in its metadata.",
     .depth = Depth::listing,
     .skip = unless_it_has_files,
     .of_package = missing_license},
};

}  // namespace
}  // namespace wheelgate
