// The loader comes to an export through a hash table, and to an import through a relocation. So the symbols are
// counted by those, and not by a section header, which it never sees.

#include "binary/elf_dynamic.h"

#include <algorithm>

namespace wheelgate {
namespace {

// The symbols that are hashed come last, in chains whose final entry is odd.
uint64_t count_by_gnu_hash(const ElfFile& elf, Bytes hash) {
  const uint64_t first_hashed = hash.slice(0, 16, "the GNU hash table").u32(4);
  const uint64_t buckets_offset = 16 + hash.u32(8) * elf.word_size;
  const Bytes buckets = hash.table(buckets_offset, hash.u32(0), 4, "the GNU hash table");
  uint64_t last = 0;
  for (uint64_t at = 0; at < buckets.size(); at += 4) last = std::max<uint64_t>(last, buckets.u32(at));
  if (last == 0) return first_hashed;
  if (last < first_hashed) malformed("its GNU hash table starts a chain before its first symbol");
  const Bytes chains = hash.from(buckets_offset + buckets.size());
  while ((chains.slice((last - first_hashed) * 4, 4, "a hash chain").u32(0) & 1) == 0) ++last;
  return last + 1;
}

// The numbers of buckets and of symbols, each bucket's first symbol, and each symbol's next.
uint64_t count_by_hash(const ElfFile& elf, Bytes hash) {
  const bool may_be_wide = elf.is_64() && (elf.machine == ElfFile::s390 || elf.machine == ElfFile::alpha);
  const uint64_t width = may_be_wide && (hash.u32(0) == 0 || hash.u32(4) == 0) ? 8 : 4;
  const auto entry = [&](Bytes table, uint64_t i) { return width == 8 ? table.u64(8 * i) : table.u32(4 * i); };
  const Bytes buckets = hash.table(2 * width, entry(hash, 0), width, "the hash table");
  const uint64_t count = entry(hash, 1);
  const Bytes chains = hash.table(2 * width + buckets.size(), count, width, "the hash table");
  uint64_t steps = 0;
  for (uint64_t bucket = 0; bucket < buckets.size() / width; ++bucket) {
    for (uint64_t symbol = entry(buckets, bucket); symbol != 0; symbol = entry(chains, symbol)) {
      if (symbol >= count) malformed("its hash table leads to symbol {}, of {}", symbol, count);
      if (++steps >= count) malformed("its hash chains run in circles");
    }
  }
  return count;
}

}  // namespace

std::optional<uint64_t> ElfDynamic::operator[](ElfTag tag) const {
  const auto found = std::ranges::find_last(entries, tag, &std::pair<ElfTag, uint64_t>::first);
  return found.empty() ? std::nullopt : std::optional(found.front().second);
}

ElfDynamic read_elf_tags(const ElfFile& elf, const ElfSegment& segment, Budget& budget) {
  const Bytes table = elf.at_address(segment.address, "the dynamic section");
  ElfDynamic dynamic;
  for (uint64_t at = 0;; at += 2 * elf.word_size) {
    const Bytes entry = table.slice(at, 2 * elf.word_size, "the dynamic section");
    const ElfTag tag{elf.word(entry, 0)};
    if (tag == ElfTag::end) return dynamic;
    // The list is searched for each of some twenty tags.
    budget.spend(4 * entry_cost);
    dynamic.entries.emplace_back(tag, elf.word(entry, elf.word_size));
  }
}

bool has_dynamic_symbols(const ElfFile& elf) try {
  const ElfSegment* segment = elf.segment(ElfSegment::dynamic);
  if (segment == nullptr) return false;
  const Bytes table = elf.at_address(segment->address, "the dynamic section");
  bool has_strings = false;
  bool has_symbols = false;
  for (uint64_t at = 0; elf.word(table, at) != 0; at += 2 * elf.word_size) {
    const ElfTag tag{elf.word(table, at)};
    const uint64_t address = elf.word(table, at + elf.word_size);
    if (tag == ElfTag::strings && !std::exchange(has_strings, true)) elf.at_address(address, "the string table");
    if (tag == ElfTag::symbols && !std::exchange(has_symbols, true)) elf.at_address(address, "the symbol table");
  }
  return has_strings && has_symbols;
} catch (const Error&) {
  return false;
}

uint64_t count_hashed_symbols(const ElfFile& elf, const ElfDynamic& dynamic) {
  if (!dynamic[ElfTag::symbols]) return 0;
  uint64_t count = 0;
  if (const auto address = dynamic[ElfTag::gnu_hash]) {
    count = count_by_gnu_hash(elf, elf.at_address(*address, "the GNU hash table"));
  } else if (const auto older = dynamic[ElfTag::hash]) {
    count = count_by_hash(elf, elf.at_address(*older, "the hash table"));
  }
  // With nothing to export, GNU ld writes a hash table that does not count the imports.
  const ElfSection* section = elf.section(ElfSection::dynamic_symbols);
  if (count <= 1 && section != nullptr && section->address == dynamic[ElfTag::symbols]) {
    count = section->size / elf.symbol_size();
  }
  return count;
}

}  // namespace wheelgate
