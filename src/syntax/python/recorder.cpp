// The names that a file binds and loads.

#include "syntax/python/recorder.h"

#include <algorithm>
#include <set>

#include "base/limits.h"

namespace wheelgate::python {
namespace {

constexpr std::string_view own_prefix = "__name__.";

uint64_t mixed(uint64_t hash, uint64_t more) {
  return (hash ^ more ^ (more >> 29)) * 0x9E37'79B9'7F4A'7C15 + (hash >> 31);
}

}  // namespace

void Recorder::count(uint64_t bytes) {
  enforce(Limit::text_size, size_ += bytes, "what the rules need of a Python file");
}

void Recorder::bind(std::string_view name) {
  bound_anywhere_.add(name);
  if (flow_.state().in_function) return variables_.hide(name);
  if (flow_.state().in_class) return bind_elsewhere(name);
  Variable& variable = variables_.global(name);
  if (variable.bindings == 0) count(sizeof(Variable));
  variable = {.bound = variable.bound | flow_.state().reach.maybe,
              .imported = variable.imported,
              .bindings = variable.bindings + 1,
              .is_volatile = variable.is_volatile};
}

void Recorder::bind_class(std::string_view name) {
  bind(name);
  if (is_module_scope()) variables_.global(name).is_class = true;
}

void Recorder::bind_elsewhere(std::string_view name) {
  bound_anywhere_.add(name);
  if (flow_.state().in_function) return variables_.hide(name);
  // Nothing more is noted about a name that may mean something else in a class.
  if (class_names_.insert(name).second) count(sizeof(Variable));
}

void Recorder::bind_import(std::string_view name, std::string origin, bool is_module) {
  bound_anywhere_.add(name);
  if (flow_.state().in_class && !flow_.state().in_function) return bind_elsewhere(name);
  count(sizeof(Variable) + origin.size());
  Variable& variable = flow_.state().in_function ? variables_.local(name) : variables_.global(name);
  // Each use spells the origin out.
  constexpr size_t longest_origin = 256;
  if (origin.size() > longest_origin) origin.clear();
  variables_.note_import(name, origin);
  const bool is_only_meaning = variable.bindings++ == 0 || variable.origin == origin;
  variable = {.origin = is_only_meaning ? std::move(origin) : "",
              .bound = variable.bound,
              .imported = variable.imported | flow_.state().reach.maybe,
              .bindings = variable.bindings,
              .is_module = is_module,
              .is_volatile = variable.is_volatile};
  mentions_of_all_ += name == "__all__" ? 1 : 0;
}

void Recorder::declare_global(std::string_view name) {
  bound_anywhere_.add(name);
  count(sizeof(Variable));
  Variable& variable = variables_.global(name);
  variable.bound = all_targets;
  variable.is_volatile = true;
}

void Recorder::add_import(PythonImport import, bool is_lazy) {
  count(sizeof(import) + import.module.size() + sizeof(std::string) * import.names.size());
  import.guard = flow_.guard();
  has_star_import_ |= !import.names.empty() && import.names.front() == "*";
  // A lazy import binds its name at once, and runs when the name is first used.
  if (is_lazy) import.guard.surely = 0;
  summary_.imports.push_back(std::move(import));
}

// A module's __getattr__ is followed as if it were asked for a name that it does not spell out. If it then surely
// raises, it supplies only the names that it compares its parameter with.
Truth Recorder::truth_of(NodeId id) {
  const Node& node = nodes_[id];
  const bool is_about_name = !asked_name_.empty() && (node.token == Token::equal || node.token == Token::kw_in) &&
                             nodes_.is_name(node.child, asked_name_);
  if (!is_about_name) return evaluator_.truth_of(id);
  const NodeId right = nodes_.second_child(id);
  const NodeId first = node.token == Token::equal ? right : nodes_[right].child;
  if (first == 0 || nodes_[right].is_partial || nodes_[right].kind == Kind::joined ||
      nodes_[right].kind == Kind::binary)
    return Truth::unknown();
  for (NodeId item = first; item != 0; item = nodes_[item].sibling) {
    if (!nodes_.is_plain_string(item) || nodes_[item].size == 0) return Truth::unknown();
    declare_global(nodes_[item].text());
  }
  return Truth::exactly(0);
}

Flow::State Recorder::enter_function(std::string_view name) {
  if (is_module_scope() && name == "__getattr__" && parameters_.size() == 1) asked_name_ = parameters_.front();
  for (const std::string_view parameter : parameters_) variables_.hide(parameter);
  parameters_.clear();
  return flow_.enter_function(name);
}

void Recorder::leave_definition(const Flow::State& before) {
  if (!before.in_function && !std::exchange(asked_name_, "").empty())
    has_closed_getattr_ = (flow_.state().returned | flow_.state().reach.maybe) == 0;
  flow_.restore(before);
  if (!before.in_function) variables_.forget_locals();
}

void Recorder::return_to_top_level() {
  parameters_.clear();
  leave_definition({});
  // What the broken statement binds is not known.
  summary_.has_dynamic_names = true;
}

PythonGuard Recorder::guard_of(const Node& node) {
  PythonGuard guard = flow_.guard();
  guard.surely &= node.is_conditional ? 0 : node.is_annotation ? annotations_are_evaluated_ : all_targets;
  return guard;
}

void Recorder::add_use(UseKind kind, const Node& node, std::string target) {
  const PythonGuard guard = guard_of(node);
  const bool can_only_fail = kind < UseKind::adds_names && kind != UseKind::store && kind != UseKind::import_module;
  if ((can_only_fail ? guard.surely : guard.maybe) == 0) return;
  uint64_t key = mixed(std::hash<std::string>()(target), guard.surely);
  key = mixed(key, uint64_t{guard.in_try} << 32 | guard.in_handler);
  key = mixed(key,
              uint64_t{can_only_fail ? std::min(guard.function, 1U) : guard.function} << 8 | std::to_underlying(kind));
  if (!seen_uses_.insert(key).second) return;
  count(sizeof(PythonUse) + target.size());
  summary_.uses.push_back({kind, source_.line_of(node.start), std::move(target), guard});
}

// A name in a top-level function matters if it is that of another such function, or if nothing in the file binds it.
// The file's end tells which.
void Recorder::note_in_function(const Node& node) {
  static const NameFilter common{"len",  "range", "isinstance", "str",  "int",   "list",    "dict",     "set",  "tuple",
                                 "type", "print", "getattr",    "open", "float", "hasattr", "sorted",   "bool", "zip",
                                 "min",  "max",   "sum",        "any",  "all",   "abs",     "enumerate"};
  const std::string_view name = node.text();
  if (bound_anywhere_.may_have(name) ? !node.is_called || variables_.may_be_imported(name) : common.may_have(name))
    return;
  count(sizeof(LocalUse));
  local_uses_.push_back({name, guard_of(node), node.is_called});
}

// `id` is a whole dotted name that is loaded.
void Recorder::note_name(NodeId id) {
  const Node& node = nodes_[id];
  NodeId root = id;
  while (nodes_[root].kind == Kind::attribute) root = nodes_[root].child;
  if (nodes_[root].kind != Kind::name) return;
  const std::string_view name = nodes_[root].text();
  if (flow_.state().in_function) {
    if (flow_.state().in_named_function) note_in_function(nodes_[root]);
    if (root == id) return;
    const Variable* variable = variables_.may_be_imported(name) ? variables_.find(name) : nullptr;
    if (variable != nullptr && variable->is_module && !variable->origin.empty())
      add_use(UseKind::load, node, evaluator_.qualified(id));
    return;
  }
  if (node.is_annotation && annotations_are_evaluated_ == 0) return;
  const Variable* variable = find_bound(name);
  const UseKind kind = node.is_called ? UseKind::call : node.is_subscripted ? UseKind::subscript : UseKind::load;
  const bool is_imported = variable != nullptr && !variable->origin.empty();
  if (is_imported ? root == id && kind == UseKind::load
                  : variable != nullptr && !(node.is_called && (root == id || variable->is_class)))
    return;
  if (class_names_.contains(name)) return;
  const size_t known = summary_.uses.size();
  add_use(variable != nullptr || root == id ? kind : UseKind::load, node,
          is_imported ? evaluator_.qualified(id) : std::string(own_prefix).append(name));
  if (summary_.uses.size() > known) summary_.uses.back().is_early = variable == nullptr && !has_star_import_;
}

// Null also for a name that is bound only where no code runs, as under TYPE_CHECKING.
const Variable* Recorder::find_bound(std::string_view name) const {
  const Variable* variable = variables_.find(name);
  return variable != nullptr && (variable->bound | variable->imported) != 0 ? variable : nullptr;
}

bool Recorder::is_type(NodeId id, int depth) const {
  static constexpr std::string_view builtins[] = {"int", "str",   "float", "bool",      "bytes",  "list",   "dict",
                                                  "set", "tuple", "type",  "frozenset", "object", "complex"};
  const Node& node = nodes_[id];
  if (node.kind == Kind::subscript || node.token == Token::pipe) return depth < 8 && is_type(node.child, depth + 1);
  const std::string dotted = evaluator_.qualified(id);
  static constexpr std::string_view standard[] = {"pathlib.Path",      "pathlib.PurePath",  "os.PathLike",
                                                  "decimal.Decimal",   "uuid.UUID",         "datetime.date",
                                                  "datetime.datetime", "datetime.timedelta"};
  if (dotted.starts_with("typing.") || dotted.starts_with("collections.abc.") ||
      std::ranges::contains(standard, dotted) || std::ranges::contains(builtins, dotted))
    return true;
  const Variable* variable = node.kind == Kind::name ? variables_.find(node.text()) : nullptr;
  return variable != nullptr && variable->is_class && depth == 0 && node.is_annotation;
}

// Types have had `|` since Python 3.10 (PEP 604). Outside annotations, both operands must be known to be types.
void Recorder::note_union(NodeId id) {
  if (nodes_[id].is_annotation && annotations_are_evaluated_ == 0) return;
  int types = 0;
  for (NodeId operand = nodes_[id].child; operand != 0; operand = nodes_[operand].sibling) {
    const Node& node = nodes_[operand];
    // These backports define the operator themselves.
    if (evaluator_.qualified(node.kind == Kind::subscript ? node.child : operand).starts_with("typing_extensions"))
      return;
    types += node.token == Token::kw_none || is_type(operand) ? 1 : 0;
  }
  if (types >= (nodes_[id].is_annotation ? 1 : 2)) add_use(UseKind::type_union, nodes_[id], "");
}

void Recorder::evaluate(NodeId root) {
  const Flow::State& state = flow_.state();
  if (state.reach.maybe == 0 && kept_calls_ == nullptr) return;
  const bool is_sure = state.reach.surely != 0;
  NodeId last_stored = 0;
  for (NodeId id = 1; id < nodes_.end(); ++id) {
    const Node& node = nodes_[id];
    if (node.kind == Kind::name && node.size == 7 && node.text() == "__all__") ++mentions_of_all_;
    if (node.is_stored) {
      if (node.kind != Kind::name) note_store(id);
      last_stored = id;
    } else if (node.kind == Kind::name || node.kind == Kind::attribute) {
      if (is_sure && !node.is_object && !node.is_conditional) note_name(id);
      if (node.size == 9 && node.text() == "f_globals") note_registry(id);
      if (node.size == 11 && node.text() == "global_enum") summary_.has_dynamic_names = true;
    } else if (node.kind == Kind::subscript) {
      if (nodes_[node.child].size == 7) note_registry(id);
    } else if (node.kind == Kind::call) {
      note_call(id, id == root);
    } else if (node.token == Token::pipe && !state.in_function) {
      note_union(id);
    }
  }
  // The value is worked out before the targets change.
  if (nodes_[root].kind == Kind::assignment) assign(root);
  for (NodeId id = 1; id <= last_stored; ++id) {
    if (nodes_[id].is_stored && nodes_[id].kind == Kind::name) bind(nodes_[id].text());
  }
  if (nodes_[root].kind == Kind::call && evaluator_.last_name(nodes_[root].child) == "exit") {
    const std::string function = evaluator_.qualified(nodes_[root].child);
    if (function == "sys.exit" || function == "exit") flow_.raise();
  }
}

// Binds the targets that are plain names, along with what is known of the value.
void Recorder::assign(NodeId root) {
  NodeId value = nodes_[root].child;
  while (nodes_[value].sibling != 0) value = nodes_[value].sibling;
  const Flow::State& state = flow_.state();
  const bool is_plain = nodes_[root].token == Token::equals;
  const bool is_global = is_module_scope();
  const bool keeps_local = state.in_function && !state.in_branch && nodes_[value].kind != Kind::string;
  if (!is_global && !keeps_local) return;
  const std::optional<Text> text = is_plain ? evaluator_.text_of(value) : std::nullopt;
  const Truth truth = is_plain && is_global ? evaluator_.truth_of(value) : Truth::unknown();
  for (NodeId id = nodes_[root].child; id != value; id = nodes_[id].sibling) {
    if (nodes_[id].kind != Kind::name || (!is_global && !text)) continue;
    const std::string_view name = nodes_[id].text();
    nodes_[id].is_stored = false;
    if (!is_global) {
      bound_anywhere_.add(name);
      count(sizeof(Variable) + text->rest.size());
      variables_.local(name).value = text;
      continue;
    }
    assign_global(name, is_plain ? value : 0, text, truth);
    if (name == "__all__") assign_exports(value, is_plain);
    if (name == "__path__") add_use(UseKind::adds_modules, nodes_[id], std::string(own_prefix));
  }
}

void Recorder::assign_global(std::string_view name, NodeId value, std::optional<Text> text, Truth truth) {
  const Flow::State& state = flow_.state();
  std::vector<Text> items = kept_calls_ != nullptr && !text ? evaluator_.items_of(value) : std::vector<Text>();
  Variable& variable = variables_.global(name);
  const Truth before = variable.truth;
  const bool is_first = variable.bindings == 0;
  bind(name);
  // `try: FLAG` and `except NameError: FLAG = False` give a default that surely applies.
  const bool is_default = is_first && state.handles_missing_name;
  const Truth assigned = is_default          ? Truth::exactly(all_targets)
                         : flow_.is_in_try() ? Truth{0, state.reach.maybe}
                                             : state.reach;
  variable.truth = {(before.surely & ~assigned.maybe) | (truth.surely & assigned.surely),
                    (before.maybe & ~assigned.surely) | (truth.maybe & assigned.maybe)};
  variable.is_constant = nodes_[value].kind == Kind::constant || nodes_[value].kind == Kind::number;
  if (is_first || (!state.in_branch && state.in_try == 0)) {
    count((text ? text->rest.size() : 0) + items.size() * sizeof(Text));
    variable.value = std::move(text);
    variable.items = std::move(items);
  }
}

void Recorder::assign_exports(NodeId value, bool replaces) {
  const Node& list = nodes_[value];
  const bool is_sure = !flow_.state().in_branch && flow_.state().in_try == 0;
  if (replaces) summary_.exports.clear();
  if (!is_sure || (list.kind != Kind::list && list.kind != Kind::tuple)) return;
  bool is_exact = !list.is_partial;
  for (NodeId id = list.child; id != 0; id = nodes_[id].sibling) {
    is_exact &= nodes_.is_plain_string(id);
    count(sizeof(std::string) + nodes_[id].size);
    if (nodes_.is_plain_string(id)) summary_.exports.emplace_back(nodes_[id].text());
  }
  summary_.has_all = true;
  mentions_of_all_ -= is_exact ? 1 : 0;
}

void Recorder::collect_names() {
  std::vector<std::pair<std::string_view, PythonTargets>> names;
  for (const auto& [name, variable] : variables_.globals()) {
    if (variable.bound != 0) names.emplace_back(name, variable.bound);
    summary_.has_dynamic_names |= name == "__getattr__" && !(has_closed_getattr_ && variable.bindings == 1);
    if (name == "__version__" && variable.bindings == 1 && !variable.is_volatile && variable.value &&
        variable.value->start == Text::Start::none)
      summary_.version = variable.value->rest;
  }
  // The order of the source, which unlike the table's is the same everywhere.
  std::ranges::sort(names, {}, [](const auto& entry) { return entry.first.data(); });
  for (const auto& [name, targets] : names) {
    if ((summary_.completes & ~targets) == 0) {
      summary_.names.append(name).append(" ");
    } else {
      summary_.conditional_names.emplace_back(name, targets);
    }
  }
}

void Recorder::finish() {
  const auto add_local = [&](UseKind kind, const LocalUse& use) {
    summary_.uses.push_back(
        {kind, source_.line_of(&use.name.front()), std::string(own_prefix).append(use.name), use.guard});
  };
  std::set<std::string_view> unbound;
  for (const LocalUse& use : local_uses_) {
    if (!has_star_import_ && !bound_anywhere_.may_have(use.name) && unbound.insert(use.name).second)
      add_local(UseKind::load, use);
  }
  // A call matters only if the function imports something, opens a file, changes what imports find or uses such a name.
  std::set<std::string_view> active;
  for (const PythonImport& import : summary_.imports) active.insert(summary_.functions[import.guard.function]);
  for (const PythonRead& read : summary_.reads) active.insert(summary_.functions[read.guard.function]);
  for (const PythonUse& use : summary_.uses) {
    if (use.kind >= UseKind::import_module || use.target.starts_with(own_prefix))
      active.insert(summary_.functions[use.guard.function]);
  }
  // If a method changes what imports find, any call may lead there.
  const bool has_method_hook = std::ranges::any_of(summary_.uses, [](const PythonUse& use) {
    return use.kind >= UseKind::adds_modules && use.guard.function == PythonGuard::other_function;
  });
  const auto matters = [&](std::string_view name) {
    return active.contains(name) || (has_method_hook && variables_.find(name) != nullptr);
  };
  for (PythonUse& use : summary_.uses) {
    const Variable* variable =
        use.is_early ? find_bound(std::string_view(use.target).substr(own_prefix.size())) : nullptr;
    use.is_early = variable != nullptr && variable->is_class && variable->bindings == 1 && !summary_.has_dynamic_names;
  }
  std::erase_if(summary_.uses, [&](const PythonUse& use) {
    if (use.is_early || use.kind > UseKind::subscript || !use.target.starts_with(own_prefix)) return false;
    const std::string_view name = std::string_view(use.target).substr(own_prefix.size());
    return find_bound(name) != nullptr && !(use.kind == UseKind::call && matters(name));
  });
  for (const LocalUse& use : local_uses_) {
    if (use.is_called && matters(use.name)) add_local(UseKind::call, use);
  }
  std::ranges::stable_sort(summary_.uses, {}, &PythonUse::line);
  flow_.finish();
  collect_names();
  summary_.has_exact_exports = summary_.has_all && mentions_of_all_ == 0;
  summary_.has_all |= mentions_of_all_ > 0;
  // Code that is not understood may have removed any of them.
  if (may_shrink_all_) summary_.exports.clear();
}

}  // namespace wheelgate::python
