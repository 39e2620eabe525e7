#include "base/text.h"
#include "checks/python/import_faults.h"
#include "imports/package_imports.h"
#include "imports/walk.h"
#include "model/version.h"

namespace wheelgate {
namespace {

// A build adds a local, post or development part without touching the code.
bool is_same_release(const Version& a, const Version& b) {
  return Version{a.epoch, a.release} == Version{b.epoch, b.release} && (a.pre == b.pre || a.dev || b.dev);
}

void version_mismatches(const Context& context, Sink& sink) {
  const std::optional<Version> declared = parse_version(context.package.version);
  const InstalledModules& installed = installed_modules_of(context).front();
  if (!declared || installed.installation->has_build_script) return;
  const std::vector<const Module*> tops = top_level_modules(*installed.tree, installed.installation->project);
  const GlobalNames names(*installed.tree, context.table<PythonModulesTable>());
  for (const Module* top : tops) {
    // Any other top-level package may be a bundled one, with a version of its own.
    if (tops.size() > 1 && squeezed(top->name()) != squeezed(context.package.name)) continue;
    const GlobalNames::Definition found = names.definition_of(*top, "__version__");
    if (found.module == nullptr || found.module->code == nullptr || !found.module->is_audited() ||
        found.name != "__version__")
      continue;
    const std::optional<Version> stated = parse_version(found.module->code->version);
    if (!stated || is_same_release(*stated, *declared)) continue;
    sink.add({.text = top->name() + ".__version__",
              .file = found.module->file->member->path,
              .detail = text("is {}, and the package's version is {}", found.module->code->version,
                             context.package.version)});
  }
}

std::optional<SkipReason> unless_one_python_project(const Context& context) {
  if (context.package.format == PackageFormat::environment) return not_applicable("an environment has no version");
  return unless_it_has_python_modules(context);
}

const RegisterFacts version_mismatch_facts{
    {.name = "version-mismatch",
     .summary =
         "The `__version__` of the project's top-level module, if it is a literal that names another release than "
         "the package does.",
     .reads = Reads::contents,
     .skip = unless_one_python_project,
     .of_package = version_mismatches},
};

}  // namespace
}  // namespace wheelgate
