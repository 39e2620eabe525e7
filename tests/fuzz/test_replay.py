"""Each fuzz target on its seeds, and on the inputs that once showed a fault."""

import pytest
from fuzz.seeds import TARGETS, write_seeds
from support.program import BUILD
from support.toolchain import tool


def test_every_target_has_seeds():
    assert tool(BUILD / "wheelgate-fuzz").split() == sorted(TARGETS)


@pytest.mark.parametrize("target", TARGETS)
def test_no_input_shows_a_fault(tmp_path, target):
    inputs = write_seeds(target, tmp_path / "inputs", tmp_path)
    assert inputs
    tool(BUILD / "wheelgate-fuzz", f"--target={target}", *inputs, errors="replace")
