# SPDX-License-Identifier: GPL-2.0
"""Small files of each kind, for a fuzzer to start from. As a program, it puts them in a folder."""

import sys
from pathlib import Path
from struct import pack

from paths import SHARED

from . import pt, spe
from .writer import MEMORY, RAW, SPR, ZEN4, Event, Recording

CODE, DATA = 0x400000, 0x7f0000000000
SOURCES = [0x83629808042, 0x229080144, 0x29080024, 0x10268100142, 0x10268802842]
LARGEST = 65536


def with_process(recording: Recording) -> None:
    recording.name(5, "server")
    recording.map(5, CODE, 0x1000, "/opt/server", code=True)
    recording.map(5, DATA, 0x1000)
    recording.switch(0, 5, 5)
    recording.lose(3)


def of_samples(cpu_id: str, event: Event, compressed: bool = False) -> Recording:
    recording = Recording([event, Event("cycles")], cpu_id, pmus={"ibs_op": 11})
    with_process(recording)
    for n in range(60):
        raw = pack("<I7Q", 0x9ff, 0, CODE, 1 << 36, n % 8, n | 1 << 17 | n << 20, DATA, 0)
        recording.sample(CODE + n % 3, 5, 5 + n % 2, n % 2, int(n % 7 == 0), DATA + n % 4 * 8,
                         SOURCES[n % len(SOURCES)], 100, raw)
    recording.end_round()
    if compressed:
        recording.compress(999)
    return recording


def of_spe() -> Recording:
    trace = spe.Trace()
    with_process(trace)
    for n in range(60):
        trace.follow(n % 2, spe.operation(CODE, spe.LOAD if n % 3 else spe.STORE, n, 90, DATA,
                                          n % 15, 6 if n % 2 else None))
    trace.flush()
    return trace


PEBS, IBS = Event("mem-loads", 4, 0x1cd, MEMORY), Event("ibs_op//", 11, 0, MEMORY | RAW)
FILES = {"pebs": of_samples(SPR, PEBS).as_file(), "ibs": of_samples(ZEN4, IBS).as_pipe(),
         "zstd": of_samples(SPR, PEBS, compressed=True).as_file(), "spe": of_spe().as_file()}


def main(folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    real = {path.name: path.read_bytes()[:LARGEST] for path in SHARED.glob("perf-data/*/*data*")}
    program = str(pt.build_program(folder.resolve().with_name("traced")))
    traces = {f"pt-{slow:x}": pt.of_requests(program, slow).finish().as_pipe()
              for slow in (pt.SLOW, pt.WAIT)}
    for name, data in {**FILES, **real, **traces}.items():
        (folder / name).write_bytes(data)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
