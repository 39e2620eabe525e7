// Compares the version of NCCL, cuDNN or CUDA that a package's code needs with the ones that its users can get.

#include <algorithm>
#include <set>

#include "base/text.h"
#include "facts/binary_role.h"
#include "facts/component.h"
#include "facts/contents.h"

namespace wheelgate {
namespace {

struct Need {
  // Code compiled against headers, the floor that an import sets, the major version in a soname, a bundled copy.
  enum class Kind { built, floor, soname, copy };
  Kind kind = Kind::built;
  std::string version;
  std::string file;
  std::string reason;
};

std::optional<Need> floor_of(const Member& member, const Tree& floors) {
  std::optional<Need> highest;
  if (floors.entries().empty()) return highest;
  // Looking each import up in the table takes far longer than this test of its start.
  std::string_view start = floors.entries().front().first;
  for (const auto& [name, floor] : floors.entries()) {
    start = {start.begin(), std::ranges::mismatch(start, name).in1};
  }
  for (const Symbol& symbol : member.binaries.front().imports) {
    if (!symbol.name.starts_with(start)) continue;
    const Tree& floor = floors[symbol.name];
    if (!floor || symbol.binding == Binding::weak) continue;
    if (highest && numbers_of(floor.string()) <= numbers_of(highest->version)) continue;
    highest = {Need::Kind::floor, floor.string(), member.path, text("needed for {}", symbol.name)};
  }
  return highest;
}

void add_linked(const Member& member, const Tree& component, const Pattern& soname, std::vector<Need>& needs) {
  if (std::optional<Need> floor = floor_of(member, component["floors"])) needs.push_back(std::move(*floor));
  for (const Library& library : member.binaries.front().libraries) {
    for (const std::vector<std::string>& groups : soname.captures(library.name)) {
      needs.push_back({Need::Kind::soname, join(groups, ""), member.path, text("linked as {}", library.name)});
    }
  }
}

std::vector<Need> needs_of(const Context& context, std::string_view fact) {
  std::vector<Need> needs;
  for (const Value& value : context.read(context.package, fact)) {
    // NCCL has the CUDA runtime linked in, and so needs none.
    if (value.attribute("by") == "nccl") continue;
    const bool is_copy = value.attribute("how") == "embedded";
    needs.push_back({is_copy ? Need::Kind::copy : Need::Kind::built, value.text, value.file,
                     is_copy ? "bundled" : "built against"});
  }
  const Tree& component = context.table("gpu")["component"][fact];
  const Pattern soname(component["soname"].string());
  for (const Member& member : context.package.members) {
    if (is_native(member) && !is_carried(role_of(context, member))) add_linked(member, component, soname, needs);
  }
  std::erase_if(needs, [](const Need& need) { return numbers_of(need.version).empty(); });
  return needs;
}

struct Mismatch {
  bool is_certain = false;
  std::string clause;
};

// A later release of one major version runs what was built against an earlier one. The reverse holds only for patches.
std::optional<Mismatch> against_version(const Need& need, const Supply& supply) {
  const Numbers needed = numbers_of(need.version);
  const Numbers given = numbers_of(supply.version);
  const std::optional<size_t> place = first_difference(needed, given);
  if (!place) return std::nullopt;
  const bool is_broken = *place == 0 || (*place == 1 && given[1] < needed[1]);
  if (need.kind == Need::Kind::copy && supply.kind != Supply::Kind::pinned) return std::nullopt;
  if (!is_broken && (need.kind == Need::Kind::floor || supply.kind == Supply::Kind::alongside)) return std::nullopt;
  return Mismatch{is_broken && need.kind != Need::Kind::copy, supply.kind == Supply::Kind::pinned
                                                                  ? text("the package requires {}", supply.source)
                                                                  : text("{} has {}", supply.source, supply.version)};
}

// A range starts and ends only at versions that it names, so those and their neighbours stand for all.
std::map<Numbers, std::string> admitted_samples(const Supply& supply, const Numbers& needed) {
  static const Pattern named(R"(re:[ =<>~,|](\d+(?:\.\d+)*))");
  std::vector<std::string> samples{"0", text("{}.9999", needed[0])};
  if (needed.size() > 1) samples.push_back(text("{}.{}.9999", needed[0], needed[1]));
  for (const std::vector<std::string>& groups : named.captures(supply.source)) {
    samples.insert(samples.end(), {groups[0], groups[0] + ".0.0.1"});
  }
  std::map<Numbers, std::string> admitted;
  for (const std::string& sample : samples) {
    spend(500 + 10 * supply.source.size());
    if (supply.admits(sample)) admitted.emplace(numbers_of(sample), sample);
  }
  return admitted;
}

std::optional<Mismatch> against_range(const Need& need, const Supply& supply, bool minors_mix) {
  if (need.kind == Need::Kind::copy) return std::nullopt;
  Numbers needed = numbers_of(need.version);
  needed.resize(std::min<size_t>(needed.size(), minors_mix ? 1 : 2));
  const std::map<Numbers, std::string> admitted = admitted_samples(supply, needed);
  const auto enough = admitted.lower_bound(needed);
  if (enough == admitted.end() || enough->first.front() != needed.front()) {
    return Mismatch{true, text("the package requires {}", supply.source)};
  }
  if (needed.size() < 2 || !first_difference(admitted.begin()->first, needed) || enough == admitted.begin()) {
    return std::nullopt;
  }
  const bool is_claimed = admitted.begin()->second != "0";
  return Mismatch{is_claimed && need.kind == Need::Kind::floor, text("{} allows older ones", supply.source)};
}

// A package with a library for each of several major versions loads the one that fits.
bool is_for_another_major(const Need& need, const Supply& supply, std::span<const Need> needs) {
  const auto fits = [&](const Need& one) {
    const Need major{Need::Kind::soname, std::to_string(numbers_of(one.version).front())};
    return !(supply.admits ? against_range(major, supply, true) : against_version(major, supply));
  };
  const auto is_variant = [&](const Need& one) { return one.kind == Need::Kind::soname && one.file != need.file; };
  spend(5 * needs.size());
  return !fits(need) && std::ranges::any_of(needs, [&](const Need& one) { return is_variant(one) && fits(one); });
}

struct Comparison {
  std::optional<Excuse> excuse;
  std::vector<Value> mismatches;
};

Comparison compare(const Context& context, std::string_view fact) {
  if (std::optional<Excuse> excuse = unless_one_project(context)) return {.excuse = excuse};
  const Tree& component = context.table("gpu")["component"][fact];
  const std::string& name = component["name"].string();
  const std::vector<Need> needs = needs_of(context, fact);
  if (needs.empty()) return {.excuse = not_applicable(text("no {}", name))};
  const std::vector<Supply> supplies = supplies_of(context, fact);
  if (supplies.empty()) return {.excuse = not_applicable(text("no {} is bundled or required", name))};

  const bool minors_mix = component["minors-mix"] && component["minors-mix"].boolean();
  Comparison comparison;
  // The first need of a file is its most exact one, and one finding for each supply is enough.
  std::set<std::tuple<std::string_view, const Supply*, bool>> reported;
  for (const Need& need : needs) {
    for (const Supply& supply : supplies) {
      const auto mismatch = supply.admits ? against_range(need, supply, minors_mix) : against_version(need, supply);
      if (!mismatch || is_for_another_major(need, supply, needs)) continue;
      const auto is_met = [&](const Supply& other) {
        return other.kind == Supply::Kind::bundled && !against_version(need, other);
      };
      spend(supplies.size());
      if (supply.kind == Supply::Kind::bundled && std::ranges::any_of(supplies, is_met)) continue;
      const bool is_repeat = !reported.emplace(need.file, &supply, mismatch->is_certain).second;
      if (is_repeat && need.kind == Need::Kind::soname) continue;
      spend_on_bytes(2 * sizeof(Value) + need.file.size() + need.reason.size() + mismatch->clause.size());
      comparison.mismatches.push_back({.text = need.version,
                                       .file = need.file,
                                       .mitigation = only_if(!mismatch->is_certain, Mitigation::compatible_version),
                                       .detail = text("{}, but {}", need.reason, mismatch->clause)});
    }
  }
  return comparison;
}

Comparison compare_nccl(const Context& context) { return compare(context, "nccl-version"); }
Comparison compare_cudnn(const Context& context) { return compare(context, "cudnn-version"); }
Comparison compare_cuda(const Context& context) { return compare(context, "cuda-version"); }

template <auto compute>
Fact mismatch_fact(std::string_view name, std::string versions, std::string_view summary) {
  return {.name = name,
          .summary = summary,
          .type = ValueType::version,
          .attributes = {"harm"},
          .reads = Reads::binaries,
          .uses = {std::move(versions)},
          .excuse = [](const Context& context) { return context.shared<compute>().excuse; },
          .of_package =
              [](const Context& context, Sink& sink) {
                for (const Value& value : context.shared<compute>().mismatches) sink.add(value);
              }};
}

const RegisterFacts registration{
    mismatch_fact<compare_nccl>(
        "nccl-version-mismatch", "nccl-version",
        "Each NCCL version that a file was built against or needs, and that differs from one which is bundled, "
        "required or given with --with. `harm` is certain where that one is too old or of another major version."),
    mismatch_fact<compare_cudnn>("cudnn-version-mismatch", "cudnn-version", "As `nccl-version-mismatch`, for cuDNN."),
    mismatch_fact<compare_cuda>("cuda-version-mismatch", "cuda-version",
                                "As `nccl-version-mismatch`, for the CUDA runtime."),
};

}  // namespace
}  // namespace wheelgate
