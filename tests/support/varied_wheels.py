"""Wheels that are healthy but for one field. "{}" in a value stands for what the wheel should have there."""

from support.packages import as_bytes, make_zip, record
from support.variations import GONE, Field, values_of

HUGE = 2**64 - 1
HERE = "cp312-cp312-manylinux_2_17_x86_64"


def script(*lines):
    return "\n".join(["[console_scripts]", *lines, ""])


WHEEL_FIELDS = {
    "name": Field(["demo", "Demo", "de_mo", "de.mo"], ["de__mo", "_demo", "demo_", "démo"]),
    "version": Field(
        ["1.0", "1!2.0rc1.post2.dev3+cu12.1"],
        ["v1.0", "1.0_1", f"1.{HUGE - 1}", f"1.{HUGE}", f"1.0.dev{HUGE + 1}", f"1+{HUGE + 1}"],
    ),
    "build": Field(["", "1", "2_abc"], ["a1", str(HUGE), str(HUGE + 1), "1.2", "1+a"]),
    "tag": Field(
        ["py3-none-any", "py2.py3-none-any", HERE, "cp39-abi3-manylinux1_x86_64.manylinux_2_5_x86_64"],
        [
            "PY3-none-any",
            "py3-NONE-any",
            "py3-none-ANY",
            "py3.cp3-none-any",
            "py3-none-any.all",
            "py3-none-any-cu128",
            "py3..py2-none-any",
            "py3.3-none-any",
        ],
    ),
    "dist-info": Field(
        ["{}", "Demo-1.0"],
        ["demo", "demo-1.1", "demo-x", "other-1.0", "demos-1.0", "demo-1.0-1", "demo-1.0-x", "demo-1.0.0"],
    ),
    "Metadata-Version": Field(["2.4", "1.2", "2.1"], [GONE, "2.0", "2.9", "3.0", "two"]),
    "Name": Field(["{}", "DEMO"], [GONE, "other", "demo ", "", "demo\nName: other"]),
    "Version": Field(["{}", "1.0.0"], [GONE, "1.1", "1.0+a", "1.0 ", "one", "1.0\nVersion: 2"]),
    "Requires-Python": Field(
        [">=3.9", GONE, ">=2.7, !=3.0.*, <4", "~=3.8"],
        [
            ">=3.6.*",
            "3.12",
            ">=3.6,",
            ",>=3.6",
            ">=3.6<4",
            ">='3.6'",
            "",
            ">=3.12,<3.9",
            "^3.8",
            "===3.12.x",
            "===3.12",
            "==3.12",
            ">=3.12,<=3.12",
            f"<{HUGE}",
            ">=3.6\n ,<4",
            ">=3\nRequires-Python: <3",
        ],
    ),
    "Requires-Dist": Field(
        [
            GONE,
            "a (>=1,<2)",
            "a[b,c]~=1.2; python_version < '3.10' and os_name == 'nt'",
            "a @ https://host.invalid/a-1-py3-none-any.whl",
            "a @ git+ssh://git@host.invalid/o/a.git@v1#subdirectory=a ; os_name == 'nt'",
        ],
        [
            *[
                "a.whl",
                "a.zip",
                "a.tar.gz>=1",
                "a.tgz[b]",
                "a.tar.bz2; os_name == 'nt'",
                "a.egg",
                "a.tar.bz2",
                "a.zip; os_name == 'nt'",
                "a.zip @ https://host.invalid/a.zip",
                "a>=1.*",
                "a>=1,",
                "a ()",
                "a[]",
                "a[b,]",
                "a===x",
                f"a<{HUGE}",
                "a;",
                "",
                "a>=1\n ,<2",
            ],
            *[
                f"a @ {url}"
                for url in [
                    "../a",
                    "/a",
                    "a.zip",
                    "odd://host.invalid/a.zip",
                    "ftp://host.invalid/a.zip",
                    "https://host.invalid/a",
                    "https://host.invalid/a.zip?b#c",
                    "https://host.invalid:x/a.zip",
                    "https:///",
                ]
            ],
            *[
                f"a @ {url}"
                for url in [
                    "git+ssh://git@host.invalid:o/a.git",
                    "git+git@host.invalid:a",
                    "git+git://host.invalid/a",
                    "git+odd://host.invalid/a",
                    "hg+https://host.invalid/a",
                    "git://host.invalid/a",
                    "https://host.invalid/a.git",
                    "https://host.invalid/a.whl",
                    "https://host.invalid/b-1-py3-none-any.whl",
                    "https://host.invalid/a.zip; os_name == 'nt'",
                ]
            ],
            *[
                f"a; {marker}"
                for marker in [
                    "os.name == 'nt'",
                    "os_name ~= 'nt'",
                    "'a' == 'a'",
                    "os_name == sys_platform",
                    "python_version === '3'",
                    "python_version >= 'x'",
                    "'b' in extras",
                    "python_implementation == 'a'",
                    "os_name=='nt'and os_name=='a'",
                    "os_name not\tin 'a'",
                    "'a'in os_name",
                ]
            ],
        ],
    ),
    "more": Field(
        ["", "Provides-Extra: a-b\n", "Summary: é\nLicense: a\n        b\n\nText\n"],
        [
            "Provides-Extra: a b\n",
            "Dynamic: Version\n",
            "stray\n",
            ": a\n",
            "Colour : blue\n",
            b"Summary: \xe9\n",
            b"\n\xe9\n",
            "Import-Name: class\n",
            "Summary: a\0b\n",
        ],
    ),
    "METADATA start": Field([""], ["\ufeff", "\n", " a\n", "From a\n"]),
    "Wheel-Version": Field(
        ["1.0"],
        [
            GONE,
            "1",
            "0.9",
            "0.1",
            "1.1",
            "1.10",
            "1.0.0",
            "2.0",
            "1.0 ",
            "v1.0",
            "1.0a1",
            "01.0",
            "1.x",
            "2.0\nWheel-Version: 1.0",
        ],
    ),
    "WHEEL": Field(
        ["{}Root-Is-Purelib: true\nTag: {}\n", "{}Generator: a (1)\r\nRoot-Is-Purelib: false\r\nTag: {}\r\n\r\n"],
        [
            "{}Tag: {}\n",
            "{}Root-Is-Purelib: True\ntag: {}\n",
            "{}stray\nTag: {}\n",
            "{}Tag: {}\nstray\n",
            "{}\nTag: {}\n",
            "{}Tag: {} \n",
            "{}Tag: {}\nTag: a\n",
            "{}Tag: {}\nBuild: a\n",
            "\ufeff{}Tag: {}\n",
            str.lower,
        ],
    ),
    "Tag": Field(
        ["{}"],
        [
            "py27-none-any",
            "py2-none-any",
            "cp311-none-any",
            "py3-none-win32",
            "py3-none-all",
            "PY3-none-any",
            "py30-none-any",
            "py3",
        ],
    ),
    "RECORD row": Field(
        ["{path},{hash},{size}\n", "{path},{hash},{size}\r\n", '"{path}","{hash}",{size}\n'],
        [
            *[
                "{path},{hash},{size}\r\r\n",
                "{path},{hash},{size}\n\n",
                "\n{path},{hash},{size}\n",
                "{path},{hash},{size}\r",
                "{path},{hash},{size}\n \n",
                "{path},{hash}\n",
                "{path}\n",
                "{path},{hash},{size},\n",
                "",
            ],
            *[
                "{path},{hash}, {size}\n",
                "{path},{hash},{size} \n",
                "{path},{hash},+{size}\n",
                "{path},{hash},\n",
                "{path},{hash},7\n",
                "{path},,\n",
                "./{path},{hash},{size}\n",
                "/{path},{hash},{size}\n",
            ],
            *[
                "{path},{hash},{size}\ngone,,\n",
                "{path},{hash},{size}\ngone,,x\n",
                "{path},{hash},{size}\ndemo/,,\n",
                "{path},{hash},{size}\n,,\n",
                "{path},{hash},{size}\n{path},{hash},{size}\n",
            ],
        ],
    ),
    "RECORD end": Field(["{},,\n", "{},,"], ["", "{},,\n\n", "{},,x\n", "{}\n", b"\xe9,,\n", GONE]),
    "entry_points.txt": Field(
        [
            GONE,
            "",
            script("a = demo:main", "b-c.d=demo:main [x,y]", "", "[demo.plugins]", "a b = demo"),
            "[gui_scripts]\r\n# note\r\na = demo:main\r\n",
        ],
        [
            *[
                script(f"{name} = demo:main")
                for name in [
                    "  a",
                    "a:b",
                    "python",
                    "python3.12",
                    "Python3",
                    "pythonw",
                    "pypy3",
                    "python.py",
                    "python2",
                    "a+b",
                    "activate",
                    "a b",
                    "../a",
                    "a/b",
                    ".",
                    "",
                    "[a]",
                    "a;b",
                    "a#b",
                    "; a",
                ]
            ],
            *[
                script(f"a = {target}")
                for target in [
                    "demo",
                    "demo:",
                    "demo : main",
                    "demo:main []",
                    "demo:main [x",
                    "demo:main [x,]",
                    "demo:main [x,y-z]",
                    "de-mo:main",
                    "demo:main # note",
                    "demo:main ; note",
                    "demo:main:a",
                    "",
                ]
            ],
            *[
                script("a = demo:main", more)
                for more in [
                    "a = demo:main",
                    "  b = demo:main",
                    "b",
                    "; note",
                    "[console_scripts]\nb = demo:main",
                    "[gui_scripts]\na = demo:main",
                    "[other",
                    "[]",
                    "[other] # note",
                    "[a]\nb = c d",
                    "[a-b]\nb = demo",
                    "[a]\nb = demo\nb = demo",
                    "[a]\n= demo",
                    "[a]\nb =",
                ]
            ],
            *[
                "a = demo:main\n",
                "stray\n",
                "\ufeff" + script("a = demo:main"),
                "[ console_scripts ]\na = demo\n",
                b"# \xe9\n",
            ],
        ],
    ),
    "members": Field(
        [
            {},
            {
                "demo-1.0.data/scripts/a": "#!python\n",
                "demo-1.0.data/data/share/a": "",
                "demo-1.0.data/headers/a.h": "",
            },
            {"demo/": "", "demo-1.0.data/": "", "demo-1.0.data/purelib/": "", "a.pth": "# é\n"},
        ],
        [
            *[
                {name: ""}
                for name in [
                    "other.dist-info",
                    "other.dist-info/",
                    "other-1.dist-info/METADATA",
                    "demo-1.0.data",
                    "demo-1.0.data/odd/",
                    "demo-1.0.data/odd/a",
                    "demo-1.0.data/a",
                    "demo-1.0.data/scripts",
                    "demo-1.0.data/scripts/a/",
                    "demo-1.0.data/scripts/a/b",
                ]
            ],
            *[
                {name: ""}
                for name in [
                    "Demo-1.0.data/purelib/a.py",
                    "other.data/data/a",
                    "other.data/odd/",
                    "demo-1.0.data/purelib/demo",
                    "demo-1.0.data/platlib/demo/__init__.py/a",
                    "demo-1.0.data/scripts/python",
                    "demo-1.0.data/data/bin/python3.exe",
                    "demo/__init__.py/",
                    "./demo/a.py",
                    "demo//a.py",
                    "demo/./a.py",
                    "../a",
                    "/a",
                ]
            ],
            *[
                {"./demo-1.0.data/data/a": ""},
                {"demo-1.0.dist-info/INSTALLER/a": ""},
                {"demo-1.0.dist-info/direct_url.json": "{"},
                {"a.pth": b"# \xe9\n"},
                {"demo-1.0.dist-info/METADATA": None},
                {"demo-1.0.dist-info/WHEEL": None},
            ],
        ],
    ),
    "data row": Field([GONE], ["./{}", "{}/", "demo-1.0.data//scripts/a", "demo-1.0.data\\scripts\\a", "/{}"]),
}


def write_wheel(folder, name, value):
    values = values_of(WHEEL_FIELDS, name, value)

    def line(key, own=""):
        return "" if values[key] is GONE else f"{key}: {values[key].replace('{}', own)}\n"

    stem = f"{values['name']}-{values['version']}"
    info = values["dist-info"].replace("{}", stem) + ".dist-info"
    fields = [line("Metadata-Version"), line("Name", values["name"]), line("Version", values["version"])]
    fields += [line("Requires-Python"), line("Requires-Dist")]
    tag = values["Tag"].replace("{}", "-".join(values["tag"].lower().split("-")[:3]))
    form = WHEEL_FIELDS["WHEEL"].ordinary[0] if callable(values["WHEEL"]) else values["WHEEL"]
    wheel = form.replace("{}", line("Wheel-Version"), 1).replace("{}", tag)
    members = {
        "demo/__init__.py": "def main(): pass\n",
        f"{info}/METADATA": as_bytes(values["METADATA start"] + "".join(fields)) + as_bytes(values["more"]),
        f"{info}/WHEEL": values["WHEEL"](wheel) if callable(values["WHEEL"]) else wheel,
        f"{info}/entry_points.txt": values["entry_points.txt"],
        f"{stem}.data/scripts/a": GONE if values["data row"] is GONE else "",
    }
    members = {path: data for path, data in (members | values["members"]).items() if data not in (GONE, None)}
    files = {path: data for path, data in members.items() if not path.endswith("/")}
    first, *rows, _ = record(files, "").splitlines(keepends=True)
    row = values["RECORD row"]
    for key, part in zip(["{path}", "{hash}", "{size}"], first.strip().split(","), strict=True):
        row = row.replace(key, part)
    if values["data row"] is not GONE:
        path = f"{stem}.data/scripts/a"
        rows[-1] = rows[-1].replace(path, values["data row"].replace("{}", path))
    if values["RECORD end"] is not GONE:
        end = as_bytes(values["RECORD end"]).replace(b"{}", f"{info}/RECORD".encode())
        members[f"{info}/RECORD"] = "".join([row, *rows]).encode() + end
    file = "-".join(filter(None, [stem, values["build"], values["tag"]])).replace("/", "")
    return make_zip(folder / f"{file}.whl", members, dict.fromkeys(members, 0o755))
