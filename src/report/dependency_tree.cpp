#include <algorithm>
#include <functional>
#include <map>
#include <set>
#include <tuple>

#include "base/text.h"
#include "model/module_file.h"
#include "model/value.h"
#include "report/overview.h"

namespace wheelgate {
namespace {

// Deeper levels start again at the margin, so that a chain of thousands costs neither stack nor width.
constexpr size_t max_depth = 12;

class TreeWriter {
 public:
  TreeWriter(std::span<const Value> edges, const Painter& paint) : paint_(paint) {
    std::set<std::pair<std::string_view, std::string_view>> seen;  // slices repeat them
    for (const Value& edge : edges) {
      if (seen.emplace(edge.file, edge.text).second) needs_[edge.file].push_back(&edge);
      if (edge.attribute("resolution") == "package") loaded_.insert(edge.attribute("path"));
    }
  }

  std::vector<std::string> write() && {
    std::vector<std::string_view> files;
    files.reserve(needs_.size());
    for (const auto& [file, needs] : needs_) files.push_back(file);
    // First what nothing else loads and what pulls in most; what is left after those is in a cycle.
    std::ranges::stable_sort(files, std::greater(), [&](std::string_view file) {
      const auto is_inside = [](const Value* edge) { return edge->attribute("resolution") == "package"; };
      return std::tuple(!loaded_.contains(file), has_module_suffix(file),
                        std::ranges::count_if(needs_[file], is_inside));
    });
    for (const std::string_view file : files) {
      if (!shown_.insert(file).second) continue;
      lines_.push_back(printable(file));
      write_needs(file, 1);
    }
    return std::move(lines_);
  }

 private:
  void write_needs(std::string_view file, size_t depth) {
    const std::string indent(depth * 2, ' ');
    std::map<std::string, std::vector<std::string>> others;
    for (const Value* edge : needs_[file]) {
      const std::string_view path = edge->attribute("path");
      if (edge->attribute("resolution") != "package") {
        others[std::string(edge->attribute("resolution"))].push_back(edge->text);
      } else if (depth < max_depth && shown_.insert(path).second) {
        lines_.push_back(indent + printable(path));
        write_needs(path, depth + 1);
      } else {
        others["package"].push_back(edge->text);
      }
    }
    for (const auto& [resolution, names] : others) {
      const Style style = resolution == "missing" ? Style::red : Style::dim;
      lines_.push_back(indent + paint_(style, text("{}: {}", library_source(resolution), printable(join(names, " ")))));
    }
  }

  const Painter& paint_;
  std::map<std::string_view, std::vector<const Value*>> needs_;
  std::set<std::string_view> loaded_;
  std::set<std::string_view> shown_;
  std::vector<std::string> lines_;
};

}  // namespace

std::string_view library_source(std::string_view resolution) {
  if (resolution == "package") return "in this package";
  if (resolution == "alongside") return "from --with";
  if (resolution == "dependency") return "from a dependency";
  if (resolution == "system") return "from the system";
  return resolution == "driver" ? "from the GPU driver" : resolution;
}

std::vector<std::string> dependency_tree(std::span<const Value> edges, const Painter& paint) {
  return TreeWriter(edges, paint).write();
}

}  // namespace wheelgate
