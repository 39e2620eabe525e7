// pip's format. A final backslash joins two lines, "#" starts a comment at the start of a line or after a space, and
// ${NAME} stands for a variable. A line is a requirement with its own options, such as --hash, or else options for the
// whole run. Paths of -r, -c and -f start at the file that names them, and those of requirements at the working folder.

#include <filesystem>

#include <bit>
#include "base/environment.h"
#include "base/files.h"
#include "base/limits.h"
#include "base/pattern.h"
#include "base/text.h"
#include "index/http.h"
#include "index/settings.h"
#include "index/url.h"
#include "manifest/readers.h"
#include "secrets/urls.h"

namespace wheelgate {
namespace {

namespace fs = std::filesystem;

template <typename Unit>
std::string from_units(std::string_view bytes, bool is_big_endian) {
  std::basic_string<Unit> units(bytes.size() / sizeof(Unit), 0);
  bytes.copy(reinterpret_cast<char*>(units.data()), units.size() * sizeof(Unit));
  if (is_big_endian != (std::endian::native == std::endian::big)) {
    std::ranges::transform(units, units.begin(), std::byteswap<Unit>);
  }
  try {
    const std::u8string utf8 = fs::path(units).u8string();
    return {utf8.begin(), utf8.end()};
  } catch (const std::exception&) {
    malformed("it is not valid UTF-{}", 8 * sizeof(Unit));
  }
}

// As pip does, by the byte order mark. PowerShell's `>` writes UTF-16.
std::string decoded(std::string bytes) {
  using namespace std::string_view_literals;
  if (bytes.starts_with("\xFF\xFE\0\0"sv) || bytes.starts_with("\0\0\xFE\xFF"sv)) {
    bytes = from_units<char32_t>(bytes, bytes.front() == 0);
  } else if (bytes.starts_with("\xFF\xFE") || bytes.starts_with("\xFE\xFF")) {
    bytes = from_units<char16_t>(bytes, bytes.front() == '\xFE');
  }
  if (bytes.contains('\0')) malformed("it holds NUL bytes, as UTF-16 without a byte order mark does; save it as UTF-8");
  // Joining files with `cat` leaves their marks in the middle.
  bytes = replace_all(replace_all(bytes, "\xEF\xBB\xBF", ""), "\xC2\xA0", " ");
  return replace_all(replace_all(bytes, "\r\n", "\n"), "\r", "\n");
}

std::string_view without_comment(std::string_view line) {
  for (size_t at = line.find('#'); at != npos; at = line.find('#', at + 1)) {
    if (at == 0 || is_space(line[at - 1])) return line.substr(0, at);
  }
  return line;
}

std::string with_variables(std::string line, const ManifestOptions& options) {
  static const Pattern reference(R"(re:\$\{([A-Z0-9_]+)\})");
  if (!line.contains("${")) return line;
  for (const std::vector<std::string>& groups : reference.captures(std::string(line))) {
    const std::string value = variable(groups.front().c_str());
    if (value.empty()) malformed("the variable {} is not set", groups.front());
    line = replace_all(line, text("${{{}}}", groups.front()), value);
    if (line.contains("://")) options.on_secret(value);
  }
  return line;
}

// As a shell splits them, but a backslash stays, since it is more likely part of a path from Windows.
std::vector<std::string> shell_words(std::string_view line) {
  std::vector<std::string> words;
  char quote = 0;
  bool is_in_word = false;
  for (const char c : line) {
    const bool is_gap = quote == 0 && is_space(c);
    if (!std::exchange(is_in_word, !is_gap) && !is_gap) words.emplace_back();
    if (quote != 0 ? c == quote : c == '"' || c == '\'') {
      quote = quote != 0 ? '\0' : c;
    } else if (!is_gap) {
      words.back() += c;
    }
  }
  if (quote != 0) malformed("a quote is not closed");
  return words;
}

struct Option {
  std::string name;
  std::string value;
};

// Like pip, this takes any start of a long name that only one option has.
std::string option_named(const std::string& written) {
  static const std::map<std::string, std::string> short_names{
      {"-r", "--requirement"}, {"-c", "--constraint"},      {"-e", "--editable"},         {"-i", "--index-url"},
      {"-f", "--find-links"},  {"-C", "--config-settings"}, {"--pypi-url", "--index-url"}};
  if (short_names.contains(written)) return short_names.at(written);
  std::vector<std::string_view> names = split_words(
      "--requirement --constraint --editable --index-url --extra-index-url --find-links --no-index --trusted-host "
      "--hash --require-hashes --no-require-hashes --only-binary --no-binary --prefer-binary --pre --all-releases "
      "--only-final --use-feature --config-settings");
  if (std::ranges::contains(names, written)) return written;
  std::erase_if(names, [&](std::string_view name) { return !name.starts_with(written); });
  if (names.size() != 1) malformed("'{}' is not an option of a requirements file", written);
  return std::string(names.front());
}

std::vector<Option> parse_options(std::string_view line) {
  const std::vector<std::string> words = shell_words(line);
  std::vector<Option> options;
  for (size_t next = 0; next < words.size();) {
    const std::string& word = words[next++];
    const bool is_long = word.starts_with("--");
    if (!word.starts_with('-')) {
      // pip takes what follows an editable for its marker.
      if (options.empty() || options.back().name != "--editable") malformed("expected an option at '{}'", word);
      std::string& value = options.back().value;
      const size_t start = line.find(value.substr(0, value.find(' ')));
      if (start == npos) malformed("expected an option at '{}'", word);
      value = line.substr(start);
      break;
    }
    const size_t end = is_long ? word.find('=') : 2;
    Option& option = options.emplace_back(option_named(word.substr(0, end)));
    if (std::ranges::contains(split_words("--no-index --require-hashes --no-require-hashes --prefer-binary --pre"),
                              option.name))
      continue;
    if (end < word.size()) {
      option.value = word.substr(is_long ? end + 1 : end);
    } else if (next < words.size()) {
      option.value = words[next++];
    }
    if (option.value.empty()) malformed("{} needs a value", option.name);
  }
  return options;
}

// For the options that come in opposite pairs, such as --only-binary and --no-binary.
void add_names(std::string_view list, std::set<std::string>& names, std::set<std::string>& opposite) {
  for (const std::string_view item : split(list, ',')) {
    const std::string name = normalize_name(trim(item));
    if (name == ":all:") opposite.clear();
    if (name == ":all:" || name == ":none:") names.clear();
    if (name != ":none:") names.insert(name);
    opposite.erase(name);
  }
}

class FileReader {
 public:
  explicit FileReader(ManifestBuilder& builder) : builder_(builder), manifest_(builder.manifest) {}

  void read(const std::string& place, bool is_constraints) {
    const bool is_remote = is_http_url(place);
    const std::string name = is_remote ? shown_url(place) : place;
    if (std::ranges::contains(open_, as_url(place))) malformed("{} includes itself", name);
    enforce(Limit::nesting, open_.size(), "the nesting of requirements files");
    enforce(Limit::dependencies, ++files_, "the number of requirements files");
    open_.push_back(as_url(place));
    std::string content = is_remote ? builder_.options.fetch(place) : read_file(place);
    at_origin(name + ":1", [&] { content = decoded(std::move(content)); });

    const std::vector<std::string_view> lines = split_lines(content);
    for (size_t next = 0; next < lines.size();) {
      const Line line{place, text("{}:{}", name, next + 1), is_constraints, is_remote};
      std::string whole;
      for (bool goes_on = true; goes_on && next < lines.size();) {
        std::string_view part = lines[next++];
        part = part.substr(0, part.find_last_not_of(" \t") + 1);
        const bool is_comment = trim(part).starts_with('#');
        goes_on = !is_comment && part.ends_with('\\');
        if (!is_comment) whole += part.substr(0, part.size() - (goes_on ? 1 : 0));
      }
      at_origin(line.origin, [&] { take(std::string(trim(without_comment(whole))), line); });
    }
    open_.pop_back();
  }

  void apply_pip_settings() {
    const std::string no_file;
    for (const auto& [name, value] : builder_.options.pip_options) {
      const Line line{no_file, "pip's setting " + name.substr(2)};
      at_origin(line.origin, [&] { apply({name, value}, line); });
    }
  }

  void finish() { manifest_.requires_hashes = demands_hashes_ || (has_hashes_ && !waives_hashes_); }

 private:
  struct Line {
    const std::string& file;
    std::string origin;
    bool is_constraint = false;
    bool is_remote = false;
  };

  void take(std::string written, const Line& line) {
    if (written.empty()) return;
    if (line.is_remote && written.contains("${")) malformed("a file on a server may not read variables");
    written = with_variables(std::move(written), builder_.options);
    if (written.contains("://")) builder_.options.on_address(written);
    const size_t start = written.starts_with('-') ? 0 : std::min(written.find(" -"), written.find("\t-"));
    std::string requirement = written.substr(0, start);
    const std::vector<Option> options = parse_options(start == npos ? "" : std::string_view(written).substr(start));
    AllowedHashes hashes;
    for (const Option& option : options) {
      if (option.name == "--editable") requirement = option.value;
      if (option.name != "--hash") continue;
      const auto [algorithm, digest] = parse_hash(option.value);
      hashes.insert(text("{}:{}", algorithm, digest));
    }
    if (requirement.empty() && !hashes.empty())
      malformed("--hash follows no requirement; is a backslash missing above?");
    if (requirement.empty()) {
      for (const Option& option : options) apply(option, line);
      return;
    }
    has_hashes_ |= !hashes.empty();
    const auto folder = line.is_remote ? std::nullopt : std::optional(folder_for(requirement, line));
    (line.is_constraint ? manifest_.constraints : manifest_.requirements)
        .push_back({builder_.take_requirement(requirement, folder, line.origin), line.origin, std::move(hashes)});
  }

  // People install from the project's root, and may run this from elsewhere. So the file's own folder has a turn too.
  static std::string folder_for(const std::string& requirement, const Line& line) {
    const fs::path path(trim(requirement.substr(0, requirement.find_first_of("[;"))));
    std::error_code ignored;
    const bool is_here = fs::is_regular_file(path, ignored) || fs::exists(path / "pyproject.toml", ignored) ||
                         fs::exists(path / "setup.py", ignored);
    return is_here ? "" : std::string(folder_name(line.file));
  }

  static std::string located(const std::string& place, const Line& line) {
    if (line.is_remote) {
      std::string url = resolve_url(line.file, place);
      if (!is_http_url(url)) malformed("a file on a server may not name one on this machine");
      return url;
    }
    if (is_http_url(place)) return place;
    const fs::path path = is_file_url(place) ? path_of(place) : replace_all(place, "\\", "/");
    return (fs::path(folder_name(line.file)) / path).lexically_normal().generic_string();
  }

  static std::string index_at(const std::string& place, const Line& line) {
    if (is_http_url(place) || line.is_remote) return located(place, line);
    for (const std::string& url : {as_url(located(place, line)), as_url(place)}) {
      if (is_file_url(url) && !is_missing_file(url)) return url;
    }
    malformed("{} is neither an http or https address nor a path that exists", shown_url(place));
  }

  void apply(const Option& option, const Line& line) {
    const auto& [name, value] = option;
    if (name == "--requirement" || name == "--constraint") read(located(value, line), name == "--constraint");
    if (name == "--index-url") {
      manifest_.index_url = index_at(value, line);
      manifest_.extra_index_urls.clear();
    }
    if (name == "--extra-index-url") manifest_.extra_index_urls.push_back(index_at(value, line));
    if (name == "--find-links") manifest_.links.push_back(index_at(value, line));
    if (name == "--trusted-host") manifest_.trusted_hosts.push_back(value);
    if (name == "--only-binary") add_names(value, manifest_.only_binary, manifest_.no_binary);
    if (name == "--no-binary") add_names(value, manifest_.no_binary, manifest_.only_binary);
    if (name == "--all-releases") add_names(value, manifest_.prereleases, manifest_.only_final);
    if (name == "--only-final") add_names(value, manifest_.only_final, manifest_.prereleases);
    if (name == "--pre") manifest_.prereleases.insert(":all:");
    manifest_.has_no_index |= name == "--no-index";
    manifest_.prefers_binary |= name == "--prefer-binary";
    demands_hashes_ |= name == "--require-hashes";
    waives_hashes_ |= name == "--no-require-hashes";
  }

  ManifestBuilder& builder_;
  Manifest& manifest_;
  std::vector<std::string> open_;
  size_t files_ = 0;
  bool has_hashes_ = false;
  bool demands_hashes_ = false;
  bool waives_hashes_ = false;
};

}  // namespace

void read_requirements_file(const std::string& path, ManifestBuilder& builder) {
  FileReader reader(builder);
  reader.apply_pip_settings();
  reader.read(path, false);
  reader.finish();
}

}  // namespace wheelgate
