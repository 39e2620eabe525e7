#include "loader/roles.h"

#include <algorithm>

#include "base/text.h"
#include "model/module_file.h"

namespace wheelgate {
namespace {

using Kind = std::pair<BinaryFormat, std::string>;  // and the machine

// Empty if any kind may be loaded. An environment or image claims nothing, but runs on one kind: its commonest.
std::set<Kind> loadable_kinds(const std::vector<Object>& objects, const Package& audited) {
  std::set<Kind> kinds;
  for (const Platform& platform : parse_platforms(audited.platforms)) {
    const std::optional<BinaryFormat> format = binary_format_of(platform.os);
    for (const std::string& machine : platform.machines) {
      if (format) kinds.emplace(*format, machine);
    }
  }
  if (!kinds.empty() || !is_installed(audited) || objects.empty()) return kinds;
  std::map<Kind, int> counts;
  for (const Object& object : objects) ++counts[{object.binary->format, object.binary->machine}];
  return {std::ranges::max_element(counts, {}, [](const auto& entry) { return entry.second; })->first};
}

// "MPI.mpich.cpython-312-darwin.so" has a part too many for an import. The package picks among such builds itself.
bool is_variant(const Object& object) { return std::ranges::count(object.node->name, '.') > 2; }

// Whether it lies in one of those folders of the prefix.
bool lies_in(const Object& object, const Layout& layout, std::string_view folders) {
  return std::ranges::any_of(split_words(folders), [&](std::string_view folder) {
    return layout.find(layout.root(), folder).node == object.node->parent;
  });
}

Purpose purpose_of(const Object& object, const Layout& layout, const PythonHints& hints) {
  const Package& package = *object.node->package;
  if (object.is_program()) {
    const bool is_command = lies_in(object, layout, "bin sbin Scripts Library/bin usr/bin usr/sbin usr/local/bin");
    return {Role::program, only_if(!is_command, Mitigation::not_a_command)};
  }
  if (is_extension_module(text("{}/{}", object.node->parent->name, object.node->name), *object.binary)) {
    if (hints.is_optional(module_name(object))) return {Role::module, Mitigation::has_fallback};
    if (is_variant(object)) return {Role::module, Mitigation::other_builds};
    const bool is_stray = package.format == PackageFormat::image && object.node->member->site_path.empty();
    return {Role::module, only_if(is_stray, Mitigation::not_in_site_packages)};
  }
  const std::string stem = library_stem(object.node->name);
  if (hints.opened_on_import.contains(stem)) return {Role::opened};
  const bool is_opened = hints.opened.contains(stem) || hints.opened_folders.contains(object.node->parent);
  const Role role = is_opened ? Role::opened : Role::library;
  if (package.conda && lies_in(object, layout, "lib Library/bin")) return {role};
  return {role, Mitigation::not_loaded};
}

}  // namespace

std::vector<Purpose> purposes_of(const std::vector<Object>& objects, const Layout& layout, const Package& audited,
                                 const PythonHints& hints, const TestData& test_data) {
  const std::set<Kind> kinds = loadable_kinds(objects, audited);
  std::vector<Purpose> purposes;
  for (const Object& object : objects) {
    Purpose& purpose = purposes.emplace_back();
    if (!kinds.empty() && !kinds.contains({object.binary->format, object.binary->machine})) continue;
    purpose = purpose_of(object, layout, hints);
    if (test_data.holds(*object.node->package, *object.node->member)) purpose.mitigation = Mitigation::test_data;
  }
  return purposes;
}

std::string_view module_name(const Object& object) {
  const std::string_view name = object.node->name;
  return name.starts_with("__init__.") ? object.node->parent->name : name.substr(0, name.find('.'));
}

}  // namespace wheelgate
