#pragma once

#include <atomic>
#include <functional>
#include <map>
#include <memory>
#include <mutex>

#include "base/tree.h"

namespace wheelgate {

// The tables of rules/data, with the rule files' changes. Each has a struct with a `name` and a `decode`, and is
// decoded when it is first asked for. Its TOML file explains its fields. Threads may share this.
class Knowledge {
 public:
  // `load` gives the document of the table with that name.
  explicit Knowledge(std::function<Tree(std::string_view name)> load);

  template <typename Table>
  const Table& get() const {
    return *static_cast<const Table*>(decoded(Table::name));
  }

  static std::vector<std::string> names();
  // Throws an Error if that table has a key that is wrong. `get` throws for a value that is wrong.
  void validate(std::string_view name) const;

 private:
  struct Slot {
    std::mutex mutex;
    Tree document;  // the decoded table may point into it
    std::shared_ptr<const void> table;
    std::atomic<const void*> ready = nullptr;
  };

  const void* decoded(std::string_view name) const;

  std::function<Tree(std::string_view)> load_;
  mutable std::map<std::string_view, Slot> slots_;
};

}  // namespace wheelgate
