#pragma once

#include <bitset>
#include <memory_resource>
#include <optional>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "syntax/python/flow.h"
#include "syntax/python/nodes.h"

namespace wheelgate::python {

// A string or a path whose value is known but for its start.
struct Text {
  enum class Start { none, own_folder, package, own_name };
  Start start = Start::none;
  std::string package;
  std::string rest;
};

// What is known of a name at the statement in hand.
struct Variable {
  std::string origin;  // the dotted name that an import bound to it, if nothing else binds it
  std::optional<Text> value;
  std::vector<Text> items;  // if it is a list or tuple
  Truth truth;
  PythonTargets bound = 0;     // where something other than an import may bind it
  PythonTargets imported = 0;  // where an import may
  uint32_t bindings = 0;
  bool is_module = false;  // `import` bound it, and not `from`
  bool is_class = false;
  bool is_volatile = false;  // a function declares it `global`
  bool is_constant = false;  // its truth does not come from the target
};

// A set of names that may err towards yes, and costs far less than a hash table.
class NameFilter {
 public:
  NameFilter() = default;
  NameFilter(std::initializer_list<std::string_view> names) {
    for (const std::string_view name : names) add(name);
  }
  void add(std::string_view name) { bits_[slot(name)] = true; }
  bool may_have(std::string_view name) const { return !name.empty() && bits_[slot(name)]; }

 private:
  static constexpr size_t size = 4096;
  static size_t slot(std::string_view name) {
    const auto byte = [&](size_t at) { return static_cast<size_t>(static_cast<uint8_t>(name[at])); };
    return (byte(0) * 37 + byte(name.size() - 1) * 331 + byte(name.size() / 2) * 5 + name.size() * 1021) % size;
  }
  std::bitset<size> bits_;
};

// The file's global names, and those local names of the current function that hide one or have a known value.
class Variables {
 public:
  using Map = std::pmr::unordered_map<std::string_view, Variable>;

  const Map& globals() const { return globals_; }
  Variable& global(std::string_view name) {
    filter_.add(name);
    return globals_[name];
  }
  Variable& local(std::string_view name) {
    filter_.add(name);
    return locals_[name] = {};
  }
  void hide(std::string_view name) {
    if (find(name) != nullptr) local(name);
  }
  void forget_locals() {
    if (!locals_.empty()) locals_ = Map();
  }

  void note_import(std::string_view name, std::string_view origin) {
    imported_.add(name);
    if (!origin.ends_with(name) || !origin.substr(0, origin.size() - name.size()).ends_with('.')) renamed_.add(name);
  }
  bool may_be_imported(std::string_view name) const { return imported_.may_have(name); }
  bool may_be_renamed(std::string_view name) const { return renamed_.may_have(name); }

  const Variable* find(std::string_view name) const {
    if (!filter_.may_have(name)) return nullptr;
    if (const auto found = locals_.empty() ? locals_.end() : locals_.find(name); found != locals_.end())
      return &found->second;
    const auto found = globals_.find(name);
    return found == globals_.end() ? nullptr : &found->second;
  }

 private:
  NameFilter filter_;
  NameFilter imported_;
  NameFilter renamed_;
  std::pmr::monotonic_buffer_resource memory_;
  Map globals_{&memory_};
  Map locals_;
};

// Works out what can be known of an expression without running anything. See conditions.cpp and values.cpp.
class Evaluator {
 public:
  Evaluator(const Nodes& nodes, const Variables& variables, const Flow& flow)
      : nodes_(nodes), variables_(variables), flow_(flow) {}

  // The dotted name with imports spelled out, as "os.path.join" for `join`. A name that nothing binds stands for
  // itself. Empty for any other expression.
  std::string qualified(NodeId id) const;
  // The last part of that name, or the name of any attribute.
  std::string_view last_name(NodeId id) const;
  bool is(NodeId id, std::string_view dotted) const;

  Truth truth_of(NodeId id, int depth = 0) const;
  std::optional<Text> text_of(NodeId id, int depth = 0) const;
  // The elements of a list or tuple that have a known value, or the expression's own value.
  std::vector<Text> items_of(NodeId id, int depth = 0) const;
  // The known start of a module's name, in the form of PythonUse::target.
  std::string name_prefix(NodeId id) const;
  // The folder of the package that an argument of importlib.resources or pkgutil names.
  std::optional<Text> package_folder(NodeId id, int depth = 0) const;

 private:
  // Long chains of operators make deep trees, which nothing worth knowing needs.
  static constexpr int deepest = 24;

  Truth compare(Token token, NodeId left, NodeId right) const;
  std::optional<Truth> compare_version(Token token, NodeId left, NodeId right) const;
  Truth match_system(NodeId subject, NodeId values, Token token) const;
  std::optional<Text> call_value(NodeId call, int depth) const;
  std::optional<Text> join_arguments(std::optional<Text> path, NodeId first, int depth) const;

  const Nodes& nodes_;
  const Variables& variables_;
  const Flow& flow_;
};

// The value as a path from where it starts. Empty for a path that is absolute or that names the file itself.
std::optional<PythonRead> as_path(const Text& value);

}  // namespace wheelgate::python
