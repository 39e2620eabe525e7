#include <algorithm>

#include "analysis/bundled.h"
#include "analysis/extensions.h"
#include "analysis/python_library.h"
#include "facts/applicability.h"
#include "loader/linkage.h"

namespace wheelgate {
namespace {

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
    if (python.basis == Interpreter::Basis::stable_abi || !can_import(python, *claims.front(), *extension)) continue;
    const bool fits = python.implementation == "cp" && linked.minor.value_or(python.minor) == python.minor &&
                      (linked.is_free_threaded == python.is_free_threaded() ||
                       (!linked.minor && !python.is_before(15) && linked.is_free_threaded));
    if (fits) continue;
    return sink.add({.text = lower(library.name),
                     .mitigation = only_if(python.basis == Interpreter::Basis::any_python, Mitigation::some_users),
                     .detail = text("{} has no such DLL", python.title())});
  }
}

void links_libpython(const Context& context, const Member& /*member*/, const Binary& binary, Sink& sink) {
  if (binary.kind != BinaryKind::library || !is_promised(context, binary)) return;
  for (const Library& library : binary.libraries) {
    const std::optional<PythonLibrary> linked = python_library(library.name);
    if (!linked) continue;
    if (binary.format() == BinaryFormat::pe) {
      check_dll(context, binary, library, *linked, sink);
      continue;
    }
    const bool is_macho = binary.format() == BinaryFormat::macho;
    const bool is_imported = is_loaded_by_import(context, binary);
    const bool is_given = context.package.conda || is_supplied(context, binary, library.name);
    // What `import` does not load is there to embed Python, and may do so if the library can be had.
    if (is_given && !is_imported) continue;
    sink.add({.text = std::string(base_name(library.name)),
              .mitigation = first_of({only_if(!is_imported, Mitigation::not_loaded),
                                      only_if(is_given && !is_macho, Mitigation::library_supplied)}),
              .detail = is_given || is_macho ? "it loads a second Python beside the one that is running"
                                             : "many builds of Python have no such library"});
  }
}

std::optional<SkipReason> unless_libpython_is_optional(const Context& context) {
  if (std::ranges::any_of(claims_of(context),
                          [](const Platform& claim) { return claim.model().modules_link_python; })) {
    return not_applicable("a module for Android or iOS must link to Python");
  }
  return unless_for_python(context);
}

const RegisterFacts links_libpython_facts{
    {.name = "links-libpython",
     .summary = "Each libpython or Python framework that a library links to on Linux or macOS, and each Python DLL of "
                "the wrong version that a module links to on Windows.",
     .attributes = {"harm"},
     .skip = unless_libpython_is_optional,
     .of_binary = links_libpython},
};

}  // namespace

}  // namespace wheelgate
