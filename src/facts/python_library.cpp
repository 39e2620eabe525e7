// Modules that are tied to one build of Python, by a library or by the way they count references.

#include "facts/python_library.h"

#include <algorithm>

#include "base/text.h"
#include "facts/extension.h"

namespace wheelgate {
namespace {

using Basis = Interpreter::Basis;

// On Windows a module must link to Python's DLL, so the question is whether to the right one.
void check_dll(const Context& context, const Binary& binary, const Library& library, const PythonLibrary& linked,
               Sink& sink) {
  const std::vector<Interpreter>& pythons = interpreters_of(context);
  const Extension* extension = extension_of(context, binary);
  const std::vector<const PlatformClaim*> claims = claims_on(context, binary);
  // A library that only some builds of a module link to, or a module in a folder for one version, may be a spare.
  if (extension == nullptr || !is_loaded_by_import(context, binary) || is_supplied(context, binary, library.name))
    return;
  for (const Interpreter& python : pythons) {
    if (python.basis == Basis::stable_abi || !can_import(python, *claims.front(), *extension)) continue;
    const bool fits = python.implementation == "cp" && linked.minor.value_or(python.minor) == python.minor &&
                      (linked.is_free_threaded == python.is_free_threaded() ||
                       (!linked.minor && !python.is_before(15) && linked.is_free_threaded));
    if (fits) continue;
    return sink.add({.text = lower(library.name),
                     .mitigation = only_if(python.basis == Basis::any_python, Mitigation::some_users),
                     .detail = text("{} has no such DLL", python.title())});
  }
}

void links_libpython(const Context& context, const Member& /*member*/, const Binary& binary, Sink& sink) {
  if (binary.kind != BinaryKind::library || !is_promised(context, binary)) return;
  for (const Library& library : binary.libraries) {
    const std::optional<PythonLibrary> linked = python_library(library.name);
    if (!linked) continue;
    if (binary.format == BinaryFormat::pe) {
      check_dll(context, binary, library, *linked, sink);
      continue;
    }
    const bool is_macho = binary.format == BinaryFormat::macho;
    const bool is_imported = is_loaded_by_import(context, binary);
    const bool is_at_hand = context.package.conda || is_supplied(context, binary, library.name);
    // What `import` does not load is there to embed Python, and may do so if the library can be had.
    if (is_at_hand && !is_imported) continue;
    sink.add({.text = std::string(base_name(library.name)),
              .mitigation = first_of({only_if(!is_imported, Mitigation::not_loaded),
                                      only_if(is_at_hand && !is_macho, Mitigation::library_at_hand)}),
              .detail = is_at_hand || is_macho ? "it loads a second Python beside the one that is running"
                                               : "many builds of Python have no such library"});
  }
}

std::optional<Excuse> unless_libpython_is_optional(const Context& context) {
  if (claims_os(context, Os::android) || claims_os(context, Os::ios)) {
    return not_applicable("a module for Android or iOS must link to Python");
  }
  return unless_for_python(context);
}

bool imports(const Binary& binary, std::string_view name) {
  return std::ranges::any_of(
      binary.imports, [&](const Symbol& symbol) { return symbol.name == name && symbol.binding != Binding::weak; });
}

// Py_DECREF is inlined. With the GIL it ends in _Py_Dealloc, and without it in _Py_DecRefShared.
void threading_mismatch(const Context& context, const Member& /*member*/, const Binary& binary, Sink& sink) {
  const Extension* extension = extension_of(context, binary);
  const std::vector<const PlatformClaim*> claims = claims_on(context, binary);
  if (extension == nullptr || extension->entry_point.empty() || claims.empty()) return;
  const bool is_threaded = imports(binary, "_Py_DecRefShared");
  if (!is_threaded && (!imports(binary, "_Py_Dealloc") || imports(binary, "_Py_DecRefSharedDebug"))) return;
  for (const Interpreter& python : interpreters_of(context)) {
    const bool states_abi = python.basis == Basis::exact_abi || python.basis == Basis::stable_abi;
    if (!states_abi || python.is_free_threaded() == is_threaded || !can_import(python, *claims.front(), *extension))
      continue;
    return sink.add({.text = is_threaded ? "_Py_DecRefShared" : "_Py_Dealloc",
                     .detail = text("it was compiled for a Python {} the GIL, and {} imports it",
                                    is_threaded ? "without" : "with", python.title())});
  }
}

const RegisterFacts registration{
    {.name = "links-libpython",
     .summary = "Each libpython or Python framework that a library links to on Linux or macOS, and each Python DLL of "
                "the wrong version that a module links to on Windows.",
     .attributes = {"harm"},
     .excuse = unless_libpython_is_optional,
     .of_binary = links_libpython},
    {.name = "free-threading-mismatch",
     .summary = "The import which shows that a module was compiled with the GIL though the package is for "
                "free-threaded Python, or the reverse.",
     .excuse = unless_for_python,
     .of_binary = threading_mismatch},
};

}  // namespace

std::optional<PythonLibrary> python_library(std::string_view name) {
  static const Pattern shared(R"(re:(?:^|/)libpython[23](?:\.(\d\d?))?([dmut]*)\.(?:so|dylib))");
  static const Pattern framework(R"(re:Python3?(T?)\.framework/(?:Versions/[23]\.(\d\d?)/)?Python3?T?$)");
  static const Pattern dll(R"(re:(?i)^python[23](\d?\d?)(t?)(?:_d)?\.dll$)");
  if (!name.contains("ython") && !name.contains("YTHON")) return std::nullopt;
  for (const Pattern* pattern : {&shared, &framework, &dll}) {
    for (const std::vector<std::string>& groups : pattern->captures(name)) {
      PythonLibrary library;
      for (const std::string& group : groups) {
        if (const std::optional<uint64_t> minor = parse_number(group)) library.minor = static_cast<int>(*minor);
        library.is_free_threaded |= lower(group).contains('t');
      }
      return library;
    }
  }
  return std::nullopt;
}

}  // namespace wheelgate
