#pragma once

#include <atomic>
#include <string_view>
#include <vector>

#include "archive/stream.h"
#include "model/package.h"
#include "package/spool.h"
#include "secrets/search.h"

namespace wheelgate {

// Whether a file that starts with `head` may be a zip, a tar or a compressed file.
bool may_be_archive(std::string_view head);

// Searches the members of one input for credentials, where that takes more than streaming their bytes. Threads may
// share it. Its functions throw a `limit` Error if the input as a whole is over a limit.
class SecretScan {
 public:
  SecretScan(const SecretTable& table, uint64_t packed_size) : table_(table), packed_size_(packed_size) {}

  SecretSearch stream(std::string_view path) { return {table_, path, count_}; }
  std::vector<Secret> in_text(std::string_view path, std::string_view text) {
    return SecretSearch::in_text(table_, path, text, count_);
  }

  // All of a file but the machine code and GPU code of the member's binaries.
  void search_code(Member& member, Spool& file);
  // The entries of an archive, one level down. What cannot be unpacked is searched as it is.
  void search_archive(Member& member, Spool& file);
  void search_names(Member& member);
  // Marks the keys in a Python file that are in a long string whose name says that it is an example.
  void mark_examples(Member& member, std::string_view source) const;

  // An image's configuration: its environment, its labels and commands, and the history of its build.
  std::vector<Remnant> search_image_configuration(const Tree& configuration);

 private:
  void search_entry(Member& member, std::string_view entry, Chunks& data, Spool& file);
  void search_zip(Member& member, Spool& file);
  void search_stream(Member& member, Spool& file);
  // False if the tar is damaged or odd, and so has to be searched as one file.
  bool search_tar(Member& member, Reader tar, Spool& file);
  Reader counted(Reader data);
  void admit_size(uint64_t size);
  void search_settings(const Tree& node, Member& found);

  const SecretTable& table_;
  uint64_t packed_size_;
  // Inner archives have the limits on unpacked size to themselves, so that a bomb among them costs only this search.
  std::atomic<uint64_t> unpacked_size_ = 0;
  std::atomic<uint64_t> count_ = 0;
};

// Keeps a member that is dropped from the package among its remnants, if the search found something in it.
void keep_remnant(Member member, std::string_view place, std::vector<Remnant>& remnants);

}  // namespace wheelgate
