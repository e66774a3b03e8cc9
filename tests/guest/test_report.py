# SPDX-License-Identifier: GPL-2.0
"""The main job in the emulated machine: start, a load, and a report that names both."""

import csv
import re

import pytest
from pytest import approx

BIG = "16,sockets=2,threads=2"
ASIDE = "taskset -c 0"  # ordinary code counts cycles but no events, and would dilute a load


def golden_cove(retiring, bad, front, back, events):
    """Level 1 in 255ths of the slots, which PERF_METRICS holds exactly."""
    shares = {0x8000: retiring, 0x8100: bad, 0x8200: front, 0x8300: back}
    rates = {0xc0: 0.5, 0x300: 1, 0x400: 6, **{code: 6 * n / 255 for code, n in shares.items()}}
    return {code if isinstance(code, tuple) else (code, 0): rate
            for code, rate in {**rates, **events}.items()}


CONTENDED = golden_cove(25, 15, 25, 190, {
    0x8700: 3.6,  # memory bound
    0x3000347: 0.55, 0x5000547: 0.5,  # MEMORY_ACTIVITY.STALLS_L1D_MISS and _L2_MISS
    0x8d1: 0.01,  # MEM_LOAD_RETIRED.L1_MISS
    0x4d2: 0.004, (0x12a, 0x10003c0001): 0.004})  # loads of lines that another core modified
MISPREDICTING = golden_cove(60, 130, 25, 40, {0x8500: 2.9, 0xc5: 0.03, 0x10401ad: 0.01})

# A thread alone on a Skylake core: of 4 slots, 20% frontend, 10% lost, 40% backend, 30% retired.
SKYLAKE = {0xc0: 1.2, 0x300: 1, 0x19c: 0.8, 0x2c2: 1.2, 0x10e: 1.4, 0x10d: 0.05, 0x20010d: 0.05}
LEVEL_1 = ["tma_frontend_bound", "tma_bad_speculation", "tma_backend_bound", "tma_retiring"]


def rows_of(report):
    return {row["scope"]: row for row in report["rows"]}


def values(row, nodes):
    return [row["metrics"][node]["value"] for node in nodes]


def pause_when_sure(guest, scopes, node):
    """Collects until the node has an interval in each of the scopes, however slow the host."""
    for _ in range(100):
        guest.check(f"{ASIDE} sh -c 'sleep 3; tmactl pause'")
        rows = {}
        for per in {scope.rstrip("0123456789") for scope in scopes} - {"all"}:
            rows |= rows_of(guest.json(f"tmactl report --per {per} --format json"))
        errors = [rows[scope]["metrics"][node].get("error") for scope in scopes]
        if all(error is not None and error < 10 for error in errors):
            return
        guest.check(f"{ASIDE} tmactl resume")
    pytest.fail(f"{node} never got an interval")


def main_job(guest):
    with guest.load(CONTENDED, [2, 3, 4]), guest.load(MISPREDICTING, [9]):
        guest.check("tmactl start --cpus 0-15")
        left = guest.check("cat /proc/[0-9]*/comm 2>/dev/null; true").split()
        pause_when_sure(guest, ["all", "socket0", "cpu2", "cpu3", "cpu4", "cpu9"],
                        "tma_contested_accesses")
        guest.check("tmactl stop")
    reports = {per: guest.json(f"tmactl report --per {per} --format json")
               for per in ("cpu", "core", "socket")}
    return {"processes": left, "text": guest.check("tmactl report"),
            "csv": guest.check("tmactl report --per cpu --format csv"), **reports}


@pytest.mark.machine(smp=BIG, kernel=["6.1", "6.12"])
@pytest.mark.tolerance
def test_the_report_names_the_bottleneck_and_its_cpus_on_one_screen(guest):
    seen = guest.once(main_job)
    lines = seen["text"].splitlines()
    flat = " ".join(seen["text"].split())
    assert len(lines) <= 24 and max(map(len, lines)) <= 80, seen["text"]
    assert re.search(r"CPUs 2-4 are [^:]*: the bottleneck is (probably )?tma_contested_accesses",
                     flat), flat
    assert re.search(r"tma_contested_accesses [^*]* <- bottleneck", flat)
    assert "CPU 9: tma_branch_mispredicts" in flat
    assert "pmu-load" in seen["processes"] and "tmactl" not in seen["processes"]


@pytest.mark.machine(smp=BIG)
@pytest.mark.tolerance
def test_rows_follow_the_machines_cpus_cores_and_sockets(guest):
    seen = guest.once(main_job)
    cpus, cores, sockets = (rows_of(seen[per]) for per in ("cpu", "core", "socket"))
    assert list(cpus) == ["all"] + [f"cpu{n}" for n in range(16)]
    assert list(cores) == ["all"] + [f"core{n}" for n in range(8)]
    assert list(sockets) == ["all", "socket0", "socket1"]
    for row in cpus["cpu3"], cores["core1"], sockets["socket0"]:
        assert row["bottleneck"] == "tma_contested_accesses"
        assert row["metrics"]["tma_backend_bound"]["value"] == approx(100 * 190 / 255, abs=0.5)
    for row in cpus["cpu9"], cores["core4"], sockets["socket1"]:
        assert row["bottleneck"] == "tma_branch_mispredicts"
    assert [scope for scope, row in cpus.items() if row["bottleneck"]] == [
        "all", "cpu2", "cpu3", "cpu4", "cpu9"]
    table = {(line["scope"], line["node"]): line
             for line in csv.DictReader(seen["csv"].splitlines())}
    assert float(table["cpu9", "tma_bad_speculation"]["value"]) == approx(100 * 130 / 255, abs=0.5)


@pytest.mark.machine(cpu="clx", smp=BIG)
@pytest.mark.tolerance
def test_one_busy_thread_beside_an_idle_or_offline_sibling_has_its_cores_true_shares(guest):
    guest.check("echo 0 >/sys/devices/system/cpu/cpu7/online")
    with guest.load(SKYLAKE, [4, 6]):
        guest.check(f"{ASIDE} tmactl start --cpus 4,6 --level 1")
        pause_when_sure(guest, ["cpu4", "cpu6"], "tma_backend_bound")
        rows = rows_of(guest.json("tmactl report --per cpu --format json"))
    assert "cpu5" in rows
    for scope in "all", "cpu4", "cpu6":
        # Wide enough for the ticks on a slow host, and far from a doubled or halved share.
        assert values(rows[scope], ["tma_frontend_bound", "tma_retiring"]) == approx(
            [20, 30], rel=0.35), scope
    assert rows["cpu4"]["metrics"]["tma_retiring"]["of_core"]


@pytest.mark.tolerance
def test_last_leaves_out_an_earlier_load(guest):
    guest.check("tmactl start")
    with guest.load(CONTENDED, [1]):
        guest.check("sleep 2")
    with guest.load(MISPREDICTING, [1]):
        recent = guest.json("sleep 4; tmactl report --last 2s --format json")
        whole = guest.json("tmactl report --format json")
    assert recent["seconds"] == approx(2, abs=1)
    assert values(recent["rows"][0], ["tma_backend_bound"]) == approx([100 * 40 / 255], abs=0.5)
    assert values(whole["rows"][0], ["tma_backend_bound"])[0] > 16.2


@pytest.mark.parametrize("options", ["", "-A -x,", "-I 500 -j", "--per-core -x';' -I 500"])
@pytest.mark.tolerance
def test_the_real_perfs_output_gives_the_loads_level_1(guest, options):
    events = "{slots,topdown-retiring,topdown-bad-spec,topdown-fe-bound,topdown-be-bound}"
    with guest.load(MISPREDICTING, [1]):
        report = guest.json(f"perf stat -a {options} -e '{events}' sleep 1.2 2>&1 |"
                            "tmactl report - --model SPR --format json")
    assert values(report["rows"][0], LEVEL_1) == approx(
        [100 * n / 255 for n in (25, 130, 40, 60)], abs=0.5)


@pytest.mark.tolerance
def test_the_printed_perf_command_makes_a_file_that_report_reads(guest):
    script = guest.check("tmactl explain --perf-command").replace("sleep 10", "sleep 3")
    with guest.load(CONTENDED, [1]):
        guest.check(script, cwd="/run/test")
    row = rows_of(guest.json("tmactl report /run/test/perf-stat.csv --model SPR --per cpu "
                             "--format json"))["cpu1"]
    assert row["bottleneck"] == "tma_contested_accesses"
    assert row["info"]["frequency"]["value"] == approx(2, abs=0.1)
