#include "base/effort.h"

#include <exception>
#include <utility>

#include "base/limits.h"

namespace wheelgate {
namespace {

// Not an Error, so that code which passes over invalid input cannot pass over this.
struct Exhausted : std::exception {};

thread_local uint64_t* steps_left = nullptr;

}  // namespace

Effort::Effort() : left_(value_of(Limit::steps)) {}

void Effort::run(const std::function<void()>& work) {
  if (steps_left == &left_) return work();
  struct Scope {
    uint64_t* outer;
    ~Scope() { steps_left = outer; }
  };
  try {
    const Scope scope{std::exchange(steps_left, &left_)};
    work();
  } catch (const Exhausted&) {
    exceed(Limit::steps, "the work that the rules take");
  }
}

void spend(uint64_t steps) {
  if (steps_left == nullptr) return;
  if (steps > *steps_left) {
    *steps_left = 0;
    throw Exhausted();
  }
  *steps_left -= steps;
}

}  // namespace wheelgate
