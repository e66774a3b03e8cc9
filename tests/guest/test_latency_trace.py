# SPDX-License-Identifier: GPL-2.0
"""Intel PT on the emulated server: what perf decodes, and what tmactl latency makes of it."""

import base64
import json
import re
import subprocess

import pytest
from pytest import approx
from test_latency import COUNTED, NO_PMU, REHASH, REQUEST, REQUESTS

from paths import BUILD, CHECKED_TOOL
from perfdata.readers import nanoseconds, script

LATENCY = "tmactl latency --format json"


@pytest.fixture
def record(guest, tmp_path):
    """Brings the file to the host, which decodes it many times as fast."""
    def record(options, mode="work", count=40):
        (tmp_path / "perf.data").write_bytes(base64.b64decode(guest.check(
            f"perf record -q -N -o /run/test/data {options} -- {REQUESTS} {mode} {count} >&2; "
            "base64 /run/test/data")))
        return tmp_path / "perf.data"
    return record


def read(path, function):
    return json.loads(subprocess.check_output(
        [CHECKED_TOOL, "latency", function, "-i", path, "--top", "1000", "--format", "json"]))


def perfs_calls(path, function):
    """Each one's thread and time."""
    began, calls = {}, []
    for words in script(path, "tid,time,flags,ip,sym,addr", "--itrace=cr"):
        if re.search(f" call .* {function}$", " ".join(words)):
            began[words[0]] = nanoseconds(words[1])
        elif re.search(f" return .* {function} =>", " ".join(words)):
            calls.append((int(words[0]), nanoseconds(words[1]) - began.pop(words[0])))
    return sorted(calls)


def times_of(traced):
    return {row["function"]: row["nanoseconds"] for row in traced["paths"]}


@COUNTED
@pytest.mark.parametrize("options, mode, function, instructions", [
    ("-e intel_pt/cyc/u", "work", "rehash", REHASH),
    ("-e intel_pt/cyc,noretcomp/u --per-thread -T", "work", "parse", REQUEST / 4),
    ("-e intel_pt/cyc/u", "threads", "serve", REQUEST)])
def test_perf_and_the_tool_decode_the_same_calls(record, options, mode, function, instructions):
    path = record(options, mode)
    theirs, report = perfs_calls(path, function), read(path, function)
    assert len(theirs) >= 2 and theirs[0][1] > 0.99 * instructions
    ours = sorted((call["tid"], call["nanoseconds"]) for call in report["worst"])
    assert [tid for tid, _ in ours] == [tid for tid, _ in theirs]
    # The two may put an interrupt at a call's very edge on different sides of it.
    differences = sorted(abs(our[1] - their[1]) for our, their in zip(ours, theirs))
    assert differences[(len(ours) - 1) * 9 // 10] < 50
    assert [report["instructions"][end] for end in ("min", "max")] == [
        approx(instructions, abs=30)] * 2


@COUNTED
def test_perfs_defaults_are_enough_to_name_the_slow_function(record):
    report = read(record("-e intel_pt//u"), "serve")
    assert (report["count"], report["cause"]) == (40, "more_work")
    assert report["traces"][0]["extra_in"] == "rehash"


@COUNTED
def test_a_snapshot_gives_the_last_calls(record):
    report = read(record("-e intel_pt/cyc/u -Se -m,128K", "even", 200), "serve")
    assert 2 < report["count"] < 100
    assert report["nanoseconds"]["p50"] == approx(REQUEST, rel=0.01)


@COUNTED
def test_a_pipe_from_perf_is_read_on_its_own_host(guest):
    assert guest.json(f"perf record -q -o - -e intel_pt//u -- {REQUESTS} even 3 | "
                      f"{LATENCY} serve -i -")["count"] == 3


@COUNTED
@pytest.mark.machine(counted_time=True, kernel="6.12")
def test_the_trace_names_the_function_that_only_slow_calls_run(guest):
    report = guest.json(f"{LATENCY} serve --perfetto /run/test/calls.json -- {REQUESTS} work 200")
    assert (report["count"], report["cause"]) == (200, "more_work")
    slowest = report["traces"][0]
    assert (slowest["extra_in"], slowest["covered_percent"]) == ("rehash", approx(100, abs=1))
    assert slowest["nanoseconds"] == report["worst"][0]["nanoseconds"]
    assert REHASH <= times_of(slowest)["rehash"] <= slowest["nanoseconds"] - REQUEST
    events = json.loads(guest.check("cat /run/test/calls.json"))["traceEvents"]
    tracks = [[event["name"] for event in events if event["ph"] == "X" and event["tid"] == tid]
              for tid in sorted({event["tid"] for event in events})]
    assert [(track[0], "rehash" in track) for track in tracks if track] == [
        ("serve", False), *[("serve", True)] * 3]


@COUNTED
def test_a_call_that_overruns_the_ring_has_its_end_under_its_own_name(guest):
    slowest = guest.json(f"{LATENCY} serve --trace -- {REQUESTS} long 20")["traces"][0]
    assert 10 < slowest["covered_percent"] < 90 and slowest["extra_in"] is None
    rows = [(row["depth"], row["function"]) for row in slowest["paths"]]
    assert rows[0] == (0, "serve") and (1, "[not traced]") in rows
    assert "rehash" in times_of(slowest)
    assert slowest["paths"][0]["calls"] == 1


@COUNTED
@pytest.mark.sanitised
def test_a_sleep_is_time_off_the_cpu_below_the_function_that_slept(guest):
    slowest = guest.json(f"{LATENCY} serve --trace -- {REQUESTS} asleep 100")["traces"][0]
    assert slowest["extra_in"] == "[off CPU]"
    assert times_of(slowest)["[off CPU]"] == approx(3_000_000, rel=0.05)
    assert any("nanosleep" in function for function in times_of(slowest))


@NO_PMU
def test_without_pt_a_note_says_so_and_the_rest_goes_on(guest):
    report = guest.json(f"{LATENCY} serve --perfetto /run/test/calls.json -- {REQUESTS} asleep 100")
    assert (report["count"], report["cause"], report["traces"]) == (100, "blocked", None)
    assert "Intel PT" in " ".join(report["notes"])
    guest.check("test ! -e /run/test/calls.json")


@COUNTED
def test_the_manuals_spike_is_found_and_its_fix_removes_it(guest):
    command = f"--for 0.3 -- {BUILD}/examples/spike 9"
    spike = guest.json(f"{LATENCY} handle_request --trace {command}")
    fixed = guest.json(f"{LATENCY} handle_request {command} fixed")
    assert spike["cause"] == "more_work"
    slowest = spike["traces"][0]
    assert slowest["extra_in"] == "expire_sessions", (slowest["covered_percent"], spike["notes"])
    assert fixed["instructions"]["max"] < 2 * fixed["instructions"]["p50"]
    assert fixed["nanoseconds"]["p99"] < spike["nanoseconds"]["p99"] / 5
