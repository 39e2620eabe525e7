#include "model/packing.h"

#include <algorithm>

namespace wheelgate {

void PackingCurve::mark(uint64_t unpacked, uint64_t packed) {
  if (unpacked > marks_.back().unpacked) marks_.push_back({unpacked, packed});
}

void PackingCurve::finish(uint64_t unpacked, uint64_t packed) {
  mark(unpacked, packed);
  marks_.back().packed = packed;
}

uint64_t PackingCurve::packed_before(uint64_t place) const {
  const auto next = std::ranges::upper_bound(marks_, place, {}, &Mark::unpacked);
  const Mark& last = *std::prev(next);
  if (next == marks_.end()) return last.packed;
  const double share = static_cast<double>(place - last.unpacked) / static_cast<double>(next->unpacked - last.unpacked);
  return last.packed + static_cast<uint64_t>(share * static_cast<double>(next->packed - last.packed));
}

}  // namespace wheelgate
