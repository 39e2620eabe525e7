#pragma once

#include <cstdint>
#include <deque>
#include <string>
#include <string_view>
#include <vector>

#include "base/bytes.h"
#include "model/binary.h"

namespace wheelgate {

// Owns the text that a binary's symbols point into. Throws a `limit` Error when there is too much of it.
class Names {
 public:
  // A new store, which lives as long as `binary` and its copies.
  static Names& of(Binary& binary);

  std::string_view keep(std::string_view name);

 private:
  std::deque<std::string> blocks_;
  uint64_t total_ = 0;
};

// Strings that end in NUL, found by offset. They may overlap, so a small table can spell out a vast amount of text:
// reading it many times over throws a `limit` Error.
class StringTable {
 public:
  explicit StringTable(Bytes bytes = {});

  std::string_view at(uint64_t offset);

 private:
  Bytes bytes_;
  uint64_t budget_;
};

// Throws a `limit` Error for a table of more symbols than memory should hold.
void check_symbol_count(uint64_t count);

}  // namespace wheelgate
