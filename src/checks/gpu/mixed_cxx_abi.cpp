#include <algorithm>

#include "analysis/cxx_interfaces.h"
#include "analysis/demangling.h"
#include "analysis/roles.h"
#include "base/effort.h"
#include "facts/applicability.h"
#include "loader/linkage.h"

namespace wheelgate {
namespace {

// Those that keep to one ABI, by ABI.
using Sides = std::array<std::vector<const CxxInterface*>, 2>;

Sides sides_of(const Context& context) {
  Sides sides;
  for (const CxxInterface& interface : cxx_interfaces_of(context)) {
    const std::optional<size_t> abi = interface.abi();
    if (abi && !is_exempt(context, *interface.member)) sides.at(*abi).push_back(&interface);
  }
  return sides;
}

bool is_vendored(const CxxInterface& interface) {
  static const Pattern copied(R"(re:\.libs/|-[0-9a-f]{8}[^/]*\.so[^/]*$)");
  return copied.matches(interface.member->path);
}

// Whether `caller` links `callee` and the two have a namespace in common, so that they mean the same functions.
bool calls(const Context& context, const CxxInterface& caller, const CxxInterface& callee) {
  const std::span<const Linked> linked = linked_by(context, caller.member->binaries.front());
  spend(10 + 2 * linked.size());
  const auto is_shared = [&](std::string_view scope) {
    spend(50);
    return callee.uses.at(*callee.abi()).scopes.contains(scope);
  };
  return std::ranges::contains(linked, callee.member, &Linked::member) &&
         std::ranges::any_of(caller.uses.at(*caller.abi()).scopes, is_shared);
}

// A file that sets both chooses at configure time, and so states nothing.
std::optional<Value> stated_abi(const Context& context) {
  const std::vector<Value> stated = context.read(context.package, "stated-cxx-abi");
  const auto differs = [&](const Value& value) { return value.text != stated.front().text; };
  return stated.empty() || std::ranges::any_of(stated, differs) ? std::nullopt : std::optional(stated.front());
}

size_t usual_abi(const Sides& sides) {
  std::array<uint64_t, 2> weights{};
  for (size_t abi = 0; abi < sides.size(); ++abi) {
    for (const CxxInterface* one : sides[abi]) weights[abi] += is_vendored(*one) ? 0 : one->uses[abi].count;
  }
  return weights[0] > weights[1] ? 0 : 1;
}

void mixed_abis(const Context& context, Sink& sink) {
  const Sides sides = sides_of(context);
  const std::optional<Value> stated = stated_abi(context);
  const size_t expected = stated ? (stated->text == "0" ? 0 : 1) : usual_abi(sides);
  const std::vector<const CxxInterface*>& right = sides.at(expected);
  const auto own = std::ranges::find_if(right, [](const CxxInterface* one) { return !is_vendored(*one); });
  for (const CxxInterface* odd : sides.at(1 - expected)) {
    const auto partner = std::ranges::find_if(
        right, [&](const CxxInterface* one) { return calls(context, *one, *odd) || calls(context, *odd, *one); });
    const bool is_linked = partner != right.end();
    if (!is_linked && (is_vendored(*odd) || (!stated && own == right.end()))) continue;
    const std::string witness =
        stated && !is_linked ? stated->file + " states" : (*(is_linked ? partner : own))->member->path + " has";
    sink.add({.text = text("_GLIBCXX_USE_CXX11_ABI={}", 1 - expected),
              .file = odd->member->path,
              .mitigation = only_if(!is_linked && !stated, Mitigation::not_linked),
              .detail = text("but {} {}{}", witness, expected, is_linked ? ", and the two are linked" : ""),
              .notes = {"as in " + demangle_or_keep(odd->uses.at(1 - expected).example, demangling_budget(context))}});
  }
}

std::optional<SkipReason> unless_cxx_interface(const Context& context) {
  if (std::optional<SkipReason> skip_reason = unless_one_project(context)) return skip_reason;
  if (cxx_interfaces_of(context).empty()) return not_applicable("no libstdc++ string in a library's interface");
  return std::nullopt;
}

const RegisterFacts mixed_cxx_abi_facts{
    {.name = "mixed-cxx-abi",
     .summary = "The libstdc++ ABI of each library that differs from what the package's CMake files state, or else "
                "from its other libraries. `harm` is certain if it is stated or the two are linked, else possible.",
     .attributes = {"harm"},
     .reads = Reads::binaries,
     .uses = {"stated-cxx-abi"},
     .skip = unless_cxx_interface,
     .of_package = mixed_abis},
};

}  // namespace

}  // namespace wheelgate
