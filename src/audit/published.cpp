#include "audit/published.h"

#include <algorithm>
#include <chrono>
#include <filesystem>
#include <thread>

#include "base/text.h"
#include "index/settings.h"
#include "policy/embedded.h"
#include "syntax/toml.h"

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

IndexRelease await_release(Registry& registry, const std::string& wanted, const Run& run,
                           std::span<const std::string> copies) {
  const Clock::time_point deadline = Clock::now() + std::chrono::seconds(run.index.wait);
  for (std::chrono::seconds pause{1};; pause = std::min(2 * pause, longest_pause)) {
    const bool is_last = Clock::now() >= deadline;
    try {
      IndexRelease release = registry.find_release(wanted);
      if (release.files.empty() && is_last) fail(ErrorKind::io, "{}", registry.describe_absence(wanted));
      if (!release.files.empty()) release.local = hash_copies(copies, release);
      if (is_last || has_arrived(release)) return release;
      if (pause.count() == 1) run.on_notice(text("waiting up to {} s for {}", run.index.wait, wanted));
    } catch (const Error& error) {
      if (is_last || error.kind() != ErrorKind::io) throw;
      run.on_notice(text("{}; still waiting", error.what()));
    }
    std::this_thread::sleep_until(std::min(deadline, Clock::now() + pause));
    registry.forget();
  }
}

Results audit_files(Run& run, Registry& registry, IndexRelease& release, const Policy& policy,
                    const Selection& selection) {
  Inputs inputs;
  for (PublishedFile& file : release.files) {
    const uint64_t size = run.index.is_deep ? file.listed.size.value_or(0) : 0;
    inputs.found.push_back({.name = file.listed.name(), .size = size, .registry = &registry, .published = &file});
  }
  registry.disconnect();
  // Without --deep, threads wait for the server and not for a core.
  Results results =
      audit_packages(run, inputs, policy, selection, run.index.is_deep ? run.jobs : run.index.connections);
  for (const IndexFile& file : release.yanked) note_yanked(file, ", and is left out", results.audit);
  for (const PublishedFile& file : release.files) {
    if (file.listed.yanked) note_yanked(file.listed, "", results.audit);
  }
  return results;
}

}  // namespace

bool names_release(const std::string& operand) {
  std::error_code ignored;
  return operand.contains("==") && !operand.contains('/') && !std::filesystem::exists(operand, ignored);
}

RegistrySettings registry_settings(const IndexOptions& index, const Policy& policy) {
  const bool is_conda = index.is_conda || !index.channels.empty();
  return {is_conda ? RegistryKind::conda : RegistryKind::python,
          is_conda ? channels_of(index) : indexes_of(index, policy),
          {.user_agent = text("wheelgate/{}", program_version),
           .connections = index.connections,
           .timeout = index.timeout,
           .retries = index.retries,
           .certificate_files = configured_certificates()}};
}

Published audit_published(Run& run, Registry& registry, const std::string& wanted, std::span<const std::string> copies,
                          const Policy& policy, const Selection& selection) {
  Published result;
  try {
    result.release = await_release(registry, wanted, run, copies);
  } catch (const Error& error) {
    if (error.kind() == ErrorKind::usage) throw;
    result.results.audit.errors.push_back({wanted, error.what()});
    return result;
  }
  if (!copies.empty() && result.release.local.empty()) {
    fail(ErrorKind::usage, "none of the local files is of {} {}", result.release.name, result.release.version);
  }
  result.results = audit_files(run, registry, result.release, policy, selection);
  return result;
}

}  // namespace wheelgate
