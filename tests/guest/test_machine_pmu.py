# SPDX-License-Identifier: GPL-2.0
"""The emulated PMU counts what pmu-load says, as the kernel's own driver and perf see it."""

import pytest

OFFCORE = {"skx": 0x01b7, "clx": 0x01b7, "icx": 0x01b7, "spr": 0x012a, "emr": 0x012a, "gnr": 0x012a}
CLX = dict(cpu="clx", smp="16,sockets=2,threads=2")


def perf_stat(guest, events, where="-C 1", command="sleep 0.3"):
    """The counts of one group of events, in order."""
    result = guest.run(f"perf stat -x ';' {where} -e '{{{','.join(events)}}}' -- {command}")
    assert result.status == 0, result.stderr
    return [int(line.split(";")[0]) for line in result.stderr.splitlines()]


def rates(guest, events, **options):
    cycles, *counts = perf_stat(guest, ["cycles", *events], **options)
    return [count / cycles for count in counts]


@pytest.mark.machine()
@pytest.mark.machine(**CLX)
def test_perf_counts_the_listed_rates_and_nothing_else(guest):
    code = OFFCORE[guest.spec.cpu]
    guest.load({(0xc0, 0): 1.5, (0x300, 0): 0.8, (0x04d2, 0): 0.25, (code, 0x10003c0002): 0.001},
               cpus=[1])
    events = ["instructions", "ref-cycles", "r04d2", "branches",
              f"cpu/config={code:#x},config1=0x10003c0002/"]
    assert rates(guest, events, command="taskset -c 0 sleep 0.3", where="-C 1") == pytest.approx(
        [1.5, 0.8, 0.25, 0, 0.001], rel=0.05, abs=1e-4)
