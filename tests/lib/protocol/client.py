# SPDX-License-Identifier: GPL-2.0
"""A netlink socket in the guest, held by the relay and driven from the host."""
import struct
from collections.abc import Iterable, Sequence

from machine.harness import Guest

from . import wire
from .wire import A, Cmd, CollectionA, Event, Plan, Sums

CONTROLLER, GET_FAMILY, FAMILY_ID, FAMILY_NAME = 0x10, 3, 1, 2
ON_CPU_0 = ["taskset", "-c", "0"]
DUMPS = (Cmd.GET_COUNTS, Cmd.GET_CPUS)


class Refusal(Exception):
    def __init__(self, errno: int, sentence: str) -> None:
        super().__init__(errno, sentence)
        self.errno = errno
        self.sentence = sentence


def replies(data: bytes) -> list[bytes]:
    """The attributes of each message before the last, which is the ack or the end of a dump."""
    found: list[bytes] = []
    at = 0
    while at < len(data):
        size, kind = struct.unpack_from("<IH", data, at)
        body = data[at + 16:at + size]
        if kind in (wire.ERROR, wire.DONE):
            [error] = struct.unpack_from("<i", body)
            extended = dict(wire.attrs(body[20 if kind == wire.ERROR else 4:]))
            if error:
                raise Refusal(-error, extended.get(1, b"").rstrip(b"\0").decode())
            return found
        found.append(body[4:])
        at += (size + 3) & ~3
    raise EOFError("the kernel's answer has no end")


class Client:
    def __init__(self, guest: Guest, wrapper: Sequence[str] = (), family: int = 0) -> None:
        self.guest = guest
        self.job = guest.start([*wrapper, "build/relay"])
        self.family = family
        if not family:
            self.find_family()

    def find_family(self) -> None:
        ask = wire.message(CONTROLLER, GET_FAMILY, wire.attr(FAMILY_NAME, b"tma\0"), wire.ACK)
        [reply] = replies(bytes.fromhex(self.tell(f"x {ask.hex()}")))
        self.family = wire.number(dict(wire.attrs(reply))[FAMILY_ID])

    def tell(self, line: str) -> str:
        self.job.send(line + "\n")
        return self.job.read_line().strip()

    def pack(self, cmd: int, *parts: bytes | Plan) -> str:
        payload = b"".join(part.pack() if isinstance(part, Plan) else part for part in parts)
        return wire.message(self.family, cmd, payload,
                            wire.DUMP if cmd in DUMPS else wire.ACK).hex()

    def call(self, cmd: int, *parts: bytes | Plan) -> list[bytes]:
        return replies(bytes.fromhex(self.tell(f"x {self.pack(cmd, *parts)}")))

    def refusal(self, cmd: int, *parts: bytes | Plan) -> Refusal:
        try:
            self.call(cmd, *parts)
        except Refusal as refusal:
            return refusal
        raise AssertionError("the request was accepted")

    def status(self) -> dict[int, bytes]:
        return dict(wire.attrs(self.call(Cmd.GET_STATUS)[0]))

    def now(self) -> int:
        return wire.number(self.status()[A.NOW])

    def collection(self, which: int = A.STANDING) -> dict[int, int]:
        """Empty if there is none. Of the plan ids, only the first."""
        return {kind: wire.number(value[:4] if kind == CollectionA.PLAN_IDS else value)
                for kind, value in wire.attrs(self.status().get(which, b""))}

    def cpus(self) -> dict[int, dict[int, int]]:
        records = [{kind: wire.number(value) for kind, value in wire.attrs(data)}
                   for data in self.call(Cmd.GET_CPUS)]
        return {record[A.CPU]: record for record in records}

    def sums(self, *parts: bytes) -> list[Sums]:
        return wire.parse_sums(self.call(Cmd.GET_COUNTS, *parts))

    def sums_after(self, slices: int, cpu: int, *parts: bytes) -> Sums:
        """The CPU's running sums, once it has had that many more slices."""
        def get() -> Sums:
            return self.sums(wire.mask(A.CPUS, [cpu]), *parts)[0]
        enough = get().slices + slices
        self.guest.eventually(lambda: get().slices >= enough)
        return get()

    def probe(self, cpus: Iterable[int], events: Iterable[Event]) -> list[int]:
        [reply] = self.call(Cmd.PROBE, wire.mask(A.CPUS, cpus), wire.events(A.EVENTS, events))
        return wire.numbers(dict(wire.attrs(reply))[A.GRANTED], 2)
