// A depth-first search that decides one project at a time, newest version first. A dead end names the decisions that
// caused it, and the search goes straight back to the latest of those (conflict-directed backjumping).
//
// Suppose that numpy is decided first, and the newest numba then needs an older numpy. Going back to ever older numbas
// would find an answer that nobody wants. So, like pip and uv, the search starts again with numba before numpy, once
// for each such pair.
//
// If there is no solution, the project at the dead end is set aside as "nothing" and the search starts again without
// it. One run so shows every fault, and what the rest of the set would be.

#include "resolve/solver.h"

#include "base/effort.h"
#include "resolve/offer.h"

namespace wheelgate {
namespace {

struct Project;
using Blame = std::set<const Project*>;

// One requirement for a project.
struct Ask {
  const Requirement* requirement = nullptr;
  Project* by = nullptr;  // null if it is the file's own
  std::string_view origin;
  Blame blame;  // the decisions without which it would not be asked
};

struct Project {
  std::string name;
  Offer offer;
  size_t delay = 0;  // those with more are decided later

  std::vector<Ask> asks;
  Candidate* chosen = nullptr;
  std::vector<std::string> extras;  // those of `chosen` whose requirements have been asked for
  std::optional<Pick> set_aside;

  std::vector<const Requirement*> requirements() const {
    std::vector<const Requirement*> all;
    all.reserve(asks.size());
    for (const Ask& ask : asks) all.push_back(ask.requirement);
    return all;
  }
};

// What was added to a project, so that it can be taken back.
struct Step {
  enum class Kind { ask, pin, extra };
  Project* project = nullptr;
  Kind kind = Kind::ask;
};

struct DeadEnd {
  Project* project = nullptr;  // null to start again
  Pick pick;
  Blame blame;
  bool is_about_choice = false;  // another version of `project` would have satisfied the requirements
};

std::string asker_of(const Ask& ask) {
  return ask.by == nullptr ? std::string(ask.origin) : ask.by->offer.label(*ask.by->chosen);
}

std::string contradiction(const Project& project) {
  std::vector<std::string> sides;
  const auto add = [&](const std::string& asker, const Requirement& requirement) {
    if (requirement.specifiers.clauses.empty()) return;
    sides.push_back(text("{} requires {}{}", asker, project.name, to_string(requirement.specifiers)));
  };
  for (const Ask& ask : project.asks) add(asker_of(ask), *ask.requirement);
  for (const StatedRequirement* constraint : project.offer.constraints) add(constraint->origin, *constraint);
  return "the requirements conflict: " + join(sides, "; ");
}

DeadEnd dead_end(Project& project, std::string reason) {
  DeadEnd end{&project, {.reason = std::move(reason)}};
  for (const Ask* ask = &project.asks.front(); ask != nullptr; ask = ask->by ? &ask->by->asks.front() : nullptr) {
    end.pick.chain.insert(end.pick.chain.begin(), asker_of(*ask));
  }
  for (const Ask& ask : project.asks) {
    end.blame.insert_range(ask.blame);
    if (end.pick.version.empty()) end.pick.version = ask.requirement->specifiers.pin().value_or("");
  }
  spend(2000 * (project.asks.size() + end.pick.chain.size()));
  return end;
}

}  // namespace

class Solver::Search {
 public:
  Search(const Manifest& manifest, const Installer& installer, const Catalog& catalog)
      : manifest_(manifest), installer_(installer), catalog_(catalog), environment_(installer.environment()) {
    environment_["extra"] = "";
    roots_ = applying(manifest.requirements, environment_);
    for (const StatedRequirement& one : manifest.overrides) overrides_[one.name];
    for (const StatedRequirement* one : applying(manifest.overrides, environment_))
      overrides_[one->name].push_back(one);
  }

  std::map<std::string, Pick> solve(Wants& wants) {
    wants_ = &wants;
    for (auto& [name, project] : projects_) project.set_aside.reset();
    while (std::optional<DeadEnd> end = start()) {
      if (end->project != nullptr) end->project->set_aside = std::move(end->pick);
    }
    return picks();
  }

 private:
  Project& project_named(const std::string& name) {
    if (const auto found = projects_.find(name); found != projects_.end()) return found->second;
    return projects_.try_emplace(name, name, Offer(name, manifest_, installer_, environment_)).first->second;
  }

  bool is_open(Project& project) { return !project.set_aside && project.offer.load(catalog_, *wants_); }

  std::optional<DeadEnd> start() {
    undo(0);
    for (auto& [name, project] : projects_) project.chosen = nullptr;
    for (const StatedRequirement* root : roots_) add({root, nullptr, root->origin});
    for (const Step& step : trail_) {
      if (std::optional<DeadEnd> end = check(*step.project)) step.project->set_aside = std::move(end->pick);
    }
    return search();
  }

  void add(Ask ask) {
    spend(200);
    Project& project = project_named(ask.requirement->name);
    const auto push = [&](Ask one) {
      trail_.push_back({&project, one.requirement->specifiers.pin() ? Step::Kind::pin : Step::Kind::ask});
      project.asks.push_back(std::move(one));
    };
    const auto replaced = overrides_.find(project.name);
    if (replaced == overrides_.end()) return push(std::move(ask));
    for (const StatedRequirement* other : replaced->second) push({other, ask.by, ask.origin, ask.blame});
  }

  void undo(size_t size) {
    for (; trail_.size() > size; trail_.pop_back()) {
      const auto& [project, kind] = trail_.back();
      kind == Step::Kind::extra ? project->extras.pop_back() : project->asks.pop_back();
    }
  }

  // Whether what is asked of a project can still be met.
  std::optional<DeadEnd> check(Project& project) {
    if (!is_open(project)) return std::nullopt;
    const std::vector<const Requirement*> requirements = project.requirements();
    const auto refusing = std::ranges::find_if(project.asks, [&](const Ask& ask) {
      return project.chosen != nullptr && !project.offer.satisfies(*project.chosen, *ask.requirement);
    });
    if (project.chosen != nullptr && refusing == project.asks.end()) return std::nullopt;
    if (!project.offer.find(requirements)) {
      const std::string reason = project.offer.why_nothing(requirements);
      return dead_end(project, reason.empty() ? contradiction(project) : reason);
    }
    if (project.chosen == nullptr) return std::nullopt;
    if (reordered_.emplace(refusing->by, &project).second) {
      project.delay = reordered_.size();
      return DeadEnd();
    }
    DeadEnd end = dead_end(project, contradiction(project));
    end.blame = refusing->blame;
    end.blame.insert(&project);
    end.is_about_choice = true;
    return end;
  }

  // Asks for what a decided project requires with each extra that is new.
  void add_requirements(Project& project) {
    if (project.chosen == nullptr || project.chosen->needs == nullptr) return;
    const auto add_extra = [&](const std::string& extra, Blame blame) {
      if (std::ranges::contains(project.extras, extra)) return;
      project.extras.push_back(extra);
      trail_.push_back({&project, Step::Kind::extra});
      blame.insert(&project);
      for (const Requirement* one : project.offer.requirements_of(*project.chosen, extra))
        add({one, &project, "", blame});
    };
    add_extra("", {});
    // A project may ask for its own extras, which adds to the list.
    for (size_t done = 0; done < project.asks.size();) {
      const Ask ask = project.asks[done++];
      for (const std::string& extra : ask.requirement->extras) add_extra(extra, ask.blame);
    }
  }

  std::optional<DeadEnd> decide(Project& project, size_t place, size_t failed) {
    Candidate& candidate = project.offer.candidates[place];
    project.chosen = &candidate;
    if (!project.offer.read(candidate, catalog_, *wants_)) {
      // For now it has no requirements, so that the search goes on to find what else is wanted.
      std::optional<size_t> next = place;
      for (size_t count = 1; count < read_ahead(failed) && next; ++count) {
        next = project.offer.find(project.requirements(), *next + 1);
        if (next) project.offer.read(project.offer.candidates[*next], catalog_, *wants_);
      }
      return std::nullopt;
    }
    if (candidate.fault) {
      DeadEnd end = dead_end(project, text("{} {}", project.offer.label(candidate), *candidate.fault));
      end.blame = {&project};
      return end;
    }
    const size_t first = trail_.size();
    add_requirements(project);
    for (size_t done = first; done < trail_.size();) {
      const auto [other, kind] = trail_[done++];
      if (kind == Step::Kind::extra) continue;
      if (std::optional<DeadEnd> end = check(*other)) return end;
      add_requirements(*other);
    }
    return std::nullopt;
  }

  // Pins come first, as they leave no choice, and then the others in the order in which they were asked for.
  Project* next_project() {
    spend(2 * trail_.size());
    Project* next = nullptr;
    for (const auto& [project, kind] : trail_) {
      if (project->chosen != nullptr || !is_open(*project)) continue;
      if (kind == Step::Kind::pin || project->offer.key().empty()) return project;
      if (next == nullptr || project->delay < next->delay) next = project;
    }
    return next;
  }

  std::optional<DeadEnd> search() {
    Project* project = next_project();
    if (project == nullptr) return std::nullopt;
    const std::vector<const Requirement*> requirements = project->requirements();
    const size_t mark = trail_.size();
    std::optional<DeadEnd> first;
    Blame blame;
    size_t failed = 0;
    for (auto place = project->offer.find(requirements); place; place = project->offer.find(requirements, *place + 1)) {
      std::optional<DeadEnd> end = decide(*project, *place, failed++);
      if (!end) end = search();
      if (!end) return std::nullopt;
      undo(mark);
      project->chosen = nullptr;
      if (end->blame.erase(project) == 0) return end;
      blame.insert_range(end->blame);
      if (!first || (first->is_about_choice && !end->is_about_choice)) first = std::move(end);
    }
    if (!first) return check(*project);
    for (const Ask& ask : project->asks) blame.insert_range(ask.blame);
    first->blame = std::move(blame);
    return first;
  }

  std::map<std::string, Pick> picks() {
    std::map<std::string, Pick> found;
    for (const auto& [name, project] : projects_) {
      if (project.set_aside) {
        found[name] = *project.set_aside;
      } else if (project.chosen != nullptr) {
        found[name] = project.offer.pick(*project.chosen);
      }
    }
    const bool is_final = wants_->empty();
    for (auto& [name, pick] : found) {
      const Project& project = projects_.at(name);
      for (const Ask& ask : project.asks) {
        if (ask.by != nullptr) found.at(ask.by->name).needed.insert(name);
        if (ask.by == nullptr && pick.origin.empty()) pick.origin = ask.origin;
        if (!is_final || ask.requirement->url.empty() || project.offer.key().empty()) continue;
        fail(ErrorKind::unsupported,
             "{} requires {}, and a URL in a package is not followed; add that line to the file", asker_of(ask),
             to_string(*ask.requirement));
      }
      if (is_final && pick.kind > Pick::Kind::local && !project.offer.key().empty()) {
        pick.newest = newest_with_wheel(installer_, project.offer.key(), catalog_, *wants_);
      }
    }
    return found;
  }

  const Manifest& manifest_;
  const Installer& installer_;
  const Catalog& catalog_;
  Wants* wants_ = nullptr;
  Environment environment_;
  std::vector<const StatedRequirement*> roots_;
  std::map<std::string, std::vector<const StatedRequirement*>> overrides_;
  std::map<std::string, Project> projects_;
  std::vector<Step> trail_;
  std::set<std::pair<const Project*, const Project*>> reordered_;
};

Solver::Solver(const Manifest& manifest, const Installer& installer, const Catalog& catalog)
    : search_(std::make_unique<Search>(manifest, installer, catalog)) {}
Solver::Solver(Solver&&) noexcept = default;
Solver::~Solver() = default;

std::map<std::string, Pick> Solver::solve(Wants& wants) {
  std::map<std::string, Pick> picks;
  Effort().run([&] { picks = search_->solve(wants); });
  return picks;
}

}  // namespace wheelgate
