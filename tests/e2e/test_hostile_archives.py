"""Archives that ask too much or hide something: each ends quickly, within the cap, and never in a pass."""

import bz2
import gzip
import json
import lzma
import struct
import tarfile
import zipfile
import zlib

import pytest
import zstandard
from support.packages import MODULE, core_metadata, make_conda, make_sdist, make_wheel, make_zip, tar_bytes
from support.program import capped, check, run
from support.zips import Entry, odd_wheel, rewrite, zip_bytes

MIB = 1 << 20
END = bytes(1024)
INFO = "demo-1.0.dist-info"
CODECS = {
    "gz": gzip.compress,
    "bz2": bz2.compress,
    "xz": lambda data: lzma.compress(data, preset=0),
    "zst": zstandard.compress,
}


def assert_stops(path, cause, *words, status=2):
    done = run("check", path, *words, preexec_fn=capped)
    assert cause in " ".join((done.stdout + done.stderr).split())
    assert done.returncode == status


def write(path, content):
    path.write_bytes(content)
    return path


def header(name, size=0, kind=tarfile.REGTYPE, link="", pax=None, dialect=tarfile.PAX_FORMAT):
    info = tarfile.TarInfo(name)
    info.size, info.type, info.linkname, info.pax_headers = size, kind, link, pax or {}
    return info.tobuf(dialect)


def member(name, data, **options):
    return header(name, len(data), **options) + data + bytes(-len(data) % 512)


@pytest.mark.parametrize("suffix", CODECS)
def test_tar_bombs(tmp_path, suffix):
    """Streams may follow each other, so one that is repeated makes any size."""
    pack = CODECS[suffix]
    zeros = pack(bytes(MIB)) * 4096
    bomb = tmp_path / f"a.tar.{suffix}"
    assert_stops(write(bomb, pack(header("a", 4096 * MIB)) + zeros + pack(END)), "--limit ratio=")
    assert_stops(write(bomb, pack(member("a", b"x")) + zeros), "--limit header-size=")


def deflated_zeros(mebibytes):
    packer = zlib.compressobj(wbits=-15)
    return (packer.compress(bytes(MIB)) + packer.flush(zlib.Z_FULL_FLUSH)) * mebibytes + packer.flush()


def zeros_entry(name, mebibytes, stated=None):
    sums = {"method": 8, "size": stated or mebibytes * MIB}
    return Entry(name.encode(), deflated_zeros(mebibytes), method=0, local=sums, central=sums)


def test_zip_bombs(tmp_path):
    assert_stops(odd_wheel(tmp_path, more=[zeros_entry("demo/a", 4000)]), "--limit ratio=")
    assert_stops(odd_wheel(tmp_path, more=[zeros_entry("demo/a", 4000, stated=9)]), "more than the 9 bytes", status=1)
    sums = {"size": 1 << 62}
    assert_stops(odd_wheel(tmp_path, first={"zip64": True, "local": sums, "central": sums}), "--limit unpacked-size=")


def test_overlapping_members(tmp_path):
    sums = {"offset": 0, "size": MIB, "packed": len(deflated_zeros(1))}
    twins = [Entry(b"%d" % number, b"", central=sums) for number in range(1000)]
    assert_stops(write(tmp_path / "a.zip", zip_bytes([zeros_entry("a", 1), *twins])), "overlaps", status=1)


def test_huge_counts(tmp_path):
    assert_stops(odd_wheel(tmp_path, zip64=b"", miscount=1 << 60), "the end record counts", status=1)
    name, fields = b"demo/" + b"a" * 4000, struct.pack("<HH", 1, 0) * 16000
    wheel = odd_wheel(tmp_path, more=[Entry(name + b"%d" % number, b"", extra=fields) for number in range(20)])
    assert_stops(wheel, "is there twice", status=1)


def test_huge_windows(tmp_path):
    parameters = zstandard.ZstdCompressionParameters(window_log=30, hash_log=6, chain_log=6)
    packer = zstandard.ZstdCompressor(compression_params=parameters).compressobj()
    archive = write(tmp_path / "a.tar.zst", packer.compress(tar_bytes(MODULE)) + packer.flush())
    assert_stops(archive, "--limit window-size=")
    assert check(archive, "--limit", "window-size=1GiB").exit == 0

    xz = bytearray(lzma.compress(tar_bytes(MODULE), preset=0))
    xz[16] = 40  # a dictionary of 4 GiB
    xz[20:24] = struct.pack("<I", zlib.crc32(xz[12:20]))
    assert_stops(write(tmp_path / "a.tar.xz", xz), "memory")


def sparse(size, spans):
    table = b"%d\n" % len(spans) + b"".join(b"%d\n%d\n" % span for span in spans)
    data = table + bytes(-len(table) % 512) + b"x" * sum(length for _, length in spans)
    return member("a", data, pax={"GNU.sparse.major": "1", "GNU.sparse.minor": "0", "GNU.sparse.realsize": str(size)})


def test_sparse_tars(tmp_path):
    assert_stops(write(tmp_path / "a.tar", sparse(100 << 30, [(0, 1)]) + END), "--limit ratio=")
    assert_stops(write(tmp_path / "a.tar", sparse(1 << 50, [(0, 1)]) + END), "--limit unpacked-size=")
    assert_stops(write(tmp_path / "a.tar", sparse(9, [(5, 2), (0, 2)]) + END), "map is damaged")
    endless = header("a", 500 * MIB, pax={"GNU.sparse.major": "1", "GNU.sparse.minor": "0"}) + b"999999999\n"
    bomb = gzip.compress(endless) + gzip.compress(b"0\n" * MIB) * 200
    assert_stops(write(tmp_path / "a.tar.gz", bomb), "--limit header-size=")


def test_huge_pax_header(tmp_path):
    start = header("x", 768 * MIB, tarfile.XHDTYPE, dialect=tarfile.USTAR_FORMAT)
    bomb = gzip.compress(start) + gzip.compress(b"6 a=b\n" * MIB, 1) * 128
    assert_stops(write(tmp_path / "a.tar.gz", bomb), "--limit header-size=")


def test_long_paths(tmp_path):
    assert_stops(make_wheel(tmp_path, {"a/" * 30000 + "a": ""}), "--limit path-length=")
    assert_stops(make_sdist(tmp_path, {"a" * 500_000: ""}), "--limit path-length=")
    bomb = zstandard.compress(header("a" * 4000) * 1000) * 1000
    assert_stops(write(tmp_path / "a.tar.zst", bomb), "--limit metadata-size=", "--limit", "metadata-size=4MiB")


def test_folders_and_webs_of_links_are_bounded(tmp_path):
    deep = tar_bytes({f"{number}/{'A/' * 150}b": "" for number in range(10)})
    assert_stops(write(tmp_path / "a.tar", deep), "--limit members=", "--limit", "members=1000")
    loops = tar_bytes({}, links={f"{number}": "./" * 2000 + f"{number}" for number in range(300)})
    assert_stops(write(tmp_path / "a.tar", loops), "--limit steps=")


@pytest.mark.parametrize("name", ["METADATA", "RECORD", "WHEEL", "entry_points.txt"])
def test_oversized_metadata(tmp_path, name):
    assert_stops(odd_wheel(tmp_path, more=[zeros_entry(f"{INFO}/{name}", 600)]), "--limit metadata-size=")


@pytest.mark.parametrize(
    ("name", "start", "piece", "count", "limit"),
    [
        ("METADATA", core_metadata(), "A: b\n", 200_000, "fields"),
        ("METADATA", core_metadata() + "License: a", "\n " + "a" * 98, 200_000, "header-size"),
        ("METADATA", core_metadata() + "License-Expression: MIT", " OR zlib", 200_000, "terms"),
        ("WHEEL", "Wheel-Version: 1.0\n", "Tag: a.b.c-d.e.f-g.h.i\n", 90_000, "terms"),
        ("RECORD", "", "demo/,,\n", 1_100_000, "members"),
        ("RECORD", "", "a", 5000, "path-length"),
        ("entry_points.txt", "[a]\n", "\n", 200_000, "fields"),
    ],
    ids=range(7),
)
def test_crowded_metadata(tmp_path, name, start, piece, count, limit):
    assert_stops(make_wheel(tmp_path, after={f"{INFO}/{name}": start + piece * count}), f"--limit {limit}=")


def test_oversized_and_crowded_paths_json(tmp_path):
    huge = zstandard.compress(header("info/paths.json", 600 * MIB))
    package = rewrite(make_conda(tmp_path, MODULE), {"data": huge}, first_index=2)
    assert_stops(package, "--limit metadata-size=")
    assert_stops(make_conda(tmp_path, MODULE, after={"info/paths.json": "[" + "0," * 9_000_000 + "0]"}), "--limit ")
    lists = {"info/paths.json": None, "info/files": "\n" * 2_000_000}
    assert_stops(make_conda(tmp_path, MODULE, after=lists), "--limit members=")


def test_at_the_member_limit_and_past_it(tmp_path):
    files = {f"demo/m{number}.txt": "" for number in range(996)}
    wheel, sdist = make_wheel(tmp_path, files), make_sdist(tmp_path, files | MODULE)
    for package in wheel, sdist, make_conda(tmp_path, files | MODULE):
        assert check(package, "--limit", "members=1000", preexec_fn=capped).exit == 0
        assert_stops(package, "--limit members=", "--limit", "members=999")


@pytest.mark.parametrize("suffix", CODECS)
def test_data_after_the_end(tmp_path, suffix):
    pack, path, tar = CODECS[suffix], tmp_path / f"a.tar.{suffix}", tar_bytes(MODULE)
    assert_stops(write(path, pack(tar) + pack(tar_bytes({"hidden": "x"}))), "bytes follow the end of the tar")
    assert_stops(write(path, pack(member("a", b"x") + bytes(512) + tar)), "bytes follow the end of the tar")
    assert_stops(write(path, pack(tar + bytes(3 * MIB) + b"x")), "bytes follow the end of the tar")
    assert_stops(write(path, pack(tar) + b"hidden by a tool"), " data")
    assert_stops(write(path, pack(tar) + bytes(8) + b"hidden by a tool"), " data")
    assert_stops(write(path, pack(pack(tar))), "compressed with")


HIDDEN = member("hidden.py", b"pass\n")


@pytest.mark.parametrize(
    "entries",
    [
        member("b", HIDDEN, kind=tarfile.LNKTYPE, link="a", pax={"comment": "x"}),
        header("b/", 1024) + header("c", 512) + bytes(512),
        tarfile.TarInfo.create_pax_global_header({"path": "hidden.py"}) + member("b", b"x"),
        member("label", HIDDEN, kind=b"V") + member("b", b"x"),
        header("l" * 200, dialect=tarfile.GNU_FORMAT)[:-512] + member("p" * 200, b"x"),
        header("p" * 90 + "/" + "b" * 90, dialect=tarfile.USTAR_FORMAT).replace(b"ustar\x0000", b"ustar \x00@"),
    ],
    ids=["link-with-data", "folder-with-data", "global-name", "label-with-data", "two-names", "prefix"],
)
def test_tar_in_which_python_finds_other_members(tmp_path, entries):
    assert_stops(write(tmp_path / "a.tar", member("a", b"x") + entries + END), "tar readers disagree")


def test_global_comment_as_git_writes_it(tmp_path):
    start = tarfile.TarInfo.create_pax_global_header({"comment": "0" * 40})
    assert check(write(tmp_path / "a.tar", start + tar_bytes(MODULE))).exit == 0


def test_data_in_the_entry_of_a_folder(tmp_path):
    sums = {"size": 0, "crc": 0}
    wheel = odd_wheel(tmp_path, more=[Entry(b"demo/", b"hidden", local=sums, central=sums)])
    assert_stops(wheel, "more than the 0 bytes", status=1)


def test_folder_in_place_of_a_listed_file(tmp_path):
    wheel = rewrite(make_wheel(tmp_path), {"name": b"demo/__init__.py/", "data": b""})
    assert check(wheel).values("record-mismatch") == ["missing-file"]


@pytest.mark.parametrize("others", [{}, {"README.md": "x", "__MACOSX/._a": "x"}])
def test_archive_of_packages(tmp_path, others):
    for package in make_wheel(tmp_path), make_sdist(tmp_path), make_zip(tmp_path / "inner.zip", MODULE):
        assert_stops(make_zip(tmp_path / "a.zip", {package.name: package} | others), "is an archive of packages")


@pytest.mark.parametrize(
    ("changes", "cause", "status"),
    [
        ({"first": {"data": b'{"conda_pkg_format_version": 3}'}}, "version 3 of the .conda format", 2),
        ({"first": {"name": b"more.tar.zst"}}, "a .conda has no such entry", 2),
        ({"more": [Entry(b"more.tar.zst", b"")]}, "where a .conda has 3", 2),
        ({"first": {"name": b"pkg-other.tar.zst"}, "first_index": 1}, "should be named pkg-demo-1.0-0.tar.zst", 1),
    ],
)
def test_parts_of_a_conda(tmp_path, changes, cause, status):
    assert_stops(rewrite(make_conda(tmp_path, MODULE), **changes), cause, status=status)


def test_unknown_version_of_paths_json(tmp_path):
    package = make_conda(tmp_path, {}, after={"info/paths.json": json.dumps({"paths": [], "paths_version": 2})})
    assert_stops(package, "`paths_version` is not 1", status=1)


def test_record_with_a_byte_order_mark(tmp_path):
    rows = zipfile.ZipFile(make_wheel(tmp_path)).read(f"{INFO}/RECORD")
    wheel = make_wheel(tmp_path, after={f"{INFO}/RECORD": b"\xef\xbb\xbf" + rows})
    (finding,) = check(wheel).findings("record-mismatch")
    assert "byte order mark" in finding["detail"]
