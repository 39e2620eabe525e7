#include <algorithm>

#include "analysis/extensions.h"
#include "facts/fact.h"
#include "imports/optional_imports.h"
#include "loader/linkage.h"

namespace wheelgate {
namespace {

std::set<std::string_view> linked_entry_points(const Context& context) {
  std::set<std::string_view> names;
  for (const Member& member : context.package.members) {
    for (const Binary& binary : member.binaries) {
      if (binary.format() == BinaryFormat::pe || dependents_of(context, binary).empty()) continue;
      for (const Symbol& symbol : binary.exports) {
        if (is_entry_point(symbol.name)) names.insert(symbol.name);
      }
    }
  }
  return names;
}

// Python code that opens libraries by path: ctypes, cffi, and the loaders of NumPy, PyTorch and TensorFlow.
bool opens_libraries(const Context& context) {
  return std::ranges::any_of(context.package.members, [](const Member& member) {
    return member.python && (member.python->uses_ctypes || member.python->opens_library);
  });
}

bool imports_any(const Binary& binary, std::initializer_list<std::string_view> names) {
  return std::ranges::any_of(binary.imports,
                             [&](const Symbol& symbol) { return std::ranges::contains(names, symbol.name); });
}

struct ModuleSign {
  const char* cause;
  std::string detail;
};

// What the file has in place of its entry point, if it shows that it was meant as a module.
std::optional<ModuleSign> sign_of_module(const Binary& binary, const Extension& extension) {
  const std::string wanted = "PyInit_" + extension.name;
  std::vector<std::string> others;
  for (const Symbol& symbol : binary.exports) {
    if (is_entry_point(symbol.name)) others.emplace_back(symbol.name);
    const bool is_mangled = symbol.name.starts_with("_Z") || symbol.name.starts_with('?');
    if (is_mangled && symbol.name.contains(wanted))
      return ModuleSign{"mangled", "the file exports it under a mangled C++ name"};
  }
  std::ranges::sort(others);
  if (!others.empty()) return ModuleSign{"other-name", "the file exports " + samples_of(others)};
  if (imports_any(binary, {"PyModule_Create2", "PyModuleDef_Init", "PyPyModule_Create2", "PyPyModuleDef_Init"})) {
    return ModuleSign{"hidden", "the file defines a module, but does not export this function"};
  }
  return std::nullopt;
}

void check_export_hook(const Context& context, const Extension& extension, Sink& sink) {
  const std::vector<Interpreter>& pythons = interpreters_of(context);
  if (!extension.entry_point.starts_with("PyModExport_") || pythons.empty() || !pythons.front().is_before(15)) return;
  if (extension.tag.starts_with("abi3t") || extension.tag.starts_with("cp")) return;
  sink.add({.text = "PyInit_" + extension.name,

            .attributes = {{"cause", "export-hook"}},
            .detail = text("{} does not look for {}", pythons.front().title(), extension.entry_point)});
}

void missing_init(const Context& context, const Member& member, const Binary& binary, Sink& sink) {
  const Extension* extension = extension_of(context, binary);
  if (extension == nullptr) return;
  if (!extension->entry_point.empty()) return check_export_hook(context, *extension, sink);
  const std::string wanted = "PyInit_" + extension->name;
  const bool is_named_as_module = extension->has_python_tag() || (extension->is_pyd && extension->tag.empty());
  if (!is_named_as_module && (!extension->tag.empty() || extension->name.starts_with("lib"))) return;
  // dlsym also looks in the libraries that a module links to.
  if (!dependents_of(context, binary).empty() || context.shared<linked_entry_points>().contains(wanted)) return;
  if (const std::optional<ModuleSign> sign = sign_of_module(binary, *extension)) {
    return sink.add({.text = wanted,
                     .mitigation = first_of({only_if(has_fallback(context, member), Mitigation::has_fallback),
                                             only_if(!is_named_as_module, Mitigation::not_a_module)}),
                     .attributes = {{"cause", sign->cause}},
                     .detail = sign->detail});
  }
  // setuptools gives a module's name to every library that it builds, also one that is only opened through ctypes.
  if (!is_named_as_module || context.shared<opens_libraries>()) return;
  // A plug-in of some other library, such as a filter for HDF5, does not call Python, and nothing imports it.
  const bool is_plug_in =
      extension->name.starts_with("lib") && std::ranges::none_of(binary.imports, is_python_symbol, &Symbol::name);
  if (is_plug_in && !is_needed_on_import(context, member)) return;
  sink.add({.text = wanted,
            .mitigation = only_if(has_fallback(context, member), Mitigation::has_fallback),
            .detail = "the file is named like a module, but defines none"});
}

std::optional<SkipReason> unless_installs_modules(const Context& context) {
  const auto is_installed_binary = [](const Member& member) {
    return !member.site_path.empty() && !member.binaries.empty();
  };
  if (std::ranges::any_of(context.package.members, is_installed_binary)) return std::nullopt;
  return not_applicable("it has no binary under site-packages");
}

const RegisterFacts missing_module_init_facts{
    {.name = "missing-module-init",
     .summary = "The entry point that a file lacks, though it is named and built as an extension module.",
     .attributes = {"harm", "cause"},

     .skip = unless_installs_modules,
     .of_binary = missing_init},
};

}  // namespace

}  // namespace wheelgate
