#include "repair/naming.h"

#include "analysis/claims.h"
#include "base/hash.h"

namespace wheelgate {
namespace {

// Files are numbered in the order in which they are reached, so that a cycle is spelled out in one way only.
void hash_graph(const Trace& trace, int root, const std::string& project, Hasher& hasher) {
  std::vector<int> order{root};
  std::map<int, size_t> numbers{{root, 0}};
  for (size_t next = 0; next < order.size(); ++next) {
    const TracedFile& file = trace.files[order[next]];
    hasher.update(text("file {}\n", to_hex(file.member().sha256)));
    for (const Need& need : file.needs) {
      hasher.update(text("need {}\n", static_cast<int>(need.kind)));
      // A later repair may bundle what this one leaves open, and would not rename this file.
      if (need.kind == Need::Kind::trusted || need.kind == Need::Kind::missing) hasher.update(project);
      if (need.target < 0) continue;
      const auto [number, is_new] = numbers.emplace(need.target, order.size());
      if (is_new) order.push_back(need.target);
      hasher.update(text("leads to {}\n", number->second));
    }
  }
}

// As auditwheel and delvewheel spell them: libfoo-1a2b3c4d.so.1, and foo-HASH.dll with 32 digits.
std::string with_mark(std::string_view name, const std::string& mark, bool is_dll) {
  const size_t dot = std::min(is_dll ? name.rfind('.') : name.find('.'), name.size());
  return text("{}-{}{}", name.substr(0, dot), mark, name.substr(dot));
}

}  // namespace

std::map<const MachineFile*, std::string> name_libraries(const Analysis& analysis, const Trace& trace,
                                                         const RepairSettings& settings) {
  std::map<const MachineFile*, std::string> names;
  std::map<const MachineFile*, Hasher> hashers;
  std::map<const MachineFile*, std::vector<Machine>> machines;
  for (int index = 0; index < std::ssize(trace.files); ++index) {
    const TracedFile& file = trace.files[index];
    if (file.source != nullptr) {
      hash_graph(trace, index, analysis.package.name, hashers[file.source]);
      machines[file.source].push_back(file.binary->machine);
    }
    // A forwarder's text cannot grow, so the DLL that it names keeps its name.
    for (const Need& need : file.needs) {
      if (need.kind == Need::Kind::bundled &&
          (need.is_forwarded || is_listed(settings.unmangled, need.library.name, file.binary->format())))
        names.emplace(trace.files[need.target].source, base_name(need.library.name));
    }
  }
  for (auto& [source, hasher] : hashers) {
    if (settings.strips) hasher.update("stripped");
    const bool is_dll = source->member.binaries.front().pe() != nullptr;
    std::string mark = to_hex(hasher.finish()).substr(0, is_dll ? 32 : 8);
    // In a universal2 wheel each machine may have a library of its own, and the name then says which.
    if (machines[source].size() == 1 && oldest_claim(analysis).machines.size() > 1)
      mark = text("{}-{}", apple_name(machines[source].front()), mark);
    names.emplace(source, with_mark(base_name(source->path), mark, is_dll));
  }
  return names;
}

}  // namespace wheelgate
