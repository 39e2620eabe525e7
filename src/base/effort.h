#pragma once

// A small package can ask for vast work: each of 2,000 modules loads a web of 2,000 libraries. So code whose cost can
// outgrow its input counts steps against the limit `steps`. Unlike a clock, the count is the same on every machine.

#include <cstdint>
#include <functional>

namespace wheelgate {

// The steps that are left for one piece of work, such as judging one package.
class Effort {
 public:
  Effort();

  // Calls `work`, which spends from this on the calling thread. Running out ends `work` at once, past any handler
  // of Error within it, and is thrown from here as a `limit` Error.
  void run(const std::function<void()>& work);

 private:
  uint64_t left_;
};

// A step is about two nanoseconds. Outside Effort::run, steps are free.
void spend(uint64_t steps);

// Calls `work`, whose steps are free.
void without_effort(const std::function<void()>& work);

// For memory that stays in use. The default limit then allows about 250 MB.
inline void spend_on_bytes(uint64_t bytes) { spend(8 * bytes); }

}  // namespace wheelgate
