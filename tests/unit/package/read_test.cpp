#include "package/read.h"

#include <cstdio>
#include <filesystem>
#include <functional>
#include <string>

#include <doctest/doctest.h>
#include <fcntl.h>
#include <unistd.h>

#include "base/text.h"
#include "platform/host.h"

using namespace wheelgate;

namespace {

// One file of `size` bytes, in the oldest dialect of tar.
std::string tar_of(size_t size) {
  std::string header(512, '\0');
  header.replace(0, 1, "a").replace(124, 11, text("{:011o}", size)).replace(148, 8, 8, ' ');
  unsigned sum = 0;
  for (const unsigned char c : header) sum += c;
  return header.replace(148, 6, text("{:06o}", sum)) + std::string(size, 'x') + std::string(1024, '\0');
}

// Reads a tar, to which `meddle` is applied after the first bytes. Returns the kind of Error, if any.
std::optional<ErrorKind> read_while(const std::function<void(const std::string&)>& meddle) {
  const std::string path = std::filesystem::temp_directory_path() / text("wheelgate-{}.tar", getpid());
  write_file(path, tar_of(4 << 20));
  bool is_first = true;
  const auto on_progress = [&](uint64_t /*bytes*/) {
    if (std::exchange(is_first, false)) meddle(path);
  };
  std::optional<ErrorKind> kind;
  try {
    read_package(path, {}, {.on_progress = on_progress});
  } catch (const Error& error) {
    kind = error.kind();
  }
  std::filesystem::remove(path);
  return kind;
}

void overwrite(const std::string& path, off_t offset) {
  // The file system's clock moves in steps of some milliseconds.
  usleep(20'000);
  const int descriptor = open(path.c_str(), O_WRONLY | O_CLOEXEC);
  CHECK(pwrite(descriptor, "y", 1, offset) == 1);
  close(descriptor);
}

}  // namespace

TEST_CASE("an input that changes while it is read is neither sound nor damaged") {
  CHECK(read_while([](const std::string&) {}) == std::nullopt);
  CHECK(read_while([](const std::string& path) { overwrite(path, 600); }) == ErrorKind::io);
  CHECK(read_while([](const std::string& path) { overwrite(path, (4 << 20) + 512); }) == ErrorKind::io);
  CHECK(read_while([](const std::string& path) { std::filesystem::resize_file(path, 1000); }) == ErrorKind::io);
  CHECK(read_while([](const std::string& path) { write_file(path, tar_of(4 << 20)); }) == ErrorKind::io);
}
