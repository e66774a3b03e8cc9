# SPDX-License-Identifier: GPL-2.0
"""What the tests of recordings in the emulated machine share."""

from typing import Any

from machine.harness import SCRATCH, Guest, Job, Rates, format_rates

DIRECTORY = f"{SCRATCH}/history"


def by_scope(report: Any) -> dict[str, Any]:
    return {row["scope"]: row for row in report["rows"]}


def load_in(guest: Guest, cgroup: str, rates: Rates) -> Job:
    """Keeps CPU 1 busy from a new cgroup."""
    file = guest.write(f"load{cgroup.encode().hex()[:64]}", format_rates(rates))
    job = guest.start(["sh", "-c", 'mkdir "$0" && echo $$ >"$0"/cgroup.procs && '
                       f"exec taskset -c 1 pmu-load --announce {file} 3600",
                       f"/sys/fs/cgroup/{cgroup}"])
    job.wait_for("counting")
    return job
