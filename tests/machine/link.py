# SPDX-License-Identifier: GPL-2.0
"""The host's end of the protocol in guest/agent.h: jobs in the guest, with their files."""

import contextlib
import dataclasses
import itertools
import os
import select
import socket
import struct
import time
from collections.abc import Callable, Mapping, Sequence

START, INPUT, SIGNAL, READY, STARTED, TAKEN, OUTPUT, ERRORS, EXITED = range(9)
HEADER = struct.Struct("<III")
NUMBER = struct.Struct("<i")
LARGEST_INPUT = 4096


class MachineStopped(Exception):
    pass


@dataclasses.dataclass
class Process:
    job: int
    pid: int = 0
    status: int | None = None
    output: bytearray = dataclasses.field(default_factory=bytearray)
    errors: bytearray = dataclasses.field(default_factory=bytearray)
    feeding: bool = False  # the agent has yet to take the last input


class Link:
    """Single-threaded: messages are only read while somebody waits.

    A machine that takes turns stands still after each of its messages, until `turns` has a byte.
    """

    def __init__(self, connection: socket.socket, turns: socket.socket, takes_turns: bool) -> None:
        self.connection = connection
        self._turns = turns
        self._takes_turns = takes_turns
        self._owed = 0
        self.ready = False
        self._received = bytearray()
        self._processes: dict[int, Process] = {}
        self._jobs = itertools.count(1)

    def start(self, command: Sequence[str], directory: str, environment: Mapping[str, str],
              terminal: os.terminal_size | None = None) -> Process:
        process = Process(next(self._jobs))
        self._processes[process.job] = process
        columns, rows = terminal or (0, 0)
        words = [directory, *(f"{name}={value}" for name, value in environment.items()), "",
                 *command]
        self._send(process, START, struct.pack("<4H", rows, columns, 0, 0) +
                   b"".join(os.fsencode(word) + b"\0" for word in words))
        return process

    def feed(self, process: Process, data: bytes) -> None:
        """At most LARGEST_INPUT bytes, and not while the process is feeding. Nothing means EOF."""
        process.feeding = bool(data)
        self._send(process, INPUT, data)

    def signal(self, process: Process, number: int) -> None:
        self._send(process, SIGNAL, NUMBER.pack(number))

    def let_run(self) -> None:
        """Comes before any waiting for the connection."""
        owed, self._owed = self._owed, 0
        if self._takes_turns and owed:
            # If the machine has stopped, the connection tells.
            with contextlib.suppress(ConnectionError):
                self._turns.sendall(bytes(owed))

    def close(self) -> None:
        self.connection.close()
        self._turns.close()

    def wait(self, condition: Callable[[], object], timeout: float) -> bool:
        deadline = time.monotonic() + timeout
        while not condition():
            left = max(deadline - time.monotonic(), 0)
            if left:
                self.let_run()
            if not select.select([self.connection], [], [], left)[0]:
                return False
            self.receive()
            if not left:
                return bool(condition())
        return True

    def receive(self) -> None:
        try:
            data = self.connection.recv(1 << 20)
        except ConnectionError:
            data = b""
        if not data:
            raise MachineStopped
        self._received += data
        while len(self._received) >= HEADER.size:
            job, kind, size = HEADER.unpack_from(self._received)
            end = HEADER.size + size
            if len(self._received) < end:
                break
            self._dispatch(job, kind, bytes(self._received[HEADER.size:end]))
            del self._received[:end]
            self._owed += 1

    def _dispatch(self, job: int, kind: int, data: bytes) -> None:
        process = self._processes.get(job)
        if process is None:
            self.ready |= kind == READY
        elif kind == STARTED:
            [process.pid] = NUMBER.unpack(data)
        elif kind == TAKEN:
            process.feeding = False
        elif kind == OUTPUT:
            process.output += data
        elif kind == ERRORS:
            process.errors += data
        elif kind == EXITED:
            [process.status] = NUMBER.unpack(data)
            del self._processes[job]

    def _send(self, process: Process, kind: int, data: bytes) -> None:
        try:
            self.connection.sendall(HEADER.pack(process.job, kind, len(data)) + data)
        except ConnectionError as error:
            raise MachineStopped from error
