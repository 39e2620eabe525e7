#pragma once

#include <deque>
#include <map>
#include <span>
#include <string>
#include <string_view>

#include "imports/installation.h"

namespace wheelgate {

struct Module {
  // In the order in which Python prefers them, the last first. A `folder` has no __init__, and is a namespace package.
  enum class Kind { folder, source, compiled, package };

  std::string_view part;  // the last part of its name
  Module* parent = nullptr;
  std::map<std::string_view, Module*> children;
  Kind kind = Kind::folder;
  const InstalledFile* file = nullptr;  // for a folder, one of the files in it
  // Null for a folder, and for a module whose code cannot be read, such as an extension module.
  const PythonSummary* code = nullptr;
  size_t index = 0;  // its place among all modules

  std::string name() const;
  std::string_view top_name() const;
  const Module* child(std::string_view name) const;
  bool is_opaque() const { return kind != Kind::folder && code == nullptr; }
  bool is_audited() const { return file != nullptr && file->owner == InstalledFile::Owner::audited; }
  bool has_submodules() const { return kind == Kind::folder || kind == Kind::package; }
  // The innermost package, itself included, that has an __init__. Other projects can add to any folder outside one.
  const Module* regular_package() const;
};

// What Python's path finder would find among the installed files. Letter case counts on every system (PEP 235).
class ModuleTree {
 public:
  // The files must outlive the tree.
  explicit ModuleTree(std::span<const InstalledFile> files);

  const Module& root() const { return modules_.front(); }
  const std::deque<Module>& all() const { return modules_; }

  // The longest start of a dotted name that is a module, and the rest of the name.
  struct Found {
    const Module* module = nullptr;  // the root if not even the first part is there
    std::string_view rest;

    std::string_view missing_part() const { return rest.substr(0, rest.find('.')); }
  };
  Found find(std::string_view dotted) const;

  // Whether a file or folder has this path, or starts with it.
  bool has_path(std::string_view path) const;
  bool has_prefix(std::string_view prefix) const;
  // A path that differs only in letter case; empty if there is none.
  std::string_view in_other_case(std::string_view path) const;

 private:
  Module& add(Module& parent, std::string_view part, const InstalledFile& file);
  void add_file(const InstalledFile& file);

  std::deque<Module> modules_{1};
  std::vector<std::string_view> paths_;  // sorted
};

// The full name of what `importer` calls `written`, which may start with dots or with "__name__". Empty if the dots
// lead above the top-level package.
std::string absolute_name(const Module& importer, std::string_view written);

inline std::string_view first_part(std::string_view name) { return name.substr(0, name.find('.')); }

// "a" and "b" give "a.b"; an empty side adds no dot.
std::string dotted(std::string_view first, std::string_view second);

}  // namespace wheelgate
