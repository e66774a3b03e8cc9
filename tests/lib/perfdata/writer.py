# SPDX-License-Identifier: GPL-2.0
"""Writes a perf.data with known samples, by perf's description of its format."""

from __future__ import annotations

from dataclasses import dataclass, field
from pathlib import Path
from struct import pack

import zstandard

IP, TID, TIME, ADDR, READ, CALLCHAIN, ID, CPU, PERIOD, STREAM_ID, RAW = (1 << n for n in range(11))
WEIGHT, DATA_SRC, IDENTIFIER = 1 << 14, 1 << 15, 1 << 16
PLAIN = IDENTIFIER | IP | TID | TIME | CPU | PERIOD
MEMORY = PLAIN | ADDR | WEIGHT | DATA_SRC

USER, EXACT, SWITCH_OUT = 2, 1 << 14, 1 << 13
SECOND = 10**9

SPR, ZEN3, ZEN4 = "GenuineIntel,6,143,8", "AuthenticAMD,25,1,1", "AuthenticAMD,25,17,1"
NEOVERSE_N1 = "0x00000000413fd0c1"


def padded(data: bytes, to: int = 8) -> bytes:
    return data + bytes(-len(data) % to)


def text(string: str) -> bytes:
    data = padded(string.encode() + b"\0", 64)
    return pack("I", len(data)) + data


def record(kind: int, body: bytes = b"", misc: int = 0) -> bytes:
    return pack("IHH", kind, misc, 8 + len(body)) + body


@dataclass
class Event:
    name: str
    type: int = 0
    config: int = 0
    fields: int = PLAIN
    period: int = 1000
    precise: int = 0
    id: int = 0
    flags: int = 0

    def attr(self, size: int) -> bytes:
        flags = self.flags | self.precise << 15 | 1 << 18  # sample_id_all
        return pack("IIQQQQQ", self.type, size, self.config, self.period, self.fields, 0,
                    flags).ljust(size, b"\0")


@dataclass
class Recording:
    """Each of @sockets lists its CPUs, which are a core each, and is a NUMA node."""
    events: list[Event]
    cpu_id: str = SPR
    sockets: list[range] = field(default_factory=lambda: [range(4)])
    pmus: dict[str, int] = field(default_factory=dict)
    attr_size: int = 136
    records: list[bytes] = field(default_factory=list)
    now: int = SECOND

    def __post_init__(self) -> None:
        for number, event in enumerate(self.events, 100):
            event.id = number

    def add(self, kind: int, body: bytes, misc: int = USER, pid: int = 0, tid: int = 0,
            cpu: int = 0) -> None:
        """One of the kernel's records, other than a sample."""
        end = pack("IIQQQ", pid, tid or pid, self.now, cpu, self.events[0].id)
        self.records.append(record(kind, padded(body) + end, misc))

    def name(self, pid: int, name: str, tid: int = 0) -> None:
        self.add(3, pack("II", pid, tid or pid) + name.encode() + b"\0", pid=pid, tid=tid)

    def map(self, pid: int, start: int, size: int, path: str = "//anon",
            code: bool = False, build_id: bytes = b"") -> None:
        self.add(10, pack("IIQQQI20sII", pid, pid, start, size, 0, len(build_id), build_id,
                          5 if code else 3, 2) + path.encode() + b"\0",
                 USER | (not code) << 13 | bool(build_id) << 14, pid)

    def lose(self, count: int) -> None:
        self.add(2, pack("QQ", self.events[0].id, count))

    def switch(self, cpu: int, pid: int, tid: int) -> None:
        """The idle task leaves @cpu to this thread."""
        self.add(15, pack("II", pid, tid), SWITCH_OUT, cpu=cpu)

    def end_round(self) -> None:
        self.records.append(record(68))

    def sample(self, ip: int, pid: int = 1, tid: int = 0, cpu: int = 0, event: int = 0,
               address: int = 0, source: int = 0, weight: int = 0, raw: bytes = bytes(4),
               after: int = 10_000) -> None:
        of = self.events[event]
        self.now += after
        values = {IDENTIFIER: of.id, IP: ip, TID: (tid or pid) << 32 | pid, TIME: self.now,
                  ADDR: address, CPU: cpu, PERIOD: of.period, RAW: 0, WEIGHT: weight,
                  DATA_SRC: source}
        body = b"".join(pack("I", len(raw)) + raw if which == RAW else pack("Q", value)
                        for which, value in values.items() if of.fields & which)
        self.records.append(record(9, body, USER | EXACT))

    def features(self) -> dict[int, bytes]:
        cpus = [(socket, cpu) for socket, own in enumerate(self.sockets) for cpu in own]
        lists = [[f"{own[0]}-{own[-1]}" for own in self.sockets], [str(cpu) for _, cpu in cpus]]
        return {
            3: text("elsewhere"),
            6: text("aarch64" if self.cpu_id.startswith("0x") else "x86_64"),
            7: pack("II", len(cpus), len(cpus)),
            9: text(self.cpu_id),
            12: pack("II", len(self.events), self.attr_size) + b"".join(
                event.attr(self.attr_size) + pack("I", 1) + text(event.name) + pack("Q", event.id)
                for event in self.events),
            13: b"".join(pack("I", len(some)) + b"".join(map(text, some)) for some in lists)
            + b"".join(pack("II", cpu, socket) for socket, cpu in cpus)
            + bytes(4 + 4 * len(cpus)),  # no dies
            14: pack("I", len(self.sockets)) + b"".join(
                pack("<IQQ", node, 0, 0) + text(own) for node, own in enumerate(lists[0])),
            16: pack("I", len(self.pmus) + 1) + b"".join(
                pack("I", number) + text(name) for name, number in {"cpu": 4, **self.pmus}.items()),
        }

    def compress(self, piece: int) -> None:
        """Makes one stream of the records so far, in pieces that end anywhere."""
        packer = zstandard.ZstdCompressor().compressobj()
        data = b"".join(self.records)
        parts = (packer.compress(data[at:at + piece])
                 + packer.flush(zstandard.COMPRESSOBJ_FLUSH_BLOCK)
                 for at in range(0, len(data), piece))
        self.records = [record(83, pack("Q", len(part)) + padded(part)) for part in parts]

    def as_pipe(self) -> bytes:
        attrs = (record(64, event.attr(self.attr_size) + pack("Q", event.id))
                 for event in self.events)
        features = (record(80, pack("Q", number) + padded(body))
                    for number, body in self.features().items())
        return b"".join([b"PERFILE2", pack("Q", 16), *attrs, *features, *self.records])

    def as_file(self) -> bytes:
        header_size, features, data = 104, self.features(), b"".join(self.records)
        ids = b"".join(pack("Q", event.id) for event in self.events)
        attrs = b"".join(event.attr(self.attr_size) + pack("QQ", header_size + 8 * n, 8)
                         for n, event in enumerate(self.events))
        attrs_at = header_size + len(ids)
        data_at = attrs_at + len(attrs)
        at, table = data_at + len(data) + 16 * len(features), b""
        for body in features.values():
            table += pack("QQ", at, len(body))
            at += len(body)
        header = pack("8sQQQQQQ16xQ24x", b"PERFILE2", header_size, self.attr_size + 16, attrs_at,
                      len(attrs), data_at, len(data), sum(1 << number for number in features))
        return b"".join([header, ids, attrs, data, table, *features.values()])

    def save(self, path: Path) -> Path:
        path.write_bytes(self.as_file())
        return path
