#include "facts/interpreters.h"

#include <algorithm>
#include <functional>

#include "base/text.h"
#include "facts/declarations.h"
#include "facts/promise.h"
#include "model/specifier.h"
#include "model/tag.h"

namespace wheelgate {
namespace {

using Basis = Interpreter::Basis;
using Admits = std::function<bool(const std::string& version)>;

// A bare "py3" is not taken to promise a Python older than that of any target system.
constexpr int oldest_for_py3 = 6;

int newest_minor(const Context& context) {
  uint64_t newest = 0;
  for (const auto& [version, symbols] : context.table("stable-abi").entries()) {
    newest = std::max(newest, parse_number(split(version, '.').back()).value_or(0));
  }
  return static_cast<int>(std::min<uint64_t>(newest, 99));
}

void add_range(const Context& context, Interpreter python, const Admits& admits, std::vector<Interpreter>& found) {
  for (const int last = std::max(python.minor, newest_minor(context)); python.minor <= last; ++python.minor) {
    if (admits(python.version() + ".0") || admits(python.version() + ".99")) found.push_back(python);
  }
}

Admits requires_python(const Package& package) {
  SpecifierSet specifiers;
  try {
    specifiers = parse_specifiers(join(metadata_values(package, "Requires-Python"), ","));
  } catch (const Error& error) {
    if (error.kind() == ErrorKind::limit) throw;
    specifiers = {};  // pip ignores it too
  }
  return [specifiers](const std::string& version) {
    const std::optional<Version> parsed = parse_version(version);
    return parsed && specifiers.contains(*parsed);
  };
}

// "cp313t", or "pypy310_pp73".
std::optional<Interpreter> parse_abi(std::string_view abi) {
  const std::vector<std::string_view> parts = split(abi, '_');
  const std::optional<PythonTag> tag = parse_python_tag(parts.front());
  if (!tag || !tag->minor) return std::nullopt;
  if (tag->implementation == "cp") return Interpreter{"cp", tag->major, *tag->minor, tag->flags};
  if (tag->implementation != "pypy" || parts.size() != 2) return std::nullopt;
  return Interpreter{"pp", tag->major, *tag->minor, std::string(parts.back())};
}

// The lowest Python 3 that the Python tags name.
std::optional<int> lowest_minor(const Package& package, std::string_view implementation, int unstated) {
  std::optional<int> lowest;
  for (const std::string& python : package.pythons) {
    const std::optional<PythonTag> tag = parse_python_tag(python);
    if (!tag || tag->implementation != implementation || tag->major != 3) continue;
    lowest = std::min(lowest.value_or(99), tag->minor.value_or(unstated));
  }
  return lowest;
}

void add_without_abi(const Context& context, const Admits& admits, std::vector<Interpreter>& found) {
  if (const std::optional<int> minor = lowest_minor(context.package, "py", oldest_for_py3)) {
    return add_range(context, {.minor = *minor, .basis = Basis::any_python}, admits, found);
  }
  for (const std::string& tag : context.package.pythons) {
    std::optional<Interpreter> python = tag.starts_with("cp") ? parse_abi(tag) : std::nullopt;
    if (python) found.emplace_back(*python).basis = Basis::exact_version;
  }
}

std::vector<Interpreter> of_wheel(const Context& context) {
  const Admits admits = requires_python(context.package);
  std::vector<Interpreter> found;
  for (const std::string& abi : context.package.abis) {
    if (abi == "none") {
      add_without_abi(context, admits, found);
    } else if (abi == "abi3" || abi == "abi3t") {
      const std::optional<int> minor = lowest_minor(context.package, "cp", 2);
      const bool is_threaded = abi == "abi3t";
      if (!minor) continue;
      const int first = is_threaded ? std::max(*minor, 15) : *minor;
      add_range(context, {.minor = first, .flags = is_threaded ? "t" : "", .basis = Basis::stable_abi}, admits, found);
    } else if (const std::optional<Interpreter> python = parse_abi(abi)) {
      found.push_back(*python);
    }
  }
  return found;
}

// conda-forge pins `python_abi 3.12.* *_cp312`. An abi3 package is `noarch: python` under a platform's subdir.
std::vector<Interpreter> of_conda(const Context& context) {
  std::vector<MatchSpec> specs = conda_depends(context.package);
  for (const MatchSpec& spec : specs) {
    if (spec.name != "python_abi" || !spec.build.starts_with("*_")) continue;
    if (const std::optional<Interpreter> python = parse_abi(spec.build.substr(2))) return {*python};
  }
  std::erase_if(specs, [](const MatchSpec& spec) { return spec.name != "python" && spec.name != "cpython"; });
  const Admits admits = [&](const std::string& version) {
    return std::ranges::all_of(specs, [&](const MatchSpec& spec) { return spec.admits(version); });
  };
  std::vector<Interpreter> found;
  if (specs.empty()) return found;
  const bool is_abi3 = is_noarch_python(context.package) && claims_a_platform(context);
  add_range(context, {.minor = 2, .basis = is_abi3 ? Basis::stable_abi : Basis::exact_version}, admits, found);
  if (!is_abi3 && found.size() != 1) found.clear();
  return found;
}

std::vector<Interpreter> find_interpreters(const Context& context) {
  std::vector<Interpreter> found = context.package.conda ? of_conda(context) : of_wheel(context);
  std::ranges::stable_sort(found, {}, [](const Interpreter& python) { return std::pair(python.major, python.minor); });
  return found;
}

}  // namespace

std::string Interpreter::version() const { return text("{}.{}", major, minor); }

std::string Interpreter::title() const {
  return text("{} {}{}", implementation == "pp" ? "PyPy" : "CPython", version(), is_free_threaded() ? "t" : "");
}

const std::vector<Interpreter>& interpreters_of(const Context& context) { return context.shared<find_interpreters>(); }

std::optional<Excuse> unless_for_python(const Context& context) {
  if (!claims_a_platform(context)) return not_applicable("it names no platform");
  if (interpreters_of(context).empty()) return not_applicable("it names no version of CPython or PyPy");
  return std::nullopt;
}

}  // namespace wheelgate
