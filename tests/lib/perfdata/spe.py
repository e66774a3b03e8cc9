# SPDX-License-Identifier: GPL-2.0
"""Generates traces of Arm's Statistical Profiling Extension, inside a perf.data."""

from __future__ import annotations

from struct import pack

from .writer import MEMORY, NEOVERSE_N1, Event, Recording, padded, record

PMU = 8
PERIOD = 65536
NS_A_TICK = 40

# An operation packet's header and payload.
OTHER, LOAD, STORE, ATOMIC, BRANCH = b"\x48\0", b"\x49\0", b"\x49\1", b"\x49\6", b"\x4a\1"
RETIRED, L1_ACCESS, L1_REFILL, MISPREDICTED = 1 << 1, 1 << 2, 1 << 3, 1 << 7
# Neoverse's data sources.
L1, L2, PEER_CORE, OWN_CLUSTER, SYSTEM_CACHE, PEER_CLUSTER, OTHER_SOCKET, DRAM = 0, *range(8, 15)


def operation(ip: int, kind: bytes, events: int = 0, latency: int = 1, address: int = 0,
              source: int | None = None, context: int | None = None) -> bytes:
    """A record's packets, but for the one that ends it."""
    level = 1 << 61 if ip >> 63 else 0
    return b"".join([
        pack("<BQ", 0xb0, ip & (1 << 56) - 1 | level | 1 << 63),
        b"" if context is None else pack("<BI", 0x64, context),
        kind, pack("<BI", 0x62, RETIRED | events), pack("<BHBH", 0x99, 1, 0x98, latency),
        pack("<BQ", 0xb2, address) if address else b"",
        b"" if source is None else pack("BB", 0x43, source)])


class Trace(Recording):
    def __init__(self, cpu_id: str = NEOVERSE_N1, sockets: list[range] | None = None) -> None:
        super().__init__([Event("arm_spe_0/ts_enable=1/", PMU, 1, MEMORY, PERIOD)], cpu_id,
                         sockets or [range(4)], {"arm_spe_0": PMU})
        self.pending: dict[int, bytes] = {}
        self.offset = 0
        self.records += [record(79, pack("QQQ", 10, NS_A_TICK << 10, 0)),
                         record(70, pack("IIQQ", 4, 0, PMU, 1))]

    def follow(self, cpu: int, packets: bytes, after: int = 10_000) -> None:
        self.now += after
        self.write(cpu, padded(packets + pack("<BQ", 0x71, self.now // NS_A_TICK), 64))

    def write(self, cpu: int, data: bytes) -> None:
        self.pending[cpu] = self.pending.get(cpu, b"") + data

    def flush(self) -> None:
        """As in perf's files, each CPU's trace comes long after the records of the same time."""
        for cpu, data in self.pending.items():
            data = padded(data)
            self.records.append(
                record(71, pack("QQQIiI4x", len(data), self.offset, 0, cpu, -1, cpu)) + data)
            self.offset += len(data)
        self.pending = {}
        self.end_round()
