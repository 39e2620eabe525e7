// wheelgate-fuzz --target=NAME FILE...: gives each file to one target. With no arguments it lists the targets.
// In a build with AddressSanitizer this is a libFuzzer program, and takes its options and folders as well.

#include "target.h"

#include <cstdint>
#include <cstdio>
#include <cstdlib>

#include "base/files.h"

namespace wheelgate::fuzz {
namespace {

Target chosen = nullptr;

void choose(std::string_view option) {
  for (const auto& [name, target] : targets()) {
    if (option == "--target=" + name) chosen = target;
  }
  if (chosen != nullptr) return;
  for (const auto& [name, target] : targets()) std::puts(name.c_str());
  std::exit(option.empty() ? 0 : 2);
}

}  // namespace

std::map<std::string, Target, std::less<>>& targets() {
  static std::map<std::string, Target, std::less<>> all;
  return all;
}

void law(bool holds, std::source_location where) {
  if (holds) return;
  std::fprintf(stderr, "%s:%u: the law is broken\n", where.file_name(), where.line());
  std::abort();
}

std::string_view take_until(std::string_view& rest, std::string_view separator) {
  const std::string_view part = rest.substr(0, rest.find(separator));
  rest.remove_prefix(std::min(part.size() + separator.size(), rest.size()));
  return part;
}

}  // namespace wheelgate::fuzz

// NOLINTBEGIN(readability-identifier-naming): the names that libFuzzer calls
extern "C" int LLVMFuzzerInitialize(int* count, char*** words) {
  wheelgate::fuzz::choose(*count > 1 ? (*words)[1] : "");
  return 0;
}

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  wheelgate::fuzz::succeeds([&] { wheelgate::fuzz::chosen({reinterpret_cast<const char*>(data), size}); });
  return 0;
}
// NOLINTEND(readability-identifier-naming)

#ifndef WHEELGATE_LIBFUZZER
int main(int argc, char** argv) {  // NOLINT(bugprone-exception-escape): one that escapes is a finding
  LLVMFuzzerInitialize(&argc, &argv);
  for (int i = 2; i < argc; ++i) {
    std::fprintf(stderr, "Running: %s\n", argv[i]);
    const std::string input = wheelgate::read_file(argv[i]);
    LLVMFuzzerTestOneInput(reinterpret_cast<const uint8_t*>(input.data()), input.size());
  }
}
#endif
