#pragma once

// Sound containers around an input, so that changes to it get past the checksums.

#include <cstdint>
#include <initializer_list>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "archive/source.h"
#include "target.h"

namespace wheelgate::fuzz {

// Little-endian.
template <typename T>
void append_numbers(std::string& out, std::initializer_list<uint64_t> numbers) {
  for (const uint64_t number : numbers) {
    for (size_t i = 0; i < sizeof(T); ++i) out += static_cast<char>(number >> (8 * i));
  }
}

// Paths and contents.
using Files = std::vector<std::pair<std::string_view, std::string_view>>;

std::string zip_of(const Files& files);
// "PATH -> TARGET" is a symbolic link.
std::string tar_of(const Files& files);

}  // namespace wheelgate::fuzz
