import os
from pathlib import Path

from support.packages import MODULE, make_conda, make_wheel, tar_bytes
from support.program import check
from support.toolchain import link_library, tool

PLACEHOLDER = "/opt/anaconda1anaconda2anaconda3"
PROJECT = """
cmake_minimum_required(VERSION 3.25)
project(demo NONE)
add_library(demo INTERFACE)
target_include_directories(demo INTERFACE $<BUILD_INTERFACE:/home/ci/src> $<INSTALL_INTERFACE:include>)
target_link_libraries(demo INTERFACE m /opt/rocm/lib/libamdhip64.so "$<$<CONFIG:Debug>:/opt/my libs/libd.so>")
install(TARGETS demo EXPORT DemoTargets)
install(EXPORT DemoTargets DESTINATION share/cmake)
"""


def test_targets_that_cmake_exports(tmp_path):
    tools = Path(os.environ["WHEELGATE_BUILD_PREFIX"], "bin")
    (tmp_path / "CMakeLists.txt").write_text(PROJECT)
    tool(tools / "cmake", "-S", ".", "-B", "build", "-G", "Ninja", f"-DCMAKE_MAKE_PROGRAM={tools / 'ninja'}")
    tool(tools / "cmake", "--install", "build", "--prefix", tmp_path / "stage")
    report = check(tmp_path / "stage")
    assert report.exit == 1
    assert sorted(report.values("hardcoded-path")) == ["/opt/my libs/libd.so", "/opt/rocm/lib/libamdhip64.so"]


def test_conda_prefix_is_fine_only_where_it_is_registered(tmp_path):
    text = f"prefix={PLACEHOLDER}\nLibs: -L${{prefix}}/lib -ldemo\n"
    registered = {"lib/pkgconfig/a.pc": {"prefix_placeholder": PLACEHOLDER, "file_mode": "text"}}
    report = check(make_conda(tmp_path, {"lib/pkgconfig/a.pc": text, "lib/pkgconfig/b.pc": text}, paths=registered))
    assert [finding["file"] for finding in report.findings("hardcoded-path")] == ["lib/pkgconfig/b.pc"]
    assert report.outcome("hardcoded-path")["severity"] == "error"


def test_pkg_config_on_windows_replaces_the_prefix(tmp_path):
    files = {"Library/lib/pkgconfig/a.pc": "prefix=/d/bld/_h_env/Library\nLibs: -L${prefix}/lib -ldemo\n"}
    outcome = check(make_conda(tmp_path, files, subdir="win-64")).outcome("hardcoded-path")
    assert (outcome["status"], outcome["severity"]) == ("failed", "warning")


def test_a_staged_tree_may_name_its_own_files(tmp_path):
    files = {"opt/demo/lib/libdemo.so": link_library(tmp_path / "libdemo.so")}
    files["opt/demo/lib/pkgconfig/demo.pc"] = "prefix=/opt/demo\nLibs: -L/opt/demo/lib/ -L/opt/dem\n"
    (tmp_path / "demo.tar").write_bytes(tar_bytes(files))
    assert check("demo.tar").values("hardcoded-path") == ["/opt/dem"]


def test_interpreters_and_search_folders_of_the_build_machine(tmp_path):
    heads = {"a": "#!/home/ci/venv/bin/python", "b": "#!python", "c": "#! /usr/bin/env bash", "d": "#!/bin/sh -e"}
    files = {f"demo-1.0.data/scripts/{name}": head + "\n" for name, head in heads.items()}
    report = check(make_wheel(tmp_path, MODULE | files | {"demo.pth": "plugins\n/home/ci/src\n"}))
    assert report.values("hardcoded-path") == ["/home/ci/src"]
    assert report.values("broken-shebang") == ["/home/ci/venv/bin/python"]
