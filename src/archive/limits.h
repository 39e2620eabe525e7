#pragma once

#include <cstdint>
#include <string_view>

namespace wheelgate {

// What one input may ask of the machine. All are far above what real packages need.
struct Limits {
  uint64_t members = 1'000'000;
  uint64_t unpacked_size = 200ULL << 30;
  uint64_t ratio = 200;  // of unpacked to packed size; the first GiB is free
  uint64_t path_length = 4096;
  uint64_t metadata_size = 128 << 20;  // of one file such as RECORD, and of a zip's directory
  uint64_t text_size = 64 << 20;       // of one text file that a rule needs
  uint64_t kept_text = 512 << 20;      // of all those, and the metadata, together
};

using Limit = uint64_t Limits::*;

// Applies "NAME=VALUE", such as "text-size=1GiB". Throws a `usage` Error.
void set_limit(Limits& limits, std::string_view setting);

// Throws a `limit` Error, which names the limit and how to raise it, if `value` is over it. `what` has that value.
void enforce(const Limits& limits, Limit limit, uint64_t value, std::string_view what);

// The limits on size and ratio.
void enforce_unpacked_size(const Limits& limits, uint64_t unpacked, uint64_t packed);

}  // namespace wheelgate
