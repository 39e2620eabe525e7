#include "checks/source/listing.h"

namespace wheelgate {
namespace {

Paths stable_files(const ReleasePackage& package) {
  Paths files;
  for (const std::string& path : files_of(package)) files.insert(stable_path(path, package.identity));
  return files;
}

void add_lost_folders(const ReleaseContext& release, const Paths& before, const Paths& after, Sink& sink) {
  std::set<std::string_view> new_names;
  std::set<std::string_view> grown;  // the folders that have a new subfolder
  for (const std::string& path : after) {
    if (before.contains(path)) continue;
    new_names.insert(base_name(path));
    const std::string_view folder = absent_folder(path, before);
    if (!folder.empty()) grown.insert(folder_name(folder_name(folder)));
  }
  struct Count {
    size_t files = 0;
    size_t moved = 0;
  };
  std::map<std::string_view, Count> lost;
  for (const std::string& path : before) {
    const std::string_view folder = after.contains(path) ? "" : absent_folder(path, after);
    if (folder.empty() || !is_payload(release, path)) continue;
    ++lost[folder].files;
    lost[folder].moved += new_names.contains(base_name(path)) ? 1 : 0;
  }
  for (const auto& [folder, count] : lost) {
    const std::string_view name = folder_name(folder);
    // A folder that is named after a version or a hash gives way to another.
    const bool is_replaced = std::ranges::any_of(base_name(name), is_digit) && grown.contains(folder_name(name));
    if (2 * count.moved > count.files || is_replaced || has_prefix(after, text("{}.", name))) continue;
    sink.add({.text = std::string(folder), .detail = text("had {}", count_of(count.files, "file"))});
  }
}

std::optional<SkipReason> lost_folders(const ChangeContext& change, Sink& sink) {
  for (const auto& [before, after] : change.pairs) {
    // Each system has its own layout.
    if (systems_of(before->identity.platforms) != systems_of(after->identity.platforms) && change.pairs.size() > 1)
      continue;
    add_lost_folders(change.after, stable_files(*before), stable_files(*after), sink);
  }
  return std::nullopt;
}

const RegisterFacts lost_folder_facts{
    {.name = "lost-folder",
     .summary = "For `diff`: each folder of modules or data that the old package has and the new one lacks, unless its "
                "files have moved.",
     .type = ValueType::path,
     .uses = {"path"},
     .of_change = lost_folders},
};

}  // namespace
}  // namespace wheelgate
