#pragma once

#include <atomic>
#include <string>
#include <string_view>
#include <vector>

#include "model/secret.h"
#include "secrets/table.h"

namespace wheelgate {

// Searches one file for credentials as its bytes stream by, in memory that does not grow with the file.
class SecretSearch {
 public:
  // `path` chooses the kinds that belong to particular files. `count` is shared by all searches of one input, and is
  // held to the limit `secrets`. The first bytes fed should be the file's first thousands, if it has as many.
  SecretSearch(const SecretTable& table, std::string_view path, std::atomic<uint64_t>& count);

  // These three throw a `limit` Error.
  void feed(std::string_view bytes);
  // The next bytes are those at `offset`, which lies ahead.
  void skip_to(uint64_t offset);
  std::vector<Secret> finish();

  // The same for a text that is at hand whole.
  static std::vector<Secret> in_text(const SecretTable& table, std::string_view path, std::string_view text,
                                     std::atomic<uint64_t>& count);

 private:
  enum class Encoding { unknown, text, utf16_little, utf16_big, data };

  void append_utf16(std::string_view bytes);
  void search_up_to(size_t end);

  const SecretTable& table_;
  std::vector<const SecretKind*> file_kinds_;
  std::atomic<uint64_t>& count_;
  Encoding encoding_ = Encoding::unknown;
  std::string half_unit_;  // of UTF-16

  std::string buffer_;
  uint64_t offset_ = 0;  // of the buffer in the file
  uint64_t line_ = 1;    // at the buffer's start
  size_t searched_ = 0;  // of the buffer
  std::vector<Secret> secrets_;
};

}  // namespace wheelgate
