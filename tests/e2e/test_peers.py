"""docs/peers.md names only what exists, and the checks that were added for it work."""

import re

import pytest
from support.packages import MODULE, make_conda, make_wheel
from support.program import ROOT, check, inspect, run

PAGE = (ROOT / "docs/peers.md").read_text()


def test_the_page_links_only_to_rules_and_facts_that_exist():
    links = re.findall(r"\[([^]]+)\]\((rules|facts)\.md#([^)]+)\)", PAGE)
    assert links
    for label, page, anchor in links:
        assert label == anchor
        assert f"# {anchor}\n" in (ROOT / f"docs/{page}.md").read_text()


def test_our_column_names_only_options_that_exist():
    ours = " ".join(row.split(" | ", 1)[1] for row in PAGE.splitlines() if row.startswith("| "))
    usage = "".join(run(command, "--help").stdout for command in ("check", "inspect", "release", "repair"))
    assert set(re.findall(r"`(--[a-z-]+)", ours)) <= set(re.findall(r"--[a-z-]+", usage))


def test_the_example_rules_load_and_judge(tmp_path):
    (tmp_path / "rules.toml").write_text(re.search(r"```toml\n(.*?)```", PAGE, re.DOTALL)[1])
    wheel = make_wheel(tmp_path, MODULE | {"other.py": ""})
    report = check(wheel, "--config", tmp_path / "rules.toml")
    assert report.failed == {"own-names-only", "lost-files"}
    assert [count["value"] for count in inspect(wheel, "file-count")] == ["6"]


@pytest.mark.parametrize(
    ("mode", "length", "subdir", "status"),
    [
        ("binary", 80, "linux-64", "failed"),
        ("binary", 255, "osx-arm64", "passed"),
        ("text", 32, "linux-64", "passed"),
        ("binary", 80, "win-64", "not-applicable"),
    ],
)
def test_short_prefix_placeholder(tmp_path, mode, length, subdir, status):
    paths = {"lib/data": {"prefix_placeholder": "/" + "p" * (length - 1), "file_mode": mode}}
    package = make_conda(tmp_path, {"lib/data": b"\0"}, paths=paths, subdir=subdir)
    assert check(package, "--select", "short-prefix-placeholder").status("short-prefix-placeholder") == status
