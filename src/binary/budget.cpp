#include "binary/budget.h"

#include <algorithm>

#include "base/limits.h"

namespace wheelgate {
namespace {

constexpr uint64_t free_passes = 4;
// The package_budget, which threads contend for, hears of whole pages only.
constexpr uint64_t charged_page_size = 4096;

uint64_t whole_pages(uint64_t bytes) { return bytes - bytes % charged_page_size; }

}  // namespace

Budget::Budget(PackageBudget& package_budget, uint64_t file_size)
    : package_budget_(package_budget), free_work_(free_passes * file_size + charged_page_size) {}

Budget::~Budget() { package_budget_.held -= whole_pages(held_); }

void Budget::spend(uint64_t work) {
  const uint64_t spent = spent_ += work;
  if (spent <= free_work_) return;
  const uint64_t overdrawn = package_budget_.overdrawn += std::min(work, spent - free_work_);
  enforce(Limit::binary_tables, overdrawn * overdraft_price,
          "the cost of tables that spell out far more than their size");
}

void Budget::hold(uint64_t bytes) {
  spend(bytes);
  const uint64_t held = held_ += bytes;
  const uint64_t added = whole_pages(held) - whole_pages(held - bytes);
  if (added > 0) enforce(Limit::binary_tables, package_budget_.held += added, "what is kept of the package's binaries");
}

}  // namespace wheelgate
