# SPDX-License-Identifier: GPL-2.0
"""tmactl report on recordings that were written from the format's specification."""

import calendar
import os
import subprocess

import pytest
from pytest import approx

from paths import TOOL
from recordings import format as tma
from recordings.format import Recording
from recordings.tool import as_json, level_1, save, tmactl, unwrapped

CALM, STORM = [10, 10, 15, 65], [5, 5, 80, 10]
BERLIN = "CET-1CEST,M3.5.0,M10.5.0/3"


def utc(*fields):
    return calendar.timegm(fields + (0,) * (6 - len(fields)))


THREE = utc(2024, 3, 5, 3)


@pytest.fixture
def night(tmp_path):
    """03:00 to 03:20, with a storm in the minute 03:12, and nothing from 03:09 to 03:10."""
    save(tmp_path / "000001-20240305T030000Z.tma", Recording().steady(THREE, 540, CALM))
    save(tmp_path / "000002-20240305T031000Z.tma",
         Recording().steady(THREE + 600, 120, CALM).steady(THREE + 720, 60, STORM)
         .steady(THREE + 780, 420, CALM))
    return tmp_path


def test_a_time_alone_is_that_minute_or_second(night):
    for at, seconds in [("03:12", 60), ("03:12:59", 1), ("2024-03-05T04:12+01:00", 60),
                        (f"@{THREE + 720}", 1), ("2024-03-05T03:12:07.000+00:00", 1)]:
        report = as_json("report", night, "--at", at)
        assert (report["seconds"], level_1(report["rows"][0])) == (seconds, approx(STORM)), at


def test_with_last_the_window_ends_at_that_time_and_its_gaps_are_shown(night):
    report = as_json("report", night, "--at", "03:13", "--last", "5m")
    assert report["window"] == {
        "from": "2024-03-05T03:08:00.000+00:00", "to": "2024-03-05T03:13:00.000+00:00",
        "seconds": 300, "time_zone": "UTC",
        "gaps": [{"from": "2024-03-05T03:09:00.000+00:00", "to": "2024-03-05T03:10:00.000+00:00",
                  "seconds": 60}]}
    assert report["seconds"] == 240
    assert level_1(report["rows"][0]) == approx([(3 * a + b) / 4 for a, b in zip(CALM, STORM)])
    assert report["rows"][0]["info"]["utilisation"]["value"] == approx(100)

    text = tmactl("report", night, "--at", "03:13", "--last", "5m").stdout
    assert "2024-03-05 03:08:00 to 03:13:00 UTC, on db7" in text
    assert "03:09:00 to 03:10:00" in text and f"[{'#' * 12}{'.' * 12}{'#' * 36}]" in text
    assert len(text.splitlines()) <= 24 and max(map(len, text.splitlines())) <= 80
    table = tmactl("report", night, "--format", "csv")
    assert "03:09:00 to 03:10:00" in table.stderr and "03:09" not in table.stdout


def test_time_beyond_either_end_is_a_gap_too(night):
    window = as_json("report", night, "--at", "03:25", "--last", "30m")["window"]
    assert [gap["seconds"] for gap in window["gaps"]] == [300, 60, 300]


def test_last_alone_counts_back_from_the_recordings_end(night):
    window = as_json("report", night, "--last", "2m")["window"]
    assert (window["from"][11:19], window["to"][11:19]) == ("03:18:00", "03:20:00")


def test_times_are_in_the_readers_zone_which_is_stated(night):
    text = unwrapped(tmactl("report", night, "--at", "04:12", zone=BERLIN).stdout)
    assert "04:12:00 to 04:13:00 CET (UTC+01:00), on db7, whose own zone was UTC+00:00" in text
    assert "tma_backend_bound 80.0%" in text


def test_a_time_without_a_date_can_be_yesterdays(tmp_path):
    file = save(tmp_path / "a.tma", Recording().steady(utc(2024, 3, 4, 23, 59), 60, STORM)
                .steady(utc(2024, 3, 5), 60, CALM))
    assert as_json("report", file, "--at", "23:59")["window"]["from"].startswith("2024-03-04T23:59")


def test_an_hour_that_came_twice_or_never_is_not_guessed(tmp_path):
    file = save(tmp_path / "a.tma", Recording().steady(utc(2024, 10, 27, 0, 30), 60, STORM)
                .steady(utc(2024, 10, 27, 1, 30), 60, CALM))
    twice = tmactl("report", file, "--at", "2024-10-27 02:30", zone=BERLIN, status=2).stderr
    assert "Add +02:00 for the first, or +01:00 for the second" in twice
    first = as_json("report", file, "--at", "2024-10-27 02:30+02:00", zone=BERLIN)
    assert level_1(first["rows"][0]) == approx(STORM)
    assert "02:30:00 CEST (UTC+02:00) to 02:31:00 CET (UTC+01:00)" in unwrapped(
        tmactl("report", file, zone=BERLIN).stdout)
    assert "skipped" in tmactl("report", file, "--at", "2024-03-31 02:30", zone=BERLIN,
                               status=2).stderr


def test_a_time_that_was_not_recorded_is_told_with_those_that_were(night):
    message = tmactl("report", night, "--at", "03:09", status=1).stderr
    assert "nothing was recorded from 2024-03-05 03:09:00 to 03:10:00 UTC" in message
    assert "2024-03-05 03:00:00 to 03:20:00 UTC" in message


def test_a_coarse_interval_answers_for_any_second_in_it(tmp_path):
    minute = tma.body(tma.source(0, STORM, 60 * tma.HZ, seconds=60), 60)
    file = save(tmp_path / "a.tma", Recording().intervals(THREE, 5, minute, 60))
    window = as_json("report", file, "--at", "03:02:45")["window"]
    assert (window["from"][11:19], window["seconds"], window["gaps"]) == ("03:02:00", 60, [])


def test_the_topology_comes_from_the_file(tmp_path):
    content = tma.body(b"".join(tma.source(cpu, CALM if cpu < 200 else STORM)
                                for cpu in range(400)))
    file = save(tmp_path / "no-suffix", Recording([tma.part(400)]).interval(THREE, content))
    rows = as_json("report", file, "--per", "socket")["rows"]
    assert [(row["scope"], level_1(row)) for row in rows[1:]] == [
        ("socket0", approx(CALM)), ("socket1", approx(STORM))]


def test_counts_of_different_modes_are_never_added(tmp_path):
    recording = Recording().steady(THREE, 5, CALM)
    recording.describe([tma.part(mode="user")]).steady(THREE + 5, 2, STORM)
    report = as_json("report", save(tmp_path / "a.tma", recording))
    assert (report["privilege"], report["seconds"]) == ("user", 2)
    assert "The time before 03:00:05 is left out" in " ".join(report["notes"])


def test_time_that_is_there_twice_is_noted(tmp_path):
    file = save(tmp_path / "a.tma", Recording().steady(THREE, 9, CALM).steady(THREE + 2, 9, CALM))
    assert "there twice" in " ".join(as_json("report", file)["notes"])


def test_an_event_is_known_by_its_encoding_and_not_its_name(tmp_path):
    part = tma.part(formulas="Intel TMA 4.8")
    part["events"][1].update(name="INST_RETIRED.ANY", config="0x7777")
    report = as_json("report", save(tmp_path / "a.tma", Recording([part]).steady(THREE, 1, CALM)))
    assert report["rows"][0]["info"]["ipc"]["value"] is None
    assert "recorded for the formulas of Intel TMA 4.8" in " ".join(report["notes"])


def test_what_a_later_version_adds_is_passed_over(tmp_path):
    recording = Recording([tma.part(colour="blue")], mood={"calm": True})
    recording.data += tma.frame(77, 0, 0, 0, tma.pack(b"news"))
    recording.interval(THREE, tma.section(99, b"news") + tma.body(
        tma.source(0, STORM, more=b"news") + tma.section(1000, b"")))
    report = as_json("report", save(tmp_path / "a.tma", recording))
    assert level_1(report["rows"][0]) == approx(STORM)
    assert "damaged" not in " ".join(report["notes"])


def test_a_newer_file_asks_for_a_newer_tool(tmp_path, night):
    newer = night / "000003-20240305T032000Z.tma"
    newer.write_bytes(tma.frame(tma.DESCRIPTION, 0, 0, 0, b"", version=2))
    message = tmactl("report", newer, status=1).stderr
    assert "format version 2, and this tmactl reads up to version 1" in message
    assert "newer tmactl" in message
    report = as_json("report", night)
    assert report["seconds"] == 1140 and "format version 2" in " ".join(report["notes"])

    save(newer, Recording([tma.part(model="DMR\x1b[2J")]).steady(THREE, 1, CALM))
    assert "does not know its CPU model 'DMR\\x1b[2J'" in tmactl("report", newer, status=1).stderr


def test_damage_costs_only_the_second_that_it_hits(tmp_path):
    recording = Recording().steady(THREE, 10, CALM)
    hit = list(tma.blocks(bytes(recording.data)))[4]
    recording.data[hit.end - 9] ^= 0x10
    recording.data += bytes(5000)  # as a power cut can leave it
    report = as_json("report", save(tmp_path / "a.tma", recording))
    assert report["seconds"] == 9 and level_1(report["rows"][0]) == approx(CALM)
    assert [gap["from"][11:19] for gap in report["window"]["gaps"]] == ["03:00:03"]
    assert f"a.tma is damaged from byte {hit.offset}" in " ".join(report["notes"])


def test_a_file_without_anything_sound_says_why(tmp_path):
    file, whole = tmp_path / "a.tma", Recording().steady(THREE, 1, CALM).data
    for content, words in [(b"", "is empty"), (os.urandom(9000), "damaged throughout"),
                           (whole[:20], "cut off"), (whole[:-1], "before its first complete")]:
        file.write_bytes(content)
        assert words in tmactl("report", file, status=1).stderr
    file.unlink()
    assert "No such file" in tmactl("report", file, status=1).stderr
    assert "there is no recording in" in tmactl("report", tmp_path, status=1).stderr


def test_a_files_texts_cannot_steer_the_terminal(tmp_path):
    evil = "\x1b]0;x\x07"
    note = tma.section(tma.NOTE, tma.sized(evil.encode()))
    recording = Recording([tma.part(formulas=evil)], host=evil, utc_offset=evil)
    recording.interval(THREE, tma.body(tma.source(0, CALM) + note))
    history = save(tmp_path / "a.tma", recording)
    command = save(tmp_path / "\x1bb.tma", Recording(command=[evil, 5]).run(1, CALM))
    for words in [("report", history, "--all"), ("report", command), ("diff", history, command)]:
        text = tmactl(*words).stdout
        assert "\\x1b]0;x\\x07" in text and "\x1b" not in text


def test_a_day_of_128_cpus_is_reported_in_under_256_mib(tmp_path):
    file = save(tmp_path / "day.tma", Recording([tma.part(128)]).steady(THREE, 86400, STORM, 128))
    done = subprocess.run(["sh", "-c", 'ulimit -v 262144; exec "$0" report "$1" --per cpu',
                           TOOL, file], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    assert "24 h 00 min, 128 of 128 CPUs busy" in done.stdout


@pytest.mark.parametrize("words, complaint", [
    (["report", "--at", "25:00"], "--at takes a time of day"),
    (["report", "--at", "2024-02-30 01:00"], "--at takes a time of day"),
    (["report", "--at", "03:12 tomorrow"], "--at takes a time of day"),
    (["report", "--at", "03:12", "--for", "1s"], "--for measures now"),
    (["report", __file__, "--at", "03:12"], "need a recording"),
    (["record", "--trigger", "tma_retiring=5"], "--trigger takes a condition"),
    (["record", "--trigger", "tma_retiring>5 for ever"], "'for' in --trigger takes a time"),
    (["record", "--max-size", "1K"], "from 64K"),
    (["record", "--max-size", "5Gx"], "from 64K"),
    (["record", "--interval", "1.5s"], "whole seconds"),
    (["record", "-o", "a.tma", "--max-size", "1G"], "needs a directory"),
    (["report", "-p", "1", "--per", "cgroup"], "a process cannot be split by cgroup"),
    (["run"], "needs a command"),
    (["run", "-r", "0", "true"], "--repeat takes a whole number"),
    (["export", "--per", "rack"], "--per takes"),
    (["export", "--level", "2"], "need --for"),
])
def test_bad_usage_is_named(words, complaint):
    assert complaint in tmactl(*words, status=2).stderr


def test_cgroups_show_their_share_of_the_cycles_and_add_up_to_the_cpus(tmp_path):
    """CPU 1 is idle, at 1% of a second."""
    cycles = {0: 99, 1: 1, b"/db": 25, b"/web": 75}
    content = tma.body(b"".join(tma.source(who, CALM, tma.HZ * percent / 100)
                                for who, percent in cycles.items()))
    file = save(tmp_path / "by.tma", Recording([tma.part(keys="cgroup")]).interval(THREE, content))
    rows = as_json("report", file, "--per", "cgroup")["rows"]
    assert {row["scope"]: row["cycles"] / tma.HZ for row in rows} == approx(
        {"all": 1, "/web": 0.75, "/db": 0.25})
    text = unwrapped(tmactl("report", file, "--per", "cgroup").stdout)
    assert all(words in text for words in ["scope share", "all 100.0", "/web 75.0", "/db 25.0"])
