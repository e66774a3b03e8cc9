# SPDX-License-Identifier: GPL-2.0
"""Counts that cannot be true stay out of the sums: another tool's writes, and a wrap of SLOTS."""
import pytest

from machine.registers import (COUNTER, ENABLE, FIXED_CONTROL, FIXED_COUNTER, GLOBAL, SELECT,
                               Registers)
from protocol import sample, wire
from protocol.client import ON_CPU_0, Client
from protocol.sample import CYCLES, INSTRUCTIONS, RATES, SLOTS, plan, wrong_rates
from protocol.wire import A, Cmd, PlanA
from stress.scale import CPU, KERNELS

pytestmark = pytest.mark.machine(cpu=CPU, kernel=KERNELS)
NARROW = pytest.mark.machine(cpu=CPU, kernel=KERNELS[0], counter_bits=32, counted_time=True)
SECOND = 10**9
ONE_SET = sample.SETS[:1]
WORKQUEUES = "/sys/devices/virtual/workqueue/cpumask"


@pytest.fixture
def registers(guest):
    guest.load(RATES, [1])
    yield Registers(guest)
    # The watchdog's counter may have been a victim too.
    guest.check("cd /proc/sys/kernel; echo 0 >nmi_watchdog; echo 1 >nmi_watchdog")


def counter_of(registers, event):
    """The general counter that runs the event."""
    return next(n for n in range(8)
                if registers[SELECT + n] & (ENABLE | 0xffff) == ENABLE | event.config)


def assert_one_slice_lost(client, repairs):
    """The repair ends the slice that has just begun, and that one may be lost too."""
    client.guest.eventually(lambda: client.cpus()[1][A.REPAIRS] == repairs)
    since = wire.u64(A.FROM, client.now())
    sums = client.sums_after(3, 1)
    assert repairs <= sums.dropped <= 2 * repairs
    assert sums.always[0] < 2.1 * sums.held_ns and sums.always[1] < 1.5 * 2.1 * sums.held_ns
    assert wrong_rates(client.sums(since)[0]) == []
    assert client.cpus()[1][A.REPAIRS] == repairs


@pytest.mark.tolerance
def test_a_zeroed_counter_or_control_costs_one_slice(guest, registers):
    client = Client(guest, ON_CPU_0)
    client.call(Cmd.START, plan([1], sets=ONE_SET, slice_us=300_000))
    victims = [lambda: FIXED_COUNTER, lambda: FIXED_CONTROL,
               lambda: COUNTER + counter_of(registers, sample.BRANCHES),
               lambda: SELECT + counter_of(registers, sample.BRANCHES),
               lambda: SELECT + counter_of(registers, CYCLES)]
    for repairs, victim in enumerate(victims, 1):
        client.sums_after(1, 1)
        registers[victim()] = 0
        assert_one_slice_lost(client, repairs)


@pytest.mark.tolerance
def test_a_zeroed_counter_reaches_no_key(guest, registers):
    client = Client(guest, ON_CPU_0)
    client.call(Cmd.START, plan([1], sets=ONE_SET, slice_us=300_000,
                                more=wire.u32(PlanA.BY, wire.BY_PROCESS)))
    guest.start("exec taskset -c 1 sh -c 'while :; do sleep 0.02; done'")
    registers[FIXED_COUNTER] = 0
    guest.eventually(lambda: client.cpus()[1][A.REPAIRS])
    client.call(Cmd.STOP)

    [sums] = client.sums()
    assert sum(key.always[1] for key in client.sums(wire.attr(A.BY_KEY))) < 2**40 > sums.always[1]


def test_a_cpu_without_a_timer_withholds_a_slice_in_which_its_counters_stopped(guest, registers):
    client = Client(guest, ON_CPU_0)
    for control in GLOBAL, FIXED_CONTROL:
        client.call(Cmd.START, plan([1], sets=ONE_SET, slice_us=0))
        registers[control] = 0
        [sums] = client.sums()
        assert (sums.dropped, sums.held_ns, sums.always) == (1, 0, [0, 0, 0])
        guest.eventually(lambda: client.cpus()[1][A.REPAIRS])
        guest.eventually(client.sums, lambda got: got[0].always[1] > 10**8)
        client.call(Cmd.STOP)


def test_counters_that_rightly_count_nothing_lose_no_slice(guest):
    guest.load({}, [1])
    client = Client(guest, ON_CPU_0)
    client.call(Cmd.START, plan([0, 1], sets=ONE_SET))
    client.sums_after(30, 1)
    client.call(Cmd.STOP)
    assert [(cpu[A.DROPPED], cpu[A.REPAIRS]) for cpu in client.cpus().values()] == [(0, 0)] * 2


def start_phases(guest):
    """A load that is back-end bound for a second and then retires, counted without a timer."""
    client = Client(guest, ON_CPU_0)
    client.call(Cmd.START, wire.Plan([1], (CYCLES, INSTRUCTIONS, SLOTS)))
    return client, guest.load("0x400 0 6\nphase 1000\n0x8300 0 6\nphase 1000\n0x8000 0 6\n", [1], 2)


@NARROW
def test_level_1_is_right_after_more_slots_than_the_counter_holds(guest):
    client, load = start_phases(guest)
    load.wait()
    [sums] = client.sums()

    truth = {name: cpus[1] for name, cpus in guest.json("pmu-load --truth").items()}
    assert sums.always[2] == pytest.approx(truth["0x0400 0x0"], rel=0.01)
    assert sums.always[2] > 4 * 2**32 and sums.dropped == 0
    assert sums.metrics[3] / sums.always[2] == pytest.approx(
        truth["0x8300 0x0"] / truth["0x0400 0x0"], abs=0.01)


@NARROW
def test_a_slice_in_which_slots_may_have_wrapped_is_withheld(guest):
    """A real-time task keeps the kernel's workers, and so the module, from ending the slice."""
    guest.check(f"echo 1 >{WORKQUEUES}")
    client, load = start_phases(guest)
    guest.check(f"taskset -c 0 chrt -f 1 pmu-load /dev/null 0.8; echo 3 >{WORKQUEUES}")
    load.wait()
    [sums] = client.sums()

    assert sums.dropped >= 1
    assert sums.always[2] == pytest.approx(6 * sums.always[0], rel=0.05)


@NARROW
def test_a_zeroed_counter_is_noticed_in_a_slice_long_enough_for_its_count(guest, registers):
    client = Client(guest, ON_CPU_0)
    client.call(Cmd.START, wire.Plan([1], (CYCLES, INSTRUCTIONS)))
    registers[FIXED_COUNTER] = 0
    [sums] = client.sums()
    assert (sums.dropped, sums.always) == (1, [0, 0])
