#include "base/demangle.h"

#include <algorithm>

#include "base/demanglers.h"
#include "base/error.h"
#include "base/limits.h"
#include "base/parallel.h"
#include "base/text.h"

namespace wheelgate {
namespace {

// Every word that a demangler writes of its own accord, less any number at its end. All other words in a spelling
// are copied from the raw name.
constexpr std::string_view supplied_words =
    " __eabi __pascal"
    " _Accum _BitInt _Float _Fract _Sat __attribute__ __float128 __int128 __int64 __ptrauth __restrict __swiftcall__"
    " __swiftasynccall__ __unaligned __uuidof abi adjustor alignof allocator anonymous Array at atexit auto Base"
    " basic_iostream basic_istream basic_ostream basic_string bfloat16_t block bool C char char16_t char32_t char8_t"
    " char_traits class Class closure co_await Complete complex const const_cast construction constructor copy"
    " covariant ctor decimal128 decimal32 decimal64 decltype default delete deleting Descriptor destructor"
    " displacement double dtor dynamic dynamic_cast eh EH enable_if enum extern false flat float for fp friend function"
    " guard half Hierarchy id imaginary in inf initialization initializer int invocation iterator lambda literal local"
    " Locator long managed map module N Name name namespace nan new noexcept non nullptr nullptr_t Object object offset"
    " operator parameter pixel placement private protected public reference reinterpret_cast requires restrict return"
    " returning routine RTTI scalar short signed sizeof start static static_cast std string struct T template"
    " temporary this thread throw thunk to true TT Type typeid typeinfo typename typeof udt union unnamed unsigned"
    " variable vbase vbtable vcall vector vftable virtual void volatile vtable vtordisp vtordispex VTT wchar_t "
    "wrapper ";
// Numbers are decoded too, with their suffixes, in decimal or as hexadecimal floats.

constexpr std::string_view number_characters = "0123456789abcdefxpulL";

// A word that is not `whole` may go on beyond either end.
bool may_be_supplied(std::string_view word, bool is_whole) {
  if (is_digit(word.front())) return true;
  const std::string_view stem = word.substr(0, word.find_last_not_of(digits) + 1);
  if (is_whole) return supplied_words.contains(text(" {} ", word)) || supplied_words.contains(text(" {} ", stem));
  return supplied_words.contains(stem) || word.find_first_not_of(number_characters) == std::string_view::npos;
}

[[noreturn]] void give_up(std::string_view raw, DemanglingMeter::Stop why) {
  using enum DemanglingMeter::Stop;
  constexpr size_t shown = 60;
  const std::string name = text("{}{}", raw.substr(0, shown), raw.size() > shown ? "..." : "");
  if (why == too_long) exceed(Limit::demangled_length, "the demangled length of " + name);
  if (why == too_deep) exceed(Limit::nesting, "the nesting of " + name);
  exceed(Limit::binary_tables, "the cost of demangling many names like " + name);
}

// Writing a spelling is slower than reading a table.
uint64_t demangling_overdraft() { return value_of(Limit::binary_tables) / overdraft_price / 4; }

// Each part of the list gets an equal share of what is left of the budget, whatever the number of threads. Gives
// nothing if some name is past a limit or its share.
std::vector<std::string> demangle_in_parts(std::span<const std::string_view> names, DemanglingBudget& budget) try {
  constexpr size_t parts = 8;
  const uint64_t withheld = (demangling_overdraft() - budget.overdrawn) / parts * (parts - 1);
  std::vector<DemanglingBudget> shares(parts, {budget.overdrawn + withheld});
  std::vector<std::string> spellings(names.size());
  parallel_for(parts, [&](size_t part) {
    DemanglingBudget share = shares[part];
    for (size_t i = names.size() * part / parts; i < names.size() * (part + 1) / parts; ++i)
      spellings[i] = demangle(names[i], share);
    shares[part] = share;
  });
  uint64_t drawn = budget.overdrawn;
  for (const DemanglingBudget& share : shares) drawn += share.overdrawn;
  const uint64_t lent = parts * (budget.overdrawn + withheld);
  budget.overdrawn = std::min(std::max(drawn, lent) - lent, demangling_overdraft());
  return spellings;
} catch (const Error&) {
  return {};
}

}  // namespace

std::string demangle(std::string_view raw, DemanglingBudget& budget) {
  if (!raw.starts_with("_Z") && !raw.starts_with('?')) return std::string(raw);
  constexpr uint64_t usual_growth = 8;
  const uint64_t earned = usual_growth * (raw.size() + 32);
  const uint64_t overdraft = demangling_overdraft();
  DemanglingMeter meter{.most_length = value_of(Limit::demangled_length),
                        .most_nesting = value_of(Limit::nesting),
                        .most_effort = earned + overdraft - budget.overdrawn};
  const auto settle = [&] {
    budget.overdrawn = std::min(overdraft, std::max(budget.overdrawn + meter.effort, earned) - earned);
  };
  try {
    std::optional<std::string> spelling = raw[0] == '?' ? demangle_msvc(raw, meter) : demangle_itanium(raw, meter);
    if (spelling) meter.check_length(spelling->size());
    settle();
    return spelling ? std::move(*spelling) : std::string(raw);
  } catch (const DemanglingMeter::Stop why) {
    settle();
    give_up(raw, why);
  }
}

void demangle_each(std::span<const std::string_view> names, DemanglingBudget& budget,
                   const std::function<void(size_t, std::string)>& visit) {
  constexpr size_t batch_size = 4096;
  bool is_split = true;
  for (size_t first = 0; first < names.size(); first += batch_size) {
    const auto batch = names.subspan(first, std::min(batch_size, names.size() - first));
    std::vector<std::string> spellings;
    if (is_split && batch.size() == batch_size) spellings = demangle_in_parts(batch, budget);
    is_split = !spellings.empty();
    for (size_t i = 0; i < batch.size(); ++i)
      visit(first + i, is_split ? std::move(spellings[i]) : demangle(batch[i], budget));
  }
}

std::string demangle_or_keep(std::string_view raw, DemanglingBudget& budget) try {
  return demangle(raw, budget);
} catch (const Error&) {
  return std::string(raw);
}

std::string mangled_needle(const Pattern& pattern) {
  const std::string& literal = pattern.needle();
  const bool opens_value = pattern.source().starts_with(literal) && !pattern.source().starts_with("re:") &&
                           literal.find_first_of("*?{\\") == std::string::npos;
  const bool closes_value = opens_value && pattern.source() == literal;
  std::string_view best;
  for (size_t start = 0, end = 0; start < literal.size(); start = end + 1) {
    for (end = start; end < literal.size() && is_word_character(literal[end]);) ++end;
    const std::string_view word = std::string_view(literal).substr(start, end - start);
    const bool is_whole = (start > 0 || opens_value) && (end < literal.size() || closes_value);
    if (word.size() > best.size() && !may_be_supplied(word, is_whole)) best = word;
  }
  return std::string(best);
}

}  // namespace wheelgate
