# SPDX-License-Identifier: GPL-2.0
"""Writes and takes apart recordings by their specification, sharing nothing with the tool."""

import dataclasses
import json
import struct
import zlib
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import zstandard

HEADER = struct.Struct("<II4sHHIIqq")
HEADER_SIZE = HEADER.size + 4
DESCRIPTION, INTERVAL, END, REPEAT, SUMMARY = 1, 2, 3, 4, 5
PART, SET, SOURCE, NOTE, RUN, RUSAGE, JOINED, SPREADS = 1, 2, 3, 4, 5, 6, 7, 8
OPERATIONS = 10
TRAFFIC = 11
SECOND = 10**9
HZ = 2 * 10**9

# Sapphire Rapids' cycles, instructions, reference cycles, slots and level 1, then a correction.
EVENTS = [0x3c, 0xc0, 0x300, 0x400, 0x8200, 0x8100, 0x8300, 0x8000, 0x10ad]
LEVEL_1 = ["tma_frontend_bound", "tma_bad_speculation", "tma_backend_bound", "tma_retiring"]
Shares = Sequence[float]  # of LEVEL_1, in percent


@dataclasses.dataclass(frozen=True)
class Block:
    offset: int
    end: int
    kind: int
    start: int
    stop: int
    body: bytes


def number(value: int) -> bytes:
    return bytes([value]) if value < 0x80 else bytes([value & 0x7f | 0x80]) + number(value >> 7)


def numbers(*values: float) -> bytes:
    return b"".join(number(round(value)) for value in values)


def sized(data: bytes) -> bytes:
    return number(len(data)) + data


def section(tag: int, data: bytes) -> bytes:
    return number(tag) + sized(data)


def pack(body: bytes) -> bytes:
    return zstandard.ZstdCompressor(write_checksum=True).compress(body)


def frame(kind: int, key: int, start: int, stop: int, packed: bytes, version: int = 1) -> bytes:
    header = HEADER.pack(0x184d2a54, 36, b"TMAR", version, kind, key, len(packed), start, stop)
    return header + struct.pack("<I", zlib.crc32(header)) + packed


def blocks(data: bytes) -> Iterator[Block]:
    """Of a file without damage."""
    offset = 0
    while offset < len(data):
        magic, rest, tag, version, kind, _, size, start, stop = HEADER.unpack_from(data, offset)
        assert (magic, rest, tag, version) == (0x184d2a54, 36, b"TMAR", 1)
        checksum, = struct.unpack_from("<I", data, offset + HEADER.size)
        assert checksum == zlib.crc32(data[offset:offset + HEADER.size])
        end = offset + HEADER_SIZE + size
        packed = data[offset + HEADER_SIZE:end]
        yield Block(offset, end, kind, start, stop, zstandard.decompress(packed) if size else b"")
        offset = end


def part(cpus: int = 2, **members: Any) -> dict[str, Any]:
    """Each CPU is a core, and there are two sockets."""
    return {"model": "SPR", "formulas": "Intel TMA 5.2", "smt": False, "per_task": False,
            "mode": "all", "tsc_hz": HZ, "cpus": [[2 * cpu // cpus, cpu] for cpu in range(cpus)],
            "events": [{"name": "", "config": hex(config), "config1": "0x0", "mode": "all",
                        "planned": True} for config in EVENTS], **members}


def source(who: int | bytes | None, shares: Shares, cycles: float = HZ, ipc: float = 1.0,
           seconds: float = 1.0, more: bytes = b"") -> bytes:
    """A CPU, a cgroup or process, or a command, on which all of EVENTS were always counted."""
    cpu, name = (who + 1, b"") if isinstance(who, int) else (0, who or b"")
    slots = 6 * cycles
    tally = numbers(0, 40, cycles, cycles, ipc * cycles, cycles, slots,
                    *(slots * share / 100 for share in shares), 0)
    return section(SOURCE, number(cpu) + sized(name) + numbers(seconds * SECOND, cycles, 0, 1)
                   + tally + more)


def body(sources: bytes, seconds: float = 1.0) -> bytes:
    return (section(PART, numbers(seconds * SECOND))
            + section(SET, numbers(len(EVENTS), *range(1, len(EVENTS) + 1))) + sources)


class Recording:
    """Times are in seconds since the epoch."""

    def __init__(self, parts: Sequence[Mapping[str, Any]] = (), **members: Any) -> None:
        self.data = bytearray()
        self.describe(parts, **members)

    def describe(self, parts: Sequence[Mapping[str, Any]] = (), **members: Any) -> "Recording":
        text = json.dumps({"host": "db7", "utc_offset": "+00:00", "parts": parts or [part()],
                           **members}).encode()
        self.key = zlib.crc32(text)
        self.data += frame(DESCRIPTION, self.key, 0, 0, pack(text))
        return self

    def interval(self, start: float, content: bytes, seconds: float = 1.0) -> "Recording":
        return self.intervals(start, 1, content, seconds)

    def intervals(self, start: float, count: int, content: bytes,
                  seconds: float = 1.0) -> "Recording":
        packed, length = pack(content), round(seconds * SECOND)
        for at in range(count):
            begin = round(start * 1000) * 10**6 + at * length
            self.data += frame(INTERVAL, self.key, begin, begin + length, packed)
        return self

    def steady(self, start: float, count: int, shares: Shares, cpus: int = 2) -> "Recording":
        return self.intervals(start, count, body(b"".join(source(cpu, shares)
                                                          for cpu in range(cpus))))

    def run(self, seconds: float, shares: Shares, ipc: float = 1.0, status: int = 0) -> "Recording":
        head = section(RUN, numbers(seconds * SECOND, seconds * SECOND, 0, status))
        counts = body(source(None, shares, seconds * HZ, ipc, seconds), seconds)
        return self.interval(1.7e9 + len(self.data), head + counts, seconds)
