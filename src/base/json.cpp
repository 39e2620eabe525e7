#include <nlohmann/json.hpp>

#include "base/error.h"
#include "base/tree.h"

namespace wheelgate {
namespace {

constexpr int max_depth = 200;

Tree from_json(const nlohmann::json& json, int depth) {
  if (depth > max_depth) fail(ErrorKind::limit, "JSON is nested more than {} deep", max_depth);
  if (json.is_boolean()) return json.get<bool>();
  if (json.is_number_integer()) return json.get<int64_t>();
  if (json.is_number()) return {json.dump(), Tree::Kind::real};
  if (json.is_string()) return json.get<std::string>();
  if (json.is_null()) return {};
  Tree tree = json.is_array() ? Tree::list() : Tree::table();
  for (auto item = json.begin(); item != json.end(); ++item) {
    if (json.is_array()) {
      tree.push(from_json(*item, depth + 1));
    } else {
      tree.add(item.key(), from_json(*item, depth + 1));
    }
  }
  return tree;
}

std::string quoted(const std::string& text) {
  return nlohmann::json(text).dump(-1, ' ', true, nlohmann::json::error_handler_t::replace);
}

// Written in place, since a second copy of a report on 100,000 symbols would double its memory.
void write(const Tree& tree, size_t indent, std::string& out) {
  const auto begin_item = [&] {
    out.append(out.back() == '[' || out.back() == '{' ? "\n" : ",\n").append(indent + 2, ' ');
  };
  const auto end = [&](bool is_empty, char bracket) {
    (is_empty ? out : out.append("\n").append(indent, ' ')) += bracket;
  };
  if (tree.is(Tree::Kind::list)) {
    out += '[';
    for (const Tree& item : tree.items()) {
      begin_item();
      write(item, indent + 2, out);
    }
    end(tree.items().empty(), ']');
  } else if (tree.is(Tree::Kind::table)) {
    out += '{';
    for (const auto& [key, value] : tree.entries()) {
      begin_item();
      out.append(quoted(key)).append(": ");
      write(value, indent + 2, out);
    }
    end(tree.entries().empty(), '}');
  } else if (tree.is(Tree::Kind::string) || tree.is(Tree::Kind::date)) {
    out += quoted(tree.scalar());
  } else {
    out += tree ? tree.scalar() : "null";
  }
}

}  // namespace

Tree parse_json(std::string_view json) {
  try {
    return from_json(nlohmann::json::parse(json), 0);
  } catch (const nlohmann::json::exception& error) {
    const std::string_view message = error.what();
    malformed("invalid JSON: {}", message.substr(message.find(' ') + 1));
  }
}

std::string as_utf8(const std::string& text) { return nlohmann::json::parse(quoted(text)).get<std::string>(); }

std::string to_json(const Tree& tree) {
  std::string out;
  write(tree, 0, out);
  return out + '\n';
}

}  // namespace wheelgate
