# SPDX-License-Identifier: GPL-2.0
"""A pytest plug-in that gives a test on a real-time machine one more try, on a new boot.

The host can stall an emulated CPU at any instruction, and the guest counts that time as cycles of
whatever was running. A kernel warning fails a test's teardown, and is never tried again. Each
second try is listed at the end of the run, with why the first failed.
"""
from typing import Any

import pytest
from _pytest.runner import runtestprotocol

FIRST_FAILURE = "first failure"


def is_second_try(item: pytest.Item) -> bool:
    return any(name == FIRST_FAILURE for name, _ in item.user_properties)


def pytest_runtest_protocol(item: pytest.Item, nextitem: pytest.Item | None) -> bool | None:
    spec = item.callspec.params.get("machine_spec") if hasattr(item, "callspec") else None
    if spec is None or spec.counted_time:
        return None
    item.ihook.pytest_runtest_logstart(nodeid=item.nodeid, location=item.location)
    reports = runtestprotocol(item, log=False, nextitem=nextitem)
    failed = [report for report in reports if report.failed]
    if [report.when for report in failed] == ["call"]:
        item.user_properties.append((FIRST_FAILURE, failed[0].longreprtext))
        reports = runtestprotocol(item, log=False, nextitem=nextitem)
    for report in reports:
        item.ihook.pytest_runtest_logreport(report=report)
    item.ihook.pytest_runtest_logfinish(nodeid=item.nodeid, location=item.location)
    return True


def pytest_terminal_summary(terminalreporter: Any) -> None:
    for report in terminalreporter.stats.get("passed", []):
        if first := dict(report.user_properties).get(FIRST_FAILURE):
            terminalreporter.section(f"passed only on a second try: {report.nodeid}", yellow=True)
            terminalreporter.line(first)
