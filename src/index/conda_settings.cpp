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

}  // namespace

std::vector<std::string> configured_channels(const std::string& wanted) {
  const auto [name, subdir] = split_subdir(wanted);
  for (const char* program : {"conda", "mamba", "micromamba"}) {
    const auto info = ask_installer({program, "info", "--json"},
                                    name.empty() ? std::vector<std::string>() : std::vector{"CONDA_CHANNELS=" + name});
    if (!info) continue;
    std::vector<std::string> channels;
    // Each is listed once for this machine's subdir and once for noarch.
    for (const std::string& listed : parse_json(*info)["channels"].strings()) {
      const std::string url = split_subdir(listed).first;
      if ((name.empty() || url.ends_with('/' + name)) && !std::ranges::contains(channels, url)) channels.push_back(url);
    }
    if (channels.empty()) fail(ErrorKind::usage, "{} knows no such channel; give --channel URL", program);
    for (std::string& url : channels) url = with_token(program, url).append(subdir);
    return channels;
  }
  fail(ErrorKind::usage, "there is no conda, mamba or micromamba on PATH to ask for channels; give --channel URL");
}

}  // namespace wheelgate
