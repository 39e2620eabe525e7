"""Small packages that ask the rules for vast work, or hide a fault behind a bound or an unreadable member."""

from pathlib import Path

import pytest
from support.packages import MODULE, make_conda, make_wheel
from support.program import capped, check, run
from support.toolchain import link_library
from workloads import LINUX, function_name, shared_object

SUFFIX = ".cpython-312-x86_64-linux-gnu.so"


def module(name, imports=(), needs=()):
    return {f"demo/{name}{SUFFIX}": shared_object(name + SUFFIX, [f"PyInit_{name}"], imports, needs)}


def library(name, exports=(), imports=(), needs=()):
    return {f"demo/{name}": shared_object(name, exports, imports, needs)}


def linux_wheel(folder, parts, **fields):
    files = MODULE | {path: content for part in parts for path, content in part.items()}
    return make_wheel(folder, files, tag=LINUX, **fields)


def names(count):
    return [f"lib{number}.so" for number in range(count)]


def modules_on_a_tree(folder, count=2000):
    all_names = names(count)
    libraries = [library(name, needs=all_names[4 * i + 1 : 4 * i + 5]) for i, name in enumerate(all_names)]
    return linux_wheel(folder, libraries + [module(f"m{i}", needs=all_names[:1]) for i in range(count)])


def modules_on_a_web(folder):
    all_names = names(700)
    libraries = [library(name, needs=all_names) for name in all_names]
    return linux_wheel(folder, libraries + [module(f"m{i}", needs=all_names[:1]) for i in range(2000)])


def missing_libraries(folder):
    return linux_wheel(folder, [module("m", needs=names(4000))], requires=[f"project{i}" for i in range(20_000)])


def requirements(folder):
    return make_wheel(folder, requires=[f"other!={i}" for i in range(20_000)])


def deep_modules(folder):
    files = {f"demo/d{i}/{'a/' * 1900}m.py": "" for i in range(400)}
    return make_wheel(folder, files | {"demo-1.0.dist-info/entry_points.txt": "[console_scripts]\na = demo:main\n"})


def text_file(path, unit, start="", end=""):
    def make(folder):
        content = start + unit * ((24 << 20) // len(unit)) + end
        return linux_wheel(folder, [module("m"), {path: content}])

    return make


HOSTILE = {
    "web of libraries": modules_on_a_web,
    "missing libraries": missing_libraries,
    "requirements": requirements,
    "deep modules": deep_modules,
    "cmake arguments": text_file("demo/demoConfig.cmake", "a ", "link_libraries(", ")"),
    "cmake list": text_file("demo/demoConfig.cmake", ";", 'link_libraries("', '")'),
    "pkg-config flags": text_file("demo/demo.pc", "-I/a ", "Cflags: "),
    "empty lines": text_file("demo.pth", "\n"),
    "python statement": text_file("demo/__init__.py", "a,", "import "),
    "secrets": text_file("demo/keys.txt", "AKIA" + "J3Q7X9M2K4W8Z5T6\n"),
}


@pytest.mark.parametrize("name", HOSTILE)
def test_vast_work_ends_at_a_named_limit(tmp_path, name):
    report = check(HOSTILE[name](tmp_path), preexec_fn=capped)
    assert report.exit == 2
    reasons = [outcome.get("reason", "") for outcome in report.json["outcomes"] if outcome["status"] == "error"]
    assert reasons and all("--limit" in reason for reason in reasons)


def test_two_thousand_modules_may_each_load_two_thousand_libraries(tmp_path):
    report = check(modules_on_a_tree(tmp_path), preexec_fn=capped)
    assert (report.exit, report.status("unresolved-library")) == (0, "passed")


def test_running_out_of_steps_fails_only_the_rules_that_need_more(tmp_path):
    report = check(modules_on_a_tree(tmp_path, 50), "--limit", "steps=100000")
    assert (report.exit, report.status("unresolved-library")) == (2, "error")
    assert "--limit steps=" in report.outcome("unresolved-library")["reason"]
    assert report.status("record-mismatch") == "passed"


def test_a_costly_rule_does_not_hide_the_findings_of_cheap_ones(tmp_path):
    libraries = [library(f"libq{number}.so", needs=names(10_000)) for number in range(40)]
    report = check(linux_wheel(tmp_path, [*libraries, {"b.pth": "/home/builder/src\n"}]), preexec_fn=capped)
    assert (report.exit, report.status("unresolved-library")) == (2, "error")
    assert report.values("hardcoded-path") == ["/home/builder/src"]


def test_a_rule_that_ends_says_the_same_wherever_the_steps_ran_out(tmp_path):
    parts = [module("m", ["answer"], ["libc.so.6", "libz.so.1", "libgone.so", "libcudart.so.12"])]
    Path("versions").write_text("GLIBCXX_3.4.32 { answer; };")
    runtime = link_library(tmp_path / "runtime", link=["-soname", "libstdc++.so.6", "--version-script", "versions"])
    user = link_library(tmp_path / "user", "int answer(void); int ask(void) { return answer(); }", link=[runtime])
    wheel = linux_wheel(tmp_path, [*parts, {"demo/libuser.so": user.read_bytes()}])
    report = check(wheel)
    assert "symbol-version-too-new" in report.failed
    whole = report.json["outcomes"]
    for steps in (int(50_000 * 1.4**power) for power in range(20)):
        outcomes = check(wheel, f"--limit=steps={steps}").json["outcomes"]
        assert [o for o in outcomes if o not in whole and "--limit steps=" not in o.get("reason", "")] == [], steps


def test_a_fact_that_is_kept_whole_has_a_limit(tmp_path):
    wheel = linux_wheel(tmp_path, [library("libmany.so", [function_name(number) for number in range(5000)])])
    snapshot = tmp_path / "demo.snapshot"
    limit = "--limit=fact-size=1MB"
    assert "--limit fact-size=" in run("check", wheel, "--snapshot", snapshot, limit).stdout
    for words in ("inspect", wheel, "--fact=export", limit), ("diff", wheel, wheel, limit), ("diff", snapshot, wheel):
        done = run(*words)
        assert (done.returncode, "--limit fact-size=" in done.stdout + done.stderr) == (2, True), words


def test_millions_of_matches_for_a_derived_fact(tmp_path):
    fact = """[fact.number]\nfrom = "line"\ntype = "number"\nextract = 're:v(\\d)'\n"""
    Path("wheelgate.toml").write_text(fact + '[rule.low]\nfact = "number"\nmax = 5\n')
    report = check(text_file("demo/versions.txt", "v1\n")(tmp_path), preexec_fn=capped)
    assert report.exit == 2
    assert "--limit steps=" in report.outcome("low")["reason"]


def test_a_member_past_a_limit_costs_only_itself(tmp_path):
    files = MODULE | {"a.pth": "\n" * 100_000, "b.pth": "/home/builder/src\n"}
    report = check(make_wheel(tmp_path, files), "--limit", "text-size=1MB")
    assert report.exit == 2
    assert report.values("hardcoded-path") == ["/home/builder/src"]
    assert report.outcome("hardcoded-path")["reason"].startswith("could not read a.pth: ")


def test_an_abi_mix_is_found_behind_any_number_of_libraries(tmp_path):
    old, new = "_Z5greetSs", "_Z5greetNSt7__cxx1112basic_stringIcSt11char_traitsIcESaIcEEE"
    libraries = [library(name, [function_name(0)]) for name in names(40)] + [library("libgreet.so", [new])]
    importer = module("m", [old], [*names(40), "libgreet.so", "libcudart.so.12"])
    report = check(linux_wheel(tmp_path, [*libraries, importer], requires=["nvidia-cuda-runtime-cu12"]))
    (finding,) = report.findings("unresolved-symbol")
    assert "another C++ ABI" in finding["detail"]


def test_a_contradiction_is_found_behind_any_number_of_clauses(tmp_path):
    clauses = ",".join(f"!=0.{minor}" for minor in range(40))
    report = check(make_wheel(tmp_path, requires=[f"other{clauses},>2,<1"]))
    assert report.status("invalid-requirement") == "failed"


def test_a_module_is_found_at_any_depth(tmp_path):
    entry_points = f"[console_scripts]\ndeep = demo.{'a.' * 40}m:main\n"
    files = MODULE | {f"demo/{'a/' * 40}m.py": "def main(): pass", "demo-1.0.dist-info/entry_points.txt": entry_points}
    assert check(make_wheel(tmp_path, files)).status("invalid-entry-point") == "passed"


def test_no_pass_on_a_library_alongside_that_could_not_be_read(tmp_path):
    wheel = linux_wheel(tmp_path, [module("m", ["answer"], ["libother.so"])], requires=["other"])
    files = {path: content[:100] for path, content in library("libother.so", ["answer"]).items()}
    other = make_wheel(tmp_path / "with", files, name="other", tag=LINUX)
    report = check(wheel, "--with", other)
    assert report.exit == 2
    assert f"demo/libother.so of {other.name}" in report.outcome("unresolved-symbol")["reason"]


def test_no_pass_on_metadata_that_could_not_be_read(tmp_path):
    Path("wheelgate.toml").write_text('[rule.banned]\nfact = "requirement"\nforbid = ["banned*"]\n')
    wheel = make_wheel(tmp_path, requires=["banned"])
    content = bytearray(wheel.read_bytes())
    content[content.index(b"METADATA") + 20] ^= 0xFF
    wheel.write_bytes(content)
    report = check(wheel, "--select", "banned")
    assert (report.exit, report.status("banned")) == (2, "error")
    wide = make_wheel(tmp_path, after={"demo-1.0.dist-info/METADATA": "Requires-Dist: banned\n".encode("utf-16")})
    cut = make_conda(tmp_path, {"file": ""}, after={"info/index.json": '{"depends": ["banned"],'})
    for garbled in wide, cut:
        report = check(garbled, "--select", "banned")
        assert (report.exit, report.status("banned")) == (2, "skipped")


def test_a_library_named_like_an_abi3_module_is_a_library_to_every_rule(tmp_path):
    for exports, expected in ([], "library"), (["PyInit_libdemo"], "extension module"):
        report = check(make_wheel(tmp_path, MODULE | library("libdemo.abi3.so", exports)))
        assert report.values("native-in-pure-wheel") == [expected]
