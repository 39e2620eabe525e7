// Follows constants through the moves, loads and stores of one function, and nothing of what it calls. Each
// instruction is seen once, with the registers of the first path that reached it. That is exact for the straight code
// of a version function; whatever else comes out is thrown away by the pattern that the component expects.

#include "binary/function_values.h"

#include <array>
#include <charconv>

#include "base/text.h"
#include "binary/decoder.h"

namespace wheelgate {
namespace {

constexpr size_t most_instructions = 1500;
// A jump that leads further is a call of another function.
constexpr uint64_t longest_traced_function = 16 << 10;

// A constant, or else a distance from something unknown, such as an argument or what malloc returned.
struct Term {
  uint64_t unknown = 0;  // its number; 0 for a constant
  uint64_t low = 0;
  uint64_t high = 0;  // of a vector
  auto operator<=>(const Term&) const = default;
};

struct Register {
  std::string family;  // the same for eax and rax
  uint64_t size = 0;   // 0 for a part that is not followed
};

using Registers = std::map<std::string, Term>;

std::optional<uint64_t> immediate(std::string_view word) {
  if (word.starts_with('#')) word.remove_prefix(1);
  const bool is_negative = word.starts_with('-');
  if (is_negative) word.remove_prefix(1);
  const bool is_hexadecimal = word.starts_with("0x");
  if (is_hexadecimal) word.remove_prefix(2);
  uint64_t value = 0;
  const auto [end, error] = std::from_chars(word.data(), word.data() + word.size(), value, is_hexadecimal ? 16 : 10);
  if (error != std::errc() || end != word.data() + word.size()) return std::nullopt;
  return is_negative ? 0 - value : value;
}

Register x86_register(std::string_view name) {
  if (name.size() > 3 && name.substr(1, 2) == "mm") return {text("v{}", name.substr(3)), name[0] == 'x' ? 16U : 0U};
  if (name.size() > 1 && is_digit(name[1])) {
    if (is_digit(name.back())) return {std::string(name), 8};
    return {std::string(name.substr(0, name.size() - 1)), name.back() == 'd' ? 4U : 0U};
  }
  const uint64_t size = name.starts_with('r') ? 8 : name.starts_with('e') ? 4 : 0;
  if (size != 0) name.remove_prefix(1);
  if (name.ends_with('x') || name.ends_with('l') || name.ends_with('h')) name.remove_suffix(1);
  return {std::string(name), size};
}

Register aarch64_register(std::string_view name) {
  if (name.size() < 2 || name == "sp") return {std::string(name), 8};
  const std::string_view number = name.substr(1, name.find('.') - 1);
  if (name[0] == 'x' || name[0] == 'w') return {text("x{}", number), name[0] == 'x' ? 8U : 4U};
  return {text("v{}", number), name[0] == 'q' ? 16U : name[0] == 'd' ? 8U : name[0] == 's' ? 4U : 0U};
}

// Commas within brackets do not count.
std::vector<std::string_view> split_operands(std::string_view rest) {
  std::vector<std::string_view> operands;
  while (!rest.empty()) {
    size_t end = rest.find(',');
    if (rest.find('[') < end) end = rest.find(',', rest.find(']'));
    operands.push_back(trim(rest.substr(0, end)));
    rest.remove_prefix(end == std::string_view::npos ? rest.size() : end + 1);
  }
  return operands;
}

uint64_t x86_access_size(std::string_view operand) {
  constexpr std::array<std::string_view, 6> words{"byte", "word", "dword", "qword", "xmmword", "ymmword"};
  const auto found = std::ranges::find(words, operand.substr(0, operand.find(' ')));
  return found == words.end() ? 8 : uint64_t{1} << (found - words.begin());
}

bool is_one_of(std::string_view word, std::initializer_list<std::string_view> words) {
  return std::ranges::contains(words, word);
}

std::string as_text_or_numbers(std::string_view run) {
  const std::string_view start = run.substr(0, run.find('\0'));
  if (start.size() >= 3 && std::ranges::all_of(start, [](char c) { return c >= ' ' && c <= '~'; }))
    return std::string(start);
  std::vector<std::string> numbers;
  for (size_t at = 0; at + 4 <= run.size(); at += 4) numbers.push_back(std::to_string(Bytes(run).u32(at)));
  return join(numbers, ".");
}

class Tracer {
 public:
  Tracer(const Binary& binary, const AddressSpace& data)
      : is_x86_(binary.machine == Machine::x86_64), is_windows_(binary.pe() != nullptr), data_(data) {}

  std::set<std::string> trace(uint64_t start, const CodeMap& code, Budget& budget) && {
    for (const char* argument : !is_x86_      ? std::array{"x0", "x1", "x2"}
                                : is_windows_ ? std::array{"c", "d", "r8"}
                                              : std::array{"di", "si", "d"}) {
      registers_[argument] = fresh();
    }
    Decoder decoder(is_x86_ ? Machine::x86_64 : Machine::aarch64);
    start_ = start;
    paths_.emplace_back(start, registers_);
    while (!paths_.empty() || take_case()) {
      const uint64_t address = paths_.back().first;
      registers_ = std::move(paths_.back().second);
      paths_.pop_back();
      follow(address, decoder, code, budget);
    }
    add_stored();
    texts_.erase("");
    return std::move(texts_);
  }

 private:
  void follow(uint64_t address, Decoder& decoder, const CodeMap& code, Budget& budget) {
    using enum Instruction::Flow;
    for (; seen_.size() < most_instructions && seen_.insert(address).second; address = next_) {
      budget.spend(4 * entry_cost);
      const std::optional<Instruction> instruction = decoder.decode(code.at(address, 16), address);
      if (!instruction) return;
      next_ = address + instruction->size;
      const Instruction::Flow flow = instruction->flow;
      if (flow == next) step(*instruction);
      if (flow == call) forget_scratch_registers();
      if (const std::optional<uint64_t> target = instruction->target; target && flow != call) {
        // An export may be nothing but a jump to the function.
        if (flow == jump && seen_.size() == 1) start_ = *target;
        if (*target - start_ < longest_traced_function) {
          paths_.emplace_back(*target, registers_);
          if (flow == branch) last_branch_target_ = std::max(last_branch_target_, *target);
        }
      }
      has_switch_ |= flow == jump && !instruction->target && !instruction->slot;
      if (flow == jump || flow == stop) {
        after_ends_.insert(next_);
        return;
      }
    }
  }

  // Only a table leads to the cases of a switch. They are the gaps between the parts that branches lead to.
  bool take_case() {
    if (!has_switch_ || after_ends_.empty() || *after_ends_.begin() > last_branch_target_) return false;
    paths_.emplace_back(after_ends_.extract(after_ends_.begin()).value(), Registers());
    return true;
  }

  Term fresh() { return {.unknown = ++unknowns_}; }
  Register named(std::string_view name) const { return is_x86_ ? x86_register(name) : aarch64_register(name); }

  void forget_scratch_registers() {
    std::erase_if(registers_, [&](const auto& entry) {
      const std::string& name = entry.first;
      if (!is_x86_) return name != "sp" && !(name.size() == 3 && name >= "x19");
      return !is_one_of(name, {"b", "bp", "sp", "r12", "r13", "r14", "r15"}) &&
             !(is_windows_ && is_one_of(name, {"si", "di"}));
    });
  }

  Term value_of(std::string_view operand) {
    if (const std::optional<uint64_t> number = immediate(operand)) return {.low = *number};
    if (operand.ends_with("zr")) return {};
    if (operand == "rip") return {.low = next_};
    const auto [entry, is_new] = registers_.try_emplace(named(operand).family);
    if (is_new) entry->second = fresh();
    return entry->second;
  }

  void assign(std::string_view operand, Term value) {
    const auto [family, size] = named(operand);
    if (size == 0 || (size == 4 && value.unknown != 0)) value = fresh();
    if (size == 4) value.low &= 0xffffffff;
    registers_[family] = value;
  }

  // "[rax + 8]" or "[x8, #8]". One with an index is unknown.
  Term address_of(std::string_view operand) {
    const size_t open = operand.find('[');
    if (open == std::string_view::npos) return fresh();
    const std::string inside = replace_all(operand.substr(open + 1, operand.find(']') - open - 1), ",", " +");
    const std::vector<std::string_view> words = split_words(inside);
    const std::optional<uint64_t> distance = words.size() == 3 ? immediate(words[2]) : std::nullopt;
    if (words.size() != 1 && !distance) return fresh();
    Term address = value_of(words[0]);
    if (distance) address.low += words[1] == "-" ? 0 - *distance : *distance;
    return address;
  }

  // A function that returns a struct, as nghttp2's does, has the string in one of its first fields.
  Term refer_to(Term address) {
    if (address.unknown != 0 || !referred_.insert(address.low).second) return address;
    texts_.emplace(data_.string_at(address.low));
    for (const uint64_t field : {0U, 8U}) {
      if (const std::optional<uint64_t> target = data_.pointer_at(address.low + field))
        texts_.emplace(data_.string_at(*target));
    }
    return address;
  }

  Term load(Term address, uint64_t size) {
    if (const auto slot = slots_.find(address); slot != slots_.end() && size == 8) return slot->second;
    const Bytes bytes = address.unknown == 0 ? data_.at(refer_to(address).low) : Bytes();
    if (size < 4 || size > 16 || bytes.size() < size) return size == 8 ? slots_[address] = fresh() : fresh();
    return {.low = size == 4 ? bytes.u32(0) : bytes.u64(0), .high = size == 16 ? bytes.u64(8) : 0};
  }

  void store(Term address, uint64_t size, Term value) {
    slots_[address] = value;
    for (uint64_t i = 0; i < size; ++i) {
      const Term place{address.unknown, address.low + i};
      if (value.unknown != 0 || size > 16) {
        stored_.erase(place);
      } else {
        stored_[place] = static_cast<char>((i < 8 ? value.low : value.high) >> (8 * (i % 8)));
      }
    }
  }

  void step(const Instruction& instruction) {
    const std::vector<std::string_view> operands = split_operands(instruction.operands);
    if (operands.empty() || is_one_of(instruction.mnemonic, {"cmp", "cmn", "test", "tst", "ccmp", "push", "nop"}))
      return;
    is_x86_ ? step_x86(instruction.mnemonic, operands) : step_aarch64(instruction.mnemonic, operands);
  }

  void step_x86(std::string_view mnemonic, std::span<const std::string_view> operands) {
    if (mnemonic.starts_with('v')) mnemonic.remove_prefix(1);
    const std::string_view source = operands.back();
    Term value = fresh();
    if (is_one_of(mnemonic, {"mov", "movabs", "movq", "movd", "movdqa", "movdqu", "movaps", "movups", "movsd"})) {
      value = source.contains('[') ? load(address_of(source), x86_access_size(source)) : value_of(source);
    } else if (mnemonic == "lea") {
      value = refer_to(address_of(source));
    } else if (mnemonic.contains("xor") && operands.size() > 1 && source == operands[operands.size() - 2]) {
      value = {};
    }
    operands[0].contains('[') ? store(address_of(operands[0]), x86_access_size(operands[0]), value)
                              : assign(operands[0], value);
  }

  void step_aarch64(std::string_view mnemonic, std::span<const std::string_view> operands) {
    const std::string_view target = operands[0];
    const uint64_t size = named(target).size;
    const size_t count = operands.size();
    if (mnemonic.starts_with("st")) return store_aarch64(mnemonic, operands);
    Term value = fresh();
    if (count == 2 && is_one_of(mnemonic, {"mov", "movz", "adrp"})) {
      value = value_of(operands[1]);
    } else if (count == 2 && mnemonic == "adr") {
      value = refer_to(value_of(operands[1]));
    } else if (count == 2 && is_one_of(mnemonic, {"ldr", "ldur"})) {
      value = load(operands[1].contains('[') ? address_of(operands[1]) : value_of(operands[1]), size);
    } else if (count == 3 && mnemonic == "add" && operands[2].starts_with('#')) {
      value = value_of(operands[1]);
      value.low += value_of(operands[2]).low;
      refer_to(value);
    } else if (count >= 2 && mnemonic == "movk" && value_of(target).unknown == 0) {
      const uint64_t shift = count > 2 ? immediate(operands[2].substr(operands[2].find(' ') + 1)).value_or(0) % 64 : 0;
      value = {.low = (value_of(target).low & ~(uint64_t{0xffff} << shift)) | (value_of(operands[1]).low << shift)};
    } else if (count > 2 && mnemonic.starts_with("ldp")) {
      assign(operands[1], fresh());
    }
    assign(target, value);
  }

  void store_aarch64(std::string_view mnemonic, std::span<const std::string_view> operands) {
    const uint64_t size = mnemonic.ends_with('b') ? 1 : mnemonic.ends_with('h') ? 2 : named(operands[0]).size;
    const size_t count = mnemonic == "stp" ? 2 : 1;
    if (operands.size() <= count) return;
    Term address = address_of(operands[count]);
    for (size_t i = 0; i < count; ++i, address.low += size) store(address, size, value_of(operands[i]));
  }

  void add_stored() {
    std::map<Term, std::string> runs;  // by where they start
    for (const auto& [place, byte] : stored_) {
      const bool goes_on = stored_.contains({place.unknown, place.low - 1}) && !runs.empty();
      (goes_on ? runs.rbegin()->second : runs[place]) += byte;
    }
    for (const auto& [start, run] : runs) texts_.insert(as_text_or_numbers(run));
    std::string arguments;
    for (const uint64_t argument : {1U, 2U, 3U}) arguments += runs[{.unknown = argument}].substr(0, 4);
    if (arguments.size() == 12) texts_.insert(as_text_or_numbers(arguments));
  }

  bool is_x86_;
  bool is_windows_;
  const AddressSpace& data_;
  uint64_t start_ = 0;
  std::vector<std::pair<uint64_t, Registers>> paths_;
  std::set<uint64_t> seen_;
  std::set<uint64_t> after_ends_;  // what follows each jump and return
  uint64_t last_branch_target_ = 0;
  bool has_switch_ = false;
  uint64_t next_ = 0;  // the address after the current instruction
  uint64_t unknowns_ = 0;
  Registers registers_;
  std::map<Term, Term> slots_;  // unoptimised code keeps its pointers on the stack
  std::map<Term, char> stored_;
  std::set<uint64_t> referred_;
  std::set<std::string> texts_;
};

}  // namespace

std::set<std::string> texts_of_function(const Binary& binary, uint64_t start, const CodeMap& code,
                                        const AddressSpace& data, Budget& budget) {
  if (binary.machine != Machine::x86_64 && binary.machine != Machine::aarch64) return {};
  return Tracer(binary, data).trace(start, code, budget);
}

}  // namespace wheelgate
