# SPDX-License-Identifier: GPL-2.0
"""The memory controllers' traffic, in recordings that were written from the specification."""

import pytest

from recordings import format as tma
from recordings.format import Recording
from recordings.tool import as_json, save, tmactl, unwrapped

CALM = [10, 10, 15, 65]
THREE = 1709607600  # 2024-03-05 03:00 UTC
CPUS = b"".join(tma.source(cpu, CALM) for cpu in (0, 1))


def traffic(socket, *gb, seconds=1, covered=1):
    """All the bytes, and optionally those written."""
    return tma.section(tma.TRAFFIC, tma.numbers(socket, seconds * tma.SECOND, covered * tma.SECOND,
                                                *(amount * 1e9 for amount in gb)))


def report(tmp_path, *sections, words=()):
    recording = Recording().intervals(THREE, 1, tma.body(CPUS + b"".join(sections)))
    return as_json("report", save(tmp_path / "a.tma", recording), *words)


@pytest.fixture
def minute(tmp_path):
    """Socket 0 for its second half, and socket 1 for its last ten seconds."""
    return save(tmp_path / "a.tma", Recording().steady(THREE, 30, CALM)
                .intervals(THREE + 30, 20, tma.body(CPUS + traffic(0, 10, 1)))
                .intervals(THREE + 50, 10, tma.body(CPUS + traffic(1, 3, 0, covered=0.25)
                                                    + traffic(0, 40, 10))))


def test_a_rate_is_of_the_time_that_has_traffic_and_not_of_the_window(minute):
    assert as_json("report", minute)["memory_bandwidth"] == [
        {"socket": 0, "read": 16e9, "write": 4e9, "total": 20e9, "unit": "bytes_per_second",
         "seconds": 30, "coverage": 1},
        {"socket": 1, "read": 3e9, "write": 0, "total": 3e9, "unit": "bytes_per_second",
         "seconds": 10, "coverage": 0.25}]
    assert "memory_bandwidth" not in as_json("report", minute, "--at", "03:00:10")


@pytest.mark.parametrize("words", ["", "--per socket", "--per socket --all", "--format html"])
def test_each_layout_says_for_how_long_it_was_counted(minute, words):
    text = unwrapped(tmactl("report", minute, *words.split()).stdout)
    assert "socket 0: 16.0 GB/s read, 4.00 written (in 30.0 s of the time)" in text
    assert "(in 10.0 s of the time, scaled from 25%)" in text


def test_reads_and_writes_that_were_counted_together_stay_so(tmp_path):
    [socket] = report(tmp_path, traffic(0, 5))["memory_bandwidth"]
    assert (socket["read"], socket["write"], socket["total"]) == (None, None, 5e9)
    assert "socket0,memory_bandwidth_read,0,,,,bytes_per_second,,reads and writes are" in \
        tmactl("report", tmp_path / "a.tma", "--format", "csv").stdout


def test_a_selected_cgroup_is_not_given_the_sockets_traffic(tmp_path):
    path = save(tmp_path / "a.tma", Recording([tma.part(keys="cgroup")]).intervals(
        THREE, 1, tma.body(CPUS + tma.source(b"/web", CALM) + traffic(0, 5, 1))))
    assert "memory_bandwidth" in as_json("report", path, "--per", "cgroup")
    assert "memory_bandwidth" not in as_json("report", path, "--cgroup", "/web")


def test_forged_traffic_gives_no_impossible_figure(tmp_path):
    assert "memory_bandwidth" not in report(tmp_path, traffic(0, 5, 1, seconds=0))
    [socket] = report(tmp_path, traffic(0, 5, 9, covered=7))["memory_bandwidth"]
    assert (socket["read"], socket["coverage"]) == (0, 1)
    many = report(tmp_path, *(traffic(socket, 1) for socket in range(100, 0, -1)))
    assert len(many["memory_bandwidth"]) == 32
