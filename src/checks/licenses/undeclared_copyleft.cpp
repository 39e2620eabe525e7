#include "checks/licenses/bundled_licenses.h"

namespace wheelgate {
namespace {

// Weak copyleft, as in the LGPL and the MPL, speaks of the library alone. The others speak of the work that holds it.
enum class Copyleft { none, weak, strong, network };

Copyleft copyleft_of_license(std::string_view id) {
  if (id.contains(" WITH GCC-exception")) return Copyleft::none;
  if (id.starts_with("AGPL-")) return Copyleft::network;
  if (id.starts_with("GPL-")) return id.contains(" WITH ") ? Copyleft::weak : Copyleft::strong;
  const bool is_weak = id.starts_with("LGPL-") || id.starts_with("MPL-") || id.starts_with("EPL-");
  return is_weak ? Copyleft::weak : Copyleft::none;
}

// Where there is a choice of licences, the mildest counts.
Copyleft copyleft_of_expression(std::string_view expression) {
  Copyleft mildest = Copyleft::network;
  for (const std::vector<std::string>& choice : license_choices(expression)) {
    Copyleft strongest = Copyleft::none;
    for (const std::string& id : choice) strongest = std::max(strongest, copyleft_of_license(id));
    mildest = std::min(mildest, strongest);
  }
  return mildest;
}

// Labels are free text more often than not.
Copyleft copyleft_of_label(std::string_view label) {
  static const Pattern network(R"(re:(?i)\bAGPL|Affero)");
  static const Pattern strong(R"(re:(?i)\bGPL|GNU General Public|GNU Public)");
  static const Pattern weak(R"(re:(?i)\bLGPL|(Lesser|Library) General Public|\b[ME]PL|(Mozilla|Eclipse) Public)");
  return network.matches(label)  ? Copyleft::network
         : strong.matches(label) ? Copyleft::strong
         : weak.matches(label)   ? Copyleft::weak
                                 : Copyleft::none;
}

Copyleft declared_copyleft(const Analysis& analysis) {
  std::vector<std::string> labels = license_labels(analysis.package);
  if (labels.empty()) {
    for (const Member* file : license_files(analysis)) labels.push_back(license_heading(file->text.value_or("")));
  }
  Copyleft declared = Copyleft::none;
  for (const std::string& label : labels) declared = std::max(declared, copyleft_of_label(label));
  return declared;
}

void undeclared(const Context& context, Sink& sink) {
  const std::vector<std::string> labels = license_labels(context.package);
  const std::string claim = labels.empty() ? "the metadata names no licence" : "the metadata says " + labels[0];
  for (const Component* component : licensed_components(context)) {
    const Copyleft copyleft = copyleft_of_expression(component->license);
    if (copyleft == Copyleft::none || copyleft <= context.shared<declared_copyleft>()) continue;
    if (copyleft == Copyleft::weak && is_named_in_license_files(context, *component)) continue;
    sink.add(finding_about(*component, text("is under {}; {}", component->license, claim)));
  }
}

const RegisterFacts undeclared_copyleft_facts{
    {.name = "undeclared-copyleft",
     .summary = "Each bundled component under a copyleft licence that the package's metadata does not declare. For "
                "the LGPL and the MPL it is enough that a licence file names the component.",
     .attributes = {"license"},
     .reads = Reads::binaries,
     .plan = plan_licenses,
     .skip = unless_it_may_bundle,
     .of_package = undeclared},
};

}  // namespace
}  // namespace wheelgate
