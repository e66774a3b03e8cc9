# SPDX-License-Identifier: GPL-2.0
"""tmactl run on a host whose kernel has no PMU."""

import json
import signal
import sys
from pathlib import Path

import pytest

from recordings import format as tma
from recordings.tool import as_json, tmactl, unwrapped

PAGES, SLEEPS = 5000, 50
# Faults on each page, sleeps, and then prints what the kernel has charged it so far.
WORK = f"""
import json, mmap, resource, time
memory = mmap.mmap(-1, {PAGES} * mmap.PAGESIZE)
for page in range({PAGES}):
    memory[page * mmap.PAGESIZE] = 1
for _ in range({SLEEPS}):
    time.sleep(0.002)
own = resource.getrusage(resource.RUSAGE_SELF)
print(json.dumps(dict(user_seconds=own.ru_utime, system_seconds=own.ru_stime,
                      voluntary_switches=own.ru_nvcsw, involuntary_switches=own.ru_nivcsw,
                      minor_faults=own.ru_minflt, major_faults=own.ru_majflt)))
"""


@pytest.fixture(scope="module", autouse=True)
def no_pmu():
    devices = Path("/sys/bus/event_source/devices")
    if (devices / "cpu").exists() or any(devices.glob("*/cpus")):
        pytest.skip("this host has a PMU")


def test_each_run_has_the_amounts_of_the_commands_children_and_a_recording_keeps_them(tmp_path):
    file = tmp_path / "a.tma"
    done = tmactl("run", "-r", "2", "-o", file, "--format", "json", "--",
                  "sh", "-c", '"$0" -c "$1"; true', sys.executable, WORK)
    report = json.loads(done.stderr)
    assert len(report["runs"]) == 2 and "no PMU" in report["no_counters"]["reason"]
    for run, own in zip(report["runs"], map(json.loads, done.stdout.splitlines())):
        assert all(run[name] >= value - 1e-5 for name, value in own.items()), (run, own)
        assert run["voluntary_switches"] >= SLEEPS
        # The shell and Python's exit add some, but not another run's worth.
        assert run["minor_faults"] < own["minor_faults"] + PAGES / 2
    [row] = report["rows"]
    assert row["cycles"] is None and {value["value"] for value in row["info"].values()} == {None}
    assert as_json("report", file)["runs"] == report["runs"]

    tmactl("run", "-o", tmp_path / "b.tma", "true")
    tmactl("diff", file, tmp_path / "b.tma", "--fail-on", "faults>+0%")
    tmactl("diff", tmp_path / "b.tma", file, "--fail-on", "minor_faults>+500", status=1)


def test_the_recording_is_of_version_1_and_has_a_part(tmp_path):
    tmactl("run", "-o", tmp_path / "a.tma", "true")
    description, run, end = tma.blocks((tmp_path / "a.tma").read_bytes())
    assert (run.kind, end.kind) == (tma.INTERVAL, tma.END)
    [part] = json.loads(description.body)["parts"]
    assert not any(event["planned"] for event in part["events"])


@pytest.mark.parametrize("form", ["text", "json", "csv", "html"])
def test_the_reason_is_given_once(form):
    done = tmactl("run", "-r", "3", "--user", "--format", form, "echo", "out")
    assert done.stdout == "out\n" * 3 and unwrapped(done.stderr).count("no PMU") == 1
    assert "involuntary" in done.stderr and "through perf" not in done.stderr


def test_it_ends_as_the_command_did():
    assert "after run 1 of 3" in tmactl("run", "-r", "3", "sh", "-c", "exit 7", status=7).stderr
    tmactl("run", "sh", "-c", "kill -USR1 $$", status=-signal.SIGUSR1)
    assert "Time" not in tmactl("run", "no-such-program", status=127).stderr
    tmactl("run", "/", status=126)


@pytest.mark.parametrize("options", ["--collector module", "--collector perf", "--level 1",
                                     "--kernel"])
def test_a_request_for_counts_fails_and_runs_nothing(options):
    done = tmactl("run", *options.split(), "echo", "ran", status=1)
    assert done.stdout == "" and "no PMU" in done.stderr
