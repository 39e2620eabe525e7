#include "audit/deps_contents.h"

#include "base/parallel.h"
#include "engine/judge.h"
#include "engine/plan.h"
#include "engine/release.h"
#include "resolve/candidates.h"

namespace wheelgate {
namespace {

// The wheels are other people's, so only the rules about installing, loading and importing apply. The solver has
// already answered for uninstallable-on-target, and with the right pip.
bool hurts_users(const Rule* rule) {
  static const std::set<std::string_view> groups{"Archive", "Metadata",   "Platform", "Loading",
                                                 "Python",  "Python ABI", "GPU",      "Sets"};
  static const std::set<std::string_view> others{"wrong-architecture", "malformed-binary", "executable-stack"};
  return (groups.contains(rule->group) || others.contains(rule->id)) && rule->id != "uninstallable-on-target";
}

// A wheel that claims many Pythons and systems is judged here on one. That its imports fail on another hurts nobody.
Package narrowed_to(Package package, const InstallPlan& plan) {
  const DottedVersion python(plan.python);
  package.pythons = {text("cp{}{}", python[0], python[1])};
  if (!package.abis.empty() && parse_abi_tag(package.abis.front()).kind != AbiTag::Kind::exact) package.abis = {"none"};
  if (std::ranges::contains(package.platforms, "any")) package.platforms = {"linux_" + plan.machine};
  return package;
}

// What the download is checked against: the user's hashes, and those of the index or of the address.
std::string hash_fault(const Pick& pick, const IndexFile& file, const Hashes& served) {
  AllowedHashes known = pick.hashes;
  std::erase_if(known, [&](const std::string& hash) { return !served.contains(hash.substr(0, hash.find(':'))); });
  const bool is_as_listed = std::ranges::all_of(served, [&](const auto& one) {
    return !file.hashes.contains(one.first) || file.hashes.at(one.first) == one.second;
  });
  if (is_as_listed && known.empty() == pick.hashes.empty() && may_have_hash(served, known)) return "";
  return text("{} as served has sha256 {:.16}, and not the stated hash", file.file, served.at("sha256"));
}

class ContentsAudit {
 public:
  ContentsAudit(Run& run, const Registry& registry, const Policy& policy, bool keeps_warnings)
      : run_(run), registry_(registry), policy_(policy), keeps_warnings_(keeps_warnings || !run.rules.select.empty()) {
    rules_ = select_rules(run, policy, {Scope::package, Scope::release}).rules;
    if (run.rules.select.empty()) std::erase_if(rules_, std::not_fn(hurts_users));
    queries_ = summary_queries(rules_);
    queries_.push_back(whole_fact(policy.facts.at("top-level")));
    for (const Rule* rule : rules_) (rule->group == "Python" ? import_rules_ : other_rules_).push_back(rule);
  }

  void add(InstallPlan& plan) {
    fetch(plan);
    std::vector<Input> inputs;
    std::vector<Pick*> picks;
    for (auto& [name, pick] : plan.picks) {
      if (!pick.file || !downloads_.contains(pick.file->url)) continue;
      const Download& download = downloads_.at(pick.file->url);
      if (const std::string fault = hash_fault(pick, *pick.file, download.hashes); !fault.empty()) {
        pick.kind = Pick::Kind::nothing;
        pick.reason = fault;
      } else if (pick.kind == Pick::Kind::wheel) {
        const std::string& file = pick.file->file;
        inputs.push_back({.name = file, .path = file, .size = download.bytes->size(), .source = download.bytes.get()});
        picks.push_back(&pick);
      }
    }
    if (!inputs.empty()) judge(plan, inputs, picks);
  }

  Audit audit;

 private:
  // What the last target used and this one does not is dropped, since it takes room on the disk.
  void fetch(const InstallPlan& plan) {
    std::map<std::string, Download> kept;
    std::vector<std::function<void()>> tasks;
    for (const auto& [name, pick] : plan.picks) {
      if (!pick.file || (pick.kind != Pick::Kind::wheel && pick.hashes.empty())) continue;
      if (kept.insert(downloads_.extract(pick.file->url)).inserted) continue;
      Hashes stated = pick.hashes.empty() ? pick.file->hashes : Hashes();
      for (const std::string& hash : pick.hashes) stated[hash.substr(0, hash.find(':'))];
      tasks.emplace_back([this, &file = *pick.file, stated, &download = kept[pick.file->url]] {
        download = registry_.fetch(file, stated);
      });
    }
    downloads_ = std::move(kept);
    const ThreadPool pool(run_.index.connections);
    parallel_for(tasks.size(), [&](size_t i) { tasks[i](); });
  }

  void judge(const InstallPlan& plan, std::span<const Input> inputs, std::span<Pick* const> picks) {
    std::vector<std::string> targets = policy_.targets;
    const std::vector<TargetSystem> systems = policy_.knowledge->get<SystemsTable>().named(policy_.targets);
    std::erase_if(targets, [&](const std::string& name) {
      return name != plan.system && std::ranges::contains(systems, name, &TargetSystem::name);
    });
    const auto work = [&](const Input& input, const Package* package, const Beside& beside) {
      Identity identity = identity_of(*package);
      identity.file = input.name;
      FactReader reader(policy_, *package, beside.alongside);
      reader.set_targets(targets);
      Results results{{.packages = {{identity}}, .outcomes = judge_package(policy_, other_rules_, identity, reader)}};
      results.summaries.push_back(make_summary(identity, reader, queries_));
      const Package narrowed = narrowed_to(*package, plan);
      results.audit.outcomes.append_range(
          judge_package(policy_, import_rules_, identity, FactReader(policy_, narrowed, beside.alongside)));
      return results;
    };
    auto each = read_in_workers(run_, inputs, plan_scan(policy_, rules_, queries_), run_.jobs, work);
    const std::set<std::string> modules = modules_in(plan, each);
    std::vector<FactSummary> summaries;
    for (size_t i = 0; i < inputs.size(); ++i) {
      const std::string& file = inputs[i].name;
      const bool is_new = seen_.insert(file).second;
      if (!each[i]) {
        if (is_new) audit.errors.push_back({file, each[i].error().what()});
        continue;
      }
      if (is_new) audit.packages.append_range(each[i]->audit.packages);
      std::ranges::move(each[i]->summaries, std::back_inserter(summaries));
      for (Outcome& outcome : each[i]->audit.outcomes) {
        const auto is_warning = [](const Finding& finding) { return finding.severity == Severity::warning; };
        // A plug-in often imports its host without requiring it, which hurts nobody where the set has the host.
        std::erase_if(outcome.findings, [&](const Finding& finding) {
          return outcome.rule == "undeclared-import" && modules.contains(normalize_name(finding.value.text));
        });
        if (!keeps_warnings_) std::erase_if(outcome.findings, is_warning);
        if (!std::ranges::all_of(outcome.findings, is_warning)) picks[i]->broken.insert(outcome.rule);
        merge(std::move(outcome));
      }
    }
    for (Outcome& outcome : judge_releases(policy_, rules_, summaries, false)) merge(std::move(outcome));
  }

  // The top-level names of the set, in their normal form. What is built from source is taken to have its own name.
  std::set<std::string> modules_in(const InstallPlan& plan, std::span<const std::expected<Results, Error>> each) const {
    std::set<std::string> modules;
    for (const auto& [name, pick] : plan.picks) {
      if (pick.kind != Pick::Kind::wheel) modules.insert(name);
    }
    for (const auto& results : each) {
      if (!results) continue;
      for (const Value& value : results->summaries.front().readings.at(queries_.back().key).values) {
        modules.insert(normalize_name(value.text));
      }
    }
    return modules;
  }

  void merge(Outcome outcome) {
    const auto [place, is_new] =
        places_.try_emplace({outcome.package.value_or(outcome.release), outcome.rule}, audit.outcomes.size());
    if (is_new) return audit.outcomes.push_back(std::move(outcome));
    Outcome& known = audit.outcomes[place->second];
    if (outcome.is_incomplete)
      std::tie(known.is_incomplete, known.reason) = std::tie(outcome.is_incomplete, outcome.reason);
    if (!outcome.findings.empty()) known.status = outcome.status;
    known.findings.append_range(outcome.findings);
    const auto key = [](const Finding& one) { return std::tie(one.value.file, one.value.text, one.value.detail); };
    std::ranges::stable_sort(known.findings, {}, key);
    known.findings.erase(std::ranges::unique(known.findings, {}, key).begin(), known.findings.end());
  }

  Run& run_;
  const Registry& registry_;
  const Policy& policy_;
  bool keeps_warnings_;
  std::vector<const Rule*> rules_;
  std::vector<const Rule*> import_rules_;
  std::vector<const Rule*> other_rules_;
  std::vector<Query> queries_;
  std::map<std::string, Download> downloads_;  // by URL
  std::set<std::string> seen_;
  std::map<std::pair<std::string, std::string>, size_t> places_;  // of outcomes, by subject and rule
};

}  // namespace

Audit audit_contents(Run& run, const Registry& registry, const Policy& policy, std::span<InstallPlan> plans,
                     bool keeps_warnings) {
  ContentsAudit contents(run, registry, policy, keeps_warnings);
  for (InstallPlan& plan : plans) contents.add(plan);
  return std::move(contents.audit);
}

void drop_waived(const Audit& audit, std::span<InstallPlan> plans) {
  std::set<std::pair<std::string, std::string>> failed;
  for (const Outcome& outcome : audit.outcomes) {
    if (outcome.status == Status::failed && outcome.severity == Severity::error)
      failed.emplace(outcome.package.value_or(""), outcome.rule);
  }
  for (InstallPlan& plan : plans) {
    for (auto& [name, pick] : plan.picks) {
      const std::string file = pick.file ? pick.file->file : "";
      std::erase_if(pick.broken, [&](const std::string& rule) { return !failed.contains({file, rule}); });
    }
  }
}

}  // namespace wheelgate
