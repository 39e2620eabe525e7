#include "engine/mock_index.h"

#include "model/requirement.h"
#include "model/try_parse.h"

namespace wheelgate {
namespace {

IndexFile listed_wheel(const std::string& name, const Tree& origin) {
  IndexFile file{.file = name, .url = name, .wheel = parse_wheel_name(name)};
  const auto version = file.wheel ? parse_version(file.wheel->version) : std::nullopt;
  if (!version) reject(origin, "a test's index takes only wheels, and '" + name + "' is not the name of one");
  file.version = *version;
  return file;
}

// Whatever is required and not listed does not exist.
void add_needs(const IndexFile& file, const Needs& needs, Catalog& catalog) {
  catalog.needs[file.url] = needs;
  for (const Requirement& requirement : parse_valid(parse_requirement, needs.requirements))
    catalog.projects[requirement.name];
}

Hashes sha256_of(const Tree& digest) { return digest ? Hashes{{"sha256", digest.string()}} : Hashes(); }

}  // namespace

IndexRelease mock_index(const Tree& index, std::span<const Package> packages) {
  static const std::vector<std::string> keys{"requires-dist", "listed-sha256", "served-sha256", "wheels"};
  expect_keys(index, keys);
  IndexRelease release;
  for (const Package& package : packages) {
    PublishedFile& file = release.files.emplace_back(listed_wheel(package.file, index));
    file.listed.hashes = sha256_of(index["listed-sha256"]);
    file.hashes = sha256_of(index["served-sha256"]);
    file.needs = needs_of(package).value_or(Needs());
    add_needs(file.listed, *file.needs, release.catalog);
    release.name = package.name;
  }
  if (index["requires-dist"]) release.document = {{index["requires-dist"].strings()}, true};
  for (const auto& [name, requirements] : index["wheels"].entries()) {
    const IndexFile file = listed_wheel(name, requirements);
    add_needs(file, {requirements.strings()}, release.catalog);
    std::vector<IndexFile>& files = release.catalog.projects[normalize_name(file.wheel->name)];
    files.push_back(file);
    std::ranges::stable_sort(files, std::greater(), &IndexFile::version);
  }
  return release;
}

}  // namespace wheelgate
