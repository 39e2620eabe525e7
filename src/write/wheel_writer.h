#pragma once

#include "archive/zip.h"
#include "model/repair_plan.h"
#include "write/deflate.h"
#include "write/patch.h"

namespace wheelgate {

// Makes a new wheel from an old one. Members that are not replaced are copied still compressed.
class WheelWriter {
 public:
  // `package` is what a scan found in `wheel`. Both must outlive the writer.
  WheelWriter(const Source& wheel, const Package& package, int level);

  // Rewrites the binaries, the Python files and the tags.
  void apply(const RepairPlan& plan);
  // Adds or replaces a member. Threads may call it at once.
  void put(const std::string& path, std::string_view content, bool is_executable = false, const Release& release = {});
  // Gives a member the hash and size that it has in the new wheel.
  void update(Member& member) const;

  // Writes RECORD and the zip. `time` is that of every member, in seconds since 1970.
  void finish(uint64_t time, const ByteSink& sink);

 private:
  struct Entry {
    ZipEntry zip;
    std::array<uint8_t, 32> sha256{};
    std::vector<PackedPiece> pieces;
    bool is_copied = false;  // the pieces are in the old wheel, and not in the deflater's file
  };

  const ZipEntry& old_entry(const std::string& path) const;
  std::string old_content(const std::string& path) const;
  void put_binary(const PlannedBinary& planned);
  void recompress(const std::string& path);
  std::vector<const Entry*> in_order() const;

  const Source& wheel_;
  const Package& package_;
  std::string dist_info_;
  std::map<std::string, ZipEntry> old_entries_;
  Deflater deflater_;
  std::mutex mutex_;
  std::map<std::string, Entry> entries_;
};

}  // namespace wheelgate
