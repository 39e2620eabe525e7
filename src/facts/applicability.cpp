#include "facts/applicability.h"

#include <algorithm>

#include "analysis/claims.h"
#include "analysis/interpreters.h"
#include "imports/package_imports.h"

namespace wheelgate {
namespace {

bool may_have_binaries(const Context& context) {
  return std::ranges::any_of(context.package.members,
                             [](const Member& member) { return !member.binaries.empty() || member.problem; });
}

}  // namespace

std::optional<SkipReason> unless_format(const Context& context, std::initializer_list<PackageFormat> formats) {
  if (std::ranges::contains(formats, context.package.format)) return std::nullopt;
  return not_applicable(text("not for the format {}", to_string(context.package.format)));
}

std::optional<SkipReason> unless_one_project(const Context& context) {
  using enum PackageFormat;
  return unless_format(context, {wheel, conda, sdist, archive, tree});
}

std::optional<SkipReason> unless_it_has_distributions(const Context& context) {
  if (!context.package.distributions.empty()) return std::nullopt;
  return not_applicable("not an environment or image with installed distributions");
}

std::optional<SkipReason> unless_native(const Context& context) {
  if (context.shared<may_have_binaries>()) return std::nullopt;
  return not_applicable("no binaries");
}

std::optional<SkipReason> unless_it_declares(const Context& context) {
  const PackageFormat format = context.package.format;
  if (format == PackageFormat::wheel || format == PackageFormat::sdist || format == PackageFormat::conda)
    return std::nullopt;
  return not_applicable("not a wheel, sdist or conda package");
}

std::optional<SkipReason> unless_for_python(const Context& context) {
  if (!claims_a_platform(context)) return not_applicable("it names no platform");
  if (interpreters_of(context).empty()) return not_applicable("it names no version of CPython or PyPy");
  return std::nullopt;
}

std::optional<SkipReason> unless_it_has_python_modules(const Context& context) {
  if (!has_import_model(context.package)) return not_applicable("not a wheel, conda package, sdist or environment");
  const std::vector<InstalledModules>& folders = installed_modules_of(context);
  if (folders.empty()) return not_applicable("it has no Python modules");
  if (folders.front().installation->targets == 0) return not_applicable("it claims no Python from 3.6 on");
  return std::nullopt;
}

std::optional<SkipReason> unless_linux(const Context& context) {
  if (claims_os(context, Os::gnu_linux) || !targets_of(context).empty()) return std::nullopt;
  return not_applicable(claims_a_platform(context) ? "not for Linux" : "it names no platform, and no --target does");
}

std::optional<SkipReason> unless_something_loads(const Context& context) {
  if (context.package.format == PackageFormat::sdist) return not_applicable("an sdist is built before it is loaded");
  return unless_native(context);
}

std::optional<SkipReason> unless_system(const Context& context, Os os, std::string_view title) {
  const auto is_of_format = [&](const Member& member) {
    return !member.binaries.empty() && member.binaries.front().format() == model_of(os).format;
  };
  if (claims_a_platform(context) ? claims_os(context, os) : std::ranges::any_of(context.package.members, is_of_format))
    return std::nullopt;
  return not_applicable(text("not for {}", title));
}

std::optional<SkipReason> unless_metadata_was_read(const Context& context) {
  const Package& package = context.package;
  if (package.metadata || (package.conda && package.conda->index)) return std::nullopt;
  return unless_it_declares(context).value_or(not_applicable("it has no metadata"));
}

}  // namespace wheelgate
