// What a package says of itself: its metadata, its requirements and the versions that it pins.

#include "facts/declarations.h"

#include <algorithm>

#include "base/text.h"
#include "model/requirement.h"

namespace wheelgate {
namespace {

const Tree& conda_index(const Package& package) {
  static const Tree none;
  return package.conda && package.conda->index.is(Tree::Kind::table) ? package.conda->index : none;
}

// A file of which nothing could be parsed must not pass for one that declares nothing.
std::optional<Excuse> unless_parsed(const Context& context) {
  const Package& package = context.package;
  const bool is_garbled = package.conda ? !conda_index(package) && package.find(conda_index_file) != nullptr
                                        : package.metadata && package.metadata->fields.empty();
  if (is_garbled) return skipped(text("could not parse {}: see invalid-metadata", metadata_file(package)));
  return unless_it_declares(context);
}

void metadata(const Context& context, Sink& sink) {
  const Package& package = context.package;
  const std::string file = metadata_file(package);
  const auto add = [&](const std::string& field, std::string value) {
    sink.add({.text = std::move(value), .file = file, .attributes = {{"field", field}}});
  };
  if (package.metadata) {
    for (const Headers::Field& field : package.metadata->fields) add(field.name, field.value);
  }
  for (const auto& [key, value] : conda_index(package).entries()) {
    for (const Tree& item : one_or_more(value)) {
      if (item && !item.is(Tree::Kind::list) && !item.is(Tree::Kind::table)) add(key, item.scalar());
    }
  }
}

struct Dependency {
  Value value;
  std::optional<std::string> pin;
};

std::vector<Dependency> dependencies(const Context& context) {
  std::vector<Dependency> found;
  const std::string file = metadata_file(context.package);
  const auto add = [&](const auto& parsed, const std::string& marker, const std::string& extra, const auto& pin) {
    found.push_back({{.text = to_string(parsed),
                      .file = file,
                      .attributes = {{"name", parsed.name}, {"marker", marker}, {"extra", extra}}},
                     pin});
  };
  for (const Requirement& one : valid_requirements(metadata_values(context.package, "Requires-Dist"))) {
    add(one, one.marker ? to_string(*one.marker) : "", one.marker ? join(extras_of(*one.marker), ",") : "",
        one.specifiers.pin());
  }
  for (const MatchSpec& spec : conda_depends(context.package)) add(spec, spec.condition, "", spec.pin());
  return found;
}

void requirements(const Context& context, Sink& sink) {
  for (const Dependency& dependency : context.shared<dependencies>()) sink.add(dependency.value);
}

void pins(const Context& context, Sink& sink) {
  for (const auto& [value, pin] : context.shared<dependencies>()) {
    if (pin) sink.add({.text = *pin, .file = value.file, .attributes = value.attributes, .detail = value.text});
  }
}

const RegisterFacts registration{
    {.name = "metadata",
     .summary =
         "The value of each field of METADATA or PKG-INFO, and of each key of a conda package's index.json. "
         "`field` is the name as written, such as Requires-Python or build_number. A list gives a value for each item.",
     .attributes = {"field"},
     .depth = Depth::metadata,
     .excuse = unless_parsed,
     .of_package = metadata},
    {.name = "requirement",
     .summary = "Each valid entry of Requires-Dist or of conda's `depends`, in one spelling: "
                "`foo-bar[a]<2,>=1.0; os_name == \"nt\"`, or `name version build`. `name` is normalised. `marker` and "
                "`extra`, the extra that asks for it, are empty where there is none.",
     .attributes = {"name", "marker", "extra"},
     .depth = Depth::metadata,
     .excuse = unless_parsed,
     .of_package = requirements},
    {.name = "pin",
     .summary = "The version of each requirement that allows exactly one. The attributes are those of `requirement`.",
     .type = ValueType::version,
     .attributes = {"name", "marker", "extra"},
     .depth = Depth::metadata,
     .excuse = unless_parsed,
     .of_package = pins},
};

}  // namespace

std::optional<Excuse> unless_it_declares(const Context& context) {
  const PackageFormat format = context.package.format;
  if (format == PackageFormat::wheel || format == PackageFormat::sdist || format == PackageFormat::conda)
    return std::nullopt;
  return not_applicable("not a wheel, sdist or conda package");
}

std::string metadata_file(const Package& package) {
  if (package.metadata) return package.metadata->file;
  return package.conda ? conda_index_file : "";
}

std::vector<std::string> metadata_values(const Package& package, std::string_view field) {
  return package.metadata ? package.metadata->all(field) : std::vector<std::string>();
}

std::vector<std::string> index_strings(const Package& package, std::string_view key) {
  std::vector<std::string> strings;
  for (const Tree& item : one_or_more(conda_index(package)[key])) {
    if (item.is(Tree::Kind::string)) strings.push_back(item.string());
  }
  return strings;
}

std::vector<MatchSpec> conda_depends(const Package& package, std::string_view key) {
  std::vector<MatchSpec> specs;
  for (const std::string& source : index_strings(package, key)) {
    try {
      specs.push_back(parse_match_spec(source));
    } catch (const Error& error) {
      if (error.kind() == ErrorKind::limit) throw;
      continue;  // the rule invalid-requirement reports it
    }
  }
  return specs;
}

std::optional<MatchSpec> conda_python_bound(const Package& package) {
  for (const MatchSpec& spec : conda_depends(package)) {
    if ((spec.name == "python" || spec.name == "cpython") && !spec.version.empty() && spec.version != "*") return spec;
  }
  return std::nullopt;
}

bool is_noarch_python(const Package& package) {
  return std::ranges::contains(index_strings(package, "noarch"), "python");
}

void Faults::add(std::optional<Mitigation> mitigation, std::string value, std::string detail) const {
  sink.add({.text = std::move(value), .file = file, .mitigation = mitigation, .detail = std::move(detail)});
}

}  // namespace wheelgate
