#include "facts/fact.h"

namespace wheelgate {
namespace {

std::map<std::string_view, Fact>& registry() {
  static std::map<std::string_view, Fact> facts;
  return facts;
}

}  // namespace

RegisterFacts::RegisterFacts(std::initializer_list<Fact> facts) {
  for (const Fact& fact : facts) {
    if (!registry().emplace(fact.name, fact).second)
      throw std::logic_error("two facts are named " + std::string(fact.name));
  }
}

const std::map<std::string_view, Fact>& fact_catalogue() { return registry(); }

}  // namespace wheelgate
