# SPDX-License-Identifier: GPL-2.0
"""The `guest` fixture: a booted machine, shared by the tests that name it, and clean for each."""

from collections.abc import Iterator
from unittest import mock

import pytest

from machine.harness import SCRATCH, Guest
from machine.link import MachineStopped
from machine.retry import is_second_try
from machine.spec import Spec
from paths import CHECKED_TOOL

# The exit status is none of the tool's own. ASan's files also catch a run that nobody waits for.
SANITISED = f"""#!/bin/sh
export ASAN_OPTIONS=exitcode=86:log_path={SCRATCH}/.checked/report
export UBSAN_OPTIONS=exitcode=86:print_stacktrace=1
exec {CHECKED_TOOL} "$@"
"""


class Rack:
    """Holds the one machine that this process has running."""

    def __init__(self) -> None:
        self.guest: Guest | None = None

    def get(self, spec: Spec) -> Guest:
        if self.guest is None or self.guest.spec != spec or not self.guest.reusable:
            self.empty()
            self.guest = Guest(spec)
            self.guest.reset()
        return self.guest

    def empty(self) -> None:
        if self.guest:
            self.guest.server.stop()
        self.guest = None


@pytest.fixture(scope="session")
def rack() -> Iterator[Rack]:
    machines = Rack()
    yield machines
    machines.empty()


@pytest.fixture
def guest(rack: Rack, machine_spec: Spec, request: pytest.FixtureRequest) -> Iterator[Guest]:
    if is_second_try(request.node):
        rack.empty()
    running = rack.get(machine_spec)
    yield running
    # The reset unloads the module, and a warning from that is this test's too.
    reusable, running.reusable = running.reusable, False
    try:
        if reusable:
            running.reset()
    except MachineStopped:
        pass
    finally:
        if trouble := running.trouble():
            pytest.fail(f"the guest's kernel warned or crashed:\n{trouble}", pytrace=False)
    running.reusable = reusable


@pytest.fixture(autouse=True)
def sanitised(request: pytest.FixtureRequest) -> Iterator[None]:
    """For a test with this mark, `tmactl` in the guest is the sanitised build."""
    if not request.node.get_closest_marker("sanitised"):
        yield
        return
    running = request.getfixturevalue("guest")
    running.check(f"mkdir {SCRATCH}/.checked")
    running.write(".checked/tmactl", SANITISED, executable=True)
    environment = running.server.environment
    with mock.patch.dict(environment, PATH=f"{SCRATCH}/.checked:{environment['PATH']}"):
        yield
    if running.reusable and (reports := running.run(f"cat {SCRATCH}/.checked/report.*").stdout):
        pytest.fail(reports, pytrace=False)
