#include "model/module_file.h"

#include <algorithm>
#include <array>

#include "base/text.h"

namespace wheelgate {

bool ModuleFile::has_python_tag() const {
  const std::string start = lower(tag.substr(0, 8));
  return start == "cpython-" || start.starts_with("abi3") || start.starts_with("pypy") ||
         start.starts_with("graalpy") || (start.starts_with("cp") && start.size() > 2 && is_digit(start[2]));
}

std::optional<ModuleFile> parse_module_file(std::string_view path) {
  const std::string_view file = base_name(path);
  // Python on Windows takes a suffix in any case.
  const bool is_pyd = file.size() >= 4 && lower(file.substr(file.size() - 4)) == ".pyd";
  if (!is_pyd && !file.ends_with(".so")) return std::nullopt;
  const std::string_view stem = file.substr(0, file.rfind('.'));
  const size_t dot = std::min(stem.find('.'), stem.size());
  const std::string_view name = stem.substr(0, dot) == "__init__" ? base_name(folder_name(path)) : stem.substr(0, dot);
  return ModuleFile{replace_all(name, "-", "_"), stem.substr(std::min(dot + 1, stem.size())), is_pyd};
}

std::string_view find_entry_point(const ModuleFile& file, const Binary& binary) {
  std::vector<std::string> wanted;
  for (const char* prefix : {"PyInit_", "PyModExport_", "_cffi_pypyinit_", "HPyInit_", "init"}) {
    wanted.push_back(prefix + file.name);
  }
  if (file.name.ends_with("_d") && binary.format() == BinaryFormat::pe) {
    wanted.push_back("PyInit_" + file.name.substr(0, file.name.size() - 2));
  }
  const bool is_punycode = std::ranges::any_of(file.name, [](char c) { return (c & 0x80) != 0; });
  std::string_view best;
  auto best_rank = wanted.end();
  for (const Symbol& symbol : binary.exports) {
    if (is_punycode && (symbol.name.starts_with("PyInitU_") || symbol.name.starts_with("PyModExportU_"))) {
      return symbol.name;
    }
    const auto rank = std::find(wanted.begin(), best_rank, symbol.name);
    if (rank == best_rank) continue;
    best_rank = rank;
    best = symbol.name;
  }
  return best;
}

bool has_module_suffix(std::string_view path) {
  const std::optional<ModuleFile> file = parse_module_file(path);
  // A variant such as MPI.mpich.cpython-312-darwin.so has its Python's tag last.
  return file && (file->is_pyd || ModuleFile{.tag = file->tag.substr(file->tag.rfind('.') + 1)}.has_python_tag() ||
                  file->has_python_tag());
}

bool is_extension_module(std::string_view path, const Binary& binary) {
  const std::optional<ModuleFile> file = parse_module_file(path);
  if (!file) return false;
  // PySide names the libraries behind its modules so, as in libshiboken6.abi3.so.
  const bool may_be_library = file->name.starts_with("lib") && file->tag.starts_with("abi3");
  return (has_module_suffix(path) && !may_be_library) || !find_entry_point(*file, binary).empty();
}

}  // namespace wheelgate
