#include "audit/sbom.h"

#include <filesystem>

#include "archive/stream.h"
#include "audit/inputs.h"
#include "base/environment.h"
#include "base/hash.h"
#include "base/text.h"
#include "engine/redaction.h"
#include "report/sbom.h"

namespace wheelgate {
namespace {

// Empty for a folder.
std::string hash_of_file(const std::string& path) {
  if (std::error_code ignored; !std::filesystem::is_regular_file(path, ignored)) return "";
  const FileSource file(path);
  Chunks chunks = chunks_of(range_reader(file, 0, file.size()), file.size());
  Hasher hasher;
  for (std::string_view chunk = chunks(); !chunk.empty(); chunk = chunks()) hasher.update(chunk);
  return to_hex(hasher.finish());
}

}  // namespace

uint64_t source_date() {
  constexpr uint64_t year_10000 = 253'402'300'800;
  const std::string setting = variable("SOURCE_DATE_EPOCH");
  if (setting.empty()) return 0;
  const std::optional<uint64_t> seconds = parse_number(setting);
  if (!seconds || *seconds >= year_10000)
    fail(ErrorKind::usage, "SOURCE_DATE_EPOCH must be a number of seconds since 1970, and is '{}'", setting);
  return *seconds;
}

std::vector<Query> sbom_queries(const Policy& policy) {
  std::vector<Query> queries;
  for (const std::string& name : sbom_facts()) queries.push_back(whole_fact(find_fact(policy.facts, name)));
  return queries;
}

Sbom sbom_of(const Package& package, const Policy& policy, const Redactor& redactor) {
  const FactReader reader(policy, package, {});
  FactSummary summary{.identity = identity_of(package)};
  for (const Query& query : sbom_queries(policy)) summary.readings[query.fact->name] = reader.read(query);
  hide_secrets({&summary, 1}, redactor);
  return make_sbom({std::move(summary.identity), std::move(summary.readings)}, "");
}

SbomResult sbom(Run& run, const std::string& path, SbomFormat format) {
  const uint64_t created = format == SbomFormat::spdx ? source_date() : 0;
  InspectResult result = inspect(run, path, sbom_facts());
  const Sbom graph = make_sbom(result.inspection, hash_of_file(find_packages({&path, 1}).at(0).path));
  return {format == SbomFormat::spdx ? render_spdx(graph, created) : render_cyclonedx(graph), std::move(result.gaps)};
}

}  // namespace wheelgate
