#pragma once

#include <map>
#include <memory>
#include <mutex>

#include <functional>
#include "audit/inputs.h"
#include "model/package.h"

namespace wheelgate {

// The local inputs of one run, which serve as each other's --with where one requires the other. Threads may share it.
class PackageSet {
 public:
  using Shared = std::shared_ptr<const Package>;

  PackageSet(std::span<const Input> inputs, std::function<Shared(const Input&)> read);

  // Throws an Error if the input cannot be read.
  Shared read(size_t index) { return get(index, false); }
  // The other inputs that the package requires, directly or not, in the order of the inputs. One that cannot be read is
  // left out, since it is reported in its own turn.
  std::vector<Shared> required_by(const Package& package);

 private:
  Shared get(size_t index, bool is_required);
  // Null if that input cannot be read, or be installed beside `package`.
  Shared companion(const Package& package, size_t index);

  std::span<const Input> inputs_;
  std::function<Shared(const Input&)> read_;
  std::vector<Package> names_;  // what each file's name says
  std::multimap<std::string, size_t> by_project_;
  bool has_several_projects_ = false;

  std::mutex mutex_;
  std::vector<Shared> kept_;
  size_t kept_members_ = 0;
};

}  // namespace wheelgate
