#include "cli/audit.h"

#include <algorithm>
#include <mutex>

#include "base/containment.h"
#include "base/files.h"
#include "base/parallel.h"
#include "base/text.h"
#include "cli/console.h"
#include "cli/progress.h"
#include "engine/judge.h"
#include "engine/plan.h"
#include "engine/snapshot.h"

namespace wheelgate {
namespace {

// Each package is judged and dropped as soon as it is read, so memory grows with the jobs and not with the inputs.
class Examiner {
 public:
  Examiner(const Inputs& inputs, const Policy& policy, const Agenda& agenda, const Options& options)
      : policy_(policy),
        agenda_(agenda),
        plan_(plan_scan(policy, agenda.rules, agenda.queries)),
        alongside_(read_all(options.alongside, plan_, options)) {
    for (const Input& input : inputs.found) input_names_.emplace_back(base_name(input.name));
  }

  void take_package(const Input& input, const ScanOptions& scan) {
    guarded(input.name, [&] {
      const Package package = input.read(plan_, scan);
      redactor().learn(package);
      Identity identity = identity_of(package);
      identity.file = input.name;
      FactReader reader(policy_, package, alongside_);
      reader.set_inputs(input_names_);
      // These share the package's steps, so their order is fixed and the rules come first.
      std::vector<Outcome> outcomes = judge_package(policy_, agenda_.rules, identity, reader);
      if (package.format == PackageFormat::tree && !outcomes.empty() &&
          !has_judged_anything(policy_, package, outcomes)) {
        fail(ErrorKind::usage, "the folder has no package, binary or script in it, so no rule had anything to judge");
      }
      Digest digest = make_digest(identity, reader, agenda_.queries);
      add(std::move(digest), std::move(outcomes), remarks_on(identity, reader));
    });
  }

  void take_snapshot(const std::string& path) {
    guarded(path, [&] {
      for (Digest& digest : decode_snapshot(read_file(path), agenda_.queries)) {
        std::vector<Outcome> outcomes = judge_snapshot(agenda_.rules, digest.identity);
        add(std::move(digest), std::move(outcomes));
      }
    });
  }

  Examination result;

 private:
  void add(Digest digest, std::vector<Outcome> outcomes, std::vector<Attribute> remarks = {}) {
    const std::scoped_lock lock(mutex_);
    std::ranges::move(outcomes, std::back_inserter(result.audit.outcomes));
    result.audit.packages.push_back({digest.identity, std::move(remarks)});
    result.digests.push_back(std::move(digest));
  }

  void guarded(const std::string& name, const std::function<void()>& work) {
    try {
      const Contained contained(name);
      work();
    } catch (const Error& error) {
      give_up(name, error);
    } catch (const std::bad_alloc&) {
      give_up(name, {ErrorKind::limit, "it takes more memory than there is; with several inputs, try --jobs 1"});
    } catch (const std::exception& cause) {
      give_up(name, {ErrorKind::io, cause.what()});
    }
  }

  void give_up(const std::string& name, const Error& error) {
    const std::scoped_lock lock(mutex_);
    result.audit.outcomes.append_range(judge_unreadable(agenda_.rules, name, error));
    result.audit.errors.push_back({name, error.what()});
  }

  const Policy& policy_;
  const Agenda& agenda_;
  ScanPlan plan_;
  std::vector<Package> alongside_;
  std::vector<std::string> input_names_;
  std::mutex mutex_;
};

}  // namespace

Agenda agenda_for(const Policy& policy, const Options& options, std::initializer_list<Scope> scopes) {
  // A rule file serves every command, but --select speaks of this run alone.
  for (const Rule* rule : policy.selected) {
    if (options.policy.select.empty() || !policy.demanded.contains(rule->id) ||
        std::ranges::contains(scopes, rule->scope()))
      continue;
    fail(ErrorKind::usage, "--select: only {} runs '{}'",
         rule->scope() == Scope::change ? "`diff`" : "`check` or `release`", rule->id);
  }
  Agenda agenda{.rules = policy.selected};
  std::erase_if(agenda.rules, [&](const Rule* rule) { return !std::ranges::contains(scopes, rule->scope()); });
  if (agenda.rules.empty()) {
    fail(ErrorKind::usage,
         "none of the selected rules is for this command: `diff` runs the rules about change, and no others");
  }
  agenda.queries = digest_queries(agenda.rules);
  return agenda;
}

Examination examine(const Inputs& inputs, const Policy& policy, const Agenda& agenda, const Options& options) {
  Examiner examiner(inputs, policy, agenda, options);
  std::vector<Input> queue = inputs.found;
  std::ranges::stable_sort(queue, std::greater(), &Input::size);
  Progress progress(inputs.total_size());
  ScanOptions scan{options.jobs, [&](uint64_t bytes) { progress.advance(bytes); }};

  // An input that is more than its share of what is left gets all the threads; the rest get one each.
  std::span<const Input> left = queue;
  for (uint64_t rest = inputs.total_size(); !left.empty(); left = left.subspan(1)) {
    if (left.size() >= options.jobs && left.front().size <= rest / options.jobs * 5 / 4) break;
    examiner.take_package(left.front(), scan);
    rest -= left.front().size;
  }
  scan.jobs = 1;
  parallel_for(left.size(), options.jobs, [&](size_t i) { examiner.take_package(left[i], scan); });
  // In order, so that two snapshots of one package always come out the same way round.
  for (const std::string& path : inputs.snapshots) examiner.take_snapshot(path);

  Examination result = std::move(examiner.result);
  result.audit.errors.append_range(inputs.errors);
  std::ranges::stable_sort(result.digests, {}, [](const Digest& digest) -> auto& { return digest.identity.file; });
  return result;
}

}  // namespace wheelgate
