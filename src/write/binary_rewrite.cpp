#include "write/binary_rewrite.h"

#include "base/hash.h"
#include "base/text.h"
#include "write/binary_proof.h"
#include "write/editors.h"

namespace wheelgate {
namespace {

Release release_of(const Spool& file) {
  return [&file](std::string_view /*stretch*/) { file.release_pages(); };
}

std::unique_ptr<Spool> hold(Reader data, uint64_t size, const PlannedBinary& planned) {
  auto file = std::make_unique<Spool>(size, false);
  Hasher hasher;
  Chunks chunks = chunks_of(std::move(data), size);
  for (std::string_view chunk = chunks(); !chunk.empty(); chunk = chunks()) {
    hasher.update(chunk);
    file->append(chunk);
  }
  if (!std::ranges::equal(hasher.finish(), planned.source_sha256))
    fail(ErrorKind::io, "it was changed while the wheel was being repaired");
  return file;
}

std::unique_ptr<Spool> patched(Spool& file, const std::function<void(Patch&)>& change) {
  Patch patch(file.view(), release_of(file));
  change(patch);
  auto result = std::make_unique<Spool>(patch.size(), false);
  patch.write([&](std::string_view piece) { result->append(piece); });
  return result;
}

std::unique_ptr<Spool> edited(Spool& original, BinaryFormat format, PlannedBinary& planned) {
  if (format == BinaryFormat::macho) {
    auto result = std::make_unique<Spool>(original.view().size(), false);
    write_macho(original.view(), release_of(original), planned, [&](std::string_view piece) { result->append(piece); });
    return result;
  }
  const bool is_elf = format == BinaryFormat::elf;
  const std::unique_ptr<Spool> stripped =
      planned.is_stripped ? patched(original, is_elf ? strip_elf : strip_pe) : nullptr;
  return patched(stripped ? *stripped : original, [&](Patch& file) {
    for (const SliceEdit& edit : planned.slices) {
      if (edit.changes_anything()) is_elf ? edit_elf(file, edit) : edit_pe(file, edit);
    }
  });
}

ReadBinary read(Spool& file, std::string_view path, const ScanPlan& scan) {
  const Release release = release_of(file);
  Code code = read_code(file.view(), path, scan, release);
  if (code.binaries.empty()) malformed("it is not a binary");
  file.release_pages();
  return {file.view(), release, std::move(code.binaries)};
}

}  // namespace

RewrittenBinary rewrite_binary(Reader data, uint64_t size, PlannedBinary planned, const ScanPlan& scan) {
  const std::unique_ptr<Spool> original = hold(std::move(data), size, planned);
  const ReadBinary before = read(*original, planned.path, {});
  std::unique_ptr<Spool> result = edited(*original, before.slices.front().format(), planned);
  try {
    ReadBinary after = read(*result, planned.path, scan);
    prove_edit(before, after, planned);
    std::optional<std::string> unconfirmed = confirm_with_lief(before, after, planned);
    return {std::move(result), std::move(after.slices), std::move(unconfirmed)};
  } catch (const Error& error) {
    if (error.kind() != ErrorKind::malformed) throw;
    fail(ErrorKind::unsupported, "wheelgate's edit of it went wrong: {}", error.what());
  }
}

}  // namespace wheelgate
