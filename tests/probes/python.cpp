// Parses the Python sources on standard input, each of which follows a line with its size. For each it prints
//
//     OLDEST-MINOR FAULT-LINE VALID-BEFORE FAULT-MESSAGE
//     LINE:GUARDED:MODULE ...
//     GLOBAL-NAME ...
//
// With --speed it prints only the speed of the best of five passes, and the size of the summaries.

#include <algorithm>
#include <cstdio>
#include <ctime>

#include "base/text.h"
#include "syntax/python_summary.h"

using namespace wheelgate;

static void print(const PythonSummary& summary) {
  int oldest = first_python_minor;
  for (const PythonConstruct& construct : summary.constructs) oldest = std::max(oldest, construct.since);
  const PythonFault fault = summary.fault.value_or(PythonFault{});
  std::printf("%d %u %d %s\n", oldest, fault.line, fault.valid_before, fault.message.c_str());
  for (const PythonImport& found : summary.imports)
    std::printf("%u:%d:%s ", found.line, found.is_guarded ? 1 : 0, found.module.c_str());
  std::printf("\n%s", summary.names.c_str());
  for (const auto& [name, targets] : summary.conditional_names) std::printf("%s ", name.c_str());
  std::printf("\n");
}

static void print_speed(const std::vector<std::string>& sources) {
  double best = 0;
  uint64_t bytes = 0;
  uint64_t kept = 0;
  for (int pass = 0; pass < 5; ++pass) {
    bytes = kept = 0;
    const std::clock_t start = std::clock();
    for (const std::string& source : sources) {
      bytes += source.size();
      kept += size_of(summarize_python(source));
    }
    best = std::max(best, static_cast<double>(bytes) * CLOCKS_PER_SEC / static_cast<double>(std::clock() - start + 1));
  }
  std::printf("%.0f MB/s over %s; the summaries take %s\n", best / 1e6, format_size(bytes).c_str(),
              format_size(kept).c_str());
}

int main(int count, char** /*arguments*/) {
  std::vector<std::string> sources;
  for (char line[32]; std::fgets(line, sizeof(line), stdin) != nullptr;) {
    std::string& source = sources.emplace_back(parse_number(trim(line)).value_or(0), '\0');
    if (std::fread(source.data(), 1, source.size(), stdin) != source.size()) return 1;
  }
  if (count > 1) {
    print_speed(sources);
    return 0;
  }
  for (const std::string& source : sources) print(summarize_python(source));
}
