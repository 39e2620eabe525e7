#include "checks/archive/flaws.h"

namespace wheelgate {
namespace {

void archive_damage(const Context& context, Sink& sink) {
  add_flaws(context.package, Flaw::Kind::corrupt, sink);
  for (const Member& member : context.package.members) {
    const std::optional<Problem>& problem = member.problem;
    if (problem && problem->stage == Problem::Stage::archive && problem->kind == ErrorKind::malformed) {
      sink.add({.text = "damaged-member", .file = member.path, .detail = problem->message});
    }
  }
}

const RegisterFacts corrupt_archive_facts{
    {.name = "archive-damage",
     .summary = "Each member whose bytes cannot be unpacked, or do not have the size and CRC that the archive states.",
     .reads = Reads::contents,
     .skip = unless_archive,
     .of_package = archive_damage},
};

}  // namespace

}  // namespace wheelgate
