#pragma once

// The part of std::move_only_function that the program uses. libc++ does not have that class.

#include <concepts>
#include <cstddef>
#include <memory>
#include <type_traits>
#include <utility>

namespace wheelgate {

template <typename Signature>
class MoveOnlyFunction;

template <typename Result, typename... Arguments>
class MoveOnlyFunction<Result(Arguments...)> {
 public:
  MoveOnlyFunction(std::nullptr_t = nullptr) {}
  template <typename Callable>
    requires(!std::same_as<Callable, MoveOnlyFunction> && std::is_invocable_r_v<Result, Callable&, Arguments...>)
  MoveOnlyFunction(Callable callable)
      : held_(new Callable(std::move(callable)), [](void* held) { delete static_cast<Callable*>(held); }),
        call_([](void* held, Arguments... arguments) -> Result {
          return (*static_cast<Callable*>(held))(arguments...);
        }) {}

  explicit operator bool() const { return held_ != nullptr; }
  Result operator()(Arguments... arguments) { return call_(held_.get(), arguments...); }

 private:
  std::unique_ptr<void, void (*)(void*)> held_{nullptr, nullptr};
  Result (*call_)(void*, Arguments...) = nullptr;
};

}  // namespace wheelgate
