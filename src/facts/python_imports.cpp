// What a package's Python files import.

#include "facts/applicability.h"
#include "facts/fact.h"
#include "imports/graph.h"
#include "imports/package_imports.h"
#include "knowledge/python.h"

namespace wheelgate {
namespace {

bool is_python_source(const Context& /*context*/, const Member& member) { return member.python != nullptr; }

void python_imports(const Context& /*context*/, const Member& member, Sink& sink) {
  for (const PythonImport& found : member.python->imports) {
    sink.add({.text = found.module,
              .attributes = {{"guarded", found.is_guarded ? "true" : "false"}, {"number", std::to_string(found.line)}},
              .detail = text("line {}", found.line)});
  }
}

void loaded_modules(const Context& context, Sink& sink) {
  const NameSet& standard = context.table<PythonModulesTable>().standard;
  for (const auto& [installation, tree] : installed_modules_of(context)) {
    for (const LoadedModule& found : import_graph(*installation, *tree)) {
      const char* origin = standard.contains(first_part(found.module)) ? "standard" : found.is_own ? "own" : "other";
      sink.add({.text = found.module,
                .file = found.file,
                .attributes = {{"top", found.top},
                               {"importer", found.importer},
                               {"certain", found.is_certain ? "true" : "false"},
                               {"number", std::to_string(found.line)},
                               {"origin", origin}},
                .detail = text("line {}, on importing {}", found.line, found.top)});
    }
  }
}

const RegisterFacts python_imports_facts{
    {.name = "python-import",
     .summary = "The module of each import statement in each .py file: `a.b` for `import a.b` and `from a.b import c`, "
                "with leading dots if it is relative. `guarded` is true inside any block, such as `try`, `if` or "
                "`def`, else false. `number` is the line.",
     .attributes = {"guarded", "number"},
     .reads = Reads::contents,
     .concerns = is_python_source,
     .of_file = python_imports},
    {.name = "loaded-module",
     .summary =
         "The import graph: each module that importing the top-level name `top` loads, whether the package's own or "
         "not. `importer` is the module whose line `number` first leads to it. `certain` is false if that takes a "
         "condition which cannot be decided, or if a handler would catch its failure. Function bodies are left out. "
         "`origin` is own for a module under one of the package's top-level names, standard for the standard library, "
         "or other.",
     .attributes = {"top", "importer", "certain", "number", "origin"},
     .reads = Reads::contents,
     .skip = unless_it_has_python_modules,
     .of_package = loaded_modules},
};

}  // namespace
}  // namespace wheelgate
