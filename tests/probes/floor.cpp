// probe-floor ZIP: the seconds that one thread takes to inflate every entry with ISA-L and hash it with SHA-256.
// Start-up, the zip's directory and CRCs are left out, so no audit on one thread can take less.

#include <algorithm>
#include <chrono>
#include <cstdio>
#include <memory>
#include <vector>

#include <isa-l/igzip_lib.h>

#include "archive/zip.h"
#include "base/error.h"
#include "base/hash.h"

using namespace wheelgate;

namespace {

struct Workspace {
  inflate_state state;
  char input[256 << 10];
  char output[256 << 10];
};

// Returns the number of bytes hashed.
uint64_t inflate_and_hash(const Source& source, const ZipEntry& entry, Workspace& space) {
  Reader packed = range_reader(source, entry.data_offset.value(), entry.packed_size);
  inflate_state& state = space.state;
  isal_inflate_init(&state);
  Hasher hasher;
  uint64_t total = 0;
  const auto hash = [&](const char* bytes, size_t count) {
    hasher.update({bytes, count});
    total += count;
  };
  while (const size_t count = packed(space.input)) {
    if (entry.method == 0) {
      hash(space.input, count);
      continue;
    }
    state.next_in = reinterpret_cast<uint8_t*>(space.input);
    state.avail_in = count;
    do {
      state.next_out = reinterpret_cast<uint8_t*>(space.output);
      state.avail_out = sizeof(space.output);
      if (isal_inflate(&state) != ISAL_DECOMP_OK) malformed("{} does not inflate", entry.name);
      hash(space.output, sizeof(space.output) - state.avail_out);
    } while (state.avail_out == 0);
  }
  hasher.finish();
  return total;
}

}  // namespace

int main(int /*count*/, char** words) try {
  const FileSource source(words[1]);
  Zip zip = read_zip_directory(source);
  check_zip_layout(source, zip);
  const auto space = std::make_unique<Workspace>();
  const auto start = std::chrono::steady_clock::now();
  for (const ZipEntry& entry : zip.entries) {
    if (inflate_and_hash(source, entry, *space) != entry.size) malformed("{} has another size", entry.name);
  }
  std::printf("%f\n", std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count());
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 2;
}
