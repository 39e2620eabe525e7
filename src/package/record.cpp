// RECORD is CSV: path, "algorithm=digest" in unpadded URL-safe base64, and size. It lists every file of the wheel but
// its own signatures, and has no hash for itself.

#include <algorithm>
#include <utility>

#include "base/hash.h"
#include "base/limits.h"
#include "base/parallel.h"
#include "base/text.h"
#include "package/formats.h"

namespace wheelgate {
namespace {

// One row, as Python's csv module reads it. Empty for a blank line.
std::vector<std::string> take_row(std::string_view& rest) {
  std::vector<std::string> fields(1);
  bool is_quoted = false;
  bool is_at_start = true;
  size_t at = 0;
  for (; at < rest.size() && (is_quoted || (rest[at] != '\n' && rest[at] != '\r')); ++at) {
    const char c = rest[at];
    if (c == '"' && is_quoted && rest.substr(at + 1).starts_with('"')) {
      fields.back() += rest[at++];
    } else if (c == '"' && (is_quoted || is_at_start)) {
      is_quoted = !is_quoted;
    } else if (c != ',' || is_quoted) {
      fields.back() += c;
    } else if (fields.size() <= 3) {
      fields.emplace_back();
    }
    is_at_start = c == ',' && !is_quoted;
  }
  rest.remove_prefix(std::min(at + (rest.substr(at).starts_with("\r\n") ? 2 : 1), rest.size()));
  if (at == 0) fields.clear();
  return fields;
}

// As uv reads it.
std::optional<uint64_t> parse_file_size(std::string_view size) {
  return parse_number(size.substr(size.starts_with('+') ? 1 : 0));
}

// uv reads every row, whether or not the wheel has its file. Empty if the row will do.
std::string row_fault(const std::vector<std::string>& row) {
  if (row.size() != 3) return text("the row of {} does not have three fields", row[0]);
  if (!row[2].empty() && !parse_file_size(row[2]))
    return text("the size of {}, '{}', is not a whole number", row[0], row[2]);
  return "";
}

struct Claim {
  const Member* member = nullptr;
  std::string hash;
  std::string size;
};

std::vector<uint8_t> digest_of(const Member& member, std::string_view algorithm, const Reopen& reopen) {
  if (algorithm == "sha256") return {member.sha256.begin(), member.sha256.end()};
  Hasher hasher(algorithm);
  Chunks data = chunks_of(reopen(member.path), member.size);
  for (std::string_view chunk = data(); !chunk.empty(); chunk = data()) hasher.update(chunk);
  return hasher.finish();
}

std::optional<Flaw> verify(const Claim& claim, const Reopen& reopen) {
  const Member& member = *claim.member;
  const auto flaw = [&](std::string code, std::string detail) {
    return Flaw{Flaw::Kind::record, member.path, std::move(code), std::move(detail)};
  };
  if (claim.hash.empty()) return flaw("no-hash", "RECORD has no hash for it");
  const size_t equals = claim.hash.find('=');
  const std::string algorithm = claim.hash.substr(0, equals);
  if (equals == std::string::npos || !is_known_hash(algorithm)) {
    return flaw("unknown-hash", text("'{}' does not start with a known algorithm and '='", claim.hash));
  }
  const std::vector<uint8_t> digest = digest_of(member, algorithm, reopen);
  const std::string actual = to_base64(digest);
  const std::string stated = claim.hash.substr(equals + 1);
  if (stated != actual) {
    const bool is_misspelt = lower(stated) == to_hex(digest) ||
                             replace_all(replace_all(replace_all(stated, "=", ""), "+", "-"), "/", "_") == actual;
    if (is_misspelt) return flaw("hash-encoding", "the hash is right, but not in unpadded URL-safe base64");
    return flaw("wrong-hash", text("RECORD has {}, but the file has {}={}", claim.hash, algorithm, actual));
  }
  if (digest.size() < 32) return flaw("weak-hash", text("{} is weaker than sha256", algorithm));
  if (parse_file_size(claim.size).value_or(member.size) != member.size) {
    return flaw("wrong-size", text("RECORD has {} bytes, but the file has {}", claim.size, member.size));
  }
  return std::nullopt;
}

// Reads the rows, and reports those without a member and the members without a row.
std::vector<Claim> match_rows(Package& package, const Member& record) {
  const auto note = [&](std::string file, std::string code, std::string detail) {
    package.flaws.push_back({Flaw::Kind::record, std::move(file), std::move(code), std::move(detail)});
  };
  const std::array signatures = {record.path + ".jws", record.path + ".p7s"};
  const auto is_signature = [&](const Member& member) { return std::ranges::contains(signatures, member.path); };
  std::vector<Claim> claims;
  claims.reserve(package.members.size());
  // By member: its first row, among the claims.
  constexpr size_t unlisted = SIZE_MAX;
  std::vector<size_t> first_rows(package.members.size(), unlisted);
  const auto first_row = [&](const Member& member) -> size_t& { return first_rows[&member - package.members.data()]; };
  std::string_view rest = *record.text;
  if (rest.starts_with("\xEF\xBB\xBF")) {
    note(record.path, "malformed-row",
         "it starts with a byte order mark, which tools take for a part of the first path");
    rest.remove_prefix(3);
  }
  if (!is_utf8(rest)) note(record.path, "malformed-row", "it is not UTF-8; pip and uv refuse the package");
  bool has_blank_line = false;
  for (uint64_t rows = 1; !rest.empty(); ++rows) {
    enforce(Limit::members, rows, "the number of rows in RECORD");
    std::vector<std::string> row = take_row(rest);
    if (row.empty() && !std::exchange(has_blank_line, true))
      note(record.path, "blank-line", text("row {} is blank; pip refuses the package", rows));
    if (row.empty()) continue;
    enforce(Limit::path_length, std::ranges::max(row, {}, &std::string::size).size(),
            "the length of a field in RECORD");
    if (const std::string fault = row_fault(row); !fault.empty())
      note(record.path, "malformed-row", fault + "; uv refuses the package");
    row.resize(3);
    const Member* member = package.find(member_path(row[0]));
    if (member == nullptr) member = package.find(member_path(replace_all(row[0], "\\", "/")));
    if (member == nullptr || member->type == MemberType::directory) {
      // Some tools list folders too.
      if (row[0].ends_with('/') || (member != nullptr && row[1].empty())) continue;
      note(row[0], row[1].empty() ? "stale-row" : "missing-file", "RECORD lists it, but the wheel does not have it");
      continue;
    }
    // uv rewrites the row of each file that it moves out of the .data folder, and must find it.
    if (row[0].starts_with("./") && split(member->path, '/').front().ends_with(".data"))
      note(member->path, "malformed-row", "its path in RECORD starts with './'; uv refuses the package");
    if (size_t& first = first_row(*member); first == unlisted) {
      first = claims.size();
      claims.push_back({member, std::move(row[1]), std::move(row[2])});
    } else if (claims[first].hash != row[1]) {
      note(member->path, "conflicting-rows", "RECORD lists it twice, with different hashes");
    }
  }
  std::erase_if(claims, [&](const Claim& claim) {
    return claim.member->content == Content::none || claim.member == &record || is_signature(*claim.member);
  });
  for (const Member& member : package.members) {
    if (first_row(member) != unlisted || member.type == MemberType::directory || is_signature(member)) continue;
    note(member.path, &member == &record ? "record-unlisted" : "unlisted-file", "RECORD does not list it");
  }
  return claims;
}

}  // namespace

void verify_record(Package& package, const Reopen& reopen) {
  const std::string& folder = package.wheel->dist_info;
  const Member* record = package.find(folder + "/RECORD");
  if (record != nullptr && record->problem) return;
  if (record == nullptr || !record->text) {
    package.flaws.push_back(
        {Flaw::Kind::record, folder, "missing-record", "the wheel has no .dist-info/RECORD; pip refuses the package"});
    return;
  }
  const std::vector<Claim> claims = match_rows(package, *record);
  std::vector<std::optional<Flaw>> found(claims.size());
  parallel_for(claims.size(), [&](size_t index) { found[index] = verify(claims[index], reopen); });
  for (std::optional<Flaw>& flaw : found) {
    if (flaw) package.flaws.push_back(std::move(*flaw));
  }
}

std::vector<std::vector<std::string>> record_rows(std::string_view text) {
  std::vector<std::vector<std::string>> rows;
  while (!text.empty()) {
    if (std::vector<std::string> row = take_row(text); !row.empty()) rows.push_back(std::move(row));
    enforce(Limit::members, rows.size(), "the number of rows in a RECORD");
  }
  return rows;
}

}  // namespace wheelgate
