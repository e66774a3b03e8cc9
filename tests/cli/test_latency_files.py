# SPDX-License-Identifier: GPL-2.0
"""tmactl latency -i, on generated Intel PT whose calls are known, and on a real Skylake's."""

import json
import re
import subprocess
from collections import Counter

import pytest
from pytest import approx

from paths import BUILD, CHECKED_TOOL, SHARED
from perfdata import pt
from perfdata.readers import nanoseconds, script
from perfdata.seeds import FILES

REAL = SHARED / "perf-data/intel-skl-pt/perf.data.intel_pt-4.14"
REAL_PIPE = REAL.with_name("perf.data.piped.intel_pt-4.14")
needs_real = pytest.mark.skipif(not REAL.exists(), reason=f"{REAL} is absent")


@pytest.fixture(scope="module")
def program(tmp_path_factory):
    return str(pt.build_program(tmp_path_factory.mktemp("pt") / "server"))


def latency(data, *words, function="serve", status=0):
    done = subprocess.run([CHECKED_TOOL, "latency", function, "-i", "-", *words], input=data,
                          capture_output=True, check=False, timeout=300)
    assert done.returncode == status, done.stderr
    return " ".join((done.stderr if status else done.stdout).decode().split())


def report_of(trace, *words):
    return json.loads(latency(trace.finish().as_file(), "--format", "json", *words))


def paths(traced):
    return [(row["depth"], row["function"], row["nanoseconds"], row["median_nanoseconds"])
            for row in traced["paths"]]


def test_perf_finds_the_same_calls_in_a_generated_trace(program, tmp_path):
    path = pt.of_requests(program).finish().save(tmp_path / "perf.data")
    branches = script(path, "time,ip,addr", "--itrace=cr")
    starts, ends = ([nanoseconds(row[0]) for row in branches if int(row[-1], 16) == to]
                    for to in (pt.SERVE, pt.MAIN + pt.AFTER))
    assert Counter(end - start for start, end in zip(starts, ends)) == {
        10_000: 95, **dict.fromkeys(range(102_000, 503_000, 100_000), 1)}


@pytest.mark.parametrize("form", ["as_file", "as_pipe"])
def test_each_call_has_its_time_and_instructions(program, form):
    report = json.loads(latency(getattr(pt.of_requests(program).finish(), form)(),
                                "--format", "json"))
    assert (report["count"], report["cause"], report["probes"]) == (100, "more_work", None)
    assert [call["nanoseconds"] for call in report["worst"]] == [*range(502_000, 100_000, -100_000)]
    assert (report["nanoseconds"]["min"], report["nanoseconds"]["p50"]) == (10_000, 10_000)
    assert (report["instructions"]["p50"], report["instructions"]["max"]) == (3, 1003)
    assert report["cycles"] is None


def test_the_slowest_calls_stand_beside_a_median_one(program):
    traces = report_of(pt.of_requests(program))["traces"]
    assert [(one["nanoseconds"], one["extra_in"], one["covered_percent"]) for one in traces] == [
        (ns, "slow", 100) for ns in (502_000, 402_000, 302_000)]
    assert paths(traces[0]) == [(0, "serve", 502_000, 10_000), (1, "slow", 500_000, 0)]


@pytest.mark.parametrize("preempted, cause", [(False, "blocked"), (True, "preempted")])
def test_a_call_is_followed_to_another_cpu(program, preempted, cause):
    report = report_of(pt.of_requests(program, pt.WAIT, preempted))
    assert (report["count"], report["cause"]) == (100, cause)
    assert report["worst"][0]["parts"][cause] == 500_000
    assert [call["cpu"] for call in report["worst"]] == [1, 0, 1, 0, 1]
    assert report["traces"][0]["extra_in"] == "[off CPU]"


def test_a_call_with_a_gap_has_no_time(program):
    trace = pt.of_requests(program)
    trace.overflow()
    trace.serve(pt.QUICK, 8000)
    report = report_of(trace)
    assert (report["count"], report["nanoseconds"]["p90"]) == (101, 10_000)
    assert {"The CPU could not write all of its trace, which has gaps.",
            "1 more began, but the trace has a gap or ends within them."} <= {*report["notes"]}


def test_a_trace_that_leads_into_an_endless_loop_gives_what_came_before(program):
    trace = pt.of_requests(program)
    trace.serve(pt.SPIN, 8000)
    report = report_of(trace)
    assert report["count"] == 100 and "could not be decoded" in " ".join(report["notes"])


def test_perfetto_gets_a_track_for_each_call_in_microseconds(program, tmp_path):
    report_of(pt.of_requests(program), "--perfetto", tmp_path / "calls.json")
    events = json.loads((tmp_path / "calls.json").read_text())["traceEvents"]
    tracks = {event["args"]["name"]: [(span["name"], span["ts"], span["dur"]) for span in events
                                      if span["ph"] == "X" and span["tid"] == event["tid"]]
              for event in events if event["name"] == "thread_name"}
    assert len(tracks) == 4
    assert tracks["Median: 10.0 us"] == [("serve", 0, 10), ("quick", 1, 8)]
    assert tracks["Slowest: 502 us"] == [("serve", 0, 502), ("slow", 1, 500)]


def test_text_and_html_name_the_function_with_the_extra_time(program):
    data = pt.of_requests(program).finish().as_file()
    for form in "text", "html":
        assert "extra time in slow, called by serve." in latency(data, "--format", form)


def test_a_function_that_never_ran_and_code_that_is_missing_are_told_apart(program):
    absent = latency(pt.of_requests(program).finish().as_file(), function="sever")
    unknown = latency(pt.of_requests("/opt/gone").finish().as_file(), status=1)
    assert "sever was never called" in absent and "not at hand" not in absent
    assert "its code is not at hand" in unknown


def test_calls_that_a_missing_vdso_hides_are_not_said_never_to_happen(program):
    trace = pt.Trace(program)
    trace.map(pt.PID, 0x7000_0000, 0x1000, "[vdso]", code=True, build_id=b"other" * 4)
    trace.branch(0x7000_0000, 1000)
    trace.branch(pt.MAIN + pt.AFTER, 1000)
    trace.serve(pt.QUICK, 8000)
    report = report_of(trace)
    assert "part of the trace that can be decoded" in report["summary"]
    assert re.search(r"code of \[vdso\]\. .*perf archive", " ".join(report["notes"]))


def test_a_file_that_has_lost_its_build_ids_is_called_cut_short():
    data = pt.of_requests("/opt/gone").finish().as_file()
    assert "cut short" in latency(data[:len(data) // 2], status=1)


@pytest.mark.parametrize("data, message", [
    (FILES["pebs"], "has no Intel PT"), (FILES["spe"], "has no Intel PT"),
    (pt.Trace("/opt/server", pt.WHOLE_RETURNS).finish().as_file(), "has no times"),
    (pt.Trace("/opt/server").as_file(), "holds none")], ids=["pebs", "spe", "untimed", "empty"])
def test_a_file_without_a_usable_trace_is_refused(data, message):
    assert re.search(f"{message}.*perf", latency(data, status=1))


@pytest.mark.parametrize("option", [["--until", "reply"], ["--budget", "3"]])
def test_the_options_of_probes_do_not_go_with_a_file(option):
    assert f"does not go with {option[0]}" in latency(b"", *option, status=2)


def dumped(path):
    return [line.split() for line in subprocess.check_output(
        [BUILD / "checked/trace-dump", path], text=True).splitlines()]


@needs_real
def test_a_real_traces_packets_are_those_that_perf_counts():
    assert Counter(row[1] for row in dumped(REAL) if row[0] == "packet") == {
        "PSB": 10, "TSC": 24, "MTC": 2802, "CBR": 24, "PIP": 441, "TIP": 12039, "TNT": 69516,
        "TIP.PGE": 10, "TIP.PGD": 10}


@needs_real
@pytest.mark.parametrize("path", [REAL, REAL_PIPE], ids=["file", "pipe"])
def test_a_real_trace_stops_just_before_the_kernel_says_that_it_has(path):
    """The kernel's record of each stop has the time of its own clock, and no packet's."""
    stops = [(int(cpu), int(time)) for cpu, time in re.findall(
        r"^(\d+) (\d+) .*PERF_RECORD_AUX ", "\n".join(map(" ".join, script(path, "time", "-D"))),
        re.M)]
    ours = [(int(row[1]), int(row[2])) for row in dumped(path) if row[0] == "off"]
    assert len(ours) == len(stops) > 1
    for (cpu, time), (their_cpu, their_time) in zip(sorted(ours), sorted(stops)):
        assert (cpu, their_time - time) == (their_cpu, approx(1500, abs=1500))


@needs_real
def test_a_real_trace_of_the_kernel_too_says_how_to_record():
    assert "Record user mode only" in latency(REAL.read_bytes(), function="main", status=1)
