#include "analysis/cxx_interfaces.h"

#include <algorithm>

#include "analysis/demangling.h"
#include "analysis/roles.h"

namespace wheelgate {
namespace {

// The first name in a mangled function or variable: its outermost namespace or class, or itself. Empty for std,
// which is abbreviated, and for special names such as vtables.
std::string_view scope_of(std::string_view raw) {
  if (!raw.starts_with("_Z")) return {};
  raw.remove_prefix(std::min(raw.find_first_not_of("NKVRO", 2), raw.size()));
  const size_t digits = std::ranges::find_if_not(raw, is_digit) - raw.begin();
  return raw.substr(digits, parse_number(raw.substr(0, digits)).value_or(0));
}

// As _GLIBCXX_USE_CXX11_ABI has it.
std::optional<size_t> abi_of(const Analysis& analysis, std::string_view raw) {
  if (raw.contains("cxx11") && (raw.contains("St7__cxx11") || raw.contains("B5cxx11"))) return 1;
  if (!raw.contains("Ss") && !raw.contains("St4listI")) return std::nullopt;
  const std::string spelling = demangle(raw, demangling_budget(analysis));
  return spelling.contains("std::basic_string<") || spelling.contains("std::list<") ? std::optional(0) : std::nullopt;
}

void add_uses(const Analysis& analysis, std::span<const Symbol> symbols, CxxInterface& interface) {
  for (const Symbol& symbol : symbols) {
    if (symbol.binding == Binding::weak) continue;
    const std::string_view scope = scope_of(symbol.name);
    if (scope.empty() || scope.starts_with("__gnu_")) continue;
    const std::optional<size_t> abi = abi_of(analysis, symbol.name);
    if (!abi) continue;
    CxxInterface::Use& use = interface.uses.at(*abi);
    if (use.count++ == 0) use.example = symbol.name;
    use.scopes.insert(scope);
  }
}

std::vector<CxxInterface> cxx_interfaces(const Analysis& analysis) {
  std::vector<CxxInterface> found;
  for (const Member& member : analysis.package.members) {
    if (!is_native(member) || member.binaries.front().format() != BinaryFormat::elf) continue;
    analysis.for_member(member, [&] {
      CxxInterface interface{.member = &member};
      add_uses(analysis, member.binaries.front().exports, interface);
      add_uses(analysis, member.binaries.front().imports, interface);
      if (interface.uses[0].count + interface.uses[1].count > 0) found.push_back(std::move(interface));
    });
  }
  return found;
}

}  // namespace

const std::vector<CxxInterface>& cxx_interfaces_of(const Analysis& analysis) {
  return analysis.shared<cxx_interfaces>();
}

}  // namespace wheelgate
