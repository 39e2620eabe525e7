#include "knowledge/knowledge.h"

#include <ranges>

#include "knowledge/components.h"
#include "knowledge/contents.h"
#include "knowledge/gpu.h"
#include "knowledge/libraries.h"
#include "knowledge/linux.h"
#include "knowledge/publishing.h"
#include "knowledge/sources.h"

namespace wheelgate {
namespace {

using Decoder = std::shared_ptr<const void> (*)(Row& row);

template <typename... Tables>
std::map<std::string_view, Decoder> decoders_of() {
  return {{Tables::name, [](Row& row) -> std::shared_ptr<const void> {
             return std::make_shared<const Tables>(Tables::decode(row));
           }}...};
}

const std::map<std::string_view, Decoder>& decoders() {
  static const auto all =
      decoders_of<BinariesTable, ClassifiersTable, ComponentsTable, ContentsTable, CoreMetadataTable, EarlyExportsTable,
                  GpuTable, ImportNamesTable, LibcSymbolsTable, LibrariesTable, LibstdcxxTable, LicensesTable,
                  ManylinuxTable, MuslTable, NumpyTable, OpenClaimsTable, OverviewTable, PlatformsTable, PypiTable,
                  PythonExportsTable, PythonModulesTable, SecretsTable, SourcesTable, StableAbiTable,
                  SystemLibrariesTable, SystemsTable, VcRuntimeTable, WheelMatrixTable, WindowsLibrariesTable,
                  ZipReadersTable>();
  return all;
}

}  // namespace

Knowledge::Knowledge(std::function<Tree(std::string_view name)> load) : load_(std::move(load)) {
  for (const auto& [name, decoder] : decoders()) slots_.try_emplace(name);
}

std::vector<std::string> Knowledge::names() {
  return std::views::keys(decoders()) | std::ranges::to<std::vector<std::string>>();
}

void Knowledge::validate(std::string_view name) const {
  try {
    decoded(name);
  } catch (const LayoutError&) {
    throw;
  } catch (const Error&) {
    return;
  }
}

const void* Knowledge::decoded(std::string_view name) const {
  Slot& slot = slots_.at(name);
  if (const void* table = slot.ready) return table;
  const std::scoped_lock lock(slot.mutex);
  if (!slot.table) {
    slot.document = load_(name);
    Row row(slot.document, std::string(name));
    std::shared_ptr<const void> table = decoders().at(name)(row);
    row.finish();
    slot.table = std::move(table);
  }
  return slot.ready = slot.table.get();
}

}  // namespace wheelgate
