"""What differs when the program itself runs on Windows. These run under `scripts/test --host=win-64`."""

import json
import os
import tarfile
from pathlib import Path

import pytest
from support.hosts import HOST
from support.packages import MODULE, make_conda, make_sdist, make_wheel
from support.program import ROOT, check, inspect, run
from support.repairs import members, repair
from support.servers import Scripted, Site, release
from support.toolchain import WINDOWS, link_library, tool

pytestmark = pytest.mark.skipif(HOST != "win-64", reason="it needs scripts/test --host=win-64")


def on_drive(path):
    """Wine shows the root folder as drive Z."""
    return "Z:" + str(Path(path).absolute()).replace("/", "\\")


@pytest.fixture
def site(tmp_path):
    made = Site(tmp_path / "site")
    made.publish(make_wheel(made.files))
    return made


def test_each_spelling_of_a_path_gives_the_same_report():
    wheel = make_wheel(Path("büild 日本/dist"), MODULE | {"tests/test_it.py": ""})
    expected = check(wheel)
    assert expected.failed == {"stray-top-level"}
    for spelling in [
        str(wheel).replace("/", "\\"),
        "b*\\dist\\*.whl",
        "büild 日本/dist/demo-?.0*",
    ]:
        assert check(spelling).json == expected.json, spelling
    assert check("büild 日本\\dist\\").json == check(wheel.parent).json
    assert check(on_drive(wheel)).failed == expected.failed


def test_a_pattern_that_matches_nothing_is_an_error():
    make_wheel(Path("dist"))
    done = run("check", "dist\\*.conda")
    assert done.returncode == 2 and "dist/*.conda" in done.stdout


def test_names_that_are_not_ascii_keep_their_bytes(tmp_path):
    files = MODULE | {"demo/süß 日本.txt": "", "demo/back\\slash.txt": ""}
    for package in [make_wheel(tmp_path, files), make_sdist(tmp_path, files), make_conda(tmp_path, files)]:
        names = {found["value"].rpartition("/")[2] for found in inspect(package, "path")}
        assert {"süß 日本.txt", "back\\slash.txt"} <= names, package


def test_the_names_and_targets_of_links_keep_their_bytes():
    with tarfile.open("links.tar", "w", format=tarfile.PAX_FORMAT) as tar:
        for name, kind in [("日本", tarfile.REGTYPE), ("süß", tarfile.SYMTYPE), ("hart-ü", tarfile.LNKTYPE)]:
            entry = tarfile.TarInfo(name)
            entry.type, entry.linkname = kind, "" if kind == tarfile.REGTYPE else "日本"
            tar.addfile(entry)
    for command in (["inspect", "--fact=path"], ["check", "--select=unsafe-path"]):
        words = [*command, "links.tar", "--format=json"]
        assert run(*words).stdout == tool(ROOT / "build/wheelgate", *words)


def test_files_are_written_with_the_bytes_of_other_hosts(tmp_path):
    Path("out").mkdir()
    for _ in range(2):
        done = run("check", make_wheel(tmp_path), "--output", "json=out\\bericht-ü.json", "--output", "text=NUL")
        assert done.returncode == 0, done.stderr
    assert os.listdir("out") == ["bericht-ü.json"]
    written = Path("out/bericht-ü.json").read_bytes()
    assert b"\r" not in written and json.loads(written)["verdict"] == "pass"


def test_two_outputs_may_not_differ_only_in_case(tmp_path):
    done = run("check", make_wheel(tmp_path), "--output=json=R.json", "--output=junit=r.json")
    assert done.returncode == 2 and "another output" in done.stderr


def test_a_job_summary_grows(tmp_path):
    Path("summary").write_text("before\n")
    variables = os.environ | {"GITHUB_STEP_SUMMARY": on_drive("summary")}
    run("check", make_wheel(tmp_path), f"--output=markdown={on_drive('summary')}", env=variables)
    assert Path("summary").read_text().startswith("before\n") and "PASSED" in Path("summary").read_text()


def test_a_folder_has_no_modes_to_judge():
    Path("tree/bin").mkdir(parents=True)
    Path("tree/bin/tool").write_text("#!/bin/sh\n")
    assert {found["mode"] for found in inspect("tree", "path")} == {""}


def test_an_index_on_a_drive(site):
    folder = on_drive(site.root / "simple")
    for place in [folder, "file:///" + folder.replace("\\", "/")]:
        assert release("demo==1.0", "--index-url", place).exit == 0, place


def test_pip_ini_of_the_environment_names_the_index(site):
    Path("venv").mkdir()
    with Scripted(site) as server:
        Path("venv/pip.ini").write_bytes(f"[global]\r\nindex-url = {server.index}\r\n".encode())
        assert release("demo==1.0", VIRTUAL_ENV=on_drive("venv"), PIP_CONFIG_FILE=None).exit == 0
        assert "/simple/demo/" in server.paths()


def test_pip_is_asked_only_from_path_and_never_from_the_working_folder(site):
    Path("tools").mkdir()
    with Scripted(site) as server:
        Path("pip.bat").write_text("@echo ran > ran\n")
        Path("tools/pip.bat").write_text(f"@echo -i, --index-url (default {server.index})\n")
        launcher = {"WHEELGATE_WINE_PATH": f".;{on_drive('tools')}", "PIP_CONFIG_FILE": "nul"}
        assert release("demo==1.0", **launcher).exit == 0
    assert not Path("ran").exists()


def test_repair_finds_dlls_on_a_drive():
    exported = "__declspec(dllexport) int f(void) { return 1; }"
    link_library(Path("libs/f.dll"), exported, WINDOWS)
    source = "__declspec(dllimport) int f(void); __declspec(dllexport) int PyInit__core(void) { return f(); }"
    module = link_library(Path("_core.pyd"), source, WINDOWS, link=["libs/f.lib"])
    wheel = make_wheel(Path("dist"), MODULE | {"demo/_core.pyd": module}, tag="cp312-cp312-win_amd64")
    folders = f"C:\\absent;{on_drive('libs')}"
    by_flag = repair(wheel, "--add-path", folders, folder="by flag")
    by_variable = repair(wheel, folder="by variable", env={"WHEELGATE_WINE_PATH": folders})
    assert any(name.startswith("demo.libs/f-") for name in members(by_flag))
    assert by_flag.read_bytes() == by_variable.read_bytes()
