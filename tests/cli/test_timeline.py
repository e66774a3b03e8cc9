# SPDX-License-Identifier: GPL-2.0
"""Directories of recordings with two hosts, a clock that was set, and repeated time."""

import pytest
from pytest import approx

from recordings import format as tma
from recordings.format import HZ, SECOND, Recording
from recordings.tool import as_json, level_1, save

CALM, STORM = [10, 10, 15, 65], [5, 5, 80, 10]
NOON = 1709640000
BOOT, NEXT_BOOT = "0b007" + "0" * 31, "0b007" + "1" * 31


def booted(seconds, boot_id=BOOT, **members):
    return Recording(boot_id=boot_id, booted=seconds * SECOND, **members)


def fill(directory, *recordings):
    for number, recording in enumerate(recordings, 1):
        save(directory / f"{number:06}-20240305T120000Z.tma", recording)
    return directory


def summary(report):
    return (report["start_time"], report["seconds"], report["window"]["gaps"],
            level_1(report["rows"][0]))


@pytest.mark.parametrize("step", [3600, -3600, -5])
def test_times_from_before_the_clock_was_set_are_by_the_later_clock(tmp_path, step):
    fill(tmp_path, booted(NOON - 99).steady(NOON, 10, CALM),
         booted(NOON - 99 + step).steady(NOON + 10 + step, 10, STORM))
    then = NOON + step
    mixed = approx([7.5, 7.5, 47.5, 37.5])
    assert summary(as_json("report", tmp_path)) == (then, 20, [], mixed)
    assert summary(as_json("report", tmp_path, "--last", "10s")) == (
        then + 10, 10, [], approx(STORM))
    early = as_json("report", tmp_path, "--at", f"@{then + 3}")
    assert level_1(early["rows"][0]) == approx(CALM)
    assert f"set {'forward' if step > 0 else 'back'} by {abs(step)}.0 s" in early["notes"][0]


def test_the_last_seconds_are_those_of_the_last_file_though_an_earlier_boot_was_ahead(tmp_path):
    fill(tmp_path, booted(NOON).steady(NOON + 3600, 10, CALM),
         booted(NOON, NEXT_BOOT).steady(NOON + 60, 10, STORM))
    assert summary(as_json("report", tmp_path, "--last", "5s")) == (NOON + 65, 5, [], approx(STORM))


@pytest.mark.parametrize("later", [0, 100])
def test_two_hosts_are_not_added_up(tmp_path, later):
    fill(tmp_path, Recording(host="db7").steady(NOON, 10, CALM),
         Recording(host="web\x1b1").steady(NOON + later, 5, STORM))
    report = as_json("report", tmp_path)
    assert summary(report) == (NOON + later, 5, [], approx(STORM))
    assert r"host web\x1b1 is shown. The recordings of db7 are left out" in report["notes"][0]
    early = as_json("report", tmp_path, "--at", f"@{NOON + 8}")
    assert (early["host"], early["notes"]) == ("db7", [])


def test_a_host_that_is_renamed_within_a_boot_stays_one_host(tmp_path):
    fill(tmp_path, booted(NOON, host="localhost").steady(NOON, 10, CALM),
         booted(NOON, host="db7").steady(NOON + 10, 10, CALM))
    report = as_json("report", tmp_path)
    assert (report["host"], report["seconds"], report["notes"]) == ("db7", 20, [])


def test_a_repeat_serves_for_keys_alone_and_a_note_tells_of_other(tmp_path):
    recording = Recording().steady(NOON, 8, CALM).describe([tma.part(keys="cgroup")])
    sources = b"".join(tma.source(who, CALM, 8 * HZ, seconds=8) for who in (0, 1, b"/db", b"other"))
    recording.data += tma.frame(tma.REPEAT, recording.key, NOON * SECOND, (NOON + 8) * SECOND,
                                tma.pack(tma.body(sources, 8)))
    fill(tmp_path, recording)
    by_cpu = as_json("report", tmp_path)
    assert (by_cpu["rows"][0]["cycles"], by_cpu["notes"]) == (16 * HZ, [])
    by_key = as_json("report", tmp_path, "--per", "cgroup", "--at", f"@{NOON + 3}")
    assert (by_key["seconds"], by_key["rows"][1]["cycles"]) == (8, 8 * HZ)
    assert "found the table full" in by_key["notes"][0]


def test_cycles_that_no_key_has_are_stated(tmp_path):
    sources = b"".join(tma.source(who, CALM) for who in (0, 1, b"/db"))
    fill(tmp_path, Recording([tma.part(keys="cgroup")]).intervals(NOON, 5, tma.body(sources)))
    [note] = as_json("report", tmp_path, "--per", "cgroup")["notes"]
    assert note.startswith("50% of the CPUs' cycles are in no cgroup's row")


def test_time_that_is_missing_within_intervals_is_stated(tmp_path):
    def second(*held):
        return tma.body(b"".join(tma.source(cpu, CALM, seconds * HZ, seconds=seconds)
                                 for cpu, seconds in enumerate(held)), max(held))

    fill(tmp_path, Recording().intervals(NOON, 4, second(0.5, 0.5))
         .intervals(NOON + 4, 6, second(1, 0.5)))
    everywhere, on_one = as_json("report", tmp_path)["notes"]
    assert "no data for 2.0 s of 10.0 s" in everywhere and "3.0 s more on CPU 1:" in on_one
