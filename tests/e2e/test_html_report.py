"""The HTML report, in headless Chromium."""

from pathlib import Path
from zipfile import ZipFile

import pytest
from support.browser import CHROMIUM, Browser
from support.gpu import fatbin, fatbin_entry, library_with
from support.hostile import PAYLOADS, hostile_wheel
from support.packages import MODULE, make_sdist, make_wheel
from support.program import inspect, run
from support.toolchain import LINUX, MACOS, WINDOWS, link_library
from workloads import function_name, shared_object

TAG = "cp312-cp312-manylinux_2_28_x86_64"
BULK = "char bulk[300000] = {1}; int answer(void) { return bulk[0]; }"


@pytest.fixture(scope="module")
def chromium(tmp_path_factory):
    if not CHROMIUM:
        pytest.skip("Chromium is not installed")
    browser = Browser(tmp_path_factory.mktemp("profile"))
    yield browser
    browser.close()


@pytest.fixture
def page_of(chromium):
    """Opens the report of a command. Whatever the test then does, the page must fetch nothing and raise nothing."""

    def open_page(*words, scheme="light"):
        run(*words, "--output", "html=report.html")
        chromium.open(Path("report.html"), scheme)
        chromium.wait_for("main > :not(pre)")
        return chromium

    yield open_page
    assert chromium.complaints() == []
    assert [url.rpartition("/")[2] for url in chromium.requests()] == ["report.html"]


def library(folder, name, *needs, **options):
    return link_library(folder / name, link=["-soname", name, "-rpath", "$ORIGIN", *needs], **options)


@pytest.mark.parametrize(("target", "name"), [(LINUX, ".data"), (MACOS, "__data"), (WINDOWS, ".data")])
def test_section_sizes(tmp_path, target, name):
    path = link_library(tmp_path / "demo.dll", BULK, target)
    sections = {section["name"]: section for section in inspect(path, "section-size")}
    assert 300000 <= int(sections[name]["value"]) <= 300000 + 512 and sections[name]["role"] == "data"
    assert sum(int(section["value"]) for section in sections.values()) <= path.stat().st_size


def test_findings_can_be_filtered_and_paged(page_of):
    rules = '[rule.no-{0}]\nfact = "path"\nforbid = ["**/*.{0}"]\nseverity = "{1}"\n'
    Path("wheelgate.toml").write_text(
        'select = "no-*"\n' + rules.format("log", "error") + rules.format("txt", "warning")
    )
    files = {f"demo/{number}.log": "" for number in range(100)} | {"demo/Notes.txt": ""}
    page = page_of("check", make_wheel(Path("dist"), MODULE | files))
    page.click("nav a", "Findings")
    assert page.texts("#found summary code") == ["no-log", "no-txt"]
    assert len(page.texts("#found .value")) < 20
    page.click("#found button", "Show more")
    assert len(page.texts("#found .value")) == 101
    page.click("label", "error")
    assert page.texts("#found summary code") == ["no-txt"]
    page.click("label", "error")
    page.type("input[type=search]", "LOG 42")
    assert page.texts("#found .message") == ["demo/42.log"]


def rows(page, selector):
    cells = "[...row.cells].map((cell) => cell.textContent.trim())"
    return page.evaluate(f"[...document.querySelectorAll('{selector} tr')].slice(1).map((row) => {cells})")


def test_the_page_opens_with_an_overview_that_leads_to_the_findings(page_of):
    Path("wheelgate.toml").write_text('select = ["missing-module", "stray-file"]')
    clean = make_wheel(Path("dist"), name="clean")
    stray = make_wheel(Path("dist"), MODULE | {"demo/a.orig": "x"}, name="stray")
    files = {"demo/__init__.py": "from . import core", "demo/core.py": "\nimport demo.gone", "demo/a.orig": "x"}
    worst = make_wheel(Path("dist"), files | {"demo/b.orig": "x"}, name="worst")
    page = page_of("check", "dist")
    assert page.texts("nav [aria-current]") == ["Overview"]
    assert [row[:2] + row[3:] for row in rows(page, "#by-rule")] == [
        ["error", "missing-module", "1", "1"],
        ["warning", "stray-file", "3", "2"],
    ]
    assert [row[:3] for row in rows(page, "#by-package")] == [
        ["1 error", worst.name, "missing-module, stray-file"],
        ["1 warning", stray.name, "stray-file"],
        ["passed", clean.name, ""],
    ]
    page.click("#by-rule button", "missing-module")
    assert page.texts("#found summary code") == ["missing-module"]
    assert page.texts("#found .source") == ["import demo.gone"]
    assert "demo/__init__.py:1" in " ".join(page.texts("#found .note"))
    page.click("nav a", "Overview")
    page.click("#by-package button", stray.name)
    assert page.texts("#found h2") == [stray.name]


def test_the_commands_are_those_of_the_text_report(page_of):
    Path("wheelgate.toml").write_text('select = "oversized-package"\nrule.oversized-package.max = "1 B"')
    make_wheel(Path("my dist"))
    page = page_of("check", "my dist")
    page.click("nav a", "Findings")
    (command,) = page.texts(".command code")
    assert command.startswith("wheelgate size 'my dist/") and f"see it: {command}\n" in run("check", "my dist").stdout


def test_each_imported_module_has_its_chain(page_of):
    files = {
        "demo/__init__.py": "import os\nfrom . import core",
        "demo/core.py": "\n\nimport heavy\ntry:\n    import fast\nexcept ImportError:\n    pass\nimport demo",
    }
    page = page_of("check", make_wheel(Path("dist"), files))
    page.click("nav a", "Imports")
    assert rows(page, "main") == [
        ["heavy", "always", "demo/__init__.py:2 → demo/core.py:3"],
        ["fast", "maybe", "demo/__init__.py:2 → demo/core.py:5"],
    ]
    page.type("input[type=search]", "os")
    assert rows(page, "main") == [["os", "always", "demo/__init__.py:1"]]


def test_the_treemap_is_to_scale_and_goes_down_to_sections(page_of, tmp_path):
    files = {"demo/libdemo.so": library(tmp_path, "libdemo.so", source=BULK), "data.bin": "x" * 100000}
    files |= {f"demo/many/{number // 100}/{number}.py": "#" * 20 for number in range(12000)}
    wheel = make_wheel(tmp_path, files, tag=TAG)
    page = page_of("check", wheel)
    page.click("nav a", "Sizes")
    area = "(({width, height}) => width * height)(document.querySelector('%s').getBoundingClientRect())"
    share = page.evaluate(area % '[title^="data.bin"]') / page.evaluate(area % ".treemap")
    assert share == pytest.approx(100000 / sum(member.file_size for member in ZipFile(wheel).infolist()), rel=0.02)
    assert len(page.texts(".tile")) < 3000
    page.click(".tile", "libdemo.so")
    assert page.texts(".tile")[0] == ".data 293.0 KiB"


def test_the_treemap_splits_gpu_code_by_architecture(page_of, tmp_path):
    sizes = {"sm_80": 30 * 1024, "sm_90a": 20 * 1024, "compute_90": 10 * 1024}
    content = fatbin(*(fatbin_entry(code, payload=size - 64) for code, size in sizes.items()))
    page = page_of("check", library_with(tmp_path / "libdemo.so", ".nv_fatbin", content))
    page.click("nav a", "Sizes")
    assert page.texts(".alert") == []
    page.click(".tile", ".nv_fatbin")
    assert page.texts(".tile")[:3] == ["sm_80 30.0 KiB", "sm_90a 20.0 KiB", "sm_90 ptx 10.0 KiB"]


def test_a_view_says_what_a_snapshot_lacks(page_of):
    run("check", make_wheel(Path("dist")), "--snapshot", "one.snapshot")
    page = page_of("check", "one.snapshot")
    page.click("nav a", "Sizes")
    assert page.texts("main .alert") == ["Some is left out: it is not in the snapshot"]


def test_the_graph_marks_what_is_missing_and_survives_a_cycle(page_of, tmp_path):
    first = library(tmp_path, "liba.so")
    second = library(tmp_path, "libb.so", first, library(tmp_path, "libgone.so"), library(tmp_path, "libc.so.6"))
    files = {"demo/liba.so": library(tmp_path, "liba.so", second), "demo/libb.so": second}
    files |= {f"demo/{name}": library(tmp_path, name, first) for name in ("libuser1.so", "libuser2.so")}
    page = page_of("check", make_wheel(tmp_path, MODULE | files, tag=TAG))
    page.click("nav a", "Libraries")
    assert sorted(page.texts("g text:first-of-type")) == ["liba.so", "libb.so", "libgone.so", "libuser1.so"]
    assert page.texts("g.missing title") == ["libgone.so"]
    assert (len(page.texts("path")), len(page.texts("path.missing"))) == (4, 1)
    page.click("g.missing")
    assert page.texts("g:not(.aside) title") == ["demo/libb.so", "libgone.so"]
    page.click("label", "system")
    assert page.texts("g.system title") == ["libc.so.6"]


def test_the_matrix_shows_holes_and_leads_to_findings(page_of):
    Path("wheelgate.toml").write_text('select = "stray-file"')
    for tag in ("cp39-cp39-win_amd64", "cp312-cp312-win_amd64"):
        make_wheel(Path("dist"), tag=tag)
    stray = make_wheel(Path("dist"), MODULE | {"demo/a.orig": "x"}, tag=TAG)
    page = page_of("check", "dist", scheme="dark")
    assert page.evaluate("getComputedStyle(document.body).backgroundColor") == "rgb(20, 23, 28)"
    page.click("nav a", "Release")
    assert page.texts(".matrix th") == ["", "cp39", "cp312", "manylinux*_x86_64", "win_amd64"]
    assert page.texts(".matrix td span") == ["none", "1 warning", "passed", "passed"]
    page.click(".matrix button", "1 warning")
    assert page.texts("option:checked") == [stray.name, "All rules"]


def test_a_complete_release_has_no_holes_whatever_its_abi_tags(page_of):
    tags = ["cp311-cp311-win_amd64", "cp312-cp312-win_amd64", "cp310-abi3-manylinux_2_28_x86_64"]
    for tag in [*tags, "cp311-none-macosx_11_0_arm64", "cp312-none-macosx_11_0_arm64"]:
        make_wheel(Path("dist"), tag=tag)
    make_sdist(Path("dist"))
    page = page_of("check", "dist")
    page.click("nav a", "Release")
    assert page.texts(".matrix tr:first-child th") == ["", "cp311", "cp312"]
    assert len(page.texts(".matrix td")) == len(page.texts(".matrix button")) == 6
    assert len(page.texts('.matrix td[colspan="2"]')) == 2


def test_a_diff_shows_its_changes(page_of):
    Path("wheelgate.toml").write_text('[rule.kept]\nfact = "path"\nchange = "removed"\nforbid = "**"')
    old = make_wheel(Path("old"), MODULE | {"demo/gone.txt": "x" * 2048}, requires=["numpy"])
    page = page_of("diff", old, make_wheel(Path("new"), version="2.0"))
    page.click("nav a", "Changes")
    assert {"−numpy", "−−2.0 KiBdemo/gone.txt"} <= set(page.texts("tr"))


def test_a_long_report_is_compressed_and_still_searched(page_of):
    def wheel(folder, count):
        library = shared_object("libdemo.so", [function_name(number) for number in range(count)])
        return make_wheel(Path(folder), MODULE | {"demo/libdemo.so": library}, tag=TAG)

    page = page_of("diff", wheel("old", 6000), wheel("new", 1))
    assert Path("report.html").stat().st_size < 500_000
    page.click("nav a", "Changes")
    page.type("input", "Class00059::method99")
    assert page.texts("tr code") == ["demo::Class00059::method99(std::vector<int, std::allocator<int>> const&)"]


def test_an_incomplete_audit_says_so_above_every_view(page_of):
    page = page_of("check", make_sdist(Path("dist")), "gone.whl")
    assert page.texts("h1 .badge") == ["INCOMPLETE"]
    assert page.texts("header .alert")[0].startswith("gone.whl: ")


def test_hostile_names_stay_text(page_of, tmp_path):
    page = page_of("check", hostile_wheel(tmp_path))
    page.click("nav a", "Findings")
    for name in (PAYLOADS[3], PAYLOADS[4], PAYLOADS[5], "__proto__"):
        assert any(name in message for message in page.texts("#found .message"))
    for view in page.texts("nav a"):
        page.click("nav a", view)
        assert page.texts("img, h6, i, testcase, b b, main a") == []
        assert not {"\x1b", "\u202e"} & set(page.texts("main")[0])
    page.click("nav a", "Libraries")
    assert page.texts("g.missing title") == [PAYLOADS[4]]


def test_components_are_listed_with_their_licences(page_of, tmp_path):
    source = 'const char *banner(void) { return "OpenSSL 3.4.0 22 Oct 2024"; }'
    files = {"demo/libcore.so": link_library(tmp_path / "libcore.so", source)}
    page = page_of("check", make_wheel(tmp_path, MODULE | files, tag=TAG))
    page.click("nav a", "Components")
    assert page.texts("main td")[:3] == ["OpenSSL", "3.4.0", "Apache-2.0"]


def test_the_policy_refuses_other_scripts_and_the_text_report_stands_in(chromium):
    run("check", make_wheel(Path("dist")), "--output", "html=report.html")
    Path("edited.html").write_text(Path("report.html").read_text().replace('"use strict";', ""))
    chromium.open(Path("edited.html"))
    assert chromium.texts("nav a") == [] and "PASSED: " in chromium.texts("main pre")[0]
    assert [complaint["entry"]["source"] for complaint in chromium.complaints()] == ["security"]
