#include "loader/near_miss.h"

#include "base/text.h"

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

// Whether the two spellings are of one declaration, under two ABIs.
bool differ_by_abi(std::string a, std::string b) {
  for (std::string* spelling : {&a, &b}) {
    for (const char* mark : {"__cxx11::", "[abi:cxx11]", "__1::", "__ndk1::", " "})
      *spelling = replace_all(*spelling, mark, "");
  }
  return a == b;
}

}  // namespace

const NearMissFinder::Index& NearMissFinder::index_of(const Binary& provider) {
  const auto [found, is_new] = indexes_.try_emplace(&provider);
  if (!is_new) return found->second;
  for (const Symbol& symbol : provider.exports) {
    std::string spelling = demangle_or_keep(symbol.name, budget_);
    std::string name = qualified_name(spelling);
    if (const std::string scope = scope_of(name); !found->second.contains(scope)) found->second.emplace(scope, "");
    found->second.emplace(std::move(name), std::move(spelling));
  }
  return found->second;
}

std::optional<NearMiss> NearMissFinder::find(std::string_view wanted, const Binary& provider) {
  const std::string spelling = demangle_or_keep(wanted, budget_);
  const std::string name = qualified_name(spelling);
  const Index& index = index_of(provider);
  const std::string* closest = nullptr;
  int overloads = 0;
  for (auto [entry, end] = index.equal_range(name); entry != end && ++overloads < 1000; ++entry) {
    const std::string& other = entry->second;
    if (other == spelling) continue;
    if (differ_by_abi(spelling, other)) {
      const std::string cause = uses_libcxx(spelling) != uses_libcxx(other)
                                    ? text("with {}", uses_libcxx(other) ? "libc++" : "libstdc++")
                                    : text("with _GLIBCXX_USE_CXX11_ABI={}", uses_cxx11_abi(other) ? 1 : 0);
      return NearMiss{true, text("has it for another C++ ABI: it was built {}", cause)};
    }
    if (closest == nullptr || other < *closest) closest = &other;
  }
  if (closest != nullptr) {
    const bool differs_in_linkage = !is_mangled(wanted) || *closest == name;
    return NearMiss{false,
                    text("has {} instead{}", *closest, differs_in_linkage ? R"(: one side lacks extern "C")" : "")};
  }
  const std::string scope = scope_of(name);
  if (provider.format != BinaryFormat::pe || scope.empty() || index.contains(scope)) return std::nullopt;
  return NearMiss{false,
                  text("exports nothing of {}: it may lack __declspec(dllexport)", scope.substr(0, scope.size() - 2))};
}

}  // namespace wheelgate
