# SPDX-License-Identifier: GPL-2.0
"""Figures for each operation, from runs whose counts are made up, and from real ones."""

import csv
import json
import math

import pytest
from pytest import approx

from recordings import format as tma
from recordings.format import HZ, LEVEL_1, SECOND, Recording, numbers, section
from recordings.tool import as_json, save, tmactl, unwrapped

SHARES = [10, 5, 70, 15]
T_2, T_4 = 4.303, 2.776  # of Student's t, from the tables


def runs(path, *each):
    """Of (seconds, operations). Each has 2 G cycles a second, of 6 slots and 1.5 instructions."""
    recording = Recording(command=["./db"])
    for at, (seconds, operations) in enumerate(each):
        head = section(tma.RUN, numbers(seconds * SECOND, seconds * SECOND / 2, 0, 0))
        head += section(tma.OPERATIONS, numbers(operations)) if operations else b""
        counts = tma.body(tma.source(None, SHARES, seconds * HZ, 1.5, seconds), seconds)
        recording.interval(1.7e9 + 10 * at, head + counts, seconds)
    return save(path, recording)


@pytest.fixture
def pair(tmp_path):
    """The later runs take twice as long, for four times the operations."""
    return (runs(tmp_path / "a.tma", *[(seconds, 10**6) for seconds in (1.8, 2, 2.2)]),
            runs(tmp_path / "b.tma", *[(seconds, 4 * 10**6) for seconds in (3.2, 4, 4.8)]))


def test_a_report_divides_amounts_and_slots_by_the_operations(pair):
    report = as_json("report", pair[0])
    figures = report["per_operation"]
    assert {name: figure["value"] for name, figure in figures.items()} == approx({
        "time": 2e-6, "cpu_time": 1e-6, "cycles": 4000, "instructions": 6000,
        **dict(zip(LEVEL_1, [2400, 1200, 16800, 3600]))})
    assert figures["cycles"] == approx({"value": 4000, "error": T_2 * 400 / math.sqrt(3),
                                        "unit": "count"})
    assert figures["tma_retiring"]["unit"] == "slots"
    assert [run["operations"] for run in report["runs"]] == [10**6] * 3


def test_text_html_and_csv_have_the_figures(pair):
    text = tmactl("report", pair[0]).stdout
    assert max(map(len, text.splitlines())) <= 80
    for output in text, tmactl("report", pair[0], "--format", "html").stdout:
        for words in ["time 2 us +-24.8%", "cycles 4 k +-24.8%",
                      "backend_bound 16.8 k +-24.8% slots"]:
            assert words in unwrapped(output)
    table = {line["node"]: line["value"] for line in csv.DictReader(
        tmactl("report", pair[0], "--format", "csv").stdout.splitlines())}
    assert [float(table[name]) for name in ("operations", "time_per_op", "tma_retiring_per_op")
            ] == approx([1e6, 2e-6, 3600])


def test_a_run_that_has_no_operations_is_left_out(tmp_path):
    report = as_json("report", runs(tmp_path / "a.tma", (2, 1000), (0.1, None)))
    assert report["per_operation"]["cycles"] == approx({"value": 4e6, "error": None,
                                                        "unit": "count"})
    assert "per_operation" not in as_json("report", runs(tmp_path / "b.tma", (2, None)))


@pytest.mark.parametrize("part, counts, expected", [
    # A thread whose sibling always ran has half of the core's four slots.
    (dict(model="SKX", smt=True, per_task=True),
     {0x3c: 1000, 0x023c: 0, 0x013c: 10, 0x02c2: 500}, dict(value=50, unit="slots")),
    (dict(model="ZEN5"), {0x76: 1000, 0xc1: 2000}, dict(value=200, unit="slots")),
    (dict(model="SKX"), {0x3c: 1000}, dict(value=None, unit="slots")),
], ids=["shared-slots", "zen", "missing"])
def test_retiring_slots_are_those_of_the_cpus_own_model(tmp_path, part, counts, expected):
    events = [{"name": "", "config": hex(config), "config1": "0x0", "mode": "all", "planned": True}
              for config in counts]
    body = (section(tma.RUN, numbers(SECOND, SECOND, 0, 0))
            + section(tma.OPERATIONS, numbers(10**7)) + section(tma.PART, numbers(SECOND))
            + section(tma.SET, numbers(len(counts), *range(1, len(counts) + 1)))
            + section(tma.SOURCE, numbers(0, 0, SECOND, 1e9, 0, 1, 0, 40, 1e9,
                                          *(1e6 * count for count in counts.values()))))
    recording = Recording([tma.part(events=events, **part)]).interval(1.7e9, body)
    figure = as_json("report", save(tmp_path / "a.tma", recording))["per_operation"]["tma_retiring"]
    assert {key: figure[key] for key in expected} == approx(expected)
    assert ("reason" in figure) == (expected["value"] is None)


def test_diff_compares_each_operation_though_their_numbers_differ(pair):
    diff = as_json("diff", *pair)
    assert diff["amounts"]["cycles"]["percent"] == approx(100)
    assert diff["per_operation"]["cycles"] == approx({
        "before": 4000, "after": 2000, "change": -2000, "percent": -50, "significant": True,
        "noise": T_4 * math.sqrt(2 * 400**2 / 3), "unit": "count"})
    assert diff["per_operation"]["tma_backend_bound"]["change"] == approx(-8400)
    assert "1000000 operations before, and 4000000 after" in diff["warnings"][0]
    text = tmactl("diff", *pair).stdout
    assert max(map(len, text.splitlines())) <= 80
    for words in ["An operation took 50.0% less time.", "! time per op 2 us 1 us -50.0%",
                  "! backend_bound slots per op 16.8 k 8.4 k -50.0% +-22.7%"]:
        assert words in unwrapped(text)
    assert "cycles per op" in tmactl("diff", *pair, "--format", "html").stdout


def test_a_change_within_the_scatter_or_of_single_runs_is_not_significant(pair, tmp_path):
    near = runs(tmp_path / "c.tma", *[(seconds, 2 * 10**6) for seconds in (3.8, 4.2, 4.6)])
    assert as_json("diff", pair[0], near)["per_operation"]["cycles"]["significant"] is False
    single = as_json("diff", runs(tmp_path / "d.tma", (1, 10)), runs(tmp_path / "e.tma", (1, 20)))
    for name in "cycles", "tma_retiring":
        change = single["per_operation"][name]
        assert (change["percent"], change["noise"], change["significant"]) == (
            approx(-50), None, None)


def test_a_side_without_operations_is_named_and_fails_a_limit(pair, tmp_path):
    plain = runs(tmp_path / "c.tma", (2, None))
    diff = as_json("diff", plain, pair[1], "--fail-on", "cycles_per_op>+5%", status=1)
    assert diff["per_operation"]["cycles"]["before"] is None
    assert "operations before are not known" in diff["warnings"][0]
    assert diff["fail_on"][0]["result"] == "unknown"
    assert "run --ops" in tmactl("diff", plain, plain, "--fail-on", "time_per_op>+5%",
                                 status=1).stderr
    assert "per_operation" not in as_json("diff", plain, plain)


def test_limits_per_operation_are_in_percent(pair):
    tmactl("diff", *pair, "--fail-on", "cycles_per_op>+5%")
    assert "+100.00%" in tmactl("diff", *pair[::-1], "--fail-on", "tma_retiring_per_op>+5%",
                                status=1).stderr
    for name in "retiring_per_op", "CYCLES_PER_OP":
        assert "+100.00%" in tmactl("diff", *pair[::-1], "--fail-on", f"{name}>+5%",
                                    status=1).stderr
    assert "percent" in tmactl("diff", *pair, "--fail-on", "cycles_per_op>+5", status=2).stderr
    assert "level 1" in tmactl("diff", *pair, "--fail-on", "faults_per_op>+5%", status=2).stderr


@pytest.mark.parametrize("count", ["0", "-3", "2.5", "1e16", "nan", "many", ""])
def test_a_bad_number_of_operations_is_refused(count):
    assert "--ops takes a whole number" in tmactl("run", "--ops", count, "--", "true",
                                                  status=2).stderr


def test_run_keeps_the_operations_in_its_recording(tmp_path):
    """With or without counters."""
    done = tmactl("run", "--ops", "2.5e3", "-r", "2", "-o", tmp_path / "a.tma", "--format", "json",
                  "--", "true")
    live = json.loads(done.stderr[done.stderr.index("{"):])
    for report in live, as_json("report", tmp_path / "a.tma"):
        assert [run["operations"] for run in report["runs"]] == [2500, 2500]
        assert report["per_operation"]["time"]["value"] == approx(
            sum(run["seconds"] for run in report["runs"]) / 5000)
    bodies = [block.body for block in tma.blocks((tmp_path / "a.tma").read_bytes())]
    assert sum(section(tma.OPERATIONS, numbers(2500)) in body for body in bodies) == 2


def test_a_run_that_fails_has_no_figures_per_operation():
    text = tmactl("run", "--ops", "5", "--", "sh", "-c", "exit 3", status=3).stderr
    assert "left out of the figures per operation" in text and "Per op" not in text
