import subprocess
import sys

import pytest
from support.program import ROOT


def check_layers(src, files):
    for name, text in files.items():
        (src / name).parent.mkdir(exist_ok=True)
        (src / name).write_text(text)
    done = subprocess.run([sys.executable, ROOT / "scripts/check-layers", src], capture_output=True, text=True)
    return done.returncode, done.stderr.strip()


@pytest.mark.parametrize(
    ("file", "header", "fault"),
    [
        ("base/a.h", '"model/package.h"', "base comes before model"),
        ("package/a.cpp", '"facts/fact.h"', "package comes before facts"),
        ("facts/a.cpp", '"package/read.h"', "the wings meet only in audit"),
        ("facts/a.cpp", "<package/read.h>", "the wings meet only in audit"),
        ("facts/a.cpp", '"facts/../package/read.h"', "name headers from src/"),
        ("package/a.cpp", "<archive.h>", "that library stays in archive"),
        ("binary/a.cpp", "<LIEF/PE.hpp>", "that library stays in binary/lief"),
        ("cli/a.cpp", '"package/read.h"', "cli reads packages only through audit"),
        ("platform/a.cpp", '"base/text.h"', "platform comes before base"),
        ("base/a.cpp", "<unistd.h>", "calls to the host stay in platform"),
        ("archive/a.cpp", "<sys/mman.h>", "calls to the host stay in platform"),
        ("cli/a.cpp", "<csignal>", "calls to the host stay in platform"),
        ("base/a.cpp", '"platform/posix.h"', "the host's interface is platform/host.h"),
        ("cli/a.cpp", "<boost/any.hpp>", "it is in no layer and no known library"),
    ],
)
def test_names_the_line_that_breaks_a_layer(tmp_path, file, header, fault):
    result = check_layers(tmp_path, {file: f"#include <vector>\n# include {header}\n"})
    assert result == (1, f"{file}:2: may not include {header[1:-1]}: {fault}")


def test_accepts_includes_that_keep_to_the_layers(tmp_path):
    files = {
        "cli/a.cpp": '#include "audit/audit.h"\n#include <CLI/CLI.hpp>\n',
        "audit/a.cpp": '#include "package/read.h"\n#include "engine/run.h"\n',
        "archive/a.cpp": '#include <archive.h>\n#include "platform/host.h"\n#include "base/text.h"\n',
        "platform/a.cpp": '#include <sys/mman.h>\n#include <csignal>\n#include "platform/posix.h"\n',
    }
    assert check_layers(tmp_path, files) == (0, "")


def test_does_not_pass_what_it_cannot_place(tmp_path):
    assert check_layers(tmp_path, {}) == (1, f"{tmp_path}: no sources")
    assert check_layers(tmp_path, {"misc/a.cpp": ""}) == (1, "misc/a.cpp: is in no layer")
