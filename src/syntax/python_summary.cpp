#include "syntax/python_summary.h"

#include <algorithm>
#include <ranges>
#include <set>

#include "base/limits.h"
#include "base/needles.h"
#include "base/search.h"
#include "syntax/python_tokens.h"

namespace wheelgate {
namespace {

struct TellingName {
  std::string_view name;
  bool PythonSummary::* flag;
  bool is_part = false;  // "LoadLibrary" also stands for LoadLibraryExW
};

// A file with none of these is read only as far as its last import.
constexpr TellingName calls[] = {
    {"add_dll_directory", &PythonSummary::adds_dll_folder, true},
    {"AddDllDirectory", &PythonSummary::adds_dll_folder, true},
    {"SetDllDirectory", &PythonSummary::adds_dll_folder, true},
    {"CDLL", &PythonSummary::opens_library, true},
    {"WinDLL", &PythonSummary::opens_library, true},
    {"LoadLibrary", &PythonSummary::opens_library, true},
    {"load_lib", &PythonSummary::opens_library, true},
    {"load_op_library", &PythonSummary::opens_library, true},
    {"dlopen", &PythonSummary::opens_library, true},
    {"load_nvidia_dynamic_lib", &PythonSummary::opens_library, true},
    {"ctypes", &PythonSummary::uses_ctypes, true},
    {"RTLD_GLOBAL", &PythonSummary::uses_rtld_global},
    {"import_module", &PythonSummary::imports_by_name},
    {"ImportError", &PythonSummary::names_import_error},
    {"environ", &PythonSummary::changes_path},
    {"__file__", &PythonSummary::finds_own_folder},
    {"__path__", &PythonSummary::finds_own_folder},
    {"resources", &PythonSummary::reads_resources, true},
    {"pkgutil", &PythonSummary::reads_resources},
};
constexpr TellingName listing_calls[] = {
    {"glob", &PythonSummary::lists_folder},    {"iglob", &PythonSummary::lists_folder},
    {"listdir", &PythonSummary::lists_folder}, {"iterdir", &PythonSummary::lists_folder},
    {"scandir", &PythonSummary::lists_folder}, {"walk", &PythonSummary::walks_folders},
    {"rglob", &PythonSummary::walks_folders},
};

const NeedleSet& call_needles() {
  static const NeedleSet needles(
      std::views::transform(calls, [](const TellingName& call) { return std::string(call.name); }) |
      std::ranges::to<std::vector>());
  return needles;
}

size_t last_import(std::string_view source) {
  size_t last = 0;
  for (size_t found = 0; (found = find_needle(source.substr(last), "import")) != std::string_view::npos;)
    last += found + 1;
  return last;
}

bool opens_block(std::string_view word) {
  static constexpr std::string_view keywords[] = {"if",     "elif",    "else", "for", "while", "try",
                                                  "except", "finally", "with", "def", "class", "async"};
  return std::ranges::contains(keywords, word);
}

class Summarizer {
 public:
  explicit Summarizer(std::string_view source) : cursor_{source}, counted_{source} {
    cursor_.accept("\xEF\xBB\xBF");
    next_call_ = find_call();
    has_calls_ = next_call_ != nullptr;
    last_import_ = source.data() + last_import(source);
  }

  PythonSummary summarize() && {
    while (!cursor_.at_end() && (has_calls_ || cursor_.rest.data() < last_import_ || !tries_.empty())) read_statement();
    close_tries_from(0);
    std::ranges::sort(literals_);
    summary_.changes_path &= std::ranges::binary_search(literals_, "PATH");
    if (summary_.adds_dll_folder || summary_.changes_path || summary_.opens_library || summary_.imports_by_name ||
        summary_.finds_own_folder || summary_.reads_resources) {
      summary_.literals.assign(literals_.begin(), std::ranges::unique(literals_).begin());
    }
    return std::move(summary_);
  }

 private:
  // Whether an import has a fallback is known only once its `try` statement has ended.
  struct Try {
    size_t indent = 0;
    std::string_view clause;
    bool has_handler = false;
    bool raises = false;
    std::vector<size_t> imports;
  };
  static constexpr size_t deepest_try = 100;  // Python's own limit on indentation

  void count(uint64_t bytes) { enforce(Limit::text_size, size_ += bytes, "what the rules need of a Python file"); }

  // A byte within the next of the `calls`; null if there is none.
  const char* find_call() const {
    const size_t found = call_needles().find(cursor_.rest);
    return found == std::string_view::npos ? nullptr : cursor_.rest.data() + found;
  }

  // A logical line, which brackets and backslashes may spread over several.
  void read_statement() {
    const std::string_view margin = cursor_.take_while([](char c) { return c == ' ' || c == '\t' || c == '\f'; });
    // A form feed resets the column.
    const size_t indent = margin.size() - (margin.rfind('\f') + 1);
    std::string_view token = take_python_token(cursor_);
    if (token.empty() || token == "\n") return;
    enter_statement(indent, token);
    const bool is_guarded = indent > 0 || opens_block(token);
    for (int brackets = 0; !token.empty() && (token != "\n" || brackets > 0); token = take_python_token(cursor_)) {
      brackets += bracket_step(token.front());
      if (has_calls_) note(token);
      if (brackets <= 0 && (token == "import" || token == "from")) read_import(token, is_guarded);
      if (!tries_.empty() && tries_.back().clause == "except")
        tries_.back().raises |= token == "raise" || token == "exit";
    }
  }

  void note(std::string_view token) {
    if (is_quote(token.front()) && token.size() > 2 && token[1] != token[0]) {
      count(sizeof(token));
      literals_.push_back(token.substr(1, token.size() - 2));
    }
    const bool has_passed_call = next_call_ != nullptr && next_call_ < cursor_.rest.data();
    if (has_passed_call) next_call_ = find_call();
    if (!is_name_part(token.front())) return;
    for (const TellingName& call : listing_calls) summary_.*call.flag |= token == call.name;
    if (!has_passed_call) return;
    for (const TellingName& call : calls)
      summary_.*call.flag |= call.is_part ? token.contains(call.name) : token == call.name;
  }

  void enter_statement(size_t indent, std::string_view first) {
    const bool is_clause = first == "except" || first == "else" || first == "finally";
    close_tries_from(indent + (is_clause ? 1 : 0));
    if (!tries_.empty() && is_clause && tries_.back().indent == indent) {
      tries_.back().clause = first;
      tries_.back().has_handler |= first == "except";
    }
    if (first == "try" && tries_.size() < deepest_try) tries_.push_back({indent, first});
  }

  void close_tries_from(size_t indent) {
    while (!tries_.empty() && tries_.back().indent >= indent) {
      const Try ended = std::move(tries_.back());
      tries_.pop_back();
      for (const size_t index : ended.imports) {
        PythonImport& import = summary_.imports[index];
        const std::string last =
            import.names.empty() ? import.module.substr(import.module.rfind('.') + 1) : import.names.front();
        // A second attempt may well raise: the first one showed that the module is known to be optional.
        import.has_fallback = ended.has_handler && (!ended.raises || optional_.contains(last));
        if (import.has_fallback) {
          optional_.insert(last);
        } else {
          add_to_try(index);
        }
      }
    }
  }

  void add_to_try(size_t index) {
    const auto guard = std::ranges::find(tries_.rbegin(), tries_.rend(), "try", &Try::clause);
    if (guard != tries_.rend()) guard->imports.push_back(index);
  }

  std::string_view peek() const {
    Cursor ahead = cursor_;
    return take_python_token(ahead);
  }

  std::string_view take() {
    const std::string_view token = take_python_token(cursor_);
    if (has_calls_ && !token.empty()) note(token);
    return token;
  }

  bool accept(std::string_view token) { return peek() == token && !take().empty(); }

  std::string take_dotted_name() {
    std::string name;
    while (true) {
      const std::string_view token = peek();
      const bool may_be_word = (name.empty() || name.ends_with('.')) && token != "import";
      if (token != "." && (token.empty() || !is_name_part(token.front()) || !may_be_word)) break;
      name += take();
    }
    count(sizeof(name) + name.size());
    return name;
  }

  std::vector<std::string> take_names() {
    std::vector<std::string> names;
    const bool is_bracketed = accept("(");
    const auto skip_newlines = [&] {
      while (is_bracketed && peek() == "\n") take();
    };
    do {
      skip_newlines();
      if (std::string name = take_dotted_name(); !name.empty()) names.push_back(std::move(name));
      if (accept("as")) take_dotted_name();
      skip_newlines();
    } while (accept(","));
    if (is_bracketed) accept(")");
    return names;
  }

  // `keyword` is the `import` or `from` that was just read. The `from` of `raise` and `yield` adds nothing.
  void read_import(std::string_view keyword, bool is_guarded) {
    Cursor passed{counted_.take(static_cast<size_t>(keyword.data() - counted_.rest.data()))};
    for (; !passed.at_end(); line_ += accept_newline(passed) ? 1 : 0) {
      passed.take_while([](char c) { return !is_newline(c); });
    }
    const auto add = [&](std::string module, std::vector<std::string> names) {
      count(sizeof(PythonImport));
      add_to_try(summary_.imports.size());
      summary_.imports.push_back({std::move(module), std::move(names), line_, is_guarded});
    };
    if (keyword == "import") {
      for (std::string& module : take_names()) add(std::move(module), {});
    } else if (std::string module = take_dotted_name(); accept("import") && !module.empty()) {
      add(std::move(module), take_names());
    }
  }

  Cursor cursor_;
  Cursor counted_;  // the source from where `line_` was counted to
  uint32_t line_ = 1;
  const char* next_call_ = nullptr;
  const char* last_import_ = nullptr;
  bool has_calls_ = false;
  uint64_t size_ = 0;
  std::vector<Try> tries_;
  std::set<std::string> optional_;
  std::vector<std::string_view> literals_;
  PythonSummary summary_;
};

}  // namespace

PythonSummary summarize_python(std::string_view source) { return Summarizer(source).summarize(); }

uint64_t size_of(const PythonSummary& summary) {
  uint64_t size = sizeof(summary);
  for (const std::string& literal : summary.literals) size += sizeof(std::string) + literal.size();
  for (const PythonImport& import : summary.imports) {
    size += sizeof(import) + import.module.size();
    for (const std::string& name : import.names) size += sizeof(std::string) + name.size();
  }
  return size;
}

}  // namespace wheelgate
