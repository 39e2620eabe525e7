// Installers read Name and Version, and a fault there is serious. Indexes and twine refuse faults in the other fields
// too, but those hurt no one who has the file.

#include "checks/metadata/core_metadata.h"

#include "analysis/licenses.h"
#include "analysis/python_modules.h"
#include "base/limits.h"
#include "knowledge/publishing.h"
#include "model/name.h"
#include "model/version.h"

namespace wheelgate {
namespace {

// Each of these says what is wrong with one value, or nothing.
using Judge = std::string (*)(std::string_view value, const CoreMetadataTable& table);

std::string judge_summary(std::string_view value, const CoreMetadataTable& /*table*/) {
  return value.contains('\n') ? "must be one line" : "";
}

std::string judge_content_type(std::string_view value, const CoreMetadataTable& /*table*/) {
  const std::string plain = replace_all(replace_all(value, " ", ""), "\"", "");
  const auto parts = split(plain, ';');
  const std::string type = lower(parts[0]);
  if (type != "text/plain" && type != "text/x-rst" && type != "text/markdown") {
    return text("'{}' is not text/plain, text/x-rst or text/markdown", value);
  }
  for (const std::string_view part : parts) {
    const std::string lowered = lower(part);
    if (lowered.starts_with("charset=") && lowered != "charset=utf-8") return "the charset must be UTF-8";
    if (type == "text/markdown" && lowered.starts_with("variant=") && !part.ends_with("=GFM") &&
        !part.ends_with("=CommonMark"))
      return "the variant must be spelled GFM or CommonMark";
  }
  return "";
}

std::string judge_dynamic(std::string_view value, const CoreMetadataTable& table) {
  const std::string field = lower(value);
  const bool is_fixed = field == "name" || field == "version" || field == "metadata-version";

  return is_fixed || !table.fields.contains(field) ? text("'{}' is not a field that may be dynamic", value) : "";
}

std::string judge_extra(std::string_view value, const CoreMetadataTable& /*table*/) {
  return is_valid_name(value) ? "" : text("'{}' is not a valid name", value);
}

std::string judge_project_url(std::string_view value, const CoreMetadataTable& /*table*/) {
  return value.contains(',') ? "" : text("'{}' is not a label, a comma and a URL", value);
}

std::string judge_import_name(std::string_view value, const CoreMetadataTable& /*table*/) {
  const auto parts = split(value, ';');
  const bool has_valid_option = parts.size() == 1 || (parts.size() == 2 && trim(parts[1]) == "private");
  constexpr std::string_view keywords =
      "False None True and as assert async await break class continue def del elif else except finally for from global "
      "if import in is lambda nonlocal not or pass raise return try while with yield";
  for (const std::string_view word : split(trim(parts[0]), '.')) {
    if (std::ranges::contains(split(keywords, ' '), word)) return text("'{}' is a keyword of Python", word);
  }
  return value.empty() || (has_valid_option && is_dotted_name(trim(parts[0])))
             ? ""
             : text("'{}' is not a module's name", value);
}

std::string judge_licence_path(std::string_view value, const CoreMetadataTable& /*table*/) {
  const bool is_plain =
      !value.contains("..") && value.find_first_of("*\\:") == std::string_view::npos && !value.starts_with('/');
  return is_plain ? "" : text("'{}' is not a plain relative path", value);
}

constexpr std::pair<const char*, Judge> judges[] = {
    {"Summary", judge_summary},
    {"Description-Content-Type", judge_content_type},
    {"Dynamic", judge_dynamic},
    {"Provides-Extra", judge_extra},
    {"Project-URL", judge_project_url},
    {"Import-Name", judge_import_name},
    {"Import-Namespace", judge_import_name},
    {"License-Expression", license_expression_fault},
};

void check_identity(const Headers& metadata, const Faults& faults) {
  if (!metadata.first("Metadata-Version")) faults.serious("Metadata-Version", "is missing");
  for (const char* field : {"Name", "Version"}) {
    if (!metadata.first(field)) faults.refused("pip", field, "is missing");
  }
  if (const auto name = metadata.first("Name"); name && !is_valid_name(*name)) {
    faults.refused("uv", "Name", text("'{}' is not a valid name", *name));
  }
  if (const auto version = metadata.first("Version"); version && !parse_version(*version)) {
    faults.refused("uv", "Version", text("'{}' is not a PEP 440 version", *version));
  }
}

// The file's Metadata-Version, if it is one that we know.
std::optional<DottedVersion> known_version(const Headers& metadata, const CoreMetadataTable& table,
                                           const Faults& faults) {
  const auto stated = metadata.first("Metadata-Version");
  if (!stated) return std::nullopt;
  std::string version(trim(*stated));
  if (std::ranges::contains(table.versions, version)) return DottedVersion(version);
  const bool is_readable = version.starts_with("1.") || version.starts_with("2.");
  faults.add(only_if(is_readable, Mitigation::installs_anyway), "Metadata-Version",
             text("'{}' is not a version of the specification", version));
  return std::nullopt;
}

void check_field_names(const Headers& metadata, const CoreMetadataTable& table,
                       const std::optional<DottedVersion>& version, const Faults& faults) {
  const auto& names = table.fields;
  std::map<std::string, size_t> counts;
  for (const Headers::Field& field : metadata.fields) {
    if (++counts[lower(field.name)] == 1 && version && !names.contains(lower(field.name))) {
      faults.mild(field.name, "is not a field of core metadata");
    }
  }
  for (const auto& [key, field] : names) {
    const std::string& name = field.name;
    if (counts[key] > 1 && !field.may_repeat) faults.mild(name, text("appears {} times", counts[key]));
    // setuptools wrote License-File for years before it was specified, and upload tools allow for that.
    if (counts[key] > 0 && version && *version < field.since && name != "License-File") {
      faults.mild(name, text("needs Metadata-Version {}, not {}", field.since, *version));
    }
  }
}

void check_licence_files(const Package& package, const std::string& folder, const CoreMetadataTable& table,
                         const Faults& faults) {
  for (const std::string& path : package.metadata->all("License-File")) {
    std::string fault = judge_licence_path(path, table);
    if (fault.empty() && package.find(folder + path) == nullptr) fault = text("the package has no {}{}", folder, path);
    if (!fault.empty()) faults.mild("License-File", fault);
  }
}

}  // namespace

void check_core_metadata(const Context& context, const std::string& licence_folder, const Faults& faults) {
  const Headers& metadata = *context.package.metadata;
  const auto& table = context.table<CoreMetadataTable>();
  check_identity(metadata, faults);
  const auto version = known_version(metadata, table, faults);
  check_field_names(metadata, table, version, faults);
  for (const auto& [field, judge] : judges) {
    std::vector<std::string> values = metadata.all(field);
    // To repeat a field that may appear once is a fault of its own.
    if (values.size() > 1 && !table.fields.at(lower(field)).may_repeat) values.resize(1);
    for (const std::string& value : values) {
      if (const std::string fault = judge(trim(value), table); !fault.empty()) faults.mild(field, fault);
    }
  }
  if (metadata.first("License") && metadata.first("License-Expression")) {
    faults.mild("License", "must be left out where there is a License-Expression");
  }
  if (metadata.first("Description") && !trim(metadata.body).empty()) {
    faults.mild("Description", "is given both as a field and after the fields");
  }
  if (version >= DottedVersion{2, 4}) check_licence_files(context.package, licence_folder, table, faults);
}

}  // namespace wheelgate
