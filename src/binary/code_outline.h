#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "binary/request.h"
#include "model/binary.h"

namespace wheelgate {

struct FunctionRange {
  uint64_t start = 0;
  uint64_t end = 0;
};

// What a format's tables say about where code starts. Only what they lead to is decoded, since sections of code also
// hold data. Each function may throw for a damaged table.
struct CodeOutline {
  std::function<std::optional<FunctionRange>(uint64_t address)> function_at;
  // The functions that the loader calls, and a program's `main` if it is known.
  std::vector<uint64_t> initialisers;
  bool has_ifuncs = false;
  bool has_pieces = false;  // one of the ranges may run on into the next
  // Optional. The name of a function that is not exported, and the function that a PLT slot leads to in this file.
  std::function<std::string(uint64_t address)> local_name;
  std::function<std::optional<uint64_t>(uint64_t slot)> slot_target;
};

inline bool wants_decoding(const Binary& binary, const Request& request) {
  const bool has_decoder = binary.machine == Machine::x86_64 || binary.machine == Machine::aarch64;
  return request.wants_decoding() && has_decoder && is_loadable(binary) && !binary.is_hybrid();
}

// Fills in Binary::decoded. `binary` has its sections and exports already.
void decode_code(std::string_view slice, const CodeOutline& outline, const Request& request, Binary& binary);

}  // namespace wheelgate
