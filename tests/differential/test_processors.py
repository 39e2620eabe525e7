"""Code for newer processors, run under qemu on older ones. wheelgate must flag exactly what stops there."""

import os
import subprocess
import sys

import pytest
from support.loaders import MACHINE, host_command, loads, qemu
from support.packages import make_wheel
from support.program import check
from support.toolchain import LINUX, WINDOWS, compile_object, link_library, tool

RULE = "cpu-level-too-high"
TAG = "cp312-abi3-manylinux_2_28_x86_64"
MODULE = "demo/_core.abi3.so"
HASWELL = ["-march=haswell"]
SKYLAKE = ["-march=skylake-avx512", "-mprefer-vector-width=512"]
UNWIND = ["-O2", "-fasynchronous-unwind-tables", "-fno-builtin"]

KERNEL = "void kernel(double* a, int n) { for (int i = 0; i < n; ++i) a[i] *= 3; }"
PLAIN = "".join(f"double plain{i}(double* a) {{ return a[{i}] * a[{i + 1}] + {i}; }}" for i in range(30))
# AVX2 and AVX-512 are bits 5 and 16 of one of cpuid's answers.
HAS = """
int has(int bit) {
  unsigned a = 7, b, c = 0, d;
  __asm__ volatile("cpuid" : "+a"(a), "=b"(b), "+c"(c), "=d"(d));
  return b >> bit & 1;
}"""
CACHE_SIZE = HAS.replace("has(int bit)", "cache_size(int bit)").replace("a = 7", "a = 4")


def module(body):
    """The constructor stands in for a call of the module's functions."""
    return (
        f"""
    void kernel(double*, int); int has(int); double values[64];
    __attribute__((constructor)) static void run(void) {{ {body}; }}
    int PyInit__core(void) {{ return 0; }}
    """
        + PLAIN
    )


CALL = "kernel(values, 64)"
# The module's source and flags, the kernel's flags, and any further source.
CASES = {
    "baseline": (module(CALL), [], [], ""),
    "all AVX2": (module(CALL), HASWELL, HASWELL, ""),
    "all AVX-512": (module(CALL), SKYLAKE, SKYLAKE, ""),
    "all AVX-512, and cpuid for the cache": (module(f"if (!values[0]) {CALL}"), SKYLAKE, SKYLAKE, CACHE_SIZE),
    "all AVX2, and a kernel behind cpuid": (module(f"values[0] *= 3; if (has(16)) {CALL}"), HASWELL, SKYLAKE, HAS),
    "AVX2 kernel": (module(f"if (!values[0]) {CALL}"), [], HASWELL, ""),
    "AVX-512 kernel": (module(f"if (!values[0]) {CALL}"), [], SKYLAKE, ""),
    "AVX2 kernel behind cpuid": (module(f"if (has(5)) {CALL}"), [], HASWELL, HAS),
    "AVX-512 kernel behind cpuid": (module(f"if (has(16)) {CALL}"), [], SKYLAKE, HAS),
    "AVX-512 kernel before cpuid": (module(f"{CALL}; values[0] = has(16)"), [], SKYLAKE, HAS),
}


def build(path, case, target=LINUX, link=()):
    source, flags, kernel_flags, more = CASES[case]
    others = [
        compile_object(path.with_name("kernel.o"), KERNEL, target, flags=UNWIND + kernel_flags),
        compile_object(path.with_name("more.o"), more + "int _fltused;", target, flags=UNWIND),
    ]
    link = ["--eh-frame-hdr", *link] if target == LINUX else link
    return link_library(path, source, target, flags=UNWIND + flags, link=[*others, *link])


def verdict(folder, files, tag=TAG, *words):
    outcome = check(make_wheel(folder, files, tag=tag), "--select", RULE, *words).outcome(RULE)
    return outcome["severity"] if outcome["status"] == "failed" else outcome["status"]


@pytest.mark.skipif(MACHINE != "x86_64", reason="the host program is built for this machine")
@pytest.mark.parametrize("case", CASES)
def test_verdicts_equal_qemus(case, tmp_path):
    host, library = host_command("glibc", tmp_path), build(tmp_path / MODULE, case, link=["-s"])
    old, newer = (loads(qemu("x86_64"), "-cpu", cpu, host, library) for cpu in ("Nehalem", "Haswell"))
    assert verdict(tmp_path, {MODULE: library}) == ("passed" if old else "warning" if newer else "error")


@pytest.mark.parametrize(
    ("case", "expected"),
    [
        ("baseline", "passed"),
        ("all AVX2", "warning"),
        ("all AVX-512", "error"),
        ("AVX-512 kernel behind cpuid", "passed"),
    ],
)
def test_macos_and_windows_get_the_same_verdicts(case, expected, tmp_path):
    dylib = build(tmp_path / "mac/_core.so", case, "x86_64-apple-macos11")
    assert verdict(tmp_path, {MODULE: dylib}, "cp312-abi3-macosx_11_0_x86_64") == expected
    exports = [f"/export:{name}" for name in ("PyInit__core", "kernel")]
    dll = build(tmp_path / "win/_core.pyd", case, WINDOWS, exports)
    assert verdict(tmp_path, {"demo/_core.pyd": dll}, "cp312-abi3-win_amd64") == expected


def test_the_finding_names_a_function_and_an_instruction(tmp_path):
    script = tmp_path / "exports"
    script.write_text("{ global: PyInit__core; local: *; };")
    library = build(tmp_path / MODULE, "AVX-512 kernel", link=[f"--version-script={script}"])
    (finding,) = check(make_wheel(tmp_path, {MODULE: library}, tag=TAG)).findings(RULE)
    assert finding["value"] == "x86-64-v4" and finding["detail"].endswith("` in kernel")
    mnemonic = finding["detail"].split("`")[1].split()[0]
    assert mnemonic in tool("llvm-objdump", "--disassemble-symbols=kernel", library).split()


def test_a_choice_outside_the_file_counts(tmp_path):
    library = build(tmp_path / MODULE, "AVX-512 kernel")
    assert verdict(tmp_path, {"demo/libkernels_avx512.so": library}) == "passed"
    assert verdict(tmp_path, {MODULE: library, "demo/cpu.py": 'FAST = "avx512f" in flags()\n'}) == "warning"
    assert verdict(tmp_path, {MODULE: library, "demo/cpu.py": "# Built for avx512.\n"}) == "error"


def test_a_rule_file_states_the_baseline(tmp_path):
    (tmp_path / "wheelgate.toml").write_text('data.platforms.cpu-baseline = ["x86-64-v3"]\n')
    assert verdict(tmp_path, {MODULE: build(tmp_path / MODULE, "all AVX2")}) == "passed"
    assert verdict(tmp_path, {MODULE: build(tmp_path / MODULE, "all AVX-512")}) == "error"


def test_data_among_code_is_no_finding(tmp_path):
    table = ".byte " + ", ".join(["0x62, 0xf1, 0xfd, 0x48, 0x59, 0xc0, 0xc5, 0xf8, 0x77"] * 20)
    source = f"""
    int PyInit__core(void) {{ __asm__("jmp 1f; {table}; 1:"); return 0; }}
    long constant(void) {{ return 0x77f8c548fdf162; }}
    __asm__(".text; {table}");
    """
    library = link_library(tmp_path / MODULE, source, flags=UNWIND, link=["--eh-frame-hdr"])
    assert verdict(tmp_path, {MODULE: library}) == "passed"


@pytest.mark.parametrize(
    ("march", "is_guarded"), [("armv8-a", False), ("armv8.2-a+sve", False), ("armv8.2-a+sve", True)]
)
def test_sve(march, is_guarded, tmp_path):
    target, emulator = "aarch64-linux-gnu", qemu("aarch64")
    guard = 'long bits; __asm__ volatile("mrs %0, ID_AA64PFR0_EL1" : "=r"(bits)); if (bits >> 32 & 15)'
    source = f"""
    void kernel(double*, int); double values[64];
    int PyInit__core(void) {{ {guard if is_guarded else ""} {CALL}; return 0; }}
    __asm__(".text; .globl _start; _start: bl PyInit__core; mov x8, 93; svc 0");
    """
    kernel = compile_object(tmp_path / "kernel.o", KERNEL, target, flags=[*UNWIND, f"-march={march}"])
    library = link_library(tmp_path / MODULE, source, target, flags=UNWIND, link=[kernel, "--eh-frame-hdr"])
    tool("ld.lld", "-o", tmp_path / "program", kernel, f"{library}.o")
    assert loads(emulator, "-cpu", "max", tmp_path / "program")
    expected = "passed" if loads(emulator, "-cpu", "neoverse-n1", tmp_path / "program") else "error"
    assert verdict(tmp_path, {MODULE: library}, "cp312-abi3-manylinux_2_28_aarch64") == expected
    assert (expected == "error") == ("sve" in march and not is_guarded)


@pytest.mark.skipif(MACHINE != "x86_64", reason="it takes the pinned GCC's start-up code")
@pytest.mark.parametrize("flags", [[], ["-ffast-math"], ["-mdaz-ftz"], ["-mdaz-ftz", "-s"]])
def test_fast_math_is_reported_where_loading_changes_a_result(flags, tmp_path):
    compiler = f"{os.environ['WHEELGATE_BUILD_PREFIX']}/bin/x86_64-conda-linux-gnu-gcc"
    library = tmp_path / "libdemo.so"
    tool(compiler, "-shared", "-fPIC", "-xc", "-", "-o", library, *flags, input=KERNEL)
    probe = "import ctypes, sys; ctypes.CDLL(sys.argv[1]); sys.exit(float('1e-310') * len(sys.argv) == 0)"
    is_changed = subprocess.run([sys.executable, "-c", probe, library]).returncode == 1
    assert is_changed == ("-mdaz-ftz" in flags)
    assert check(library).values("fast-math") == (["flush-to-zero"] if is_changed else [])


def test_getauxval_says_nothing_about_avx(tmp_path):
    source = module("if (getauxval(6)) " + CALL).replace("void kernel", "long getauxval(long); void kernel", 1)
    kernel = compile_object(tmp_path / "kernel.o", KERNEL, flags=UNWIND + SKYLAKE)
    library = link_library(tmp_path / MODULE, source, flags=UNWIND, link=[kernel, "--eh-frame-hdr"])
    assert verdict(tmp_path, {MODULE: library}) == "error"


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ('long unwind(void) { long n; __asm__ volatile("cntd %0" : "=r"(n)); return n; }', "passed"),
        ('long getauxval(long); void PyInit_x(void) { if (getauxval(16) >> 22 & 1) __asm__("ptrue p0.b"); }', "passed"),
        ('void dot_sve(void) { __asm__("ptrue p0.b"); }', "warning"),
    ],
)
def test_sve_that_need_not_run(source, expected, tmp_path):
    flags, source = [*UNWIND, "-march=armv8.2-a+sve"], source + "int PyInit__core(void) { return 0; }"
    library = link_library(tmp_path / MODULE, source, "aarch64-linux-gnu", flags=flags, link=["--eh-frame-hdr"])
    assert verdict(tmp_path, {MODULE: library}, "cp312-abi3-musllinux_1_2_aarch64") == expected


def test_a_labelled_table_in_mach_o_code_is_no_function(tmp_path):
    source = '__asm__(".text\\n_masks: .long 0x04030201, 0x04030201"); int PyInit__core(void) { return 0; }'
    library = link_library(tmp_path / MODULE, source, "arm64-apple-macos11")
    assert verdict(tmp_path, {MODULE: library}, "cp312-abi3-macosx_11_0_arm64") == "passed"
