#include "knowledge/publishing.h"

namespace wheelgate {

CoreMetadataTable CoreMetadataTable::decode(Row& row) {
  CoreMetadataTable table{
      .versions = row.strings("versions"), .licences = row.words("licences"), .exceptions = row.words("exceptions")};
  row.each_table("fields", [&](Row& field, const std::string& key) {
    table.fields[lower(key)] = {key, field.version("since"), field.flag("multiple")};
  });
  return table;
}

PypiTable PypiTable::decode(Row& row) {
  PypiTable table{.file_size = row.size("file-size"),
                  .project_size = row.size("project-size"),
                  .any_ratio_up_to = row.size("any-ratio-up-to"),
                  .compression_ratio = row.number("compression-ratio"),
                  .wheel_name_length = row.number("wheel-name-length"),
                  .summary_length = row.number("summary-length"),
                  .label_length = row.number("label-length"),
                  .metadata_versions = row.strings("metadata-versions"),
                  .reserved_domains = row.strings("reserved-domains"),
                  .new_classifiers = row.strings("new-classifiers")};
  row.each_key("platforms",
               [&](Row& tags, const std::string& family) { table.platforms.append_range(tags.patterns(family)); });
  return table;
}

ClassifiersTable ClassifiersTable::decode(Row& row) {
  ClassifiersTable table;
  for (const Tree& lines : one_or_more(row["current"])) table.current.append_range(split_lines(lines.string()));
  row.each_key("deprecated",
               [&](Row& successors, const std::string& key) { table.deprecated[key] = successors.strings(key); });
  return table;
}

ZipReadersTable ZipReadersTable::decode(Row& row) {
  ZipReadersTable table;
  row.each_builtin_table([&](Row& readers, const std::string& code) {
    ZipOddity& oddity = table.oddities[code] = {.matters_in_any_zip = readers.flag("any-zip")};
    for (const char* reader : {"pip", "uv", "PyPI", "conda", "pixi"}) {
      if (readers[lower(reader)]) oddity.objections[reader] = readers.string(lower(reader));
    }
  });
  return table;
}

WheelMatrixTable WheelMatrixTable::decode(Row& row) {
  return {.pythons = row.strings("pythons"),
          .platforms = row.strings("platforms"),
          .exceptions = row.patterns("except"),
          .never_built = row.patterns("never-built")};
}

OpenClaimsTable OpenClaimsTable::decode(Row& row) {
  return {.platforms = row.strings("platforms"), .subdirs = row.strings("subdirs"), .pythons = row.strings("pythons")};
}

}  // namespace wheelgate
