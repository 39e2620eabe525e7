#include "binary/request.h"

#include <algorithm>
#include <utility>

#include "base/demangle.h"
#include "model/component.h"

namespace wheelgate {
namespace {

std::vector<std::string> needles_of(const std::vector<Probe>& probes, std::string_view path) {
  std::vector<std::string> needles;
  for (const Probe& probe : probes) {
    if (!probe.files.matches(path)) continue;
    if (probe.patterns.empty()) needles.emplace_back();
    for (const Pattern& pattern : probe.patterns) {
      std::string needle = mangled_needle(pattern);
      if (!std::ranges::contains(needles, needle)) needles.push_back(std::move(needle));
    }
  }
  return needles;
}

bool holds_any(std::string_view raw, const std::vector<std::string>& needles) {
  return std::ranges::any_of(needles, [&](const std::string& needle) { return raw.contains(needle); });
}

}  // namespace

Request::Request(const ScanPlan& plan, std::string_view path, Budget& budget, Release release,
                 const OmittedRanges* omitted)
    : symbol_needles_(needles_of(plan.symbols, path)),
      constant_needles_(needles_of(plan.constants, path)),
      components_(plan.components ? &plan.components() : nullptr),
      wants_extents_(plan.measure_sizes),
      wants_gpu_code_(plan.read_gpu_code),
      wants_signature_(plan.verify_signatures),
      wants_decoding_(plan.decode_code),
      pe_records_(plan.pe_records),
      budget_(budget),
      release_(std::move(release)),
      omitted_(omitted) {
  for (const Probe& probe : plan.strings) {
    if (!probe.files.matches(path)) continue;
    if (probe.patterns.empty()) strings_.emplace_back("*");
    strings_.insert(strings_.end(), probe.patterns.begin(), probe.patterns.end());
  }
}

bool Request::wants_symbol(std::string_view raw) const { return holds_any(raw, symbol_needles_); }
bool Request::wants_constant(std::string_view raw) const { return holds_any(raw, constant_needles_); }

void Request::note_definition(std::string_view name, uint64_t address, bool is_function) const {
  // Most names of a large library are mangled C++, and long.
  if (components_ == nullptr || name.starts_with("_Z") || name.starts_with('?')) return;
  const auto found = components_->symbols.find(name);
  if (found == components_->symbols.end()) return;
  budget_.hold(entry_cost);
  definitions_.push_back({*found, address, is_function});
}

std::vector<Request::Definition> Request::take_definitions() const {
  std::ranges::sort(definitions_);
  definitions_.erase(std::ranges::unique(definitions_).begin(), definitions_.end());
  return std::exchange(definitions_, {});
}

void Request::release(std::string_view stretch) const {
  if (release_) release_(stretch);
}

}  // namespace wheelgate
