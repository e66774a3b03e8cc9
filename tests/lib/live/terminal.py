# SPDX-License-Identifier: GPL-2.0
"""A program in a tmux window of its own, on the host or in the machine."""

import re
import time
from collections.abc import Callable, Sequence

PATIENCE = 300.0  # only there to end a hang
ENDED = "ended with status"


class Terminal:
    """`run` runs a command, and returns its output."""

    def __init__(self, run: Callable[[Sequence[str]], str], socket: str, command: str) -> None:
        self._run, self._socket = run, socket
        self.tmux("new-session", "-d", "-x", "80", "-y", "24",
                  f"{command}; echo {ENDED} $?; exec cat")

    def tmux(self, *words: str) -> str:
        return self._run(["env", "SHELL=/bin/sh", "tmux", "-f", "/dev/null", "-S", self._socket,
                          *words])

    def press(self, *keys: str) -> None:
        self.tmux("send-keys", *keys)

    def shows(self, *patterns: str) -> str:
        """Waits until the screen has all of them, and returns it."""
        deadline = time.monotonic() + PATIENCE
        while True:
            screen = self.tmux("capture-pane", "-p")
            if all(re.search(pattern, screen, re.MULTILINE) for pattern in patterns):
                return screen
            assert ENDED not in screen and time.monotonic() < deadline, f"{patterns}:\n{screen}"
            self._run(["sleep", "0.2"])

    def close(self) -> None:
        self.tmux("kill-server")
