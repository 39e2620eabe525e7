"""Whatever stops a run, each output is its old self or whole, and nothing else is left."""

import fcntl
import json
import os
import resource
import signal
import socket
import subprocess
from pathlib import Path

import pytest
from support.packages import MODULE, make_wheel
from support.program import BUILD, run
from support.sanitizers import skip_if_sanitized

WRITERS = {
    "report": ["check", "--output", "json=kept"],
    "baseline": ["check", "--write-baseline", "kept"],
    "snapshot": ["check", "--snapshot", "kept"],
    "rules": ["init"],
}


@pytest.fixture
def wheel(tmp_path, monkeypatch):
    """It has a finding. The working folder, which is also TMPDIR, is empty."""
    (tmp_path / "out").mkdir()
    monkeypatch.chdir(tmp_path / "out")
    monkeypatch.setenv("TMPDIR", str(tmp_path / "out"))
    return make_wheel(tmp_path, MODULE | {"tests/test_it.py": ""})


def contents():
    return {path.name: path.read_bytes() for path in Path().iterdir()}


def start(wheel, *words, **options):
    return subprocess.Popen([BUILD / "wheelgate", "check", wheel, *words], **options)


def room_for(size):
    return lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (size, size))


@pytest.mark.parametrize("output", WRITERS)
def test_a_full_disk(wheel, output):
    if output != "rules":
        run(*WRITERS[output], make_wheel(wheel.parent, version="0.9"))
    before = contents()
    done = run(*WRITERS[output], wheel, preexec_fn=room_for(20))
    assert (done.returncode, contents()) == (2, before) and "cannot write" in done.stderr


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP])
@pytest.mark.parametrize("output", WRITERS)
def test_a_signal_while_a_file_is_written(wheel, output, number):
    skip_if_sanitized("the first new file may be the sanitizer's own")
    run(*WRITERS[output], wheel)
    whole = contents()
    Path(*whole).unlink()
    folder = os.open(".", os.O_RDONLY)

    def at_first_new_file():
        signal.signal(number, signal.SIG_DFL)
        fcntl.fcntl(folder, fcntl.F_SETSIG, number)
        fcntl.fcntl(folder, fcntl.F_NOTIFY, fcntl.DN_CREATE)

    done = run(*WRITERS[output], wheel, preexec_fn=at_first_new_file, pass_fds=[folder])
    os.close(folder)
    assert (done.returncode, contents()) == (-number, whole)


@pytest.mark.parametrize("on_pipe", [signal.SIG_DFL, signal.SIG_IGN])
def test_a_closed_pipe(wheel, on_pipe):
    reader, writer = os.pipe()
    os.close(reader)
    words = ["--ignore", "stray-*", "--output", "json=kept"]
    status = start(wheel, *words, stdout=writer, preexec_fn=lambda: signal.signal(signal.SIGPIPE, on_pipe)).wait()
    os.close(writer)
    assert status == (2 if on_pipe == signal.SIG_IGN else -signal.SIGPIPE)
    assert [json.loads(content)["verdict"] for content in contents().values()] == ["pass"]


def test_a_pipe_that_does_not_block(wheel):
    reader, writer = os.pipe()
    os.set_blocking(writer, False)
    fcntl.fcntl(writer, fcntl.F_SETPIPE_SZ, 4096)
    process = start(wheel, "--format", "html", stdout=writer)
    os.close(writer)
    with open(reader, "rb", buffering=0) as pipe:
        page = b"".join(iter(lambda: pipe.read(16), b""))
    assert (process.wait(), page.decode()) == (1, run("check", wheel, "--format", "html").stdout)


@pytest.mark.parametrize("name", ["/dev/stdout", "/dev/fd/1", "/proc/self/fd/1"])
def test_standard_output_by_name(wheel, name):
    expected = run("check", wheel, "--format", "json").stdout + run("check", wheel).stdout
    with open("log", "w") as log:
        print("earlier", file=log, flush=True)
        start(wheel, "--output", f"json={name}", stdout=log).wait()
    assert Path("log").read_text() == "earlier\n" + expected
    ours, theirs = socket.socketpair()
    with ours, ours.makefile() as journal:
        with theirs:
            process = start(wheel, "--output", f"json={name}", stdout=theirs)
        assert (journal.read(), process.wait()) == (expected, 1)


def test_a_fifo_and_a_device(wheel):
    os.mkfifo("fifo")
    process = start(wheel, "--output", "json=fifo", "--output", "sarif=/dev/null", "--output", "junit=/dev/null")
    assert (json.loads(Path("fifo").read_text())["verdict"], process.wait()) == ("fail", 1)
    assert run("check", wheel, "--output", "json=/dev/full").returncode == 2
    with open("/dev/full", "w") as full:
        assert start(wheel, "--help", stdout=full).wait() == 2


def test_a_link_is_written_through_and_a_mode_is_kept(wheel):
    Path("link").symlink_to("target")
    assert run("check", wheel, "--output", "junit=link").returncode == 1
    Path("target").chmod(0o600)
    assert run("check", wheel, "--output", "json=link").returncode == 1
    assert Path("link").is_symlink() and json.loads(Path("target").read_text())["verdict"] == "fail"
    assert Path("target").stat().st_mode & 0o777 == 0o600
    Path("loop").symlink_to("loop")
    assert run("check", wheel, "--output", "json=loop").returncode == 2


def test_a_job_summary_is_added_to(wheel, monkeypatch):
    monkeypatch.setenv("GITHUB_STEP_SUMMARY", "summary")
    Path("summary").write_text("earlier\n")
    assert run("check", wheel, "--output", "markdown=summary", preexec_fn=room_for(20)).returncode == 2
    markdown = run("check", wheel, "--output", "markdown=summary", "--format", "markdown").stdout
    assert contents() == {"summary": f"earlier\n{markdown}".encode()}


def test_rules_and_a_baseline_may_come_from_a_pipe(wheel):
    assert run("check", wheel, "--config", "/dev/stdin", input='ignore = ["stray-*"]').returncode == 0
    run("check", wheel, "--write-baseline", "known")
    assert run("check", wheel, "--baseline", "/dev/stdin", input=Path("known").read_text()).returncode == 0


@pytest.mark.parametrize("folder", ["rw", "ro"])
def test_a_file_that_is_mounted_on_its_own(wheel, tmp_path, folder):
    """As with `docker run -v report.json:/out/report.json`, with or without `--read-only`."""
    if subprocess.run(["unshare", "--map-root-user", "--mount", "true"], capture_output=True).returncode:
        pytest.skip("this system allows no mount namespace")
    (tmp_path / "outside").write_text("old " * 100_000)
    Path("inside").touch()
    mounts = f'mount --bind -o {folder} . . && cd "$PWD" && mount --bind ../outside inside && exec "$@"'
    command = [BUILD / "wheelgate", "check", wheel, "--output", "json=inside"]
    done = subprocess.run(["unshare", "--map-root-user", "--mount", "sh", "-c", mounts, "sh", *command])
    assert done.returncode == 1
    assert json.loads((tmp_path / "outside").read_text())["verdict"] == "fail"
    assert contents() == {"inside": b""}
