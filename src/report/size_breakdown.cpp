#include "report/size_breakdown.h"

#include <algorithm>
#include <tuple>

#include "base/text.h"

namespace wheelgate {
namespace {

using SizeTable = std::map<std::string, SizeRow, std::less<>>;

bool is_larger(const SizeRow& a, const SizeRow& b) {
  return std::tie(a.packed, a.unpacked) > std::tie(b.packed, b.unpacked);
}

std::vector<SizeRow> largest_first(const SizeTable& table) {
  std::vector<SizeRow> rows;
  rows.reserve(table.size());
  for (const auto& [name, row] : table) rows.emplace_back(row).name = name;
  std::ranges::stable_sort(rows, is_larger);
  return rows;
}

// A file counts for the deepest of its folders that holds a twentieth of the package, or else for its top folder.
std::vector<SizeRow> sizes_by_folder(const SizeTable& files, const SizeRow& total) {
  const auto weight = [&](const SizeRow& row) { return total.packed > 0 ? row.packed : row.unpacked; };
  std::map<std::string_view, uint64_t> weights;
  for (const auto& [path, file] : files) {
    for (std::string_view folder = folder_name(path); !folder.empty(); folder = folder_name(folder))
      weights[folder] += weight(file);
  }
  std::map<std::string_view, SizeRow> chosen;
  for (const auto& [path, file] : files) {
    std::string_view folder = folder_name(path);
    while (!folder_name(folder).empty() && weights[folder] < weight(total) / 20) folder = folder_name(folder);
    chosen[folder].add(file);
  }
  SizeTable table;
  for (const auto& [folder, row] : chosen) {
    const char* remark = weight(row) < weights[folder] ? " (the rest)" : "";
    table[folder.empty() ? "(top level)" : text("{}/{}", folder, remark)] = row;
  }
  return largest_first(table);
}

std::string section_title(const Value& part) {
  const std::string_view role = part.attribute("role");
  if (!part.attribute("section").empty()) return std::string(part.attribute("section"));
  return role == "symbols" ? "(symbol table)" : role == "debug-file" ? "(debug files)" : "(outside sections)";
}

std::string gpu_title(const Value& part) {
  const std::string_view kind = part.attribute("kind");
  return text("{}{}", part.attribute("arch"), kind == "ptx" ? " PTX" : kind == "lto" ? " LTO" : "");
}

class Savings {
 public:
  // `whole` is the same size, for sums over whole files. Those can be exact though each part is an estimate.
  void add(const Value& part, const SizeRow& estimate, const SizeRow& whole) {
    const std::string_view role = part.attribute("role");
    if (role == "debug") count("strip-debug", "", part, estimate);
    if (role == "symbols") count("strip-symbols", "", part, estimate);
    if (role == "debug-file") count("remove-debug-files", "", part, whole);
    if (!part.attribute("copy-of").empty()) count("remove-copies", "", part, whole);
    if (!part.attribute("arch").empty()) count("drop-gpu", gpu_title(part), part, estimate);
    if (!part.attribute("machine").empty())
      count("drop-machine", std::string(part.attribute("machine")), part, estimate);
  }

  std::vector<Saving> sorted() && {
    std::vector<Saving> savings;
    for (auto& [key, entry] : entries_) {
      for (SizeRow& file : largest_first(entry.files)) entry.saving.files.push_back(std::move(file.name));
      if (key.first == "remove-copies") entry.saving.original = originals_.at(entry.saving.files.front());
      savings.push_back(std::move(entry.saving));
    }
    std::ranges::stable_sort(savings, is_larger, &Saving::size);
    return savings;
  }

 private:
  struct Entry {
    Saving saving;
    SizeTable files;
  };

  void count(std::string_view action, const std::string& name, const Value& part, const SizeRow& size) {
    Entry& entry = entries_[{action, name}];
    entry.saving.action = action;
    entry.saving.size.name = name;
    entry.saving.size.add(size);
    entry.saving.has_macho |= part.attribute("format") == "macho";
    entry.files[part.file].add(size);
    if (action == "remove-copies") originals_[part.file] = part.attribute("copy-of");
  }

  std::map<std::pair<std::string_view, std::string>, Entry> entries_;
  std::map<std::string_view, std::string_view> originals_;
};

}  // namespace

SizeBreakdown break_down_size(const Inspection& inspection, bool is_whole) {
  SizeBreakdown sizes{.identity = inspection.identity};
  SizeTable files;
  SizeTable sections;
  SizeTable gpus;
  Savings savings;
  for (const Value& part : inspection.facts.at(std::string(size_breakdown_fact)).values) {
    const std::optional<uint64_t> packed = parse_number(part.attribute("packed"));
    const SizeRow whole{.packed = packed.value_or(0),
                        .unpacked = parse_number(part.text).value_or(0),
                        .is_estimate = part.attribute("compressed") == "together"};
    const SizeRow estimate{.packed = whole.packed, .unpacked = whole.unpacked, .is_estimate = packed.has_value()};
    sizes.is_packed |= packed.has_value();
    sizes.total.add(whole);
    files[part.file].add(whole);
    if (!part.attribute("format").empty()) sections[section_title(part)].add(estimate);
    if (!part.attribute("arch").empty()) gpus[gpu_title(part)].add(estimate);
    savings.add(part, estimate, whole);
  }
  sizes.folders = sizes_by_folder(files, sizes.total);
  sizes.files = largest_first(files);
  sizes.sections = largest_first(sections);
  sizes.gpus = largest_first(gpus);
  sizes.savings = std::move(savings).sorted();
  // The layers of an image may be compressed once more, and then they add up to more than its file.
  if (is_whole && sizes.is_packed && sizes.identity.size >= sizes.total.packed) {
    sizes.archive_overhead = sizes.identity.size - sizes.total.packed;
    sizes.total.packed = sizes.identity.size;
    sizes.total.is_estimate = false;
  }
  return sizes;
}

}  // namespace wheelgate
