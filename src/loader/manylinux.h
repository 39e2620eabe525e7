#pragma once

// The manylinux and musllinux policies of rules/data/manylinux.toml. `libc` is "glibc" or "musl".

#include <map>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "base/tree.h"

namespace wheelgate {

// What every system that a tag covers offers, on one machine. The views point into the table.
struct LinuxPolicy {
  std::string_view libc_version;
  std::set<std::string_view> libraries;
  std::set<std::string, std::less<>> versions;                       // "GLIBC_2.17", "CXXABI_TM_1"
  std::map<std::string_view, std::set<std::string_view>> forbidden;  // symbols, by library
};

// Oldest first. Empty if no policy covers the machine.
std::vector<LinuxPolicy> linux_policies(const Tree& table, std::string_view libc, std::string_view machine);

// The libraries that a wheel may expect of any system with that version of the libc, on any machine. An empty
// version means the newest. The libc and the loader go by many names, so see also the two functions below.
std::set<std::string_view> allowed_libraries(const Tree& table, std::string_view libc, std::string_view libc_version);

// glibc's dynamic loader, which every process has.
bool is_glibc_loader(std::string_view soname);
// musl, which is its own loader, by a name that only musl has.
bool is_musl_libc(std::string_view soname);

}  // namespace wheelgate
