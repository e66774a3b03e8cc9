# SPDX-License-Identifier: GPL-2.0
"""Each form of perf.data, damaged ones, and other files that are given in its place."""

import gzip
import json
import random
import subprocess
from struct import pack

import pytest
from test_profile import ODD, run

from paths import CHECKED_TOOL, ROOT
from perfdata import seeds
from perfdata.readers import dump, nanoseconds, script
from perfdata.writer import ID, IDENTIFIER, PLAIN, Event, Recording, record

CODE = 0x400000


def steady(count=200, **options):
    recording = Recording([Event("cycles"), Event("instructions", config=1)], **options)
    recording.name(1, "first")
    recording.map(1, CODE, 0x10000, "/opt/first", code=True)
    for n in range(count):
        recording.sample(CODE + n, cpu=n % 4, event=n % 4 == 3)
        if n % 50 == 49:
            recording.end_round()
    return recording


def cycles_of(count):
    return [CODE + n for n in range(count) if n % 4 != 3]


def ips(path, event="cycles"):
    return [one["ip"] for one in dump(path, event)]


def profile(path, *words):
    return json.loads(run(CHECKED_TOOL, "profile", "-i", path, "--format", "json", *words).stdout)


def refusal(path, *words, command="profile", status=1):
    done = run(CHECKED_TOOL, command, "-i", path, *words, status=status)
    assert not done.stdout
    return " ".join(done.stderr.split())


@pytest.fixture
def path(tmp_path):
    return tmp_path / "perf.data"


@pytest.mark.parametrize("form", [Recording.as_file, Recording.as_pipe])
def test_perf_reads_what_these_tests_write(path, form):
    path.write_bytes(form(steady()))
    theirs = [(nanoseconds(time), int(ip, 16)) for time, event, ip in script(path, "time,event,ip")
              if event == "cycles:"]
    assert [ip for _, ip in theirs] == cycles_of(200)
    assert [(one["time"], one["ip"]) for one in dump(path, "cycles")] == theirs


@pytest.mark.parametrize("form", [Recording.as_file, Recording.as_pipe])
@pytest.mark.parametrize("attr_size", [64, 112, 176, 1024])
def test_an_attribute_of_any_size_is_read(path, form, attr_size):
    path.write_bytes(form(steady(attr_size=attr_size)))
    assert ips(path) == cycles_of(200)


@pytest.mark.parametrize("piece", [5, 100, 60000])
def test_compressed_records_may_end_in_the_middle_of_a_sample(path, piece):
    recording = steady()
    recording.compress(piece)
    assert ips(recording.save(path)) == cycles_of(200)


@pytest.mark.parametrize("form", [Recording.as_file, Recording.as_pipe])
def test_either_form_may_come_through_a_pipe(form):
    done = subprocess.run([CHECKED_TOOL, "profile", "-i", "-", "--format", "json"],
                          input=form(steady()), capture_output=True, check=True)
    report = json.loads(done.stdout)
    assert (report["samples"], report["model"]) == (150, "SPR")


def test_samples_come_in_the_order_of_time_though_each_cpus_are_written_together(path):
    recording = steady()
    samples = [one for one in recording.records if one[0] == 9]
    recording.records = []
    for first in (0, 100):
        for cpu in range(4):
            recording.records += samples[first + cpu:first + 100:4]
        recording.end_round()
    assert ips(recording.save(path)) == cycles_of(200)


def test_a_mapping_is_in_force_for_a_later_sample_that_was_written_first(path):
    recording = Recording([Event("cycles")])
    recording.map(1, CODE, 0x1000, "/opt/late", code=True)
    recording.sample(CODE, cpu=1)
    recording.records.reverse()
    assert profile(recording.save(path))["functions"][0]["object"] == "/opt/late"


def test_one_event_is_shown_and_the_others_are_listed(path):
    steady().save(path)
    events = profile(path, "--event", "instructions")["sampling"]["events"]
    assert [(one["name"], one["samples"], one["used"]) for one in events] == [
        ("instructions", 50, True), ("cycles", 150, False)]
    assert "it sampled cycles, instructions" in refusal(path, "--event", "branches")


def test_the_cycles_of_both_core_types_are_added_up(path):
    recording = Recording([Event("cpu_core/cycles/", config=4 << 32),
                           Event("cpu_atom/cycles/", config=10 << 32)], "GenuineIntel,6,151,2")
    for n in range(30):
        recording.sample(CODE, event=n % 3 == 0)
    assert profile(recording.save(path))["samples"] == 30


def test_cpus_and_a_process_pick_their_samples(path):
    recording = steady()
    recording.sample(CODE, pid=7)
    recording.save(path)
    assert profile(path, "--cpus", "1-2")["samples"] == 100
    assert profile(path, "-p", "7")["samples"] == 1
    assert "no samples of that process" in refusal(path, "-p", "8")


def test_lost_samples_are_counted(path):
    recording = steady()
    recording.lose(17)
    recording.lose(4)
    assert profile(recording.save(path))["sampling"]["lost"] == 21


def test_a_file_without_times_or_cpus_has_none_in_its_report(path):
    recording = Recording([Event("cycles", fields=3)])
    recording.sample(CODE)
    report = profile(recording.save(path))
    assert (report["samples"], report["seconds"]) == (1, None)


@pytest.mark.parametrize("form", [Recording.as_file, Recording.as_pipe])
@pytest.mark.parametrize("extra", [1, 8, 30])
def test_a_file_that_is_cut_short_gives_what_came_before_and_a_note(path, form, extra):
    recording = steady()
    data = form(recording)
    end = data.index([one for one in recording.records if one[0] == 9][100])
    path.write_bytes(data[:end + extra])
    assert ips(path) == cycles_of(100)
    assert any(f"is cut short at byte {end}" in note for note in profile(path)["notes"])


@pytest.mark.parametrize("junk", [bytes(64), b"\xff" * 64, pack("IHH", 9, 0, 4)])
def test_damage_in_the_middle_gives_what_came_before_and_a_note(path, junk):
    recording = steady()
    recording.records.insert(2 + 40, junk)
    recording.save(path)
    assert ips(path) == cycles_of(40)
    assert any("is damaged at byte" in note for note in profile(path)["notes"])


def test_a_sample_that_lacks_its_fields_is_counted_and_the_rest_are_read(path):
    recording = steady()
    recording.records.insert(10, record(9, pack("Q", 100)))
    report = profile(recording.save(path))
    assert report["samples"] == 150 and "1 sample could not be read." in report["notes"]


def test_the_file_of_a_perf_that_was_killed_gives_its_samples(path):
    recording = steady()
    data = recording.as_file()
    path.write_bytes(data[:48] + bytes(8) + data[56:data.rindex(recording.records[-2])])
    report = profile(path)
    assert report["samples"] == 150 and any("did not finish" in note for note in report["notes"])


@pytest.mark.parametrize("content, words", [
    (b"", "is empty"),
    (b"PERFILE2" + pack("Q", 104), "cut short"),
    (b"2ELIFREP" + bytes(200), "big-endian"),
    (gzip.compress(b"PERFILE2"), "zcat"),
    (b"perf 123 [000] 1.0: cycles: ffffffff81000000 _text\n", "not the text of perf script"),
    (next((ROOT / "tests/lib/recordings/version-1").rglob("*.tma")).read_bytes(), "tmactl report"),
    (steady(0).as_file(), "has no samples"),
], ids=lambda value: value if isinstance(value, str) else "")
def test_another_kind_of_file_is_refused_with_the_cause(path, content, words):
    path.write_bytes(content)
    assert words in refusal(path)


def test_a_folder_a_missing_file_and_options_of_a_live_run_are_refused(path):
    assert "perf inject" in refusal(path.parent)
    assert "No such file" in refusal(path)
    assert "does not go with --for" in refusal(steady().save(path), "--for", "1s", status=2)
    assert "not both" in refusal(path, "--", "true", command="lines", status=2)


def test_a_flame_graph_is_not_written_over_the_samples(path):
    before = steady().save(path).read_bytes()
    assert "the file of samples" in refusal(path, "--flame", path)
    assert path.read_bytes() == before


def test_too_many_events_are_refused(path):
    recording = Recording([Event("cycles", fields=PLAIN - IDENTIFIER | ID) for _ in range(4097)])
    assert "more than 4096 events" in refusal(recording.save(path))


@pytest.mark.parametrize("form", ["text", "json", "svg", "folded"])
def test_the_files_names_stay_text(path, form):
    recording = Recording([Event(ODD, config=5)])
    recording.name(1, ODD)
    recording.map(1, CODE, 0x1000, "/" + ODD, code=True)
    recording.sample(CODE)
    output = run(CHECKED_TOOL, "profile", "-i", recording.save(path), "--format", form).stdout
    assert "\x1b" not in output and (form != "svg" or "<script>document" not in output)
    assert "\x1b" not in refusal(path, command="lines")


def test_a_queue_that_is_full_loses_no_sample(path):
    recording = Recording([Event("cycles")])
    for n in range(40_000):
        recording.sample(CODE)
    random.Random(1).shuffle(recording.records)
    assert profile(recording.save(path), "--memory", "4M")["samples"] == 40_000


@pytest.mark.parametrize("name", seeds.FILES)
def test_a_mutated_file_gives_a_report_or_a_message(path, name):
    """A brief form of 'make fuzz'."""
    choose, original, statuses = random.Random(name), seeds.FILES[name], set()
    for _ in range(12):
        data = bytearray(original)
        for _ in range(choose.choice([1, 4, 40])):
            data[choose.randrange(8, len(data))] = choose.choice([0, 1, 0x80, 0xff])
        path.write_bytes(data)
        for command in ("lines", "profile"):
            done = subprocess.run([CHECKED_TOOL, command, "-i", path, "--format", "json"],
                                  capture_output=True, timeout=300)
            statuses.add(done.returncode)
            if done.returncode:
                assert done.returncode == 1 and done.stderr.startswith(b"tmactl: "), done.stderr
            else:
                assert json.loads(done.stdout)["schema"] == 1
    assert 0 in statuses
