#include "secrets/search.h"

#include <algorithm>
#include <span>
#include <utility>

#include "base/hash.h"
#include "base/limits.h"
#include "secrets/finder.h"

namespace wheelgate {
namespace {

// Small enough to stay in the cache.
constexpr size_t block_size = 256 << 10;

}  // namespace

SecretSearch::SecretSearch(const SecretTable& table, std::string_view path, std::atomic<uint64_t>& count)
    : table_(table), file_kinds_(table.kinds_for(path)), count_(count) {}

void SecretSearch::feed(std::string_view bytes) {
  if (encoding_ == Encoding::unknown) {
    // Windows PowerShell writes UTF-16, with a byte order mark, wherever output is redirected to a file.
    encoding_ = bytes.starts_with("\xFF\xFE")          ? Encoding::utf16_little
                : bytes.starts_with("\xFE\xFF")        ? Encoding::utf16_big
                : bytes.substr(0, 8000).contains('\0') ? Encoding::data
                                                       : Encoding::text;
    if (encoding_ == Encoding::utf16_little || encoding_ == Encoding::utf16_big) bytes.remove_prefix(2);
  }
  while (!bytes.empty()) {
    const std::string_view block = bytes.substr(0, block_size);
    bytes.remove_prefix(block.size());
    if (encoding_ == Encoding::text || encoding_ == Encoding::data) {
      buffer_ += block;
    } else {
      append_utf16(block);
    }
    if (buffer_.size() < block_size) continue;
    search_up_to(buffer_.size() - secret_reach);
    const size_t done = searched_ - secret_lead;
    if (encoding_ != Encoding::data) line_ += std::count(buffer_.data(), buffer_.data() + done, '\n');
    buffer_.erase(0, done);
    offset_ += done;
    searched_ -= done;
  }
}

// Credentials are ASCII, so any other character only has to keep its place.
void SecretSearch::append_utf16(std::string_view bytes) {
  const std::string units = std::exchange(half_unit_, {}).append(bytes);
  const size_t low = encoding_ == Encoding::utf16_little ? 0 : 1;
  for (size_t at = 0; at + 1 < units.size(); at += 2) buffer_ += units[at + 1 - low] == '\0' ? units[at + low] : '?';
  if (units.size() % 2 == 1) half_unit_ = units.back();
}

void SecretSearch::skip_to(uint64_t offset) {
  search_up_to(buffer_.size());
  buffer_.clear();
  offset_ = offset;
  searched_ = 0;
}

std::vector<Secret> SecretSearch::finish() {
  search_up_to(buffer_.size());
  return std::move(secrets_);
}

std::vector<Secret> SecretSearch::in_text(const SecretTable& table, std::string_view path, std::string_view text,
                                          std::atomic<uint64_t>& count) {
  SecretSearch search(table, path, count);
  search.feed(text);
  return search.finish();
}

void SecretSearch::search_up_to(size_t end) {
  const size_t first = secrets_.size();
  const bool is_data = encoding_ == Encoding::data;
  const auto found = [&](const SecretMatch& match) {
    if (!match.is_real) return;
    enforce(Limit::secrets, ++count_, "the number of credentials");
    const SecretKind* kind = table_.find(match.kind);
    secrets_.push_back({.kind = std::string(match.kind),
                        .offset = offset_ + match.start,
                        .sha256 = sha256(match.kind == private_key_kind ? base64_in(match.secret) : match.secret),
                        .is_certain = kind == nullptr || kind->is_certain,
                        .is_spared_in_tests = kind == nullptr || kind->is_spared_in_tests,
                        .is_encrypted = match.is_encrypted,
                        .is_called_example = match.is_called_example,
                        .is_called_test = match.is_called_test});
  };
  SecretFinder{table_, file_kinds_, is_data, found}.search(buffer_, std::exchange(searched_, end), end);

  const std::span added = std::span(secrets_).subspan(first);
  std::ranges::stable_sort(added, {}, &Secret::offset);
  if (is_data) return;
  const char* counted = buffer_.data();
  uint64_t line = line_;
  for (Secret& secret : added) {
    const char* start = buffer_.data() + (secret.offset - offset_);
    line += std::count(counted, start, '\n');
    secret.line = line;
    counted = start;
  }
}

}  // namespace wheelgate
