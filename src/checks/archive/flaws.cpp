#include "checks/archive/flaws.h"

namespace wheelgate {

std::optional<SkipReason> unless_archive(const Context& context) {
  const Package& package = context.package;
  const bool is_archive =
      package.format == PackageFormat::image || (!package.is_unpacked && package.format != PackageFormat::binary);
  if (is_archive) return std::nullopt;
  return not_applicable("not an archive");
}

void add_flaws(const Package& package, Flaw::Kind kind, Sink& sink) {
  for (const Flaw& flaw : package.flaws) {
    if (flaw.kind == kind) sink.add({.text = flaw.code, .file = flaw.file, .detail = flaw.detail});
  }
}

}  // namespace wheelgate
