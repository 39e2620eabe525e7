#include "analysis/distributions.h"
#include "base/hash.h"
#include "facts/applicability.h"
#include "facts/release.h"
#include "loader/graph.h"
#include "model/name.h"

namespace wheelgate {
namespace {

// Repair tools rewrite search paths and strip symbols, so the bytes of two copies of one build may differ.
std::string build_of(const Binary& binary) {
  std::vector<std::string> parts{std::to_string(binary.exports.size())};
  for (const Section& section : binary.sections) {
    if (section.role == Section::Role::code) parts.push_back(std::to_string(section.size));
  }
  for (const Library& library : binary.libraries) parts.push_back(library.name);
  return to_hex(sha256(join(parts, " "))).substr(0, 16);
}

void loaded_libraries(const Context& context, Sink& sink) {
  const LoadGraph& graph = load_graph(context);
  const Installation& installation = *graph.installation;
  std::set<int> seen;
  each_link(graph, [&](int user, const Library& library, const Link& link) {
    if (link.target < 0 || !graph.is_loaded_by_python[user] || !installation.is_own(link.target)) return;
    const Object& object = installation.objects()[link.target];
    // A library that is named by its path is known by that path.
    if ((library.name.contains('/') && !library.name.starts_with("@rpath/")) || !seen.insert(link.target).second)
      return;
    const Distribution* owner = owner_of(context, object.path());
    sink.add({.text = installation.layout.key(library.name),
              .file = object.path(),
              .attributes = {{"build", build_of(*object.binary)},
                             {"machine", std::string(to_string(object.binary->machine))},
                             {"project", owner != nullptr ? owner->name : context.package.name}}});
  });
}

std::optional<SkipReason> soname_clashes(const ReleaseContext& set, Sink& sink) {
  std::map<std::tuple<std::string_view, std::string_view, std::string>, std::vector<const Value*>> copies;
  for (const ReleasePackage& package : set.packages) {
    // Each environment is a set of its own, and wheels meet only those for the same system.
    const std::string company = package.identity.format == PackageFormat::wheel
                                    ? join(systems_of(package.identity.platforms), " ")
                                    : package.identity.file;
    for (const Value& value : package.values("loaded-library"))
      copies[{value.text, value.attribute("machine"), company}].push_back(&value);
  }
  for (const auto& [key, values] : copies) {
    const Value& first = *values.front();
    const auto other = std::ranges::find_if(values, [&](const Value* value) {
      return value->attribute("build") != first.attribute("build") && !value->attribute("project").empty() &&
             normalize_name(value->attribute("project")) != normalize_name(first.attribute("project"));
    });
    if (other == values.end() || first.attribute("project").empty()) continue;
    sink.add({.text = first.text,
              .detail = text("{} and {} each load a different library by this name", first.attribute("project"),
                             (*other)->attribute("project")),
              .notes = {first.file, (*other)->file}});
  }
  return std::nullopt;
}

const RegisterFacts soname_clash_facts{
    {.name = "loaded-library",
     .summary = "The name by which each of the package's own libraries is found when Python loads it. `build` is the "
                "same for copies of one build, and `project` says whose it is.",
     .attributes = {"build", "machine", "project"},
     .reads = Reads::loading,
     .skip = unless_something_loads,
     .of_package = loaded_libraries},
    {.name = "soname-clash",
     .summary = "Each name under which two projects among the inputs, or in one environment, load different libraries.",
     .uses = {"loaded-library"},
     .spans_projects = true,
     .of_release = soname_clashes},
};

}  // namespace

}  // namespace wheelgate
