#include "index/client.h"

#include <algorithm>

#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include "archive/source.h"
#include "base/scratch.h"

namespace wheelgate {

std::optional<std::string> output_of(std::vector<std::string> words, std::vector<std::string> settings) {
  settings.emplace_back("PYTHONDONTWRITEBYTECODE=1");
  std::vector<char*> arguments(words.size() + 1);
  std::ranges::transform(words, arguments.begin(), [](std::string& word) { return word.data(); });
  std::vector<char*> environment(settings.size());
  std::ranges::transform(settings, environment.begin(), [](std::string& setting) { return setting.data(); });
  for (char** entry = environ; *entry != nullptr; ++entry) {
    const auto replaces = [&](const std::string& setting) {
      return std::string_view(*entry).starts_with(setting.substr(0, setting.find('=') + 1));
    };
    if (std::ranges::none_of(settings, replaces)) environment.push_back(*entry);
  }
  environment.push_back(nullptr);

  ScratchFile output;
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
  posix_spawn_file_actions_adddup2(&actions, output.descriptor(), STDOUT_FILENO);
  posix_spawn_file_actions_addopen(&actions, STDERR_FILENO, "/dev/null", O_WRONLY, 0);
  pid_t child = 0;
  const int error = posix_spawnp(&child, arguments[0], &actions, nullptr, arguments.data(), environment.data());
  posix_spawn_file_actions_destroy(&actions);
  int status = 0;
  if (error != 0 || waitpid(child, &status, 0) != child || status != 0) return std::nullopt;
  const FileSource printed(output.descriptor());
  return read_range(printed, 0, printed.size());
}

}  // namespace wheelgate
