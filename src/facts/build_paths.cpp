// Paths of the build machine that a package hands on to its users.

#include <algorithm>
#include <set>

#include "base/text.h"
#include "facts/contents.h"
#include "facts/path_mentions.h"
#include "loader/layout.h"

namespace wheelgate {
namespace {

struct Exemptions {
  std::vector<Pattern> files;
  std::vector<Pattern> paths;
  std::vector<Pattern> interpreters;
  // By member: the prefix that conda replaces in it on installation.
  std::map<std::string_view, std::string> placeholders;
};

Exemptions exemptions_of(const Context& context) {
  const Tree& table = context.table("contents")["build-path"];
  Exemptions exemptions{.files = patterns_of(table["spared-files"], GlobMode::path),
                        .paths = patterns_of(table["system-paths"]),
                        .interpreters = patterns_of(table["system-interpreters"])};
  for (const auto& [path, placeholder] : prefix_placeholders(context.package)) {
    exemptions.placeholders[path] = replace_all(placeholder, "\\", "/");
  }
  return exemptions;
}

std::vector<PathMention> mentions_in(const Package& package, const Member& member) {
  if (!member.head.empty() && is_command(package, member)) return paths_in_shebang(member.head);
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
  const Exemptions& exemptions = context.shared<exemptions_of>();
  const auto placeholder = exemptions.placeholders.find(member.path);
  if (placeholder != exemptions.placeholders.end() && mention.path.starts_with(placeholder->second)) return true;
  return find_match(mention.setting == "#!" ? exemptions.interpreters : exemptions.paths, mention.path) != nullptr ||
         is_staged_at(context.package, mention.path);
}

// Only in a conda environment do builds find a package's .pc and .la files without being told how to read them.
// On Windows, pkg-config and pkgconf by default replace the prefix with the place where they find the file.
bool is_prefix_believed(const Package& package, const Member& member) {
  const bool is_for_windows =
      std::ranges::any_of(package.platforms, [](const std::string& platform) { return platform.starts_with("win"); });
  return package.format == PackageFormat::conda && !(is_for_windows && member.path.ends_with(".pc"));
}

void build_paths(const Context& context, const Member& member, Sink& sink) {
  const std::vector<PathMention> mentions = mentions_in(context.package, member);
  if (mentions.empty() || is_test_data(context, member)) return;
  if (find_match(context.shared<exemptions_of>().files, member.path) != nullptr) return;
  std::set<std::pair<std::string_view, bool>> seen;
  for (const PathMention& mention : mentions) {
    const bool is_passed = mention.use == PathMention::Use::passed ||
                           (mention.use == PathMention::Use::prefix && is_prefix_believed(context.package, member));
    if (is_portable(context, member, mention) || !seen.emplace(mention.path, is_passed).second) continue;
    sink.add({.text = mention.path,
              .attributes = {{"setting", mention.setting},
                             {"number", std::to_string(mention.line)},
                             {"reaches", is_passed ? "all" : "some"}},
              .detail = text("{}, line {}", mention.setting, mention.line)});
  }
}

void plan_build_paths(const Probe& /*asked*/, const Tables& /*table*/, ScanPlan& plan) {
  plan.texts.push_back({.files = Filter({"**/*.{cmake,pc,la,pth}"}, GlobMode::path)});
}

std::optional<Excuse> unless_built(const Context& context) {
  using enum PackageFormat;
  return unless_format(context, {wheel, conda, archive, tree});
}

const RegisterFacts registration{
    {.name = "build-path",
     .summary = "Each absolute path that an installed CMake, .pc, .la or .pth file, or a command's `#!` line, depends "
                "on. `setting` is the property, variable or field, and `number` its line. `reaches` is all if every "
                "build that uses the target or library is handed the path, else some.",
     .attributes = {"setting", "number", "reaches"},
     .reads = Reads::contents,
     .plan = plan_build_paths,
     .excuse = unless_built,
     .of_file = build_paths},
};

}  // namespace
}  // namespace wheelgate
