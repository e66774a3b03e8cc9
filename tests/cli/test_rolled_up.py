# SPDX-License-Identifier: GPL-2.0
"""tmactl report on summaries and rolled-up files that were written from the specification."""

import struct

import pytest
from pytest import approx

from recordings import format as tma
from recordings.format import Recording
from recordings.tool import as_json, level_1, save, tmactl, unwrapped

CALM, STORM = [10, 10, 15, 65], [5, 5, 80, 10]
THREE = 1709607600  # 2024-03-05 03:00 UTC


def joined(shares, seconds):
    sources = b"".join(tma.source(cpu, shares, seconds * tma.HZ, seconds=seconds) for cpu in (0, 1))
    return tma.section(tma.JOINED, b"") + tma.body(sources, seconds)


def with_lying_summary(key_error=0, damaged=False):
    """A calm minute, whose summary is of a storm: a report shows which of the two was read."""
    recording = Recording()
    start = len(recording.data)
    recording.steady(THREE, 60, CALM)
    packed = tma.pack(joined(STORM, 60))
    recording.data += tma.frame(tma.SUMMARY, len(recording.data) - start + key_error,
                                THREE * tma.SECOND, (THREE + 60) * tma.SECOND,
                                packed[:-1] + bytes([packed[-1] ^ damaged]))
    return recording


def test_a_summary_serves_only_a_window_that_has_all_of_it(tmp_path):
    path = save(tmp_path / "a.tma", with_lying_summary())
    assert level_1(as_json("report", path)["rows"][0]) == approx(STORM)
    report = as_json("report", path, "--last", "59s")
    assert level_1(report["rows"][0]) == approx(CALM) and report["window"]["seconds"] == 59


@pytest.mark.parametrize("fault", [{"damaged": True}, {"key_error": -1}, {"key_error": 1 << 30}])
def test_the_seconds_stand_in_for_a_bad_summary(tmp_path, fault):
    report = as_json("report", save(tmp_path / "a.tma", with_lying_summary(**fault)))
    assert level_1(report["rows"][0]) == approx(CALM)
    assert report["window"]["seconds"] == 60 and not report["window"]["gaps"]


@pytest.fixture
def rolled_up(tmp_path):
    """Calm from 03:00, a storm from 03:10, and calm seconds from 03:20 to 03:21."""
    return save(tmp_path / "a.tma", Recording(stage="at_triggers")
                .interval(THREE, joined(CALM, 600), 600)
                .interval(THREE + 600, joined(STORM, 600), 600).steady(THREE + 1200, 60, CALM))


@pytest.mark.parametrize("output", ["text", "json", "csv", "html"])
def test_every_output_says_that_an_edge_was_moved(rolled_up, output):
    done = tmactl("report", rolled_up, "--at", "03:20:30", "--last", "90s", "--format", output)
    assert "start was moved from 03:19:00 to 03:10:00: that time has been rolled up" in unwrapped(
        done.stdout + done.stderr)


def test_a_little_of_a_rolled_up_interval_brings_all_of_it_and_no_gap(rolled_up):
    report = as_json("report", rolled_up, "--at", "03:11", "--last", "11m")
    assert (report["window"]["seconds"], report["window"]["gaps"]) == (1200, [])
    assert level_1(report["rows"][0]) == approx([7.5, 7.5, 47.5, 37.5])


def test_edges_that_need_not_move_get_no_note(rolled_up):
    report = as_json("report", rolled_up, "--at", "03:20:07", "--last", "607s")
    assert report["window"]["seconds"] == 607 and "moved" not in " ".join(report["notes"])


def test_spreads_give_the_interval_that_their_products_do(tmp_path):
    """Ten slices of 1e8 cycles, in which the instructions are 1e8 plus or minus 2e7."""
    def ipc(products, more):
        tally = tma.numbers(4 + (1 if products else 2), 10, 1e9, 1e9) + products
        always = tma.numbers(0, 20, 2e9, 2e9)
        content = (tma.section(tma.PART, tma.numbers(tma.SECOND))
                   + tma.section(tma.SET, tma.numbers(1, 1))
                   + tma.section(tma.SET, tma.numbers(1, 2))
                   + tma.section(tma.SOURCE,
                                 tma.numbers(1, 0, tma.SECOND, 2e9, 0, 2) + always + tally) + more)
        path = save(tmp_path / "a.tma", Recording().interval(THREE, content))
        row = as_json("report", path)["rows"][0]
        return next(value for name, value in row["info"].items() if name.endswith("ipc"))

    stored = ipc(struct.pack("<3f", 1e17, 1e17, 1.04e17), b"")
    spread = ipc(b"", tma.section(tma.SPREADS, struct.pack("<3f", 1e17, 0, 4e15)))
    assert spread == stored
    # Student's t for 9 degrees of freedom, the deviation, and half of the slices unseen.
    assert spread["error"] == approx(2.262 * (0.04 / 9 * 0.5) ** 0.5, rel=0.01)
