# SPDX-License-Identifier: GPL-2.0
"""Lets a test name the machines that it runs on, and orders the tests so that each boots once.

    @pytest.mark.machine(cpu=["clx", "spr"], smp="4,threads=2")
    def test_something(guest): ...

The keywords are the fields of machine.spec.Spec. A list runs the test for each value, and so do
several marks. A function's marks replace its module's.

A test marked `stress` is skipped except by `make stress`. For `tolerance`, see machine/retry.py.
"""

import collections
import dataclasses
import itertools

import pytest

from machine import retry
from machine.spec import Spec
from stress.scale import FULL


def pytest_configure(config: pytest.Config) -> None:
    config.pluginmanager.register(retry)
    config.addinivalue_line("markers", "machine(**options): the emulated server that a test needs")
    config.addinivalue_line("markers", "sanitised: the guest's tmactl runs under ASan and UBSan")
    config.addinivalue_line("markers", "stress: a long test, which only `make stress` runs")
    config.addinivalue_line("markers", "xdist_group(name): tests that one worker runs")


def specs_of(mark: pytest.Mark) -> list[Spec]:
    choices = [value if isinstance(value, (list, tuple)) else [value]
               for value in mark.kwargs.values()]
    specs = [Spec(**dict(zip(mark.kwargs, values))) for values in itertools.product(*choices)]
    # In real time, a kernel with KASAN and lockdep does little but handle its own ticks.
    return [dataclasses.replace(spec, counted_time=True) if "/" in spec.kernel else spec
            for spec in specs]


def pytest_generate_tests(metafunc: pytest.Metafunc) -> None:
    if "machine_spec" not in metafunc.fixturenames:
        return
    found = list(metafunc.definition.iter_markers_with_node("machine"))
    specs = [spec for node, mark in found if node is found[0][0] for spec in specs_of(mark)]
    metafunc.parametrize("machine_spec", specs or [Spec()], ids=Spec.name)


def machine_name(item: pytest.Item) -> str:
    spec = retry.spec_of(item)
    return spec.name() if spec else ""


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items: list[pytest.Item]) -> None:
    # The largest groups go first, or one worker is left with them at the end.
    sizes = collections.Counter(map(machine_name, items))
    items.sort(key=lambda item: (not machine_name(item), -sizes[machine_name(item)],
                                 machine_name(item)))
    for item in items:
        if name := machine_name(item):
            item.add_marker(pytest.mark.xdist_group(name))
        if item.get_closest_marker("stress") and not FULL:
            item.add_marker(pytest.mark.skip(reason="`make stress` runs it"))


def pytest_unconfigure(config: pytest.Config) -> None:
    """Ends the run with two plain lines of totals, for scripts to read."""
    reporter = config.pluginmanager.get_plugin("terminalreporter")
    if reporter is None or hasattr(config, "workerinput") or not reporter.stats:
        return

    def tests(*outcomes: str) -> set[str]:
        return {report.nodeid for outcome in outcomes for report in reporter.stats.get(outcome, [])}

    failed, skipped = tests("failed", "error"), tests("skipped", "xfailed")
    totals = f"{len(tests('passed') - failed)} passed, {len(failed)} failed"
    reporter.write_line(f"second tries: {len(retry.second_tries(reporter))}")
    reporter.write_line(totals + (f", {len(skipped)} skipped" if skipped else ""))
