"""Each verb and key of the rule language, on real archives and linked libraries."""

from pathlib import Path

import pytest
from support.packages import MODULE, make_conda, make_wheel
from support.program import check, inspect
from support.toolchain import link_library

LINUX = "cp312-cp312-manylinux_2_28_x86_64"
CODE = """
namespace llvm { int strong() { return 1; } __attribute__((weak)) int weak() { return 2; } }
extern "C" const char* demo_banner() { return "demo version 21903 is ready"; }
"""


@pytest.fixture(scope="module")
def wheel(tmp_path_factory):
    folder = tmp_path_factory.mktemp("wheel")
    files = {
        **MODULE,
        "demo/lib/libdemo.so": link_library(folder / "libdemo.so", CODE, language="c++"),
        "demo/lib/libother.so": link_library(folder / "libother.so"),
        "demo/notes.txt": "one\r\nTODO\r\nTODO\r\n",
        "demo/big.bin": bytes(5000),
    }
    return make_wheel(folder, files, version="1.0+cu12", tag=LINUX, requires=["nvidia-nccl-cu12==2.19.3.1"])


def judge(rule, *packages, facts=""):
    Path("wheelgate.toml").write_text(f"[rule.mine]\n{rule}\n{facts}")
    return check(*packages, "--select", "mine")


@pytest.mark.parametrize(
    ("rule", "values"),
    [
        ('fact = "export"\nforbid = ["llvm::*"]', ["llvm::strong()", "llvm::weak()"]),
        ('fact = "export"\nwhere = { binding = "strong" }\nforbid = "llvm::*"', ["llvm::strong()"]),
        ('fact = "export"\nwhere = { value = "!*weak*" }\nforbid = "re:^llvm"', ["llvm::strong()"]),
        ('fact = "export"\nfiles = ["**/*.so", "!**/libdemo.so"]\nforbid = "*"', ["answer"]),
        ('fact = "export"\nallow = ["llvm::*", "demo_*"]', ["answer"]),
        ('fact = "export"\nrequire = ["demo_*"]', ["demo_*"]),
        ('fact = "export"\nrequire = ["demo_*"]\nper = "package"', []),
        ('fact = "export"\nfiles = "**/libdemo.so"\nrequire = ["llvm::*"]\nat-least = 2', []),
        ('fact = "export"\nfiles = "**/libdemo.so"\nrequire = ["llvm::*"]\nat-least = 3', ["llvm::*"]),
        ('fact = "path"\nrequire = ["demo/lib/*.so", "demo/*.so"]', ["demo/*.so"]),
        ('fact = "line"\nfiles = "**/*.txt"\nforbid = "TODO"', ["TODO", "TODO"]),
        ('fact = "metadata"\nwhere.field = "name"\nforbid = "*"', ["demo"]),
        ('fact = "pin"\nwhere.name = "NVIDIA_nccl_*"\nforbid = "*"', ["2.19.3.1"]),
        ('fact = "line"\nfiles = "**/*.txt"\nrequire = "TODO"\nat-least = 2', []),
        ('fact = "line"\nfiles = "**/*.txt"\nrequire = "absent"', ["absent"]),
        ('fact = "line"\nfiles = "**/*.txt"\nallow = "TODO"', ["one"]),
        ('fact = "string"\nforbid = "demo version 2*"', ["demo version 21903 is ready"]),
        ('fact = "file-size"\nfiles = "**/*.bin"\nmax = "5 KB"', []),
        ('fact = "file-size"\nfiles = "**/*.bin"\nmax = "4 KiB"', ["5000"]),
        ('fact = "file-size"\nfiles = "**/*.bin"\nmin = 5001', ["5000"]),
        ('fact = "pin"\nmin = "2.9"', []),
        ('fact = "pin"\nmax = "2.9"', ["2.19.3.1"]),
    ],
)
def test_verbs(wheel, rule, values):
    report = judge(rule, wheel)
    assert report.values("mine") == values
    assert (report.status("mine"), report.exit) == (("failed", 1) if values else ("passed", 0))


@pytest.mark.parametrize(
    ("when", "applies"),
    [
        ('platform = "*linux*"', True),
        ('platform = ["win*", "macosx*"]', False),
        ('platform = "!*linux*"', False),
        ('name = "demo", python = "cp311"', False),
        ('version = "1.0", local = "cu*", abi = "cp312", format = "wheel"', True),
        ('format = "conda"', False),
    ],
)
def test_when(wheel, when, applies):
    report = judge(f'when = {{ {when} }}\nfact = "path"\nforbid = "**"', wheel)
    assert report.status("mine") == ("failed" if applies else "not-applicable")


@pytest.mark.parametrize("fact", ["export", "line", "path"])
def test_files_that_select_nothing_fail_unless_optional(wheel, fact):
    rule = f'fact = "{fact}"\nfiles = "demo/gone/*"\nforbid = "x"'
    assert judge(rule, wheel).values("mine") == ["demo/gone/*"]
    assert judge(rule + "\nif-present = true", wheel).status("mine") == "not-applicable"


def test_files_of_the_wrong_sort_select_nothing(wheel):
    assert judge('fact = "export"\nfiles = "**/*.txt"\nforbid = "x"', wheel).exit == 1


def test_require_fails_with_no_binary(tmp_path):
    assert judge('fact = "export"\nrequire = "x"', make_wheel(tmp_path)).values("mine") == ["x"]


DERIVED = r"""
[fact.built]
from = "string"
extract = 're:demo version (\d+)'
units = [10000, 100, 1]
set = { how = "embedded" }

[fact.pinned]
from = "pin"
where = { name = "%s" }
"""


def test_equals_compares_derived_facts(wheel):
    rule = 'fact = "built"\nequals = "pinned"'
    assert judge(rule, wheel, facts=DERIVED % "nvidia-nccl-*").status("mine") == "passed"
    assert [(value["value"], value["how"]) for value in inspect(wheel, "built")] == [("2.19.3", "embedded")]
    assert judge(rule, wheel, facts=DERIVED.replace("100, 1", "1000, 1") % "nvidia-nccl-*").values("mine") == [
        "2.1.903"
    ]


def test_equals_fails_on_no_values(wheel, tmp_path):
    rule = 'fact = "built"\nequals = "pinned"'
    assert judge(rule, wheel, facts=DERIVED % "absent").status("mine") == "failed"
    assert judge(rule, make_wheel(tmp_path), facts=DERIVED % "absent").status("mine") == "failed"
    assert judge(rule + "\nif-present = true", wheel, facts=DERIVED % "absent").status("mine") == "not-applicable"


def test_same_across(tmp_path):
    make_wheel(tmp_path / "dist", tag="cp311-none-any", requires=["a"])
    make_wheel(tmp_path / "dist", tag="cp312-none-any", requires=["a", "b"])
    rule = 'fact = "requirement"\nsame-across = true'
    report = judge(rule, "dist")
    assert (report.values("mine"), report.outcome("mine")["package"]) == (["b"], None)
    assert judge(rule + '\ngroup-by = ["python"]', "dist").status("mine") == "not-applicable"
    assert judge(rule + '\nwhere = { name = "a" }', "dist").status("mine") == "passed"
    assert judge(rule + '\nwhere = { name = "absent" }', "dist").status("mine") == "failed"


def test_other_projects_are_other_releases(tmp_path):
    make_wheel(tmp_path / "dist", requires=["a"])
    make_conda(tmp_path / "dist", MODULE, name="other", depends=["b"])
    assert judge('fact = "requirement"\nsame-across = true', "dist").exit == 0


def test_severity_follows_the_findings(wheel):
    rule = 'fact = "export"\nwarn-where = { binding = "weak" }\nforbid = '
    mild = judge(rule + '"*weak*"', wheel)
    assert (mild.outcome("mine")["severity"], mild.exit) == ("warning", 0)
    assert check(wheel, "--select", "mine", "--fail-on", "warning").exit == 1
    assert [value["severity"] for value in judge(rule + '"llvm::*"', wheel).findings("mine")] == ["error", "warning"]


def test_a_derived_fact_whose_files_select_nothing_fails_unless_optional(wheel):
    facts = '[fact.stated]\nfrom = "line"\nfiles = "**/verison.h"'
    assert judge('fact = "stated"\nforbid = "*"', wheel, facts=facts).values("mine") == ["**/verison.h"]
    optional = judge('fact = "stated"\nforbid = "*"\nif-present = true', wheel, facts=facts)
    assert optional.status("mine") == "not-applicable"


def test_no_rule_quotes_a_credential(tmp_path):
    token = "hf_" + "qwertzuiopasdfghjklyxcvbnmQWERTZUI"
    files = {"demo/__init__.py": f'KEY = "{token}"\nURL = "https://ci:s3same@example.invalid/"\n'}
    result = judge('fact = "line"\nfiles = "**/*.py"\nforbid = "*"', make_wheel(tmp_path, files))
    assert result.values("mine") == ['KEY = "hf_***"', 'URL = "https://ci:***@example.invalid/"']
