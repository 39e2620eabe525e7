// The names that a package claims in site-packages, which all installed packages share.

#include <utility>

#include "analysis/metadata.h"
#include "analysis/test_data.h"
#include "facts/fact.h"
#include "model/module_file.h"

namespace wheelgate {
namespace {

// Where several members make one name, the latest of these wins.
enum class EntryType { file, pth, data, stubs, namespace_package, module, extension, package };
constexpr std::array type_names = {"file", "pth", "data", "stubs", "namespace", "module", "extension", "package"};

struct Entry {
  EntryType type = EntryType::file;
  const Member* member = nullptr;
};

// What Python makes of a file, by its name.
EntryType type_of_file(std::string_view name) {
  const size_t dot = name.find('.');
  if (dot == 0 || dot == std::string_view::npos) return EntryType::file;
  const std::string_view suffix = name.substr(dot);
  if (suffix == ".py" || suffix == ".pyc") return EntryType::module;
  if (suffix == ".pyi") return EntryType::stubs;
  if (suffix.ends_with(".pth") || suffix.ends_with(".start")) return EntryType::pth;
  // A hyphen marks a library that a repair tool bundled, such as libgfortran-040039e1.so.
  const bool is_native = parse_module_file(name).has_value();
  return is_native && !name.substr(0, dot).contains('-') ? EntryType::extension : EntryType::file;
}

// What a file at `inside` makes of the top-level folder that holds it.
EntryType type_of_folder(std::string_view folder, std::string_view inside) {
  const EntryType type = type_of_file(base_name(inside));
  if (type == EntryType::stubs) return type;
  if (type < EntryType::module || folder.ends_with(".libs")) return EntryType::data;
  return inside.starts_with("__init__.") ? EntryType::package : EntryType::namespace_package;
}

std::pair<std::string_view, EntryType> classify(std::string_view site_path) {
  const size_t slash = site_path.find('/');
  const std::string_view top = site_path.substr(0, slash);
  if (slash != std::string_view::npos) return {top, type_of_folder(top, site_path.substr(slash + 1))};
  const EntryType type = type_of_file(top);
  return {type >= EntryType::stubs ? top.substr(0, top.find('.')) : top, type};
}

void top_levels(const Context& context, Sink& sink) {
  std::map<std::string_view, Entry> entries;
  for (const Member& member : context.package.members) {
    if (member.site_path.empty() || member.type == MemberType::directory) continue;
    if (is_package_metadata(context.package, member) || member.site_path.starts_with("__pycache__/")) continue;
    const auto [name, type] = classify(member.site_path);
    Entry& entry = entries[name];
    if (entry.member == nullptr || type > entry.type) entry = {type, &member};
  }
  for (const auto& [name, entry] : entries) {
    sink.add({.text = std::string(name),
              .file = entry.member->path,
              .attributes = {{"type", type_names[std::to_underlying(entry.type)]},
                             {"owner", is_own_name(context.package, name) ? "project" : "other"}}});
  }
}

std::optional<SkipReason> unless_in_site_packages(const Context& context) {
  const auto is_in_site = [](const Member& member) { return !member.site_path.empty(); };
  if (context.package.format == PackageFormat::wheel || std::ranges::any_of(context.package.members, is_in_site)) {
    return std::nullopt;
  }
  return not_applicable("nothing is installed in site-packages");
}

const RegisterFacts top_level_facts{
    {.name = "top-level",
     .summary = "Each name that is installed directly in site-packages, as `import` spells it, apart from metadata. "
                "`type` is package, namespace (a folder of modules with no `__init__`), module, extension, stubs, "
                "data (a folder with no modules), pth (also for a .start file) or file. `owner` is project for the "
                "project's own name, "
                "else other.",
     .attributes = {"type", "owner"},
     .depth = Depth::listing,
     .skip = unless_in_site_packages,
     .of_package = top_levels},
};

}  // namespace
}  // namespace wheelgate
