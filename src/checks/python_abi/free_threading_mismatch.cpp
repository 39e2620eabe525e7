#include <algorithm>

#include "analysis/extensions.h"
#include "facts/applicability.h"

namespace wheelgate {
namespace {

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
    const bool states_abi =
        python.basis == Interpreter::Basis::exact_abi || python.basis == Interpreter::Basis::stable_abi;
    if (!states_abi || python.is_free_threaded() == is_threaded || !can_import(python, *claims.front(), *extension))
      continue;
    return sink.add({.text = is_threaded ? "_Py_DecRefShared" : "_Py_Dealloc",
                     .detail = text("the module is compiled for a Python {} the GIL, but the package is for {}",
                                    is_threaded ? "without" : "with", python.title())});
  }
}

const RegisterFacts free_threading_mismatch_facts{
    {.name = "free-threading-mismatch",
     .summary = "The import which shows that a module was compiled with the GIL though the package is for "
                "free-threaded Python, or the reverse.",
     .skip = unless_for_python,
     .of_binary = threading_mismatch},
};

}  // namespace

}  // namespace wheelgate
