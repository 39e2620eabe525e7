// libstdc++ has two std::string and std::list, chosen by _GLIBCXX_USE_CXX11_ABI, and mangles them differently. Only
// the names by which libraries call each other matter: one with a C interface may use either inside, and toolsets
// put some of std's own new symbols into old builds.

#include <algorithm>
#include <set>

#include "base/text.h"
#include "facts/binaries.h"
#include "facts/binary_role.h"
#include "facts/contents.h"

namespace wheelgate {
namespace {

// The first name in a mangled function or variable: its outermost namespace or class, or itself. Empty for std,
// which is abbreviated, and for special names such as vtables.
std::string_view scope_of(std::string_view raw) {
  if (!raw.starts_with("_Z")) return {};
  raw.remove_prefix(std::min(raw.find_first_not_of("NKVRO", 2), raw.size()));
  const size_t digits = std::ranges::find_if_not(raw, is_digit) - raw.begin();
  return raw.substr(digits, parse_number(raw.substr(0, digits)).value_or(0));
}

// As _GLIBCXX_USE_CXX11_ABI has it.
std::optional<size_t> abi_of(const Context& context, std::string_view raw) {
  if (raw.contains("cxx11") && (raw.contains("St7__cxx11") || raw.contains("B5cxx11"))) return 1;
  if (!raw.contains("Ss") && !raw.contains("St4listI")) return std::nullopt;
  const std::string spelling = demangle(raw, demangling_budget(context));
  spend(200 + 2 * spelling.size());
  return spelling.contains("std::basic_string<") || spelling.contains("std::list<") ? std::optional(0) : std::nullopt;
}

struct Interface {
  struct Use {
    uint64_t count = 0;
    std::string_view example;
    std::set<std::string_view> scopes;
  };
  const Member* member = nullptr;
  std::array<Use, 2> uses;

  // A library with a fair share of both serves both on purpose.
  std::optional<size_t> abi() const {
    constexpr uint64_t stray_ratio = 10;
    if (uses[0].count > stray_ratio * uses[1].count) return 0;
    return uses[1].count > stray_ratio * uses[0].count ? std::optional(1) : std::nullopt;
  }
};

void add_uses(const Context& context, std::span<const Symbol> symbols, Interface& interface) {
  for (const Symbol& symbol : symbols) {
    if (symbol.binding == Binding::weak) continue;
    const std::string_view scope = scope_of(symbol.name);
    if (scope.empty() || scope.starts_with("__gnu_")) continue;
    const std::optional<size_t> abi = abi_of(context, symbol.name);
    if (!abi) continue;
    Interface::Use& use = interface.uses.at(*abi);
    if (use.count++ == 0) use.example = symbol.name;
    use.scopes.insert(scope);
  }
}

std::vector<Interface> interfaces(const Context& context) {
  std::vector<Interface> found;
  for (const Member& member : context.package.members) {
    if (!is_native(member) || member.binaries.front().format != BinaryFormat::elf) continue;
    context.for_member(member, [&] {
      Interface interface{.member = &member};
      add_uses(context, member.binaries.front().exports, interface);
      add_uses(context, member.binaries.front().imports, interface);
      if (interface.uses[0].count + interface.uses[1].count > 0) found.push_back(std::move(interface));
    });
  }
  return found;
}

void abis(const Context& context, Sink& sink) {
  for (const Interface& interface : context.shared<interfaces>()) {
    for (size_t abi = 0; abi < interface.uses.size(); ++abi) {
      if (interface.uses[abi].count == 0) continue;
      sink.add({.text = abi == 0 ? "old" : "cxx11",
                .file = interface.member->path,
                .attributes = {{"symbols", std::to_string(interface.uses[abi].count)}}});
    }
  }
}

// Those that keep to one ABI, by ABI.
using Sides = std::array<std::vector<const Interface*>, 2>;

Sides sides_of(const Context& context) {
  Sides sides;
  for (const Interface& interface : context.shared<interfaces>()) {
    const std::optional<size_t> abi = interface.abi();
    if (abi && !is_carried(role_of(context, *interface.member))) sides.at(*abi).push_back(&interface);
  }
  return sides;
}

bool is_vendored(const Interface& interface) {
  static const Pattern copied(R"(re:\.libs/|-[0-9a-f]{8}[^/]*\.so[^/]*$)");
  return copied.matches(interface.member->path);
}

// Whether `caller` links `callee` and the two have a namespace in common, so that they mean the same functions.
bool calls(const Interface& caller, const Interface& callee) {
  const auto is_callee = [&](const Library& library) {
    return library.name == callee.member->binaries.front().soname || library.name == base_name(callee.member->path);
  };
  spend(10 + 20 * caller.member->binaries.front().libraries.size());
  const auto is_shared = [&](std::string_view scope) {
    spend(50);
    return callee.uses.at(*callee.abi()).scopes.contains(scope);
  };
  return std::ranges::any_of(caller.member->binaries.front().libraries, is_callee) &&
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
    for (const Interface* one : sides[abi]) weights[abi] += is_vendored(*one) ? 0 : one->uses[abi].count;
  }
  return weights[0] > weights[1] ? 0 : 1;
}

void mixed_abis(const Context& context, Sink& sink) {
  const Sides sides = sides_of(context);
  const std::optional<Value> stated = stated_abi(context);
  const size_t expected = stated ? (stated->text == "0" ? 0 : 1) : usual_abi(sides);
  const std::vector<const Interface*>& right = sides.at(expected);
  const auto own = std::ranges::find_if(right, [](const Interface* one) { return !is_vendored(*one); });
  for (const Interface* odd : sides.at(1 - expected)) {
    const auto partner =
        std::ranges::find_if(right, [&](const Interface* one) { return calls(*one, *odd) || calls(*odd, *one); });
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

std::optional<Excuse> unless_cxx_interface(const Context& context) {
  if (std::optional<Excuse> excuse = unless_one_project(context)) return excuse;
  if (context.shared<interfaces>().empty()) return not_applicable("no libstdc++ string in a library's interface");
  return std::nullopt;
}

const RegisterFacts registration{
    {.name = "cxx-abi",
     .summary = "The libstdc++ ABI of an ELF file, old or cxx11, by the std::string and std::list in its strong "
                "exports and imports outside std. `symbols` is their number.",
     .attributes = {"symbols"},
     .reads = Reads::binaries,
     .of_package = abis},
    {.name = "mixed-cxx-abi",
     .summary = "The libstdc++ ABI of each library that differs from what the package's CMake files state, or else "
                "from its other libraries. `harm` is certain if it is stated or the two are linked, else possible.",
     .attributes = {"harm"},
     .reads = Reads::binaries,
     .uses = {"stated-cxx-abi"},
     .excuse = unless_cxx_interface,
     .of_package = mixed_abis},
};

}  // namespace
}  // namespace wheelgate
