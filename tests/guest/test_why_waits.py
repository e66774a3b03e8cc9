# SPDX-License-Identifier: GPL-2.0
"""tmactl why where threads wait, with counters and without."""

import re

import pytest
from test_waits import PLAIN
from waiting import start, who

from paths import BUILD

pytestmark = pytest.mark.machine(**PLAIN)
COUNTERS = pytest.mark.machine(coherence=True, counted_time=True)

WHY = "tmactl why --format json"


def test_a_convoy_on_an_otherwise_idle_machine_is_the_answer(guest):
    start(guest, "sleeping")
    why = guest.json(f"{WHY} --for 2")
    verdict = why["verdict"]
    assert (verdict["kind"], why["waits"][verdict["wait"]]["name"]) == ("lock", "cache_lock")
    assert re.match(r"8 threads of waiting wait 9\d% of their time for cache_lock, in lookup .* "
                    r"flusher holds it in doze", verdict["summary"])
    assert "Do not sleep with the lock held" in verdict["advice"]
    assert verdict["next"] == "tmactl waits"


@COUNTERS
@pytest.mark.parametrize("mode, counted", [("missing", "skipped"), ("missing-beside", "done")])
def test_a_running_holder_gets_its_own_top_down(guest, mode, counted):
    """The thread beside it only computes, and would dilute the process's counts. The holder's share
    of the running time comes from snapshots, of which half the time would give only ten."""
    job = start(guest, mode)
    why = guest.json(f"{WHY} --for 1.2 -p {job.pid}")
    assert why["verdict"]["kind"] == "lock"
    assert why["steps"]["holder"]["state"] == counted, why["waits"][why["verdict"]["wait"]]
    assert re.search(r"flusher holds it in reindex .*which is memory bound",
                     why["verdict"]["summary"])
    assert "Hold the lock for less time" in why["verdict"]["advice"]


@COUNTERS
def test_threads_asleep_on_mmap_lock_outweigh_a_cache_line(guest):
    start(guest, "mmap")
    verdict = guest.json(f"{WHY} --for 0.6")["verdict"]
    assert verdict["kind"] == "blocked"
    assert "mmap_lock" in verdict["summary"] and "protector holds it" in verdict["summary"]


def test_a_disk_wait_names_the_device_and_the_process(guest):
    guest.start("exec dd if=/dev/vda of=/dev/null bs=512 iflag=direct status=progress").wait_for(
        "copied")
    verdict = guest.json(f"{WHY} --for 2")["verdict"]
    assert verdict["kind"] == "io_wait"
    assert re.search("thread of dd waits .* for the disk vda", verdict["summary"])


def test_the_task_that_takes_a_process_cpu_is_named(guest):
    start(guest, "hog")
    verdict = guest.json(f"{WHY} --for 1 -p {start(guest, 'server').pid}")["verdict"]
    assert verdict["kind"] == "run_queue" and "hog has the CPU" in verdict["summary"]


@pytest.mark.parametrize("mode", ["quiet-server", "server"])
def test_a_process_is_told_its_worst_delay_and_who_caused_it(guest, mode):
    """The hog takes the CPU for 30 ms in 330. The quiet server wakes every 10 ms."""
    hog = start(guest, "rare-hog")
    why = guest.json(f"{WHY} --for 1.5 -p {start(guest, mode).pid}")
    delay = why["worst_delay"]
    assert (delay["kind"], delay["thread"], delay["by"], delay["by_pid"]) == (
        "run_queue", "server", "hog", hog.pid)
    assert 0.019 < delay["seconds"] < 0.032
    assert re.search(r"worst wait for a CPU took \d\d\.\d ms, behind hog of waiting",
                     why["verdict"]["summary"])
    assert (why["verdict"]["kind"] == "idle") == ("tmactl latency" in why["verdict"]["advice"])


def test_a_deadlock_fits_one_screen_and_the_page_has_its_section(guest):
    job = start(guest, "deadlock")
    text = guest.check(f"tmactl why --for 1 -p {job.pid}")
    assert " ".join(text.split()).count("There is a deadlock.") == 1
    assert len(text.splitlines()) < 24 and max(map(len, text.splitlines())) <= 80, text
    page = guest.check(f"tmactl why --for 1 -p {job.pid} --format html")
    assert "cache_then_log" in page.split("<h2>Waits")[1]


@COUNTERS
def test_the_tools_own_work_does_not_make_an_idle_machine_busy(guest):
    start(guest, "pool 300")
    why = guest.json(f"{WHY} --for 1")
    assert (why["verdict"]["kind"], why["waits"]) == ("idle", [])


def test_an_idle_pool_is_idle(guest):
    why = guest.json(f"{WHY} --for 2 -p {start(guest, 'pool').pid}")
    assert (why["verdict"]["kind"], why["waits"]) == ("idle", [])


def test_without_counters_the_hot_function_and_line_are_named(guest):
    why = guest.json(f"{WHY} --for 0.5 -- {BUILD}/programs/hot split 100")
    assert why["verdict"]["kind"] == "busy"
    assert re.search(r"in heavy \(hot.c:\d+\)", why["verdict"]["summary"])
    assert (why["profile"]["basis"], why["steps"]["waits"]["state"]) == ("clock", "skipped")


def test_a_pipe_that_an_idle_process_waits_on_is_told(guest):
    job = guest.start("sh -c 'while :; do sleep 0.05; echo; done' | cat >/dev/null")
    why = guest.json(f"{WHY} --for 2 -p {job.pid}")
    assert why["verdict"]["kind"] == "idle" and "for a pipe" in why["verdict"]["summary"]
    assert who(why["waits"][0]["waiters"][0])[0] == "cat"
