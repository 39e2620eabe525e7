#pragma once

// A crash, in our code or a library's, costs only the member, rule or package that the thread was working on: its
// subject. Memory cannot be trusted after one, so the program starts again, and that subject then fails with an Error.
// Nothing is lost, because no output is written before all is judged.

#include <array>
#include <cstdint>
#include <string_view>

namespace wheelgate {

// Call it first in `main`. Under a sanitizer it does nothing, so that the sanitizer gives its own report.
void contain_crashes(char** argv);

// Whether this process is such a second start.
bool has_crashed();

enum class Subject : uint64_t { none };

// To hand on to a thread that helps this one.
Subject current_subject();

// Makes `name` the thread's subject while it lives; `salt` tells namesakes apart. Throws an `unsupported` Error if
// that subject has crashed the program.
class Contained {
 public:
  explicit Contained(Subject entered);
  explicit Contained(std::string_view name, uint64_t salt = 0);
  explicit Contained(const std::array<uint8_t, 32>& digest, uint64_t salt = 0);
  Contained(const Contained&) = delete;
  Contained& operator=(const Contained&) = delete;
  ~Contained();

 private:
  Subject outer_;
};

}  // namespace wheelgate
