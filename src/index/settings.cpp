// The settings of pip, and how they join those of uv.

#include "index/settings.h"

#include <algorithm>
#include <filesystem>
#include <map>
#include <optional>

#include "base/environment.h"
#include "base/error.h"
#include "base/files.h"
#include "base/text.h"
#include "index/url.h"
#include "index/uv_settings.h"
#include "platform/host.h"

namespace wheelgate {
namespace {

namespace fs = std::filesystem;

bool is_file(const fs::path& path) {
  std::error_code error;
  return fs::is_regular_file(path, error);
}

// By "section.key".
using PipSettings = std::map<std::string, std::string>;

// An INI file, in which an indented line continues a value.
void read_pip_file(const std::string& path, PipSettings& settings) {
  const std::string content = read_file(path);
  std::string section;
  std::string* value = nullptr;
  size_t key_indent = 0;
  for (const std::string_view raw : split_lines(content)) {
    const std::string_view line = trim(raw);
    if (line.empty() || line.front() == '#' || line.front() == ';') continue;
    const size_t indent = raw.find_first_not_of(" \t");
    if (value != nullptr && indent > key_indent) {
      value->append("\n").append(line);
    } else if (line.front() == '[') {
      section = line.substr(1, line.find(']') - 1);
      value = nullptr;
    } else if (const size_t mark = line.find_first_of("=:"); mark != std::string_view::npos) {
      const std::string key = replace_all(lower(trim(line.substr(0, mark))), "_", "-");
      value = &settings[section + '.' + key.substr(key.starts_with("--") ? 2 : 0)];
      *value = line.substr(mark + 1);
      key_indent = indent;
    }
  }
}

// Later ones override earlier ones.
std::vector<std::string> pip_files() {
  const std::string chosen = variable("PIP_CONFIG_FILE");
  const InstallerFiles known = installer_files();
  if (chosen == known.null_device) return {};
  std::vector<std::string> files = known.pip_system;
  if (!is_file(chosen)) files.append_range(known.pip_user);
  const std::string prefix = variable("VIRTUAL_ENV", variable("CONDA_PREFIX"));
  if (!prefix.empty()) files.push_back(join_path(prefix, known.pip_name));
  files.emplace_back(chosen);
  return files;
}

// A variable outranks the section [install], which outranks [global].
class Pip {
 public:
  Pip() {
    for (const std::string& path : pip_files()) {
      if (is_file(path)) read_pip_file(path, settings_);
    }
  }

  std::string get(const std::string& key) {
    std::string value = variable(variable_name("PIP_" + key).c_str(), trim(settings_["install." + key]));
    return value.empty() ? std::string(trim(settings_["global." + key])) : value;
  }

  std::vector<std::string> words(const std::string& key) {
    const std::string value = get(key);
    std::vector<std::string> found;
    for (const std::string_view word : split_words(value)) found.push_back(with_home(word));
    return found;
  }

  std::string path(const std::string& key) { return with_home(get(key)); }

 private:
  static std::string with_home(std::string_view path) {
    return path.starts_with("~/") ? installer_files().home.append(path.substr(1)) : std::string(path);
  }

  PipSettings settings_;
};

}  // namespace

// The help of --index-url ends its first sentence with "(default URL)", and may break the line anywhere in it.
std::string default_index() {
  for (const char* program : {"pip", "pip3"}) {
    std::string help = ask_installer({program, "install", "--help"}, {"COLUMNS=1000", "NO_COLOR=1"}).value_or("");
    std::erase_if(help, is_space);
    constexpr std::string_view opening = "(default";
    const size_t start = help.find(opening, help.find("-i,--index-url"));
    if (start == std::string::npos) continue;
    const std::string_view rest = std::string_view(help).substr(start + opening.size());
    const std::string_view url = rest.substr(0, rest.find(')'));
    // It may come from the file beside pip itself, and the help then hides its password.
    for (const char* key : {"install.index-url", "global.index-url"}) {
      if (!url.contains("****")) break;
      if (const auto whole = ask_installer({program, "config", "get", key})) return std::string(trim(*whole));
    }
    return std::string(url);
  }
  fail(ErrorKind::usage, "no index is set, and there is no pip on PATH to ask for its default; give --index-url");
}

std::string variable_name(std::string name) {
  for (char& c : name) c = !is_alnum(c) ? '_' : c >= 'a' ? static_cast<char>(c - 'a' + 'A') : c;
  return name;
}

bool means_yes(std::string_view value) { return std::ranges::contains(split_words("1 true t yes y on"), lower(value)); }

std::optional<std::string> ask_installer(std::vector<std::string> words, std::vector<std::string> settings) {
  settings.emplace_back("PYTHONDONTWRITEBYTECODE=1");
  return output_of(std::move(words), std::move(settings));
}

InstallerSettings installer_settings(const std::string& folder) {
  Pip pip;
  const UvSettings uv = read_uv_settings(folder);
  InstallerSettings settings{.before = uv.indexes,
                             .main = uv.main,
                             .links = uv.links,
                             .has_no_index = uv.has_no_index || means_yes(pip.get("no-index")),
                             .http = {.client_certificate = pip.path("client-cert"),
                                      .trusted_hosts = uv.insecure_hosts,
                                      .proxy = pip.get("proxy")}};
  // A variable of either installer outranks a file of the other.
  const std::string of_pip = pip.get("index-url");
  if (!of_pip.empty() && (!uv.is_main_from_variable || !variable("PIP_INDEX_URL").empty())) settings.main = {of_pip};
  settings.extra = pip.words("extra-index-url");
  settings.links.append_range(pip.words("find-links"));
  // pip only warns of a folder that is not there.
  std::erase_if(settings.links, [](const std::string& place) { return is_missing_file(as_url(place)); });

  for (const std::string key : {"constraint", "only-binary", "no-binary"}) {
    for (std::string& value : pip.words(key)) settings.pip_options.emplace_back("--" + key, std::move(value));
  }
  for (const std::string key : {"pre", "prefer-binary", "require-hashes"}) {
    if (means_yes(pip.get(key))) settings.pip_options.emplace_back("--" + key, "");
  }

  HttpOptions& http = settings.http;
  http.trusted_hosts.append_range(pip.words("trusted-host"));
  if (http.client_certificate.empty()) http.client_certificate = variable("SSL_CLIENT_CERT");
  // pip and uv both pass over an SSL_CERT_FILE that is not there.
  const std::string of_openssl = is_file(variable("SSL_CERT_FILE")) ? variable("SSL_CERT_FILE") : "";
  for (const std::string& file :
       {of_openssl, variable("REQUESTS_CA_BUNDLE"), variable("CURL_CA_BUNDLE"), pip.path("cert")}) {
    if (!file.empty() && !std::ranges::contains(http.certificate_files, file)) http.certificate_files.push_back(file);
  }
  return settings;
}

void InstallerSettings::replace_indexes(const std::string& url) {
  before.push_back(main);
  std::erase_if(before, [](const IndexSource& source) { return !source.is_flat && !is_http_url(source.url); });
  for (IndexSource& source : before) source.is_explicit = true;
  main = {url};
  extra.clear();
}

std::vector<IndexSource> InstallerSettings::sources() const {
  std::vector<IndexSource> all = before;
  if (!main.url.empty()) all.push_back(main);
  for (const std::string& url : extra) all.push_back({url});
  if (has_no_index) all.clear();
  std::ranges::stable_partition(all, std::logical_not(), &IndexSource::is_explicit);
  for (const std::string& place : links) all.push_back({.url = as_url(place), .is_flat = true, .is_links = true});
  return all;
}

}  // namespace wheelgate
