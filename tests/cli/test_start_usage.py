# SPDX-License-Identifier: GPL-2.0
"""Bad usage of the collecting commands is found before anything is asked of the machine."""

import subprocess

import pytest

from paths import CHECKED_TOOL


@pytest.mark.parametrize("words, message", [
    (["start", "--cpus", "3-1"], "runs backwards"),
    (["start", "--cpus", ""], "it is empty"),
    (["start", "--cpus", "8191"], "no CPU 8191"),
    (["start", "--level", "7"], "from 1 to 6"),
    (["start", "--slice", "24"], "from 1ms to 10s"),
    (["start", "--slice", "fast"], "takes a time"),
    (["start", "--counters", "0"], "'all' or a number"),
    (["start", "--history", "2h"], "1h at most"),
    (["start", "--user", "--kernel"], "exclude each other"),
    (["start", "--focus", ","], "name of a node"),
    (["start", "--focus"], "needs a value"),
    (["start", "0-15"], "does not expect '0-15'"),
    (["status", "--format", "csv"], "text or json"),
    (["pause", "now"], "does not expect"),
    (["resume", "--force"], "no option --force"),
    (["stop", "-f"], "no option -f"),
])
def test_bad_usage_exits_2_and_names_the_fault(words, message):
    result = subprocess.run([CHECKED_TOOL, *words], capture_output=True, text=True, timeout=60)
    assert (result.returncode, result.stdout) == (2, "")
    assert message in result.stderr
