"""`uninstallable-dependency`, with pip as the judge of what can be installed."""

import subprocess
import sys

import pytest
from support.packages import make_sdist, make_wheel
from support.servers import release, sealed

RULE = "uninstallable-dependency"
LINUX = "cp312-cp312-manylinux_2_17_x86_64"


@pytest.fixture
def publish(site):
    def publish(name, version="1.0", tag="py3-none-any", entry=None, **fields):
        return site.publish(make_wheel(site.files, name=name, version=version, tag=tag, **fields), **(entry or {}))

    return publish


@pytest.fixture
def audit(nginx, site):
    return lambda *words, name="demo": release(name, "--index-url", nginx.url(site), "--select", RULE, *words)


# What demo requires; the dependency's wheels; whether it installs for CPython 3.12 on Linux.
CASES = {
    "unpublished pin": ("dep==2.2.0", [{"version": "2.1.0"}], False),
    "other Python": ("dep", [{"tag": "cp311-cp311-manylinux_2_17_x86_64"}], False),
    "free-threaded only": ("dep", [{"tag": "cp312-cp312t-manylinux_2_17_x86_64"}], False),
    "other machine": ("dep", [{"tag": "cp312-cp312-manylinux_2_17_aarch64"}], False),
    "other libc": ("dep", [{"tag": "cp312-cp312-musllinux_1_2_x86_64"}], False),
    "older abi3": ("dep", [{"tag": "cp38-abi3-manylinux2014_x86_64"}], True),
    "newer abi3": ("dep", [{"tag": "cp313-abi3-manylinux2014_x86_64"}], False),
    "needs newer Python": ("dep", [{"requires_python": ">=3.13"}], False),
    "only its metadata says so": ("dep", [{"requires_python": ">=3.13", "entry": {"requires_python": None}}], False),
    "yanked": ("dep", [{"entry": {"yanked": True}}], False),
    "yanked and pinned": ("dep==1.0", [{"entry": {"yanked": True}}], True),
    "pre-release only": ("dep", [{"version": "1.0rc1"}], True),
    "local version": ("dep==1.0", [{"version": "1.0+cpu"}], True),
    "transitive": ("dep", [{"requires": ["absent"], "entry": {"with_metadata": True}}], False),
    "through an extra": ("dep[x]", [{"requires": ['absent; extra == "x"'], "fields": ["Provides-Extra: x"]}], False),
    "extra not asked for": ("dep", [{"requires": ['absent; extra == "x"'], "fields": ["Provides-Extra: x"]}], True),
    "older version will do": ("dep", [{}, *({"version": f"2.{n}", "requires": ["absent"]} for n in range(5))], True),
    "cycle": ("dep", [{"requires": ["demo"]}], True),
}


@pytest.mark.parametrize("case", CASES)
def test_requirement(publish, audit, case):
    requirement, wheels, installs = CASES[case]
    publish("demo", tag=LINUX, requires=[requirement])
    for wheel in wheels:
        publish("dep", **wheel)
    result = audit()
    assert (result.exit, result.values(RULE)) == ((0, []) if installs else (1, [requirement]))


PIP = """
import sys
from pip._internal.cli.main import main
options = "--isolated -qqq --no-cache-dir --disable-pip-version-check --only-binary=:all: --python-version=3.12".split()
print([main(["download", *options, "--platform=manylinux_2_17_x86_64", "--platform=manylinux2014_x86_64", "-i", url,
             "-d", str(number), "demo"]) == 0 for number, url in enumerate(sys.argv[1:])])
"""


def test_pip_agrees_with_the_cases(nginx, site):
    urls = []
    for number, (requirement, wheels, _) in enumerate(CASES.values()):
        own = type(site)(site.root.with_name(f"{site.root.name}-{number}"))
        own.publish(make_wheel(own.files, tag=LINUX, requires=[requirement]))
        for wheel in map(dict, wheels):
            entry = wheel.pop("entry", {})
            own.publish(make_wheel(own.files, name="dep", **wheel), **entry)
        urls.append(nginx.url(own))
    done = subprocess.run([sys.executable, "-c", PIP, *urls], env=sealed(), capture_output=True, text=True)
    assert done.stdout.strip() == str([installs for *_, installs in CASES.values()]), done.stderr


def test_only_what_is_required_is_fetched(nginx, site, publish, audit):
    publish("demo", tag=LINUX, requires=["dep", 'other; os_name == "nt"', 'tests; extra == "test"'])
    for version in ("1.0", "2.0"):
        publish("dep", version, entry={"with_metadata": True})
    assert audit().status(RULE) == "passed"
    fetched = {path for path in nginx.sent(site) if "demo" not in path}
    assert fetched == {"simple/dep/index.html", "files/dep-2.0-py3-none-any.whl.metadata"}
    assert audit(name="demo[test]").values(RULE) == ["tests"]


def test_each_claimed_platform_and_python_is_tried(site, publish, audit):
    for python in ("cp311", "cp312"):
        publish("demo", tag=f"{python}-{python}-macosx_11_0_universal2", requires=["middle"])
    publish("middle", requires=["dep>=1"])
    publish("dep", tag="cp39-abi3-macosx_10_9_x86_64")
    (finding,) = audit().findings(RULE)
    assert finding["detail"].startswith("middle 1.0 requires dep>=1: no matching wheel is for this platform")
    assert finding["notes"] == ["on macos aarch64 with Python 3.11, 3.12"]
    site.publish(make_sdist(site.files, name="dep"))
    assert audit().status(RULE) == "passed"


def test_a_pure_wheel_promises_its_floor_but_not_the_newest_python(publish, audit):
    publish("demo", requires=["dep"], requires_python=">=3.10")
    publish("dep", requires_python=">=3.10,<3.12")
    assert audit().status(RULE) == "passed"
    publish("demo", requires=["dep"], requires_python=">=3.9")
    assert audit().exit == 1
    publish(
        "demo",
        requires=["dep"],
        requires_python=">=3.10",
        fields=["Classifier: Programming Language :: Python :: 3.13"],
    )
    assert audit().exit == 1


def test_a_target_has_its_own_pip_and_glibc(publish, audit):
    for python in ("cp38", "cp310"):
        publish("demo", tag=f"{python}-{python}-manylinux2014_x86_64", requires=["dep"], requires_python=">=3.8")
    publish("dep", tag="py3-none-manylinux_2_28_x86_64", requires_python=None)
    assert audit().exit == audit("--target", "ubuntu-22.04").exit == audit("--target", "rhel-8").exit == 0
    (finding,) = audit("--target", "ubuntu-20.04").findings(RULE)
    assert (finding["value"], finding["detail"]) == ("dep", "pip 20.0.2 does not know the tag manylinux_2_28_x86_64")
    assert "needs more than glibc 2.27" in audit("--target", "ubuntu-18.04").findings(RULE)[0]["detail"]
    assert audit("--target", "alpine-3.22").values(RULE) == ["demo"]


def test_dependencies_may_be_on_an_extra_index(nginx, site, publish, audit):
    publish("demo", requires=["dep"])
    extra = type(site)(site.root.with_name(site.root.name + "-extra"))
    extra.publish(make_wheel(extra.files, name="dep"))
    assert (audit().exit, audit("--extra-index-url", nginx.url(extra, "json")).exit) == (1, 0)
