# SPDX-License-Identifier: GPL-2.0
"""Files that perf records on this host: their samples, and which programs may name their code."""

import json
import os
import shutil
import struct
import subprocess

import pytest
from test_profile import HOT, folded, hottest, privileged, run  # noqa: F401

from paths import BUILD, CHECKED_TOOL
from perfdata.readers import dump, nanoseconds, newest_perf, script

RECORD = ["record", "-q", "--no-bpf-event", "-e", "cpu-clock:u", "-c", "1000000"]


@pytest.fixture
def home(sampling, tmp_path, monkeypatch):
    """Has a copy of the program, and perf's cache of build ids."""
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.delenv("PERF_BUILDID_DIR", raising=False)
    (tmp_path / "bin").mkdir()
    shutil.copy(HOT, tmp_path / "bin")
    return tmp_path


def record(home, *options, perf="perf"):
    run(perf, *RECORD, *options, "-o", home / "perf.data", home / "bin/hot", "split", "0.3")
    return home / "perf.data"


def profile(path):
    return json.loads(run(CHECKED_TOOL, "profile", "-i", path, "--format", "json").stdout)


def perfs_hottest(path):
    names = [words[1] for words in script(path, "ip,sym", "-G")]
    return max(names, key=names.count)


def replace_program(home):
    os.remove(home / "bin/hot")
    shutil.copy(BUILD / "programs/sharing", home / "bin/hot")


@pytest.mark.parametrize("newest", [False, True])
@pytest.mark.parametrize("options", [[], ["-z"], ["-g", "--sample-cpu"], ["-B", "--buildid-mmap"],
                                     ["--call-graph", "dwarf"], ["-e", "{task-clock,cs}:S"]],
                         ids=" ".join)
def test_the_samples_and_the_hottest_function_are_perfs(home, options, newest):
    path = record(home, *options, perf=newest_perf() if newest else "perf")
    theirs = [(nanoseconds(time), int(ip, 16))
              for time, event, ip in script(path, "time,event,ip", "-G") if "cpu-clock" in event]
    assert len(theirs) > 20
    assert [(one["time"], one["ip"]) for one in dump(path, "cpu-clock")] == theirs
    assert hottest(profile(path))["function"] == perfs_hottest(path)


@pytest.mark.parametrize("how", ["fp", "dwarf"])
def test_stacks_lead_from_main(home, how):
    path = record(home, "--call-graph", how)
    stacks = folded(run(CHECKED_TOOL, "profile", "-i", path, "--format", "folded").stdout)
    heaviest = max(stacks, key=stacks.get)
    assert ";main;split;heavy;" in ";".join(heaviest)


def test_the_kernels_samples_lead_from_main_too_by_dwarf(home, privileged):  # noqa: F811
    run("perf", "record", "-q", "--no-bpf-event", "-e", "cpu-clock:k", "--call-graph", "dwarf",
        "-o", home / "perf.data", home / "bin/hot", "syscalls", "0.3")
    stacks = folded(run(CHECKED_TOOL, "profile", "-i", home / "perf.data", "--format",
                        "folded").stdout)
    assert "main" in max(stacks, key=stacks.get)


def test_a_file_that_has_lost_its_end_still_names_an_unchanged_program(home):
    path = record(home, "-N")
    expected = perfs_hottest(path)
    data = path.read_bytes()
    path.write_bytes(data[:sum(struct.unpack_from("QQ", data, 40)) - 100])
    assert hottest(profile(path))["function"] == expected


def test_the_remedy_for_a_folder_works(home):
    folder = record(home, "--threads")
    remedy = run(CHECKED_TOOL, "profile", "-i", folder, status=1).stderr.split("one file:")[1]
    run("sh", "-c", remedy.replace("FOLDER", str(folder)).replace("FILE", str(home / "one")))
    assert profile(home / "one")["samples"] > 20


def test_the_other_members_of_a_sampled_group_are_said_to_be_left_out(home):
    notes = profile(record(home, "-e", "{task-clock,page-faults}:S"))["notes"]
    assert any("group's other events" in note for note in notes)


def test_perf_may_feed_it_directly(home):
    command = ["perf", *RECORD, "-o", "-", home / "bin/hot", "split", "0.3"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as perf:
        done = run(CHECKED_TOOL, "profile", "-i", "-", "--format", "json", stdin=perf.stdout)
    assert hottest(json.loads(done.stdout))["function"] == perfs_hottest(record(home))


@pytest.mark.parametrize("ids", ["-N", "-B"])
def test_another_program_at_the_recorded_path_names_nothing(home, ids):
    path = record(home, ids)
    replace_program(home)
    report = profile(path)
    assert (hottest(report)["function"], hottest(report)["object"]) == (None, f"{home}/bin/hot")
    assert any("bin/hot has no names" in note for note in report["notes"])


def test_a_program_without_a_build_id_that_was_overwritten_in_place_names_nothing(home):
    path = record(home, "-B")
    os.utime(path, (1, 1))
    shutil.copyfile(BUILD / "programs/sharing", home / "bin/hot")
    assert hottest(profile(path))["function"] is None


def test_perfs_own_copy_names_a_program_that_has_been_rebuilt(home):
    path = record(home)
    expected = perfs_hottest(path)
    replace_program(home)
    assert hottest(profile(path))["function"] == expected


def test_a_copy_beside_the_file_names_it_too(home):
    path = record(home, "-N")
    expected = perfs_hottest(path)
    os.rename(home / "bin/hot", home / "hot")
    assert hottest(profile(path))["function"] == expected
