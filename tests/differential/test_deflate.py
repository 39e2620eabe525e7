"""A deflate stream is damaged exactly where zlib, with which pip reads it, says so."""

import gzip
import itertools
import random
import zlib

from support.packages import core_metadata, tar_bytes
from support.program import check
from support.zips import Entry, odd_wheel


def dynamic_block(distance_lengths):
    """The bits of a last block that holds only its end mark, and lists these lengths of distance codes."""

    def number(value, width):
        return f"{value:0{width}b}"[::-1]

    # The lengths 0 to 15 each have a code of four bits, and the three codes for repeats have none.
    header = "1" + number(2, 2) + number(0, 5) + number(len(distance_lengths) - 1, 5) + number(15, 4)
    header += number(0, 3) * 3 + number(4, 3) * 16
    return header + "".join(f"{length:04b}" for length in [1, *[0] * 255, 1, *distance_lengths]) + "1"


def stream(data, level, empty_blocks, distance_lengths):
    """`data` in zlib's own blocks, then empty fixed blocks of ten bits each, and then the one above."""
    packer = zlib.compressobj(level, wbits=-15, memLevel=4)
    bits = "0100000000" * empty_blocks + dynamic_block(distance_lengths)
    tail = int(bits[::-1], 2).to_bytes((len(bits) + 7) // 8, "little")
    return packer.compress(data) + packer.flush(zlib.Z_SYNC_FLUSH) + tail


def zlib_takes(packed):
    try:
        zlib.decompress(packed, -15)
    except zlib.error:
        return False
    return True


def test_code_lengths_in_any_block(tmp_path):
    chance = random.Random(0)
    words = [chance.randbytes(chance.randint(1, 30)).hex() for _ in range(3000)]
    lengths = [[0], [1], [2], [1, 1], [1, 2], [1, 2, 2], [2, 2, 2], [1, 1, 1], [0, 0, 15], [3] * 8, [3] * 7]
    taken = {}
    for at, (distances, size) in enumerate(itertools.product(lengths, [0, 40, 20_000])):
        data = " ".join(chance.choices(words, k=size)).encode()
        shape = (chance.choice([0, 1, 6]), chance.randrange(4), distances)
        packed = stream(data, *shape)
        wheel = odd_wheel(tmp_path / "work", more=[Entry(b"demo/a.txt", data, packed=packed)])
        taken[wheel.rename(tmp_path / f"demo-{at}-py3-none-any.whl").name] = zlib_takes(packed)
        tar = tar_bytes({f"demo-{at}/PKG-INFO": core_metadata(), f"demo-{at}/a.txt": data})
        framed = gzip.compress(tar, 0)
        (tmp_path / f"demo-{at}.tar.gz").write_bytes(framed[:10] + stream(tar, *shape) + framed[-8:])
        taken[f"demo-{at}.tar.gz"] = zlib_takes(packed)
    assert set(taken.values()) == {True, False}
    report = check(*(tmp_path / name for name in taken), "--select", "corrupt-archive")
    passed = {outcome["package"] for outcome in report.json["outcomes"] if outcome["status"] == "passed"}
    assert passed == {name for name, is_taken in taken.items() if is_taken}
