#pragma once

// Files behind a server, as Sources.

#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <string>
#include <vector>

#include "archive/source.h"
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
  uint64_t fetch(ByteRange range) const;

  const HttpClient& http_;
  const IndexFile& file_;
  mutable std::mutex mutex_;
  mutable std::map<uint64_t, std::string> pieces_;  // by offset; they never overlap
  mutable std::unique_ptr<Source> whole_;
  uint64_t size_ = 0;
};

// A request for all of `file`, which may not be far larger than the index says.
HttpRequest request_for(const IndexFile& file);

}  // namespace wheelgate
