// LLVM's spelling of an MSVC name, turned into the one that the same declaration has in an Itanium build.

#include <algorithm>
#include <array>

#include <llvm/Demangle/MicrosoftDemangle.h>

#include "base/demanglers.h"

namespace wheelgate {
namespace {

namespace msvc = llvm::ms_demangle;

// The parser's recursion has no hook, so a name is taken to nest once in this many characters. Compilers replace a
// name of over 4,096 by its hash.
constexpr uint64_t characters_per_level = 32;

// Itanium spells the constructor of A<int> as A<int>::A.
void shorten_constructor(msvc::IdentifierNode* last, msvc::NamedIdentifierNode& storage) {
  if (last->kind() != msvc::NodeKind::StructorIdentifier) return;
  msvc::IdentifierNode*& owner = static_cast<msvc::StructorIdentifierNode*>(last)->Class;
  if (owner == nullptr || owner->kind() != msvc::NodeKind::NamedIdentifier) return;
  const std::string_view name = static_cast<msvc::NamedIdentifierNode*>(owner)->Name;
  storage.Name = name.substr(0, name.find('<', 1));
  owner = &storage;
}

std::optional<std::string> spell(std::string_view raw) {
  msvc::Demangler demangler;
  msvc::SymbolNode* symbol = demangler.parse(raw);
  if (demangler.Error || symbol == nullptr || symbol->Name == nullptr || !raw.empty()) return std::nullopt;
  if (symbol->kind() == msvc::NodeKind::VariableSymbol) return symbol->Name->toString();
  if (symbol->kind() != msvc::NodeKind::FunctionSymbol) return symbol->toString();
  msvc::FunctionSignatureNode* signature = static_cast<msvc::FunctionSymbolNode*>(symbol)->Signature;
  signature->ReturnType = nullptr;
  msvc::NamedIdentifierNode owner;
  shorten_constructor(symbol->Name->getUnqualifiedIdentifier(), owner);
  return symbol->toString(msvc::OutputFlags(msvc::OF_NoAccessSpecifier | msvc::OF_NoMemberType));
}

bool is_dropped(std::string_view word) {
  constexpr std::array words{"class",     "struct",     "union",     "enum",         "__cdecl",  "__thiscall",
                             "__stdcall", "__fastcall", "__clrcall", "__vectorcall", "__regcall"};
  return std::ranges::contains(words, word);
}

// "class A const *const &" becomes "A const* const&".
std::string respell(std::string_view rest) {
  std::string result;
  while (!rest.empty()) {
    const auto length = static_cast<size_t>(std::ranges::find_if_not(rest, is_word_character) - rest.begin());
    const std::string_view token = rest.substr(0, std::max<size_t>(length, 1));
    rest.remove_prefix(token.size());
    if (is_dropped(token)) {
      if (rest.starts_with(' ')) rest.remove_prefix(1);
      continue;
    }
    if (length > 0 && result.ends_with('*')) result += ' ';
    const bool qualifies_method = result.ends_with(") ") || result.ends_with(") const ");
    if ((token == "*" || (token == "&" && !qualifies_method)) && result.ends_with(' ') && !result.ends_with(", ")) {
      result.pop_back();
    }
    result += token == "__int64" ? "long long" : token;
  }
  return replace_all(replace_all(result, "(void)", "()"), "`anonymous namespace'", "(anonymous namespace)");
}

std::string name_vtable(std::string spelling) {
  constexpr std::string_view prefix = "const ";
  constexpr std::string_view suffix = "::`vftable'";
  if (!spelling.starts_with(prefix) || !spelling.ends_with(suffix)) return spelling;
  return "vtable for " + spelling.substr(prefix.size(), spelling.size() - prefix.size() - suffix.size());
}

}  // namespace

std::optional<std::string> demangle_msvc(std::string_view raw, DemanglingMeter& meter) {
  const bool is_string_literal = raw.starts_with("??_C@");
  if (is_string_literal) return std::nullopt;
  meter.check_nesting(raw.size() / characters_per_level);
  measure_msvc_name(raw, meter);
  const std::optional<std::string> spelling = spell(raw);
  if (!spelling) return std::nullopt;
  meter.effort = std::max<uint64_t>(meter.effort, spelling->size());
  return name_vtable(respell(*spelling));
}

}  // namespace wheelgate
