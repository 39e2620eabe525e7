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
  bool wants_gpu_code_;
  bool wants_signature_;
  bool wants_decoding_;
  PeRecords pe_records_;
  Budget& budget_;
  Release release_;
  const OmittedRanges* omitted_;
};

}  // namespace wheelgate
