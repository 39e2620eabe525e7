"""Runs the built program and reads its JSON."""

import json
import os
import resource
import subprocess
from dataclasses import dataclass
from fnmatch import fnmatch
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("WHEELGATE_BUILD", ROOT / "build"))
FIXTURES = ROOT / "fixtures"


def run(*words, **options):
    command = [BUILD / "wheelgate", *map(str, words)]
    done = subprocess.run(command, capture_output=True, text=True, timeout=300, **options)
    # A worker that crashes, or uses up its processor time, gives the same exit status as an input that is refused.
    if "FAULT" not in (options.get("env") or {}):
        assert "worker process crash" not in " ".join(f"{done.stdout} {done.stderr}".split())
    return done


def capped():
    """For `preexec_fn`: 1 GiB of memory, and 10 s of processor time, which a busy machine does not use up."""
    resource.setrlimit(resource.RLIMIT_DATA, (1 << 30, 1 << 30))
    resource.setrlimit(resource.RLIMIT_CPU, (10, 10))


@dataclass
class Report:
    exit: int
    json: dict
    stderr: str

    def outcome(self, rule):
        (outcome,) = (outcome for outcome in self.json["outcomes"] if outcome["rule"] == rule)
        return outcome

    def status(self, rule):
        return self.outcome(rule)["status"]

    def findings(self, rule):
        """The values that `rule` found in all packages, each with its file."""
        outcomes = [outcome for outcome in self.json["outcomes"] if outcome["rule"] == rule]
        assert outcomes, f"{rule} did not run"
        found = [finding for outcome in outcomes for finding in outcome["findings"]]
        return [{"file": finding["file"], **value} for finding in found for value in finding["values"]]

    def values(self, rule):
        return [finding["value"] for finding in self.findings(rule)]

    def severities(self, rule="*"):
        """By package: "error" or "warning", the gravest with which a rule that matches the glob failed."""
        failed = [o for o in self.json["outcomes"] if o["status"] == "failed" and fnmatch(o["rule"], rule)]
        return {o["package"]: o["severity"] for o in sorted(failed, key=lambda o: o["severity"] == "error")}

    @property
    def failed(self):
        return {outcome["rule"] for outcome in self.json["outcomes"] if outcome["status"] == "failed"}


def report(command, *words, **options):
    done = run(command, *words, "--format", "json", **options)
    assert done.stdout, done.stderr
    return Report(done.returncode, json.loads(done.stdout), done.stderr)


def check(*words, **options):
    return report("check", *words, **options)


def inspect(path, fact, *words):
    """The values of one fact, each a dict of `value`, `file` and the fact's attributes."""
    shown = report("inspect", path, "--fact", fact, *words)
    assert shown.exit == 0, shown.stderr
    return [{**value, **value.get("attributes", {})} for value in shown.json["facts"][fact]["values"]]
