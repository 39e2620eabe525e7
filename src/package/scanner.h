#pragma once

#include <atomic>
#include <cstdint>
#include <string_view>

#include <optional>
#include "archive/stream.h"
#include "binary/budget.h"
#include "model/package.h"
#include "package/read.h"
#include "package/secret_scan.h"
#include "package/spool.h"
#include "package/text_selector.h"

namespace wheelgate {

// Whether a package's format gives the member a meaning. Such a member's text is always kept.
bool is_metadata(std::string_view path);

// Thrown when a binary's reader has asked for bytes that were taken for GPU kernels and left out. The input has to be
// read again with `holds_kernels`.
struct KernelsNeeded : std::exception {};

// Turns the bytes of one input's members into what the plan asks for, within the limits. Threads may share it.
class Scanner {
 public:
  // A folder has no `packed_size`.
  Scanner(const ScanPlan& plan, const ScanOptions& options, uint64_t packed_size = UINT64_MAX);

  const ScanPlan& plan() const { return plan_; }
  const ScanOptions& options() const { return options_; }
  uint64_t packed_size() const { return packed_size_; }

  // Counts a member against the limits, before anything of it is read.
  void admit(const Member& member);
  // Count more unpacked bytes, and a text that is kept.
  void admit_size(uint64_t size);
  void admit_text(uint64_t size);

  // Reads `data` to its end. A fault in the content becomes the member's Problem; one in the stream is thrown.
  void scan(Member& member, Chunks& data);
  // The part of `scan` that needs `data`. Returns the rest, which any thread may do while the stream goes on.
  std::function<void()> take_in(Member& member, Chunks& data);
  // As `scan`, and a large member is hashed and spooled beside the work of `data`.
  void scan(Member& member, Reader data);

  // Whether scanning `member` under the name `path` could have kept more.
  bool would_keep_more(const Member& member, std::string_view path) const;

  // Gives a copy of a file that was scanned under another name what its own name calls for, if its text was kept.
  void scan_copy(Member& member);

  // Null unless the plan asks for credentials.
  SecretScan* secrets() { return secrets_ ? &*secrets_ : nullptr; }

  // While this is set, files that are named like an image's layers are not searched, as they will be read as layers.
  bool leaves_layers = false;

 private:
  void summarize(Member& member, std::string_view source);
  void read_code_of(Member& member, Spool& held) const;
  void keep_if_needed(Member& member, const TextSelector::Interest& interest, Spool& held);

  const ScanPlan& plan_;
  const ScanOptions& options_;
  uint64_t packed_size_;
  TextSelector texts_;
  std::optional<SecretScan> secrets_;
  std::atomic<uint64_t> members_ = 0;
  std::atomic<uint64_t> unpacked_size_ = 0;
  std::atomic<uint64_t> kept_text_ = 0;
  mutable PackageBudget package_budget_;
};

}  // namespace wheelgate
