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
    constexpr uint64_t large_waste = 1 << 20;
    const char* kind = !copies.front()->binaries.empty() ? "binary"
                       : waste_of(copies) >= large_waste ? "large"
                                                         : "small";
    for (const Member* copy : std::span(copies).subspan(1)) {
      sink.add({.text = copy->path,
                .file = copies.front()->path,
                .attributes = {{"kind", kind}},
                .detail = text("is a copy of it, and takes {}", format_size(copy->size))});
    }
  }
}

const RegisterFacts duplicate_file_facts{
    {.name = "duplicate",
     .summary = "Each further copy of a file whose copies waste more than the table `contents` allows. Links are "
                "not copies. `kind` is binary, or else large or small, by whether the copies waste 1 MiB.",
     .type = ValueType::path,
     .attributes = {"kind"},
     .reads = Reads::contents,
     .skip = unless_one_project,
     .of_package = duplicates},
};

}  // namespace

}  // namespace wheelgate
