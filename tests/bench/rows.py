# SPDX-License-Identifier: GPL-2.0
"""The rows of the table: each runs what it needs, and says what it found."""

import dataclasses
import functools
import math
import re
import subprocess
from collections.abc import Callable, Collection, Iterator
from typing import Any, NamedTuple

from machine.image import ROOT
from machine.spec import Spec

from . import loads, many_threads, off_cpu, starting, switches
from .lab import PERF_SLOW_MS, Lab, Perf, Scene, Tmactl, Tool
from .loads import CONTENTION, LEVEL_1, STEADY, Load
from .run import ACCESSES, INSTRUCTIONS, Run, misses, rms_error, valued_share

CPUS = range(8)
OTHERS = CPUS[1:]  # than the one on which the tools start
ISOLATED = 3
COST_WINDOWS = 4
IDLE_WINDOWS = 30
TICK_MS = 4
SLICES_MS = (4, 8, 12, 16, 24)
FOCUS = tuple(word for node in CONTENTION for word in ("--focus", node))
TOOLS: tuple[Tool, ...] = (Tmactl(), Perf(), Perf(PERF_SLOW_MS))
FOLLOWING = Tmactl(reports="one process")
EVERY = "with `report --every 1s`"
EACH = "with a new `report` each second"


class Line(NamedTuple):
    what: str
    tmactl: str
    perf: str = ""
    slow_perf: str = ""
    goal: str = ""
    met: bool | None = None


class Bench:
    """One kind of CPU: its machines, of which one at a time is up, and the scenes played there."""

    def __init__(self, cpu: str, kernel: str, windows: int) -> None:
        spec = Spec(cpu=cpu, kernel=kernel, smp=f"{len(CPUS)},threads=2", counted_time=True)
        self.cpu = cpu
        self.kernel = kernel
        self.windows = windows
        self.busy = Scene((STEADY,) * len(CPUS), COST_WINDOWS)
        self.idle = Scene((), COST_WINDOWS)
        self._labs = {
            "main": Lab(spec),
            "small": Lab(dataclasses.replace(spec, smp="2,threads=2")),
            "isolating": Lab(dataclasses.replace(
                spec, smp="4,threads=2", append=f"isolcpus={ISOLATED} nohz_full={ISOLATED}")),
        }

    def lab(self, name: str = "main") -> Lab:
        for other in self._labs.keys() - {name}:
            self._labs[other].close()
        return self._labs[name]

    def close(self) -> None:
        for lab in self._labs.values():
            lab.close()

    @functools.cached_property
    def plan(self) -> Any:
        return self.lab().plan()

    @functools.cached_property
    def loads(self) -> tuple[Load, ...]:
        our_round = 1000 * self.plan["slice_seconds"] * self.plan["round_slices"]
        return (STEADY, *map(loads.bursts, (5, 50, 500)),
                loads.periodic("period of perf's round", self.lab().perf_round_ms),
                loads.periodic("period of tmactl's round", our_round))

    def mixed(self, tool: Tool, seconds: int = 1, windows: int = 0) -> Run:
        """Each load on a CPU of its own; the first core is left to the tools."""
        return self.lab().run(
            tool, Scene((None, None, *self.loads), windows or self.windows, seconds))

    def added(self, tool: Tool, scene: Scene, fields: Collection[str],
              cpus: Collection[int], lab: str = "main") -> float:
        """For one CPU and second, over what the same scene costs with no tool."""
        with_tool, without = (self.lab(lab).run(which, scene) for which in (tool, None))
        return with_tool.rate(fields, cpus) - without.rate(fields, cpus)


def count(number: float) -> str:
    return f"{round(number):,}" if abs(number) >= 10 else f"{round(number, 1) + 0:.1f}"


def fewer(what: str, figures: list[float], factor: float) -> Line:
    """The figures are tmactl's, perf's and, if there is a third, slow perf's."""
    ours, theirs, *slow = figures
    return Line(what, f"{count(ours)} ({theirs / ours:.1f}x fewer)", count(theirs),
                "".join(map(count, slow)), f"{factor:g}x fewer" if factor > 1 else "fewer",
                theirs >= factor * ours)


def plain(what: str, figures: list[float], goal: str = "", met: bool | None = None) -> Line:
    ours, theirs, slow = [*map(count, figures), "", ""][:3]
    return Line(what, ours, theirs, slow, goal, met)


def is_none(added_each_second: float) -> bool:
    """The kernel's own housekeeping differs between two runs by an interrupt or so."""
    return added_each_second < 0.5


def busy(bench: Bench) -> Iterator[Line]:
    def added(fields: Collection[str], cpus: Collection[int]) -> list[float]:
        return [bench.added(tool, bench.busy, fields, cpus) for tool in TOOLS]

    yield fewer("Busy CPU: register accesses", added(ACCESSES, CPUS), 8)
    each_a_process, *perf = added(INSTRUCTIONS, CPUS)
    following, silent = (bench.added(tool, bench.busy, INSTRUCTIONS, CPUS)
                         for tool in (FOLLOWING, Tmactl(reports="none")))
    yield fewer(f"Busy CPU: instructions, {EVERY}", [following, *perf], 50)
    yield fewer(f"Busy CPU: instructions, {EACH}", [each_a_process, *perf], 20)
    yield plain("Busy CPU: instructions, with no report", [silent])
    one_report = len(CPUS) * (each_a_process - silent)
    yield plain(f"A new `report` on {len(CPUS)} CPUs: instructions in all", [one_report],
                "at most 4 million", one_report <= 4e6)


def disturbances(bench: Bench, scene: Scene, what: str, field: str) -> Iterator[Line]:
    """Starting any process makes the kernel do a little on other CPUs."""
    perf = [bench.added(tool, scene, [field], OTHERS) for tool in TOOLS[1:]]
    if not scene.loads:
        # An idle kernel's own wake-ups come seconds apart, and take long to average out.
        scene = dataclasses.replace(scene, windows=IDLE_WINDOWS)
    following, each_a_process = (bench.added(tool, scene, [field], OTHERS)
                                 for tool in (FOLLOWING, Tmactl()))
    yield plain(f"{what}, {EVERY}", [following, *perf], "none", is_none(following))
    yield plain(f"{what}, {EACH}", [each_a_process], "none", is_none(each_a_process))


def interrupts(bench: Bench) -> Iterator[Line]:
    yield from disturbances(bench, bench.busy, "Busy CPU: interrupts added", "interrupts")
    yield from disturbances(bench, bench.busy, "Busy CPU: IPIs added", "ipis")


def idle(bench: Bench) -> Iterator[Line]:
    longer = dataclasses.replace(bench.idle, windows=IDLE_WINDOWS)
    alone = bench.added(Tmactl(reports="none"), longer, ["interrupts"], OTHERS)
    yield plain("Idle CPU: interrupts added, with no report", [alone], "none", is_none(alone))
    yield from disturbances(bench, bench.idle, "Idle CPU: interrupts added", "interrupts")
    figures = [bench.added(tool, bench.idle, ACCESSES, OTHERS) for tool in TOOLS]
    yield plain("Idle CPU: register accesses", figures, "under 1% of perf's",
                figures[0] < figures[1] / 100)


def isolated(bench: Bench) -> Iterator[Line]:
    """Named by --cpus, since it is otherwise not counted at all."""
    scene = Scene((*[None] * ISOLATED, STEADY), COST_WINDOWS)
    tools: list[Tool] = [Tmactl(("--cpus", f"0-{ISOLATED}"), reports="none"), *TOOLS[1:]]
    for what, fields in ("register accesses", ACCESSES), ("interrupts added", ["interrupts"]):
        figures = [bench.added(tool, scene, fields, [ISOLATED], "isolating") for tool in tools]
        yield plain(f"Isolated CPU: {what}", figures, "none", figures[0] <= 0)


def swap(bench: Bench) -> Iterator[Line]:
    runs = [bench.lab().run(tool, bench.busy) for tool in TOOLS]
    yield plain("One swap, interrupts off: mean instructions",
                [sum(run.stats["swap_instructions"]) / sum(run.stats["swaps"]) for run in runs])
    longest: list[float] = [max(run.stats["longest_swap"]) for run in runs]
    yield plain("One swap, interrupts off: most instructions", longest, "at most 1,000",
                longest[0] <= 1000)


def footprint(bench: Bench) -> Iterator[Line]:
    runs = [bench.lab().run(tool, bench.busy) for tool in TOOLS]
    without = bench.lab().run(None, bench.busy)
    yield plain("Descriptors kept open, for each CPU",
                [run.descriptors / len(CPUS) for run in runs])
    yield plain("Memory held, KiB for each CPU",
                [(run.memory - without.memory) / 1024 / len(CPUS) for run in runs])


def error_cell(run: Run, nodes: Collection[str], load: Callable[[str], bool]) -> str:
    readings = run.select(nodes, load)
    share = valued_share(readings)
    if not share:
        return "no value"
    return f"{rms_error(readings):.1f}" + (f" ({1 - share:.0%} missing)" if share < 1 else "")


def varies(load: str) -> bool:
    return load != STEADY.name


def contention_error(run: Run) -> float:
    return rms_error(run.select(CONTENTION, varies))


def errors(bench: Bench) -> Iterator[Line]:
    runs = [bench.mixed(tool) for tool in TOOLS]
    for load in bench.loads:
        ours, theirs, slow = (error_cell(run, CONTENTION, load.name.__eq__) for run in runs)
        yield Line(f"Contention nodes, error in points: {load.name}", ours, theirs, slow)


def values(bench: Bench) -> Iterator[Line]:
    shares = [valued_share(bench.mixed(tool).select(CONTENTION)) for tool in TOOLS]
    ours, theirs, slow = (f"{share:.1%}" for share in shares)
    yield Line("Contention nodes: busy seconds with a value", ours, theirs, slow, "all",
               shares[0] == 1)


def level1(bench: Bench) -> Iterator[Line]:
    if not bench.lab().chip.has_metrics:
        return
    runs = [bench.mixed(tool) for tool in TOOLS]
    ours, theirs, slow = (error_cell(run, LEVEL_1, lambda name: True) for run in runs)
    yield Line("Level 1, windows of 1 s: error in points", ours, theirs, slow)
    worst = [max(misses(run.select(LEVEL_1)), default=float("nan")) for run in runs]
    ours, theirs, slow = (f"{figure:.2f}" for figure in worst)
    yield Line("Level 1, windows of 1 s: worst", ours, theirs, slow, "within 0.5", worst[0] <= 0.5)
    longer = max(misses(long_windows(bench).select(LEVEL_1)))
    yield Line("Level 1, windows of 5 s: worst", f"{longer:.2f}", goal="within 0.5",
               met=longer <= 0.5)


def long_windows(bench: Bench) -> Run:
    """With five loads that vary, 200 windows. One second has too few slices for an interval."""
    return bench.mixed(Tmactl(), seconds=5, windows=40)


def intervals(bench: Bench) -> Iterator[Line]:
    def line(what: str, load: Callable[[str], bool]) -> tuple[Line, float]:
        readings = long_windows(bench).select(CONTENTION, load)
        held = [r.value is not None and r.error is not None and abs(r.value - r.truth) <= r.error
                for r in readings]
        windows = len({(r.load, r.window) for r in readings})
        share = sum(held) / len(held)
        return Line(f"Intervals that hold the truth: {what}", f"{share:.1%} of {windows}"), share

    whole, share = line("all loads that vary", varies)
    yield whole._replace(goal="90 to 99%", met=0.9 <= share <= 0.99)
    for load in bench.loads[1:]:
        yield line(load.name, load.name.__eq__)[0]


def with_slice(ms: int, *options: str) -> Tmactl:
    return Tmactl((*options, "--slice", f"{ms}ms"))


def loaded_accesses(run: Run) -> float:
    return run.rate(ACCESSES, CPUS[2:])


def default_error(bench: Bench) -> Iterator[Line]:
    """What the default plan's fewer accesses are worth."""
    ours, perf = bench.mixed(Tmactl()), bench.mixed(Perf())
    as_exact = contention_error(ours) <= contention_error(perf)
    yield Line("Contention nodes, all loads that vary: error in points",
               f"{contention_error(ours):.2f}", f"{contention_error(perf):.2f}",
               goal="at most perf's", met=as_exact)
    line = fewer("At that error: register accesses",
                 [loaded_accesses(ours), loaded_accesses(perf)], 8)
    yield line._replace(met=as_exact and line.met)


def thrifty(bench: Bench) -> Iterator[Line]:
    """At the shortest slice that takes no more accesses than perf does at 125 ms."""
    perf = bench.mixed(Perf(PERF_SLOW_MS))
    each = loaded_accesses(bench.mixed(Tmactl())) * bench.plan["slice_seconds"]
    ms = TICK_MS * math.ceil(1000 * each / loaded_accesses(perf) / TICK_MS)
    ours = bench.mixed(with_slice(ms))
    what = "At the accesses of perf at 125 ms"
    yield Line(f"{what}: register accesses", f"{count(loaded_accesses(ours))} at {ms} ms",
               slow_perf=count(loaded_accesses(perf)))
    for name, nodes in ("contention nodes", CONTENTION), ("level 1", LEVEL_1):
        if ours.select(nodes):
            yield Line(f"{what}: {name}, error in points", error_cell(ours, nodes, varies),
                       slow_perf=error_cell(perf, nodes, varies))


def focus(bench: Bench) -> Iterator[Line]:
    """At the shortest slice that takes no more accesses than perf."""
    perf = bench.mixed(Perf())
    for ms in SLICES_MS:
        ours = bench.mixed(with_slice(ms, *FOCUS))
        if loaded_accesses(ours) <= loaded_accesses(perf):
            break
    yield Line("--focus on the contention nodes: register accesses",
               f"{count(loaded_accesses(ours))} at {ms} ms", count(loaded_accesses(perf)))
    share = contention_error(ours) / contention_error(perf)
    yield Line("--focus on the contention nodes: error in points",
               f"{contention_error(ours):.1f} ({share:.2f} of perf's)",
               f"{contention_error(perf):.1f}", goal="a third of perf's", met=share <= 1 / 3)


def cgroups(bench: Bench) -> Iterator[Line]:
    level = ("--level", "1")
    tools: list[Tool] = [Tmactl((*level, "--by", "cgroup")), Perf(like=level)]
    for number in 10, 100:
        scene = Scene((), 2, cgroups=number)
        for what, fields, cpus in (("register accesses", ACCESSES, [1]),
                                   ("instructions there", INSTRUCTIONS, [1]),
                                   ("instructions on the tool's CPU", INSTRUCTIONS, [0])):
            yield plain(f"{number} cgroups on one CPU: {what}",
                        [bench.added(tool, scene, fields, cpus, "small") for tool in tools])
        runs = [bench.lab("small").run(tool, scene) for tool in (*tools, None)]
        yield plain(f"{number} cgroups: descriptors", [run.descriptors for run in runs[:2]])
        yield plain(f"{number} cgroups: memory held, KiB",
                    [(run.memory - runs[2].memory) / 1024 for run in runs[:2]])


@functools.cache
def report_times() -> dict[tuple[str, int], float]:
    """The slowest format's milliseconds on the host, by model and number of CPUs."""
    table = subprocess.run([ROOT / "build/bench/report_scale"], check=True, text=True,
                           stdout=subprocess.PIPE).stdout
    return {(model, int(cpus)): max(map(float, times.split()))
            for model, cpus, times in re.findall(r"^(\w+) +(\d+) (.*)", table, re.MULTILINE)}


def report(bench: Bench) -> Iterator[Line]:
    bench.close()
    times = {cpus: ms for (model, cpus), ms in report_times().items()
             if model == loads.CHIPS[bench.cpu].model}
    yield Line("Report on 512 CPUs, whole tree: ms on the host", count(times[512]),
               goal="under 100", met=times[512] < 100)
    if len(times) > 1:
        few, many = min(times), max(times)
        growth = times[many] / times[few]
        yield Line(f"Report on {many:,} CPUs against {few}", f"{growth:.1f}x", goal="linear",
                   met=growth <= 1.25 * many / few)


def switch(bench: Bench) -> Iterator[Line]:
    if not loads.CHIPS[bench.cpu].has_metrics:
        return
    bench.close()
    with off_cpu.machine(bench.cpu, bench.kernel) as guest:
        alone, perf = (switches.run_loads(guest, tool) for tool in ("", switches.PERF))
        ours = switches.run_loads(guest, switches.TMACTL)
        said = switches.own_nanoseconds(guest) / ours.switches
        points, percent = switches.worst_errors(guest)
        switches.run_loads(guest, f"{switches.TMACTL} --user")
        user_points, _ = switches.worst_errors(guest)
    what = "Two cgroups that switch as fast as they can"
    added = [tool.instructions - alone.instructions for tool in (ours, perf)]
    yield plain(f"{what}: instructions added to a switch", added, "at most 150", added[0] <= 150)
    yield Line(f"{what}: those that `status` accounts for", count(said))
    yield plain(f"{what}: register accesses", [ours.accesses, perf.accesses], "at most 0.5",
                ours.accesses <= 0.5)
    for mode, worst in ("", points), (" with `--user`", user_points):
        yield Line(f"{what}: worst level 1{mode}, in points", f"{worst:.1f}", goal="within 2",
                   met=worst <= 2)
    yield Line(f"{what}: worst share of the cycles", f"{percent:.1f}%", goal="within 2%",
               met=percent <= 2)


def start(bench: Bench) -> Iterator[Line]:
    bench.close()
    few, many = (starting.measure(bench.cpu, bench.kernel, cpus) for cpus in starting.SIZES)
    sizes = " and ".join(map(str, starting.SIZES))
    for name in starting.COMMANDS:
        small, large = few[name], many[name]
        growth = large.longest_path / small.longest_path
        yield Line(f"{name} on {sizes} CPUs: instructions on the longest path",
                   f"{small.longest_path:,} and {large.longest_path:,} ({growth:.1f}x)",
                   goal="at most 2x", met=growth <= 2)
        yield Line(f"{name} on {sizes} CPUs: instructions in all",
                   f"{small.all_instructions:,} and {large.all_instructions:,}")
        yield Line(f"{name} on {sizes} CPUs: IPIs for each",
                   f"{count(small.ipis)} and {count(large.ipis)}")


def waits(bench: Bench) -> Iterator[Line]:
    """offcputime stands in perf's column: Debian's perf has no BPF."""
    bench.close()
    with off_cpu.machine(bench.cpu, bench.kernel) as guest:
        alone = off_cpu.instructions_a_switch(guest, "")
        ours, theirs = (off_cpu.instructions_a_switch(guest, tool) - alone
                        for tool in (off_cpu.TMACTL, off_cpu.OFFCPUTIME))
        memory = off_cpu.mebibytes(guest)
    yield Line("`waits` against `offcputime`: instructions added to a switch", count(ours),
               count(theirs), goal="at most 1,500", met=ours <= 1500)
    yield Line(f"`waits` on {off_cpu.THREADS:,} threads: MiB", count(memory), goal="under 64",
               met=memory < 64)


def threads(bench: Bench) -> Iterator[Line]:
    lab = bench.lab("small")
    for what, ours, theirs, goal, met in many_threads.measure(lab.guest, lab.shared_nodes()):
        yield Line(what, ours, theirs, goal=goal, met=met)
    lab.close()


# Those that share a machine stand together.
ROWS = {row.__name__: row for row in (
    busy, interrupts, idle, swap, footprint, errors, values, level1, intervals, default_error,
    thrifty, focus, isolated, cgroups, switch, start, threads,
    waits, report)}
