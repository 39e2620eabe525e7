#include "syntax/python_summary.h"

#include "base/limits.h"
#include "syntax/python/parser.h"

namespace wheelgate {
namespace {

PythonSummary read(std::string_view bytes, std::span<const std::string_view> functions,
                   std::vector<PythonCall>* calls) {
  enforce(Limit::parsed_size, bytes.size(), "the size of a Python file");
  python::Source source(bytes);
  PythonSummary summary{.fault = source.fault()};
  python::Nodes nodes;
  python::Hints hints(source.text(), summary);
  python::Recorder recorder(source, nodes, summary);
  if (calls != nullptr) recorder.keep_calls(functions, *calls);
  python::Parser(source, nodes, recorder, hints, summary).parse_file();
  recorder.finish();
  hints.finish();
  return summary;
}

uint64_t size_of(const std::vector<std::string>& strings) {
  uint64_t size = 0;
  for (const std::string& one : strings) size += sizeof(std::string) + one.size();
  return size;
}

}  // namespace

PythonSummary summarize_python(std::string_view source) {
  PythonSummary summary = read(source, {}, nullptr);
  summary.imports.shrink_to_fit();
  summary.uses.shrink_to_fit();
  return summary;
}

std::vector<PythonCall> find_python_calls(std::string_view source, std::span<const std::string_view> functions) {
  std::vector<PythonCall> calls;
  read(source, functions, &calls);
  return calls;
}

uint64_t size_of(const PythonSummary& summary) {
  uint64_t size = sizeof(summary) + summary.names.size() + summary.version.size() + size_of(summary.literals) +
                  size_of(summary.exports) + size_of(summary.functions);
  for (const PythonImport& import : summary.imports)
    size += sizeof(import) + import.module.size() + size_of(import.names) + size_of(import.aliases);
  for (const PythonUse& use : summary.uses) size += sizeof(use) + use.target.size();
  for (const PythonRead& one : summary.reads) size += sizeof(one) + one.package.size() + one.path.size();
  for (const auto& name : summary.conditional_names) size += sizeof(name) + name.first.size();
  return size;
}

}  // namespace wheelgate
