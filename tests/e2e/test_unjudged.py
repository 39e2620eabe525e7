"""What was not judged does not pass."""

from pathlib import Path

import pytest
from support.gpu import fatbin, library_with
from support.packages import MODULE, make_sdist, make_wheel, make_zip
from support.program import check, run
from support.toolchain import link_library

BAD = {"tests/__init__.py": ""}
MANYLINUX = "cp312-cp312-manylinux_2_17_x86_64"


@pytest.mark.parametrize("place", ["a/b/c/d/e/f", ".hidden", "a/.hidden/b"])
def test_a_wheel_at_any_depth(place):
    make_wheel(Path("top", place), BAD)
    assert check("top").values("stray-top-level") == ["tests"]
    Path("top/setup.py").write_text("")
    assert f"name the packages' folder, top/{place}" in run("check", "top").stdout


def test_packages_beside_other_files_and_behind_a_link():
    make_wheel(Path("dist"), name="first")
    make_sdist(Path("dist/job/out"), name="second")
    Path("dist/job/build.c").write_text("")
    make_wheel(Path("elsewhere"), name="third")
    Path("dist/more").symlink_to("../elsewhere")
    Path("dist/loop").symlink_to(".")
    assert [package["name"] for package in check("dist").json["packages"]] == ["first", "second", "third"]


def test_a_project_whose_packages_are_behind_a_link_or_zipped():
    make_wheel(Path("elsewhere"))
    for project in "linked", "zipped":
        Path(project, "out").mkdir(parents=True)
        Path(project, "setup.py").write_text("")
    Path("linked/dist").symlink_to("../elsewhere")
    make_zip(Path("zipped/out/demo-1.0.zip"), {"demo-1.0/PKG-INFO": ""})
    assert "name the packages' folder, linked/dist" in run("check", "linked").stdout
    assert "name the packages' folder, zipped/out" in run("check", "zipped").stdout


def test_an_archive_that_is_mostly_packages(tmp_path):
    archive = make_zip(
        tmp_path / "artifact.zip", {"dist/demo-1.0-py3-none-any.whl": make_wheel(tmp_path, BAD), "run.sh": "ls"}
    )
    assert "is an archive of packages" in check(archive).json["errors"][0]["message"]


def test_a_folder_with_only_a_log():
    Path("dist").mkdir()
    Path("dist/build.log").write_text("failed\n")
    Path("wheelgate.toml").write_text('[rule.small]\nfact = "unpacked-size"\nmax = "1 MiB"\n')
    done = run("check", "dist")
    assert done.returncode == 2 and "no rule had anything to judge" in done.stdout
    Path("wheelgate.toml").write_text('[rule.clean]\nfact = "line"\nfiles = ["*.log"]\nforbid = ["*warning*"]\n')
    assert run("check", "dist").returncode == 0


@pytest.mark.parametrize(("target", "exit"), [("rhel-8", 0), ("sm_90", 0), ("alpine-3.22", 2), ("gfx942", 2)])
def test_a_target_needs_an_input(tmp_path, target, exit):
    kernels = library_with(tmp_path / "libk.so", ".nv_fatbin", fatbin("sm_90"))
    wheel = make_wheel(tmp_path, MODULE | {"demo/libk.so": kernels}, tag=MANYLINUX)
    done = check(wheel, "--target", f"sm_90,{target}")
    assert (done.exit, [error["input"] for error in done.json["errors"]]) == (
        exit,
        [f"--target {target}"] if exit else [],
    )
    Path("wheelgate.toml").write_text(f'targets = ["sm_90", "{target}"]')
    assert check(wheel).exit == 0


def test_a_pure_wheel_is_for_every_system_and_an_sdist_for_none(tmp_path):
    assert [check(make(tmp_path), "--target", "alpine-3.22").exit for make in (make_wheel, make_sdist)] == [0, 2]


def test_a_system_that_is_not_modelled(tmp_path):
    files = MODULE | {"demo/libdemo.so": link_library(tmp_path / "libdemo.so")}
    done = check(make_wheel(tmp_path, files, tag="cp313-cp313-freebsd_14_0_release_amd64"))
    assert done.outcome("unresolved-library")["reason"] == "cannot follow the loader of freebsd_14_0_release_amd64"


def test_a_package_that_is_a_module(tmp_path):
    gone = link_library(tmp_path / "libgone.so", link=["-soname", "libgone.so"])
    files = MODULE | {
        "demo/sub/__init__.so": link_library(tmp_path / "sub.so", "void PyInit_sub(void) {}", link=[gone])
    }
    assert check(make_wheel(tmp_path, files, tag=MANYLINUX)).outcome("unresolved-library")["severity"] == "error"
    assert check(make_wheel(tmp_path, files)).values("native-in-pure-wheel") == ["extension module"]
