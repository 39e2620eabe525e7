// Zips, compressed streams, and a wheel's RECORD.

#include <algorithm>

#include "archive/codec.h"
#include "archive/zip.h"
#include "base/parallel.h"
#include "package/read.h"
#include "packing.h"
#include "target.h"

namespace wheelgate::fuzz {
namespace {

// The CRC is set to what the data has, so that a changed entry is still read to its end.
void read_entry(const Source& source, ZipEntry& entry) {
  constexpr uint64_t most = 1 << 20;
  Reader reader = open_zip_entry(source, entry);
  std::array<char, 4096> buffer;
  uint64_t size = 0;
  entry.crc = 0;
  while (const size_t count = reader(buffer)) {
    entry.crc = update_crc32(entry.crc, {buffer.data(), count});
    size += count;
    if (size > most) return;
  }
  law(size == entry.size);
}

void zip(std::string_view input) {
  const MemorySource source(input);
  Zip archive = read_zip_directory(source);
  check_zip_layout(source, archive);
  uint64_t packed = 0;
  for (ZipEntry& entry : archive.entries) {
    if (succeeds([&] { read_entry(source, entry); })) packed += entry.packed_size;
  }
  law(packed <= input.size());  // no byte is unpacked twice
  const char* name = input.contains(".tar.zst") ? "demo-1.0-0.conda" : "demo-1.0-py3-none-any.whl";
  read_package(source, name, {}, {.metadata_only = input.size() % 2 == 0});
}

bool is_verified(std::string_view module, std::string_view record) {
  const std::string wheel = zip_of({{"demo/a,\"b.py", module}, {"demo-1.0.dist-info/RECORD", record}});
  const Package package = read_package(MemorySource(wheel), "demo-1.0-py3-none-any.whl", {}, {});
  return package.flaws.empty() &&
         std::ranges::none_of(package.members, [](const Member& member) { return member.problem.has_value(); });
}

// No RECORD fits two different files.
void record(std::string_view input) { law(!is_verified("VALUE = 1\n", input) || !is_verified("VALUE = 2\n", input)); }

// Nothing if the stream is damaged or unpacks to more than a mebibyte.
std::optional<std::string> unpacked_in_steps(std::string_view input, size_t step) {
  const MemorySource source(input);
  const Codec codec = detect_codec(input);
  Reader packed = [whole = range_reader(source, 0, input.size()), step](std::span<char> room) mutable {
    return whole(room.first(std::min(step, room.size())));
  };
  std::string bytes;
  const bool is_sound = succeeds([&] {
    Chunks chunks = chunks_of(decompress(codec == Codec::none ? Codec::deflate : codec, std::move(packed)), step);
    for (std::string_view chunk = chunks(); !chunk.empty() && bytes.size() <= 1 << 20; chunk = chunks()) bytes += chunk;
  });
  return is_sound && bytes.size() <= 1 << 20 ? std::optional(bytes) : std::nullopt;
}

// A compressed stream, or else bare deflate data. Neither the size of the buffers nor threads may change the result.
void streams(std::string_view input) {
  const std::optional<std::string> plain = unpacked_in_steps(input, 1 << 20);
  const ThreadPool pool(2);
  const std::optional<std::string> other = unpacked_in_steps(input, 400 + input.size() % 100);
  law(!plain || !other || plain == other);
}

const Register targets_of_archives[] = {{"zip", zip}, {"streams", streams}, {"record", record}};

}  // namespace
}  // namespace wheelgate::fuzz
