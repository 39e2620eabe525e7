// Calls and assignments that open files, import by name, or change what names and modules there are.

#include <algorithm>

#include "syntax/python/recorder.h"

namespace wheelgate::python {

void Recorder::note_call(NodeId id, bool is_statement) {
  static const NameFilter known{"append",
                                "insert",
                                "extend",
                                "update",
                                "setdefault",
                                "remove",
                                "addsitedir",
                                "globals",
                                "vars",
                                "locals",
                                "exec",
                                "setattr",
                                "import_module",
                                "__import__",
                                "open",
                                "read_text",
                                "read_bytes",
                                "read_binary",
                                "open_text",
                                "open_binary",
                                "get_data",
                                "write_text",
                                "write_bytes",
                                "listdir",
                                "iterdir",
                                "resource_string",
                                "resource_stream",
                                "_convert_",
                                "mkdir",
                                "makedirs",
                                "exists",
                                "isfile",
                                "isdir",
                                "is_file",
                                "is_dir",
                                "touch",
                                "copy",
                                "copy2",
                                "copyfile",
                                "copytree",
                                "move"};
  const NodeId function = nodes_[id].child;
  const std::string_view name = evaluator_.last_name(function);
  if (kept_calls_ != nullptr && std::ranges::contains(kept_functions_, name)) keep_call(id, name);
  // A helper that is given the module's name, and whose result is not used, can only be there to change the module,
  // unless it is for logging.
  if (is_statement && name != "print" && !name.contains("log") && !name.contains("Log") && !flow_.state().in_function &&
      nodes_.is_name(nodes_.argument(id, 0), "__name__"))
    note_filled(nodes_.argument(id, 0));
  // The same goes for one that is given sys.meta_path or the like.
  if (is_statement && nodes_[nodes_[function].sibling].kind == Kind::attribute)
    note_change(nodes_[function].sibling, 0);
  if (!known.may_have(name)) return;
  const NodeId object = nodes_[function].kind == Kind::attribute ? nodes_[function].child : 0;
  if (is_among(name, {"append", "insert", "extend", "update", "setdefault"})) {
    note_change(object, name == "setdefault" ? nodes_.argument(id, 0) : 0);
  } else if (name == "remove") {
    may_shrink_all_ |= nodes_.is_name(object, "__all__");
  } else if (name == "addsitedir") {
    add_use(UseKind::adds_folder, nodes_[id], "");
  } else if (name == "import_module" || name == "__import__") {
    note_import_call(id);
  } else if (name == "setattr") {
    note_filled(nodes_.argument(id, 0));
  } else if (is_among(name, {"globals", "vars", "locals", "exec", "_convert_"})) {
    note_namespace(id, name);
  } else {
    note_file_access(id, name);
  }
}

// `id` is an attribute, item or tuple that is assigned to.
void Recorder::note_store(NodeId id) {
  const Node& node = nodes_[id];
  if (node.kind == Kind::subscript) return note_change(node.child, nodes_.second_child(id));
  if (node.kind != Kind::attribute || nodes_.is_name(node.child, "self")) return;
  note_change(id, 0);
  if (node.text() == "__class__") note_filled(node.child);
  const bool is_module = nodes_[node.child].kind == Kind::subscript
                             ? evaluator_.is(nodes_[node.child].child, "sys.modules")
                             : is_imported(node.child);
  if (is_module) add_use(UseKind::store, node, std::string(node.text()));
}

bool Recorder::is_imported(NodeId id) const {
  while (nodes_[id].kind == Kind::attribute) id = nodes_[id].child;
  const Variable* variable = nodes_[id].kind == Kind::name ? variables_.find(nodes_[id].text()) : nullptr;
  return variable != nullptr && !variable->origin.empty();
}

// Code that fetches a module from sys.modules, or the globals of a frame, may go on to fill it.
void Recorder::note_registry(NodeId id) {
  const Node& node = nodes_[id];
  if (node.kind == Kind::subscript && !evaluator_.is(node.child, "sys.modules")) return;
  const bool is_only_read =
      node.is_object
          ? !node.is_changed && !is_among(nodes_[id + 1].text(), {"__dict__", "__all__", "update", "setdefault"})
          : node.kind == Kind::attribute && node.is_subscripted && !node.is_changed;
  if (is_only_read) return;
  if (node.kind == Kind::subscript && nodes_.is_name(nodes_.second_child(id), "__name__")) {
    summary_.has_dynamic_names = true;
  } else {
    add_use(UseKind::adds_names, node,
            node.kind == Kind::subscript ? evaluator_.name_prefix(nodes_.second_child(id)) : "");
  }
}

// `object` is replaced or gets an item. `key` is that item's key, if it has one.
void Recorder::note_change(NodeId object, NodeId key) {
  const std::string_view name = evaluator_.last_name(object);
  const Node& node = nodes_[object];
  if (name == "__dict__") return note_filled(node.child);
  if (name == "__all__" && node.kind == Kind::attribute) return add_use(UseKind::store, node, "__all__");
  if (name == "__path__") return add_use(UseKind::adds_modules, node, node.kind == Kind::name ? "__name__." : "");
  if (!is_among(name, {"modules", "path", "meta_path", "path_hooks"})) return;
  if (evaluator_.qualified(object) != "sys." + std::string(name)) return;
  if (name == "path") return add_use(UseKind::adds_folder, node, "");
  const std::string prefix = name == "modules" ? evaluator_.name_prefix(key) : "";
  summary_.has_dynamic_names |= prefix == "__name__";
  add_use(UseKind::adds_modules, node, prefix);
}

// `object` gets attributes whose names are not spelled out.
void Recorder::note_filled(NodeId object) {
  const Node& node = nodes_[object];
  if (nodes_.is_name(object, "__name__")) {
    summary_.has_dynamic_names = true;
    add_use(UseKind::adds_modules, node, "__name__.");
  } else if (is_imported(object)) {
    add_use(UseKind::adds_names, node, evaluator_.qualified(object));
  }
}

void Recorder::note_namespace(NodeId call, std::string_view function) {
  const Node& node = nodes_[call];
  const NodeId argument = nodes_.argument(call, 0);
  if (function == "vars" && argument != 0) {
    if (node.is_changed || (node.is_object && nodes_[call + 1].text() == "update")) note_filled(argument);
    return;
  }
  if (function != "globals" && function != "_convert_" && !is_module_scope()) return;
  const bool is_only_read = node.is_object
                                ? is_among(nodes_[call + 1].text(), {"get", "keys", "items", "values", "copy"})
                                : node.is_subscripted && !node.is_changed;
  const bool is_unpacked = call + 1 < nodes_.end() && nodes_[call + 1].kind == Kind::starred;
  summary_.has_dynamic_names |= !is_only_read && !is_unpacked;
}

void Recorder::note_import_call(NodeId call) {
  const NodeId function = nodes_[call].child;
  const bool is_builtin = evaluator_.is(function, "__import__") && nodes_.argument(call, 1, "level") == 0;
  if (!is_builtin && !evaluator_.is(function, "importlib.import_module")) return;
  const auto name = evaluator_.text_of(nodes_.argument(call, 0, "name"));
  if (!name || name->start != Text::Start::none || name->rest.empty()) return;
  std::string target = name->rest;
  if (target.starts_with('.')) {
    const NodeId anchor = nodes_.argument(call, 1, "package");
    const auto package = evaluator_.text_of(anchor);
    if (package && !target.starts_with("..") &&
        (package->start == Text::Start::none || package->start == Text::Start::own_name)) {
      target = evaluator_.name_prefix(anchor) + target;
    } else if (!nodes_.is_name(anchor, "__package__")) {
      return;
    }
  }
  add_use(UseKind::import_module, nodes_[call], std::move(target));
}

void Recorder::add_read(NodeId call, const std::optional<Text>& path, NodeId mode, bool is_written) {
  std::optional<PythonRead> read = path ? as_path(*path) : std::nullopt;
  if (!read) return;
  read->is_written =
      is_written || (mode != 0 && !(nodes_.is_plain_string(mode) && nodes_[mode].text().starts_with('r')));
  read->line = source_.line_of(nodes_[call].start);
  read->guard = guard_of(nodes_[call]);
  count(sizeof(PythonRead) + read->path.size() + read->package.size());
  summary_.reads.push_back(std::move(*read));
}

void Recorder::note_file_access(NodeId call, std::string_view function) {
  const NodeId callee = nodes_[call].child;
  const std::string dotted = evaluator_.qualified(callee);
  const std::string_view module = std::string_view(dotted).substr(0, dotted.rfind('.'));
  const NodeId first = nodes_.argument(call, 0, "file");
  if (function == "open" && is_among(module, {"open", "io", "codecs", "gzip", "bz2", "lzma", "tokenize"}))
    return add_read(call, evaluator_.text_of(first), nodes_.argument(call, 1, "mode"));
  // Code that asks whether a file is there may go on to fetch or make it.
  if (module == "os.path") return add_read(call, evaluator_.text_of(first), 0, true);
  if (module == "shutil") return add_read(call, evaluator_.text_of(nodes_.argument(call, 1, "dst")), 0, true);
  if (module == "os" && is_among(function, {"listdir", "mkdir", "makedirs"}))
    return add_read(call, evaluator_.text_of(first), 0, function != "listdir");
  if (is_among(module, {"importlib.resources", "importlib_resources", "pkgutil", "pkg_resources"})) {
    if (!is_among(function, {"read_text", "read_binary", "open_text", "open_binary", "get_data", "resource_string",
                             "resource_stream"}))
      return;
    auto path = evaluator_.package_folder(first);
    const auto name = evaluator_.text_of(nodes_.argument(call, 1, "resource"));
    if (!path || !name || name->start != Text::Start::none) return;
    path->rest += "/" + name->rest;
    return add_read(call, path);
  }
  const bool is_written =
      is_among(function, {"write_text", "write_bytes", "touch", "mkdir", "exists", "is_file", "is_dir"});
  if (nodes_[callee].kind != Kind::attribute) return;
  if (!is_written && !is_among(function, {"open", "read_text", "read_bytes", "iterdir"})) return;
  add_read(call, evaluator_.text_of(nodes_[callee].child), function == "open" ? nodes_.argument(call, 0, "mode") : 0,
           is_written);
}

void Recorder::keep_call(NodeId call, std::string_view function) {
  PythonCall kept{std::string(function), source_.line_of(nodes_[call].start), guard_of(nodes_[call])};
  for (NodeId id = nodes_.second_child(call); id != 0; id = nodes_[id].sibling) {
    const bool has_keyword = nodes_[id].kind == Kind::keyword;
    PythonCall::Argument& argument = kept.arguments.emplace_back(std::string(has_keyword ? nodes_[id].text() : ""));
    for (const Text& item : evaluator_.items_of(has_keyword ? nodes_[id].child : id)) {
      const auto path = item.start == Text::Start::own_folder ? as_path(item) : std::nullopt;
      if (path || item.start == Text::Start::none) argument.values.push_back(path ? path->path : item.rest);
      count(sizeof(std::string) + item.rest.size());
    }
  }
  count(sizeof(kept) + kept.arguments.size() * sizeof(PythonCall::Argument));
  kept_calls_->push_back(std::move(kept));
}

}  // namespace wheelgate::python
