// Indexes, channels and files on this machine, answered as a static server would answer them.

#include <filesystem>
#include <set>

#include "archive/stream.h"
#include "base/error.h"
#include "base/files.h"
#include "base/text.h"
#include "index/http.h"
#include "index/url.h"
#include "platform/host.h"

namespace wheelgate {
namespace {

namespace fs = std::filesystem;

std::string page_of(const fs::path& folder) {
  if (fs::exists(folder / "index.html")) return read_file((folder / "index.html").generic_string());
  std::set<std::string> links;
  for (const fs::directory_entry& entry : fs::directory_iterator(folder)) {
    links.insert(text("<a href=\"{}\"></a>", percent_encode(entry.path().filename().string())));
  }
  return join(std::vector(links.begin(), links.end()), "\n");
}

void read_into(HttpResponse& response, const FileSource& file, const HttpRequest& request) {
  if (const auto& range = request.range) {
    response.status = 206;
    response.body = read_range(file, range->offset, range->length);
    response.content_range = text("bytes {}-{}/{}", range->offset, range->offset + range->length - 1, file.size());
    return;
  }
  enforce(request.limit, file.size(), "the size");
  if (!request.open_sink) {
    response.body = read_range(file, 0, file.size());
    return;
  }
  const auto sink = request.open_sink();
  Chunks chunks = chunks_of(range_reader(file, 0, file.size()));
  for (std::string_view chunk = chunks(); !chunk.empty(); chunk = chunks()) sink(chunk);
}

}  // namespace

HttpResponse get_local(const HttpRequest& request) {
  const std::string path = path_of(request.url);
  HttpResponse response{.status = 200, .url = request.url, .content_type = "text/html"};
  try {
    if (!fs::exists(path)) {
      response.status = 404;
    } else if (fs::is_directory(path) && !request.open_sink) {
      response.url = without_final_slashes(request.url) + '/';
      response.body = page_of(path);
    } else {
      read_into(response, FileSource(path), request);
    }
  } catch (const fs::filesystem_error& error) {
    fail(ErrorKind::io, "{}: {}", path, cause_of(error.code()));
  } catch (const Error& error) {
    fail(error.kind(), "{}: {}", path, error.what());
  }
  return response;
}

}  // namespace wheelgate
