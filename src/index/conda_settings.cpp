// The channels of a conda client, which only it can resolve: `info --json` lists their addresses.

#include <algorithm>

#include "base/error.h"
#include "base/text.h"
#include "index/channel.h"
#include "index/settings.h"
#include "index/url.h"
#include "secrets/urls.h"

namespace wheelgate {
namespace {

// A channel's address, and the subdir that follows it, if one does, with its slash.
std::pair<std::string, std::string> split_subdir(const std::string& channel) {
  const std::string url = without_final_slashes(channel);
  const size_t end =
      url.contains('/') && std::ranges::contains(conda_subdirs(), base_name(url)) ? url.rfind('/') : url.size();
  return {url.substr(0, end), url.substr(end)};
}

// conda lists a token as "/t/<TOKEN>". One that is not written in the channel's own address is left out.
std::string with_token(const char* program, const std::string& url) {
  constexpr std::string_view mask = "/t/<TOKEN>";
  if (!url.contains(mask)) return url;
  if (const auto info = ask_installer({program, "info", "--unsafe-channels", "--json"})) {
    for (const std::string& written : parse_json(*info)["channels"].strings()) {
      if (shown_url(split_subdir(written).first) == shown_url(url)) return split_subdir(written).first;
    }
  }
  return replace_all(url, mask, "");
}

// With strict priority, the solver takes a name from the first channel that has it, and from no other.
bool has_strict_priority(const std::string& program) {
  const auto shown =
      ask_installer({program, "config", program == "conda" ? "--show" : "list", "channel_priority", "--json"});
  const Tree priority = shown ? Tree(parse_json(*shown)["channel_priority"]) : Tree();
  // mamba prints the number of the setting.
  return priority && (priority.scalar() == "strict" || priority.scalar() == "2");
}

// A client lists the channels of CONDA_CHANNELS before those of its files, and one name, such as `defaults`, may stand
// for several. So a last entry that names no real channel marks where they end.
constexpr std::string_view end_mark = "file:///end-of-channels";

std::vector<std::string> channels_in(const std::string& info, const std::string& name) {
  std::vector<std::string> channels;
  // Each is listed once for this machine's subdir and once for noarch.
  for (const std::string& listed : parse_json(info)["channels"].strings()) {
    const std::string url = split_subdir(listed).first;
    if (url == end_mark) return channels;
    if (!std::ranges::contains(channels, url)) channels.push_back(url);
  }
  std::erase_if(channels, [&](const std::string& url) { return !name.empty() && !url.ends_with('/' + name); });
  return channels;
}

std::optional<std::string> info_about(const char* program, const std::string& name) {
  std::vector<std::string> variables;
  if (!name.empty()) variables.push_back(text("CONDA_CHANNELS={},{}", name, end_mark));
  return ask_installer({program, "info", "--json"}, variables);
}

}  // namespace

std::vector<IndexSource> configured_channels(const std::string& wanted, bool has_others) {
  const auto [name, subdir] = split_subdir(wanted);
  for (const char* program : {"conda", "mamba", "micromamba"}) {
    const auto info = info_about(program, name);
    if (!info) continue;
    const std::vector<std::string> urls = channels_in(*info, name);
    if (urls.empty()) fail(ErrorKind::usage, "{} knows no such channel; give --channel URL", program);
    const bool is_strict = (has_others || (name.empty() && urls.size() > 1)) && has_strict_priority(program);
    // The channels that one name stands for have one priority.
    const std::vector<std::string> group =
        is_strict && name.empty() ? channels_in(info_about(program, "defaults").value_or("{}"), "defaults") : urls;
    std::vector<IndexSource> channels;
    channels.reserve(urls.size());
    for (size_t i = 0; i < urls.size(); ++i) {
      const bool shares_rank =
          i > 0 && std::ranges::contains(group, urls[i - 1]) && std::ranges::contains(group, urls[i]);
      channels.push_back({with_token(program, urls[i]) + subdir, is_strict, shares_rank});
    }
    return channels;
  }
  fail(ErrorKind::usage, "there is no conda, mamba or micromamba on PATH to ask for channels; give --channel URL");
}

}  // namespace wheelgate
