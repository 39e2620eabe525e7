#include "loader/modules.h"

#include <algorithm>
#include <array>

#include "base/text.h"

namespace wheelgate {

bool has_module_suffix(std::string_view path) {
  const std::string_view name = base_name(path);
  // Python on Windows takes a suffix in any case.
  if (name.size() >= 4 && lower(name.substr(name.size() - 4)) == ".pyd") return true;
  return name.ends_with(".so") && (name.contains(".cpython-") || name.contains(".abi3") || name.contains(".pypy"));
}

bool is_extension_module(std::string_view path, const Binary& binary) {
  const std::string_view name = base_name(path);
  // PySide names the libraries behind its modules so, as in libshiboken6.abi3.so.
  const bool may_be_library = name.starts_with("lib") && name.contains(".abi3") && name.ends_with(".so");
  if (has_module_suffix(name) && !may_be_library) return true;
  if (!name.ends_with(".so")) return false;
  const std::string_view stem = name.substr(0, name.find('.'));
  return std::ranges::any_of(binary.exports, [&](const Symbol& symbol) {
    // By length first, which spares a look at nearly every name.
    return std::ranges::any_of(std::array<std::string_view, 3>{"PyInit_", "PyModExport_", "init"}, [&](auto prefix) {
      return symbol.name.size() == prefix.size() + stem.size() && symbol.name.starts_with(prefix) &&
             symbol.name.ends_with(stem);
    });
  });
}

}  // namespace wheelgate
