#include "repair/edits.h"

#include "knowledge/binaries.h"

namespace wheelgate {
namespace {

using Kind = Need::Kind;

class EditPlanner {
 public:
  EditPlanner(const RepairContext& context, int index, RepairPlan& plan)
      : context_(context),
        plan_(plan),
        file_(context.trace.files[index]),
        binary_(*file_.binary),
        here_(context.placement.of(index)),
        is_new_here_(file_.source != nullptr || context.placement.is_moved(index)),
        platform_(load_graph(context.analysis).installation->platform) {}

  SliceEdit run() && {
    if (binary_.elf() != nullptr) plan_elf();
    if (binary_.macho() != nullptr) plan_macho();
    if (binary_.pe() != nullptr) plan_pe();
    return std::move(edit_);
  }

 private:
  bool must_point_at(const Need& need) const { return need.is_mended() || (need.kind == Kind::found && is_new_here_); }

  // From this file's folder to that of the library.
  std::string way_to(const Need& need, std::string_view token) {
    const Location& there = context_.placement.of(need.target);
    if (there.is_in_site != here_.is_in_site) {
      plan_.refusals.push_back(
          text("{} needs {}, and only one of the two is installed in site-packages, so that no relative path leads "
               "from one to the other on every system. Move both into the package.",
               file_.member().path, need.library.name));
    }
    return join_path(token, relative_path(here_.folder, there.folder));
  }

  void rename(const Need& need, const std::string& name) {
    if (name != need.library.name) edit_.renames.emplace(need.library.name, name);
  }

  // Those that move with the wheel, or lead into macOS itself. Each is kept once.
  std::vector<SearchPath> kept_paths() const {
    const bool has_runpath = std::ranges::any_of(binary_.search_paths, &SearchPath::is_runpath);
    const std::vector<Pattern>& system = context_.analysis.table<BinariesTable>().system_rpaths;
    std::vector<SearchPath> kept;
    for (const SearchPath& entry : binary_.search_paths) {
      const bool is_relative = entry.path.starts_with('$') || entry.path.starts_with('@');
      const bool is_system = binary_.macho() != nullptr && find_match(system, entry.path) != nullptr;
      if (entry.is_runpath == has_runpath && ((is_relative && !is_new_here_) || is_system) &&
          (binary_.elf() != nullptr || !std::ranges::contains(kept, entry.path, &SearchPath::path)))
        kept.push_back(entry);
    }
    return kept;
  }

  void set_paths(std::vector<SearchPath> paths) {
    const auto is_same = [](const SearchPath& a, const SearchPath& b) {
      return a.path == b.path && a.is_runpath == b.is_runpath;
    };
    if (!std::ranges::equal(paths, binary_.search_paths, is_same)) edit_.search_paths = std::move(paths);
  }

  void plan_elf() {
    std::vector<SearchPath> paths = kept_paths();
    bool adds_path = false;
    for (const Need& need : file_.needs) {
      if (need.kind == Kind::removed) edit_.removed.insert(need.library.name);
      if (!must_point_at(need)) continue;
      rename(need, context_.placement.of(need.target).name);
      const std::string way = way_to(need, "$ORIGIN");
      if (!std::ranges::contains(paths, way, &SearchPath::path)) paths.push_back({way});
      adds_path = true;
    }
    // DT_RPATH comes before LD_LIBRARY_PATH, and hides no path that the file inherits. Android reads only DT_RUNPATH.
    for (SearchPath& entry : paths) {
      if (adds_path) entry.is_runpath = platform_.os == Os::android;
    }
    if (adds_path && platform_.os == Os::android && platform_.floor < DottedVersion{24})
      plan_.refusals.emplace_back(
          "Android has no search paths before API level 24. Build for that level or a later one.");
    set_paths(std::move(paths));
    if (file_.source != nullptr && binary_.soname != here_.name) edit_.soname = here_.name;
  }

  void plan_macho() {
    std::set<std::string> names;
    for (const Need& need : file_.needs) {
      if (!must_point_at(need)) continue;
      // dyld refuses a file that names a library twice, as it would where two links led to one file.
      std::string folder = way_to(need, "@loader_path");
      const std::string& name = context_.placement.of(need.target).name;
      while (!names.insert(join_path(folder, name)).second) folder += "/.";
      rename(need, join_path(folder, name));
    }
    set_paths(kept_paths());
    // As in delocate, the install name is one that no other file asks for.
    if (file_.source != nullptr) edit_.soname = "/DLC/" + here_.member;
    using enum MachODetails::Signature;
    const MachODetails::Signature signature = binary_.macho()->signature;
    edit_.needs_signature = signature == invalid || (signature == absent && binary_.machine == Machine::aarch64);
  }

  // A file's DependentLoadFlags would keep Windows from looking in the added folders.
  void plan_pe() {
    for (const Need& need : file_.needs) {
      if (need.kind == Kind::bundled && !need.is_forwarded) rename(need, context_.placement.of(need.target).name);
      edit_.clears_load_flags |= need.is_mended() && binary_.pe()->dependent_load_flags != 0;
    }
  }

  const RepairContext& context_;
  RepairPlan& plan_;
  const TracedFile& file_;
  const Binary& binary_;
  const Location& here_;
  bool is_new_here_;
  const Platform& platform_;
  SliceEdit edit_{.offset = binary_.offset};
};

bool has_something_to_strip(const Binary& binary) {
  return std::ranges::any_of(binary.sections, [](const Section& section) {
    return section.role == Section::Role::debug || section.name == ".symtab";
  });
}

}  // namespace

void plan_edits(const RepairContext& context, RepairPlan& plan) {
  std::map<std::string, PlannedBinary> by_path;
  for (int index = 0; index < std::ssize(context.trace.files); ++index) {
    const TracedFile& file = context.trace.files[index];
    if (!file.is_traced) continue;
    SliceEdit edit = EditPlanner(context, index, plan).run();
    const bool is_bundled = file.source != nullptr;
    const bool is_changed = is_bundled || edit.changes_anything();
    const bool is_stripped = context.settings.strips && (is_changed || has_something_to_strip(*file.binary));
    if (!is_changed && !is_stripped) continue;
    const std::string& path = context.placement.of(index).member;
    const std::string& source = is_bundled ? file.source->path : file.member().path;
    const auto [found, is_new] =
        by_path.try_emplace(path, PlannedBinary{path, source, file.member().sha256, is_bundled, is_stripped});
    PlannedBinary& planned = found->second;
    const Member* occupant = path != source ? context.analysis.package.find(path) : nullptr;
    if (planned.source_sha256 != file.member().sha256 || occupant != nullptr) {
      plan.refusals.push_back(text("{} and {} would both be {} in the wheel.",
                                   occupant != nullptr ? "a file of the wheel" : planned.source, source, path));
    }
    if (!std::ranges::contains(planned.slices, edit.offset, &SliceEdit::offset))
      planned.slices.push_back(std::move(edit));
    if (is_new && context.placement.is_moved(index))
      plan.launchers.push_back({source, join_path(base_name(folder_name(path)), base_name(path))});
  }
  for (auto& [path, planned] : by_path) plan.binaries.push_back(std::move(planned));
}

}  // namespace wheelgate
