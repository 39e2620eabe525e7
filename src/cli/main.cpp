#include "cli/commands.h"
#include "cli/console.h"
#include "platform/host.h"

int main(int argc, char** argv) {
  using namespace wheelgate;
  ignore_file_size_signal();
  Run run{.jobs = usable_cores()};
  run.on_notice = [&](std::string_view notice) { print_error(run.redactor, notice); };
  if (is_terminal(StandardStream::error)) run.on_progress = ProgressBar();
  try {
    for (const char* argument : std::span(argv, argc)) run.redactor.learn(argument);
    const std::optional<Arguments> arguments = parse_arguments(argc, argv, run);
    const LimitScope limits(run.limits);
    return arguments ? arguments->command(run, *arguments) : exit_pass;
  } catch (const std::bad_alloc&) {
    print_error(run.redactor, "this takes more memory than there is");
  } catch (const std::exception& error) {
    print_error(run.redactor, error.what());
  }
  return exit_incomplete;
}
