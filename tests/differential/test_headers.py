"""METADATA is read as Python's email parser reads it."""

import email
import random
import re

from support.packages import make_wheel
from support.scan import scan_all

LINES = [
    "Name: demo",
    "A:b",
    "A:\t b ",
    "Empty:",
    "Url: x:y",
    " folded",
    "\tÜber",
    "  ",
    "",
    "no field",
    "a b: c",
    ": x",
]


def test_random_files(tmp_path):
    chance = random.Random(3)
    texts = {}
    for number in range(300):
        ending = chance.choice(["\n", "\r\n", "\r"])
        text = ending.join(chance.choices(LINES, [4] * 7 + [1] * 5, k=chance.randint(1, 8))) + chance.choice(
            ["", ending]
        )
        texts[make_wheel(tmp_path, {f"demo-{number}.dist-info/METADATA": text}, version=str(number)).name] = text
    packages = scan_all(tmp_path)
    assert len(packages) == len(texts)
    for package in packages:
        message, ours = email.message_from_string(texts[package["file"]]), package["metadata"]
        assert ours["fields"] == [[name, re.sub("\r\n?", "\n", value)] for name, value in message.items()]
        assert (ours["body"], bool(ours["defects"])) == (message.get_payload(), bool(message.defects))
