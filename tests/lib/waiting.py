# SPDX-License-Identifier: GPL-2.0
"""Starts the program whose threads wait in known ways, and reads what is said of them."""

from typing import Any

from machine.harness import Guest, Job
from paths import BUILD

WAITING = BUILD / "programs/waiting"


def start(guest: Guest, mode: str, before: str = "exec") -> Job:
    job = guest.start(f"{before} {WAITING} {mode}")
    job.wait_for("running\n")
    return job


def who(party: dict[str, Any]) -> tuple[str, str]:
    return party["thread"], party["function"]


def chain(wait: dict[str, Any]) -> list[tuple[str | None, ...]]:
    """Each holder's thread and function, then the kind and name of its own wait, if it has one."""
    return [(*who(link), *(link["waits_for"] or {}).values()) for link in wait["chain"]]
