# SPDX-License-Identifier: GPL-2.0
"""Lists a perf.data's samples, by Debian's newest perf and by the tool's reader."""

from __future__ import annotations

import functools
import json
import subprocess
from pathlib import Path
from typing import Any

from paths import CHECKED


@functools.cache
def newest_perf() -> str:
    return subprocess.check_output(Path(__file__).with_name("newest-perf"), text=True).strip()


def script(path: Path, fields: str, *options: str) -> list[list[str]]:
    """The words of each line of perf script."""
    done = subprocess.run([newest_perf(), "script", "-f", "--ns", "-i", str(path), "-F", fields,
                           *options], capture_output=True, text=True, errors="replace", timeout=300)
    assert done.returncode == 0, done.stderr
    return [line.split() for line in done.stdout.splitlines()]


def nanoseconds(time: str) -> int:
    return int(time.rstrip(":").replace(".", ""))


def dump(path: Path, *event: str) -> list[dict[str, Any]]:
    """Without an @event, the accesses."""
    lines = subprocess.check_output([str(CHECKED / "sample-dump"), str(path), *event], timeout=300)
    return [json.loads(line) for line in lines.splitlines()]
