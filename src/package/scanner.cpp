#include "package/scanner.h"

#include <algorithm>
#include <optional>

#include "base/hash.h"
#include "base/limits.h"
#include "base/text.h"
#include "binary/read.h"
#include "package/formats.h"
#include "syntax/lfs_pointer.h"
#include "syntax/python_summary.h"

namespace wheelgate {
namespace {

// A file is text if there is no NUL in this much of its start, as for git.
constexpr size_t sniff_size = 8000;

// A carriage return stays, since the kernel takes it for a part of the line.
std::string first_line_of_script(std::string_view start) {
  if (!start.starts_with("#!")) return "";
  const std::string_view line = start.substr(0, start.find('\n'));
  return std::string(line.contains('\r') ? line.substr(0, line.find('\r') + 1) : line);
}

bool selects_only(std::span<const Probe> probes, std::string_view path, std::string_view other) {
  return std::ranges::any_of(
      probes, [&](const Probe& probe) { return probe.files.matches(path) && !probe.files.matches(other); });
}

}  // namespace

bool is_metadata(std::string_view path) {
  const std::string_view name = base_name(path);
  const std::string_view folder = folder_name(path);
  const auto is_one_of = [&](std::initializer_list<std::string_view> names) {
    return std::ranges::contains(names, name);
  };
  if (folder.ends_with(".dist-info")) return is_one_of({"METADATA", "WHEEL", "RECORD", "entry_points.txt"});
  if (folder == "info") return is_one_of({"index.json", "paths.json", "link.json", "files", "has_prefix"});
  if (base_name(folder) == "conda-meta") return name.ends_with(".json");
  return name == "PKG-INFO" && !folder.contains('/');
}

Scanner::Scanner(const ScanPlan& plan, const ScanOptions& options, uint64_t packed_size)
    : plan_(plan), options_(options), packed_size_(packed_size), texts_(plan.texts) {
  if (plan.secrets) secrets_.emplace(*plan.secrets, packed_size);
}

void Scanner::admit(const Member& member) {
  enforce(Limit::members, ++members_, "the number of members");
  enforce(Limit::path_length, std::max(member.path.size(), member.link_target.size()), "the length of a path");
  admit_size(member.size);
  if (is_metadata(member.path)) enforce(Limit::metadata_size, member.size, "the size of " + member.path);
}

void Scanner::admit_size(uint64_t size) {
  // Checked alone first, so that the sum cannot wrap.
  enforce_unpacked_size(size, packed_size_);
  enforce_unpacked_size(unpacked_size_ += size, packed_size_);
}

void Scanner::admit_text(uint64_t size) {
  enforce(Limit::kept_text, kept_text_ += size, "the text that the rules need");
}

void Scanner::scan(Member& member, Reader data) {
  const bool is_large = member.size > Spool::memory_size;
  Chunks chunks = is_large ? chunks_read_ahead(std::move(data)) : chunks_of(std::move(data), member.size);
  scan(member, chunks);
}

void Scanner::scan(Member& member, Chunks& data) { take_in(member, data)(); }

std::function<void()> Scanner::take_in(Member& member, Chunks& data) {
  std::string start;
  std::string_view chunk = data();
  for (; !chunk.empty() && start.size() + chunk.size() < sniff_size; chunk = data()) start += chunk;
  const size_t taken = std::min(chunk.size(), sniff_size - start.size());
  start += chunk.substr(0, taken);

  const bool is_text = !start.contains('\0');
  const bool is_code = may_be_code(std::string_view(start).substr(0, magic_size));
  static const TextSelector::Interest everything{.in_everything = true};
  const TextSelector::Interest* interest =
      is_metadata(member.path) || is_lfs_pointer(start, member.size) ? &everything : nullptr;
  if (is_text && interest == nullptr) interest = texts_.interest_in(member.path);
  const bool is_python = is_text && member.path.ends_with(".py");
  const bool is_searched = secrets_ && !(leaves_layers && is_layer_name(member.path));
  const bool is_archive = is_searched && !is_code && may_be_archive(start);
  std::optional<SecretSearch> search;
  if (is_searched && !is_code && !is_archive) search.emplace(secrets_->stream(member.path));

  std::shared_ptr<Spool> held;
  const bool drops_kernels = interest == nullptr && !options_.holds_kernels && may_have_kernel_section(start);
  if (is_code || is_python || is_archive || interest != nullptr)
    held = std::make_shared<Spool>(member.size, drops_kernels);

  Hasher hasher;
  const auto consume = [&](std::string_view bytes) {
    hasher.update(bytes);
    if (held) held->append(bytes);
    if (search) search->feed(bytes);
  };
  consume(start);
  if (!chunk.empty()) {
    consume(chunk.substr(taken));
    for (chunk = data(); !chunk.empty(); chunk = data()) consume(chunk);
  }
  std::ranges::copy(hasher.finish(), member.sha256.begin());
  member.head = first_line_of_script(start);
  if (!member.head.empty()) admit_text(member.head.size());
  if (search) member.secrets = search->finish();

  return [=, this, &member] {
    if (is_code) read_code_of(member, *held);
    if (is_code && held->lacks_needed_bytes(member.binaries)) throw KernelsNeeded();
    if (is_archive) secrets_->search_archive(member, *held);
    if (is_searched && is_code) secrets_->search_code(member, *held);
    if (member.content != Content::none) return;
    member.content = is_text ? Content::text : Content::data;
    if (is_python) summarize(member, held->view());
    if (interest != nullptr) keep_if_needed(member, *interest, *held);
  };
}

void Scanner::summarize(Member& member, std::string_view source) {
  if (secrets_) secrets_->mark_examples(member, source);
  try {
    member.python = std::make_shared<const PythonSummary>(summarize_python(source));
  } catch (const Error& error) {
    member.problem = {Problem::Stage::archive, error.kind(), error.what()};
    return;
  }
  admit_text(size_of(*member.python));
}

void Scanner::scan_copy(Member& member) {
  if (!member.path.ends_with(".py")) member.python.reset();
  if (!member.text) return;
  if (secrets_) member.secrets = secrets_->in_text(member.path, *member.text);
  if (member.path.ends_with(".py")) summarize(member, *member.text);
}

void Scanner::read_code_of(Member& member, Spool& held) const {
  const std::string_view file = held.view();
  const auto give_up = [&](ErrorKind kind, const char* message) {
    member.content = Content::binary;
    member.problem = {Problem::Stage::binary, kind, message};
  };
  try {
    std::atomic<uint64_t> touched = 0;
    const auto release = [&](std::string_view stretch) {
      touched += stretch.size();
      if (touched < Spool::memory_size) return;
      touched = 0;
      held.release_pages();
    };
    Code code = read_code(file, member.path, plan_, release, held.omitted(), &package_budget_);
    member.content = code.content;
    member.binaries = std::move(code.binaries);
  } catch (const Error& error) {
    give_up(error.kind(), error.what());
  } catch (const std::bad_alloc&) {
    give_up(ErrorKind::limit, "reading it takes more memory than there is");
  } catch (const std::exception& error) {
    give_up(ErrorKind::unsupported, error.what());
  }
}

void Scanner::keep_if_needed(Member& member, const TextSelector::Interest& interest, Spool& held) {
  const std::string_view whole = held.view();
  bool is_needed = interest.in_everything;
  for (std::string_view rest = whole; !is_needed && !rest.empty(); held.release_pages()) {
    const std::string_view lines = rest.substr(0, std::min(rest.find('\n', Spool::memory_size), rest.size() - 1) + 1);
    is_needed = interest.is_met_by(lines);
    rest.remove_prefix(lines.size());
  }
  if (!is_needed) return;
  try {
    if (!is_metadata(member.path)) enforce(Limit::text_size, whole.size(), "a text that a rule needs");
  } catch (const Error& error) {
    member.gaps.push_back({Problem::Stage::text, error.kind(), error.what()});
    return;
  }
  admit_text(whole.size());
  member.text = whole;
}

bool Scanner::would_keep_more(const Member& member, std::string_view path) const {
  if (member.content == Content::binary) {
    return selects_only(plan_.strings, path, member.path) || selects_only(plan_.symbols, path, member.path) ||
           selects_only(plan_.constants, path, member.path);
  }
  if (member.content != Content::text || member.text) return false;
  return is_metadata(path) || selects_only(plan_.texts, path, member.path) ||
         (path.ends_with(".py") && !member.python) ||
         (plan_.secrets && plan_.secrets->kinds_for(path) != plan_.secrets->kinds_for(member.path));
}

}  // namespace wheelgate
