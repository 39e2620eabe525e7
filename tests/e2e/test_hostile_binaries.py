"""Binaries that ask for more than any real one, audited within 1 GiB and 10 s beside a library with a plain fault."""

import struct
from pathlib import Path

import pytest
import zstandard
from support.crafted import (
    ARM64,
    ELF_DATA,
    PE_DATA,
    X86_64,
    command,
    elf,
    elf_symbol,
    elf_with_names,
    elf_with_symbols,
    fat,
    macho,
    patched,
    pe,
    pe_with_exports,
)
from support.gpu import FATBIN_MAGIC, fatbin, fatbin_entry
from support.packages import make_wheel
from support.program import capped, check

MOST = 2**32 - 1
TRIE, FIXUPS, SIGNATURE = 0x80000033, 0x80000034, 0x1D
BUNDLE = b"__CLANG_OFFLOAD_BUNDLE__"
RULES = """
[rule.spelled]
fact = "export"
forbid = ["{bad,worse}::*"]
"""


def audit(members, *options):
    """The library with the fault comes last, when the others have taken what they can."""
    Path("wheelgate.toml").write_text(RULES)
    files = {f"demo/lib{number}.so": member for number, member in enumerate(members)}
    files["demo/witness.so"] = elf_with_names(["_ZN3bad1fESs"])
    report = check(make_wheel(Path(), files, tag="py3-none-linux_x86_64"), *options, preexec_fn=capped)
    assert "demo/witness.so" in [finding["file"] for finding in report.findings("spelled")]
    return report


def assert_over_limit(report, limit, rule="spelled"):
    assert report.exit == 2
    assert "could not read demo/lib" in report.outcome(rule)["reason"]
    assert f"--limit {limit}=" in report.outcome(rule)["reason"]


def trie_node(edges, is_export=False):
    """Offsets take four bytes each, so that a node's size does not depend on them."""
    node = (b"\2\0\0" if is_export else b"\0") + bytes([len(edges)])
    for label, offset in edges:
        node += label + b"\0" + bytes(offset >> shift & 0x7F | 0x80 * (shift < 21) for shift in (0, 7, 14, 21))
    return node


def trie_chain(length, labels, is_export=False):
    size = len(trie_node([(label, 0) for label in labels], is_export))
    nodes = [trie_node([(label, size * (at + 1)) for label in labels], is_export) for at in range(length)]
    return b"".join(nodes) + trie_node([], True)


def overlapping_slices(count):
    entries = b"".join(struct.pack(">5I", X86_64, subtype, 4096, len(macho()), 12) for subtype in range(count))
    return (struct.pack(">II", 0xCAFEBABE, count) + entries).ljust(4096, b"\0") + macho()


def version_needs(count, to_next, each=1):
    """All files share one list of versions."""
    files = b"".join(struct.pack("<HHIII", 1, each, 0, 16 * (count - at), to_next(at)) for at in range(count))
    return elf({0x6FFFFFFE: files + struct.pack("<12xI", 16) * (each - 1) + bytes(16)})


def shared_thunks(libraries, imports):
    thunks_at = PE_DATA + 20 * (libraries + 1)
    name_at = thunks_at + 8 * (imports + 1)
    table = struct.pack("<I8xII", thunks_at, name_at + 2, thunks_at) * libraries + bytes(20)
    return pe(table + struct.pack("<Q", name_at) * imports + bytes(10) + b"name.dll\0", {1: 0})


def shared_name(count, length):
    return elf_with_symbols(b"\0" + b"a" * length + b"\0", elf_symbol(1) * count)


def with_gpu_code(content):
    return elf({}, sections=[(b".nv_fatbin", content)])


def compressed_bundle(content, raw_size):
    packed = zstandard.compress(content)
    return b"CCOB" + struct.pack("<HHQQQ", 3, 1, 32 + len(packed), raw_size, 0) + packed


def compressed_cubin():
    packed = zstandard.compress(bytes(128 << 10))
    return struct.pack("<HHIQI8xI8xQ8xQ", 2, 0x101, 64, len(packed), len(packed), 90, 0x8000, 2048) + packed


def signed(count=1, page_bits=12, pages=1):
    directory = struct.pack(">9I4B", 0xFADE0C02, 72, 0, 0, 40, 0, 0, pages, 144, 32, 2, 0, page_bits) + bytes(32)
    signature = struct.pack(">5I", 0xFADE0CC0, 92, count, 0, 20) + directory
    return macho({SIGNATURE: signature}, [command(0x32, struct.pack("<4I", 1, 11 << 16, 11 << 16, 0))], ARM64)


DAMAGED = {
    "ELF segments": lambda: patched(elf({}), 56, "<H", 0xFFFF),
    "ELF sections": lambda: patched(elf({}), 60, "<H", 0xFFFF),
    "ELF symbols": lambda: elf({4: struct.pack("<3I", 1, MOST, 0)}),
    "ELF buckets": lambda: elf({0x6FFFFEF5: struct.pack("<4I", MOST, 1, 0, 0)}),
    "ELF relocations": lambda: elf({7: struct.pack("<QIIQ", 0, 6, MOST, 0)}, [(8, 24)]),
    "cyclic hash chain": lambda: elf({6: bytes(72), 4: struct.pack("<6I", 1, 3, 1, 0, 2, 1)}),
    "endless hash chain": lambda: elf({0x6FFFFEF5: struct.pack("<5I", 1, 1, 0, 0, 1) + bytes(1 << 20)}),
    "cyclic versions": lambda: version_needs(2, lambda at: 2**32 - 16 if at else 16),
    "shared versions": lambda: version_needs(30_000, lambda at: 16 * (at < 29_999), each=30_000),
    "Mach-O commands": lambda: patched(macho(), 16, "<I", MOST),
    "Mach-O sections": lambda: patched(macho(), 96, "<I", MOST),
    "Mach-O symbols": lambda: macho(commands=[command(2, struct.pack("<4I", 0, MOST, 0, 0))]),
    "Mach-O imports": lambda: macho({FIXUPS: struct.pack("<7I", 0, 0, 28, 28, MOST, 1, 0)}),
    "cyclic trie": lambda: macho({TRIE: trie_node([(b"a", 0)]) + bytes(1 << 20)}),
    "exponential trie": lambda: macho({TRIE: trie_chain(200, [b"a", b"b"])}),
    "fat slices": lambda: patched(fat((X86_64, macho())), 4, ">I", MOST),
    "slices that overlap": lambda: overlapping_slices(200),
    "two slices that overlap": lambda: overlapping_slices(2),
    "PE sections": lambda: patched(pe(b"", {}), 70, "<H", 0xFFFF),
    "PE exports": lambda: patched(pe_with_exports(b"a\0", [0]), 512 + 20, "<II", MOST, MOST),
    "PE symbols": lambda: patched(pe(b"a", {}), 76, "<II", 513, MOST) + bytes(18),
}
COSTLY = {
    "ELF names": lambda: shared_name(100_000, 1 << 20),
    "ELF libraries": lambda: elf({5: b"a" * (1 << 20) + b"\0"}, [(1, 0)] * 100_000),
    "ELF search paths": lambda: elf({5: b"a:" * 100_000 + b"\0"}, [(29, 0), *[(1, 199_998)] * 100_000]),
    "ELF notes": lambda: elf({0: bytes(1 << 20)}, segments=[(4, ELF_DATA, 1 << 20, 8)] * 60_000),
    "ELF loads": lambda: elf({0: bytes(1 << 20)}, segments=[(1, 0, 1 << 20, 4096)] * 60_000),
    "deep trie": lambda: macho({TRIE: trie_chain(10_000, [b"a" * 100], is_export=True)}),
    "Mach-O libraries": lambda: macho(commands=[command(0xC, struct.pack("<I12x2s", 24, b"a"))] * 300_000),
    "shared thunks": lambda: shared_thunks(50_000, 50_000),
    "PE names": lambda: pe_with_exports(b"a" * (1 << 20) + b"\0", [0] * 60_000),
    "GPU containers": lambda: with_gpu_code(fatbin() * 2_000_000),
    "GPU architectures": lambda: with_gpu_code(fatbin(*(fatbin_entry(f"sm_{n}", payload=0) for n in range(50_000)))),
    "GPU sorts": lambda: with_gpu_code(b"".join(fatbin(fatbin_entry(f"sm_{n}", payload=0)) for n in range(50_000))),
    "compressed cubins": lambda: with_gpu_code(fatbin(compressed_cubin() * 100_000)),
    "compressed bundles": lambda: with_gpu_code(compressed_bundle(BUNDLE + bytes(128 << 10), 99) * 100_000),
    "compressed entries": lambda: with_gpu_code(
        compressed_bundle(BUNDLE + struct.pack("<Q", 2**40) + bytes(16 << 20), 2**50)
    ),
}


@pytest.mark.parametrize("case", DAMAGED)
def test_impossible_tables_are_a_finding(case):
    report = audit([DAMAGED[case]()])
    assert [(found["file"], found["value"]) for found in report.findings("malformed-binary")] == [
        ("demo/lib0.so", "damaged")
    ]
    assert report.exit != 0


@pytest.mark.parametrize("case", COSTLY)
def test_costly_tables_are_over_the_limit(case):
    assert_over_limit(audit([COSTLY[case]()]), "binary-tables")


def test_many_small_members_share_the_limit():
    member = shared_name(2_000, 20_000)
    assert audit([member], "--select=spelled").exit == 1
    assert_over_limit(audit([member] * 500), "binary-tables")


def test_the_limits_can_be_set():
    member = shared_name(1_000, 1_000)
    assert_over_limit(audit([member], "--limit=symbols=999"), "symbols")
    assert_over_limit(audit([member], "--limit=binary-tables=1MiB"), "binary-tables")
    assert audit([member], "--select=spelled", "--limit=symbols=1001", "--limit=binary-tables=16MiB").exit == 1


@pytest.mark.parametrize(
    "content",
    [
        pytest.param(struct.pack("<IHHQ", FATBIN_MAGIC, 1, 16, 2**63), id="fatbin"),
        pytest.param(compressed_bundle(BUNDLE + struct.pack("<Q", 2**63), 2**40), id="compressed bundle"),
    ],
)
def test_impossible_gpu_containers_are_a_finding(content):
    assert audit([with_gpu_code(content)]).values("unreadable-gpu-code") == ["damaged container in .nv_fatbin"]


@pytest.mark.parametrize("fields", [{"count": MOST}, {"pages": MOST}, {"page_bits": 0}, {"page_bits": 255}], ids=str)
def test_impossible_signatures_are_a_finding(fields):
    def fault(**fields):
        wheel = make_wheel(Path(), {"demo/a.so": signed(**fields)}, tag="py3-none-macosx_11_0_arm64")
        (found,) = check(wheel, preexec_fn=capped).findings("invalid-signature")
        return found["detail"]

    assert "changed after signing" in fault()
    assert "the signature is damaged" in fault(**fields)


def doubling_itanium(steps, name="f"):
    doublings = "".join(f"S_IS{step}_S{step}_E" for step in "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ"[:steps])
    return f"_Z{len(name)}{name}1aIiE{doublings}"


def doubling_msvc(steps, name="f"):
    return f"?{name}@@YAX{'V?$a@' * steps}Vb@@{'V1@@@' * steps}@Z"


@pytest.mark.parametrize("doubling", [doubling_itanium, doubling_msvc])
class TestSymbolsThatDemangleExponentially:
    def test_one(self, doubling):
        members = [elf_with_names([doubling(35)])]
        report = audit(members)
        assert_over_limit(report, "demangled-length")
        assert [outcome["rule"] for outcome in report.json["outcomes"] if outcome.get("reason", "").count("limit")] == [
            "spelled"
        ]

    def test_one_within_a_raised_limit(self, doubling):
        members = [elf_with_names([doubling(18)])]
        assert_over_limit(audit(members), "demangled-length")
        assert audit(members, "--limit=demangled-length=16MiB").exit == 1

    def test_many_over_the_limit(self, doubling):
        name = doubling(35)
        assert_over_limit(audit([elf_with_names([name] * 100_000)]), "demangled-length")

    def test_many_just_within_it(self, doubling):
        assert_over_limit(audit([elf_with_names([doubling(14)] * 100_000)]), "binary-tables")

    def test_one_in_each_of_many_members(self, doubling):
        assert audit([elf_with_names([doubling(35)])] * 2_000).exit == 2

    def test_messages_show_them_raw(self, doubling):
        names = ["PyInit_m", *(doubling(35, f"f{number}") for number in range(10_000))]
        module = elf_with_names(names, is_defined=False)
        wheel = make_wheel(Path(), {"demo/m.abi3.so": module}, tag="cp312-abi3-manylinux_2_28_x86_64")
        report = check(wheel, "--select=unresolved-symbol", preexec_fn=capped)
        assert (report.exit, names[1] in report.values("unresolved-symbol")) == (1, True)


@pytest.mark.parametrize(("limit", "status"), [("40MB", 2), ("400MB", 1)])
def test_the_verdict_on_damaged_tables_does_not_depend_on_jobs(limit, status):
    damaged = elf_with_symbols(b"\0abc\0", elf_symbol(1) * 300_000 + elf_symbol(10**9))
    wheel = make_wheel(Path(), {f"demo/lib{number}.so": damaged for number in range(6)}, tag="py3-none-linux_x86_64")
    words = [wheel, "--select=malformed-binary", f"--limit=binary-tables={limit}"]
    assert [check(*words, f"--jobs={jobs}").exit for jobs in (1, 4)] == [status, status]
