// The conditions that depend on nothing but the target: sys.version_info, sys.platform, os.name, platform.system()
// and TYPE_CHECKING, and the variables that hold them.

#include <array>

#include "base/text.h"
#include "syntax/python/variables.h"

namespace wheelgate::python {
namespace {

using enum Token;

bool holds(Token token, std::strong_ordering order) {
  // clang-format off
  switch (token) {
    case less: return order < 0;
    case less_equal: return order <= 0;
    case greater: return order > 0;
    case greater_equal: return order >= 0;
    case equal: return order == 0;
    default: return order != 0;
  }
  // clang-format on
}

Token mirrored(Token token) {
  if (token == less || token == greater) return token == less ? greater : less;
  if (token == less_equal || token == greater_equal) return token == less_equal ? greater_equal : less_equal;
  return token;
}

std::optional<uint64_t> number_of(const Node& node) {
  return node.kind == Kind::number ? parse_number(node.text()) : std::nullopt;
}

// The fields of sys.version_info that an expression takes, from `first` up to `last`.
struct Fields {
  size_t first = 0;
  size_t last = 5;
  bool is_tuple = true;
};

}  // namespace

std::optional<Truth> Evaluator::compare_version(Token token, NodeId left, NodeId right) const {
  Fields fields;
  if (!is(left, "sys.version_info")) {
    const Node& node = nodes_[left];
    if ((node.kind != Kind::attribute && node.kind != Kind::subscript) || !is(node.child, "sys.version_info"))
      return {};
    const Node& index = nodes_[nodes_.second_child(left)];
    const bool is_slice = index.kind == Kind::slice;
    std::optional<uint64_t> number = number_of(is_slice ? nodes_[index.child] : index);
    if (node.text() == "major" || node.text() == "minor") number = node.text() == "major" ? 0 : 1;
    if (!number || *number > 5) return {};
    fields = is_slice ? Fields{0, *number} : Fields{*number, *number + 1, false};
  }
  if (fields.is_tuple != (nodes_[right].kind == Kind::tuple)) return {};
  std::vector<uint64_t> wanted;
  for (NodeId id = fields.is_tuple ? nodes_[right].child : right; id != 0;
       id = fields.is_tuple ? nodes_[id].sibling : 0) {
    const auto number = number_of(nodes_[id]);
    if (!number) return {};
    wanted.push_back(*number);
  }
  Truth truth = Truth::exactly(0);
  for (int minor = first_python_minor; minor <= last_python_minor; ++minor) {
    // The micro version is not known, so the comparison must come out the same for each one that could matter.
    const uint64_t named = wanted.size() + fields.first > 2 ? wanted[fields.first < 2 ? 2 - fields.first : 0] : 0;
    int count = 0;
    for (const uint64_t micro : {uint64_t{0}, named, named + 1}) {
      const std::array<uint64_t, 6> version{3, static_cast<uint64_t>(minor), micro};
      const auto taken = std::span(version).subspan(fields.first, fields.last - fields.first);
      count += holds(token,
                     std::lexicographical_compare_three_way(taken.begin(), taken.end(), wanted.begin(), wanted.end()));
    }
    truth = truth | Truth{count == 3 ? python_targets(minor) : 0, count > 0 ? python_targets(minor) : 0};
  }
  return truth;
}

// `token` is `equal`, `kw_in` for a value that stands within the subject, or `dot` for startswith.
Truth Evaluator::match_system(NodeId subject, NodeId values, Token token) const {
  std::array<std::string_view, 3> names;
  if (is(subject, "sys.platform")) {
    names = {"linux", "darwin", "win32"};
  } else if (is(subject, "os.name")) {
    names = {"posix", "posix", "nt"};
  } else if (nodes_[subject].kind == Kind::call && is(nodes_[subject].child, "platform.system")) {
    names = {"Linux", "Darwin", "Windows"};
  } else {
    return Truth::unknown();
  }
  const bool is_list = nodes_[values].kind == Kind::tuple || nodes_[values].kind == Kind::list;
  PythonTargets matched = 0;
  for (NodeId id = is_list ? nodes_[values].child : values; id != 0; id = is_list ? nodes_[id].sibling : 0) {
    if (!nodes_.is_plain_string(id)) return Truth::unknown();
    const std::string_view value = nodes_[id].text();
    for (size_t i = 0; i < names.size(); ++i) {
      if (token == equal ? names[i] == value : token == dot ? names[i].starts_with(value) : names[i].contains(value))
        matched |= system_targets(static_cast<PythonSystem>(i));
    }
  }
  return {matched, matched | system_targets(PythonSystem::other)};
}

Truth Evaluator::compare(Token token, NodeId left, NodeId right) const {
  if (token == kw_not) return !compare(kw_in, left, right);
  if (token == kw_in) {
    if (nodes_[left].kind == Kind::string) return match_system(right, left, kw_in);
    return nodes_[right].kind == Kind::string ? Truth::unknown() : match_system(left, right, equal);
  }
  if (token < less || token > not_equal) return Truth::unknown();
  const Kind kind = nodes_[left].kind;
  if (kind == Kind::string || kind == Kind::number || kind == Kind::tuple) {
    std::swap(left, right);
    token = mirrored(token);
  }
  if (nodes_[right].kind != Kind::string) return compare_version(token, left, right).value_or(Truth::unknown());
  if (token != equal && token != not_equal) return Truth::unknown();
  const bool is_main = nodes_.is_name(left, "__name__") && nodes_[right].text() == "__main__";
  const Truth truth = is_main ? Truth::exactly(0) : match_system(left, right, equal);
  return token == equal ? truth : !truth;
}

Truth Evaluator::truth_of(NodeId id, int depth) const {
  const Node& node = nodes_[id];
  if (depth > deepest) return Truth::unknown();
  if (node.kind == Kind::constant) return Truth::exactly(node.token == kw_true ? all_targets : 0);
  if (node.kind == Kind::number && node.size == 1) return Truth::exactly(node.text() == "0" ? 0 : all_targets);
  if (node.kind == Kind::negation) return !truth_of(node.child, depth + 1);
  if (node.kind == Kind::binary) {
    const NodeId right = nodes_.second_child(id);
    if (node.token == kw_and) return truth_of(node.child, depth + 1) & truth_of(right, depth + 1);
    if (node.token == kw_or) return truth_of(node.child, depth + 1) | truth_of(right, depth + 1);
    return compare(node.token, node.child, right);
  }
  if (node.kind == Kind::call && nodes_[node.child].kind == Kind::attribute &&
      nodes_[node.child].text() == "startswith") {
    const NodeId prefixes = nodes_.argument(id, 0);
    return prefixes == 0 ? Truth::unknown() : match_system(nodes_[node.child].child, prefixes, dot);
  }
  if (last_name(id) == "TYPE_CHECKING") return Truth::exactly(0);
  const Variable* variable = node.kind == Kind::name ? variables_.find(node.text()) : nullptr;
  // By the time a function runs, other code may have changed a flag such as `initialized = False`.
  if (variable == nullptr || variable->is_volatile || (variable->is_constant && flow_.state().in_function))
    return Truth::unknown();
  return variable->truth;
}

}  // namespace wheelgate::python
