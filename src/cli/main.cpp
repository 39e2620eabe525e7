#include <csignal>
#include <exception>
#include <new>

#include <span>
#include "base/containment.h"
#include "cli/console.h"
#include "cli/options.h"

int main(int argc, char** argv) {
  // Past a limit on file size, a write then fails as on a full disk, and does not end the program unexplained.
  std::signal(SIGXFSZ, SIG_IGN);
  wheelgate::contain_crashes(argv);
  try {
    for (const char* argument : std::span(argv, argc)) wheelgate::redactor().learn(argument);
    const std::optional<wheelgate::Options> options = wheelgate::parse_arguments(argc, argv);
    return options ? options->command(*options) : wheelgate::exit_pass;
  } catch (const std::bad_alloc&) {
    wheelgate::print_error("this takes more memory than there is");
    return wheelgate::exit_incomplete;
  } catch (const std::exception& error) {
    wheelgate::print_error(error.what());
    return wheelgate::exit_incomplete;
  }
}
