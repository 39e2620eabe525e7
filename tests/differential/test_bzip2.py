"""Blocks are decoded apart from each other, and must come out as from Python's bz2, which reads them in a row."""

import bz2
import hashlib
import random

import pytest
from support.packages import tar_bytes
from support.scan import probe, refusal, scan

BLOCK_MARK = f"{0x314159265359:048b}"
END_MARK = f"{0x177245385090:048b}"


def noise(size, seed=1):
    return bytes(random.Random(seed).choices(b"abcdefgh \n", k=size))


def digests(path, jobs):
    return {name: member["sha256"] for name, member in scan(path, jobs=jobs)["members"].items()}


def expected(files):
    return {name: hashlib.sha256(content).hexdigest() for name, content in files.items()}


@pytest.mark.parametrize("jobs", [1, 3])
def test_blocks_and_streams_come_out_in_order(tmp_path, jobs):
    files = {"a": noise(1_200_000), "b": bytes(6_000_000), "c": random.Random(2).randbytes(300_000)}
    tar = tar_bytes(files)
    streams = [bz2.compress(tar[:700_000], 1), bz2.compress(b""), bz2.compress(tar[700_000:], 9), bytes(100)]
    (tmp_path / "a.tar.bz2").write_bytes(b"".join(streams))
    assert digests("a.tar.bz2", jobs) == expected(files)


@pytest.mark.parametrize("mark", [BLOCK_MARK, END_MARK], ids=["block", "end"])
def test_a_block_may_spell_a_mark(tmp_path, mark):
    # A block's header has a bit for each byte value that it holds.
    content = bytes(0x80 + index for index, bit in enumerate(mark) if bit == "1") * 64
    stream = bz2.compress(content)
    assert f"{int.from_bytes(stream):b}".count(mark) == 2
    before, after = tar_bytes({"a": content}).split(content)
    (tmp_path / "a.tar.bz2").write_bytes(bz2.compress(before) + stream + bz2.compress(after))
    assert digests("a.tar.bz2", 2) == expected({"a": content})


def test_a_block_larger_than_its_stream_allows_is_damage(tmp_path):
    packed = b"BZh1" + bz2.compress(tar_bytes({"a": noise(200_000)}), 9)[4:]
    with pytest.raises(OSError, match="Invalid data"):
        bz2.decompress(packed)
    (tmp_path / "a.tar.bz2").write_bytes(packed)
    assert "damaged" in refusal("a.tar.bz2")


@pytest.mark.parametrize("extra", [b"x", b"BZh9", bytes(5 << 20) + b"x"], ids=["byte", "header", "far"])
def test_bytes_after_the_last_stream_are_refused(tmp_path, extra):
    (tmp_path / "a.tar.bz2").write_bytes(bz2.compress(tar_bytes({"a": b"a"})) + extra)
    assert "bzip2 data" in refusal("a.tar.bz2")


def test_damage_is_refused_exactly_when_python_refuses_it(tmp_path):
    tar = tar_bytes({"a": noise(150_000)})
    packed = bz2.compress(tar, 1)
    generator = random.Random(3)
    bits = [*range(32, 120, 9), *range(len(packed) * 8 - 90, len(packed) * 8, 3)]
    for bit in bits + generator.sample(range(32, len(packed) * 8), 10):
        changed = bytearray(packed)
        changed[bit // 8] ^= 0x80 >> bit % 8
        try:
            is_sound = bz2.decompress(changed) == tar
        except (OSError, ValueError):
            is_sound = False
        (tmp_path / "a.tar.bz2").write_bytes(changed)
        assert (probe("a.tar.bz2").returncode == 0) == is_sound, bit
