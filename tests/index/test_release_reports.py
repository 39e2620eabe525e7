"""The reports of a release on an index."""

import json
import re
from pathlib import Path

import pytest
from jsonschema import validate
from support.packages import MODULE, make_wheel
from support.program import ROOT
from support.servers import release
from support.toolchain import link_library


@pytest.mark.parametrize("depth", [[], ["--deep"]])
def test_the_page_has_the_sizes_and_admits_what_was_not_fetched(nginx, site, tmp_path, depth):
    files = MODULE | {"demo/libdemo.so": link_library(tmp_path / "libdemo.so")}
    site.publish(make_wheel(site.files, files, tag="py3-none-manylinux_2_28_x86_64"))
    words = ["demo", "--index-url", nginx.url(site), *depth]
    report = release(*words, "--output", "html=report.html")
    assert report.json == release(*words).json
    validate(report.json, json.loads((ROOT / "schemas/report.schema.json").read_text()))
    anatomy = json.loads(re.search(r'class="anatomy">(.*)</script>', Path("report.html").read_text())[1])
    assert ["demo/__init__.py", "10"] in anatomy["file-size"]["rows"]
    sections = anatomy["section-size"]
    assert (bool(sections["rows"]), "--deep" in sections["gap"]) == (bool(depth), not depth)
