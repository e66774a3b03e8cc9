# SPDX-License-Identifier: GPL-2.0
"""The protocol's messages. The numbers are written out here so that a change to them fails."""
import dataclasses
import enum
import struct
from collections.abc import Iterable, Iterator, Sequence

REQUEST, ACK, DUMP = 1, 4, 0x300
ERROR, DONE = 2, 3
NESTED = 0x8000
USER_ONLY, KERNEL_ONLY, METRICS = 1, 2, 4

Cmd = enum.IntEnum("Cmd", "GET_STATUS GET_PLAN PROBE START PAUSE RESUME STOP LEASE RELEASE "
                          "GET_COUNTS GET_CPUS RENEW")
A = enum.IntEnum("A", "PAD NOW TSC_KHZ MODULE_VERSION STANDING LEASE PLAN PLAN_ID SLICE_US "
                      "HISTORY_S CPUS EVENTS GRANTED LEASED FLUSH NO_PRODUCTS FROM TO STEP CPU "
                      "HELD_NS SLICES DROPPED ALWAYS METRICS SET CPU_STATE SWAPS SWAP_NS "
                      "SWAP_MAX_NS REPAIRS BY_KEY KEY KEY_ID KEY_NAME REVISION OTHER_LEASE SHARE "
                      "TTL_MS RECALL LENT KEY_BORN KEY_ENDED DIVIDE ESTIMATED SAMPLES OWN_NS")
PlanA = enum.IntEnum("PlanA", "CPUS ALWAYS LANES SETS WEIGHTS SLICE_US CHECK NOTE BY KEYS "
                              "REUSE_KEYS KEPT")
CollectionA = enum.IntEnum("CollectionA", "PAD ID STATE STARTED CHANGED RUNNING_NS PLAN_IDS "
                                          "HISTORY_S MEMORY PID TTL_MS SHARES KEYS_USED "
                                          "KEYS_EVICTED KEYS_REFUSED")
STOPPED, RUNNING, PAUSED = range(3)
BY_CGROUP, BY_PROCESS = 1, 2
RELEASED, COUNTING, OFFLINE, WAITING = range(4)


def attr(kind: int, payload: bytes = b"") -> bytes:
    return struct.pack("<HH", 4 + len(payload), kind) + payload + bytes(-len(payload) % 4)


def u32(kind: int, value: int) -> bytes:
    return attr(kind, struct.pack("<I", value))


def u64(kind: int, value: int) -> bytes:
    return attr(kind, struct.pack("<Q", value))


def mask(kind: int, cpus: Iterable[int]) -> bytes:
    bits = sum(1 << cpu for cpu in cpus)
    return attr(kind, bits.to_bytes((bits.bit_length() + 31) // 32 * 4, "little"))


def message(family: int, cmd: int, payload: bytes, flags: int) -> bytes:
    return struct.pack("<IHHIIBBH", 20 + len(payload), family, REQUEST | flags, 1, 0,
                       cmd, 1, 0) + payload


def attrs(data: bytes) -> Iterator[tuple[int, bytes]]:
    at = 0
    while at < len(data):
        size, kind = struct.unpack_from("<HH", data, at)
        yield kind & ~NESTED, data[at + 4:at + size]
        at += (size + 3) & ~3


def number(data: bytes) -> int:
    return int.from_bytes(data, "little")


def numbers(data: bytes, size: int = 8) -> list[int]:
    return [number(data[at:at + size]) for at in range(0, len(data), size)]


@dataclasses.dataclass(frozen=True)
class Event:
    config: int = 0
    config1: int = 0
    counters: int = 0
    flags: int = 0


def events(kind: int, items: Iterable[Event]) -> bytes:
    return attr(kind, b"".join(struct.pack("<QQII", e.config, e.config1, e.counters, e.flags)
                               for e in items))


@dataclasses.dataclass(frozen=True)
class Plan:
    cpus: Sequence[int]
    always: Sequence[Event] = ()
    lanes: Sequence[Event] = ()
    sets: Sequence[Sequence[Event]] = ()
    weights: Sequence[int] = ()
    slice_us: int = 0
    check: Sequence[Event] = ()
    more: bytes = b""

    def pack(self) -> bytes:
        lists = {PlanA.ALWAYS: self.always, PlanA.LANES: self.lanes, PlanA.CHECK: self.check,
                 PlanA.SETS: [event for row in self.sets for event in row]}
        return attr(A.PLAN | NESTED, b"".join([
            mask(PlanA.CPUS, self.cpus), u32(PlanA.SLICE_US, self.slice_us),
            *(events(kind, items) for kind, items in lists.items() if items),
            attr(PlanA.WEIGHTS, bytes(self.weights)) if self.weights else b"", self.more]))


@dataclasses.dataclass
class SetSums:
    slices: int
    columns: list[int]
    products: list[int]


@dataclasses.dataclass
class Sums:
    """What one CPU or key counted under one plan, in one window."""
    cpu: int
    plan: int
    start: int
    held_ns: int
    slices: int
    dropped: int
    always: list[int]
    metrics: list[int]
    sets: dict[int, SetSums]
    key_id: int
    name: bytes | None
    born: int
    ended: bool


def parse_sums(messages: Iterable[bytes]) -> list[Sums]:
    found = []
    for data in messages:
        got = dict(attrs(data))
        if A.SLICES in got:
            cpu, plan, start, held_ns, slices, dropped = (
                number(got.get(kind, b""))
                for kind in (A.CPU, A.PLAN_ID, A.FROM, A.HELD_NS, A.SLICES, A.DROPPED))
            found.append(Sums(cpu, plan, start, held_ns, slices, dropped, numbers(got[A.ALWAYS]),
                              numbers(got.get(A.METRICS, b"")), {},
                              number(got.get(A.KEY_ID, b"")),
                              got[A.KEY_NAME][:-1] if A.KEY_NAME in got else None,
                              number(got.get(A.KEY_BORN, b"")), A.KEY_ENDED in got))
        for kind, value in attrs(data):
            if kind == A.SET:
                index, columns, slices = struct.unpack_from("<IIQ", value)
                end = 16 + 8 * columns
                found[-1].sets[index] = SetSums(slices, numbers(value[16:end]),
                                                numbers(value[end:], 16))
    return found
