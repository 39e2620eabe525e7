#include "knowledge/linux.h"

#include <algorithm>
#include <array>

namespace wheelgate {
namespace {

PolicyChange decode_change(Row& row) {
  PolicyChange change{row.words("machines"), row.words("libraries")};
  row.each_key("forbidden",
               [&](Row& symbols, const std::string& library) { change.forbidden[library] = symbols.words(library); });
  row.each_key("lifted",
               [&](Row& symbols, const std::string& library) { change.lifted[library] = symbols.words(library); });
  row.each_table("versions", [&](Row& lists, const std::string& family) {
    lists.each_key([&](Row& numbers, const std::string& machines) {
      change.versions.push_back({family, split_words(machines), numbers.words(machines)});
    });
  });
  return change;
}

void apply(const PolicyChange& change, Machine machine, LinuxPolicy& policy) {
  policy.libraries.insert_range(change.libraries);
  for (const auto& [library, symbols] : change.forbidden) policy.forbidden[library].insert_range(symbols);
  for (const auto& [library, symbols] : change.lifted) {
    for (const std::string_view symbol : symbols) policy.forbidden[library].erase(symbol);
  }
  for (const auto& [family, machines, numbers] : change.versions) {
    if (!std::ranges::contains(machines, to_string(machine))) continue;
    for (const std::string_view number : numbers) policy.versions.insert(text("{}_{}", family, number));
  }
}

// Any family of symbol versions may be named, but a misspelt one would set no limit.
void check_family(const Tree& node, const std::string& family) {
  constexpr std::array usual{"GLIBCXX", "CXXABI", "GCC", "ZLIB", "GLIBC"};
  if (std::ranges::contains(usual, family)) return;
  for (const char* known : usual) {
    if (!suggestion(family, std::array{lower(known)}).empty())
      reject_layout(node, text("unknown family '{}'; did you mean '{}'?", family, known));
  }
}

TargetSystem decode_system(Row& row, const std::string& name) {
  TargetSystem system{.name = name,
                      .title = row.string("title", name),
                      .libc = row.string("libc") == "musl" ? Libc::musl : Libc::glibc,
                      .libc_version = row.version("libc-version"),
                      .platlib = row.string("platlib", "lib"),
                      .python = row.version("python"),
                      .pip = row.string("pip"),
                      .pip_tags = row.strings("pip-tags")};
  row.strings("unconfirmed");
  row.each_key("versions", [&](Row& versions, const std::string& family) {
    check_family(versions[family], family);
    system.newest_versions[family] = versions.version(family);
  });
  row.finish();
  if (system.libc_version.empty())
    reject(row.tree(), text("the system '{}' needs a libc-version, such as \"2.28\"", name));
  return system;
}

}  // namespace

ManylinuxTable ManylinuxTable::decode(Row& row) {
  ManylinuxTable table;
  for (const Libc libc : {Libc::glibc, Libc::musl}) {
    row.each_table(to_string(libc), [&](Row& policy, const std::string& version) {
      const PolicyChange& change = table.changes[libc][DottedVersion(version)] = decode_change(policy);
      for (const auto& [library, symbols] : change.forbidden) table.ever_forbidden.insert_range(symbols);
    });
  }
  return table;
}

MuslTable MuslTable::decode(Row& row) { return {symbols_by_release(row)}; }

SystemsTable SystemsTable::decode(Row& row) {
  SystemsTable table;
  row.each_table([&](Row& system, const std::string& key) { table.systems.push_back(decode_system(system, key)); });
  return table;
}

std::span<const LinuxPolicy> ManylinuxTable::policies(Libc libc, Machine machine) const {
  const std::scoped_lock lock(cache->mutex);
  const auto [found, is_new] = cache->policies.try_emplace({libc, machine});
  if (!is_new) return found->second;
  LinuxPolicy policy;
  for (const auto& [version, change] : changes.at(libc)) {
    policy.libc_version = version;
    apply(change, machine, policy);
    if (std::ranges::contains(change.machines, to_string(machine))) found->second.push_back(policy);
  }
  return found->second;
}

bool ManylinuxTable::allows(Libc libc, const DottedVersion& version, std::string_view library) const {
  const auto& all = changes.at(libc);
  return std::ranges::any_of(all, [&](const auto& change) {
    const bool applies = version.empty() || change.first <= std::max(version, all.begin()->first);
    return applies && std::ranges::contains(change.second.libraries, library);
  });
}

std::vector<TargetSystem> SystemsTable::named(std::span<const std::string> targets) const {
  std::vector<TargetSystem> found;
  for (const TargetSystem& system : systems) {
    if (std::ranges::contains(targets, system.name)) found.push_back(system);
  }
  return found;
}

}  // namespace wheelgate
