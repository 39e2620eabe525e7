#include "index/curl/module.h"

extern "C" const wheelgate::CurlModule* wheelgate_curl_module() {
  static const wheelgate::CurlModule module{
      .global_init = curl_global_init,
      .free = curl_free,
      .easy_init = curl_easy_init,
      .easy_cleanup = curl_easy_cleanup,
      .easy_reset = curl_easy_reset,
      .easy_setopt = curl_easy_setopt,
      .easy_perform = curl_easy_perform,
      .easy_getinfo = curl_easy_getinfo,
      .easy_header = curl_easy_header,
      .easy_strerror = curl_easy_strerror,
      .slist_append = curl_slist_append,
      .slist_free_all = curl_slist_free_all,
      .url = curl_url,
      .url_cleanup = curl_url_cleanup,
      .url_set = curl_url_set,
      .url_get = curl_url_get,
  };
  return &module;
}
