#pragma once

#include <cstdint>
#include <deque>
#include <string>
#include <string_view>
#include <vector>

#include "base/bytes.h"
#include "binary/budget.h"
#include "model/binary.h"

namespace wheelgate {

// Stores the text that a binary's symbols point into, for as long as `binary` and its copies live.
class Names {
 public:
  Names(Binary& binary, Budget& budget);

  std::string_view keep(std::string_view name);
  // Keeps the symbol's name, and adds it to `list`. Its version and library have been kept already.
  Symbol& add(std::vector<Symbol>& list, Symbol symbol);

 private:
  Budget& budget_;
  std::deque<std::string>* blocks_;
  uint64_t total_ = 0;
};

// Strings that end in NUL, found by offset. They may overlap, so reading the table many times over is charged for.
class StringTable {
 public:
  StringTable(Bytes bytes, Budget& budget) : bytes_(bytes), budget_(budget) {}

  std::string_view at(uint64_t offset);

 private:
  Bytes bytes_;
  Budget& budget_;
  uint64_t read_ = 0;
};

// Throws a `limit` Error for a table of more entries than there may be symbols.
void check_count(uint64_t count, std::string_view of_what);

}  // namespace wheelgate
