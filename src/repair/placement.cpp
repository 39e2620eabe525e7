#include "repair/placement.h"

#include "model/name.h"
#include "repair/naming.h"

namespace wheelgate {
namespace {

// delocate takes the package that is named as the wheel, or else the first.
std::string dylibs_folder(const Package& package, const std::string& suffix) {
  std::string chosen;
  for (const Member& member : package.members) {
    const std::string_view top = folder_name(member.site_path);
    if (base_name(member.site_path) != "__init__.py" || top.empty() || top.contains('/')) continue;
    if (chosen.empty() || normalize_name(top) == normalize_name(package.name)) chosen = top;
  }
  return chosen.empty() ? package.name + suffix : normal_path(join_path(chosen, suffix));
}

std::string libraries_folder(const Package& package, Os os, const std::string& suffix) {
  if (os == Os::macos) return dylibs_folder(package, suffix.empty() ? ".dylibs" : suffix);
  return package.name + (suffix.empty() ? ".libs" : suffix);
}

// Where purelib and platlib differ, the new files have to go where the binaries are.
std::string site_member_of(const Trace& trace) {
  for (const int entry : trace.entries) {
    const Member& member = trace.files[entry].member();
    if (!member.site_path.empty()) return member.path.substr(0, member.path.size() - member.site_path.size());
  }
  return "";
}

}  // namespace

Placement::Placement(const Analysis& analysis, const Trace& trace, const RepairSettings& settings)
    : trace_(trace), project_(analysis.package.name), site_member_(site_member_of(trace)) {
  const Installation& installation = *load_graph(analysis).installation;
  const Node* site = installation.layout.site_folder();
  site_ = path_in_prefix(site);
  const std::string folder = libraries_folder(analysis.package, installation.platform.os, settings.folder_suffix);
  const std::map<const MachineFile*, std::string> names = name_libraries(analysis, trace, settings);
  for (const TracedFile& file : trace.files) {
    if (file.source != nullptr) {
      const std::string& name = names.at(file.source);
      locations_.push_back({site_member_ + join_path(folder, name), join_path(site_, folder), name, true});
    } else {
      locations_.push_back({file.node->package == &analysis.package ? file.member().path : "",
                            path_in_prefix(file.node->parent), file.node->name, file.node->is_within(site)});
    }
  }
  if (installation.platform.os != Os::windows) move_programs();
}

// The way from bin/ to site-packages differs between Pythons and systems, so no search path can spell it.
void Placement::move_programs() {
  for (size_t index = 0; index < trace_.files.size(); ++index) {
    const TracedFile& file = trace_.files[index];
    const auto leads_into_site = [&](const Need& need) { return need.is_mended() && of(need.target).is_in_site; };
    if (locations_[index].folder == "bin" && file.binary->kind == BinaryKind::executable &&
        std::ranges::any_of(file.needs, leads_into_site))
      moved_.insert(file.node);
  }
  for (int index = 0; index < std::ssize(trace_.files); ++index) {
    if (!is_moved(index)) continue;
    const std::string folder = project_ + ".scripts";
    const std::string name = locations_[index].name;
    locations_[index] = {site_member_ + join_path(folder, name), join_path(site_, folder), name, true};
  }
}

std::string path_in_prefix(const Node* node) {
  std::string path;
  for (; node->parent != nullptr; node = node->parent) path = join_path(node->name, path);
  return path;
}

std::string relative_path(const std::string& from, const std::string& to) {
  const std::string start = normal_path(from);
  const std::string end = normal_path(to);
  std::string up;
  std::string_view common = start;
  for (; !common.empty() && !(end + '/').starts_with(text("{}/", common)); common = folder_name(common)) up += "../";
  return normal_path(up + end.substr(common.size()));
}

}  // namespace wheelgate
