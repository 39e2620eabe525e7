// Code that was only compiled against a library keeps that library's version nowhere but in a getter such as
// `int version() { return NCCL_VERSION_CODE; }`. This recognises the few instructions that compilers make of one.
// Any other instruction, or a stack that is not left as it was found, means no value.

#include "binary/constants.h"

#include <algorithm>
#include <array>
#include <bit>
#include <utility>

#include "base/bytes.h"

namespace wheelgate {
namespace {

using namespace std::string_view_literals;

bool take(std::string_view& code, std::string_view instruction) {
  if (!code.starts_with(instruction)) return false;
  code.remove_prefix(instruction.size());
  return true;
}

template <typename Operand>
std::optional<uint64_t> take_operand(std::string_view& code, std::string_view opcode) {
  if (code.size() < opcode.size() + sizeof(Operand) || !take(code, opcode)) return std::nullopt;
  const auto operand = Bytes(code).read<Operand>(0);
  code.remove_prefix(sizeof(Operand));
  return static_cast<uint64_t>(operand);
}

std::optional<uint64_t> take_load_of_rax(std::string_view& code) {
  if (take(code, "\x31\xc0") || take(code, "\x33\xc0")) return 0;  // xor eax, eax
  return take_operand<uint32_t>(code, "\xb8")
      .or_else([&] { return take_operand<uint64_t>(code, "\x48\xb8"); })
      .or_else([&] { return take_operand<int32_t>(code, "\x48\xc7\xc0"); })
      .or_else([&] { return take_operand<uint8_t>(code, "\xb0"); });
}

std::optional<uint64_t> x86_64_constant(std::string_view code) {
  take(code, "\xf3\x0f\x1e\xfa");  // endbr64
  while (take(code, "\x90") || take(code, "\x66\x90")) {
  }
  take(code, "\x48\x89\x4c\x24\x08");  // unoptimised MSVC stores `this`
  // The load may be scheduled before, within or after `push rbp; mov rbp, rsp; pop rbp`.
  std::optional<uint64_t> value = take_load_of_rax(code);
  const auto load = [&] { value = value ? value : take_load_of_rax(code); };
  if (take(code, "\x55")) {
    load();
    if (!take(code, "\x48\x89\xe5")) return std::nullopt;
    take(code, "\x48\x89\x7d\xf8");  // unoptimised GCC and Clang store `this`
    load();
    if (!take(code, "\x5d")) return std::nullopt;
    load();
  }
  return take(code, "\xc3") || take(code, "\xf3\xc3") || take(code, "\xc2\0\0"sv) ? value : std::nullopt;
}

// A logical immediate is a run of ones, rotated within an element of 2 to 64 bits that repeats.
std::optional<uint64_t> bit_mask(uint32_t word) {
  const uint32_t width_code = ((word >> 16) & 0x40) | (~(word >> 10) & 0x3f);
  const uint32_t width = std::bit_floor(width_code);
  const uint32_t ones = ((word >> 10) & (width - 1)) + 1;
  if (width < 2 || ones == width) return std::nullopt;
  uint64_t mask = (uint64_t{1} << ones) - 1;
  for (uint32_t filled = width; filled < 64; filled *= 2) mask |= mask << filled;
  return std::rotr(mask, static_cast<int>((word >> 16) & (width - 1)));
}

// What x0 holds after an instruction that moves an immediate into it.
std::optional<uint64_t> move_to_x0(uint32_t word, std::optional<uint64_t> before) {
  const bool is_64 = (word >> 31) != 0;
  if (!is_64 && (word & (1U << 22)) != 0) return std::nullopt;
  const unsigned shift = 16 * ((word >> 21) & 3);
  const uint64_t immediate = uint64_t{(word >> 5) & 0xffff} << shift;
  const uint32_t opcode = word & 0x7f80001f;
  std::optional<uint64_t> value;
  if (opcode == 0x52800000) value = immediate;                                                       // movz
  if (opcode == 0x12800000) value = ~immediate;                                                      // movn
  if (opcode == 0x72800000 && before) value = (*before & ~(uint64_t{0xffff} << shift)) | immediate;  // movk
  if ((word & 0x7f8003ff) == 0x320003e0) value = bit_mask(word);                                     // orr with zero
  if ((word & 0x7fffffff) == 0x2a1f03e0) value = 0;
  return value && !is_64 ? *value & 0xffffffff : value;
}

std::optional<uint64_t> aarch64_constant(Bytes code) {
  constexpr std::array returns{0xd65f03c0U, 0xd65f0bffU, 0xd65f0fffU};  // ret, retaa, retab
  // nop, bti c, and the signing and checking of the return address.
  constexpr std::array hints{0xd503201fU, 0xd503245fU, 0xd503233fU, 0xd50323bfU, 0xd503237fU, 0xd50323ffU};
  // stp, mov and ldp make and drop a frame; sub, str and add are unoptimised code storing `this`.
  constexpr std::array<std::array<uint32_t, 3>, 2> frames{
      {{0xa9bf7bfd, 0x910003fd, 0xa8c17bfd}, {0xd10043ff, 0xf90007e0, 0x910043ff}}};
  std::optional<uint64_t> value;
  std::vector<uint32_t> others;
  for (uint64_t at = 0; code.holds(at, 4); at += 4) {
    const uint32_t word = code.u32(at);
    if (std::ranges::contains(returns, word)) {
      const auto is_frame = [&](const auto& frame) { return std::ranges::equal(frame, others); };
      return others.empty() || std::ranges::any_of(frames, is_frame) ? value : std::nullopt;
    }
    if (const std::optional<uint64_t> moved = move_to_x0(word, value)) {
      value = moved;
    } else if (!std::ranges::contains(hints, word)) {
      others.push_back(word);
    }
  }
  return std::nullopt;
}

uint64_t sign_extend(uint64_t value, unsigned bits) {
  const uint64_t sign = uint64_t{1} << (bits - 1);
  return ((value & (2 * sign - 1)) ^ sign) - sign;
}

// An incrementally linked DLL exports a jump to each function. Anything else leads to itself.
uint64_t past_thunk(Machine machine, Bytes code, uint64_t address) {
  if (machine == Machine::x86_64 && code.holds(0, 5) && code.u8(0) == 0xe9)
    return address + 5 + sign_extend(code.u32(1), 32);
  if (machine != Machine::aarch64 || !code.holds(0, 4)) return address;
  const uint32_t first = code.u32(0);
  if (first >> 26 == 5) return address + 4 * sign_extend(first, 26);
  // adrp x16; add x16, x16; br x16
  if (!code.holds(0, 12) || (first & 0x9f00001f) != 0x90000010 || (code.u32(4) & 0xffc003ff) != 0x91000210 ||
      code.u32(8) != 0xd61f0200) {
    return address;
  }
  const uint64_t pages = sign_extend(((first >> 3) & 0x1ffffc) | ((first >> 29) & 3), 21);
  return (((address >> 12) + pages) << 12) + ((code.u32(4) >> 10) & 0xfff);
}

}  // namespace

std::optional<uint64_t> returned_constant(Machine machine, std::string_view code) {
  if (machine == Machine::x86_64) return x86_64_constant(code);
  return machine == Machine::aarch64 ? aarch64_constant(Bytes(code)) : std::nullopt;
}

std::optional<uint64_t> returned_constant(const Binary& binary, const CodeMap& code, uint64_t address) {
  if (binary.format() == BinaryFormat::pe)
    address = past_thunk(binary.machine, Bytes(code.at(address, longest_getter)), address);
  return returned_constant(binary.machine, code.at(address, longest_getter));
}

void note_getter(std::string_view name, uint64_t address, const Request& request, Binary& binary) {
  if (name.empty() || !request.wants_constant(name)) return;
  request.budget().hold(entry_cost + name.size());
  binary.constants.push_back({.name = std::string(name), .address = address});
}

void evaluate_constants(std::string_view slice, const Request& request, Binary& binary) {
  std::vector<Constant> noted = std::exchange(binary.constants, {});
  if (noted.empty() || !is_loadable(binary)) return;
  // An export is in the linker's table as well.
  const auto key = [](const Constant& getter) { return std::tie(getter.address, getter.name); };
  std::ranges::sort(noted, {}, key);
  noted.erase(std::ranges::unique(noted, {}, key).begin(), noted.end());
  const CodeMap code(slice, binary.sections);
  for (Constant& getter : noted) {
    if (const std::optional<uint64_t> value = returned_constant(binary, code, getter.address)) {
      getter.value = *value;
      binary.constants.push_back(std::move(getter));
    }
  }
  request.release(slice);
}

}  // namespace wheelgate
