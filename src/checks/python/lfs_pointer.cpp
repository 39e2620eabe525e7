#include "syntax/lfs_pointer.h"
#include "analysis/roles.h"
#include "facts/applicability.h"

namespace wheelgate {
namespace {

bool is_in_python_package(const Package& package, const Member& member) {
  for (std::string_view folder = folder_name(member.path); !folder.empty(); folder = folder_name(folder)) {
    if (package.find(text("{}/__init__.py", folder)) != nullptr) return true;
  }
  return false;
}

void lfs_pointers(const Context& context, const Member& member, Sink& sink) {
  if (!member.text || !is_lfs_pointer(*member.text, member.size)) return;
  const bool may_stay_behind =
      context.package.format == PackageFormat::sdist && !is_in_python_package(context.package, member);
  sink.add(
      {.text = member.path,
       .mitigation = first_of({if_not_for_users(context, member), only_if(may_stay_behind, Mitigation::not_run)})});
}

const RegisterFacts lfs_pointer_facts{
    {.name = "lfs-pointer",
     .summary = "Each file that holds a Git LFS pointer in place of its content. `harm` is possible for tests, and for "
                "the parts of an sdist outside its Python packages.",
     .type = ValueType::path,
     .attributes = {"harm"},
     .reads = Reads::contents,
     .skip =
         [](const Context& context) {
           using enum PackageFormat;
           return unless_format(context, {wheel, conda, sdist, environment});
         },
     .of_file = lfs_pointers},
};

}  // namespace

}  // namespace wheelgate
