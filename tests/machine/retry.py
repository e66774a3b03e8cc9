# SPDX-License-Identifier: GPL-2.0
"""A pytest plug-in that gives a test marked `tolerance` one more try, on a new boot.

The host can stall an emulated CPU at any instruction, and a machine on real time counts that as
cycles of whatever was running. A stall can push a value out of its tolerance, and that is all that
is forgiven: not a command that fails or hangs, a kernel warning, or anything on counted time.
"""
from collections.abc import Generator
from pathlib import Path
from typing import Any

import pytest
from _pytest.runner import runtestprotocol

FIRST_FAILURE = "first failure"
MISSED = pytest.StashKey[bool]()
HARNESS = Path(__file__).parent


def is_second_try(item: pytest.Item) -> bool:
    return any(name == FIRST_FAILURE for name, _ in item.user_properties)


def second_tries(terminalreporter: Any) -> dict[str, str]:
    """Why the first try failed, for each test that had a second."""
    return {report.nodeid: first for outcome in ("passed", "failed", "error")
            for report in terminalreporter.stats.get(outcome, [])
            if (first := dict(getattr(report, "user_properties", [])).get(FIRST_FAILURE))}


def spec_of(item: pytest.Item) -> Any:
    return item.callspec.params.get("machine_spec") if hasattr(item, "callspec") else None


def pytest_configure(config: pytest.Config) -> None:
    config.addinivalue_line("markers", "tolerance: a stall of the host can fail this test of a "
                            "real-time machine, so it gets a second try")


def pytest_runtest_setup(item: pytest.Item) -> None:
    if item.get_closest_marker("tolerance") and spec_of(item) is None:
        pytest.fail("the mark 'tolerance' is only for tests in the machine", pytrace=False)


@pytest.hookimpl(hookwrapper=True)  # type: ignore[misc]
def pytest_runtest_makereport(item: pytest.Item,
                              call: pytest.CallInfo[None]) -> Generator[None, None, None]:
    """The harness asserts that commands succeed, so its assertions are not about a tolerance."""
    if call.when == "call":
        error = call.excinfo
        item.stash[MISSED] = (error is not None and error.errisinstance(AssertionError)
                              and Path(error.traceback[-1].path).parent != HARNESS)
    yield


def pytest_runtest_protocol(item: pytest.Item, nextitem: pytest.Item | None) -> bool | None:
    spec = spec_of(item)
    if spec is None or spec.counted_time or not item.get_closest_marker("tolerance"):
        return None
    item.ihook.pytest_runtest_logstart(nodeid=item.nodeid, location=item.location)
    reports = runtestprotocol(item, log=False, nextitem=nextitem)
    failed = [report for report in reports if report.failed]
    # A kernel warning fails the teardown.
    if [report.when for report in failed] == ["call"] and item.stash[MISSED]:
        item.user_properties.append((FIRST_FAILURE, failed[0].longreprtext))
        reports = runtestprotocol(item, log=False, nextitem=nextitem)
    for report in reports:
        item.ihook.pytest_runtest_logreport(report=report)
    item.ihook.pytest_runtest_logfinish(nodeid=item.nodeid, location=item.location)
    return True


def pytest_terminal_summary(terminalreporter: Any) -> None:
    for test, first in second_tries(terminalreporter).items():
        terminalreporter.section(f"needed a second try: {test}", yellow=True)
        terminalreporter.line(first)
