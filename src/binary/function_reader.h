#pragma once

#include <array>
#include <map>

#include "binary/code_map.h"
#include "binary/code_outline.h"
#include "binary/decoder.h"

namespace wheelgate {

// What the instructions that control can reach from a function's start do.
struct FunctionSummary {
  struct Use {
    std::string instruction;        // the most telling one
    bool is_unconditional = false;  // some use comes before the function's first branch
  };
  struct Call {
    uint64_t target = 0;
    bool is_unconditional = false;
  };

  uint64_t start = 0;
  bool is_sound = true;                    // no path led to bytes that are no instruction
  std::vector<bool> starts;                // by distance from `start`: whether an instruction starts there
  std::vector<bool> covered;               // likewise: whether the byte is part of one
  std::array<std::optional<Use>, 3> uses;  // by InstructionSet
  std::vector<Call> calls;                 // and jumps out of the function

  bool has_sse = false;         // in the encoding that a compiler stops using once it may use AVX
  bool has_narrow_avx = false;  // on xmm registers
  bool has_wide_avx = false;
  bool has_cpuid = false;
  bool names_feature_leaf = false;  // it loads 7, which asks cpuid about AVX2 and AVX-512
  bool names_flush_bits = false;    // it holds the bits of the floating-point mode that flush tiny numbers to zero
  int mode_writes = 0;

  bool has_instruction_at(uint64_t address) const { return address - start < starts.size() && starts[address - start]; }
  bool covers(uint64_t address) const { return address - start < covered.size() && covered[address - start]; }
};

// Decodes functions of one file, up to a fixed amount in all.
class FunctionReader {
 public:
  FunctionReader(Machine machine, const CodeMap& code, const CodeOutline& outline, Budget& budget)
      : machine_(machine), code_(code), outline_(outline), budget_(budget) {}

  // `start` is known to be the start of a function. The reading ends after `most` bytes of instructions.
  FunctionSummary read(uint64_t start, uint64_t most);
  uint64_t decoded_size() const { return decoded_size_; }

 private:
  Machine machine_;
  const CodeMap& code_;
  const CodeOutline& outline_;
  Budget& budget_;
  std::optional<Decoder> decoder_;
  uint64_t decoded_size_ = 0;
};

}  // namespace wheelgate
