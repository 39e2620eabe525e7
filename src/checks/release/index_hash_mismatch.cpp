#include "facts/release.h"
#include "model/index.h"

namespace wheelgate {
namespace {

class HashCheck {
 public:
  explicit HashCheck(Sink& sink) : sink_(sink) {}

  void add(const std::string& file, std::string detail, const char* cause = "index") {
    has_found = true;
    sink_.add({.text = file, .attributes = {{"cause", cause}}, .detail = std::move(detail)});
  }

  // Returns whether they have an algorithm in common. One difference is enough to report.
  bool compare(const std::string& file, const Hashes& listed, const Hashes& other, std::string_view whose) {
    bool is_compared = false;
    for (const auto& [algorithm, digest] : other) {
      const auto found = listed.find(algorithm);
      if (found == listed.end()) continue;
      is_compared = true;
      if (found->second == digest) continue;
      add(file, text("{} {:.16} on the index, {:.16} {}", algorithm, found->second, digest, whose),
          whose == "here" ? "local-copy" : "index");
      break;
    }
    return is_compared;
  }

  void check(const PublishedFile& file, const IndexRelease& release) {
    const IndexFile& listed = file.listed;
    const std::string name = listed.name();
    // A hash that differs says the same, and more.
    const bool has_other_hash = std::ranges::any_of(file.hashes, [&](const auto& served) {
      return listed.hashes.contains(served.first) && listed.hashes.at(served.first) != served.second;
    });
    if (listed.size && file.size && listed.size != file.size && !has_other_hash) {
      add(name, text("the index lists {} bytes, and serves {}", *listed.size, *file.size));
    }
    if (file.metadata_file)
      compare(name + ".metadata", *listed.metadata_hashes, file.metadata_file->hashes, "as served");
    if (release.document && release.document->hashes.contains(name)) {
      compare(name, listed.hashes, release.document->hashes.at(name), "in its JSON API");
    }
    bool is_compared = compare(name, listed.hashes, file.hashes, "as served");
    if (const auto copy = release.local.find(name); copy != release.local.end()) {
      is_compared |= compare(name, file.hashes.empty() ? listed.hashes : file.hashes, copy->second, "here");
    } else if (!release.local.empty()) {
      add(name, "is published, but is not among the local files", "not-local");
    }
    has_verified |= is_compared;
    has_unfetched |= !is_compared && file.hashes.empty();
  }

  bool has_found = false;
  bool has_verified = false;
  bool has_unfetched = false;

 private:
  Sink& sink_;
};

std::optional<SkipReason> hash_differences(const ReleaseContext& context, Sink& sink) {
  if (context.index == nullptr) return not_from_index();
  const IndexRelease& release = *context.index;
  HashCheck hashes(sink);
  for (const PublishedFile& file : release.files) hashes.check(file, release);
  for (const auto& [name, copy] : release.local) {
    if (std::ranges::contains(release.files, name, [](const auto& file) { return file.listed.name(); })) continue;
    const bool is_yanked = std::ranges::contains(release.yanked, name, &IndexFile::name);
    hashes.add(name, is_yanked ? "is yanked" : "is not published", is_yanked ? "yanked" : "unpublished");
  }
  if (hashes.has_found) return std::nullopt;
  if (hashes.has_unfetched) return needs_deep();
  return hashes.has_verified ? std::nullopt : std::optional(not_applicable("the index states no hashes"));
}

const RegisterFacts index_hash_mismatch_facts{
    {.name = "index-hash-difference",
     .summary = "Each file of a release whose hash or size is not what the index lists, or that differs from the local "
                "copy, or that is on only one of those two sides.",
     .attributes = {"cause"},
     .of_release = hash_differences},
};

}  // namespace

}  // namespace wheelgate
