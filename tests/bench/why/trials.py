# SPDX-License-Identifier: GPL-2.0
"""Runs why over loads on one kind of machine, and keeps each run in a file."""

import dataclasses
import hashlib
import json
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

from machine.harness import Guest, Job
from machine.image import HERE, ROOT, SYSTEM_PATH, paths
from machine.link import MachineStopped
from machine.spec import TSC_KHZ, Spec

from . import loads
from .loads import Load

Record = dict[str, Any]

RESULTS = ROOT / "build/bench/why"
TIMEOUT = 3600
# In memory, so that a build on the host changes nothing in a boot.
TOOL = "/run/tmactl"
MAKE_WAY = "build/bench/make-way"
# Of the host's time, in which a request's own instructions must be a small part.
DISK_LATENCY_MS = 100
# Idle time costs nothing to emulate.
WAITING_SECONDS = 2
DEFAULT_SECONDS = 5
INSTRUCTIONS_PER_SECOND = 1e9  # on counted time, of all CPUs together
PROGRAMS = (loads.PROGRAM, loads.REAL, loads.CONTEND, loads.STORM, loads.WAITING, MAKE_WAY)
# A file that comes from the host while all CPUs are busy costs seconds of emulation.
WARM_UP = (f"cat {' '.join(PROGRAMS)} >/dev/null; nice sleep 0; pmu-load --stats;"
           f" {TOOL} why --for 1ms; {TOOL} why --for 0.1 -- {loads.CONTEND} atomic 2 0.1")


class LoadError(Exception):
    pass


class Trials:
    """Boots when it is first needed, and again for other kernel arguments or after an error."""

    def __init__(self, cpu: str, cpus: int, seconds: float, tool: Path) -> None:
        self.cpus = cpus
        self.seconds = seconds
        self.tool = tool
        dies = 2 if cpu == "zen4" else 1
        self.spec = Spec(cpu, f"{cpus},sockets={1 if cpus <= 4 else 2},dies={dies}",
                         kernel="6.12" if cpu == "gnr" else "6.1", memory=2048 + 64 * cpus,
                         coherence=True, counted_time=True, disk_latency=DISK_LATENCY_MS)
        self.name = f"{cpu}-{cpus}"
        self._guest: Guest | None = None
        [servers] = paths(Path(__file__).with_name("servers"))
        self._path = f"{servers}/bin:{SYSTEM_PATH}"
        # The emulator's directories are named by their contents.
        emulator = str(paths(HERE / "build")).encode()
        files = [file.read_bytes() for file in (tool, *(ROOT / name for name in PROGRAMS))]
        self._digest = hashlib.sha256(b"".join([emulator, *files])).hexdigest()

    def close(self) -> None:
        if self._guest:
            self._guest.server.stop()
        self._guest = None

    def investigate(self, load: Load) -> Record:
        """Has 'why', the tool's JSON, or else 'error'."""
        name = f"held-out/{load.name}" if load.held_out else load.name
        return self._kept(name, [load.command, load.settle, load.append, self.seconds],
                          lambda: self._investigate(load))

    def cost(self) -> Record:
        """Has 'share', from 0 to 1, or else 'error'."""
        return self._kept("cost", [DEFAULT_SECONDS], self._cost)

    def _kept(self, name: str, settings: list[object], run: Callable[[], Record]) -> Record:
        """A run stands until the tool, the emulator or the load changes. An error never does."""
        file = RESULTS / self.name / f"{name}.json"
        inputs = [self._digest, *settings]
        record: Record = json.loads(file.read_text()) if file.exists() else {}
        if record.get("inputs") == inputs and "error" not in record:
            return record
        began = time.monotonic()
        try:
            record = run()
        except (LoadError, AssertionError, TimeoutError, MachineStopped, ValueError) as error:
            record = {"error": str(error)}
            self.close()
        record.update(inputs=inputs, host_seconds=round(time.monotonic() - began))
        file.parent.mkdir(parents=True, exist_ok=True)
        file.with_suffix(".new").write_text(json.dumps(record, indent=1) + "\n")
        file.with_suffix(".new").replace(file)
        print(f"bench: {self.name}, {name}: {record['host_seconds']} s", file=sys.stderr)
        return record

    def _boot(self, append: str) -> Guest:
        if self._guest and self._guest.spec.append == append:
            return self._guest
        self.close()
        self._guest = Guest(dataclasses.replace(self.spec, append=append))
        self._guest.check(["cp", self.tool, TOOL])
        self._guest.check(WARM_UP, timeout=TIMEOUT)
        return self._guest

    def _start(self, guest: Guest, command: str, settle: int) -> Job:
        """The load is nice, so that why does not have to queue behind it."""
        job = guest.start(f"PATH=$PATH:{self._path} exec nice -n 19 {command}")
        job.wait_for("running\n", TIMEOUT)
        guest.check(["sleep", str(settle * self.cpus / INSTRUCTIONS_PER_SECOND)], timeout=TIMEOUT)
        return job

    def _finish(self, guest: Guest, job: Job) -> None:
        if not job.running():
            raise LoadError(f"the load ended early: {job}")
        job.stop()
        guest.reset()
        if trouble := guest.trouble():
            raise LoadError(f"the guest's kernel warned: {trouble}")

    def _investigate(self, load: Load) -> Record:
        guest = self._boot(load.append)
        job = self._start(guest, load.command, load.settle)
        seconds = max(self.seconds, WAITING_SECONDS * load.waits / (4 if load.computes else 1))
        why, totals = totals_during(
            guest, f"{MAKE_WAY} {job.pid} {TOOL} why --format json --for {seconds}")
        self._finish(guest, job)
        busy = sorted(totals["cycles"])[self.cpus // 2] / (1000 * TSC_KHZ)
        if not load.waits and busy < self.seconds / 4:
            raise LoadError(f"the load stalled: half of the CPUs ran for {busy:.3f} s at most")
        return {"why": json.loads(why), "totals": totals}

    def _cost(self) -> Record:
        """The load runs in user mode, so all that why adds to its CPUs is in the kernel's share."""
        guest = self._boot("")
        watched = f"1-{self.cpus - 1}"
        job = self._start(guest, f"taskset -c {watched} {loads.CONTEND} atomic {self.cpus - 1}"
                                 f" {loads.FOR_EVER}", 0)
        _, alone = totals_during(guest, "taskset -c 0 sleep 1")
        why, totals = totals_during(guest, f"taskset -c 0 {TOOL} why --format json -C {watched}")
        self._finish(guest, job)
        # Starting and printing would dilute the cost, so all of it is charged to the plan's time.
        elapsed = totals["cycles"][1] / (1000 * TSC_KHZ)
        share = (kernel_share(totals) - kernel_share(alone)) * max(elapsed / DEFAULT_SECONDS, 1)
        return {"share": share, "why": json.loads(why), "totals": totals, "unwatched": alone}


def totals_during(guest: Guest, command: str) -> tuple[str, dict[str, list[int]]]:
    """A command's output, and the machine's totals over its life."""
    *lines, totals = guest.check(f"pmu-load --reset && {command} && pmu-load --stats",
                                 timeout=TIMEOUT).splitlines()
    return "\n".join(lines), json.loads(totals)


def kernel_share(totals: dict[str, list[int]]) -> float:
    """Of the instructions of all CPUs but the first."""
    kernel, user = (sum(totals[f"{mode}_instructions"][1:]) for mode in ("kernel", "user"))
    return kernel / (kernel + user)
