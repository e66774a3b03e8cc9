# SPDX-License-Identifier: GPL-2.0
"""The PMU model is strict: programmed wrongly, it faults or miscounts, as Intel's manual says."""

import pytest

pytestmark = pytest.mark.machine(module=False, append="nmi_watchdog=0 msr.allow_writes=on")

SELECT, COUNTER, FULL_COUNTER = 0x186, 0xc1, 0x4c1
SLOTS, METRICS, FIXED_CONTROL, STATUS, GLOBAL = 0x30c, 0x329, 0x38d, 0x38e, 0x38f
TSC, MPERF, APERF = 0x10, 0xe7, 0xe8
USER, KERNEL, ENABLE = 1 << 16, 1 << 17, 1 << 22

# For each line "MSR" or "MSR VALUE", reads or writes that register of CPU 1.
RELAY = """
import os, sys
msrs = os.open("/dev/cpu/1/msr", os.O_RDWR)
for line in sys.stdin:
    msr, *value = map(int, line.split())
    try:
        if value:
            os.pwrite(msrs, value[0].to_bytes(8, "little"), msr)
        print(0 if value else int.from_bytes(os.pread(msrs, 8, msr), "little"), flush=True)
    except OSError:
        print("fault", flush=True)
"""


class Fault(Exception):
    pass


class Registers:
    def __init__(self, guest):
        guest.check("modprobe msr")
        self.relay = guest.start(["taskset", "-c", "0", "/usr/bin/python3", "-ISc", RELAY])

    def ask(self, *numbers):
        self.relay.send(" ".join(map(str, numbers)) + "\n")
        answer = self.relay.read_line()
        if answer == "fault\n":
            raise Fault
        return int(answer)

    def __getitem__(self, msr):
        return self.ask(msr)

    def __setitem__(self, msr, value):
        self.ask(msr, value)

    def count(self, selects):
        """Runs {counter: event select} for a moment, and returns the counts."""
        self[GLOBAL] = 0
        for counter, select in selects.items():
            self[COUNTER + counter] = 0
            self[SELECT + counter] = select | ENABLE
        self.run(sum(1 << counter for counter in selects))
        return [self[COUNTER + counter] for counter in selects]

    def run(self, counters):
        self[GLOBAL] = counters
        start = self[APERF]
        while self[APERF] - start < 20_000_000:
            pass
        self[GLOBAL] = 0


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
