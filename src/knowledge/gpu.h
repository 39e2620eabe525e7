#pragma once

// The table about GPUs and their libraries.

#include "knowledge/python.h"

namespace wheelgate {

// A library that packages are built against, such as NCCL.
struct GpuComponent {
  std::string name;
  std::vector<Pattern> packages;
  std::vector<Pattern> suffixed;
  std::vector<Pattern> sonames;
  bool minors_mix = false;
  SymbolReleases floors;
};

struct GpuTable {
  static constexpr std::string_view name = "gpu";
  static GpuTable decode(Row& row);

  std::vector<Pattern> drivers;
  std::vector<Pattern> runtimes;
  std::vector<Pattern> self_dispatching;
  std::vector<std::string> links_runtime_in;
  std::map<std::string, std::vector<std::string>, std::less<>>
      generic;                                                  // the processors of each of AMD's generic targets
  std::map<std::string, GpuComponent, std::less<>> components;  // by the fact that gives their versions
};

}  // namespace wheelgate
