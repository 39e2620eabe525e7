// The sources of an extension module, and the headers that they include in quotes under no condition.

#include "base/effort.h"
#include "base/lines.h"
#include "checks/source/source_tree.h"

namespace wheelgate {
namespace {

struct Include {
  std::string name;
  size_t line = 0;
};

std::vector<Include> unconditional_includes(std::string_view source) {
  static const Pattern directive(R"re(re:^#\s*(\w+)\s*(?:"([^"]+)"|(\w*)))re");
  spend(5 * source.size());
  std::vector<Include> includes;
  std::string guard;  // the macro of an #ifndef that opens the file
  size_t directives = 0;
  int depth = 0;
  bool in_comment = false;
  bool has_raw_string = false;  // one may hold the source of another program
  for_each_line(source, [&](std::string_view line, size_t number) {
    const bool is_code = !in_comment && !has_raw_string;
    const size_t opening = line.rfind("/*");
    const size_t closing = line.rfind("*/");
    if (closing != std::string_view::npos) in_comment = false;
    if (opening != std::string_view::npos && (closing == std::string_view::npos || closing < opening))
      in_comment = true;
    has_raw_string |= line.contains("R\"") && line.ends_with('(');
    if (!is_code || !trim(line).starts_with('#')) return;
    spend(300);
    for (const auto& parts : directive.captures(trim(line))) {
      if (++directives == 1 && parts[0] == "ifndef") guard = parts[2];
      if (directives == 2 && parts[0] == "define" && !guard.empty() && parts[2] == guard) depth = 0;
      if (parts[0].starts_with("if") || (parts[0].starts_with("el") && depth == 0)) ++depth;
      if (parts[0] == "endif" && depth > 0) --depth;
      if (parts[0] == "include" && depth == 0 && !parts[1].empty()) includes.push_back({parts[1], number});
    }
  });
  return includes;
}

// Whether the name is that of a standard header, or starts with a folder that is another project's.
bool is_outside(const SourceTree& tree, std::string_view name) {
  if (!base_name(name).contains('.') || name.contains('\\') || tree.table.outside_headers.contains(base_name(name)))
    return true;
  return name.contains('/') && !name.starts_with('.') && tree.with_stem(name.substr(0, name.find('/'))).empty();
}

}  // namespace

void check_extension(const SourceTree& tree, std::string_view file, std::span<const std::string> sources,
                     std::optional<Mitigation> mitigation) {
  const std::string_view settings = tree.text_of(file);
  const std::string_view script = tree.text_of("setup.py");
  Paths seen;
  std::vector<std::string> pending;
  const auto visit = [&](std::string_view path) {
    if (tree.find(path) != nullptr && seen.emplace(path).second) pending.emplace_back(path);
  };
  for (const std::string& source : sources) {
    visit(normal_path(source));
    if (!source.contains('*') && !tree.may_supply(source)) tree.require(file, "an extension", source, mitigation);
  }
  spend(2 * settings.size());
  if (find_match(tree.table.uses_libraries, settings) != nullptr) return;
  if (!mitigation && script.contains("get_include")) mitigation = Mitigation::dependency_may_have_it;
  while (!pending.empty()) {
    const std::string path = std::move(pending.back());
    pending.pop_back();
    for (const auto& [name, line] : unconditional_includes(tree.text_of(path))) {
      const std::string beside = normal_path(text("{}/{}", folder_name(path), name));
      if (tree.has(beside)) {
        visit(beside);
        continue;
      }
      std::vector<std::string_view> places;
      for (const std::string_view other : tree.with_stem(stem_of(name))) {
        if (other == name || other.ends_with('/' + name)) places.push_back(other);
      }
      if (places.size() == 1) visit(places.front());
      if (is_outside(tree, name) || tree.may_supply(name)) continue;
      spend(script.size());
      // A script that can make files and names the header may be what writes it.
      if (mitigation == Mitigation::build_may_add_it && script.contains(base_name(name))) continue;
      tree.report(path, name, "is included, but is not in the sdist", mitigation, line);
    }
  }
}

}  // namespace wheelgate
