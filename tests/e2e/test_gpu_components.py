"""The `constant` fact, the versions that come from it, and the C++ ABI, on compiled code."""

import pytest
from support.packages import make_conda, make_wheel
from support.program import FIXTURES, check, inspect
from support.toolchain import LINUX, MACOS, WINDOWS, link_library, tool

GETTERS = FIXTURES / "gpu/getters.cpp"
TAG = "py3-none-manylinux_2_28_x86_64"
CONSTANTS = {
    "torch::cuda::nccl::version()": (2 << 32) | (19 << 16) | 3,
    "demo::Hooks::versionCuDNN() const": 91002,
    "demo::zero()": 0,
    "demo::negative()": 2**32 - 2,
    "demo::mask()": 0x0F0F0F0F0F0F0F0F,
}


def constants(path):
    return {one["symbol"]: int(one["value"]) for one in inspect(path, "constant")}


def getters(folder, target=LINUX, flags=(), link=()):
    return link_library(folder / "libdemo.so", GETTERS, target, "c++", ["-std=c++17", *flags], link)


@pytest.mark.parametrize(
    ("target", "flags"),
    [
        (LINUX, ["-O2", "-fcf-protection"]),
        (LINUX, ["-O0"]),
        ("aarch64-linux-gnu", ["-O2", "-mbranch-protection=standard"]),
        ("aarch64-linux-gnu", ["-O2", "-fno-omit-frame-pointer", "-mno-omit-leaf-frame-pointer"]),
        ("aarch64-linux-gnu", ["-O0"]),
        (MACOS, []),
        ("x86_64-apple-macos11", []),
        (WINDOWS, []),
        ("aarch64-pc-windows-msvc", []),
    ],
)
def test_constants(tmp_path, target, flags):
    assert constants(getters(tmp_path, target, flags)) == CONSTANTS


@pytest.mark.parametrize("target", [LINUX, MACOS])
def test_local_getter_lasts_until_the_file_is_stripped(tmp_path, target):
    source = '__attribute__((visibility("hidden"))) int inner(void) { return 5; } int outer(void) { return 6; }'
    library = link_library(tmp_path / "libdemo.so", source, target)
    assert constants(library) == {"inner": 5, "outer": 6}
    tool("llvm-strip", "--strip-all", library)
    assert constants(library) == {"outer": 6}


@pytest.mark.parametrize(
    ("target", "thunk", "load"),
    [
        (WINDOWS, ".byte 0xe9; .long body - . - 4", "movl $12040, %eax"),
        ("aarch64-pc-windows-msvc", "b body", "mov w0, #12040"),
        ("aarch64-pc-windows-msvc", "adrp x16, body; add x16, x16, :lo12:body; br x16", "mov w0, #12040"),
    ],
)
def test_export_thunks(tmp_path, target, thunk, load):
    source = f".text\nbody: {load}\nret\n.space 8192\n.globl getter\ngetter:\n" + thunk.replace("; ", "\n")
    dll = link_library(tmp_path / "demo.dll", source, target, "assembler", ["-Qunused-arguments"], ["/export:getter"])
    assert constants(dll) == {"getter": 12040}


def test_indirect_function_is_no_constant(tmp_path):
    source = 'static void* pick(void) { return 0; } int chosen(void) __attribute__((ifunc("pick")));'
    assert "chosen" not in constants(link_library(tmp_path / "libdemo.so", source))


def verdict(rule, *words):
    outcome = check(*words, "--select", rule).outcome(rule)
    return outcome["severity"] if outcome["status"] == "failed" else outcome["status"]


def nccl(folder, version):
    return link_library(folder / "libnccl.so.2", f'const char banner[] = "NCCL version {version}+cuda12.3";')


@pytest.mark.parametrize(
    ("specifier", "expected"),
    [
        ("==2.19.3", "passed"),
        ("==2.19.*", "passed"),
        (">=2.19.3,<3", "passed"),
        (">2.20", "passed"),
        ("==2.18.1", "error"),
        ("<2.19", "error"),
        (">=3", "error"),
        ("==2.19.4", "warning"),
        ("==2.20.5", "warning"),
        (">2.16", "warning"),
        ("==2.18.1; sys_platform == 'win32'", "not-applicable"),
    ],
)
def test_built_against_and_required(tmp_path, specifier, expected):
    files = {"demo/libdemo.so": getters(tmp_path)}
    wheel = make_wheel(tmp_path, files, tag=TAG, requires=[f"nvidia-nccl-cu12{specifier}"])
    assert verdict("nccl-version-mismatch", wheel) == expected


@pytest.mark.parametrize(("real", "expected"), [("2.18.5", "error"), ("2.19.3", "passed"), ("2.21.5", "passed")])
def test_real_library_outranks_its_package_version(tmp_path, real, expected):
    package = make_conda(tmp_path, {"lib/libdemo.so": getters(tmp_path)}, depends=["nccl >=2.19.3.1,<3.0a0"])
    provider = make_conda(tmp_path, {"lib/libnccl.so.2": nccl(tmp_path, real)}, name="nccl", version="2.19.3.1")
    assert verdict("nccl-version-mismatch", package, "--with", provider) == expected


def test_skew_shows_a_table(tmp_path):
    wheel = make_wheel(tmp_path, {"demo/libnccl.so.2": nccl(tmp_path, "2.18.1")}, tag=TAG)
    conda = make_conda(tmp_path, {"lib/libdemo.so": getters(tmp_path)})
    (finding,) = check(wheel, conda, "--select", "component-version-skew").findings("component-version-skew")
    assert finding["notes"] == [f"2.18.1  {wheel.name}", f"2.19.3  {conda.name}"]


OLD_STRING = """namespace std { template <class> struct char_traits; template <class> class allocator;
template <class, class, class> class basic_string; }"""
NEW_STRING = OLD_STRING.replace("template <class, class", "inline namespace __cxx11 { template <class, class") + "}"
GREET = "namespace demo { int greet(std::basic_string<char, std::char_traits<char>, std::allocator<char>>*)"


@pytest.mark.parametrize(("string", "abi", "expected"), [(OLD_STRING, "old", "passed"), (NEW_STRING, "cxx11", "error")])
def test_string_abi(tmp_path, string, abi, expected):
    core = link_library(tmp_path / "libcore.so", OLD_STRING + GREET + "{ return 0; } }", language="c++")
    source = string + GREET + "; int call() { return greet(nullptr); } }"
    user = link_library(tmp_path / "libuser.so", source, language="c++", link=["-L.", "-lcore"])
    wheel = make_wheel(tmp_path, {"demo/libcore.so": core, "demo/libuser.so": user}, tag=TAG)
    assert [one["value"] for one in inspect(wheel, "cxx-abi")] == ["old", abi]
    assert verdict("mixed-cxx-abi", wheel) == expected
