"""Makes the benchmark's packages that nobody publishes, once, in wheelgate's cache."""

import base64
import functools
import hashlib
import io
import itertools
import json
import random
import struct
import subprocess
import tarfile
import tempfile
import zipfile
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path

import zstandard
from tools import CACHE

MEGABYTE = 1_000_000
LINUX = "cp312-cp312-manylinux_2_28_x86_64"
Members = Iterable[tuple[str, Iterable[bytes]]]


def cached(make: Callable[[Path, int], None]) -> Callable[[int], Path]:
    """`make` puts one file or folder of a given scale into a folder."""

    @functools.wraps(make)
    def find(scale: int) -> Path:
        folder = CACHE / "bench" / f"{make.__name__}-{scale}"
        if not folder.exists():
            folder.parent.mkdir(parents=True, exist_ok=True)
            with tempfile.TemporaryDirectory(dir=folder.parent) as scratch:
                Path(scratch, "made").mkdir()
                make(Path(scratch, "made"), scale)
                Path(scratch, "made").rename(folder)
        return next(folder.iterdir())

    return find


def write_wheel(
    folder: Path, tag: str, members: Members, method: int = zipfile.ZIP_DEFLATED, project: str = "demo"
) -> None:
    about = {
        "METADATA": f"Metadata-Version: 2.4\nName: {project}\nVersion: 1.0\nRequires-Python: >=3.9\n",
        "WHEEL": f"Wheel-Version: 1.0\nRoot-Is-Purelib: {str(tag.endswith('any')).lower()}\nTag: {tag}\n",
    }
    metadata = [(f"{project}-1.0.dist-info/{name}", [text.encode()]) for name, text in about.items()]
    record = [f"{project}-1.0.dist-info/RECORD,,\n"]
    with zipfile.ZipFile(folder / f"{project}-1.0-{tag}.whl", "w", method, compresslevel=1) as wheel:
        for name, chunks in itertools.chain([(f"{project}/__init__.py", [b"VALUE = 1\n"])], members, metadata):
            digest = hashlib.sha256()
            with wheel.open(name, "w", force_zip64=method == zipfile.ZIP_STORED) as entry:
                for chunk in chunks:
                    digest.update(chunk)
                    entry.write(chunk)
            spelled = base64.urlsafe_b64encode(digest.digest()).rstrip(b"=").decode()
            record.append(f"{name},sha256={spelled},{wheel.getinfo(name).file_size}\n")
        wheel.writestr(f"{project}-1.0.dist-info/RECORD", "".join(record))


def write_conda(folder: Path, name: str, depends: Sequence[str], files: dict[str, bytes]) -> None:
    def tar_of(members: dict[str, bytes]) -> bytes:
        stream = io.BytesIO()
        with tarfile.open(fileobj=stream, mode="w") as tar:
            for path, content in members.items():
                entry = tarfile.TarInfo(path)
                entry.size = len(content)
                tar.addfile(entry, io.BytesIO(content))
        return zstandard.compress(stream.getvalue())

    index = {"name": name, "version": "1.0", "build": "0", "build_number": 0, "subdir": "linux-64", "depends": depends}
    paths = [
        {"_path": path, "path_type": "hardlink", "sha256": hashlib.sha256(data).hexdigest(), "size_in_bytes": len(data)}
        for path, data in files.items()
    ]
    info = {"info/index.json": index, "info/paths.json": {"paths": paths, "paths_version": 1}}
    with zipfile.ZipFile(folder / f"{name}-1.0-0.conda", "w") as package:
        package.writestr("metadata.json", json.dumps({"conda_pkg_format_version": 2}))
        package.writestr(f"pkg-{name}-1.0-0.tar.zst", tar_of(files))
        package.writestr(
            f"info-{name}-1.0-0.tar.zst", tar_of({path: json.dumps(tree).encode() for path, tree in info.items()})
        )


def shared_object(soname: str, exports: Sequence[str], imports: Sequence[str] = (), needs: Sequence[str] = ()) -> bytes:
    """An x86-64 library that has its dynamic tables and no code. A linker would take minutes for these numbers."""
    names = ["", soname, "$ORIGIN", *needs, *exports, *imports]
    offsets = list(itertools.accumulate((len(name) + 1 for name in names), initial=0))
    first = 3 + len(needs)
    symbols = bytes(24) + b"".join(
        struct.pack("<IBBHQQ", offsets[at], 0x12, 0, at < first + len(exports), 0, 0) for at in range(first, len(names))
    )
    count = len(symbols) // 24
    hashes = struct.pack("<II", 1, count) + bytes(8 * (count // 2 + 1))
    strings = "\0".join([*names, ""]).encode()
    dynamic_at, dynamic_size = 64 + 3 * 56, 16 * (8 + len(needs))
    parts = [dynamic_size, len(symbols), len(hashes), len(strings)]
    _, symbols_at, hashes_at, strings_at, size = itertools.accumulate(parts, initial=dynamic_at)
    tags = [(1, offset) for offset in offsets[3:first]] + [(14, offsets[1]), (29, offsets[2]), (4, hashes_at)]
    tags += [(5, strings_at), (6, symbols_at), (10, len(strings)), (11, 24), (0, 0)]
    header = b"\x7fELF\2\1\1" + struct.pack("<9xHHIQQQIHHHHHH", 3, 62, 1, 0, 64, 0, 0, 64, 56, 3, 0, 0, 0)
    for kind, at, length, alignment in (1, 0, size, 4096), (2, dynamic_at, dynamic_size, 8), (0x6474E551, 0, 0, 16):
        header += struct.pack("<IIQQQQQQ", kind, 6, at, at, at, length, length, alignment)
    return b"".join([header, *(struct.pack("<QQ", *tag) for tag in tags), symbols, hashes, strings])


def function_name(number: int) -> str:
    return f"_ZN4demo10Class{number // 100:05}8method{number % 100:02}ERKSt6vectorIiSaIiEE"


@cached
def many_members(folder: Path, count: int) -> None:
    source = "import os\n\n\ndef answer_{}(path):\n    return os.path.exists(path)\n"
    modules = ((f"demo/part{i // 100}/module{i}.py", [source.format(i).encode() * 20]) for i in range(count))
    write_wheel(folder, "py3-none-any", modules)


@cached
def many_symbols(folder: Path, count: int) -> None:
    library = shared_object("libdemo.so", [function_name(number) for number in range(count)])
    write_wheel(folder, LINUX, [("demo/libdemo.so", [library])])


@cached
def renamed_symbols(folder: Path, count: int) -> None:
    """The wheel of `many_symbols`, with every export in another namespace."""
    names = [function_name(number).replace("4demo", "4next") for number in range(count)]
    write_wheel(folder, LINUX, [("demo/libdemo.so", [shared_object("libdemo.so", names)])])


@cached
def many_conda_packages(folder: Path, count: int) -> None:
    """Each has 100 headers and a library, which links those of up to three of the first twenty packages."""
    (folder / "linux-64").mkdir()
    chance = random.Random(0)
    for i in range(count):
        needs = chance.sample(range(min(i, 20)), min(i, 3))
        exports = [function_name(500 * i + j) for j in range(500)]
        imports = [function_name(500 * need + j) for need in needs for j in range(25)]
        library = shared_object(f"libpart{i}.so", exports, imports, [f"libpart{need}.so" for need in needs])
        files = {f"include/part{i}/header{j}.h": f"int part{i}_{j}(void);\n".encode() * 200 for j in range(100)}
        write_conda(
            folder / "linux-64", f"part{i}", [f"part{need}" for need in needs], files | {f"lib/libpart{i}.so": library}
        )


@cached
def many_wheels(folder: Path, count: int) -> None:
    """Half are builds of one project, and each of the others is of a project of its own."""
    (folder / "dist").mkdir()
    for i in range(count):
        library = shared_object("libdemo.so", [function_name(number) for number in range(20)])
        project = f"demo{i}" if i % 2 else "demo"
        write_wheel(folder, LINUX, [(f"{project}/libdemo.so", [library])], project=project)
        (folder / f"{project}-1.0-{LINUX}.whl").rename(folder / "dist" / f"{project}-1.0-{i}-{LINUX}.whl")


@cached
def many_waivers(folder: Path, count: int) -> None:
    """A rule against the exports of `many_symbols`, and a waiver for each. Every other one ends in a star."""
    tables = ['[rule.own]\nsummary = "an export"\nfact = "export"\nforbid = ["demo::*"]\n']
    for i in range(count):
        value = f"demo::Class{i // 100:05}::method{i % 100:02}(" + (
            "*" if i % 2 else "std::vector<int, std::allocator<int>> const&)"
        )
        tables.append(
            f'[[waiver]]\nrule = "own"\nfiles = ["demo/libdemo.so"]\nvalues = ["{value}"]\nreason = "known"\n'
        )
    (folder / "wheelgate.toml").write_text("\n".join(tables))


@cached
def many_libraries(folder: Path, count: int) -> None:
    """Nine in ten form a tree, with 100 exports each. The rest are extension modules, each of which loads it all."""
    libraries = count * 9 // 10

    def member(name: str, exports: list[str], children: Sequence[int]) -> tuple[str, list[bytes]]:
        imports = [function_name(100 * child + i) for child in children for i in range(25)]
        return f"demo/{name}", [shared_object(name, exports, imports, [f"libpart{child}.so" for child in children])]

    members = [member(f"_m{i}.cpython-312-x86_64-linux-gnu.so", [f"PyInit__m{i}"], [0]) for i in range(count // 10)]
    for i in range(libraries):
        exports = [function_name(100 * i + j) for j in range(100)]
        members.append(member(f"libpart{i}.so", exports, range(4 * i + 1, min(4 * i + 5, libraries))))
    write_wheel(folder, LINUX, members)


@cached
def many_rules(folder: Path, count: int) -> None:
    kinds = [("path", "**/old{}/**"), ("export", "legacy{}::*"), ("import", "banned_{}"), ("line", "*/opt/sdk{}/*")]
    kinds += [("string", "*build-host-{}*")]
    rules = [
        f'[rule.own-{i}]\nsummary = "a leftover"\nfact = "{fact}"\nforbid = ["{pattern.format(i)}"]\n'
        for i, (fact, pattern) in zip(range(count), itertools.cycle(kinds), strict=False)
    ]
    (folder / "wheelgate.toml").write_text("\n".join(rules))


@cached
def large_wheel(folder: Path, megabytes: int) -> None:
    block = random.Random(0).randbytes(MEGABYTE)
    write_wheel(folder, "py3-none-any", [("demo/weights.bin", [block] * megabytes)], zipfile.ZIP_STORED)


def largest_member(wheel: Path) -> Path:
    """A zip of only that member, in the stream that the wheel has."""

    def make(folder: Path, _: int) -> None:
        with zipfile.ZipFile(wheel) as source, zipfile.ZipFile(folder / "largest.zip", "w") as copy:
            entry = max(source.infolist(), key=lambda each: each.file_size)
            starts = [each.header_offset for each in source.infolist()] + [source.start_dir]
            size = min(start for start in starts if start > entry.header_offset) - entry.header_offset
            assert source.fp and copy.fp
            source.fp.seek(entry.header_offset)
            copy.start_dir = copy.fp.write(source.fp.read(size))
            entry.header_offset = 0
            copy.filelist.append(entry)

    make.__name__ = "largest_member"
    return cached(make)(wheel.stat().st_size)


def large_library(kind: str, torch: Path) -> Path:
    """A wheel with a 1 GB "macho" or "pe" library that has 50,000 exports, linked by lld, which signs a Mach-O.

    So that it inflates as real code does, its code is libtorch_cpu.so and its constant data most of libtorch_cuda.so.
    """
    target, tag, name, data_section, link = {
        "macho": (
            "arm64-apple-macos11",
            "py3-none-macosx_11_0_arm64",
            "libdemo.dylib",
            ".const",
            "ld64.lld -dylib -arch arm64 -platform_version macos 11 11 -o libdemo.dylib code.o",
        ),
        "pe": (
            "x86_64-pc-windows-msvc",
            "py3-none-win_amd64",
            "demo.dll",
            '.section .rdata,"dr"',
            "lld-link /dll /noentry /out:demo.dll code.o",
        ),
    }[kind]

    def make(folder: Path, megabytes: int) -> None:
        work = folder.parent
        with zipfile.ZipFile(torch) as wheel:
            code, data = (wheel.extract(f"torch/lib/libtorch_{part}.so", work) for part in ("cpu", "cuda"))
        names = [function_name(number) for number in range(50_000)]
        lines = [".text", *(f".globl {each}\n{each}: ret" for each in names), f'.incbin "{code}"', data_section]
        lines += [f'.incbin "{data}", 0, {megabytes * MEGABYTE - Path(code).stat().st_size}']
        if kind == "pe":
            lines += [".section .drectve", *(f'.ascii " /EXPORT:{each}"' for each in names)]
        (work / "code.s").write_text("\n".join([*lines, ""]))
        subprocess.run(["clang", "--no-default-config", f"--target={target}", "-c", "code.s"], cwd=work, check=True)
        subprocess.run(link.split(), cwd=work, check=True)
        with open(work / name, "rb") as library:
            write_wheel(folder, tag, [(f"demo/{name}", iter(lambda: library.read(MEGABYTE), b""))])

    make.__name__ = f"large_{kind}"
    return cached(make)(1000)


def unrepaired_build(torch: Path) -> Path:
    """A folder with a library of 500 MB, made of the bytes of torch's libraries, and a wheel whose module links it."""

    def unrepaired(folder: Path, megabytes: int) -> None:
        work, build = folder.parent, folder / "build"
        build.mkdir()
        with zipfile.ZipFile(torch) as wheel:
            code, data = (wheel.extract(f"torch/lib/libtorch_{part}.so", work) for part in ("cpu", "cuda"))
        names = [function_name(number) for number in range(50_000)]
        lines = [".text", *(f".globl {each}\n{each}: ret" for each in names), ".section .rodata", f'.incbin "{code}"']
        lines += [f'.incbin "{data}", 0, {megabytes * MEGABYTE - Path(code).stat().st_size}']
        (work / "large.s").write_text("\n".join([*lines, ""]))
        (work / "core.s").write_text(f".globl PyInit__core\nPyInit__core: jmp {names[0]}@PLT\n")
        for step in (
            "clang --no-default-config --target=x86_64-linux-gnu -c large.s core.s",
            "ld.lld -shared -soname liblarge.so -o liblarge.so large.o",
            "ld.lld -shared -o core.so core.o liblarge.so",
        ):
            subprocess.run(step.split(), cwd=work, check=True)
        (work / "liblarge.so").rename(build / "liblarge.so")
        module = "demo/_core.cpython-312-x86_64-linux-gnu.so"
        write_wheel(build, "cp312-cp312-linux_x86_64", [(module, [(work / "core.so").read_bytes()])])

    return cached(unrepaired)(500)
