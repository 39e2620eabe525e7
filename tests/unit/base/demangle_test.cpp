#include "base/demangle.h"

#include <doctest/doctest.h>

#include <random>

#include "base/text.h"

using namespace wheelgate;

namespace {

constexpr std::pair<std::string_view, std::string_view> examples[] = {
    {"PyInit_demo", "PyInit_demo"},
    {"_Znot valid", "_Znot valid"},
    {"?not valid", "?not valid"},
    {"_ZN5torch4cuda4nccl7versionEv", "torch::cuda::nccl::version()"},
    {"?version@nccl@cuda@torch@@YA_KXZ", "torch::cuda::nccl::version()"},
    {"_ZNK2at1X1fEiPKc", "at::X::f(int, char const*) const"},
    {"?f@X@at@@QEBAHHPEBD@Z", "at::X::f(int, char const*) const"},
    {"_Z4pickIiEPFvT_ES0_", "pick<int>(int)"},
    {"_ZN3c104showERKSs", "c10::show(std::basic_string<char, std::char_traits<char>, std::allocator<char>> const&)"},
    {"?show@c10@@YAXAEBV?$basic_string@DU?$char_traits@D@std@@V?$allocator@D@2@@std@@@Z",
     "c10::show(std::basic_string<char, std::char_traits<char>, std::allocator<char>> const&)"},
    {"_ZNSo5flushEv", "std::basic_ostream<char, std::char_traits<char>>::flush()"},
    {"_ZN4llvm4nameB5cxx11Ev", "llvm::name[abi:cxx11]()"},
    {"_ZN12_GLOBAL__N_14hideEv", "(anonymous namespace)::hide()"},
    {"?hide@?A0x1234@@YAXXZ", "(anonymous namespace)::hide()"},
    {"_ZTIN4llvm5ValueE", "typeinfo for llvm::Value"},
    {"_ZThn8_N1AD0Ev", "non-virtual thunk to A::~A()"},
    {"_ZZ3runvENKUlvE0_clEv", "run()::'lambda0'()::operator()() const"},
    {"_Z4sizeILm42ELb1EEvDF16_Dn", "size<42ul, true>(_Float16, std::nullptr_t)"},
    {"_ZdaPv", "operator delete[](void*)"},
    {"??_GA@@UEAAPEAXI@Z", "A::`scalar deleting dtor'(unsigned int)"},
    {"??$size@$0CK@@@YAX_W@Z", "size<42>(wchar_t)"},
};

std::string escaped(std::string_view literal) { return replace_all(replace_all(literal, "*", "\\*"), "?", "\\?"); }

std::string repeated(std::string_view part, int count) {
  std::string whole;
  while (count-- > 0) whole += part;
  return whole;
}

std::string demangle(std::string_view raw) {
  DemanglingBudget budget;
  return demangle(raw, budget);
}

std::string doubling_itanium(size_t steps) {
  std::string raw = "_ZN4llvm1fE1aIiE";
  for (const char step : std::string_view("123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ").substr(0, steps)) {
    raw += text("S0_IS{0}_S{0}_E", step);
  }
  return raw;
}

std::string doubling_msvc(int steps) {
  return "?f@@YAX" + repeated("V?$a@", steps) + "Vb@@" + repeated("V1@@@", steps) + "@Z";
}

}  // namespace

TEST_CASE("both ABIs have one spelling") {
  for (const auto& [raw, spelling] : examples) CHECK(demangle(raw) == spelling);
}

TEST_CASE("a needle is in the raw name of whatever its pattern matches") {
  std::mt19937 random(1);  // NOLINT(bugprone-random-generator-seed)
  for (const auto& [raw, spelling] : examples) {
    for (int round = 0; round < 150; ++round) {
      const size_t start = random() % 3 == 0 ? 0 : random() % spelling.size();
      const std::string_view part = spelling.substr(start, 1 + random() % spelling.size());
      const bool is_open = start + part.size() < spelling.size();
      const Pattern pattern(text("{}{}{}", start > 0 ? "*" : "", escaped(part), is_open ? "*" : ""));
      INFO(pattern.source());
      REQUIRE(pattern.matches(spelling));
      REQUIRE(raw.contains(mangled_needle(pattern)));
    }
  }
}

TEST_CASE("usual patterns have a needle") {
  CHECK(mangled_needle(Pattern("llvm::*")) == "llvm");
  CHECK(mangled_needle(Pattern("c10::*")) == "c10");
  CHECK(mangled_needle(Pattern("torch::cuda::nccl::version()")) == "version");
  CHECK(mangled_needle(Pattern("re:^mkl_blas_")) == "mkl_blas_");
  CHECK(mangled_needle(Pattern("std::basic_string<*")).empty());
}

TEST_CASE("deep nesting is over a limit") {
  for (const char* step : {"P", "U1x", "1aI", "DTst", "FvP", "u1aI"}) {
    CHECK_THROWS_WITH(demangle("_Z1f" + repeated(step, 12'000) + "i"), doctest::Contains("--limit nesting="));
  }
  for (const char* step : {"Tt", "Tp"}) {
    CHECK_THROWS_WITH(demangle("_Z1fI" + repeated(step, 100'000)), doctest::Contains("--limit nesting="));
  }
  const auto msvc = [](int depth) { return "?f@@YAX" + repeated("PEA", depth) + "H@Z"; };
  CHECK(demangle(msvc(1300)).starts_with("f(int***"));
  CHECK_THROWS_WITH(demangle(msvc(13'000)), doctest::Contains("--limit nesting="));
}

TEST_CASE("a spelling that doubles at each step is whole, or over a limit") {
  CHECK(demangle(doubling_itanium(1)) == "llvm::f(a<int>, a<a<int>, a<int>>)");
  CHECK(demangle(doubling_itanium(12)).ends_with(">>>)"));
  CHECK(demangle(doubling_msvc(2)) == "f(a<a<b, b>, a<b, b>>)");
  for (const std::string& raw : {doubling_itanium(35), doubling_msvc(60)}) {
    CHECK_THROWS_WITH(demangle(raw), doctest::Contains("--limit demangled-length="));
    DemanglingBudget budget;
    CHECK(demangle_or_keep(raw, budget) == raw);
  }
  CHECK(demangle(doubling_msvc(1)) == "f(a<b, b>)");
}

TEST_CASE("each way in which an MSVC name can repeat a part is measured") {
  const auto nested = [](std::string_view before, std::string_view after, int depth) {
    return "?f@@YAX" + repeated(before, depth) + "Vb@@" + repeated(after, depth) + "@Z";
  };
  const std::pair<std::string_view, std::string_view> ways[] = {
      {"V?$a@P6AX", "0@Z@@"},                 // a parameter
      {"V?$a@V?$c@H@@V?$c@$$VH@@", "V2@@@"},  // a name after two that are spelled alike
      {"V?$a@$1??0?$c@", "@@QEAA@XZ@@"},      // the class of a constructor
      {"V?$a@$1??Bc@@QEAA", "XZ@@"},          // the type of a conversion operator
      {"V?$a@Vl@?1??g@@YAXPEA", "0@Z@@@"},    // a parameter of the function around a local class
  };
  for (const auto& way : ways) {
    CAPTURE(way.first);
    const size_t shorter = demangle(nested(way.first, way.second, 7)).size();
    CHECK(demangle(nested(way.first, way.second, 8)).size() > 2 * shorter - 10);
    CHECK_THROWS_WITH(demangle(nested(way.first, way.second, 60)), doctest::Contains("--limit demangled-length="));
  }
}

TEST_CASE("a budget that is used up still serves ordinary names") {
  DemanglingBudget budget;
  for (int round = 0; round < 60; ++round) demangle_or_keep(doubling_itanium(35), budget);
  for (const std::string& raw : {doubling_itanium(12), doubling_msvc(12)}) {
    CHECK_THROWS_WITH(demangle(raw, budget), doctest::Contains("--limit binary-tables="));
  }
  for (const auto& [raw, spelling] : examples) CHECK(demangle(raw, budget) == spelling);
}
