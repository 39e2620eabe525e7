// What a package says of itself: its metadata, its requirements and the versions that it pins.

#include "analysis/metadata.h"
#include "facts/applicability.h"

namespace wheelgate {
namespace {

// A file of which nothing could be parsed must not pass for one that declares nothing.
std::optional<SkipReason> unless_parsed(const Context& context) {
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

struct PinnedValue {
  Value value;
  std::optional<std::string> pin;
};

std::vector<PinnedValue> dependencies(const Context& context) {
  std::vector<PinnedValue> found;
  const std::string file = metadata_file(context.package);
  const auto add = [&](const auto& parsed, const std::string& marker, const std::string& extra, const auto& pin) {
    found.push_back({{.text = to_string(parsed),
                      .file = file,
                      .attributes = {{"name", parsed.name}, {"marker", marker}, {"extra", extra}}},
                     pin});
  };
  for (const Requirement& one : declared_by(context).requirements) {
    add(one, one.marker ? to_string(*one.marker) : "", one.marker ? join(extras_of(*one.marker), ",") : "",
        one.specifiers.pin());
  }
  for (const MatchSpec& spec : declared_by(context).depends) add(spec, spec.condition, "", spec.pin());
  return found;
}

void requirements(const Context& context, Sink& sink) {
  for (const PinnedValue& dependency : context.shared<dependencies>()) sink.add(dependency.value);
}

void pins(const Context& context, Sink& sink) {
  for (const auto& [value, pin] : context.shared<dependencies>()) {
    if (pin) sink.add({.text = *pin, .file = value.file, .attributes = value.attributes, .detail = value.text});
  }
}

const RegisterFacts declarations_facts{
    {.name = "metadata",
     .summary =
         "The value of each field of METADATA or PKG-INFO, and of each key of a conda package's index.json. "
         "`field` is the name as written, such as Requires-Python or build_number. A list gives a value for each item.",
     .attributes = {"field"},
     .depth = Depth::metadata,
     .skip = unless_parsed,
     .of_package = metadata},
    {.name = "requirement",
     .summary = "Each valid entry of Requires-Dist or of conda's `depends`, in one spelling: "
                "`foo-bar[a]<2,>=1.0; os_name == \"nt\"`, or `name version build`. `name` is normalised. `marker` and "
                "`extra`, the extra that asks for it, are empty where there is none.",
     .attributes = {"name", "marker", "extra"},
     .depth = Depth::metadata,
     .skip = unless_parsed,
     .of_package = requirements},
    {.name = "pin",
     .summary = "The version of each requirement that allows exactly one. The attributes are those of `requirement`.",
     .type = ValueType::version,
     .attributes = {"name", "marker", "extra"},
     .depth = Depth::metadata,
     .skip = unless_parsed,
     .of_package = pins},
};

}  // namespace

}  // namespace wheelgate
