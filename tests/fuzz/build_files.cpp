// The files that hand paths to a consumer's build. Each reader gets the whole input.

#include <algorithm>

#include "syntax/cmake_script.h"
#include "syntax/path_mentions.h"
#include "target.h"

namespace wheelgate::fuzz {
namespace {

void build_files(std::string_view input) {
  const auto lines = static_cast<size_t>(1 + std::ranges::count(input, '\n') + std::ranges::count(input, '\r'));
  size_t last_line = 1;
  for_each_cmake_command(input, [&](const CMakeCommand& command) {
    for (const CMakeArgument& argument : command.arguments) {
      law(lies_within(argument.text, input) && argument.line >= last_line && argument.line <= lines);
      last_line = argument.line;
    }
  });
  for (const auto reader : {paths_in_cmake, paths_in_pkg_config, paths_in_libtool, paths_in_pth, paths_in_shebang}) {
    succeeds([&] {
      for (const PathMention& mention : reader(input)) law(!mention.path.empty() && mention.line <= lines);
    });
  }
}

const Register target_of_build_files("build-files", build_files);

}  // namespace
}  // namespace wheelgate::fuzz
