from support.program import run


def test_no_command_is_bad_usage():
    assert run().returncode == 2
