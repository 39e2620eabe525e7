#include "analysis/extensions.h"

#include <algorithm>

#include "base/effort.h"

namespace wheelgate {
namespace {

std::optional<Extension> describe(const Member& member, const Binary& binary, bool has_python_2) {
  const std::optional<ModuleFile> file = parse_module_file(member.site_path);
  if (!file) return std::nullopt;
  Extension extension{*file, find_entry_point(*file, binary)};
  // A Python 3 module may well export a function of its own called initNAME.
  if (extension.entry_point.starts_with("init") && !has_python_2) extension.entry_point = {};
  return extension;
}

std::unordered_map<const Binary*, Extension> find_extensions(const Analysis& analysis) {
  const bool has_python_2 = interpreters_of(analysis).empty() ||
                            std::ranges::any_of(analysis.package.pythons,
                                                [](std::string_view tag) {
                                                  return tag.substr(std::min<size_t>(2, tag.size())).starts_with('2');
                                                }) ||
                            std::ranges::contains(interpreters_of(analysis), 2, &Interpreter::major);
  std::unordered_map<const Binary*, Extension> extensions;
  for (const Member& member : analysis.package.members) {
    for (const Binary& binary : member.binaries) {
      if (binary.kind != BinaryKind::library || !is_promised(analysis, binary)) continue;
      if (auto extension = describe(member, binary, has_python_2)) extensions.emplace(&binary, std::move(*extension));
    }
  }
  return extensions;
}

// CPython's name for the platform, as PLATFORM_TRIPLET or PYD_PLATFORM_TAG has it.
std::string triplet_of(const PlatformClaim& claim, Libc libc) {
  const std::string machine =
      claim.machines.empty() ? claim.architecture : std::string(to_string(claim.machines.front()));
  if (claim.os == Os::macos) return "darwin";
  if (claim.os == Os::emscripten) return "wasm32-emscripten";
  if (claim.os == Os::ios) return claim.is_simulator ? "iphonesimulator" : "iphoneos";
  if (claim.os == Os::windows) return machine == "i686" ? "win32" : (machine == "x86_64" ? "win_amd64" : "win_arm64");
  if (claim.os == Os::android) return text("{}-linux-android{}", machine, machine == "arm" ? "eabi" : "");
  const std::string processor = machine == "i686" ? "i386" : replace_all(machine, "ppc", "powerpc");
  return text("{}-linux-{}{}", processor, libc == Libc::musl ? "musl" : "gnu", machine == "arm" ? "eabihf" : "");
}

// Before 3.11 CPython called musl "gnu" too, though Alpine patched its own build.
bool is_triplet(std::string_view triplet, const Interpreter& python, const PlatformClaim& claim) {
  if (triplet == triplet_of(claim, claim.libc)) return true;
  const bool either_will_do = claim.libc == Libc::unstated || (claim.libc == Libc::musl && python.is_before(11));
  return either_will_do && (triplet == triplet_of(claim, Libc::glibc) || triplet == triplet_of(claim, Libc::musl));
}

std::string version_tag(const Interpreter& python, const PlatformClaim& claim) {
  if (python.implementation == "pp") return text("pypy{}{}-{}", python.major, python.minor, python.flags);
  if (claim.os == Os::windows)
    return text("cp{}{}{}", python.major, python.minor, python.is_free_threaded() ? "t" : "");
  const bool is_m_implied = python.flags.empty() && python.is_before(8);
  return text("cpython-{}{}{}", python.major, python.minor, is_m_implied ? "m" : python.flags);
}

bool knows_stable_tag(const Interpreter& python, const PlatformClaim& claim, std::string_view tag) {
  const std::string_view abi = tag.substr(0, tag.find('-'));
  if (claim.os == Os::windows || (abi != "abi3" && abi != "abi3t")) return false;
  if (python.is_before(15)) return tag == "abi3" && python.major == 3;
  if (abi == "abi3" && python.is_free_threaded()) return false;
  return abi == tag || is_triplet(tag.substr(abi.size() + 1), python, claim);
}

}  // namespace

const Extension* extension_of(const Analysis& analysis, const Binary& binary) {
  const auto& extensions = analysis.shared<find_extensions>();
  const auto found = extensions.find(&binary);
  return found == extensions.end() ? nullptr : &found->second;
}

bool is_entry_point(std::string_view symbol) {
  return symbol.starts_with("PyInit") || symbol.starts_with("PyModExport");
}

bool is_python_symbol(std::string_view symbol) { return symbol.starts_with("Py") || symbol.starts_with("_Py"); }

std::string native_suffix(const Interpreter& python, const PlatformClaim& claim) {
  const std::string_view ending = claim.model().module_ending;
  if (python.major == 2 && python.implementation == "cp") return std::string(ending);
  return text(".{}-{}{}", version_tag(python, claim), triplet_of(claim, claim.libc), ending);
}

bool can_import(const Interpreter& python, const PlatformClaim& claim, const Extension& extension) {
  spend(200 + extension.tag.size());
  if (extension.is_pyd != (claim.model().module_ending == ".pyd")) return false;
  const std::string tag = extension.is_pyd ? lower(extension.tag) : std::string(extension.tag);
  if (tag.empty()) return true;
  const std::string own = version_tag(python, claim);
  // PyPy has names of its own for the platforms.
  if (python.implementation == "pp") return tag.starts_with(own + "-");
  if (tag == own) return python.is_before(5) || claim.os == Os::android;
  if (tag.starts_with(own + "-")) return is_triplet(std::string_view(tag).substr(own.size() + 1), python, claim);
  return knows_stable_tag(python, claim, tag);
}

bool is_importable(const Analysis& analysis, const Binary& binary) {
  const Extension* extension = extension_of(analysis, binary);
  if (extension == nullptr || extension->entry_point.empty()) return false;
  const std::vector<const PlatformClaim*> claims = claims_on(analysis, binary);
  const std::vector<Interpreter>& pythons = interpreters_of(analysis);
  return claims.empty() || pythons.empty() || std::ranges::any_of(pythons, [&](const Interpreter& python) {
           return can_import(python, *claims.front(), *extension);
         });
}

bool is_for_other_python(const Analysis& analysis, const Binary& binary) {
  const Extension* extension = extension_of(analysis, binary);
  return extension != nullptr && !extension->entry_point.empty() && extension->has_python_tag() &&
         !is_importable(analysis, binary);
}

bool has_source(const Analysis& analysis, const Member& member) {
  const size_t start = member.path.size() - base_name(member.path).size();
  // A build with no tag is tried by every Python, and so hides the source.
  const std::optional<ModuleFile> file = parse_module_file(member.path);
  return file && file->has_python_tag() && !file->tag.starts_with("abi3") &&
         analysis.package.find(member.path.substr(0, member.path.find('.', start)) + ".py") != nullptr;
}

}  // namespace wheelgate
