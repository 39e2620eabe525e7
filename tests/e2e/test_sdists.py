"""Whether an sdist has what its build needs, and what a wheel lost against its sdist or the last release."""

import subprocess
from pathlib import Path

import pytest
from support.packages import MODULE, make_sdist, make_wheel
from support.program import FIXTURES, capped, check, report

PROJECT = '[project]\nname = "demo"\nversion = "1.0"\n'
EXTENSION = "setup(ext_modules=[Extension('demo._c', ['c/a.c'])])\n"
HELPER = "def read(name):\n    path = os.path.join(here, name)\n    return open(path).read()\n\n"
LINUX = "cp312-cp312-manylinux_2_28_x86_64"


def project(text, backend="setuptools.build_meta"):
    return {"pyproject.toml": f'[build-system]\nrequires = []\nbuild-backend = "{backend}"\n{PROJECT}{text}\n'}


def script(text):
    return {
        "setup.py": f"#!/usr/bin/env python\nimport os\nfrom pathlib import Path\nfrom setuptools import *\n{text}\n"
    }


def config(text):
    return {"pyproject.toml": "", "setup.cfg": text}


def source(text, call=EXTENSION):
    return script(call) | {"c/a.c": text}


def faults(files, **options):
    result = check(make_sdist(Path("dist"), MODULE | files), "--select", "incomplete-sdist", **options)
    return result.exit, result.values("incomplete-sdist")


@pytest.mark.parametrize(
    ("files", "value"),
    [
        ({"pyproject.toml": "[project\n"}, "pyproject.toml"),
        ({"pyproject.toml": "\ufeff" + PROJECT}, "pyproject.toml"),
        ({"pyproject.toml": "project = 1"}, "project"),
        ({"pyproject.toml": "[build-system]"}, "build-system.requires"),
        (project('dependencies = "numpy"'), "project.dependencies"),
        (project('authors = ["Ann"]'), "project.authors"),
        (project('readme = { file = "README.md" }', "hatchling.build") | {"readme.md": "x"}, "README.md"),
        (project('license = { file = "COPYING" }', "hatchling.build"), "COPYING"),
        (project('license-files = ["LICEN[CS]E*", "NOTICE"]', "flit_core.buildapi") | {"LICENSE": "x"}, "NOTICE"),
        (project('dynamic = ["dependencies"]\n[tool.setuptools.dynamic]\ndependencies.file = ["r.txt"]'), "r.txt"),
        (project('scripts.demo = "demo.cli:main"') | {"tests/cli.py": ""}, "demo.cli"),
        (config("[metadata]\nversion = file: VERSION\n"), "VERSION"),
        (config("[options]\nscripts =\n  bin/demo\n"), "bin/demo"),
        (config("[options.entry_points]\nconsole_scripts =\n  demo = demo.cli:main\n"), "demo.cli"),
        (script("(Path(__file__).parent / 'README.md').read_text()"), "README.md"),
        (script("def main():\n    open('r.txt')\nif __name__ == '__main__':\n    main()"), "r.txt"),
        (script(HELPER + "setup(long_description=read('README.md'))"), "README.md"),
        (script("print 'demo'"), "setup.py"),
        (script("import versioneer"), "versioneer"),
        (script("from demo.gone import version"), "demo.gone"),
        (config("\ufeff[metadata]\n"), "setup.cfg"),
        ({"pyproject.toml": '[project]\nname = "demo"'}, "project.version"),
        (project('[tool.setuptools]\npackages = ["demo", "demo.gone"]'), "demo.gone"),
        (project('readme = "README.md"'), "README.md"),
        (script("setup(scripts=['bin/demo'])"), "bin/demo"),
        (script("setup(packages=['demo', 'demo.sub'])"), "demo.sub"),
        (script(EXTENSION), "c/a.c"),
        (source('#include "a.h"') | {"inc/a.h": '#ifndef A\n#define A\n#include "b.h"\n#endif\n'}, "b.h"),
        (source('#include "a.h"', "Extension('demo._c', sources=glob.glob('c/*.c'))"), "a.h"),
    ],
)
def test_a_broken_build_is_an_error(files, value):
    assert faults(files) == (1, [value])


@pytest.mark.parametrize(
    ("files", "value"),
    [
        (project('readme = "README.rst"') | {"README.md": "x"}, "README.rst"),
        (project('license = { file = "COPYING" }'), "COPYING"),
        (project('license-files = ["COPYING"]', "hatchling.build"), "COPYING"),
        (config("[metadata]\nlong_description = file: README.md\n"), "README.md"),
        (script("import subprocess\nsubprocess.run('make')\nopen('table.txt')"), "table.txt"),
        (script("Extension('demo._c', ['a.c'], optional=True)"), "a.c"),
    ],
)
def test_a_build_that_may_go_on_is_a_warning(files, value):
    assert faults(files) == (0, [value])


@pytest.mark.parametrize(
    "files",
    [
        project('readme = "./docs/../README.md"') | {"README.md": "x"},
        project('license-files = ["LICEN[CS]E*", "AUTHORS*"]') | {"LICENSE.txt": "x"},
        project('scripts.demo = "demo.cli:main"') | {"demo/cli/__init__.py": ""},
        project('scripts.demo = "demo.cli:main"') | {"src/lib.rs": "x"},
        project('scripts.demo = "click.core:main"'),
        project("", "hatchling.build") | script("open('r.txt')"),
        script("try:\n    open('r.txt')\nexcept OSError:\n    pass"),
        script("if os.path.exists('r.txt'):\n    open('r.txt')"),
        script("def release():\n    open('r.txt')"),
        script("def reqs(name):\n    return open(f'requirements-{name}.txt')\nreqs('base')")
        | {"requirements-base.txt": "x"},
        script("def meta(key):\n    return re.search(key, open('setup.py').read())\nmeta('__version__')"),
        script("import sys\nif sys.version_info < (3, 8):\n    open('r.txt')"),
        script("import versioneer") | {"versioneer.py": "x"},
        config("[metadata]\n  version = file: VERSION\n  name = demo\n") | {"VERSION": "1"},
        script("open('r.txt', 'w').close()\nopen('r.txt')"),
        script(HELPER + "read('base')") | {"requirements/base.txt": "x"},
        script("def read(name):\n    if os.path.exists(name):\n        return open(name).read()\nread('r.txt')"),
        script("setup(packages=['demo.sub'], package_dir={'demo.sub': 'lib'})"),
        script(EXTENSION) | {"c/a.pyx": "x"},
        source('#include "table.h"') | {"c/table.h.in": "x"},
        source('#include "Python.h"\n#include "numpy/x.h"\n#ifdef X\n#include "x.h"\n#endif\n/*\n#include "y.h"\n*/'),
        source('#include "zlib.h"', "Extension('demo._c', ['c/a.c'], libraries=['z'])"),
        source("") | {"examples/b.c": '#include "b.h"'},
    ],
)
def test_near_misses_are_quiet(files):
    assert faults(files) == (0, [])


def test_many_includes_of_one_name_end_in_time():
    files = source('#include "x.h"\n' * 50_000) | {f"d{number}/x.txt": "" for number in range(20_000)}
    assert faults(files, preexec_fn=capped)[0] in (1, 2)


def differences(in_sdist, in_wheel):
    make_sdist(Path("dist"), dict.fromkeys(["src/demo/__init__.py", *in_sdist], "x = 1\n"))
    make_wheel(Path("dist"), dict.fromkeys(["demo/__init__.py", *in_wheel], "x = 1\n"))
    return sorted(check("dist", "--select", "sdist-wheel-mismatch").values("sdist-wheel-mismatch"))


def test_a_wheel_is_compared_with_its_sdist_both_ways():
    in_sdist = ["src/demo/py.typed", "src/demo/schema.json", "src/demo/sub/a/b.py", "src/demo/core/moved.py"]
    found = differences(in_sdist, ["demo/core/moved.py", "demo/moved.py", "former/cli.py"])
    assert found == ["demo/moved.py", "demo/py.typed", "demo/schema.json", "demo/sub/", "former/cli.py"]


def test_generated_files_and_inputs_of_the_build_are_no_difference():
    inputs = ["fast.c", "tests/data.json", "README.md", "table.py.in", "core/__init__.py", "opt/a.py", "opt/b.c"]
    made = ["_version.py", "api_pb2.py", "table.py", "core.abi3.so", "extra.py"]
    in_sdist = [*(f"src/demo/{path}" for path in inputs), "shared/extra.py", "docs/conf.py"]
    assert differences(in_sdist, [f"demo/{path}" for path in made]) == []


def changes(rule, old, new, new_tags=(LINUX,)):
    make_wheel(Path("old"), MODULE | dict.fromkeys(old, "x"), tag=LINUX)
    for tag in new_tags:
        make_wheel(Path("new"), MODULE | dict.fromkeys(new if tag == LINUX else [], "x"), version="1.1", tag=tag)
    result = report("diff", "old", "new", "--select", rule)
    return result.exit, result.values(rule)


@pytest.mark.parametrize(
    ("new", "tags", "is_lost"),
    [
        ([], [LINUX], True),
        ([], ["py3-none-any"], True),
        (["demo/_c.cpython-312-x86_64-linux-gnu.so"], [LINUX, "py3-none-any"], False),
        (["demo/native/_c.abi3.so"], [LINUX], False),
        (["demo/_rust.abi3.so"], [LINUX], False),
    ],
)
def test_a_lost_extension_module_fails_diff(new, tags, is_lost):
    old = ["demo/_c.abi3.so", "demo/libhelper.so", "demo/tests/_t.abi3.so"]
    assert changes("lost-extension-module", old, new, tags) == ((1, old[:1]) if is_lost else (0, []))


def test_a_module_that_goes_with_its_source_was_removed_on_purpose():
    old = ["demo/a.abi3.so", "demo/b.abi3.so", "demo/b.py", "demo/c.abi3.so", "demo/c.pyi"]
    assert changes("lost-extension-module", old, ["demo/a.abi3.so", "demo/c.pyi"]) == (1, ["demo/c.abi3.so"])


def test_a_lost_folder_warns_unless_it_was_replaced():
    old = ["demo/sub/a.py", "demo/templates/x/a.html", "demo/util/b.py", "demo/v1/c.json", "demo/_vendor/d/e.py"]
    assert changes("lost-folder", old, ["demo/util.py", "demo/v2/d.json"]) == (0, ["demo/sub/", "demo/templates/"])


def test_the_first_snapshots_hold_what_these_rules_need():
    stored = (FIXTURES / "stored/format-1.snapshot.base64").read_bytes()
    Path("old.snapshot").write_bytes(subprocess.run(["base64", "-d"], input=stored, capture_output=True).stdout)
    new = make_wheel(Path("new"), version="1.1", tag="cp311-cp311-manylinux_2_28_x86_64")
    result = report("diff", "old.snapshot", new, "--select", "lost-*")
    assert (result.exit, result.status("lost-extension-module"), result.status("lost-folder")) == (
        0,
        "passed",
        "passed",
    )


def test_an_sdist_and_a_wheel_are_compared_from_their_own_snapshots():
    check(make_sdist(Path("one"), MODULE | {"demo/schema.json": "{}"}), "--snapshot", "sdist.snapshot")
    check(make_wheel(Path("two")), "--snapshot", "wheel.snapshot")
    assert check("sdist.snapshot", "wheel.snapshot").values("sdist-wheel-mismatch") == ["demo/schema.json"]
    assert check("wheel.snapshot").status("sdist-wheel-mismatch") == "not-applicable"
