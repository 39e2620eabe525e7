// A pyproject.toml gives requirements in [project] (PEP 621) and [dependency-groups] (PEP 735), and [tool.uv] may say
// where each comes from. Requirements that only a build would tell cannot be followed.

#include <filesystem>

#include "base/files.h"
#include "base/limits.h"
#include "base/text.h"
#include "index/url.h"
#include "manifest/readers.h"
#include "model/try_parse.h"
#include "syntax/toml.h"

namespace wheelgate {
namespace {

namespace fs = std::filesystem;

// Names in these tables compare in their normal form.
const Tree& entry_named(const Tree& table, const std::string& name) {
  static const Tree absent;
  const auto& entries = table.entries();
  const auto found =
      std::ranges::find(entries, name, [](const Tree::Entry& entry) { return normalize_name(entry.first); });
  return found == entries.end() ? absent : found->second;
}

std::vector<std::string> names_in(const Tree& table) {
  std::vector<std::string> names;
  for (const auto& [name, value] : table.entries()) names.push_back(normalize_name(name));
  return names;
}

class Project {
 public:
  Project(const std::string& path, const Tree& document, ManifestBuilder& builder)
      : path_(path), folder_(folder_name(path)), document_(document), uv_(document["tool"]["uv"]), builder_(builder) {}

  // `url` is that of the folder.
  const Needs& read_needs(const std::string& url, const std::vector<std::string>& extras) {
    const Tree& project = document_["project"];
    if (!project["name"]) {
      fail(ErrorKind::usage, "{}:1: it has no [project] with a name, so only a build would tell what it requires",
           path_);
    }
    Needs& needs = builder_.manifest.folders[url];
    needs.name = name_at(project["name"]);
    if (project["version"]) needs.version = project["version"].string();
    if (project["requires-python"]) needs.python = project["requires-python"].string();
    std::vector<std::string> wanted{""};
    wanted.append_range(extras);
    // A wheel from the index may ask for one of the others. Those that say where a project comes from wait until
    // they are asked for, since that would hold for the whole run.
    for (const auto& [extra, lines] : project["optional-dependencies"].entries()) {
      if (std::ranges::all_of(lines.items(), [&](const Tree& line) { return is_from_index(line, needs.name); }))
        wanted.push_back(normalize_name(extra));
    }
    for (size_t done = 0; done < wanted.size();) {
      const std::string extra = wanted[done++];
      if (!builder_.folder_extras[url].insert(extra).second) continue;
      const std::optional<Marker> condition =
          extra.empty() ? std::nullopt : std::optional(parse_marker(text("extra == '{}'", extra)));
      for (const Tree& line : lines_of(extra)) {
        Requirement requirement = take(line, "extra", extra);
        if (requirement.name == needs.name) wanted.append_range(requirement.extras);
        requirement.marker = both(std::move(requirement.marker), condition);
        needs.requirements.push_back(to_string(requirement));
      }
    }
    return needs;
  }

  void read_as_root() {
    Manifest& manifest = builder_.manifest;
    const ManifestOptions& options = builder_.options;
    for (const char* key :
         {"exclude-newer", "exclude-newer-package", "exclude-dependencies", "dependency-metadata", "resolution"}) {
      if (uv_[key]) reject(uv_[key], text("tool.uv.{} is not followed; give the project's uv.lock", key));
    }
    if (document_["project"] || options.groups.empty()) {
      const Needs& needs = read_needs(as_url(folder_), options.extras);
      const std::string& origin = document_["project"].origin;
      manifest.requires_python = needs.python;
      manifest.requirements.push_back({{needs.name, options.extras}, origin});
      manifest.sources.push_back(
          {.name = needs.name,
           .kind = SourceKind::folder,
           .file = {.url = as_url(folder_), .version = parse_version(needs.version).value_or(Version())},
           .origin = origin});
    }
    for (const std::string& group : options.groups) add_group(group, 0);
    for (const Tree& line : uv_["constraint-dependencies"].items())
      manifest.constraints.push_back({take(line), line.origin});
    for (const Tree& line : uv_["override-dependencies"].items())
      manifest.overrides.push_back({take(line), line.origin});
    if (uv_["prerelease"] && uv_["prerelease"].string() == "allow") manifest.prereleases.insert(":all:");
    if (uv_["no-build"] && uv_["no-build"].boolean()) manifest.only_binary.insert(":all:");
    for (const std::string& name : uv_["no-build-package"].strings()) manifest.only_binary.insert(normalize_name(name));
    for (const std::string& name : uv_["no-binary-package"].strings()) manifest.no_binary.insert(normalize_name(name));
  }

 private:
  bool is_from_index(const Tree& line, const std::string& own_name) const {
    const auto requirement = try_parse(parse_requirement, line.string());
    return requirement && requirement->url.empty() && requirement->name != own_name &&
           !entry_named(uv_["sources"], requirement->name);
  }

  // With "" for `extra`, those that need none.
  std::vector<Tree> lines_of(const std::string& extra) const {
    const std::string field = extra.empty() ? "dependencies" : "optional-dependencies";
    const Tree& project = document_["project"];
    const bool is_dynamic = std::ranges::contains(project["dynamic"].strings(), field);
    const Tree& table = is_dynamic ? document_["tool"]["setuptools"]["dynamic"][field] : project[field];
    if (!table && (is_dynamic || (extra.empty() && document_["tool"]["poetry"][field]))) {
      reject(is_dynamic ? project["dynamic"] : project,
             text("only a build would tell its {}; give a lock file or requirements.txt", field));
    }
    if (!extra.empty()) expect_named({extra}, names_in(table), "extra", path_);
    const Tree& lines = extra.empty() ? table : entry_named(table, extra);
    return is_dynamic ? lines_in_files(lines["file"]) : lines.items();
  }

  // setuptools reads requirements and comments from these, and no options.
  std::vector<Tree> lines_in_files(const Tree& files) const {
    std::vector<Tree> lines;
    for (const std::string& file : files.strings()) {
      const std::string path = join_path(folder_, file);
      const std::string content = read_file(path);
      size_t number = 0;
      for (std::string_view line : split_lines(content)) {
        line = trim(line.substr(0, line.find(" #")));
        ++number;
        if (!line.empty() && !line.starts_with('#')) lines.emplace_back(line).origin = text("{}:{}", path, number);
      }
    }
    return lines;
  }

  void add_group(const std::string& name, size_t depth) {
    const Tree& groups = document_["dependency-groups"];
    const Tree& older_dev = uv_[name == "dev" ? "dev-dependencies" : ""];
    if (!older_dev) expect_named({name}, names_in(groups), "group", path_);
    if (depth > groups.entries().size())
      reject(entry_named(groups, name), text("the group '{}' includes itself", name));
    for (const Tree* lines : {&entry_named(groups, name), &older_dev}) {
      for (const Tree& line : lines->items()) {
        enforce(Limit::dependencies, ++group_lines_, "the number of lines in the groups");
        if (line.is(Tree::Kind::table)) {
          if (!line["include-group"]) reject(line, "expected a requirement or an include-group");
          add_group(normalize_name(line["include-group"].string()), depth + 1);
          continue;
        }
        Requirement requirement = take(line, "group", name);
        if (const Tree& own = document_["project"]["name"]; own && normalize_name(own.string()) == requirement.name) {
          read_needs(as_url(folder_), requirement.extras);
        }
        builder_.manifest.requirements.push_back({std::move(requirement), line.origin});
      }
    }
  }

  // `kind` and `name` say which extra or group the line is in.
  Requirement take(const Tree& line, std::string_view kind = "", const std::string& name = "") {
    Requirement requirement;
    const std::string& written = line.string();
    at_origin(line.origin, [&] { requirement = builder_.take_requirement(written, folder_, line.origin); });
    const Tree& of_poetry = entry_named(document_["tool"]["poetry"]["dependencies"], requirement.name);
    for (const Tree& source : one_or_more(of_poetry)) {
      if (source.is(Tree::Kind::table) && (source["path"] || source["git"] || source["url"] || source["source"]))
        reject(source, "Poetry's sources are not followed; export the project as requirements.txt");
    }
    for (const Tree& source : one_or_more(entry_named(uv_["sources"], requirement.name))) {
      const auto is_for_another = [&](std::string_view key) {
        return source[key] && (key != kind || normalize_name(source[key].string()) != name);
      };
      if (!is_for_another("extra") && !is_for_another("group")) add_source(requirement, source);
    }
    return requirement;
  }

  void add_source(Requirement requirement, const Tree& source) {
    if (source["workspace"]) reject(source, "a workspace is not followed from pyproject.toml; give its uv.lock");
    at_origin(source.origin, [&] {
      if (source["marker"]) requirement.marker = both(requirement.marker, parse_marker(source["marker"].string()));
      if (!source["index"]) {
        const Tree& place = source[source["git"] ? "git" : source["url"] ? "url" : "path"];
        if (!place) malformed("expected index, git, url or path");
        return builder_.add_reference(requirement, (source["git"] ? "git+" : "") + place.string(), folder_,
                                      source.origin);
      }
      const auto& indexes = uv_["index"].items();
      const auto index = std::ranges::find_if(
          indexes, [&](const Tree& one) { return one["name"] && one["name"].string() == source["index"].string(); });
      if (index == indexes.end()) malformed("no [[tool.uv.index]] is named '{}'", source["index"].string());
      builder_.manifest.sources.push_back({.name = requirement.name,
                                           .marker = requirement.marker,
                                           .file = {.url = as_url((*index)["url"].string(), folder_)},
                                           .origin = source.origin});
    });
  }

  const std::string& path_;
  std::string folder_;
  const Tree& document_;
  const Tree& uv_;
  ManifestBuilder& builder_;
  size_t group_lines_ = 0;
};

}  // namespace

void read_pyproject(const std::string& path, const Tree& document, ManifestBuilder& builder) {
  Project(path, document, builder).read_as_root();
}

const Needs& read_project_folder(const std::string& url, const std::vector<std::string>& extras,
                                 ManifestBuilder& builder) {
  const std::string path = fs::proximate(fs::path(path_of(url)) / "pyproject.toml").generic_string();
  if (!fs::exists(path))
    malformed("{} has no pyproject.toml, so only a build would tell what it requires", path_of(url));
  const Tree document = parse_toml(read_file(path), path);
  if (!document["project"]) malformed("{} has no [project], so only a build would tell what it requires", path);
  return Project(path, document, builder).read_needs(url, extras);
}

}  // namespace wheelgate
