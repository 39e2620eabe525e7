#include "audit/published.h"

#include <algorithm>
#include <chrono>
#include <filesystem>
#include <thread>

#include "base/text.h"
#include "index/settings.h"
#include "policy/embedded.h"

namespace wheelgate {
namespace {

using Clock = std::chrono::steady_clock;
constexpr std::chrono::seconds longest_pause{30};

std::vector<IndexSource> channels_of(const IndexOptions& options) {
  if (options.channels.empty()) return configured_channels();
  std::vector<IndexSource> sources;
  for (const std::string& channel : options.channels) {
    const bool is_address = channel.contains(':') || channel.starts_with('/') || channel.starts_with('.');
    if (is_address) {
      sources.push_back({channel});
    } else {
      sources.append_range(configured_channels(channel, options.channels.size() > 1));
    }
  }
  return sources;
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

InstallerSettings with_options(InstallerSettings settings, const IndexOptions& index, const Policy& policy) {
  if (const std::string& chosen = index.url.empty() ? policy.index_url : index.url; !chosen.empty()) {
    settings.replace_indexes(chosen);
    settings.has_no_index = false;
  }
  settings.extra.append_range(index.extra_urls);
  settings.http.user_agent = text("wheelgate/{}", program_version);
  settings.http.connections = index.connections;
  settings.http.timeout = index.timeout;
  settings.http.retries = index.retries;
  return settings;
}

RegistrySettings registry_settings(const IndexOptions& index, const Policy& policy) {
  InstallerSettings settings = with_options(installer_settings(""), index, policy);
  if (index.is_conda || !index.channels.empty()) {
    // conda does not read pip's settings for the connection, and neither should a search of its channels.
    settings.http.proxy.clear();
    settings.http.trusted_hosts.clear();
    settings.http.client_certificate.clear();
    return {RegistryKind::conda, channels_of(index), settings.http};
  }
  settings.has_no_index = false;
  if (settings.main.url.empty()) settings.main.url = default_index();
  return {RegistryKind::python, settings.sources(), settings.http};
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
