#pragma once

#include <concepts>
#include <cstdint>
#include <initializer_list>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace wheelgate {

// A JSON or TOML document as plain data, which keeps both libraries' headers in one file each.
// Asking for the wrong kind throws a `malformed` Error that starts with the node's origin.
class Tree {
 public:
  enum class Kind { null, boolean, integer, real, string, date, list, table };
  using Entry = std::pair<std::string, Tree>;

  Tree() = default;
  Tree(std::same_as<bool> auto value) : kind_(Kind::boolean), number_(value) {}
  template <std::integral T>
    requires(!std::same_as<T, bool>)
  Tree(T value) : kind_(Kind::integer), number_(static_cast<int64_t>(value)) {}
  Tree(std::string value, Kind kind = Kind::string);  // a real or a date is kept as it is written
  Tree(std::string_view value) : Tree(std::string(value)) {}
  Tree(const char* value) : Tree(std::string(value)) {}
  Tree(const std::vector<std::string>& values);
  Tree(const Tree&);
  Tree(Tree&&) noexcept;
  Tree& operator=(const Tree&);
  Tree& operator=(Tree&&) noexcept;
  ~Tree();

  static Tree list();
  static Tree list_of(Tree item);
  static Tree table(std::initializer_list<Entry> entries = {});

  Kind kind() const { return kind_; }
  bool is(Kind kind) const { return kind_ == kind; }
  explicit operator bool() const { return kind_ != Kind::null; }

  bool boolean() const;
  int64_t integer() const;
  const std::string& string() const;
  // Any scalar, as text.
  std::string scalar() const;
  // A list of strings. One string counts as a list of one, and null as an empty list.
  std::vector<std::string> strings() const;
  // Both are empty for null. Entries keep the order in which they were added.
  const std::vector<Tree>& items() const;
  const std::vector<Entry>& entries() const;
  // Null if the key is absent or this is null.
  const Tree& operator[](std::string_view key) const;

  void push(Tree item);
  // `add` is for a key known to be new; `set` replaces.
  void add(std::string key, Tree value);
  void set(std::string_view key, Tree value);

  // Where the node was written, as "file:line"; may be empty.
  std::string origin;

 private:
  void expect(Kind kind) const;

  Kind kind_ = Kind::null;
  int64_t number_ = 0;
  std::string text_;
  std::vector<Tree> items_;
  std::vector<Entry> entries_;
};

inline Tree or_null(const std::string& text) { return text.empty() ? Tree() : Tree(text); }

// The items of a list, or any other value as a list of one. Empty for null.
std::span<const Tree> one_or_more(const Tree& node);

// Throws a `malformed` Error.
Tree parse_json(std::string_view json);
// Indented, with a final newline. Bytes that are not UTF-8 become U+FFFD.
std::string to_json(const Tree& tree);
// `text` as it comes back from JSON.
std::string as_utf8(const std::string& text);

// Throws a `usage` Error that starts with where `node` was written.
[[noreturn]] void reject(const Tree& node, std::string_view message);

// Rejects `word`, written at `node`, unless it is one of `known`; `what` is a noun such as "key".
void expect_one_of(const Tree& node, std::string_view what, std::string_view word, std::span<const std::string> known);
void expect_keys(const Tree& table, std::span<const std::string> known, std::string_view what = "key");

}  // namespace wheelgate
