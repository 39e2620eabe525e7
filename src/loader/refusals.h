#pragma once

#include "loader/graph.h"

namespace wheelgate {

// A reason why a loader refuses a file that it has found, and that is well formed.
struct Refusal {
  std::string code;  // short and stable
  std::string detail;
  std::optional<Mitigation> mitigation;
};

// Each is for an object of the audited package that some walk loads.
std::vector<Refusal> linux_refusals(const LoadGraph& graph, int object);
std::vector<Refusal> bionic_refusals(const LoadGraph& graph, int object);
std::vector<Refusal> dyld_refusals(const LoadGraph& graph, int object);
std::vector<Refusal> emscripten_refusals(const LoadGraph& graph, int object);

// Why that version of the C library cannot relocate the file; nothing if it can. An empty version is the newest.
std::optional<Refusal> relocation_refusal(const Binary& binary, Libc libc, const DottedVersion& version);

// What a module for Android or iOS lacks, if it is not linked to Python's library.
std::optional<Refusal> unlinked_python_refusal(const LoadGraph& graph, int object);

}  // namespace wheelgate
