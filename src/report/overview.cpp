#include "report/overview.h"

#include <algorithm>
#include <set>
#include <utility>

#include "base/text.h"

namespace wheelgate {
namespace {

constexpr size_t title_width = 12;
constexpr std::array components = {std::pair{"cuda-version", "CUDA"}, std::pair{"cudnn-version", "cuDNN"},
                                   std::pair{"nccl-version", "NCCL"}, std::pair{"rocm-version", "ROCm"}};

struct Natural {
  bool operator()(std::string_view a, std::string_view b) const { return compare_naturally(a, b) < 0; }
};
using Names = std::set<std::string, Natural>;
using Sizes = std::map<std::string, uint64_t, Natural>;

std::string joined(const Names& names, std::string_view separator = ", ") {
  return join(std::vector(names.begin(), names.end()), separator);
}

// A file's folder, two levels deep at most.
std::string top_folder(std::string_view path) {
  const std::string_view folder = folder_name(path);
  return folder.empty() ? "./" : text("{}/", folder.substr(0, folder.find('/', folder.find('/') + 1)));
}

class Overview {
 public:
  Overview(const Inspection& inspection, bool shows_all, const Painter& paint)
      : inspection_(inspection), shows_all_(shows_all), paint_(paint) {}

  std::string write() && {
    write_identity();
    write_sizes();
    write_binaries();
    write_libraries();
    write_components();
    write_gpus();
    rows("loads", dependency_tree(values("dependency"), paint_), 10);
    if (has_cut_)
      out_ += paint_(Style::dim, "--all shows every line. For more on sizes, use `size` in place of `inspect`.") + "\n";
    return std::move(out_);
  }

 private:
  std::span<const Value> values(std::string_view fact) const {
    const auto found = inspection_.facts.find(fact);
    return found == inspection_.facts.end() ? std::span<const Value>() : found->second.values;
  }

  Names distinct(std::string_view fact) const {
    Names names;
    for (const Value& value : values(fact)) names.insert(value.text);
    return names;
  }

  // The lines are printable already.
  void rows(std::string_view title, std::vector<std::string> lines, size_t most) {
    if (!shows_all_ && lines.size() > most + 1) {
      lines[most] = text("and {} more", lines.size() - most);
      lines.resize(most + 1);
      has_cut_ = true;
    }
    for (const std::string& line : lines) {
      out_ += text("  {}{}\n", paint_(Style::bold, text("{:{}}", std::exchange(title, ""), title_width)), line);
    }
  }

  void prose(std::string_view title, const std::string& words) {
    if (!words.empty()) rows(title, {wrapped(words, title_width + 2)}, 1);
  }

  void largest(std::string_view title, const Sizes& sizes) {
    std::vector<std::pair<std::string, uint64_t>> sorted(sizes.begin(), sizes.end());
    std::ranges::stable_sort(sorted, std::greater(), &std::pair<std::string, uint64_t>::second);
    std::vector<std::string> lines;
    lines.reserve(sorted.size());
    for (const auto& [name, size] : sorted) lines.push_back(text("{:>10}  {}", format_size(size), printable(name)));
    rows(title, std::move(lines), 4);
  }

  void write_identity() {
    const Identity& identity = inspection_.identity;
    out_ += paint_(Style::bold, printable(identity.file)) + "\n";
    prose("package", std::string(trim(text("{} {} {}", to_string(identity.format), identity.name, identity.version))));
    std::vector<std::string> tags{join(identity.pythons, "."), join(identity.abis, "."), join(identity.platforms, ".")};
    std::erase(tags, "");
    prose(identity.format == PackageFormat::conda ? "platform" : "tags", join(tags, "-"));
    if (const Names best = distinct("earned-tag"); !best.empty())
      prose("best tag", joined(best) + " (the most portable that its binaries allow)");
    prose("top level", samples_of(std::vector(std::from_range, distinct("top-level")), shows_all_ ? 100'000 : 12));
  }

  void write_sizes() {
    Sizes folders;
    Sizes files;
    uint64_t total = 0;
    for (const Value& value : values("file-size")) {
      const uint64_t size = *parse_number(value.text);
      folders[top_folder(value.file)] += size;
      files[value.file] = size;
      total += size;
    }
    const uint64_t packed = inspection_.identity.size;
    prose("size", text("{}{} unpacked, in {}", packed == 0 ? "" : format_size(packed) + " packed, ", format_size(total),
                       count_of(values("file-size").size(), "file")));
    largest("folders", folders);
    largest("largest", files);
  }

  void write_binaries() {
    static const std::map<std::string_view, std::string_view> formats{
        {"elf", "ELF"}, {"macho", "Mach-O"}, {"pe", "PE"}, {"wasm", "WebAssembly"}};
    std::map<std::pair<std::string, std::string_view>, size_t> counts;
    for (const Value& value : values("machine"))
      ++counts[{text("{} {}", formats.at(value.attribute("format")), value.text), value.attribute("kind")}];
    std::vector<std::string> parts;
    parts.reserve(counts.size());
    for (const auto& [sort, count] : counts) {
      const auto& [platform, kind] = sort;
      const std::string number = kind == "library"
                                     ? text("{} librar{}", count, count == 1 ? "y" : "ies")
                                     : count_of(count, kind == "executable" ? "program" : text("{} file", kind));
      parts.push_back(text("{} ({})", number, platform));
    }
    prose("binaries", join(parts, ", "));
    prose("C++ ABI", joined(distinct("cxx-abi")));
  }

  void write_libraries() {
    std::map<std::string_view, Names> by_source;
    for (const Value& edge : values("dependency")) by_source[edge.attribute("resolution")].insert(edge.text);
    by_source.erase("package");
    std::string_view title = "needs";
    for (const auto& [source, names] : by_source) {
      const std::string list = samples_of(std::vector(std::from_range, names), shows_all_ ? names.size() : 12);
      prose(std::exchange(title, ""), text("{}: {}", library_source(source), list));
    }
  }

  void write_components() {
    std::vector<std::string> parts;
    for (const auto& [fact, title] : components) {
      if (!values(fact).empty()) parts.push_back(text("{} {}", title, joined(distinct(fact), " and ")));
    }
    std::map<std::string_view, Names> by_kind;
    for (const Value& value : values("component")) by_kind[value.attribute("kind")].insert(value.text);
    for (const char* kind : {"library", "runtime"}) parts.append_range(by_kind[kind]);
    for (const auto& [kind, noun] : {std::pair{"crate", "Rust crate"}, {"go-module", "Go module"}}) {
      if (shows_all_) {
        parts.append_range(by_kind[kind]);
      } else if (!by_kind[kind].empty()) {
        parts.push_back(count_of(by_kind[kind].size(), noun));
        has_cut_ = true;
      }
    }
    prose("components", samples_of(parts, shows_all_ ? parts.size() : 60));
  }

  void write_gpus() {
    Sizes costs;
    for (const Value& arch : values("gpu-arch")) {
      costs[arch.text + (arch.attribute("kind") == "ptx" ? " PTX" : "")] +=
          parse_number(arch.attribute("bytes")).value_or(0);
    }
    std::vector<std::string> parts;
    for (const auto& [arch, bytes] : costs) parts.push_back(text("{} {}", arch, format_size(bytes)));
    prose("GPU code", join(parts, ", "));

    const Names gpus = distinct("gpu-coverage");
    std::map<std::string, std::map<std::string, std::string_view>> support;
    size_t width = 0;
    for (const Value& value : values("gpu-coverage")) {
      support[value.file][value.text] = value.attribute("support");
      width = std::max(width, base_name(value.file).size());
    }
    const auto row = [&](std::string_view title, const auto& cell_for) {
      std::string line = text("{:{}}", printable(title), width);
      for (const std::string& gpu : gpus)
        line += text(" {:{}}", printable(cell_for(gpu)), std::max<size_t>(gpu.size(), 7));
      return line.substr(0, line.find_last_not_of(' ') + 1);
    };
    std::vector<std::string> lines{row("", [](const std::string& gpu) { return gpu; })};
    for (auto& [file, cells] : support)
      lines.push_back(row(base_name(file), [&](const std::string& gpu) { return cells[gpu]; }));
    if (!gpus.empty()) rows("runs on", std::move(lines), 5);
  }

  const Inspection& inspection_;
  bool shows_all_;
  const Painter& paint_;
  bool has_cut_ = false;
  std::string out_;
};

}  // namespace

std::vector<std::string> overview_facts() {
  std::vector<std::string> facts{"earned-tag", "top-level", "file-size",    "machine",  "cxx-abi",
                                 "dependency", "gpu-arch",  "gpu-coverage", "component"};
  for (const auto& [fact, title] : components) facts.emplace_back(fact);
  return facts;
}

std::string render_overview(const Inspection& inspection, bool shows_all, const Painter& paint) {
  return Overview(inspection, shows_all, paint).write();
}

}  // namespace wheelgate
