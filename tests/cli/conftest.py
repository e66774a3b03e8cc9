# SPDX-License-Identifier: GPL-2.0
"""What the host allows. perf finds that out, so that the tool never decides if it is tested."""

import subprocess

import pytest


@pytest.fixture(scope="session")
def sampling() -> None:
    probe = subprocess.run(["perf", "stat", "-e", "cpu-clock", "true"], capture_output=True)
    if probe.returncode:
        pytest.skip("this host does not permit perf_event_open")
