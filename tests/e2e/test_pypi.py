"""builtin:pypi, on packages that PyPI would take but for one thing."""

import configparser
import gzip
import re
import shutil
import subprocess
import tarfile
import zipfile

import pytest
from packaging.metadata import Metadata
from support.packages import MODULE, core_metadata, make_conda, make_sdist, make_wheel, make_zip, tar_bytes
from support.program import check, run
from support.zips import odd_wheel

INFO = "demo-1.0.dist-info"
PACK = ["--extend", "builtin:pypi", "--select", "upload-refused,release-refused"]


def refusals(path, *words):
    return set(check(path, *PACK, *words).values("upload-refused"))


def rule_file(folder, settings):
    path = folder / "rules.toml"
    path.write_text(f"[data.pypi]\n{settings}\n")
    return "--config", path


def test_a_healthy_release_passes(tmp_path):
    fields = ["License-Expression: MIT", "License-File: LICENSE", "Classifier: Typing :: Typed"]
    make_wheel(tmp_path, MODULE | {f"{INFO}/licenses/LICENSE": "MIT"}, fields=fields)
    make_sdist(tmp_path, {"LICENSE": "MIT"}, fields=fields)
    make_conda(tmp_path, MODULE)
    report = check(tmp_path, *PACK)
    assert (report.exit, report.failed) == (0, set())


@pytest.mark.parametrize(
    ("platform", "is_taken"),
    [
        *[(tag, True) for tag in ["win_arm64", "linux_armv7l", "manylinux2014_ppc64", "musllinux_1_2_riscv64"]],
        *[(tag, True) for tag in ["macosx_10_13_x86_64", "macosx_26_0_arm64", "ios_13_0_arm64_iphoneos"]],
        *[(tag, True) for tag in ["android_27_arm64_v8a", "pyemscripten_2026_0_wasm32"]],
        *[(tag, False) for tag in ["linux_x86_64", "manylinux_2_36_loongarch64", "musllinux_1_2_ppc64"]],
        *[(tag, False) for tag in ["manylinux1_aarch64", "macosx_14_2_arm64", "macosx_16_0_arm64"]],
        ("pyodide_2025_0_wasm32", False),
    ],
)
def test_platform_tags(tmp_path, platform, is_taken):
    assert refusals(make_wheel(tmp_path, tag=f"py3-none-win32.{platform}")) == (set() if is_taken else {platform})


def test_file_names_must_be_normalised(tmp_path):
    assert refusals(make_wheel(tmp_path, name="My.Demo")) == {"file-name"}
    assert refusals(make_sdist(tmp_path, name="My.Demo")) == {"file-name"}
    assert refusals(make_sdist(tmp_path, version="1.0.RC1")) == {"file-name"}
    assert refusals(make_zip(tmp_path / "demo-1.0.zip", {"demo-1.0/PKG-INFO": core_metadata()})) == {"file-name"}
    assert refusals(make_zip(tmp_path / "demo-1.0-py3.12.egg", MODULE)) == {"file-name"}
    assert refusals(make_wheel(tmp_path).rename(tmp_path / "demo-1.0-py3-none-any-cu128.whl")) == {"file-name"}


def test_dist_info_must_be_spelled_like_the_file_name(tmp_path):
    wheel = make_wheel(tmp_path, name="Demo").rename(tmp_path / "demo-1.0-py3-none-any.whl")
    assert refusals(wheel) == {"METADATA", "WHEEL", "RECORD"}


def test_a_record_that_differs_is_not_refused(tmp_path):
    assert refusals(make_wheel(tmp_path, after={"demo/extra.py": ""})) == set()


def test_a_record_with_a_blank_line_is_refused(tmp_path):
    assert refusals(make_wheel(tmp_path, after={f"{INFO}/RECORD": f"{INFO}/RECORD,,\n\n"})) == {"RECORD"}


@pytest.mark.parametrize(
    ("changes", "expected"),
    [
        ({"first": {"flags": 8}}, {"data-descriptor"}),
        ({"first": {"local": {"size": 3}}}, {"headers-disagree"}),
        ({"first": {"extra": b"\1\0\4\0abcd"}}, {"odd-extra-field"}),
        ({"first": {"method": 12}}, {"rare-compression"}),
        ({"suffix": bytes(9)}, {"trailing-zeros"}),
        ({"first": {"local": {"crc": 1}}}, set()),
        ({"first": {"zip64": True}, "comment": b"built by hand"}, set()),
    ],
)
def test_zip_framing(tmp_path, changes, expected):
    assert refusals(odd_wheel(tmp_path, **changes)) == expected


def test_compression_ratio(tmp_path):
    wheel = make_wheel(tmp_path, {"demo/zeros.bin": bytes(2 << 20)})
    assert refusals(wheel) == set()
    assert refusals(wheel, *rule_file(tmp_path, 'any-ratio-up-to = "1 MiB"')) == {"compression-ratio"}


def test_a_stated_limit_replaces_the_default(tmp_path):
    wheel = make_wheel(tmp_path)
    size = wheel.stat().st_size
    assert refusals(wheel, *rule_file(tmp_path, f"file-size = {size}")) == set()
    assert refusals(wheel, *rule_file(tmp_path, f"file-size = {size - 1}")) == {"file-size"}
    done = run("check", wheel, *PACK, *rule_file(tmp_path, 'file-size = "plenty"'))
    assert done.returncode == 2
    assert "rules.toml:2" in done.stdout + done.stderr


@pytest.mark.parametrize(
    ("files", "expected"),
    [
        ({"demo-1.0/setup.py": ""}, {"PKG-INFO"}),
        ({"./demo-1.0/PKG-INFO": core_metadata()}, {"dotted-name"}),
        ({"demo-1.0/PKG-INFO": core_metadata(), "._demo-1.0": ""}, {"top-folder"}),
        ({"demo-1.0/PKG-INFO": core_metadata(fields=["License-File: LICENSE"])}, {"License-File"}),
    ],
)
def test_sdist_layout(tmp_path, files, expected):
    (tmp_path / "demo-1.0.tar.gz").write_bytes(tar_bytes(files, codec="gz"))
    assert refusals(tmp_path / "demo-1.0.tar.gz") == expected


def test_an_sdist_that_is_also_a_zip(tmp_path):
    sdist = make_sdist(tmp_path)
    # The zip is the tar's last file, in a stored block, and takes all that follows for its comment.
    tail = make_zip(tmp_path / "tail", MODULE).read_bytes()
    tar = gzip.decompress(make_sdist(tmp_path, MODULE | {"tail": tail}).read_bytes())
    before, _, after = tar.partition(tail)
    sdist.write_bytes(gzip.compress(before + tail[:-2] + (len(after) + 8).to_bytes(2, "little") + after, 0))
    assert zipfile.is_zipfile(sdist)
    assert refusals(sdist) == {"also-zip"}


def test_an_sdist_with_a_sparse_member(tmp_path):
    top = tmp_path / "demo-1.0"
    top.mkdir()
    (top / "PKG-INFO").write_text(core_metadata())
    with (top / "holes").open("wb") as file:
        file.seek(300_000)
        file.write(b"end")
    sdist = tmp_path / "demo-1.0.tar.gz"
    subprocess.run(["bsdtar", "--format", "pax", "-czf", sdist, "-C", tmp_path, top.name], check=True)
    with tarfile.open(sdist) as archive:
        if not any(member.issparse() for member in archive):
            pytest.skip("this file system has no holes")
    assert refusals(sdist) == {"sparse-member"}


def test_encrypted_modules(tmp_path):
    wheel = make_wheel(tmp_path, MODULE | {"demo/core.py": "import x\n__pyarmor__(__name__, __file__, b'PY')\n"})
    (found,) = check(wheel, "--extend", "builtin:pypi").findings("obfuscated-code")
    assert found["file"] == "demo/core.py"


def configparser_takes(content):
    parser = configparser.ConfigParser(delimiters=["="])
    parser.optionxform = str
    try:
        parser.read_string(content)
    except configparser.Error:
        return False
    scripts = [name for group in parser if group.endswith("_scripts") for name in parser[group]]
    return all(re.fullmatch(r"[\w.-]+", name) for name in scripts)


@pytest.mark.parametrize(
    "content",
    [
        "[console_scripts]\r\nde-mo.é = demo:main\r\n\r\n; note\r\n[plugins]\r\nany name+ = demo\r\n",
        "  [console_scripts]\n  a = demo:main\n  A = demo:main\n      continued\n",
        "[console_scripts]\nc++ = demo:main\n",
        "[gui_scripts]\n../a = demo:main\n",
        "[plugins]\na = demo\na = demo\n",
        "[plugins]\n[plugins]\n",
        "[plugins]\na: demo\n",
        "[plugins]\n= demo\n",
        "a = demo\n",
        "\ufeff[plugins]\n",
    ],
)
def test_entry_points_are_read_as_configparser_does(tmp_path, content):
    wheel = make_wheel(tmp_path, MODULE | {f"{INFO}/entry_points.txt": content})
    assert refusals(wheel) == (set() if configparser_takes(content) else {"entry_points.txt"})


@pytest.mark.parametrize(
    "fields",
    [
        ["Requires-Dist: a (>=1); os.name == 'nt'"],
        ["Requires-Dist: a >=1.0-custom"],
        ["Requires-Python: >=3.12,<3.9"],
        ["Requires-Python: >=3.6.*"],
        ["Dynamic: Requires-Dist"],
        ["Dynamic: Version"],
        ["Summary: one", " two"],
        ["License-Expression: BSD"],
        ["Description-Content-Type: text/html"],
        ["Project-URL: Home, https://example.org", "Project-URL: Home, https://example.com"],
        ["Description-Content-Type: text/markdown; variant=gfm"],
        ["Description-Content-Type: text/plain; variant=x"],
        ["License-Expression: LicenseRef-My_License"],
        ["License-Expression: LicenseRef-My-License.1"],
        ["Import-Name: demo"],
        ["Colour: blue"],
    ],
)
def test_the_specification_is_applied_as_packaging_does(tmp_path, fields):
    try:
        Metadata.from_email(core_metadata(requires_python=None, fields=fields))
        expected = set()
    except ExceptionGroup:
        expected = {fields[0].split(":")[0]}
    assert refusals(make_wheel(tmp_path, requires_python=None, fields=fields)) == expected


def test_what_only_twine_refuses_is_a_warning(tmp_path):
    report = check(make_wheel(tmp_path, fields=["Colour: blue"]), *PACK)
    assert (report.exit, report.failed) == (0, {"upload-refused"})


def test_what_only_uv_cannot_upload_is_a_warning(tmp_path):
    metadata = core_metadata(fields=["License-File: LICENSE"]).replace("2.4", "2.2")
    report = check(make_wheel(tmp_path, MODULE | {f"{INFO}/METADATA": metadata}), *PACK)
    assert (report.exit, report.values("upload-refused")) == (0, ["License-File"])


@pytest.mark.parametrize(("name", "expected"), [("demo.match", set()), ("demo.class", {"Import-Name"})])
def test_an_import_name_holds_no_keyword(tmp_path, name, expected):
    metadata = core_metadata(fields=[f"Import-Name: {name}"]).replace("2.4", "2.5")
    assert refusals(make_wheel(tmp_path, MODULE | {f"{INFO}/METADATA": metadata})) == expected


# The verdicts on addresses are those of email-validator 2.4 and rfc3986 2.0, called as PyPI calls them.
TAKEN = [
    f"Summary: {'é' * 512}",
    'Author-email: "Doe, J." <j.doe+x@example.org>',
    "Maintainer-email: Not one, nor@this",
    "Home-page: UNKNOWN",
    "Download-URL: HTTP://example.org:8080/a b#[1]",
    f"Project-URL: {'é' * 32}, https://example.org",
    "Provides-Dist: other (==1.0)",
    "License: UNKNOWN",
    "License-Expression: MIT",
]
REFUSED = [
    f"Summary: {'x' * 513}",
    "Author-email: Jane Doe",
    "Author-email: Jane <jane@localhost>",
    "Author-email: jane@laptop.local",
    "Maintainer-email: jane..doe@example.org",
    "Home-page: example.org",
    "Download-URL: git+https://example.org",
    "Home-page: https://example.org:99999/",
    "Home-page: https://example.org/[name]",
    f"Project-URL: {'x' * 33}, https://example.org",
    "Project-URL: Mail, mailto:jane@example.org",
    "Project-URL: https://example.org",
    "Obsoletes-Dist: old @ https://example.org/old.zip",
    "Provides-Dist: not a name",
    "Dynamic: Dynamic",
    "Description-Content-Type: text/markdown; charset=utf-8",
    "License: MIT\nLicense-Expression: MIT",
    "License-File: LICENSE",
]


def test_unusual_fields_that_pypi_takes(tmp_path):
    assert refusals(make_wheel(tmp_path, fields=TAKEN)) == set()


@pytest.mark.parametrize("field", REFUSED, ids=lambda field: field[:45])
def test_fields_that_pypi_refuses(tmp_path, field):
    assert refusals(make_wheel(tmp_path, fields=[field])) == {field.split(":")[0]}


@pytest.mark.parametrize("version", ["2.0", "2.6"])
def test_metadata_versions(tmp_path, version):
    wheel = make_wheel(tmp_path, MODULE | {f"{INFO}/METADATA": core_metadata().replace("2.4", version)})
    assert refusals(wheel) == {"Metadata-Version"}


def test_classifiers(tmp_path):
    wrong = ["Typing :: Typd", "Natural Language :: Ukranian", "Private :: Do Not Upload"]
    wheel = make_wheel(tmp_path, fields=[f"Classifier: {classifier}" for classifier in wrong])
    details = {found["value"]: found["detail"] for found in check(wheel, *PACK).findings("upload-refused")}
    assert set(details) == set(wrong)
    assert "Typing :: Typed" in details[wrong[0]]
    assert "Ukrainian" in details[wrong[1]]
    assert refusals(wheel, *rule_file(tmp_path, f'new-classifiers = ["{wrong[0]}"]')) == set(wrong[1:])


def test_files_that_cannot_go_up_together(tmp_path):
    wheel = make_wheel(tmp_path / "a")
    (tmp_path / "copy").mkdir()
    copy = shutil.copy(wheel, tmp_path / "copy")
    other = make_wheel(tmp_path / "b", MODULE | {"demo/more.py": ""})
    assert check(wheel, copy, *PACK).values("release-refused") == []
    assert check(wheel, other, *PACK).values("release-refused") == ["file-name"]
    assert check(wheel, *PACK, *rule_file(tmp_path, "project-size = 10")).values("release-refused") == ["project-size"]
