#include "analysis/licenses.h"

#include <ranges>
#include <set>

#include "analysis/metadata.h"
#include "base/effort.h"
#include "base/limits.h"

namespace wheelgate {
namespace {

constexpr size_t longest_label = 200;
// The shortest licences in common use take about this much.
constexpr size_t shortest_text = 400;

bool is_license_path(std::string_view path) {
  const std::string lowered = lower(path);
  const std::string_view name = base_name(lowered);
  const auto is_in = [](std::string_view whole, std::initializer_list<std::string_view> words) {
    return std::ranges::any_of(words, [&](std::string_view word) { return whole.contains(word); });
  };
  static const Pattern named_gpl(R"(re:^[al]?gpl[-_.v\d]*(txt|md)?$)");
  if (name.contains("gpl") && named_gpl.matches(name)) return true;
  if (!is_in(lowered, {"licen", "copying", "copyright", "notice"})) return false;
  constexpr std::array<std::string_view, 12> of_code{".py",  ".pyc", ".pyi", ".js", ".h",    ".c",
                                                     ".cpp", ".rs",  ".go",  ".sh", ".json", ".svg"};
  if (std::ranges::any_of(of_code, [&](std::string_view suffix) { return name.ends_with(suffix); })) return false;
  return is_in(name, {"license", "licence", "copying", "copyright", "notice"}) ||
         is_in("/" + lowered, {"/licenses/", "/licences/"});
}

auto license_file_test(const Package& package) {
  std::set<std::string, std::less<>> listed;
  for (const std::string& path : metadata_values(package, "License-File")) listed.emplace(base_name(path));
  return [listed = std::move(listed)](const Member& member) {
    if (member.type == MemberType::directory || member.content == Content::binary) return false;
    if (member.size == 0 && member.link_target.empty()) return false;
    return listed.contains(base_name(member.path)) || is_license_path(member.path);
  };
}

std::vector<const Member*> find_license_files(const Analysis& analysis) {
  const auto is_license_file = license_file_test(analysis.package);
  std::vector<const Member*> files;
  for (const Member& member : analysis.package.members) {
    if (is_license_file(member)) files.push_back(&member);
  }
  return files;
}

// In lower case, with "-" for a blank, so that "Little CMS" can be found as one word.
std::string all_license_text(const Analysis& analysis) {
  std::string all = join(metadata_values(analysis.package, "License"), "\n");
  for (const Member* member : license_files(analysis)) all += text("\n{}\n{}", member->path, member->text.value_or(""));
  all = lower(all);
  std::ranges::replace(all, ' ', '-');
  return all;
}

// "lib" may stand before the word, and a number after it.
bool has_word(std::string_view all, std::string_view word) {
  spend(all.size() / 4);
  for (size_t at = all.find(word); at != std::string_view::npos; at = all.find(word, at + 1)) {
    const size_t end = at + word.size();
    const bool starts = at == 0 || !is_alnum(all[at - 1]) || all.substr(0, at).ends_with("lib");
    if (starts && (end == all.size() || !is_alpha(all[end]))) return true;
  }
  return false;
}

}  // namespace

// LICENCE[+] [WITH EXCEPTION], joined by AND, OR and parentheses.
std::string license_expression_fault(std::string_view value, const CoreMetadataTable& table) {
  const std::string spaced = replace_all(replace_all(value, "(", " ( "), ")", " ) ");
  const auto words = split_words(spaced);
  enforce(Limit::terms, words.size(), "the number of words in License-Expression");
  const auto& licences = table.licences;
  const auto& exceptions = table.exceptions;
  std::string malformed_text = text("'{}' is not an SPDX expression", value);
  enum class Next { licence, exception, joint_or_with, joint } next = Next::licence;
  int depth = 0;
  for (const std::string_view written : words) {
    const std::string word = lower(written);
    if (next == Next::licence && word == "(") {
      ++depth;
    } else if (next == Next::licence) {
      const std::string id = word.ends_with('+') ? word.substr(0, word.size() - 1) : word;
      static const Pattern reference("re:^licenseref-[a-z0-9.-]+$");
      if (!reference.matches(word) && !std::ranges::contains(licences, id))
        return text("'{}' is not an SPDX licence", written);
      next = Next::joint_or_with;
    } else if (next == Next::exception) {
      if (!std::ranges::contains(exceptions, word)) return text("'{}' is not an SPDX exception", written);
      next = Next::joint;
    } else if (word == "and" || word == "or") {
      next = Next::licence;
    } else if (word == "with" && next == Next::joint_or_with) {
      next = Next::exception;
    } else if (word == ")" && depth-- > 0) {
      next = Next::joint;
    } else {
      return malformed_text;
    }
  }
  return depth == 0 && next >= Next::joint_or_with ? "" : malformed_text;
}

std::vector<std::vector<std::string>> license_choices(std::string_view expression) {
  std::vector<std::vector<std::string>> choices;
  for (const auto choice : std::views::split(expression, std::string_view(" OR "))) {
    choices.push_back(std::views::split(choice, std::string_view(" AND ")) |
                      std::ranges::to<std::vector<std::string>>());
  }
  return choices;
}

std::string license_heading(std::string_view license) {
  std::string heading;
  for (const std::string_view line : split_lines(license.substr(0, 10 * longest_label))) {
    if (trim(line).starts_with("Copyright") && line.size() < longest_label / 2) continue;
    for (const std::string_view word : split_words(line)) {
      if (heading.size() + word.size() >= longest_label) return heading;
      heading.append(heading.empty() ? "" : " ").append(word);
    }
  }
  return heading;
}

std::vector<std::string> license_labels(const Package& package) {
  std::vector<std::string> labels = metadata_values(package, "License-Expression");
  labels.append_range(index_strings(package, "license"));
  for (const std::string& license : metadata_values(package, "License"))
    labels.push_back(license.size() < shortest_text && !license.contains('\n') ? license : license_heading(license));
  for (const std::string& classifier : metadata_values(package, "Classifier")) {
    if (classifier.starts_with("License ::")) labels.emplace_back(trim(classifier.substr(classifier.rfind(':') + 1)));
  }
  std::erase_if(labels, [](const std::string& label) { return label.empty() || label == "UNKNOWN"; });
  return labels;
}

const std::vector<const Member*>& license_files(const Analysis& analysis) {
  return analysis.shared<find_license_files>();
}

bool has_license_file(const Analysis& analysis) {
  return std::ranges::any_of(analysis.package.members, license_file_test(analysis.package));
}

bool has_license_text_in_metadata(const Package& package) {
  return join(metadata_values(package, "License"), "").size() >= shortest_text;
}

bool is_named_in_license_files(const Analysis& analysis, const Component& component) {
  const std::string& all = analysis.shared<all_license_text>();
  const std::string name = lower(component.name);
  // A word as short as "pq" or "png" says too little without its "lib".
  if (has_word(all, name.starts_with("lib") && name.size() > 6 ? name.substr(3) : name)) return true;
  return component.known != nullptr &&
         std::ranges::any_of(component.known->aliases, [&](std::string_view alias) { return has_word(all, alias); });
}

Probe license_texts() {
  Probe probe;
  for (const std::string_view word : {"LICEN", "icen", "COPY", "opying", "opyright", "NOTICE", "otice"})
    probe.files.add(text("*{}*", word), GlobMode::text);
  probe.files.add("!*.py", GlobMode::text);
  return probe;
}

}  // namespace wheelgate
