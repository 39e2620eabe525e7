#include "base/files.h"

#include <array>
#include <cerrno>
#include <cstdio>
#include <filesystem>
#include <memory>

#include "base/error.h"
#include "base/limits.h"

namespace wheelgate {

using File = std::unique_ptr<FILE, decltype([](FILE* file) { std::fclose(file); })>;

std::string read_file(const std::string& path) {
  const File file(std::fopen(path.c_str(), "rb"));
  const std::string subject = "the size of " + path;
  std::string content;
  std::array<char, 1 << 16> block{};
  while (file && std::feof(file.get()) == 0 && std::ferror(file.get()) == 0) {
    const size_t count = std::fread(block.data(), 1, block.size(), file.get());
    enforce(Limit::parsed_size, content.size() + count, subject);
    content.append(block.data(), count);
  }
  if (!file || std::ferror(file.get()) != 0)
    fail(ErrorKind::io, "cannot read {}: {}", path, std::generic_category().message(errno));
  return content;
}

bool file_starts_with(const std::string& path, std::string_view prefix) {
  std::error_code ignored;
  const File file(std::filesystem::is_regular_file(path, ignored) ? std::fopen(path.c_str(), "rb") : nullptr);
  std::string head(prefix.size(), '\0');
  return file && std::fread(head.data(), 1, head.size(), file.get()) == head.size() && head == prefix;
}

}  // namespace wheelgate
