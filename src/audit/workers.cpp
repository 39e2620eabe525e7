// Memory cannot be trusted after a crash, so packages are read and judged in a worker process. The worker reports when
// it starts on an input, and sends the results when it has finished. With no crash, one worker does all the work.
//
// Suppose that the worker has finished A, is reading B and C, has not reached D, and crashes. A's results are kept.
// B and C each get a worker of their own, and whichever crashes again is reported as unread. A last worker reads D.

#include "audit/workers.h"

#include <algorithm>
#include <atomic>
#include <deque>
#include <numeric>
#include <set>

#include "audit/neighbours.h"
#include "audit/package_set.h"
#include "base/parallel.h"
#include "base/text.h"

namespace wheelgate {
namespace {

using Batch = std::vector<size_t>;  // the indices of one worker's inputs

Batch largest_first(std::span<const Input> inputs) {
  Batch batch(inputs.size());
  std::iota(batch.begin(), batch.end(), size_t{0});
  std::ranges::stable_sort(batch, std::greater(), [&](size_t index) { return inputs[index].size; });
  return batch;
}

// Calls `fill`, and sends the message with any failure of that call. Returns whether there was none.
bool send_after(const MessageSink& send, Message message, const std::function<void(Message&)>& fill) {
  std::string encoded;
  try {
    fill(message);
    encoded = encode_message(message);
  } catch (const Error& error) {
    message.failure = {.kind = error.kind(), .message = error.what()};
  } catch (const std::bad_alloc&) {
    message.failure = {.kind = ErrorKind::limit,
                       .message = "it takes more memory than there is; with several inputs, try --jobs 1"};
  } catch (const std::exception& cause) {
    message.failure = {.kind = ErrorKind::io, .message = cause.what()};
  }
  message.results = {};
  send(message.failure ? encode_message(message) : std::move(encoded));
  return !message.failure;
}

struct Worker {
  const Run& run;
  std::span<const Input> inputs;
  std::span<const Input> alongside;
  const ScanPlan& plan;
  unsigned jobs;
  const InputWork& work;

  // Returns whether all could be read.
  bool read_alongside(std::span<PackageSet::Shared> packages, const ScanOptions& scan, const MessageSink& send) const {
    std::atomic<bool> has_failed = false;
    const Batch order = largest_first(alongside);
    parallel_for(order.size(), [&](size_t turn) {
      const size_t index = order[turn];
      const auto read = [&](Message& message) {
        packages[index] = std::make_shared<const Package>(read_package(alongside[index].path, plan, scan));
        message.secrets = run.redactor.pieces_in(*packages[index]);
      };
      send(encode_message({Message::Kind::started_alongside, index}));
      if (!send_after(send, {Message::Kind::read_alongside, index}, read)) has_failed = true;
    });
    return !has_failed;
  }

  void read_batch(const Batch& batch, const MessageSink& send) const {
    const ThreadPool pool(jobs);
    ScanOptions scan;
    if (run.on_progress)
      scan.on_progress = [&](uint64_t bytes) { send(encode_message({Message::Kind::progress, bytes})); };
    std::vector<PackageSet::Shared> given(alongside.size());
    if (!read_alongside(given, scan, send)) return;
    std::map<std::string_view, PackageSet::Shared> given_by_path;
    std::vector<const Package*> others;
    std::set<std::string_view> other_files;
    for (size_t i = 0; i < given.size(); ++i) {
      // A package is known to be no neighbour of itself by its name.
      if (!given[i]->name.empty()) given_by_path.emplace(alongside[i].path, given[i]);
      other_files.insert(others.emplace_back(given[i].get())->file);
    }
    std::ranges::stable_sort(others, {}, &Package::file);
    const Neighbours neighbours(others);

    PackageSet set(inputs, [&](const Input& input) {
      if (input.source) return std::make_shared<const Package>(read_package(*input.source, input.path, plan, scan));
      const auto known = given_by_path.find(input.path);
      return known != given_by_path.end() ? known->second
                                          : std::make_shared<const Package>(read_package(input.path, plan, scan));
    });

    // The packages of one project are dropped as soon as they are judged, so memory grows with the jobs alone.
    parallel_for(batch.size(), [&](size_t turn) {
      const Input& input = inputs[batch[turn]];
      send(encode_message({Message::Kind::started, batch[turn]}));
      send_after(send, {Message::Kind::finished, batch[turn]}, [&](Message& message) {
        PackageSet::Shared package;
        if (input.published != nullptr) {
          package = std::make_shared<const Package>(
              input.registry->read(message.fetched = *input.published, run.index.is_deep, plan, scan));
        } else if (!input.is_snapshot) {
          package = set.read(batch[turn]);
        }
        if (package) message.secrets = run.redactor.pieces_in(*package);
        const std::vector<PackageSet::Shared> required =
            package ? set.required_by(*package) : std::vector<PackageSet::Shared>();
        std::vector<const Package*> companions;
        for (const PackageSet::Shared& other : required) {
          if (!other_files.contains(other->file)) companions.push_back(other.get());
        }
        std::vector<const Package*> all = others;
        std::vector<const Package*> nearby = package ? neighbours.of(*package, companions) : others;
        all.append_range(companions);
        nearby.append_range(companions);
        message.results = work(input, package.get(), {all, nearby});
      });
    });
  }
};

Error crash(std::string_view how) {
  return {ErrorKind::unsupported, text("it makes wheelgate's worker process crash ({})", how)};
}

}  // namespace

std::vector<std::expected<Results, Error>> read_in_workers(Run& run, std::span<const Input> inputs,
                                                           const ScanPlan& plan, unsigned jobs, const InputWork& work) {
  const std::vector<Input> alongside = find_packages(run.alongside);
  const Worker worker{run, inputs, alongside, plan, jobs, work};
  const uint64_t total = total_size(inputs) + total_size(alongside);
  uint64_t done = 0;
  std::vector<std::expected<Results, Error>> results(inputs.size());

  std::deque<Batch> batches{largest_first(inputs)};
  for (; !batches.empty(); batches.pop_front()) {
    Batch waiting = batches.front();
    Batch in_progress;
    std::map<size_t, std::optional<Error>> unread_alongside;  // with no Error while it is being read
    const auto receive = [&](std::string_view bytes) {
      Message message = decode_message(bytes);
      const size_t index = message.number;
      run.redactor.remember(message.secrets);
      const auto error =
          message.failure.transform([](const Problem& cause) { return Error(cause.kind, cause.message); });
      switch (message.kind) {
        case Message::Kind::progress:
          return run.on_progress(done += message.number, total);
        case Message::Kind::started_alongside:
        case Message::Kind::read_alongside:
          unread_alongside[index] = error;
          if (message.kind == Message::Kind::read_alongside && !error) unread_alongside.erase(index);
          return;
        case Message::Kind::started:
          std::erase(waiting, in_progress.emplace_back(index));
          return;
        case Message::Kind::finished:
          std::erase(in_progress, index);
          results[index] = std::move(message.results);
          if (error) results[index] = std::unexpected(*error);
          if (PublishedFile* file = inputs[index].published) {
            message.fetched.listed = std::move(file->listed);
            *file = std::move(message.fetched);
          }
      }
    };
    const auto end = run_in_worker([&](const MessageSink& send) { worker.read_batch(batches.front(), send); }, receive);
    if (run.on_progress) run.on_progress(0, 0);
    std::vector<std::string> suspects;
    for (const auto& [index, error] : unread_alongside) {
      if (error) fail(error->kind(), "{}: {}", alongside[index].path, error->what());
      suspects.push_back(alongside[index].path);
    }
    if (end && !suspects.empty()) fail(ErrorKind::unsupported, "{}: {}", join(suspects, " or "), crash(*end).what());
    if (!end) continue;
    // Without this, a worker that cannot even start would be started for ever.
    if (in_progress.empty() && waiting.size() == batches.front().size())
      fail(ErrorKind::unsupported, "the worker process crashed before its first input ({})", *end);
    if (in_progress.size() > 1)
      run.on_notice(text("the worker process crashed ({}); reading its inputs again one by one", *end));
    for (const size_t index : in_progress) {
      results[index] = std::unexpected(crash(*end));
      if (in_progress.size() > 1) batches.push_back({index});
    }
    if (!waiting.empty()) batches.push_back(waiting);
  }
  return results;
}

}  // namespace wheelgate
