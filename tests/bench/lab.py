# SPDX-License-Identifier: GPL-2.0
"""Runs either tool, or neither, over the same loads in one machine, and remembers the runs."""

import dataclasses
import functools
import itertools
import json
import re
import shlex
import statistics
import sys
import time
from collections.abc import Callable, Sequence
from typing import Any, Literal

from machine.harness import SCRATCH, Guest
from machine.image import ROOT
from machine.spec import Spec

from . import loads, output
from .loads import CONTENTION, STEADY, Load
from .run import Reading, Run

TIMEOUT = 3600
PERF_DEFAULT_MS = 4
PERF_SLOW_MS = 125
STAGE = "/run/stage"
FOLLOW = f"taskset -c 0 {STAGE}/tmactl report --every 1s --per cpu --format json"
ROTATION_FILE = "/sys/devices/cpu/perf_event_mux_interval_ms"
MEMORY_FIELDS = ("AnonPages", "SUnreclaim", "VmallocUsed", "Percpu", "PageTables")


@dataclasses.dataclass(frozen=True)
class Scene:
    """What the machine does meanwhile. Both tools start on CPU 0."""

    loads: tuple[Load | None, ...]  # by CPU
    windows: int
    seconds: int = 1  # of each
    cgroups: int = 0  # with a steady load in each, on the last CPU


@dataclasses.dataclass(frozen=True)
class Tmactl:
    options: tuple[str, ...] = ()
    reports: Literal["each a process", "one process", "none"] = "each a process"


@dataclasses.dataclass(frozen=True)
class Perf:
    rotation_ms: int = PERF_DEFAULT_MS
    like: tuple[str, ...] = ()  # counts the nodes that `tmactl start` does with these options


Tool = Tmactl | Perf


class Lab:
    """Boots when it is first needed."""

    def __init__(self, spec: Spec) -> None:
        self.spec = spec
        self.chip = loads.CHIPS[spec.cpu]
        self._guest: Guest | None = None
        self._runs: dict[tuple[Tool | None, Scene], Run] = {}
        self._nodes: dict[tuple[str, ...], list[str]] = {}

    @property
    def guest(self) -> Guest:
        if not self._guest:
            self._guest = Guest(self.spec)
        return self._guest

    def close(self) -> None:
        """A machine on counted time keeps a host CPU busy for as long as it lives."""
        if self._guest:
            self._guest.server.stop()
        self._guest = None

    def run(self, tool: Tool | None, scene: Scene) -> Run:
        if (tool, scene) not in self._runs:
            began = time.monotonic()
            self._runs[tool, scene] = self._measure(tool, scene)
            print(f"bench: {self.spec.cpu}, {tool or 'no tool'}, {scene.windows} windows: "
                  f"{time.monotonic() - began:.0f} s", file=sys.stderr)
        return self._runs[tool, scene]

    def shared_nodes(self, options: tuple[str, ...] = ()) -> list[str]:
        """Those of tmactl's plan that perf knows. tmactl still counts the rest."""
        if options not in self._nodes:
            level = self.plan(options)["level"]
            ours = output.nodes_to_level(self._sh("tmactl report --all --format csv"), level)
            known = set(re.findall(r"tma_\w+", self._sh("perf list metric")))
            self._nodes[options] = [node for node in (*ours, *CONTENTION) if node in known]
        return self._nodes[options]

    @functools.cached_property
    def perf_round_ms(self) -> float:
        """perf moves its list of groups on by one at each rotation."""
        log = self._sh(f"perf stat -vv -C 0 -M {','.join(self.shared_nodes())} true 2>&1")
        return PERF_DEFAULT_MS * output.perf_groups(log)

    def plan(self, options: tuple[str, ...] = ()) -> Any:
        self.guest.reset()
        return self.guest.json(f"tmactl start {shlex.join(options)} && tmactl stop &&"
                               " tmactl status --format json")["plans"][0]

    @functools.cached_property
    def _background(self) -> loads.Rates:
        command = f"tmactl explain --perf-command --model {self.chip.model}"
        return loads.background(output.raw_events(self._sh(command)))

    def _sh(self, command: str) -> str:
        return self.guest.check(command, timeout=TIMEOUT)

    def _measure(self, tool: Tool | None, scene: Scene) -> Run:
        nodes = self.shared_nodes(tool.like) if isinstance(tool, Perf) else []
        self.guest.reset()
        self._sh(f"sh {ROOT}/tests/bench/stage {STAGE} {ROOT}/build/bench/pace $(which tmactl)")
        self._start_loads(scene)
        if isinstance(tool, Perf):
            run = self._under_perf(tool, scene, nodes)
        elif tool:
            run = self._under_tmactl(tool, scene)
        else:
            self._sh(f"taskset -c 0 {self._paced(scene, '')}")
            run = self._collect(scene, [])
        self.guest.reset()
        if trouble := self.guest.trouble():
            raise RuntimeError(f"the guest's kernel warned:\n{trouble}")
        return run

    def _start_loads(self, scene: Scene) -> None:
        for load in filter(None, dict.fromkeys(scene.loads)):
            cpus = [cpu for cpu, there in enumerate(scene.loads) if there == load]
            self.guest.load(load.text(self.chip, self._background), cpus, seconds=1e6)
        if scene.cgroups:
            file = self.guest.write("background", STEADY.text(self.chip, self._background))
            self._sh(f"for n in $(seq {scene.cgroups}); do mkdir /sys/fs/cgroup/c$n;"
                     f" taskset -c {self.guest.cpus[-1]} pmu-load --announce {file} 1e6"
                     f" >>{SCRATCH}/up 2>&1 & echo $! >/sys/fs/cgroup/c$n/cgroup.procs; done")
            self.guest.wait_until(f"[ $(wc -l <{SCRATCH}/up) = {scene.cgroups} ]", TIMEOUT)

    def _paced(self, scene: Scene, command: str) -> str:
        """Under perf, the shell's parent is perf."""
        return shlex.join(["sh", "-c", (
            f"cd {SCRATCH}; {STAGE}/pace {STAGE} {scene.windows} {scene.seconds} {command}"
            " 3>log >reports && cat /proc/meminfo >memory && ls /proc/$PPID/fd >descriptors")])

    def _under_tmactl(self, tool: Tmactl, scene: Scene) -> Run:
        # Keys have totals only.
        rows = "--per cgroup" if scene.cgroups else f"--per cpu --last {scene.seconds}s"
        report = f"/tmactl report {rows} --format json" * (tool.reports == "each a process")
        self._sh(f"taskset -c 0 tmactl start {shlex.join(tool.options)}")
        follower = f"{FOLLOW} >{SCRATCH}/followed 2>&1 &" * (tool.reports == "one process")
        self._sh(f"{follower} taskset -c 0 {self._paced(scene, report)}")
        if follower and int(self._sh(f"grep -c schema {SCRATCH}/followed")) <= scene.windows:
            raise RuntimeError("'tmactl report --every' left reports out")
        text = self._sh(f"cat {SCRATCH}/reports") if any(scene.loads) else ""
        began = float(self._sh(f"head -1 {SCRATCH}/log"))
        return self._collect(scene, [
            output.Window(report["start_time"] + report["seconds"] - began,
                          output.tmactl_values(report))
            for report in output.json_documents(text)])

    def _under_perf(self, tool: Perf, scene: Scene, nodes: Sequence[str]) -> Run:
        names = ",".join(f"c{n + 1}" for n in range(scene.cgroups))
        rows = f"--for-each-cgroup {names}" if names else "-A"
        self._sh(f"echo {tool.rotation_ms} >{ROTATION_FILE} && ulimit -n 1000000 &&"
                 f" taskset -c 0 perf stat -a {rows} -I 1000 -x ';' -o {SCRATCH}/csv"
                 f" -M {','.join(nodes)} -- {self._paced(scene, '')} &&"
                 f" echo {PERF_DEFAULT_MS} >{ROTATION_FILE}")
        run = self._collect(scene, output.perf_windows(self._sh(f"cat {SCRATCH}/csv")))
        run.descriptors = int(self._sh(f"wc -l <{SCRATCH}/descriptors"))
        if tool.rotation_ms == PERF_DEFAULT_MS:
            run.scales = steady_ratios(run)
        else:
            run.scales = self.run(Perf(like=tool.like), scene).scales
        run.readings = [r._replace(value=r.value * run.scales.get(r.node, 1)) if r.value else r
                        for r in run.readings]
        return run

    def _collect(self, scene: Scene, windows: Sequence[output.Window]) -> Run:
        log = self._sh(f"cat {SCRATCH}/log")
        _, first, zeroed, *edges, stats = map(json.loads, log.splitlines())
        meminfo = dict(re.findall(r"(\w+): +(\d+) kB", self._sh(f"cat {SCRATCH}/memory")))
        run = Run(scene.windows * scene.seconds, stats,
                  1024 * sum(int(meminfo[field]) for field in MEMORY_FIELDS))
        for cpu, load in enumerate(scene.loads):
            if not load:
                continue
            later = [zeroed["cycles"][cpu] + edge["cycles"][cpu] for edge in edges]
            clock = load_clock([first["cycles"][cpu], *later], scene.seconds)
            pairs = itertools.pairwise(windows[:scene.windows + 1])
            for number, (before, window) in enumerate(pairs):
                storm = load.storm_share(clock(before.end), clock(window.end))
                run.readings += [
                    Reading(load.name, number, node, truth,
                            *window.values.get((cpu, node), (None, None)))
                    for node, truth in loads.true_values(self.chip, storm).items()]
        return run


def load_clock(cycles: Sequence[int], seconds: int) -> Callable[[float], float]:
    """A load's own time at any moment of a run, from that at the edges of its windows."""
    def clock(moment: float) -> float:
        place = (moment - 1) / seconds
        edge = max(0, min(int(place), len(cycles) - 2))
        return cycles[edge] + (place - edge) * (cycles[edge + 1] - cycles[edge])

    return clock


def steady_ratios(run: Run) -> dict[str, float]:
    """perf's formulas have older latencies. The steady load shows by how much they differ."""
    ratios = {node: [r.truth / r.value for r in run.select([node], STEADY.name.__eq__) if r.value]
              for node in CONTENTION}
    return {node: statistics.median(found) for node, found in ratios.items() if found}
