import pytest

pytest.register_assert_rewrite("support")


@pytest.fixture(autouse=True)
def in_own_folder(tmp_path, monkeypatch):
    """The program looks for a rule file from its working folder upwards, and must find only the test's."""
    monkeypatch.chdir(tmp_path)
