# SPDX-License-Identifier: GPL-2.0
"""Temporary measurements, by the module and by perf: both must find the load's known rates."""

import pytest

from collect.client import SNOOPED_LOADS, RATES, Driver, rates_of
from machine.harness import format_rates
from protocol.client import Client
from protocol.wire import Cmd, Plan

CLX = dict(cpu="clx", smp="16,sockets=2,threads=2")
NOBODY = "setpriv --reuid 65534 --regid 65534 --clear-groups"
STATUS = "tmactl status --format json"
SHARE = dict(rel=0.03)
TSC_HZ = 2e9

collectors = pytest.mark.parametrize("collector", ["module", "perf"])


@pytest.fixture(autouse=True)
def slow_rotation(guest):
    """On a busy host, perf's rotation every 4 ms leaves an emulated CPU no time for the load."""
    file = "/sys/bus/event_source/devices/cpu/perf_event_mux_interval_ms"
    before = guest.check(f"cat {file}; echo 40 >{file}").strip()
    yield
    guest.check(f"echo {before} >{file}")


@pytest.fixture
def rates(guest):
    guest.load(RATES[guest.spec.cpu], cpus=[1])
    return RATES[guest.spec.cpu]


@pytest.mark.machine(kernel=["6.1", "6.12"])
@pytest.mark.machine(cpu="zen4", smp="4,threads=2")
@pytest.mark.machine(**CLX)
@collectors
@pytest.mark.tolerance
def test_both_collectors_find_the_true_rates(guest, rates, collector):
    driver = Driver(guest)
    driver.call(f"open --collector {collector} --cpus 1 --user")
    assert driver.rates("total", 1, rates) == pytest.approx(rates, **SHARE)
    counts = driver.call("total")
    assert counts["tsc_hz"] == pytest.approx(TSC_HZ, rel=0.02)
    always, *sets = counts["sources"][-1]["tallies"]
    assert always["weight"] == counts["sources"][-1]["weight"]
    assert sets and all(tally["products"] for tally in sets)


@pytest.mark.machine(cpu="clx")
def test_on_skylake_without_smt_perf_keeps_offcore_events_on_the_low_counters(guest, rates):
    driver = Driver(guest)
    driver.call("open --collector perf --cpus 1 --user --focus tma_false_sharing,tma_data_sharing")
    by_the_probe = guest.stats()["misplaced_events"]
    driver.until("total", lambda counts: counts["sources"][0]["weight"] > 3e9)
    assert guest.stats()["misplaced_events"] == by_the_probe


@collectors
def test_a_replan_starts_afresh_and_differences_add_up(guest, rates, collector):
    driver = Driver(guest)
    driver.call(f"open --collector {collector} --cpus 1 --user")
    driver.rates("total", 1, rates)
    driver.call("replan --user --focus tma_contested_accesses")
    wanted = {SNOOPED_LOADS: rates[SNOOPED_LOADS]}
    assert driver.rates("total", 1, wanted) == pytest.approx(wanted, **SHARE)
    before = driver.call("total")["sources"][0]
    assert (0x12a, 0x10003c0002) not in rates_of(before)
    deltas = [driver.call("delta") for _ in range(3)]
    for earlier, later in zip(deltas, deltas[1:]):
        assert later["start"] == pytest.approx(earlier["start"] + earlier["seconds"], abs=0.05)
    total = driver.call("total")
    assert before["weight"] < total["sources"][0]["weight"] <= 1.05 * TSC_HZ * total["seconds"]


@collectors
def test_a_killed_measurement_leaves_the_collection_as_it_was(guest, rates, collector):
    guest.check("tmactl start --user")
    before, driver = guest.json(STATUS), Driver(guest)
    driver.call(f"open --collector {collector} --user")
    assert driver.rates("total", 1, rates) == pytest.approx(rates, **SHARE)
    assert guest.json(STATUS)["lease"] == {"pid": driver.job.pid}
    driver.job.stop()
    guest.wait_until("tmactl status --format json | grep '\"lease\": null'")
    after, driver = guest.json(STATUS), Driver(guest)
    assert (after["state"], after["plans"]) == ("running", before["plans"])
    driver.until("standing", lambda counts: counts["seconds"] > after["seconds"] + 1)
    assert driver.rates("standing --last 1s", 1, rates) == pytest.approx(rates, **SHARE)


def test_making_way_for_perf_frees_slots(guest, rates):
    guest.check("tmactl start")
    Driver(guest).call("open --empty --collector perf")
    assert "not counted" not in guest.check("perf stat -C 1 -e slots -- sleep 0.1 2>&1")


def test_nobody_waits_for_a_lease_that_never_expires_and_its_holder_is_named(guest):
    holder = Client(guest)
    holder.call(Cmd.LEASE, Plan([1]))
    for command in "report --for 1s", "start":
        done = guest.run(f"tmactl {command}")
        assert done.status == 1 and done.stderr.startswith(
            f"tmactl: process {holder.job.pid} (build/relay) has borrowed the counters")
    guest.check("tmactl stop && tmactl start")


def test_without_the_module_perf_steps_in_and_says_so_once(guest, rates):
    guest.check("rmmod tma")
    driver = Driver(guest, prefix="prlimit --nofile=20:4096")
    driver.call("open --user")
    driver.call("replan --user")
    assert driver.rates("total", 1, rates) == pytest.approx(rates, **SHARE)
    assert driver.job.stderr.splitlines() == [
        "tmactl: measuring through perf, since the tma module is not loaded"]
    guest.check("! test -e /sys/module/tma")


@pytest.mark.machine(kernel=["6.1", "6.12"])
@pytest.mark.machine(**CLX)
def test_a_user_measures_their_own_command_and_its_children(guest):
    rates = RATES[guest.spec.cpu]
    guest.load({(0xc0, 0): 0.1}, cpus=[1])
    guest.check("echo 2 >/proc/sys/kernel/perf_event_paranoid; cp $(which pmu-load) /run/test/")
    file = guest.write("rates", format_rates(rates))
    command = guest.start(f"cd /run/test; exec {NOBODY} sh -c 'echo waiting; read line;"
                          f" exec sh -c \"taskset -c 1 ./pmu-load --announce {file} 3600; :\"'")
    command.wait_for("waiting")
    driver = Driver(guest, prefix=NOBODY)
    driver.call(f"open --pid {command.pid} --at-exec")
    assert driver.call("total")["sources"][0]["weight"] == 0
    command.send("\n")
    command.wait_for("counting")
    driver.until("total", lambda counts: rates_of(counts["sources"][0]).get(SNOOPED_LOADS))
    # That had the start-up in it. Now the load is a descendant that is already there.
    driver.call("replan")
    assert driver.rates("total", -1, rates) == pytest.approx(rates, **SHARE)
    counts = driver.call("total")
    assert counts["mode"] == "user" and "perf_event_paranoid" in counts["notes"][0]


def test_what_a_user_may_not_measure_is_refused_with_the_remedy(guest):
    guest.check("echo 2 >/proc/sys/kernel/perf_event_paranoid")
    driver = Driver(guest, prefix=NOBODY)
    assert "perf_event_paranoid from 2 to 0" in driver.ask("open")["remedy"]
    assert "no permission to measure process 1" in driver.ask("open --pid 1")["error"]
    assert "has ended" in driver.ask("open --pid 4000000")["error"]
    assert "CAP_PERFMON" in str(driver.ask("open --pid 1 --collector module"))
    guest.check("echo 0 >/proc/sys/kernel/perf_event_paranoid")
    cramped = Driver(guest, prefix=f"prlimit --nofile=40:40 {NOBODY}")
    assert "ulimit -Hn" in cramped.ask("open")["remedy"]
    driver.call("open")


def test_every_run_of_a_command_gets_the_file_limit_that_the_user_set(guest):
    limits = guest.check("ulimit -Sn 300; ulimit -Hn 400; "
                         "tmactl run -r 3 --level 1 -- sh -c 'echo $(ulimit -Sn) $(ulimit -Hn)'")
    assert limits.splitlines() == ["300 400"] * 3
