#pragma once

// The tables of a binary can overlap and share their entries, so a small file can spell out a vast amount, and a
// package can hold many such files. This keeps the memory and the work of a whole package within `binary-tables`.

#include <atomic>
#include <cstdint>

namespace wheelgate {

// What the binaries of one package have taken.
struct PackageBudget {
  std::atomic<uint64_t> held = 0;
  std::atomic<uint64_t> overdrawn = 0;
};

// One file's account. Work in proportion to its size is free, so a sound file is read whatever the others have asked
// for. Threads may share it.
class Budget {
 public:
  Budget(PackageBudget& package_budget, uint64_t file_size);
  Budget(const Budget&) = delete;
  Budget& operator=(const Budget&) = delete;
  // Gives the memory back, unless it was committed.
  ~Budget();
  void commit() { held_ = 0; }

  // Each throws a `limit` Error. Work is counted as the bytes that could be copied in that time; to hold is work too.
  void spend(uint64_t work);
  void hold(uint64_t bytes);

 private:
  PackageBudget& package_budget_;
  uint64_t free_work_;
  std::atomic<uint64_t> spent_ = 0;
  std::atomic<uint64_t> held_ = 0;
};

// About what a symbol, a library or a section takes besides its name.
constexpr uint64_t entry_cost = 64;

}  // namespace wheelgate
