# SPDX-License-Identifier: GPL-2.0
"""The suite's own rules: second tries, the stress mark and the totals. No machine is booted."""

import pytest

from paths import ROOT

# The real fixtures and harness, on a server that only counts its boots.
PRELUDE = """
import pytest
from machine import harness

class Server:
    boots = 0
    warning = ""

    def __init__(self, spec):
        Server.boots += 1

    def stop(self):
        pass

harness.Server = Server
harness.Guest.run = lambda guest, command: harness.Result(int(command == "false"), "", "")
harness.Guest.trouble = lambda guest: guest.server.warning
"""
MARK = "@pytest.mark.tolerance"
MISSES_ONCE = "assert Server.boots == 2, 'out of tolerance'"


@pytest.fixture
def run(pytester, monkeypatch):
    monkeypatch.setenv("PYTHONPATH", f"{ROOT}/tests:{ROOT}/tests/lib")
    monkeypatch.delenv("STRESS_KERNELS", raising=False)
    pytester.makeconftest((ROOT / "tests/conftest.py").read_text())
    folder = pytester.mkpydir("guest")
    (folder / "conftest.py").write_text((ROOT / "tests/guest/conftest.py").read_text())

    def run_one(marks, body, *options, fixture="guest"):
        (folder / "test_it.py").write_text(
            f"{PRELUDE}\n{marks}\ndef test_it({fixture}):\n    {body}\n")
        return pytester.runpytest_subprocess("--strict-markers", "-rs", *options, timeout=300)
    return run_one


@pytest.mark.parametrize("options", [[], ["-n1", "--dist=loadgroup"]], ids=["alone", "xdist"])
def test_a_missed_tolerance_is_tried_on_a_new_boot_and_shown_and_counted(run, options):
    result = run(MARK, MISSES_ONCE, *options)
    assert (result.ret, result.outlines[-2:]) == (0, ["second tries: 1", "1 passed, 0 failed"])
    result.stdout.fnmatch_lines(["*needed a second try: *test_it*", "*out of tolerance*"])


def test_there_is_no_third_try(run):
    result = run(MARK, "assert Server.boots == 3")
    assert (result.ret, result.outlines[-2:]) == (1, ["second tries: 1", "0 passed, 1 failed"])


@pytest.mark.parametrize("marks, body", [
    ("", MISSES_ONCE),
    (f"{MARK}\n@pytest.mark.machine(counted_time=True)", MISSES_ONCE),
    (MARK, f"guest.server.warning = 'BUG: ' * (Server.boots == 1); {MISSES_ONCE}"),
    (MARK, "guest.check('false' if Server.boots == 1 else 'true')"),
    (MARK, "if Server.boots == 1: raise TimeoutError"),
], ids=["unmarked", "counted_time", "kernel_warning", "failed_command", "hang"])
def test_nothing_else_gets_a_second_try(run, marks, body):
    result = run(marks, body)
    assert (result.ret, result.outlines[-2:]) == (1, ["second tries: 0", "0 passed, 1 failed"])


def test_the_mark_is_refused_on_the_host(run):
    result = run(MARK, "pass", fixture="")
    assert result.ret == 1 and "only for tests in the machine" in result.stdout.str()


def test_a_stress_test_is_skipped_in_sight_except_by_make_stress(run, monkeypatch):
    result = run("@pytest.mark.stress", "pass")
    assert result.outlines[-1] == "0 passed, 0 failed, 1 skipped"
    assert "`make stress` runs it" in result.stdout.str()
    monkeypatch.setenv("STRESS_KERNELS", "6.1")
    assert run("@pytest.mark.stress", "pass").outlines[-1] == "1 passed, 0 failed"
