#include <algorithm>

#include "analysis/extensions.h"
#include "facts/applicability.h"
#include "imports/optional_imports.h"

namespace wheelgate {
namespace {

using Basis = Interpreter::Basis;

// The different file names that each module has, by machine. A wheel may hold one build for each Python.
using BuildsOfModules = std::map<std::pair<std::string_view, Machine>, std::map<std::string, const Extension*>>;

std::string suffix_of(const Extension& extension) {
  return text("{}{}{}", extension.tag.empty() ? "" : ".", extension.tag, extension.is_pyd ? ".pyd" : ".so");
}

BuildsOfModules builds_of_modules(const Context& context) {
  BuildsOfModules builds;
  for (const Member& member : context.package.members) {
    for (const Binary& binary : member.binaries) {
      const Extension* extension = extension_of(context, binary);
      if (extension == nullptr || extension->entry_point.empty()) continue;
      builds[{extension->name, binary.machine}].emplace(suffix_of(*extension), extension);
    }
  }
  return builds;
}

std::string expected_suffix(const Interpreter& python, const PlatformClaim& claim) {
  if (python.basis == Basis::exact_abi || python.basis == Basis::exact_version) return native_suffix(python, claim);
  if (claim.model().module_ending != ".so") return std::string(claim.model().module_ending);
  return python.is_free_threaded() ? ".abi3t.so" : ".abi3.so";
}

void suffix_mismatch(const Context& context, const Member& member, const Binary& binary, Sink& sink) {
  const Extension* extension = extension_of(context, binary);
  if (extension == nullptr || extension->entry_point.empty()) return;
  if (!extension->tag.empty() && !extension->has_python_tag()) return;
  const auto& builds = context.shared<builds_of_modules>().at({extension->name, binary.machine});
  for (const PlatformClaim* claim : claims_on(context, binary)) {
    for (const Interpreter& python : interpreters_of(context)) {
      if (std::ranges::any_of(builds, [&](const auto& build) { return can_import(python, *claim, *build.second); }))
        continue;
      const bool has_other_builds = builds.size() > 1 && python.basis != Basis::exact_abi;
      if (has_other_builds && builds.begin()->second != extension) return;
      return sink.add({.text = suffix_of(*extension),
                       .mitigation = first_of({only_if(has_source(context, member), Mitigation::has_source),
                                               only_if(has_fallback(context, member), Mitigation::has_fallback),
                                               only_if(has_other_builds, Mitigation::other_builds)}),
                       .attributes = {{"suffix", expected_suffix(python, *claim)}},
                       .detail = text("{} does not import a module with this suffix", python.title())});
    }
  }
}

// Modules that were left in the build folder by a build for another Python. One finding stands for all of them.
std::optional<Value> stale_modules(const Context& context) {
  const auto is_exact = [](const Interpreter& python) { return python.basis == Basis::exact_abi; };
  if (!std::ranges::all_of(interpreters_of(context), is_exact)) return std::nullopt;
  std::set<std::string_view> imported;
  std::vector<std::pair<std::string, const Extension*>> others;
  for (const Member& member : context.package.members) {
    const Extension* extension = member.binaries.empty() ? nullptr : extension_of(context, member.binaries.front());
    if (extension == nullptr) continue;
    if (is_importable(context, member.binaries.front())) imported.insert(extension->name);
    if (is_for_other_python(context, member.binaries.front())) others.emplace_back(member.path, extension);
  }
  std::erase_if(others, [&](const auto& other) { return !imported.contains(other.second->name); });
  if (others.empty()) return std::nullopt;
  return Value{.text = "stale modules",
               .file = others.front().first,
               .mitigation = Mitigation::other_builds,
               .detail = text("{} does not import {} that the wheel holds for other Pythons",
                              interpreters_of(context).front().title(), count_of(others.size(), "module"))};
}

void suffix_mismatches(const Context& context, const Member& member, const Binary& binary, Sink& sink) {
  suffix_mismatch(context, member, binary, sink);
  const std::optional<Value>& stale = context.shared<stale_modules>();
  if (stale && stale->file == member.path && &binary == member.binaries.data()) sink.add(*stale);
}

const RegisterFacts extension_suffix_mismatch_facts{
    {.name = "extension-suffix-mismatch",
     .summary = "The suffix of each extension module that some Python which the package claims would not import, and "
                "`stale modules` for builds that only other Pythons would. `suffix` is the one that it should have.",
     .attributes = {"harm", "suffix"},
     .skip = unless_for_python,
     .of_binary = suffix_mismatches},
};

}  // namespace

}  // namespace wheelgate
