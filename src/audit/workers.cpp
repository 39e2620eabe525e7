// Memory cannot be trusted after a crash, so packages are read and judged in a worker process. The worker reports when
// it starts on an input, and sends the results when it has finished. With no crash, one worker does all the work.
//
// Suppose that the worker has finished A, is reading B and C, has not reached D, and crashes. A's results are kept.
// B and C each get a worker of their own, and whichever crashes again is reported as unread. A last worker reads D.

#include "audit/workers.h"

#include <algorithm>
#include <deque>
#include <numeric>

#include "audit/package_set.h"
#include "base/parallel.h"
#include "base/text.h"

namespace wheelgate {
namespace {

using Batch = std::vector<size_t>;  // the indices of one worker's inputs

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

  void read_batch(const Batch& batch, const MessageSink& send) const {
    const ThreadPool pool(jobs);
    ScanOptions scan;
    if (run.on_progress)
      scan.on_progress = [&](uint64_t bytes) { send(encode_message({Message::Kind::progress, bytes})); };
    std::vector<Package> others;
    for (size_t i = 0; i < alongside.size(); ++i) {
      const auto read = [&](Message& message) {
        message.secrets = run.redactor.pieces_in(others.emplace_back(read_package(alongside[i].path, plan, scan)));
      };
      if (!send_after(send, {Message::Kind::read_alongside, i}, read)) return;
    }
    std::ranges::stable_sort(others, {}, &Package::file);

    PackageSet set(inputs, [&](const Input& input) {
      return input.source ? read_package(*input.source, input.path, plan, scan) : read_package(input.path, plan, scan);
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
        std::vector<const Package*> beside;
        beside.reserve(others.size() + required.size());
        for (const Package& other : others) beside.push_back(&other);
        for (const PackageSet::Shared& other : required) {
          if (!std::ranges::contains(others, other->file, &Package::file)) beside.push_back(other.get());
        }
        message.results = work(input, package.get(), beside);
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

  std::deque<Batch> batches{Batch(inputs.size())};
  std::iota(batches.front().begin(), batches.front().end(), size_t{0});
  std::ranges::stable_sort(batches.front(), std::greater(), [&](size_t index) { return inputs[index].size; });
  for (; !batches.empty(); batches.pop_front()) {
    Batch waiting = batches.front();
    Batch in_progress;
    size_t alongside_read = 0;
    std::optional<Error> failure;
    const auto receive = [&](std::string_view bytes) {
      Message message = decode_message(bytes);
      const size_t index = message.number;
      run.redactor.remember(message.secrets);
      const auto error =
          message.failure.transform([](const Problem& cause) { return Error(cause.kind, cause.message); });
      switch (message.kind) {
        case Message::Kind::progress:
          return run.on_progress(done += message.number, total);
        case Message::Kind::read_alongside:
          failure = error;
          alongside_read += error ? 0 : 1;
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
    if (alongside_read < alongside.size()) {
      const Error cause = failure ? *failure : crash(*end);
      fail(cause.kind(), "{}: {}", alongside[alongside_read].path, cause.what());
    }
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
