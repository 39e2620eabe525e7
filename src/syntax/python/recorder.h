#pragma once

#include <span>
#include <string_view>
#include <unordered_set>
#include <vector>

#include "syntax/python/flow.h"
#include "syntax/python/variables.h"
#include "syntax/python_summary.h"

namespace wheelgate::python {

// Takes from each statement what the summary needs. All names point into the source.
class Recorder {
 public:
  Recorder(Source& source, Nodes& nodes, PythonSummary& summary)
      : source_(source), nodes_(nodes), summary_(summary), flow_(source, summary) {}

  // Also collects the calls of these functions.
  void keep_calls(std::span<const std::string_view> functions, std::vector<PythonCall>& calls) {
    kept_functions_ = functions;
    kept_calls_ = &calls;
  }

  Flow& flow() { return flow_; }
  Truth truth_of(NodeId id);

  // Goes through all the nodes. `root` is the statement, if that is an expression or an assignment.
  void evaluate(NodeId root);

  void bind(std::string_view name);
  void bind_class(std::string_view name);
  // For a name that code in the file can load, and that is no attribute of the module.
  void bind_elsewhere(std::string_view name);
  void bind_import(std::string_view name, std::string origin, bool is_module);
  void declare_global(std::string_view name);
  void add_import(PythonImport import, bool is_lazy);
  void postpone_annotations() { annotations_are_evaluated_ = 0; }

  void add_parameter(std::string_view name) {
    parameters_.push_back(name);
    bound_anywhere_.add(name);
  }
  Flow::State enter_function(std::string_view name);
  void leave_definition(const Flow::State& before);
  void return_to_top_level();

  void finish();

 private:
  using UseKind = PythonUse::Kind;

  // recorder.cpp
  bool is_module_scope() const { return !flow_.state().in_function && !flow_.state().in_class; }
  void count(uint64_t bytes);
  PythonGuard guard_of(const Node& node);
  void add_use(UseKind kind, const Node& node, std::string target);
  void note_in_function(const Node& node);
  void note_name(NodeId id);
  const Variable* find_bound(std::string_view name) const;
  void note_union(NodeId id);
  bool is_type(NodeId id, int depth = 0) const;
  void assign(NodeId root);
  void assign_global(std::string_view name, NodeId value, std::optional<Text> text, Truth truth);
  void assign_exports(NodeId value, bool replaces);
  void collect_names();

  // effects.cpp
  void note_call(NodeId id, bool is_statement);
  void note_store(NodeId id);
  bool is_imported(NodeId id) const;
  void note_registry(NodeId id);
  void note_change(NodeId object, NodeId key);
  void note_namespace(NodeId call, std::string_view function);
  void note_filled(NodeId object);
  void note_import_call(NodeId call);
  void note_file_access(NodeId call, std::string_view function);
  void add_read(NodeId call, const std::optional<Text>& path, NodeId mode = 0, bool is_written = false);
  void keep_call(NodeId call, std::string_view function);

  struct LocalUse {
    std::string_view name;
    PythonGuard guard;
    bool is_called = false;
  };

  Source& source_;
  Nodes& nodes_;
  PythonSummary& summary_;
  Flow flow_;
  Variables variables_;
  Evaluator evaluator_{nodes_, variables_, flow_};
  PythonTargets annotations_are_evaluated_ = pythons_before(14);  // PEP 649
  std::vector<std::string_view> parameters_;
  std::vector<LocalUse> local_uses_;
  NameFilter bound_anywhere_;  // in any scope
  bool has_star_import_ = false;
  std::string_view asked_name_;      // the parameter of the module's __getattr__, within that function
  bool has_closed_getattr_ = false;  // it raises for every name but some literal ones
  std::unordered_set<uint64_t> seen_uses_;
  std::unordered_set<std::string_view> class_names_;
  int mentions_of_all_ = 0;  // those that are not literal assignments
  bool may_shrink_all_ = false;
  uint64_t size_ = 0;
  std::span<const std::string_view> kept_functions_;
  std::vector<PythonCall>* kept_calls_ = nullptr;
};

}  // namespace wheelgate::python
