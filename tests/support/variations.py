"""Wheels and conda packages that are healthy but for one field.

Each field has ordinary values, which build tools write and which must pass, and odd ones, about which only the real
installers know. More odd values come from editing any of them at random.
"""

import hashlib
import json
import zipfile
from dataclasses import dataclass, field

import zstandard
from support.packages import as_bytes, make_zip, record, tar_bytes

HUGE = 2**64 - 1
GONE = object()
# Fields whose values only choose among what this file writes.
WHOLE_WORDS = ["form"]
HERE = "cp312-cp312-manylinux_2_17_x86_64"


@dataclass
class Field:
    ordinary: list
    odd: list = field(default_factory=list)


def edited(random, value):
    """The text with one character added, dropped, changed or put in the other case."""
    at = random.randrange(len(value) + 1)
    new = random.choice([*" \t.,:;=-_+*!#@/()[]'\"01a", "\n", "\r", "é", value[at : at + 1].swapcase(), "", ""])
    return value[:at] + new + value[at + random.randrange(2) :]


def variations(fields, random, edits):
    """(field, value, kind) for each ordinary and each odd value, and then for that many edited ones."""
    listed = [(name, value, "ordinary") for name, values in fields.items() for value in values.ordinary]
    listed += [(name, value, "odd") for name, values in fields.items() for value in values.odd]
    texts = [(name, value) for name, value, _ in listed if isinstance(value, str) and name not in WHOLE_WORDS]
    return listed + [(name, edited(random, value), "edited") for name, value in random.choices(texts, k=edits)]


def script(*lines):
    return "\n".join(["[console_scripts]", *lines, ""])


# The first ordinary value of a field is the one that it has when another is varied.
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


def values_of(fields, name, value):
    return {key: values.ordinary[0] for key, values in fields.items()} | {name: value}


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


ODD_KINDS = [None, True, 1, 1.5, "a", ["a"], {"a": 1}]
PLACEHOLDER = "/opt/" + "p" * 250


def python_link(*entry_points, **keys):
    return {"noarch": {"type": "python", "entry_points": list(entry_points)}, "package_metadata_version": 1} | keys


CONDA_FIELDS = {
    "form": Field([".tar.bz2", ".conda"], ["renamed.tar.bz2", "renamed.conda"]),
    "index.version": Field(["1.0", "1!2.0a1_b+c"], [GONE, 1, "1..0", "1.0-a", "1.*"]),
    "index.build": Field(["0", "py312h1234567_0"], [GONE, 0, "a b", "a-b"]),
    "index.build_number": Field([0, 7], [GONE, -1, "1", 1.5, None]),
    "index.subdir": Field(["linux-64", "noarch"], [GONE, 1, None]),
    "index.noarch": Field([GONE, "generic"], [*ODD_KINDS, False, "Generic", ""]),
    "index.depends": Field([[], GONE, ["a >=1,<2", "b 1.* *_0"]], [*ODD_KINDS, [1], ["a >=1,,2"], [""]]),
    "index.constrains": Field([GONE, ["a <0a0"]], [*ODD_KINDS, [1]]),
    "index.license": Field([GONE, "MIT"], ODD_KINDS),
    "index.license_family": Field([GONE, "MIT"], ODD_KINDS),
    "index.timestamp": Field([GONE, 1700000000000], [*ODD_KINDS, "1700000000", "2024-01-01T00:00:00", -1]),
    "index.track_features": Field([GONE, "a b", ""], [*ODD_KINDS, [1]]),
    "index.features": Field([GONE, "a"], ODD_KINDS),
    "index.arch": Field([GONE, "x86_64", None], ODD_KINDS),
    "index.platform": Field([GONE, "linux", None], ODD_KINDS),
    "index.size": Field([GONE], ODD_KINDS),
    "index.python_site_packages_path": Field([GONE], ODD_KINDS),
    "paths_version": Field([1], [GONE, 2, "1", 1.0]),
    "path._path": Field(["share/a"], [GONE, 1, "share/b", "./share/a", "share\\a", "share"]),
    "path.path_type": Field(["hardlink"], [GONE, *ODD_KINDS, "file", "softlink", "directory", "pyc_file", "HARDLINK"]),
    "path.sha256": Field([hashlib.sha256(b"a").hexdigest()], [GONE, *ODD_KINDS, ""]),
    "path.size_in_bytes": Field([1], [GONE, *ODD_KINDS, "1", 2, -1, 1.0]),
    "path.no_link": Field([GONE, True], ODD_KINDS),
    "path.file_mode": Field([GONE], [*ODD_KINDS, "text"]),
    "path.prefix_placeholder": Field([GONE], [*ODD_KINDS, PLACEHOLDER, ""]),
    "mode of a placeholder": Field([GONE, "text", "binary"], [None, "bin", "", "Text"]),
    "another row": Field(
        [GONE, {"path_type": "softlink", "sha256": hashlib.sha256(b"a").hexdigest(), "size_in_bytes": 1}],
        [
            {"path_type": "softlink"},
            {"path_type": "hardlink", "sha256": "", "size_in_bytes": 1},
            {"path_type": "softlink", "size_in_bytes": 1},
            {"path_type": "directory"},
        ],
    ),
    "link.json": Field(
        [
            GONE,
            python_link(),
            python_link("a = demo:main"),
            {"noarch": {"type": "generic"}, "package_metadata_version": 1},
        ],
        [
            *[
                {"noarch": {"type": "python"}},
                {"package_metadata_version": 1},
                [],
                python_link(package_metadata_version=2),
                python_link(package_metadata_version="1"),
            ],
            *[
                python_link(noarch=noarch)
                for noarch in [
                    None,
                    "python",
                    {},
                    {"type": "odd"},
                    {"type": "python", "entry_points": "a = demo:main"},
                    {"type": "python", "entry_points": None},
                ]
            ],
            *[
                python_link(entry)
                for entry in [1, "a", "a = demo", "a=demo:main [x]", "../a = demo:main", "a b = demo:main"]
            ],
            python_link("a = demo:main", "a = demo:main"),
        ],
    ),
    "has_prefix": Field(
        [GONE, "", "share/a\n", f"{PLACEHOLDER} text share/a\n", f'"{PLACEHOLDER}" binary "share/a"\n'],
        [
            "text share/a\n",
            "/opt/p bin share/a\n",
            "/opt/p text share/a b\n",
            '"share/a\n',
            "# a b\n",
            "\n",
            "/opt/p text share/b\n",
        ],
    ),
    "members": Field(
        [{}],
        [
            {"info/index.json": None},
            {"info/index.json": "{"},
            {"info/paths.json": None},
            {"info/paths.json": "[]"},
            {"info/about.json": "{"},
            {"info/has_prefix": "a b"},
            {"info/repodata_record.json": "{"},
        ],
    ),
}


def write_conda(folder, name, value):
    values = values_of(CONDA_FIELDS, name, value)

    def table(prefix):
        return {key.removeprefix(prefix): v for key, v in values.items() if key.startswith(prefix) and v is not GONE}

    index, row = {"name": "demo"} | table("index."), table("path.")
    if values["mode of a placeholder"] is not GONE:
        row |= {"prefix_placeholder": PLACEHOLDER, "file_mode": values["mode of a placeholder"]}
    files, rows, info = {"share/a": "a"}, [row], {}
    links = {}
    if values["another row"] is not GONE:
        rows.append({"_path": "share/b"} | values["another row"])
        links = {} if rows[-1]["path_type"] == "directory" else {"share/b": "a"}
    if values["link.json"] is not GONE:
        info["info/link.json"] = json.dumps(values["link.json"])
        if "generic" not in info["info/link.json"]:
            files["site-packages/demo.py"] = code = "def main(): pass"
            rows.append(
                row
                | {
                    "_path": "site-packages/demo.py",
                    "sha256": hashlib.sha256(code.encode()).hexdigest(),
                    "size_in_bytes": len(code),
                }
            )
            index |= {"noarch": "python", "subdir": "noarch", "depends": ["python >=3.9"]}
    if values["has_prefix"] is GONE:
        info["info/paths.json"] = json.dumps(
            {"paths": rows} | {"paths_version": v for v in table("paths_version").values()}
        )
    else:
        info |= {"info/files": "share/a\n", "info/has_prefix": values["has_prefix"]}
    info = {"info/index.json": json.dumps(index)} | info | values["members"]
    info = {path: data for path, data in info.items() if data is not None}
    stem = f"demo-{index.get('version', '1.0')}-{index.get('build', '0')}".replace("/", "")
    path = folder / (stem + (".conda" if values["form"].endswith(".conda") else ".tar.bz2"))
    folder.mkdir(parents=True)
    if path.suffix == ".conda":
        parts = {
            f"{kind}-{stem}.tar.zst": zstandard.compress(tar_bytes(part))
            for kind, part in [("pkg", files), ("info", info)]
        }
        make_zip(path, {"metadata.json": '{"conda_pkg_format_version": 2}'} | parts, method=zipfile.ZIP_STORED)
    else:
        path.write_bytes(tar_bytes(info | files, links=links, codec="bz2"))
    return path.rename(path.with_name(f"re{path.name}")) if values["form"].startswith("renamed") else path
