// Paths that two packages both install.

#include "facts/fact.h"
#include "loader/graph.h"

namespace wheelgate {
namespace {

void plan_records(const Probe& /*asked*/, const Knowledge& /*table*/, ScanPlan& plan) {
  plan.texts.push_back({Filter({"**/*.dist-info/RECORD"}, GlobMode::path)});
}

std::optional<SkipReason> unless_among_others(const Context& context) {
  if (!has_install_location(context.package)) return not_applicable("it is not installed among other packages");
  if (context.alongside.empty() && !is_installed(context.package)) {
    return not_applicable("no other package is given with --with");
  }
  return std::nullopt;
}

void add_clash(const std::string& path, const std::string& other, bool is_same, std::string_view owners, Sink& sink) {
  // The parts of a namespace package all bring the same __init__.py.
  if (is_same && base_name(path).starts_with("__init__.")) return;
  sink.add({.text = path,
            .file = path,
            .mitigation = only_if(is_same, Mitigation::same_contents),
            .attributes = {{"other", other}},
            .detail = text("is installed by {} and {}, with {} contents", owners, other,
                           is_same ? "the same" : "different")});
}

void clashes_with_others(const Context& context, Sink& sink) {
  for (const Clash& clash : load_graph(context).installation->layout.clashes()) {
    if (clash.kept->package != &context.package || clash.package == &context.package) continue;
    const Member& own = *clash.kept->member;
    const bool is_same = own.sha256 == clash.member->sha256 && own.link_target == clash.member->link_target;
    add_clash(own.path, clash.package->name.empty() ? clash.package->file : clash.package->name, is_same,
              "this package", sink);
  }
}

// Only one copy is left of each file, but each project's RECORD still has the hash of its own.
void clashes_in_records(const Package& environment, Sink& sink) {
  struct Owner {
    std::string_view project;
    std::string_view hash_and_size;
  };
  std::map<std::string, Owner> owners;
  for (const Member& member : environment.members) {
    if (!member.text || !member.site_path.ends_with(".dist-info/RECORD")) continue;
    const std::string_view dist_info = folder_name(member.site_path);
    if (dist_info.contains('/')) continue;
    const std::string site = member.path.substr(0, member.path.size() - member.site_path.size());
    const std::string_view project = dist_info.substr(0, dist_info.find('-'));
    for (const std::string_view line : split_lines(*member.text)) {
      const size_t hash = line.rfind(",sha256=");
      if (hash == std::string_view::npos || line.starts_with("..") || line.contains("__pycache__")) continue;
      const std::string path = site + replace_all(line.substr(0, hash), "\"", "");
      const auto [first, is_new] = owners.try_emplace(path, project, line.substr(hash));
      if (is_new || first->second.project == project) continue;
      add_clash(path, std::string(project), first->second.hash_and_size == line.substr(hash), first->second.project,
                sink);
    }
  }
}

void file_clashes(const Context& context, Sink& sink) {
  if (!context.alongside.empty()) clashes_with_others(context, sink);
  if (is_installed(context.package)) clashes_in_records(context.package, sink);
}

const RegisterFacts registration{
    {.name = "file-clash",
     .summary = "Each member that the package `other` also installs: one given with --with, or a second wheel of an "
                "environment or image. `harm` is certain if the contents differ, else possible.",
     .type = ValueType::path,
     .attributes = {"harm", "other"},
     .reads = Reads::contents,
     .plan = plan_records,
     .skip = unless_among_others,
     .of_package = file_clashes},
};

}  // namespace

}  // namespace wheelgate
