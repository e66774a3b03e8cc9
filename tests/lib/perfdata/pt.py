# SPDX-License-Identifier: GPL-2.0
"""Generates Intel PT with known calls and times, inside a perf.data. A tick is a nanosecond."""

from __future__ import annotations

import subprocess
from pathlib import Path
from struct import pack

from .writer import ADDR, PLAIN, SWITCH_OUT, Event, Recording, padded, record

PMU, PID = 8, 5
TSC_BIT, WHOLE_RETURNS, CYCLES_BIT = 1 << 10, 1 << 11, 1 << 1
PREEMPT = 1 << 14
USER_WITH_SWITCHES = 1 << 5 | 1 << 26

# Every branch is indirect, so that each has a packet and a time. Each function has 4 KiB.
BASE = 0x400000
MAIN, SERVE, QUICK, SLOW, WAIT, SPIN = range(BASE + 0x1000, BASE + 0x7000, 0x1000)
CODE = {"main": "call *%rax; jmp main", "serve": "call *%rax; ret", "quick": "ret",
        "slow": ".fill 1000, 1, 0x90; ret", "wait": "syscall; ret", "spin": "jmp spin"}
BUILD_ID = bytes(range(20))
AFTER = 2  # the length of such a call, and of a system call


def build_program(path: Path) -> Path:
    source = "".join(f".balign 4096; .globl {name}; .type {name}, @function\n"
                     f"{name}: {code}; .size {name}, . - {name}\n" for name, code in CODE.items())
    subprocess.run(["gcc", "-nostdlib", "-static", "-o", path, "-x", "assembler", "-",
                    f"-Wl,-e,main,-z,noexecstack,--build-id=0x{BUILD_ID.hex()}"],
                   input=source, text=True, check=True)
    return path


class Trace(Recording):
    """Of one thread, which begins in main() on CPU 0."""

    def __init__(self, program: str, config: int = TSC_BIT | WHOLE_RETURNS) -> None:
        event = Event("intel_pt//u", PMU, config, PLAIN | ADDR, flags=USER_WITH_SWITCHES)
        super().__init__([event], pmus={"intel_pt": PMU})
        self.cpu = 0
        self.pending: dict[int, bytes] = {}
        info = [PMU, 0, 1, 0, 1, TSC_BIT, WHOLE_RETURNS, 2, 0, 1, 0, 0, 0, 0, CYCLES_BIT, 20, 0]
        self.records.append(record(70, pack(f"II{len(info)}Q", 1, 0, *info)))
        self.name(PID, "server")
        self.map(PID, BASE, 0x7000, program, code=True, build_id=BUILD_ID)
        self.add(12, pack("II", PID, PID), pid=PID)
        self.resume(0, MAIN, 0)

    def write(self, packets: bytes, after: int) -> None:
        self.now += after
        self.pending[self.cpu] = (self.pending.get(self.cpu, b"") + b"\x19"
                                  + self.now.to_bytes(7, "little") + packets)

    def resume(self, cpu: int, ip: int, after: int) -> None:
        """Switches the thread in, and writes a PSB and a TIP.PGE."""
        self.cpu = cpu
        self.now += after
        self.add(14, b"", 0, PID, cpu=cpu)
        self.pending[cpu] = self.pending.get(cpu, b"") + b"\x02\x82" * 8
        self.write(b"\x02\x23\x99\x01\x71" + ip.to_bytes(6, "little"), 0)

    def branch(self, to: int, after: int) -> None:
        self.write(b"\x6d" + to.to_bytes(6, "little"), after)

    def serve(self, function: int, ns: int, preempted: bool = False) -> None:
        """main() calls serve(), which takes 1 us before and after @function. WAIT changes CPU."""
        self.branch(SERVE, 5000)
        self.branch(function, 1000)
        if function == WAIT:
            self.write(b"\x01", 0)
            self.add(14, b"", SWITCH_OUT | PREEMPT * preempted, PID, cpu=self.cpu)
            self.resume(1 - self.cpu, WAIT + AFTER, ns)
        self.branch(SERVE + AFTER, 0 if function == WAIT else ns)
        self.branch(MAIN + AFTER, 1000)

    def overflow(self) -> None:
        """Within a call, which has ended when the trace goes on."""
        self.branch(SERVE, 5000)
        self.branch(QUICK, 1000)
        self.write(b"\x02\xf3", 1000)
        self.write(b"\x7d" + MAIN.to_bytes(6, "little"), 50_000)

    def finish(self) -> Trace:
        for cpu, data in self.pending.items():
            data = padded(data)
            self.records.append(
                record(71, pack("QQQIiI4x", len(data), 0, self.now, cpu, -1, cpu)) + data)
        self.end_round()
        return self


def of_requests(program: str, slow: int = SLOW, preempted: bool = False) -> Trace:
    """Of 100 calls, 95 take 10 us. The others take 102, 202 and so on up to 502 us."""
    trace = Trace(program)
    for n in range(1, 101):
        trace.serve(*((QUICK, 8000) if n % 20 else (slow, 5000 * n)), preempted)
    return trace
