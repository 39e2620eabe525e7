#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/limits.h"

namespace wheelgate {

struct HttpOptions {
  std::string user_agent;
  unsigned connections = 8;
  unsigned timeout = 30;  // seconds without progress
  unsigned retries = 4;
  std::vector<std::string> certificate_files;  // or folders; in place of the system's
  std::string client_certificate;              // a PEM file that also holds the key
  std::vector<std::string> trusted_hosts;      // HOST or HOST:PORT, whose certificates are not verified
  std::string proxy;                           // in place of those that the variables name
};

struct ByteRange {
  uint64_t offset = 0;
  uint64_t length = 0;
};

struct HttpRequest {
  std::string url;
  std::string accept;  // given for a document, which may then be compressed on the way
  std::optional<ByteRange> range;
  Limit limit = Limit::response_size;
  std::optional<uint64_t> listed_size;  // the body may not be far larger
  bool may_be_local = false;            // a file: URL is read, and not refused
  // Optional. Called for each attempt that is answered with 200, and returns what takes that body.
  std::function<std::function<void(std::string_view)>()> open_sink;
};

struct HttpResponse {
  long status = 0;
  std::string url;  // after redirects
  std::string content_type;
  std::string content_range;
  std::string validator;  // its ETag and date, which change when the file does
  std::string body;
  bool may_be_cut = false;  // only the closing of the connection marked the end of the body

  bool is_ok() const { return status == 200; }
  // The server says that there is no such thing, as opposed to refusing or failing.
  bool is_missing() const;
  // Throws an `io` Error unless it is ok.
  void expect_ok() const;
};

// GET over HTTP and HTTPS, for any number of threads.
class HttpClient {
 public:
  explicit HttpClient(HttpOptions options);
  HttpClient(const HttpClient&) = delete;
  HttpClient& operator=(const HttpClient&) = delete;
  ~HttpClient();

  // Returns an address of the user's without its credentials, which will go to its origin and no other.
  // No request may be under way.
  std::string adopt(std::string url);

  // Follows redirects and retries. A fault that lasts, a 429 or a 5xx among them, is an `io` Error.
  HttpResponse get(const HttpRequest& request) const;

  unsigned connections() const;
  // Closes the connections that are kept open. No request may be under way.
  void disconnect();

 private:
  struct State;
  std::unique_ptr<State> state_;
};

// Answers for a file: URL as a static server would. A folder gives its index.html, or else a link to each file.
HttpResponse get_local(const HttpRequest& request);

// `reference` as seen from `base`, without its fragment. What is no HTTP address comes back as it is, for `get` to
// refuse.
std::string resolve_url(const std::string& base, const std::string& reference);

}  // namespace wheelgate
