"""Where the search for credentials looks, besides small text files."""

import bz2
import gzip
import lzma
import marshal
import random
import zipfile

import pytest
import zstandard
from support.credentials import drawn, token
from support.images import make_image
from support.packages import MODULE, make_wheel, make_zip, tar_bytes
from support.program import capped, check
from support.toolchain import LINUX, MACOS, WINDOWS, link_library, tool

TOKEN = token()


def found_in(package, *words, **options):
    report = check(package, "--select", "leaked-secret", *words, **options)
    assert report.exit < 2, report.json
    return [(finding["file"], finding["value"], finding["detail"]) for finding in report.findings("leaked-secret")]


@pytest.mark.parametrize("target", [LINUX, MACOS, WINDOWS])
@pytest.mark.parametrize(
    "declaration", ['char key[] = "{}"', 'unsigned short key[] = u"{}"', 'char all[] = "Bearer{}Accept"']
)
def test_the_data_of_a_binary(tmp_path, target, declaration):
    source = f"__attribute__((used)) const {declaration.format(TOKEN)};"
    library = link_library(tmp_path / "libdemo.so", source, target)
    data = library.read_bytes()
    offset = max(data.find(TOKEN.encode()), data.find(TOKEN.encode("utf-16-le")))
    assert found_in(library) == [("libdemo.so", "github-token", f"at offset {offset}")]


def test_a_symbol_is_no_token(tmp_path):
    source = "struct HighsLp; int highs_getRowsByMask(HighsLp*, int*, long, HighsLp**, double*, float) { return 1; }"
    source += 'extern "C" int Highs_changeColsIntegralityByRangeOrByMaskOrSet() { return 1; }'
    assert found_in(link_library(tmp_path / "libdemo.so", source, language="c++")) == []


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-be"])
def test_a_token_at_any_place_of_a_long_text(tmp_path, encoding):
    chance = random.Random(encoding)
    edges = [8000, 256 << 10, 192 << 10, 128 << 10, 448 << 10]
    starts = [edge - chance.randrange(45) for edge in edges for _ in range(4)]
    mark = "\ufeff" if encoding == "utf-16-be" else ""
    texts = {
        f"{n}.txt": ("a line\r\n" * (start // 8)).ljust(start) + TOKEN + "\n" * 300_000
        for n, start in enumerate(starts)
    }
    archive = make_zip(tmp_path / "a.zip", {name: (mark + text).encode(encoding) for name, text in texts.items()})
    expected = [(f"{n}.txt", "github-token", f"line {start // 8 + 1}") for n, start in enumerate(starts)]
    assert found_in(archive) == sorted(expected)


def test_a_text_over_the_limit(tmp_path):
    files = {
        "demo/app.js.map": "import hf_ sk-x " * 200_000,
        "demo/table.py": "import os\n" + "x = 1\n" * 400_000 + f"T = '{TOKEN}'",
    }
    report = check(make_wheel(tmp_path, MODULE | files), "--limit", "text-size=1MiB")
    assert (report.exit, report.values("leaked-secret")) == (1, ["github-token"])


def test_a_text_over_the_limit_costs_only_the_rule_that_needs_it(tmp_path):
    (tmp_path / "wheelgate.toml").write_text('[rule.no-todo]\nfact = "line"\nforbid = ["*TODO*"]\n')
    report = check(make_wheel(tmp_path, MODULE | {"demo/a.txt": "TODO\n" * 300_000}), "--limit", "text-size=1MiB")
    assert [outcome["rule"] for outcome in report.json["outcomes"] if outcome.get("incomplete")] == ["no-todo"]


def test_bytecode_speaks_only_where_its_source_does_not(tmp_path):
    def bytecode(value):
        return bytes(16) + marshal.dumps(compile(f"T = {value!r}", "a.py", "exec"))

    files = {
        "a.py": f"T = '{TOKEN}'",
        "__pycache__/a.cpython-312.pyc": bytecode(TOKEN),
        "stale.pyc": bytecode(token(1)),
    }
    assert [file for file, _, _ in found_in(make_zip(tmp_path / "a.zip", files))] == ["a.py", "stale.pyc"]


@pytest.mark.parametrize("pack", [bytes, gzip.compress, bz2.compress, lzma.compress, zstandard.compress])
def test_an_inner_tar(tmp_path, pack):
    tar = tar_bytes({"notes": "", "home/.netrc": f"\nmachine a password {drawn(12)}"})
    assert found_in(make_wheel(tmp_path, {"demo/data": pack(tar)})) == [
        ("demo/data", "netrc-password", "line 2 of home/.netrc")
    ]


def test_other_inner_archives(tmp_path):
    inner = make_zip(tmp_path / "inner.zip", {"a.py": TOKEN}).read_bytes()
    stored = make_zip(tmp_path / "stored.zip", {"a.py": TOKEN}, method=zipfile.ZIP_STORED).read_bytes()
    files = {
        "a.jar": inner,
        "b.json.gz": gzip.compress(TOKEN.encode()),
        "cut.zip": stored[:-30],
        "damaged.gz": b"\x1f\x8b\x08xyz",
    }
    assert found_in(make_wheel(tmp_path, files)) == [
        ("a.jar", "github-token", "line 1 of a.py"),
        ("b.json.gz", "github-token", "line 1 of b.json"),
        ("cut.zip", "github-token", "at offset 34"),
    ]


def test_an_inner_bomb_ends_at_a_limit(tmp_path):
    report = check(make_wheel(tmp_path, {"demo/a.zst": zstandard.compress(bytes(1 << 26)) * 1000}), preexec_fn=capped)
    assert report.exit == 2 and "--limit ratio" in report.outcome("leaked-secret")["reason"]
    assert report.outcome("record-mismatch")["status"] == "passed"


def test_a_zipapp_and_an_entrys_name(tmp_path):
    inner = make_zip(tmp_path / "inner.zip", {"a.py": TOKEN + " " * 99, f"{token(1)}.txt": ""}).read_bytes()
    found = found_in(make_wheel(tmp_path, {"demo/a.pyz": b"#!/usr/bin/env python\n" + inner}))
    assert sorted(detail for _, _, detail in found) == ["line 1 of a.py", "line 1 of ghp_***.txt"]


def test_an_images_labels_and_quoted_values(tmp_path):
    history = [f'RUN DB_PASSWORD="two {drawn(14)}" make']
    image = make_image(tmp_path / "image.tar", [{"a": ""}], [], history, {"db.password": drawn(20)})
    assert [kind for _, kind, _ in found_in(image)] == ["env-secret", "env-secret"]


def test_an_inner_sparse_file_is_not_filled_in(tmp_path):
    with (tmp_path / "holes").open("wb") as file:
        file.seek(1 << 36)
        file.write(TOKEN.encode())
    tool("bsdtar", "-czf", "inner.tgz", "holes")
    ((_, kind, _),) = found_in(make_wheel(tmp_path, {"demo/a.tgz": tmp_path / "inner.tgz"}), preexec_fn=capped)
    assert kind == "github-token"


def test_a_name(tmp_path):
    assert found_in(make_zip(tmp_path / "a.zip", {f"demo/{TOKEN}.txt": ""})) == [
        ("demo/ghp_***.txt", "github-token", "in its name")
    ]


def test_an_image(tmp_path):
    key = tool("openssl", "genpkey", "-algorithm", "ed25519")
    base = ["usr/lib/python3.12/test/keycert.pem", "etc/ssl/private/ssl-cert-snakeoil.key", "usr/share/perl5/ca.pem"]
    layers = [
        dict.fromkeys(base, key),
        {"root/.ssh/id_ed25519": key, "app/config.py": f"T = '{token(1)}'", "home/test/.env": f"API_KEY={drawn(20)}"},
        {"root/.wh..ssh": "", "app/config.py": "T = None"},
    ]
    history = [f"ENV GH_TOKEN={token(2)}", f"RUN |1 DB_PASSWORD={drawn(14)} /bin/sh -c make"]
    image = make_image(tmp_path / "image.tar", layers, ["A=1", f"GH_TOKEN={token(2)}"], history, {"note": token(3)})
    assert found_in(image) == [
        (None, "env-secret", "in step 2 of the image's history"),
        (None, "github-token", "in the image's configuration"),
        (None, "github-token", "in the image's environment, as GH_TOKEN"),
        ("app/config.py", "github-token", "line 1, in a lower layer, which users still get"),
        ("home/test/.env", "env-secret", "line 1"),
        ("root/.ssh/id_ed25519", "private-key", "line 1, in a lower layer, which users still get"),
    ]


def test_a_file_that_is_only_named_like_a_layer(tmp_path):
    (tmp_path / "a.tar").write_bytes(tar_bytes({"blobs/sha256/" + "0" * 64: TOKEN}))
    assert len(found_in("a.tar")) == 1
