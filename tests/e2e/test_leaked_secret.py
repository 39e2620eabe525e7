"""Every credential here is drawn when the test runs, so that the repository holds none."""

import json
import string

import pytest
from support.credentials import drawn, token
from support.packages import MODULE, make_sdist, make_wheel
from support.program import check, run
from support.toolchain import tool

# The kind, the file, its text around the secret, and the secret.
LEAKS = [
    ("pypi-token", "upload.sh", "twine upload -p pypi-AgE{}", drawn(150)),
    ("github-token", "a.py", 'TOKEN = "ghp_{}"', drawn(36)),
    ("github-token", "b.py", 'TOKEN = "github_pat_{}"', drawn(22) + "_" + drawn(59)),
    ("github-token", "c.py", 'TOKEN = "ghu_{}"', drawn(36)),
    ("github-token", "run.ipynb", r'"text": "Your token:\nghp_{}\n"', drawn(36)),
    ("env-secret", "app/.env", "db_password={}", drawn(12)),
    ("gitlab-token", "c.yml", "token: glpat-{}", drawn(20)),
    ("npm-token", "d.js", "'npm_{}'", drawn(36)),
    ("hugging-face-token", "e.py", "login('hf_{}')", drawn(34, string.ascii_letters)),
    ("aws-secret-key", "credentials", "aws_secret_access_key = {}", drawn(40)),
    ("slack-token", "f.py", "'xoxb-" + "582910473625-4820193756102-{}'", drawn(24)),
    ("stripe-key", "g.py", "'sk_live_{}'", drawn(24)),
    ("openai-key", "h.py", "'sk-proj-{0}T3BlbkFJ{0}'", drawn(58)),
    ("anthropic-key", "i.py", "'sk-ant-api03-{}'", drawn(95)),
    ("pypirc-password", ".pypirc", "[pypi]\r\nusername = me\r\npassword = {}\r\n", drawn(12)),
    ("netrc-password", ".netrc", "machine host.invalid login me password {}", drawn(12)),
    ("env-secret", ".env", '\ufeffexport DB_PASSWORD="{}"', drawn(12)),
    ("registry-login", ".npmrc", "//host.invalid/:_authToken={}", drawn(30)),
    ("url-password", ".git/config", "\turl = https://me:{}@host.invalid/demo.git", drawn(12)),
    ("url-password", "pip.conf", "index-url = https://me@corp.invalid:{}@host.invalid/simple", drawn(12)),
    ("env-secret", "at/.env", "DB_PASSWORD=@{}", drawn(12)),
    ("env-secret", "space/.env", 'DB_PASSWORD="ab {}"', drawn(12)),
    ("index-password", "requirements.txt", "--extra-index-url https://me:{}@host.invalid/simple", drawn(12)),
    ("password-in-url", "database.py", "URL = 'postgres://me:{}@host.invalid/db'", drawn(24)),
    ("github-token", "link.txt", "next=https%3A%2F%2Fme%3Aghp_{}", drawn(36)),
    ("git-authorization", "sub/.git/config", "\textraheader = AUTHORIZATION: basic {}", drawn(72)),
]


@pytest.fixture(scope="module")
def key():
    return tool("openssl", "genpkey", "-algorithm", "EC", "-pkeyopt", "ec_paramgen_curve:P-256")


def found_in(package):
    return {finding["file"]: finding["value"] for finding in check(package).findings("leaked-secret")}


def test_each_kind_is_found_and_none_is_printed(tmp_path, key):
    files = {f"demo/{file}": text.format(secret) for _, file, text, secret in LEAKS}
    wheel = make_wheel(tmp_path, MODULE | files | {"demo/deploy.pem": key})
    assert found_in(wheel) == {f"demo/{file}": kind for kind, file, _, _ in LEAKS} | {"demo/deploy.pem": "private-key"}
    for words in (["check", "--all"], ["check", "--format", "json"], ["inspect", "--fact", "secret"], ["inspect"]):
        done = run(*words, wheel)
        assert done.stdout
        for secret in [*(leak[3] for leak in LEAKS), key.splitlines()[2]]:
            assert secret[:8] not in done.stdout + done.stderr


def test_keys_are_found_however_they_are_quoted(tmp_path, key):
    files = {
        "demo/crlf.key": key.replace("\n", "\r\n"),
        "demo/account.json": json.dumps({"email": "bot@example.com", "private_key": key}).replace("/", "\\/"),
        "demo/pieces.py": "KEY = (\n" + "".join(f"    {line!r}\n" for line in key.splitlines(keepends=True)) + ")",
        "demo/latest.yml": "key: |\n" + "".join(f"  {line}\n" for line in key.splitlines()),
        "demo/short.pem": tool("openssl", "genpkey", "-algorithm", "ed25519"),
    }
    assert found_in(make_wheel(tmp_path, files)) == dict.fromkeys(files, "private-key")


def test_look_alikes_are_spared(tmp_path, key):
    (tmp_path / "key.pem").write_text(key)
    begin, first, *_, end = key.splitlines()
    files = {
        "demo/tests/server.key": key,
        "demo/SelfTest/vectors.py": f'KEY = """{key}"""',
        "demo/usage.py": f'"""For example:\n{key}"""',
        "demo/module.py": f"EXAMPLES = '''\n{'- name: a task' * 999}\n  key: |\n{key}'''",
        "demo/cacert.pem": tool("openssl", "req", "-x509", "-key", "key.pem", "-subj", "/CN=demo"),
        "demo/pem.py": f'BEGIN = "{begin}"\nWHAT = "the body"\nEND = "{end}"',
        "demo/cut.txt": f"{begin}\n{first}\n...\n{end}",
        "demo/blank.txt": f"{begin}\n{'X' * 64}\n{end}",
        "demo/help.py": f"ghp_{'x' * 36}, ghp_{(string.ascii_lowercase + string.digits)}, AKIAIOSFODNN7EXAMPLE",
        "demo/.pypirc": "password = <your token>\npassword = ${PYPI_TOKEN}",
        "demo/.env": "DEBUG=1\nDB_PASSWORD=changeme\nAPI_KEY=\n",
        "demo/more/.env": "USE_TOKEN=disabled\nA_SECRET=/secret.txt\nTOKEN=`get-token`",
        "demo/urls.py": f"'ssh://{drawn(24)}@host.invalid', 'https://host.invalid/video?api_key={drawn(30)}'",
        "demo/.env.example": f"DB_PASSWORD={drawn(12)}",
    }
    assert found_in(make_wheel(tmp_path, files)) == {}


def test_a_project_named_like_a_test_is_not_spared(tmp_path, key):
    assert found_in(make_sdist(tmp_path, {"test_tools/id.pem": key}, name="test-tools")) == {
        "test_tools-1.0/test_tools/id.pem": "private-key"
    }


def test_a_test_tool_may_ship_a_key(tmp_path, key):
    classifier = "Classifier: Topic :: Software Development :: Testing :: Mocking"
    report = check(make_wheel(tmp_path, MODULE | {"demo/proxy/ca.key": key}, fields=[classifier]))
    assert (report.exit, report.values("leaked-secret")) == (0, ["private-key"])


def test_what_may_be_harmless_is_a_warning(tmp_path):
    files = {
        "demo/tests/test_login.py": f"'ghp_{drawn(36)}'",
        "demo/signing.pem": tool("openssl", "genpkey", "-algorithm", "ed25519", "-aes256", "-pass", "pass:phrase"),
    }
    report = check(make_wheel(tmp_path, MODULE | files))
    assert (report.exit, len(report.findings("leaked-secret"))) == (0, 2)


@pytest.mark.parametrize(
    "url",
    [
        "git+https://{}@git.invalid/a.git",
        "https://ci:{}@host.invalid/a-1-py3-none-any.whl",
        "https://ci:{}@host.invalid/pybadges.whl",
        "https://ci:${}@host.invalid/a.whl",
        "https://ci:Secret_{}@host.invalid/a.whl",
        "https://{}:x@host.invalid/a.whl",
        "https://host.invalid/{}/team/a.whl",
        "https://eyJhbGciOiJI.{}.c2ln@host.invalid/a.whl",
        "https://host.invalid/a.whl?sv=2020&sig={}",
        "https://host.invalid/a(1).whl?a=1;key={}",
    ],
)
def test_a_credential_in_a_requirement_is_an_error(tmp_path, url):
    url = url.format(drawn(36))
    assert check(make_wheel(tmp_path, requires=[f"a @ {url}"])).outcome("leaked-secret")["severity"] == "error"
    (finding,) = check(make_wheel(tmp_path, fields=["", f"pip install a @ {url}"])).findings("leaked-secret")
    assert finding["attributes"]["reason"] == "test-data"


@pytest.mark.parametrize("first", ["0123abcd" * 5, "TensorRT-LLM-Backend-Wheels", "prebuiltwheelsarchive"])
def test_a_name_or_digest_in_a_requirements_path_is_no_token(tmp_path, first):
    assert found_in(make_wheel(tmp_path, requires=[f"a @ https://host.invalid/{first}/a.whl"])) == {}


def test_a_requirement_is_never_documentation(tmp_path):
    line = f"Requires-Dist: a @\n https://ci:{drawn(20)}@localhost/a.whl"
    sdist = make_sdist(tmp_path, MODULE | {"demo.egg-info/PKG-INFO": line.replace("\n", "")})
    wheel = make_wheel(tmp_path, fields=[line.replace("localhost", "host.invalid")])
    assert [check(one).outcome("leaked-secret")["severity"] for one in (sdist, wheel)] == ["error", "error"]


def test_the_word_test_before_a_key_only_lowers_it(tmp_path, key):
    account = json.dumps({"project_id": "acme-test-42", "private_key": key}, indent=2)
    report = check(make_wheel(tmp_path, MODULE | {"demo/account.json": account}))
    assert (report.exit, report.values("leaked-secret")) == (0, ["private-key"])


def test_a_wheels_only_package_is_no_test(tmp_path, key):
    assert found_in(make_wheel(tmp_path, {"ab_test/__init__.py": f"K = {key!r}"}, name="abtesting"))


def test_bytecode_gives_way_only_to_its_own_source(tmp_path, key):
    bytecode = bytes(16) + key.encode()
    files = {
        "demo/a.pyc": bytecode,
        "demo/tests/b.py": f"K = {key!r}",
        "demo/tests/__pycache__/b.cpython-312.pyc": bytecode,
    }
    assert found_in(make_wheel(tmp_path, MODULE | files)) == {"demo/a.pyc": "private-key"}


def test_a_quoted_password_is_taken_whole(tmp_path):
    old, new = (make_wheel(tmp_path / end, MODULE | {"demo/.netrc": f'password "abcdefq {end}"'}) for end in "ab")
    assert check(old, "--write-baseline", "known.json").exit == 0
    assert check(new, "--baseline", "known.json").exit == 1


def test_a_baseline_covers_one_secret(tmp_path):
    def wheel(seed, version):
        return make_wheel(tmp_path, MODULE | {"demo/a.py": f"T = '{token(seed)}'"}, version=version)

    assert check(wheel(1, "1.0"), "--write-baseline", "known.json").exit == 0
    assert check(wheel(1, "1.1"), "--baseline", "known.json").exit == 0
    assert check(wheel(2, "1.1"), "--baseline", "known.json").exit == 1


def test_a_baseline_with_no_fingerprint_opens_and_covers_no_secret(tmp_path):
    entries = [("leaked-secret", "demo/a.py", "github-token"), ("stray-file", "demo/a.py~", "demo/a.py~")]
    findings = [{"project": "demo", "rule": rule, "file": file, "values": [value]} for rule, file, value in entries]
    (tmp_path / "old.json").write_text(json.dumps({"wheelgate-baseline": 1, "findings": findings}))
    wheel = make_wheel(tmp_path, MODULE | {"demo/a.py": f"T = '{token()}'", "demo/a.py~": ""})
    report = check(wheel, "--baseline", "old.json")
    assert [report.findings(rule)[0]["state"] for rule, _, _ in entries] == ["open", "known"]
    assert "--write-baseline" in report.json["notices"][0]
