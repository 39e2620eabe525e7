#include "package/system_packages.h"

#include <algorithm>
#include <filesystem>

#include "base/files.h"
#include "base/pattern.h"
#include "base/text.h"
#include "base/tree.h"
#include "platform/host.h"

namespace wheelgate {
namespace {

namespace fs = std::filesystem;
using Owners = std::map<std::string, SystemPackage>;

// Sorted. Empty if there is no such folder.
std::vector<std::string> files_in(const std::string& folder) {
  std::vector<std::string> files;
  std::error_code error;
  for (fs::directory_iterator entry(folder, error), end; !error && entry != end; entry.increment(error)) {
    if (std::error_code ignored; entry->is_regular_file(ignored)) files.push_back(entry->path().generic_string());
  }
  std::ranges::sort(files);
  return files;
}

std::string text_of(const std::string& path) {
  std::error_code ignored;
  return fs::is_regular_file(path, ignored) ? read_file(path) : "";
}

// Where /lib is a link to /usr/lib, the records may have either.
bool is_same_file(std::string_view recorded, std::string_view file, const std::string& sysroot) {
  if (!file.starts_with(sysroot)) return false;
  file.remove_prefix(sysroot.size());
  return recorded == file || (file.starts_with("/usr/") && recorded == file.substr(4));
}

// "deb/debian" of "deb".
std::string with_distribution(const std::string& type, const std::string& sysroot) {
  const std::string release = text_of(sysroot + "/usr/lib/os-release") + '\n' + text_of(sysroot + "/etc/os-release");
  for (const std::string_view line : split_lines(release)) {
    if (line.starts_with("ID=")) return join_path(type, replace_all(trim(line.substr(3)), "\"", ""));
  }
  return type;
}

std::string debian_version(std::string_view status, std::string_view name) {
  bool is_its_paragraph = false;
  for (const std::string_view line : split_lines(status)) {
    if (line.starts_with("Package: ")) is_its_paragraph = line.substr(9) == name;
    if (is_its_paragraph && line.starts_with("Version: ")) return std::string(line.substr(9));
  }
  return "";
}

// A copyright file does not repeat the common licences, but names their files.
std::vector<std::string> debian_license_files(const std::string& name, const std::string& sysroot) {
  static const Pattern common(R"(re:(/usr/share/common-licenses/[\w.+-]*\w))");
  std::vector<std::string> files{text("{}/usr/share/doc/{}/copyright", sysroot, name)};
  for (const std::vector<std::string>& match : common.captures(text_of(files.front())))
    files.push_back(sysroot + match.front());
  return files;
}

void ask_dpkg(std::span<const std::string> files, const std::string& sysroot, Owners& owners) {
  const std::string status = text_of(sysroot + "/var/lib/dpkg/status");
  for (const std::string& list : files_in(sysroot + "/var/lib/dpkg/info")) {
    if (!list.ends_with(".list")) continue;
    const std::string stem = fs::path(list).stem().generic_string();
    const std::string name = stem.substr(0, stem.find(':'));
    const std::string paths = read_file(list);
    for (const std::string_view line : split_lines(paths)) {
      for (const std::string& file : files) {
        if (is_same_file(line, file, sysroot))
          owners.try_emplace(file, "deb", name, debian_version(status, name), "", debian_license_files(name, sysroot));
      }
    }
  }
}

// Each line is a letter, a colon and a value. F is a folder, and R a file in it.
void ask_apk(std::span<const std::string> files, const std::string& sysroot, Owners& owners) {
  const std::string installed = text_of(sysroot + "/lib/apk/db/installed");
  std::map<char, std::string> fields;
  for (const std::string_view line : split_lines(installed)) {
    if (line.size() < 2) {
      fields.clear();
      continue;
    }
    fields[line[0]] = line.substr(2);
    for (const std::string& file : files) {
      if (line[0] != 'R' || !is_same_file(text("/{}/{}", fields['F'], fields['R']), file, sysroot)) continue;
      const std::string& origin = fields[fields.contains('o') ? 'o' : 'P'];
      owners.try_emplace(file, "apk", fields['P'], fields['V'], fields['L'],
                         files_in(text("{}/usr/share/licenses/{}", sysroot, origin)));
    }
  }
}

// Its database has had three formats, so the program is asked.
void ask_rpm(const std::string& file, const std::string& sysroot, Owners& owners) {
  const bool has_database =
      !files_in(sysroot + "/var/lib/rpm").empty() || !files_in(sysroot + "/usr/lib/sysimage/rpm").empty();
  if (!has_database || !file.starts_with(sysroot)) return;
  const std::optional<std::string> answer = output_of(
      {"rpm", "--root", sysroot + '/', "--query", "--queryformat",
       "%{NAME}\\n%{VERSION}-%{RELEASE}\\n%{LICENSE}\\n[%{FILENAMES}\\n]", "--file", file.substr(sysroot.size())},
      {});
  const std::vector<std::string_view> lines = answer ? split_lines(*answer) : std::vector<std::string_view>();
  if (lines.size() < 3) return;
  SystemPackage package{"rpm", std::string(lines[0]), std::string(lines[1]), std::string(lines[2])};
  static const Pattern license(R"(re:^/usr/share/(licenses/|doc/.*/(LICEN[CS]E|COPYING|COPYRIGHT|NOTICE)[^/]*$))");
  for (const std::string_view path : std::span(lines).subspan(3)) {
    if (license.matches(path)) package.license_files.push_back(sysroot + std::string(path));
  }
  owners.try_emplace(file, std::move(package));
}

// conda keeps the licence texts in its package cache.
void ask_conda(const std::string& file, const std::string& prefix, Owners& owners) {
  const std::string inner = file.substr(prefix.size() + 1);
  for (const std::string& path : files_in(prefix + "/conda-meta")) {
    const std::string json = path.ends_with(".json") ? read_file(path) : "";
    if (!json.contains('"' + inner + '"')) continue;
    const Tree record = parse_json(json);
    const auto field = [&](std::string_view key) { return record[key] ? record[key].scalar() : ""; };
    owners.try_emplace(file, "conda", field("name"), field("version"), field("license"),
                       files_in(field("extracted_package_dir") + "/info/licenses"));
  }
}

// A formula lies in Cellar/NAME/VERSION, with its licence at the top.
void ask_homebrew(const std::string& file, const std::string& keg, Owners& owners) {
  if (base_name(folder_name(folder_name(keg))) != "Cellar") return;
  static const Pattern license("re:(?i)^(licen[cs]e|copying|copyright|notice)");
  std::vector<std::string> texts = files_in(keg);
  std::erase_if(texts, [](const std::string& path) { return !license.matches(base_name(path)); });
  owners.try_emplace(file, "brew", std::string(base_name(folder_name(keg))), std::string(base_name(keg)), "", texts);
}

}  // namespace

Owners find_system_packages(std::span<const std::string> files, const std::string& sysroot) {
  Owners owners;
  if (files.empty()) return owners;
  ask_dpkg(files, sysroot, owners);
  ask_apk(files, sysroot, owners);
  for (const std::string& file : files) {
    for (std::string folder(folder_name(file)); !folder.empty() && !owners.contains(file);
         folder = std::string(folder_name(folder))) {
      ask_conda(file, folder, owners);
      ask_homebrew(file, folder, owners);
    }
    if (!owners.contains(file)) ask_rpm(file, sysroot, owners);
  }
  for (auto& [file, package] : owners) {
    if (package.ecosystem != "conda" && package.ecosystem != "brew")
      package.ecosystem = with_distribution(package.ecosystem, sysroot);
    std::erase_if(package.license_files, [](const std::string& path) {
      std::error_code ignored;
      return !fs::is_regular_file(path, ignored);
    });
  }
  return owners;
}

}  // namespace wheelgate
