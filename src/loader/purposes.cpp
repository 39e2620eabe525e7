#include "loader/purposes.h"

#include <algorithm>

#include "analysis/bundled.h"
#include "analysis/claims.h"
#include "analysis/extensions.h"
#include "imports/optional_imports.h"

namespace wheelgate {
namespace {

using Kind = std::pair<BinaryFormat, Machine>;

// Empty if any kind may be loaded. An environment or image claims nothing, but runs on one kind: its commonest.
std::set<Kind> loadable_kinds(const Analysis& analysis, const std::vector<Object>& objects) {
  std::set<Kind> kinds;
  for (const Platform& platform : claims_of(analysis)) {
    const std::optional<BinaryFormat> format = platform.model().format;
    for (const Machine machine : platform.machines) {
      if (format) kinds.emplace(*format, machine);
    }
  }
  if (!kinds.empty() || !is_installed(analysis.package) || objects.empty()) return kinds;
  std::map<Kind, int> counts;
  for (const Object& object : objects) ++counts[{object.binary->format(), object.binary->machine}];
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

// `owner` is the analysis of the object's own package.
Purpose purpose_of(const Analysis& owner, const Object& object, const Layout& layout, const PythonHints& hints) {
  const Member& member = *object.node->member;
  if (object.is_program()) {
    const bool is_command = lies_in(object, layout, "bin sbin Scripts Library/bin usr/bin usr/sbin usr/local/bin");
    return {.role = Role::program, .mitigation = only_if(!is_command, Mitigation::not_a_command)};
  }
  if (role_of(owner, member) == Role::module) {
    const bool is_misplaced = owner.package.format == PackageFormat::image && member.site_path.empty();
    return {.role = Role::module,
            .is_foreign = is_for_other_python(owner, *object.binary),
            .mitigation = first_of({only_if(has_fallback(owner, member), Mitigation::has_fallback),
                                    only_if(is_variant(object), Mitigation::other_builds),
                                    only_if(is_misplaced, Mitigation::not_in_site_packages)})};
  }
  const std::string stem = library_stem(object.node->name);
  if (hints.opened_on_import.contains(stem)) return {.is_opened = true};
  const bool is_public = owner.package.conda && lies_in(object, layout, "lib Library/bin") &&
                         !is_opened_by_binary(owner, object.node->name);
  return {.is_opened = hints.opened.contains(stem) || hints.opened_folders.contains(object.node->parent),
          .mitigation = only_if(!is_public, Mitigation::not_loaded)};
}

// A wheel that has a platform for the sake of one library, which its Python code opens, is of no use without it.
void insist_on_only_library(const Analysis& analysis, const std::vector<Object>& objects, const PythonHints& hints,
                            std::vector<Purpose>& purposes) {
  if (analysis.package.format != PackageFormat::wheel || !claims_a_platform(analysis)) return;
  std::vector<size_t> entries;
  for (size_t index = 0; index < objects.size(); ++index) {
    const Purpose& purpose = purposes[index];
    if (objects[index].node->package == &analysis.package && !purpose.is_foreign && !purpose.is_plain_library())
      entries.push_back(index);
  }
  if (entries.size() != 1 || !hints.opened_without_handler.contains(library_stem(objects[entries.front()].node->name)))
    return;
  if (Purpose& only = purposes[entries.front()]; only.mitigation == Mitigation::not_loaded) only.mitigation.reset();
}

}  // namespace

std::vector<Purpose> purposes_of(const Analysis& analysis, const std::vector<Object>& objects, const Layout& layout,
                                 const PythonHints& hints) {
  const std::set<Kind> kinds = loadable_kinds(analysis, objects);
  std::vector<Purpose> purposes;
  for (const Object& object : objects) {
    Purpose& purpose = purposes.emplace_back(Purpose{.is_foreign = true});
    if (!kinds.empty() && !kinds.contains({object.binary->format(), object.binary->machine})) continue;
    const Analysis& owner = analysis.of(*object.node->package);
    purpose = purpose_of(owner, object, layout, hints);
    purpose.mitigation = first_of({if_not_for_users(owner, *object.node->member), purpose.mitigation});
  }
  insist_on_only_library(analysis, objects, hints, purposes);
  return purposes;
}

}  // namespace wheelgate
