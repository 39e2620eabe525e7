"""`uninstallable-dependency`, with pip as the judge of what can be installed."""

import pytest
from support.packages import core_metadata, make_sdist, make_wheel
from support.servers import pip_downloads, release

RULE = "uninstallable-dependency"
LINUX = "cp312-cp312-manylinux_2_17_x86_64"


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
    "invalid requirement": ("dep", [{"requires": ['other>=1.*; extra == "x"']}], False),
    "variant only": ("dep", [{"tag": "py3-none-any", "variant": "cuda"}], False),
    "dead tag": ("dep", [{"tag": "cp3-abi3-manylinux2014_x86_64"}], False),
    "dead platform": ("dep", [{"tag": "py3-none-manylinux_2_4_x86_64"}], False),
    "other version inside": ("dep", [{"files": {"dep-1.0.dist-info/METADATA": core_metadata("dep", "1.1")}}], False),
    "other name inside": ("dep", [{"files": {"dep-1.0.dist-info/METADATA": core_metadata("ped")}}], False),
    "some patch releases": ("dep", [{"requires": ['absent; python_full_version < "3.12.29"']}], False),
    "no patch release": ("dep", [{"requires": ['absent; python_full_version < "3.11.3"']}], True),
}


def publish_case(site, requirement, wheels):
    site.publish(make_wheel(site.files, tag=LINUX, requires=[requirement]))
    for wheel in map(dict, wheels):
        entry, variant = wheel.pop("entry", {}), wheel.pop("variant", None)
        file = make_wheel(site.files, name="dep", **wheel)
        site.publish(file.rename(file.with_stem(f"{file.stem}-{variant}")) if variant else file, **entry)


@pytest.mark.parametrize("case", CASES)
def test_requirement(site, audit, case):
    requirement, wheels, installs = CASES[case]
    publish_case(site, requirement, wheels)
    result = audit()
    assert (result.exit, result.values(RULE)) == ((0, []) if installs else (1, [requirement]))


def test_pip_agrees_with_the_cases(nginx, other_site):
    options = ["--only-binary=:all:", "--python-version=3.12"]
    options += ["--platform=manylinux_2_17_x86_64", "--platform=manylinux2014_x86_64"]
    runs = []
    for number, (requirement, wheels, _) in enumerate(CASES.values()):
        publish_case(own := other_site(), requirement, wheels)
        runs.append([*options, "-i", nginx.url(own), "-d", str(number), "demo"])
    assert dict(zip(CASES, pip_downloads(runs), strict=True)) == {name: case[-1] for name, case in CASES.items()}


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


def test_a_target_judges_the_tags_without_fetching_the_wheels(nginx, site, publish, audit):
    publish("demo", tag="cp312-cp312-musllinux_1_2_x86_64", requires=["dep"])
    publish("dep", tag="cp312-cp312-musllinux_1_1_x86_64")
    assert audit("--target", "alpine-3.22").status(RULE) == "passed"
    publish("demo", tag="cp312-cp312-manylinux_2_34_x86_64", requires=["dep"])
    site.publish(make_sdist(site.files, requires=["dep"]))
    words = ["demo", "--index-url", nginx.url(site), "--target"]
    assert release(*words, "rhel-8").values("uninstallable-on-target") == ["rhel-8"]
    assert release(*words, "alpine-3.22").exit == 0


@pytest.mark.parametrize(
    "claim",
    [
        {"requires_python": ">=3.40", "requires": ["dep"]},
        {"tag": "cp340-abi3-manylinux2014_x86_64", "requires": ["dep"]},
        {"fields": ["Classifier: Programming Language :: Python :: 3.40"], "requires": ["dep"]},
        {"requires": ['dep; python_version > "3.39"']},
    ],
)
def test_a_python_that_is_later_than_the_table(publish, audit, claim):
    publish("demo", **claim)
    publish("dep", requires_python=">=3.9,<3.40")
    assert audit().exit == 1
    publish("dep", "2.0")
    assert audit().status(RULE) == "passed"


def test_requirements_for_different_patch_releases_are_not_joined(publish, audit):
    sides = ['dep<2; python_full_version < "3.12.3"', 'dep>=2; python_full_version >= "3.12.3"']
    publish("demo", tag=LINUX, requires=sides)
    publish("dep", "2.0")
    assert audit().values(RULE) == ["dep<2"]
    publish("dep", "1.0")
    assert audit().status(RULE) == "passed"


def test_dependencies_may_be_on_an_extra_index(nginx, site, publish, audit):
    publish("demo", requires=["dep"])
    extra = type(site)(site.root.with_name(site.root.name + "-extra"))
    extra.publish(make_wheel(extra.files, name="dep"))
    assert (audit().exit, audit("--extra-index-url", nginx.url(extra, "json")).exit) == (1, 0)
