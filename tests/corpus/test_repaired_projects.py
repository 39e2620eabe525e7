"""Real projects are built from their sdists against the system's libraries, repaired, and run without those.

On Debian it takes gcc, libyaml-dev, libffi-dev and libpq-dev.
"""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from support.program import check
from support.repairs import install, members, repair
from support.toolchain import tool

PROJECTS = {
    "PyYAML==6.0.2": ("yaml.h", "libyaml", "import yaml; assert yaml.load('a: [1]', yaml.CLoader) == {'a': [1]}"),
    "cffi==1.17.1": (
        "ffi.h",
        "libffi",
        "import _cffi_backend as c; i = c.new_primitive_type('int'); f = c.new_function_type((i,), i)\n"
        "assert c.callback(f, lambda n: n + 1)(2) == 3",
    ),
    "psycopg2==2.9.10": (
        "postgresql/libpq-fe.h",
        "libpq",
        "from psycopg2.extensions import parse_dsn; assert parse_dsn('postgresql:///db') == {'dbname': 'db'}",
    ),
}


@pytest.mark.parametrize("requirement", PROJECTS)
def test_a_repaired_project_works_without_the_systems_libraries(requirement, request):
    header, library, code = PROJECTS[requirement]
    if request.config.getoption("corpus") != "all":
        pytest.skip("it is not in the small corpus")
    source = f"#include <{header}>"
    if (
        not shutil.which("gcc")
        or subprocess.run(["gcc", "-E", "-"], input=source, text=True, capture_output=True).returncode
    ):
        pytest.skip(f"there is no gcc, or no {header}")
    # Python's own flags would lead the linker to the libraries of its environment.
    flags = {"CC": "gcc", "CFLAGS": "-O0", "LDSHARED": "gcc -shared", "PYYAML_FORCE_LIBYAML": "1"}
    pip = [sys.executable, "-m", "pip", "wheel", "--no-deps", "--no-cache-dir", "--wheel-dir=dist"]
    tool(*pip, f"--no-binary={requirement.partition('==')[0]}", requirement, env=os.environ | flags)
    (built,) = Path("dist").iterdir()
    wheel = repair(built)
    assert "manylinux" in wheel.name and check(wheel).exit == 0
    assert any(f"/licenses/bundled/{library}" in name for name in members(wheel))
    site = install("prefix", wheel).absolute()
    bundled = {path.name.partition(".")[0].rpartition("-")[0] for path in site.glob("*.libs/*")}
    assert any(name.startswith(library) for name in bundled)
    tool("strip", *site.rglob("*.so*"))
    # The process lists every file that it has loaded, so no bundled library can come from elsewhere unseen.
    maps = tool(sys.executable, "-Sc", f"{code}\nprint(open('/proc/self/maps').read())", env={"PYTHONPATH": str(site)})
    loaded = {Path(line.split()[-1]) for line in maps.splitlines() if ".so" in line}
    assert set(site.glob("*.libs/*")) <= loaded
    from_system = [path for path in loaded if not path.is_relative_to(sys.prefix)]
    assert not [path for path in from_system if path.name.partition(".")[0] in bundled]
