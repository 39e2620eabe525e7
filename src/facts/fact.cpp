#include "facts/fact.h"

#include <algorithm>

namespace wheelgate {
namespace {

std::map<std::string_view, Fact>& registry() {
  static std::map<std::string_view, Fact> facts;
  return facts;
}

}  // namespace

RegisterFacts::RegisterFacts(std::initializer_list<Fact> facts) {
  for (Fact fact : facts) {
    if (std::ranges::contains(fact.attributes, "harm")) fact.attributes.emplace_back("reason");
    if (!registry().emplace(fact.name, fact).second)
      throw std::logic_error("two facts are named " + std::string(fact.name));
  }
}

const std::map<std::string_view, Fact>& fact_catalogue() { return registry(); }

}  // namespace wheelgate
