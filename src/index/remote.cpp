#include "index/remote.h"

#include <algorithm>
#include <optional>

#include "base/scratch.h"
#include "base/text.h"
#include "index/url.h"

namespace wheelgate {
namespace {

constexpr uint64_t largest_file = 32ULL << 30;
// Enough for a local header and a small member to come in one request.
constexpr uint64_t least_range = 8 << 10;

// The size of the whole file, from "bytes FIRST-LAST/SIZE", if the answer is the range that was asked for.
std::optional<uint64_t> size_behind(const HttpResponse& response, ByteRange range) {
  const std::string start = text("bytes {}-{}/", range.offset, range.offset + range.length - 1);
  if (response.status != 206 || response.body.size() != range.length || !response.content_range.starts_with(start)) {
    return std::nullopt;
  }
  return parse_number(std::string_view(response.content_range).substr(start.size()));
}

}  // namespace

MultiHasher::MultiHasher(const Hashes& stated) {
  hashers_.emplace("sha256", Hasher());
  if (stated.contains("sha256")) return;
  for (const auto& [algorithm, digest] : stated) {
    if (is_known_hash(algorithm)) hashers_.emplace(algorithm, Hasher(algorithm));
  }
}

void MultiHasher::update(std::string_view bytes) {
  for (auto& [algorithm, hasher] : hashers_) hasher.update(bytes);
}

Hashes MultiHasher::finish() {
  Hashes hashes;
  for (auto& [algorithm, hasher] : hashers_) hashes[algorithm] = to_hex(hasher.finish());
  return hashes;
}

Download download(const HttpClient& http, HttpRequest request, const Hashes& stated) {
  std::optional<ScratchFile> scratch;
  std::optional<MultiHasher> hasher;
  request.open_sink = [&] {
    scratch.emplace();
    hasher.emplace(stated);
    return [&](std::string_view bytes) {
      scratch->append(bytes);
      hasher->update(bytes);
    };
  };
  Download result{http.get(request)};
  if (result.response.status == 200) {
    result.bytes = std::make_unique<FileSource>(scratch->descriptor());
    result.hashes = hasher->finish();
  } else if (result.response.status == 206 && !request.range) {
    fail(ErrorKind::io, "{}: the server answers with a part of the file", shown_url(request.url));
  }
  return result;
}

HttpRequest request_for(const IndexFile& file) {
  const uint64_t stated = std::min(file.size.value_or(largest_file), largest_file);
  return {.url = file.url, .limit = std::min(2 * stated + (1 << 20), largest_file)};
}

// The size comes from the server, as the index's may be absent or wrong. Not all servers take a range from the end.
RemoteSource::RemoteSource(const HttpClient& http, const IndexFile& file) : http_(http), file_(file) {
  size_ = fetch({0, 1});
}

// Returns the size of the file.
uint64_t RemoteSource::fetch(ByteRange range) const {
  HttpRequest request = request_for(file_);
  request.range = range;
  Download answer = download(http_, request);
  if (const std::optional<uint64_t> size = size_behind(answer.response, range)) {
    pieces_[range.offset] = std::move(answer.response.body);
    return *size;
  }
  if (!answer.bytes) answer = download(http_, request_for(file_));
  answer.response.expect_ok();
  whole_ = std::move(answer.bytes);
  return whole_->size();
}

void RemoteSource::read(uint64_t offset, std::span<char> buffer) const {
  const std::scoped_lock lock(mutex_);
  while (!buffer.empty() && !whole_) {
    const auto next = pieces_.upper_bound(offset);
    const auto& [start, piece] = *std::prev(next);
    if (offset - start < piece.size()) {
      const size_t count = piece.copy(buffer.data(), buffer.size(), offset - start);
      offset += count;
      buffer = buffer.subspan(count);
      continue;
    }
    const uint64_t room = (next == pieces_.end() ? size_ : next->first) - offset;
    if (room == 0 || fetch({offset, std::min(room, std::max<uint64_t>(buffer.size(), least_range))}) != size_) {
      fail(ErrorKind::io, "{}: the file changed while it was read", shown_url(file_.url));
    }
  }
  if (!buffer.empty()) whole_->read(offset, buffer);
}

}  // namespace wheelgate
