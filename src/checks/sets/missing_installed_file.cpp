#include "analysis/test_data.h"
#include "facts/applicability.h"

namespace wheelgate {
namespace {

bool is_code(std::string_view path) {
  static const Pattern code(R"(re:\.(py|pyd|dll|dylib|so(\.\d+)*)$)");
  return code.matches(path);
}

// A folder may be a link, behind which the input is not read. Bytecode is written again, or stands in for its source.
bool is_gone(const Package& package, const std::string& path) {
  if (path.ends_with(".pyc") || package.find(path) != nullptr || package.find(path + 'c') != nullptr) return false;
  for (std::string_view folder = folder_name(path); !folder.empty(); folder = folder_name(folder)) {
    if (const Member* above = package.find(folder); above != nullptr && above->type == MemberType::symlink)
      return false;
  }
  return true;
}

void missing_files(const Context& context, Sink& sink) {
  for (const Distribution& distribution : context.package.distributions) {
    std::vector<std::string> gone;
    size_t code = 0;
    bool was_replaced = false;
    for (const Distribution::File& file : distribution.files) {
      if (!is_gone(context.package, file.path)) continue;
      std::string path =
          file.path.starts_with(distribution.root) ? file.path.substr(distribution.root.size()) : file.path;
      if (is_named_as_test(context, path)) continue;
      was_replaced |= distribution.is_conda && path.ends_with(".dist-info/METADATA");
      gone.push_back(std::move(path));
      if (is_code(gone.back())) std::swap(gone[code++], gone.back());
    }
    if (gone.empty()) continue;
    sink.add({.text = distribution.name,
              .file = distribution.record,
              .mitigation = first_of(
                  {only_if(was_replaced, Mitigation::other_installer), only_if(code == 0, Mitigation::not_code)}),
              .detail = text("{} has lost {}", distribution.title(), samples_of(gone))});
  }
}

const RegisterFacts missing_installed_file_facts{
    {.name = "missing-installed-file",
     .summary = "Each installed distribution whose RECORD or conda-meta record lists files that are gone, apart from "
                "bytecode and tests.",
     .attributes = {"harm"},
     .reads = Reads::contents,
     .skip = unless_it_has_distributions,
     .of_package = missing_files},
};

}  // namespace

}  // namespace wheelgate
