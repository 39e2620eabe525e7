// pylock.toml (PEP 751) lists packages, each with a marker that says where it is installed. uv.lock is a graph: each
// package lists its dependencies with their markers, and the project's own packages are the roots. Both give each
// package's files with their hashes.

#include <ranges>

#include <filesystem>
#include "base/text.h"
#include "index/url.h"
#include "manifest/readers.h"

namespace wheelgate {
namespace {

const Tree& field(const Tree& table, std::string_view key) {
  if (!table[key]) reject(table, text("'{}' is missing", key));
  return table[key];
}

std::string text_at(const Tree& table, std::string_view key) { return table[key] ? table[key].string() : ""; }

// The extras and groups that are installed, by the variable that a marker tests them with.
using Chosen = std::map<std::string, std::set<std::string>>;

// A marker's variables are single texts, so each test of a set gives way to one that has its answer everywhere.
void settle(Marker& marker, const Chosen& chosen) {
  for (Marker& part : marker.parts) settle(part, chosen);
  const bool is_left = marker.left.is_variable;
  const auto set = chosen.find(is_left ? marker.left.text : marker.right.text);
  if (marker.kind != Marker::Kind::comparison || set == chosen.end()) return;
  const bool is_in = set->second.contains(is_left ? marker.right.text : marker.left.text);
  marker =
      parse_marker(is_in == (marker.relation == "in" || marker.relation == "==") ? "os_name != ''" : "os_name == ''");
}

class LockReader {
 public:
  LockReader(const std::string& path, const Tree& document, ManifestBuilder& builder)
      : path_(path),
        folder_(folder_name(path)),
        document_(document),
        options_(builder.options),
        lock_(builder.manifest) {}

  void read_pylock() {
    const Tree& version = document_["lock-version"];
    if (split(version.scalar(), '.').front() != "1") refuse_version(version);
    lock_.kind = Manifest::Kind::listed_lock;
    const auto names_at = [&](std::string_view key) {
      std::vector<std::string> names = document_[key].strings();
      std::ranges::transform(names, names.begin(), normalize_name);
      return names;
    };
    std::vector<std::string> groups = names_at("default-groups");
    chosen_["dependency_groups"].insert_range(groups);
    groups.append_range(names_at("dependency-groups"));
    expect_named(options_.extras, names_at("extras"), "extra", path_);
    expect_named(options_.groups, groups, "group", path_);
    chosen_["extras"].insert_range(options_.extras);
    chosen_["dependency_groups"].insert_range(options_.groups);
    read_scope("environments");
    for (const Tree& entry : document_["packages"].items()) {
      LockedPackage& package = add_package(entry);
      package.marker = marker_in(entry);
      package.requires_python = python_in(entry);
      if (entry["index"]) package.index = as_url(entry["index"].string(), folder_);
      package.kind = entry["vcs"]         ? SourceKind::repository
                     : entry["directory"] ? SourceKind::folder
                                          : SourceKind::archive;
      if (entry["directory"]) note_if_missing(as_url(field(entry["directory"], "path").string(), folder_), package);
      add_files(entry, Tree(), package);
      for (const Tree& edge : entry["dependencies"].items()) {
        package.dependencies[""].push_back({name_at(field(edge, "name"))});
      }
    }
  }

  void read_uv_lock() {
    // A later revision only adds to the format.
    if (document_["version"].scalar() != "1") refuse_version(document_["version"]);
    if (document_["distribution"]) reject(document_["distribution"], "this lock is from before uv 0.3; run `uv lock`");
    lock_.kind = Manifest::Kind::graph_lock;
    const std::vector<Tree>& entries = document_["package"].items();
    for (const Tree& entry : entries) {
      LockedPackage& package = add_package(entry);
      by_name_.emplace(package.name, lock_.locked.size() - 1);
      read_uv_source(entry, package);
    }
    const std::vector<size_t> members = uv_members();
    choose_in(members);
    read_scope("supported-markers");
    for (size_t place = 0; place < entries.size(); ++place) {
      auto& dependencies = lock_.locked[place].dependencies;
      dependencies[""] = edges_in(entries[place]["dependencies"]);
      for (const auto& [extra, edges] : entries[place]["optional-dependencies"].entries())
        dependencies[extra] = edges_in(edges);
      for (const auto& [group, edges] : entries[place]["dev-dependencies"].entries()) {
        dependencies[group_key(group)] = edges_in(edges);
      }
    }
    std::vector<std::string> extras = options_.extras;
    for (const std::string& group : options_.groups) extras.push_back(group_key(group));
    for (const size_t place : members) lock_.roots.push_back({lock_.locked[place].name, {}, extras, place});
    add_loose_roots(document_["manifest"]["requirements"]);
    for (const std::string& group : options_.groups) add_loose_roots(document_["manifest"]["dependency-groups"][group]);
    if (lock_.roots.empty()) fail(ErrorKind::usage, "{}:1: it locks no project; choose a --group", path_);
  }

 private:
  // No extra can have this name.
  static std::string group_key(const std::string& group) { return "group " + group; }

  [[noreturn]] static void refuse_version(const Tree& version) {
    reject(version, text("a lock of version {:.20} needs a later wheelgate", version.scalar()));
  }

  Marker marker_at(const Tree& node) const {
    Marker marker;
    const std::string& written = node.string();
    at_origin(node.origin, [&] { marker = parse_marker(written); });
    settle(marker, chosen_);
    return marker;
  }

  std::optional<Marker> marker_in(const Tree& table) const {
    return table["marker"] ? std::optional(marker_at(table["marker"])) : std::nullopt;
  }

  static std::string python_in(const Tree& table) {
    std::string range = text_at(table, "requires-python");
    at_origin(table["requires-python"].origin, [&] { parse_specifiers(range); });
    return range;
  }

  void read_scope(std::string_view key) {
    lock_.requires_python = python_in(document_);
    for (const Tree& marker : document_[key].items()) lock_.environments.push_back(marker_at(marker));
  }

  LockedPackage& add_package(const Tree& entry) {
    const std::string version = text_at(entry, "version");
    if (!version.empty() && !parse_version(version)) reject(entry["version"], text("'{}' is not a version", version));
    return lock_.locked.emplace_back(
        LockedPackage{.name = name_at(field(entry, "name")), .version = version, .origin = entry.origin});
  }

  static void note_if_missing(const std::string& url, LockedPackage& package) {
    namespace fs = std::filesystem;
    if (is_missing_file(url))
      package.missing_path = fs::path(path_of(url)).lexically_proximate(fs::current_path()).generic_string();
  }

  // `source` has the address of a file that has none of its own. It may also be the folder of all of them.
  void add_file(const Tree& entry, const Tree& source, LockedPackage& package) const {
    const Tree& place = entry["url"]    ? entry["url"]
                        : entry["path"] ? entry["path"]
                        : source["url"] ? source["url"]
                                        : source["path"];
    if (!place) reject(entry, "the file has neither a url nor a path");
    if (place.string().contains('@')) options_.on_address(place.string());
    const std::string base =
        source["registry"] && package.index.empty() ? path_of(as_url(source["registry"].string(), folder_)) : folder_;
    const std::string url = as_url(place.string(), base);
    IndexFile file{.file = entry["name"] ? entry["name"].string() : file_name_in(url),
                   .url = url,
                   .may_be_local = is_file_url(url)};
    for (const auto& [algorithm, digest] : entry["hashes"].entries())
      file.hashes[lower(algorithm)] = lower(digest.string());
    if (const std::string hash = text_at(entry, "hash"); !hash.empty())
      at_origin(entry.origin, [&] { file.hashes.insert(parse_hash(hash)); });
    if (!identify_file(file, package.name) && file.file.ends_with(".whl")) {
      reject(entry, text("{} is not the name of a wheel of {}", file.file, package.name));
    }
    if (!file.wheel) note_if_missing(url, package);
    package.files.push_back(std::move(file));
  }

  void add_files(const Tree& entry, const Tree& source, LockedPackage& package) const {
    for (const char* key : {"wheels", "sdist", "archive"}) {
      for (const Tree& file : one_or_more(entry[key])) add_file(file, source, package);
    }
  }

  void read_uv_source(const Tree& entry, LockedPackage& package) const {
    const Tree& source = field(entry, "source");
    if (source["git"]) {
      package.kind = SourceKind::repository;
    } else if (source["editable"] || source["virtual"] || source["directory"]) {
      package.kind = SourceKind::folder;
      note_if_missing(as_url(source.entries().front().second.string(), folder_), package);
    } else if (source["registry"] || source["url"] || source["path"]) {
      if (is_http_url(text_at(source, "registry"))) package.index = source["registry"].string();
      add_files(entry, source, package);
    } else {
      reject(source, "this kind of source is not known");
    }
  }

  std::vector<size_t> uv_members() const {
    const std::vector<std::string> names = document_["manifest"]["members"].strings();
    std::vector<size_t> members;
    for (size_t place = 0; place < lock_.locked.size(); ++place) {
      const Tree& source = document_["package"].items()[place]["source"];
      const bool is_root = text_at(source, "editable") == "." || text_at(source, "virtual") == ".";
      if (is_root || std::ranges::contains(names, lock_.locked[place].name)) members.push_back(place);
    }
    return members;
  }

  // Where extras or groups exclude each other, uv's markers test for "extra-LENGTH-PROJECT-NAME".
  void choose_in(const std::vector<size_t>& members) {
    std::vector<std::string> extras;
    std::vector<std::string> groups;
    const auto add_keys = [](const Tree& table, std::vector<std::string>& names) {
      for (const auto& [name, edges] : table.entries()) {
        if (!std::ranges::contains(names, name)) names.push_back(name);
      }
    };
    add_keys(document_["manifest"]["dependency-groups"], groups);
    std::set<std::string>& marks = chosen_["extra"];
    for (const size_t place : members) {
      const Tree& entry = document_["package"].items()[place];
      const std::string& project = lock_.locked[place].name;
      extras.append_range(entry["metadata"]["provides-extras"].strings());
      add_keys(entry["optional-dependencies"], extras);
      add_keys(entry["dev-dependencies"], groups);
      add_keys(entry["metadata"]["requires-dev"], groups);
      marks.insert(text("project-{}-{}", project.size(), project));
      for (const std::string& name : options_.extras)
        marks.insert(text("extra-{}-{}-{}", project.size(), project, name));
      for (const std::string& name : options_.groups)
        marks.insert(text("group-{}-{}-{}", project.size(), project, name));
    }
    expect_named(options_.extras, extras, "extra", path_);
    expect_named(options_.groups, groups, "group", path_);
  }

  // The version and the source are given only where the name is not enough.
  std::vector<LockedEdge> edges_in(const Tree& list) const {
    std::vector<LockedEdge> edges;
    for (const Tree& edge : list.items()) {
      const std::string name = name_at(field(edge, "name"));
      const auto [first, last] = by_name_.equal_range(name);
      const auto target = std::find_if(first, last, [&](const auto& known) {
        const Tree& entry = document_["package"].items()[known.second];
        return (!edge["version"] || edge["version"].string() == text_at(entry, "version")) &&
               (!edge["source"] || to_json(edge["source"]) == to_json(entry["source"]));
      });
      if (target == last) reject(edge, text("the lock has no such package as {}", name));
      edges.push_back({name, marker_in(edge), edge["extra"].strings(), target->second});
    }
    return edges;
  }

  // The requirements of a script, or of a workspace that is no project, name no version. Each version says instead
  // where it was chosen.
  void add_loose_roots(const Tree& requirements) {
    for (const Tree& requirement : requirements.items()) {
      const auto [first, last] = by_name_.equal_range(name_at(field(requirement, "name")));
      for (const auto& [name, place] : std::ranges::subrange(first, last)) {
        Marker chosen{.kind = Marker::Kind::any};
        for (const Tree& one : document_["package"].items()[place]["resolution-markers"].items())
          chosen.parts.push_back(marker_at(one));
        lock_.roots.push_back(
            {name, both(marker_in(requirement), chosen.parts.empty() ? std::nullopt : std::optional(chosen)),
             requirement["extras"].strings(), place});
      }
    }
  }

  const std::string& path_;
  std::string folder_;
  const Tree& document_;
  const ManifestOptions& options_;
  Manifest& lock_;
  Chosen chosen_;
  std::multimap<std::string, size_t> by_name_;
};

}  // namespace

void read_pylock(const std::string& path, const Tree& document, ManifestBuilder& builder) {
  LockReader(path, document, builder).read_pylock();
}

void read_uv_lock(const std::string& path, const Tree& document, ManifestBuilder& builder) {
  LockReader(path, document, builder).read_uv_lock();
}

}  // namespace wheelgate
