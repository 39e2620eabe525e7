"""Runs the wheelgate program from release scripts and tests, and gives its JSON report as typed values."""

from wheelgate._program import WheelgateError, check, diff, find_program, release
from wheelgate._report import Finding, Outcome, Report

__all__ = ["Finding", "Outcome", "Report", "WheelgateError", "check", "diff", "find_program", "release"]
