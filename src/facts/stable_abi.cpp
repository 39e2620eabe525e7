// What a module for the stable ABI takes from Python beyond that ABI.

#include <algorithm>
#include <set>
#include <unordered_map>
#include <unordered_set>

#include "base/text.h"
#include "facts/extension.h"
#include "facts/python_library.h"
#include "loader/manylinux.h"

namespace wheelgate {
namespace {

using Basis = Interpreter::Basis;

// "PyUnicode" of PyUnicode_AsUTF8.
std::string_view prefix_of(std::string_view symbol) { return symbol.substr(0, symbol.find('_')); }

struct StableAbi {
  std::unordered_map<std::string_view, std::string_view> added;  // the Python version, by symbol
  std::unordered_set<std::string_view> prefixes;
};

StableAbi read_stable_abi(const Context& context) {
  StableAbi abi;
  for (const auto& [version, words] : context.table("stable-abi").entries()) {
    for (const std::string_view symbol : split_words(words.string())) {
      abi.added[symbol] = version;
      abi.prefixes.insert(prefix_of(symbol));
    }
  }
  return abi;
}

// Names such as PySide's, that look like Python's and are defined by a library at hand.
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
  std::ranges::for_each(context.alongside, add);
  return names;
}

std::set<std::string_view> system_libraries(const Context& context) {
  return allowed_libraries(context.table("manylinux"), "glibc", "");
}

bool links_unseen_library(const Context& context, const Binary& binary) {
  return std::ranges::any_of(binary.libraries, [&](const Library& library) {
    const std::string& name = library.name;
    const bool is_system = name.starts_with("/usr/lib/") || name.starts_with("/System/") || is_glibc_loader(name) ||
                           is_musl_libc(name) || context.shared<system_libraries>().contains(name);
    return !is_system && !python_library(name) && !is_supplied(context, binary, name);
  });
}

// PE and most Mach-O imports name their library. ELF imports do not, so a name is Python's unless something else may
// define it.
bool is_from_python(const Context& context, const Binary& binary, const Symbol& symbol, bool has_unseen_library) {
  if (binary.format != BinaryFormat::elf && !symbol.library.empty()) return python_library(symbol.library).has_value();
  if (!symbol.version.empty() || context.shared<own_python_names>().contains(symbol.name)) return false;
  return !has_unseen_library || context.shared<read_stable_abi>().prefixes.contains(prefix_of(symbol.name));
}

// On Windows python3.dll forwards only what is stable. Elsewhere a module finds whatever its Python exports.
bool is_exported_anyway(const Context& context, const Binary& binary, std::string_view symbol,
                        const Interpreter& python) {
  if (binary.format == BinaryFormat::pe) return false;
  spend(5000);
  return std::ranges::any_of(context.table("early-exports").entries(), [&](const Tree::Entry& since) {
    return !is_newer(since.first, python.version()) &&
           std::ranges::contains(split_words(since.second.string()), symbol);
  });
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
    if (!python || binary.format != BinaryFormat::pe) continue;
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
  const StableAbi& abi = context.shared<read_stable_abi>();
  const bool has_unseen_library = links_unseen_library(context, binary);
  for (const Symbol& symbol : binary.imports) {
    if (!is_python_symbol(symbol.name) || symbol.binding == Binding::weak) continue;
    const auto added = abi.added.find(symbol.name);
    if (added != abi.added.end() && !is_newer(added->second, baseline->version())) continue;
    if (!is_from_python(context, binary, symbol, has_unseen_library)) continue;
    if (added == abi.added.end()) {
      sink.add({.text = std::string(symbol.name), .detail = "not in the stable ABI"});
      continue;
    }
    const bool is_there = is_exported_anyway(context, binary, symbol.name, *baseline);
    sink.add({.text = std::string(symbol.name),
              .mitigation = only_if(is_there, Mitigation::loads_today),
              .attributes = {{"added", std::string(added->second)}},
              .detail = text("stable from {}, but the package is for {}{}", added->second, baseline->version(),
                             is_there ? ", which happens to export it" : "")});
  }
}

std::optional<Excuse> unless_stable_abi(const Context& context) {
  const std::vector<Interpreter>& pythons = interpreters_of(context);
  if (std::ranges::contains(pythons, Basis::stable_abi, &Interpreter::basis)) return std::nullopt;
  const auto says_abi3 = [](const Member& member) { return base_name(member.path).contains(".abi3"); };
  if (std::ranges::any_of(pythons, is_open) && std::ranges::any_of(context.package.members, says_abi3))
    return std::nullopt;
  return not_applicable("not for the stable ABI");
}

const RegisterFacts registration{
    {.name = "abi3-violation",
     .summary = "Each symbol that a module for the stable ABI, or a library that it links to, imports from Python and "
                "that is not stable in the oldest Python claimed; and a DLL other than python3.dll. `added` is the "
                "version that made it stable, if one did.",
     .attributes = {"harm", "added"},
     .excuse = unless_stable_abi,
     .of_binary = abi3_violations},
};

}  // namespace
}  // namespace wheelgate
