#include "loader/earned_tag.h"
#include "analysis/claims.h"
#include "facts/fact.h"

namespace wheelgate {
namespace {

void earned_tags(const Context& context, Sink& sink) {
  for (const EarnedTag& earned : earned_linux_tags(context)) {
    std::string detail = join(earned.obstacles, "; ");
    if (earned.by_symbols != earned.tag) {
      detail += text("{}otherwise it could be {}", detail.empty() ? "" : "; ", earned.by_symbols);
      if (detail.contains("does not bundle")) detail += ", unless what is bundled needs a newer system";
    }
    sink.add({.text = earned.tag, .attributes = {{"by-symbols", earned.by_symbols}}, .detail = detail});
  }
  for (const std::string& tag : earned_macos_tags(context))
    sink.add({.text = tag, .attributes = {{"by-symbols", tag}}});
}

std::optional<SkipReason> unless_tags_apply(const Context& context) {
  if (context.package.conda) return not_applicable("a conda package has no tag");
  if (!claims_a_platform(context) || claims_os(context, Os::gnu_linux) || claims_os(context, Os::macos)) {
    return std::nullopt;
  }
  return not_applicable("not for Linux or macOS");
}

const RegisterFacts earned_tag_facts{
    {.name = "earned-tag",
     .summary = "The most portable manylinux, musllinux or macOS tag that the binaries allow, for each machine. It is "
                "plain linux_* if they need a library that is neither bundled nor allowed, or a newer processor; "
                "`by-symbols` is the tag with those set aside.",
     .attributes = {"by-symbols"},
     .reads = Reads::binaries,
     .plan = [](const Probe&, const Knowledge&, ScanPlan& plan) { plan.decode_code = true; },
     .skip = unless_tags_apply,
     .of_package = earned_tags},
};

}  // namespace

}  // namespace wheelgate
