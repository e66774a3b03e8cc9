# SPDX-License-Identifier: GPL-2.0
"""Malformed requests, made by damaging valid ones where their structure is."""
import dataclasses
import random
import struct
from collections.abc import Iterator

from protocol import sample, wire
from protocol.client import DUMPS
from protocol.wire import A, Cmd, PlanA

NUMBERS = (0, 1, 2, 3, 0xf, 0x3c, 0xc0, 0xff, 0x300, 0x400, 999, 1000, 0x1b00, 0x8000, 0x10000,
           0x7fffffff, 0x80000000, 0xffffffff)


@dataclasses.dataclass
class Node:
    kind: int
    data: bytes = b""
    children: list["Node"] | None = None
    length: int | None = None  # to claim in place of the true one

    def pack(self) -> bytes:
        payload = self.data if self.children is None else pack(self.children)
        whole = wire.attr(self.kind, payload[:0xfff0])
        return whole if self.length is None else struct.pack("<H", self.length) + whole[2:]


def pack(nodes: list[Node]) -> bytes:
    return b"".join(node.pack() for node in nodes)


def parse(data: bytes, top: bool = True) -> list[Node]:
    return [Node(kind | wire.NESTED, children=parse(value, False)) if top and kind == A.PLAN
            else Node(kind, value) for kind, value in wire.attrs(data)]


def valid_requests() -> list[tuple[int, bytes]]:
    plan = sample.plan([1], lanes=[sample.HITM, sample.BRANCHES], weights=[1, 2],
                       sets=[[sample.RFO, sample.MISSES], [sample.L1_HIT, sample.UNUSED]],
                       more=wire.attr(PlanA.NOTE, b"note") + wire.u32(PlanA.KEYS, 8)).pack()
    keyed = sample.plan([0], always=[sample.CYCLES], lanes=[], sets=[],
                        more=wire.u32(PlanA.BY, wire.BY_CGROUP) + wire.u32(PlanA.KEYS, 8)).pack()
    lasting = sample.plan([0, 1], lanes=[sample.BRANCHES], sets=[[sample.MISSES]] * 2,
                          more=wire.u32(PlanA.BY, wire.BY_PROCESS) + wire.u32(PlanA.KEYS, 8)
                          + wire.attr(PlanA.REUSE_KEYS) + wire.attr(PlanA.KEPT)).pack()
    span = wire.u64(A.FROM, 0) + wire.u64(A.TO, 2**63) + wire.u64(A.STEP, 10**9)
    return [
        *[(Cmd.START, plan + wire.u32(A.HISTORY_S, 1)), (Cmd.LEASE, plan)] * 8,
        (Cmd.START, keyed + plan + wire.u32(A.HISTORY_S, 1)), (Cmd.LEASE, wire.Plan([0]).pack()),
        *[(Cmd.LEASE, lasting + wire.attr(A.SHARE) + wire.u32(A.TTL_MS, 100)),
          (Cmd.START, lasting + wire.u32(A.HISTORY_S, 1))] * 2,
        (Cmd.STOP, wire.attr(A.RECALL)),
        *[(Cmd.PROBE, wire.mask(A.CPUS, [1]) + wire.events(A.EVENTS, sample.LANES[:2]))] * 2,
        *[(Cmd.GET_COUNTS, span + wire.mask(A.CPUS, [0, 1]) + wire.attr(A.NO_PRODUCTS))] * 4,
        (Cmd.GET_COUNTS, wire.attr(A.LEASED) + wire.attr(A.FLUSH)),
        (Cmd.GET_COUNTS, wire.attr(A.BY_KEY) + wire.attr(A.FLUSH)),
        (Cmd.GET_PLAN, wire.u32(A.PLAN_ID, 2)),
        *((cmd, b"") for cmd in (Cmd.GET_STATUS, Cmd.GET_CPUS, Cmd.PAUSE, Cmd.RESUME, Cmd.STOP,
                                 Cmd.RELEASE, Cmd.RENEW)),
    ]


def damage_data(rng: random.Random, data: bytes) -> bytes:
    changed = bytearray(data or bytes(4))
    at = rng.randrange(len(changed))
    match rng.randrange(6):
        case 0 | 1:
            changed[at] ^= 1 << rng.randrange(8)
        case 2:
            changed[at & ~3:(at & ~3) + 4] = struct.pack("<I", rng.choice(NUMBERS))
        case 3:
            del changed[rng.choice((at, at // 24 * 24)):]
        case 4:
            changed *= rng.choice((2, 3, 5, 128))
        case _:
            changed[at:] = rng.randbytes(len(changed) - at)
    return bytes(changed)


def damage(rng: random.Random, nodes: list[Node]) -> None:
    if not nodes:
        nodes.append(Node(rng.randrange(40), rng.randbytes(rng.choice((0, 1, 4, 8, 24)))))
        return
    node = rng.choice(nodes)
    if node.children is not None and rng.random() < 0.9:
        damage(rng, node.children)
        return
    match rng.randrange(10):
        case 0:
            nodes.remove(node)
        case 1:
            nodes.extend([node] * rng.choice((1, 17)))
        case 2:
            node.kind = rng.randrange(12) | rng.choice((0, 0, wire.NESTED))
        case 3:
            node.length = rng.choice((0, 3, 4, 5, 28, 0xffff))
        case _:
            node.data, node.children = damage_data(rng, node.pack()[4:4 + len(node.data)]), None


def requests(family: int, seed: int, count: int) -> Iterator[bytes]:
    """`count` damaged requests, and now and then a sound one so that the state keeps changing."""
    rng, valid = random.Random(seed), valid_requests()
    for number in range(count):
        if number % 20 == 0:
            yield wire.message(family, rng.choice((Cmd.STOP, Cmd.RELEASE, Cmd.STOP, Cmd.PAUSE,
                                                   Cmd.RESUME)), b"", wire.ACK)
        cmd, payload = rng.choice(valid)
        nodes = parse(payload)
        for _ in range(rng.choice((1, 1, 2, 4))):
            damage(rng, nodes)
        if rng.random() < 0.02:
            cmd = rng.randrange(len(Cmd) + 3)
        dump = (cmd in DUMPS) != (rng.random() < 0.01)
        yield wire.message(family, cmd, pack(nodes)[:100000], wire.DUMP if dump else wire.ACK)
