#include "binary/names.h"

#include <algorithm>
#include <memory>

#include "base/limits.h"
#include "base/text.h"

namespace wheelgate {
namespace {

constexpr uint64_t smallest_block = 1 << 10;
constexpr uint64_t largest_block = 1 << 20;

}  // namespace

Names::Names(Binary& binary, Budget& budget) : budget_(budget) {
  const auto blocks = std::make_shared<std::deque<std::string>>();
  binary.names = blocks;
  blocks_ = blocks.get();
}

std::string_view Names::keep(std::string_view name) {
  budget_.hold(name.size());
  total_ += name.size();
  if (blocks_->empty() || blocks_->back().capacity() - blocks_->back().size() < name.size()) {
    blocks_->emplace_back().reserve(std::max<uint64_t>(name.size(), std::clamp(total_, smallest_block, largest_block)));
  }
  std::string& block = blocks_->back();
  block += name;
  return std::string_view(block).substr(block.size() - name.size());
}

Symbol& Names::add(std::vector<Symbol>& list, Symbol symbol) {
  // Symbols share their versions and libraries, but a fact has a copy for each.
  budget_.hold(entry_cost + symbol.version.size() + symbol.library.size());
  symbol.name = keep(symbol.name);
  return list.emplace_back(symbol);
}

std::string_view StringTable::at(uint64_t offset) {
  const std::string_view name = bytes_.c_string(offset);
  read_ += name.size();
  if (read_ > 2 * bytes_.size()) budget_.spend(name.size());
  return name;
}

void check_count(uint64_t count, std::string_view of_what) {
  if (count > value_of(Limit::symbols)) exceed(Limit::symbols, text("its number of {}", of_what));
}

}  // namespace wheelgate
