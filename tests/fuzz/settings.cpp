// The user's own files: what `deps` reads, and the settings of pip and uv. These can name other files, so the linker
// routes read_file here, and any file outside the target's folder reads as empty.

#include "index/settings.h"

#include <unistd.h>

#include <cstdlib>
#include <filesystem>
#include <fstream>

#include "base/text.h"
#include "manifest/read.h"
#include "target.h"

namespace wheelgate::fuzz {
namespace {

namespace fs = std::filesystem;

std::string confined_to;

// The working folder, while it lives.
class Folder {
 public:
  Folder() {
    fs::create_directories(path_ / "local");
    fs::current_path(path_);
    confined_to = fs::current_path().generic_string() + '/';
  }
  Folder(Folder&&) = delete;
  ~Folder() {
    confined_to.clear();
    std::error_code ignored;
    fs::current_path(outer_, ignored);
    fs::remove_all(path_, ignored);
  }

  void put(const std::string& name, std::string_view content) const {
    std::ofstream(path_ / name, std::ios::binary) << content;
  }

 private:
  fs::path outer_ = fs::current_path();
  fs::path path_ = fs::temp_directory_path() / text("wheelgate-fuzz-{}", getpid());
};

void expect_sound(const Manifest& manifest) {
  for (const auto* list : {&manifest.requirements, &manifest.constraints, &manifest.overrides}) {
    for (const StatedRequirement& one : *list) law(!one.name.empty() && one.url.empty() && !one.origin.empty());
  }
  if (manifest.kind != Manifest::Kind::graph_lock) return;
  const auto expect_targets = [&](const std::vector<LockedEdge>& edges) {
    for (const LockedEdge& edge : edges) law(manifest.locked.at(edge.package).name == edge.name);
  };
  expect_targets(manifest.roots);
  for (const LockedPackage& package : manifest.locked) {
    for (const auto& [extra, edges] : package.dependencies) expect_targets(edges);
  }
}

// A line with the file's suffix and perhaps an extra and a group, and then the file. After "\n@@" comes a second one,
// which is more.txt, local/pyproject.toml and whatever a server is asked for.
void manifest(std::string_view input) {
  std::string_view choices = take_until(input);
  const bool is_toml = take_until(choices, " ") == "toml";
  const std::string name = is_toml ? "pyproject.toml" : "requirements.txt";
  const std::string_view content = take_until(input, "\n@@");
  ManifestOptions options{.fetch = [&](const std::string& /*url*/) { return std::string(input); }};
  for (auto* names : {&options.extras, &options.groups}) {
    if (const std::string_view word = take_until(choices, " "); !word.empty()) names->emplace_back(word);
  }
  const Folder folder;
  folder.put(name, content);
  folder.put("more.txt", input);
  folder.put("local/pyproject.toml", input);
  const Manifest plain = read_manifest(name, options);
  expect_sound(plain);

  if (is_toml || !is_utf8(content) || content.contains('\r')) return;
  folder.put(name, "\xEF\xBB\xBF" + replace_all(content, "\n", "\r\n"));
  const Manifest other = surely([&] { return read_manifest(name, options); });
  law(std::ranges::equal(plain.requirements, other.requirements, [](const auto& a, const auto& b) {
    return to_string(a) == to_string(b) && a.origin == b.origin && a.hashes == b.hashes;
  }));
}

// pip.conf, then "\n@@" and uv.toml.
void settings(std::string_view input) {
  const std::string_view of_pip = take_until(input, "\n@@");
  const Folder folder;
  setenv("PIP_CONFIG_FILE", "pip.conf", 1);
  setenv("UV_CONFIG_FILE", "uv.toml", 1);
  folder.put("pip.conf", of_pip);
  folder.put("uv.toml", input);
  InstallerSettings plain = installer_settings("");

  if (!of_pip.contains('\r')) {
    folder.put("pip.conf", replace_all(of_pip, "\n", "\r\n"));
    const InstallerSettings other = surely([] { return installer_settings(""); });
    law(std::ranges::equal(plain.sources(), other.sources(), {}, &IndexSource::url, &IndexSource::url));
    law(plain.pip_options == other.pip_options && plain.http.trusted_hosts == other.http.trusted_hosts);
  }
  const std::string chosen = "http://chosen.invalid/simple";
  plain.replace_indexes(chosen);
  for (const IndexSource& source : plain.sources()) law(source.url == chosen || source.is_explicit || source.is_links);
}

const Register targets_of_settings[] = {{"manifest", manifest}, {"settings", settings}};

}  // namespace

std::string real_read_file(const std::string& path) asm("__real_" READ_FILE_SYMBOL);
std::string confined_read_file(const std::string& path) asm("__wrap_" READ_FILE_SYMBOL);

std::string confined_read_file(const std::string& path) {
  const bool is_inside = !path.contains("..") && (!path.starts_with('/') || path.starts_with(confined_to));
  return confined_to.empty() || is_inside ? real_read_file(path) : "";
}

}  // namespace wheelgate::fuzz
