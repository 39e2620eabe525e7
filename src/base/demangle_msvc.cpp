// LLVM's spelling of an MSVC name, turned into the one that the same declaration has in an Itanium build.

#include <algorithm>
#include <array>
#include <cstdlib>

#include <llvm/Demangle/MicrosoftDemangle.h>

#include "base/demanglers.h"

namespace wheelgate {
namespace {

namespace msvc = llvm::ms_demangle;

// Compilers replace a longer name by its hash. This also bounds the parser's recursion.
constexpr size_t longest_name = 4096;
constexpr size_t most_growth = 2048;

// Back references can make a spelling exponentially long, and this demangler, which prints while it parses, has no
// hook for a limit. Its text grows only through realloc, which the linker routes to the end of this file.
thread_local std::optional<size_t> allowance;
struct Exhausted {};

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

std::optional<std::string> demangle_msvc(std::string_view raw) {
  const bool is_string_literal = raw.starts_with("??_C@");
  if (raw.size() > longest_name || is_string_literal) return std::nullopt;
  std::optional<std::string> spelling;
  allowance = raw.size() * most_growth;
  try {
    spelling = spell(raw);
  } catch (const Exhausted&) {
    spelling.reset();
  }
  allowance.reset();
  if (!spelling) return std::nullopt;
  return name_vtable(respell(*spelling));
}

}  // namespace wheelgate

// NOLINTBEGIN(bugprone-reserved-identifier, readability-identifier-naming): the names that `ld --wrap` gives
extern "C" void* __real_realloc(void* block, size_t size);

extern "C" void* __wrap_realloc(void* block, size_t size) {
  if (std::optional<size_t>& left = wheelgate::allowance) {
    if (size > *left) {
      std::free(block);
      throw wheelgate::Exhausted{};
    }
    *left -= size;
  }
  return __real_realloc(block, size);
}
// NOLINTEND(bugprone-reserved-identifier, readability-identifier-naming)
