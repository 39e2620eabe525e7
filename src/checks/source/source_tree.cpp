#include "checks/source/source_tree.h"

#include "analysis/metadata.h"
#include "analysis/test_data.h"
#include "base/effort.h"

namespace wheelgate {

SourceTree::SourceTree(const Context& analysed, Sink& sink)
    : context(analysed), table(analysed.table<SourcesTable>()), sink_(sink) {
  const Package& package = context.package;
  const std::string& first = package.metadata ? package.metadata->file : package.members.front().path;
  top_ = first.substr(0, first.find('/') + 1);
  std::set<std::string_view> seen;
  for (const Member& member : package.members) {
    if (!member.path.starts_with(top_)) continue;
    std::string_view path = std::string_view(member.path).substr(top_.size());
    if (member.type != MemberType::directory) paths_.emplace(path);
    for (; !path.empty() && seen.insert(path).second; path = folder_name(path)) {
      spend_on_bytes(100 + path.size() / 8);
      stems_[stem_of(path)].push_back(path);
    }
  }
}

std::string_view SourceTree::text_of(std::string_view path) const {
  const Member* member = find(path);
  return member != nullptr && member->text ? std::string_view(*member->text) : "";
}

bool SourceTree::has(std::string_view path) const {
  const std::string normal = normal_path(path);
  if (path.starts_with('/') || normal.empty() || has_prefix(paths_, normal + '/')) return true;
  for (std::string_view above = normal; !above.empty(); above = folder_name(above)) {
    spend(100 + above.size());
    const Member* member = find(above);
    if (member != nullptr) return above == normal || member->type == MemberType::symlink;
  }
  return false;
}

std::vector<std::string> SourceTree::matching(std::string_view glob) const {
  // A class of characters is widened to any one character, and so is what only Pattern takes for special.
  static const Pattern special(R"(re:\[[^\]]*\]|[{}\\:])");
  const std::string normal = normal_path(glob);
  std::string source;
  size_t done = 0;
  for (const auto& match : special.find_all(normal)) {
    const size_t start = match[0].data() - normal.data();
    source.append(normal, done, start - done).append("?");
    done = start + match[0].size();
  }
  spend(10'000 + 1000 * normal.size() + 100 * paths_.size());
  const Pattern pattern(source + normal.substr(done), GlobMode::path);
  std::vector<std::string> found;
  std::ranges::copy_if(paths_, std::back_inserter(found), [&](const auto& path) { return pattern.matches(path); });
  return found;
}

std::span<const std::string_view> SourceTree::with_stem(std::string_view stem) const {
  const auto found = stems_.find(stem);
  if (found == stems_.end()) return {};
  spend(100 * found->second.size());
  return found->second;
}

bool SourceTree::may_supply(std::string_view path) const {
  const std::string_view name = base_name(path);
  return find_match(table.generated, name) != nullptr ||
         std::ranges::any_of(with_stem(stem_of(name)), [&](std::string_view other) {
           // An sdist often ships what Cython made in place of its input.
           if (name.ends_with(".pyx")) return find_match(table.compiled, other) != nullptr;
           return base_name(other).starts_with(name) || find_match(table.templates, other) != nullptr;
         });
}

void SourceTree::add(std::string_view file, Value value, const char* cause, size_t line) const {
  spend_on_bytes(sizeof(Value) + file.size() + value.text.size() + value.detail.size());
  value.file = top_ + std::string(file);
  value.attributes = {{"cause", cause}};
  if (line > 0) value.attributes.push_back({"number", std::to_string(line)});
  sink_.add(std::move(value));
}

void SourceTree::report(std::string_view file, std::string_view value, std::string detail,
                        std::optional<Mitigation> mitigation, size_t line) const {
  add(file, {.text = std::string(value), .mitigation = mitigation, .detail = std::move(detail)}, "missing", line);
}

void SourceTree::report_mistake(std::string_view file, std::string_view value, std::string detail, size_t line) const {
  add(file, {.text = std::string(value), .detail = std::move(detail)}, "mistake", line);
}

void SourceTree::require(std::string_view file, std::string_view key, std::string_view path,
                         std::optional<Mitigation> mitigation) const {
  if (!has(path)) report(file, path, text("is named by {}, and is not in the sdist", key), mitigation);
}

bool lacks_module(const SourceTree& tree, std::string_view module) {
  const std::vector<std::string_view> parts = split(module, '.');
  const auto is_package = [&](std::string_view path) { return tree.find(text("{}/__init__.py", path)) != nullptr; };
  if (std::ranges::none_of(tree.with_stem(parts[0]), is_package)) {
    const auto may_rename = [&](std::string_view file) {
      spend(tree.text_of(file).size());
      return find_match(tree.table.renames_folders, tree.text_of(file)) != nullptr;
    };
    const auto is_code = [](std::string_view path) { return !path.ends_with(".egg-info"); };
    const auto may_provide = [&](const Requirement& one) { return one.name.contains(normalize_name(parts[0])); };
    spend(100 * declared_by(tree.context).requirements.size());
    return is_own_name(tree.context.package, parts[0]) && std::ranges::none_of(tree.with_stem(parts[0]), is_code) &&
           !may_rename("pyproject.toml") && !may_rename("setup.cfg") && !may_rename("setup.py") &&
           std::ranges::none_of(declared_by(tree.context).requirements, may_provide);
  }
  for (size_t i = 1; i < parts.size(); ++i) {
    const auto is_inside = [&](std::string_view path) { return base_name(folder_name(path)) == parts[i - 1]; };
    if (std::ranges::none_of(tree.with_stem(parts[i]), is_inside))
      return find_match(tree.table.generated, text("{}.py", parts[i])) == nullptr;
  }
  return false;
}

}  // namespace wheelgate
