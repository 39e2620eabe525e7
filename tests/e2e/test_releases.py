"""The rules about a release and about change, on packages and on their snapshots."""

import subprocess
from pathlib import Path

import pytest
from support.packages import MODULE, make_conda, make_sdist, make_wheel
from support.program import FIXTURES, check, report, run
from support.toolchain import link_library

LINUX, WINDOWS = "manylinux_2_28_x86_64", "win_amd64"


def build(folder, python, platform, files=MODULE, **options):
    options.setdefault("requires_python", ">=3.11")
    return make_wheel(Path(folder), files, tag=f"{python}-{python}-{platform}", **options)


def diff(*words):
    return report("diff", *words)


def test_requirements_are_compared_by_meaning():
    build("dist", "cp311", LINUX, requires=["x (==1)", "Y_z>=2; os_name=='nt'"])
    build("dist", "cp311", WINDOWS, requires=['y-z >=2.0 ; os_name == "nt"', "x ==1"])
    make_sdist(Path("dist"), requires_python=">=3.11", fields=["Dynamic: Requires-Dist"])
    assert check("dist").status("metadata-mismatch") == "passed"


def test_a_mismatch_names_the_files_on_each_side():
    linux, windows = build("dist", "cp311", LINUX, requires=["cublas"]), build("dist", "cp311", WINDOWS)
    (finding,) = check("dist").findings("metadata-mismatch")
    assert (finding["value"], finding["notes"]) == ("cublas", [f"in:     {linux.name}", f"not in: {windows.name}"])


def test_an_inferred_hole_warns_and_is_drawn():
    for python, platform in [("cp311", LINUX), ("cp312", LINUX), ("cp311", WINDOWS)]:
        build("dist", python, platform)
    result = check("dist")
    assert result.exit == 0
    assert result.findings("missing-wheel")[0]["notes"] == [
        "                   cp311    cp312",
        "manylinux*_x86_64  yes      yes",
        "win_amd64          yes      MISSING",
    ]


def test_a_stated_matrix_is_an_error_but_not_for_one_named_wheel():
    matrix = 'pythons = ["cp311", "cp312"]\nplatforms = ["macosx*_arm64", "win_amd64"]\nexcept = ["cp311-win*"]'
    Path("wheelgate.toml").write_text(f"[data.wheel-matrix]\n{matrix}")
    wheel = make_wheel(Path("dist"), tag="cp39-abi3-macosx_10_9_universal2")
    result = check("dist")
    assert (result.exit, result.values("missing-wheel")) == (1, ["cp312-win_amd64"])
    assert check(wheel).status("missing-wheel") == "skipped"
    assert check("dist", "--snapshot", "part.snapshot").exit == 0


@pytest.fixture
def releases(tmp_path):
    """Two releases whose names, hashes and suffixes differ, and of which the new one lost a function."""
    for folder, version, digest, source in [
        ("old", "1.0", "0123abcd", "int demo_a(void) { return 1; } int demo_b(void) { return 2; }"),
        ("new", "1.1", "4567ef01", "int demo_a(void) { return 1; }"),
    ]:
        library = link_library(tmp_path / "libdemo.so", source)
        for python in ("cp311", "cp312"):
            files = {**MODULE, "demo/libdemo.so": library, f"demo.libs/libz-{digest}.so.1": b"same"}
            build(folder, python, LINUX, files, version=version)
    build("old", "cp311", WINDOWS, version="1.0")


def test_diff_pairs_packages_and_files(releases):
    result = diff("old", "new")
    assert (result.exit, result.failed) == (0, {"removed-exports", "dropped-platform"})
    assert result.values("removed-exports") == ["demo_b", "demo_b"]
    assert result.values("dropped-platform") == [WINDOWS]
    paired = [change for change in result.json["changes"] if change["new"]]
    assert [change["old"]["pythons"] for change in paired] == [change["new"]["pythons"] for change in paired] != []
    files = [d for c in paired for topic in c["topics"] if topic["topic"] == "files" for d in topic["differences"]]
    assert {difference["change"] for difference in files} == {"changed"}


def test_conda_builds_pair_by_python():
    for folder, version, number in [("old", "1.0", "h0123abc_0"), ("new", "1.1", "h4567def_1")]:
        for python in ("py311", "py312"):
            make_conda(Path(folder), {f"share/{python}": "x"}, version=version, build=python + number)
    pairs = [
        (change["old"]["file"][9:14], change["new"]["file"][9:14]) for change in diff("old", "new").json["changes"]
    ]
    assert sorted(pairs) == [("py311", "py311"), ("py312", "py312")]


def test_a_users_change_rules(releases):
    Path("wheelgate.toml").write_text(
        '[rule.kept]\nfact = "export"\nchange = "removed"\nforbid = ["demo_*"]\n'
        '[rule.steady]\nfact = "file-size"\nfiles = "**/libdemo.so"\nchange = "growth"\nmax = "0.5%"\n'
    )
    forwards, backwards = diff("old", "new"), diff("new", "old")
    assert (forwards.exit, forwards.values("steady"), set(forwards.values("kept"))) == (1, [], {"demo_b"})
    assert (backwards.values("kept"), set(backwards.values("steady"))) == ([], {"demo/libdemo.so"})
    assert (
        run("check", "new", "--select", "kept,unsafe-path").stderr == "wheelgate: --select: only `diff` runs 'kept'\n"
    )


def test_a_side_that_cannot_be_read_or_paired_is_no_pass(releases):
    assert diff("gone", "new").exit == 2
    make_wheel(Path("other"), name="other")
    assert diff("other", "new").exit == 2


def test_snapshots_stand_in_for_packages(releases):
    for wheel in Path().glob("*/*.whl"):
        place = Path(f"{wheel.parent}-snapshots", wheel.stem)
        place.mkdir(parents=True)
        assert check(wheel, "--snapshot", place / "facts").exit == 0
    assert diff("old-snapshots", "new-snapshots").json == diff("old", "new").json
    assert diff("old-snapshots", "new").json == diff("old", "new").json

    def about_release(result):
        return [outcome for outcome in result.json["outcomes"] if outcome["package"] is None]

    assert about_release(check("old-snapshots")) == about_release(check("old"))
    assert check("old-snapshots").values("missing-wheel") == ["cp312-win_amd64"]
    assert check("old-snapshots", "--select", "unsafe-path").exit == 2


def test_a_snapshot_serves_later_rules_or_says_what_it_lacks(releases):
    check("old", "--snapshot", "old.snapshot")
    Path("wheelgate.toml").write_text(
        '[rule.kept]\nfact = "export"\nfiles = "demo/*.so"\nchange = "removed"\nforbid = ["demo_*"]\n'
        '[rule.lines]\nfact = "line"\nchange = "removed"\nforbid = ["*"]\n'
    )
    assert diff("old.snapshot", "new", "--select", "kept").values("kept") == ["demo_b", "demo_b"]
    result = diff("old.snapshot", "new", "--select", "lines")
    assert result.exit == 2
    assert "does not record 'line'" in result.json["outcomes"][0]["reason"]


def test_a_damaged_snapshot_is_no_pass():
    check(build("dist", "cp311", LINUX), "--snapshot", "whole.snapshot")
    whole = Path("whole.snapshot").read_bytes()
    for damaged in [*(whole[:length] for length in range(0, len(whole), 197)), whole.replace(b" 1\n", b" 2\n", 1)]:
        Path("cut.snapshot").write_bytes(damaged)
        assert run("check", "cut.snapshot").returncode == 2
    assert "needs a later wheelgate" in run("check", "cut.snapshot").stdout


def test_no_snapshot_is_written_of_half_the_inputs():
    assert check(build("dist", "cp311", LINUX), "gone.whl", "--snapshot", "out.snapshot").exit == 2
    assert not Path("out.snapshot").exists()


def test_a_stored_snapshot_of_format_1_opens():
    """The fixture was written by the first release, from build("dist", "cp311", LINUX, requires=["a"])."""
    stored = (FIXTURES / "stored/format-1.snapshot.base64").read_bytes()
    Path("old.snapshot").write_bytes(subprocess.run(["base64", "-d"], input=stored, capture_output=True).stdout)
    assert check("old.snapshot", build("dist", "cp311", WINDOWS)).values("metadata-mismatch") == ["a"]
    # Rules that came later may need facts that it lacks.
    assert diff("old.snapshot", build("dist", "cp311", LINUX, version="1.1"), "--select", "removed-*").exit == 0


def test_snapshots_are_never_audited_as_a_tree():
    Path("artifacts/linux/out").mkdir(parents=True)
    check(build("dist", "cp311", LINUX), "--snapshot", "artifacts/linux/out/linux.snapshot")
    assert [package["name"] for package in check("artifacts").json["packages"]] == ["demo"]
    Path("artifacts/linux/audit.sarif").write_text("{}")
    result = check("artifacts")
    assert result.exit == 2
    assert "holds both snapshots and other files" in result.json["errors"][0]["message"]


def test_a_snapshot_does_not_answer_for_a_redefined_fact(releases):
    rules = (
        '[fact.api]\nfrom = "export"\nwhere.value = "{}"\n[rule.kept]\nfact = "api"\nchange = "removed"\nforbid = "*"\n'
    )
    Path("wheelgate.toml").write_text(rules.format("demo_a"))
    check("old", "--snapshot", "old.snapshot")
    assert diff("old.snapshot", "new", "--select", "kept").exit == 0
    Path("wheelgate.toml").write_text(rules.format("demo_*"))
    assert diff("old.snapshot", "new", "--select", "kept").exit == 2


def test_a_new_python_and_a_new_mypyc_hash_are_no_news(tmp_path):
    for folder, minor, digest in [("old", 12, "0123456789abcdef0123"), ("new", 13, "fedcba9876543210fedc")]:
        python = link_library(tmp_path / "libpython.so", link=["-soname", f"libpython3.{minor}.so.1.0"])
        module = link_library(tmp_path / "module.so", link=[python])
        build(folder, f"cp3{minor}", LINUX, {**MODULE, f"{digest}__mypyc.cpython-3{minor}-x86_64-linux-gnu.so": module})
    assert diff("old", "new").failed == {"dropped-platform"}


def test_a_stated_matrix_is_not_about_conda_packages():
    Path("wheelgate.toml").write_text('[data.wheel-matrix]\npythons = ["cp312"]\n')
    make_conda(Path("dist"), {"share/demo": "x"})
    assert check("dist").status("missing-wheel") == "not-applicable"


def test_a_damaged_binary_is_no_pass_in_a_diff(tmp_path):
    library = link_library(tmp_path / "libdemo.so").read_bytes()
    for folder, content in [("old", library), ("new", library[:900])]:
        build(folder, "cp312", LINUX, {**MODULE, "demo/libdemo.so": content})
    assert diff("old", "new").exit == 2
    assert "more)" not in check("new").outcome("component-version-skew")["reason"]


def test_each_project_answers_for_its_own_platforms():
    for name, platform in [("one", LINUX), ("one", WINDOWS), ("two", WINDOWS)]:
        build("old", "cp312", platform, name=name)
    for name, platform in [("one", LINUX), ("two", WINDOWS)]:
        build("new", "cp312", platform, name=name, version="1.1")
    assert diff("old", "new").values("dropped-platform") == [WINDOWS]


def test_a_debug_build_serves_its_python(tmp_path):
    old, new = (make_wheel(tmp_path, version=version, tag="cp312-cp312d-linux_x86_64") for version in ("1.0", "1.1"))
    assert run("diff", old, new, "--select", "dropped-platform").returncode == 0
