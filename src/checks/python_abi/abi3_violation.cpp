// What a module for the stable ABI takes from Python beyond that ABI.

#include <algorithm>

#include "analysis/bundled.h"
#include "analysis/extensions.h"
#include "analysis/python_library.h"
#include "facts/fact.h"
#include "loader/linkage.h"

namespace wheelgate {
namespace {

using Basis = Interpreter::Basis;

// "PyUnicode" of PyUnicode_AsUTF8.
std::string_view prefix_of(std::string_view symbol) { return symbol.substr(0, symbol.find('_')); }

std::unordered_set<std::string_view> stable_prefixes(const Context& context) {
  std::unordered_set<std::string_view> prefixes;
  for (const auto& [symbol, release] : context.table<StableAbiTable>().added) prefixes.insert(prefix_of(symbol));
  return prefixes;
}

// Names such as PySide's, that look like Python's and are defined by a library among the inputs.
std::unordered_set<std::string_view> own_python_names(const Context& context) {
  std::unordered_set<std::string_view> names;
  const auto add = [&](const Package& package) {
    for (const Member& member : package.members) {
      for (const Binary& binary : member.binaries) {
        const auto is_python = [](const Symbol& symbol) { return symbol.name == "Py_Initialize"; };
        if (std::ranges::any_of(binary.exports, is_python)) continue;
        for (const Symbol& symbol : binary.exports) {
          if (is_python_symbol(symbol.name)) names.insert(symbol.name);
        }
      }
    }
  };
  add(context.package);
  for (const Package* other : context.alongside) add(*other);
  return names;
}

bool links_unseen_library(const Context& context, const Binary& binary) {
  return std::ranges::any_of(binary.libraries, [&](const Library& library) {
    const std::string& name = library.name;
    const bool is_system = name.starts_with("/usr/lib/") || name.starts_with("/System/") || is_glibc_loader(name) ||
                           is_musl_libc(name) || context.table<ManylinuxTable>().allows(Libc::glibc, {}, name);
    return !is_system && !python_library(name) && !is_supplied(context, binary, name);
  });
}

// PE and most Mach-O imports name their library. ELF imports do not, so a name is Python's unless something else may
// define it.
bool is_from_python(const Context& context, const Binary& binary, const Symbol& symbol, bool has_unseen_library) {
  if (binary.format() != BinaryFormat::elf && !symbol.library.empty())
    return python_library(symbol.library).has_value();
  if (!symbol.version.empty() || context.shared<own_python_names>().contains(symbol.name)) return false;
  return !has_unseen_library || context.shared<stable_prefixes>().contains(prefix_of(symbol.name));
}

// On Windows python3.dll forwards only what is stable. Elsewhere a module finds whatever its Python exports.
bool is_exported_anyway(const Context& context, const Binary& binary, std::string_view symbol,
                        const Interpreter& python) {
  if (binary.format() == BinaryFormat::pe) return false;
  const SymbolReleases& since = context.table<EarlyExportsTable>().since;
  return since.contains(symbol) && since.at(symbol) <= python.version();
}

bool is_open(const Interpreter& python) {
  return python.basis == Basis::stable_abi || python.basis == Basis::any_python;
}

// The oldest Python on which the package relies on this file's being built for the stable ABI.
const Interpreter* baseline_of(const Context& context, const Binary& binary) {
  const std::vector<const PlatformClaim*> claims = claims_on(context, binary);
  if (claims.empty()) return nullptr;
  const Extension* extension = extension_of(context, binary);
  const bool is_module = extension != nullptr && !extension->entry_point.empty();
  const bool says_abi3 = extension != nullptr && extension->tag.starts_with("abi3");
  if (is_module ? !says_abi3 && !extension->tag.empty() : !says_abi3 && !is_loaded_by_import(context, binary))
    return nullptr;
  for (const Interpreter& python : interpreters_of(context)) {
    if (is_module && !can_import(python, *claims.front(), *extension)) continue;
    if (python.basis == Basis::stable_abi || (says_abi3 && is_open(python))) return &python;
  }
  return nullptr;
}

void check_libraries(const Context& context, const Binary& binary, Sink& sink) {
  const bool needs_threaded = std::ranges::any_of(interpreters_of(context), &Interpreter::is_free_threaded);
  for (const Library& library : binary.libraries) {
    const std::optional<PythonLibrary> python = python_library(library.name);
    if (!python || binary.format() != BinaryFormat::pe) continue;
    if (python->minor || (needs_threaded && !python->is_free_threaded)) {
      sink.add({.text = lower(library.name),

                .detail = text("the stable ABI's DLL is python3{}.dll", needs_threaded ? "t" : "")});
    }
  }
}

void abi3_violations(const Context& context, const Member& /*member*/, const Binary& binary, Sink& sink) {
  const Interpreter* baseline = baseline_of(context, binary);
  if (baseline == nullptr) return;
  check_libraries(context, binary, sink);
  const auto& abi = context.table<StableAbiTable>();
  const bool has_unseen_library = links_unseen_library(context, binary);
  for (const Symbol& symbol : binary.imports) {
    if (!is_python_symbol(symbol.name) || symbol.binding == Binding::weak) continue;
    const auto added = abi.added.find(symbol.name);
    if (added != abi.added.end() && added->second <= baseline->version()) continue;
    if (!is_from_python(context, binary, symbol, has_unseen_library)) continue;
    if (added == abi.added.end()) {
      sink.add({.text = std::string(symbol.name), .detail = "not in the stable ABI"});
      continue;
    }
    const bool is_there = is_exported_anyway(context, binary, symbol.name, *baseline);
    sink.add({.text = std::string(symbol.name),
              .mitigation = only_if(is_there, Mitigation::loads_today),
              .attributes = {{"added", to_string(added->second)}},
              .detail = text("stable from {}, but the package is for {}{}", added->second, baseline->version(),
                             is_there ? ", which happens to export it" : "")});
  }
}

std::optional<SkipReason> unless_stable_abi(const Context& context) {
  const std::vector<Interpreter>& pythons = interpreters_of(context);
  if (std::ranges::contains(pythons, Basis::stable_abi, &Interpreter::basis)) return std::nullopt;
  const auto says_abi3 = [](const Member& member) { return base_name(member.path).contains(".abi3"); };
  if (std::ranges::any_of(pythons, is_open) && std::ranges::any_of(context.package.members, says_abi3))
    return std::nullopt;
  return not_applicable("not for the stable ABI");
}

const RegisterFacts abi3_violation_facts{
    {.name = "abi3-violation",
     .summary = "Each symbol that a module for the stable ABI, or a library that it links to, imports from Python and "
                "that is not stable in the oldest Python claimed; and a DLL other than python3.dll. `added` is the "
                "version that made it stable, if one did.",
     .attributes = {"harm", "added"},
     .skip = unless_stable_abi,
     .of_binary = abi3_violations},
};

}  // namespace

}  // namespace wheelgate
