"""The licence notices of a musllinux wheel, from a copy of apk's records that the test writes."""

from pathlib import Path

import pytest
from notices import CROSS_HEADERS, HEADERS, alpine_notices
from tools import ToolError


def alpine(licence, header_licence="MIT"):
    headers = "".join(
        f"F:usr/include/{Path(name).parent}\nR:{Path(name).name}\n" for name in [*HEADERS, *CROSS_HEADERS]
    )
    files = {
        "lib/apk/db/installed": f"P:all-dev\nV:2-r0\nL:{header_licence}\no:all\n{headers.replace('/.', '')}\n"
        f"P:demo-libs\nV:1-r0\nL:{licence}\no:demo\nF:usr/lib\nR:libdemo.so.1\n\n"
        "P:unused\nV:1-r0\nL:GPL-2.0-only\nF:usr/lib\nR:libunused.so.1\n\n",
        "usr/share/licenses/all/LICENSE": "the package's own text",
        "usr/share/spdx/text/LGPL-2.1-or-later.txt": "the standard text",
    }
    for name, text in files.items():
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_text(text)
    return Path.cwd()


def test_each_library_has_its_own_text_or_else_the_standard_one():
    notices = alpine_notices(["libdemo.so.1"], alpine("LGPL-2.1-or-later"))
    assert "\nall-dev 2-r0: MIT\ndemo-libs 1-r0: LGPL-2.1-or-later\n\n" in notices
    assert notices.index("the package's own text") < notices.index("the standard text")


@pytest.mark.parametrize(
    ("licences", "library", "message"),
    [
        (["MIT AND GPL-2.0-only"], "libdemo.so.1", "links demo-libs, whose licence is MIT AND GPL-2.0-only"),
        (["LGPL-2.1-or-later", "LGPL-2.1-or-later"], "libdemo.so.1", "links all-dev, whose licence is LGPL"),
        (["Zlib OR GPL-2.0-only"], "libdemo.so.1", "the licence text of demo-libs 1-r0"),
        (["MIT"], "libother.so.1", "no package of the build has libother.so.1"),
    ],
)
def test_packaging_stops_at_a_licence_that_is_not_vetted_or_not_found(licences, library, message):
    with pytest.raises(ToolError, match=message):
        alpine_notices([library], alpine(*licences))
