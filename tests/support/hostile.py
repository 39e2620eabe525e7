"""A wheel whose names, lines and symbols try to be something other than text in each report format."""

from pathlib import Path

from support.packages import MODULE, make_wheel
from support.toolchain import link_library

PAYLOADS = [
    "\x1b[2J\x1b]0;title\x07",
    "a\n::error::forged\r##[error]forged ##vso[x] ##teamcity[x]",
    "%0A::warning::forged",
    "]]></failure><testcase name='forged'/>&lt;&#0;\"",
    "</script><img src=x onerror=alert(1)><!--<script>",
    "</pre><h6>forged</h6>{{script}}",
    "```\n# forged\n````",
    "`[forged](x) ![forged](x) **forged** | www.example.invalid a@example.invalid",
    "{0} \u202egnp.exe \u2028 \ufffe",
    "__proto__",
]
RULES = """
select = ["any-*"]

[rule.any-path]
summary = "a <b>path</b> & *more*"
link = "javascript:alert(1)"
see = "ls {file}"
fact = "path"
forbid = ["demo/odd/**"]

[rule.any-export]
fact = "export"
forbid = ["*"]
"""
NOT_UTF8 = b"bad\xff\xc0\xed\xa0\x80"


def hostile_wheel(folder):
    """Also writes the rules that report each payload, as a path and as a symbol, into the working folder."""
    Path("wheelgate.toml").write_text(RULES)
    names = [payload.encode() for payload in PAYLOADS] + [NOT_UTF8]
    stand_ins = [chr(ord("A") + index) * len(name) for index, name in enumerate(names)]
    source = "".join(f"int {stand_in} = 1;" for stand_in in stand_ins)
    needed = link_library(folder / "needed.so", link=["-soname", PAYLOADS[4]])
    library = link_library(folder / "libodd.so", source, link=[needed]).read_bytes()
    for stand_in, name in zip(stand_ins, names, strict=True):
        library = library.replace(stand_in.encode(), name)
    files = {f"demo/odd/{payload}": "x" * 500 for payload in PAYLOADS}
    wheel = make_wheel(folder, MODULE | files | {"demo/libodd.so": library}, tag="py3-none-manylinux_2_28_x86_64")
    return wheel.rename(wheel.with_name('`<i>"&\n::error::%0A' + wheel.name))
