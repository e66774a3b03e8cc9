# SPDX-License-Identifier: GPL-2.0
"""The emulated PMU counts what pmu-load says, as the kernel's own driver and perf see it."""

import pytest

from machine.perf import count, per_cycle

SERVER = pytest.mark.machine(cpu="clx", smp="16,sockets=2,threads=2")
HITM = 0x10003c0002


def task(load):
    return f"-p {load.jobs[0].pid}"


@pytest.mark.machine()
@SERVER
@pytest.mark.tolerance
def test_perf_counts_the_listed_rates_and_nothing_else(guest):
    offcore = {"clx": 0x01b7, "spr": 0x012a}[guest.spec.cpu]
    load = guest.load({(0xc0, 0): 1.5, (0x300, 0): 0.8, (offcore, HITM): 0.001}, cpus=[1])
    # Two offcore events at once put one on the second event code.
    events = ["instructions", "ref-cycles", "branches", f"cpu/config={offcore:#x},config1=0x10001/",
              f"cpu/config={offcore:#x},config1={HITM:#x}/"]
    assert per_cycle(guest, events, task(load), modifier="u") == pytest.approx(
        [1.5, 0.8, 0, 0, 0.001], rel=1e-3)


@pytest.mark.tolerance
def test_perf_metrics_hold_the_listed_shares_of_slots(guest):
    load = guest.load({0x400: 6, 0x8000: 1.5, 0x8100: 0.6, 0x8200: 0.9, 0x8300: 3}, cpus=[1])
    slots, *fields = count(guest, ["slots", "topdown-retiring", "topdown-bad-spec",
                                   "topdown-fe-bound", "topdown-be-bound"], task(load))
    assert [field / slots for field in fields] == pytest.approx([0.25, 0.1, 0.15, 0.5], abs=1 / 255)


@pytest.mark.tolerance
def test_rates_follow_the_task_between_cpus_and_spare_other_tasks(guest):
    pid = guest.load({0x04d2: 0.25}, cpus=[1]).jobs[0].pid
    move = f"for cpu in 0 1 0; do taskset -pc $cpu {pid} >/dev/null; sleep 0.05; done"
    assert per_cycle(guest, ["r04d2"], f"-p {pid}", move, "u") == pytest.approx([0.25], rel=1e-3)
    assert count(guest, ["r04d2"], "", "taskset -c 0 sleep 0.1") == [0]


def test_phases_take_turns_on_the_loads_own_time(guest):
    rates = "0x1 0 1\nphase 1\n0x2 0 4  # a quarter of the time\nphase 3\n0x3 0 4\n"
    guest.load(rates, cpus=[1], seconds=0.5).wait()
    truth = {name: sum(cpus) for name, cpus in guest.json("pmu-load --truth").items()}
    # Each period has 8,000,000 cycles, and the last may be cut short.
    periods, rest = divmod(truth["cycles"], 8_000_000)
    first = periods * 2_000_000 + min(rest, 2_000_000)
    assert [truth[f"0x000{n} 0x0"] for n in (1, 2, 3)] == pytest.approx(
        [truth["cycles"], 4 * first, 4 * (truth["cycles"] - first)], abs=10)


def test_ordinary_code_counts_its_instructions_and_no_slots(guest):
    source = guest.write("loop.s", """
        .globl _start
        _start: mov $5000000, %ecx
        1: nop; dec %ecx; jnz 1b
        mov $60, %eax; xor %edi, %edi; syscall
    """)
    guest.check(f"as -o {source}.o {source} && ld -o {source}.out {source}.o")
    result = guest.run(["perf", "stat", "-x", ";", "-e", "{slots,instructions,branches}:u",
                        f"{source}.out"])
    counts = [int(line.split(";")[0]) for line in result.stderr.splitlines()]
    assert counts == pytest.approx([0, 15_000_004, 5_000_001], abs=10)


@SERVER
def test_any_thread_cycles_run_while_the_sibling_is_busy(guest):
    guest.load({0xc0: 1}, cpus=[4])
    own, core = count(guest, ["cycles", "cpu/event=0x3c,any/"], "-C 5", "taskset -c 0 sleep 0.5")
    assert core >= 0.5 * 2e9
    assert own < core


@SERVER
def test_two_sockets_are_two_nodes_of_cores_with_two_threads(guest):
    assert guest.check("cd /sys/devices/system; cat node/node*/cpulist "
                       "cpu/cpu9/topology/thread_siblings_list").split() == ["0-7", "8-15", "8-9"]


def test_pmu_load_names_a_bad_line(guest):
    for text in "0xc0 0", "0xc0 0 -1", "0xc0 0 nan", "cycles 0 1", "phase 0":
        result = guest.run("pmu-load /dev/stdin 1", stdin=f"# rates\n{text}\n")
        assert (result.status, result.stdout) == (1, "")
        assert "/dev/stdin:2: expected" in result.stderr
