# SPDX-License-Identifier: GPL-2.0
"""The PMU model is strict: programmed wrongly, it faults or miscounts, as Intel's manual says."""

import pytest

from machine.registers import (COUNTER, ENABLE, FIXED_CONTROL, FULL_COUNTER, GLOBAL, KERNEL,
                               METRICS, MPERF, SELECT, SLOTS, STATUS, TSC, USER, Fault, Registers)

pytestmark = pytest.mark.machine(module=False, append="nmi_watchdog=0")


@pytest.fixture
def registers(guest):
    return Registers(guest)


def test_reserved_bits_and_missing_registers_fault(registers):
    for msr, value in [(SELECT, 1 << 35), (GLOBAL, 1 << 8), (FIXED_CONTROL, 1 << 16),
                       (FULL_COUNTER, 1 << 48), (0x1a6, 1 << 38), (0x3f7, 1 << 5), (STATUS, 0)]:
        with pytest.raises(Fault):
            registers[msr] = value
    registers[0x1a6] = 1 << 37


def test_an_event_counts_only_on_its_counters_and_at_its_privilege(guest, registers):
    guest.load({0x04d2: 0.5, 0x02c2: 0.25}, cpus=[1])
    both = USER | KERNEL
    cycles, user, kernel, low, misplaced, anywhere = registers.count({
        0: 0x3c | both, 1: 0x04d2 | USER, 2: 0x04d2 | KERNEL, 3: 0x04d2 | both, 4: 0x04d2 | both,
        5: 0x02c2 | both})
    assert 0 < low <= cycles / 2 + 1
    assert user > 0 and kernel > 0 and user + kernel == pytest.approx(low, abs=2)
    assert anywhere == pytest.approx(low / 2, abs=2)
    assert misplaced == 0
    assert guest.stats()["misplaced_events"] == [0, 1]


def test_a_halted_cpu_counts_no_cycles(guest, registers):
    # The TSC's window lies inside MPERF's, so only halting can make it the longer.
    unhalted, elapsed = -registers[MPERF], -registers[TSC]
    guest.check("taskset -c 0 sleep 1")
    elapsed += registers[TSC]
    unhalted += registers[MPERF]
    assert 0 < unhalted < elapsed


def test_a_counter_wraps_at_48_bits_and_says_so(registers):
    registers[GLOBAL] = 0
    registers[FULL_COUNTER + 6] = 2 ** 48 - 1000
    registers[SELECT + 6] = 0x3c | USER | KERNEL | ENABLE
    registers.run(1 << 6)
    assert 0 < registers[COUNTER + 6] < 2 ** 47
    assert registers[STATUS] == 1 << 6


def test_perf_metrics_are_right_only_if_zeroed_with_slots(guest, registers):
    guest.load({0x400: 5, 0x8000: 1, 0x8300: 4}, cpus=[1])
    registers[FIXED_CONTROL] = 3 << 12

    def measure(*zeroed):
        for msr in zeroed:
            registers[msr] = 0
        registers.run(1 << 35 | 1 << 48)
        return registers[METRICS]

    right = 204 << 24 | 51
    assert measure(SLOTS, METRICS) == right
    assert measure() == right
    assert measure(METRICS) & 0xff < 51
    assert measure(SLOTS, METRICS) == right
    assert measure(SLOTS) & 0xff > 51
