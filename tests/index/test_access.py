"""Which index is asked, and who is told the password."""

import ssl
import subprocess
from urllib.parse import quote

import pytest
from support.packages import make_wheel
from support.program import run
from support.servers import TOOLS, Scripted, answer, free_port, release, sealed


@pytest.fixture(autouse=True)
def wheel(site):
    return site.publish(make_wheel(site.files))


def write(path, content, mode=0o644):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(content)
    path.chmod(mode)


def test_the_index_comes_from_the_first_setting_that_names_one(scripted, tmp_path):
    def url(name):
        return f"{scripted.address}/{name}"

    variables = {"PIP_CONFIG_FILE": tmp_path / "pip.conf", "UV_NO_CONFIG": None, "UV_CONFIG_FILE": tmp_path / "uv.toml"}

    def asked(*words):
        scripted.requests.clear()
        run("release", "demo", "--retries=0", *words, env=sealed(**variables))
        return scripted.paths()[0].removesuffix("/demo/")

    write(tmp_path / "pip.conf", "[global]\nindex-url =\nextra-index-url =\n")
    usage = f"  -i, --index-url <url>  The index (default\n   {url('by-')}\n   default). This"
    write(tmp_path / "bin/pip", f"#!/bin/sh\necho '  --src <dir> (default x)\n{usage}'\n", 0o755)
    assert asked() == "/by-default"
    variables["UV_CONFIG_FILE"] = None
    write(tmp_path / "pyproject.toml", f'[[tool.uv.index]]\nurl = "{url("uv")}"\ndefault = true\n')
    assert asked() == "/uv"
    write(tmp_path / "pip.conf", f"\ufeff; mine\r\n[global]\r\nIndex_URL:\r\n  {url('pip')}/\r\nextra-index-url =\r\n")
    assert asked() == "/pip"
    variables["UV_DEFAULT_INDEX"] = f"mine={url('uv-variable')}"
    assert asked() == "/uv-variable"
    variables["PIP_INDEX_URL"] = url("pip-variable")
    assert asked() == "/pip-variable"
    write(tmp_path / "wheelgate.toml", f'index-url = "{url("rules")}"\n')
    assert asked() == "/rules"
    assert asked("--index-url", url("flag")) == "/flag"


def test_an_empty_setting_of_pip_falls_through(scripted, tmp_path):
    write(tmp_path / "pip.conf", f"[install]\nindex-url =\n[global]\n--index-url = {scripted.index}\n")
    environment = sealed(PIP_CONFIG_FILE=tmp_path / "pip.conf", PATH=TOOLS, COLUMNS=999)
    assert scripted.index in subprocess.check_output(["pip", "install", "--help"], env=environment, text=True)
    assert release("demo", PIP_CONFIG_FILE=tmp_path / "pip.conf").exit == 0


def test_a_password_that_only_the_real_pip_knows(scripted, tmp_path):
    write(tmp_path / "own/pip/pip.conf", f"[global]\nindex-url = {scripted.index.replace('//', '//me:pw@')}\n")
    own = f"unset PIP_CONFIG_FILE; XDG_CONFIG_HOME={tmp_path}/own"
    write(tmp_path / "bin/pip", f'#!/bin/sh\n{own} exec {TOOLS}/pip "$@"\n', 0o755)
    assert release("demo").exit == 0
    assert scripted.requests[0].headers["Authorization"] == "Basic bWU6cHc="


def test_with_no_setting_and_no_pip_there_is_no_index():
    done = run("release", "demo", env=sealed())
    assert done.returncode == 2 and "--index-url" in done.stderr


@pytest.mark.parametrize("variable", ["SSL_CERT_FILE", "REQUESTS_CA_BUNDLE", "CURL_CA_BUNDLE", "PIP_CERT"])
def test_tls_and_a_password_in_the_address(nginx, site, variable):
    url = nginx.url(site, "private", login=f"{nginx.USER}:{quote(nginx.PASSWORD)}@")
    assert release("demo", "--index-url", url, "--deep", **{variable: nginx.certificate}).exit == 0


def test_an_unknown_certificate_is_refused(nginx, site):
    result = release("demo", "--index-url", nginx.url(site, "private", login=f"{nginx.USER}:{nginx.PASSWORD}@"))
    assert result.exit == 2 and "certificate is not trusted" in str(result.json)


def test_netrc(nginx, site, tmp_path):
    words, trust = ["demo", "--index-url", nginx.url(site, "private")], {"SSL_CERT_FILE": nginx.certificate}
    assert "401" in str(release(*words, **trust).json)
    write(tmp_path / ".netrc", f"machine 127.0.0.1 login {nginx.USER} password {nginx.PASSWORD}\n")
    assert release(*words, **trust).exit == 0
    (tmp_path / ".netrc").rename(tmp_path / "elsewhere")
    assert release(*words, **trust, NETRC=tmp_path / "elsewhere").exit == 0


@pytest.mark.parametrize("variable", ["http_proxy", "HTTP_PROXY"])
def test_a_proxy(scripted, variable):
    index = f"http://127.0.0.1:{free_port()}/simple"
    assert release("demo", "--index-url", index, no_proxy=None, **{variable: scripted.address}).exit == 0
    assert scripted.paths()[0] == f"{index}/demo/"


@pytest.mark.parametrize(
    "address",
    [
        "http://me:hunter2@{host}/absent",
        "http://hunter2@{host}/absent",
        "http://me:hunter2@x@{host}/absent",
        "http://me:hunter2/x@{host}/simple",
        "http://{host}/t/hunter2/absent",
        "http://{host}/absent?key=hunter2",
        "ftp://me:hunter2@{host}/simple",
        "me:hunter2@{host}/simple",
    ],
)
def test_secrets_are_never_shown(scripted, address):
    url = address.format(host=f"127.0.0.1:{scripted.server_port}")
    for words in (["release", "demo", "--index-url", url], ["release", "demo", "--channel", url], ["release", url]):
        done = run(*words, "--retries=0", env=sealed(PIP_INDEX_URL=scripted.index))
        assert done.returncode == 2 and "hunter2" not in done.stdout + done.stderr


@pytest.mark.parametrize("source", ["address", "netrc"])
@pytest.mark.parametrize("host", ["127.0.0.1", "localhost"])
def test_credentials_do_not_follow_a_redirect(scripted, site, wheel, tmp_path, source, host):
    if source == "netrc":
        write(tmp_path / ".netrc", "default login me password hunter2\n")
    index = scripted.index.replace("//", "//me:hunter2@") if source == "address" else scripted.index
    with Scripted(site) as other:
        path = f"/files/{wheel.name}"
        scripted.script[path] = [answer(302, Location=f"http://{host}:{other.server_port}{path}")]
        assert release("demo", "--index-url", index, "--deep").exit == 0
    assert all(request.headers["Authorization"] for request in scripted.requests)
    assert [request.headers["Authorization"] for request in other.requests] == [None]


def test_no_hop_goes_from_https_to_http(scripted, site, nginx):
    with Scripted(site) as secure:
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        context.load_cert_chain(nginx.certificate, nginx.folder / "key.pem")
        secure.socket = context.wrap_socket(secure.socket, server_side=True)
        scripted.script["/simple/demo/"] = [answer(301, Location=secure.index.replace("http", "https") + "/demo/")]
        secure.script["/simple/demo/"] = [answer(301, Location=scripted.index + "/demo/")]
        result = release("demo", "--index-url", scripted.index, SSL_CERT_FILE=nginx.certificate)
    assert result.exit == 2 and "redirects from https to" in str(result.json)


def test_an_index_cannot_name_a_local_file(scripted, site, wheel):
    scripted.script[f"/files/{wheel.name}"] = [answer(302, Location=wheel.as_uri())]
    redirected = release("demo", "--index-url", scripted.index)
    site.publish(wheel, url=wheel.as_uri())
    for result in (redirected, release("demo", "--index-url", scripted.index)):
        assert result.exit == 2 and "only http and https" in str(result.json)
