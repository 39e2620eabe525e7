// A conda package is a tree that is linked into a prefix, with its metadata under info/. index.json names it, and
// paths.json lists what is installed, with hashes. Before paths.json there were `files`, a path on each line, and
// `has_prefix`, whose lines are a path, or a placeholder, a mode and a path.

#include <algorithm>
#include <map>
#include <unordered_set>
#include <utility>

#include "base/hash.h"
#include "base/limits.h"
#include "base/text.h"
#include "model/site_path.h"
#include "package/formats.h"

namespace wheelgate {
namespace {

const std::string* text_at(const Package& package, std::string_view path) {
  const Member* member = package.find(path);
  return member != nullptr && member->text ? &*member->text : nullptr;
}

std::vector<std::string_view> lines_of(std::string_view list) {
  enforce(Limit::members, std::ranges::count(list, '\n'), "the number of lines in the list of files");
  return split_lines(list);
}

// Null if the file is missing, or is not a JSON object, which is then a defect.
Tree json_at(Package& package, std::string_view path) {
  const std::string* content = text_at(package, path);
  if (content == nullptr) return {};
  try {
    Tree tree = parse_json(*content);
    if (!tree.is(Tree::Kind::table)) malformed("not a JSON object");
    return tree;
  } catch (const Error& error) {
    if (error.kind() != ErrorKind::malformed) throw;
    package.conda->defects.push_back(text("{}: {}", path, error.what()));
    return {};
  }
}

std::string string_at(const Tree& table, std::string_view key) {
  return table[key].is(Tree::Kind::string) ? table[key].string() : "";
}

// The words of a line of has_prefix, less their quotes. Empty if a quote is not closed.
std::vector<std::string_view> quoted_words(std::string_view line) {
  std::vector<std::string_view> words;
  while (!line.empty() && words.size() <= 3) {
    const bool is_quoted = line.starts_with('"') || line.starts_with('\'');
    const size_t end = is_quoted ? line.find(line.front(), 1) : std::min(line.find_first_of(" \t"), line.size());
    if (end == std::string_view::npos) return {};
    words.push_back(is_quoted ? line.substr(1, end - 1) : line.substr(0, end));
    line = trim(line.substr(std::min(end + 1, line.size())));
  }
  return words;
}

Tree paths_from_file_list(std::string_view files, std::string_view has_prefix, std::vector<std::string>& defects) {
  std::map<std::string_view, std::pair<std::string_view, std::string_view>> placeholders;
  bool is_reported = false;
  size_t number = 0;
  for (const std::string_view line : lines_of(has_prefix)) {
    ++number;
    if (trim(line).empty() || trim(line).starts_with('#')) continue;
    const std::vector<std::string_view> words = quoted_words(trim(line));
    if (words.size() == 1) {
      placeholders[words[0]] = {"/opt/anaconda1anaconda2anaconda3", "text"};
    } else if (words.size() == 3 && (words[1] == "text" || words[1] == "binary")) {
      placeholders[words[2]] = {words[0], words[1]};
    } else if (!std::exchange(is_reported, true)) {
      defects.push_back(text("info/has_prefix: line {} is neither a path nor 'PLACEHOLDER text|binary PATH'", number));
    }
  }
  Tree paths = Tree::list();
  for (const std::string_view line : lines_of(files)) {
    if (trim(line).empty()) continue;
    Tree entry = Tree::table({{"_path", trim(line)}});
    if (const auto found = placeholders.find(trim(line)); found != placeholders.end()) {
      entry.add("prefix_placeholder", found->second.first);
      entry.add("file_mode", found->second.second);
    }
    paths.push(std::move(entry));
  }
  return paths;
}

Tree read_paths(Package& package) {
  if (package.find("info/paths.json") == nullptr) {
    const std::string* files = text_at(package, "info/files");
    const std::string* has_prefix = text_at(package, "info/has_prefix");
    if (files == nullptr) return {};
    return paths_from_file_list(*files, has_prefix == nullptr ? std::string_view() : *has_prefix,
                                package.conda->defects);
  }
  Tree document = json_at(package, "info/paths.json");
  if (!document) return {};
  if (const Tree& version = document["paths_version"]; !version.is(Tree::Kind::integer) || version.integer() != 1) {
    package.conda->defects.emplace_back("info/paths.json: `paths_version` is not 1");
  }
  const Tree& paths = document["paths"];
  const auto is_entry = [](const Tree& entry) {
    return entry.is(Tree::Kind::table) && entry["_path"].is(Tree::Kind::string);
  };
  // A copy would double the largest thing in memory.
  if (paths.is(Tree::Kind::list) && std::ranges::all_of(paths.items(), is_entry))
    return std::move(const_cast<Tree&>(paths));
  package.conda->defects.emplace_back("info/paths.json: `paths` is not a list of objects with a `_path`");
  return {};
}

std::optional<Flaw> verify(const Tree& entry, const Member& member) {
  const auto flaw = [&](std::string code, std::string detail) {
    return Flaw{Flaw::Kind::record, member.path, std::move(code), std::move(detail)};
  };
  const std::string type = string_at(entry, "path_type");
  if (member.type == MemberType::directory && type == "hardlink") {
    return flaw("missing-file", "the package lists it as a file, but has a folder; conda refuses the package");
  }
  if (member.type == MemberType::file && type == "softlink") {
    return flaw("wrong-type", "the package lists it as a link, but has a file; micromamba refuses the package");
  }
  // A link's hash and size are those of its target, which may be in another package.
  if (member.content == Content::none) return std::nullopt;
  const std::string stated = lower(string_at(entry, "sha256"));
  if (!stated.empty() && stated != to_hex(member.sha256)) {
    return flaw("wrong-hash", text("paths.json has {}, but the file has {}", stated, to_hex(member.sha256)));
  }
  const Tree& size = entry["size_in_bytes"];
  if (size.is(Tree::Kind::integer) && std::cmp_not_equal(size.integer(), member.size)) {
    return flaw("wrong-size", text("paths.json has {} bytes, but the file has {}", size.integer(), member.size));
  }
  return std::nullopt;
}

}  // namespace

bool has_conda_metadata(const Package& package) {
  return package.find("info/index.json") != nullptr || package.find("info/paths.json") != nullptr;
}

void describe_conda(Package& package) {
  package.format = PackageFormat::conda;
  CondaDetails& conda = package.conda.emplace();
  conda.index = json_at(package, "info/index.json");
  conda.link = json_at(package, "info/link.json");
  conda.paths = read_paths(package);
  package.name = string_at(conda.index, "name");
  package.version = string_at(conda.index, "version");
  if (std::string subdir = string_at(conda.index, "subdir"); !subdir.empty()) package.platforms = {std::move(subdir)};
  assign_site_paths(package);
}

void check_conda_components(Package& package, const std::vector<std::string>& components) {
  const std::string build = string_at(package.conda->index, "build");
  if (package.name.empty() || package.version.empty() || build.empty()) return;
  for (const std::string& component : components) {
    const std::string kind = component.substr(0, component.find('-'));
    const std::string expected = text("{}-{}-{}-{}.tar.zst", kind, package.name, package.version, build);
    if (component != expected) package.conda->defects.push_back(text("{} should be named {}", component, expected));
  }
}

void verify_conda_paths(Package& package) {
  const auto note = [&](std::string file, std::string code, std::string detail) {
    package.flaws.push_back({Flaw::Kind::record, std::move(file), std::move(code), std::move(detail)});
  };
  if (!package.conda->paths)
    return note("info/paths.json", "missing-record",
                "the list of files is missing or unreadable; micromamba refuses the package");
  const bool is_for_windows = string_at(package.conda->index, "subdir").starts_with("win-");
  std::unordered_set<const Member*> listed;
  for (const Tree& entry : package.conda->paths.items()) {
    const std::string& path = entry["_path"].string();
    const Member* member = package.find(path);
    if (member == nullptr) member = package.find(member_path(is_for_windows ? replace_all(path, "\\", "/") : path));
    if (member != nullptr) {
      listed.insert(member);
      if (std::optional<Flaw> flaw = verify(entry, *member)) package.flaws.push_back(std::move(*flaw));
    } else if (string_at(entry, "path_type") != "directory") {
      note(path, "missing-file", "the package lists it, but does not have it; conda refuses the package");
    }
  }
  for (const Member& member : package.members) {
    if (member.type == MemberType::directory || member.path.starts_with("info/") || listed.contains(&member)) continue;
    note(member.path, "never-installed", "the package does not list it, so conda leaves it out");
  }
}

}  // namespace wheelgate
