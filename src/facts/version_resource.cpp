// What a PE file says of itself, as Windows shows it under Properties.

#include "facts/fact.h"

namespace wheelgate {
namespace {

void plan_resources(const Probe& /*asked*/, const Knowledge& /*tables*/, ScanPlan& plan) {
  plan.pe_records.version_resource = true;
}

void version_resource(const Context& /*context*/, const Member& /*member*/, const Binary& binary, Sink& sink) {
  if (binary.pe() == nullptr || binary.pe()->version_resource.version.empty()) return;
  const VersionResource& resource = binary.pe()->version_resource;
  sink.add({.text = resource.version,
            .attributes = {{"product", resource.product},
                           {"company", resource.company},
                           {"name", resource.name},
                           {"file-version", resource.file_version}}});
}

void damage(const Context& /*context*/, const Member& /*member*/, const Binary& binary, Sink& sink) {
  if (binary.pe() != nullptr && !binary.pe()->version_resource.fault.empty())
    sink.add({.text = binary.pe()->version_resource.fault});
}

const RegisterFacts version_resource_facts{
    {.name = "version-resource",
     .summary = "The version in a PE file's version resource: the text of ProductVersion, else of FileVersion, else "
                "the four numbers. `product` is ProductName, `company` CompanyName, and `name` OriginalFilename or "
                "InternalName. `file-version` is the four numbers by which installers compare files.",
     .type = ValueType::version,
     .attributes = {"product", "company", "name", "file-version"},
     .plan = plan_resources,
     .of_binary = version_resource},
    {.name = "damaged-version-resource",
     .summary = "Why a PE file's version resource cannot be read. Windows loads such a file all the same.",
     .plan = plan_resources,
     .of_binary = damage},
};

}  // namespace
}  // namespace wheelgate
