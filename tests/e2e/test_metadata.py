"""The Metadata rules and undeclared-import, on packages that are healthy but for one thing."""

import json

import pytest
from packaging.metadata import Metadata
from support.packages import MODULE, core_metadata, make_conda, make_sdist, make_wheel
from support.program import check, inspect

INFO = "demo-1.0.dist-info"
RULES = "invalid-*,wheel-tag-mismatch,missing-requires-python"
NOARCH = {"subdir": "noarch", "noarch": "python", "depends": ["python >=3.10"]}
SITE = {"site-packages/demo/__init__.py": "def main(): pass"}


def found(path, rule):
    """The exit status under `rule` alone, and its values."""
    report = check(path, "--select", rule)
    return report.exit, report.values(rule)


def test_healthy_packages_pass(tmp_path):
    make_wheel(tmp_path / "dist", name="My-Demo", tag="py2.py3-none-any", requires=["a (>=1)"])
    make_sdist(tmp_path / "dist")
    make_conda(tmp_path / "dist", SITE, **NOARCH)
    report = check(tmp_path / "dist", "--select", RULES)
    assert (report.exit, report.failed) == (0, set())


def test_metadata_saved_on_windows_reads_the_same(tmp_path):
    text = core_metadata(requires=["a>=1"], fields=["License: one", "        two", "", "Body"]).replace("\n", "\r\n")
    wheel = make_wheel(tmp_path, MODULE | {f"{INFO}/METADATA": text})
    assert check(wheel, "--select", RULES).failed == set()
    assert [value["value"] for value in inspect(wheel, "requirement")] == ["a>=1"]


@pytest.mark.parametrize("file", ["METADATA", "WHEEL"])
@pytest.mark.parametrize("content", [None, "", b"\0\1\2", "Name: demo".encode("utf-16")])
def test_a_wheel_without_its_metadata_fails(tmp_path, file, content):
    assert found(make_wheel(tmp_path, after={f"{INFO}/{file}": content}), "invalid-metadata")[0] == 1


@pytest.mark.parametrize("content", [None, "", "{", "[]", "{}"])
def test_a_conda_package_without_its_index_fails(tmp_path, content):
    assert found(make_conda(tmp_path, SITE, after={"info/index.json": content}), "invalid-metadata")[0] == 1


@pytest.mark.parametrize(
    ("files", "value"),
    [
        ({"other-1.0.dist-info/METADATA": ""}, "dist-info"),
        ({"demo-1.0.data/lib/a.txt": ""}, "data-folder"),
        ({f"{INFO}/WHEEL": "Wheel-Version: 2.0\nRoot-Is-Purelib: true\n"}, "Wheel-Version"),
        ({f"{INFO}/METADATA": core_metadata(requires_python=">=3.12,<3.9")}, "Requires-Python"),
        ({f"{INFO}/METADATA": core_metadata(fields=["", "x", "Platform: any", "Requires-Dist: a"])}, "Requires-Dist"),
    ],
)
def test_what_stops_an_install_is_an_error(tmp_path, files, value):
    assert found(make_wheel(tmp_path, MODULE | files), "invalid-metadata") == (1, [value])


@pytest.mark.parametrize(
    "field",
    [
        "Summary: one\n two",
        "Summary: one\nSummary: two",
        "Colour: blue",
        "Dynamic: version",
        "Dynamic: Requires-Dist",
        "Description-Content-Type: text/html",
        "Description-Content-Type: text/markdown; charset=UTF-8; variant=GFM",
        "Provides-Extra: a b",
        "Import-Name: demo",
        "License-File: ../LICENSE",
        "License-Expression: (MIT OR apache-2.0) AND GPL-2.0-or-later WITH Classpath-exception-2.0 AND LicenseRef-x",
        "License-Expression: BSD",
        "License-Expression: MIT AND",
        "License-Expression: (MIT",
        "License-Expression: MIT WITH MIT",
        "Requires-External: C\nRequires-External: libpng",
    ],
)
def test_warns_of_the_fields_that_packaging_refuses(tmp_path, field):
    try:
        Metadata.from_email(core_metadata(fields=[field]))
        expected = []
    except ExceptionGroup:
        expected = [field.partition(":")[0]]
    assert found(make_wheel(tmp_path, fields=[field]), "invalid-metadata") == (0, expected)


@pytest.mark.parametrize(
    ("key", "value"), [("build_number", "1"), ("build", "a b"), ("depends", "zlib"), ("name", "A")]
)
def test_index_keys_are_checked(tmp_path, key, value):
    assert found(make_conda(tmp_path, SITE, **{key: value}), "invalid-metadata") == (1, [key])


def test_renamed_files_fail(tmp_path):
    wheel = make_wheel(tmp_path, tag="py3-none-win32")
    assert found(wheel.rename("demo-1.0-py3-none-macosx_11_0_arm64.whl"), "wheel-tag-mismatch")[0] == 1
    assert found(make_wheel(tmp_path).rename("demo-1.0-py3-none-any (1).whl"), "invalid-filename")[0] == 1
    assert found(make_sdist(tmp_path).rename("demo-1.1.tar.gz"), "invalid-filename") == (1, ["version"])


def test_a_renamed_conda_tarball_still_installs(tmp_path):
    assert found(make_conda(tmp_path, SITE, ".tar.bz2").rename("a-1.0-0.tar.bz2"), "invalid-filename") == (0, ["name"])


@pytest.mark.parametrize(
    ("tag", "bound", "expected"),
    [
        ("cp311-cp311-win_amd64", "<=3.11", (1, ["Requires-Python"])),
        ("py3-none-any", "==3.11", (1, ["Requires-Python"])),
        ("py3-none-any", ">=3.9,<=3.11", (0, ["Requires-Python"])),
        ("cp310-cp310-win_amd64", "<=3.11", (0, [])),
        ("cp311-cp311-win_amd64", "==3.11.*", (0, [])),
    ],
)
def test_a_bound_that_admits_only_the_first_release(tmp_path, tag, bound, expected):
    assert found(make_wheel(tmp_path, tag=tag, requires_python=bound), "invalid-metadata") == expected


@pytest.mark.parametrize(
    ("named", "listed", "status"),
    [
        ("py2.py3-none-any", "py3-none-any", 0),
        ("py3-none-any", "cp312-cp312-linux_x86_64", 1),
        ("cp39-abi3-win_amd64", "cp39-cp39-win_amd64", 1),
        ("cp312-cp312-win_amd64", "cp39-abi3-win_amd64", 0),
        ("py3-none-manylinux_2_28_x86_64", "py3-none-manylinux_2_17_x86_64", 0),
        ("py3-none-manylinux_2_17_x86_64", "py3-none-manylinux_2_28_x86_64", 1),
        ("py3-none-macosx_11_0_arm64", "py3-none-macosx_10_9_universal2", 0),
        ("py3-none-macosx_10_9_universal2", "py3-none-macosx_10_9_x86_64", 1),
    ],
)
def test_the_tags_in_wheel_must_cover_those_of_the_file_name(tmp_path, named, listed, status):
    wheel = make_wheel(tmp_path, tag=listed).rename(f"demo-1.0-{named}.whl")
    report = check(wheel, "--select", "wheel-tag-mismatch")
    assert (report.exit, report.failed) == (status, {"wheel-tag-mismatch"})


def test_a_blank_line_hides_the_tags(tmp_path):
    text = "Wheel-Version: 1.0\r\nRoot-Is-Purelib: true\r\n\r\nTag: py3-none-any\r\n"
    assert found(make_wheel(tmp_path, MODULE | {f"{INFO}/WHEEL": text}), "wheel-tag-mismatch") == (1, ["no-tags"])


def test_requirements_and_pins_have_one_spelling(tmp_path):
    wheel = make_wheel(tmp_path, requires=["A_b (==2.19.3) ; os.name=='nt' and extra=='X_y'", "c==1.*"])
    marker = 'os_name == "nt" and extra == "x-y"'
    assert [one["value"] for one in inspect(wheel, "requirement")] == [f"a-b==2.19.3; {marker}", "c==1.*"]
    (pin,) = inspect(wheel, "pin")
    assert (pin["value"], pin["name"], pin["marker"], pin["extra"]) == ("2.19.3", "a-b", marker, "x-y")
    conda = make_conda(tmp_path, SITE, depends=["a 1.8 py_0", "b=1.8", "c=2.0=h1", "d >=1,<2"])
    assert [(pin["name"], pin["value"]) for pin in inspect(conda, "pin")] == [("a", "1.8"), ("c", "2.0")]


@pytest.mark.parametrize(
    ("text", "requires", "expected"),
    [
        ("[console_scripts]\r\n# a comment\r\na=demo:main\r\n", [], (0, [])),
        ("[console_scripts]\na = src.demo:main", [], (1, ["a"])),
        ("[console_scripts]\na = other.cli:main", ["other"], (0, [])),
        ("[console_scripts]\na = http.server:test", [], (0, [])),
        ("[console_scripts]\na = demo.cli:main", ["other"], (1, ["a"])),
        ("[console_scripts]\na = demo.cli:main", ["demo-core"], (0, ["a"])),
        ("[console_scripts]\n../a = demo:main", [], (1, ["../a"])),
        ("\ufeff[console_scripts]\na = demo:main", [], (1, ["entry_points.txt"])),
        ("[plugins]\na = demo.gone", [], (0, ["a"])),
        ("[plugins]\na = demo.themes\nb = space\nc = space.inner\nd = space:inner", [], (0, [])),
        ("[plugins]\ndemo:main", [], (1, ["demo:main"])),
    ],
)
def test_entry_points(tmp_path, text, requires, expected):
    files = {"demo/__init__.py": "def main(): pass", "demo/themes/a.css": "", "space/inner/a.py": ""}
    wheel = make_wheel(tmp_path, files | {f"{INFO}/entry_points.txt": text}, requires=requires)
    assert found(wheel, "invalid-entry-point") == expected


def test_entry_points_of_conda_packages_and_sdists(tmp_path):
    link = json.dumps({"noarch": {"type": "python", "entry_points": ["a = demo:main", "b = demo.cli:main"]}})
    assert found(make_conda(tmp_path, SITE, after={"info/link.json": link}, **NOARCH), "invalid-entry-point") == (
        1,
        ["b"],
    )
    sdist = make_sdist(tmp_path, {"src/demo.egg-info/entry_points.txt": "[gui_scripts]\na = demo\nb = demo:main"})
    assert found(sdist, "invalid-entry-point") == (1, ["a"])


def test_a_dependency_given_with_with_provides_its_real_modules(tmp_path):
    wheel = make_wheel(tmp_path, {"demo.py": "import odd\nif x:\n    import rare"}, requires=["other"])
    assert [(one["value"], one["guarded"]) for one in inspect(wheel, "python-import")] == [
        ("odd", "false"),
        ("rare", "true"),
    ]
    assert found(wheel, "undeclared-import") == (0, ["odd"])
    other = make_wheel(tmp_path, {"odd.py": ""}, name="other")
    assert check(wheel, "--select", "undeclared-import", "--with", other).status("undeclared-import") == "passed"
