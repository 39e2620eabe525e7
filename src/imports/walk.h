#pragma once

// Imports a package on paper, for all targets at once, and notes what fails.
//
// The walk does what users do, the most common first: it imports each top-level name, then runs each command, then
// imports each module that nothing else imports, and last enters each function. It runs a module's statements in order
// and follows each import at once, as Python does. A set of targets goes along, which each guard narrows, and a module
// runs only for the targets that it has not yet run for. So a fault is first met on its most serious path, and that
// path gives its severity and its chain of imports. With Requires-Python >=3.9 and
//
//     demo/__init__.py   from . import config
//     demo/config.py     try: import tomllib
//                        except ImportError: import tomli
//
// `demo` and `demo.config` run for 3.9 and later. `import tomllib` fails for 3.9 and 3.10, which is caught, so the
// handler runs for just those two. If no requirement provides tomli there, `import demo` fails on 3.9 and 3.10.
//
// Order matters for one more reason. Once code has run that changes sys.path, sys.modules or __path__, nothing is said
// about the modules that it could supply; an import that came before is still judged.

#include <map>
#include <set>
#include <tuple>

#include "imports/fault.h"
#include "imports/global_names.h"
#include "imports/requirements.h"

namespace wheelgate {

// The packages and modules that users are meant to import: those at the top, and those within a namespace package that
// the project is named after, as google-auth is after google.auth.
std::vector<const Module*> top_level_modules(const ModuleTree& tree, std::string_view project);

// The modules of the tree that one import statement loads, outermost first.
std::vector<const Module*> modules_loaded_by(const ModuleTree& tree, std::string_view module,
                                             std::span<const std::string> names);

class ImportWalk {
 public:
  ImportWalk(const PythonInstallation& installation, const ModuleTree& tree, const PythonModulesTable& standard,
             const ImportNamesTable& import_names);

  std::vector<ImportFault> find_faults() &&;

 private:
  using Kind = ImportFault::Kind;

  enum class Stage { top_level, command, other_module, function };
  // How the code in hand came to run.
  struct Path {
    Stage stage = Stage::top_level;
    PythonTargets targets = 0;  // none, if it is run only to see what it changes
    // It runs only under a condition or with an optional dependency, so only the package's own gaps count.
    bool is_optional = false;
    bool is_deferred = false;  // a function imports it, which is how packages put off their optional dependencies
  };
  // One run of a module's top level or of one of its functions.
  struct Frame {
    const Module& module;
    Path path;
    std::map<uint32_t, PythonTargets> failed;  // by `try`
  };
  // One statement of a frame.
  struct Step {
    Frame& frame;
    const PythonGuard& guard;
    uint32_t line = 0;
    PythonTargets targets = 0;  // where it surely runs
    bool is_undecided = false;  // `targets` is only where it may run
  };
  struct Progress {
    PythonTargets ran = 0;
    PythonTargets ran_as_optional = 0;
    bool was_entered = false;
    bool is_imported = false;  // some statement in the package names it
    bool imports_own_modules = false;
    std::set<std::pair<uint32_t, bool>> called;
  };

  // walk.cpp
  void survey();
  void start(std::string trigger, const Module& module, Path path);
  void run_entry_point(const EntryTarget& entry);
  bool is_for_users(const Module& module) const;
  PythonTargets targets_within(const Module& module) const;
  void run_module(const Module& module, Path path);
  void run_function(const Module& module, std::string_view name, Path path);
  void run_steps(Frame frame, std::optional<uint32_t> function);
  void follow(const Step& step, const Module& module);
  void add_hook(const Module& module, const PythonUse& use);
  bool may_be_supplied(std::string_view module) const;
  void report(const Step& step, ImportFault fault, bool stops_try = false);

  // steps.cpp
  void check_source(Frame& frame);
  void run_import(const Step& step, std::string_view written, std::span<const std::string> names);
  void check_undecided(const Step& step, const std::string& name, ModuleTree::Found found);
  void check_missing(const Step& step, const std::string& name, ModuleTree::Found found);
  void check_imported_name(const Step& step, const Module& source, const std::string& name);
  void run_use(const Step& step, const PythonUse& use);
  void report_early(const Step& step, const std::string& name);
  void check_attributes(const Step& step, const std::string& name);
  void check_read(const Step& step, const PythonRead& read);
  std::string path_of(const Module& module, const PythonRead& read) const;
  bool is_unbuilt(const Step& step, const Module& package, std::string_view part) const;
  bool may_be_generated(const Module& package, std::string_view part) const;

  // outside.cpp
  bool check_standard(const Step& step, std::string_view name, bool is_import);
  void report_too_new(const Step& step, std::string subject, int since, bool stops_try = false);
  bool is_overlooked_import(const Step& step, std::string_view top) const;
  void check_requirement(const Step& step, std::string_view top);
  bool is_integration(const Step& step, std::string_view top, bool is_certain) const;

  const PythonInstallation& installation_;
  const ModuleTree& tree_;
  const PythonModulesTable& standard_;
  const ImportNamesTable& import_names_;
  GlobalNames names_;
  RequiredModules required_;

  std::vector<Progress> progress_;                       // by Module::index
  std::set<std::string, std::less<>> optional_imports_;  // top-level names that the package imports with a guard
  std::set<std::string> written_paths_;
  std::set<std::string, std::less<>> supplied_prefixes_;
  std::set<std::string_view> hooked_tops_;  // they have run code that may supply a module of any name
  bool has_extensions_ = false;
  bool has_other_folders_ = false;  // sys.path has been changed
  bool changes_builtins_ = false;   // so any name may be defined

  std::string trigger_;
  const Module* first_module_ = nullptr;
  struct Call {
    const Module* from;
    uint32_t line;
    const Module* to;
  };
  std::vector<Call> stack_;
  std::vector<ImportFault> faults_;
  std::map<std::tuple<Kind, const Module*, std::string>, size_t> known_faults_;
};

}  // namespace wheelgate
