# SPDX-License-Identifier: GPL-2.0
"""Runs the tool on the host, under the sanitizers and in a known time zone."""

import json
import os
import subprocess
from pathlib import Path
from typing import Any

from paths import CHECKED_TOOL

from .format import LEVEL_1, Recording


def tmactl(*words: str | Path, status: int = 0,
           zone: str = "UTC") -> "subprocess.CompletedProcess[str]":
    done = subprocess.run([CHECKED_TOOL, *words], capture_output=True, text=True,
                          timeout=300, env={**os.environ, "TZ": zone})
    assert done.returncode == status and "Sanitizer" not in done.stderr, done.stdout + done.stderr
    return done


def as_json(*words: str | Path, status: int = 0, zone: str = "UTC") -> Any:
    return json.loads(tmactl(*words, "--format", "json", status=status, zone=zone).stdout)


def save(path: Path, recording: Recording) -> Path:
    path.write_bytes(recording.data)
    return path


def by_scope(report: Any) -> dict[str, Any]:
    return {row["scope"]: row for row in report["rows"]}


def level_1(row: Any) -> list[float]:
    return [row["metrics"][node]["value"] for node in LEVEL_1]


def unwrapped(text: str) -> str:
    return " ".join(text.split())
