// probe-cost PROGRAM [ARGUMENT]...: runs it with its output on standard error, and prints its exit status, seconds and
// peak memory in KiB. A child's peak is never less than its parent's memory, so Python cannot measure a small one.

#include <chrono>
#include <cstdio>

#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

int main(int /*count*/, char** words) {
  const auto start = std::chrono::steady_clock::now();
  const pid_t child = fork();
  if (child == 0) {
    dup2(STDERR_FILENO, STDOUT_FILENO);
    execvp(words[1], words + 1);
    std::perror(words[1]);
    _exit(127);
  }
  int status = 0;
  rusage usage{};
  if (child < 0 || wait4(child, &status, 0, &usage) != child) return 2;
  const std::chrono::duration<double> time = std::chrono::steady_clock::now() - start;
  std::printf("%d %f %ld\n", WIFEXITED(status) ? WEXITSTATUS(status) : -WTERMSIG(status), time.count(),
              usage.ru_maxrss);
}
