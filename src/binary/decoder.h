#pragma once

#include <memory>
#include <optional>
#include <string_view>

#include "model/binary.h"

namespace wheelgate {

struct Instruction {
  // `branch` may jump or go on. After `stop`, as after a return, the next bytes need not be code.
  enum class Flow { next, call, branch, jump, stop };
  uint64_t size = 0;
  Flow flow = Flow::next;
  std::optional<uint64_t> target;  // of a direct call, branch or jump
  std::optional<uint64_t> slot;    // the address from which an indirect one takes its target
  std::optional<InstructionSet> set;
  // Both are valid until the next instruction is decoded.
  std::string_view mnemonic;
  std::string_view operands;
};

// Decodes x86-64 or aarch64 instructions, with Capstone. It belongs to one thread.
class Decoder {
 public:
  explicit Decoder(Machine machine);
  ~Decoder();

  // Nothing if `code` does not start with an instruction that Capstone knows.
  std::optional<Instruction> decode(std::string_view code, uint64_t address);

 private:
  struct State;
  Machine machine_;
  std::unique_ptr<State> state_;
};

// The set that an instruction is of, going by its encoding alone.
std::optional<InstructionSet> encoded_set(Machine machine, std::string_view instruction);

}  // namespace wheelgate
