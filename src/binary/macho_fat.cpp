// A fat file is a big-endian list of Mach-O files, one slice for each machine. dyld picks a slice by the list, and
// refuses the whole file if the list and the slices disagree.

#include <algorithm>

#include "binary/formats.h"
#include "binary/macho_file.h"

namespace wheelgate {
namespace {

constexpr uint32_t arm64 = 0x100000c;
constexpr uint64_t fat_page_size = 4096;

// A Java class has the same magic, then its version, which began at 45, and then what is never a processor's number.
bool is_java_class(Bytes file) {
  constexpr uint32_t first_version = 45;
  return file.u32(0) == 0xcafebabe && file.u32(4) >= first_version &&
         (!file.holds(8, 4) || macho_machine(file.u32(8)) == Machine::unknown);
}

bool is_thin(std::string_view file) {
  return std::ranges::any_of(thin_macho_magics, [&](std::string_view magic) { return file.starts_with(magic); });
}

void add_slice(const FatSlice& slice, const Request& request, Code& code) {
  const Machine machine = macho_machine(slice.cpu_type);
  if (slice.bytes.starts_with("!<arch>\n")) {
    if (code.content != Content::binary) code.content = Content::static_archive;
    return;
  }
  if (!is_thin(slice.bytes)) {
    if (machine != Machine::unknown && !is_bitcode(slice.bytes))
      malformed("its {} slice is not a Mach-O file", machine);
    return;
  }
  Code thin = read_macho(slice.bytes, request);
  if (machine != (thin.binaries.empty() ? Machine::unknown : thin.binaries.front().machine)) {
    malformed("a slice is for another machine than its list of slices says");
  }
  for (Binary& binary : thin.binaries) {
    binary.offset = slice.offset;
    if (is_loadable(binary) && slice.offset % (slice.cpu_type == arm64 ? 4 * fat_page_size : fat_page_size) != 0) {
      malformed("its {} slice does not start on a page", machine);
    }
    code.content = Content::binary;
    code.binaries.push_back(std::move(binary));
  }
}

}  // namespace

std::vector<FatSlice> fat_slices(Bytes file) {
  const bool is_64 = file.u32(0) == 0xcafebabf;
  const uint64_t entry_size = is_64 ? 32 : 20;
  uint64_t count = file.u32(4);
  if (8 + count * entry_size > fat_page_size)
    malformed("it claims {} slices, more than can be listed in a page", count);
  // `lipo -hideARM64` lists that slice and does not count it.
  if (!is_64 && file.holds(8 + count * entry_size, entry_size) && file.u32(8 + count * entry_size) == arm64) ++count;
  const Bytes table = file.table(8, count, entry_size, "the list of slices");
  std::vector<FatSlice> slices;
  for (uint64_t at = 0; at < table.size(); at += entry_size) {
    const uint64_t offset = is_64 ? table.u64(at + 8) : table.u32(at + 8);
    const uint64_t size = is_64 ? table.u64(at + 16) : table.u32(at + 12);
    const FatSlice slice{table.u32(at), table.u32(at + 4), offset, file.slice(offset, size, "a slice").view()};
    for (const FatSlice& other : slices) {
      if (offset < other.offset + other.bytes.size() && other.offset < offset + size) malformed("its slices overlap");
      if (other.cpu_type == slice.cpu_type && other.subtype == slice.subtype &&
          macho_machine(slice.cpu_type) != Machine::unknown) {
        malformed("it has two {} slices", macho_machine(slice.cpu_type));
      }
    }
    slices.push_back(slice);
  }
  return slices;
}

Code read_fat(std::string_view file, const Request& request) {
  const Bytes bytes(file, std::endian::big);
  if (bytes.slice(0, 8, "the fat header").u32(4) == 0) return {};
  Code code{.content = Content::foreign_code};
  if (is_java_class(bytes)) return code;
  for (const FatSlice& slice : fat_slices(bytes)) add_slice(slice, request, code);
  return code;
}

}  // namespace wheelgate
