"""Small documents and expressions that would take vast memory, stack or time."""

import json
from pathlib import Path

import pytest
import zstandard
from support.packages import MODULE, make_conda, make_wheel
from support.program import capped, check, run

JSON_BOMBS = {
    "numbers": (lambda: b"[" + b"0," * 9_000_000 + b"0]", "parsed-size"),
    "lists": (lambda: b"[" + b"[0]," * 5_000_000 + b"0]", "parsed-size"),
    "line ends": (lambda: b"\n" * 60_000_000 + b"?", "parsed-size"),
    "depth": (lambda: b"[" * 1_000_000, "nesting"),
}


def assert_stops_at(limit, *words):
    done = run(*words, preexec_fn=capped)
    assert done.returncode == 2 and f"--limit {limit}=" in done.stdout + done.stderr, done.stdout + done.stderr


@pytest.mark.parametrize("bomb", JSON_BOMBS)
def test_json_in_a_package(tmp_path, bomb):
    make, limit = JSON_BOMBS[bomb]
    package = make_conda(tmp_path, {"a": ""}, after={"info/paths.json": make()})
    assert_stops_at(limit, "check", package, "--limit", "members=100000000")


def test_baselines(tmp_path):
    wheel = make_wheel(tmp_path)
    group = {"project": "demo", "rule": "x", "file": "f" * 1_000_000, "values": list(map(str, range(10_000)))}
    Path("known.json").write_text(json.dumps({"wheelgate-baseline": 1, "findings": [group]}))
    assert_stops_at("parsed-size", "check", wheel, "--baseline", "known.json")
    assert_stops_at("parsed-size", "check", wheel, "--baseline", "/dev/zero")


def write_snapshot(*frames):
    packed = map(zstandard.compress, frames)
    Path("s.snapshot").write_bytes(b"wheelgate-snapshot 1\n" + b"".join(b"%d\n%s" % (len(one), one) for one in packed))
    return "s.snapshot"


def listing(count, **changes):
    package = {"file": "demo-1.0-py3-none-any.whl", "format": "wheel", "name": "demo", "version": "1.0", "size": 1}
    return json.dumps({"packages": [package | {"readings": []} | changes] * count}).encode()


def test_snapshots():
    assert_stops_at("parsed-size", "check", write_snapshot(bytes(300 << 20)))
    assert_stops_at("parsed-size", "check", write_snapshot(listing(20_000)))
    assert_stops_at("terms", "check", write_snapshot(listing(1, platforms=["any"] * 2000)))
    values = b'{"values": [' + b'["","",""],' * 2_000_000 + b"0]}"
    assert_stops_at("parsed-size", "check", write_snapshot(listing(1, readings=["metadata"]), values))


def chain(length, more="", sources=1):
    facts = (f"[[fact.f{n}]]\nfrom = 'f{n + 1}'\n{more}\n" * sources for n in range(length))
    return "".join(facts) + f"[fact.f{length}]\nfrom = 'path'"


RULE_BOMBS = {
    "brackets": ("a = " + "[" * 100_000, "nesting"),
    "dotted key": ("a." * 100_000 + "a = 1", "nesting"),
    "dotted header": ("x = '''\"''''\n[" + "'a'." * 100_000 + "a]", "nesting"),
    "both": ("a = " + ("{" + "a." * 150 + "a = ") * 150 + "1" + "}" * 150, "nesting"),
    "numbers": ("a = [" + "0," * 9_000_000 + "]", "parsed-size"),
    "chain of facts": (chain(5000), "nesting"),
    "diamonds of facts": (chain(60, sources=2), "terms"),
    "doubling captures": (chain(60, "extract = 're:((.+))'"), "terms"),
}


@pytest.mark.parametrize("bomb", RULE_BOMBS)
def test_rule_files(tmp_path, bomb):
    Path("wheelgate.toml").write_text(RULE_BOMBS[bomb][0])
    assert_stops_at(RULE_BOMBS[bomb][1], "check", make_wheel(tmp_path))


def test_dots_in_text_are_no_nesting(tmp_path):
    dots = ".[{" * 300
    why = f'# {dots}\nsummary = "\\"{dots}"\nwhy = """"{dots}\n""""\nfix = \'{dots}\\\'\nsee = \'{dots}\''
    Path("wheelgate.toml").write_text(f"[rule.stray-file]\n{why}")
    assert check(make_wheel(tmp_path)).exit == 0


def test_extend(tmp_path):
    words = ["check", make_wheel(tmp_path), "--config", "0.toml"]
    for n in range(300):
        Path(f"{n}.toml").write_text(f'extend = ["{n + 1}.toml", "./{n + 1}.toml"]')
    Path("300.toml").touch()
    assert_stops_at("nesting", *words)
    assert run(*words, "--limit", "nesting=400", preexec_fn=capped).returncode == 0
    Path("50.toml").write_text('extend = "7.toml"')
    assert "'7.toml' extends itself" in run(*words, preexec_fn=capped).stderr


def test_braces_in_a_glob_are_not_expanded(tmp_path):
    wheel = make_wheel(tmp_path, MODULE | {"demo/" + "ab" * 100: ""})
    deep = "{a,{b" * 100_000 + "}}" * 100_000
    wide = "a" * 100_000 + "{" + "," * 100_000 + "}"
    for glob, status in [("{a,b}" * 200, 1), ("*{" + "x," * 20 + "b," + "x," * 20 + "y}", 1), (deep, 0), (wide, 0)]:
        Path("wheelgate.toml").write_text(f"[rule.x]\nfact = 'path'\nforbid = 'demo/{glob}'")
        assert run("check", wheel, preexec_fn=capped).returncode == status


REQUIREMENTS = {
    "nested marker": ("a; " + "(" * 300 + "os_name=='nt'" + ")" * 300, "nesting"),
    "long marker": ("a; " + " or ".join(["os_name=='nt'"] * 2000), "terms"),
    "clauses": ("a" + ",".join([">1"] * 2000), "terms"),
    "version": ("a>" + "1." * 2000 + "1", "terms"),
    "extras": ("a[" + ",".join(f"e{n}" for n in range(2000)) + "]", "terms"),
}


@pytest.mark.parametrize("bomb", REQUIREMENTS)
def test_a_valid_requirement_is_never_called_invalid_or_passed_over(tmp_path, bomb):
    requirement, limit = REQUIREMENTS[bomb]
    wheel = make_wheel(tmp_path, requires=[requirement])
    assert_stops_at(limit, "check", wheel)
    assert_stops_at(limit, "inspect", wheel, "--fact", "pin")
    assert check(wheel).failed == set()
    assert check(wheel, "--limit", f"{limit}=3000", preexec_fn=capped).exit == 0


def test_conda_requirements(tmp_path):
    for spec in ["a " + "(" * 1_000_000, "a " + "1|" * 1_000_000 + "1", "a " + "1a" * 1_000_000]:
        assert_stops_at("terms", "check", make_conda(tmp_path, {"a": ""}, depends=[spec]))


def test_tag_sets(tmp_path):
    many = ".".join("abcdefghijklmnopqrstuvwxyz")
    wheel = make_wheel(tmp_path)
    assert_stops_at("terms", "check", wheel.rename(f"demo-1.0-{many}-{many}-{many}.whl"))
