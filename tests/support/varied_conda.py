"""conda packages that are healthy but for one field."""

import hashlib
import json
import zipfile

import zstandard

from support.packages import make_zip, tar_bytes
from support.variations import GONE, Field, values_of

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
    "paths_version": Field([1], [GONE, 2, "1"]),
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
        version = {} if values["paths_version"] is GONE else {"paths_version": values["paths_version"]}
        info["info/paths.json"] = json.dumps({"paths": rows} | version)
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
