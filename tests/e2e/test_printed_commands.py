"""Pastes into a shell each command that a report prints."""

import json
import os
import re
import shutil
import subprocess
from pathlib import Path

import pytest
from support.packages import MODULE, make_wheel
from support.program import BUILD, ROOT, check, run
from support.toolchain import MACOS, link_library

TAG = "cp312-cp312-manylinux_2_17_x86_64"
PACKS = [f"--extend=builtin:{path.stem}" for path in sorted((ROOT / "rules").glob("*.toml"))]
ODD_NAMES = ["demo/[id].so", "@scope/a.so", "-rf.so", "demo/it's $HOME*.so", "!a{b,c}.so", "re:a.so", "demo/a\tb.so"]


def commands_in(report):
    return re.findall(r"^  (?:see it|or run): (.*)", report, re.MULTILINE)


def paste(command):
    environment = {**os.environ, "PATH": f"{BUILD}{os.pathsep}{os.environ['PATH']}"}
    done = subprocess.run(["bash", "-c", command], env=environment, capture_output=True, text=True, timeout=60)
    assert (done.returncode, done.stderr) == (0, ""), f"{command}\n{done.stdout}"
    return done.stdout


def rules_with(commands):
    """A rule for each command, which every binary breaks."""
    rules = [f"[rule.mine{i}]\nfact = 'machine'\nforbid = '*'\nsee = {json.dumps(c)}\n" for i, c in enumerate(commands)]
    Path("wheelgate.toml").write_text("select = 'mine*'\n" + "".join(rules))


@pytest.fixture(scope="module")
def library(tmp_path_factory):
    return link_library(tmp_path_factory.mktemp("library") / "libdemo.so")


def test_the_command_of_every_built_in_rule_runs(library):
    listed = json.loads(run("rules", "list", "--format=json", *PACKS).stdout)["rules"]
    forms = sorted({rule["see"] for rule in listed if rule["see"]})
    assert all(form.startswith("wheelgate ") for form in forms), "another tool would need the package unpacked"
    rules_with(forms)
    make_wheel(Path("my dist/linux"), {"@demo/[id].so": library}, tag=TAG)
    commands = commands_in(run("check", "my dist").stdout)
    assert len(commands) == len(forms) > 5
    for command in commands:
        assert paste(command)


@pytest.mark.parametrize("folder", ["-dist", "@dist", "[dist]", "it's\nhere"])
def test_a_command_selects_the_very_member(library, folder):
    rules_with(["wheelgate inspect {package} --fact path --files {file} --format json"])
    for number, name in enumerate(ODD_NAMES):
        files = {name: library, "demo/i.so": "", "ab.so": "", "demo/it's $HOMEx.so": ""}
        make_wheel(Path(folder), files, f"demo{number}", tag=TAG)
    shown = [json.loads(paste(command)) for command in commands_in(run("check", "--", folder).stdout)]
    assert [value["value"] for one in shown for value in one["facts"]["path"]["values"]] == ODD_NAMES


def test_another_tool_gets_a_file_that_is_on_the_disk(library):
    rules_with(["cmp {file} " + str(library)])
    Path("tree/@lib").mkdir(parents=True)
    for copy in ["tree/@lib/[a] b.so", "-lone.so"]:
        shutil.copy(library, copy)
    commands = commands_in(run("check", "--", "tree").stdout + run("check", "--", "-lone.so").stdout)
    assert [paste(command) for command in commands] == ["", ""]
    report = run("check", make_wheel(Path("dist"), {"@lib/a.so": library}, tag=TAG)).stdout
    assert commands_in(report) == []
    assert "  once it is unpacked: cmp ./@lib/a.so " in report


def test_the_search_path_in_the_fix_and_the_repair_command_both_mend_the_wheel(tmp_path):
    provider = link_library(tmp_path / "libanswer.so", link=["-soname", "libanswer.so"])
    source = "int answer(void); int PyInit__core(void) { return answer(); }"

    def wheel(folder, *link):
        module = link_library(tmp_path / "core.so", source, link=[provider, *link])
        files = {**MODULE, "demo/sub/_core.abi3.so": module, "demo/lib/x/libanswer.so": provider}
        return make_wheel(Path(folder), files, tag=TAG)

    broken = wheel("my dist")
    (finding,) = check(broken).findings("unresolved-library")
    (path,) = re.findall(r"-Wl,-rpath,'(.*)'", finding["fix"])
    assert path == "$ORIGIN/../lib/x"
    assert check(wheel("relinked", "-rpath", path)).failed == set()
    repair, see = commands_in(run("check", "my dist").stdout)
    assert "resolution=missing" in paste(see)
    paste(repair)
    assert check("repaired").failed == set()


def test_the_repair_command_strips_the_wheel(tmp_path):
    source = "struct s { int a; } v; int answer(struct s *p) { return p->a + v.a; }"
    library = link_library(tmp_path / "libdemo.so", source, flags=["-g"])
    Path("wheelgate.toml").write_text("[data.binaries]\ndebug.any-share-size = '1'\nmuch-debug.any-share-size = '1'\n")
    make_wheel(Path("dist"), {**MODULE, "demo/libdemo.so": library}, tag=TAG)
    commands = commands_in(run("check", "dist").stdout)
    assert len(commands) == 2
    for command in commands:
        paste(command)
    assert check("repaired").failed == set()


def needs_new_glibc(folder):
    (folder / "map").write_text("GLIBC_2.34 { answer; };")
    libc = link_library(folder / "libc.so.6", link=["-soname", "libc.so.6", "--version-script", folder / "map"])
    return link_library(folder / "libdemo.so", "int answer(void); int f(void) { return answer(); }", link=[libc])


def links_python(folder):
    python = link_library(folder / "python.so", link=["-soname", "libpython3.12.so.1.0"])
    return link_library(folder / "libdemo.so", link=[python])


MAC_TAG = "cp312-cp312-macosx_11_0_arm64"
REPAIRS = {
    "symbol-version-too-new": (TAG, needs_new_glibc),
    "links-libpython": (TAG, links_python),
    "absolute-rpath": (TAG, lambda folder: link_library(folder / "libdemo.so", link=["-rpath", "/home/ci/lib"])),
    "upload-refused": ("cp312-cp312-linux_x86_64", lambda folder: link_library(folder / "libdemo.so")),
    "macos-target-too-new": (MAC_TAG, lambda folder: link_library(folder / "a.dylib", target="arm64-apple-macos14")),
    "invalid-signature": (
        MAC_TAG,
        lambda folder: link_library(folder / "a.dylib", target=MACOS, link=["-no_adhoc_codesign"]),
    ),
}


@pytest.mark.parametrize("rule", REPAIRS)
def test_the_repair_command_mends_what_it_stands_under(rule, tmp_path):
    tag, build = REPAIRS[rule]
    library = build(tmp_path)
    make_wheel(Path("dist"), {**MODULE, f"demo/{library.name}": library}, tag=tag)
    words = ["--extend", "builtin:pypi", "--select", rule]
    commands = commands_in(run("check", "dist", *words).stdout)
    assert commands[0].startswith("wheelgate repair ")
    for command in commands:
        paste(command)
    assert check("repaired", *words).failed == set()
