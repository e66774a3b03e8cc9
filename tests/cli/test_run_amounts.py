# SPDX-License-Identifier: GPL-2.0
"""A run's CPU time, switches and faults in report and diff, from recordings that are made up."""

import csv
import math

import pytest
from pytest import approx

from paths import ROOT
from recordings import format as tma
from recordings.format import SECOND, Recording, numbers, section
from recordings.tool import as_json, save, tmactl, unwrapped

RELEASED = ROOT / "tests/lib/recordings/version-1/runs.tma"
NO_PMU = {"reason": "there is no PMU", "remedy": "Rent a whole server."}
COUNTS = ["context_switches", "voluntary_switches", "involuntary_switches", "faults",
          "minor_faults", "major_faults"]
T_4 = 2.776  # of Student's t, from the tables


def run(user=1, system=0, voluntary=10, involuntary=2, minor=1000, major=0):
    return (section(tma.RUN, numbers(2 * SECOND, user * SECOND, system * SECOND, 0))
            + section(tma.RUSAGE, numbers(voluntary, involuntary, minor, major)))


def runs(path, *each, no_counters=NO_PMU):
    if no_counters:
        recording = Recording(no_counters=no_counters)
        source = section(tma.SOURCE, numbers(0, 0, 0, 0, 0, 0))
    else:
        recording, source = Recording(), tma.source(None, [10, 5, 70, 15], seconds=2)
    for at, head in enumerate(each):
        recording.interval(1.7e9 + 2 * at, head + tma.body(source, 2), 2)
    return save(path, recording)


@pytest.fixture
def pair(tmp_path):
    return (runs(tmp_path / "a.tma", *[run(minor=minor) for minor in (900, 1000, 1100)]),
            runs(tmp_path / "b.tma", *[run(1, 0.5, 40, 8, minor) for minor in (1900, 2000, 2100)]))


def test_diff_gives_each_amount_with_its_noise_and_no_counts(pair):
    diff = as_json("diff", *pair)
    assert {name: (amount["before"], amount["after"])
            for name, amount in diff["amounts"].items()} == {
        "time": (2, 2), "cycles": (None, None), "instructions": (None, None),
        "cpu_time": (1, 1.5), "user_time": (1, 1), "system_time": (0, 0.5),
        "context_switches": (12, 48), "voluntary_switches": (10, 40),
        "involuntary_switches": (2, 8),
        "faults": (1000, 2000), "minor_faults": (1000, 2000), "major_faults": (0, 0)}
    faults = diff["amounts"]["faults"]
    assert (faults["noise"], faults["significant"]) == (approx(T_4 * 100 * math.sqrt(2 / 3)), True)
    assert diff["before"]["no_counters"] == diff["after"]["no_counters"] == NO_PMU
    assert {node["change"] for node in diff["rows"][0]["metrics"].values()} == {None}


def test_diffs_text_and_page_say_once_why_there_is_no_tree(pair):
    text, page = (tmactl("diff", *pair, "--format", form).stdout for form in ("text", "html"))
    assert max(map(len, text.splitlines())) <= 80
    assert "! faults 1 k 2 k +100.0% +-22.7%" in unwrapped(text)
    for shown in unwrapped(text), page:
        assert shown.count("there is no PMU") == 1 and "involuntary_switches" in shown
        assert "tma_" not in shown and "cycles" not in shown


@pytest.mark.parametrize("limit, status, words", [
    ("cpu_time>+49%", 1, "cpu_time changed by +50.00%"),
    ("user_time>+1%", 0, ""),
    ("system_time>+1000%", 1, "system_time rose from zero"),
    ("system_time<-1%", 0, ""),
    ("major_faults>+1%", 0, ""),
    ("context_switches>+35", 1, "context_switches changed by +36.00"),
    ("context_switches>+36", 0, ""),
    ("faults>+99%", 1, "faults changed by +100.00%"),
    ("cpu_time>+1", 2, "in percent"),
    ("cycles>+1%", 1, "cycles cannot be compared (it needs counters)"),
    ("tma_retiring<-1", 1, "tma_retiring cannot be compared"),
    ("page_faults>+1", 1, "tma_page_faults cannot be compared"),
])
def test_fail_on_takes_the_amounts(pair, limit, status, words):
    done = tmactl("diff", *pair, "--fail-on", limit, status=status)
    assert words in done.stderr and bool(done.stderr) == bool(status)


def test_a_run_with_counters_is_compared_with_one_without(tmp_path, pair):
    counted = runs(tmp_path / "c.tma", run(minor=500), no_counters=None)
    diff = as_json("diff", counted, pair[0])
    assert diff["amounts"]["faults"]["percent"] == approx(100)
    assert [diff["amounts"]["cycles"][side] for side in ("before", "after")] == [tma.HZ, None]
    assert "no_counters" not in diff["before"] and not diff["rows"][0]["bottleneck"]["moved"]
    assert "no counters after" in tmactl("diff", counted, pair[0]).stdout
    assert "no counters before" in tmactl("diff", pair[0], counted).stdout


def test_a_report_has_the_amounts_in_every_format(pair):
    report = as_json("report", pair[1])
    assert [report["runs"][0][name] for name in COUNTS] == [48, 40, 8, 1900, 1900, 0]
    assert report["no_counters"] == NO_PMU and report["rows"][0]["cycles"] is None
    for form in "text", "html":
        shown = unwrapped(tmactl("report", pair[1], "--format", form).stdout)
        assert "(voluntary 40, involuntary 8)" in shown and "(minor 2 k, major 0)" in shown
        assert shown.count("there is no PMU") == 1 and "Rent a whole server." in shown
    table = tmactl("report", pair[1], "--format", "csv").stdout
    lines = {line["node"]: line for line in csv.DictReader(table.splitlines())}
    assert [(lines[name]["value"], lines[name]["unit"]) for name in ("cpu_time", "faults")] == [
        ("1.5", "seconds"), ("2000.0", "count")]
    assert lines["tma_retiring"]["value"] == lines["cycles"]["value"] == ""
    assert table.count("there is no PMU") == 1


def test_counts_that_a_recording_lacks_are_not_zero(tmp_path, pair):
    assert [as_json("report", RELEASED)["runs"][0][name] for name in COUNTS] == [None] * 6
    assert "Faults" not in tmactl("report", RELEASED).stdout
    assert "all,faults,0,,,,count" in tmactl("report", RELEASED, "--format", "csv").stdout
    diff = as_json("diff", RELEASED, pair[0], "--fail-on", "major_faults>+1%", status=1)
    assert diff["amounts"]["faults"]["before"] is None
    assert diff["fail_on"][0]["result"] == "unknown"
    mixed = runs(tmp_path / "c.tma", run(), section(tma.RUN, numbers(SECOND, SECOND, 0, 0)))
    assert [run["faults"] for run in as_json("report", mixed)["runs"]] == [1000, None]


def test_joined_runs_with_and_without_counters_are_not_added_up(tmp_path, pair):
    joined = runs(tmp_path / "c.tma", run(), no_counters=None)
    joined.write_bytes(pair[0].read_bytes() + joined.read_bytes())
    report = as_json("report", joined)
    assert len(report["runs"]) == 1 and "no_counters" not in report
    assert "differs in having counters" in " ".join(report["notes"])


def test_a_recordings_reason_is_escaped(tmp_path):
    file = runs(tmp_path / "a.tma", run(), no_counters={"reason": "\x1b[2J<x>", "remedy": "\x1b"})
    for form in "text", "json", "csv", "html":
        assert "\x1b" not in tmactl("report", file, "--format", form).stdout
    assert "\x1b" not in tmactl("diff", file, file).stdout
    assert "<x>" not in tmactl("diff", file, file, "--format", "html").stdout
