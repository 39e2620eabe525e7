"""The JSON report, which schemas/report.schema.json describes."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Any, Literal


@dataclass(frozen=True)
class Finding:
    """One value that a rule found. `package` is None for a rule about a whole release."""

    rule: str
    package: str | None
    file: str | None
    value: str
    detail: str
    severity: Literal["error", "warning"]
    state: Literal["open", "waived", "known"]
    attributes: dict[str, str]


@dataclass(frozen=True)
class Outcome:
    """What one rule made of one package or release. `reason` says why it did not run or finish."""

    rule: str
    package: str | None
    status: Literal["passed", "failed", "not-applicable", "skipped", "error"]
    reason: str
    findings: tuple[Finding, ...]


@dataclass(frozen=True, repr=False)
class Report:
    """It is true only if the audit passed, so `assert wheelgate.check("dist")` is a whole test."""

    verdict: Literal["pass", "fail", "incomplete"]
    outcomes: tuple[Outcome, ...]
    text: str  # as the program prints it
    json: dict[str, Any] = field(compare=False)

    @property
    def findings(self) -> list[Finding]:
        """Those that are neither waived nor in the baseline."""
        return [finding for outcome in self.outcomes for finding in outcome.findings if finding.state == "open"]

    def __bool__(self) -> bool:
        return self.verdict == "pass"

    def __str__(self) -> str:
        return self.text

    def __repr__(self) -> str:
        return f"<Report {self.text.strip().splitlines()[-1]}>"


def _outcome_from(entry: dict[str, Any]) -> Outcome:
    rule, package = entry["rule"], entry["package"]
    findings = tuple(
        Finding(
            rule=rule,
            package=package,
            file=in_file["file"],
            value=value["value"],
            detail=value.get("detail", ""),
            severity=value["severity"],
            state=value["state"],
            attributes=value.get("attributes", {}),
        )
        for in_file in entry["findings"]
        for value in in_file["values"]
    )
    return Outcome(rule, package, entry["status"], entry.get("reason", ""), findings)


def report_from(document: dict[str, Any], text: str) -> Report:
    return Report(document["verdict"], tuple(map(_outcome_from, document["outcomes"])), text, document)
