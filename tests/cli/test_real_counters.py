# SPDX-License-Identifier: GPL-2.0
"""The tool on the build machine's own PMU, wherever perf finds one. No module is ever loaded."""

import json
import os
import subprocess

import pytest
from pytest import approx

from paths import TOOL

pytestmark = pytest.mark.xdist_group("real-counters")

# selftest loads the module if it can. Without this capability modprobe cannot, even for root.
NO_LOADING = ["setpriv", "--bounding-set=-sys_module", "--inh-caps=-sys_module"]
# perf counts the tool too, so the work is long enough to dwarf the start-up of the tool.
WORK = ["awk", "BEGIN { for (i = 0; i < 3e7; i++) sum += i }"]


def run(*words):
    prefix = NO_LOADING if os.geteuid() == 0 else []
    return subprocess.run([*prefix, *words], capture_output=True, text=True, timeout=600,
                          env={**os.environ, "LC_ALL": "C"})


def counted(event, table):
    """Of perf's CSV. A hybrid CPU has a row for each core type."""
    rows = [line.split(",") for line in table.splitlines()]
    return sum(int(row[0]) for row in rows if row[0].isdecimal() and event in row[2])


@pytest.fixture(scope="module", autouse=True)
def pmu():
    if not counted("instructions", run("perf", "stat", "-x,", "-e", "instructions", "true").stderr):
        pytest.skip("perf counts no instructions on this host")


def test_selftest_passes_the_counters_and_loads_no_module():
    was_loaded = os.path.exists("/sys/module/tma")
    done = run(TOOL, "selftest", "--format", "json")
    assert os.path.exists("/sys/module/tma") == was_loaded
    assert done.stdout, done.stderr
    grades = {topic: check["grade"] for topic, check in json.loads(done.stdout)["checks"].items()}
    assert done.returncode == int("failed" in grades.values())
    # The other checks need a quiet machine, and other tests run beside this one.
    assert (grades["instructions"], grades["branches"]) == ("ok", "ok"), done.stdout
    assert was_loaded or grades["module"] == "skipped", done.stdout


def test_the_perf_collector_counts_what_perf_stat_counts_of_the_same_run(tmp_path):
    table, one_cpu = tmp_path / "perf.csv", str(min(os.sched_getaffinity(0)))
    # Pinned, so that perf's figures are counts, and not estimates from a share of the time.
    done = run("taskset", "-c", one_cpu, "perf", "stat", "-x,", "-o", table,
               "-e", "instructions:uD,cycles:uD", "--",
               TOOL, "run", "--collector", "perf", "--user", "--level", "1", "--format", "json",
               "--", *WORK)
    assert done.returncode == 0, done.stderr
    report, _ = json.JSONDecoder().raw_decode(done.stderr[done.stderr.index("{"):])
    row = max(report["rows"], key=lambda row: row["cycles"] or 0)
    theirs = table.read_text()
    assert row["cycles"] == approx(counted("cycles", theirs), rel=0.05)
    assert row["cycles"] * row["info"]["ipc"]["value"] == approx(counted("instructions", theirs),
                                                                 rel=0.05)
