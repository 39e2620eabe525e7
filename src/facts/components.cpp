// What a package is made of: its projects, its binaries, and the other projects' code in those.

#include "analysis/components.h"

#include <set>

#include "analysis/distributions.h"
#include "analysis/licenses.h"
#include "analysis/roles.h"
#include "base/hash.h"
#include "facts/applicability.h"

namespace wheelgate {
namespace {

void plan(const Probe& /*asked*/, const Knowledge& tables, ScanPlan& plan) { plan_components(tables, plan); }

template <bool is_version>
void components(const Context& context, Sink& sink) {
  for (const Component& one : components_of(context)) {
    if (is_version && one.version.empty()) continue;
    sink.add({.text = is_version ? one.version : one.title(),
              .file = one.member->path,
              .attributes = {{"name", one.name},
                             {"version", one.version},
                             {"kind", std::string(to_string(one.kind))},
                             {"how", one.is_shared ? "shared" : "static"},
                             {"license", one.license},
                             {"ecosystem", one.ecosystem},
                             {"package", one.package},
                             {"cpe", one.known != nullptr ? one.known->cpe : ""},
                             {"evidence", one.evidence}},
              .detail = is_version ? "of " + one.name : ""});
  }
  each_record_fault(context.package, [&](const Member& member, const RecordFault& fault) {
    context.unread_members.try_emplace(member.path, text("the record in {}: {}", fault.section, fault.message));
  });
}

std::set<const Member*> find_identified(const Analysis& analysis) {
  std::set<const Member*> members;
  for (const Component& component : components_of(analysis)) {
    if (component.is_shared) members.insert(component.member);
  }
  return members;
}

void binary(const Context& context, const Member& member, Sink& sink) {
  const Distribution* owner = owner_of(context, member.path);
  const Role role = role_of(context, member);
  const bool is_archive = member.content == Content::static_archive;
  const char* identity = member.problem                                        ? "unreadable"
                         : context.shared<find_identified>().contains(&member) ? "component"
                         : role == Role::module                                ? "extension-module"
                                                                               : "unidentified";
  sink.add({.text = member.path,
            .attributes = {{"sha256", to_hex(member.sha256)},
                           {"role", std::string(is_archive ? "static-library" : to_string(role))},
                           {"identity", identity},
                           {"owner", owner != nullptr ? owner->record : ""}}});
}

Value project(const Context& context, const Distribution& described, std::string_view ecosystem) {
  const std::string label = described.license.contains('\n') || described.license.size() > 1000
                                ? license_heading(described.license)
                                : described.license;
  const bool is_expression = license_expression_fault(label, context.table<CoreMetadataTable>()).empty();
  return {.text = described.title(),
          .file = described.record,
          .attributes = {{"name", described.name},
                         {"version", described.version},
                         {"ecosystem", std::string(ecosystem)},
                         {"license", is_expression ? label : ""},
                         {"license-label", label == "UNKNOWN" ? "" : label}}};
}

void projects(const Context& context, Sink& sink) {
  const Package& package = context.package;
  if (!unless_it_declares(context) && !package.name.empty()) {
    const std::vector<std::string> labels = license_labels(package);
    sink.add(project(context,
                     {.name = package.name, .version = package.version, .license = labels.empty() ? "" : labels[0]},
                     package.conda ? "conda" : "pypi"));
  }
  for (const Distribution& installed : package.distributions)
    sink.add(project(context, installed, installed.is_conda ? "conda" : "pypi"));
}

const std::vector<std::string> component_attributes{"name",      "version", "kind", "how",     "license",
                                                    "ecosystem", "package", "cpe",  "evidence"};

const RegisterFacts components_facts{
    {.name = "component",
     .summary =
         "Each other project whose code a binary holds, as \"OpenSSL 3.4.0\". `version` is empty where the bytes "
         "do not state it. `kind` is library, runtime, crate or go-module; `how` is shared where the file is "
         "the project's own, else static; `license` is an SPDX expression. `ecosystem`, `package` and `cpe` "
         "are what its identifiers in an SBOM are made of, and `evidence` says how it was found.",
     .attributes = component_attributes,
     .reads = Reads::binaries,
     .plan = plan,
     .skip = unless_native,
     .of_package = components<false>},
    {.name = "component-version",
     .summary = "The version of each `component` that states one, with the same attributes.",
     .type = ValueType::version,
     .attributes = component_attributes,
     .reads = Reads::binaries,
     .plan = plan,
     .skip = unless_native,
     .of_package = components<true>},
    {.name = "binary",
     .summary = "The path of each binary and static library. `role` is program, module, library or static-library. "
                "`identity` is component for a file of a known project, else extension-module, unidentified or "
                "unreadable. In an environment, `owner` is the record of the project that installed it.",
     .type = ValueType::path,
     .attributes = {"sha256", "role", "identity", "owner"},
     .reads = Reads::binaries,
     .plan = plan,
     .concerns =
         [](const Context&, const Member& member) {
           return member.content == Content::binary || member.content == Content::static_archive;
         },
     .of_file = binary},
    {.name = "project",
     .summary = "The name and version of the package itself, or of each project that is installed in an environment "
                "or image. `ecosystem` is pypi or conda. `license-label` is the licence as the metadata has it, and "
                "`license` the same if it is an SPDX expression.",
     .attributes = {"name", "version", "ecosystem", "license", "license-label"},
     .depth = Depth::metadata,
     .of_package = projects},
};

}  // namespace
}  // namespace wheelgate
