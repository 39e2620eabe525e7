#include "binary/function_reader.h"

#include <algorithm>
#include <utility>

#include "base/text.h"

namespace wheelgate {
namespace {

using Flow = Instruction::Flow;

constexpr uint64_t most_per_file = 1 << 20;
constexpr uint64_t longest_function = 1 << 20;
// A function that the tables leave out uses no stack, and so is short.
constexpr uint64_t longest_unlisted = 4096;

void note_use(const Instruction& instruction, InstructionSet set, bool is_unconditional, FunctionSummary& summary) {
  std::optional<FunctionSummary::Use>& use = summary.uses[std::to_underlying(set)];
  if (!use) use = FunctionSummary::Use();
  use->is_unconditional |= is_unconditional;
  const auto is_wide = [](std::string_view written) { return written.contains("ymm") || written.contains("zmm"); };
  if (use->instruction.empty() || (is_wide(instruction.operands) && !is_wide(use->instruction))) {
    use->instruction = trim(text("{} {}", instruction.mnemonic, instruction.operands));
  }
  summary.has_wide_avx |= is_wide(instruction.operands);
  summary.has_narrow_avx |= instruction.operands.contains("xmm");
}

void note(const Instruction& instruction, bool is_unconditional, FunctionSummary& summary) {
  const std::string_view mnemonic = instruction.mnemonic;
  const std::string_view operands = instruction.operands;
  // The unwinder reads the vector length, but only for a frame that has used SVE.
  const bool only_reads_length = instruction.set == InstructionSet::sve && !operands.starts_with('z') &&
                                 !operands.starts_with('p') && !operands.starts_with('{');
  if (instruction.set && !only_reads_length) note_use(instruction, *instruction.set, is_unconditional, summary);
  summary.has_sse |= !instruction.set && operands.contains("xmm");
  summary.has_cpuid |= mnemonic == "cpuid";
  summary.names_feature_leaf |= mnemonic == "mov" && operands.ends_with(", 7");
  summary.names_flush_bits |= operands.ends_with(", 0x8040") || operands.ends_with(", #0x1000000");
  summary.mode_writes += mnemonic.ends_with("ldmxcsr") || (mnemonic == "msr" && operands.starts_with("fpcr")) ? 1 : 0;
}

}  // namespace

FunctionSummary FunctionReader::read(uint64_t start, uint64_t most) {
  if (!decoder_) decoder_.emplace(machine_);
  const std::optional<FunctionRange> range = outline_.function_at(start);
  const std::string_view code =
      code_.at(start, range ? std::min(range->end - start, longest_function) : longest_unlisted);
  budget_.spend(entry_cost + code.size() / 4);
  FunctionSummary summary{
      .start = start, .starts = std::vector<bool>(code.size()), .covered = std::vector<bool>(code.size())};
  const uint64_t limit = std::min(most_per_file, decoded_size_ + most);
  bool is_unconditional = true;
  bool is_after_call = false;  // with nothing but padding since
  for (std::vector<uint64_t> pending{0}; !pending.empty() && decoded_size_ < limit;) {
    const uint64_t at = pending.back();
    pending.pop_back();
    if (at >= code.size() || summary.starts[at]) continue;
    const std::optional<Instruction> instruction = decoder_->decode(code.substr(at), start + at);
    if (!instruction) {
      // Capstone does not know the newest vector instructions.
      summary.is_sound &= machine_ == Machine::x86_64 && encoded_set(machine_, code.substr(at));
      ++decoded_size_;
      continue;
    }
    decoded_size_ += instruction->size;
    summary.starts[at] = true;
    std::fill_n(summary.covered.begin() + static_cast<int64_t>(at), instruction->size, true);
    is_unconditional &= instruction->flow != Flow::branch;
    note(*instruction, is_unconditional, summary);
    std::optional<uint64_t> target = instruction->target;
    if (instruction->slot && outline_.slot_target) target = outline_.slot_target(*instruction->slot);
    // With no known end, a jump is taken to leave the function, and so is a call, which may not return.
    const bool is_inside = target && *target - start < code.size() && (range || instruction->flow == Flow::branch);
    if (target && is_inside && instruction->flow != Flow::call) {
      pending.push_back(*target - start);
    } else if (target) {
      summary.calls.push_back({*target, is_unconditional});
    }
    const bool goes_on = instruction->flow == Flow::call ? range.has_value() : instruction->flow < Flow::jump;
    if (goes_on) pending.push_back(at + instruction->size);
    // Data runs on past its end, and code only after a call that never returns. Windows lists a function in pieces.
    is_after_call = instruction->flow == Flow::call || (is_after_call && instruction->mnemonic == "nop");
    if (goes_on && !is_after_call && at + instruction->size == code.size() && !outline_.has_pieces)
      summary.is_sound = false;
  }
  return summary;
}

}  // namespace wheelgate
