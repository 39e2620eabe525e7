// libcurl brings twenty more libraries, and loading them takes a fifth of a small audit. So it is not linked: these
// functions stand in for its own, and load it at the first call.

#include <cstdarg>

#include <curl/curl.h>
#include <dlfcn.h>

#include "base/error.h"

namespace {

void* find_function(const char* name) {
  using wheelgate::ErrorKind;
  // packaging/bundle.py names it too.
  static void* const library = [] {
    void* const loaded = dlopen("libcurl.so.4", RTLD_NOW);
    if (loaded == nullptr) wheelgate::fail(ErrorKind::io, "cannot load libcurl: {}", dlerror());
    return loaded;
  }();
  void* const function = dlsym(library, name);
  if (function == nullptr) wheelgate::fail(ErrorKind::io, "libcurl is too old: it has no {}", name);
  return function;
}

}  // namespace

// curl.h has an enumeration before each `...`. It is as wide as an int, so its promotion changes nothing.
#pragma GCC diagnostic ignored "-Wvarargs"

#define REAL(name) reinterpret_cast<decltype(&(name))>(find_function(#name))

// NOLINTBEGIN(readability-inconsistent-*, modernize-avoid-variadic-functions, bugprone-branch-clone)
CURLcode curl_global_init(long flags) { return REAL(curl_global_init)(flags); }
void curl_free(void* block) { REAL(curl_free)(block); }

CURL* curl_easy_init() { return REAL(curl_easy_init)(); }
void curl_easy_reset(CURL* handle) { REAL(curl_easy_reset)(handle); }
void curl_easy_cleanup(CURL* handle) { REAL(curl_easy_cleanup)(handle); }
CURLcode curl_easy_perform(CURL* handle) { return REAL(curl_easy_perform)(handle); }
const char* curl_easy_strerror(CURLcode code) { return REAL(curl_easy_strerror)(code); }

CURLHcode curl_easy_header(CURL* handle, const char* name, size_t index, unsigned origin, int request,
                           curl_header** header) {
  return REAL(curl_easy_header)(handle, name, index, origin, request, header);
}

// An option's number gives the type of its value. The parentheses keep curl.h's macros of these names away.
CURLcode(curl_easy_setopt)(CURL* handle, CURLoption option, ...) {
  const auto set = REAL(curl_easy_setopt);
  const int type = option - option % CURLOPTTYPE_OBJECTPOINT;
  va_list value;
  va_start(value, option);
  const CURLcode code = type == CURLOPTTYPE_LONG    ? set(handle, option, va_arg(value, long))
                        : type == CURLOPTTYPE_OFF_T ? set(handle, option, va_arg(value, curl_off_t))
                                                    : set(handle, option, va_arg(value, void*));
  va_end(value);
  return code;
}

CURLcode(curl_easy_getinfo)(CURL* handle, CURLINFO info, ...) {
  const auto get = REAL(curl_easy_getinfo);
  va_list result;
  va_start(result, info);
  const CURLcode code = get(handle, info, va_arg(result, void*));
  va_end(result);
  return code;
}

curl_slist* curl_slist_append(curl_slist* list, const char* item) { return REAL(curl_slist_append)(list, item); }
void curl_slist_free_all(curl_slist* list) { REAL(curl_slist_free_all)(list); }

CURLU* curl_url() { return REAL(curl_url)(); }
void curl_url_cleanup(CURLU* url) { REAL(curl_url_cleanup)(url); }

CURLUcode curl_url_get(const CURLU* url, CURLUPart what, char** part, unsigned flags) {
  return REAL(curl_url_get)(url, what, part, flags);
}

CURLUcode curl_url_set(CURLU* url, CURLUPart what, const char* part, unsigned flags) {
  return REAL(curl_url_set)(url, what, part, flags);
}
// NOLINTEND(readability-inconsistent-*, modernize-avoid-variadic-functions, bugprone-branch-clone)
