#pragma once

#include "base/hash.h"
#include "binary/read.h"

namespace wheelgate {

// Hashes a mapped file without keeping it in memory. `release` gets each stretch while it is still there.
inline std::array<uint8_t, 32> sha256_of_mapped(std::string_view file, const Release& release) {
  constexpr size_t step = 1 << 20;
  Hasher hasher;
  for (size_t start = 0; start < file.size(); start += step) {
    hasher.update(file.substr(start, step));
    release(file.substr(start, step));
  }
  std::array<uint8_t, 32> digest{};
  std::ranges::copy(hasher.finish(), digest.begin());
  return digest;
}

}  // namespace wheelgate
