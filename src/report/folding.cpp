#include "report/folding.h"

#include <algorithm>
#include <map>

#include "base/hash.h"
#include "base/text.h"
#include "engine/acceptance.h"
#include "policy/waiver.h"

namespace wheelgate {
namespace {

bool is_printed(const Finding& finding, Severity severity) {
  return finding.state == State::open && finding.severity == severity && !finding.is_hidden;
}

void sort_by_line(Block& block) {
  std::ranges::stable_sort(block.findings, {}, [](const Finding* finding) {
    return std::pair<const std::string&, uint64_t>(finding->value.file, finding->line());
  });
}

// Equal for the same block in two builds of a project.
std::string fingerprint(const Block& block, const Identity& identity) {
  Hasher hasher;
  hasher.update(text("{} {}", block.outcome->rule, to_string(block.severity)));
  const Finding* last = nullptr;
  for (const Finding* finding : block.findings) {
    if (last == nullptr || last->value.file != finding->value.file)
      hasher.update("\n" + stable_path(finding->value.file, identity));
    hasher.update('\0' + for_any_python(wording_of(*finding)));
    if (last == nullptr || last->advice != finding->advice)
      hasher.update(for_any_python(finding->advice->effect + finding->advice->fix));
    last = finding;
  }
  return to_hex(hasher.finish());
}

bool have_same_names(const Finding* a, const Finding* b) {
  return a->value.file == b->value.file && wording_of(*a) == wording_of(*b) && a->advice->fix == b->advice->fix;
}

}  // namespace

// The errors of a concluded audit are sorted.
bool is_unreadable(const Audit& audit, const Outcome& outcome) {
  return outcome.package && std::ranges::binary_search(audit.errors, *outcome.package, {}, &InputError::input);
}

std::string subject_of(const Outcome& outcome) {
  if (outcome.package) return *outcome.package;
  return outcome.release.empty() ? "packages with no name or version" : "release " + outcome.release;
}

std::string wording_of(const Finding& finding) {
  return text("{}\n{}\n{}\n{}\n{}", finding.message, finding.line(), finding.source_line, finding.lowered_because,
              join(finding.value.notes, "\n"));
}

std::string for_any_python(std::string_view words) {
  static const Pattern suffix(R"(re:\w\.((?:cpython-|pypy|graalpy|cp)\d[\w-]*)\.(?:so|pyd))");
  std::string out;
  size_t done = 0;
  if (!words.contains(".so") && !words.contains(".pyd")) return std::string(words);
  for (const auto& match : suffix.find_all(words)) {
    const auto start = static_cast<size_t>(match[1].data() - words.data());
    out.append(words.substr(done, start - done)) += '*';
    done = start + match[1].size();
  }
  return out.append(words.substr(done));
}

std::string in_any_build(const std::string& path, const std::string& stable) {
  const std::string glob = lasting_glob(path, stable);
  return replace_all(replace_all(glob, ".*so", ".*.so"), ".*pyd", ".*.pyd");
}

Block block_of(const Outcome& outcome, Severity severity) {
  Block block{&outcome, severity};
  for (const Finding& finding : outcome.findings) {
    if (is_printed(finding, severity)) block.findings.push_back(&finding);
  }
  sort_by_line(block);
  return block;
}

std::vector<Block> blocks_of(const Audit& audit) {
  std::vector<Block> blocks;
  for (const Severity severity : {Severity::error, Severity::warning}) {
    for (const Outcome& outcome : audit.outcomes) {
      if (outcome.findings.empty() || is_unreadable(audit, outcome)) continue;
      std::map<std::string_view, Block> by_distribution;
      for (const Finding* finding : block_of(outcome, severity).findings) {
        const auto place =
            by_distribution.try_emplace(finding->distribution, &outcome, severity, finding->distribution);
        place.first->second.findings.push_back(finding);
      }
      for (auto& [distribution, block] : by_distribution) blocks.push_back(std::move(block));
    }
  }
  return blocks;
}

std::vector<Chapter> fold_findings(const Audit& audit) {
  const Identities identities(audit);
  std::vector<Chapter> single;  // one block each
  std::map<std::string, size_t> seen;
  for (Block& block : blocks_of(audit)) {
    const Identity identity = block.outcome->package ? identities.behind(*block.outcome) : Identity();
    const auto [place, is_new] = seen.try_emplace(fingerprint(block, identity), single.size());
    std::string subject =
        subject_of(*block.outcome) + (block.distribution.empty() ? "" : text(": {}", block.distribution));
    if (is_new) {
      single.push_back({.blocks = {std::move(block)}});
    } else {
      Block& first = single[place->second].blocks.front();
      first.is_shared = true;
      first.names_vary |= !std::ranges::equal(first.findings, block.findings, have_same_names);
    }
    single[place->second].subjects.push_back(std::move(subject));
  }
  std::map<std::pair<bool, std::vector<std::string>>, std::vector<Block>> by_subjects;
  for (Chapter& chapter : single) {
    by_subjects[{!chapter.blocks[0].outcome->package, chapter.subjects}].push_back(std::move(chapter.blocks[0]));
  }
  std::vector<Chapter> chapters;
  chapters.reserve(by_subjects.size());
  for (auto& [key, blocks] : by_subjects) chapters.push_back({key.second, std::move(blocks)});
  return chapters;
}

std::vector<FoldedBlock> blocks_by_severity(const Audit& audit) {
  std::vector<FoldedBlock> entries;
  for (Chapter& chapter : fold_findings(audit)) {
    for (Block& block : chapter.blocks) entries.push_back({chapter.subjects, std::move(block)});
  }
  std::ranges::stable_sort(entries, std::greater(), [](const FoldedBlock& entry) { return entry.block.severity; });
  return entries;
}

}  // namespace wheelgate
