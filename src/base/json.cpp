#include "base/json.h"

#include <set>

#include <nlohmann/json.hpp>

#include "base/error.h"
#include "base/limits.h"
#include "base/text.h"

namespace wheelgate {
namespace {

using Json = nlohmann::json;

constexpr std::string_view subject = "the memory that this JSON takes";

// Takes the parser's events, and counts what it allocates before it does.
class Builder {
 public:
  Builder(std::string_view key, const std::function<void(const Tree&)>& take) : streamed_key_(key), take_(take) {}

  // The parser keeps all since the last string or number, and for a message copies that several times, escaped.
  void note_byte() {
    if (++stretch_ > longest_stretch_) exceed(Limit::parsed_size, subject);
  }

  bool null() { return add({}); }
  bool boolean(bool value) { return add(value); }
  bool number_integer(int64_t value) { return add_token(value); }
  bool number_unsigned(uint64_t value) {
    return std::in_range<int64_t>(value) ? add_token(value) : number_float(0, std::to_string(value));
  }
  bool number_float(double /*value*/, const std::string& written) {
    return add_token({counted(written), Tree::Kind::real});
  }
  bool string(const std::string& value) { return add_token(counted(value)); }
  static bool binary(const Json::binary_t& /*value*/) { return false; }
  bool start_object(size_t /*size*/) { return open(Tree::table()); }
  bool start_array(size_t /*size*/) { return open(Tree::list()); }
  bool end_object() { return close(); }
  bool end_array() { return close(); }

  bool key(const std::string& name) {
    stretch_ = 0;
    open_.back().key = counted(name);
    return true;
  }

  // The text that it last read is left out, as that may be long, or a secret.
  static bool parse_error(size_t /*at*/, const std::string& /*token*/, const Json::exception& error) {
    std::string_view message = error.what();
    message.remove_prefix(message.find(' ') + 1);
    malformed("invalid JSON: {}", message.substr(0, std::min<size_t>(message.find("; last read"), 200)));
  }

  Tree root;

 private:
  static constexpr size_t allocation = 24;  // what malloc adds
  static constexpr size_t set_node = 96;

  struct Container {
    Tree tree;
    uint64_t bytes_before = 0;
    std::string key;  // of the value that comes next
    std::set<std::string> keys;
  };

  std::string counted(const std::string& text) {
    if (text.size() >= sizeof(std::string) / 2) size_.add(text.size() + allocation);
    return text;
  }

  template <typename T>
  void count_growth(const std::vector<T>& items) {
    if (items.size() == items.capacity()) size_.add(items.empty() ? sizeof(T) + allocation : items.size() * sizeof(T));
  }

  bool open(Tree tree) {
    enforce(Limit::nesting, open_.size() + 1, "the nesting of this JSON");
    open_.push_back({std::move(tree), size_.bytes});
    return true;
  }

  bool close() {
    Tree tree = std::move(open_.back().tree);
    size_.bytes -= open_.back().keys.size() * set_node;
    open_.pop_back();
    return add(std::move(tree));
  }

  bool add_token(Tree value) {
    stretch_ = 0;
    return add(std::move(value));
  }

  bool add(Tree value) {
    if (open_.empty()) {
      root = std::move(value);
    } else if (open_.back().tree.is(Tree::Kind::table)) {
      add_entry(open_.back(), std::move(value));
    } else if (take_ && open_.size() == 2 && open_.front().key == streamed_key_) {
      take_(value);
      size_.bytes = open_.back().bytes_before;
    } else {
      count_growth(open_.back().tree.items());
      open_.back().tree.push(std::move(value));
    }
    return true;
  }

  // Of a repeated key the last value counts, as in Python. Finding its place is slow, so that is counted too.
  void add_entry(Container& table, Tree value) {
    if (table.keys.insert(table.key).second) {
      size_.add(set_node);
      count_growth(table.tree.entries());
      table.tree.add(std::move(table.key), std::move(value));
    } else {
      size_.add(table.keys.size() * (table.key.size() + 8));
      table.tree.set(table.key, std::move(value));
    }
  }

  std::string_view streamed_key_;
  const std::function<void(const Tree&)>& take_;
  std::vector<Container> open_;
  ParsedSize size_{subject};
  uint64_t stretch_ = 0;
  uint64_t longest_stretch_ = value_of(Limit::parsed_size) / 32;
};

// Tells the builder of each byte that the parser takes.
struct Position {
  using iterator_category = std::input_iterator_tag;
  using value_type = char;
  using difference_type = ptrdiff_t;
  using pointer = const char*;
  using reference = char;

  std::string_view::iterator at;
  Builder* builder;

  char operator*() const { return *at; }
  Position& operator++() {
    builder->note_byte();
    ++at;
    return *this;
  }
  bool operator==(const Position&) const = default;
};

// It looks at every byte, so that the compiler can take many at once.
bool is_plain_in_json(std::string_view text) {
  constexpr size_t stride = 16;
  const auto is_odd = [](unsigned char c) -> unsigned char {
    return static_cast<int>(c < ' ') | static_cast<int>(c > '~') | static_cast<int>(c == '"') |
           static_cast<int>(c == '\\') | static_cast<int>(c == '#');
  };
  unsigned char odd = 0;
  for (; text.size() >= stride; text.remove_prefix(stride)) {
    for (size_t i = 0; i < stride; ++i) odd |= is_odd(text[i]);
  }
  for (const char c : text) odd |= is_odd(c);
  return odd == 0;
}

}  // namespace

void append_json_string(std::string& out, std::string_view text) {
  if (is_plain_in_json(text)) {
    out.append(1, '"').append(text) += '"';
    return;
  }
  const std::string json = Json(std::string(text)).dump(-1, ' ', true, Json::error_handler_t::replace);
  // A CI runner takes "##[" for a command anywhere in a line of the log.
  out += json.contains("##") && json.contains('[') ? replace_all(json, "##", "#\\u0023") : json;
}

void JsonWriter::begin(std::string_view key) {
  if (closers_.empty()) return;
  out_.append(out_.back() == '[' || out_.back() == '{' ? "\n" : ",\n").append(2 * closers_.size(), ' ');
  if (closers_.back() != '}') return;
  append_json_string(out_, key);
  out_ += ": ";
}

void JsonWriter::open(std::string_view key, std::string_view brackets) {
  begin(key);
  out_ += brackets.front();
  closers_ += brackets.back();
}

void JsonWriter::close() {
  if (out_.back() != '[' && out_.back() != '{') out_.append("\n").append(2 * (closers_.size() - 1), ' ');
  out_ += closers_.back();
  closers_.pop_back();
}

void JsonWriter::add_entries(const Tree& table) {
  for (const auto& [key, value] : table.entries()) add(key, value);
}

void JsonWriter::add(std::string_view key, const Tree& value) {
  if (value.is(Tree::Kind::list)) {
    open_list(key);
    for (const Tree& item : value.items()) push(item);
    return close();
  }
  if (value.is(Tree::Kind::table)) {
    open_table(key);
    add_entries(value);
    return close();
  }
  begin(key);
  if (value.is(Tree::Kind::string)) {
    append_json_string(out_, value.string());
  } else if (value.is(Tree::Kind::date)) {
    append_json_string(out_, value.scalar());
  } else {
    out_ += value ? value.scalar() : "null";
  }
}

Tree parse_json(std::string_view json, std::string_view key, const std::function<void(const Tree&)>& take) {
  // The library would stop there, as at the end, and not look at the rest.
  if (json.contains('\0')) malformed("invalid JSON: it holds a NUL byte, as UTF-16 does; JSON is UTF-8");
  Builder builder(key, take);
  Json::sax_parse(Position{json.begin(), &builder}, Position{json.end(), &builder}, &builder);
  return std::move(builder.root);
}

Tree parse_json(std::string_view json) { return parse_json(json, "", nullptr); }

std::string as_utf8(const std::string& text) { return is_utf8(text) ? text : parse_json(to_json(text)).string(); }

std::string to_json(const Tree& tree) {
  JsonWriter writer;
  writer.push(tree);
  return std::move(writer).finish();
}

}  // namespace wheelgate
