#include "syntax/toml.h"

// toml++ asserts things that invalid text such as "[[" breaks, and without assertions it lets Clang assume them. It
// then goes on to report the fault properly, so they are neither checked nor assumed.
#undef NDEBUG
#define TOML_ASSERT(condition) static_cast<void>(0)

#include <toml++/toml.h>
#include <algorithm>
#include <sstream>

#include "base/error.h"
#include "base/limits.h"
#include "base/text.h"

namespace wheelgate {
namespace {

template <typename T>
std::string printed(T&& value) {
  std::ostringstream stream;
  stream << std::forward<T>(value);
  return stream.str();
}

Tree convert(const toml::node& node, const std::string& name) {
  Tree tree;
  if (const auto* table = node.as_table()) {
    tree = Tree::table();
    for (const auto& [key, value] : *table) tree.add(std::string(key.str()), convert(value, name));
  } else if (const auto* array = node.as_array()) {
    tree = Tree::list();
    for (const toml::node& item : *array) tree.push(convert(item, name));
  } else if (node.is_string()) {
    tree = node.as_string()->get();
  } else if (node.is_integer()) {
    tree = node.as_integer()->get();
  } else if (node.is_boolean()) {
    tree = node.as_boolean()->get();
  } else if (node.is_floating_point()) {
    tree = Tree(text("{}", node.as_floating_point()->get()), Tree::Kind::real);
  } else {
    tree = Tree(node.visit([](const auto& moment) { return printed(moment); }), Tree::Kind::date);
  }
  tree.origin = name + ":" + std::to_string(node.source().begin.line);
  return tree;
}

// Where the comment or string that opens at `start` ends, as far as valid TOML goes.
size_t end_of_text(std::string_view toml, size_t start) {
  const char mark = toml[start];
  if (mark == '#') return std::min(toml.find('\n', start), toml.size()) - 1;
  const std::string quote(toml.substr(start, 3) == std::string(3, mark) ? 3 : 1, mark);
  size_t at = start + quote.size();
  while (at < toml.size() && (toml[at] != mark || !toml.substr(at).starts_with(quote))) {
    at += mark == '"' && toml[at] == '\\' ? 2 : 1;
  }
  at += quote.size() - 1;
  while (quote.size() > 1 && at + 1 < toml.size() && toml[at + 1] == mark) ++at;
  return at;
}

// The library bounds the nesting of brackets, but not that of dotted keys, nor its memory.
void enforce_limits(std::string_view toml, const std::string& name) {
  constexpr uint64_t node_size = 512;  // in the library's tree and in ours
  std::vector<uint64_t> bases{0};      // the depth inside each open bracket
  uint64_t depth = 0;
  uint64_t deepest = 0;
  uint64_t nodes = 0;
  for (size_t at = 0; at < toml.size(); ++at) {
    const char c = toml[at];
    if (c == '#' || c == '"' || c == '\'') at = end_of_text(toml, at);
    if (c == '.' || c == '[' || c == '{') deepest = std::max(deepest, ++depth);
    if (c == '.' || c == '[' || c == '=' || c == ',') ++nodes;
    if ((c == '[' || c == '{') && depth <= value_of(Limit::nesting)) bases.push_back(depth);
    if ((c == ']' || c == '}') && bases.size() > 1) bases.pop_back();
    if (c == ',' || c == '\n') depth = bases.back();
  }
  enforce(Limit::nesting, deepest, name + ": the nesting");
  enforce(Limit::parsed_size, nodes * node_size + 4 * toml.size(), name + ": the memory that it takes");
}

std::string key_text(const std::string& key) {
  const bool is_bare = std::ranges::all_of(key, [](char c) { return is_alnum(c) || c == '-' || c == '_'; });
  return is_bare && !key.empty() ? key : to_toml(key);
}

}  // namespace

Tree parse_toml(std::string_view toml, const std::string& name) {
  if (toml.starts_with("\xFF\xFE") || toml.starts_with("\xFE\xFF")) {
    fail(ErrorKind::usage, "{}:1: the file is UTF-16; save it as UTF-8, as TOML requires", name);
  }
  enforce_limits(toml, name);
  try {
    return convert(toml::parse(toml), name);
  } catch (const toml::parse_error& error) {
    fail(ErrorKind::usage, "{}:{}: {}", name, error.source().begin.line, error.description());
  }
}

std::string to_toml(const Tree& value) {
  std::vector<std::string> parts;
  if (value.is(Tree::Kind::list)) {
    for (const Tree& item : value.items()) parts.push_back(to_toml(item));
    return "[" + join(parts, ", ") + "]";
  }
  if (value.is(Tree::Kind::table)) {
    for (const auto& [key, item] : value.entries()) parts.push_back(key_text(key) + " = " + to_toml(item));
    return parts.empty() ? "{}" : "{ " + join(parts, ", ") + " }";
  }
  if (!value.is(Tree::Kind::string)) return value.scalar();
  const toml::value<std::string> node(value.string());
  return printed(toml::toml_formatter(node, toml::format_flags::none));
}

}  // namespace wheelgate
