"""The rules about imports. Where one Python is enough to tell, each verdict is held to a real import."""

import subprocess
import sys
import zipfile

import pytest
from support.packages import make_conda, make_sdist, make_wheel
from support.program import capped, check, inspect, run

INIT = "demo/__init__.py"
RULES = "missing-module,missing-name,invalid-python,python-too-new,undeclared-import,missing-data-file"
THIS_PYTHON = f"=={sys.version_info.major}.{sys.version_info.minor}.*"
CLOSED_GETATTR = """def __getattr__(name):
    if name == "b": return 1
    if name in {"a", "c"}: return 2
    raise AttributeError(name)
"""

# Each is the files of a package. Whether it imports is left to Python.
PACKAGES = {
    "submodule": {INIT: "from .a import x", "demo/a.py": "x = 1"},
    "plain folder": {INIT: "from .data import a", "demo/data/a.py": ""},
    "lost __init__": {INIT: "from .sub import x", "demo/sub/a.py": ""},
    "module as package": {INIT: "import demo.a.b", "demo/a.py": ""},
    "package before module": {INIT: "from .a import x", "demo/a.py": "x = 1", "demo/a/__init__.py": ""},
    "above the top": {INIT: "from .. import a"},
    "star": {INIT: "from .a import *\nfrom demo import x", "demo/a.py": "x = 1"},
    "star skips private": {INIT: "from .a import _x", "demo/a.py": "from .b import *", "demo/b.py": "_x = 1"},
    "star obeys __all__": {INIT: "from .a import *\ny", "demo/a.py": "__all__ = ['x']\nx = y = 1"},
    "__all__ grows": {INIT: "from .a import *\ny", "demo/a.py": "__all__ = ['x']\n__all__.append('y')\nx = y = 1"},
    "__all__ loads": {INIT: "from .a import *", "demo/a/__init__.py": "__all__ = ['b']", "demo/a/b.py": "import gone"},
    "annotation alone": {INIT: "from .a import x", "demo/a.py": "x: int"},
    "typing only": {INIT: "from .a import T", "demo/a.py": "import typing\nif typing.TYPE_CHECKING: T = 1"},
    "globals": {INIT: "from .a import x", "demo/a.py": "globals()['x'] = 1"},
    "globals only read": {INIT: "from .a import x", "demo/a.py": "def f(name): return globals()[name]"},
    "set from outside": {INIT: "from . import a\na.x = 1\nfrom .a import x", "demo/a.py": ""},
    "filled by a helper": {
        INIT: "from .a import x",
        "demo/a.py": "from .b import fill\nfill()",
        "demo/b.py": "import sys\ndef fill(): sys._getframe(1).f_globals['x'] = 1",
    },
    "both attempts fail": {INIT: "try: from . import a\nexcept ImportError: from . import b"},
    "first attempt works": {INIT: "try: from . import a\nexcept ImportError: from . import b", "demo/a.py": ""},
    "wrong handler": {INIT: "try: from . import a\nexcept OSError: pass"},
    "caught further up": {INIT: "try: from . import a\nexcept ImportError: pass", "demo/a.py": "from . import b"},
    "default flag": {INIT: "try: SETUP\nexcept NameError: SETUP = False\nif not SETUP: from . import a"},
    "called on import": {INIT: "from .a import load\nload()", "demo/a.py": "def load(): from . import b"},
    "not called": {INIT: "from .a import load", "demo/a.py": "def load(): from . import b"},
    "generator": {INIT: "def load():\n    from . import b\n    yield\nload()"},
    "name in a called function": {INIT: "def load(a): return table[a]\nload(1)"},
    "__getattr__ for that name": {INIT: CLOSED_GETATTR + "from . import b, c"},
    "__getattr__ for other names": {INIT: CLOSED_GETATTR + "from . import d"},
    "iterable": {INIT: "x = [a for a in gone]"},
    "element": {INIT: "x = [gone for a in ()]"},
    "alias comes first": {INIT: "import os, sys\nsys.modules[__name__ + '.a'] = os\nimport demo.a"},
    "alias comes late": {INIT: "import os, sys\nimport demo.a\nsys.modules[__name__ + '.a'] = os"},
    "finder from a method": {
        INIT: "from .extern import core\nimport demo.extern.core",
        "demo/extern/__init__.py": "import os, sys\nclass A:\n def add(self, name): sys.modules[name] = os\n"
        "A().add(__name__ + '.core')",
    },
    "longer __path__": {INIT: "__path__.append(__path__[0] + '/b')\nfrom . import a", "demo/b/a.py": ""},
    "longer sys.path": {INIT: "import sys\nsys.path.append(__path__[0] + '/b')\nimport a", "demo/b/a.py": ""},
    "by name": {INIT: "from importlib import import_module\nimport_module('.a', __name__)"},
    "resource": {INIT: "from importlib.resources import files\n(files('demo') / 'a.txt').read_text()"},
    "above the package": {INIT: "import os\nopen(os.path.join(os.path.dirname(__file__), '..', 'README'))"},
    "written first": {
        INIT: "from pathlib import Path\np = Path(__file__).with_name('a')\np.write_text('')\np.read_text()"
    },
    "imported for typing, and evaluated": {
        INIT: "from typing import TYPE_CHECKING\nif TYPE_CHECKING: from os import PathLike\nclass A(PathLike): pass"
    },
    "imported for typing, and quoted": {
        INIT: "from typing import TYPE_CHECKING\nif TYPE_CHECKING: from os import PathLike\n"
        "def f(a: 'PathLike'): b: PathLike"
    },
    "class in its own annotation": {INIT: "class A:\n    def f(self) -> A: pass"},
    "class in its own method": {INIT: "class A:\n    def f(self) -> 'A': return A()\n    g = lambda: A"},
    "class before its base": {INIT: "class A(B): pass\nclass B: pass"},
    "class named like a builtin": {INIT: "class TimeoutError(TimeoutError): pass"},
    "builtins filled": {INIT: "import builtins\nsetattr(builtins, 'tr', str)\ntr('a')"},
    "touched first": {INIT: "from pathlib import Path\np = Path(__file__).with_name('a')\np.touch()\nopen(p)"},
    "logger": {INIT: "import logging\nlogging.getLogger(__name__)\nfrom .a import x"},
    "removed from every claimed Python": {INIT: "import formatter"},
    "UTF-16": {INIT: "x = 1".encode("utf-16")},
}


def errors(report):
    findings = [finding for outcome in report.json["outcomes"] for finding in outcome["findings"]]
    return [value["value"] for finding in findings for value in finding["values"] if value["severity"] == "error"]


@pytest.mark.parametrize("name", PACKAGES)
def test_a_wheel_is_refused_if_and_only_if_its_import_fails(tmp_path, name):
    wheel = make_wheel(tmp_path, PACKAGES[name], requires_python=THIS_PYTHON)
    zipfile.ZipFile(wheel).extractall("site")
    real = subprocess.run([sys.executable, "-S", "-c", "import demo"], cwd="site", capture_output=True, text=True)
    report = check(wheel, "--select", RULES)
    assert report.exit == real.returncode, (errors(report), real.stderr)


def test_a_finding_shows_its_chain_and_its_pythons(tmp_path):
    files = {INIT: "\nfrom . import a", "demo/a.py": "import sys\nif sys.platform == 'win32':\n    import tomllib"}
    printed = run("check", make_wheel(tmp_path, files)).stdout
    assert "in demo/a.py:3\n    | import tomllib\n" in printed
    assert "tomllib needs Python 3.11; this fails on Python 3.9 to 3.10 on Windows" in printed
    assert "reached by import demo" in printed
    assert "demo/__init__.py:2 runs demo.a" in printed


def test_a_command_reaches_its_function_and_what_that_imports(tmp_path):
    files = {
        INIT: "",
        "demo/cli.py": "def main():\n    from . import gone\n\ndef other():\n    from . import lost",
        "demo-1.0.dist-info/entry_points.txt": "[console_scripts]\na = demo.cli:main\nb = demo.cli:mian\n",
    }
    report = check(make_wheel(tmp_path, files))
    assert sorted(errors(report)) == ["b", "demo.gone"]
    assert sorted(report.values("missing-module")) == ["demo.gone", "demo.lost"]


def test_a_command_for_another_system_is_a_warning(tmp_path):
    files = {
        INIT: "import sys\nif sys.platform == 'win32': api = 1",
        "demo/cli.py": "from demo import api\ndef main(): pass",
        "demo-1.0.dist-info/entry_points.txt": "[console_scripts]\na = demo.cli:main\n",
    }
    report = check(make_wheel(tmp_path, files, tag="py3-none-manylinux2014_x86_64"))
    assert (report.exit, report.values("missing-name")) == (0, ["demo.api"])


def test_with_the_requirements_at_hand_an_undeclared_import_is_certain(tmp_path):
    wheel = make_wheel(tmp_path, {INIT: "import odd_name, indirect, other"}, requires=["dep"])
    dep = make_wheel(tmp_path / "a", {"odd_name.py": ""}, name="dep", requires=["deeper"])
    deeper = make_wheel(tmp_path / "a", {"indirect.py": ""}, name="deeper")
    alone = check(wheel)
    assert (alone.exit, sorted(alone.values("undeclared-import"))) == (0, ["indirect", "odd_name", "other"])
    partly = check(wheel, "--with", dep)
    assert (partly.exit, sorted(partly.values("undeclared-import"))) == (0, ["indirect", "other"])
    assert errors(check(wheel, "--with", dep, "--with", deeper, "--select", RULES)) == ["other"]


def test_other_projects_may_add_to_a_namespace_package(tmp_path):
    files = {"space/demo/__init__.py": "import space.core\nfrom . import gone"}
    assert errors(check(make_wheel(tmp_path, files, requires=["space-core"]), "--select", RULES)) == ["space.demo.gone"]


def test_an_sdist_may_lack_what_its_build_makes(tmp_path):
    files = {"src/demo/__init__.py": "from . import _version, fast, gone", "src/demo/fast.py.in": ""}
    assert errors(check(make_sdist(tmp_path, files), "--select", RULES)) == ["demo.gone"]
    scripted = check(make_sdist(tmp_path / "a", files | {"setup.py": ""}), "--select", RULES)
    assert (scripted.exit, scripted.values("missing-module")) == (0, ["demo.gone"])


def test_a_conda_package_is_held_to_its_bound_on_python(tmp_path):
    files = {"site-packages/demo/__init__.py": "import tomllib"}
    for bound, found in ("python >=3.10", ["tomllib"]), ("python >=3.11", []):
        package = make_conda(tmp_path, files, subdir="noarch", noarch="python", depends=[bound])
        assert errors(check(package, "--select", RULES)) == found


def test_an_environment_is_judged_for_its_own_python(tmp_path):
    (tmp_path / "env").mkdir()
    (tmp_path / "env/pyvenv.cfg").write_text("home = /usr/bin\n")
    wheel = make_wheel(
        tmp_path, {INIT: "import tomllib, elsewhere\nfrom . import gone\nfrom typing import Concatenate"}
    )
    zipfile.ZipFile(wheel).extractall("env/lib/python3.10/site-packages")
    report = check("env", "--select", RULES)
    assert sorted(errors(report)) == ["demo.gone", "tomllib"]
    assert report.values("undeclared-import") == ["elsewhere"]


def test_a_rule_can_forbid_what_an_import_loads(tmp_path):
    files = {
        INIT: "from . import a\ndef f(): import late",
        "demo/a.py": "import os.path\ntry: import heavy\nexcept ImportError: pass",
        "demo/unused.py": "import other",
    }
    wheel = make_wheel(tmp_path, files)
    loaded = {(one["value"], one["importer"], one["certain"]) for one in inspect(wheel, "loaded-module")}
    certain = {("demo.a", "demo", "true"), ("os", "demo.a", "true"), ("os.path", "demo.a", "true")}
    assert loaded == certain | {("heavy", "demo.a", "false")}
    origins = {one["value"]: one["origin"] for one in inspect(wheel, "loaded-module")}
    assert origins == {"demo.a": "own", "os": "standard", "os.path": "standard", "heavy": "other"}
    rule = '[rule.light]\nfact = "loaded-module"\nwhere = { top = "demo" }\nforbid = ["heavy", "late"]\n'
    (tmp_path / "wheelgate.toml").write_text(rule)
    assert check(wheel).values("light") == ["heavy"]


def test_long_chains_and_cycles_end(tmp_path):
    count = 3000
    files = {f"demo/m{n}.py": f"from .m{(n + 1) % count} import *\nfrom .m{n + 1} import x\nx()" for n in range(count)}
    report = check(make_wheel(tmp_path, files | {INIT: "from . import m1"}), preexec_fn=capped)
    assert report.values("missing-module") == [f"demo.m{count}"]


@pytest.mark.parametrize(("other", "found"), [("packaging.version", ["packaging"]), ("numpy", [])])
def test_an_integration_may_not_count_on_what_test_tools_bring(tmp_path, other, found):
    files = {INIT: "", "demo/utils/__init__.py": "", "demo/utils/board/__init__.py": f"import board\nimport {other}"}
    assert check(make_wheel(tmp_path, files, requires=["filelock"])).values("undeclared-import") == found
