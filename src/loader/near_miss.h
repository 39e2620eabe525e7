#pragma once

// What a library exports that is almost the C++ symbol that another one asks for.

#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <unordered_map>

#include "base/demangle.h"
#include "model/binary.h"

namespace wheelgate {

struct NearMiss {
  bool is_abi_mix = false;  // the two were built against different standard libraries, or ABIs of one
  std::string explanation;  // a clause about the provider: "has f(int) instead"
};

class NearMissFinder {
 public:
  std::optional<NearMiss> find(std::string_view wanted, const Binary& provider);

 private:
  // Demangled exports by qualified name, and the empty string under the name of each class or namespace.
  using Index = std::unordered_multimap<std::string, std::string>;
  const Index& index_of(const Binary& provider);

  std::map<const Binary*, Index> indexes_;
  DemanglingBudget budget_;
};

}  // namespace wheelgate
