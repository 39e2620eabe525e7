"""First inputs for each fuzz target, from the tests' own fixtures. The targets' sources say what form they take."""

import base64
import bz2
import gzip
import hashlib
import json
import lzma
import struct
import tomllib
import zlib

import zstandard
from differential.test_binaries import consumer, fat
from differential.test_processors import CASES, KERNEL, build
from differential.test_python_syntax import CONSTRUCTS, PIECES
from differential.test_values import Maker
from support.gpu import fatbin, fatbin_entry, hip_bundle, library_with
from support.packages import MODULE, as_bytes, core_metadata, make_conda, make_wheel, tar_bytes
from support.packages import record as record_of
from support.program import FIXTURES, ROOT
from support.records import cargo_record, go_record, package_note
from support.servers import Site
from support.toolchain import LINUX, MACOS, WASM, WINDOWS, compile_object, link_library, tool
from support.zips import ODDITIES, odd_wheel

GETTERS = FIXTURES / "gpu/getters.cpp"
RULE_FILES = [
    tomllib.loads(path.read_text()) for path in sorted(ROOT.glob("rules/**/*.toml")) if "data" not in path.parts
]
RULE_TESTS = [test for file in RULE_FILES for test in file.get("test", [])]


def versions(_):
    make = Maker(1)
    for _ in range(20):
        yield "\n".join([make.version(), make.version(), make.conda_version(), make.match_spec()])
        yield "\n".join([make.conda_version(), make.conda_version(), make.version(), make.match_spec()])
    for last in ["a[version='>=1', build=\"p*\", when=b]", "a (1|2),^3.*$", "a-1-1-py2.py3-none-any.whl", "a-1.tar.gz"]:
        yield f"1\n1.0\n1.0.0\n{last}"


def requirements(_):
    make = Maker(1)
    for _ in range(40):
        yield "\n".join([make.requirement(), make.version(), make.specifiers()])
    yield f"demo>=3.9; {make.marker(3)}\n3.10\n<4"


def python(_):
    yield from PIECES
    yield from (source for _, source in CONSTRUCTS)
    for test in RULE_TESTS:
        for file, given in test.get("given", {}).items():
            if file.endswith(".py") and all(isinstance(line, str) for line in given.get("line", [None])):
                yield "\n".join(given["line"])


def patterns(_):
    for glob in ["**/*.{so,dll}", "lib?.s\\*", "a{b,{c,d}}*", "*.so*"]:
        yield f"{glob}\nlib/libdemo.so"
    for regex in [r"^lib(\w+)\.so$", r"de[[:alpha:]\]]{1,2}o+", r"(?i)a|b", r"(?P<a>l)(?:i)b\Q.\E?\x64*", r"\pLib\b"]:
        yield f"re:{regex}\nlibdemo.so"


def symbols(folder):
    for target in [LINUX, WINDOWS]:
        code = compile_object(folder / "names.o", FIXTURES / "binaries/names.cpp", target, "c++")
        yield from tool("llvm-nm", "--just-symbol-name", code).split()


def compact(target):
    """Padding is a waste of changes. But Windows reads a section from a multiple of 512 bytes."""
    if "windows" in target:
        return []
    return ["-headerpad", "0"] if "apple" in target else ["-z", "max-page-size=16"]


def libraries(folder, *targets):
    for target in targets:
        yield consumer(folder, target, compact(target)).read_bytes()
    for target in targets[:2]:
        yield link_library(folder / "getters", GETTERS, target, "c++", link=compact(target)).read_bytes()


def vector_code(folder, target):
    exports = ["/export:PyInit__core", "/export:kernel"] if target == WINDOWS else []
    for case in list(CASES)[3:5] + list(CASES)[-2:]:
        yield build(folder / "vector", case, target, exports + compact(target)).read_bytes()


def wasm(folder):
    library = link_library(folder / "libf.so", target=WASM, flags=["-fvisibility=default"])
    yield library.read_bytes()
    flags = ["-fvisibility=default", "-fwasm-exceptions"]
    yield link_library(folder / "m.so", GETTERS, WASM, "c++", flags, [library, "-rpath", "$ORIGIN"]).read_bytes()


def elf(folder):
    yield from vector_code(folder, LINUX)
    sve = ["-O2", "-march=armv9-a", "-fasynchronous-unwind-tables"]
    yield link_library(
        folder / "sve", KERNEL, "aarch64-linux-gnu", "c", sve, ["--eh-frame-hdr", *compact(LINUX)]
    ).read_bytes()
    yield from libraries(folder, LINUX, "aarch64-linux-gnu", "powerpc-linux-gnu", "s390x-linux-gnu")
    for style in ["gnu", "sysv"]:
        library = consumer(folder, LINUX, [f"--hash-style={style}"], ["-fcf-protection"])
        tool("llvm-objcopy", "--strip-sections", library)
        yield library.read_bytes()
    yield library_with(folder / "gpu.so", ".nv_fatbin", fatbin("sm_90")).read_bytes()
    yield compile_object(folder / "object.o", GETTERS, LINUX, "c++", ["-g"]).read_bytes()


def macho(folder):
    yield from vector_code(folder, "x86_64-apple-macos11")
    slices = list(libraries(folder, "x86_64-apple-macos10.12", MACOS, "x86_64-apple-macos14"))
    yield from slices
    yield fat((0x1000007, slices[0]))
    yield compile_object(folder / "object.o", GETTERS, MACOS, "c++").read_bytes()


def pe(folder):
    yield from vector_code(folder, WINDOWS)
    yield from libraries(folder, WINDOWS, "aarch64-pc-windows-msvc", "i686-pc-windows-msvc")
    yield consumer(folder, WINDOWS, ["/delayload:provider.dll", "/debug:symtab", *compact(WINDOWS)]).read_bytes()


def gpu(folder):
    yield fatbin("sm_80", "sm_90a", "compute_120f") + bytes(8) + fatbin(fatbin_entry("sm_75", kind=8, payload=0))
    cubin = link_library(folder / "cubin").read_bytes()
    for flags, payload in [(0, cubin), (0x8000, zstandard.compress(cubin))]:
        sizes = struct.pack("<QI8xI8xQ8xQ", len(payload), len(payload), 90, flags, len(cubin))
        yield fatbin(struct.pack("<HHI", 2, 0x101, 64) + sizes + payload)
    plain = hip_bundle(folder, "gfx90a:xnack-", "gfx1100")
    yield from [plain, b"Z" + plain[:512]]
    for version in [2, 3]:
        yield hip_bundle(folder, "gfx942", compressed_version=version).rstrip(b"\0")


def signature(folder):
    """The linker's own, with the hashes that it would have for a file of zeros."""
    library = link_library(folder / "signed.dylib", target=MACOS).read_bytes()
    start = library.rindex(b"\xfa\xde\x0c\xc0")
    blob = library[start:]
    for offset in range(0, start, 4096):
        page = library[offset : min(offset + 4096, start)]
        blob = blob.replace(hashlib.sha256(page).digest(), hashlib.sha256(bytes(len(page))).digest())
    yield struct.pack("<H", start) + blob


def zip_files(folder):
    yield make_wheel(folder).read_bytes()
    yield make_conda(folder, MODULE).read_bytes()
    for _, options in ODDITIES:
        yield odd_wheel(folder, **options).read_bytes()


def record(_):
    rows = record_of({'demo/a,"b.py': "VALUE = 1\n"}, "demo-1.0.dist-info/RECORD")
    yield from [rows, rows.replace("\n", "\r\n"), rows.replace("sha256", "md5"), rows * 2 + "demo/,,\n"]


def metadata(_):
    yield core_metadata(
        requires=["a[b]>=1; extra == 'c'"], fields=["Summary: one", " two", "Tag: py3-none-any", "", "x"]
    )
    for test in RULE_TESTS:
        for given in test.get("given", {}).values():
            if isinstance(given, dict) and "metadata" in given:
                fields = [item for item in given["metadata"] if isinstance(item, dict)]
                yield core_metadata(fields=[f"{item.get('field')}: {item.get('value')}" for item in fields])


def members(name, files):
    return as_bytes(name) + b"".join(b"\n@@%s\n%s" % (as_bytes(path), as_bytes(data)) for path, data in files.items())


def package(folder):
    info = {"demo-1.0.dist-info/METADATA": core_metadata(), "demo-1.0.dist-info/WHEEL": "Wheel-Version: 1.0\n"}
    for test in RULE_TESTS:
        given = {path: facts for path, facts in test.get("given", {}).items() if isinstance(facts, dict)}
        texts = {path: "\n".join(map(str, facts["line"])) for path, facts in given.items() if "line" in facts}
        if texts:
            yield members("demo-1.0-py3-none-any.whl", info | texts)
    for target, tag, module, provider in [
        (LINUX, "manylinux_2_28_x86_64", "a.cpython-312-x86_64-linux-gnu.so", ("libprovider.so.1", "p.so")),
        ("x86_64-apple-macos10.12", "macosx_11_0_x86_64", "a.abi3.so", ("libprovider.dylib",) * 2),
        (WINDOWS, "win_amd64", "a.pyd", ("provider.dll",) * 2),
    ]:
        files = {
            f"demo/{module}": consumer(folder, target, compact(target)),
            f"demo/{provider[0]}": folder / provider[1],
        }
        yield members(f"demo-1.0-cp312-abi3-{tag}.whl", info | MODULE | files)
    index = {"name": "demo", "version": "1.0", "build": "0", "subdir": "linux-64", "depends": ["python >=3.9"]}
    paths = {"paths": [{"_path": "lib/a.pc", "file_mode": "text", "prefix_placeholder": "/opt/p", "size_in_bytes": 1}]}
    conda = {"info/index.json": json.dumps(index), "info/paths.json": json.dumps(paths), "lib/a.pc": "prefix=/opt/p"}
    yield members("demo-1.0-0.tar", conda | {"lib/b -> a.pc": ""})
    yield members("demo-1.0.tar", {"demo-1.0/PKG-INFO": core_metadata(), "demo-1.0/pyproject.toml": "[project]\n"})
    manifest = json.dumps([{"Config": "c.json", "Layers": ["l.tar"]}])
    layer = tar_bytes({"etc/ld.so.conf": "include a/*.conf", "a/.wh.b": ""})[:2048]
    yield members("image.tar", {"manifest.json": manifest, "c.json": '{"config":{"Env":["A=b"]}}', "l.tar": layer})


def pages(folder):
    site = Site(folder)
    site.publish(make_wheel(site.files), with_metadata=True, yanked="a <b> & c")
    site.describe("demo", "1.0", ["a>=1"], ">=3.9")
    html = (folder / "simple/demo/index.html").read_text()
    yield f"text/html\n{html}"
    yield f"text/html\n<!-- a --><script>'<a'</script><base href=/b/><a HREF='demo-1%2Bx.tgz?&#x41;&#66;'>{html}"
    yield "text/html\n<html><h1>Links for demo</h1></html>"
    yield "json\n" + (folder / "simple/demo/index.json").read_text()
    yield "release\n" + (folder / "pypi/demo/1.0/json").read_text()
    entry = {"version": "1.0", "build": "0", "depends": ["a >=1"], "size": 1, "md5": "0" * 32}
    tables = {"packages.conda": {"demo-1.0-0.conda": entry}, "v3": {"conda": {"demo-1.0-1": entry}}}
    yield "repodata\n" + json.dumps({"info": {"base_url": "../a"}, **tables})


def snapshot(_):
    stored = base64.b64decode((FIXTURES / "stored/format-1.snapshot.base64").read_text())
    yield stored
    documents, rest = [], stored.partition(b"\n")[2]
    while rest:
        size, _, rest = rest.partition(b"\n")
        documents.append(json.loads(zstandard.decompress(rest[: int(size)])))
        rest = rest[int(size) :]
    # Two versions of one reading at a time keep the inputs short.
    (old,) = documents[0]["packages"]
    row = ["12.1", "demo/a.so", "", "name", "a", "platform", "linux"]
    for key, reading in zip(old["readings"], documents[1:], strict=True):
        other = old | {"version": "2.0" if len(key) % 2 else "1.0", "file": "demo.whl"}
        listing = {"packages": [side | {"readings": [key]} for side in (old, other)]}
        changed = reading | {"values": [*reading["values"][1:], row]}
        yield "\0".join(json.dumps(part, separators=(",", ":")) for part in (listing, changed, reading))


def records(_):
    crates = [{"name": "a", "version": "1.0", "source": "registry", "kind": "build"}, {"name": "b", "version": "2"}]
    yield cargo_record(crates)
    yield json.dumps({"packages": crates})
    yield go_record("go1.23.4", "mod\ta\t(devel)\t\ndep\tb\tv1.0.0\th1:x\n=>\tc\tv2.0.0\th1:y\n")
    yield package_note({"type": "rpm", "os": "fedora", "name": "a", "version": "1-2"})
    yield b"liba.so.1-1.0.9-3.el8.x86_64.debug\0"
    part = {"type": "file", "name": "a", "purl": "pkg:a/b@1", "hashes": [{"alg": "SHA-256", "content": "0"}]}
    yield json.dumps({"bomFormat": "CycloneDX", "specVersion": "1.6", "components": [part | {"components": [part]}]})
    header = dict.fromkeys(["spdxVersion", "SPDXID", "name", "dataLicense", "creationInfo"], "a")
    yield json.dumps(header | {"packages": [{"SPDXID": "a", "name": "a", "downloadLocation": "a", "versionInfo": "1"}]})


def texts_in_rule_tests(*rules):
    """The path and the text of each file in the tests of those rules."""
    for rule in rules:
        for test in tomllib.loads((ROOT / f"rules/default/{rule}.toml").read_text())["test"]:
            for path, facts in test.get("given", {}).items():
                if isinstance(facts, dict) and "line" in facts:
                    yield path, "\n".join(map(str, facts["line"]))


def build_files(_):
    yield from (content for _, content in texts_in_rule_tests("hardcoded-path"))
    yield 'if(EXISTS /a)#[=[ ) ]=]\n set(A_LIBRARIES [[/b/c.so]] "/d\\";${E}" $<$<A:b>:/f>)\nendif()'
    yield "prefix=/a\nlibdir=${prefix}/lib # b\nLibs: -L${libdir} \\\n -Wl,-rpath,/c\nCflags: -I'/d e'"
    yield "dependency_libs=' -L/a /b/libc.la'\nlibdir='/d'"
    yield "#!/usr/bin/env -S /a/python\nC:\\b\nimport c"


def secrets(_):
    yield from (f"{path}\n{content}" for path, content in texts_in_rule_tests("leaked-secret"))
    drawn = base64.b64encode(hashlib.sha512().digest()).decode()
    word = "".join(filter(str.isalnum, drawn))[:36]
    key = "PRIVATE KEY-----"
    for content in [
        f"ghp_{word}",
        f"https://a:{word}@b.invalid/t/{word}?c={word}",
        f"-----BEGIN {key}\n{drawn}\n-----END {key}",
    ]:
        yield from [
            f"a.py\n{content}",
            b"a.dat\n\0" + content.encode("utf-16-le"),
            b"a.txt\n" + content.encode("utf-16"),
        ]
    yield f".pypirc\n[a]\npassword = {word}"


def streams(_):
    content = (ROOT / "tests/fuzz/target.h").read_bytes()
    for pack in [gzip.compress, bz2.compress, lzma.compress, zstandard.compress]:
        yield from [pack(content), pack(b"a" * 5000) + pack(b"") + pack(b"b") + bytes(4)]
    for level, strategy in [(0, zlib.Z_DEFAULT_STRATEGY), (1, zlib.Z_FIXED), (9, zlib.Z_DEFAULT_STRATEGY)]:
        packer = zlib.compressobj(level, wbits=-15, strategy=strategy)
        yield packer.compress(content) + packer.flush(zlib.Z_SYNC_FLUSH) + packer.compress(content) + packer.flush()


def editors(folder):
    padded = [
        consumer(folder, target, ["-headerpad", "200"]).read_bytes() for target in ["x86_64-apple-macos11", MACOS]
    ]
    for number, binary in enumerate([*elf(folder), *pe(folder), *padded, fat((0x1000007, padded[0]))]):
        yield bytes([255 - number % 2 * 64]) + binary
    yield b"\x0e" + consumer(folder, MACOS, compact(MACOS)).read_bytes()


def user_files(target):
    return lambda _: tomllib.loads((ROOT / "tests/fuzz/user_files.toml").read_text())[target]


MAKERS = [versions, requirements, patterns, symbols, snapshot, record, metadata, gpu, signature, pages, elf, macho, pe]
TARGETS = {make.__name__: make for make in MAKERS} | {
    "wasm": wasm,
    "records": records,
    "zip": zip_files,
    "package": package,
    "python": python,
    "hook": python,
    "build-files": build_files,
    "secrets": secrets,
    "streams": streams,
    "editors": editors,
    "manifest": user_files("manifest"),
    "settings": user_files("settings"),
}


def write_seeds(target, folder, scratch):
    """The seeds, and each input in found.toml that once showed a fault."""
    inputs = [as_bytes(seed) for seed in TARGETS[target](scratch)]
    for found in tomllib.loads((ROOT / "tests/fuzz/found.toml").read_text()).get(target, []):
        inputs.append(bytes.fromhex(found["hex"]) if "hex" in found else found["text"].encode())
    folder.mkdir(parents=True, exist_ok=True)
    paths = [folder / f"seed-{number}" for number in range(len(inputs))]
    for path, content in zip(paths, inputs, strict=True):
        path.write_bytes(content)
    return paths
