// The settings of pip and uv.

#include "index/settings.h"

#include <algorithm>
#include <cstdlib>
#include <filesystem>
#include <map>
#include <optional>

#include "base/error.h"
#include "base/files.h"
#include "base/text.h"
#include "platform/host.h"

namespace wheelgate {
namespace {

namespace fs = std::filesystem;

std::string variable(const char* name, std::string_view otherwise = "") {
  const char* value = std::getenv(name);
  return std::string(value != nullptr && *value != '\0' ? trim(value) : otherwise);
}

bool is_file(const fs::path& path) {
  std::error_code error;
  return fs::is_regular_file(path, error);
}

fs::path config_home() { return variable("XDG_CONFIG_HOME", variable("HOME") + "/.config"); }

struct Indexes {
  std::string main;
  std::vector<std::string> extra;

  void add_extra(std::string_view words) {
    for (const std::string_view word : split_words(words)) extra.emplace_back(word);
  }
};

// By "section.key".
using PipSettings = std::map<std::string, std::string>;

// An INI file, in which an indented line continues a value.
void read_pip_file(const fs::path& path, PipSettings& settings) {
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
std::vector<fs::path> pip_files() {
  const std::string chosen = variable("PIP_CONFIG_FILE");
  if (chosen == "/dev/null") return {};
  std::vector<fs::path> files;
  const std::string shared = variable("XDG_CONFIG_DIRS", "/etc/xdg");
  for (const std::string_view folder : split(shared, ':')) files.push_back(fs::path(folder) / "pip/pip.conf");
  files.emplace_back("/etc/pip.conf");
  if (!is_file(chosen))
    files.insert(files.end(), {variable("HOME") + "/.pip/pip.conf", config_home() / "pip/pip.conf"});
  const std::string prefix = variable("VIRTUAL_ENV", variable("CONDA_PREFIX"));
  if (!prefix.empty()) files.emplace_back(prefix + "/pip.conf");
  files.emplace_back(chosen);
  return files;
}

std::string pip_setting(const std::string& key) {
  PipSettings settings;
  for (const fs::path& path : pip_files()) {
    if (is_file(path)) read_pip_file(path, settings);
  }
  const std::string_view specific = trim(settings["install." + key]);
  return std::string(specific.empty() ? trim(settings["global." + key]) : specific);
}

// The tables of uv's settings, those that count most first.
std::vector<Tree> uv_tables(const TomlParser& parse_toml) {
  const auto read = [&](const fs::path& path) { return is_file(path) ? parse_toml(read_file(path), path) : Tree(); };
  if (const std::string chosen = variable("UV_CONFIG_FILE"); !chosen.empty()) return {read(chosen)};
  if (const std::string off = variable("UV_NO_CONFIG", "0"); off != "0" && off != "false") return {};
  Tree project;
  for (fs::path folder = fs::current_path(); !project; folder = folder.parent_path()) {
    project = read(folder / "uv.toml");
    if (!project) project = Tree(read(folder / "pyproject.toml")["tool"]["uv"]);
    if (folder == folder.root_path()) break;
  }
  return {project, read(config_home() / "uv/uv.toml"), read("/etc/uv/uv.toml")};
}

void add_uv_table(const Tree& table, Indexes& indexes) {
  for (const Tree& index : table["index"].items()) {
    if (index["default"] && index["default"].boolean()) {
      if (indexes.main.empty()) indexes.main = index["url"].string();
    } else if (!index["explicit"] || !index["explicit"].boolean()) {
      indexes.extra.push_back(index["url"].string());
    }
  }
  for (const Tree* part : {&table["pip"], &table}) {
    if (indexes.main.empty() && (*part)["index-url"]) indexes.main = (*part)["index-url"].string();
    indexes.extra.append_range((*part)["extra-index-url"].strings());
  }
}

// uv's variables take NAME=URL as well.
std::string without_uv_name(const std::string& value) {
  const size_t equals = value.find('=');
  return equals < value.find(':') ? value.substr(equals + 1) : value;
}

// The help of --index-url ends its first sentence with "(default URL)", and may break the line anywhere in it.
std::string default_of_pip() {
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

}  // namespace

std::optional<std::string> ask_installer(std::vector<std::string> words, std::vector<std::string> settings) {
  settings.emplace_back("PYTHONDONTWRITEBYTECODE=1");
  return output_of(std::move(words), std::move(settings));
}

std::vector<std::string> configured_indexes(const TomlParser& parse_toml) {
  Indexes indexes{variable("PIP_INDEX_URL", variable("UV_DEFAULT_INDEX", variable("UV_INDEX_URL")))};
  if (indexes.main.empty()) indexes.main = pip_setting("index-url");
  indexes.add_extra(variable("PIP_EXTRA_INDEX_URL", pip_setting("extra-index-url")));
  indexes.add_extra(variable("UV_INDEX", variable("UV_EXTRA_INDEX_URL")));
  for (const Tree& table : uv_tables(parse_toml)) add_uv_table(table, indexes);
  std::vector<std::string> urls{without_uv_name(indexes.main.empty() ? default_of_pip() : indexes.main)};
  for (const std::string& url : indexes.extra) urls.push_back(without_uv_name(url));
  return urls;
}

std::vector<std::string> configured_certificates() {
  std::vector<std::string> files;
  std::string of_pip = variable("PIP_CERT", pip_setting("cert"));
  if (of_pip.starts_with("~/")) of_pip.replace(0, 1, variable("HOME"));
  for (const std::string& file :
       {variable("SSL_CERT_FILE"), variable("REQUESTS_CA_BUNDLE"), variable("CURL_CA_BUNDLE"), of_pip}) {
    if (!file.empty() && !std::ranges::contains(files, file)) files.push_back(file);
  }
  return files;
}

}  // namespace wheelgate
