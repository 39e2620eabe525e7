import pytest

pytest.register_assert_rewrite("support")
pytest_plugins = ["support.hosts", "support.sanitizers", "support.windows"]


def pytest_addoption(parser):
    parser.addoption("--corpus", choices=["small", "all"], help="also audit the packages of tests/corpus/packages.toml")


def pytest_ignore_collect(collection_path, config):
    """The corpus needs the network, which no other test does. tests/install runs only when it is named."""
    if collection_path == config.rootpath / "tests/install":
        return True
    return True if collection_path.name == "corpus" and not config.getoption("corpus") else None


@pytest.fixture(autouse=True)
def in_own_folder(tmp_path, monkeypatch):
    """The program looks for a rule file from its working folder upwards, and must find only the test's."""
    monkeypatch.chdir(tmp_path)
