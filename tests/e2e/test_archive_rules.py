"""The Archive rules, on real files."""

import base64
import hashlib
import zipfile

import pytest
from support.packages import MODULE, make_conda, make_wheel, tar_bytes
from support.program import check
from support.zips import NAME, ODDITIES, Entry, odd_wheel

ARCHIVE = ("--select", "corrupt-archive,ambiguous-zip,unsafe-path,case-collision")
RECORD = "demo-1.0.dist-info/RECORD"
SOURCE = MODULE["demo/__init__.py"].encode()


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"first": {"local": {"crc": 1}, "central": {"crc": 1}}}, "CRC"),
        ({"first": {"local": {"size": 2}, "central": {"size": 2}}}, "more than the 2 bytes"),
        ({"first": {"central": {"offset": 3}}}, "no local header"),
        ({"first": {"padding": b"hidden"}}, "bytes follow"),
        ({"first": {"method": 12, "padding": b"hidden"}}, "bytes follow"),
        ({"more": [Entry(b"demo/twin.py", SOURCE, central={"offset": 0})]}, "overlaps"),
    ],
)
def test_damaged_member(tmp_path, changes, cause):
    report = check(odd_wheel(tmp_path, **changes))
    (finding,) = report.findings("corrupt-archive")
    assert (finding["file"], report.exit != 0) == (NAME.decode(), True)
    assert cause in finding["detail"]


@pytest.mark.parametrize(("code", "changes"), ODDITIES, ids=[code for code, _ in ODDITIES])
def test_oddities(tmp_path, code, changes):
    report = check(odd_wheel(tmp_path, **changes), *ARCHIVE)
    expected = ["data-descriptor", code] if code == "odd-descriptor" else [code]
    assert (report.failed, report.values("ambiguous-zip")) == ({"ambiguous-zip"}, expected)


def test_a_habit_of_the_writer_is_one_warning(tmp_path):
    report = check(odd_wheel(tmp_path, more=[Entry(b"demo/%d" % n, b"", flags=8) for n in range(9)]), *ARCHIVE)
    assert (report.exit, report.values("ambiguous-zip")) == (0, ["data-descriptor"])


def digest(algorithm, content=SOURCE):
    return f"{algorithm}={base64.urlsafe_b64encode(hashlib.new(algorithm, content).digest()).rstrip(b'=').decode()}"


@pytest.mark.parametrize(
    ("row", "found"),
    [
        (f'"demo/__init__.py",{digest("sha512")},10\r\ndemo/,,\r\n', []),
        (f"demo\\__init__.py,{digest('blake2b')},\r\n", []),
        (f"demo/__init__.py,{digest('sha3_256', b'other')},10\n", ["wrong-hash"]),
        (f"demo/__init__.py,{digest('sha256', b'other')},10\n", ["wrong-hash"]),
        (f"demo/__init__.py,{digest('sha256')},11\n", ["wrong-size"]),
        (f"demo/__init__.py,{digest('sha256')}=,10\n", ["hash-encoding"]),
        (f"demo/__init__.py,{digest('md5')},10\n", ["weak-hash"]),
        (f"demo/__init__.py,{digest('sha256')}\n", ["malformed-row"]),
        (f"demo/__init__.py,{digest('sha256')},10.0\n", ["malformed-row"]),
        ("demo/__init__.py,crc=1,10\n", ["unknown-hash"]),
        ("demo/__init__.py,,\n", ["no-hash"]),
        (f"demo/gone.py,{digest('sha256')},10\n", ["unlisted-file", "missing-file"]),
    ],
)
def test_record_rows(tmp_path, row, found):
    rest = zipfile.ZipFile(make_wheel(tmp_path)).read(RECORD).decode().split("\n", 1)[1]
    wheel = make_wheel(tmp_path, after={RECORD: row + rest, RECORD + ".jws": "{}"})
    assert check(wheel).values("record-mismatch") == found


def test_record_as_a_whole(tmp_path):
    assert check(make_wheel(tmp_path, {'demo/a,"b".txt': "x"})).status("record-mismatch") == "passed"
    assert check(make_wheel(tmp_path, after={RECORD: None})).values("record-mismatch") == ["missing-record"]


def test_conda_paths(tmp_path):
    package = make_conda(tmp_path, {"a": "1", "b": "2", "c": "3"}, after={"a": "x", "b": None, "d": "4"})
    found = {finding["file"]: finding["value"] for finding in check(package).findings("record-mismatch")}
    assert found == {"a": "wrong-hash", "b": "missing-file", "d": "never-installed"}


@pytest.mark.parametrize(
    ("links", "found", "exit_status"),
    [
        ({"lib/a": "../lib/./file", "lib/b": "a"}, [], 0),
        ({"lib/a": "/etc/hosts"}, ["escaping-link"], 0),
        ({"lib/top": "..", "lib/out": "top/.."}, ["escaping-link"], 0),
        ({"lib": "../elsewhere"}, ["escaping-link"], 1),
        ({"a": "a"}, ["link-loop"], 0),
    ],
)
def test_links(tmp_path, links, found, exit_status):
    (tmp_path / "a.tar").write_bytes(tar_bytes({"lib/file": "x"}, links=links))
    report = check("a.tar", *ARCHIVE)
    assert (report.values("unsafe-path"), report.exit) == (found, exit_status)


def test_link_in_a_wheel(tmp_path):
    assert check(odd_wheel(tmp_path, first={"mode": 0o120777})).values("unsafe-path") == ["link-in-wheel"]


def test_noarch_package_claims_what_it_depends_on(tmp_path):
    files = {"share/A": "1", "share/a": "2"}
    assert check(make_conda(tmp_path, files, subdir="noarch"), *ARCHIVE).exit == 1
    assert check(make_conda(tmp_path, files, subdir="noarch", depends=["__linux"]), *ARCHIVE).exit == 0
