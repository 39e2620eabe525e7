// In an MSVC name, a digit refers back to an earlier name or parameter type, so the spelling can be exponentially
// longer than the name. In `V?$a@Vb@@V1@@@`, which is a<b, b>, the 1 repeats b, and b could be such a template itself.
// LLVM's demangler prints while it parses and cannot be stopped. So this file first walks the grammar that LLVM
// accepts, with one function for each production, and only adds up what the back references stand for.

#include <algorithm>
#include <array>
#include <utility>
#include <vector>

#include "base/demanglers.h"

namespace wheelgate {
namespace {

class Walker {
 public:
  Walker(std::string_view raw, DemanglingMeter& meter) : size_(raw.size()), rest_(raw), meter_(meter) {}

  // The walk stops at a fault, and near the end of a few special names. After that, each back reference or operator
  // could double the length.
  void walk() {
    symbol();
    for (const char c : unread_.empty() ? rest_ : unread_) repeat(is_digit(c) || c == '?' ? size_ + repeated_ : 0);
  }

 private:
  // What back references can refer to. Each template has its own.
  struct Tables {
    std::vector<uint64_t> names;
    std::vector<uint64_t> parameters;
    std::vector<std::string_view> stems;  // the names without their template arguments
    bool may_have_duplicates = false;     // LLVM leaves those out, so a digit may then stand for any later name
  };

  uint64_t length() const { return size_ - rest_.size() + repeated_; }
  void repeat(uint64_t count) { meter_.check_length(repeated_ += count); }
  // LLVM prints a template or a local scope as soon as it has parsed it. A short one costs too little to count.
  void charge(uint64_t printed) { meter_.set_effort(meter_.effort + std::max<uint64_t>(printed, 1024) - 1024); }
  void stop() { unread_ = rest_.empty() ? unread_ : std::exchange(rest_, {}); }
  bool skip(size_t count) { return !std::exchange(rest_, rest_.substr(std::min(count, rest_.size()))).empty(); }
  bool at_any(std::string_view any) const { return !rest_.empty() && any.contains(rest_[0]); }
  bool eat(std::string_view word) { return rest_.starts_with(word) && skip(word.size()); }
  bool eat_any(std::string_view any) { return at_any(any) && skip(1); }
  bool list_goes_on() { return !rest_.empty() && !eat("@"); }
  void identifier() { skip(std::min(rest_.find('@'), rest_.size()) + 1); }

  void numbers(size_t count) {
    for (; count > 0; --count) {
      eat("?");
      if (!eat_any(digits)) identifier();
    }
  }

  // A symbol's own name may be an operator, and is not entered in the table if it is a template.
  void name(bool is_of_symbol = false) {
    std::vector<uint64_t>& names = tables_.names;
    const uint64_t start = length();
    if (at_any(digits)) {
      const size_t index = rest_[0] - '0';
      if (index >= names.size()) return stop();
      skip(1);
      return repeat(tables_.may_have_duplicates ? *std::max_element(&names[index], &names.back() + 1) : names[index]);
    }
    const bool is_template = eat("?$");
    const std::string_view stem = rest_.substr(0, rest_.find_first_of("@<"));
    const bool has_odd_stem = is_template && (at_any("?") || at_any(digits));
    if (is_template) {
      Tables outer = std::exchange(tables_, {});
      name(true);
      while (list_goes_on()) template_argument();
      tables_ = std::move(outer);
      charge(length() - start);
      if (is_of_symbol) return;
    } else if (is_of_symbol && eat("?")) {
      if (eat("__K")) return identifier();
      if (eat("_R1")) return numbers(4);
      if (!eat("__") && !eat("_R")) eat("_");
      return void(skip(1));
    } else {
      identifier();
    }
    if (names.size() >= digits.size() && !tables_.may_have_duplicates) return;
    tables_.may_have_duplicates =
        tables_.may_have_duplicates || has_odd_stem || std::ranges::contains(tables_.stems, stem);
    tables_.stems.push_back(stem);
    names.push_back(length() - start);
  }

  // A local scope is a number between question marks, and then the symbol of a function.
  bool eat_local_scope() {
    const size_t end = at_any("?") ? rest_.find_first_not_of("ABCDEFGHIJKLMNOP", 1) : std::string_view::npos;
    if (end >= rest_.size() || rest_[1] == 'A' || !rest_.substr(end + 1).starts_with('?')) return false;
    return (rest_[end] == '@' || (end == 1 && is_digit(rest_[end]))) && skip(end + 2);
  }

  void qualified_name(bool is_of_symbol = false) {
    for (name(is_of_symbol); list_goes_on();) {
      const uint64_t start = length();
      const bool is_local = eat_local_scope();
      is_local ? symbol() : name();
      if (is_local) charge(length() - start);
    }
  }

  void symbol() {
    const uint64_t start = length();
    if (eat("??@")) return identifier();  // the hash of a very long name
    if (eat("??_R0")) return result_type();
    const bool is_initializer = eat("??__E") || eat("??__F");
    if (!is_initializer || !rest_.starts_with("?$")) eat("?");
    // A constructor or destructor prints its class twice, and a conversion operator its type.
    const bool is_doubled = std::ranges::any_of(std::array{"?0", "?1", "?B"}, [&](const char* code) {
      return rest_.substr(rest_.starts_with("?$") ? 2 : 0).starts_with(code);
    });
    qualified_name(true);
    eat("$$J0");
    if (eat_any("01234")) {  // a variable
      type();
      qualifiers();
    } else if (eat_any("67")) {  // a virtual table
      for (qualifiers(); list_goes_on();) qualified_name();
    } else if (const size_t offsets = eat("$R") ? 4 : eat("$") ? 2 : 0) {  // a thunk
      eat_any("012345") ? numbers(offsets) : stop();
      function(true);
    } else if (!eat("9")) {
      const bool has_this = !at_any("CDKLSTYZ");
      eat_any("GHOPWX") ? numbers(1) : eat_any("ABCDEFIJKLMNQRSTUVYZ") ? void() : stop();
      function(has_this);
    }
    if (is_doubled) repeat(length() - start);
  }

  void template_argument() {
    if (eat("$S") || eat("$$V") || eat("$$$V") || eat("$$Z")) return;
    const bool is_auto = eat("$M");
    if (is_auto) type();
    if (eat("$$Y")) return qualified_name();
    // A value is a symbol with 0 to 3 offsets, or a reference to a symbol, or 1 to 3 numbers.
    for (size_t kind = 0; const char code : std::string_view("1HIJE0FG")) {
      if (++kind; !eat(is_auto ? std::string{code} : std::string{'$', code})) continue;
      if (const uint64_t start = length(); kind <= 5 && at_any("?")) {
        symbol();
        tables_.may_have_duplicates = true;  // LLVM may enter the symbol's name in the table
        tables_.names.push_back(length() - start);
      }
      return numbers((kind - 1) % 4);
    }
    eat("$$C") ? skip(1) : eat("$$B");
    type();
  }

  void qualifiers() {
    for (const char* optional : {"E", "I", "F", "GH"}) eat_any(optional);
    if (eat_any("QRST")) return qualified_name();  // the class of a pointer to a member
    if (!eat_any("ABCD")) stop();
  }

  void type() {
    if (eat_any("TUV") || eat("W4")) return qualified_name();
    if (eat("$$A6")) return function(false);
    if (eat("$$A8@@")) return function(true);
    if (eat("?")) {
      name();
      eat("@");
    } else if (eat("$$Q") || eat_any("APQRS")) {  // a pointer or a reference
      if (eat("6")) return function(false);
      const bool is_to_method = eat("8");
      is_to_method ? qualified_name() : qualifiers();
      is_to_method ? function(true) : type();
    } else if (eat("Y")) {  // an array, with its rank first
      at_any(digits) ? numbers(2 + rest_[0] - '0') : stop();
      if (eat("$$C")) skip(1);
      type();
    } else if (!eat("$$T") && !eat_any("XDCEFGHIJKMNO") && !(eat("_") && skip(1))) {
      stop();
    }
  }

  void result_type() {
    if (eat("?")) skip(1);
    type();
  }

  void function(bool has_this) {
    if (has_this) qualifiers();
    skip(1);  // the calling convention
    if (!eat("@")) result_type();
    for (const bool is_void = eat("X"); !is_void && !rest_.empty() && !eat_any("@Z");) {
      const uint64_t start = length();
      if (const size_t index = digits.find(rest_[0]); index < tables_.parameters.size()) {
        skip(1);
        repeat(tables_.parameters[index]);
      } else if (type(); length() - start > 1) {
        tables_.parameters.push_back(length() - start);
      }
    }
    if (!eat("_E") && !eat("Z")) stop();
  }

  uint64_t size_;
  std::string_view rest_;
  std::string_view unread_;
  DemanglingMeter& meter_;
  Tables tables_;
  uint64_t repeated_ = 0;
};

}  // namespace

void measure_msvc_name(std::string_view raw, DemanglingMeter& meter) { Walker(raw, meter).walk(); }

}  // namespace wheelgate
