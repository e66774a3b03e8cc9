# SPDX-License-Identifier: GPL-2.0
"""start, status, pause, resume and stop: the collection's life, its errors, and its neighbours."""

import pytest

from collect.client import RATES, Driver, pin, rates_of
from machine.harness import format_rates

CLX = dict(cpu="clx", smp="16,sockets=2,threads=2")
NOBODY = "setpriv --reuid 65534 --regid 65534 --clear-groups"
STATUS = "tmactl status --format json"
RECENT = "standing --last 2s"  # without the start-up of a load
SHARE = dict(rel=0.03)

both_kernels = pytest.mark.machine(kernel=["6.1", "6.12"])


def refused(guest, command, message, remedy, status=1):
    result = guest.run(command)
    assert (result.status, result.stdout) == (status, ""), result
    first, _, rest = result.stderr.partition("\n")
    assert message in first and remedy in rest, result.stderr


def loaded(guest):
    guest.load(RATES[guest.spec.cpu], cpus=[1])
    return RATES[guest.spec.cpu]


def weight(driver, cpu=1):
    return next(s["weight"] for s in driver.call("standing")["sources"] if s["cpu"] == cpu)


def perf_counts(guest, events, where):
    """By name; None where perf says that it did not count."""
    result = guest.run(f"perf stat -x ';' -e '{events}' {where}")
    assert result.status == 0, result.stderr
    rows = [line.split(";") for line in result.stderr.splitlines() if line.count(";") > 3]
    return {row[2]: None if row[0].startswith("<") else int(row[0]) for row in rows}


@both_kernels
def test_a_collection_runs_pauses_resumes_and_stops(guest):
    rates, driver = loaded(guest), Driver(guest)
    assert guest.json(STATUS)["state"] == "none"
    assert guest.check("tmactl start --user") == ""
    assert driver.rates("standing", 1, rates) == pytest.approx(rates, **SHARE)
    assert guest.run("grep -lx tmactl /proc/[0-9]*/comm").stdout == ""

    guest.check("tmactl pause")
    paused, at_pause = guest.json(STATUS), weight(driver)
    assert (paused["state"], paused["plans"][0]["holds"]) == ("paused", None)
    assert "paused" in driver.call("standing")["notes"][0]
    assert (weight(driver), guest.json(STATUS)["seconds"]) == (at_pause, paused["seconds"])

    guest.check("tmactl resume")
    driver.until("standing", lambda counts: counts["sources"][1]["weight"] > at_pause)
    guest.check("tmactl stop")
    assert guest.json(STATUS)["state"] == "stopped"
    assert driver.rates("standing", 1, rates) == pytest.approx(rates, **SHARE)


def test_status_says_what_is_held_and_what_it_costs(guest):
    loaded(guest)
    guest.check("tmactl start --cpus 1 --history 1m --slice 8ms --kernel --level 2")
    guest.wait_until("tmactl status | grep 'mean .* us, worst'")
    status = guest.json(STATUS)
    plan, = status["plans"]
    assert (status["model"], status["cpus"], status["history_room_seconds"]) == ("SPR", "1", 60)
    assert (plan["level"], plan["mode"], plan["slice_seconds"]) == (2, "kernel", 0.008)
    holds = plan["holds"]
    assert holds["general_counters"] + holds["general_counters_left"] == 8
    assert holds["slots"] and holds["offcore_registers_left"] == 1
    assert 0 < status["swap_mean_ns"] <= status["swap_worst_ns"]
    assert status["memory_bytes"] > 0 and status["history_seconds"] > 0
    assert max(map(len, guest.check("tmactl status").splitlines())) <= 80


@pytest.mark.sanitised
def test_commands_out_of_turn_are_refused_and_change_nothing(guest):
    assert "nothing has been collected" in Driver(guest).ask("standing")["error"]
    for command in "pause", "resume", "stop":
        refused(guest, f"tmactl {command}", "no collection is running", "tmactl start")
    guest.check("tmactl start --level 1")
    refused(guest, "tmactl start", "already running", "start --replace")
    refused(guest, "tmactl resume", "already running", "tmactl status")
    guest.check("tmactl pause")
    refused(guest, "tmactl pause", "already paused", "tmactl resume")
    refused(guest, "tmactl start", "paused", "tmactl resume")
    assert guest.json(STATUS)["plans"][0]["level"] == 1


def test_a_user_without_privilege_is_told_to_use_sudo(guest):
    guest.check("cp $(command -v tmactl) /run/test/")
    for command in "start", "status", "stop":
        refused(guest, f"{NOBODY} /run/test/tmactl {command}", "CAP_PERFMON", "sudo")
    guest.check("rmmod tma")
    refused(guest, f"{NOBODY} /run/test/tmactl start", "not loaded", "sudo")


def test_start_loads_the_module_but_not_for_bad_usage(guest):
    guest.check("rmmod tma")
    refused(guest, "tmactl status", "not loaded", "tmactl start")
    refused(guest, "tmactl start --focus tma_nothing", "no node", "tmactl explain", status=2)
    refused(guest, "tmactl start --cpus 0-2", "no CPU 2", "0-1", status=2)
    guest.check("! test -e /sys/module/tma && tmactl start && test -e /sys/module/tma")


def test_a_module_that_is_out_of_reach_is_explained(guest):
    refused(guest, "unshare --net tmactl start", "network namespace", "on the host")
    guest.check("rmmod tma")
    refused(guest, "unshare --mount sh -c 'mount -t tmpfs none /lib/modules && tmactl start'",
            "not loaded, and loading it failed", "not installed")


def test_kvm_guests_get_a_warning(guest):
    result = guest.run("unshare --mount sh -c 'mount -t tmpfs none /sys/module && cd /sys/module"
                       " && mkdir kvm_intel && echo 2 >kvm_intel/refcnt && tmactl start'")
    assert result.status == 0 and "KVM guests" in result.stderr, result
    assert "KVM" not in guest.run("tmactl stop && tmactl start").stderr


@pytest.mark.machine(cpu=["vm", "gnr"])
def test_a_machine_that_cannot_be_measured_says_why(guest):
    message, remedy = {"vm": ("no PMU", "bare-metal"),
                       "gnr": ("too old for Granite Rapids", "Boot Linux 6.")}[guest.spec.cpu]
    refused(guest, "tmactl start", message, remedy)


def test_an_offline_cpu_is_refused_by_name_and_otherwise_joins_later(guest):
    guest.check("echo 0 >/sys/devices/system/cpu/cpu1/online")
    refused(guest, "tmactl start --cpus 0-1", "CPU 1 is offline", "chcpu")
    guest.check("tmactl start --user")
    assert guest.json(STATUS)["offline"] == "1"
    guest.check("echo 1 >/sys/devices/system/cpu/cpu1/online")
    rates = loaded(guest)
    assert Driver(guest).rates(RECENT, 1, rates) == pytest.approx(rates, **SHARE)


def test_taken_counters_fail_a_start_and_a_resume(guest):
    guest.check("tmactl start && tmactl pause")
    hog = pin(guest, 1, ["r00c4:D"] * 8)
    refused(guest, "tmactl resume", "the module refused", "taken by someone else")
    assert guest.json(STATUS)["state"] == "paused"
    guest.check("tmactl stop")
    refused(guest, "tmactl start", "counters of CPU 1 are taken", "--cpus")
    guest.check("tmactl start --cpus 0")
    hog.close_input()
    assert "not counted" not in hog.wait().stderr


@both_kernels
def test_a_cpu_with_a_pinned_neighbour_gets_a_plan_of_its_own(guest):
    rates = loaded(guest)
    neighbour = pin(guest, 1, ["cpu/config=0x12a,config1=0x10003c0001/D", "r00c4:D"])
    guest.check("tmactl start --user")
    first, second = guest.json(STATUS)["plans"]
    assert (first["cpus"], first["lanes"], second["cpus"], second["lanes"]) == ("0", 6, "1", 4)
    assert Driver(guest).rates("standing", 1, rates) == pytest.approx(rates, **SHARE)
    neighbour.close_input()
    assert "not counted" not in neighbour.wait().stderr


@both_kernels
@pytest.mark.parametrize("where", ["-C 1", ""], ids=["cpu", "task"])
def test_perf_beside_us_is_right_or_says_not_counted_and_we_stay_right(guest, where):
    rates = RATES["spr"]
    target = f"{where} -- taskset -c 1 pmu-load {guest.write('rates', format_rates(rates))} 0.4"
    drops, offcore = "r10ad", "cpu/config=0x12a,config1=0x10003c0002/"
    # Nothing counts during a swap, which a busy host stretches. A ratio is exact all the same.
    guest.check("tmactl start --counters 5")
    first, second = perf_counts(guest, f"{{{drops},{offcore}}}", target).values()
    assert first / second == pytest.approx(0.07 / 0.003, rel=0.001)
    guest.check("tmactl stop; tmactl start --user; pmu-load --reset")
    count, = perf_counts(guest, offcore, target).values()
    assert 0.5 < count / guest.json("pmu-load --truth")["0x012a 0x10003c0002"][1] < 1.001
    top_down = perf_counts(guest, "{slots,topdown-retiring}", target)
    assert top_down == {"slots": None, "topdown-retiring": None}
    loaded(guest)
    assert Driver(guest).rates(RECENT, 1, rates) == pytest.approx(rates, **SHARE)


@both_kernels
def test_perfs_top_down_works_after_a_pause_and_the_watchdog_stays_on(guest):
    loaded(guest)
    guest.check("tmactl start --counters all")
    assert guest.json(STATUS)["plans"][0]["holds"]["general_counters_left"] == 0
    assert guest.check("cat /proc/sys/kernel/nmi_watchdog") == "1\n"
    guest.check("tmactl pause")
    slots, retiring, backend = perf_counts(guest, "{slots,topdown-retiring,topdown-be-bound}:u",
                                           "-C 1 -- sleep 0.5").values()
    assert (retiring / slots, backend / slots) == pytest.approx((0.2, 0.4), abs=0.01)


@pytest.mark.tolerance
def test_the_last_seconds_forget_what_came_before(guest):
    driver, first, second = Driver(guest), {(0xc0, 0): 0.5}, {(0xc0, 0): 2.0}
    with guest.load(first, cpus=[1]):
        guest.check("tmactl start --user --history 2s")
        driver.rates("standing", 1, first)
    guest.load(second, cpus=[1])
    since = guest.json(STATUS)["seconds"]
    driver.until("standing", lambda counts: counts["seconds"] > since + 4)
    assert driver.rates("standing --last 1s", 1, second) == pytest.approx(second, **SHARE)
    assert 0 < driver.call("standing --last 1s")["seconds"] <= 1
    assert rates_of(driver.call("standing")["sources"][1])[0xc0, 0] < 2.0


def test_windows_of_history_add_up_to_the_total(guest):
    loaded(guest)
    driver = Driver(guest)
    guest.check("tmactl start --cpus 1")
    driver.until("standing", lambda counts: counts["seconds"] > 1.2)
    guest.check("tmactl stop; sleep 0.1")
    windows = driver.ask("history")
    starts = [window["start"] for window in windows]
    assert starts == sorted(set(starts)) and len(windows) > 1
    assert sum(w["sources"][0]["weight"] for w in windows) == pytest.approx(weight(driver))


@pytest.mark.machine(**CLX)
def test_before_ice_lake_a_sibling_is_added_and_two_lanes_serve(guest):
    rates = loaded(guest)
    result = guest.run("tmactl start --cpus 1 --user")
    assert result.status == 0 and "CPU 0 added" in result.stderr, result
    status = guest.json(STATUS)
    assert (status["cpus"], status["smt"], status["plans"][0]["lanes"]) == ("0-1", True, 2)
    assert Driver(guest).rates("standing", 1, rates) == pytest.approx(rates, **SHARE)


@pytest.mark.machine(append="isolcpus=1 nohz_full=1")
def test_an_isolated_cpu_is_left_out_or_gets_one_set_and_no_timer(guest):
    assert "CPU 1 left out" in guest.run("tmactl start").stderr
    assert guest.json(STATUS)["cpus"] == "0"
    rates = {code: rate for code, rate in loaded(guest).items() if code[0] in (0x10ad, 0x8000)}
    guest.check("tmactl stop && tmactl start --cpus 1 --user")
    driver = Driver(guest)
    assert driver.rates("standing", 1, rates) == pytest.approx(rates, **SHARE)
    status = guest.json(STATUS)
    plan, = status["plans"]
    assert (plan["sets"], plan["slice_seconds"], status["swaps"]) == (1, None, 0)
    assert "no history" in driver.ask("standing --last 1ms")["error"]
