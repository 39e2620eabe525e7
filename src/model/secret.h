#pragma once

#include <array>
#include <cstdint>
#include <string>

namespace wheelgate {

// A credential that the scan found in a member. The credential itself is not kept.
struct Secret {
  std::string kind;   // "private-key", or a row of the table `secrets`
  std::string entry;  // the file that holds it, if the member is an archive
  uint64_t line = 0;  // 0 where the file is not text
  uint64_t offset = 0;
  std::array<uint8_t, 32> sha256{};
  bool is_certain = true;  // these two as its row says
  bool is_spared_in_tests = true;
  bool is_in_name = false;  // it is in the member's path or link target, and not in its content
  bool is_encrypted = false;
  bool is_called_example = false;  // these two by the words just before it
  bool is_called_test = false;
};

}  // namespace wheelgate
