# SPDX-License-Identifier: GPL-2.0
"""Times "lines -i" beside "perf c2c report", on generated files of a 192-CPU server."""

import random
import subprocess
import tempfile
from pathlib import Path

from paths import TOOL
from perfdata.readers import newest_perf
from perfdata.writer import MEMORY, SPR, Event, Recording

CPUS, PID = 192, 1000
CODE, HEAP, HOT_LINE = 0x400000, 0x7f0000000000, 0x7f0000000040
HEAP_LINES = 1 << 22
LOAD_HIT, LOAD_HITM, STORE_HIT = 0x10268100142, 0x10668800842, 0x5080144
SIZES = [250_000, 1_000_000, 4_000_000]
ROUND = 20_000


def write(path: Path, samples: int) -> None:
    """One sample in fifty is of a contended line. The others are spread over 256 MiB."""
    choose = random.Random(1)
    recording = Recording([Event("cpu/mem-loads/P", 4, 0x1cd, MEMORY, precise=2)], SPR,
                          [range(CPUS // 2), range(CPUS // 2, CPUS)])
    recording.map(PID, CODE, 1 << 20, "/opt/server", code=True)
    recording.map(PID, HEAP, 64 * HEAP_LINES)
    for cpu in range(CPUS):
        recording.name(PID, "server", PID + cpu)
    for n in range(samples):
        cpu, hot, store = choose.randrange(CPUS), n % 50 == 0, choose.random() < 0.3
        recording.sample(CODE + 4 * choose.randrange(8 if hot else 4096), PID, PID + cpu, cpu,
                         address=HOT_LINE if hot else HEAP + 64 * choose.randrange(HEAP_LINES),
                         source=STORE_HIT if store else LOAD_HITM if hot else LOAD_HIT,
                         weight=200, after=1000)
        if n % ROUND == ROUND - 1:
            recording.end_round()
    recording.save(path)


def measure(*command: str | Path) -> str:
    done = subprocess.run(["/usr/bin/time", "-f", "%U %S %M", *command], capture_output=True,
                          text=True, check=True)
    if hex(HOT_LINE) not in done.stdout:
        raise SystemExit(f"{command[0]} did not find the contended line:\n{done.stdout[:2000]}")
    user, system, kibibytes = map(float, done.stderr.split()[-3:])
    return f"{user + system:.1f} s, {kibibytes / 1024:,.0f} MiB"


def main() -> None:
    print("| Samples | File | `tmactl lines -i` | `perf c2c report` |\n|---|---|---|---|")
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "perf.data"
        for samples in SIZES:
            write(path, samples)
            ours = measure(TOOL, "lines", "-i", path)
            theirs = measure(newest_perf(), "c2c", "report", "--stdio", "--no-source", "-i", path)
            print(f"| {samples:,} | {path.stat().st_size / 2**20:.0f} MiB | {ours} | {theirs} |",
                  flush=True)


if __name__ == "__main__":
    main()
