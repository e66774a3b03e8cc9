# SPDX-License-Identifier: GPL-2.0
"""A PMU that lacks a part, as a guest's does, or whose SLOTS is taken, still gives the tree."""

import subprocess

import pytest
from pytest import approx

from collect.client import pin
from machine.harness import SCRATCH, format_rates
from oracle import golden, loads, on_paper, steady
from oracle.reference import Code

GUESTS = pytest.mark.machine(cpu=["spr", "icx", "clx"], virtual=True, smp=steady.TWO_CORES)
ONE_GUEST = pytest.mark.machine(cpu="spr", virtual=True, smp=steady.TWO_CORES)
JSON = "--all --format json"
LEVEL_1 = list(on_paper.level_1(0, 0, 0, 0))

# The general event that counts the same slots as each field of PERF_METRICS, from Intel's tables.
SAME_SLOTS = {0x0400: 0x01a4, 0x8000: 0x02c2, 0x8200: 0x019c, 0x8300: 0x02a4, 0x8400: 0x01c2,
              0x8500: 0x08a4, 0x8700: 0x10a4}
FETCH_LATENCY, CYCLES_WITHOUT_UOPS = 0x8600, 0x0600019c
ONE_THREAD_ACTIVE, CRYSTAL, OWN_RECOVERY, CORE_RECOVERY = 0x023c, 0x013c, 0x010d, 0x20010d

NEED_OFFCORE = {"tma_false_sharing", "tma_streaming_stores"}
SPLIT_BY_OFFCORE = {"tma_contested_accesses", "tma_data_sharing"}
USE_FRONTEND = {"tma_unknown_branches", "tma_branch_resteers", "tma_ms_switches", "tma_ms",
                "tma_microcode_sequencer", "tma_few_uops_instructions", "tma_cisc"}

collectors = pytest.mark.parametrize("collector", ["module", "perf"])


@pytest.fixture(autouse=True)
def slow_rotation(guest):
    """On a busy host, perf's rotation every 4 ms leaves an emulated CPU no time for the load."""
    file = "/sys/bus/event_source/devices/cpu/perf_event_mux_interval_ms"
    before = guest.check(f"cat {file}; echo 24 >{file}").strip()
    yield
    guest.check(f"echo {before} >{file}")


def with_general_events(rates):
    """A load that has the same breakdown whichever counters take it."""
    by_config = {code[0]: rate for code, rate in rates.items()}
    more = {general: by_config[field] for field, general in SAME_SLOTS.items()
            if field in by_config}
    if FETCH_LATENCY in by_config:
        more[CYCLES_WITHOUT_UOPS] = by_config[FETCH_LATENCY] / 6
    if CORE_RECOVERY in by_config:
        more[OWN_RECOVERY] = by_config[CORE_RECOVERY]
    if 0x0400 not in by_config:
        more[CRYSTAL] = 0.01
    return {(config, 0): rate for config, rate in more.items()}


def paper_load(cpu, smt=True):
    rates, values = on_paper.load(cpu, smt)
    return {**rates, **with_general_events(rates)}, values


def whole_tree_load(cpu):
    """The rates for which the independent evaluator gave every node's value on bare metal."""
    events = golden.events(cpu.upper(), smt=True)
    rates = loads.plausible_rates(events, on_paper.CHIPS[cpu].width)
    more = {Code(config): rate for (config, _), rate in with_general_events(rates).items()}
    # The formulas take retired and issued micro-operations as ratios, which must stay.
    for name in "UOPS_ISSUED.ANY", "UOPS_ISSUED.VECTOR_WIDTH_MISMATCH":
        if name in events and Code(0x02c2) in more:
            more[events[name].code] = (rates[events[name].code] * more[Code(0x02c2)] /
                                       rates[Code(0x02c2)])
    return loads.load_text({**rates, **more})


def values_of(report, names, row=0):
    return {name: report["rows"][row]["metrics"][name]["value"] for name in names}


def assert_level_1(report, expected, row=0):
    assert values_of(report, LEVEL_1, row) == approx({name: expected[name] for name in LEVEL_1},
                                                     abs=steady.POINTS)


def measure(guest, options, names):
    """A busy host may leave a set without its turn, but cannot move a value in user mode."""
    for seconds in 2, 6, 18:
        report = guest.json(f"tmactl report --for {seconds}s --user {options} {JSON}")
        if None not in values_of(report, names).values():
            break
    return report


@GUESTS
@collectors
@pytest.mark.tolerance
def test_a_guests_tree_has_the_values_of_intels_formulas_for_bare_metal(guest, collector):
    cpu = guest.spec.cpu
    simpler = SPLIT_BY_OFFCORE | (USE_FRONTEND if cpu == "spr" else set())
    nodes = golden.section(cpu.upper(), "tree").keys()
    truth = golden.section(cpu.upper(), "steady")
    expected = {name: truth[name] for name in nodes - NEED_OFFCORE - simpler}
    with steady.load(guest, whole_tree_load(cpu), smt=True) as cpus:
        report = measure(guest, f"--collector {collector} --cpus {cpus} --level 6",
                         nodes - NEED_OFFCORE)
    metrics = report["rows"][0]["metrics"]
    assert values_of(report, expected) == approx(expected, abs=steady.POINTS)
    assert {name for name in nodes if metrics[name]["value"] is None} == NEED_OFFCORE & nodes
    assert all(metrics[name].get("simplified") for name in simpler)
    assert cpu == "clx" or not any(metrics[name].get("simplified") for name in expected)
    assert "tma_false_sharing" in " ".join(report["notes"])
    assert "offcore register" in metrics["tma_false_sharing"]["reason"]


@GUESTS
@pytest.mark.tolerance
def test_a_guests_collection_is_read_by_other_processes_and_from_a_recording(guest):
    rates, expected = paper_load(guest.spec.cpu)
    with steady.load(guest, rates, smt=True) as cpus:
        started = guest.run(f"tmactl start --cpus {cpus} --user")
        assert started.status == 0 and "may trap" in started.stderr, started.stderr
        assert "too old" not in started.stderr
        guest.check(f"tmactl record --for 3s -o {SCRATCH}/saved.tma")
        live = guest.json(f"tmactl report {JSON}")
        by_cpu = guest.json(f"tmactl report --per cpu {JSON}")
    assert not guest.json("tmactl status --format json")["plans"][0]["holds"]["slots"]
    assert not any(guest.stats()["misplaced_events"])
    for report in live, by_cpu, guest.json(f"tmactl report {SCRATCH}/saved.tma {JSON}"):
        assert_level_1(report, expected)
        # On paper three forwarded lines in four are modified. Here all are taken to be.
        contested = report["rows"][0]["metrics"]["tma_contested_accesses"]
        assert contested["value"] == approx(expected["tma_contested_accesses"] / 0.75, abs=1)
        assert contested["simplified"]


@pytest.mark.machine(cpu="clx", virtual=True, smp=steady.TWO_CORES)
@collectors
@pytest.mark.tolerance
def test_without_any_thread_a_lone_thread_has_its_whole_core_and_a_pair_half_each(guest, collector):
    alone, expected = paper_load("clx", smt=False)
    guest.load({**alone, (ONE_THREAD_ACTIVE, 0): alone[CRYSTAL, 0]}, [0])
    guest.load(paper_load("clx")[0], [2, 3])
    report = measure(guest, f"--collector {collector} --level 1 --per cpu", LEVEL_1)
    rows = {row["scope"]: index for index, row in enumerate(report["rows"])}
    for cpu in 0, 2, 3:
        assert_level_1(report, expected, rows[f"cpu{cpu}"])


@ONE_GUEST
@pytest.mark.tolerance
def test_the_other_commands_work_in_a_guest(guest):
    rates, expected = paper_load("spr")
    file = guest.write("rates", format_rates(rates))
    for name in "before", "after":
        guest.check(f"tmactl run --level 1 --user -o {SCRATCH}/{name} -- pmu-load {file} 1")
    assert_level_1(guest.json(f"tmactl report {SCRATCH}/after {JSON}"), expected)
    assert "tma_backend_bound" in guest.check(
        f"tmactl diff {SCRATCH}/before {SCRATCH}/after --format json")
    with steady.load(guest, rates, smt=True) as cpus:
        why = guest.json(f"tmactl why --for 4s --cpus {cpus} --format json")
        assert why["verdict"]["kind"] == "contention", why
        exported = guest.check(f"tmactl start --cpus {cpus} --user && sleep 2 && "
                               f"tmactl export --state {SCRATCH}/state")
    backend, = (line for line in exported.splitlines()
                if line.startswith("tma_node_ratio") and "tma_backend_bound" in line)
    assert 100 * float(backend.split()[-1]) == approx(expected["tma_backend_bound"], abs=1)


@pytest.mark.tolerance
def test_while_another_has_slots_on_one_cpu_general_counters_serve_on_all(guest):
    rates, expected = paper_load("spr", smt=False)
    holder = pin(guest, 1, ["r0400:D"])
    # It probes from CPU 0, where SLOTS is free.
    file = guest.write("rates", format_rates(rates))
    guest.check(f"taskset -c 0 tmactl run --level 1 --user -o {SCRATCH}/run -- "
                f"taskset -c 1 pmu-load {file} 1")
    assert_level_1(guest.json(f"tmactl report {SCRATCH}/run {JSON}"), expected)

    guest.load(rates, [1])
    report = measure(guest, "--collector perf --cpus 1", [*LEVEL_1, "tma_false_sharing"])
    assert_level_1(report, expected)
    assert values_of(report, ["tma_false_sharing"]) == approx(
        {"tma_false_sharing": expected["tma_false_sharing"]}, abs=1)
    started = guest.run("tmactl start --user")
    assert "general counters" in started.stderr and "trap" not in started.stderr
    assert_level_1(guest.json(f"sleep 2; tmactl report {JSON}"), expected)
    holder.close_input()
    assert "not counted" not in holder.wait().stderr

    # SLOTS is free again, but history would have no level 1 from a lease that took it.
    leased = guest.start("tmactl report --for 600s --user")
    guest.wait_until("tmactl status --format json | grep '\"pid\"'")
    assert_level_1(guest.json(f"sleep 3; tmactl report --last 2s {JSON}"), expected)
    leased.stop()


# What perf does while a KVM guest has a mediated PMU, which no guest of this machine can have.
REFUSING_PERF = """
#define _GNU_SOURCE
#include <dlfcn.h>
#include <errno.h>
#include <linux/perf_event.h>
#include <stdlib.h>
#include <sys/syscall.h>

long syscall(long number, struct perf_event_attr *attr, long b, long c, long d, long e, long f)
{
    long (*real)(long, ...) = dlsym(RTLD_NEXT, "syscall");

    if (number != SYS_perf_event_open || (attr->exclude_guest && getenv("MEDIATED")))
        return real(number, attr, b, c, d, e, f);
    errno = EOPNOTSUPP;
    return -1;
}
"""


def test_through_perf_a_mediated_guest_pmu_is_named_only_if_it_is_the_cause(guest, tmp_path):
    library = tmp_path / "refusing.so"
    subprocess.run(["cc", "-shared", "-fPIC", "-xc", "-", "-ldl", "-o", library],
                   input=REFUSING_PERF, text=True, check=True)
    preload = {"LD_PRELOAD": guest.write("refusing.so", library.read_bytes())}
    for command in "report --for 1s --collector perf", "run --level 1 -- true":
        for cause in {"MEDIATED": "1"}, {}:
            result = guest.run(f"tmactl {command}", env={**preload, **cause})
            assert result.status == 1
            assert ("enable_mediated_pmu=0" in result.stderr) == bool(cause), result.stderr
