#include "index/remote.h"

#include <algorithm>
#include <optional>

#include "base/text.h"
#include "index/url.h"
#include "secrets/urls.h"

namespace wheelgate {
namespace {

// Enough for a local header and a small member to come in one request.
constexpr uint64_t least_range = 8 << 10;

// The size of the whole file, from "bytes FIRST-LAST/SIZE", if the answer is the range that was asked for.
std::optional<uint64_t> size_behind(const HttpResponse& response, ByteRange range) {
  const std::string start = text("bytes {}-{}/", range.offset, range.offset + range.length - 1);
  if (response.status != 206 || response.body.size() != range.length || !response.content_range.starts_with(start)) {
    return std::nullopt;
  }
  const std::optional<uint64_t> size = parse_number(std::string_view(response.content_range).substr(start.size()));
  return size >= range.offset + range.length ? size : std::nullopt;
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
    result.bytes = std::make_unique<FileSource>(*scratch);
    result.hashes = hasher->finish();
  }
  return result;
}

void refuse_document(const std::string& url, std::string_view what, const Error& cause) {
  if (cause.kind() != ErrorKind::malformed) fail(cause.kind(), "{}: {}", shown_url(url), cause.what());
  fail(ErrorKind::io, "{}: not {}: {}", shown_url(url), what, cause.what());
}

HttpRequest request_for(const IndexFile& file) {
  return {.url = file.url, .limit = Limit::download_size, .listed_size = file.size, .may_be_local = file.may_be_local};
}

// The size comes from the server, as the index's may be absent or wrong. Not all servers take a range from the end.
RemoteSource::RemoteSource(const HttpClient& http, const IndexFile& file) : http_(http), file_(file) { fetch({0, 1}); }

void RemoteSource::fetch(ByteRange range) const {
  HttpRequest request = request_for(file_);
  request.range = range;
  Download answer = download(http_, request);
  const std::optional<uint64_t> size = size_behind(answer.response, range);
  if (size && pieces_.empty()) std::tie(size_, validator_) = std::tie(*size, answer.response.validator);
  if (size == size_ && answer.response.validator == validator_) {
    pieces_[range.offset] = std::move(answer.response.body);
    return;
  }
  // Mirrors behind one name may differ in their validators alone, and some servers give a range the status 200.
  if (!answer.bytes || !answer.response.content_range.empty()) answer = download(http_, request_for(file_));
  answer.response.expect_ok();
  whole_ = std::move(answer.bytes);
  if (pieces_.empty()) size_ = whole_->size();
  has_changed_ = whole_->size() != size_ || std::ranges::any_of(pieces_, [&](const auto& piece) {
                   return read_range(*whole_, piece.first, piece.second.size()) != piece.second;
                 });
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
    if (offset >= size_) fail(ErrorKind::io, "{}: a read goes past the end of the file", shown_url(file_.url));
    fetch({offset, std::min(room, std::max<uint64_t>(buffer.size(), least_range))});
  }
  if (has_changed_) fail(ErrorKind::io, "{}: the file changed while it was read", shown_url(file_.url));
  if (!buffer.empty()) whole_->read(offset, buffer);
}

}  // namespace wheelgate
