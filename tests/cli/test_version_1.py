# SPDX-License-Identifier: GPL-2.0
"""Files that tmactl 0.1.0 wrote on the emulated server. They must open for ever: never remake them.

    tmactl run -r 3 -o runs.tma -- pmu-load contended 1
    tmactl record -o history.tma --by cgroup --for 5s    # contended in /db, padded in /web
"""

import json

import pytest
from pytest import approx

from paths import ROOT
from recordings import format as tma
from recordings.tool import as_json, level_1

FILES = ROOT / "tests/lib/recordings/version-1"
# What pmu-load was told to count.
CONTENDED, PADDED = approx([10, 5, 75, 10], abs=0.5), approx([35, 5, 10, 50], abs=0.5)


def is_whole(report):
    return report["window"]["gaps"] == [] and not any("byte" in note for note in report["notes"])


def test_the_history_opens_whole_by_cpu_and_by_cgroup():
    for per, first, second in ("cpu", "cpu0", "cpu1"), ("cgroup", "/db", "/web"):
        report = as_json("report", FILES / "history.tma", "--per", per)
        rows = {row["scope"]: row for row in report["rows"]}
        assert (level_1(rows[first]), level_1(rows[second])) == (CONTENDED, PADDED)
        assert rows[first]["bottleneck"] == "tma_contested_accesses"
        assert rows[first]["metrics"]["tma_l3_bound"]["value"] == approx(50, abs=0.5)
        assert rows[first]["metrics"]["tma_l3_bound"]["error"] is not None
        assert (report["model"], report["host"]) == ("SPR", "example") and is_whole(report)
        assert report["window"]["from"] == "2026-12-25T05:27:18.000+00:00"
        assert (report["window"]["seconds"], report["seconds"]) == (5, approx(5, abs=0.1))


def test_a_cgroup_is_selected_and_named():
    report = as_json("report", FILES / "history.tma", "--cgroup", "web")
    assert [(row["scope"], level_1(row)) for row in report["rows"]] == [
        ("all", PADDED), ("/web", PADDED)]
    assert "Only the cgroup web" in " ".join(report["notes"])


def test_the_runs_open_whole():
    report = as_json("report", FILES / "runs.tma")
    assert report["command"] == ["pmu-load", "contended", "1"] and is_whole(report)
    assert [(run["seconds"], run["status"]) for run in report["runs"]] == [
        (approx(1, abs=0.01), 0)] * 3
    assert level_1(report["rows"][0]) == CONTENDED
    assert report["rows"][0]["info"]["ipc"]["value"] == approx(0.5, abs=0.01)


@pytest.mark.parametrize("name, intervals", [("history.tma", 5), ("runs.tma", 3)])
def test_they_are_framed_as_specified(name, intervals):
    description, *middle, end = tma.blocks((FILES / name).read_bytes())
    assert [block.kind for block in middle].count(tma.INTERVAL) == intervals
    assert (end.kind, end.start, end.stop) == (tma.END, middle[0].start, middle[-1].stop)
    [part] = json.loads(description.body)["parts"]
    assert (part["formulas"], part["cpus"]) == ("Intel TMA 5.2", [[0, 0], [0, 1]])
    assert {"name": "INST_RETIRED.ANY", "config": "0xc0", "config1": "0x0", "mode": "all",
            "planned": True} in part["events"]
