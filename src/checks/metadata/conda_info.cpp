// conda loads index.json, paths.json and link.json into typed records, and micromamba reads paths.json into a struct.
// Either gives up on a value of the wrong kind, even in a key that it has no use for.

#include "checks/metadata/conda_info.h"

#include <set>

#include "analysis/metadata.h"
#include "checks/metadata/faults.h"
#include "model/conda_version.h"
#include "model/platform.h"

namespace wheelgate {
namespace {

using enum Tree::Kind;

bool is_word_of(const Tree& value, std::string_view words) {
  return value.is(string) && std::ranges::contains(split(words, ' '), value.string());
}

bool is_container(const Tree& value) { return value.is(list) || value.is(table); }

bool is_string_list(const Tree& value) {
  return value.is(list) && std::ranges::all_of(value.items(), [](const Tree& item) { return item.is(string); });
}

// Even if its value is null.
bool has_key(const Tree& object, std::string_view key) {
  return std::ranges::contains(object.entries(), key, &Tree::Entry::first);
}

bool is_conda_version(std::string_view version) {
  return version.find_first_of("-* ") == std::string_view::npos && parse_conda_version(version);
}

bool is_build_string(std::string_view build) {
  return !build.empty() &&
         std::ranges::all_of(build, [](char c) { return is_alnum(c) || c == '_' || c == '.' || c == '+'; });
}

void check_identity(const Tree& index, const Faults& faults) {
  using Check = std::pair<std::string_view, bool (*)(std::string_view)>;
  for (const auto& [key, is_valid] :
       {Check{"name", is_valid_conda_name}, {"version", is_conda_version}, {"build", is_build_string}}) {
    const Tree& value = index[key];
    if (!value.is(string)) {
      faults.refused(!value || is_container(value) ? "conda" : "", std::string(key),
                     value ? "must be a string" : "is missing");
    } else if (!is_valid(value.string())) {
      const bool is_unreadable = key == "version" && !parse_conda_version(value.string());
      faults.refused(is_unreadable ? "conda" : "", std::string(key),
                     text("'{}' is not a valid {}", value.string(), key));
    }
  }
  const Tree& number = index["build_number"];
  if (!number.is(integer) || number.integer() < 0) {
    faults.refused(number.is(integer) ? "" : "conda", "build_number",
                   number ? "must be a whole number, 0 or more" : "is missing");
  }
}

void check_platform(const Tree& index, const Faults& faults) {
  if (!index["subdir"].is(string) || !parse_platform(index["subdir"].string()).is_conda) {
    faults.mild("subdir", index["subdir"] ? "must be noarch, or like linux-64" : "is missing");
  }
  const Tree& platform = index["platform"];
  if (platform && !is_word_of(platform, "linux osx darwin win win32 freebsd openbsd openbsd5 zos emscripten wasi"))
    faults.refused("conda", "platform", "must be null, or a system such as linux, osx or win");
  const Tree& noarch = index["noarch"];
  if (!noarch || noarch.is(boolean) || is_word_of(noarch, "python generic ")) return;
  const bool is_miscased = noarch.is(string) && is_word_of(lower(noarch.string()), "python generic");
  faults.refused(is_miscased ? "" : "conda", "noarch", "is neither python nor generic");
}

void check_kinds(const Tree& index, const Faults& faults) {
  for (const char* key : {"depends", "constrains"}) {
    if (index[key] && !is_string_list(index[key]))
      faults.refused(index[key].is(table) ? "" : "conda", key, "must be a list of strings");
  }
  for (const char* key : {"features", "track_features"}) {
    const Tree& value = index[key];
    if (value && !value.is(string) && !value.is(table) && !is_string_list(value))
      faults.refused("conda", key, "must be a string or a list of strings");
  }
  for (const char* key : {"license", "license_family", "arch", "date", "preferred_env", "python_site_packages_path"}) {
    if (is_container(index[key])) faults.refused("conda", key, "must be a string");
  }
  if (index["timestamp"].is(string) || is_container(index["timestamp"]))
    faults.refused("conda", "timestamp", "must be a number");
}

// One finding for each key, since a build tool's habit marks every entry.
void check_paths(const Tree& paths, const Faults& faults) {
  std::set<std::string_view> reported;
  for (const Tree& entry : paths.items()) {
    const auto require = [&](bool holds, std::string_view who, std::string_view key, std::string_view demand) {
      if (!holds && reported.insert(key).second)
        faults.refused(who, std::string(key), text("{} in the entry of {}", demand, entry["_path"].string()));
    };
    const Tree& type = entry["path_type"];
    // CEP 34 also allows "directory", but neither client can link one.
    require(is_word_of(type, "hardlink softlink"), "conda", "path_type", "must be hardlink or softlink");
    const Tree& size = entry["size_in_bytes"];
    const Tree& hash = entry["sha256"];
    const bool is_file = is_word_of(type, "hardlink");
    require(size.is(integer), size.is(real) ? "conda" : "micromamba", "size_in_bytes", "must be a whole number");
    require(hash.is(string) || !is_file || !has_key(entry, "sha256"), "micromamba", "sha256", "must be a string");
    if (is_file && !hash && reported.insert("sha256").second)
      faults.mild("sha256",
                  text("is missing in the entry of {}, so nothing can verify the file", entry["_path"].string()));
    const Tree& placeholder = entry["prefix_placeholder"];
    const Tree& mode = entry["file_mode"];
    require(placeholder.is(string) || !has_key(entry, "prefix_placeholder"), "micromamba", "prefix_placeholder",
            "must be a string");
    const bool has_mode = has_key(entry, "file_mode");
    const bool needs_mode = placeholder.is(string) && !placeholder.string().empty();
    require(is_word_of(mode, "text binary") || (!has_mode && !needs_mode), has_mode && !mode ? "micromamba" : "conda",
            "file_mode", "must be text or binary");
  }
}

void check_link(const Package& package, const Tree& link, const Faults& faults) {
  if (const Tree& version = link["package_metadata_version"]; !version.is(integer) || version.integer() != 1)
    faults.refused("conda", "package_metadata_version", "must be 1");
  const Tree& noarch = link["noarch"];
  if (!noarch && (has_key(link, "noarch") || !is_noarch_python(package))) return;
  if (!noarch.is(table) || !is_word_of(noarch["type"], "python generic")) {
    faults.refused("conda", "noarch", "must be an object whose `type` is python or generic");
  } else if (noarch["entry_points"] && !is_string_list(noarch["entry_points"])) {
    faults.refused("conda", "entry_points", "must be a list of strings");
  }
}

}  // namespace

void check_conda_info(const Package& package, Sink& sink) {
  if (package.conda) {
    for (const std::string& defect : package.conda->defects) Faults{sink}.refused("conda", "syntax", defect);
  }
  if (!package.conda || !package.conda->index.is(table)) {
    return Faults{sink}.refused("conda", "index.json", why_absent(package, conda_index_file));
  }
  const CondaDetails& conda = *package.conda;
  const Faults faults{sink, conda_index_file};
  check_identity(conda.index, faults);
  check_platform(conda.index, faults);
  check_kinds(conda.index, faults);
  if (package.find("info/paths.json") != nullptr) check_paths(conda.paths, {sink, "info/paths.json"});
  if (conda.link) check_link(package, conda.link, {sink, "info/link.json"});
}

}  // namespace wheelgate
