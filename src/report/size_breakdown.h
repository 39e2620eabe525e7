#pragma once

// Why a package is as large as it is, and what would make it smaller.

#include "report/inspection.h"

namespace wheelgate {

inline constexpr std::string_view size_breakdown_fact = "size-part";

struct SizeRow {
  std::string name;
  uint64_t packed = 0;
  uint64_t unpacked = 0;
  bool is_estimate = false;  // of `packed`

  void add(const SizeRow& other) {
    packed += other.packed;
    unpacked += other.unpacked;
    is_estimate |= other.is_estimate;
  }
};

struct Saving {
  std::string_view action;  // strip-debug, strip-symbols, remove-debug-files, remove-copies, drop-gpu or drop-machine
  SizeRow size;             // its name is that of the architecture to drop
  std::vector<std::string> files;
  std::string original;  // of the first file, if that is a copy
  bool has_macho = false;
};

// Each list has the largest first.
struct SizeBreakdown {
  Identity identity;
  bool is_packed = false;  // false for a folder or a bare binary
  SizeRow total;
  uint64_t archive_overhead = 0;  // the part of `total` that is in no file, such as a zip's directory
  std::vector<SizeRow> folders;
  std::vector<SizeRow> files;
  std::vector<SizeRow> sections;
  std::vector<SizeRow> gpus;
  std::vector<Saving> savings;  // each as if no other were made
};

// `is_whole` is false if the inspection covers only some of the package's files.
SizeBreakdown break_down_size(const Inspection& inspection, bool is_whole);

std::string render_sizes(const SizeBreakdown& sizes, bool shows_all, const Painter& paint);
std::string render_sizes_as_json(const SizeBreakdown& sizes);

}  // namespace wheelgate
