#include "binary/names.h"

#include <algorithm>
#include <memory>

#include "base/limits.h"
#include "base/text.h"

namespace wheelgate {
namespace {

constexpr uint64_t most_name_bytes = 768 << 20;
constexpr uint64_t smallest_block = 1 << 10;
constexpr uint64_t largest_block = 1 << 20;
constexpr uint64_t most_passes = 16;

}  // namespace

Names& Names::of(Binary& binary) {
  const auto names = std::make_shared<Names>();
  binary.names = names;
  return *names;
}

std::string_view Names::keep(std::string_view name) {
  total_ += name.size();
  if (total_ > most_name_bytes) fail(ErrorKind::limit, "its symbols' names take over {}", format_size(most_name_bytes));
  if (blocks_.empty() || blocks_.back().capacity() - blocks_.back().size() < name.size()) {
    blocks_.emplace_back().reserve(std::max<uint64_t>(name.size(), std::clamp(total_, smallest_block, largest_block)));
  }
  std::string& block = blocks_.back();
  block += name;
  return std::string_view(block).substr(block.size() - name.size());
}

StringTable::StringTable(Bytes bytes) : bytes_(bytes), budget_(bytes.size() * most_passes + largest_block) {}

std::string_view StringTable::at(uint64_t offset) {
  const std::string_view name = bytes_.c_string(offset);
  if (name.size() > budget_) fail(ErrorKind::limit, "its names are over {} times the size of their table", most_passes);
  budget_ -= name.size();
  return name;
}

void check_symbol_count(uint64_t count) { enforce(Limit::symbols, count, "the number of symbols"); }

}  // namespace wheelgate
