# SPDX-License-Identifier: GPL-2.0
"""Where tmactl latency puts its probes: functions of every shape, USDT, threads and processes."""

import json
import re
import signal

import pytest
from pytest import approx
from test_latency import COUNTED, EACH_KERNEL, NO_PMU, REQUEST, REQUESTS

from paths import BUILD

ORDERS = BUILD / "programs/orders"
LATENCY = "tmactl latency --format json"


def measure(guest, words, mode, count):
    return guest.json(f"{LATENCY} {words} -- {REQUESTS} {mode} {count}")


def start(guest, mode):
    job = guest.start(f"exec {REQUESTS} {mode} 0")
    job.wait_for("running\n")
    return job


def notes(report):
    return " ".join(report["notes"])


@COUNTED
def test_recursion_counts_the_outermost_call_without_the_inner_probes_cost(guest):
    report = measure(guest, "descend", "shapes", 50)
    assert report["count"] == 50 and "with the 450 inside them" in notes(report)
    assert report["nanoseconds"]["p50"] == approx(REQUEST, rel=0.02)


@NO_PMU
def test_a_tail_call_in_the_same_file_is_followed_to_its_return(guest):
    report = measure(guest, "forward", "shapes", 50)
    assert (report["count"], report["probes"]["ends_by"]) == (50, "returns")
    assert report["nanoseconds"]["p50"] == approx(REQUEST, rel=0.01)


@EACH_KERNEL
def test_a_tail_call_into_a_library_takes_the_return_probe(guest):
    report = measure(guest, "doze", "shapes", 50)
    assert (report["count"], report["probes"]["ends_by"]) == (50, "return_probe")
    assert report["nanoseconds"]["p50"] == approx(1_050_000, rel=0.1)


@NO_PMU
def test_a_librarys_function_is_probed_from_the_commands_start(guest):
    report = measure(guest, "usleep", "shapes", 50)
    assert report["count"] == 50 and report["object"].endswith("/libc.so.6")


@NO_PMU
def test_a_call_that_is_jumped_out_of_is_not_joined_to_the_next(guest):
    report = measure(guest, "serve", "jumps", 200)
    assert (report["count"], report["probes"]["abandoned"], report["cause"]) == (190, 10, None)


@NO_PMU
def test_exceptions_pass_through_a_measured_function(guest):
    result = guest.run(f"{LATENCY} Cart::total -- {ORDERS}")
    report = json.loads(result.stdout)
    assert result.stderr == "20 refused\n"
    assert (report["function"], report["count"]) == ("shop::Cart::total", 90)
    assert report["probes"]["abandoned"] == 10


@NO_PMU
def test_a_program_that_throws_never_gets_a_return_probe(guest):
    result = guest.run(f"{LATENCY} confirm -- {ORDERS}")
    report = json.loads(result.stdout)
    assert result.stderr == "20 refused\n" and report["count"] == 90
    assert "whose time is left out" in report["summary"] and "not safe" in notes(report)


@EACH_KERNEL
def test_a_stretch_between_usdt_probes_raises_their_semaphores(guest):
    report = measure(guest, "shop:order-start --until usdt:shop:order__done", "asleep", 200)
    assert (report["function"], report["until"]) == ("shop:order__start", "shop:order__done")
    assert (report["count"], report["cause"]) == (200, "blocked")
    assert report["nanoseconds"]["p50"] == approx(REQUEST, rel=0.01)


@NO_PMU
def test_a_function_that_is_never_called_says_so(guest):
    report = measure(guest, "unused", "even", 10)
    assert (report["count"], report["nanoseconds"], report["cause"]) == (0, None, None)
    assert report["summary"] == "unused was never called."


@NO_PMU
def test_a_call_that_outlasts_the_run_is_mentioned(guest):
    report = guest.json(f"{LATENCY} main --for 100ms -- {REQUESTS} even 0")
    assert (report["count"], report["probes"]["unfinished"]) == (0, 1)
    assert re.search(r"had not ended after (9\d\.\d|1\d\d) ms", report["summary"])


@EACH_KERNEL
def test_threads_that_come_and_go_are_all_measured(guest):
    report = measure(guest, "serve", "threads", 50)
    assert (report["count"], report["threads"]) == (200, 200)


@NO_PMU
def test_new_processes_get_probes_and_strangers_are_not_counted(guest):
    stranger = start(guest, "asleep")
    report = measure(guest, "serve --budget 100", "children", 12)
    stranger.stop()
    assert report["count"] == 12 and "every process that maps that file" in notes(report)


@NO_PMU
def test_a_process_that_ends_is_not_told_to_get_under_load(guest):
    job = start(guest, "even")
    report = guest.json(f"(until grep -qs link_id /proc/*/fdinfo/*; do sleep 0.2; done; "
                        f"sleep 1; kill {job.pid}) & {LATENCY} unused --for 60s -p {job.pid}")
    assert "The process ended" in report["summary"] and report["advice"] is None


@NO_PMU
def test_a_wrapper_is_seen_through(guest):
    assert guest.json(f"{LATENCY} serve -- nice sh -c 'exec {REQUESTS} even 30'")["count"] == 30


@EACH_KERNEL
def test_a_hot_function_is_measured_for_a_share_of_the_time_and_never_stalled(guest):
    """Alone, it is called every microsecond. It exits if it ever loses 10 ms."""
    job = start(guest, "hot")
    report = guest.json(f"taskset -c 0 {LATENCY} tiny --budget 10% --for 2s -p {job.pid}")
    guest.check(f"grep 'State.*running' /proc/{job.pid}/status")
    job.stop()
    probes = report["probes"]
    assert 3 < probes["cost_percent"] < 14 and 0.5 < probes["measured_percent"] < 12
    assert report["count"] > 500 and report["nanoseconds"]["p50"] < 100
    assert "shorter than what the probes add" in notes(report)
    assert "Calls were measured for only" in report["summary"]


@NO_PMU
@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGKILL])
def test_the_code_is_restored_however_the_tool_ends(guest, number):
    job = start(guest, "even")
    code = (f"set -- $(grep -m 1 'r-xp.*requests' /proc/{job.pid}/maps | tr - ' '); "
            f"dd if=/proc/{job.pid}/mem bs=4096 skip=$((0x$1 / 4096)) "
            "count=$(((0x$2 - 0x$1) / 4096)) status=none | md5sum")
    before = guest.check(code)
    tool = guest.start(f"exec {LATENCY} serve --for 1h -p {job.pid}")
    guest.wait_until(f'[ "$({code})" != "{before.strip()}" ]')
    result = tool.stop(number)
    assert guest.check(code) == before and job.running()
    assert number == signal.SIGKILL or json.loads(result.stdout)["function"] == "serve"


@COUNTED
def test_a_standing_collection_gets_its_counters_back(guest):
    guest.check("tmactl start")
    assert measure(guest, "serve", "backend", 200)["by"] == "tma_backend_bound"
    assert guest.json("tmactl status --format json")["state"] == "running"


@NO_PMU
def test_another_user_is_told_what_it_takes(guest):
    result = guest.run("setpriv --reuid 65534 --regid 65534 --clear-groups "
                       f"tmactl latency serve -- {REQUESTS} even 10")
    assert (result.status, result.stdout) == (1, "") and "Run it as root" in result.stderr
