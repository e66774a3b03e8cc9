# SPDX-License-Identifier: GPL-2.0
"""From the PMU's registers to the report, the bottlenecks have the values of Intel's formulas."""

import json

import pytest
from pytest import approx

from machine.harness import SCRATCH
from oracle import golden, loads, steady

pytestmark = pytest.mark.machine(counted_time=True)
COUNT = "--user --slice 8ms"


def rates(guest):
    return loads.load_text(golden.bottleneck_rates(guest.spec.cpu.upper(), smt=False))


def assert_intels(guest, row):
    values = {name: entry["value"] for name, entry in row["bottlenecks"].items()}
    assert values == approx(golden.steady_bottlenecks(guest.spec.cpu.upper(), smt=False),
                            abs=steady.POINTS)
    assert sum(values.values()) == approx(100, abs=0.01)
    assert None not in [entry["error"] for entry in row["bottlenecks"].values()]


def first_row(guest, command):
    return guest.json(f"taskset -c 0 tmactl {command} --format json")["rows"][0]


@pytest.mark.machine(cpu=["spr", "clx"], counted_time=True)
def test_a_collection_gains_the_view_and_keeps_it_when_it_is_replaced(guest):
    guest.load(rates(guest), cpus=[1])
    guest.check(f"taskset -c 0 tmactl start --cpus 1 {COUNT} && sleep 0.3")
    assert "bottlenecks" not in guest.json("tmactl status --format json")
    assert "bottlenecks" not in first_row(guest, "report")
    assert "tmactl start --replace --bottlenecks" in guest.check("tmactl report --bottlenecks")

    guest.check("taskset -c 0 sh -c 'tmactl start --replace --bottlenecks && "
                "tmactl start --replace --history 1m && sleep 1'")
    assert guest.json("tmactl status --format json")["bottlenecks"] is True
    assert "with the bottlenecks view" in guest.check("tmactl status")
    assert_intels(guest, first_row(guest, "report"))


def test_a_measurement_has_the_view_and_leaves_the_collection_without(guest):
    guest.load(rates(guest), cpus=[1])
    guest.check(f"taskset -c 0 tmactl start --cpus 1 {COUNT}")
    assert_intels(guest, first_row(guest, f"report --for 700ms --cpus 1 {COUNT} --bottlenecks"))
    row = first_row(guest, "report")
    assert row["busy_cpus"] == "1" and "bottlenecks" not in row


def test_a_run_through_perf_has_the_view_and_its_slots_for_each_operation(guest):
    load, file = guest.write("load", rates(guest)), f"{SCRATCH}/run.tma"
    done = guest.run(f"taskset -c 1 tmactl run --bottlenecks --user --ops 1000 -o {file} "
                     f"--format json -- pmu-load {load} 1")
    assert done.status == 0, done.stderr
    for report in json.loads(done.stderr), guest.json(f"tmactl report {file} --format json"):
        assert_intels(guest, report["rows"][0])
        cycles = report["per_operation"]["cycles"]["value"]
        assert cycles == approx(report["rows"][0]["cycles"] / 1000)
        # The load has six slots in a cycle, of which this many 255ths retire.
        assert report["per_operation"]["tma_retiring"]["value"] == approx(
            cycles * 6 * loads.METRICS[0] / 255, rel=0.03)


@pytest.mark.machine(cpu="zen4", counted_time=True)
def test_a_cpu_without_the_view_refuses_before_it_counts(guest):
    for command in "start --bottlenecks", "run --bottlenecks -- echo ran":
        done = guest.run(f"tmactl {command}")
        assert (done.status, done.stdout) == (2, "") and "no bottlenecks view" in done.stderr
    assert guest.json("tmactl status --format json")["state"] == "none"
