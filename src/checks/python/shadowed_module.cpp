#include "analysis/test_data.h"
#include "facts/applicability.h"

namespace wheelgate {
namespace {

void shadowed_modules(const Context& context, const Member& member, Sink& sink) {
  if (!member.site_path.ends_with(".py")) return;
  const std::string package = member.path.substr(0, member.path.size() - 3) + "/__init__.py";
  if (context.package.find(package) == nullptr || is_test_data(context, member)) return;
  sink.add({.text = member.path, .detail = text("Python imports {} instead", package)});
}

const RegisterFacts shadowed_module_facts{
    {.name = "shadowed-module",
     .summary = "Each Python file that has a package of the same name beside it.",
     .type = ValueType::path,
     .depth = Depth::listing,
     .skip =
         [](const Context& context) {
           using enum PackageFormat;
           return unless_format(context, {wheel, conda, environment});
         },
     .of_file = shadowed_modules},
};

}  // namespace

}  // namespace wheelgate
