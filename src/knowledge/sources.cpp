#include "knowledge/sources.h"

namespace wheelgate {

SourcesTable SourcesTable::decode(Row& row) {
  SourcesTable table{.setuptools_backends = row.patterns("setuptools-backends"),
                     .strict_backends = row.patterns("strict-backends"),
                     .makes_files = row.patterns("makes-files"),
                     .uses_libraries = row.patterns("uses-libraries"),
                     .renames_folders = row.patterns("renames-folders"),
                     .written_by_hand = row.patterns("written-by-hand"),
                     .generated = row.patterns("generated"),
                     .templates = row.patterns("templates"),
                     .compiled = row.patterns("compiled"),
                     .generators = row.patterns("generators"),
                     .outside_headers = row.names("outside-headers"),
                     .copied_modules = row.strings("copied-modules"),
                     .data = row.paths("data"),
                     .not_installed = row.paths("not-installed")};
  row.each_table("types", [&](Row& keys, const std::string& section) {
    keys.each_key([&](Row& types, const std::string& key) { table.types[section][key] = types.strings(key); });
  });
  return table;
}

}  // namespace wheelgate
