// What an index or a channel sends. The linker routes HttpClient::get here, so that no request is made.

#include "index/channel.h"
#include "index/simple.h"
#include "target.h"

namespace wheelgate::fuzz {
namespace {

std::string_view page;
std::string_view page_type;

// A type, a line break, and the page.
void pages(std::string_view input) {
  static const HttpClient http({});
  const std::string index = "http://index.invalid/simple";
  page_type = take_until(input);
  page = input;
  if (page_type == "repodata") {
    for (const IndexFile& file : Repodata::fetch(http, index, "noarch")->files_of("demo")) law(file.conda.has_value());
  } else if (page_type == "release") {
    fetch_release_document(http, index, "demo", "1.0");
  } else {
    for (const IndexFile& file : fetch_project(http, index, "demo")) law(!file.file.contains('/'));
  }
}

const Register targets_of_pages("pages", pages);

}  // namespace

HttpResponse real_get(const HttpClient*, const HttpRequest&) asm("__real_" HTTP_GET_SYMBOL);
HttpResponse fake_get(const HttpClient*, const HttpRequest& request) asm("__wrap_" HTTP_GET_SYMBOL);

// If the function's name changes, linking fails here. The target would otherwise use the network.
[[gnu::used]] const auto wrapped = real_get;

HttpResponse fake_get(const HttpClient* /*client*/, const HttpRequest& request) {
  if (request.url.ends_with(".zst")) return {.status = 404, .url = request.url};
  if (request.open_sink) request.open_sink()(page);
  return {.status = 200, .url = request.url, .content_type = std::string(page_type), .body = std::string(page)};
}

}  // namespace wheelgate::fuzz
