// A saved container image is a tar or a folder. `docker save` writes manifest.json, which lists each image's layers by
// path; an OCI layout has index.json, whose descriptors lead by digest to blobs/ALGORITHM/HEX. Each layer is a tar that
// is laid over those before it, where ".wh.NAME" removes NAME and ".wh..wh..opq" empties its folder.

#include <algorithm>
#include <filesystem>
#include <map>
#include <memory>
#include <set>

#include "archive/tar.h"
#include "base/hash.h"
#include "base/limits.h"
#include "base/parallel.h"
#include "base/text.h"
#include "model/site_path.h"
#include "package/formats.h"

namespace wheelgate {
namespace {

struct Blob {
  std::shared_ptr<const Source> source;
  uint64_t offset = 0;
  uint64_t size = 0;
};

// Nothing if the image has no such file.
using FindBlob = std::function<std::optional<Blob>(const std::string& path)>;
// The files of the layers so far. Whoever pulls the image also gets those that a later layer hides.
struct FileSystem {
  std::map<std::string, Member> files;
  std::vector<Remnant> remnants;

  void remove(const std::string& path, std::string_view place) {
    if (auto file = files.extract(path)) keep_remnant(std::move(file.mapped()), place, remnants);
  }

  void remove_below(const std::string& folder, std::string_view place) {
    const auto first = folder.empty() ? files.begin() : files.lower_bound(folder + '/');
    const auto last = folder.empty() ? files.end() : files.lower_bound(folder + static_cast<char>('/' + 1));
    for (auto file = first; file != last; ++file) keep_remnant(std::move(file->second), place, remnants);
    files.erase(first, last);
  }
};

struct Image {
  std::string reference;
  std::string config;
  std::vector<std::string> layers;
};

Reader verified(Reader data, std::string_view path) {
  const std::string_view algorithm = base_name(folder_name(path));
  if (!path.starts_with("blobs/") || !is_known_hash(algorithm)) return data;
  return [data = std::move(data), hasher = Hasher(algorithm),
          stated = std::string(base_name(path))](std::span<char> buffer) mutable {
    const size_t count = data(buffer);
    hasher.update({buffer.data(), count});
    if (count == 0 && !stated.empty() && to_hex(hasher.finish()) != std::exchange(stated, "")) {
      malformed("its content does not have that digest");
    }
    return count;
  };
}

struct Layout {
  FindBlob find;

  Blob blob(const std::string& path) const {
    std::optional<Blob> found = find(path);
    if (!found) malformed("the image lacks {}", path);
    return *found;
  }

  Tree json(const std::string& path) const {
    const Blob found = blob(path);
    enforce(Limit::metadata_size, found.size, "the size of " + path);
    try {
      return parse_json(read_whole(verified(range_reader(*found.source, found.offset, found.size), path)));
    } catch (const Error& error) {
      fail(error.kind(), "in {}: {}", path, error.what());
    }
  }
};

std::string path_of(const Tree& descriptor) { return "blobs/" + replace_all(descriptor["digest"].string(), ":", "/"); }

// An index lists every platform, but only those that were pulled are there. Attestations have no platform.
void find_oci_images(const Layout& layout, const Tree& index, std::set<std::string>& seen, std::vector<Image>& images) {
  for (const Tree& descriptor : index["manifests"].items()) {
    const std::string path = path_of(descriptor);
    const Tree& system = descriptor["platform"]["os"];
    if ((system && system.string() == "unknown") || !layout.find(path) || !seen.insert(path).second) continue;
    enforce(Limit::nesting, seen.size(), "the number of manifests");
    const Tree manifest = layout.json(path);
    find_oci_images(layout, manifest, seen, images);
    if (!manifest["layers"]) continue;
    Image& image = images.emplace_back();
    if (manifest["config"]) image.config = path_of(manifest["config"]);
    for (const Tree& layer : manifest["layers"].items()) image.layers.push_back(path_of(layer));
  }
}

Image find_image(const Layout& layout) {
  std::vector<Image> images;
  if (layout.find("manifest.json")) {
    const Tree manifest = layout.json("manifest.json");
    for (const Tree& image : manifest.items()) {
      const std::vector<std::string> tags = image["RepoTags"].strings();
      const std::string config = image["Config"] ? image["Config"].string() : "";
      images.push_back({tags.empty() ? "" : tags.front(), config, image["Layers"].strings()});
    }
  } else {
    std::set<std::string> seen;
    find_oci_images(layout, layout.json("index.json"), seen, images);
  }
  if (images.empty()) malformed("its manifest names no image that is there");
  if (images.size() > 1)
    fail(ErrorKind::unsupported, "holds {} images; save one image, for one platform", images.size());
  return images.front();
}

std::vector<Member> scan_layer(const Layout& layout, const std::string& path, Scanner& scanner) {
  const Blob blob = layout.blob(path);
  const Codec codec = detect_codec(read_range(*blob.source, blob.offset, tar_block_size));
  try {
    const auto open = [&] { return verified(range_reader(*blob.source, blob.offset, blob.size), path); };
    return scan_tar(codec, open, scanner, EndMark::optional);
  } catch (const Error& error) {
    fail(error.kind(), "in the layer {}: {}", path, error.what());
  }
}

// A layer may write to lib/x where lib is a link to usr/lib.
std::string through_links(const std::map<std::string, Member>& files, std::string path) {
  size_t slash = path.find('/');
  for (int links = 0; slash != std::string::npos && links < 40; slash = path.find('/', slash + 1)) {
    const auto folder = files.find(path.substr(0, slash));
    if (folder == files.end() || folder->second.type != MemberType::symlink) continue;
    const std::string& target = folder->second.link_target;
    path = path_from_root(
        text("{}/{}{}", target.starts_with('/') ? "" : folder_name(folder->first), target, path.substr(slash)));
    slash = 0;
    ++links;
  }
  return path;
}

void apply_layer(std::vector<Member> layer, FileSystem& system) {
  constexpr std::string_view place = "in a lower layer, which users still get";
  const auto is_whiteout = [](const Member& member) { return base_name(member.path).starts_with(".wh."); };
  // Whiteouts act on the lower layers only, wherever they stand in this one.
  for (Member& member : layer) {
    member.path.erase(0, member.path.find_first_not_of('/'));
    if (!is_whiteout(member)) continue;
    const std::string_view name = base_name(member.path);
    if (name == ".wh..wh..opq") {
      system.remove_below(std::string(folder_name(member.path)), place);
    } else {
      const std::string removed = member.path.substr(0, member.path.size() - name.size()).append(name.substr(4));
      system.remove(removed, place);
      system.remove_below(removed, place);
    }
  }
  for (Member& member : layer) {
    if (is_whiteout(member)) continue;
    // A later layer may replace what a hard link was made from.
    if (member.type == MemberType::hardlink && !member.problem) {
      member.type = MemberType::file;
      member.link_target.clear();
    }
    std::string path = member.path = through_links(system.files, member.path);
    if (member.type != MemberType::directory) system.remove_below(path, place);
    const auto lower = system.files.find(path);
    if (lower != system.files.end() && lower->second.sha256 != member.sha256) system.remove(path, place);
    system.files.insert_or_assign(std::move(path), std::move(member));
  }
}

// conda's cache holds a second copy of each package, which was never meant to load from there.
void remove_conda_caches(FileSystem& system) {
  std::vector<std::string> caches;
  for (const auto& [path, member] : system.files) {
    if (path.ends_with("/conda-meta/history")) caches.push_back(text("{}/pkgs", folder_name(folder_name(path))));
  }
  for (const std::string& cache : caches) system.remove_below(cache, "in conda's package cache");
}

void read_layout(const Layout& layout, Scanner& scanner, Package& package) {
  const Image image = find_image(layout);
  enforce(Limit::nesting, image.layers.size(), "the number of layers");
  std::vector<std::vector<Member>> layers(image.layers.size());
  parallel_for(layers.size(), [&](size_t i) { layers[i] = scan_layer(layout, image.layers[i], scanner); });
  FileSystem system;
  for (std::vector<Member>& layer : layers) apply_layer(std::move(layer), system);
  remove_conda_caches(system);
  package.remnants = std::move(system.remnants);
  package.format = PackageFormat::image;
  const size_t tag = image.reference.find(':', image.reference.rfind('/') + 1);
  package.name = image.reference.substr(0, tag);
  if (tag != std::string::npos) package.version = image.reference.substr(tag + 1);
  if (!image.config.empty() && layout.find(image.config)) {
    const Tree configuration = layout.json(image.config);
    package.variables = configuration["config"]["Env"].strings();
    if (SecretScan* secrets = scanner.secrets())
      package.remnants.append_range(secrets->search_image_configuration(configuration));
  }
  package.members.clear();
  for (auto& [path, member] : system.files) package.members.push_back(std::move(member));
  assign_site_paths(package);
}

std::shared_ptr<const Source> unpack_to_scratch(const Source& tar, Codec codec, const Scanner& scanner) {
  ScratchFile file;
  Chunks data = unpack_tar(codec, range_reader(tar, 0, tar.size()), scanner);
  for (std::string_view chunk = data(); !chunk.empty(); chunk = data()) file.append(chunk);
  return std::make_shared<const FileSource>(file);
}

}  // namespace

bool is_layer_name(std::string_view path) {
  static const Pattern layer(R"(re:^([0-9a-f]{64}(/layer)?\.tar(\.gz)?|blobs/sha256/[0-9a-f]{64})$)");
  return path.size() > 64 && layer.matches(path);
}

bool has_image_layout(const Package& package) {
  if (package.find("oci-layout") != nullptr) return package.find("index.json") != nullptr;
  return package.find("manifest.json") != nullptr && std::ranges::any_of(package.members, is_layer_name, &Member::path);
}

void read_image(const Source& tar, Codec codec, Scanner& scanner, Package& package) {
  const std::shared_ptr<const Source> plain = codec == Codec::none
                                                  ? std::shared_ptr<const Source>(&tar, [](const Source*) {})
                                                  : unpack_to_scratch(tar, codec, scanner);
  std::map<std::string, Blob> blobs;
  read_tar(chunks_of(range_reader(*plain, 0, plain->size())), EndMark::required,
           [&](const Member& entry, uint64_t offset, Chunks& /*data*/) {
             if (entry.type != MemberType::file) return;
             if (entry.size > plain->size() - offset)
               fail(ErrorKind::unsupported, "{} is stored as a sparse file", entry.path);
             blobs[member_path(entry.path)] = {plain, offset, entry.size};
           });
  const auto find = [&](std::string path) -> std::optional<Blob> {
    // Docker stores a layer that occurs twice as a link to the first.
    if (const Member* link = package.find(path); link != nullptr && link->type == MemberType::symlink) {
      path = link->link_target.starts_with('/') ? link->link_target
                                                : normal_path(join_path(folder_name(path), link->link_target));
    }
    const auto found = blobs.find(path);
    return found == blobs.end() ? std::nullopt : std::optional(found->second);
  };
  read_layout({find}, scanner, package);
}

void read_image(const std::string& folder, Scanner& scanner, Package& package) {
  std::error_code ignored;
  const std::filesystem::path root = std::filesystem::canonical(folder, ignored) / "";
  const auto find = [&](const std::string& path) -> std::optional<Blob> {
    std::error_code error;
    const std::string real = std::filesystem::canonical(root / path, error).generic_string();
    if (error || !real.starts_with(root.generic_string())) return std::nullopt;
    const auto file = std::make_shared<const FileSource>(real);
    return Blob{file, 0, file->size()};
  };
  read_layout({find}, scanner, package);
}

}  // namespace wheelgate
