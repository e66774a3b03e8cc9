# SPDX-License-Identifier: GPL-2.0
"""watch_tool.py DELAY COMMAND...: in the guest, times a command and counts its descriptors.

Unless DELAY is 0, the command gets SIGTERM after that many seconds, and the time is from then on.
It has ended once it is reaped and its output is closed.
"""

import json
import os
import select
import signal
import sys
import time

LOOK_SECONDS = 0.05


def descriptors(pid: int, known: int) -> int:
    """Listing them would take longer than the command, and the lowest numbers are used first."""
    step = 1
    while step:
        if os.access(f"/proc/{pid}/fd/{known + step - 1}", os.F_OK, follow_symlinks=False):
            known, step = known + step, 2 * step
        else:
            step //= 2
    return known


def main(delay: float, command: list[str]) -> None:
    reader, writer = os.pipe()
    began, most, output = time.monotonic(), 0, b""
    pid = os.posix_spawnp(command[0], command, os.environ,
                          file_actions=[(os.POSIX_SPAWN_DUP2, writer, 1)])
    os.close(writer)
    while True:
        if select.select([reader], [], [], LOOK_SECONDS)[0]:
            if not (more := os.read(reader, 1 << 20)):
                break
            output += more
        most = descriptors(pid, most)
        if delay and time.monotonic() >= began + delay:
            os.kill(pid, signal.SIGTERM)
            began, delay = time.monotonic(), 0
    status = os.waitpid(pid, 0)[1]
    json.dump({"seconds": time.monotonic() - began, "descriptors": most, "status": status,
               "signalled": not delay, "output": output.decode()}, sys.stdout)


if __name__ == "__main__":
    main(float(sys.argv[1]), sys.argv[2:])
