// Paths that two packages both install.

#include "facts/fact.h"
#include "loader/graph.h"

namespace wheelgate {
namespace {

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

// Only one copy is left of each file, but each distribution's record still has the hash of its own.
void clashes_in_records(const Package& environment, Sink& sink) {
  std::map<std::pair<bool, std::string_view>, std::pair<const Distribution*, std::string_view>> owners;
  for (const Distribution& distribution : environment.distributions) {
    for (const auto& [path, digest] : distribution.files) {
      if (digest.empty() || !path.starts_with(distribution.root) || path.contains("__pycache__")) continue;
      const auto& [first, first_digest] =
          owners.try_emplace({distribution.is_conda, path}, &distribution, digest).first->second;
      if (first->name != distribution.name)
        add_clash(path, distribution.name, first_digest == digest, first->name, sink);
    }
  }
}

void file_clashes(const Context& context, Sink& sink) {
  if (!context.alongside.empty()) clashes_with_others(context, sink);
  if (is_installed(context.package)) clashes_in_records(context.package, sink);
}

const RegisterFacts file_clash_facts{
    {.name = "file-clash",
     .summary =
         "Each member that the package `other` also installs: one given with --with, or a second distribution of an "
         "environment or image. `harm` is certain if the contents differ, else possible.",
     .type = ValueType::path,
     .attributes = {"harm", "other"},
     .reads = Reads::contents,

     .skip = unless_among_others,
     .of_package = file_clashes},
};

}  // namespace

}  // namespace wheelgate
