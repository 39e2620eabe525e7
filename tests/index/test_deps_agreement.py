"""`deps` against `uv pip compile` and `pip download`, on seeded indexes."""

import os
import random
from pathlib import Path

import pytest
from support.packages import make_sdist, make_wheel
from support.servers import deps, pip_downloads, uv, uv_pins

SEED = int(os.environ.get("SEED", "1"))
NAMES = "abcdef"
NATIVE = [
    "cp312-cp312-manylinux_2_17_x86_64.manylinux2014_x86_64",
    "cp312-cp312-manylinux_2_28_x86_64",
    "cp312-cp312-manylinux_2_34_x86_64",
    "cp310-cp310-manylinux_2_17_x86_64",
    "cp39-abi3-manylinux_2_28_x86_64",
    "cp39-abi3-manylinux_2_17_aarch64",
    "cp39-abi3-musllinux_1_2_x86_64",
    "cp312-cp312-win_amd64",
]
MARKERS = ['python_version < "3.11"', 'sys_platform == "win32"', 'platform_machine == "x86_64"', 'extra == "x"']
# pip evaluates markers for the Python that runs it, so it can judge only the first target.
TARGETS = {
    ("rhel-8", "x86_64", "3.12"): "x86_64-manylinux_2_28",
    ("rhel-9", "aarch64", "3.10"): "aarch64-manylinux_2_34",
    ("alpine-3.22", "x86_64", "3.11"): "x86_64-unknown-linux-musl",
}
PIP_TARGET = ["--python-version=3.12", "--only-binary=:all:"]
PIP_TARGET += [f"--platform=manylinux_2_{minor}_x86_64" for minor in range(28, 16, -1)]
PIP_TARGET += ["--platform=manylinux2014_x86_64"]


def requirement(rng, name):
    bound = rng.choice(["", "", "", ">=2", "<3", "<2", "!=3", ">=3", "==2"])
    return f"{name}{'[x]' * (rng.random() < 0.2)}{bound}"


def fill(site, rng, has_sdists):
    """Publishes a small world of projects that require each other, and returns some requirements for it."""
    for name in NAMES:
        is_native = rng.random() < 0.4
        for version in ("1", "2", "3"):
            requires = [requirement(rng, other) for other in rng.sample(NAMES, rng.randrange(4)) if other != name]
            requires = [one + f"; {rng.choice(MARKERS)}" * (rng.random() < 0.3) for one in requires]
            python = rng.choice([">=3.8"] * 6 + [">=3.11", ">=3.13"])
            about = {"requires": requires, "requires_python": python, "fields": ["Provides-Extra: x"]}
            yanked = version != "2" and rng.random() < 0.1
            for tag in rng.sample(NATIVE, 4) if is_native else ["py3-none-any"]:
                wheel = make_wheel(site.files, {}, name, version, tag, **about)
                site.publish(wheel, with_metadata=rng.random() < 0.7, yanked=yanked)
            if has_sdists and rng.random() < 0.5:
                site.publish(make_sdist(site.files, {}, name, version, **about), requires_python=python, yanked=yanked)
    return [requirement(rng, name) for name in rng.sample(NAMES, rng.randint(1, 3))]


def solved(file, url, target, *words):
    system, machine, python = target
    result = deps(file, "-i", url, "--target", system, "--machine", machine, "--python", python, *words)
    assert result.exit in (0, 1), result.json
    return next(iter(result.table.values())) if result.exit == 0 else None


def versions(cells):
    return cells and {name: cell["version"] for name, cell in cells.items()}


def uv_target(target):
    return ["--python-version", target[2], "--python-platform", TARGETS[target]]


@pytest.fixture
def worlds(nginx, other_site):
    def make(count, has_sdists):
        rng = random.Random(f"{SEED} {has_sdists}")
        for number in range(count):
            file = Path(f"{number}.txt")
            file.write_text("\n".join(fill(site := other_site(), rng, has_sdists)))
            yield file, nginx.url(site, rng.choice(["html", "json"]))

    return make


def test_pip_and_uv_find_a_solution_when_we_do(worlds):
    cases, target = list(worlds(30, False)), next(iter(TARGETS))
    by_pip = pip_downloads([[*PIP_TARGET, "-i", url, "-d", file.stem, "-r", file] for file, url in cases])
    assert 5 < sum(by_pip) < len(cases) - 2
    agreed = differing = 0
    for (file, url), pip_succeeds in zip(cases, by_pip, strict=True):
        ours, by_uv = solved(file, url, target), uv_pins(file, "--default-index", url, *uv_target(target))
        assert (ours is not None) == pip_succeeds == (by_uv is not None), (file, url)
        if ours is None:
            continue
        fetched = {wheel.name for wheel in Path(file.stem).iterdir()}
        if dict(name.split("-")[:2] for name in fetched) == by_uv:
            agreed += 1
            differing += {cell["file"] for cell in ours.values()} != fetched
    # Where several solutions exist, each resolver has its own order of search.
    assert differing <= agreed // 10


def test_uv_accepts_our_solution_on_every_target(worlds):
    kinds = set()
    for file, url in worlds(12, True):
        for target in TARGETS:
            options = [file, "--default-index", url, *uv_target(target)]
            cells = solved(file, url, target)
            pins = [f"{name}=={version}" for name, version in (versions(cells) or {}).items()]
            Path("pins.txt").write_text("\n".join(pins))
            assert uv_pins(*options, "-c", "pins.txt") == versions(cells), (file, url, target)
            if cells:
                needs_build = uv_pins(*options, "-c", "pins.txt", "--only-binary", ":all:") is None
                assert needs_build == any(cell["status"] == "source-build" for cell in cells.values())
                kinds.add(needs_build)
    assert kinds == {False, True}


def test_the_locks_that_uv_writes(worlds):
    compared = 0
    for file, url in worlds(12, True):
        lines = file.read_text().splitlines()
        project = f'[project]\nname = "app"\nversion = "1"\nrequires-python = ">=3.10"\ndependencies = {lines}\n'
        Path("uv.lock").unlink(missing_ok=True)
        Path("pyproject.toml").write_text(project)
        if uv("lock", "--default-index", url).returncode:
            continue
        exports = ["pylock.toml", "hashed.txt"]
        for export in exports:
            assert uv("export", "--frozen", "--no-emit-project", "-o", export).returncode == 0
        for target in TARGETS:
            options = ["--default-index", url, *uv_target(target)]
            done = uv("pip", "install", "--dry-run", "--target=env", "--no-build", "-r", "pylock.toml", *options)
            installed = [line.strip("+ ").split("==") for line in done.stderr.splitlines() if line.startswith(" + ")]
            for lock in ("uv.lock", *exports):
                cells = solved(lock, url, target, "--fail-on", "warning")
                assert (cells is not None) == (done.returncode == 0), (lock, target, done.stderr)
                assert cells is None or versions(cells) | {"app": "1"} == dict(installed) | {"app": "1"}
            compared += done.returncode == 0
    assert compared > 5
