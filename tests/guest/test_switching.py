# SPDX-License-Identifier: GPL-2.0
"""start --by, while keys take turns too fast for the counters to be read at each."""

import json

import pytest
import switching
from switching import COMPUTING, CPU, LEVEL_1, STALLING, Load

from collect.client import Driver

pytestmark = pytest.mark.machine(counted_time=True)

# The machine gives the kernel's switch itself to the last load, so a turn has to be far longer.
WEB, DB = Load("/web", COMPUTING, "--yield 15000"), Load("/db", STALLING, "--yield 10000")
SCENES = {
    "two cgroups": [WEB, DB],
    "long runs that are unlike the short ones": [WEB, DB, Load("/web", STALLING, "--yield 500000")],
    "naps between the runs": [WEB._replace(manner="--nap 10000"),
                              DB._replace(manner="--nap 20000")],
    "many cgroups": [(WEB, DB)[n % 2]._replace(cgroup=f"/c{n}") for n in range(12)],
}


def count(guest, loads, by="cgroup"):
    """The loads stand still at both ends, so that the truth is of just the time counted."""
    switching.start(guest, loads)
    *_, before, after = guest.check(f"""pkill -STOP pmu-load; tmactl start --cpus {CPU} --by {by} \
        --level 1; grep ctxt /proc/stat; pmu-load --reset; pkill -CONT pmu-load; sleep 0.3;
        pkill -STOP pmu-load; grep ctxt /proc/stat""").splitlines()
    stats, truth = guest.stats(), guest.json("pmu-load --truth")
    guest.check("tmactl stop; pkill -KILL pmu-load")
    switches = int(after.split()[1]) - int(before.split()[1])
    return switching.truths(loads, truth), stats["pmu_reads"][CPU] / switches


@pytest.mark.parametrize("scene", SCENES)
def test_each_cgroup_has_its_cycles_and_level_1_though_few_switches_are_read(guest, scene):
    truths, reads_a_switch = count(guest, SCENES[scene])
    report = guest.json("tmactl report --per cgroup --format json")
    rows = {row["scope"]: row for row in report["rows"]}
    assert reads_a_switch < 3  # of 8 or more, if each were read
    for cgroup, truth in truths.items():
        assert rows[cgroup]["cycles"] == pytest.approx(truth.cycles, rel=0.05)
        assert [rows[cgroup]["metrics"][node]["value"] for node in LEVEL_1] == pytest.approx(
            truth.level_1, abs=3)


@pytest.mark.parametrize("by", ["cgroup", "process"])
def test_the_keys_still_add_up_and_their_intervals_are_wider_than_the_cpus(guest, by):
    count(guest, SCENES["two cgroups"], by)
    sources = Driver(guest).call(f"standing --by {by}")["sources"]
    assert sum(one["weight"] for one in sources if one["name"]) == sum(
        one["weight"] for one in sources if one["cpu"] >= 0)
    whole, busiest, *_ = guest.json(f"tmactl report --per {by} --format json")["rows"]
    estimated, exact = (row["metrics"]["tma_retiring"]["error"] for row in (busiest, whole))
    assert estimated > 2 * exact
    assert "a sample of the turns" in " ".join(guest.check(f"tmactl report --per {by}").split())


def test_status_counts_the_time_in_context_switches(guest):
    """An instruction takes a nanosecond."""
    def kernel_instructions_a_switch():
        before, after, stats = guest.check("pmu-load --reset; grep ctxt /proc/stat; sleep 0.2;"
                                           "grep ctxt /proc/stat; pmu-load --stats").splitlines()
        switches = int(after.split()[1]) - int(before.split()[1])
        return json.loads(stats)["kernel_instructions"][CPU] / switches, switches / 0.2

    switching.start(guest, switching.AS_FAST_AS_THEY_CAN)
    alone, _ = kernel_instructions_a_switch()
    guest.check(f"tmactl start --cpus {CPU} --by cgroup")
    counted, rate = kernel_instructions_a_switch()
    status = guest.json("tmactl status --format json")
    assert status["own_seconds"] / status["seconds"] == pytest.approx(
        (counted - alone) * rate / 1e9, rel=0.4)
