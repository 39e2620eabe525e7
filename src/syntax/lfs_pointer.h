#pragma once

#include <string_view>

namespace wheelgate {

// Whether a file of this size, which starts like this, is the text that Git LFS leaves in place of a file that it has
// not fetched. Its specification holds a pointer to less than 1024 bytes.
inline bool is_lfs_pointer(std::string_view start, size_t size) {
  return size < 1024 && start.starts_with("version https://git-lfs.github.com/spec/") &&
         start.contains("\noid sha256:");
}

}  // namespace wheelgate
