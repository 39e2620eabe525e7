"""init, waivers, baselines, output files and inspect's summary."""

import json
import textwrap
from pathlib import Path

import pytest
from support.packages import MODULE, make_wheel
from support.program import check, run
from support.toolchain import link_library

TAG = "cp312-cp312-manylinux_2_28_x86_64"
LEAKS = 'select = ["leak"]\n[rule.leak]\nfact = "export"\nforbid = ["llvm_*"]\n'


def leaky(version="1.0", count=2, digest="0123abcd"):
    source = "".join(f"int llvm_{n}(void) {{ return {n}; }}\n" for n in range(count))
    files = {**MODULE, f"demo.libs/libjit-{digest}.so.{version}": link_library(Path("libjit.so"), source)}
    return make_wheel(Path(f"dist-{version}"), files, version=version, tag=TAG)


def rules(text=""):
    Path("wheelgate.toml").write_text(LEAKS + text)


def states(result):
    return {finding["value"]: finding["state"] for finding in result.findings("leak")}


def test_a_waiver_is_narrow():
    waiver = '[[waiver]]\nrule = "leak"\nreason = "needed"\n'
    rules(waiver + 'values = ["llvm_0"]')
    result = check(leaky())
    assert (result.exit, states(result)) == (1, {"llvm_0": "waived", "llvm_1": "open"})
    rules(waiver + 'files = ["demo.libs/*"]\nexpires = 2999-01-01')
    assert (check(leaky()).exit, check(leaky()).status("leak")) == (0, "passed")
    rules(waiver + 'files = ["elsewhere/*"]')
    result = check(leaky())
    assert result.exit == 1
    assert result.json["notices"][0].startswith("wheelgate.toml:5: the waiver for leak is unused")


def test_an_expired_waiver_is_named():
    rules('[[waiver]]\nrule = "leak"\nreason = "until the port"\nexpires = 2020-06-30')
    done = run("check", leaky())
    assert done.returncode == 1
    assert "the waiver at wheelgate.toml:5 expired on 2020-06-30: until the port" in done.stdout


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ('rule = "leak"', "5: a waiver needs a 'reason'"),
        ('rule = "leek"\nreason = "x"', "6: unknown rule 'leek'; did you mean 'leak'?"),
        ('rule = "leak"\nreason = "x"\nexpires = "01/02/2030"', "8: '01/02/2030' is not a date such as 2027-06-30"),
    ],
)
def test_a_bad_waiver(keys, message):
    rules(f"[[waiver]]\n{keys}")
    assert run("check", "absent.whl").stderr == f"wheelgate: wheelgate.toml:{message}\n"


def test_the_printed_waiver_covers_the_finding_in_the_next_release_too():
    rules()
    printed = run("check", leaky(), "--show-waivers").stdout
    waiver = textwrap.dedent(printed[printed.index("  [[waiver]]") :].split("\n\n")[0])
    rules(waiver.replace('reason = ""', 'reason = "known"'))
    result = check(leaky("1.1", 3, "4567ef01"))
    assert states(result) == {"llvm_0": "waived", "llvm_1": "waived", "llvm_2": "open"}


def test_400_known_symbols_stay_quiet_and_the_401st_fails():
    rules()
    assert check(leaky(count=400), "--write-baseline", "known.json").exit == 0
    text = Path("known.json").read_text()
    assert "1.0" not in text and "0123abcd" not in text
    Path("known.json").write_text(text, encoding="utf-8-sig", newline="\r\n")
    assert check(leaky("1.1", 400, "4567ef01"), "--baseline", "known.json").exit == 0
    result = check(leaky("1.2", 401), "--baseline", "known.json")
    assert (result.exit, [value for value, state in states(result).items() if state == "open"]) == (1, ["llvm_400"])


def test_a_baseline_of_format_1_opens():
    group = {"project": "demo", "rule": "leak", "file": "demo.libs/libjit.so", "values": ["llvm_0"]}
    Path("known.json").write_text(json.dumps({"wheelgate-baseline": 1, "findings": [group]}))
    rules()
    assert states(check(leaky(), "--baseline", "known.json")) == {"llvm_0": "known", "llvm_1": "open"}


@pytest.mark.parametrize("content", ["", "{}", "[]", '{"wheelgate-baseline": 2}'])
def test_a_bad_baseline_is_refused(content):
    Path("known.json").write_text(content)
    done = run("check", "absent.whl", "--baseline", "known.json")
    assert (done.returncode, done.stdout, done.stderr[:23]) == (2, "", "wheelgate: known.json: ")


def test_an_incomplete_audit_leaves_the_baseline_alone():
    mine = '{"wheelgate-baseline": 1}'
    Path("known.json").write_text(mine)
    assert check(leaky(), "gone.whl", "--write-baseline", "known.json").exit == 2
    assert Path("known.json").read_text() == mine


def test_several_reports_from_one_scan():
    wheel = leaky()
    done = run("check", wheel, "--output", "json=a.json", "--output", "text=a.txt")
    assert Path("a.txt").read_text() == done.stdout
    assert json.loads(Path("a.json").read_text()) == check(wheel).json


@pytest.mark.parametrize("output", ["json=gone/a.json", "json=.", "json=wheelgate.toml", "json=x.whl", "xml=a", "json"])
def test_a_bad_output_is_refused_before_the_scan(output):
    rules()
    done = run("check", "absent.whl", "--output", output)
    assert (done.returncode, done.stdout, Path("wheelgate.toml").read_text()) == (2, "", LEAKS)


def test_required_version_comes_before_unknown_keys():
    Path("wheelgate.toml").write_text('future-key = 1\nrequired-version = ">=99"')
    assert "wheelgate.toml:2: these rules need wheelgate >=99, and this is " in run("rules", "list").stderr


def native(folder, needs, extra=None):
    needed = [link_library(Path(name), link=["-soname", name]) for name in needs]
    files = {**MODULE, "demo/libdemo.so": link_library(Path("libdemo.so"), link=needed), **(extra or {})}
    return make_wheel(Path(folder), files, tag=TAG, requires_python=">=3.12")


def test_init_writes_rules_that_pass_today_and_catch_drift():
    native("dist", ["libc.so.6"])
    make_wheel(Path("dist"), tag="cp312-cp312-win_amd64", requires_python=">=3.12")
    assert run("init", "dist").returncode == 0
    assert check("dist").failed == set()
    native("next", ["libc.so.6", "libz.so.1"], {"extra/__init__.py": ""})
    result = check("next")
    assert result.values("unexpected-top-level") == ["extra"]
    assert result.values("unexpected-library") == ["libz.so.1"]
    assert result.values("missing-wheel") == ["cp312-win_amd64"]


def test_init_neither_overwrites_nor_hides_a_file():
    Path("pyproject.toml").write_text('[tool.wheelgate.rule.mine]\nfact = "path"\nforbid = "**"')
    wheel = make_wheel(Path("dist"))
    assert run("init", wheel, "gone.whl").returncode == 2
    assert run("init", wheel).returncode == 0
    assert check(wheel).failed == {"mine"}
    written = Path("wheelgate.toml").read_text()
    assert (run("init", native("other", [])).returncode, Path("wheelgate.toml").read_text()) == (2, written)


def test_inspect_sums_a_wheel_up():
    lines = [
        " ".join(line.split())
        for line in run("inspect", native("dist", ["libc.so.6", "libgone.so"]), "--all").stdout.splitlines()
    ]
    assert lines[1:4] == [
        "package wheel demo 1.0",
        f"tags {TAG}",
        "best tag linux_x86_64 (the most portable that its binaries allow)",
    ]
    assert "binaries 1 library (ELF x86_64)" in lines
    assert lines[-3:] == ["loads demo/libdemo.so", "missing: libgone.so", "from the system: libc.so.6"]


def test_a_plain_linux_wheel_is_told_what_it_would_earn():
    wheel = make_wheel(
        Path("dist"), {**MODULE, "demo/libdemo.so": link_library(Path("a.so"))}, tag="py3-none-linux_x86_64"
    )
    assert "the most portable tag that it can have is manylinux_2_5_x86_64" in run("check", wheel).stdout


def test_a_known_warning_does_not_hide_its_error():
    Path("wheelgate.toml").write_text('[rule.leak]\nfact = "path"\nforbid = "demo/run"\nwarn-where.type = "file"\n')
    wheel = make_wheel(Path("dist"), {**MODULE, "demo/run": "x"})
    check(wheel, "--write-baseline", "known.json")
    assert states(check(wheel, "--baseline", "known.json")) == {"demo/run": "known"}
    Path("wheelgate.toml").write_text(Path("wheelgate.toml").read_text().replace('"file"', '"symlink"'))
    assert states(check(wheel, "--baseline", "known.json")) == {"demo/run": "open"}


@pytest.mark.parametrize("flag", ["--write-baseline", "--snapshot"])
def test_only_a_file_of_its_own_kind_is_replaced(flag):
    wheel = make_wheel(Path("dist"))
    Path("notes").write_text("mine")
    assert [run("check", wheel, flag, name).returncode for name in ("ours", "ours", "notes", "a.zip")] == [0, 0, 2, 2]
    assert Path("notes").read_text() == "mine"
