#include "base/pattern.h"

#include <algorithm>
#include <mutex>
#include <utility>

#include <re2/re2.h>

#include "base/error.h"
#include "base/search.h"
#include "base/text.h"

namespace wheelgate {
namespace {

// Collects runs of literal characters and keeps the longest.
struct LongestRun {
  std::string best;
  std::string run;

  void end() {
    if (run.size() > best.size()) best = run;
    run.clear();
  }
};

// The literal texts of which every value that matches a glob ends with one. They settle most paths without RE2.
class Endings {
 public:
  void add(char c) {
    for (std::string& ending : current) ending += c;
  }
  void add_wildcard() { current.assign(1, ""); }
  // Each alternative gets a copy of what came before, so that is forgotten if it is much.
  void open_choice() {
    const auto is_long = [](const std::string& ending) { return ending.size() > longest_copied; };
    if (choices_.size() >= deepest_copied || std::ranges::any_of(current, is_long)) add_wildcard();
    choices_.push_back({current, {}});
  }
  void next_choice() {
    Choice& choice = choices_.back();
    choice.after.append_range(std::exchange(current, choice.before));
    if (choice.after.size() > most_worth_trying) choice.after.assign(1, "");
  }
  void close_choice() {
    current.append_range(choices_.back().after);
    choices_.pop_back();
    if (current.size() > most_worth_trying) add_wildcard();
  }

  std::vector<std::string> current{""};

 private:
  static constexpr size_t most_worth_trying = 32;
  static constexpr size_t longest_copied = 64;
  static constexpr size_t deepest_copied = 8;

  struct Choice {
    std::vector<std::string> before;
    std::vector<std::string> after;
  };
  std::vector<Choice> choices_;
};

// A literal text from each alternative of a choice, for the choice where the shortest of those is longest.
class ChoiceNeedles {
 public:
  LongestRun alternative;

  void next_choice() {
    alternative.end();
    open_.push_back(std::exchange(alternative, {}).best);
  }
  void close_choice() {
    next_choice();
    if (shortest(open_) > shortest(best)) best = open_;
    open_.clear();
  }

  std::vector<std::string> best{""};

 private:
  static size_t shortest(const std::vector<std::string>& texts) {
    constexpr size_t most_worth_trying = 32;
    return texts.size() > most_worth_trying ? 0 : std::ranges::min(texts, {}, &std::string::size).size();
  }

  std::vector<std::string> open_;
};

struct Translation {
  std::string regex;
  std::string needle;
  std::vector<std::string> choice_needles{""};  // every match holds one of them
  bool is_literal = true;
  std::vector<std::string> endings{""};
};

Translation translate_glob(std::string_view glob, GlobMode mode) {
  const bool is_path = mode == GlobMode::path;
  Translation result{.regex = "^(?:"};
  LongestRun literal;
  Endings endings;
  ChoiceNeedles choices;
  int depth = 0;
  const auto add_syntax = [&](std::string_view regex) {
    result.regex += regex;
    result.is_literal = false;
    literal.end();
    choices.alternative.end();
  };
  for (size_t i = 0; i < glob.size(); ++i) {
    const std::string_view rest = glob.substr(i);
    if (rest[0] == '*' || rest[0] == '?') endings.add_wildcard();
    if (is_path && rest.starts_with("**/")) {
      add_syntax("(?:.*/)?");
      i += 2;
    } else if (rest.starts_with("**")) {
      add_syntax(".*");
      i += 1;
    } else if (rest[0] == '*') {
      add_syntax(is_path ? "[^/]*" : ".*");
    } else if (rest[0] == '?') {
      add_syntax(is_path ? R"([^/\x80-\xBF][\x80-\xBF]*)" : R"([^\x80-\xBF][\x80-\xBF]*)");
    } else if (rest[0] == '{') {
      add_syntax("(?:");
      endings.open_choice();
      ++depth;
    } else if (rest[0] == ',' && depth > 0) {
      add_syntax("|");
      endings.next_choice();
      if (depth == 1) choices.next_choice();
    } else if (rest[0] == '}' && depth > 0) {
      add_syntax(")");
      endings.close_choice();
      if (--depth == 0) choices.close_choice();
    } else {
      // Before any other character a backslash is itself, as in a Windows path.
      if (rest.size() > 1 && rest[0] == '\\' && std::string_view("*?{},![\\").contains(rest[1])) ++i;
      is_alnum(glob[i]) ? result.regex += glob[i] : result.regex += RE2::QuoteMeta(glob.substr(i, 1));
      endings.add(glob[i]);
      if (depth <= 1) (depth == 0 ? literal : choices.alternative).run += glob[i];
    }
  }
  if (depth > 0)
    fail(ErrorKind::usage, "the pattern '{}' has a '{{' with no '}}'; write '\\{{' for the character", glob);
  literal.end();
  result.needle = literal.best;
  result.choice_needles = std::move(choices.best);
  result.endings = std::move(endings.current);
  result.regex += ")$";
  return result;
}

// Where the bracket expression that opens at `start` closes.
size_t end_of_class(std::string_view regex, size_t start) {
  size_t i = start + 1;
  if (i < regex.size() && regex[i] == '^') ++i;
  for (const size_t first = i; i < regex.size() && (regex[i] != ']' || i == first); ++i) {
    if (regex[i] == '\\') {
      ++i;
    } else if (regex.substr(i).starts_with("[:") && regex.substr(i + 2).contains(":]")) {
      i = regex.find(":]", i + 2) + 1;
    }
  }
  return i;
}

// The longest literal outside all groups of a valid expression. It gives up on whatever could make that optional.
std::string required_literal(std::string_view regex) {
  LongestRun literal;
  int depth = 0;
  for (size_t i = 0; i < regex.size(); ++i) {
    const char c = regex[i];
    if (c == '|' && depth == 0) return "";
    if (regex.substr(i).starts_with("(?") && !std::string_view(":P<").contains(regex[i + 2])) return "";
    if (c == '\\') {
      const char escaped = regex[++i];
      if (is_alnum(escaped) && !std::string_view("dDsSwWbBAz").contains(escaped)) return "";
      if (is_alnum(escaped)) {
        literal.end();
      } else if (depth == 0) {
        literal.run += escaped;
      }
    } else if (std::string_view("*?{").contains(c)) {
      if (!literal.run.empty()) literal.run.pop_back();
      literal.end();
      if (c == '{') i = std::min(regex.find_first_not_of("0123456789,", i + 1), regex.size()) - 1;
    } else if (std::string_view("()[.+^$}").contains(c)) {
      literal.end();
      depth += static_cast<int>(c == '(') - static_cast<int>(c == ')');
      if (c == '[') i = end_of_class(regex, i);
    } else if (depth == 0) {
      literal.run += c;
    }
  }
  literal.end();
  return literal.best;
}

RE2::Options regex_options() {
  RE2::Options options(RE2::Latin1);
  options.set_log_errors(false);
  options.set_dot_nl(true);
  return options;
}

}  // namespace

struct Pattern::Compiled {
  std::string source;
  Translation translation;
  bool matches_all = false;
  bool is_ending_enough = false;  // as for **/*.py
  mutable std::once_flag once;
  mutable std::unique_ptr<RE2> compiled;

  Compiled(std::string_view written, GlobMode mode, bool is_checked = true) : source(written) {
    if (source.starts_with("re:")) {
      translation = {.regex = source.substr(3), .is_literal = false};
      if (is_checked) check_syntax();
      translation.needle = required_literal(translation.regex);
    } else {
      translation = translate_glob(source, mode);
      const std::string_view any_start = mode == GlobMode::path ? "**/*" : "*";
      is_ending_enough =
          source.starts_with(any_start) && source.find_first_of("*?{", any_start.size()) == std::string::npos;
      matches_all = source == "**" || (source == "*" && mode == GlobMode::text);
    }
  }

  // With no memory to compile into, RE2 only parses.
  void check_syntax() const {
    RE2::Options options = regex_options();
    options.set_max_mem(2);
    const RE2 parsed(translation.regex, options);
    if (parsed.error_code() != RE2::ErrorPatternTooLarge) check(parsed);
  }

  // Most patterns never get past their needle, so they are compiled on first use.
  const RE2& regex() const {
    std::call_once(once, [this] { compiled = std::make_unique<RE2>(translation.regex, regex_options()); });
    check(*compiled);
    return *compiled;
  }

  void check(const RE2& result) const {
    if (!result.ok()) fail(ErrorKind::usage, "the pattern '{}' is not valid: {}", source, result.error());
  }
};

Pattern::Pattern(std::string_view source, GlobMode mode) : compiled_(std::make_shared<const Compiled>(source, mode)) {}

Pattern Pattern::unchecked(std::string_view source) {
  return Pattern(std::make_shared<const Compiled>(source, GlobMode::text, false));
}

const std::string& Pattern::source() const { return compiled_->source; }
const std::string& Pattern::needle() const { return compiled_->translation.needle; }
int Pattern::group_count() const { return compiled_->regex().NumberOfCapturingGroups(); }

bool Pattern::matches(std::string_view value) const {
  if (compiled_->matches_all) return true;
  if (compiled_->translation.is_literal) return value == needle();
  const auto ends_it = [&](const std::string& ending) {
    return ending.empty() || (value.ends_with(ending.back()) && value.ends_with(ending));
  };
  if (std::ranges::none_of(compiled_->translation.endings, ends_it)) return false;
  if (compiled_->is_ending_enough) return true;
  const auto is_in_it = [&](const std::string& text) { return has_needle(value, text); };
  if (!is_in_it(needle()) || std::ranges::none_of(compiled_->translation.choice_needles, is_in_it)) return false;
  return RE2::PartialMatch(value, compiled_->regex());
}

std::vector<std::vector<std::string_view>> Pattern::find_all(std::string_view value) const {
  std::vector<std::vector<std::string_view>> matches;
  if (!this->matches(value)) return matches;
  std::vector<re2::StringPiece> groups(group_count() + 1);
  size_t start = 0;
  while (start <= value.size() && compiled_->regex().Match(value, start, value.size(), RE2::UNANCHORED, groups.data(),
                                                           static_cast<int>(groups.size()))) {
    matches.emplace_back(groups.begin(), groups.end());
    start = groups[0].data() - value.data() + std::max<size_t>(groups[0].size(), 1);
  }
  return matches;
}

std::vector<std::vector<std::string>> Pattern::captures(std::string_view value) const {
  std::vector<std::vector<std::string>> matches;
  for (const std::vector<std::string_view>& groups : find_all(value)) {
    matches.emplace_back(groups.begin() + 1, groups.end());
  }
  return matches;
}

const Pattern* find_match(std::span<const Pattern> patterns, std::string_view value) {
  const auto found = std::ranges::find_if(patterns, [&](const Pattern& pattern) { return pattern.matches(value); });
  return found == patterns.end() ? nullptr : &*found;
}

Filter::Filter(std::initializer_list<std::string_view> sources, GlobMode mode) {
  for (const std::string_view source : sources) add(source, mode);
}

void Filter::add(std::string_view source, GlobMode mode) {
  if (source.starts_with('!')) {
    excluded_.emplace_back(source.substr(1), mode);
  } else {
    included_.emplace_back(source, mode);
  }
}

bool Filter::matches(std::string_view value) const {
  return (included_.empty() || find_match(included_, value) != nullptr) && !excludes(value);
}

}  // namespace wheelgate
