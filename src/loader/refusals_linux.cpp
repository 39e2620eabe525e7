// What glibc (elf/dl-load.c, dl-reloc.c, dl-version.c) and musl (ldso/dynlink.c) refuse.

#include <algorithm>

#include "base/effort.h"
#include "imports/optional_imports.h"
#include "loader/refusals.h"

namespace wheelgate {
namespace {

// glibc sets 1,664 bytes aside in each thread for the libraries that dlopen loads, and rounding leaves a little more.
constexpr uint64_t static_tls_surplus = 1664;
constexpr uint64_t static_tls_slack = 64;

// The objects of a walk whose thread-local variables must lie at a fixed distance from the thread pointer.
std::set<int> static_tls_owners(const LoadGraph& graph, const Walk& walk) {
  const std::vector<Object>& objects = graph.installation->objects();
  std::set<int> owners;
  std::set<std::string_view> imported;
  for (const int object : walk.objects) {
    for (const std::string& variable : objects[object].binary->elf()->initial_exec_variables) {
      spend(20);
      if (variable.empty())
        owners.insert(object);
      else
        imported.insert(variable);
    }
  }
  for (const int object : walk.objects) {
    const Binary& binary = *objects[object].binary;
    if (imported.empty() || binary.elf()->tls_size == 0) continue;
    spend(binary.exports.size());
    if (std::ranges::any_of(binary.exports, [&](const Symbol& symbol) { return imported.contains(symbol.name); }))
      owners.insert(object);
  }
  return owners;
}

// The room is never given back, so the modules that importing the package loads all share it.
std::set<int> static_tls_on_import(const Analysis& analysis) {
  const LoadGraph& graph = load_graph(analysis);
  const std::vector<Object>& objects = graph.installation->objects();
  std::vector<std::pair<int, std::set<int>>> users;
  std::set<int> owners;
  for (const Walk& walk : graph.walks) {
    const int entry = walk.objects.front();
    if (walk.purpose.role != Role::module || !graph.installation->is_own(entry) ||
        objects[entry].binary->elf() == nullptr)
      continue;
    owners.insert_range(users.emplace_back(entry, static_tls_owners(graph, walk)).second);
  }
  uint64_t total = 0;
  for (const int owner : owners) total += std::min<uint64_t>(objects[owner].binary->elf()->tls_size, UINT32_MAX);
  owners.clear();
  // The import graph is worked out only if there could be too little room.
  for (const auto& [entry, its_owners] : users) {
    if (total > static_tls_surplus && is_needed_on_import(analysis, *objects[entry].node->member))
      owners.insert_range(its_owners);
  }
  return owners;
}

// The fault is that of the module or library that Python opens, since a program gets as much room as it needs.
std::optional<Refusal> static_tls_refusal(const LoadGraph& graph, int object) {
  const Walk& walk = graph.walks[graph.first_walk[object]];
  const std::vector<Object>& objects = graph.installation->objects();
  if (walk.objects.front() != object || !walk.purpose.is_loaded_by_python()) return std::nullopt;
  uint64_t total = 0;
  const Object* largest = nullptr;
  std::set<int> owners = static_tls_owners(graph, walk);
  if (owners.empty()) return std::nullopt;
  const Analysis& analysis = graph.installation->analysis;
  const std::set<int>& shared = analysis.shared<static_tls_on_import>();
  if (!shared.empty() && is_needed_on_import(analysis, *objects[object].node->member)) owners.insert_range(shared);
  for (const int owner : owners) {
    const uint64_t size = std::min<uint64_t>(objects[owner].binary->elf()->tls_size, UINT32_MAX);
    total += size;
    if (largest == nullptr || size > largest->binary->elf()->tls_size) largest = &objects[owner];
  }
  if (total == 0) return std::nullopt;
  if (objects[object].loader == Loader::musl) {
    return Refusal{
        "static-tls",
        text("{} has initial-exec thread-local variables, which musl does not allow in a library that is opened later",
             largest->node->name)};
  }
  if (total <= static_tls_surplus + static_tls_slack) return std::nullopt;
  return Refusal{"static-tls", text("importing it takes {} bytes of initial-exec thread-local variables, most of them "
                                    "in {}, and glibc has room for {}",
                                    total, largest->node->name, static_tls_surplus)};
}

}  // namespace

std::optional<Refusal> relocation_refusal(const Binary& binary, Libc libc, const DottedVersion& version) {
  const ElfDetails& elf = *binary.elf();
  // A static program relocates itself.
  if (binary.kind == BinaryKind::executable && elf.interpreter.empty()) return std::nullopt;
  if (elf.has_android_relocations || elf.has_android_relr)
    return Refusal{"android-relocations", text("its relocations are packed in Android's way, which {} ignores", libc)};
  // With that version among its needs, the file is the business of symbol-version-too-new.
  if (!elf.has_relr || std::ranges::contains(elf.version_needs, "GLIBC_ABI_DT_RELR", &VersionNeed::version))
    return std::nullopt;
  const DottedVersion first = libc == Libc::musl ? DottedVersion{1, 2} : DottedVersion{2, 36};
  if (!version.empty() && version < first)
    return Refusal{
        "relr", text("its relocations are packed as DT_RELR, which {} {} ignores, so that it crashes", libc, version)};
  const bool links_glibc = std::ranges::contains(binary.libraries, "libc.so.6", &Library::name);
  if (libc == Libc::musl || !links_glibc || elf.version_needs.empty()) return std::nullopt;
  return Refusal{"relr", "glibc refuses DT_RELR in a file that does not ask for the version GLIBC_ABI_DT_RELR"};
}

std::vector<Refusal> linux_refusals(const LoadGraph& graph, int object) {
  const Installation& installation = *graph.installation;
  const Object& file = installation.objects()[object];
  const Libc libc = file.loader == Loader::musl ? Libc::musl : Libc::glibc;
  std::vector<Refusal> refusals;
  if (libc == Libc::glibc && file.binary->elf()->forbids_dlopen && graph.is_loaded_by_python[object])
    refusals.push_back({"nodlopen", "it was linked with -z nodlopen, so Python cannot open it"});
  if (auto refusal = relocation_refusal(*file.binary, libc, installation.platform.floor))
    refusals.push_back(std::move(*refusal));
  if (auto refusal = static_tls_refusal(graph, object)) refusals.push_back(std::move(*refusal));
  return refusals;
}

}  // namespace wheelgate
