# SPDX-License-Identifier: GPL-2.0
"""What leaving a collection on costs, as counts, which a busy host does not change."""

import json
import re

import pytest
from pytest import approx

RATES = {0x00c0: 1.5, 0x0300: 1, 0x0400: 6, 0x8000: 2, 0x8300: 4}
SWAPS = 20


def test_a_swap_takes_few_accesses_and_instructions(guest):
    guest.load(RATES, cpus=[1])
    guest.check("taskset -c 0 tmactl start --cpus 1 && pmu-load --reset")
    while (stats := guest.stats())["swaps"][1] < SWAPS:
        guest.check("taskset -c 0 sleep 0.5")
    swaps = stats["swaps"][1]
    # Eleven reads; six event selects, two extra registers, two restarts, a freeze and a thaw.
    # A swap may be under way at either end.
    assert stats["pmu_reads"][1] + stats["pmu_writes"][1] <= 23 * (swaps + 2)
    # The watchdog's NMI can land in one.
    assert stats["swap_instructions"][1] <= 1000 * swaps + 100_000 * stats["nmis"][1]


@pytest.mark.tolerance
def test_every_reports_on_each_interval_alone(guest):
    guest.load(RATES, cpus=[1])
    guest.check("taskset -c 0 tmactl start --cpus 1")
    job = guest.start("exec taskset -c 0 tmactl report --every 500ms --format json")
    reports = []
    while sum(report["rows"][0]["busy_cpus"] == "1" for report in reports) < 3:
        reports.append(json.loads("".join(job.read_line() for _ in range(3))))
    assert all((report["seconds"] or 0) <= 0.5 for report in reports)
    assert reports[-1]["rows"][0]["metrics"]["tma_retiring"]["value"] == approx(100 / 3, abs=0.5)
    guest.check("tmactl stop")
    job.wait_for("paused or stopped")


@pytest.mark.machine(smp="16,sockets=2,threads=2")
def test_every_hands_no_memory_back_between_reports(guest):
    """Each time that it did, the kernel's RCU would wake idle CPUs."""
    guest.check("tmactl start")
    job = guest.start("exec strace -o /run/test/calls -e trace=brk,munmap,ppoll "
                      "tmactl report --every 500ms --per cpu --format json >/dev/null")
    guest.wait_until("[ $(grep -c ppoll /run/test/calls) -gt 6 ]")
    job.stop()
    _, steady = guest.check("cat /run/test/calls").split("ppoll", 1)
    ends = [int(end, 16) for end in re.findall(r"brk\((0x\w+)", steady)]
    assert ends == sorted(ends) and "munmap" not in steady


def test_every_says_what_it_cannot_do(guest):
    guest.check("tmactl start --history 0")
    for options, status, words in [("1s", 1, "keeps no history"), ("10ms", 2, "100ms at least"),
                                   ("1s --last 5s", 2, "from now on"),
                                   ("1s --per cgroup", 2, "by cpu, core or socket"),
                                   ("1s --cgroup /", 2, "'tmactl top' follows cgroups")]:
        result = guest.run(f"tmactl report --every {options}")
        assert (result.status, result.stdout) == (status, "") and words in result.stderr
