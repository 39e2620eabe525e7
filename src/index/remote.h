#pragma once

// Files behind a server, as Sources.

#include <map>
#include <memory>
#include <mutex>
#include <string>

#include "archive/source.h"
#include "base/error.h"
#include "base/hash.h"
#include "index/http.h"
#include "model/index.h"

namespace wheelgate {

// SHA-256 and, if `stated` lacks that, whichever of its algorithms we know.
class MultiHasher {
 public:
  explicit MultiHasher(const Hashes& stated);
  void update(std::string_view bytes);
  Hashes finish();

 private:
  std::map<std::string, Hasher> hashers_;
};

struct Download {
  HttpResponse response;
  std::unique_ptr<Source> bytes;  // if the answer was 200: a scratch file that ends with this object
  Hashes hashes;
};

Download download(const HttpClient& http, HttpRequest request, const Hashes& stated = {});

// Fetches the ranges that are read, each once. From a server that does not do ranges it fetches the whole file.
class RemoteSource final : public Source {
 public:
  RemoteSource(const HttpClient& http, const IndexFile& file);

  uint64_t size() const override { return size_; }
  void read(uint64_t offset, std::span<char> buffer) const override;

 private:
  void fetch(ByteRange range) const;

  const HttpClient& http_;
  const IndexFile& file_;
  mutable std::mutex mutex_;
  mutable std::map<uint64_t, std::string> pieces_;  // by offset; they never overlap
  mutable std::unique_ptr<Source> whole_;
  mutable uint64_t size_ = 0;  // this and the validator are those of the first answer
  mutable std::string validator_;
  mutable bool has_changed_ = false;
};

// Throws `cause`, which came of reading the document at `url`. A `malformed` one is the server's fault, so it is `io`.
[[noreturn]] void refuse_document(const std::string& url, std::string_view what, const Error& cause);

// A request for all of `file`, which may not be far larger than the index says.
HttpRequest request_for(const IndexFile& file);

}  // namespace wheelgate
