# SPDX-License-Identifier: GPL-2.0
"""One command or process among others on its CPU, by either collector."""

import json

import pytest
from pytest import approx

from machine.harness import format_rates
from recordings.loads import rates
from recordings.tool import level_1

# A stall of the host in a context switch would give one load's counts to the other.
pytestmark = pytest.mark.machine(counted_time=True)

# Of tma_frontend_bound, tma_bad_speculation, tma_backend_bound and tma_retiring, in percent.
OURS, NEIGHBOUR = [10, 5, 75, 10], [55, 5, 10, 30]
collectors = pytest.mark.parametrize("collector", ["module", "perf"])


@pytest.fixture
def ours(guest):
    guest.load(rates(NEIGHBOUR), [1])
    return "taskset -c 1 pmu-load " + guest.write("ours", format_rates(rates(OURS)))


@collectors
def test_run_counts_children_that_have_ended_and_no_neighbour(guest, ours, collector):
    done = guest.run(f"tmactl run --collector {collector} --format json -- "
                     f"sh -c '{ours} 0.5; {ours} 0.5; exit 3'")
    [row] = json.loads(done.stderr)["rows"]
    assert done.status == 3 and level_1(row) == approx(OURS, abs=1)
    # Half of a CPU at 2 GHz, for a second.
    assert row["cycles"] == approx(1e9, rel=0.05)


@collectors
@pytest.mark.sanitised
def test_a_running_process_is_counted_with_its_children(guest, ours, collector):
    job = guest.start(f"{ours.replace('pmu-load', 'pmu-load --announce')} 3600; true")
    job.wait_for("counting")
    report = guest.json(f"tmactl report -p {job.pid} --for 1s --collector {collector} "
                        "--format json")
    assert level_1(report["rows"][0]) == approx(OURS, abs=1)


def test_the_command_stays_under_its_cgroup_and_what_outlives_it_goes_back(guest):
    output = guest.check("""cd /sys/fs/cgroup; mkdir pod; echo $$ >pod/cgroup.procs
        tmactl run --collector module -- sh -c 'cat /proc/self/cgroup; sleep 3600 >/dev/null 2>&1 &'
        cat /proc/$(pidof sleep)/cgroup; find pod -type d""")
    during, after, *directories = output.splitlines()
    assert during.startswith("0::/pod/tmactl-")
    assert (after, directories) == ("0::/pod", ["pod"])


def test_without_the_module_a_command_is_measured_through_perf_which_is_said_once(guest):
    assert "through perf" not in guest.run("tmactl run -- true").stderr
    guest.check("rmmod tma")
    for command in "run -r 2 -- true", "lines --for 10ms":
        done = guest.run(f"tmactl {command}")
        assert (done.status, done.stderr.count("through perf")) == (0, 1), done
    # Without --coherence the machine has no stores to sample, and that must not pass for calm.
    assert done.stdout.startswith("No samples")
    guest.check("tmactl lines --for 10ms --collector module && test -e /sys/module/tma")
