#include "packing.h"

#include <numeric>

#include "archive/codec.h"
#include "base/text.h"

namespace wheelgate::fuzz {

std::string zip_of(const Files& files) {
  std::string out;
  std::string directory;
  for (const auto& [path, content] : files) {
    std::string fields;
    append_numbers<uint16_t>(fields, {20, 0x800, 0, 0, 33});
    append_numbers<uint32_t>(fields, {update_crc32(0, content), content.size(), content.size(), path.size()});
    directory.append("PK\1\2\x14\3").append(fields).append(6, '\0');
    append_numbers<uint32_t>(directory, {0100644U << 16U, out.size()});
    directory.append(path);
    out.append("PK\3\4").append(fields).append(path).append(content);
  }
  std::string end = "PK\5\6";
  append_numbers<uint16_t>(end, {0, 0, files.size(), files.size()});
  append_numbers<uint32_t>(end, {directory.size(), out.size()});
  return out + directory + end + std::string(2, '\0');
}

std::string tar_of(const Files& files) {
  std::string out;
  for (auto [target, content] : files) {
    const std::string_view path = take_until(target, " -> ");
    if (!target.empty()) content = {};
    std::string header(512, '\0');
    const auto put = [&](size_t offset, std::string_view field) { field.copy(&header[offset], 100); };
    put(0, path);
    put(100, "0000644");
    put(124, text("{:011o}", content.size()));
    put(148, target.empty() ? "        0" : "        2");
    put(157, target);
    put(257, {"ustar\0"
              "00",
              8});
    const auto add = [](unsigned sum, char c) { return sum + static_cast<uint8_t>(c); };
    put(148, text("{:06o}", std::accumulate(header.begin(), header.end(), 0U, add)));
    out.append(header).append(content).append(-content.size() % 512, '\0');
  }
  return out.append(1024, '\0');
}

}  // namespace wheelgate::fuzz
