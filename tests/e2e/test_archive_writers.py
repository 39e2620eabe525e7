"""Archives as ordinary tools write them read whole and without complaint. Tools that are missing are skipped."""

import hashlib
import shutil
import struct
import sys
import zipfile

import pytest
from support.packages import MODULE, core_metadata, make_wheel, record
from support.program import check
from support.scan import scan
from support.toolchain import tool
from support.zips import Entry, odd_wheel, zip_bytes

FILES = {"demo/é ü.txt": b"text\n" * 9000, "demo/empty": b"", f"demo/{'d' * 120}/{'f' * 120}": b"long\n"}


def assert_reads_silently(path, files=FILES):
    report, members = check(path), scan(path)["members"]
    assert (report.exit, report.failed) == (0, set())
    assert {name: members[name]["sha256"] for name in files} == {
        name: hashlib.sha256(content).hexdigest() for name, content in files.items()
    }


@pytest.mark.parametrize(
    "command",
    [
        "zip -qr - demo | cat > a.zip",
        "zip -qr -fz a.zip demo",
        "jar cf a.jar demo",
        "bsdtar --format zip -cf - demo | cat > a.zip",
        "bsdtar --format zip --options zip64 -cf a.zip demo",
        "bsdtar --format zip --options compression=bzip2 -cf a.zip demo",
        "bsdtar --format zip --options compression=lzma -cf a.zip demo",
        "bsdtar --format zip --options compression=xz -cf a.zip demo",
        "bsdtar -cjf - demo | cat > a.tar.bz2",
        "bsdtar -cJf - demo | cat > a.tar.xz",
        "bsdtar --zstd -cf - demo | cat > a.tar.zst",
        "bsdtar --format gnutar -cf a.tar demo",
        "tar --format posix -czf a.tar.gz demo",
        f"{sys.executable} -m tarfile -c a.tar.gz demo",
    ],
    ids=range(14),
)
def test_real_tools(tmp_path, monkeypatch, command):
    if not shutil.which(command.split()[0]):
        pytest.skip("not installed")
    for name, content in FILES.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_bytes(content)
    monkeypatch.setenv("LC_ALL", "C.UTF-8")
    tool("sh", "-c", command)
    assert_reads_silently(next(tmp_path.glob("a.*")))


@pytest.mark.parametrize("method", [zipfile.ZIP_BZIP2, zipfile.ZIP_LZMA])
def test_rare_methods(tmp_path, method):
    with zipfile.ZipFile("a.zip", "w", method) as archive:
        for name, content in FILES.items():
            archive.writestr(name, content)
    assert_reads_silently("a.zip")


def test_deflate64_is_named(tmp_path):
    (tmp_path / "a.zip").write_bytes(zip_bytes([Entry(b"a", b"data", method=9)]))
    report = check("a.zip")
    assert report.exit == 2 and "Deflate64" in report.outcome("leaked-secret")["reason"]


DOS = {"mode": 0, "system": 0}
TIMES = struct.pack("<HHIHH3Q", 0x000A, 32, 0, 1, 24, 1, 1, 1)
OWNER = struct.pack("<HH2I", 0x5855, 8, 1, 1)
# These imitate tools that do not run here.
LAYOUTS = {
    "explorer": [Entry(b"demo/", b"", method=0, **DOS), Entry(b"demo/\x82.txt", b"other", extra=TIMES, **DOS)],
    "windows-powershell": [Entry(b"demo\\sub\\", b"", method=0, **DOS), Entry(b"demo\\a.txt", b"text", **DOS)],
    "ditto": [
        Entry(b"demo/", b"", method=0, extra=OWNER, mode=0o40755),
        Entry("demo/e\u0301.txt".encode(), b"other", flags=8, extra=OWNER),
        Entry(b"demo/link", b"a.txt", flags=8, extra=OWNER, mode=0o120755),
    ],
    "java": [Entry(b"META-INF/", b"", flags=0x808, extra=b"\xfe\xca\0\0", **DOS)],
}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_layouts_of_other_systems(tmp_path, layout):
    entries = [*LAYOUTS[layout], *([] if layout == "windows-powershell" else [Entry(b"demo/a.txt", b"text")])]
    (tmp_path / "a.zip").write_bytes(zip_bytes(entries))
    assert_reads_silently("a.zip", {"demo/a.txt": b"text"})


def test_backslashes_break_a_zipped_sdist(tmp_path):
    files = {b"demo-1.0\\PKG-INFO": core_metadata().encode(), b"demo-1.0\\setup.py": b""}
    (tmp_path / "demo-1.0.zip").write_bytes(zip_bytes([Entry(name, data, **DOS) for name, data in files.items()]))
    report = check("demo-1.0.zip")
    assert (report.exit, report.values("ambiguous-zip")) == (1, ["backslashes"])


def test_launcher_before_a_jar(tmp_path):
    (tmp_path / "a.jar").write_bytes(zip_bytes([Entry(b"A.txt", b"a")], prefix=b"#!/bin/sh\n", comment=b"built today"))
    assert_reads_silently("a.jar", {"A.txt": b"a"})


@pytest.mark.parametrize("first", [{"zip64": True}, {"local": {"extra": struct.pack("<HHQQ", 1, 16, 10, 12)}}])
def test_small_wheel_with_zip64_headers(tmp_path, first):
    assert_reads_silently(odd_wheel(tmp_path, first=first, zip64=b"", comment=b"fine"), {})


@pytest.mark.parametrize("ending", ["\n", "\r\n"])
def test_metadata_as_windows_and_older_tools_write_it(tmp_path, ending):
    fields = [
        "Author: Zoë 山田",
        "License: MIT\n        \n        Granted",
        "Keywords: a,\n\tb",
        "",
        "Über",
    ]
    texts = {
        "METADATA": core_metadata(requires=["other (>=1) ; os.name == 'nt'"], fields=fields),
        "WHEEL": "Wheel-Version: 1.0\nGenerator: one\n two\nRoot-Is-Purelib: true\nTag: py3-none-any\n\n",
        "entry_points.txt": "[console_scripts]\ndémo = demo:main\n\n",
        "LICENSE": "Granted\n",
    }
    files = {"demo/__init__.py": "def main(): pass", "demo/é, ü.txt": "x"}
    files |= {f"demo-1.0.dist-info/{name}": text.replace("\n", ending) for name, text in texts.items()}
    path = "demo-1.0.dist-info/RECORD"
    assert_reads_silently(make_wheel(tmp_path, files, after={path: record(files, path).replace("\n", ending)}), {})


def test_space_after_the_name_is_the_one_cause_given(tmp_path):
    report = check(make_wheel(tmp_path, MODULE | {"demo-1.0.dist-info/METADATA": core_metadata("demo ")}))
    assert (report.failed, report.values("invalid-metadata")) == ({"invalid-metadata"}, ["Name"])
