#include "cli/published.h"

#include <algorithm>
#include <chrono>
#include <thread>

#include <unistd.h>

#include "base/text.h"
#include "cli/console.h"
#include "index/settings.h"
#include "policy/embedded.h"
#include "policy/toml.h"

namespace wheelgate {
namespace {

using Clock = std::chrono::steady_clock;
constexpr std::chrono::seconds longest_pause{30};

std::vector<std::string> channels_of(const IndexOptions& options) {
  if (options.channels.empty()) return configured_channels();
  std::vector<std::string> urls;
  for (const std::string& channel : options.channels) {
    urls.append_range(channel.contains(':') ? std::vector{channel} : configured_channels(channel));
  }
  return urls;
}

std::vector<std::string> indexes_of(const IndexOptions& options, const Policy& policy) {
  const std::string& chosen = options.url.empty() ? policy.index_url : options.url;
  std::vector<std::string> urls = chosen.empty() ? configured_indexes(parse_toml) : std::vector{chosen};
  urls.append_range(options.extra_urls);
  return urls;
}

// Files are uploaded one at a time, so a release can be there before all of it is.
bool has_arrived(const IndexRelease& release) {
  return !release.files.empty() && std::ranges::all_of(release.local, [&](const auto& copy) {
    return std::ranges::contains(release.files, copy.first, [](const auto& file) { return file.listed.name(); }) ||
           std::ranges::contains(release.yanked, copy.first, &IndexFile::name);
  });
}

void note_yanked(const IndexFile& file, std::string_view consequence, Audit& audit) {
  const std::string reason = file.yanked->empty() ? "" : text(" ({})", *file.yanked);
  audit.notices.push_back(text("{} is yanked{}{}", file.file, reason, consequence));
}

IndexRelease await_release(Registry& registry, const std::string& wanted, const Options& options,
                           std::span<const std::string> copies) {
  const Clock::time_point deadline = Clock::now() + std::chrono::seconds(options.index.wait);
  for (std::chrono::seconds pause{1};; pause = std::min(2 * pause, longest_pause)) {
    const bool is_last = Clock::now() >= deadline;
    try {
      IndexRelease release = registry.find_release(wanted);
      if (release.files.empty() && is_last) fail(ErrorKind::io, "{}", registry.describe_absence(wanted));
      if (!release.files.empty()) release.local = hash_copies(copies, release);
      if (is_last || has_arrived(release)) return release;
      if (pause.count() == 1) print_diagnostic(text("Waiting up to {} s for {}\n", options.index.wait, wanted));
    } catch (const Error& error) {
      if (is_last || error.kind() != ErrorKind::io) throw;
      print_error(text("{}; still waiting", error.what()));
    }
    std::this_thread::sleep_until(std::min(deadline, Clock::now() + pause));
    registry.forget();
  }
}

Examination examine_files(const Registry& registry, IndexRelease& release, const Policy& policy, const Agenda& agenda,
                          const Options& options) {
  const bool is_deep = options.index.is_deep;
  Inputs inputs;
  for (PublishedFile& file : release.files) {
    inputs.found.push_back({.name = file.listed.name(),
                            .size = is_deep ? file.listed.size.value_or(0) : 0,
                            .read = [&](const ScanPlan& plan, const ScanOptions& scan) {
                              return registry.read(file, is_deep, plan, scan);
                            }});
  }
  // Without --deep, threads wait for the server and not for a core.
  Options pace = options;
  if (!is_deep) pace.jobs = std::min<size_t>(options.index.connections, inputs.found.size());
  Examination examination = examine(inputs, policy, agenda, pace);
  for (const IndexFile& file : release.yanked) note_yanked(file, ", and is left out", examination.audit);
  for (const PublishedFile& file : release.files) {
    if (file.listed.yanked) note_yanked(file.listed, "", examination.audit);
  }
  return examination;
}

}  // namespace

bool names_release(const std::string& operand) {
  return operand.contains("==") && !operand.contains('/') && access(operand.c_str(), F_OK) != 0;
}

RegistrySettings registry_settings(const Options& options, const Policy& policy) {
  const IndexOptions& index = options.index;
  const bool is_conda = index.is_conda || !index.channels.empty();
  return {is_conda ? RegistryKind::conda : RegistryKind::python,
          is_conda ? channels_of(index) : indexes_of(index, policy),
          {.user_agent = text("wheelgate/{}", program_version),
           .connections = index.connections,
           .timeout = index.timeout,
           .retries = index.retries,
           .certificate_files = configured_certificates()}};
}

Published examine_published(Registry& registry, const std::string& wanted, std::span<const std::string> copies,
                            const Policy& policy, const Agenda& agenda, const Options& options) {
  Published result;
  try {
    result.release = await_release(registry, wanted, options, copies);
  } catch (const Error& error) {
    if (error.kind() == ErrorKind::usage) throw;
    result.examination.audit.errors.push_back({wanted, error.what()});
    return result;
  }
  if (!copies.empty() && result.release.local.empty()) {
    fail(ErrorKind::usage, "none of the local files is of {} {}", result.release.name, result.release.version);
  }
  result.examination = examine_files(registry, result.release, policy, agenda, options);
  return result;
}

}  // namespace wheelgate
