// An upload client reads METADATA or PKG-INFO and sends the fields as a form. PyPI holds them to the core metadata
// specification, and then to limits of its own.

#include "checks/release/pypi_metadata.h"

#include <set>

#include "checks/metadata/core_metadata.h"
#include "knowledge/publishing.h"
#include "model/requirement.h"
#include "model/try_parse.h"
#include "model/version.h"

namespace wheelgate {
namespace {

// PyPI drops a field that is empty or has distutils' filler.
bool is_stated(std::string_view value) { return !value.empty() && trim(value) != "UNKNOWN"; }

std::vector<std::string> stated(const Headers& metadata, std::string_view field) {
  std::vector<std::string> values = metadata.all(field);
  std::erase_if(values, [](const std::string& value) { return !is_stated(value); });
  return values;
}

int64_t characters_in(std::string_view utf8) {
  return std::ranges::count_if(utf8, [](uint8_t byte) { return (byte & 0xC0U) != 0x80; });
}

void check_specification(const Context& context, const std::string& licence_folder, const Refusals& refusals) {
  const Headers& metadata = *context.package.metadata;
  // Of the fields that a client sends, those that PyPI keeps.
  std::set<std::string> kept{"name", "version"};
  for (const auto& [key, field] : context.table<CoreMetadataTable>().fields) {
    if (!stated(metadata, field.name).empty()) kept.insert(key);
  }
  Sink faults{[&](Value fault) {
    if (fault.text == "Metadata-Version") return;
    const bool reaches_pypi = kept.contains(lower(fault.text)) && fault.text != "Description";
    if (!reaches_pypi && fault.text == "License") return;
    if (!reaches_pypi) fault.detail += ", so twine refuses it";
    refusals.add(std::move(fault.text), std::move(fault.detail), reaches_pypi ? "pypi" : "twine");
  }};
  check_core_metadata(context, licence_folder, {.sink = faults, .names_refusers = false});
}

// What depends on the client, or on the version of `packaging` with which a server or a client validates.
void check_client_habits(const Headers& metadata, const Refusals& refusals) {
  // twine leaves the field out where the metadata is too old for it.
  const std::string version = metadata.first("Metadata-Version").value_or("");
  if (!stated(metadata, "License-File").empty() && DottedVersion(version) < DottedVersion{2, 4})
    refusals.add("License-File", text("needs Metadata-Version 2.4, not {}, so PyPI refuses it from uv", version), "uv");
  static const Pattern charset(R"(re:(?i);\s*charset\s*=\s*"?(utf-8))");
  const auto matches = charset.captures(metadata.first("Description-Content-Type").value_or(""));
  if (!matches.empty() && matches[0][0] != "UTF-8")
    refusals.add("Description-Content-Type", "the charset must be spelled UTF-8 for packaging 26.2 and older");
}

void check_versions(const Headers& metadata, const PypiTable& table, const Refusals& refusals) {
  const std::vector<std::string>& known = table.metadata_versions;
  const std::vector<std::string> given = metadata.all("Metadata-Version");
  if (given.size() != 1 || !std::ranges::contains(known, given.front())) {
    refusals.add("Metadata-Version", text("is '{}', and PyPI takes {}", join(given, ", "), join(known, ", ")));
  }
  const auto version = parse_version(metadata.first("Version").value_or(""));
  if (version && !version->local.empty()) refusals.add("Version", text("has the local part +{}", version->local));
}

void check_requirements(const Headers& metadata, const Refusals& refusals) {
  for (const std::string& source : stated(metadata, "Requires-Python")) {
    if (const auto specifiers = try_parse(parse_specifiers, source); !specifiers)
      refusals.add("Requires-Python", specifiers.error());
  }
  for (const char* field : {"Requires-Dist", "Provides-Dist", "Obsoletes-Dist"}) {
    for (const std::string& source : stated(metadata, field)) {
      const auto requirement = try_parse(parse_requirement, source);
      if (!requirement) refusals.add(field, text("'{}': {}", source, requirement.error()));
      if (requirement && !requirement->url.empty())
        refusals.add(field, text("{} is asked for by URL", requirement->name));
    }
  }
}

// Less its quoted strings and comments.
std::string bare_mailbox(std::string_view field) {
  std::string bare;
  char closer = 0;
  for (const char c : field) {
    if (closer != 0) {
      if (c == closer) closer = 0;
    } else if (c == '"' || c == '(') {
      closer = c == '(' ? ')' : '"';
    } else {
      bare += c;
    }
  }
  return closer == 0 ? bare : "";
}

// The address of "Name <address>" or "address". PyPI lets through whatever Python does not read as one mailbox, such
// as a list; for those this is empty.
std::string only_address(std::string_view field) {
  const std::string bare = bare_mailbox(field);
  if (field.contains('\\') || bare.find_first_of(",;:[])") != std::string::npos) return "";
  static const Pattern mailbox(R"(re:^(?:[^<>@]*<([^<>@]*@?[^<>@]*)>?\s*|([^<>@]*@?[^<>@]*))$)");
  const auto matches = mailbox.captures(bare);
  return matches.empty() ? "" : std::string(trim(join(matches.front(), "")));
}

bool is_domain_label(std::string_view label) {
  return !label.empty() && label.size() <= 63 && !label.starts_with('-') && !label.ends_with('-') &&
         std::ranges::all_of(label, [](char c) { return is_alnum(c) || c == '-' || static_cast<uint8_t>(c) > 127; });
}

bool is_email_address(std::string_view address, const PypiTable& table) {
  const size_t at = address.find('@');
  if (at == std::string_view::npos) return false;
  const auto is_word = [](std::string_view part) { return split_words(part).size() == 1; };
  std::string domain = lower(address.substr(at + 1));
  std::erase_if(domain, is_space);
  const auto labels = split(domain, '.');
  return std::ranges::all_of(split(address.substr(0, at), '.'), is_word) && labels.size() > 1 &&
         std::ranges::all_of(labels, is_domain_label) && !is_digit(domain.back()) &&
         !std::ranges::contains(table.reserved_domains, labels.back());
}

void check_emails(const Headers& metadata, const PypiTable& table, const Refusals& refusals) {
  for (const char* field : {"Author-email", "Maintainer-email"}) {
    for (const std::string& value : stated(metadata, field)) {
      const std::string address = only_address(value);
      if (!address.empty() && !address.ends_with('@') && !is_email_address(address, table))
        refusals.add(field, text("'{}' is not an e-mail address", address));
    }
  }
}

// PyPI escapes most stray characters before it looks, but not square brackets.
bool is_web_address(std::string_view url) {
  static const Pattern parts(R"(re:(?is)^https?:(?://[^/?#]*?(?::(\d+))?)?(?:[/?][^#]*)?(?:#.*)?$|^https?:[^/])");
  static const Pattern bracket(R"(re:^[^/]*//[^/?#]*[/?][^#]*[\[\]])");
  const auto matches = parts.captures(url);
  return !matches.empty() && !bracket.matches(url) && parse_number(matches[0][0]).value_or(0) <= UINT16_MAX;
}

void check_urls(const Headers& metadata, const PypiTable& table, const Refusals& refusals) {
  const auto check_url = [&](const char* field, std::string_view url) {
    if (!is_web_address(url)) refusals.add(field, text("'{}' is not a valid http or https URL", url));
  };
  for (const char* field : {"Home-page", "Download-URL"}) {
    for (const std::string& url : stated(metadata, field)) check_url(field, url);
  }
  const auto longest = static_cast<int64_t>(table.label_length);
  std::set<std::string> labels;
  for (const std::string& value : stated(metadata, "Project-URL")) {
    const size_t comma = value.find(',');
    if (comma == std::string::npos) continue;
    const std::string label(trim(value.substr(0, comma)));
    if (label.empty() || characters_in(label) > longest)
      refusals.add("Project-URL", text("the label '{}' must have 1 to {} characters", label, longest));
    if (!labels.insert(label).second) refusals.add("Project-URL", text("the label '{}' is there twice", label));
    check_url("Project-URL", trim(value.substr(comma + 1)));
  }
}

void check_classifiers(const Context& context, const Refusals& refusals) {
  const std::vector<std::string> given = stated(*context.package.metadata, "Classifier");
  if (given.empty()) return;
  const auto& table = context.table<ClassifiersTable>();
  std::vector<std::string> known = context.table<PypiTable>().new_classifiers;
  for (const std::string_view line : table.current) known.emplace_back(line);
  std::ranges::sort(known);
  int hints_left = 10;  // each is a search of the whole list
  for (const std::string& classifier : given) {
    if (std::ranges::binary_search(known, classifier)) continue;
    if (table.deprecated.contains(classifier)) {
      const std::vector<std::string>& successors = table.deprecated.at(classifier);
      const std::string advice = successors.empty() ? "" : "; use " + join(successors, " or ");
      refusals.add(classifier, "is a deprecated classifier" + advice);
    } else if (classifier.starts_with("Private ::")) {
      refusals.add(classifier, "is there to keep the package off PyPI");
    } else {
      const bool hints = classifier.size() < 200 && hints_left-- > 0;
      refusals.add(classifier, "is not a classifier" + (hints ? suggestion(classifier, known) : ""));
    }
  }
}

}  // namespace

void check_upload_metadata(const Context& context, const std::string& licence_folder, Sink& sink) {
  const Headers& metadata = *context.package.metadata;
  const auto& table = context.table<PypiTable>();
  const Refusals refusals{sink, metadata.file};
  // After a stray line, the fields that came before it are still sent.
  for (const std::string& defect : metadata.defects) {
    if (!defect.starts_with("line ")) refusals.add("encoding", defect);
  }
  check_specification(context, licence_folder, refusals);
  check_client_habits(metadata, refusals);
  check_versions(metadata, table, refusals);
  check_requirements(metadata, refusals);
  check_emails(metadata, table, refusals);
  check_urls(metadata, table, refusals);
  check_classifiers(context, refusals);
  const int64_t length = characters_in(metadata.first("Summary").value_or(""));
  if (const auto longest = static_cast<int64_t>(table.summary_length); length > longest)
    refusals.add("Summary", text("has {} characters, and the limit is {}", length, longest));
  if (std::ranges::contains(metadata.all("Dynamic"), "dynamic", lower)) refusals.add("Dynamic", "may not name itself");
}

}  // namespace wheelgate
