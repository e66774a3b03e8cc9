# SPDX-License-Identifier: GPL-2.0
"""A process of more threads than are worth events of their own."""

import json

import pytest
from pytest import approx

from machine.harness import SCRATCH, format_rates
from recordings.loads import rates
from recordings.tool import level_1
from waiting import WAITING, start

pytestmark = pytest.mark.machine(counted_time=True)

THREADS = 200
NOBODY = "setpriv --reuid 65534 --regid 65534 --clear-groups"
# Of tma_frontend_bound, tma_bad_speculation, tma_backend_bound and tma_retiring, in percent.
OURS, NEIGHBOUR = [10, 5, 75, 10], [55, 5, 10, 30]


def without_room(command):
    """With too few descriptors for each thread on each CPU, and no right to raise the limit."""
    return (f"prlimit --nofile={2 * THREADS} --memlock=unlimited"
            f" setpriv --bounding-set -sys_resource {command}")


def report_beside_a_neighbour(guest):
    """Nearly all the work is that of grandchildren, none of which lives to be listed twice."""
    guest.load(rates(NEIGHBOUR), [1])
    ours = guest.write("ours", format_rates(rates(OURS)))
    job = start(guest, f"pool {THREADS}",
                f"taskset -c 1 sh -c 'while :; do pmu-load {ours} 0.1; done' & exec")
    before = guest.check(f"cat /proc/{job.pid}/cgroup")
    report = guest.json(without_room(f"tmactl report -p {job.pid} --for 1s --format json"))
    assert guest.check(f"cat /proc/{job.pid}/cgroup") == before
    [row] = report["rows"]
    assert level_1(row) == approx(OURS, abs=1)
    # Half of a CPU at 2 GHz, for a second. From Linux 6.6 on, brief processes get less than that.
    assert row["cycles"] == approx(1e9, rel=0.35 if guest.spec.kernel == "6.12" else 0.1)
    return report


@pytest.mark.sanitised
def test_the_module_counts_them_with_brief_descendants_and_no_neighbour(guest):
    assert report_beside_a_neighbour(guest)["notes"] == []


@pytest.mark.machine(counted_time=True, cpu="icx", kernel="5.10", module=False)
@pytest.mark.machine(counted_time=True, kernel="6.12")
@pytest.mark.machine(counted_time=True)
def test_so_does_perf_on_whole_cpus(guest):
    guest.run("rmmod tma")
    report_beside_a_neighbour(guest)


def test_their_profile_has_no_sample_of_a_neighbour(guest):
    start(guest, "server")
    job = start(guest, f"few-busy {THREADS}")
    text = guest.check(without_room(f"tmactl profile -p {job.pid} --for 0.3s --format json"))
    names = [function["function"] for function in json.loads(text)["functions"]]
    assert names[0] == "parse" and "serve" not in names


def test_why_counts_its_setting_up_in_its_length(guest):
    job = start(guest, f"few-busy {THREADS}")
    why = guest.json(without_room(f"tmactl why -p {job.pid} --for 0.5s --format json"))
    assert why["steps"]["top_down"]["state"] == why["steps"]["waits"]["state"] == "done"
    assert why["total_seconds"] >= 0.5
    assert why["system"]["running"] == approx(1, abs=0.1)


@pytest.fixture
def user(guest):
    """Put before a command. Such a user counts only each thread, and only in user mode."""
    guest.check("echo 2 >/proc/sys/kernel/perf_event_paranoid;"
                f" cp $(which tmactl pmu-load) {WAITING} {SCRATCH}")
    return f"prlimit --nofile=100000 {NOBODY} env -C {SCRATCH}"


def start_as(guest, user, command):
    job = guest.start(f"exec {user} {command}")
    job.wait_for("running\n")
    return job


def test_a_users_profile_finds_the_busy_one(guest, user):
    job = start_as(guest, user, f"./waiting few-busy {THREADS}")
    profile = guest.json(f"{user} ./tmactl profile -p {job.pid} --for 0.3s --format json")
    assert profile["functions"][0]["function"] == "parse"


def test_why_keeps_a_users_first_plan_where_a_second_would_come_too_late(guest, user):
    # Nearly all of the front end's slots go to the latency of fetching, whose children are deeper.
    load = guest.write("load", format_rates({**rates(NEIGHBOUR), 0x8600: 3}))
    job = start_as(guest, user, f"sh -c './pmu-load {load} 3600 & exec ./waiting pool {THREADS}'")
    why = guest.json(f"{user} ./tmactl why -p {job.pid} --for 0.5s --format json")
    assert level_1(why["rows"][0]) == approx(NEIGHBOUR, abs=1)
    assert any(note.startswith("Deeper nodes were not counted") for note in why["notes"])


def test_a_signal_ends_the_opening_of_a_users_events(guest, user):
    job = start_as(guest, user, f"./waiting pool {THREADS}")
    why = guest.json(f"{user} ./tmactl why -p {job.pid} --for 1h --keep-going --format json &"
                     " until [ -L /proc/$!/fd/2500 ]; do :; done; kill $!; wait $!")
    assert why["ended_by"] == "signal"
    assert "a signal came" in why["steps"]["top_down"]["reason"]
    guest.wait_until("! pidof tmactl")
