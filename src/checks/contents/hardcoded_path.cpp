// Paths of the build machine that a package hands on to its users.

#include "analysis/claims.h"
#include "analysis/metadata.h"
#include "analysis/roles.h"
#include "analysis/test_data.h"
#include "facts/applicability.h"
#include "knowledge/contents.h"
#include "syntax/path_mentions.h"

namespace wheelgate {
namespace {

std::vector<PathMention> mentions_in(const Package& package, const Member& member) {
  // In a wheel, that is a finding of broken-shebang.
  if (!member.head.empty() && !package.wheel && is_command(package, member)) return paths_in_shebang(member.head);
  if (!member.text) return {};
  if (member.path.ends_with(".cmake")) return paths_in_cmake(*member.text);
  if (member.path.ends_with(".pc")) return paths_in_pkg_config(*member.text);
  if (member.path.ends_with(".la")) return paths_in_libtool(*member.text);
  if (member.site_path.ends_with(".pth") && !member.site_path.contains('/')) return paths_in_pth(*member.text);
  return {};
}

// A tree that was staged with DESTDIR is unpacked at the root, so the paths of its own members are right.
bool is_staged_at(const Package& package, std::string_view path) {
  if (package.format != PackageFormat::archive && package.format != PackageFormat::tree) return false;
  if (path.ends_with('/')) path.remove_suffix(1);
  const std::string folder = std::string(path.substr(1)) + "/";
  const auto inside = std::ranges::lower_bound(package.members, folder, {}, &Member::path);
  return package.find(path.substr(1)) != nullptr ||
         (inside != package.members.end() && inside->path.starts_with(folder));
}

bool is_portable(const Context& context, const Member& member, const PathMention& mention) {
  const auto& spared = context.table<ContentsTable>().build_path;
  const auto placeholder = prefix_placeholders(context).find(member.path);
  if (placeholder != prefix_placeholders(context).end() &&
      mention.path.starts_with(replace_all(placeholder->second.text, "\\", "/")))
    return true;
  return find_match(mention.setting == "#!" ? spared.system_interpreters : spared.system_paths, mention.path) !=
             nullptr ||
         is_staged_at(context.package, mention.path);
}

// Only in a conda environment do builds find a package's .pc and .la files without being told how to read them.
// On Windows, pkg-config and pkgconf by default replace the prefix with the place where they find the file.
bool is_prefix_believed(const Context& context, const Member& member) {
  return context.package.format == PackageFormat::conda &&
         !(claims_os(context, Os::windows) && member.path.ends_with(".pc"));
}

void build_paths(const Context& context, const Member& member, Sink& sink) {
  const std::vector<PathMention> mentions = mentions_in(context.package, member);
  if (mentions.empty() || is_test_data(context, member)) return;
  if (find_match(context.table<ContentsTable>().build_path.spared_files, member.path) != nullptr) return;
  std::set<std::pair<std::string_view, bool>> seen;
  for (const PathMention& mention : mentions) {
    const bool is_passed = mention.use == PathMention::Use::passed ||
                           (mention.use == PathMention::Use::prefix && is_prefix_believed(context, member));
    if (is_portable(context, member, mention) || !seen.emplace(mention.path, is_passed).second) continue;
    sink.add({.text = mention.path,
              .attributes = {{"setting", mention.setting},
                             {"number", std::to_string(mention.line)},
                             {"reaches", is_passed ? "all" : "some"}},
              .detail = text("{}, line {}", mention.setting, mention.line)});
  }
}

void plan_build_paths(const Probe& /*asked*/, const Knowledge& /*table*/, ScanPlan& plan) {
  plan.texts.push_back({.files = Filter({"**/*.{cmake,pc,la,pth}"}, GlobMode::path)});
}

std::optional<SkipReason> unless_built(const Context& context) {
  using enum PackageFormat;
  return unless_format(context, {wheel, conda, archive, tree});
}

const RegisterFacts hardcoded_path_facts{
    {.name = "build-path",
     .summary = "Each absolute path that an installed CMake, .pc, .la or .pth file, or a command's `#!` line outside a "
                "wheel, depends "
                "on. `setting` is the property, variable or field, and `number` its line. `reaches` is all if every "
                "build that uses the target or library is handed the path, else some.",
     .attributes = {"setting", "number", "reaches"},
     .reads = Reads::contents,
     .plan = plan_build_paths,
     .skip = unless_built,
     .of_file = build_paths},
};

}  // namespace

}  // namespace wheelgate
