#include "analysis/uses.h"

#include <algorithm>
#include <set>
#include <unordered_map>

#include "base/effort.h"
#include "model/module_file.h"

namespace wheelgate {
namespace {

std::string_view installed_path(const Member& member) {
  return member.site_path.empty() ? member.path : member.site_path;
}

// "a/b" for a/b.py, a/b.abi3.so and a/b/__init__.py; empty for a file that is no module.
std::string module_path(const Member& member) {
  const std::string_view path = installed_path(member);
  if (!path.ends_with(".py") && !path.ends_with(".pyc") && !parse_module_file(path)) return "";
  const std::string_view stem = base_name(path).substr(0, base_name(path).find('.'));
  return join_path(folder_name(path), stem == "__init__" ? "" : stem);
}

// The path that a search path or an install name leads to from the file at `origin`.
std::string resolved(std::string_view origin, std::string_view written) {
  if (!written.starts_with('$') && !written.starts_with('@'))
    return std::string(written.substr(written.starts_with('/') ? 1 : 0));
  const std::string_view rest = written.substr(std::min(written.find('/'), written.size()));
  return path_from_root(text("{}{}", folder_name(origin), rest));
}

class Uses {
 public:
  Uses(const Package& package, std::unordered_set<const Member*> candidates)
      : package_(package), unused_(std::move(candidates)) {
    for (const Member& member : package.members) {
      if (!unused_.contains(&member)) {
        pending_.push_back(&member);
        continue;
      }
      by_name_[lower(base_name(member.path))].push_back(&member);
      if (std::string path = module_path(member); !path.empty()) by_module_[std::move(path)].push_back(&member);
    }
  }

  std::unordered_set<const Member*> unused() && {
    while (!pending_.empty() && !unused_.empty()) {
      const Member& member = *pending_.back();
      pending_.pop_back();
      if (member.python) follow_python(member, *member.python);
      for (const Binary& binary : member.binaries) follow_libraries(member, binary);
      if (member.text && member.path.ends_with(".dist-info/entry_points.txt")) follow_entry_points(*member.text);
      if (member.type == MemberType::symlink) follow_link(member);
    }
    return std::move(unused_);
  }

 private:
  using Index = std::unordered_map<std::string, std::vector<const Member*>>;

  // Marks the members that are listed under `key` and that `is_meant` accepts.
  void use(const Index& index, const std::string& key, const auto& is_meant) {
    spend(30 + key.size());
    const auto found = index.find(key);
    if (found == index.end()) return;
    for (const Member* member : found->second) {
      spend(20);
      if (unused_.contains(member) && is_meant(*member) && unused_.erase(member) > 0) pending_.push_back(member);
    }
  }

  // Importing a.b.c runs a and a.b too. Returns the module's path.
  std::string use_module(std::string path, std::string_view dotted) {
    for (const std::string_view part : split(dotted, '.')) {
      path = join_path(path, part);
      use(by_module_, path, [](const Member&) { return true; });
    }
    return path;
  }

  // Outside site-packages, absolute imports start from the first folder above the file that is no package.
  std::string_view import_root(const Member& file) const {
    if (!file.site_path.empty()) return "";
    std::string_view folder = folder_name(file.path);
    while (!folder.empty() && package_.find(join_path(folder, "__init__.py")) != nullptr) folder = folder_name(folder);
    return folder;
  }

  void follow_python(const Member& file, const PythonSummary& python) {
    const std::string_view root = import_root(file);
    const auto follow = [&](std::string_view module) {
      std::string_view start = module.starts_with('.') ? installed_path(file) : root;
      for (; module.starts_with('.'); module.remove_prefix(1)) start = folder_name(start);
      return use_module(std::string(start), module);
    };
    for (const PythonImport& import : python.imports) {
      const std::string path = follow(import.module);
      for (const std::string& name : import.names) use_module(path, name);
    }
    // A module of helpers for tests reads test data for its users' tests.
    if (base_name(file.path) == "testing.py") return;
    std::set<std::string_view> words;
    for (const std::string& literal : python.literals) {
      if (literal.contains(' ')) continue;
      if (python.imports_by_name && literal.contains('.') && !literal.contains('/')) follow(literal);
      words.insert_range(split(literal, '/'));
      words.insert_range(split(literal, '.'));
    }
    for (const PythonRead& read : python.reads) words.insert_range(split(read.path, '/'));
    // Each folder on the way from the Python file must be spelled out as well as the name.
    const auto is_spelled = [&](const Member& member) {
      std::string_view folder = folder_name(member.path);
      const auto holds_file = [&] { return folder.empty() || file.path.starts_with(join_path(folder, "") + '/'); };
      while (!holds_file() && words.contains(base_name(folder))) folder = folder_name(folder);
      return holds_file();
    };
    for (const std::string_view word : words)
      use(by_name_, lower(word), [&](const Member& member) { return !member.python && is_spelled(member); });
  }

  void follow_libraries(const Member& file, const Binary& binary) {
    if (binary.libraries.empty()) return;
    std::set<std::string, std::less<>> folders{std::string(folder_name(installed_path(file)))};
    for (const SearchPath& entry : binary.search_paths) folders.insert(resolved(installed_path(file), entry.path));
    for (const Library& library : binary.libraries) {
      use(by_name_, lower(base_name(library.name)), [&](const Member& member) {
        const std::string_view path = installed_path(member);
        // A DLL's folder is not named in the file that needs it.
        return binary.format() == BinaryFormat::pe || folders.contains(folder_name(path)) ||
               resolved(installed_path(file), library.name) == path;
      });
    }
  }

  void follow_link(const Member& link) {
    const std::string target =
        resolved(link.path, link.link_target.starts_with('/') ? link.link_target : "$ORIGIN/" + link.link_target);
    use(by_name_, lower(base_name(target)), [&](const Member& member) { return member.path == target; });
  }

  void follow_entry_points(std::string_view lines) {
    for (std::string_view line : split_lines(lines)) {
      if (!line.contains('=')) continue;
      line.remove_prefix(line.find('=') + 1);
      use_module("", trim(line.substr(0, line.find_first_of(":["))));
    }
  }

  const Package& package_;
  std::unordered_set<const Member*> unused_;
  std::vector<const Member*> pending_;
  Index by_name_;  // in lower case
  Index by_module_;
};

}  // namespace

std::unordered_set<const Member*> unused_among(const Package& package, std::unordered_set<const Member*> candidates) {
  return Uses(package, std::move(candidates)).unused();
}

}  // namespace wheelgate
