// uv joins its settings into one list of indexes: the variables, then each `[[index]]` of the project's, the user's and
// the system's file, then their `extra-index-url`, then `index-url`. The first that is marked as the default is asked
// last, and the other defaults never. Of two indexes with one name, the first counts.

#include "index/uv_settings.h"

#include <algorithm>
#include <filesystem>
#include <set>

#include "base/environment.h"
#include "base/error.h"
#include "base/files.h"
#include "base/text.h"
#include "index/url.h"
#include "platform/host.h"
#include "syntax/toml.h"

namespace wheelgate {
namespace {

namespace fs = std::filesystem;

struct Table {
  Tree settings;
  std::string folder;  // relative paths start here
};

Table read_table(const fs::path& path) {
  std::error_code ignored;
  if (!fs::is_regular_file(path, ignored)) return {};
  const std::string name = path.generic_string();
  const std::string folder = path.parent_path().generic_string();
  if (path.filename() != "pyproject.toml") return {parse_toml(read_file(name), name), folder};
  try {
    return {parse_toml(read_file(name), name)["tool"]["uv"], folder};
  } catch (const Error&) {
    return {};  // uv too passes over a pyproject.toml that it cannot read
  }
}

Table project_table(const std::string& start) {
  for (fs::path folder = fs::absolute(start.empty() ? "." : start).lexically_normal();; folder = folder.parent_path()) {
    for (const char* name : {"uv.toml", "pyproject.toml"}) {
      if (Table table = read_table(folder / name); table.settings) return table;
    }
    if (folder == folder.root_path()) return {};
  }
}

Table system_table() {
  for (const std::string& path : installer_files().uv_system) {
    if (Table table = read_table(path); table.settings) return table;
  }
  return {};
}

// Those that count most come first: the [pip] table of each file, and then each file's top level.
std::vector<Table> read_tables(const std::string& folder) {
  std::vector<Table> files;
  if (const std::string chosen = variable("UV_CONFIG_FILE"); !chosen.empty()) {
    files = {read_table(chosen)};
  } else if (!means_yes(variable("UV_NO_CONFIG"))) {
    files = {project_table(folder), read_table(installer_files().uv_user), system_table()};
  }
  std::vector<Table> tables;
  tables.reserve(2 * files.size());
  for (const Table& file : files) tables.push_back({file.settings["pip"], file.folder});
  tables.append_range(files);
  return tables;
}

// The variables UV_INDEX_NAME_USERNAME and UV_INDEX_NAME_PASSWORD outrank the address.
std::string with_login(std::string url, const std::string& name) {
  const std::string prefix = variable_name("UV_INDEX_" + name);
  const std::string user = variable((prefix + "_USERNAME").c_str());
  const std::string password = variable((prefix + "_PASSWORD").c_str());
  if (name.empty() || (user.empty() && password.empty()) || !is_http_url(url)) return url;
  take_credentials(url);
  return url.insert(url.find("://") + 3, text("{}:{}@", percent_encode(user), percent_encode(password)));
}

bool is_on(const Tree& flag) { return flag && flag.boolean(); }

class UvReader {
 public:
  explicit UvReader(const std::string& folder) : tables_(read_tables(folder)) {}

  UvSettings read() && {
    add_variable("UV_DEFAULT_INDEX", true);
    add_variable("UV_INDEX", false);
    add_variable("UV_EXTRA_INDEX_URL", false);
    add_variable("UV_INDEX_URL", true);
    result_.is_main_from_variable = !result_.main.url.empty();
    for_each("index", [&](const Tree& index, const std::string& folder) {
      const bool is_flat = index["format"] && index["format"].string() == "flat";
      add(index["name"] ? index["name"].string() : "", is_on(index["default"]),
          {.url = as_url(index["url"].string(), folder), .is_flat = is_flat, .is_explicit = is_on(index["explicit"])});
    });
    for (const bool is_main : {false, true}) {
      for_each(is_main ? "index-url" : "extra-index-url",
               [&](const Tree& url, const std::string& folder) { add("", is_main, {as_url(url.string(), folder)}); });
    }
    const bool stops_at_first = !variable("UV_INDEX_STRATEGY", first("index-strategy")).starts_with("unsafe-");
    for (IndexSource& index : result_.indexes) index.is_final = stops_at_first;
    result_.has_no_index = first("no-index") == "true";
    read_links_and_hosts();
    return std::move(result_);
  }

 private:
  template <typename Visit>
  void for_each(std::string_view key, Visit visit) const {
    for (const Table& table : tables_) {
      for (const Tree& item : one_or_more(table.settings[key])) visit(item, table.folder);
    }
  }

  std::string first(std::string_view key) const {
    const auto found = std::ranges::find_if(tables_, [&](const Table& table) { return !!table.settings[key]; });
    return found == tables_.end() ? "" : found->settings[key].scalar();
  }

  void add(const std::string& name, bool is_main, IndexSource source) {
    if (!name.empty() && !names_.insert(name).second) return;
    source.url = with_login(source.url, name);
    if (!is_main) result_.indexes.push_back(source);
    if (is_main && result_.main.url.empty()) result_.main = source;
  }

  // Each word is URL or NAME=URL.
  void add_variable(const char* name, bool is_main) {
    const std::string value = variable(name);
    for (const std::string_view word : split_words(value)) {
      const size_t end = word.find('=') < word.find(':') ? word.find('=') : 0;
      add(std::string(word.substr(0, end)), is_main, {std::string(word.substr(end == 0 ? 0 : end + 1))});
    }
  }

  void read_links_and_hosts() {
    const std::string links = variable("UV_FIND_LINKS");
    for (const std::string_view link : split(links, ',')) {
      if (!trim(link).empty()) result_.links.emplace_back(trim(link));
    }
    for_each("find-links", [&](const Tree& link, const std::string& folder) {
      result_.links.push_back(as_url(link.string(), folder));
    });
    const auto add_host = [&](std::string_view host) {
      if (const size_t mark = host.find("://"); mark != std::string_view::npos) host.remove_prefix(mark + 3);
      result_.insecure_hosts.emplace_back(host.substr(0, host.find('/')));
    };
    const std::string hosts = variable("UV_INSECURE_HOST");
    std::ranges::for_each(split_words(hosts), add_host);
    for_each("allow-insecure-host", [&](const Tree& host, const std::string& /*folder*/) { add_host(host.string()); });
  }

  std::vector<Table> tables_;
  std::set<std::string> names_;
  UvSettings result_;
};

}  // namespace

UvSettings read_uv_settings(const std::string& folder) { return UvReader(folder).read(); }

}  // namespace wheelgate
