"""The settings of pip and uv, with those clients as the judges."""

import base64
import random
import shutil
import ssl
import subprocess
from pathlib import Path

import pytest
from support.packages import make_wheel
from support.servers import TOOLS, Scripted, answer, deps, free_port, pip_downloads, release, uv_pins

TARGET = ["--target", "ubuntu-24.04"]


def write(path, content):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    Path(path).write_text(content)


def chosen(**variables):
    result = deps("requirements.txt", *TARGET, "--retries=0", **variables)
    (cells,) = result.table.values() or [None]
    return {name: cell["version"] for name, cell in cells.items()} if result.exit == 0 else None


@pytest.fixture(autouse=True)
def requirements(in_own_folder):
    write("requirements.txt", "demo\n")


@pytest.fixture
def index(nginx, other_site):
    """Makes an index with that version of demo, or with none."""

    def make(version=None):
        site = other_site()
        site.publish(make_wheel(site.files, name="demo" if version else "other", version=str(version or 1)))
        return nginx.url(site)

    return make


def test_uv_asks_its_indexes_in_this_order(index, tmp_path):
    rng = random.Random(1)
    urls = [index(version) for version in [*range(1, 13), *[None] * 8]]
    seen = []
    for _ in range(30):
        some = iter(rng.sample(urls, len(urls)))
        variables = {"UV_NO_CONFIG": None, "XDG_CONFIG_DIRS": f"{tmp_path}/none:{tmp_path}/system"}
        for name in rng.sample(
            ["UV_DEFAULT_INDEX", "UV_INDEX", "UV_EXTRA_INDEX_URL", "UV_INDEX_URL"], rng.randrange(3)
        ):
            variables[name] = next(some)
        if rng.random() < 0.2:
            variables["UV_INDEX_STRATEGY"] = "unsafe-best-match"
        for path in ("uv.toml", ".config/uv/uv.toml", "system/uv/uv.toml"):
            parts = [
                f'index-url = "{next(some)}"',
                f'extra-index-url = ["{next(some)}"]',
                f'[[index]]\nname = "{rng.choice("ab")}"\nurl = "{next(some)}"\n'
                + rng.choice(["", "", "default = true", "explicit = true"]),
                f'[pip]\nindex-url = "{next(some)}"'
                if rng.random() < 0.5
                else f'[pip]\nextra-index-url = ["{next(some)}"]',
            ]
            # The last file always has a main index, so that neither client turns to its default.
            kept = [part for part in parts if rng.random() < 0.25 or (path.startswith("system") and part is parts[0])]
            write(path, "\n".join(kept))
        seen.append(uv_pins("requirements.txt", **variables))
        assert chosen(**variables) == seen[-1], variables
    assert len({str(pins) for pins in seen}) > 8


def test_pip_takes_the_best_of_all_its_indexes(index, tmp_path):
    rng = random.Random(2)
    urls = [index(version) for version in range(1, 15)]
    for number in range(5):
        some = iter(rng.sample(urls, len(urls)))
        variables = {"PIP_CONFIG_FILE": None, "XDG_CONFIG_DIRS": tmp_path / "system"}
        variables |= {name: next(some) for name in ("PIP_INDEX_URL", "PIP_EXTRA_INDEX_URL") if rng.random() < 0.3}
        for path in (".config/pip/pip.conf", ".pip/pip.conf", "system/pip/pip.conf"):
            keys = [key for key in ("index-url", "extra-index-url") if rng.random() < 0.5 or path.startswith("system")]
            write(path, "[global]\n" + "".join(f"{key} = {next(some)}\n" for key in keys))
        assert pip_downloads([["-d", f"got{number}", "demo"]], **variables) == [True]
        assert chosen(**variables) == {"demo": next(Path(f"got{number}").iterdir()).name.split("-")[1]}


def test_a_release_behind_an_index_that_has_its_name_is_not_found(index):
    variables = {"UV_DEFAULT_INDEX": index(2), "UV_EXTRA_INDEX_URL": index(1)}
    result = release("demo==2", **variables)
    assert result.exit == 2 and "where installers stop looking" in str(result.json)
    assert release("demo==2", **variables, UV_INDEX_STRATEGY="unsafe-best-match").exit == 0


def test_each_named_index_has_its_own_login(scripted, site):
    site.publish(make_wheel(site.files), with_metadata=True)
    own = scripted.address.replace("127.0.0.1", "localhost")
    variables = {"UV_INDEX": f"my-own={own}/own", "UV_DEFAULT_INDEX": f"main={scripted.index}"}
    logins = {"MY_OWN": ("me", "p@ss:1"), "MAIN": ("you", "2")}
    for name, (user, password) in logins.items():
        variables |= {f"UV_INDEX_{name}_USERNAME": user, f"UV_INDEX_{name}_PASSWORD": password}

    def sent(client):
        scripted.requests.clear()
        assert client(**variables) == {"demo": "1.0"}
        pages = [request for request in scripted.requests if request.path.endswith("/demo/")]
        return {page.path: base64.b64decode(page.headers["Authorization"].split()[1]) for page in pages}

    expected = {"/own/demo/": b"me:p@ss:1", "/simple/demo/": b"you:2"}
    assert sent(chosen) == sent(lambda **given: uv_pins("requirements.txt", **given)) == expected


def test_local_and_flat_indexes(nginx, site, index, tmp_path):
    wheel = site.publish(make_wheel(site.files, version="3"), with_metadata=True)
    site.write("flat/index.html", f'<a href="../files/{wheel.name}">x</a><a href="other-1.0.tar.gz">y</a>')
    main = {"PIP_INDEX_URL": index(1)}
    for more in (
        {"PIP_EXTRA_INDEX_URL": (site.root / "simple").as_uri()},
        {"PIP_FIND_LINKS": f"{site.files} {tmp_path}/gone"},
        {"PIP_FIND_LINKS": nginx.url(site, path="/flat/")},
    ):
        assert pip_downloads([["-d", "got", "demo==3"]], **main, **more) == [True]
        assert chosen(**main, **more) == {"demo": "3"}
    write("uv.toml", f'[[index]]\nurl = "{site.files}"\nformat = "flat"\n')
    variables = {"UV_NO_CONFIG": None, "UV_DEFAULT_INDEX": index(4)}
    assert chosen(**variables) == uv_pins("requirements.txt", **variables) == {"demo": "3"}
    assert release("demo==3", "--deep", **variables).exit == 0
    assert release("demo==3", **main, PIP_FIND_LINKS=site.files).exit == 2


def test_an_index_may_refuse_a_name_that_another_has(scripted, index):
    scripted.script["/simple/demo/"] = [answer(403)] * 9
    variables = {"PIP_INDEX_URL": index(1), "PIP_EXTRA_INDEX_URL": scripted.index}
    assert pip_downloads([["-d", "got", "demo"]], **variables) == [True]
    assert chosen(**variables) == {"demo": "1"}
    assert deps("requirements.txt", *TARGET, **variables | {"PIP_INDEX_URL": index()}).exit == 2


def test_certificates_and_proxies(scripted, site, nginx, tmp_path):
    site.publish(make_wheel(site.files))
    (tmp_path / "authorities").mkdir()
    shutil.copy(nginx.certificate, tmp_path / "authorities")
    subprocess.run([TOOLS / "openssl", "rehash", tmp_path / "authorities"], check=True)
    write("client.pem", nginx.certificate.read_text() + (nginx.folder / "key.pem").read_text())
    private = {"PIP_INDEX_URL": nginx.url(site, "private", login=f"{nginx.USER}:{nginx.PASSWORD}@")}
    with Scripted(site) as mutual:
        context = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH, cafile=nginx.certificate)
        context.load_cert_chain("client.pem")
        context.verify_mode = ssl.CERT_REQUIRED
        mutual.socket = context.wrap_socket(mutual.socket, server_side=True)
        asks_for_certificate = {"PIP_INDEX_URL": mutual.index.replace("http", "https"), "PIP_CERT": nginx.certificate}
        for variables, works in [
            (private | {"REQUESTS_CA_BUNDLE": tmp_path / "authorities"}, True),
            (private | {"PIP_CERT": tmp_path / "authorities"}, True),
            (private | {"PIP_TRUSTED_HOST": "127.0.0.1"}, True),
            (private | {"PIP_TRUSTED_HOST": "127.0.0.1:1"}, False),
            ({"PIP_INDEX_URL": scripted.index, "SSL_CERT_FILE": tmp_path / "gone"}, True),
            ({"PIP_INDEX_URL": f"http://127.0.0.1:{free_port()}/simple", "PIP_PROXY": scripted.address}, True),
            (asks_for_certificate, False),
            (asks_for_certificate | {"PIP_CLIENT_CERT": "client.pem"}, True),
        ]:
            assert pip_downloads([["-d", "got", "demo"]], **variables) == [works], variables
            assert release("demo", "--retries=0", **variables).exit == (0 if works else 2), variables
