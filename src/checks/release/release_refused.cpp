#include "facts/release.h"
#include "knowledge/publishing.h"

namespace wheelgate {
namespace {

std::optional<SkipReason> release_refusals(const ReleaseContext& release, Sink& sink) {
  std::map<std::string, uint64_t> sizes;
  std::vector<std::string> sdists;
  uint64_t total = 0;
  for (const ReleasePackage& package : release.packages) {
    const Identity& identity = package.identity;
    const std::string file(base_name(identity.file));
    const auto [first, is_new] = sizes.emplace(file, identity.size);
    if (first->second != identity.size)
      sink.add({.text = "file-name", .detail = text("different files are named {}", file)});
    if (!is_new) continue;
    total += identity.size;
    if (identity.format == PackageFormat::sdist) sdists.push_back(file);
  }
  if (sdists.size() > 1) sink.add({.text = "second-sdist", .detail = text("there are {}", samples_of(sdists))});
  if (const uint64_t limit = release.table<PypiTable>().project_size; total > limit) {
    sink.add({.text = "project-size",
              .detail = text("this release alone is {}, and the limit is {}", format_size(total), format_size(limit))});
  }
  return std::nullopt;
}

const RegisterFacts release_refused_facts{
    {.name = "pypi-release-refusal",
     .summary = "What keeps PyPI from taking all the files of a release together: a `second-sdist`, one `file-name` "
                "on files of different sizes, or the `project-size`.",
     .of_release = release_refusals},
};

}  // namespace

}  // namespace wheelgate
