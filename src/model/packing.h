#pragma once

// What a member takes in its archive. Only a scan that measures sizes finds this out.

#include <cstdint>
#include <memory>
#include <vector>

namespace wheelgate {

// How many packed bytes a decoder had read by the time it reached some places in its output.
class PackingCurve {
 public:
  // Places come in rising order. Of several marks for one place, the first counts.
  void mark(uint64_t unpacked, uint64_t packed);
  // The last mark, which replaces any other for that place.
  void finish(uint64_t unpacked, uint64_t packed);
  // Between two marks, the bytes are taken to compress evenly.
  uint64_t packed_between(uint64_t start, uint64_t end) const { return packed_before(end) - packed_before(start); }

 private:
  struct Mark {
    uint64_t unpacked = 0;
    uint64_t packed = 0;
  };
  uint64_t packed_before(uint64_t place) const;

  std::vector<Mark> marks_{Mark{}};
};

struct Packing {
  uint64_t size = 0;
  bool is_shared = false;                     // it is compressed together with other members, so `size` is an estimate
  std::shared_ptr<const PackingCurve> curve;  // only for a binary
  uint64_t offset = 0;                        // of the member's first byte on the curve
};

}  // namespace wheelgate
