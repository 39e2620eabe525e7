"""Results with very many symbols, waivers or packages, which are packed or indexed on their way to a report."""

import fnmatch
import json
import random
from pathlib import Path

import pytest
import zstandard
from support.credentials import token
from support.packages import MODULE, make_conda, make_wheel
from support.program import capped, check, report, run
from workloads import LINUX, function_name, shared_object

FORBID_ALL = '[rule.own]\nfact = "export"\nforbid = ["*"]\n'


def wheel_exporting(folder, names, **fields):
    return make_wheel(
        Path(folder), MODULE | {"demo/libdemo.so": shared_object("libdemo.so", names)}, tag=LINUX, **fields
    )


def numbered(prefix, count):
    names = [f"{prefix}{number}" for number in range(count)]
    random.Random(0).shuffle(names)
    return names


def exports_topic(result):
    return next(topic for topic in result.json["changes"][0]["topics"] if topic["topic"] == "exports")


def test_a_rule_reports_more_exports_than_it_keeps_attributes_for():
    Path("wheelgate.toml").write_text(FORBID_ALL)
    # Counted with their attributes, these findings would take more steps than the limit.
    result = check(wheel_exporting("dist", numbered("f", 80_000)), "--select=own", "--limit=steps=400000000")
    assert (result.exit, result.values("own")) == (1, [f"f{number}" for number in range(80_000)])
    assert sum("attributes" in finding for finding in result.findings("own")) == 50_000


def test_the_exports_that_were_found_before_a_limit_are_reported():
    Path("wheelgate.toml").write_text(FORBID_ALL)
    result = check(wheel_exporting("dist", numbered("f", 5000)), "--select=own", "--limit=steps=4000000")
    assert (result.exit, result.status("own")) == (2, "failed")
    assert "--limit steps=" in result.outcome("own")["reason"]
    assert 500 < len(result.values("own")) < 5000


def test_too_many_dynamic_symbols_end_at_a_limit_before_they_are_read():
    result = check(wheel_exporting("dist", numbered("f", 9000)), "--limit=binary-tables=768KiB", preexec_fn=capped)
    assert result.exit == 2
    assert "--limit binary-tables=" in result.outcome("unresolved-symbol")["reason"]


def test_a_diff_counts_the_symbols_that_it_does_not_list():
    old = wheel_exporting("old", numbered("old", 50_010) + numbered("kept", 500))
    new = wheel_exporting("new", numbered("kept", 500) + numbered("new", 7), version="2.0")
    brief = report("diff", old, new)
    assert brief.values("removed-exports") == [f"old{number}" for number in range(50_010)]
    assert (len(exports_topic(brief)["differences"]), exports_topic(brief)["unlisted"]) == (50_007, {"removed": 10})
    assert "exports: 50010 removed, 7 added" in run("diff", old, new).stdout
    whole = exports_topic(report("diff", old, new, "--all"))
    assert "unlisted" not in whole
    assert [one["value"] for one in whole["differences"]] == sorted(numbered("old", 50_010)) + sorted(
        numbered("new", 7)
    )


def test_a_snapshot_of_many_exports_is_the_same_for_any_jobs_and_hides_credentials():
    names = [function_name(number) for number in range(12_000)]
    old, new = wheel_exporting("old", [*names[:6000], token(), *names[6000:]]), wheel_exporting("new", names[:10])
    for jobs in 1, 4:
        run("check", old, f"--jobs={jobs}", f"--snapshot={jobs}.snapshot")
    assert Path("1.snapshot").read_bytes() == Path("4.snapshot").read_bytes()
    run("check", new, "--snapshot=new.snapshot")
    assert not any(token().encode() in frame for frame in frames_of(Path("1.snapshot")))
    stored = report("diff", "1.snapshot", "new.snapshot").values("removed-exports")
    assert sorted(stored) == sorted(report("diff", old, new).values("removed-exports"))
    assert len(stored) == 11_991


def frames_of(snapshot):
    rest = snapshot.read_bytes().partition(b"\n")[2]
    while rest:
        length, _, rest = rest.partition(b"\n")
        yield zstandard.decompress(rest[: int(length)])
        rest = rest[int(length) :]


def test_waivers_cover_what_fnmatch_says_among_many_findings():
    chance = random.Random(1)
    names = sorted({"".join(chance.choices("abc", k=chance.randint(3, 8))) for _ in range(900)})

    def glob():
        name = chance.choice(names)
        start = chance.randrange(len(name))
        return name[:start] + chance.choice(["", "?", "*"]) + name[start + chance.randint(0, 1) :]

    waivers = [[glob() for _ in range(chance.randint(1, 2))] for _ in range(60)]
    files = ["**/libdemo.so", "demo/**", "**/demo/libdemo.so", "*/lib{demo,other}.so"]
    tables = [
        f'[[waiver]]\nrule = "own"\nfiles = "{chance.choice(files)}"\n'
        f'values = {json.dumps(globs)}\nreason = "{number}"\n'
        for number, globs in enumerate(waivers)
    ]
    Path("wheelgate.toml").write_text(FORBID_ALL + "".join(tables))
    result = check(wheel_exporting("dist", names), "--select=own")
    covered = [{name for one in globs for name in fnmatch.filter(names, one)} for globs in waivers]
    last_reasons = {name: str(number) for number, some in enumerate(covered) for name in some}
    assert {one["value"]: one["reason"] for one in result.findings("own") if "reason" in one} == last_reasons
    assert len(result.json["notices"]) == covered.count(set()) > 0


def test_a_folder_given_with_itself_is_searched_for_libraries_links_and_clashes():
    def package(name, needs=(), depends=(), files=None, **more):
        library = {f"lib/lib{name}.so": shared_object(f"lib{name}.so", [name], needs=needs)}
        return make_conda(Path("dist"), library | (files or {}), name=name, depends=list(depends), **more)

    package("base")
    make_conda(Path("dist"), {}, name="alias", depends=["base"], links={"lib/libalias.so": "libbase.so"})
    package("sound", needs=["libalias.so"], depends=["alias"])
    package("undeclared", needs=["libbase.so"])
    package("one", files={"share/same.txt": "1"})
    package("two", files={"share/same.txt": "2"})
    outcomes = check("dist", "--with", "dist", "--select=unresolved-library,file-clash").json["outcomes"]
    failed = {(one["package"].partition("-")[0], one["rule"]): one for one in outcomes if one["status"] == "failed"}
    assert set(failed) == {("undeclared", "unresolved-library"), ("one", "file-clash"), ("two", "file-clash")}
    assert "base" in json.dumps(failed["undeclared", "unresolved-library"]).replace("libbase", "")


def test_a_message_keeps_its_attributes_past_the_first_findings():
    Path("wheelgate.toml").write_text(
        '[rule.own]\nfact = "export"\nforbid = ["f*"]\nmessage = "{value} is {binding}"\n'
    )
    result = check(wheel_exporting("dist", numbered("f", 50_010)), "--select=own")
    assert result.findings("own")[-1]["message"] == "f50009 is strong"


@pytest.mark.parametrize("path", ["other-1.0.data/data/lib/python3/site-packages/demo/x.py", "demo//x.py"])
def test_a_clash_is_found_however_the_other_package_spells_the_path(path):
    ours = make_wheel(Path("dist"), MODULE | {"demo/x.py": "A = 1"})
    other = make_wheel(Path("with"), {path: "A = 2"}, name="other")
    assert check(ours, "--with", other, "--select=file-clash").failed == {"file-clash"}


def test_a_package_given_with_that_nothing_needs_cannot_end_the_run():
    marker = "(" * 3000 + "os_name == 'nt'" + ")" * 3000
    other = make_wheel(Path("with"), {"other.py": ""}, name="other", requires=[f"more; {marker}"])
    assert check(make_wheel(Path("dist")), "--with", other).exit == 0


def test_a_library_that_is_opened_at_run_time_may_be_in_any_package_given_with():
    def wheel(name, *libraries):
        files = {f"nv/lib/{library}": shared_object(library, ["f"]) for library in libraries}
        return make_wheel(Path(name), files, name=name, tag=LINUX)

    words = [wheel("demo", "libcudnn.so.9"), "--select=missing-dlopen-companion"]
    assert check(*words).failed == {"missing-dlopen-companion"}
    assert check(*words, "--with", wheel("other", "libcudnn_graph.so.9", "libcudnn_ops.so.9")).failed == set()
