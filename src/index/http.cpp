// The only user of libcurl. Redirects are followed here, not by the library, so that one place decides who gets
// credentials and which schemes are allowed.

#include "index/http.h"

#include <algorithm>
#include <chrono>
#include <cstdlib>
#include <exception>
#include <filesystem>
#include <map>
#include <mutex>
#include <semaphore>
#include <thread>

#include "base/error.h"
#include "base/files.h"
#include "base/text.h"
#include "index/curl/module.h"
#include "index/url.h"
#include "platform/host.h"
#include "secrets/urls.h"

namespace wheelgate {
namespace {

constexpr int max_redirects = 10;
constexpr std::chrono::milliseconds first_backoff{250};
constexpr std::chrono::seconds longest_backoff{15};
constexpr std::chrono::seconds longest_retry_after{120};
constexpr long least_speed = 256;  // bytes a second; anything slower counts as a stall
constexpr size_t kept_error_body = 64 << 10;

const CurlModule& curl() {
  using Entry = const CurlModule* (*)();
  static const CurlModule* const opened =
      reinterpret_cast<Entry>(module_function("wheelgate-curl", "wheelgate_curl_module"))();
  return *opened;
}

using Handle = std::unique_ptr<CURL, decltype(&curl_easy_cleanup)>;

class Url {
 public:
  // Relative to what was set before.
  bool set(const std::string& url) {
    return curl().url_set(parts_.get(), CURLUPART_URL, url.c_str(), CURLU_ALLOW_SPACE) == CURLUE_OK;
  }

  std::string get(CURLUPart part, unsigned flags = 0) const {
    char* value = nullptr;
    curl().url_get(parts_.get(), part, &value, flags);
    const std::unique_ptr<char, decltype(&curl_free)> owner(value, curl().free);
    return value != nullptr ? value : "";
  }

 private:
  std::unique_ptr<CURLU, decltype(&curl_url_cleanup)> parts_{curl().url(), curl().url_cleanup};
};

struct Origin {
  std::string scheme;
  std::string host;
  std::string port;
  auto operator<=>(const Origin&) const = default;

  bool is_upgrade_of(const Origin& other) const {
    return other == Origin{"http", host, "80"} && scheme == "https" && port == "443";
  }
};

struct Login {
  std::string url;
  std::string user_and_password;
};

Origin origin_of(const std::string& address) {
  if (!is_http_url(address)) fail(ErrorKind::io, "{}: only http and https addresses are followed", shown_url(address));
  Url url;
  if (!url.set(address)) {
    fail(ErrorKind::io, "{}: not a valid address; '/', '?' and '#' in a password must be percent-encoded",
         shown_url(address));
  }
  return {url.get(CURLUPART_SCHEME), lower(url.get(CURLUPART_HOST)), url.get(CURLUPART_PORT, CURLU_DEFAULT_PORT)};
}

// One request and its answer.
struct Attempt {
  const HttpRequest& request;
  CURL* handle = nullptr;
  HttpResponse response;
  CURLcode code = CURLE_OK;
  std::string location;
  std::chrono::seconds retry_after{};
  uint64_t received = 0;
  size_t encodings = 0;
  bool has_enough = false;
  std::function<void(std::string_view)> sink;
  std::exception_ptr thrown;

  uint64_t largest_body() const {
    const uint64_t limit = value_of(request.limit);
    return std::min(limit, 2 * std::min(request.listed_size.value_or(limit), limit / 2) + (1 << 20));
  }

  [[noreturn]] void refuse_size() const {
    const std::string url = shown_url(response.url);
    if (largest_body() == value_of(request.limit)) exceed(request.limit, url + ": the size of the answer");
    fail(ErrorKind::io, "{}: the answer is far larger than the {} that are listed", url,
         format_size(request.listed_size.value_or(0)));
  }

  void take_body(std::string_view bytes) {
    curl().easy_getinfo(handle, CURLINFO_RESPONSE_CODE, &response.status);
    received += bytes.size();
    if (response.status != 200) {
      has_enough = received > (response.status == 206 && request.range ? request.range->length : kept_error_body);
    } else if (received > largest_body()) {
      refuse_size();
    } else if (request.open_sink) {
      if (!sink) sink = request.open_sink();
      return sink(bytes);
    } else if (received > largest_body() / 4) {
      response.body.reserve(largest_body());  // doubling would overshoot
    }
    response.body += bytes;
  }

  // What one decoder hands to the next is counted nowhere, so a small answer could keep them busy for days.
  void take_header(std::string_view line) {
    if (line.starts_with("HTTP/")) encodings = 0;
    if (!request.accept.empty() && lower(line).starts_with("content-encoding:")) encodings += split(line, ',').size();
    if (encodings > 1) fail(ErrorKind::io, "{}: the answer is compressed more than once", shown_url(response.url));
  }

  template <void (Attempt::*take)(std::string_view)>
  static size_t on(char* data, size_t /*one*/, size_t size, void* self) {
    auto& attempt = *static_cast<Attempt*>(self);
    try {
      (attempt.*take)({data, size});
      if (!attempt.has_enough) return size;
    } catch (...) {
      attempt.thrown = std::current_exception();
    }
    return CURL_WRITEFUNC_ERROR;
  }

  std::string header(const char* name) const {
    curl_header* found = nullptr;
    return curl().easy_header(handle, name, 0, CURLH_HEADER, -1, &found) == CURLHE_OK ? found->value : "";
  }

  void perform() {
    curl().easy_setopt(handle, CURLOPT_WRITEFUNCTION, &on<&Attempt::take_body>);
    curl().easy_setopt(handle, CURLOPT_WRITEDATA, this);
    curl().easy_setopt(handle, CURLOPT_HEADERFUNCTION, &on<&Attempt::take_header>);
    curl().easy_setopt(handle, CURLOPT_HEADERDATA, this);
    // This counts the bytes as they are sent, which may decode to nothing.
    const uint64_t largest = std::max(largest_body(), request.range ? request.range->length : 0);
    curl().easy_setopt(handle, CURLOPT_MAXFILESIZE_LARGE, static_cast<curl_off_t>(largest));
    code = curl().easy_perform(handle);
    if (thrown) std::rethrow_exception(thrown);
    curl().easy_getinfo(handle, CURLINFO_RESPONSE_CODE, &response.status);
    if (code == CURLE_FILESIZE_EXCEEDED && response.status == 200) refuse_size();
    if (code == CURLE_FILESIZE_EXCEEDED || has_enough) code = CURLE_OK;
    if (code == CURLE_OK && response.status == 200 && received == 0) take_body("");
    curl_off_t seconds = 0;
    curl().easy_getinfo(handle, CURLINFO_RETRY_AFTER, &seconds);
    retry_after = std::chrono::seconds(seconds);
    response.content_type = lower(header("Content-Type"));
    response.content_range = header("Content-Range");
    response.validator = header("ETag") + header("Last-Modified");
    long version = 0;
    curl().easy_getinfo(handle, CURLINFO_HTTP_VERSION, &version);
    response.may_be_cut =
        version <= CURL_HTTP_VERSION_1_1 && header("Content-Length").empty() && header("Transfer-Encoding").empty();
    if (response.status / 100 == 3) location = header("Location");
  }

  // 501 is how some servers refuse a range.
  bool has_failed() const {
    return code != CURLE_OK || response.status == 408 || response.status == 429 ||
           (response.status >= 500 && response.status != 501);
  }

  bool may_pass() const {
    return code != CURLE_PEER_FAILED_VERIFICATION && code != CURLE_SSL_CACERT_BADFILE && code != CURLE_URL_MALFORMAT &&
           code != CURLE_SSL_CERTPROBLEM && retry_after <= longest_retry_after;
  }

  // The library's longer messages may quote a proxy's address, with its password.
  std::string cause() const {
    if (code == CURLE_PEER_FAILED_VERIFICATION) {
      return "the server's certificate is not trusted, or is for another host; SSL_CERT_FILE names other authorities";
    }
    if (code == CURLE_OPERATION_TIMEDOUT) return "timed out; see --timeout";
    if (code != CURLE_OK) return curl().easy_strerror(code);
    const std::string wait = retry_after.count() > 0 ? text(", and asks for {} s of rest", retry_after.count()) : "";
    return text("the server answers {}{}", response.status, wait);
  }
};

}  // namespace

struct HttpClient::State {
  explicit State(HttpOptions given) : options(std::move(given)), slots(options.connections) {
    curl().global_init(CURL_GLOBAL_DEFAULT);
  }

  // A handle keeps its connections open from one request to the next.
  class Lease {
   public:
    explicit Lease(State& state) : state_(state) {
      state_.slots.acquire();
      const std::scoped_lock lock(state_.mutex);
      if (state_.idle.empty()) state_.idle.emplace_back(curl().easy_init(), curl().easy_cleanup);
      handle = std::move(state_.idle.back());
      state_.idle.pop_back();
    }
    Lease(const Lease&) = delete;
    Lease& operator=(const Lease&) = delete;
    ~Lease() {
      curl().easy_reset(handle.get());
      const std::scoped_lock lock(state_.mutex);
      state_.idle.push_back(std::move(handle));
      state_.slots.release();
    }

    Handle handle{nullptr, curl().easy_cleanup};

   private:
    State& state_;
  };

  void set_transport(CURL* handle, const Origin& origin) const {
    curl().easy_setopt(handle, CURLOPT_PROTOCOLS_STR, "http,https");
    curl().easy_setopt(handle, CURLOPT_NOSIGNAL, 1L);
    curl().easy_setopt(handle, CURLOPT_USERAGENT, options.user_agent.c_str());
    curl().easy_setopt(handle, CURLOPT_BUFFERSIZE, 512L << 10);
    curl().easy_setopt(handle, CURLOPT_CONNECTTIMEOUT, static_cast<long>(options.timeout));
    curl().easy_setopt(handle, CURLOPT_LOW_SPEED_TIME, static_cast<long>(options.timeout));
    curl().easy_setopt(handle, CURLOPT_LOW_SPEED_LIMIT, least_speed);
    if (!options.proxy.empty()) {
      curl().easy_setopt(handle, CURLOPT_PROXY, options.proxy.c_str());
      curl().easy_setopt(handle, CURLOPT_NOPROXY, "");
    } else if (origin.scheme == "http" && std::getenv("http_proxy") == nullptr) {
      // Of the proxy variables that pip reads, this is the one that libcurl does not.
      curl().easy_setopt(handle, CURLOPT_PROXY, std::getenv("HTTP_PROXY"));
    }
  }

  void read_certificates() {
    std::vector<std::string> folders;
    if (const char* folder = std::getenv("SSL_CERT_DIR")) folders.emplace_back(folder);
    for (const std::string& path : options.certificate_files) {
      try {
        if (std::error_code ignored; std::filesystem::is_directory(path, ignored)) {
          folders.push_back(path);
        } else {
          certificates += read_file(path) + '\n';
        }
      } catch (const Error& error) {
        certificate_failure = error.what();
      }
    }
    certificate_folders = join(folders, ":");
  }

  void set_authorities(CURL* handle, const Origin& origin) {
    std::call_once(has_read_certificates, [&] { read_certificates(); });
    if (!options.client_certificate.empty()) {
      curl().easy_setopt(handle, CURLOPT_SSLCERT, options.client_certificate.c_str());
    }
    const auto names_origin = [&](const std::string& host) {
      return lower(host) == origin.host || lower(host) == origin.host + ':' + origin.port;
    };
    if (std::ranges::any_of(options.trusted_hosts, names_origin)) {
      curl().easy_setopt(handle, CURLOPT_SSL_VERIFYPEER, 0L);
      curl().easy_setopt(handle, CURLOPT_SSL_VERIFYHOST, 0L);
    } else if (origin.scheme == "https" && !certificate_failure.empty()) {
      fail(ErrorKind::io, "{}", certificate_failure);
    }
    // The library's own default lies under the prefix that it was built in.
    curl().easy_setopt(handle, CURLOPT_CAINFO, system_certificates());
    curl().easy_setopt(handle, CURLOPT_PROXY_CAINFO, system_certificates());
    // The Keychain and the store of Windows count too, unless the user names authorities. As pip does, we go on when a
    // revocation list cannot be reached.
    const long trust = CURLSSLOPT_REVOKE_BEST_EFFORT | (certificates.empty() ? CURLSSLOPT_NATIVE_CA : 0);
    curl().easy_setopt(handle, CURLOPT_SSL_OPTIONS, trust);
    curl().easy_setopt(handle, CURLOPT_PROXY_SSL_OPTIONS, trust);
    const char* folders = certificate_folders.empty() ? nullptr : certificate_folders.c_str();
    curl().easy_setopt(handle, CURLOPT_CAPATH, folders);
    curl().easy_setopt(handle, CURLOPT_PROXY_CAPATH, folders);
    if (certificates.empty()) return;
    curl_blob blob{certificates.data(), certificates.size(), CURL_BLOB_NOCOPY};
    curl().easy_setopt(handle, CURLOPT_CAINFO_BLOB, &blob);
    curl().easy_setopt(handle, CURLOPT_PROXY_CAINFO_BLOB, &blob);
  }

  // `owner` is the origin whose credentials apply. A netrc may have an entry for every host, so it is not read for
  // one that a redirect chose.
  void set_credentials(CURL* handle, const std::string& url, const Origin& owner, bool reads_netrc) const {
    if (const auto found = credentials.find(owner); found != credentials.end()) {
      // Of several indexes on one server, as for pip, the one with the longest part of the address in common.
      const auto in_common = [&](const Login& login) {
        return std::ranges::mismatch(login.url, url).in2 - url.begin();
      };
      const std::string_view both = std::ranges::max_element(found->second, {}, in_common)->user_and_password;
      const size_t colon = std::min(both.find(':'), both.size());
      curl().easy_setopt(handle, CURLOPT_USERNAME, percent_decode(both.substr(0, colon)).c_str());
      curl().easy_setopt(handle, CURLOPT_PASSWORD,
                         percent_decode(both.substr(std::min(colon + 1, both.size()))).c_str());
    } else if (reads_netrc) {
      curl().easy_setopt(handle, CURLOPT_NETRC, static_cast<long>(CURL_NETRC_OPTIONAL));
      curl().easy_setopt(handle, CURLOPT_NETRC_FILE, std::getenv("NETRC"));
    }
  }

  Attempt send(const HttpRequest& request, const std::string& url, const Origin& first) {
    const Origin origin = origin_of(url);
    const Lease lease(*this);
    CURL* handle = lease.handle.get();
    set_transport(handle, origin);
    set_authorities(handle, origin);
    const bool is_first_host = origin == first || origin.is_upgrade_of(first);
    set_credentials(handle, url, is_first_host ? first : origin, is_first_host);
    curl().easy_setopt(handle, CURLOPT_URL, replace_all(url, " ", "%20").c_str());

    std::unique_ptr<curl_slist, decltype(&curl_slist_free_all)> headers(nullptr, curl().slist_free_all);
    if (!request.accept.empty()) {
      headers.reset(curl().slist_append(nullptr, ("Accept: " + request.accept).c_str()));
      curl().slist_append(headers.get(), "Cache-Control: max-age=0");
      curl().easy_setopt(handle, CURLOPT_ACCEPT_ENCODING, "");
    } else {
      // To say nothing would allow any encoding.
      headers.reset(curl().slist_append(nullptr, "Accept-Encoding: identity"));
    }
    curl().easy_setopt(handle, CURLOPT_HTTPHEADER, headers.get());
    if (const auto& range = request.range) {
      curl().easy_setopt(handle, CURLOPT_RANGE,
                         text("{}-{}", range->offset, range->offset + range->length - 1).c_str());
    }
    Attempt attempt{.request = request, .handle = handle, .response = {.url = url}};
    attempt.perform();
    return attempt;
  }

  Attempt send_with_retries(const HttpRequest& request, const std::string& url, const Origin& first) {
    std::chrono::milliseconds backoff = first_backoff;
    for (unsigned tries = 1;; ++tries) {
      Attempt attempt = send(request, url, first);
      if (!attempt.has_failed()) return attempt;
      if (tries > options.retries || !attempt.may_pass()) {
        fail(ErrorKind::io, "{}: {}{}", shown_url(url), attempt.cause(), tries > 1 ? text(" ({} tries)", tries) : "");
      }
      std::this_thread::sleep_for(std::max<std::chrono::milliseconds>(backoff, attempt.retry_after));
      backoff = std::min<std::chrono::milliseconds>(backoff * 2, longest_backoff);
    }
  }

  HttpOptions options;
  std::map<Origin, std::vector<Login>> credentials;
  std::once_flag has_read_certificates;
  std::string certificates;
  std::string certificate_folders;
  std::string certificate_failure;  // it matters only for https
  std::counting_semaphore<> slots;
  std::mutex mutex;
  std::vector<Handle> idle;
};

HttpClient::HttpClient(HttpOptions options) : state_(std::make_unique<State>(std::move(options))) {}
HttpClient::~HttpClient() = default;

unsigned HttpClient::connections() const { return state_->options.connections; }

void HttpClient::disconnect() { state_->idle.clear(); }

std::string HttpClient::adopt(std::string url) {
  if (is_file_url(url)) return as_url(url);
  std::string credentials = take_credentials(url);
  const Origin origin = origin_of(url);
  url = without_final_slashes(url);
  if (!credentials.empty()) state_->credentials[origin].push_back({url + '/', std::move(credentials)});
  return url;
}

HttpResponse HttpClient::get(const HttpRequest& request) const {
  if (request.may_be_local && is_file_url(request.url)) return get_local(request);
  const Origin first = origin_of(request.url);
  std::string url = request.url;
  for (int hops = 0; hops <= max_redirects; ++hops) {
    Attempt attempt = state_->send_with_retries(request, url, first);
    if (attempt.location.empty()) return std::move(attempt.response);
    const std::string next = resolve_url(url, attempt.location);
    if (origin_of(url).scheme == "https" && origin_of(next).scheme != "https") {
      fail(ErrorKind::io, "{}: redirects from https to {}", shown_url(url), shown_url(next));
    }
    url = next;
  }
  fail(ErrorKind::io, "{}: more than {} redirects", shown_url(request.url), max_redirects);
}

// A static index in an S3 bucket that may not be listed answers 403 for a missing key.
bool HttpResponse::is_missing() const {
  return status == 404 || status == 410 || (status == 403 && body.contains("<Code>AccessDenied</Code>"));
}

void HttpResponse::expect_ok() const {
  if (is_ok()) return;
  const bool is_refused = status == 401 || status == 403;
  fail(ErrorKind::io, "{}: the server answers {}{}", shown_url(url), status,
       is_refused ? "; check the credentials in the address or in your netrc file" : "");
}

std::string resolve_url(const std::string& base, const std::string& reference) {
  std::string target = reference.substr(0, reference.find('#'));
  Url url;
  if (!url.set(base) || !url.set(target)) return target;
  return url.get(CURLUPART_URL);
}

}  // namespace wheelgate
