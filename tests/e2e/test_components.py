"""Finding bundled components in binaries that clang and lld build, and writing SBOMs of them."""

import hashlib
import json
import os
import random
import struct
import zlib
from pathlib import Path

import pytest
from support.images import make_image
from support.packages import core_metadata, make_conda, make_wheel
from support.program import BUILD, check, inspect, report, run
from support.records import cargo_record, go_record, package_note, with_section
from support.sanitizers import skip_if_sanitized
from support.toolchain import ANSWER, LINUX, MACOS, WINDOWS, link_library, tool

TAG = "cp312-cp312-manylinux_2_28_x86_64"
TARGETS = [LINUX, "aarch64-linux-gnu", MACOS, "x86_64-apple-macos11", WINDOWS, "aarch64-pc-windows-msvc"]
EXPORT = """
#ifdef _WIN32
#define API __declspec(dllexport)
#else
#define API
#endif
"""


def library(name, source=ANSWER, target=LINUX, **options):
    return link_library(Path("built", name).absolute(), EXPORT + source, target, **options)


def holding(*strings):
    return "".join(f'API const char *text{i}(void) {{ return "{text}"; }}\n' for i, text in enumerate(strings))


def wheel_of(files, folder="dist", **options):
    return make_wheel(Path(folder).absolute(), files, **({"tag": TAG} | options))


def components(path):
    return {one["value"] for one in inspect(path, "component")}


def sbom(path, *words, **options):
    done = run("sbom", path, *words, **options)
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)


def openssl(version):
    return library(f"openssl-{version}.so", holding(f"OpenSSL {version} 22 Oct 2024"))


def test_each_kind_of_version_symbol_is_read_whatever_the_compiler_makes_of_it():
    generator = random.Random(17)
    files, expected = {}, set()
    for target in TARGETS:
        for level in "-O0", "-O2", "-Os":
            a, b, c = generator.randint(1, 9), generator.randint(10, 19), generator.randint(0, 19)
            source = f"""
            API int WebPGetDecoderVersion(void) {{ return {a << 16 | b << 8 | c}; }}
            API const char *hb_version_string(void) {{ return "{a}.{b}.{c}"; }}
            API const char *const xmlParserVersion = "2{b}{c:02}";
            API const int xsltLibxsltVersion = {a * 10000 + b * 100 + c};
            API const char sqlite3_version[] = "3.{b}.{c}";
            API void zmq_version(int *x, int *y, int *z) {{ *z = {c}; *x = {a}; *y = {b}; }}
            static struct {{ int age, number; const char *text; }} info = {{1, 2, "{b}.{a}.{c}"}};
            API void *nghttp2_version(int least) {{ return least > 99 ? 0 : &info; }}
            struct library {{ void *memory; int major, minor, patch; }};
            API int FT_New_Library(struct library *(*allocate)(void), struct library **out) {{
              struct library *made = allocate();
              if (!made) return 64;
              made->memory = out; made->major = 2; made->minor = {b}; made->patch = {c};
              *out = made;
              return 0;
            }}
            API const char *opj_version(int which) {{ return which ? "2.5.0" : "2.4.0"; }}
            """
            name = f"{target}{level}.bin"
            files[name] = library(name, source, target, flags=[level])
            versions = [f"{project} {a}.{b}.{c}" for project in ("libwebp", "HarfBuzz", "libxslt", "ZeroMQ")]
            versions += [f"libxml2 2.{b}.{c}", f"SQLite 3.{b}.{c}", f"nghttp2 {b}.{a}.{c}", f"FreeType 2.{b}.{c}"]
            expected |= {(name, version) for version in versions}

    assert {(one["file"], one["value"]) for one in inspect(wheel_of(files), "component")} == expected


@pytest.mark.parametrize("target", [LINUX, MACOS])
def test_a_hidden_static_copy_is_found(target):
    source = """
    __attribute__((visibility("hidden"), used)) unsigned ZSTD_versionNumber(void) { return 10507; }
    int answer(void) { return 42; }"""
    (found,) = inspect(library("core.so", source, target), "component")
    assert (found["value"], found["how"]) == ("zstd 1.5.7", "static")


def test_a_mention_is_not_a_copy():
    banner = "OpenSSL 3.4.0 22 Oct 2024"
    crypto = library("libcrypto.so.3", link=["-soname", "libcrypto.so.3"])
    files = {
        "demo/links.so": library("links.so", holding(banner), link=[crypto]),
        "demo/imports.so": library("imports.so", holding(banner) + "int SSL_new(); int f() { return SSL_new(); }"),
        "demo/says.so": library("says.so", holding("needs OpenSSL 1.1.1 or later", f"tested with {banner}", "21406")),
        "demo/pointer.so": library("pointer.so", "void *zlibVersion, *gsl_set_error_handler = &zlibVersion;"),
        "demo/libssl-helper.so": library("helper.so"),
        "demo/notes.txt": banner,
    }
    assert components(wheel_of(files)) == set()


def test_words_that_any_user_of_a_library_may_hold_name_nothing():
    words = holding("requires FFmpeg version 4.4", "XML_CATALOG_FILES", "PGSERVICEFILE", "FREETYPE_PROPERTIES", "3.9.0")
    words += (
        'int sqlite3_open(const char *); int f(void) { return sqlite3_open("attempt to write a readonly database"); }'
    )
    files = {"demo/m.so": library("m.so", words), "demo/libhistory.so": library("libhistory.so")}
    assert components(wheel_of(files)) == set()


def test_the_program_does_not_take_its_own_table_for_the_libraries():
    skip_if_sanitized("the program is very large")
    found = inspect(wheel_of({"demo/wheelgate": BUILD / "wheelgate"}), "component")
    assert [one["value"] for one in found if "string" in one["evidence"] and one["value"] != "libstdc++"] == []


def test_a_long_banner_is_not_cut_inside_a_credential():
    banner = f"{'x' * 65} https://bob:hunter2Secret9hunter2Secret@host.invalid/ HDF5 library version: 1.14.2"
    said = str(sbom(wheel_of({"demo/m.so": library("m.so", holding(banner))})))
    assert "1.14.2" in said and "hunter2" not in said


def test_a_gpl_notice_counts_after_many_copyright_lines():
    notice = ["Demo", *["Copyright (c) 2004-2026 The authors of the demonstration."] * 5, "GNU General Public License"]
    files = {"demo/libgsl.so": library("libgsl.so")}
    files["demo-1.0.dist-info/METADATA"] = core_metadata(fields=["License: " + "\n  ".join(notice)])
    assert not check(wheel_of(files)).findings("undeclared-copyleft")


def test_libraries_are_named_under_hashes_and_take_a_version_only_from_their_own_project():
    files = {
        "a.libs/libcrypto-0123abcd.so.3": openssl("3.4.0"),
        "a.libs/libssl-demo-0123abcd.so.3": library("plain.so"),
        "a.libs/libwebp-0123abcd.so.7.2.0": library("plain.so"),
        "b.libs/libssl-3-x64-" + "0123abcd" * 4 + ".dll": library("plain.dll", "API " + ANSWER, WINDOWS),
        "c/.dylibs/libz.1.3.1.dylib": library(
            "z.dylib", holding(" zlib-ng 2.2.4", " inflate 1.3.1 Copyright 1995-"), MACOS
        ),
    }
    found = {one["file"]: one["value"] for one in inspect(wheel_of(files), "component")}
    assert [found[file] for file in files] == ["OpenSSL 3.4.0", "OpenSSL 3.4.0", "libwebp", "OpenSSL", "zlib-ng 2.2.4"]


def test_a_lone_string_counts_only_if_it_is_the_only_one():
    sign = "Application built with libpng-"
    assert components(library("one.so", holding(sign, "1.6.44"))) == {"libpng 1.6.44"}
    assert components(library("two.so", holding(sign, "1.6.44", "1.6.2"))) == {"libpng"}


def test_a_version_resource_fills_in_what_the_code_does_not_state():
    def dll(product, version, source="API " + ANSWER):
        strings = f'VALUE "ProductName", L"{product}" VALUE "ProductVersion", L"{version}"'
        Path("a.rc").write_text(f'1 VERSIONINFO {{ BLOCK "StringFileInfo" {{ BLOCK "040904b0" {{ {strings} }} }} }}')
        tool("llvm-rc", "/no-preprocess", "/fo", "a.res", "a.rc")
        return library("a.dll", source, WINDOWS, link=["a.res"]).read_bytes()

    files = {
        "a/gdal-0123abcd.dll": dll("GDAL/OGR", "3.6.4"),
        "a/libcurl.dll": dll("The curl library", "7.0", holding("libcurl/8.11.0")),
        "a/libwebp.dll": dll("WebP DLL", "1.0.6"),
        "a/other.dll": dll("Acme Engine", "2.1"),
        "a/unfilled.dll": dll("Template", "VER_FILEVERSION"),
    }
    assert components(wheel_of(files)) == {"GDAL 3.6.4", "curl 8.11.0", "libwebp", "Acme Engine 2.1"}


CRATES = [
    {"name": "serde", "version": "1.0.210", "source": "registry"},
    {"name": "cc", "version": "1.1.0", "source": "registry", "kind": "build"},
    {"name": "demo", "version": "0.1.0", "source": "local", "root": True},
]
MODULES = (
    "path\tx.invalid/demo\ndep\tx.invalid/a\tv1.2.0\th1:x\ndep\tx.invalid/b\tv1.0.0\n=>\tx.invalid/c\tv2.0.0\th1:y\n"
)


@pytest.mark.parametrize(
    ("target", "cargo", "go"),
    [(LINUX, ".dep-v0", ".go.buildinfo"), (MACOS, "__DATA,.dep-v0", "__DATA,__go_buildinfo"), (WINDOWS, ".dep-v0", "")],
)
def test_records_of_rust_and_go(target, cargo, go):
    source = with_section(cargo, cargo_record(CRATES), "a") + with_section(go, go_record("go1.23.4", MODULES), "b")
    path = library("core.bin", f"{source}API {ANSWER}", target)
    go_modules = {"stdlib 1.23.4", "x.invalid/a v1.2.0", "x.invalid/c v2.0.0"}
    assert components(path) == {"serde 1.0.210", "demo 0.1.0", *go_modules}
    assert {one["purl"] for one in sbom(path)["components"] if "purl" in one} == {
        "pkg:cargo/serde@1.0.210",
        *(f"pkg:golang/{module.replace(' ', '@')}" for module in go_modules),
    }


def test_records_of_distributions_keep_their_release():
    note = package_note({"type": "rpm", "os": "fedora", "name": "openssl", "version": "3.4.0-2.fc42"})
    link = b"libfoo.so.1.0-1.0.9-3.el8.x86_64.debug\0"
    files = {
        "libcrypto-0123abcd.so.3": library(
            "a.so", holding("OpenSSL 3.4.0 22 Oct 2024") + with_section(".note.package", note)
        ),
        "libfoo-0123abcd.so.1.0": library("b.so", with_section(".gnu_debuglink", link)),
    }
    assert {one["purl"] for one in sbom(wheel_of(files))["components"] if "purl" in one} == {
        "pkg:rpm/fedora/openssl@3.4.0-2.fc42",
        "pkg:generic/libfoo@1.0.9-3.el8",
    }


def test_a_damaged_record_is_a_finding():
    records = [
        (".dep-v0", cargo_record(CRATES)[:-9]),
        (".dep-v0", zlib.compress(b'{"packages": [{"name": 3}]}')),
        (".go.buildinfo", go_record("go1.23.4", MODULES)[:-40]),
        (
            ".note.package",
            package_note({"name": "x"})[:4] + struct.pack("<I", 1 << 30) + package_note({"name": "x"})[8:],
        ),
    ]
    wheel = wheel_of({f"demo/{i}.so": library(f"{i}.so", with_section(*record)) for i, record in enumerate(records)})
    result = check(wheel)
    assert result.exit == 0
    assert result.values("sbom-mismatch") == [f"damaged record in {section}" for section, _ in records]
    done = run("sbom", wheel)
    assert done.returncode == 2
    assert "demo/2.so: the record in .go.buildinfo" in done.stderr
    assert json.loads(done.stdout)["components"]


def test_a_huge_record_or_sbom_is_a_named_limit():
    record = zlib.compress(b'{"packages": []' + b" " * (9 << 20) + b"}")
    wheel = wheel_of({"demo/core.so": library("core.so", with_section(".dep-v0", record))})
    result = check(wheel)
    assert result.exit == 2
    assert "--limit record-size=" in result.outcome("sbom-mismatch")["reason"]
    assert check(wheel, "--limit", "record-size=10MiB").exit == 0

    wheel = wheel_of({"demo-1.0.dist-info/sboms/a.json": " " * 5000}, "other")
    assert "--limit text-size=" in check(wheel, "--limit", "text-size=4096").outcome("sbom-mismatch")["reason"]


@pytest.fixture
def bundle():
    name = "libcrypto-0123abcd.so.3"
    crypto = library(name, holding("OpenSSL 3.4.0 22 Oct 2024"), link=["-soname", name])
    link = [crypto, "-rpath", "$ORIGIN/../demo.libs"]
    return {
        "demo/__init__.py": "",
        "demo/_core.abi3.so": library("core.so", "void PyInit__core(void) {}" + holding("libcurl/8.11.0"), link=link),
        f"demo.libs/{name}": crypto,
        "demo.libs/libmystery-0123abcd.so": library("plain.so"),
    }


def test_cyclonedx_has_identifiers_hashes_licences_and_the_load_graph(bundle):
    wheel = wheel_of(bundle, fields=["License-Expression: MIT"])
    document = sbom(wheel)
    root = document["metadata"]["component"]
    assert (root["purl"], root["licenses"]) == ("pkg:pypi/demo@1.0", [{"expression": "MIT"}])
    assert root["hashes"][0]["content"] == hashlib.sha256(wheel.read_bytes()).hexdigest()
    parts = {one["name"]: one for one in document["components"]}
    assert (parts["OpenSSL"]["purl"], parts["OpenSSL"]["cpe"], parts["OpenSSL"]["licenses"]) == (
        "pkg:generic/openssl@3.4.0",
        "cpe:2.3:a:openssl:openssl:3.4.0:*:*:*:*:*:*:*",
        [{"expression": "Apache-2.0"}],
    )
    mystery = parts["demo.libs/libmystery-0123abcd.so"]
    assert mystery["properties"] == [{"name": "wheelgate:identity", "value": "unidentified"}]
    assert mystery["hashes"][0]["content"] == hashlib.sha256(bundle[mystery["name"]].read_bytes()).hexdigest()
    names = {one["bom-ref"]: one["name"] for one in [root, *parts.values()]}
    needs = {names[one["ref"]]: {names[ref] for ref in one["dependsOn"]} for one in document["dependencies"]}
    assert needs["demo/_core.abi3.so"] == {"demo.libs/libcrypto-0123abcd.so.3", "curl"}
    assert needs["demo.libs/libcrypto-0123abcd.so.3"] == {"OpenSSL"}


@pytest.mark.parametrize("standard", ["cyclonedx", "spdx"])
def test_an_sbom_is_reproducible_and_holds_until_the_bytes_change(bundle, standard):
    wheel = wheel_of(bundle)
    (document,) = {run("sbom", wheel, "--format", standard, "--jobs", jobs).stdout for jobs in (1, 4)}
    bundle["demo-1.0.dist-info/sboms/demo.json"] = b"\xef\xbb\xbf" + document.replace("\n", "\r\n").encode()
    assert check(wheel_of(bundle, "same")).status("sbom-mismatch") == "passed"

    bundle["demo.libs/libcrypto-0123abcd.so.3"] = openssl("3.4.1")
    found = check(wheel_of(bundle, "changed")).values("sbom-mismatch")
    assert sorted(found) == ["OpenSSL", "demo.libs/libcrypto-0123abcd.so.3"]


def test_spdx_takes_its_time_from_source_date_epoch(bundle):
    wheel = wheel_of(bundle)
    document = sbom(wheel, "--format", "spdx", env=os.environ | {"SOURCE_DATE_EPOCH": "1700000000"})
    assert document["creationInfo"]["created"] == "2023-11-14T22:13:20Z"
    assert {one["relationshipType"] for one in document["relationships"]} == {"DESCRIBES", "CONTAINS", "DYNAMIC_LINK"}
    done = run("sbom", wheel, "--format", "spdx", env=os.environ | {"SOURCE_DATE_EPOCH": "today"})
    assert (done.returncode, done.stdout) == (2, "")
    assert "SOURCE_DATE_EPOCH" in done.stderr


def test_invalid_sboms():
    header = {"bomFormat": "CycloneDX", "specVersion": "1.6"}
    documents = [
        "",
        "{",
        "[]",
        json.dumps(header).encode("utf-16"),
        json.dumps(header | {"components": {}}),
        json.dumps(header | {"components": [{"type": "library"}]}),
        json.dumps(header | {"components": [{"type": "library", "name": "a", "version": 1}]}),
        json.dumps({"spdxVersion": "SPDX-2.3"}),
    ]
    files = {f"demo-1.0.dist-info/sboms/{i}.json": document for i, document in enumerate(documents)}
    unjudged = {"demo-1.0.dist-info/sboms/a.xml": "<bom/>", "demo-1.0.dist-info/sboms/3.spdx.json": '{"@context": ""}'}
    found = check(wheel_of(files | unjudged)).findings("sbom-mismatch")
    assert [(one["file"], one["value"]) for one in found] == [(file, "invalid SBOM") for file in files]


def test_sboms_of_conda_packages_and_images(tmp_path):
    conda = make_conda(tmp_path, {"lib/libcrypto.so.3": openssl("3.4.0")}, license="Apache 2")
    root = sbom(conda)["metadata"]["component"]
    assert (root["purl"], root["licenses"]) == ("pkg:conda/demo@1.0", [{"license": {"name": "Apache 2"}}])

    site = "usr/lib/python3.12/site-packages"
    layer = {
        f"{site}/My_Demo-2.0.dist-info/METADATA": core_metadata("My_Demo", "2.0", fields=["License-Expression: ISC"]),
        f"{site}/My_Demo-2.0.dist-info/RECORD": "demo/core.so,,\n",
        f"{site}/demo/core.so": openssl("3.4.0"),
    }
    document = sbom(make_image(tmp_path / "image.tar", [layer]))
    project, file, component = document["components"]
    assert document["metadata"]["component"]["type"] == "container"
    assert (project["purl"], project["licenses"]) == ("pkg:pypi/my-demo@2.0", [{"expression": "ISC"}])
    assert {"ref": project["bom-ref"], "dependsOn": [file["bom-ref"]]} in document["dependencies"]
    assert component["version"] == "3.4.0"


@pytest.mark.parametrize("standard", ["cyclonedx", "spdx"])
def test_text_stays_text_and_credentials_are_hidden(standard):
    odd, password = 'a"},\x1b[31m@?#\n', "Zq8vK2mW9xT4rL7p"
    crates = [{"name": odd, "version": f"https://me:{password}@index.invalid/1", "source": "registry"}]
    files = {"demo/core.so": library("core.so", with_section(".dep-v0", cargo_record(crates)))}
    wheel = wheel_of(files, fields=[f"License: https://me:{password}@index.invalid/terms"])
    done = run("sbom", wheel, "--format", standard)
    assert password.lower() not in done.stdout.lower()
    assert "\x1b" not in done.stdout
    assert odd in [one["name"] for one in json.loads(done.stdout)["packages" if standard == "spdx" else "components"]]
    assert "pkg:cargo/a%22%7D%2C%1B%5B31m%40%3F%23%0A@" in done.stdout


def test_inspect_and_diff_show_components():
    old = wheel_of({"demo/core.so": openssl("3.3.2")}, "old")
    new = wheel_of({"demo/core.so": openssl("3.4.0")}, "new", version="1.1")
    assert "components  OpenSSL 3.3.2" in run("inspect", old).stdout
    assert run("check", old, "--snapshot", "old.snapshot").returncode == 0
    for before in old, "old.snapshot":
        assert "OpenSSL 3.3.2 to 3.4.0" in run("diff", before, new).stdout


def test_a_rule_file_adds_a_component_and_sets_a_floor():
    Path("wheelgate.toml").write_text(r"""
        [data.components.Acme]
        license = "AGPL-3.0-only"
        banners = ['re:^Acme engine (\d+\.\d+)$']

        [rule.old-openssl]
        fact = "component-version"
        where = { name = "OpenSSL" }
        min = "3.0.14"
        """)
    files = {f"demo/{version}.so": openssl(version) for version in ("1.1.1w", "3.0.9", "3.0.14", "3.10.0")}
    result = report("check", wheel_of(files | {"demo/acme.so": library("acme.so", holding("Acme engine 2.1"))}))
    assert result.values("old-openssl") == ["1.1.1w", "3.0.9"]
    assert result.values("undeclared-copyleft") == ["Acme"]


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ("banners = ['re:(']", "is not valid"),
        (r"banners = ['re:\d+']", "needs three plain characters"),
        ("fork-of = 'Acme'", "a fork of itself"),
        ("numbers.acme_version = [0]", "a unit is at least 1"),
        ("banner = 'x'", "did you mean 'banners'"),
    ],
)
def test_a_wrong_row_is_refused_with_its_line(row, message):
    Path("wheelgate.toml").write_text(f"[data.components.Acme]\n{row}\n")
    done = run("check", wheel_of({"demo/__init__.py": ""}))
    assert done.returncode == 2
    assert "wheelgate.toml:2" in done.stderr
    assert message in done.stderr
