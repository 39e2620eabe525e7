// Decoding all of a library would take a hundred times as long as inflating it. This pass over the bytes finds the few
// places that are worth decoding.

#include "binary/code_search.h"

#include <bit>
#include <cstring>
#include <utility>

namespace wheelgate {
namespace {

using Lanes = uint8_t __attribute__((vector_size(16)));

constexpr size_t most_candidates = 48;
// Candidates this close together are probably in one function.
constexpr uint64_t least_distance = 64;

Lanes load(const char* bytes) {
  Lanes lanes;
  std::memcpy(&lanes, bytes, sizeof(lanes));
  return lanes;
}

// For each of 16 places, whether the first two bytes of some x86 candidate are there.
std::array<uint64_t, 2> x86_starts(const char* block, bool seeks_avx, bool seeks_avx512) {
  const Lanes first = load(block);
  const Lanes second = load(block + 1);
  auto starts = (first == 0x0f) & ((second == 0x01) | (second == 0xa2));
  if (seeks_avx512) starts |= (first == 0x62) & ((second & 0xfc) == 0xf0);
  if (seeks_avx) starts |= ((first == 0xc5) & ((second & 0xf8) == 0xf8)) | ((first == 0xc4) & (second == 0xe2));
  return std::bit_cast<std::array<uint64_t, 2>>(starts);
}

void add(Candidates& found, InstructionSet set, uint64_t address) {
  std::vector<uint64_t>& list = found.by_set[std::to_underlying(set)];
  if (list.size() < most_candidates && (list.empty() || address - list.back() >= least_distance))
    list.push_back(address);
}

bool has_enough(const Candidates& found, InstructionSet set) {
  return found.by_set[std::to_underlying(set)].size() == most_candidates;
}

// `code[at]` has four bytes from there on. These are the commonest encodings, of which code for AVX is sure to hold
// some: moves, zeroing, vzeroupper, broadcasts and BMI's shifts.
void test_x86(std::string_view code, size_t at, uint64_t address, Candidates& found) {
  const auto byte = [&](size_t index) { return static_cast<uint8_t>(code[at + index]); };
  const auto is_among = [&](size_t index, std::string_view opcodes) { return opcodes.contains(code[at + index]); };
  if (byte(0) == 0xc5 && byte(1) >= 0xf8) {
    if (is_among(2, "\x10\x11\x28\x29\x57\x58\x59\x6e\x6f\x77\x7e\x7f\xd6\xef"))
      add(found, InstructionSet::avx, address);
    if (is_among(2, "\x92\x93")) add(found, InstructionSet::avx512, address);
  } else if (byte(0) == 0xc4 && byte(1) == 0xe2) {
    if (is_among(3, "\x18\x19\x58\x59\x78\xf2\xf3\xf5\xf7")) add(found, InstructionSet::avx, address);
  } else if (byte(0) == 0x62 && byte(1) >= 0xf1 && byte(1) <= 0xf3) {
    if ((byte(2) & 0x44) == 0x44 && (byte(3) & 0x08) != 0 && (byte(3) & 0x60) != 0x60)
      add(found, InstructionSet::avx512, address);
  } else if (byte(0) == 0x0f && byte(1) == 0x01 && byte(2) == 0xd0) {
    // Masking or shifting a register by 15 and then adding it gives the same bytes.
    found.reads_features |= at == 0 || (code[at - 1] & 0xf0) != 0xe0;
  } else if (byte(0) == 0x0f && byte(1) == 0xa2) {
    found.has_more_cpuid |= found.cpuid.size() == 4 * most_candidates;
    if (!found.has_more_cpuid) found.cpuid.push_back(address);
  }
}

void search_x86(std::string_view code, uint64_t address, Candidates& found) {
  size_t block = 0;
  for (; block + sizeof(Lanes) + 3 <= code.size(); block += sizeof(Lanes)) {
    const std::array<uint64_t, 2> halves = x86_starts(code.data() + block, !has_enough(found, InstructionSet::avx),
                                                      !has_enough(found, InstructionSet::avx512));
    if ((halves[0] | halves[1]) == 0) continue;
    for (size_t half = 0; half < 2; ++half) {
      for (uint64_t bits = halves[half] & 0x0101010101010101; bits != 0; bits &= bits - 1) {
        const size_t at = block + 8 * half + std::countr_zero(bits) / 8;
        test_x86(code, at, address + at, found);
      }
    }
  }
  for (; block + 4 <= code.size(); ++block) test_x86(code, block, address + block, found);
}

void search_aarch64(std::string_view code, uint64_t address, Candidates& found) {
  for (size_t at = 0; at + 4 <= code.size(); at += 4) {
    uint32_t word = 0;
    std::memcpy(&word, code.data() + at, sizeof(word));
    if ((word >> 25 & 0xf) == 2) add(found, InstructionSet::sve, address + at);
    found.reads_features |= (word & 0xfffff000) == 0xd5380000;
  }
}

}  // namespace

Candidates find_candidates(Machine machine, const CodeMap& code, const Request& request) {
  static_assert(std::endian::native == std::endian::little);
  constexpr size_t stretch = 256 << 10;
  Candidates found;
  for (const auto& [start, bytes] : code.sections()) {
    // In a file that asks the processor, no further candidate could change the verdict.
    for (size_t at = 0; at < bytes.size() && !(found.reads_features && has_enough(found, InstructionSet::avx));
         at += stretch) {
      const std::string_view part = bytes.substr(at, stretch + 3);
      request.budget().spend(part.size());
      (machine == Machine::x86_64 ? search_x86 : search_aarch64)(part, start + at, found);
      request.release(part);
    }
  }
  return found;
}

}  // namespace wheelgate
