// What `size` prints.

#include <algorithm>
#include <utility>

#include "base/text.h"
#include "report/size_breakdown.h"

namespace wheelgate {
namespace {

std::string action_of(const Saving& saving) {
  const std::string& name = saving.size.name;
  const size_t count = saving.files.size();
  const std::string binaries = count == 1 ? "1 binary" : text("{} binaries", count);
  if (saving.action == "strip-debug") return text("Strip the debug sections from {}.", binaries);
  if (saving.action == "strip-symbols") return text("Strip the symbol table from {}.", binaries);
  if (saving.action == "remove-debug-files") return text("Leave out {}.", count_of(count, "debug file"));
  if (saving.action == "remove-copies") return text("Remove {}.", count_of(count, "duplicate file"));
  if (saving.action == "drop-machine") return text("Move the {} code to a package of its own.", name);
  return text("Drop the GPU code for {}.", name);
}

// How to make the saving, and what is lost by it.
std::string_view advice_for(const Saving& saving) {
  if (saving.action == "strip-debug") return "Build without -g, or use strip -S.";
  if (saving.action != "strip-symbols") return "";
  if (!saving.has_macho) return "Link with -s, or use strip. Stack traces lose most function names.";
  return "Use strip -x before signing. Stack traces lose most function names.";
}

class SizePrinter {
 public:
  SizePrinter(const SizeBreakdown& sizes, bool shows_all, const Painter& paint)
      : sizes_(sizes), shows_all_(shows_all), paint_(paint) {}

  std::string write() && {
    out_ += paint_(Style::bold, printable(sizes_.identity.file)) + "\n";
    if (sizes_.is_packed) out_ += packed_of(sizes_.total) + " packed, ";
    out_ += text("{} unpacked, in {}\n", format_size(sizes_.total.unpacked), count_of(sizes_.files.size(), "file"));
    table("Folders", sizes_.folders, 5);
    if (const SizeRow headers{"(the archive's own headers)", sizes_.archive_overhead}; is_notable(headers))
      row(headers);
    table("Files", sizes_.files, 5);
    table("Sections of binaries", sizes_.sections, 6);
    table("GPU architectures", sizes_.gpus, 16);
    write_savings();
    if (has_estimate_ || has_cut_) out_ += '\n';
    if (has_estimate_) remark("~ marks an estimate, from how much of the compressed data those bytes take.");
    if (has_cut_) remark("--all shows every row, and --files GLOB looks at some files only.");
    return std::move(out_);
  }

 private:
  uint64_t weight(const SizeRow& size) const { return sizes_.is_packed ? size.packed : size.unpacked; }

  // It is a hundredth of the package, or a mebibyte on the user's disk.
  bool is_notable(const SizeRow& size) const {
    return weight(size) + size.unpacked > 0 &&
           (shows_all_ || weight(size) >= weight(sizes_.total) / 100 || size.unpacked >= 1 << 20);
  }

  std::string packed_of(const SizeRow& size) {
    has_estimate_ |= size.is_estimate;
    return (size.is_estimate ? "~" : "") + format_size(size.packed);
  }

  std::string columns(std::string_view packed, std::string_view share, std::string_view unpacked) const {
    return sizes_.is_packed ? text("{:>12} {:>6} {:>11}  ", packed, share, unpacked)
                            : text("{:>12} {:>6}  ", unpacked, share);
  }

  void heading(std::string_view title) {
    out_ += text("\n{}{}\n", paint_(Style::dim, columns("packed", "share", "unpacked")), paint_(Style::bold, title));
  }

  void row(const SizeRow& size) {
    const double share =
        static_cast<double>(weight(size)) / static_cast<double>(std::max<uint64_t>(weight(sizes_.total), 1));
    out_ += columns(packed_of(size), text("{:.1f}%", 100 * share), format_size(size.unpacked));
    out_ += printable(size.name) + '\n';
  }

  void remark(std::string_view line) { out_ += paint_(Style::dim, line) + '\n'; }
  void below_row(std::string_view line) {
    if (!line.empty()) remark(columns("", "", "") + "  " + printable(line));
  }

  void table(std::string_view title, std::span<const SizeRow> rows, size_t most) {
    if (rows.empty()) return;
    heading(title);
    const size_t shown = shows_all_ || rows.size() <= most + 1 ? rows.size() : most;
    for (const SizeRow& size : rows.first(shown)) row(size);
    if (shown == rows.size()) return;
    SizeRow rest{text("({} more)", rows.size() - shown)};
    for (const SizeRow& size : rows.subspan(shown)) rest.add(size);
    row(rest);
    has_cut_ = true;
  }

  // The table of architectures says what dropping each one would save. The oldest is the likeliest to be dropped.
  const Saving* gpu_to_drop() const {
    const Saving* oldest = nullptr;
    for (const Saving& saving : sizes_.savings) {
      if (saving.action != "drop-gpu" || sizes_.gpus.size() == 1 || weight(saving.size) < weight(sizes_.total) / 100)
        continue;
      if (oldest == nullptr || compare_naturally(saving.size.name, oldest->size.name) < 0) oldest = &saving;
    }
    return oldest;
  }

  void write_savings() {
    bool has_heading = false;
    const Saving* const gpu = gpu_to_drop();
    for (const Saving& saving : sizes_.savings) {
      const bool is_gpu = saving.action == "drop-gpu";
      if (is_gpu ? &saving != gpu : !is_notable(saving.size)) continue;
      if (!std::exchange(has_heading, true)) heading("What you could save, each on its own");
      row({action_of(saving), saving.size.packed, saving.size.unpacked, saving.size.is_estimate});
      if (is_gpu) {
        below_row("Any other architecture would save its row in the table above.");
      } else if (!saving.original.empty()) {
        below_row(text("{} is the same as", saving.files.front()));
        below_row(saving.original);
      } else {
        below_row(text("{} {}", saving.files.size() == 1 ? "It is in" : "The most is in", saving.files.front()));
      }
      below_row(advice_for(saving));
    }
    if (!has_heading) out_ += "\nStripping binaries or removing duplicate files would save less than 1%.\n";
  }

  const SizeBreakdown& sizes_;
  bool shows_all_;
  const Painter& paint_;
  bool has_estimate_ = false;
  bool has_cut_ = false;
  std::string out_;
};

}  // namespace

std::string render_sizes(const SizeBreakdown& sizes, bool shows_all, const Painter& paint) {
  return SizePrinter(sizes, shows_all, paint).write();
}

std::string render_sizes_as_json(const SizeBreakdown& sizes) {
  const auto describe = [&](const SizeRow& row) {
    return Tree::table({{"name", or_null(row.name)},
                        {"packed", sizes.is_packed ? Tree(row.packed) : Tree()},
                        {"unpacked", row.unpacked},
                        {"estimate", row.is_estimate}});
  };
  Tree root = Tree::table({{"schema", 1}, {"package", to_tree(sizes.identity)}, {"total", describe(sizes.total)}});
  const auto add_table = [&](const char* key, std::span<const SizeRow> rows) {
    Tree list = Tree::list();
    for (const SizeRow& row : rows) list.push(describe(row));
    root.add(key, std::move(list));
  };
  add_table("folders", sizes.folders);
  add_table("files", sizes.files);
  add_table("sections", sizes.sections);
  add_table("gpus", sizes.gpus);
  Tree savings = Tree::list();
  for (const Saving& saving : sizes.savings) {
    Tree entry = describe(saving.size);
    entry.add("action", saving.action);
    entry.add("files", saving.files);
    savings.push(std::move(entry));
  }
  root.add("savings", std::move(savings));
  return to_json(root);
}

}  // namespace wheelgate
