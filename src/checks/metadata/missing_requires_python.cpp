#include "analysis/metadata.h"
#include "analysis/python_modules.h"
#include "facts/applicability.h"

namespace wheelgate {
namespace {

std::optional<SkipReason> unless_python_is_open(const Context& context) {
  const Package& package = context.package;
  if (package.format == PackageFormat::conda && !is_noarch_python(package))
    return not_applicable("not a noarch: python package");
  if (package.format == PackageFormat::wheel && !has_modules(package))
    return not_applicable("it has no Python modules");
  return unless_metadata_was_read(context);
}

void unstated_python(const Context& context, Sink& sink) {
  const Package& package = context.package;
  const std::string file = metadata_file(package);
  if (package.format == PackageFormat::conda) {
    if (conda_python_bound(context) != nullptr) return;
    sink.add({.text = "python", .file = file, .detail = "`depends` gives it no version"});
  } else if (trim(package.metadata->first("Requires-Python").value_or("")).empty()) {
    sink.add({.text = "Requires-Python", .file = file, .detail = "is missing"});
  }
}

const RegisterFacts missing_requires_python_facts{
    {.name = "unstated-python",
     .summary = "The field that should say which versions of Python the package supports, if it does not.",
     .depth = Depth::metadata,
     .skip = unless_python_is_open,
     .of_package = unstated_python},
};

}  // namespace

}  // namespace wheelgate
