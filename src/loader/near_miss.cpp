#include "loader/near_miss.h"

#include <algorithm>

#include "base/demangle.h"
#include "base/effort.h"
#include "base/error.h"
#include "base/limits.h"

namespace wheelgate {
namespace {

bool is_mangled(std::string_view name) { return name.starts_with("_Z") || name.starts_with('?'); }

// "demo::Table::get" for "demo::Table<int>::get[abi:cxx11](int) const".
std::string qualified_name(std::string_view spelling) {
  std::string name;
  int depth = 0;
  for (const char c : spelling.substr(0, spelling.find('('))) {
    if (c == '<' || c == '[') ++depth;
    if (depth == 0) name += c;
    if ((c == '>' || c == ']') && depth > 0) --depth;
  }
  return name;
}

std::string scope_of(const std::string& name) {
  const size_t end = name.rfind("::");
  return end == std::string::npos ? "" : name.substr(0, end + 2);
}

bool uses_libcxx(std::string_view spelling) {
  return spelling.contains("std::__1::") || spelling.contains("std::__ndk1::");
}
bool uses_cxx11_abi(std::string_view spelling) {
  return spelling.contains("__cxx11") || spelling.contains("[abi:cxx11]");
}

// What is the same in the spellings of one declaration under any ABI.
std::string declaration_of(std::string spelling) {
  for (const char* mark : {"__cxx11::", "[abi:cxx11]", "__1::", "__ndk1::", " "})
    spelling = replace_all(spelling, mark, "");
  return spelling;
}

// A name that is too long to demangle stays as it is, and so resembles no other. Whether it binds does not depend on
// that.
std::string spelling_of(std::string_view raw) {
  try {
    // Steps bound the sum. A budget that other names had used up would hide this one.
    DemanglingBudget budget;
    std::string spelling = demangle(raw, budget);
    spend(20 + (is_mangled(raw) ? 200 + 2 * spelling.size() : spelling.size()));
    return spelling;
  } catch (const Error&) {
    spend(4 * value_of(Limit::demangled_length));
    return std::string(raw);
  }
}

size_t hash_of(const std::string& name) { return std::hash<std::string>()(name); }

}  // namespace

NearMissFinder::Index& NearMissFinder::index_of(const Binary& provider) {
  const auto [found, is_new] = indexes_.try_emplace(&provider);
  Index& index = found->second;
  if (!is_new) return index;
  for (const Symbol& symbol : provider.exports) {
    const std::string name = qualified_name(spelling_of(symbol.name));
    index.names.emplace_back(hash_of(name), &symbol);
    if (provider.format() == BinaryFormat::pe) index.scopes.push_back(hash_of(scope_of(name)));
  }
  std::ranges::sort(index.names);
  std::ranges::sort(index.scopes);
  return index;
}

const NearMissFinder::Overloads& NearMissFinder::overloads_of(const std::string& name, Index& index) {
  static const Overloads none;
  const auto alike =
      std::ranges::equal_range(index.names, hash_of(name), {}, [](const auto& entry) { return entry.first; });
  if (alike.empty()) return none;
  const auto [found, is_new] = index.overloads.try_emplace(name);
  if (!is_new) return found->second;
  for (const auto& [hash, symbol] : alike) {
    const std::string spelling = spelling_of(symbol->name);
    if (qualified_name(spelling) != name) continue;
    spend_on_bytes(200 + 2 * spelling.size());
    found->second.by_declaration.emplace(declaration_of(spelling), *found->second.spellings.insert(spelling).first);
  }
  return found->second;
}

std::optional<NearMiss> NearMissFinder::find(std::string_view wanted, const Binary& provider) {
  if (wanted != wanted_) {
    wanted_ = wanted;
    spelling_ = spelling_of(wanted);
    name_ = qualified_name(spelling_);
  }
  Index& index = index_of(provider);
  const Overloads& overloads = overloads_of(name_, index);
  const std::string declaration = overloads.spellings.empty() ? "" : declaration_of(spelling_);
  for (auto entry = overloads.by_declaration.lower_bound({declaration, ""});
       entry != overloads.by_declaration.end() && entry->first == declaration; ++entry) {
    const std::string_view other = entry->second;
    if (other == spelling_) continue;
    const std::string cause = uses_libcxx(spelling_) != uses_libcxx(other)
                                  ? text("with {}", uses_libcxx(other) ? "libc++" : "libstdc++")
                                  : text("with _GLIBCXX_USE_CXX11_ABI={}", uses_cxx11_abi(other) ? 1 : 0);
    return NearMiss{true, text("has it for another C++ ABI: it was built {}", cause)};
  }
  const auto closest = std::ranges::find_if(overloads.spellings, [&](const auto& other) { return other != spelling_; });
  if (closest != overloads.spellings.end()) {
    const bool differs_in_linkage = !is_mangled(wanted) || *closest == name_;
    return NearMiss{false,
                    text("has {} instead{}", *closest, differs_in_linkage ? R"(: one side lacks extern "C")" : "")};
  }
  const std::string scope = scope_of(name_);
  if (provider.format() != BinaryFormat::pe || scope.empty() ||
      std::ranges::binary_search(index.scopes, hash_of(scope)))
    return std::nullopt;
  return NearMiss{false,
                  text("exports nothing of {}: it may lack __declspec(dllexport)", scope.substr(0, scope.size() - 2))};
}

}  // namespace wheelgate
