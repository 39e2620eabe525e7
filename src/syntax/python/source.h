#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "model/python_summary.h"

namespace wheelgate::python {

constexpr std::string_view not_utf8 = "the file is not UTF-8, and declares no other encoding";

// A file's bytes, made ready for the lexer: no byte order mark, "\n" at the end of every line, and NUL bytes after
// the last line, so that the lexer never needs to test for the end before it reads.
class Source {
 public:
  explicit Source(std::string_view bytes);

  std::string_view text() const { return std::string_view(text_).substr(0, text_.size() - padding); }
  bool is_utf8() const { return is_utf8_; }
  // Set if Python cannot decode the file.
  const std::optional<PythonFault>& fault() const { return fault_; }

  // Costs time in proportion to the distance from the previous call.
  uint32_t line_of(const char* place);

 private:
  static constexpr size_t padding = 16;

  void decode(std::string_view encoding, bool has_mark);
  void reject(size_t offset, std::string message);

  std::string text_;
  bool is_utf8_ = true;
  std::optional<PythonFault> fault_;
  size_t counted_ = 0;
  uint32_t line_ = 1;
};

// Whether a name with characters outside ASCII may be an identifier. The test knows the blocks of spaces, punctuation,
// symbols and emoji that get pasted into code, and takes every other character for a letter.
bool may_be_identifier(std::string_view utf8);

}  // namespace wheelgate::python
