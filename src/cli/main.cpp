#include "cli/commands.h"
#include "cli/console.h"
#include "platform/host.h"

int main(int argc, char** argv) {
  using namespace wheelgate;
  prepare_process(exit_incomplete);
  Run run{.jobs = usable_cores()};
  run.on_notice = [&](std::string_view notice) { print_error(run.redactor, notice); };
  if (is_terminal(StandardStream::error)) run.on_progress = ProgressBar();
  try {
    for (const char* argument : std::span(argv, argc)) run.redactor.learn(argument);
    std::optional<Arguments> arguments = parse_arguments(argc, argv, run);
    if (!arguments) return exit_pass;
    arguments->operands = paths_named_by(arguments->operands);
    run.alongside = paths_named_by(run.alongside);
    const LimitScope limits(run.limits);
    return arguments->command(run, *arguments);
  } catch (const std::bad_alloc&) {
    print_error(run.redactor, "this takes more memory than there is");
  } catch (const std::exception& error) {
    print_error(run.redactor, error.what());
  }
  return exit_incomplete;
}
