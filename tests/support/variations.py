"""Varies the fields of a package, one at a time.

Each field has ordinary values, which build tools write and which must pass, and odd ones, about which only the real
installers know. More odd values come from editing any of them at random.
"""

from dataclasses import dataclass, field

GONE = object()
# Fields whose values only choose among what this file writes.
WHOLE_WORDS = ["form"]


@dataclass
class Field:
    ordinary: list
    odd: list = field(default_factory=list)


def edited(random, value):
    """The text with one character added, dropped, changed or put in the other case."""
    at = random.randrange(len(value) + 1)
    new = random.choice([*" \t.,:;=-_+*!#@/()[]'\"01a", "\n", "\r", "é", value[at : at + 1].swapcase(), "", ""])
    return value[:at] + new + value[at + random.randrange(2) :]


def variations(fields, random, edits):
    """(field, value, kind) for each ordinary and each odd value, and then for that many edited ones."""
    listed = [(name, value, "ordinary") for name, values in fields.items() for value in values.ordinary]
    listed += [(name, value, "odd") for name, values in fields.items() for value in values.odd]
    texts = [(name, value) for name, value, _ in listed if isinstance(value, str) and name not in WHOLE_WORDS]
    return listed + [(name, edited(random, value), "edited") for name, value in random.choices(texts, k=edits)]


def values_of(fields, name, value):
    """Each field but the one named has the first of its ordinary values."""
    return {key: values.ordinary[0] for key, values in fields.items()} | {name: value}
