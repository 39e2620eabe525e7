#include "base/effort.h"

#include <algorithm>
#include <exception>
#include <utility>

#include "base/limits.h"

namespace wheelgate {
namespace {

// Not an Error, so that code which passes over invalid input cannot pass over this.
struct Exhausted : std::exception {};

// Each run may take one part in this many of the limit, so that one costly rule does not cost the cheap ones after it.
// Work therefore goes on after an Exhausted, which must not leave a cache half filled.
constexpr uint64_t reserve_share = 100;

thread_local uint64_t* steps_left = nullptr;

void spend_from(uint64_t* steps, const std::function<void()>& work) {
  struct Scope {
    uint64_t* outer;
    ~Scope() { steps_left = outer; }
  };
  const Scope scope{std::exchange(steps_left, steps)};
  work();
}

}  // namespace

Effort::Effort() : left_(value_of(Limit::steps)) {}

void Effort::run(const std::function<void()>& work) {
  if (steps_left == &left_) return work();
  left_ = std::max(left_, value_of(Limit::steps) / reserve_share);

  try {
    spend_from(&left_, work);
  } catch (const Exhausted&) {
    exceed(Limit::steps, "the work that the rules take");
  }
}

void without_effort(const std::function<void()>& work) { spend_from(nullptr, work); }

void spend(uint64_t steps) {
  if (steps_left == nullptr) return;
  if (steps > *steps_left) {
    *steps_left = 0;
    throw Exhausted();
  }
  *steps_left -= steps;
}

}  // namespace wheelgate
