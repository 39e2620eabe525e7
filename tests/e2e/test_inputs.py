"""Each kind of input is recognised and read whole, and what is none is refused with its cause."""

import bz2
import gzip
import hashlib
import lzma
import os
import random
import resource
import signal
import sys
import tarfile
import zipfile

import pytest
import zstandard
from support.packages import MODULE, make_conda, make_sdist, make_wheel, make_zip, tar_bytes
from support.program import check, run
from support.scan import refusal, scan, scan_all
from support.toolchain import link_library, tool

FILES = {"demo/é ü.txt": b"text\n", "demo/empty": b"", "demo/noise": random.Random(1).randbytes(700_000)}
CODECS = {
    "tar": bytes,
    "tar.gz": gzip.compress,
    "tgz": lambda tar: gzip.compress(tar[:100]) + gzip.compress(tar[100:]) + bytes(50),
    "tar.bz2": lambda tar: bz2.compress(tar[:1000]) + bz2.compress(tar[1000:]),
    "tar.xz": lambda tar: lzma.compress(tar, preset=0),
    "tar.zst": lambda tar: zstandard.compress(tar[:100]) + zstandard.compress(tar[100:]),
}


def write(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content)
    return path


def assert_holds(package, files):
    for name, content in files.items():
        assert package["members"][name]["sha256"] == hashlib.sha256(content).hexdigest()


@pytest.fixture
def large_library(tmp_path):
    """Too large to be held in memory."""
    return link_library(tmp_path / "build/libbig.so", "char table[9000000] = {1};")


@pytest.mark.parametrize("suffix", CODECS)
@pytest.mark.parametrize("locale", ["C", "C.UTF-8"])
def test_tars(tmp_path, suffix, locale):
    package = scan(write(tmp_path / f"a.{suffix}", CODECS[suffix](tar_bytes(FILES))), env={"LC_ALL": locale})
    assert (package["format"], set(package["members"])) == ("archive", set(FILES))
    assert_holds(package, FILES)


@pytest.mark.parametrize("dialect", ["v7", "ustar", "gnutar", "pax"])
def test_tar_dialects_and_sparse_files(tmp_path, dialect):
    with write(tmp_path / "tree/holes", b"start").open("r+b") as file:
        file.seek(300_000)
        file.write(b"middle")
        file.truncate(600_000)
    tool("bsdtar", "--format", dialect, "-cf", "a.tar", "-C", "tree", ".")
    package = scan(tmp_path / "a.tar")
    assert list(package["members"]) == ["holes"]
    assert_holds(package, {"holes": (tmp_path / "tree/holes").read_bytes()})


def test_wheel(tmp_path):
    data = {"demo-1.0.data/platlib/fast.py": b"", "demo-1.0.data/scripts/run": b"#!python -u\r\npass\n"}
    package = scan(make_wheel(tmp_path, FILES | data, tag="cp312-cp312-win32.win_amd64"))
    assert [package[key] for key in ("format", "name", "version")] == ["wheel", "demo", "1.0"]
    assert (package["platforms"], package["flaws"]) == (["win32", "win_amd64"], set())
    assert_holds(package, FILES | data)
    assert [package["members"][name]["site_path"] for name in ["demo/empty", *data]] == ["demo/empty", "fast.py", ""]
    assert package["members"]["demo-1.0.data/scripts/run"]["head"] == "#!python -u\r"


@pytest.mark.parametrize("suffix", [".conda", ".tar.bz2"])
def test_conda(tmp_path, suffix):
    module = "lib/python3.13t/site-packages/demo.py"
    package = scan(make_conda(tmp_path, FILES | {module: b""}, suffix, links={"demo/link": "empty"}))
    assert [package[key] for key in ("format", "name", "platforms", "flaws")] == ["conda", "demo", ["linux-64"], set()]
    assert_holds(package, FILES)
    assert package["members"][module]["site_path"] == "demo.py"
    assert package["members"]["demo/link"]["link"] == "empty"


def test_conda_from_before_paths_json(tmp_path):
    lists = {"info/paths.json": None, "info/files": "a b\r\nc\r\n", "info/has_prefix": '/old binary "a b"\n'}
    package = scan(make_conda(tmp_path, {"a b": "", "c": ""}, ".tar.bz2", after=lists))
    assert package["paths"] == [{"_path": "a b", "prefix_placeholder": "/old", "file_mode": "binary"}, {"_path": "c"}]
    assert not package["flaws"]


def test_sdists(tmp_path):
    zipped = make_zip(tmp_path / "demo-1.0.zip", {"demo-1.0/PKG-INFO": "Name: demo\n", "demo-1.0/setup.py": ""})
    for path in (make_sdist(tmp_path), zipped):
        assert [scan(path)[key] for key in ("format", "name", "version")] == ["sdist", "demo", "1.0"]


def test_large_binary_gives_one_result_for_any_jobs_and_leaves_nothing(tmp_path, large_library):
    wheel = make_wheel(tmp_path, FILES | {"demo/libbig.so": large_library})
    (tmp_path / "scratch").mkdir()
    first, second = (scan(wheel, jobs=jobs, env={"TMPDIR": "scratch"}) for jobs in (1, 5))
    assert first == second
    assert (first["members"]["demo/libbig.so"]["binaries"], first["flaws"]) == (1, set())
    assert not os.listdir("scratch")
    assert scan(large_library)["format"] == "binary"


def test_no_room_for_scratch(tmp_path, large_library):
    def small_disk():
        signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
        resource.setrlimit(resource.RLIMIT_FSIZE, (100_000, 100_000))

    wheel = make_wheel(tmp_path, {"demo/libbig.so": large_library})
    assert "cannot write a scratch file" in refusal(wheel, preexec_fn=small_disk)
    assert "cannot create a scratch file in missing" in refusal(wheel, env={"TMPDIR": "missing"})


def test_hard_link_has_what_its_own_name_needs(tmp_path):
    os.link(write(tmp_path / "a.txt", b"needle\n"), tmp_path / "b.cmake")
    tool("bsdtar", "-cf", "a.tar", "a.txt", "b.cmake")
    link = scan(tmp_path / "a.tar", "--text", "*.cmake", "*needle*")["members"]["b.cmake"]
    assert [link[key] for key in ("type", "link", "size", "kept")] == ["hardlink", "a.txt", 7, True]


def test_only_needed_texts_are_kept(tmp_path):
    rows = b"1,2,3 needle\n" * 800_000
    files = {"hit.txt": "\ufeffneedle!\r\n", "near.txt": "a needle!\n", "nul.txt": "\0\nneedle!\n", "hit.py": "needle!"}
    archive = make_zip(tmp_path / "a.zip", files | {"big.txt": rows, "bighit.txt": rows + b"needle!"})
    members = scan(archive, "--text", "*.txt", "needle!", "--limit", "text-size=1MiB")["members"]
    assert [name for name in members if members[name]["kept"]] == ["hit.txt"]
    assert [name for name in members if members[name]["gap"]] == ["bighit.txt"]
    assert "--limit text-size" in members["bighit.txt"]["gap"]


def test_metadata_only(tmp_path):
    package = scan(make_wheel(tmp_path, after={"demo/__init__.py": "changed"}), "--metadata-only")
    assert (package["metadata"]["fields"][1], package["flaws"]) == (["Name", "demo"], set())
    assert package["members"]["demo/__init__.py"]["size"] == 7


def test_folders_of_packages(tmp_path):
    wheel, sdist = make_wheel(tmp_path / "dist"), make_sdist(tmp_path / "dist")
    for stray in ("notes.docx", ".gitignore", "._demo-1.0.tar.gz", "build/x.o"):
        write(tmp_path / "dist" / stray, b"x")
    zipfile.ZipFile(wheel).extractall("dist")
    write(tmp_path / "setup.py", b"")
    assert "name the packages' folder, ./dist" in refusal(".")
    assert [package["file"] for package in scan_all("dist/")] == [wheel.name, sdist.name]
    for subdir in ("linux-64", "noarch"):
        make_conda(tmp_path / "channel" / subdir, MODULE, subdir=subdir)
        write(tmp_path / "channel" / subdir / "repodata.json.bz2", b"x")
    write(tmp_path / "channel/index.html", b"x")
    assert [package["platforms"] for package in scan_all("channel")] == [["linux-64"], ["noarch"]]


def test_tree_follows_no_link(tmp_path):
    write(tmp_path / "outside/secret", b"x")
    write(tmp_path / "tree/lib/data.zip", b"x")
    write(tmp_path / "tree/lib/code.py", b"x")
    (tmp_path / "tree/link").symlink_to("../outside")
    os.mkfifo(tmp_path / "tree/pipe")
    types = {path: member["type"] for path, member in scan("tree")["members"].items()}
    assert types == {
        "lib": "directory",
        "lib/code.py": "file",
        "lib/data.zip": "file",
        "link": "symlink",
        "pipe": "special",
    }


def test_unpacked_packages(tmp_path):
    zipfile.ZipFile(make_wheel(tmp_path, tag="cp312-abi3-win32")).extractall("wheel")
    write(tmp_path / "wheel/demo/__init__.py", b"changed")
    package = scan("wheel")
    assert (package["name"], package["platforms"]) == ("demo", ["win32"])
    assert package["flaws"] == {("wrong-hash", "demo/__init__.py")}
    tool("cph", "extract", make_conda(tmp_path, MODULE), "--dest", tmp_path / "conda")
    assert [scan("conda")[key] for key in ("format", "name", "flaws")] == ["conda", "demo", set()]


def test_environments(tmp_path):
    tool(sys.executable, "-m", "venv", "--without-pip", "venv")
    site = next(tmp_path.glob("venv/lib/*/site-packages"))
    zipfile.ZipFile(make_wheel(tmp_path)).extractall(site)
    for path in ("conda-meta/history", "Lib/site-packages/demo/__init__.py", "pkgs/other/x", "envs/other/x"):
        write(tmp_path / "prefix" / path, b"")
    for folder in ("venv", site, "prefix"):
        package = scan(folder)
        assert package["format"] == "environment"
        assert "demo/__init__.py" in {member["site_path"] for member in package["members"].values()}
        assert not any("other" in path for path in package["members"])
    assert check("venv").status("unsafe-path") == "not-applicable"


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.whl", b"", "the file is empty"),
        ("a.whl", b"\n<!DOCTYPE html><title>404</title>", "an HTML or XML page"),
        ("a.whl", b"version https://git-lfs.github.com/spec/v1\n", "Git LFS pointer"),
        ("a.whl", gzip.compress(tar_bytes(MODULE)), "a zip archive, but is a tar archive compressed with gzip"),
        ("a.tar.gz", tar_bytes(MODULE), "but is an uncompressed tar archive"),
        ("a.tar.gz", gzip.compress(b"text"), "a single file compressed with gzip"),
        ("a.tar", bytes(10240), "data of an unknown kind"),
        ("a.tar", tar_bytes(MODULE)[:1024], "no end mark"),
        ("a.conda", b"PK\5\6" + bytes(18), "is not a conda package"),
        ("a.txt", b"MZ is a text", "is not a package, an archive or a binary"),
    ],
    ids=range(10),
)
def test_mislabelled_files(tmp_path, name, content, cause):
    assert cause in refusal(write(tmp_path / name, content))


def test_what_is_no_file(tmp_path):
    os.mkfifo("pipe.whl")
    write(tmp_path / "dist/.gitignore", b"*")
    assert "not a regular file" in refusal("pipe.whl")
    assert "No such file" in refusal("missing.whl")
    assert "no packages or files" in refusal("dist")
    wheel = make_wheel(tmp_path)
    assert "is an archive of packages" in refusal(make_zip(tmp_path / "artifact.zip", {wheel.name: wheel}))


def test_bad_input_does_not_stop_the_others(tmp_path):
    good = make_wheel(tmp_path)
    report = check(good, write(tmp_path / "cut-1.0-py3-none-any.whl", good.read_bytes()[:-30]))
    assert report.exit != 0
    assert "corrupt-archive" in report.failed
    assert [package["file"] for package in report.json["packages"]] == [good.name]


@pytest.mark.parametrize(
    "limit", ["members=2", "unpacked-size=50", "path-length=10", "metadata-size=20", "kept-text=9"]
)
def test_limits_name_themselves(tmp_path, limit):
    for path in (make_wheel(tmp_path), make_sdist(tmp_path), make_conda(tmp_path, MODULE)):
        done = run("check", path, "--limit", limit)
        assert done.returncode == 2
        assert f"--limit {limit.partition('=')[0]}=" in done.stdout + done.stderr


def test_bomb_is_refused_from_its_header(tmp_path):
    huge = tarfile.TarInfo("zeros")
    huge.size = 5 << 30
    assert "--limit ratio" in refusal(write(tmp_path / "a.tar.gz", gzip.compress(huge.tobuf() + bytes(4096))))
