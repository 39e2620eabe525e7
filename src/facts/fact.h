#pragma once

// A fact is a named function from a package to values. Rules, in TOML, say which values are wrong.
// To add one, put a `const RegisterFacts` in any file of this folder. A loop within a loop over a package's contents
// must `spend`: see base/effort.h.

#include <functional>
#include <initializer_list>
#include <map>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/effort.h"
#include "base/pattern.h"
#include "base/tree.h"
#include "model/package.h"
#include "model/scan_plan.h"
#include "model/value.h"

namespace wheelgate {

// The data table rules/data/NAME.toml, with a rule file's [data.NAME] laid over it. Parsed on first use.
using Tables = std::function<const Tree&(std::string_view name)>;

// All that a fact may depend on. One context serves all facts of one package, on one thread.
struct Context {
  const Package& package;
  Tables table;
  std::span<const Package> alongside;    // --with
  std::span<const std::string> inputs;   // the file names of all the packages that are audited together
  std::span<const std::string> targets;  // --target, or `targets` in the rule file
  // The values of a fact named in Fact::uses, for `package` or one alongside it. That may be a derived fact.
  std::function<std::vector<Value>(const Package&, std::string_view fact)> read;

  // The result of `compute(*this)`, computed once for all the facts that share it. So are its Error and its lapses.
  template <auto compute>
  const auto& shared() const {
    using Result = decltype(compute(*this));
    static constexpr char key = 0;
    const auto make = [](const Context& context) -> std::shared_ptr<const void> {
      return std::make_shared<const Result>(compute(context));
    };
    return *static_cast<const Result*>(share(&key, make));
  }

  // Calls `work`. An Error in it costs only that member, which becomes a lapse.
  void for_member(const Member& member, const std::function<void()>& work) const;

  // The members that the fact in hand needs and could not work out, each with the reason. Its rules cannot pass.
  using Lapses = std::map<std::string, std::string>;
  mutable Lapses lapses;

  struct Shared {
    std::shared_ptr<const void> result;
    std::optional<Error> error;
    Lapses lapses;
  };
  mutable std::map<const void*, Shared> results;
  const void* share(const void* key, std::shared_ptr<const void> (*make)(const Context&)) const;
};

// Why a fact has no answer for a package, as a phrase: "not a wheel", "needs --with".
struct Excuse {
  enum class Kind { not_applicable, skipped };
  Kind kind = Kind::not_applicable;
  std::string reason;
};

inline Excuse not_applicable(std::string reason) { return {Excuse::Kind::not_applicable, std::move(reason)}; }
inline Excuse skipped(std::string reason) { return {Excuse::Kind::skipped, std::move(reason)}; }
inline Excuse needs_deep() { return skipped("needs --deep"); }

// Where a fact puts its values. Value::file defaults to the member in hand.
struct Sink {
  std::function<void(Value)> add;
  // If not empty, a value that matches none of these may be left out.
  std::span<const Pattern> wanted;
};

// Decides how `max`, `min` and `equals` compare, and how globs treat `/`. A size is a decimal count of bytes.
enum class ValueType { text, path, size, number, version };

// What a fact looks into. A member of that sort which could not be read keeps the fact's rules from passing.
// `loading` is binaries, and a model of the loader as well.
enum class Reads { names, contents, binaries, loading };

struct ReleaseContext;
struct ChangeContext;

struct Fact {
  std::string_view name;
  std::string_view summary;  // a sentence or two, for `explain` and the reference
  ValueType type = ValueType::text;
  std::vector<std::string> attributes;
  Reads reads = Reads::names;     // implied by `of_text` and `of_binary`
  Depth depth = Depth::contents;  // how much of a package must have been read; with less, its rules are skipped
  std::vector<std::string> uses;  // the facts that it takes from Context::read
  std::string_view asked_by;      // the attribute whose `where` patterns `plan` gets in place of the value's

  // Optional. Adds to the plan what the fact needs, given the rule's `files` and the values that it asks about.
  void (*plan)(const Probe& asked, const Tables& table, ScanPlan& plan) = nullptr;
  // Optional.
  std::optional<Excuse> (*excuse)(const Context&) = nullptr;
  // Optional. Narrows the members that `of_file`, `of_text` and `of_binary` are called for.
  bool (*concerns)(const Context&, const Member&) = nullptr;

  // Exactly one of these.
  void (*of_package)(const Context&, Sink&) = nullptr;
  void (*of_file)(const Context&, const Member&, Sink&) = nullptr;
  void (*of_text)(const Context&, const Member&, std::string_view text, Sink&) = nullptr;  // those that the plan kept
  void (*of_binary)(const Context&, const Member&, const Binary&, Sink&) = nullptr;        // once for each slice
  // See release.h. These two return their excuse, and take none of the optional functions above.
  std::optional<Excuse> (*of_release)(const ReleaseContext&, Sink&) = nullptr;
  std::optional<Excuse> (*of_change)(const ChangeContext&, Sink&) = nullptr;
};

struct RegisterFacts {
  RegisterFacts(std::initializer_list<Fact> facts);
};

// Every built-in fact, by name.
const std::map<std::string_view, Fact>& fact_catalogue();

}  // namespace wheelgate
