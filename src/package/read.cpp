#include "package/read.h"

#include <algorithm>
#include <atomic>
#include <filesystem>

#include "archive/tar.h"
#include "archive/zip.h"
#include "base/text.h"
#include "binary/read.h"
#include "model/platform.h"
#include "model/site_path.h"
#include "package/containers.h"
#include "package/formats.h"
#include "package/inputs.h"

namespace wheelgate {
namespace {

// Reports what is read, up to the source's size: some bytes are read twice.
class WatchedSource final : public Source {
 public:
  WatchedSource(const Source& source, const ScanOptions& options) : source_(source), options_(options) {}

  uint64_t size() const override { return source_.size(); }

  void read(uint64_t offset, std::span<char> buffer) const override {
    source_.read(offset, buffer);
    const uint64_t before = total_.fetch_add(buffer.size());
    if (options_.on_progress && before < size())
      options_.on_progress(std::min<uint64_t>(buffer.size(), size() - before));
  }

 private:
  const Source& source_;
  const ScanOptions& options_;
  mutable std::atomic<uint64_t> total_ = 0;
};

enum class Container { zip, tar, binary, unknown };

struct Shape {
  Container container = Container::unknown;
  Codec codec = Codec::none;
};

// What the name promises to the tools that go by it. They open a plain .tar whatever its compression.
std::optional<Shape> promised_shape(std::string_view file) {
  const std::string name = lower(file);
  for (const std::string_view suffix : {".whl", ".conda", ".zip", ".jar", ".egg"}) {
    if (name.ends_with(suffix)) return Shape{Container::zip};
  }
  static constexpr std::pair<std::string_view, Codec> tars[] = {{".tar", Codec::none},  {".tar.gz", Codec::gzip},
                                                                {".tgz", Codec::gzip},  {".tar.bz2", Codec::bzip2},
                                                                {".tar.xz", Codec::xz}, {".tar.zst", Codec::zstd}};
  for (const auto& [suffix, codec] : tars) {
    if (name.ends_with(suffix)) return Shape{Container::tar, codec};
  }
  return std::nullopt;
}

Shape actual_shape(const Source& source, std::string_view head, bool is_named_zip) {
  if (head.starts_with("PK\3\4") || head.starts_with("PK\5\6")) return {Container::zip};
  if (head.size() >= tar_block_size && head.substr(257).starts_with("ustar")) return {Container::tar};
  if (const Codec codec = detect_codec(head); codec != Codec::none) {
    std::string block(tar_block_size, '\0');
    block.resize(decompress(codec, range_reader(source, 0, source.size()))(block));
    return {starts_like_tar(block) ? Container::tar : Container::unknown, codec};
  }
  const bool is_code = may_be_code(head.substr(0, magic_size));
  if ((is_named_zip || !is_code) && ends_like_zip(source)) return {Container::zip};
  if (is_code) return {Container::binary};
  // Zeros are an empty tar, but more often a download that never began.
  return {starts_like_tar(head) && !head.starts_with('\0') ? Container::tar : Container::unknown};
}

std::string describe(const Shape& shape, std::string_view head) {
  if (shape.container == Container::zip) return "a zip archive";
  if (shape.container == Container::tar && shape.codec == Codec::none) return "an uncompressed tar archive";
  if (shape.container == Container::tar) return text("a tar archive compressed with {}", to_string(shape.codec));
  if (shape.container == Container::binary) return "a binary";
  if (shape.codec != Codec::none) return text("a single file compressed with {}", to_string(shape.codec));
  if (head.starts_with("version https://git-lfs")) return "a Git LFS pointer (run `git lfs pull`)";
  if (trim(head).starts_with('<')) return "an HTML or XML page, such as a server's error message";
  return head.contains('\0') ? "data of an unknown kind" : "text";
}

Shape identify(const Source& source, const Package& package, const ScanOptions& options) {
  if (source.size() == 0) malformed("the file is empty");
  const std::optional<Shape> promised = promised_shape(package.file);
  const bool is_named_zip = promised && promised->container == Container::zip;
  if (is_named_zip && options.metadata_only) return *promised;
  const std::string head = read_range(source, 0, tar_block_size);
  const Shape actual = actual_shape(source, head, is_named_zip);
  if (!promised && actual.container == Container::unknown) {
    fail(ErrorKind::unsupported, "is not a package, an archive or a binary: it is {}", describe(actual, head));
  }
  if (promised && (promised->container != actual.container ||
                   (promised->codec != Codec::none && promised->codec != actual.codec))) {
    malformed("is named like {}, but is {}", describe(*promised, ""), describe(actual, head));
  }
  return actual;
}

// A CI system's artifact is a zip around the packages. Passing it would pass them unread.
void refuse_wrapped_packages(const Package& package) {
  const Member* largest = nullptr;
  bool has_other_files = false;
  uint64_t of_packages = 0;
  uint64_t of_others = 0;
  for (const Member& member : package.members) {
    const std::string_view name = base_name(member.path);
    if (member.type != MemberType::file || name.starts_with('.')) continue;
    has_other_files |= !is_archive_name(name) && !is_companion_name(name);
    if (is_package_name(name)) of_packages += member.size;
    if (!is_archive_name(name) && !is_companion_name(name)) of_others += member.size;
    if (is_archive_name(name) && (largest == nullptr || member.size > largest->size)) largest = &member;
  }
  if (largest == nullptr || (has_other_files && of_packages <= of_others)) return;
  fail(ErrorKind::unsupported, "is an archive of packages, such as {}; unpack it and name the folder", largest->path);
}

void search_names(Package& package, Scanner& scanner) {
  if (scanner.secrets() == nullptr) return;
  for (Member& member : package.members) scanner.secrets()->search_names(member);
}

void finish_wheel(Package& package, const Reopen& reopen, const ScanOptions& options) {
  describe_wheel(package);
  if (!options.metadata_only && options.only.empty()) verify_record(package, reopen);
}

void finish_conda(Package& package, const ScanOptions& options) {
  describe_conda(package);
  if (!options.metadata_only && options.only.empty()) verify_conda_paths(package);
}

void finish_archive(Package& package) {
  describe_if_sdist(package);
  if (package.format == PackageFormat::archive) refuse_wrapped_packages(package);
}

void read_zip(const Source& source, Scanner& scanner, Package& package) {
  if (lower(package.file).ends_with(".conda")) {
    const std::vector<std::string> components = scan_conda_zip(source, scanner, package);
    settle_members(package);
    finish_conda(package, scanner.options());
    return check_conda_components(package, components);
  }
  if (lower(package.file).ends_with(".whl")) package.format = PackageFormat::wheel;
  const Reopen reopen = scan_zip(source, scanner, package);
  settle_members(package);
  if (package.format == PackageFormat::wheel) return finish_wheel(package, reopen, scanner.options());
  finish_archive(package);
}

void read_tarball(const Source& source, Codec codec, Scanner& scanner, Package& package) {
  const auto open = [&] { return range_reader(source, 0, source.size()); };
  scanner.leaves_layers = true;
  package.members = scan_tar(codec, open, scanner, EndMark::required, &package.flaws);
  settle_members(package);
  const bool is_image = !has_conda_metadata(package) && has_image_layout(package);
  if (!is_image && scanner.secrets() != nullptr && std::ranges::any_of(package.members, is_layer_name, &Member::path)) {
    Scanner again(scanner.plan(), scanner.options(), source.size());
    package = {.file = package.file, .size = package.size};
    package.members = scan_tar(codec, open, again, EndMark::required, &package.flaws);
    settle_members(package);
  }
  if (codec == Codec::gzip && ends_like_zip(source)) {
    package.flaws.push_back({Flaw::Kind::ambiguous, "", "also-zip", "the file is a zip as well as a tar"});
  }
  if (has_conda_metadata(package)) return finish_conda(package, scanner.options());
  if (!is_image) return finish_archive(package);
  Scanner layers(scanner.plan(), scanner.options(), source.size());
  read_image(source, codec, layers, package);
}

void read_binary(const Source& source, Scanner& scanner, Package& package) {
  package.format = PackageFormat::binary;
  Member& member = package.members.emplace_back(Member{.path = package.file, .size = source.size()});
  scanner.admit(member);
  scanner.scan(member, range_reader(source, 0, source.size()));
  if (member.content == Content::text || member.content == Content::data) {
    fail(ErrorKind::unsupported, "is not a package, an archive or a binary");
  }
}

Package read_folder(const std::string& path, const ScanPlan& plan, const ScanOptions& options) {
  Package package{.file = input_name(path), .format = format_of_folder(path), .is_unpacked = true};
  Scanner scanner(plan, options);
  if (package.format == PackageFormat::image) {
    read_image(path, scanner, package);
    search_names(package, scanner);
    return package;
  }
  // A base prefix also holds conda's package cache and the other environments.
  const bool is_environment = package.format == PackageFormat::environment;
  const bool is_prefix = is_environment && !is_site_packages(path);
  const Reopen reopen = scan_tree(
      path, is_prefix ? std::vector<std::string>{"envs", "pkgs"} : std::vector<std::string>{}, scanner, package);
  if (package.format == PackageFormat::wheel) finish_wheel(package, reopen, options);
  if (package.format == PackageFormat::conda) finish_conda(package, options);
  if (is_prefix) {
    assign_site_paths(package);
  } else if (is_environment) {
    for (Member& member : package.members) member.site_path = member.path;
  }
  search_names(package, scanner);
  return package;
}

Package read_source(const Source& source, const std::string& file, const ScanPlan& plan, const ScanOptions& options) {
  Package package{.file = file, .size = source.size()};
  const Shape shape = identify(source, package, options);
  const WatchedSource watched(source, options);
  Scanner scanner(plan, options, source.size());
  if (shape.container == Container::zip) read_zip(watched, scanner, package);
  if (shape.container == Container::tar) read_tarball(watched, shape.codec, scanner, package);
  if (shape.container == Container::binary) read_binary(watched, scanner, package);
  search_names(package, scanner);
  if (options.metadata_only) {
    package.depth = package.wheel || shape.container == Container::tar ? Depth::listing : Depth::metadata;
  }
  return package;
}

// Outside a package for Emscripten, a side module is a file for a browser, like a script or a picture.
void drop_web_assets(Package& package) {
  if (package.format == PackageFormat::binary ||
      std::ranges::contains(parse_platforms(package.platforms), Os::emscripten, &Platform::os))
    return;
  for (Member& member : package.members) {
    if (member.binaries.empty() || member.binaries.front().wasm() == nullptr) continue;
    member.binaries.clear();
    member.content = Content::foreign_code;
  }
}

Package finished(Package package) {
  drop_web_assets(package);
  if (package.format == PackageFormat::environment || package.format == PackageFormat::image)
    describe_distributions(package);
  return package;
}

Package with_kernels_if_needed(ScanOptions options, const std::function<Package(const ScanOptions&)>& read) {
  try {
    return finished(read(options));
  } catch (const KernelsNeeded&) {
    options.holds_kernels = true;
    return finished(read(options));
  }
}

}  // namespace

Package read_package(const std::string& path, const ScanPlan& plan, const ScanOptions& options) {
  if (std::error_code ignored; std::filesystem::is_directory(path, ignored)) {
    return with_kernels_if_needed(options, [&](const ScanOptions& now) { return read_folder(path, plan, now); });
  }
  const FileSource source(path);
  try {
    Package package = read_package(source, input_name(path), plan, options);
    source.expect_unchanged(path);
    return package;
  } catch (const Error&) {
    // What looks like damage may be a writer at work.
    source.expect_unchanged(path);
    throw;
  }
}

Package read_package(const Source& source, const std::string& file, const ScanPlan& plan, const ScanOptions& options) {
  return with_kernels_if_needed(options, [&](const ScanOptions& now) { return read_source(source, file, plan, now); });
}

}  // namespace wheelgate
