#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "base/pattern.h"
#include "binary/read.h"
#include "model/scan_plan.h"

namespace wheelgate {

// What a scan plan asks of one file.
class Request {
 public:
  Request(const ScanPlan& plan, std::string_view path, Budget& budget, Release release,
          const OmittedRanges* omitted = nullptr);

  const std::vector<Pattern>& strings() const { return strings_; }
  bool wants_symbols() const { return !symbol_needles_.empty(); }
  bool wants_symbol(std::string_view raw) const;
  bool wants_constants() const { return !constant_needles_.empty(); }
  bool wants_constant(std::string_view raw) const;
  // Null unless the plan asks for components.
  const ComponentSignatures* components() const { return components_; }
  // A reader shows it each symbol that the file defines, so that those which tell of a component are kept.
  void note_definition(std::string_view name, uint64_t address, bool is_function) const;
  struct Definition {
    std::string_view name;  // it points into the signatures
    uint64_t address = 0;
    bool is_function = false;
    auto operator<=>(const Definition&) const = default;
  };
  // Those noted since the last call, each once.
  std::vector<Definition> take_definitions() const;
  bool wants_extents() const { return wants_extents_; }
  bool wants_gpu_code() const { return wants_gpu_code_; }
  bool wants_signature() const { return wants_signature_; }
  bool wants_decoding() const { return wants_decoding_; }
  PeRecords pe_records() const { return pe_records_; }
  Budget& budget() const { return budget_; }
  void release(std::string_view stretch) const;
  const OmittedRanges* omitted() const { return omitted_; }

 private:
  std::vector<Pattern> strings_;
  std::vector<std::string> symbol_needles_;
  std::vector<std::string> constant_needles_;
  const ComponentSignatures* components_;
  mutable std::vector<Definition> definitions_;
  bool wants_extents_;
  bool wants_gpu_code_;
  bool wants_signature_;
  bool wants_decoding_;
  PeRecords pe_records_;
  Budget& budget_;
  Release release_;
  const OmittedRanges* omitted_;
};

}  // namespace wheelgate
