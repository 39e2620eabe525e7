#include "loader/providers.h"

#include <algorithm>

#include "base/effort.h"
#include "base/text.h"
#include "loader/manylinux.h"
#include "model/name.h"

namespace wheelgate {
namespace {

// What the table lists for a package, and for those that it is known to bring. False if it lists nothing.
bool add_libraries_of(const std::string& package, const Tree& table, bool is_conda, NameSet& libraries) {
  spend(20'000);
  const NameSet brought(table[is_conda ? "conda-brings" : "wheel-brings"][package]);
  bool is_known = false;
  for (const char* section : is_conda ? std::vector{"conda"} : std::vector{"wheel", "wheel-bundles"}) {
    for (const auto& [name, words] : table[section].entries()) {
      if (normalize_name(name) != package && !brought.contains(name)) continue;
      libraries.add(words);
      is_known = true;
    }
  }
  return is_known;
}

}  // namespace

void NameSet::add(const Tree& words) {
  if (words.is(Tree::Kind::table)) {
    for (const Tree::Entry& entry : words.entries()) add(entry.second);
  } else if (words.is(Tree::Kind::list)) {
    for (const Tree& item : words.items()) add(item);
  } else if (words) {
    for (const std::string_view word : split_words(words.string())) {
      if (word.find_first_of("*?{") == std::string_view::npos && !word.starts_with("re:")) {
        names_.insert(word);
      } else {
        globs_.emplace_back(word);
      }
    }
  }
}

bool NameSet::contains(std::string_view name) const {
  spend((1 + globs_.size()) * (10 + name.size() / 16));
  return names_.contains(name) || find_match(globs_, name) != nullptr;
}

Providers::Providers(TableSource table, Platform platform, const Requisites& requisites, bool is_image)
    : table_(std::move(table)),
      platform_(std::move(platform)),
      is_image_(is_image),
      drivers_(table_("libraries")["driver"]),
      preloaded_(table_("libraries")["preloaded"]),
      python_(table_("system-libraries")["python"]),
      customary_(table_("system-libraries")["customary"]) {
  for (const Requisites::value_type& requisite : requisites) {
    if (requisite.second.package != nullptr) continue;
    NameSet libraries;
    if (add_libraries_of(requisite.first, table_("libraries"), platform_.is_conda, libraries)) {
      declared_.emplace_back(&requisite, std::move(libraries));
    } else {
      unknown_.push_back(requisite.first);
    }
  }
  std::ranges::stable_partition(declared_, [](const auto& entry) { return !entry.first->second.is_extra; });
}

// Tables give a library by its file name, in lower case for a DLL.
bool Providers::holds(const NameSet& set, std::string_view name) {
  spend(20 + name.size());
  return set.contains(base_name(name)) || set.contains(lower(base_name(name)));
}

const NameSet& Providers::system_set(Loader loader) const {
  const auto [found, is_new] = system_sets_.try_emplace(loader);
  NameSet& set = found->second;
  if (!is_new) return set;
  const Tree& table = table_("system-libraries");
  if (loader == Loader::windows) {
    set.add(table["windows"]);
    set.add(table_("windows-libraries")["dlls"]);
  } else if (loader == Loader::dyld) {
    set.add(table["macos"]);
    if (!platform_.is_conda) set.add(table["macos-fallback"]);
  } else if (loader == Loader::musl) {
    set.add(table["musl"]);
  } else if (!is_image_) {
    set.add(table[platform_.os == Os::android ? "android" : "glibc"]);
  }
  return set;
}

const std::set<std::string_view>& Providers::allowed_by(std::string_view libc, std::string_view version) const {
  const auto [found, is_new] = allowed_.try_emplace({libc, version});
  if (is_new) found->second = allowed_libraries(table_("manylinux"), libc, version);
  return found->second;
}

bool Providers::is_system(std::string_view name, Loader loader) const {
  if (loader == Loader::windows) return system_set(loader).contains(lower(name)) || holds(python_, name);
  if (system_set(loader).contains(name)) return true;
  if (is_image_) return false;
  if (holds(python_, name)) return true;
  if (loader == Loader::dyld || platform_.os == Os::android) return false;
  if (is_glibc_loader(name) || is_musl_libc(name)) return true;
  const std::string_view libc = loader == Loader::musl ? "musl" : "glibc";
  return !platform_.is_conda && allowed_by(libc, platform_.floor).contains(name);
}

bool Providers::is_customary(std::string_view name) const {
  return !is_image_ && (holds(customary_, name) || (platform_.is_conda && allowed_by("glibc", "").contains(name)));
}

const Requisites::value_type* Providers::declared_provider(std::string_view name) const {
  const auto found = std::ranges::find_if(declared_, [&](const auto& entry) { return holds(entry.second, name); });
  return found == declared_.end() ? nullptr : found->first;
}

bool Providers::brings(const std::string& package, const std::string& other) const {
  const Tree& table = table_("libraries")[platform_.is_conda ? "conda-brings" : "wheel-brings"];
  spend(2000);
  return NameSet(table[normalize_name(package)]).contains(normalize_name(other));
}

std::vector<std::string> Providers::known_providers(std::string_view name) const {
  if (catalogue_.empty()) {
    for (const auto& [package, words] : table_("libraries")[platform_.is_conda ? "conda" : "wheel"].entries()) {
      catalogue_.emplace_back(package, words);
    }
  }
  std::vector<std::string> packages;
  for (const auto& [package, libraries] : catalogue_) {
    if (holds(libraries, name)) packages.push_back(package);
  }
  return packages;
}

}  // namespace wheelgate
