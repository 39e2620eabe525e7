#include "analysis/analysis.h"

#include <utility>

namespace wheelgate {

const void* Analysis::share(const void* key, const std::function<std::shared_ptr<const void>()>& make) const {
  Answer& slot = answers_[key];
  if (!slot.result && !slot.error) {
    UnreadMembers earlier = std::exchange(unread_members, {});
    try {
      slot.result = make();
    } catch (const Error& error) {
      slot.error = error;
    }
    slot.unread_members = std::exchange(unread_members, std::move(earlier));
  }
  if (slot.error) throw Error(*slot.error);
  unread_members.insert(slot.unread_members.begin(), slot.unread_members.end());
  return slot.result.get();
}

void Analysis::for_member(const Member& member, const std::function<void()>& work) const {
  try {
    work();
  } catch (const Error& error) {
    if (error.kind() == ErrorKind::usage) throw;
    unread_members.try_emplace(member.path, error.what());
  }
}

const Analysis& Analysis::of(const Package& other) const {
  if (&other == &package) return *this;
  std::unique_ptr<Analysis>& analysis = others_[&other];
  if (!analysis) analysis = std::make_unique<Analysis>(other, knowledge);
  return *analysis;
}

}  // namespace wheelgate
