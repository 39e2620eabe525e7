// Finds instructions that would stop the code on an older processor.
//
// Most libraries that hold AVX or SVE are sound: they ask the processor what it has, and then choose a kernel. So a use
// counts in three cases only. The file never asks; or the use lies on the path that runs when the file is loaded; or
// even the file's plain functions are compiled for AVX, as -march=native makes them. That last case shows in a sample,
// because a compiler that may use AVX gives every vector move the new encoding.

#include <algorithm>
#include <deque>
#include <set>
#include <utility>

#include "base/text.h"
#include "binary/code_outline.h"
#include "binary/code_search.h"
#include "binary/function_reader.h"

namespace wheelgate {
namespace {

using Extent = InstructionUse::Extent;

constexpr uint64_t whole_function = 64 << 10;

// How much of the code that is not a vector kernel was compiled for AVX.
struct Sample {
  int with_avx = 0;
  int with_sse = 0;
  int with_avx512 = 0;  // of those with AVX

  bool is_all_avx() const { return with_avx >= 6 && with_avx >= 9 * with_sse; }
  // Rust's standard library and other static libraries are compiled beforehand, for the baseline.
  bool is_mostly_avx() const { return with_avx > 2 * with_sse; }
};

class FileDecoder {
 public:
  FileDecoder(std::string_view slice, const CodeOutline& outline, const Request& request, Binary& binary)
      : outline_(outline),
        request_(request),
        binary_(binary),
        code_(slice, binary.sections),
        reader_(binary.machine, code_, outline, request.budget()) {}

  // GCC and Clang link a few instructions into a library for -ffast-math, which set the mode and never restore it.
  void find_fast_math() {
    constexpr uint64_t longest = 64;
    const std::string_view mode_access = binary_.machine == Machine::x86_64 ? "\x0f\xae" : "\x44\x1b\xd5";
    for (const uint64_t start : outline_.initialisers) {
      if (!code_.at(start, longest).contains(mode_access)) continue;
      const FunctionSummary function = reader_.read(start, 4 * longest);
      if (function.is_sound && function.names_flush_bits && function.mode_writes == 1) {
        binary_.decoded.fast_math_function = name_of(start);
        return;
      }
    }
  }

  void find_uses() {
    const Candidates candidates = find_candidates(binary_.machine, code_, request_);
    bool& checks_features = binary_.decoded.checks_processor;
    checks_features = candidates.reads_features || outline_.has_ifuncs;
    Uses found;
    for (size_t set = 0; set < found.size(); ++set) confirm(candidates.by_set[set], set, found);
    if (std::ranges::none_of(found, [](const auto& use) { return use.has_value(); })) return;
    const bool has_dispatch = checks_features || runs_cpuid(candidates, checks_features);
    const Sample sample = take_sample();
    const Uses at_start_up = follow_start_up(sample.is_mostly_avx());
    for (size_t index = 0; index < found.size(); ++index) {
      const auto set = static_cast<InstructionSet>(index);
      // A file that is all AVX2 may still choose kernels for AVX-512.
      const bool is_everywhere =
          sample.is_all_avx() && (set == InstructionSet::avx || !checks_features || sample.with_avx512 >= 3);
      const std::optional<Use>& use = at_start_up[index] ? at_start_up[index] : found[index];
      if (!use || (has_dispatch && !is_everywhere && !at_start_up[index])) continue;
      const Extent extent = at_start_up[index] ? Extent::start_up
                            : is_everywhere    ? Extent::whole_file
                                               : Extent::some_functions;
      binary_.decoded.uses.push_back({set, extent, name_of(use->function), use->instruction});
    }
  }

 private:
  struct Use {
    uint64_t function = 0;
    std::string instruction;
  };
  using Uses = std::array<std::optional<Use>, 3>;  // by InstructionSet

  static void add_uses(const FunctionSummary& function, bool only_unconditional, Uses& uses) {
    for (size_t set = 0; set < uses.size(); ++set) {
      const std::optional<FunctionSummary::Use>& use = function.uses[set];
      if (use && !uses[set] && (use->is_unconditional || !only_unconditional))
        uses[set] = {function.start, use->instruction};
    }
  }

  // The start of the function that holds the address. Windows' unwind table leaves out those that use no stack.
  std::optional<uint64_t> function_around(uint64_t address) const {
    if (const std::optional<FunctionRange> range = outline_.function_at(address)) return range->start;
    if (binary_.pe() == nullptr) return std::nullopt;
    request_.budget().spend(binary_.exports.size());
    std::optional<uint64_t> nearest;
    for (const Symbol& symbol : binary_.exports) {
      if (symbol.type == SymbolType::function && symbol.address <= address)
        nearest = std::max(nearest.value_or(0), symbol.address);
    }
    return nearest;
  }

  // Decodes the functions around the candidates until one of those proves to be an instruction.
  void confirm(const std::vector<uint64_t>& addresses, size_t set, Uses& found) {
    std::optional<FunctionSummary> function;
    for (const uint64_t address : addresses) {
      if (found[set]) return;
      const std::optional<uint64_t> start = function_around(address);
      if (!start) continue;
      if (!function || function->start != *start) function = reader_.read(*start, whole_function);
      if (function->is_sound && function->has_instruction_at(address)) add_uses(*function, false, found);
    }
  }

  // True unless each candidate is shown to be part of another instruction.
  bool runs_cpuid(const Candidates& candidates, bool& checks_features) {
    bool may_run = candidates.has_more_cpuid;
    std::optional<FunctionSummary> function;
    for (const uint64_t address : candidates.cpuid) {
      const std::optional<uint64_t> start = function_around(address);
      if (start && (!function || function->start != *start)) function = reader_.read(*start, whole_function);
      may_run |= !start || !function || function->has_cpuid || !function->covers(address);
      checks_features |= function && function->has_cpuid && function->names_feature_leaf;
      if (checks_features) break;
    }
    return may_run;
  }

  Sample take_sample() {
    constexpr uint64_t places = 96;
    constexpr uint64_t bytes_of_each = 384;
    Sample sample;
    if (binary_.machine != Machine::x86_64) return sample;
    const auto& [start, code] =
        *std::ranges::max_element(code_.sections(), {}, [](const auto& entry) { return entry.second.size(); });
    std::set<uint64_t> seen;
    for (uint64_t place = 0; place < places && sample.with_sse <= 12 + sample.with_avx; ++place) {
      // The step has no factor in common with the number of places, so that the first few already lie far apart.
      const std::optional<FunctionRange> range =
          outline_.function_at(start + code.size() * (place * 37 % places) / places);
      if (!range || !seen.insert(range->start).second) continue;
      const FunctionSummary function = reader_.read(range->start, bytes_of_each);
      sample.with_sse += function.has_sse ? 1 : 0;
      if (!function.has_narrow_avx || function.has_wide_avx || function.has_sse) continue;
      ++sample.with_avx;
      sample.with_avx512 += function.uses[std::to_underlying(InstructionSet::avx512)] ? 1 : 0;
    }
    return sample;
  }

  // The uses that run when the file is loaded or its module imported. Any branch may be a test of the processor, so
  // calls after one are followed only in a file that is mostly compiled for AVX. Even there a few functions with
  // AVX-512 may be kernels that such a test chose.
  Uses follow_start_up(bool passes_branches) {
    constexpr int most_kernels = 3;
    std::deque<FunctionSummary::Call> pending;
    for (const Symbol& symbol : binary_.exports) {
      if (symbol.type == SymbolType::function && symbol.name.starts_with("PyInit"))
        pending.push_back({symbol.address, true});
    }
    for (const uint64_t start : outline_.initialisers) pending.push_back({start, true});
    std::set<uint64_t> seen;
    Uses uses;
    int kernels = 0;
    const uint64_t limit = reader_.decoded_size() + (passes_branches ? 256 << 10 : 16 << 10);
    for (; !pending.empty() && reader_.decoded_size() < limit; pending.pop_front()) {
      const auto [start, is_unconditional] = pending.front();
      if (!seen.insert(start).second) continue;
      const FunctionSummary function = reader_.read(start, passes_branches ? whole_function : 1024);
      if (!function.is_sound || function.has_cpuid) continue;
      const bool may_be_kernel =
          !is_unconditional && function.uses[std::to_underlying(InstructionSet::avx512)] && ++kernels <= most_kernels;
      // GCC and Clang compile a whole function for one set. MSVC puts a test and both versions of a loop into one, and
      // on aarch64 nothing shows the set.
      if (!may_be_kernel)
        add_uses(function, function.has_sse || binary_.pe() != nullptr || binary_.machine == Machine::aarch64, uses);
      for (const FunctionSummary::Call& call : function.calls) {
        if (call.is_unconditional || passes_branches)
          pending.push_back({call.target, is_unconditional && call.is_unconditional});
      }
    }
    return uses;
  }

  std::string name_of(uint64_t address) const {
    const auto exported = std::ranges::find(binary_.exports, address, &Symbol::address);
    std::string name(exported != binary_.exports.end() ? exported->name : "");
    if (name.empty() && outline_.local_name) name = outline_.local_name(address);
    request_.budget().hold(name.size());
    return name.empty() ? text("{:#x}", address) : name;
  }

  const CodeOutline& outline_;
  const Request& request_;
  Binary& binary_;
  CodeMap code_;
  FunctionReader reader_;
};

}  // namespace

void decode_code(std::string_view slice, const CodeOutline& outline, const Request& request, Binary& binary) {
  FileDecoder decoder(slice, outline, request, binary);
  if (binary.kind == BinaryKind::library) decoder.find_fast_math();
  decoder.find_uses();
}

}  // namespace wheelgate
