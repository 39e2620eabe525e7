#include "checks/loading/symbol_faults.h"

#include <algorithm>

namespace wheelgate {

std::vector<SymbolFault> symbol_faults(const Context& context) {
  std::vector<SymbolFault> faults = check_bound_imports(load_graph(context));
  std::ranges::move(check_flat_imports(load_graph(context)), std::back_inserter(faults));
  return faults;
}

}  // namespace wheelgate
