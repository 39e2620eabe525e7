#include "package/secret_scan.h"

#include <algorithm>
#include <set>

#include "archive/codec.h"
#include "archive/source.h"
#include "archive/tar.h"
#include "archive/zip.h"
#include "base/error.h"
#include "base/limits.h"
#include "base/text.h"

namespace wheelgate {
namespace {

// Each entry of an archive counts as this much more, so that a million empty ones are over the limit too.
constexpr uint64_t nested_entry_cost = 4096;

// A zipapp starts with a "#!" line.
bool is_zip(std::string_view head) {
  return head.substr(head.starts_with("#!") ? head.substr(0, 1024).find('\n') + 1 : 0).starts_with("PK\3\4");
}

bool is_tar(std::string_view head) { return head.size() >= tar_block_size && head.substr(257).starts_with("ustar"); }

bool is_damage(const Error& error) {
  return error.kind() == ErrorKind::malformed || error.kind() == ErrorKind::unsupported;
}

// The spaces within a quoted value stay.
std::string one_word_a_line(std::string command) {
  size_t quoted_until = 0;
  for (size_t at = 1; at < command.size(); ++at) {
    if (at < quoted_until) continue;
    if (command[at - 1] == '=' && (command[at] == '"' || command[at] == '\''))
      quoted_until = command.find(command[at], at + 1) + 1;
    if (command[at] == ' ') command[at] = '\n';
  }
  return command;
}

// The start and end of each stretch of the file that holds instructions, in order.
std::vector<std::pair<uint64_t, uint64_t>> code_in(const Member& member) {
  std::vector<std::pair<uint64_t, uint64_t>> stretches;
  for (const Binary& binary : member.binaries) {
    for (const Section& section : binary.sections) {
      const bool is_code = section.role == Section::Role::code && (binary.pe() == nullptr || !binary.pe()->is_managed);
      if ((!is_code && section.role != Section::Role::gpu) || section.offset > member.size) continue;
      const uint64_t start = std::min(binary.offset + section.offset, member.size);
      stretches.emplace_back(start, start + std::min(section.size, member.size - start));
    }
  }
  std::ranges::sort(stretches);
  return stretches;
}

}  // namespace

bool may_be_archive(std::string_view head) { return is_zip(head) || is_tar(head) || detect_codec(head) != Codec::none; }

void SecretScan::search_code(Member& member, Spool& file) {
  const std::string_view bytes = file.view();
  std::vector<std::pair<uint64_t, uint64_t>> skipped = code_in(member);
  skipped.emplace_back(bytes.size(), bytes.size());
  SecretSearch search = stream(member.path);
  uint64_t position = 0;
  for (const auto& [start, end] : skipped) {
    while (position < start) {
      const std::string_view part = bytes.substr(position, std::min(start - position, Spool::memory_size));
      search.feed(part);
      file.release_pages();
      position += part.size();
    }
    if (end > position) search.skip_to(position = end);
  }
  member.secrets.append_range(search.finish());
}

void SecretScan::search_archive(Member& member, Spool& file) {
  try {
    is_zip(file.view()) ? search_zip(member, file) : search_stream(member, file);
  } catch (const Error& error) {
    if (error.kind() == ErrorKind::io) throw;
    // This throws again if it was the whole input that went over the limit.
    enforce(Limit::secrets, count_, "the number of credentials");
    if (!is_damage(error)) member.gaps.push_back({Problem::Stage::secrets, error.kind(), error.what()});
    if (member.secrets.empty()) search_code(member, file);
  }
}

void SecretScan::search_entry(Member& member, std::string_view entry, Chunks& data, Spool& file) {
  admit_size(nested_entry_cost);
  if (table_.needles.find(entry) != std::string_view::npos) {
    for (Secret& secret : in_text("", entry)) member.secrets.emplace_back(std::move(secret)).entry = entry;
  }
  SecretSearch search = stream(entry);
  const auto keep = [&] {
    for (Secret& secret : search.finish()) member.secrets.emplace_back(std::move(secret)).entry = entry;
  };
  try {
    for (std::string_view chunk = data(); !chunk.empty(); chunk = data()) {
      search.feed(chunk);
      file.release_pages();
    }
  } catch (const Error& error) {
    if (is_damage(error)) keep();
    throw;
  }
  keep();
}

void SecretScan::search_zip(Member& member, Spool& file) {
  const MemorySource source(file.view());
  const Zip zip = read_zip_directory(source);
  for (const ZipEntry& entry : zip.entries) {
    try {
      Chunks data = chunks_of(counted(open_zip_entry(source, entry)), entry.size);
      search_entry(member, entry.name, data, file);
    } catch (const Error& error) {
      // An entry that is damaged or encrypted does not hide the others.
      if (!is_damage(error)) throw;
    }
  }
}

void SecretScan::search_stream(Member& member, Spool& file) {
  const MemorySource source(file.view());
  const auto open = [&] {
    return counted(decompress(detect_codec(file.view()), range_reader(source, 0, source.size())));
  };
  std::string block(tar_block_size, '\0');
  block.resize(open()(block));
  if (is_tar(block) && search_tar(member, open(), file)) return;
  const std::string_view name = base_name(member.path);
  Chunks data = chunks_of(open());
  search_entry(member, name.substr(0, name.rfind('.')), data, file);
}

bool SecretScan::search_tar(Member& member, Reader tar, Spool& file) {
  uint64_t stored = 0;
  uint64_t searched = 0;
  Reader measured = [&](std::span<char> buffer) {
    const size_t count = tar(buffer);
    stored += count;
    return count;
  };
  try {
    read_tar(chunks_of(std::move(measured)), EndMark::optional,
             [&](const Member& entry, uint64_t /*offset*/, Chunks& data) {
               Chunks without_holes = [&] {
                 const std::string_view chunk = data();
                 searched += chunk.size();
                 if (searched > stored) fail(ErrorKind::unsupported, "{} is stored as a sparse file", entry.path);
                 return chunk;
               };
               search_entry(member, entry.path, without_holes, file);
             });
    return true;
  } catch (const Error&) {
    // A fault that is not the tar's own comes up again when the stream is searched as one file.
    member.secrets.clear();
    return false;
  }
}

void SecretScan::admit_size(uint64_t size) { enforce_unpacked_size(unpacked_size_ += size, packed_size_); }

Reader SecretScan::counted(Reader data) {
  return [this, data = std::move(data)](std::span<char> buffer) mutable {
    const size_t count = data(buffer);
    admit_size(count);
    return count;
  };
}

void SecretScan::mark_examples(Member& member, std::string_view source) const {
  bool is_in_example = false;
  size_t searched = 0;
  for (Secret& secret : member.secrets) {
    if (secret.kind != private_key_kind) continue;
    const std::string_view before = source.substr(searched, secret.offset - searched);
    searched = secret.offset;
    // Adding 1 turns npos into 0.
    if (const size_t quotes = std::max(before.rfind(R"(""")") + 1, before.rfind("'''") + 1) - 1; quotes != npos) {
      const std::string_view opening = before.substr(0, quotes);
      const std::string_view line = opening.substr(opening.rfind('\n') + 1);
      is_in_example = line.contains('=') && find_match(table_.example_context, line) != nullptr;
    }
    secret.is_called_example |= is_in_example;
  }
}

void SecretScan::search_names(Member& member) {
  for (const std::string_view name : {std::string_view(member.path), std::string_view(member.link_target)}) {
    if (table_.needles.find(name) == std::string_view::npos && !table_.lacks_needle) continue;
    for (Secret& secret : in_text("", name)) member.secrets.emplace_back(std::move(secret)).is_in_name = true;
  }
}

// Build arguments and variables stand in a command as words like those of a .env file.
void SecretScan::search_settings(const Tree& node, Member& found) {
  if (node.is(Tree::Kind::list)) {
    for (const Tree& item : node.items()) search_settings(item, found);
  } else if (node.is(Tree::Kind::table)) {
    for (const auto& [key, value] : node.entries()) {
      search_settings(value, found);
      if (value.is(Tree::Kind::string))
        found.secrets.append_range(in_text(".env", text("{}={}", replace_all(key, ".", "_"), value.string())));
    }
  } else if (node.is(Tree::Kind::string)) {
    found.secrets.append_range(in_text(".env", node.string()));
    found.secrets.append_range(in_text(".env", one_word_a_line(node.string())));
  }
}

std::vector<Remnant> SecretScan::search_image_configuration(const Tree& configuration) {
  std::vector<Remnant> remnants;
  std::set<std::array<uint8_t, 32>> seen;
  const auto search = [&](const Tree& node, std::string_view place) {
    Member found;
    search_settings(node, found);
    std::erase_if(found.secrets, [&](const Secret& secret) { return !seen.insert(secret.sha256).second; });
    keep_remnant(std::move(found), place, remnants);
  };
  for (const std::string& variable : configuration["config"]["Env"].strings()) {
    search(variable, text("in the image's environment, as {}", variable.substr(0, variable.find('='))));
  }
  size_t step = 0;
  for (const Tree& entry : one_or_more(configuration["history"]))
    search(entry, text("in step {} of the image's history", ++step));
  search(configuration, "in the image's configuration");
  return remnants;
}

void keep_remnant(Member member, std::string_view place, std::vector<Remnant>& remnants) {
  if (!member.secrets.empty() || !member.gaps.empty()) remnants.push_back({std::move(member), std::string(place)});
}

}  // namespace wheelgate
