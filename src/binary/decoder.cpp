#include "binary/decoder.h"

#include <capstone/capstone.h>
#include <charconv>

#include "base/bytes.h"

namespace wheelgate {
namespace {

using Flow = Instruction::Flow;

// The number that ends the operands, as in "x0, #0x1f0" and "0x1f0".
std::optional<uint64_t> last_number(std::string_view operands) {
  const size_t start = operands.rfind("0x");
  if (start == std::string_view::npos) return std::nullopt;
  uint64_t number = 0;
  std::from_chars(operands.data() + start + 2, operands.data() + operands.size(), number, 16);
  return number;
}

Flow x86_flow(const cs_insn& decoded) {
  const std::string_view mnemonic = decoded.mnemonic;
  switch (decoded.id) {
    case X86_INS_CALL:
      return Flow::call;
    case X86_INS_JMP:
      return Flow::jump;
    case X86_INS_RET:
    case X86_INS_UD2:
    case X86_INS_INT3:
    case X86_INS_HLT:
      return Flow::stop;
    default:
      return mnemonic.starts_with('j') || mnemonic.starts_with("loop") ? Flow::branch : Flow::next;
  }
}

Flow aarch64_flow(std::string_view mnemonic) {
  if (mnemonic == "b" || mnemonic == "br") return Flow::jump;
  if (mnemonic == "bl" || mnemonic == "blr") return Flow::call;
  if (mnemonic.starts_with("ret") || mnemonic.starts_with("bra") || mnemonic == "brk") return Flow::stop;
  const bool is_test = mnemonic == "cbz" || mnemonic == "cbnz" || mnemonic == "tbz" || mnemonic == "tbnz";
  return is_test || mnemonic.starts_with("b.") ? Flow::branch : Flow::next;
}

// In 64-bit code, 0x62 starts an EVEX instruction, and 0xc4 and 0xc5 a VEX one. AVX-512's instructions for its mask
// registers are VEX too.
std::optional<InstructionSet> x86_set(std::string_view code) {
  if (code.size() < 3) return std::nullopt;
  if (code[0] == '\x62') return InstructionSet::avx512;
  if (code[0] != '\xc4' && code[0] != '\xc5') return std::nullopt;
  const bool is_short = code[0] == '\xc5';
  const auto opcode = static_cast<uint8_t>(is_short ? code[2] : code.size() > 3 ? code[3] : 0);
  const bool is_in_first_map = is_short || (code[1] & 0x1f) == 1;
  const bool is_for_masks = (opcode >= 0x41 && opcode <= 0x4b) || (opcode >= 0x90 && opcode <= 0x99);
  return is_in_first_map && is_for_masks ? InstructionSet::avx512 : InstructionSet::avx;
}

}  // namespace

std::optional<InstructionSet> encoded_set(Machine machine, std::string_view instruction) {
  if (machine == Machine::x86_64) return x86_set(instruction);
  // Bits 28 to 25 choose the group of an aarch64 instruction.
  const bool is_sve = instruction.size() >= 4 && (instruction[3] & 0x1e) == 0x04;
  return is_sve ? std::optional(InstructionSet::sve) : std::nullopt;
}

struct Decoder::State {
  csh handle = 0;
  cs_insn decoded{};
};

Decoder::Decoder(Machine machine) : machine_(machine), state_(std::make_unique<State>()) {
  const bool is_x86 = machine == Machine::x86_64;
  const cs_err result =
      cs_open(is_x86 ? CS_ARCH_X86 : CS_ARCH_ARM64, is_x86 ? CS_MODE_64 : CS_MODE_ARM, &state_->handle);
  if (result != CS_ERR_OK) fail(ErrorKind::unsupported, "its code cannot be decoded: {}", cs_strerror(result));
}

Decoder::~Decoder() { cs_close(&state_->handle); }

std::optional<Instruction> Decoder::decode(std::string_view code, uint64_t address) {
  const auto* bytes = reinterpret_cast<const uint8_t*>(code.data());
  size_t size = code.size();
  const cs_insn& decoded = state_->decoded;
  if (size == 0 || !cs_disasm_iter(state_->handle, &bytes, &size, &address, &state_->decoded)) return std::nullopt;
  Instruction instruction{.size = decoded.size,
                          .flow = machine_ == Machine::x86_64 ? x86_flow(decoded) : aarch64_flow(decoded.mnemonic),
                          .set = encoded_set(machine_, code.substr(0, decoded.size)),
                          .mnemonic = decoded.mnemonic,
                          .operands = decoded.op_str};
  if (instruction.flow == Flow::next || instruction.flow == Flow::stop) return instruction;
  const std::optional<uint64_t> number = last_number(instruction.operands);
  if (!instruction.operands.contains('[')) instruction.target = number;
  // Capstone has moved `address` on to the next instruction, from which the distance counts.
  if (number && instruction.operands.contains("[rip + ")) instruction.slot = address + *number;
  return instruction;
}

}  // namespace wheelgate
