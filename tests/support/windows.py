"""CPython for Windows under Wine, and parts for DLLs that link no C library."""

import os
import subprocess
from pathlib import Path

import pytest

from support.sanitizers import skip_if_sanitized
from support.toolchain import tool

# The linker takes /DEPENDENTLOADFLAG only for a file that has a load configuration.
LOAD_CONFIG = "const struct { unsigned size, rest[63]; } __attribute__((aligned(8))) _load_config_used = {256};"
# As Microsoft's helper does, it opens the DLL with no flags.
DELAY_HELPER = """
extern char __ImageBase;
__declspec(dllimport) void* LoadLibraryExA(const char*, void*, unsigned);
static int absent(void) { return -100; }
static int present(void) { return 1; }
void* __delayLoadHelper2(const unsigned* entry, void** slot) {
  return LoadLibraryExA(&__ImageBase + entry[1], 0, 0) ? present : absent;
}"""


def import_library(folder, dll, *names):
    folder.mkdir(parents=True, exist_ok=True)
    (folder / f"{dll}.def").write_text(f"LIBRARY {dll}.dll\nEXPORTS\n" + "\n".join(names))
    tool("lld-link", f"/def:{folder / dll}.def", "/machine:x64", f"/out:{folder / dll}.lib")
    return folder / f"{dll}.lib"


@pytest.fixture(scope="session")
def windows_python(tmp_path_factory):
    skip_if_sanitized("Wine is slow to start, and the model is the same")
    python = Path(os.environ.get("WHEELGATE_WINDOWS", ""), "python.exe")
    if not python.exists():
        pytest.skip("scripts/test found no wine")
    prefix = tmp_path_factory.mktemp("wine")
    environment = {
        **os.environ,
        "WINEPREFIX": str(prefix),
        "WINEDEBUG": "-all,warn+module",
        # Wine 8 crashes when the `platform` module asks WMI. Without wbemprox, Python asks in another way.
        "WINEDLLOVERRIDES": "mscoree,mshtml,wbemprox=",
    }
    options = {"env": environment, "input": "", "capture_output": True, "text": True, "timeout": 300, "check": True}
    yield lambda *words, cwd: subprocess.run(["wine", python, "-B", *words], cwd=cwd, **options)
    subprocess.run(["wineserver", "--kill"], env=environment, check=False)
