#include "facts/fact.h"

#include <utility>

#include <algorithm>

namespace wheelgate {
namespace {

std::map<std::string_view, Fact>& registry() {
  static std::map<std::string_view, Fact> facts;
  return facts;
}

}  // namespace

const void* Context::share(const void* key, std::shared_ptr<const void> (*make)(const Context&)) const {
  Shared& slot = results[key];
  if (!slot.result && !slot.error) {
    Lapses earlier = std::exchange(lapses, {});
    try {
      slot.result = make(*this);
    } catch (const Error& error) {
      slot.error = error;
    }
    slot.lapses = std::exchange(lapses, std::move(earlier));
  }
  if (slot.error) throw Error(*slot.error);
  lapses.insert(slot.lapses.begin(), slot.lapses.end());
  return slot.result.get();
}

void Context::for_member(const Member& member, const std::function<void()>& work) const {
  try {
    work();
  } catch (const Error& error) {
    if (error.kind() == ErrorKind::usage) throw;
    spend(5000);
    lapses.try_emplace(member.path, error.what());
  }
}

RegisterFacts::RegisterFacts(std::initializer_list<Fact> facts) {
  for (Fact fact : facts) {
    if (std::ranges::contains(fact.attributes, "harm")) fact.attributes.emplace_back("reason");
    if (!registry().emplace(fact.name, fact).second)
      throw std::logic_error("two facts are named " + std::string(fact.name));
  }
}

const std::map<std::string_view, Fact>& fact_catalogue() { return registry(); }

}  // namespace wheelgate
