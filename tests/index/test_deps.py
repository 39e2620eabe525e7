"""`deps`: the files that it reads, what it says, and --deep."""

import hashlib
import json
import re
from pathlib import Path

import jsonschema
import pytest
from support.packages import make_sdist, make_wheel
from support.program import ROOT, run
from support.servers import answer, deps, pip_downloads, sealed, uv
from support.toolchain import link_library

SCHEMA = json.loads((ROOT / "schemas/deps.schema.json").read_text())
OLD, NEW = "cp312-cp312-manylinux_2_17_x86_64", "cp312-cp312-manylinux_2_34_x86_64"
TARGET = ["--target", "rhel-8", "--python", "3.12"]


def write(path, content):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    Path(path).write_bytes(content.encode() if isinstance(content, str) else content)
    return path


def sha256(file):
    return hashlib.sha256(file.read_bytes()).hexdigest()


@pytest.fixture
def ask(nginx, site):
    def ask(content, *words, file="requirements.txt", target=TARGET, **variables):
        path = file if content is None else write(file, content)
        result = deps(path, *target, *words, **{"PIP_INDEX_URL": nginx.url(site)} | variables)
        jsonschema.validate(result.json, SCHEMA)
        result.cells = next(iter(result.table.values()), {})
        result.short = {name: f"{cell['version']} {cell['status']}" for name, cell in result.cells.items()}
        return result

    return ask


def test_a_source_build_is_a_warning(site, publish, ask):
    publish("a", "1.0", OLD)
    publish("b")
    site.publish(make_sdist(site.files, name="a", version="2.0", requires=["b"]))
    assert (ask("a").exit, ask("a").short) == (0, {"a": "2.0 source-build", "b": "1.0 wheel"})
    assert ask("a", "--fail-on", "warning").exit == 1
    for result in (ask("a", "--only-binary"), ask("--prefer-binary\na"), ask("--only-binary A\na")):
        assert result.short == {"a": "1.0 wheel"}
    assert ask("--no-binary :all:\nb").cells["b"]["reason"] == "--no-binary rules out its wheels"
    site.publish(make_sdist(site.files, name="c", fields=["Dynamic: Requires-Dist"]))
    assert "not known until it is built" in ask("c").cells["c"]["reason"]


def test_a_system_has_its_own_python_and_pip(publish, ask):
    publish("a", tag="py3-none-manylinux_2_28_x86_64", requires_python=None)
    assert "pip 20.0.2 does not know" in ask("a", target=["--target=ubuntu-20.04"]).cells["a"]["reason"]
    result = ask("a", target=["--target=ubuntu-20.04", "--python=3.8,3.40", "--machine=amd64,arm64"])
    assert {target: cells["a"]["status"] for target, cells in result.table.items()} == {
        f"ubuntu-20.04 {machine} {python}": status
        for machine, status in [("x86_64", "wheel"), ("aarch64", "nothing")]
        for python in ("3.8", "3.40")
    }


def test_every_fault_is_shown_and_a_conflict_names_both_sides(publish, ask):
    publish("a", requires=["c<2"])
    publish("b", requires=["c>=2", "absent"])
    publish("c", "1.0")
    publish("c", "2.0")
    result = ask("a\nb\n")
    assert result.short == {"a": "1.0 wheel", "b": "1.0 wheel", "c": "None nothing", "absent": "None nothing"}
    assert result.cells["c"]["reason"] == "the requirements conflict: a 1.0 requires c<2; b 1.0 requires c>=2"


def test_a_cap_lowers_the_capped_project_and_not_the_one_that_sets_it(publish, ask):
    for version in ("1.0", "2.0"):
        publish("array", version)
        publish("compiler", version, requires=["array<2" if version == "2.0" else "array"])
    assert ask("array\ncompiler").short == {"array": "1.0 wheel", "compiler": "2.0 wheel"}


def test_patch_releases_and_pre_releases(publish, ask):
    publish("a", requires=['shim; python_full_version < "3.12.3"'], requires_python=">=3.12.1")
    publish("shim")
    publish("shim", "2.0rc1")
    assert ask("a").short == {"a": "1.0 wheel", "shim": "1.0 wheel"}
    assert ask("a", target=["--target=rhel-8", "--python=3.12.3"]).short == {"a": "1.0 wheel"}
    assert ask("a", target=["--target=rhel-8", "--python=3.12.0"]).exit == 1
    assert ask("--pre\nshim").short == ask("shim>1").short == {"shim": "2.0rc1 wheel"}


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-be", "utf-32"])
def test_a_file_as_people_save_it(nginx, site, publish, ask, encoding):
    for name in "abcd":
        publish(name, "1.0")
        publish(name, "2.0")
    files = {
        "app/requirements.txt": "# café \\\n--index-url ${INDEX}\n-r more/base.txt  # see there\n\nA >= 1, \\\n  <2\n"
        'absent ; sys_platform == "win32"\n',
        "app/more/base.txt": "-c../pins.txt\n  b\t\nC[none]",
        "app/pins.txt": "b==1.0\nd==1.0\n",
    }
    for path, content in files.items():
        write(path, (("\ufeff" if encoding == "utf-16-be" else "") + content).replace("\n", "\r\n").encode(encoding))
    variables = {"PIP_INDEX_URL": "http://index.invalid", "INDEX": nginx.url(site)}
    result = ask(None, file="app/requirements.txt", **variables)
    assert result.short == {"a": "1.0 wheel", "b": "1.0 wheel", "c": "2.0 wheel"}
    assert [cell["origin"] for cell in result.cells.values()] == [
        "app/requirements.txt:5",
        "app/more/base.txt:2",
        "app/more/base.txt:3",
    ]
    if encoding == "utf-16":
        assert pip_downloads([["-d", "got", "-r", "app/requirements.txt"]], **variables) == [True]
        assert {cell["file"] for cell in result.cells.values()} == {file.name for file in Path("got").iterdir()}


def test_paths_urls_and_editables(nginx, site, publish, ask):
    for name in ("a", "b", "c"):
        publish(name)
    remote = publish("remote", requires=["a"])
    make_wheel(Path("vendor"), name="local", requires=["b"])
    make_wheel(Path("wheels"), name="linked")
    site.write("pins.txt", "a==1.0")
    project = '[project]\nname = "My_App"\ndynamic = ["version"]\ndependencies = ["linked"]\n'
    write("pyproject.toml", project + '[project.optional-dependencies]\nx = ["my-app[y]"]\ny = ["c"]\nz = ["absent"]')
    lines = [
        '-e .[x] ; os_name == "posix"',
        "-f wheels",
        f"-c {nginx.url(site, path='/pins.txt')}",
        "./vendor/local-1.0-py3-none-any.whl",
        f"remote @ {nginx.url(site, path='/files/' + remote.name)}#sha256={sha256(remote)}",
        "-e git+https://me:hunter2@code.invalid/tool.git@v1#egg=tool",
    ]
    result = ask("\n".join(lines), "--deep")
    wheels = dict.fromkeys(["a", "b", "c", "linked", "local", "remote"], "1.0 wheel")
    assert result.short == wheels | {"my-app": "None local", "tool": "None source-build"}
    assert result.cells["c"]["required-by"] == ["requirements.txt:1", "my-app"]
    assert "hunter2" not in str(result.json)


def test_hashes(nginx, site, publish, ask):
    a, b = publish("a", requires=['b; python_version < "3.12"']), publish("b", entry={"hashes": {}})
    right = f"a==1.0 \\\n    --hash=sha256:{'0' * 64} \\\n    --hash=sha256:{sha256(a)}\n    # via app\n"
    assert ask(right, "--deep").exit == 0
    assert "asks for hashes" in ask(right, target=["--target=rhel-9"]).cells["b"]["reason"]
    assert "none of the stated hashes" in ask(f"a==1.0 --hash=sha256:{'0' * 64}").cells["a"]["reason"]
    assert "pinned" in ask(f"a --hash=sha256:{sha256(a)}").cells["a"]["reason"]
    long = hashlib.sha512(b.read_bytes()).hexdigest()
    assert [ask(f"b==1.0 --hash=sha512:{digest}", "--deep").exit for digest in (long, long[::-1])] == [0, 1]


def test_each_line_that_states_hashes_must_admit_the_file(publish, ask):
    right = f"a==1.0 --hash=sha256:{sha256(publish('a'))}"
    write("pins.txt", f"a==1.0 --hash=sha256:{'0' * 64}")
    assert ask(f"{right}\n-c pins.txt").short == {"a": "1.0 nothing"}
    write("pyproject.toml", '[project]\nname = "app"\nversion = "1"')
    assert "pip refuses a folder" in ask(f"{right}\n-e .").cells["app"]["reason"]


def test_an_extra_of_a_local_project_is_asked_for_by_name(publish, ask):
    publish("plugin", requires=["core[plain]"])
    publish("a")
    make_wheel(Path("vendor"), name="b")
    extras = f'plain = ["a"]\nplaced = ["b @ {Path("vendor/b-1.0-py3-none-any.whl").resolve().as_uri()}"]'
    write("core/pyproject.toml", f'[project]\nname = "core"\nversion = "1"\n[project.optional-dependencies]\n{extras}')
    assert set(ask("./core").short) == {"core"}
    assert set(ask("./core\nplugin").short) == {"core", "plugin", "a"}
    assert set(ask("core[placed]\n./core").short) == {"core", "b"}


def test_pips_settings_apply(publish, ask):
    publish("a", "1.0")
    publish("a", "2.0")
    assert ask("a", PIP_CONSTRAINT=write("pins.txt", "a<2")).short == {"a": "1.0 wheel"}
    assert ask("a", PIP_NO_BINARY=":all:").exit == 1


def test_a_special_kernel_is_not_assumed(publish, ask):
    publish("a", "2.0")
    lines = 'a==1.0; "tegra" in platform_release\na==2.0; "tegra" not in platform_release'
    assert ask(lines).short == {"a": "2.0 wheel"}


@pytest.mark.parametrize("token", ["sesame-open", "k3Jd9sLq0Zx7"])
def test_a_variable_in_an_address_is_not_shown(scripted, token):
    for line in ("a @ ftp://index.invalid/${TOKEN}/a.zip", f"a @ {scripted.address}/${{TOKEN}}/a-1.0-py3-none-any.whl"):
        done = run("deps", write("requirements.txt", line), *TARGET, "-i", scripted.index, env=sealed(TOKEN=token))
        assert done.returncode == 2 and token not in done.stdout + done.stderr


@pytest.mark.parametrize("place", ['directory = {path = "gone"}', 'sdist = {path = "gone/a-1.0.tar.gz"}'])
def test_a_lock_that_names_a_missing_path(ask, place):
    result = ask(f'lock-version = "1.0"\n[[packages]]\nname = "a"\n{place}', file="pylock.toml")
    assert result.exit == 1 and "there is no gone" in result.cells["a"]["reason"]


PROJECT = """
[project]
name = "app"
version = "1"
requires-python = ">=3.10"
dependencies = ["a", "old; python_version < '3.11'"]
optional-dependencies = {{ cpu = ["engine"], gpu = ["engine"] }}

[dependency-groups]
test = ["b"]
dev = [{{ include-group = "test" }}]

[tool.uv]
constraint-dependencies = ["b<2"]
override-dependencies = ["capped>=2"]
conflicts = [[{{ extra = "cpu" }}, {{ extra = "gpu" }}]]
sources.engine = [{{ index = "gpu", extra = "gpu" }}]
index = [{{ name = "gpu", url = "{gpu}", explicit = true }}, {{ url = "{main}", default = true }}]
"""


def test_a_project_and_its_lock_give_the_same_answers(nginx, site, other_site, publish, ask):
    publish("a", requires=["capped<2"])
    publish("old")
    for name in ("b", "capped", "engine"):
        publish(name, "1.0")
        publish(name, "2.0")
    gpu = other_site()
    gpu.publish(make_wheel(gpu.files, name="engine", version="1.5"))
    write("app/pyproject.toml", PROJECT.format(gpu=nginx.url(gpu), main=nginx.url(site)))
    done = uv("lock", "--project", "app", UV_NO_CONFIG=None)
    assert done.returncode == 0, done.stderr
    base = {"app": "1 local", "a": "1.0 wheel", "capped": "2.0 wheel"}
    for file in ("app/pyproject.toml", "app/uv.lock"):
        settings = {"file": file, "PIP_INDEX_URL": None, "UV_NO_CONFIG": None}
        assert ask(None, **settings).short == base
        assert ask(None, "--extra=CPU", "--group=dev", **settings).short == base | {
            "engine": "2.0 wheel",
            "b": "1.0 wheel",
        }
        assert ask(None, "--extra=gpu", **settings).short == base | {"engine": "1.5 wheel"}
        result = ask(None, target=["--target=rhel-9,ubuntu-22.04"], **settings)
        assert result.exit == 1 and "requires Python >=3.10" in result.json["targets"][0]["refusal"]
        assert result.table["ubuntu-22.04 x86_64 3.10"]["old"]["required-by"][1:] == ["app 1"]


def pylock(site, url, *wheels, head="", markers=None):
    text = f'lock-version = "1.0"\ncreated-by = "test"\n{head}\n'
    for wheel in wheels:
        name, version = wheel.name.split("-")[:2]
        text += f'[[packages]]\nname = "{name}"\nversion = "{version}"\nindex = "{url}"\n'
        text += f'marker = "{markers[name]}"\n' if name in (markers or {}) else ""
        text += f'wheels = [{{url = "{url}/../files/{wheel.name}", hashes = {{sha256 = "{sha256(wheel)}"}}}}]\n'
    return text


def test_a_pylock(nginx, site, publish, ask):
    top, native, extra = publish("top", requires=["native"]), publish("native", "2.0", NEW), publish("more")
    publish("native", "1.0", OLD)
    head = 'extras = ["x", "xy"]'
    lock = pylock(site, nginx.url(site), top, native, extra, head=head, markers={"more": "'x' in extras"})
    result = ask(lock, "--extra=xy", file="pylock.toml")
    assert result.short == {"top": "1.0 wheel", "native": "2.0 nothing"}
    assert (result.cells["native"]["required-by"][1:], result.cells["native"]["newest-with-wheel"]) == (
        ["top 1.0"],
        "1.0",
    )
    assert "more" in ask(lock, "--extra=x", file="pylock.toml").short
    windows = pylock(site, nginx.url(site), top, head="environments = [\"os_name == 'nt'\"]")
    assert ask(windows, file="pylock.toml").exit == 1

    lock = pylock(site, nginx.url(site), top, extra)
    top.write_bytes(make_wheel(Path("other"), name="top").read_bytes())
    assert ask(lock, file="pylock.toml").exit == 0
    assert "not the stated hash" in ask(lock, "--deep", file="pylock.toml").cells["top"]["reason"]
    site.publish(top)
    (site.root / "simple/more/index.html").write_text("<h1>Links for more</h1>")
    reasons = [cell["reason"] for cell in ask(lock, file="pylock.toml").cells.values()]
    assert reasons == [f"{extra.name} is not on the index", f"{top.name} has none of the stated hashes"]


BAD = [
    ("requirements.txt", "a\nb=1.0\n", ":2: "),
    ("requirements.txt", "a\n--frobnicate\n", ":2: '--frobnicate' is not an option"),
    ("requirements.txt", "a==1\n  --hash=sha256:00\n", ":2: --hash follows no requirement"),
    ("requirements.txt", "a==1 --hash=00\n", ":1: '00' is not a hash"),
    ("requirements.txt", "a\n-r gone.txt\n", ":2: cannot read gone.txt"),
    ("requirements.txt", "a\n-r ./requirements.txt\n", ":2: requirements.txt includes itself"),
    ("requirements.txt", "a\n-i https://${TOKEN}@index.invalid\n", ":2: the variable TOKEN is not set"),
    ("requirements.txt", "a\n-e .\n", "has no pyproject.toml"),
    ("requirements.txt", "a\n-f gone\n", ":2: gone is neither"),
    ("requirements.txt", "git+https://me:hunter2@code.invalid/a\n", "write NAME @ URL"),
    ("requirements.txt", "a @ ftp://me:hunter2@code.invalid/a.zip\n", ":1: ftp://code.invalid/a.zip: only http"),
    ("requirements.txt", "a; os_name ~= 'nt'\n", ":1: the marker"),
    ("requirements.txt", "a\n".encode("utf-16-le"), ":1: it holds NUL bytes"),
    ("requirements.txt", "# none\n", " requires nothing"),
    ("pylock.toml", '# later\nlock-version = "2.0"\n', ":2: a lock of version 2.0"),
    ("pylock.toml", 'lock-version = "1.0"\n[[packages]]\nversion = "1"\n', ":2: 'name' is missing"),
    ("pylock.toml", 'lock-version = "1.0"\n[[packages]]\nname = 1\n', ":3: "),
    ("pylock.toml", 'lock-version = "1.0"\n[[packages]]\nname = "a"\nmarker = "x"\n', ":4: "),
    ("uv.lock", "version = 2\n", ":1: a lock of version 2"),
    ("uv.lock", 'version = 1\n[[package]]\nname = "a"\nsource = {tape = "x"}\n', ":4: this kind of source"),
    ("uv.lock", "version = 1\n<<<<<<< HEAD\n", ":2: "),
    ("pyproject.toml", '[project]\nname = "my app"\n', ":2: 'my app' is not a project's name"),
    ("poetry.lock", '[[package]]\nname = "a"\n', ":1: not a pylock.toml"),
    ("pyproject.toml", '[project]\nname = "a"\ndynamic = ["dependencies"]\n', ":3: only a build would tell"),
    ("pyproject.toml", '[project]\nname = "a"\ndependencies = [\n"b >",\n]\n', ":4: "),
    ("pyproject.toml", '[tool.poetry.dependencies]\nb = "^1"\n', ":1: it has no [project]"),
]


@pytest.mark.parametrize(("file", "content", "message"), BAD)
def test_what_cannot_be_followed_is_named(file, content, message):
    done = run("deps", write(file, content), *TARGET, env=sealed())
    assert (done.returncode, done.stdout) == (2, "")
    assert done.stderr.startswith(f"wheelgate: {file}") and message in done.stderr and "hunter2" not in done.stderr


@pytest.mark.parametrize(
    "words", [[], ["--target=sm_90"], [*TARGET, "--python=3"], [*TARGET, "--machine=vax"], [*TARGET, "--extra=x"]]
)
def test_bad_usage(words):
    done = run("deps", write("requirements.txt", "a"), *words, env=sealed(PIP_NO_INDEX=1))
    assert done.returncode == 2 and re.search("--(target|python|machine|extra)", done.stderr)


@pytest.mark.parametrize("path", ["/simple/a/", "/files/a-1.0-py3-none-any.whl"])
def test_an_outage_is_no_missing_wheel(scripted, site, publish, ask, path):
    lock = pylock(site, scripted.index, publish("a"))
    scripted.script[path] = [answer(503)] * 9
    for content, file in [("a", "requirements.txt"), (lock, "pylock.toml")]:
        result = ask(content, "--deep", "--retries=0", file=file, PIP_INDEX_URL=scripted.index)
        assert result.exit == 2 and "503" in result.json["errors"][0] and "nothing" not in str(result.short)


def test_a_file_on_a_server_cannot_name_a_local_one(nginx, site):
    for line in (f"-r {Path('secret.txt').absolute().as_uri()}", "./a-1.0-py3-none-any.whl", "a==${HOME}"):
        site.write("remote.txt", line)
        done = run(
            "deps", write("requirements.txt", f"-r {nginx.url(site, path='/remote.txt')}"), *TARGET, env=sealed()
        )
        assert done.returncode == 2 and "remote.txt:1: a file on a server may not" in done.stderr


def test_deep_judges_the_wheels_together_and_on_the_target_alone(publish, ask, tmp_path):
    source = "import sys\nfrom tools import helper\nif sys.platform == 'win32':\n    import gone\n"
    publish(
        "top", files={"top/__init__.py": source + "match 1:\n    case 1: pass\n", "tests/x.py": ""}, requires=["base"]
    )
    publish("base", "1.0", files={"tools/__init__.py": "def helper(): pass\n"})
    publish("base", "2.0", files={"renamed/__init__.py": ""})
    assert ask("top\nbase<2", "--deep").exit == ask("top").exit == 0
    result = ask("top", "--deep")
    assert (result.exit, result.cells["top"]["breaks"]) == (1, ["undeclared-import"])
    publish("host", files={"tools.py": ""})
    assert ask("top\nhost", "--deep").exit == 0
    result = ask("top\nbase<2", "--deep", "--python=3.9")
    assert [cells["top"]["breaks"] for cells in result.table.values()] == [[], ["python-too-new"]]
    write("wheelgate.toml", '[[waiver]]\nrule = "undeclared-import"\nreason = "not used"\n')
    assert ask("top", "--deep").exit == 0


def test_deep_advises_whoever_installs_the_wheels(publish, nginx, site, tmp_path):
    core = link_library(tmp_path / "_core.so", link=[link_library(tmp_path / "f.so", link=["-soname", "libf.so.1"])])
    publish("a", tag=OLD, files={"a/__init__.py": "from . import _core\n", "a/_core.so": core})
    publish("b", files={"b/__init__.py": "import gone\n"})
    done = run("deps", write("requirements.txt", "a\nb"), *TARGET, "--deep", env=sealed(PIP_INDEX_URL=nginx.url(site)))
    text = " ".join(done.stdout.split())
    assert "libf.so.1 is not in the package" in text and "The fault came with a 1.0. Try another version." in text
    assert "provides gone to your own requirements. The fault came with b 1.0" in text
    assert "see it:" not in text and "or run:" not in text


def test_deep_loads_libraries_from_the_wheels_that_are_required(publish, ask, tmp_path):
    core = link_library(tmp_path / "libcore.so", link=["-soname", "libcore.so"])
    source = "int answer(void); int PyInit__fast(void) { return answer(); }"
    module = link_library(tmp_path / "_fast.so", source, link=[core, "-rpath", "$ORIGIN/../core"])
    publish(
        "top", tag=OLD, files={"top/__init__.py": "from . import _fast\n", "top/_fast.so": module}, requires=["core"]
    )
    publish("core", "1.0", OLD, files={"core/__init__.py": "", "core/libcore.so": core})
    publish("core", "2.0", OLD, files={"core/__init__.py": ""})
    assert ask("top\ncore<2", "--deep").exit == 0
    assert ask("top", "--deep").cells["top"]["breaks"] == ["unresolved-library"]
