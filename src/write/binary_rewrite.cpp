#include "write/binary_rewrite.h"

#include "base/parallel.h"
#include "write/binary_proof.h"
#include "write/editors.h"
#include "write/file_hash.h"

namespace wheelgate {
namespace {

std::unique_ptr<Spool> patched(Patch patch, const std::function<void(Patch&)>& change) {
  change(patch);
  auto result = std::make_unique<Spool>(patch.size(), false);
  patch.write([&](std::string_view piece) { result->append(piece); });
  return result;
}

std::unique_ptr<Spool> edited(const ReadBinary& original, PlannedBinary& planned) {
  const BinaryFormat format = original.slices.front().format();
  if (format == BinaryFormat::macho) {
    auto result = std::make_unique<Spool>(original.bytes.size(), false);
    write_macho(original.bytes, original.release, planned, [&](std::string_view piece) { result->append(piece); });
    return result;
  }
  const bool is_elf = format == BinaryFormat::elf;
  const Patch whole(original.bytes, original.release);
  const std::unique_ptr<Spool> stripped = planned.is_stripped ? patched(whole, is_elf ? strip_elf : strip_pe) : nullptr;
  return patched(stripped ? Patch(stripped->view(), release_of(*stripped)) : whole, [&](Patch& file) {
    for (const SliceEdit& edit : planned.slices) {
      if (edit.changes_anything()) is_elf ? edit_elf(file, edit) : edit_pe(file, edit);
    }
  });
}

ReadBinary read(std::string_view file, const Release& release, std::string_view path, const ScanPlan& scan) {
  Code code = read_code(file, path, scan, release);
  if (code.binaries.empty()) malformed("it is not a binary");
  release(file);
  return {file, release, std::move(code.binaries)};
}

}  // namespace

RewrittenBinary rewrite_binary(std::string_view original, const Release& release, PlannedBinary planned,
                               const ScanPlan& scan) {
  Task checking([&, expected = planned.source_sha256] {
    if (sha256_of_mapped(original, release) != expected)
      fail(ErrorKind::io, "it was changed while the wheel was being repaired");
  });
  const ReadBinary before = read(original, release, planned.path, {});
  std::unique_ptr<Spool> result = edited(before, planned);
  checking.wait();
  try {
    ReadBinary after = read(result->view(), release_of(*result), planned.path, scan);
    prove_edit(before, after, planned);
    std::optional<std::string> unconfirmed = confirm_with_lief(before, after, planned);
    return {std::move(result), std::move(after.slices), std::move(unconfirmed)};
  } catch (const Error& error) {
    if (error.kind() != ErrorKind::malformed) throw;
    fail(ErrorKind::unsupported, "wheelgate's edit of it went wrong: {}", error.what());
  }
}

}  // namespace wheelgate
