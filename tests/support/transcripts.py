"""Runs the commands of a page of the manual, and compares what they print with what the page shows.

The commands of an `sh` block must succeed, and their output is not shown. In a `console` block, each line that starts
with "$ " is a command, and the lines after it are its output. WHEELGATE_REWRITE=1 puts the real output in the page.
"""

import os
import re
import subprocess
from pathlib import Path

BLOCK = re.compile(r"^```(sh|console)\n(.*?)^```", re.DOTALL | re.MULTILINE)


def comparable(text):
    """Leaves out what depends on the compiler or on the length of the test's folder: hashes, sizes and line breaks."""
    return re.sub(r"(?<=-)[0-9a-f]{8}\b|\b[\d.]+ (B|KiB)\b", "#", text).split()


def hold_to(page, real):
    """Asserts that the page reads as `real` does."""
    if os.environ.get("WHEELGATE_REWRITE") and comparable(page.read_text()) != comparable(real):
        page.write_text(real)
    if comparable(page.read_text()) != comparable(real):
        assert page.read_text() == real, "to show the real output, run this test with WHEELGATE_REWRITE=1"


def follow(page, environment, shown_as):
    """Returns the exit status of each `wheelgate` in a `console` block. `shown_as` replaces texts in the output."""
    folder, last_folder, statuses = Path.cwd(), Path("last-folder").resolve(), []

    def shell(script):
        nonlocal folder
        done = subprocess.run(
            ["/bin/sh", "-ec", f"trap 'pwd > {last_folder}' EXIT\n{script}"],
            cwd=folder,
            env=environment,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            timeout=300,
        )
        folder = last_folder.read_text().strip()
        return done

    def run_block(block):
        if block[1] == "sh":
            done = shell(block[2])
            assert done.returncode == 0, block[2] + done.stdout
            return block[0]
        transcript = ""
        for command in re.findall(r"^\$ (.*)", block[2], re.MULTILINE):
            done = shell(command)
            if command.startswith("wheelgate "):
                statuses.append(done.returncode)
            else:
                assert done.returncode == 0, f"{command}\n{done.stdout}"
            transcript += f"$ {command}\n{done.stdout}"
        for real, shown in shown_as.items():
            transcript = transcript.replace(real, shown)
        return f"```console\n{transcript}```"

    hold_to(page, BLOCK.sub(run_block, page.read_text()))
    return statuses
