#include "knowledge/gpu.h"

namespace wheelgate {

GpuTable GpuTable::decode(Row& row) {
  GpuTable table{.drivers = row.patterns("drivers"),
                 .runtimes = row.patterns("runtimes"),
                 .self_dispatching = row.patterns("self-dispatching"),
                 .links_runtime_in = row.strings("links-runtime-in")};
  row.each_key("generic",
               [&](Row& processors, const std::string& target) { table.generic[target] = processors.strings(target); });
  row.table("component", [&](Row& components) {
    components.each_builtin_table([&](Row& one, const std::string& fact) {
      GpuComponent& component =
          table.components[fact] = {one.string("name"), one.patterns("packages"), one.patterns("suffixed"),
                                    one.patterns("soname"), one.flag("minors-mix")};
      one.each_key("floors",
                   [&](Row& floors, const std::string& symbol) { component.floors[symbol] = floors.version(symbol); });
    });
  });
  return table;
}

}  // namespace wheelgate
