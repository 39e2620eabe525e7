#include "report/commands.h"

#include <algorithm>

#include "base/text.h"
#include "policy/waiver.h"
#include "report/terminal.h"

namespace wheelgate {
namespace {

std::string shell_word(const std::string& word) {
  const auto is_plain = [](char c) { return is_alnum(c) || std::string_view("+-_./@,:").contains(c); };
  if (std::ranges::all_of(word, is_plain)) return word;
  if (printable(word) == word) return text("'{}'", replace_all(word, "'", R"('\'')"));
  std::string escaped;
  for (const char c : word)
    escaped += is_plain(c) && c != ':' ? std::string(1, c) : text("\\x{:02x}", static_cast<unsigned char>(c));
  return text("$'{}'", escaped);
}

// A glob for --files that selects just this member. Braces keep the first character from having a meaning.
std::string glob_word(const std::string& member) {
  const std::string glob = lasting_glob(member, member);
  const bool has_odd_start = glob.starts_with('-') || glob.starts_with('/') || glob.starts_with("./");
  return shell_word(has_odd_start ? text("{{{}}}{}", glob.front(), glob.substr(1)) : glob);
}

// A name with a hidden credential in it leads nowhere.
bool is_usable(const std::string& path) { return !path.empty() && !path.contains("***"); }

std::optional<PrintedCommand> see_command(const Rule& rule, const PackageEntry& package, const std::string& member) {
  const bool names_file = rule.see.contains("{file}");
  if (rule.see.empty() || !is_usable(package.path) || (names_file && !is_usable(member))) return std::nullopt;
  // A command that is not given the package, such as readelf, needs the member on the disk.
  const bool opens_file = names_file && !rule.see.contains("{package}");
  const bool is_lone_file = package.identity.format == PackageFormat::binary;
  const bool is_on_disk = is_lone_file || (package.is_unpacked && package.identity.format != PackageFormat::image);
  const std::string file = !opens_file    ? shell_word(member)
                           : is_lone_file ? path_word(package.path)
                           : is_on_disk   ? path_word(package.path + (package.path.ends_with('/') ? "" : "/") + member)
                                          : path_word(member);
  std::vector<std::string> words;
  for (const std::string_view word : split(rule.see, ' ')) {
    const bool is_glob = !words.empty() && words.back() == "--files";
    words.push_back(word.contains("{file}") ? replace_all(word, "{file}", is_glob ? glob_word(member) : file)
                                            : replace_all(word, "{package}", path_word(package.path)));
  }
  return PrintedCommand{opens_file && !is_on_disk ? "once it is unpacked" : "see it", printable(join(words, " "))};
}

std::optional<PrintedCommand> repair_command(const Advice& advice, const PackageEntry& package) {
  if (!advice.repair || package.identity.format != PackageFormat::wheel || package.is_unpacked ||
      !is_usable(package.path))
    return std::nullopt;
  const std::string line = text("wheelgate repair {} -w repaired {}", path_word(package.path), *advice.repair);
  return PrintedCommand{"or run", printable(trim(line))};
}

}  // namespace

// Programs take a leading '-' for an option, '@' for a file of arguments and '[' for a list.
std::string path_word(const std::string& path) {
  return shell_word(path.find_first_of("-@[") == 0 ? "./" + path : path);
}

std::vector<PrintedCommand> commands_for(const Report& report, const Block& block) {
  const std::vector<PackageEntry>& packages = report.audit.packages;
  const std::string file = block.outcome->package.value_or("");
  const auto package =
      std::ranges::lower_bound(packages, file, {}, [](const PackageEntry& one) -> auto& { return one.identity.file; });
  if (package == packages.end() || package->identity.file != file) return {};
  const Finding& first = *block.findings.front();
  // `repair` gives up on a wheel unless it can mend all of it.
  const bool mends_all =
      std::ranges::all_of(block.findings, [](const Finding* finding) { return finding->advice->repair.has_value(); });
  std::vector<PrintedCommand> commands;
  for (const std::optional<PrintedCommand>& command :
       {mends_all ? repair_command(*first.advice, *package) : std::nullopt,
        see_command(report.policy.rules.at(block.outcome->rule), *package, first.value.file)}) {
    if (command) commands.push_back(*command);
  }
  return commands;
}

}  // namespace wheelgate
