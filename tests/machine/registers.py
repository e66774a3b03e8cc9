# SPDX-License-Identifier: GPL-2.0
"""Reads and writes CPU 1's registers in the guest through /dev/cpu, behind perf's back."""

from collections.abc import Mapping

from .harness import Guest

SELECT, COUNTER, FULL_COUNTER = 0x186, 0xc1, 0x4c1
SLOTS, METRICS, FIXED_CONTROL, STATUS, GLOBAL = 0x30c, 0x329, 0x38d, 0x38e, 0x38f
FIXED_COUNTER = 0x309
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
    def __init__(self, guest: Guest) -> None:
        guest.check("modprobe msr allow_writes=on")
        self.relay = guest.start(["taskset", "-c", "0", "/usr/bin/python3", "-ISc", RELAY])

    def ask(self, *numbers: int) -> int:
        self.relay.send(" ".join(map(str, numbers)) + "\n")
        answer = self.relay.read_line()
        if answer == "fault\n":
            raise Fault
        return int(answer)

    def __getitem__(self, msr: int) -> int:
        return self.ask(msr)

    def __setitem__(self, msr: int, value: int) -> None:
        self.ask(msr, value)

    def count(self, selects: Mapping[int, int]) -> list[int]:
        """Runs {counter: event select} for a moment, and returns the counts."""
        self[GLOBAL] = 0
        for counter, select in selects.items():
            self[COUNTER + counter] = 0
            self[SELECT + counter] = select | ENABLE
        self.run(sum(1 << counter for counter in selects))
        return [self[COUNTER + counter] for counter in selects]

    def run(self, counters: int) -> None:
        self[GLOBAL] = counters
        start = self[APERF]
        while self[APERF] - start < 20_000_000:
            pass
        self[GLOBAL] = 0
