// A tar is a row of 512-byte headers, each followed by its file's data, and ends in blocks of zeros. libarchive
// reads the dialects (ustar, GNU, pax). Names are kept as the bytes that the archive has.

#include "archive/tar.h"

#include <algorithm>
#include <array>

#include <archive_entry.h>

#include "archive/libarchive.h"
#include "base/error.h"

namespace wheelgate {
namespace {

std::string string_or_empty(const char* text) { return text != nullptr ? text : ""; }

Member describe(archive_entry* entry) {
  Member member{.path = string_or_empty(archive_entry_pathname(entry)), .mode = archive_entry_perm(entry)};
  if (archive_entry_hardlink(entry) != nullptr) {
    member.type = MemberType::hardlink;
    member.link_target = archive_entry_hardlink(entry);
  } else if (archive_entry_filetype(entry) == AE_IFLNK) {
    member.type = MemberType::symlink;
    member.link_target = string_or_empty(archive_entry_symlink(entry));
  } else if (archive_entry_filetype(entry) == AE_IFREG) {
    member.size = archive_entry_size(entry);
  } else {
    member.type = archive_entry_filetype(entry) == AE_IFDIR ? MemberType::directory : MemberType::special;
  }
  return member;
}

// The data of the current entry, with the holes of a sparse file filled in.
Chunks entry_data(const LibArchive& tar, uint64_t size) {
  return [&tar, size, position = uint64_t{0}, start = uint64_t{0}, block = std::string_view()] mutable {
    static const std::array<char, 64 << 10> zeros{};
    while (position < size && position >= start && block.empty()) {
      const void* bytes = nullptr;
      size_t count = 0;
      la_int64_t offset = 0;
      const int status = archive_read_data_block(tar.get(), &bytes, &count, &offset);
      if (status < ARCHIVE_OK) malformed("the tar archive is damaged or cut short: {}", tar.cause());
      start = status == ARCHIVE_EOF ? size : offset;
      if (start < position || start > size || count > size - start) malformed("a sparse file's map is damaged");
      block = {static_cast<const char*>(bytes), count};
    }
    const std::string_view chunk = position < start
                                       ? std::string_view(zeros.data(), std::min(start - position, zeros.size()))
                                       : std::exchange(block, {});
    position += chunk.size();
    return chunk;
  };
}

}  // namespace

bool starts_like_tar(std::string_view first_block) {
  if (first_block.size() < tar_block_size) return false;
  const std::string_view header = first_block.substr(0, tar_block_size);
  if (header.find_first_not_of('\0') == std::string_view::npos || header.substr(257).starts_with("ustar")) return true;
  // The oldest dialect has no magic number, only a checksum in octal.
  uint64_t sum = 0;
  for (size_t i = 0; i < header.size(); ++i) sum += i >= 148 && i < 156 ? ' ' : static_cast<uint8_t>(header[i]);
  return sum == std::strtoull(std::string(header.substr(148, 8)).c_str(), nullptr, 8);
}

std::vector<Flaw> read_tar(Chunks tar, EndMark end_mark, const TarVisitor& visit) {
  LibArchive archive(std::move(tar));
  archive_read_support_format_tar(archive.get());
  archive_read_support_format_empty(archive.get());
  archive_read_set_format_option(archive.get(), "tar", "mac-ext", nullptr);
  if (archive.open() != ARCHIVE_OK) malformed("the tar archive is damaged: {}", archive.cause());
  std::vector<Flaw> flaws;
  for (;;) {
    archive_entry* entry = nullptr;
    const int status = archive_read_next_header(archive.get(), &entry);
    if (status == ARCHIVE_EOF) break;
    // The program stays in the C locale, where libarchive warns of a name that is not ASCII and keeps its bytes.
    const bool is_read = status == ARCHIVE_OK || (status == ARCHIVE_WARN && archive.cause().contains("converted"));
    if (!is_read) malformed("the tar archive is damaged or cut short: {}", archive.cause());
    Member member = describe(entry);
    if (archive_entry_sparse_count(entry) > 0 && flaws.empty()) {
      flaws.push_back({Flaw::Kind::ambiguous, member.path, "sparse-member", "it is stored as a sparse file"});
    }
    Chunks data = entry_data(archive, member.size);
    visit(std::move(member), archive_filter_bytes(archive.get(), 0), data);
  }
  const bool has_end_mark = archive_filter_bytes(archive.get(), 0) > archive_read_header_position(archive.get());
  archive.drain();
  if (!has_end_mark && end_mark == EndMark::required) malformed("the tar archive is cut short: it has no end mark");
  return flaws;
}

}  // namespace wheelgate
