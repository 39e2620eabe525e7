// Whether `import` finds an extension module's file, and the entry point in it.

#include <algorithm>
#include <map>
#include <set>

#include "base/text.h"
#include "facts/contents.h"
#include "facts/extension.h"

namespace wheelgate {
namespace {

using Basis = Interpreter::Basis;

// The different file names that each module has, by machine. A wheel may hold one build for each Python.
using Builds = std::map<std::pair<std::string_view, std::string_view>, std::map<std::string, const Extension*>>;

std::string suffix_of(const Extension& extension) {
  return text("{}{}{}", extension.tag.empty() ? "" : ".", extension.tag, extension.is_pyd ? ".pyd" : ".so");
}

Builds find_builds(const Context& context) {
  Builds builds;
  for (const Member& member : context.package.members) {
    for (const Binary& binary : member.binaries) {
      const Extension* extension = extension_of(context, binary);
      if (extension == nullptr || extension->entry_point.empty()) continue;
      builds[{extension->name, binary.machine}].emplace(suffix_of(*extension), extension);
    }
  }
  return builds;
}

// Cython and mypyc leave the source beside a module, and Python falls back on it.
bool has_source(const Context& context, const Member& member) {
  const size_t start = member.path.size() - base_name(member.path).size();
  return context.package.find(member.path.substr(0, member.path.find('.', start)) + ".py") != nullptr;
}

std::string expected_suffix(const Interpreter& python, const PlatformClaim& claim) {
  if (python.basis == Basis::exact_abi || python.basis == Basis::exact_version) return native_suffix(python, claim);
  if (claim.os == Os::windows) return ".pyd";
  return python.is_free_threaded() ? ".abi3t.so" : ".abi3.so";
}

void suffix_mismatch(const Context& context, const Member& member, const Binary& binary, Sink& sink) {
  const Extension* extension = extension_of(context, binary);
  if (extension == nullptr || extension->entry_point.empty()) return;
  if (!extension->tag.empty() && !extension->has_python_tag()) return;
  const auto& builds = context.shared<find_builds>().at({extension->name, binary.machine});
  for (const PlatformClaim* claim : claims_on(context, binary)) {
    for (const Interpreter& python : interpreters_of(context)) {
      if (std::ranges::any_of(builds, [&](const auto& build) { return can_import(python, *claim, *build.second); }))
        continue;
      const bool has_other_builds = builds.size() > 1 && python.basis != Basis::exact_abi;
      if (has_other_builds && builds.begin()->second != extension) return;
      return sink.add({.text = suffix_of(*extension),
                       .mitigation = first_of({if_test_data(context, member),
                                               only_if(has_source(context, member), Mitigation::has_source),
                                               only_if(has_other_builds, Mitigation::other_builds)}),
                       .detail = text("{} does not import it; the suffix should be {}", python.title(),
                                      expected_suffix(python, *claim))});
    }
  }
}

std::set<std::string_view> linked_entry_points(const Context& context) {
  std::set<std::string_view> names;
  for (const Member& member : context.package.members) {
    for (const Binary& binary : member.binaries) {
      if (binary.format == BinaryFormat::pe || !is_linked(context, member, binary)) continue;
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

// What the file has in place of its entry point, if it shows that it was meant as a module.
std::optional<std::string> sign_of_module(const Binary& binary, const Extension& extension) {
  const std::string wanted = "PyInit_" + extension.name;
  std::vector<std::string> others;
  for (const Symbol& symbol : binary.exports) {
    if (is_entry_point(symbol.name)) others.emplace_back(symbol.name);
    const bool is_mangled = symbol.name.starts_with("_Z") || symbol.name.starts_with('?');
    if (is_mangled && symbol.name.contains(wanted)) return "it is a C++ name, for want of extern \"C\"";
  }
  std::ranges::sort(others);
  if (!others.empty()) return "the file exports " + samples_of(others);
  if (imports_any(binary, {"PyModule_Create2", "PyModuleDef_Init", "PyPyModule_Create2", "PyPyModuleDef_Init"})) {
    return "the file defines a module, but its entry point is hidden";
  }
  return std::nullopt;
}

void check_export_hook(const Context& context, const Extension& extension, Sink& sink) {
  const std::vector<Interpreter>& pythons = interpreters_of(context);
  if (!extension.entry_point.starts_with("PyModExport_") || pythons.empty() || !pythons.front().is_before(15)) return;
  if (extension.tag.starts_with("abi3t") || extension.tag.starts_with("cp")) return;
  sink.add({.text = "PyInit_" + extension.name,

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
  if (is_linked(context, member, binary) || context.shared<linked_entry_points>().contains(wanted)) return;
  if (const std::optional<std::string> sign = sign_of_module(binary, *extension)) {
    return sink.add({.text = wanted,
                     .mitigation = first_of(
                         {if_test_data(context, member), only_if(!is_named_as_module, Mitigation::not_a_module)}),
                     .detail = *sign});
  }
  // setuptools gives a module's name to every library that it builds, also one that is only opened through ctypes.
  if (!is_named_as_module || context.shared<opens_libraries>()) return;
  sink.add({.text = wanted,
            .mitigation = if_test_data(context, member),
            .detail = "it is named as a module, and no Python code here opens libraries by path"});
}

std::optional<Excuse> unless_installs_modules(const Context& context) {
  const auto is_installed_binary = [](const Member& member) {
    return !member.site_path.empty() && !member.binaries.empty();
  };
  if (std::ranges::any_of(context.package.members, is_installed_binary)) return std::nullopt;
  return not_applicable("it has no binary under site-packages");
}

const RegisterFacts registration{
    {.name = "extension-suffix-mismatch",
     .summary = "The suffix of each extension module that some Python which the package claims would not import.",
     .attributes = {"harm"},
     .excuse = unless_for_python,
     .of_binary = suffix_mismatch},
    {.name = "missing-module-init",
     .summary = "The entry point that a file lacks, though it is named and built as an extension module.",
     .attributes = {"harm"},

     .excuse = unless_installs_modules,
     .of_binary = missing_init},
};

}  // namespace
}  // namespace wheelgate
