"""What holds for every package of each format, tried on seeded ones. WHEELGATE_SEEDS=N tries N of each."""

import bz2
import gzip
import io
import lzma
import os
import random
import tarfile
import zipfile

import pytest
import zstandard
from support.packages import MODULE, make_conda, make_sdist, make_wheel, tar_bytes
from support.program import check

SUFFIXES = [".whl", ".conda", ".tar.bz2", ".tar.gz"]
CODECS = {
    ".tar.gz": lambda tar, level: gzip.compress(tar, level),
    ".tar.bz2": lambda tar, level: bz2.compress(tar, max(level, 1)),
    ".tar.xz": lambda tar, level: lzma.compress(tar, preset=min(level, 3)),
    ".tar.zst": lambda tar, level: zstandard.ZstdCompressor(level + 1, write_checksum=True).compress(tar),
}
READING = ("--select", "corrupt-archive,ambiguous-zip,unsafe-path,case-collision,record-mismatch")


@pytest.fixture(params=range(int(os.environ.get("WHEELGATE_SEEDS", "1"))))
def chance(request):
    return random.Random(request.param)


def some_files(chance):
    return MODULE | {f"demo/part{n}.txt": chance.randbytes(chance.randint(1, 40)).hex() for n in range(2)}


def make(folder, suffix, files, **options):
    if suffix == ".whl":
        return make_wheel(folder, files, **options)
    if suffix in (".conda", ".tar.bz2"):
        return make_conda(folder, files, suffix, **options)
    tar = gzip.decompress(make_sdist(folder, files).read_bytes())
    (folder / f"demo-1.0{suffix}").write_bytes(CODECS[suffix](tar, 6))
    return folder / f"demo-1.0{suffix}"


def passes(folder, blobs, suffix):
    """Whether each of many variants of one package passes, from one run."""
    folder.mkdir()
    names = [f"demo-1.{number}-py3-none-any{suffix}" for number in range(len(blobs))]
    for name, blob in zip(names, blobs, strict=True):
        (folder / name).write_bytes(blob)
    outcomes = check(folder, *READING).json["outcomes"]
    assert {outcome["package"] for outcome in outcomes} == set(names)
    failed = [outcome for outcome in outcomes if outcome["status"] == "failed" and outcome["severity"] == "error"]
    refused = {outcome["package"] for outcome in [*failed, *(one for one in outcomes if one["status"] == "error")]}
    return [name not in refused for name in names]


def flipped(blob, at, chance):
    return blob[:at] + bytes([blob[at] ^ 1 << chance.randrange(8)]) + blob[at + 1 :]


def contents(blob, suffix):
    """The members as Python unpacks them, or why it cannot."""
    try:
        if suffix == ".whl":
            with zipfile.ZipFile(io.BytesIO(blob)) as archive:
                return {name: archive.read(name) for name in archive.namelist()}
        if suffix == ".conda":
            parts = contents(blob, ".whl")
            return contents(parts["pkg-demo-1.0-0.tar.zst"], ".tar.zst") | contents(
                parts["info-demo-1.0-0.tar.zst"], ".tar.zst"
            )
        unpack = {".tar.gz": gzip, ".tar.bz2": bz2, ".tar.xz": lzma, ".tar.zst": zstandard}[suffix].decompress
        with tarfile.open(fileobj=io.BytesIO(unpack(blob))) as archive:
            return {member.name: archive.extractfile(member).read() for member in archive}
    except Exception as error:
        return str(error)


@pytest.mark.parametrize("suffix", [*SUFFIXES, ".tar.xz", ".tar.zst"])
def test_package_cut_at_any_length_never_passes(tmp_path, chance, suffix):
    whole = make(tmp_path, suffix, some_files(chance)).read_bytes()
    cuts = [whole[:length] for length in range(len(whole) + 1)]
    assert passes(tmp_path / "cuts", cuts, suffix) == [False] * len(whole) + [True]


@pytest.mark.parametrize("suffix", [*SUFFIXES, ".tar.xz", ".tar.zst"])
def test_changed_byte_of_the_file_passes_only_if_it_changes_no_member(tmp_path, chance, suffix):
    whole = make(tmp_path, suffix, some_files(chance)).read_bytes()
    blobs = [flipped(whole, at, chance) for at in range(len(whole))]
    members, verdicts = contents(whole, suffix), passes(tmp_path / "changes", blobs, suffix)
    assert isinstance(members, dict)
    unpacked = [contents(blob, suffix) for blob, passed in zip(blobs, verdicts, strict=True) if passed]
    # zlib refuses a gap among the distance codes even where the data is whole, and so does wheelgate.
    assert [one for one in unpacked if one != members and "invalid distances set" not in one] == []


@pytest.mark.parametrize("suffix", [".whl", ".conda", ".tar.bz2"])
def test_member_changed_before_packing_is_noticed(tmp_path, chance, suffix):
    files = some_files(chance)
    changes = [{name: flipped(text.encode(), at, chance)} for name, text in files.items() for at in range(len(text))]
    blobs = [make(tmp_path, suffix, files, after=change).read_bytes() for change in [{}, *changes]]
    assert passes(tmp_path / "changes", blobs, suffix) == [True] + [False] * len(changes)


def repacked(blob, suffix, chance):
    """The same members in another order, at another level of compression."""
    members, level = list(contents(blob, ".whl" if suffix == ".conda" else suffix).items()), chance.randrange(10)
    chance.shuffle(members)
    if suffix in CODECS:
        return CODECS[suffix](tar_bytes(dict(members)), level)
    packed = io.BytesIO()
    method = zipfile.ZIP_DEFLATED if suffix == ".whl" and level else zipfile.ZIP_STORED
    with zipfile.ZipFile(packed, "w", method, compresslevel=level) as archive:
        for name, content in members:
            info = zipfile.ZipInfo(name)
            info.external_attr = 0o100644 << 16
            is_tar = name.endswith(".tar.zst")
            archive.writestr(info, repacked(content, ".tar.zst", chance) if is_tar else content, method, level)
    return packed.getvalue()


@pytest.mark.parametrize("suffix", SUFFIXES)
@pytest.mark.parametrize("faults", [{}, {"tests/a.py": "", "demo/A.py": "1", "demo/a.py": "2", "../out": "x"}])
def test_order_level_and_jobs_change_no_outcome(tmp_path, chance, suffix, faults):
    package = make(tmp_path, suffix, some_files(chance) | faults)
    whole, first = package.read_bytes(), check(package)
    assert first.exit == bool(faults)
    for jobs in (1, 2, 7):
        package.write_bytes(repacked(whole, suffix, chance))
        again = check(package, "--jobs", jobs)
        assert (again.exit, again.json["outcomes"]) == (first.exit, first.json["outcomes"])
