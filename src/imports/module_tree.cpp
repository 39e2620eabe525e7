#include "imports/module_tree.h"

#include <algorithm>

#include "analysis/python_modules.h"
#include "base/effort.h"
#include "base/text.h"

namespace wheelgate {
namespace {

// The scanner takes a file with NUL bytes for data, and does not parse it.
const PythonSummary* code_of(const Member& member) {
  static const PythonSummary binary{.fault = PythonFault{1, "the file holds NUL bytes, as UTF-16 text does"},
                                    .has_dynamic_names = true};
  if (member.python) return member.python.get();
  return member.content == Content::data && !member.problem ? &binary : nullptr;
}

}  // namespace

std::string dotted(std::string_view first, std::string_view second) {
  return std::string(first).append(first.empty() || second.empty() ? "" : ".").append(second);
}

std::string Module::name() const {
  std::string reversed;
  for (const Module* outer = this; outer->parent != nullptr; outer = outer->parent)
    reversed.append(outer == this ? "" : ".").append(outer->part.rbegin(), outer->part.rend());
  spend(reversed.size());
  return {reversed.rbegin(), reversed.rend()};
}

std::string_view Module::top_name() const {
  const Module* outer = this;
  while (outer->parent != nullptr && outer->parent->parent != nullptr) outer = outer->parent;
  return outer->part;
}

const Module* Module::child(std::string_view name) const {
  const auto found = children.find(name);
  return found == children.end() ? nullptr : found->second;
}

const Module* Module::regular_package() const {
  const Module* outer = this;
  while (outer != nullptr && outer->kind != Kind::package) outer = outer->parent;
  return outer;
}

ModuleTree::ModuleTree(std::span<const InstalledFile> files) {
  for (const InstalledFile& file : files) {
    paths_.push_back(file.path);
    if (file.member->type != MemberType::directory) add_file(file);
  }
  std::ranges::sort(paths_);
}

Module& ModuleTree::add(Module& parent, std::string_view part, const InstalledFile& file) {
  Module*& child = parent.children[part];
  if (child == nullptr) {
    spend_on_bytes(sizeof(Module));
    child = &modules_.emplace_back(Module{.part = part, .parent = &parent, .file = &file, .index = modules_.size()});
  }
  return *child;
}

void ModuleTree::add_file(const InstalledFile& file) {
  Module* folder = &modules_.front();
  std::string_view name = file.path;
  for (size_t slash = 0; (slash = name.find('/')) != std::string_view::npos; name.remove_prefix(slash + 1)) {
    const std::string_view part = name.substr(0, slash);
    if (part.contains('.') || part == "__pycache__") return;
    folder = &add(*folder, part, file);
  }
  const std::string_view stem = name.substr(0, name.find('.'));
  const std::string_view suffix = name.substr(stem.size());
  // A link with no suffix may lead to a folder, about whose contents nothing is known.
  const bool is_link = suffix.empty() && file.member->type == MemberType::symlink;
  if (stem.empty() || (suffix != ".py" && !is_compiled_module(suffix) && !is_link)) return;
  const bool is_init = stem == "__init__" && folder->parent != nullptr;
  Module& module = is_init ? *folder : add(*folder, stem, file);
  const Module::Kind kind = is_init           ? Module::Kind::package
                            : suffix == ".py" ? Module::Kind::source
                                              : Module::Kind::compiled;
  // Python takes an extension module before source, and source before bytecode.
  const auto rank = [](std::string_view path) { return path.ends_with(".pyc") ? 0 : path.ends_with(".py") ? 1 : 2; };
  const bool is_rival = module.kind != Module::Kind::folder && is_init == (module.kind == Module::Kind::package);
  if (is_rival ? rank(file.path) <= rank(module.file->path) : kind < module.kind) return;
  module.kind = kind;
  module.file = &file;
  module.code = suffix == ".py" ? code_of(*file.member) : nullptr;
}

ModuleTree::Found ModuleTree::find(std::string_view dotted_name) const {
  Found found{&root(), dotted_name};
  while (!found.rest.empty() && found.module->has_submodules()) {
    const std::string_view part = found.missing_part();
    const bool is_init = part == "__init__" && found.module->kind == Module::Kind::package;
    const Module* child = is_init ? found.module : found.module->child(part);
    if (child == nullptr) break;
    found = {child, found.rest.substr(std::min(part.size() + 1, found.rest.size()))};
  }
  return found;
}

bool ModuleTree::has_prefix(std::string_view prefix) const {
  const auto found = std::ranges::lower_bound(paths_, prefix);
  return found != paths_.end() && found->starts_with(prefix);
}

bool ModuleTree::has_path(std::string_view path) const {
  return std::ranges::binary_search(paths_, path) || has_prefix(text("{}/", path));
}

std::string_view ModuleTree::in_other_case(std::string_view path) const {
  spend(2 * paths_.size());
  const std::string wanted = lower(path);
  for (const std::string_view other : paths_) {
    const bool may_fit = other.size() == path.size() || (other.size() > path.size() && other[path.size()] == '/');
    if (may_fit && lower(other.substr(0, path.size())) == wanted) return other.substr(0, path.size());
  }
  return "";
}

std::string absolute_name(const Module& importer, std::string_view written) {
  constexpr std::string_view own_name = "__name__";
  if (written.starts_with(own_name)) return importer.name().append(written.substr(own_name.size()));
  if (!written.starts_with('.')) return std::string(written);
  const Module* package = importer.kind == Module::Kind::package ? &importer : importer.parent;
  for (written.remove_prefix(1); written.starts_with('.') && package->parent != nullptr; written.remove_prefix(1))
    package = package->parent;
  return package->parent == nullptr ? "" : dotted(package->name(), written);
}

}  // namespace wheelgate
