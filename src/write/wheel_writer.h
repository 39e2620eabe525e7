#pragma once

#include "archive/zip.h"
#include "model/repair_plan.h"
#include "write/deflate.h"
#include "write/patch.h"

namespace wheelgate {

// Makes a new wheel from an old one. Members that are not replaced are copied still compressed.
class WheelWriter {
 public:
  // `package` is what a scan found in `wheel`, which must outlive the writer.
  WheelWriter(const Source& wheel, Package package, int level);

  // Rewrites the binaries, the Python files and the tags. The new binaries are read by `scan`.
  void apply(const RepairPlan& plan, const ScanPlan& scan);
  // Adds or replaces a member. Threads may call it at once.
  void put(const std::string& path, std::string_view content, bool is_executable = false, const Release& release = {});
  // The wheel so far, as a scan would find it, but without the files that the caller has put.
  const Package& package() const { return package_; }
  std::string old_content(const std::string& path) const;
  // By path: why LIEF has not confirmed the edit of a binary.
  const std::map<std::string, std::string>& unconfirmed() const { return unconfirmed_; }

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

  Member put_binary(const PlannedBinary& planned, const ScanPlan& scan);
  Member put_python(const std::string& path, const std::string& source, bool is_executable);
  void replace_members(std::vector<Member> members);
  void recompress(const std::string& path);
  std::vector<const Entry*> in_order() const;

  const Source& wheel_;
  Package package_;
  std::string dist_info_;
  std::map<std::string, ZipEntry> old_entries_;
  Deflater deflater_;
  std::mutex mutex_;
  std::map<std::string, Entry> entries_;
  std::map<std::string, std::string> unconfirmed_;
};

}  // namespace wheelgate
