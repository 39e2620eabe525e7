#include "analysis/components.h"

#include <doctest/doctest.h>

#include "analysis/licenses.h"
#include "policy/policy.h"

namespace wheelgate {
namespace {

TEST_CASE("the built-in components have valid expressions and licences, which a run does not check") {
  const Policy policy = load_pack("builtin:licenses");
  for (const KnownComponent& component : policy.knowledge->get<ComponentsTable>().components) {
    CAPTURE(component.name);
    std::vector<std::string> licenses{component.license};
    for (const auto& [version, license] : component.license_before) licenses.push_back(license);
    for (const Pattern& banner : component.banners) CHECK_NOTHROW(banner.group_count());
    for (const auto& [banner, license] : component.license_if) {
      CHECK_NOTHROW(banner.group_count());
      licenses.push_back(license);
    }
    std::vector<std::optional<Pattern>> of_versions{component.lone_version, component.file_version};
    for (const KnownComponent::VersionSymbol& symbol : component.symbols) of_versions.push_back(symbol.pattern);
    for (const std::optional<Pattern>& pattern : of_versions) {
      if (pattern) CHECK(pattern->group_count() > 0);
    }
    for (const std::string& license : licenses)
      CHECK(license_expression_fault(license, policy.knowledge->get<CoreMetadataTable>()) == "");
  }
}

TEST_CASE("spellings of one release") {
  CHECK(may_be_one_release("3.0.7", "1:3.0.7-25.el9"));
  CHECK(may_be_one_release("2.19", "v2.19.1"));
  CHECK(may_be_one_release("1.1.1k", "1.1.1k-12.el8"));
  CHECK_FALSE(may_be_one_release("1.1.1k", "1.1.1w"));
  CHECK_FALSE(may_be_one_release("3.1", "3.10"));
}

}  // namespace
}  // namespace wheelgate
