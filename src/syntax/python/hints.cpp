#include "syntax/python/hints.h"

#include <algorithm>
#include <ranges>

#include "base/limits.h"
#include "base/needles.h"
#include "base/pattern.h"

namespace wheelgate::python {
namespace {

struct TellingName {
  std::string_view name;
  bool PythonSummary::* flag;
  bool is_part = false;  // "LoadLibrary" also stands for LoadLibraryExW
};

constexpr TellingName calls[] = {
    {"add_dll_directory", &PythonSummary::adds_dll_folder, true},
    {"AddDllDirectory", &PythonSummary::adds_dll_folder, true},
    {"SetDllDirectory", &PythonSummary::adds_dll_folder, true},
    {"CDLL", &PythonSummary::opens_library, true},
    {"WinDLL", &PythonSummary::opens_library, true},
    {"LoadLibrary", &PythonSummary::opens_library, true},
    {"load_lib", &PythonSummary::opens_library, true},
    {"load_op_library", &PythonSummary::opens_library, true},
    {"dlopen", &PythonSummary::opens_library, true},
    {"load_nvidia_dynamic_lib", &PythonSummary::opens_library, true},
    {"ctypes", &PythonSummary::uses_ctypes, true},
    {"RTLD_GLOBAL", &PythonSummary::uses_rtld_global},
    {"import_module", &PythonSummary::imports_by_name},
    {"ImportError", &PythonSummary::names_import_error},
    {"environ", &PythonSummary::changes_path},
    {"__file__", &PythonSummary::finds_own_folder},
    {"__path__", &PythonSummary::finds_own_folder},
    {"resources", &PythonSummary::reads_resources, true},
    {"pkgutil", &PythonSummary::reads_resources},
    {"avx", &PythonSummary::names_cpu_feature, true},
    {"AVX", &PythonSummary::names_cpu_feature, true},
    {"SVE", &PythonSummary::names_cpu_feature},
};
constexpr TellingName listing_calls[] = {
    {"glob", &PythonSummary::lists_folder},    {"iglob", &PythonSummary::lists_folder},
    {"listdir", &PythonSummary::lists_folder}, {"iterdir", &PythonSummary::lists_folder},
    {"scandir", &PythonSummary::lists_folder}, {"walk", &PythonSummary::walks_folders},
    {"rglob", &PythonSummary::walks_folders},
};

const NeedleSet& call_needles() {
  static const NeedleSet needles(
      std::views::transform(calls, [](const TellingName& call) { return std::string(call.name); }) |
      std::ranges::to<std::vector>());
  return needles;
}

}  // namespace

Hints::Hints(std::string_view source, PythonSummary& summary)
    : end_(source.data() + source.size()),
      next_call_(find_call(&source.front())),
      is_active_(next_call_ != end_),
      summary_(summary) {}

const char* Hints::find_call(const char* from) const {
  const size_t found = call_needles().find({from, end_});
  return found == std::string_view::npos ? end_ : from + found;
}

void Hints::note_name(std::string_view name) {
  if (name.size() >= 4 && name.size() <= 7) {
    for (const TellingName& call : listing_calls) summary_.*call.flag |= name == call.name;
  }
  if (next_call_ >= name.data() + name.size()) return;
  next_call_ = find_call(name.data() + name.size());
  for (const TellingName& call : calls)
    summary_.*call.flag |= call.is_part ? name.contains(call.name) : name == call.name;
}

void Hints::note_string(std::string_view body) {
  if (body.empty()) return;
  literals_.push_back(body);
  if (next_call_ < body.data() + body.size()) {
    static const Pattern feature(R"(re:\b(avx|AVX|SVE\b))");
    summary_.names_cpu_feature |= feature.matches(body);
    next_call_ = find_call(body.data() + body.size());
  }
  enforce(Limit::text_size, literals_.size() * sizeof(std::string_view), "what the rules need of a Python file");
}

void Hints::finish() {
  summary_.changes_path = summary_.changes_path && std::ranges::contains(literals_, "PATH");
  if (summary_.adds_dll_folder || summary_.changes_path || summary_.opens_library || summary_.imports_by_name ||
      summary_.finds_own_folder || summary_.reads_resources) {
    std::ranges::sort(literals_);
    summary_.literals.assign(literals_.begin(), std::ranges::unique(literals_).begin());
  }
}

}  // namespace wheelgate::python
