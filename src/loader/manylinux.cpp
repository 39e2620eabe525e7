#include "loader/manylinux.h"

#include <algorithm>

#include "base/text.h"

namespace wheelgate {
namespace {

std::vector<std::string_view> words_of(const Tree& node) {
  return node ? split_words(node.string()) : std::vector<std::string_view>{};
}

bool names(std::string_view machines, std::string_view machine) {
  return std::ranges::contains(split_words(machines), machine);
}

void apply_changes(const Tree& changes, std::string_view machine, LinuxPolicy& policy) {
  for (const std::string_view library : words_of(changes["libraries"])) policy.libraries.insert(library);
  for (const auto& [library, symbols] : changes["forbidden"].entries()) {
    for (const std::string_view symbol : words_of(symbols)) policy.forbidden[library].insert(symbol);
  }
  for (const auto& [library, symbols] : changes["lifted"].entries()) {
    for (const std::string_view symbol : words_of(symbols)) policy.forbidden[library].erase(symbol);
  }
  for (const auto& [family, by_machines] : changes["versions"].entries()) {
    for (const auto& [machines, versions] : by_machines.entries()) {
      if (!names(machines, machine)) continue;
      for (const std::string_view version : words_of(versions)) policy.versions.insert(text("{}_{}", family, version));
    }
  }
}

// A rule file may add a policy between two others, so the table's own order is not enough.
std::vector<const Tree::Entry*> oldest_first(const Tree& policies) {
  std::vector<const Tree::Entry*> sorted;
  for (const Tree::Entry& entry : policies.entries()) sorted.push_back(&entry);
  std::ranges::sort(sorted, [](const auto* a, const auto* b) { return compare_naturally(a->first, b->first) < 0; });
  return sorted;
}

}  // namespace

std::vector<LinuxPolicy> linux_policies(const Tree& table, std::string_view libc, std::string_view machine) {
  std::vector<LinuxPolicy> policies;
  LinuxPolicy policy;
  for (const Tree::Entry* entry : oldest_first(table[libc])) {
    policy.libc_version = entry->first;
    apply_changes(entry->second, machine, policy);
    if (names(entry->second["machines"].string(), machine)) policies.push_back(policy);
  }
  return policies;
}

std::set<std::string_view> allowed_libraries(const Tree& table, std::string_view libc, std::string_view libc_version) {
  std::set<std::string_view> libraries;
  for (const Tree::Entry* entry : oldest_first(table[libc])) {
    if (!libraries.empty() && !libc_version.empty() && compare_naturally(entry->first, libc_version) > 0) break;
    for (const std::string_view library : words_of(entry->second["libraries"])) libraries.insert(library);
  }
  return libraries;
}

bool is_glibc_loader(std::string_view soname) {
  return soname.starts_with("ld-linux") || soname == "ld64.so.1" || soname == "ld64.so.2" || soname == "ld.so.1";
}

bool is_musl_libc(std::string_view soname) {
  return (soname.starts_with("libc.musl-") || soname.starts_with("ld-musl-")) && soname.ends_with(".so.1");
}

}  // namespace wheelgate
