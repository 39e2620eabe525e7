#include <set>

#include "facts/release.h"

namespace wheelgate {
namespace {

using Key = std::array<std::string, 3>;

Key key_of(const Value& protection, const ReleasePackage& package) {
  return {stable_path(protection.file, package.identity), std::string(protection.attribute("machine")),
          protection.text};
}

void add_lost_protections(const ReleasePackage& before, const ReleasePackage& after, Sink& sink) {
  std::set<Key> was_on;
  std::set<Key> was_off;
  for (const Value& protection : before.values("hardening"))
    (protection.attribute("state") == "on" ? was_on : was_off).insert(key_of(protection, before));
  for (const Value& protection : after.values("hardening")) {
    if (protection.attribute("state") == "on") continue;
    // Two copies of a library that differ only in their hashes share a key.
    const Key key = key_of(protection, after);
    if (!was_on.contains(key) || was_off.contains(key)) continue;
    sink.add({.text = protection.text,
              .file = protection.file,
              .attributes = {{"machine", key[1]}},
              .detail = text("was on for {}, and is off in {}", key[1], after.identity.file)});
  }
}

std::optional<SkipReason> lost_protections(const ChangeContext& change, Sink& sink) {
  for (const auto& [before, after] : change.pairs) add_lost_protections(*before, *after, sink);
  return std::nullopt;
}

const RegisterFacts lost_hardening_facts{
    {.name = "lost-hardening",
     .summary = "For `diff`: each protection of `hardening` that was on in a file of the old package, and is off in "
                "that file of the new one.",
     .attributes = {"machine"},
     .uses = {"hardening"},
     .of_change = lost_protections},
};

}  // namespace
}  // namespace wheelgate
