#include "loader/graph.h"

#include <algorithm>
#include <array>
#include <tuple>
#include <utility>

#include "base/effort.h"
#include "base/text.h"
#include "loader/admission.h"
#include "loader/explain.h"
#include "loader/judge.h"
#include "loader/surroundings.h"
#include "model/name.h"

namespace wheelgate {
namespace {

Platform oldest_platform(const Package& package) {
  const std::vector<Platform> platforms = parse_platforms(package.platforms);
  if (platforms.empty()) return {};
  Platform oldest = *std::ranges::min_element(platforms, [](const Platform& a, const Platform& b) {
    if (a.floor.empty() != b.floor.empty()) return b.floor.empty();
    return compare_naturally(a.floor, b.floor) < 0;
  });
  oldest.is_conda = package.conda.has_value();
  return oldest;
}

// Whether most of its binaries are of that format, for a package whose claim does not tell.
bool is_mostly(const Package& package, const Platform& platform, BinaryFormat format) {
  if (const std::optional<BinaryFormat> claimed = binary_format_of(platform.os)) return claimed == format;
  int balance = 0;
  for (const Member& member : package.members) {
    if (!member.binaries.empty()) balance += member.binaries.front().format == format ? 1 : -1;
  }
  return balance > 0;
}

std::vector<const Package*> with_companions(const Package& package, std::span<const Package> others) {
  std::vector<const Package*> packages = installable_beside(package, others);
  packages.insert(packages.begin(), &package);
  return packages;
}

// Walks every entry point, and keeps for each link the failure that matters most.
class Builder {
 public:
  explicit Builder(LoadGraph& graph)
      : graph_(graph), installation_(*graph.installation), objects_(installation_.objects()) {
    graph_.links.resize(objects_.size());
    graph_.first_walk.resize(objects_.size(), -1);
    graph_.is_resident.resize(objects_.size());
    residents_.resize(installation_.loaders.name_count());
    missed_in_.resize(residents_.size(), -1);
    is_named_.resize(residents_.size());
    is_settled_.resize(objects_.size());
    for (const Object& object : objects_) {
      for (const int name : object.needs) is_named_[name] = true;
    }
  }

  void build() {
    for (const int entry : entries_in_order()) {
      // A library that something loads is judged there, with the search paths that it really inherits.
      const Role role = installation_.purposes[entry].role;
      if (role < Role::opened || graph_.first_walk[entry] < 0) walk(entry);
    }
    settle_links();
    if (nothing_loads()) insist_on_roots();
  }

 private:
  bool is_root(int object) const { return objects_[object].soname < 0 || !is_named_[objects_[object].soname]; }

  // Those that users cannot do without come first. Of dependencies, only what an import loads is of interest.
  std::vector<int> entries_in_order() const {
    std::vector<int> entries;
    for (int object = 0; object < std::ssize(objects_); ++object) {
      const Role role = installation_.purposes[object].role;
      const bool is_imported = role == Role::module || role == Role::opened;
      if (role == Role::foreign) continue;
      if (installation_.is_own(object) || (is_imported && installation_.comes_along(*objects_[object].node->package))) {
        entries.push_back(object);
      }
    }
    std::ranges::stable_sort(entries, {}, [&](int object) {
      const Purpose& purpose = installation_.purposes[object];
      return std::tuple(!installation_.is_own(object), purpose.mitigation.has_value(), purpose.role, !is_root(object));
    });
    return entries;
  }

  void walk(int entry) {
    const Process process = installation_.loaders.load(entry);
    const int number = static_cast<int>(graph_.walks.size());
    Walk& walk = graph_.walks.emplace_back(installation_.purposes[entry]);
    const bool is_imported = walk.purpose.role == Role::module || walk.purpose.role == Role::opened;
    for (const Process::Loaded& loaded : process.loaded) {
      walk.objects.push_back(loaded.object);
      if (is_imported) graph_.is_resident[loaded.object] = true;
      if (graph_.first_walk[loaded.object] >= 0) continue;
      graph_.first_walk[loaded.object] = number;
      graph_.links[loaded.object].resize(objects_[loaded.object].needs.size());
      is_settled_[loaded.object].resize(objects_[loaded.object].needs.size());
    }
    for (const Process::Miss& miss : process.misses) {
      const int object = process.loaded[miss.loaded].object;
      missed_in_[objects_[object].needs[miss.need]] = number;
      if (!is_settled_[object][miss.need]) record(process, miss);
    }
    if (walk.purpose.role != Role::library) leave_residents(process, number);
  }

  void leave_residents(const Process& process, int walk) {
    const int entry = process.loaded[0].object;
    const Role role = installation_.purposes[entry].role;
    const bool is_sure =
        role == Role::opened || !installation_.is_own(entry) ||
        (role == Role::module && installation_.hints.imported_by_init.contains(module_name(objects_[entry])));
    for (const auto& [name, object] : process.names) {
      Resident& resident = residents_[name];
      // A name that this process wanted before it had it is no help to others.
      if (missed_in_[name] == walk) continue;
      const bool is_opened =
          installation_.purposes[object].role == Role::opened && objects_[object].loader != Loader::musl;
      if (resident.object < 0 || ((is_sure || is_opened) && !resident.is_sure))
        resident = {object, entry, is_sure || is_opened};
    }
  }

  void record(const Process& process, const Process::Miss& miss) {
    const int index = process.loaded[miss.loaded].object;
    const int entry = process.loaded[0].object;
    const Object& object = objects_[index];
    const std::string& name = object.binary->libraries[miss.need].name;
    is_settled_[index][miss.need] = true;
    const auto [provided, is_new] = provided_.try_emplace({object.needs[miss.need], objects_[entry].loader});
    if (is_new) provided->second = provided_link(installation_, name, objects_[entry].loader);
    if (provided->second) {
      graph_.links[index][miss.need] = *provided->second;
      return;
    }
    if (!installation_.is_own(entry)) return;
    int blamed = miss.loaded;
    for (; !installation_.is_own(process.loaded[blamed].object); blamed = process.loaded[blamed].parent) spend(5);
    failures_.push_back({index, miss.need, entry, process.loaded[blamed].object,
                         installation_.purposes[entry].mitigation,
                         describe_search(installation_.layout, installation_.loaders, process, miss),
                         open_places(process, miss, name)});
  }

  // In a conda prefix, a dependency may put files into any folder.
  std::vector<std::string> open_places(const Process& process, const Process::Miss& miss,
                                       const std::string& name) const {
    std::vector<std::string> places;
    if (installation_.providers.unknown_requisites().empty()) return places;
    installation_.loaders.each_attempt(process, miss.loaded, name, [&](const Attempt& attempt) {
      const Lookup::Fault fault = attempt.place->lookup.fault;
      if (fault == Lookup::Fault::absent || (fault == Lookup::Fault::none && installation_.platform.is_conda)) {
        spend_on_bytes(sizeof(std::string) + attempt.place->written.size());
        places.push_back(attempt.place->written);
      }
      return false;
    });
    return places;
  }

  void settle_links() {
    for (int index = 0; index < std::ssize(objects_); ++index) {
      const Object& object = objects_[index];
      for (int need = 0; need < std::ssize(graph_.links[index]); ++need) {
        if (object.targets[need] < 0) continue;
        const Purpose& purpose = graph_.walks[graph_.first_walk[index]].purpose;
        graph_.links[index][need] =
            found_link(installation_, index, object.targets[need], *object.entries[need], purpose.mitigation);
      }
    }
    for (const FailedSearch& failure : failures_) judge(failure);
  }

  void judge(const FailedSearch& failure) {
    const Object& requester = objects_[failure.requester];
    Resident resident = residents_[requester.needs[failure.need]];
    if (resident.object >= 0)
      resident.object = installation_.loaders.slice_for(objects_[resident.object].node, requester);
    // A program's libraries are there for its plug-ins, not for Python's modules.
    const bool helps = resident.object >= 0 && (installation_.purposes[resident.entry].role != Role::program ||
                                                installation_.purposes[failure.entry].role != Role::module);
    graph_.links[failure.requester][failure.need] = judge_failure(installation_, failure, helps ? &resident : nullptr);
  }

  bool is_deliverable(const Walk& walk) const {
    const int entry = walk.objects.front();
    if (walk.purpose.role == Role::module && walk.purpose.mitigation.has_value()) return false;
    return installation_.is_own(entry) && is_root(entry) && walk.purpose.mitigation != Mitigation::test_data &&
           !installation_.hints.is_optional(module_name(objects_[entry]));
  }

  // Whether everything that a platform's package could be there for fails to load.
  bool nothing_loads() const {
    if (failures_.empty() || !binary_format_of(installation_.platform.os)) return false;
    std::vector<bool> is_broken(objects_.size());
    for (const FailedSearch& failure : failures_) {
      const Link& link = graph_.links[failure.requester][failure.need];
      if (link.resolution == Resolution::missing && link.fault) is_broken[failure.requester] = true;
    }
    return std::ranges::none_of(graph_.walks, [&](const Walk& walk) {
      const bool counts = is_deliverable(walk) || (!walk.purpose.mitigation && installation_.is_own(walk.objects[0]));
      return counts && std::ranges::none_of(walk.objects, [&](int object) { return is_broken[object]; });
    });
  }

  void insist_on_roots() {
    for (FailedSearch& failure : failures_) {
      if (!is_deliverable(graph_.walks[graph_.first_walk[failure.entry]])) continue;
      failure.mitigation = {};
      judge(failure);
    }
  }

  LoadGraph& graph_;
  Installation& installation_;
  const std::vector<Object>& objects_;
  std::vector<FailedSearch> failures_;
  std::vector<std::vector<bool>> is_settled_;  // like LoadGraph::links
  std::map<std::pair<int, Loader>, std::optional<Link>> provided_;
  // By name.
  std::vector<Resident> residents_;
  std::vector<int> missed_in_;  // the last walk
  std::vector<bool> is_named_;
};

std::set<const Package*> packages_that_come(const Installation& installation) {
  std::set<const Package*> packages;
  for (const Package* package : installation.packages) {
    if (installation.comes_along(*package)) packages.insert(package);
  }
  return packages;
}

}  // namespace

std::string_view to_string(Resolution resolution) {
  static constexpr std::array names = {"package", "alongside", "dependency", "system", "driver", "missing"};
  return names[std::to_underlying(resolution)];
}

Installation::Installation(const Package& package, std::span<const Package> others, const TableSource& table,
                           const TestData& test_data)
    : audited(package),
      platform(oldest_platform(package)),
      packages(with_companions(package, others)),
      requisites(requisites_of(package, std::span(packages).subspan(1))),
      layout(packages, is_mostly(package, platform, BinaryFormat::pe),
             !is_mostly(package, platform, BinaryFormat::elf)),
      hints(read_python_hints(layout, packages_that_come(*this), library_folders(layout), test_data)),
      loaders(layout, surroundings_of(layout, packages, platform, hints)),
      purposes(purposes_of(loaders.objects(), layout, package, hints, test_data)),
      providers(table, platform, requisites, layout.is_image()) {
  for (const Package* other : std::span(packages).subspan(1)) {
    if (const std::optional<std::string> refusal = refusing_requirement(package, *other)) refusals[other] = *refusal;
  }
}

const Requisite* Installation::requisite_for(const Package& package) const {
  const auto found = requisites.find(normalize_name(package.name));
  return found == requisites.end() ? nullptr : &found->second;
}

bool Installation::comes_along(const Package& package) const {
  const bool can_be_required =
      package.format == audited.format && (package.format == PackageFormat::wheel || package.conda);
  return &package == &audited || !can_be_required || requisite_for(package) != nullptr;
}

LoadGraph build_load_graph(const Package& package, std::span<const Package> alongside, const TableSource& table,
                           const TestData& test_data) {
  LoadGraph graph{std::make_unique<Installation>(package, alongside, table, test_data)};
  Builder(graph).build();
  return graph;
}

}  // namespace wheelgate
