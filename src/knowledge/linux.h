#pragma once

// The tables about Linux: the policies of PEP 600 and PEP 656, and particular distributions.

#include <mutex>
#include <set>

#include "knowledge/python.h"
#include "model/platform.h"

namespace wheelgate {

// What every system that a tag covers offers, on one machine. The views point into the table.
struct LinuxPolicy {
  DottedVersion libc_version;
  std::set<std::string_view> libraries;
  std::set<std::string, std::less<>> versions;                       // "GLIBC_2.17", "CXXABI_TM_1"
  std::map<std::string_view, std::set<std::string_view>> forbidden;  // symbols, by library
};

// How a policy differs from the one before it.
struct PolicyChange {
  struct Versions {
    std::string_view family;
    std::vector<std::string_view> machines;
    std::vector<std::string_view> numbers;
  };

  std::vector<std::string_view> machines;
  std::vector<std::string_view> libraries;
  std::map<std::string_view, std::vector<std::string_view>> forbidden, lifted;
  std::vector<Versions> versions;
};

struct TargetSystem {
  std::string name;   // "ubuntu-20.04"
  std::string title;  // "Ubuntu 20.04"
  Libc libc = Libc::glibc;
  DottedVersion libc_version;
  std::map<std::string, DottedVersion, std::less<>> newest_versions;  // by family: GLIBCXX is 3.4.28
  std::string platlib;                                                // "lib" or "lib64"
  DottedVersion python;
  std::string pip;
  std::vector<std::string> pip_tags;  // none: it knows all
};

struct ManylinuxTable {
  static constexpr std::string_view name = "manylinux";
  static ManylinuxTable decode(Row& row);

  // Oldest first. Empty if no policy covers the machine.
  std::span<const LinuxPolicy> policies(Libc libc, Machine machine) const;
  // Whether a wheel may expect the library of any system with that version of the libc, or with the newest if none is
  // given. The libc and the loader go by many names, which this does not know.
  bool allows(Libc libc, const DottedVersion& version, std::string_view library) const;

  std::map<Libc, std::map<DottedVersion, PolicyChange>> changes;
  std::unordered_set<std::string_view> ever_forbidden;

  struct Cache {
    std::mutex mutex;
    std::map<std::pair<Libc, Machine>, std::vector<LinuxPolicy>> policies;
  };
  std::unique_ptr<Cache> cache = std::make_unique<Cache>();
};

struct MuslTable {
  static constexpr std::string_view name = "musl";
  static MuslTable decode(Row& row);

  SymbolReleases added;
};

struct SystemsTable {
  static constexpr std::string_view name = "systems";
  static SystemsTable decode(Row& row);

  std::vector<TargetSystem> systems;

  // Those that `targets` names. Other names, such as a GPU's, are left out.
  std::vector<TargetSystem> named(std::span<const std::string> targets) const;
};

}  // namespace wheelgate
