#include "analysis/copies.h"
#include "facts/applicability.h"
#include "knowledge/contents.h"

namespace wheelgate {
namespace {

void duplicates(const Context& context, Sink& sink) {
  const Share& limits = context.table<ContentsTable>().duplicate;
  const std::vector<Copies> wasteful = wasteful_copies(context);
  uint64_t total = 0;
  uint64_t waste = 0;
  for (const Member& member : context.package.members) total += member.type == MemberType::file ? member.size : 0;
  for (const Copies& copies : wasteful) waste += waste_of(copies);
  // A conda package could have used links, and compresses its files together, so small copies are a choice.
  const bool is_large_share =
      context.package.format != PackageFormat::conda && waste >= total / 100 * limits.least_percent;
  if (!is_large_share && waste < limits.any_share_size) return;
  for (const Copies& copies : wasteful) {
    for (const Member* copy : std::span(copies).subspan(1)) {
      sink.add({.text = copy->path,
                .file = copies.front()->path,
                .detail = text("the same {} again", format_size(copy->size))});
    }
  }
}

const RegisterFacts duplicate_file_facts{
    {.name = "duplicate",
     .summary = "Each further copy of a file whose copies waste more than the table `contents` allows. Links are "
                "not copies.",
     .type = ValueType::path,
     .reads = Reads::contents,
     .skip = unless_one_project,
     .of_package = duplicates},
};

}  // namespace

}  // namespace wheelgate
