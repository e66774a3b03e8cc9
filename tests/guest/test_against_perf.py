# SPDX-License-Identifier: GPL-2.0
"""The real perf, with its own events and formulas, is a second opinion on the same load."""

import pytest

from oracle import on_paper, steady

pytestmark = steady.WITH_SMT + steady.WITHOUT_SMT

LEVEL_1 = ["tma_retiring", "tma_bad_speculation", "tma_frontend_bound", "tma_backend_bound"]
SHARING = ["tma_contested_accesses", "tma_false_sharing"]
# Where perf has no tables, it labels the kernel's top-down events.
KERNELS_EVENTS = "{slots,topdown-retiring,topdown-bad-spec,topdown-fe-bound,topdown-be-bound}"
LABELS = dict(zip(["retiring", "bad speculation", "frontend bound", "backend bound"], LEVEL_1))


def perf_stat(guest, arguments, seconds):
    """The percentages that perf prints, by their labels."""
    result = guest.run(f"perf stat -x ';' {arguments} sleep {seconds}")
    assert result.status == 0, result.stderr
    rows = [line.split(";")[-2:] for line in result.stderr.splitlines() if ";" in line]
    return {label.strip("% ").lower(): float(value) for value, label in rows if value}


def assert_perf_agrees(ours, names, ask_perf):
    """perf multiplexes, and times the TSC by its own clock: on a busy host it needs longer."""
    for seconds in steady.WINDOWS:
        wrong = steady.differences(ask_perf(seconds), {name: ours[name] for name in names})
        if not wrong:
            return
        print("disturbed:", wrong)
    pytest.fail(f"perf got other values than we did: {wrong}")


def test_level_1_and_sharing_agree_with_paper_and_with_perf(guest):
    cpu, smt = guest.spec.cpu, guest.spec.topology()[2] == 2
    rates, expected = on_paper.load(cpu, smt)
    if cpu in ("skx", "clx"):
        # On part of a machine, perf works the core's cycles out from the crystal's.
        rates[0x013c, 0] = 0.01
        rates[0x023c, 0] = 0 if smt else 0.01  # those in which the thread has the core alone
    if cpu in ("emr", "gnr"):
        # Without tables perf knows of no dropped micro-operations, so have none.
        del rates[0x10ad, 0]
        expected["tma_frontend_bound"] += 2
        expected["tma_bad_speculation"] -= 2

    def level_1(seconds):
        same_cpus = steady.options(guest, cpus).replace("--cpus", "-C").replace("--u", "--all-u")
        if cpu not in ("emr", "gnr"):
            return perf_stat(guest, f"{same_cpus} -M TopdownL1", seconds)
        printed = perf_stat(guest, f"{same_cpus} -e '{KERNELS_EVENTS}'", seconds)
        return {LABELS.get(label, label): value for label, value in printed.items()}

    def sharing(seconds):
        # On one CPU, since perf sums the TSC over all that it is given.
        return perf_stat(guest, f"-C {cpus.split(',')[0]} -M {','.join(SHARING)}", seconds)

    with steady.load(guest, rates, smt) as cpus:
        ours = steady.measure(guest, steady.options(guest, cpus), expected)
        assert_perf_agrees(ours, LEVEL_1, level_1)
        # For later CPUs perf 6.1 has older latencies than Intel's present ones, or none. On
        # Skylake's eight counters it puts offcore events where Intel's tables do not allow them.
        if smt and cpu in ("skx", "clx", "icx"):
            assert_perf_agrees(ours, SHARING, sharing)
