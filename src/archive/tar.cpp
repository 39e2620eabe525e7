// A tar is a row of 512-byte headers, each followed by its file's data, and ends in blocks of zeros. libarchive
// reads the dialects (ustar, GNU, pax). Names are kept as the bytes that the archive has.

#include "archive/tar.h"

#include <algorithm>
#include <array>

#include <archive_entry.h>

#include "archive/libarchive.h"
#include "base/error.h"
#include "base/text.h"

namespace wheelgate {
namespace {

std::string string_or_empty(const char* text) { return text != nullptr ? text : ""; }

uint64_t octal(std::string_view field) { return std::strtoull(std::string(field).c_str(), nullptr, 8); }

[[noreturn]] void refuse(std::string_view path, std::string_view oddity) {
  fail(ErrorKind::unsupported, "tar readers disagree on {}: {}", path, oddity);
}

// A pax record is "LENGTH KEY=VALUE" and a line feed. On Windows and macOS libarchive converts a name that is not
// ASCII, and may lose it, so such a name is taken from its record.
void take_pax_names(std::string_view records, Member& member) {
  const bool has_sparse_name = records.contains(" GNU.sparse.name=");
  while (!records.empty()) {
    const size_t space = records.find(' ');
    const uint64_t length = parse_number(records.substr(0, space)).value_or(0);
    if (space == npos || length < space + 2 || length > records.size()) return;
    const std::string_view record = records.substr(space + 1, length - space - 2);
    records.remove_prefix(length);
    const std::string_view key = record.substr(0, record.find('='));
    std::string_view value = record.substr(std::min(key.size() + 1, record.size()));
    value = value.substr(0, value.find('\0'));
    if (std::ranges::all_of(value, [](uint8_t byte) { return byte < 128; })) continue;
    if (key == (has_sparse_name ? "GNU.sparse.name" : "path")) member.path = value;
    if (key == "linkpath" && (member.type == MemberType::symlink || member.type == MemberType::hardlink))
      member.link_target = value;
  }
}

// Python's tarfile unpacks sdists and conda packages. Where it would find other members than libarchive, we would
// audit what nobody installs. `headers` are all that came before the data of `member`.
void read_headers(std::string_view headers, Member& member) {
  const std::string& path = member.path;
  const auto moves_members = [](std::string_view records) {
    return std::ranges::any_of(std::array{" path=", " linkpath=", " size=", " GNU.sparse."},
                               [&](const char* key) { return records.contains(key); });
  };
  bool has_long_name = false;
  bool has_pax_name = false;
  while (headers.size() >= tar_block_size) {
    const char type = headers[156];
    if (!std::string_view("xXgLKVA").contains(type)) {
      const bool is_posix = headers.substr(257).starts_with("ustar") && headers[262] == '\0';
      if (!is_posix && type != 'S' && headers[345] != '\0') refuse(path, "its header has a prefix, but is not POSIX's");
      break;
    }
    const std::string_view body = headers.substr(tar_block_size, octal(headers.substr(124, 12)));
    if (static_cast<uint8_t>(headers[124]) > 127) refuse(path, "the size of an extended header is in binary");
    if (type == 'g' && moves_members(body)) refuse(path, "a global header sets its name or size");
    if ((type == 'V' || type == 'A') && !body.empty()) refuse(path, "a label or an ACL before it holds data");
    if (type == 'x' || type == 'X') take_pax_names(body, member);
    has_long_name |= type == 'L' || type == 'K';
    has_pax_name |= (type == 'x' || type == 'X') && moves_members(body);
    const size_t blocks = 1 + (body.size() + tar_block_size - 1) / tar_block_size;
    headers.remove_prefix(std::min(blocks * tar_block_size, headers.size()));
  }
  if (has_long_name && has_pax_name) refuse(path, "it has both GNU and pax headers");
}

Member describe(archive_entry* entry) {
  Member member{.path = string_or_empty(archive_entry_pathname(entry)), .mode = archive_entry_perm(entry)};
  if (archive_entry_hardlink_is_set(entry) != 0) {
    member.type = MemberType::hardlink;
    member.link_target = string_or_empty(archive_entry_hardlink(entry));
  } else if (archive_entry_filetype(entry) == AE_IFLNK) {
    member.type = MemberType::symlink;
    member.link_target = string_or_empty(archive_entry_symlink(entry));
  } else if (archive_entry_filetype(entry) == AE_IFREG) {
    member.size = archive_entry_size(entry);
  } else {
    member.type = archive_entry_filetype(entry) == AE_IFDIR ? MemberType::directory : MemberType::special;
  }
  if (member.type != MemberType::file && archive_entry_size(entry) > 0) {
    refuse(member.path, "it is not a file, but holds data");
  }
  return member;
}

[[noreturn]] void give_up(const LibArchive& tar) {
  malformed("the tar archive is damaged or cut short: {}", tar.cause());
}

// Null at the end.
archive_entry* next_entry(const LibArchive& tar) {
  archive_entry* entry = nullptr;
  const int status = archive_read_next_header(tar.get(), &entry);
  if (status == ARCHIVE_EOF) return nullptr;
  // The program stays in the C locale, where libarchive warns of a name that is not ASCII and keeps its bytes.
  if (status != ARCHIVE_OK && (status != ARCHIVE_WARN || !tar.cause().contains("converted"))) give_up(tar);
  return entry;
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
      if (status < ARCHIVE_OK) give_up(tar);
      start = status == ARCHIVE_EOF ? size : offset;
      if (start < position || start > size || count > size - start) malformed("a sparse file's map is damaged");
      block = {static_cast<const char*>(bytes), count};
    }
    const std::string_view chunk =
        position < start ? std::string_view(zeros.data(), std::min<uint64_t>(start - position, zeros.size()))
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
  return sum == octal(header.substr(148, 8));
}

std::vector<Flaw> read_tar(Chunks tar, EndMark end_mark, const TarVisitor& visit) {
  LibArchive archive(std::move(tar));
  archive_read_support_format_tar(archive.get());
  archive_read_support_format_empty(archive.get());
  archive_read_set_format_option(archive.get(), "tar", "mac-ext", nullptr);
  archive.start_recording();
  if (archive.open() != ARCHIVE_OK) give_up(archive);
  std::vector<Flaw> flaws;
  for (archive_entry* entry = next_entry(archive); entry != nullptr; entry = next_entry(archive)) {
    Member member = describe(entry);
    read_headers(archive.stop_recording(), member);
    const auto note_once = [&](const char* code, const char* detail) {
      if (!std::ranges::contains(flaws, code, &Flaw::code))
        flaws.push_back({Flaw::Kind::ambiguous, member.path, code, detail});
    };
    if (archive_entry_sparse_count(entry) > 0) note_once("sparse-member", "it is stored as a sparse file");
    if (member.path.starts_with("./") && member.path.ends_with("/PKG-INFO"))
      note_once("dotted-name", "its name starts with './', and so is not found");
    Chunks data = entry_data(archive, member.size);
    visit(std::move(member), archive.position(), data);
    if (archive_read_data_skip(archive.get()) != ARCHIVE_OK) give_up(archive);
    archive.start_recording();
  }
  const bool has_end_mark = archive.stop_recording().size() >= tar_block_size;
  archive.expect_end_of("end of the tar archive");
  if (!has_end_mark && end_mark == EndMark::required) malformed("the tar archive is cut short: it has no end mark");
  return flaws;
}

}  // namespace wheelgate
