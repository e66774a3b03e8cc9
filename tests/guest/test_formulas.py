# SPDX-License-Identifier: GPL-2.0
"""From the PMU's registers to the report, every node has the value of Intel's own formula."""

import pytest

from oracle import golden, loads, on_paper, steady

pytestmark = steady.WITH_SMT


def check_whole_tree(guest, smt):
    model = guest.spec.cpu.upper()
    rates = loads.plausible_rates(golden.events(model, smt), on_paper.CHIPS[guest.spec.cpu].width)
    nodes, expected = golden.section(model, "tree"), golden.section(model, "steady", smt)
    del expected["kernel_share"]  # which the rates do not decide
    assert sum(1 < value < 100 for value in expected.values()) > 0.9 * len(nodes)

    with steady.load(guest, loads.load_text(rates), smt) as cpus:
        options = f"{steady.options(guest, cpus)} --level 6 --slice 8ms"
        values = steady.measure(guest, options, expected)
    assert {name for name in values if name.startswith("tma_")} == set(nodes)
    assert not any(guest.stats()["misplaced_events"])


@pytest.mark.parametrize("smt", [True, False], ids=["smt", "no-smt"])
def test_every_node_is_within_half_a_point_of_intels_formula(guest, smt):
    check_whole_tree(guest, smt)


@pytest.mark.machine(cpu="clx", kernel="6.1")
@pytest.mark.machine(cpu="skx", kernel="6.12")
def test_every_node_is_right_on_skylakes_eight_counters(guest):
    check_whole_tree(guest, smt=False)


@pytest.mark.machine(cpu="emr", kernel="6.1", smp=steady.TWO_CORES)
@pytest.mark.machine(cpu="gnr", kernel="6.12", smp=steady.TWO_CORES)
def test_the_default_plan_gives_the_values_worked_out_on_paper(guest):
    """The comparison with perf does this for the other CPUs."""
    rates, expected = on_paper.load(guest.spec.cpu, smt=False)
    with steady.load(guest, rates, smt=False) as cpus:
        steady.measure(guest, f"--cpus {cpus}", expected)


@pytest.mark.machine(cpu="zen4", kernel=["6.1", "6.12"], smp=steady.TWO_CORES)
def test_zen_4_gives_the_values_worked_out_on_paper(guest):
    rates = {
        0x00c0: 1.1,
        0x1000001a0: 1.2,  # empty slots from the front end, of six a cycle,
        0x1060001a0: 0.15,  # and cycles in which all six were
        0x100001ea0: 2.4,  # back-end stalls,
        0x02d6: 0.4, 0xa2d6: 0.3,  # three quarters of them behind a load
        0x1000060a0: 0.6,  # the sibling's
        0x07aa: 1.8, 0x00c1: 1.2, 0x1000000c2: 0.24,  # dispatched, retired, from microcode
        0x00c3: 0.004, 0x0096: 0.001,  # mispredicts and restarts
    }
    percents = dict(frontend_bound=20, fetch_latency=15, fetch_bandwidth=5, backend_bound=40,
                    memory_bound=30, core_bound=10, smt_contention=10, bad_speculation=10,
                    branch_mispredicts=8, machine_clears=2, retiring=20, light_operations=16,
                    heavy_operations=4)
    expected = {"ipc": 1.1, **{f"tma_{name}": percent for name, percent in percents.items()}}
    with steady.load(guest, rates, smt=True) as cpus:
        steady.measure(guest, steady.options(guest, cpus), expected)
