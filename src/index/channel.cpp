// CHANNEL/SUBDIR/repodata.json maps each file's name to a copy of its index.json, with its size and hashes, under
// "packages" and "packages.conda", or by suffix and stem under "v3". A channel may patch those copies, and solvers read
// nothing else. The document can be hundreds of megabytes, so it stays in a scratch file: one pass notes where each
// record lies, and only the records of the names that are asked for are parsed.

#include "index/channel.h"

#include <array>

#include "archive/codec.h"
#include "base/text.h"
#include "index/remote.h"
#include "index/url.h"
#include "model/cursor.h"

namespace wheelgate {
namespace {

// With its quotes, and with escapes as they are.
std::string_view take_string(Cursor& cursor) {
  if (cursor.peek() != '"') cursor.expected("a string");
  size_t end = 1;
  while (end < cursor.rest.size() && cursor.rest[end] != '"') end += cursor.rest[end] == '\\' ? 2 : 1;
  if (end >= cursor.rest.size()) malformed("it is cut short");
  return cursor.take(end + 1);
}

// Up to the comma or brace that ends the value.
std::string_view take_value(Cursor& cursor) {
  const std::string_view start = cursor.rest;
  for (size_t depth = 0; depth > 0 || (cursor.peek() != ',' && cursor.peek() != '}');) {
    if (cursor.at_end()) malformed("it is cut short");
    const char c = cursor.peek();
    if (c == '"') {
      take_string(cursor);
      continue;
    }
    if (c == '{' || c == '[') ++depth;
    if (c == '}' || c == ']') --depth;
    cursor.rest.remove_prefix(1);
  }
  return trim(start.substr(0, start.size() - cursor.rest.size()));
}

template <typename Visit>
void for_each_entry(std::string_view table, Visit visit) {
  Cursor cursor{table};
  const auto accept = [&](std::string_view mark) {
    cursor.take_while(is_space);
    const bool is_there = cursor.accept(mark);
    cursor.take_while(is_space);
    return is_there;
  };
  if (table.empty() || table == "null") return;
  if (!accept("{")) cursor.expected("a JSON object");
  while (!accept("}")) {
    const std::string_view key = take_string(cursor);
    if (!accept(":")) cursor.expected("':'");
    visit(key.substr(1, key.size() - 2), take_value(cursor));
    accept(",");
  }
  if (!cursor.at_end()) cursor.expected("nothing more");
}

void expect_known_version(const Tree& version) {
  if (version && version.scalar() != "0" && version.scalar() != "1" && version.scalar() != "2") {
    fail(ErrorKind::unsupported, "repodata of version {:.20} needs a later wheelgate", version.scalar());
  }
}

void unpack(const Source& packed, ScratchFile& document) {
  Chunks chunks = chunks_of(decompress(Codec::zstd, range_reader(packed, 0, packed.size())));
  uint64_t size = 0;
  for (std::string_view chunk = chunks(); !chunk.empty(); chunk = chunks()) {
    size += chunk.size();
    enforce(Limit::repodata_size, size, "the unpacked size");
    document.append(chunk);
  }
}

}  // namespace

std::span<const std::string_view> conda_subdirs() {
  static constexpr std::array<std::string_view, 19> subdirs = {
      "noarch",       "linux-64",  "linux-aarch64", "linux-ppc64le", "linux-s390x", "linux-riscv64",
      "linux-armv7l", "linux-32",  "linux-armv6l",  "linux-ppc64",   "osx-64",      "osx-arm64",
      "win-64",       "win-arm64", "win-32",        "freebsd-64",    "zos-z",       "emscripten-wasm32",
      "wasi-wasm32"};
  return subdirs;
}

std::optional<CondaFileName> parse_conda_file_name(std::string_view file) {
  const std::string_view stem = file.substr(0, file.rfind('-'));
  const size_t dash = stem.rfind('-');
  if (dash == std::string_view::npos || file.contains('/')) return std::nullopt;
  return CondaFileName{stem.substr(0, dash), stem.substr(dash + 1)};
}

std::unique_ptr<Repodata> Repodata::fetch(const HttpClient& http, const std::string& channel, std::string_view subdir) {
  auto repodata = std::make_unique<Repodata>();
  repodata->subdir_ = subdir;
  repodata->url_ = repodata->base_ = text("{}/{}/repodata.json", channel, subdir);
  std::optional<ScratchFile>& document = repodata->document_;
  Download packed =
      download(http, {.url = repodata->url_ + ".zst", .limit = Limit::repodata_size, .may_be_local = true});
  // Some servers answer with a page of their own for any file that they lack.
  if (packed.bytes && trim(read_range(*packed.bytes, 0, 64)).starts_with('<')) packed.bytes.reset();
  if (!packed.bytes) {
    const auto open = [&] {
      document.emplace();
      return [&](std::string_view bytes) { document->append(bytes); };
    };
    const HttpResponse plain = http.get({.url = repodata->url_,
                                         .accept = "application/json",
                                         .limit = Limit::repodata_size,
                                         .may_be_local = true,
                                         .open_sink = open});
    if (plain.is_missing()) return nullptr;
    plain.expect_ok();
  }
  try {
    if (!document) document.emplace();
    if (packed.bytes) unpack(*packed.bytes, *document);
    repodata->find_records();
  } catch (const Error& error) {
    refuse_document(repodata->url_, "a channel's repodata", error);
  }
  return repodata;
}

// Every key is optional, and an empty file is an empty subdir. One with only unknown keys is some server's apology.
void Repodata::find_records() {
  bool is_empty = true;
  bool is_repodata = false;
  for_each_entry(trim(document_->map()), [&](std::string_view key, std::string_view value) {
    is_empty = false;
    is_repodata |=
        key == "info" || key == "v3" || key == "removed" || key == "repodata_version" || key.starts_with("packages");
    if (key == "packages" || key == "packages.conda") add_records(value, "");
    if (key == "v3") {
      for_each_entry(value, [&](std::string_view suffix, std::string_view table) {
        if (suffix == "conda" || suffix == "tar.bz2") add_records(table, suffix);
      });
    }
    if (key == "repodata_version") expect_known_version(parse_json(value));
    if (key == "info") read_info(parse_json(value));
  });
  if (!is_empty && !is_repodata) malformed("it lists no packages");
  document_->release_pages();
}

void Repodata::read_info(const Tree& info) {
  expect_known_version(info["repodata_version"]);
  if (const Tree& base = info["base_url"]; base && !base.string().empty()) {
    base_ = resolve_url(url_, without_final_slashes(base.string()) + '/');
  }
}

void Repodata::add_records(std::string_view table, std::string_view suffix) {
  for_each_entry(table, [&](std::string_view key, std::string_view json) {
    enforce(Limit::path_length, key.size(), "the length of a file's name");
    const auto name = parse_conda_file_name(key);
    if (!name) return;
    std::vector<Record>& records = records_[lower(name->name)];
    size_.add(2 * sizeof(Record) + (records.empty() ? 128 + key.size() : 0));
    records.push_back({key, suffix, json});
  });
}

IndexFile Repodata::file_of(const Record& record) const {
  const Tree fields = parse_json(record.json);
  IndexFile::Conda conda{subdir_, fields["version"].scalar(), fields["build"].scalar(), needs_of(fields)};
  conda.build_number = fields["build_number"] ? fields["build_number"].scalar() : "0";
  conda.flags = fields["flags"].strings();
  for (const auto& [extra, specs] : fields["extra_depends"].entries()) conda.extra_depends[extra] = specs.strings();
  IndexFile file{.file = parse_json(text("\"{}\"", record.key)).string(),
                 .may_be_local = is_file_url(url_),
                 .conda = std::move(conda)};
  if (!record.suffix.empty()) file.file += text(".{}", record.suffix);
  if (!parse_conda_file_name(file.file)) malformed("its name has a folder in it");
  file.url = resolve_url(base_, percent_encode(file.file));
  if (fields["size"] && fields["size"].integer() > 0) file.size = fields["size"].integer();
  for (const char* algorithm : {"sha256", "md5"}) {
    if (fields[algorithm]) file.hashes[algorithm] = lower(fields[algorithm].string());
  }
  return file;
}

std::vector<IndexFile> Repodata::files_of(const std::string& name) const {
  std::vector<IndexFile> files;
  const auto found = records_.find(name);
  if (found == records_.end()) return files;
  ParsedSize size{"the memory that one package's records take"};
  for (const Record& record : found->second) {
    try {
      const Needs& needs = files.emplace_back(file_of(record)).conda->needs;
      size.add(2 * sizeof(IndexFile) + base_.size() + record.json.size() +
               64 * (needs.requirements.size() + needs.constraints.size()));
    } catch (const Error& error) {
      refuse_document(url_, text("a valid record of {}", record.key), error);
    }
  }
  return files;
}

}  // namespace wheelgate
