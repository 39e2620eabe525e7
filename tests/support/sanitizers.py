"""Makes a sanitizer's report fail the test, whatever exit status the test expects."""

import os
import subprocess

import pytest

from support.program import ROOT, capped

SANITIZER = os.environ.get("WHEELGATE_SANITIZE")


def skip_if_sanitized(reason):
    if SANITIZER:
        pytest.skip(f"under a sanitizer, {reason}")


@pytest.fixture(scope="session")
def sanitizer_reports(tmp_path_factory):
    """The folder that they go to, even from a program that a test starts with an environment of its own."""
    folder = tmp_path_factory.mktemp("sanitizer")
    options = {f"{name}_OPTIONS": f"log_path={folder}/report:print_stacktrace=1" for name in ["ASAN", "UBSAN", "TSAN"]}
    options["TSAN_OPTIONS"] += f":suppressions={ROOT}/tests/support/tsan.supp"
    start = subprocess.Popen.__init__

    def start_with_options(self, *words, env=None, **rest):
        if rest.get("preexec_fn") is capped:
            skip_if_sanitized("the program maps terabytes and is too slow for the caps")
        start(self, *words, env={**(os.environ if env is None else env), **options}, **rest)

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(subprocess.Popen, "__init__", start_with_options)
        yield folder


@pytest.fixture(autouse=bool(SANITIZER))
def no_sanitizer_report(sanitizer_reports):
    yield
    reports = []
    for path in sanitizer_reports.iterdir():
        reports.append(path.read_text(errors="replace"))
        path.unlink()
    if reports:
        pytest.fail("\n".join(reports), pytrace=False)
