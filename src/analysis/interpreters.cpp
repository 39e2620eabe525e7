#include "analysis/interpreters.h"

#include "analysis/claims.h"
#include "analysis/metadata.h"
#include "model/tag.h"

namespace wheelgate {
namespace {

using Basis = Interpreter::Basis;

// A bare "py3" is not taken to promise a Python older than that of any target system.
constexpr int oldest_for_py3 = 6;

void add_range(const Analysis& analysis, Interpreter python, std::vector<Interpreter>& found) {
  for (const int last = std::max(python.minor, analysis.table<StableAbiTable>().newest_minor); python.minor <= last;
       ++python.minor) {
    if (python_range(analysis).has_series(python.version())) found.push_back(python);
  }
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

void add_without_abi(const Analysis& analysis, std::vector<Interpreter>& found) {
  if (const std::optional<int> minor = lowest_minor(analysis.package, "py", oldest_for_py3)) {
    return add_range(analysis, {.minor = *minor, .basis = Basis::any_python}, found);
  }
  for (const std::string& tag : analysis.package.pythons) {
    std::optional<Interpreter> python = tag.starts_with("cp") ? parse_abi(tag) : std::nullopt;
    if (python) found.emplace_back(*python).basis = Basis::exact_version;
  }
}

std::vector<Interpreter> of_wheel(const Analysis& analysis) {
  std::vector<Interpreter> found;
  for (const std::string& abi : analysis.package.abis) {
    const AbiTag tag = parse_abi_tag(abi);
    if (tag.kind == AbiTag::Kind::none) {
      add_without_abi(analysis, found);
    } else if (tag.kind == AbiTag::Kind::stable) {
      const std::optional<int> minor = lowest_minor(analysis.package, "cp", 2);
      const bool is_threaded = tag.is_free_threaded;
      if (!minor) continue;
      const int first = is_threaded ? std::max(*minor, 15) : *minor;
      add_range(analysis, {.minor = first, .flags = is_threaded ? "t" : "", .basis = Basis::stable_abi}, found);
    } else if (const std::optional<Interpreter> python = parse_abi(abi)) {
      found.push_back(*python);
    }
  }
  return found;
}

// conda-forge pins `python_abi 3.12.* *_cp312`. An abi3 package is `noarch: python` under a platform's subdir.
std::vector<Interpreter> of_conda(const Analysis& analysis) {
  for (const MatchSpec& spec : declared_by(analysis).depends) {
    if (spec.name != "python_abi" || !spec.build.starts_with("*_")) continue;
    if (const std::optional<Interpreter> python = parse_abi(spec.build.substr(2))) return {*python};
  }
  std::vector<Interpreter> found;
  const auto is_python = [](const MatchSpec& spec) { return spec.name == "python" || spec.name == "cpython"; };
  if (std::ranges::none_of(declared_by(analysis).depends, is_python)) return found;
  const bool is_abi3 = is_noarch_python(analysis.package) && claims_a_platform(analysis);
  add_range(analysis, {.minor = 2, .basis = is_abi3 ? Basis::stable_abi : Basis::exact_version}, found);
  if (!is_abi3 && found.size() != 1) found.clear();
  return found;
}

std::vector<Interpreter> find_interpreters(const Analysis& analysis) {
  std::vector<Interpreter> found = analysis.package.conda ? of_conda(analysis) : of_wheel(analysis);
  std::ranges::stable_sort(found, {}, [](const Interpreter& python) { return std::pair(python.major, python.minor); });
  return found;
}

}  // namespace

std::string Interpreter::title() const {
  return text("{} {}{}", implementation == "pp" ? "PyPy" : "CPython", version(), is_free_threaded() ? "t" : "");
}

const std::vector<Interpreter>& interpreters_of(const Analysis& analysis) {
  return analysis.shared<find_interpreters>();
}

}  // namespace wheelgate
