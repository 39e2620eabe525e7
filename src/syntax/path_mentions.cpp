// A .pc file has `variable=value` and `Field: value` lines, `${variable}` references and `#` comments; a backslash
// continues a line. A .la file is shell assignments, in which a leading `=` stands for the sysroot.

#include "syntax/path_mentions.h"

#include <algorithm>
#include <map>

#include "base/effort.h"
#include "base/pattern.h"
#include "base/text.h"
#include "syntax/cmake_script.h"

namespace wheelgate {
namespace {

using Use = PathMention::Use;
using Mentions = std::vector<PathMention>;

bool is_absolute(std::string_view path) {
  if (path.size() > 2 && is_alpha(path[0]) && path[1] == ':') return path[2] == '/' || path[2] == '\\';
  return path.size() > 1 && path[0] == '/' && path[1] != '/' && path[1] != '$';
}

void add_path(Mentions& mentions, std::string_view path, PathMention mention) {
  if (!is_absolute(path)) return;
  spend_on_bytes(2 * sizeof(mention) + path.size() + mention.setting.size());
  mention.path = replace_all(replace_all(path, "\\\\", "/"), "\\", "/");
  mentions.push_back(std::move(mention));
}

// The path in one word of a command line, if it has one. MSVC's /EHsc and /DNAME=a/b are options.
std::string_view path_in_flag(std::string_view word) {
  for (const std::string_view option : {"-isystem", "-I", "-L", "-F", "-R", "-Wl,-rpath,",
                                        "-Wl,-rpath=", "-Wl,-rpath-link,", "/LIBPATH:", "-LIBPATH:"}) {
    if (word.starts_with(option)) return word.substr(option.size());
  }
  if (!word.starts_with('/')) return word;
  const size_t second = word.find_first_of("/:=", 1);
  return second != std::string_view::npos && word[second] == '/' ? word : "";
}

// Splits at blanks outside quotes, and drops the quotes.
std::vector<std::string> shell_words(std::string_view line) {
  std::vector<std::string> words(1);
  bool is_quoted = false;
  for (const char c : line) {
    if (c == '"' || c == '\'') {
      is_quoted = !is_quoted;
    } else if (is_space(c) && !is_quoted) {
      if (words.back().empty()) continue;
      spend_on_bytes(2 * sizeof(std::string));
      words.emplace_back();
    } else {
      words.back() += c;
    }
  }
  return words;
}

void add_flags(Mentions& mentions, std::string_view flags, const PathMention& mention) {
  for (const std::string& word : shell_words(flags)) add_path(mentions, path_in_flag(word), mention);
}

// Unwraps generator expressions such as $<LINK_ONLY:/usr/lib/libz.so> and $<$<CONFIG:Debug>:/usr/lib/libz.so>.
std::string_view without_conditions(std::string_view item) {
  static const Pattern sees_build_tree("*$<BUILD_{,LOCAL_}INTERFACE:*");
  if (sees_build_tree.matches(item)) return "";
  const size_t slash = item.find('/');
  if (item.contains("$<") && slash != std::string_view::npos) {
    const bool has_drive = slash >= 3 && is_absolute(item.substr(slash - 2)) && !is_alnum(item[slash - 3]);
    item.remove_prefix(item.find_last_of(":,", has_drive ? slash - 2 : slash) + 1);
  }
  return item.substr(0, item.find('>'));
}

void add_list(Mentions& mentions, const CMakeArgument& list, std::string_view setting, Use use) {
  const PathMention mention{.line = list.line, .setting = std::string(setting.substr(0, 100)), .use = use};
  for (const std::string_view item : split(list.text, ';')) {
    const std::string_view plain = trim(without_conditions(item));
    if (plain.starts_with('-')) {
      add_flags(mentions, plain, mention);
    } else {
      add_path(mentions, path_in_flag(plain), mention);
    }
  }
}

void add_properties(Mentions& mentions, const CMakeCommand& command) {
  static const Pattern holds_paths(
      "{INTERFACE_{LINK_*,*INCLUDE_DIRECTORIES,SOURCES,COMPILE_OPTIONS},IMPORTED_{LOCATION,IMPLIB,OBJECTS,LINK_*}*}");
  const std::span<const CMakeArgument> arguments = command.arguments;
  const bool has_pairs = command.name == "set_target_properties";
  size_t name =
      std::ranges::find(arguments, has_pairs ? "PROPERTIES" : "PROPERTY", &CMakeArgument::text) - arguments.begin() + 1;
  for (; name + 1 < arguments.size(); name += has_pairs ? 2 : arguments.size()) {
    if (!holds_paths.matches(arguments[name].text)) continue;
    for (const CMakeArgument& value : arguments.subspan(name + 1, has_pairs ? 1 : std::dynamic_extent)) {
      add_list(mentions, value, arguments[name].text, Use::passed);
    }
  }
}

void add_variable(Mentions& mentions, std::span<const CMakeArgument> arguments) {
  static const Pattern is_result("*_{LIBRARY,LIBRARIES,LIBS,INCLUDES,{INCLUDE,LIBRARY,LIB}_{DIR,DIRS}}");
  const std::string_view name = arguments[0].text;
  const Use use = name == "_IMPORT_PREFIX" ? Use::passed : Use::hint;
  if (use == Use::hint && (!is_result.matches(name) || name.starts_with("CMAKE_"))) return;
  // A cache entry is a default that the consumer may replace.
  if (std::ranges::contains(arguments, "CACHE", &CMakeArgument::text)) return;
  for (const CMakeArgument& value : arguments.subspan(1)) add_list(mentions, value, name, use);
}

// The if() blocks around a command, and how many of them test that a file is there.
struct Conditions {
  std::vector<bool> open;
  size_t guards = 0;

  void follow(const CMakeCommand& command) {
    const bool continues = command.name == "elseif" || command.name == "else";
    if ((continues || command.name == "endif") && !open.empty()) {
      guards -= static_cast<size_t>(open.back());
      open.pop_back();
    }
    if (!continues && command.name != "if") return;
    open.push_back(std::ranges::any_of(command.arguments, [](const CMakeArgument& argument) {
      return argument.text == "EXISTS" || argument.text == "IS_DIRECTORY";
    }));
    guards += static_cast<size_t>(open.back());
  }
};

struct Setting {
  std::string name;
  std::string value;
  size_t line = 0;
  bool is_variable = false;
};

std::vector<Setting> read_settings(std::string_view content) {
  std::vector<Setting> settings;
  bool continues = false;
  size_t number = 0;
  for (std::string_view line : split_lines(content)) {
    ++number;
    line = trim(line.substr(0, line.find('#')));
    if (!continues) {
      const size_t sign = line.find_first_of(":=");
      if (sign == std::string_view::npos) continue;
      spend_on_bytes(2 * sizeof(Setting));
      settings.push_back({std::string(trim(line.substr(0, sign))), "", number, line[sign] == '='});
      line = trim(line.substr(sign + 1));
    }
    continues = line.ends_with('\\');
    settings.back().value += line.substr(0, line.size() - static_cast<size_t>(continues));
  }
  return settings;
}

}  // namespace

Mentions paths_in_cmake(std::string_view script) {
  static const Pattern passes_arguments("{target_,}{link_libraries,link_directories,include_directories}");
  Mentions mentions;
  Conditions conditions;
  for_each_cmake_command(script, [&](const CMakeCommand& command) {
    conditions.follow(command);
    if (conditions.guards > 0 || command.arguments.empty()) return;
    if (command.name == "set_target_properties" || command.name == "set_property") {
      add_properties(mentions, command);
    } else if (command.name == "set" && conditions.open.empty()) {
      add_variable(mentions, command.arguments);
    } else if (passes_arguments.matches(command.name)) {
      const Use use = conditions.open.empty() ? Use::passed : Use::hint;
      for (const CMakeArgument& argument : command.arguments) add_list(mentions, argument, command.name, use);
    }
  });
  return mentions;
}

Mentions paths_in_pkg_config(std::string_view content) {
  static const Pattern reference(R"(re:\$\{([\w.]+)\})");
  const std::vector<Setting> settings = read_settings(content);
  std::map<std::string_view, const Setting*> unused;
  std::vector<const Setting*> used;
  for (const Setting& setting : settings) {
    const std::string name = lower(setting.name);
    if (setting.is_variable) unused[setting.name] = &setting;
    if (!setting.is_variable && (name.starts_with("libs") || name.starts_with("cflags"))) used.push_back(&setting);
  }
  Mentions mentions;
  while (!used.empty()) {
    const Setting& setting = *used.back();
    used.pop_back();
    spend_on_bytes(100 * std::ranges::count(setting.value, '$'));
    for (const std::vector<std::string>& groups : reference.captures(setting.value)) {
      if (const auto variable = unused.extract(groups[0])) used.push_back(variable.mapped());
    }
    const Use use = setting.is_variable ? Use::prefix : setting.name.ends_with(".private") ? Use::hint : Use::passed;
    const PathMention mention{.line = setting.line, .setting = setting.name.substr(0, 100), .use = use};
    if (setting.is_variable && is_absolute(setting.value)) {
      add_path(mentions, setting.value, mention);
    } else {
      add_flags(mentions, setting.value, mention);
    }
  }
  std::ranges::stable_sort(mentions, {}, &PathMention::line);
  return mentions;
}

Mentions paths_in_libtool(std::string_view content) {
  Mentions mentions;
  for (const Setting& setting : read_settings(content)) {
    const std::string value = shell_words(setting.value).front();
    if (setting.name == "dependency_libs") add_flags(mentions, value, {.line = setting.line, .setting = setting.name});
    if (setting.name == "libdir") {
      add_path(mentions, value, {.line = setting.line, .setting = setting.name, .use = Use::prefix});
    }
  }
  return mentions;
}

Mentions paths_in_pth(std::string_view content) {
  Mentions mentions;
  size_t number = 0;
  for (const std::string_view line : split_lines(content)) {
    add_path(mentions, trim(line), {.line = ++number, .setting = "sys.path", .use = Use::hint});
  }
  return mentions;
}

Mentions paths_in_shebang(std::string_view line) {
  Mentions mentions;
  if (!line.starts_with("#!")) return mentions;
  add_path(mentions, shell_words(line.substr(2)).front(), {.line = 1, .setting = "#!", .use = Use::hint});
  return mentions;
}

}  // namespace wheelgate
