"""Builds binaries with clang and lld. They link no C library, so any target builds on any host."""

import subprocess
from pathlib import Path

LINUX = "x86_64-linux-gnu"
MACOS = "arm64-apple-macos11"
WINDOWS = "x86_64-pc-windows-msvc"
WASM = "wasm32-unknown-emscripten"
ANSWER = "int answer(void) { return 42; }"


def tool(*words, **options):
    done = subprocess.run([str(word) for word in words], capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def compile_object(output, source, target=LINUX, language="c", flags=()):
    """`source` is text, or the path of a file."""
    output.parent.mkdir(parents=True, exist_ok=True)
    pic = [] if "windows" in target else ["-fPIC"]
    text = source.read_text() if isinstance(source, Path) else source
    clang = ["clang", "--no-default-config", f"--target={target}", "-O1", "-fno-stack-protector", *pic, *flags]
    tool(*clang, "-x", language, "-c", "-", "-o", output, input=text)
    return output


def link_library(output, source=ANSWER, target=LINUX, language="c", flags=(), link=(), sdk=None):
    """`flags` go to the compiler and `link` to the linker. A DLL leaves its import library beside it, as .lib."""
    code = compile_object(output.with_name(output.name + ".o"), source, target, language, flags)
    if "windows" in target:
        tool("lld-link", "/dll", "/noentry", "/nodefaultlib", f"/out:{output}", code, *link)
    elif "apple" in target:
        version = target.partition("macos")[2] or "11.0"
        machine = ["-arch", target.split("-")[0], "-platform_version", "macos", version, sdk or version]
        tool("ld64.lld", "-dylib", *machine, "-install_name", f"@rpath/{output.name}", "-o", output, code, *link)
    elif "wasm" in target:
        tool("wasm-ld", "-shared", "--unresolved-symbols=import-dynamic", "-o", output, code, *link)
    else:
        tool("ld.lld", "-shared", "-o", output, code, *link)
    return output
