#include <set>

#include "analysis/claims.h"
#include "analysis/metadata.h"
#include "facts/applicability.h"
#include "imports/package_imports.h"

namespace wheelgate {

// PEP 794 lets a project list the names that it can be imported by. The list is the same in all files of a release, so
// a wheel for one platform may lack some of them.
namespace {

std::set<std::string, std::less<>> listed_names(const Package& package) {
  std::set<std::string, std::less<>> names;
  for (const char* field : {"Import-Name", "Import-Namespace"}) {
    for (const std::string& value : metadata_values(package, field))
      names.emplace(trim(std::string_view(value).substr(0, value.find(';'))));
  }
  return names;
}

void import_name_mismatches(const Context& context, Sink& sink) {
  const auto listed = listed_names(context.package);
  const std::string file = metadata_file(context.package);
  const auto& folders = installed_modules_of(context);
  std::set<std::string_view> tops;
  for (const std::string& name : listed) {
    tops.insert(first_part(name));
    if (name.empty() || claims_a_platform(context)) continue;
    if (!folders.empty() && folders.front().tree->find(name).rest.empty()) continue;
    sink.add({.text = name, .file = file, .detail = "is listed, and is not in the wheel"});
  }
  for (const Value& top : context.read(context.package, "top-level")) {
    const std::string_view type = top.attribute("type");
    const bool is_module = type == "package" || type == "module" || type == "extension";
    if (is_module && !top.text.starts_with('_') && !tops.contains(top.text))
      sink.add({.text = top.text, .file = file, .detail = "is in the wheel, and is not listed"});
  }
}

std::optional<SkipReason> unless_names_are_listed(const Context& context) {
  if (context.package.wheel && !listed_names(context.package).empty()) return std::nullopt;
  return not_applicable("not a wheel that lists its import names");
}

const RegisterFacts import_name_mismatch_facts{
    {.name = "import-name-mismatch",
     .summary = "Each name of Import-Name or Import-Namespace that a pure wheel lacks, and each public top-level "
                "module of a wheel that neither field lists.",
     .uses = {"top-level"},
     .skip = unless_names_are_listed,
     .of_package = import_name_mismatches},
};

}  // namespace

}  // namespace wheelgate
