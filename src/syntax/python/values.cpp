// Dotted names, and the strings and paths that code builds from literals, __file__ and importlib.resources.

#include <algorithm>

#include "base/text.h"
#include "syntax/python/variables.h"

namespace wheelgate::python {
namespace {

using Start = Text::Start;

constexpr size_t longest_text = 1024;
// Stands for the file's own name in a path. No source that Python accepts holds this byte.
constexpr std::string_view own_file("\0", 1);

std::optional<Text> concatenated(std::optional<Text> left, const std::optional<Text>& right, std::string_view between) {
  if (!left || !right || left->rest.size() + right->rest.size() > longest_text) return {};
  if (left->start == Start::none && left->rest.empty()) return right;
  if (right->start != Start::none || (!between.empty() && right->rest.starts_with('/'))) return {};
  left->rest.append(between).append(right->rest);
  return left;
}

std::optional<Text> parent_of(std::optional<Text> path, uint64_t levels = 1) {
  if (!path || path->start == Start::none || levels > 16 || path->rest.size() > longest_text) return {};
  for (; levels > 0; --levels) path->rest += "/..";
  return path;
}

}  // namespace

std::string Evaluator::qualified(NodeId id) const {
  NodeId root = id;
  while (nodes_[root].kind == Kind::attribute) root = nodes_[root].child;
  if (nodes_[root].kind != Kind::name) return "";
  const Variable* variable = variables_.find(nodes_[root].text());
  if (variable != nullptr && variable->origin.empty()) return "";
  std::string dotted(variable == nullptr ? nodes_[root].text() : variable->origin);
  while (root < id) dotted.append(".").append(nodes_[++root].text());
  return dotted;
}

std::string_view Evaluator::last_name(NodeId id) const {
  const bool may_differ = nodes_[id].kind == Kind::name && variables_.may_be_renamed(nodes_[id].text());
  const Variable* variable = may_differ ? variables_.find(nodes_[id].text()) : nullptr;
  if (variable == nullptr || variable->origin.empty()) return nodes_.last_name(id);
  return std::string_view(variable->origin).substr(variable->origin.rfind('.') + 1);
}

bool Evaluator::is(NodeId id, std::string_view dotted) const {
  return last_name(id) == dotted.substr(dotted.rfind('.') + 1) && qualified(id) == dotted;
}

std::optional<Text> Evaluator::join_arguments(std::optional<Text> path, NodeId first, int depth) const {
  for (NodeId id = first; id != 0 && path; id = nodes_[id].sibling)
    path = concatenated(path, text_of(id, depth + 1), "/");
  return path;
}

std::optional<Text> Evaluator::package_folder(NodeId id, int depth) const {
  if (nodes_.is_name(id, "__package__") || nodes_.is_name(id, "__name__")) return Text{Start::own_folder};
  if (const auto name = text_of(id, depth + 1); name && name->start == Start::none && !name->rest.empty())
    return Text{Start::package, name->rest};
  const std::string module = qualified(id);
  return module.empty() ? std::nullopt : std::optional(Text{Start::package, module});
}

std::optional<Text> Evaluator::call_value(NodeId call, int depth) const {
  const NodeId function = nodes_[call].child;
  const NodeId first = nodes_[function].sibling;
  const std::string_view name = last_name(function);
  static const NameFilter known{"join", "dirname", "abspath", "realpath", "normpath", "str",       "fspath",
                                "Path", "files",   "resolve", "absolute", "joinpath", "with_name", "resource_filename"};
  if (!known.may_have(name)) return {};
  const std::string dotted = qualified(function);
  if (dotted == "os.path.join" || dotted == "pathlib.Path") return join_arguments(Text{}, first, depth);
  if (dotted == "os.path.dirname") return parent_of(text_of(first, depth + 1));
  if (is_among(dotted, {"os.path.abspath", "os.path.realpath", "os.path.normpath", "os.fspath", "str"}))
    return text_of(first, depth + 1);
  if (dotted == "importlib.resources.files" || dotted == "importlib_resources.files")
    return first == 0 ? Text{Start::own_folder} : package_folder(first, depth);
  if (dotted == "pkg_resources.resource_filename")
    return join_arguments(package_folder(first, depth), nodes_[first].sibling, depth);
  if (nodes_[function].kind != Kind::attribute) return {};
  const auto object = [&] { return text_of(nodes_[function].child, depth + 1); };
  if (name == "resolve" || name == "absolute") return object();
  if (name == "joinpath") return join_arguments(object(), first, depth);
  return name == "with_name" ? join_arguments(parent_of(object()), first, depth) : std::nullopt;
}

std::optional<Text> Evaluator::text_of(NodeId id, int depth) const {
  const Node& node = nodes_[id];
  if (depth > deepest) return {};
  switch (node.kind) {
    case Kind::string:
      if (node.is_partial || node.size > longest_text) return {};
      return Text{.rest = std::string(node.text())};
    case Kind::name:
      if (const Variable* variable = variables_.find(node.text()))
        return variable->is_volatile ? std::nullopt : variable->value;
      if (node.text() == "__name__") return Text{Start::own_name};
      if (node.text() == "__file__") return Text{.start = Start::own_folder, .rest = "/" + std::string(own_file)};
      return {};
    case Kind::joined: {
      std::optional<Text> whole = Text{};
      for (NodeId part = node.child; part != 0 && whole; part = nodes_[part].sibling)
        whole = concatenated(whole, text_of(part, depth + 1), "");
      return whole;
    }
    case Kind::binary: {
      if (node.token != Token::plus && node.token != Token::slash) return {};
      const std::optional<Text> left = text_of(node.child, depth + 1);
      if (!left) return {};
      return concatenated(left, text_of(nodes_.second_child(id), depth + 1), node.token == Token::slash ? "/" : "");
    }
    case Kind::attribute:
      return node.text() == "parent" ? parent_of(text_of(node.child, depth + 1)) : std::nullopt;
    case Kind::subscript: {
      if (nodes_[node.child].kind != Kind::attribute || nodes_[node.child].text() != "parents") return {};
      const auto index = parse_number(nodes_[nodes_.second_child(id)].text());
      return index ? parent_of(text_of(nodes_[node.child].child, depth + 1), *index + 1) : std::nullopt;
    }
    case Kind::call:
      return call_value(id, depth);
    default:
      return {};
  }
}

std::vector<Text> Evaluator::items_of(NodeId id, int depth) const {
  constexpr size_t most_items = 1000;
  const Node& node = nodes_[id];
  std::vector<Text> items;
  if (auto value = text_of(id, depth)) {
    items.push_back(std::move(*value));
  } else if (node.kind == Kind::name) {
    if (const Variable* variable = variables_.find(node.text())) items = variable->items;
  } else if (node.kind == Kind::list || node.kind == Kind::tuple || node.token == Token::plus) {
    for (NodeId item = node.child; item != 0 && depth < deepest && items.size() < most_items;
         item = nodes_[item].sibling) {
      // The operand of `+` must be a list, or it is a piece of one string.
      if (node.token == Token::plus && text_of(item, depth)) return {};
      items.append_range(items_of(item, depth + 1));
    }
  }
  return items;
}

std::string Evaluator::name_prefix(NodeId id) const {
  // The leftmost operand of `+`, `%` and .format() starts the result.
  std::optional<Text> start;
  for (int depth = 0; id != 0 && depth < deepest && !(start = text_of(id)); ++depth) {
    const Node& node = nodes_[id];
    if (node.kind == Kind::joined) {
      start = Text{};
      for (NodeId part = node.child; part != 0; part = nodes_[part].sibling) {
        const std::optional<Text> longer = concatenated(start, text_of(part), "");
        if (!longer) break;
        start = longer;
      }
      break;
    }
    const bool is_format = node.kind == Kind::call && nodes_.last_name(node.child) == "format";
    id = is_format                                                   ? nodes_[node.child].child
         : node.token == Token::plus || node.token == Token::percent ? node.child
                                                                     : 0;
  }
  if (!start || (start->start != Start::none && start->start != Start::own_name)) return "";
  return (start->start == Start::own_name ? "__name__" : "") + start->rest.substr(0, start->rest.find_first_of("%{"));
}

std::optional<PythonRead> as_path(const Text& value) {
  if (value.start == Start::own_name) return {};
  if (value.start == Start::none && (value.rest.find_first_of("/~") == 0 || value.rest.contains(':'))) return {};
  // `files("a") + "b"` would be no path within the package.
  if (value.start != Start::none && !value.rest.empty() && !value.rest.starts_with('/')) return {};
  PythonRead read{.package = value.package, .path = normal_path(value.rest)};
  if (read.path.empty() || read.path.contains(own_file)) return {};
  if (value.start != Start::none)
    read.anchor = value.start == Start::package ? PythonRead::Anchor::package : PythonRead::Anchor::own_folder;
  return read;
}

}  // namespace wheelgate::python
