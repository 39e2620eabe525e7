// Compares the version of NCCL, cuDNN or CUDA that a package's code needs with the ones that its users can get.

#include <tuple>

#include "analysis/roles.h"
#include "base/effort.h"
#include "checks/gpu/component.h"
#include "facts/applicability.h"
#include "knowledge/gpu.h"

namespace wheelgate {
namespace {

struct Need {
  // Code compiled against headers, the floor that an import sets, the major version in a soname, a bundled copy.
  enum class Kind { built, floor, soname, copy };
  Kind kind = Kind::built;
  std::string version;
  std::string file;
  std::string reason;  // the words before "NCCL 2.19"
};

std::optional<Need> floor_of(const Member& member, const SymbolReleases& floors) {
  const SymbolReleases::value_type* highest = nullptr;
  for (const Symbol& symbol : member.binaries.front().imports) {
    const auto floor = floors.find(symbol.name);
    if (floor == floors.end() || symbol.binding == Binding::weak) continue;
    if (highest == nullptr || floor->second > highest->second) highest = &*floor;
  }
  if (highest == nullptr) return std::nullopt;
  return Need{Need::Kind::floor, to_string(highest->second), member.path,
              text("the file calls {}, which came with", highest->first)};
}

void add_linked(const Member& member, const GpuComponent& component, std::vector<Need>& needs) {
  if (std::optional<Need> floor = floor_of(member, component.floors)) needs.push_back(std::move(*floor));
  for (const Library& library : member.binaries.front().libraries) {
    const Pattern* soname = find_match(component.sonames, library.name);
    if (soname == nullptr) continue;
    needs.push_back({Need::Kind::soname, join(soname->captures(library.name).front(), ""), member.path,
                     text("the file links {}, of", library.name)});
  }
}

std::vector<Need> needs_of(const Context& context, std::string_view fact) {
  std::vector<Need> needs;
  for (const Value& value : context.read(context.package, fact)) {
    if (std::ranges::contains(context.table<GpuTable>().links_runtime_in, value.attribute("by"))) continue;
    const bool is_copy = value.attribute("how") == "embedded";
    needs.push_back({is_copy ? Need::Kind::copy : Need::Kind::built, value.text, value.file,
                     is_copy ? "the package bundles" : "the file was built against"});
  }
  const GpuComponent& component = context.table<GpuTable>().components.find(fact)->second;

  for (const Member& member : context.package.members) {
    if (is_native(member) && !is_exempt(context, member)) add_linked(member, component, needs);
  }
  std::erase_if(needs, [](const Need& need) { return DottedVersion(need.version).empty(); });
  return needs;
}

struct Mismatch {
  bool is_certain = false;
  std::string clause;
};

// A later release of one major version runs what was built against an earlier one. The reverse holds only for patches.
std::optional<Mismatch> against_version(const Need& need, const Supply& supply) {
  const DottedVersion needed = DottedVersion(need.version);
  const DottedVersion given = DottedVersion(supply.version);
  const std::optional<size_t> place = needed.first_difference(given);
  if (!place) return std::nullopt;
  const bool is_broken = *place == 0 || (*place == 1 && given[1] < needed[1]);
  if (need.kind == Need::Kind::copy && supply.kind != Supply::Kind::pinned) return std::nullopt;
  if (!is_broken && (need.kind == Need::Kind::floor || supply.kind == Supply::Kind::alongside)) return std::nullopt;
  return Mismatch{is_broken && need.kind != Need::Kind::copy, supply.kind == Supply::Kind::pinned
                                                                  ? text("the package requires {}", supply.source)
                                                                  : text("{} has {}", supply.source, supply.version)};
}

std::optional<Mismatch> against_range(const Need& need, const Supply& supply, bool minors_mix) {
  if (need.kind == Need::Kind::copy) return std::nullopt;
  const DottedVersion whole(need.version);
  const DottedVersion needed = whole.resized(std::min<size_t>(whole.size(), minors_mix ? 1 : 2));
  const std::optional<DottedVersion> enough = supply.range.lowest(needed);
  if (!enough || (*enough)[0] != needed[0]) {
    return Mismatch{true, text("the package requires {}", supply.source)};
  }
  const DottedVersion lowest = *supply.range.lowest();
  if (needed.size() < 2 || !lowest.first_difference(needed) || lowest >= needed) return std::nullopt;
  const bool is_claimed = lowest != DottedVersion{0};
  return Mismatch{is_claimed && need.kind == Need::Kind::floor, text("{} allows older ones", supply.source)};
}

// A package with a library for each of several major versions loads the one that fits.
bool is_for_another_major(const Need& need, const Supply& supply, std::span<const Need> needs) {
  const auto fits = [&](const Need& one) {
    const Need major{Need::Kind::soname, std::to_string(DottedVersion(one.version)[0])};
    return !(supply.kind == Supply::Kind::allowed ? against_range(major, supply, true)
                                                  : against_version(major, supply));
  };
  const auto is_variant = [&](const Need& one) { return one.kind == Need::Kind::soname && one.file != need.file; };
  spend(5 * needs.size());
  return !fits(need) && std::ranges::any_of(needs, [&](const Need& one) { return is_variant(one) && fits(one); });
}

const char* word_for(Supply::Kind kind) {
  return kind == Supply::Kind::bundled ? "bundled" : kind == Supply::Kind::alongside ? "alongside" : "required";
}

struct VersionComparison {
  std::optional<SkipReason> skip_reason;
  std::vector<Value> mismatches;
};

VersionComparison compare(const Context& context, std::string_view fact) {
  if (std::optional<SkipReason> skip_reason = unless_one_project(context)) return {.skip_reason = skip_reason};
  const GpuComponent& component = context.table<GpuTable>().components.find(fact)->second;
  const std::string& name = component.name;
  const std::vector<Need> needs = needs_of(context, fact);
  if (needs.empty()) return {.skip_reason = not_applicable(text("no {}", name))};
  const std::vector<Supply> supplies = supplies_of(context, fact);
  if (supplies.empty()) return {.skip_reason = not_applicable(text("no {} is bundled or required", name))};

  const bool minors_mix = component.minors_mix;
  VersionComparison comparison;
  // The first need of a file is its most exact one, and one finding for each supply is enough.
  std::set<std::tuple<std::string_view, const Supply*, bool>> reported;
  for (const Need& need : needs) {
    for (const Supply& supply : supplies) {
      const auto mismatch = supply.kind == Supply::Kind::allowed ? against_range(need, supply, minors_mix)
                                                                 : against_version(need, supply);
      if (!mismatch || is_for_another_major(need, supply, needs)) continue;
      const auto is_met = [&](const Supply& other) {
        return other.kind == Supply::Kind::bundled && !against_version(need, other);
      };
      spend(supplies.size());
      if (supply.kind == Supply::Kind::bundled && std::ranges::any_of(supplies, is_met)) continue;
      const bool is_repeat = !reported.emplace(need.file, &supply, mismatch->is_certain).second;
      if (is_repeat && need.kind == Need::Kind::soname) continue;
      spend_on_bytes(2 * sizeof(Value) + need.file.size() + need.reason.size() + mismatch->clause.size());
      comparison.mismatches.push_back(
          {.text = need.version,
           .file = need.file,
           .mitigation = only_if(!mismatch->is_certain, Mitigation::compatible_version),
           .attributes = {{"supply", word_for(supply.kind)}, {"source", supply.source}},
           .detail = text("{} {} {}, but {}", need.reason, name, need.version, mismatch->clause)});
    }
  }
  return comparison;
}

VersionComparison compare_nccl(const Context& context) { return compare(context, "nccl-version"); }
VersionComparison compare_cudnn(const Context& context) { return compare(context, "cudnn-version"); }
VersionComparison compare_cuda(const Context& context) { return compare(context, "cuda-version"); }

template <auto compute>
Fact mismatch_fact(std::string_view name, std::string versions, std::string_view summary) {
  return {.name = name,
          .summary = summary,
          .type = ValueType::version,
          .attributes = {"harm", "supply", "source"},
          .reads = Reads::binaries,
          .uses = {std::move(versions)},
          .skip = [](const Context& context) { return context.shared<compute>().skip_reason; },
          .of_package =
              [](const Context& context, Sink& sink) {
                for (const Value& value : context.shared<compute>().mismatches) sink.add(value);
              }};
}

const RegisterFacts version_mismatch_facts{
    mismatch_fact<compare_nccl>(
        "nccl-version-mismatch", "nccl-version",
        "Each NCCL version that a file was built against or needs, and that differs from one which is bundled, "
        "required or given with --with. `harm` is certain where that one is too old or of another major version. "
        "`supply` is bundled, required or alongside, and `source` names the file, requirement or package."),
    mismatch_fact<compare_cudnn>("cudnn-version-mismatch", "cudnn-version", "As `nccl-version-mismatch`, for cuDNN."),
    mismatch_fact<compare_cuda>("cuda-version-mismatch", "cuda-version",
                                "As `nccl-version-mismatch`, for the CUDA runtime."),
};

}  // namespace
}  // namespace wheelgate
