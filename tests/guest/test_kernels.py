# SPDX-License-Identifier: GPL-2.0
"""The main job, on a server of 16 CPUs, under the oldest, the usual and the newest kernels."""

import re

import pytest
from pytest import approx

SERVER = "16,sockets=2,threads=2"
# Linux 5.10 does not know Sapphire Rapids.
pytestmark = [pytest.mark.machine(cpu="icx", kernel="5.10", smp=SERVER),
              pytest.mark.machine(kernel=["6.1", "6.12", "newest"], smp=SERVER)]
RATES = {0x00c0: 1.5, 0x0300: 1, 0x0400: 5, 0x8000: 1, 0x8100: 0.5, 0x8200: 0.75, 0x8300: 2.75}
LEVEL_1 = {"tma_retiring": 20, "tma_bad_speculation": 10, "tma_frontend_bound": 15,
           "tma_backend_bound": 55}


@pytest.mark.tolerance
def test_start_a_load_and_report_give_the_loads_breakdown(guest):
    # With keys, the probe on context switches runs too.
    guest.check("tmactl start --cpus 0-15 --by process")
    load = guest.load(RATES, cpus=[2, 11])
    guest.check("sleep 2")

    [row] = guest.json("tmactl report --format json")["rows"]
    assert {name: row["metrics"][name]["value"] for name in LEVEL_1} == approx(LEVEL_1, abs=1)
    processes = guest.check("tmactl report --per process --format json")
    assert all(f"pmu-load/{job.pid}" in processes for job in load.jobs)


def used_kib(guest):
    text = guest.check("cat /sys/devices/system/node/node*/meminfo")
    return [int(size) for size in re.findall(r"MemUsed: +(\d+)", text)]


def test_history_is_on_the_node_of_its_cpu(guest):
    guest.check("tmactl start --cpus 0 --history 0 && tmactl stop")
    before = used_kib(guest)
    # An hour of 72-byte slices of at most 24 ms is over 10 MiB for each CPU.
    guest.check("taskset -c 0 tmactl start --cpus 8-15 --history 1h")
    near, far = (after - was for after, was in zip(used_kib(guest), before))
    assert far > 60 * 1024 and near < far / 4
