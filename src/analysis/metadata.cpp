#include "analysis/metadata.h"

#include "model/try_parse.h"

namespace wheelgate {
namespace {

std::string_view first_part(std::string_view path) { return path.substr(0, path.find('/')); }

Declared parse_declared(const Analysis& analysis) {
  const Package& package = analysis.package;
  return {parse_valid(parse_requirement, metadata_values(package, "Requires-Dist")),
          parse_valid(parse_match_spec, index_strings(package, "depends")),
          parse_valid(parse_match_spec, index_strings(package, "constrains"))};
}

bool is_python(const MatchSpec& spec) { return spec.name == "python" || spec.name == "cpython"; }

VersionRange find_python_range(const Analysis& analysis) {
  VersionRange range = parse_python_range(join(metadata_values(analysis.package, "Requires-Python"), ","));
  if (!analysis.package.conda) return range;
  for (const MatchSpec& spec : declared_by(analysis).depends) {
    if (is_python(spec)) range.narrow(spec);
  }
  return range;
}

std::map<std::string_view, PrefixPlaceholder> find_placeholders(const Analysis& analysis) {
  std::map<std::string_view, PrefixPlaceholder> placeholders;
  if (!analysis.package.conda) return placeholders;
  for (const Tree& entry : analysis.package.conda->paths.items()) {
    const Tree& placeholder = entry["prefix_placeholder"];
    const Tree& mode = entry["file_mode"];
    if (!placeholder.is(Tree::Kind::string) || placeholder.string().empty()) continue;
    placeholders[entry["_path"].string()] = {placeholder.string(),
                                             mode.is(Tree::Kind::string) && mode.string() == "binary"};
  }
  return placeholders;
}

}  // namespace

const Tree& conda_index(const Package& package) {
  static const Tree none;
  return package.conda && package.conda->index.is(Tree::Kind::table) ? package.conda->index : none;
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

bool is_noarch_python(const Package& package) {
  return std::ranges::contains(index_strings(package, "noarch"), "python");
}

const Declared& declared_by(const Analysis& analysis) { return analysis.shared<parse_declared>(); }

std::optional<VersionRange> conda_range(const Analysis& analysis, std::string_view name) {
  std::optional<VersionRange> range;
  for (const auto* specs : {&declared_by(analysis).depends, &declared_by(analysis).constrains}) {
    for (const MatchSpec& spec : *specs) {
      if (spec.name == name) (range ? *range : range.emplace()).narrow(spec);
    }
  }
  return range;
}

const MatchSpec* conda_python_bound(const Analysis& analysis) {
  for (const MatchSpec& spec : declared_by(analysis).depends) {
    if (is_python(spec) && !spec.version.empty() && spec.version != "*") return &spec;
  }
  return nullptr;
}

const VersionRange& python_range(const Analysis& analysis) { return analysis.shared<find_python_range>(); }

const std::map<std::string_view, PrefixPlaceholder>& prefix_placeholders(const Analysis& analysis) {
  return analysis.shared<find_placeholders>();
}

bool is_package_metadata(const Package& package, const Member& member) {
  const std::string_view top = first_part(member.path);
  if (package.format == PackageFormat::wheel) return top.ends_with(".dist-info");
  if (package.format == PackageFormat::conda && top == "info") return true;
  if (package.format == PackageFormat::sdist) {
    return base_name(member.path) == "PKG-INFO" || folder_name(member.path).ends_with(".egg-info");
  }
  const std::string_view installed = first_part(member.site_path);
  return installed.ends_with(".dist-info") || installed.ends_with(".egg-info");
}

}  // namespace wheelgate
