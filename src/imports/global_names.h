#pragma once

#include <set>
#include <unordered_map>
#include <unordered_set>

#include "imports/module_tree.h"
#include "knowledge/python.h"

namespace wheelgate {

// Which attributes each module has once it is imported. Every doubt counts for the name's being there.
class GlobalNames {
 public:
  GlobalNames(const ModuleTree& tree, const PythonModulesTable& standard);

  // The targets on which the module may have the attribute. A submodule counts as one.
  PythonTargets may_have(const Module& module, std::string_view name);
  // Whether the module's own code binds the name, which then may hide a submodule.
  bool binds(const Module& module, std::string_view name);

  // Whether some code assigns to an attribute of this name in another module.
  bool is_stored(std::string_view name) const { return stored_.contains(name); }

  // Where a name is defined, past any imports that hand it on. The module is null if that is outside the tree.
  struct Definition {
    const Module* module = nullptr;
    std::string name;
  };
  Definition definition_of(const Module& module, std::string_view name) const;
  // The same for a dotted name that starts with a module.
  Definition definition_of(std::string_view dotted_name) const;

 private:
  struct Table {
    std::unordered_map<std::string_view, PythonTargets> names;
    PythonTargets open = 0;         // where it may have any name
    bool calls_other_code = false;  // a decorator from another project may add to __all__
    bool is_complete = false;
  };

  const Table& table_of(const Module& module, int depth = 0);
  void add_import(const Module& module, const PythonImport& import, Table& table, int depth);
  void add_star(const Module& source, PythonTargets targets, Table& table, int depth);
  void add_call(const Module& module, const PythonUse& call, Table& table) const;

  const ModuleTree& tree_;
  const PythonModulesTable& standard_;
  std::unordered_set<std::string_view> stored_;  // attributes that some module assigns to in another
  std::set<std::string> filled_;                 // modules that other code adds names to
  std::unordered_map<const Module*, Table> tables_;
};

}  // namespace wheelgate
