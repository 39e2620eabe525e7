#pragma once

#include "knowledge/knowledge.h"
#include "model/package.h"

namespace wheelgate {

// All that is worked out about one package beyond what the scan saw. Each question has one function in this folder or
// in loader/, which computes its answer when it is first asked and keeps it here. An analysis belongs to one thread.
class Analysis {
 public:
  Analysis(const Package& analysed, const Knowledge& tables) : package(analysed), knowledge(tables) {}

  const Package& package;
  const Knowledge& knowledge;
  std::span<const Package* const> alongside;   // --with, and the other inputs that it requires
  std::span<const Package* const> neighbours;  // those of `alongside` that can bear on loading and importing
  std::span<const std::string> inputs;         // the file names of all the packages that are audited together
  std::span<const std::string> targets;        // --target, or `targets` in the rule file

  template <typename Table>
  const Table& table() const {
    return knowledge.get<Table>();
  }

  // The analysis of this package or of one alongside it.
  const Analysis& of(const Package& other) const;

  // The result of `compute(*this)`, which runs only once. Each caller gets its Error and its unread members as well.
  template <auto compute>
  const auto& shared(this const auto& self) {
    using Result = decltype(compute(self));
    const auto make = [&self] { return std::make_shared<const Result>(compute(self)); };
    return *static_cast<const Result*>(static_cast<const Analysis&>(self).share(&key_of<compute>, make));
  }

  // Calls `work`. An Error in it costs only that member, which is added to `unread_members`.
  void for_member(const Member& member, const std::function<void()>& work) const;

  // The members that the current fact needs and could not work out, each with the cause. Its rules cannot pass.
  using UnreadMembers = std::map<std::string, std::string>;
  mutable UnreadMembers unread_members;

 private:
  template <auto compute>
  static constexpr char key_of = 0;

  struct Answer {
    std::shared_ptr<const void> result;
    std::optional<Error> error;
    UnreadMembers unread_members;
  };

  const void* share(const void* key, const std::function<std::shared_ptr<const void>()>& make) const;

  mutable std::map<const void*, Answer> answers_;
  mutable std::map<const Package*, std::unique_ptr<Analysis>> others_;
};

}  // namespace wheelgate
