// What Pyodide refuses in a side module, after the pages on its ABI that PEP 783 refers to.

#include "loader/refusals.h"

namespace wheelgate {

std::vector<Refusal> emscripten_refusals(const LoadGraph& graph, int object) {
  const Platform& platform = graph.installation->platform;
  const WasmDetails& details = *graph.installation->objects()[object].binary->wasm();
  std::vector<Refusal> refusals;
  // A tag that names a release of Emscripten does not say how Python was built.
  const uint64_t year = platform.floor[0];
  if (year < 2024) return refusals;
  if (details.has_shared_memory)
    refusals.push_back({"threads", "it was built with -pthread, and Pyodide has no shared memory"});
  if (details.splits_64_bit_integers)
    refusals.push_back({"bigint", "it was linked without -sWASM_BIGINT, which Pyodide requires"});
  if (year == 2024 && details.has_wasm_exceptions)
    refusals.push_back({"exceptions", "it uses WebAssembly's exceptions, and the ABI of 2024 uses JavaScript's"});
  if (year > 2024 && details.has_javascript_exceptions)
    refusals.push_back(
        {"exceptions", "it uses JavaScript's exceptions, and the ABI needs -fwasm-exceptions from 2025 on"});
  return refusals;
}

}  // namespace wheelgate
