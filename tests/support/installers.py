"""Installs packages with the real clients, and says which of them refuse each one.

pip and conda take most of a second to start, so each runs all its cases in one process: this file, as a script.
"""

import contextlib
import io
import json
import os
import shutil
import site
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

ALONE = ["--no-index", "--no-deps"]


# pip reads metadata with pkg_resources on those versions, and a variable makes it do so on any.
OLD_PIP = "pip before Python 3.11"
# The test environment has an older uv. Findings that name this one are tested where the variable gives its path.
NEW_UV, NEW_UV_PATH = "uv 0.14", os.environ.get("WHEELGATE_NEW_UV")


def environment(home):
    """None of the user's settings, caches or channels."""
    own = {"UV_CACHE_DIR": f"{home}/uv", "PIP_CONFIG_FILE": os.devnull}
    conda = {"CONDA_REGISTER_ENVS": "false", "CONDA_NO_PLUGINS": "true", "CONDA_SOLVER": "classic"}
    return {"PATH": os.environ["PATH"], "HOME": str(home), "LC_ALL": "C.UTF-8", **own, **conda}


def pip(files, prefix):
    from pip._internal.cli.main import main
    from pip._internal.metadata import get_environment
    from pip._internal.operations.check import check_unsupported
    from pip._internal.utils.compatibility_tags import get_supported

    quiet = ["--no-compile", "--no-cache-dir", "--disable-pip-version-check", "--no-warn-script-location"]
    if main(["install", *ALONE, *quiet, "--ignore-installed", "--prefix", prefix, *files]):
        return "pip"
    folders = [str(folder) for folder in Path(prefix).glob("lib/*/site-packages")]
    try:
        if any(check_unsupported(get_environment(folders).iter_all_distributions(), get_supported())):
            return "pip check"
    except ValueError:
        return "pip check"
    try:
        for path in Path(prefix).glob("lib/*/site-packages/*.pth"):
            site.addpackage(str(path.parent), path.name, set())
    except UnicodeDecodeError:
        return "Python"
    return None


def conda(files, prefix):
    from conda.cli.main import main_subshell

    # The clients keep what they unpack by its name, so each case has a cache of its own.
    os.environ["CONDA_PKGS_DIRS"] = f"{prefix}-cache"
    return "conda" if main_subshell("create", "--yes", "--quiet", "--offline", "--prefix", prefix, *files) else None


def serve(client, jobs):
    answers = []
    for files, prefix in jobs:
        with contextlib.redirect_stdout(io.StringIO()) as output, contextlib.redirect_stderr(output):
            try:
                refuser = {"pip": pip, "conda": conda}[client](files, prefix)
            except (Exception, SystemExit) as error:
                refuser = client
                print(repr(error))
        answers.append({refuser: output.getvalue()} if refuser else {})
    return answers


def in_one_process(client, jobs, home):
    command = [sys.executable, "-I", __file__, client.split()[0], home / "answers.json"]
    variables = environment(home) | {"_PIP_USE_IMPORTLIB_METADATA": str(int(client != OLD_PIP))}
    done = subprocess.run(command, input=json.dumps(jobs), text=True, env=variables, capture_output=True)
    assert done.returncode == 0, done.stderr[-2000:]
    answers = json.loads((home / "answers.json").read_text())
    return [{client if who == "pip" else who: said for who, said in answer.items()} for answer in answers]


def one_by_one(client, jobs, home):
    if client == "micromamba":
        words = [client, "create", "--yes", "--offline", "--no-rc", "--root-prefix", home / "root"]
    else:
        program = NEW_UV_PATH if client == NEW_UV else client
        words = [program, "pip", "install", *ALONE, "--offline", "--no-config", "--python", sys.executable]
    answers = []
    for files, prefix in jobs:
        variables = environment(home) | {"CONDA_PKGS_DIRS": f"{prefix}-cache"}
        options = {"env": variables, "stdin": subprocess.DEVNULL, "capture_output": True, "timeout": 60}
        done = subprocess.run([*words, "--prefix", prefix, *files], **options)
        is_unfinished = any(Path(prefix).glob("lib/*/site-packages/*.data/*/*"))
        answers.append({client: done.stderr.decode(errors="replace")} if done.returncode or is_unfinished else {})
    return answers


def refusals(clients, installs, folder):
    """For each list of files to install together, a dict of who refuses it and what they print.

    It counts as a refusal if the client leaves a wheel's .data folder where it was unpacked.
    """

    def ask(client):
        home = folder / client.replace(" ", "-")
        home.mkdir()
        jobs = [(list(map(str, files)), str(home / str(index))) for index, files in enumerate(installs)]
        return (in_one_process if client in ("pip", OLD_PIP, "conda") else one_by_one)(client, jobs, home)

    with ThreadPoolExecutor() as pool:
        answers = list(pool.map(ask, clients))
    return [{who: said for answer in row for who, said in answer.items()} for row in zip(*answers, strict=True)]


def wheel_clients():
    return ["pip", OLD_PIP, "uv", *[NEW_UV] * bool(NEW_UV_PATH)]


def conda_clients():
    return ["conda", "micromamba"] if shutil.which("micromamba") else ["conda"]


if __name__ == "__main__":
    Path(sys.argv[2]).write_text(json.dumps(serve(sys.argv[1], json.load(sys.stdin))))
