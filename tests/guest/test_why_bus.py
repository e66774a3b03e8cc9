# SPDX-License-Identifier: GPL-2.0
"""tmactl why tells a full memory bus from latency, by the ceiling that roofline has kept."""

import re

import pytest
from pytest import approx

from bandwidth import GB, SKYLAKE, ceilings, lines_per_cycle, traffic
from recordings.loads import rates_in
from recordings.tool import unwrapped

pytestmark = SKYLAKE

WHY = "tmactl why --for 1s"
# On Skylake: a tenth of the slots retire, and three cycles in four wait for a line from memory.
STALLED = {0xc0: 0.4, 0x300: 1, 0x010e: 0.4, 0x02c2: 0.4, 0x019c: 0.1, 0x40004a3: 0.8,
           0x140014a3: 0.78, 0xc000ca3: 0.77, 0x50005a3: 0.76, 0x60006a3: 0.75, 0x1000860: 0.8,
           0x08d1: 0.01}
LAST_LEVEL_MISS = 0x412e


def stall(guest, cgroup, cpu, read, write=0):
    """It uses the memory of its CPU's socket."""
    events = STALLED | {LAST_LEVEL_MISS: lines_per_cycle(read)} | traffic(cpu // 2, read, write)
    return rates_in(guest, cgroup, events, cpu)


@pytest.fixture
def host(guest):
    with ceilings(guest, 100):
        yield guest


@pytest.mark.sanitised
def test_the_container_that_fills_the_bus_is_named_and_its_victim_is_cleared(host):
    stall(host, "etl", 2, read=70, write=15)
    stall(host, "web", 3, read=1)
    report = host.json(f"{WHY} --format json")
    verdict, bus = report["verdict"], report["verdict"]["memory_bus"]
    assert (bus["state"], bus["socket"], bus["filled_by"]) == ("full", 1, "leader")
    assert bus["percent"] == approx(86, abs=3)
    assert verdict["leaders"]["memory_traffic"]["scope"] == "/etl"
    assert "The memory bus of socket 1 is full" in verdict["summary"]
    assert "and /etl fills it." in verdict["summary"] and "fewer bytes" in verdict["advice"]
    assert [socket["write"] / GB for socket in report["memory_bandwidth"]] == \
        approx([0, 15], rel=0.03)
    assert "this cgroup fills it." in unwrapped(host.check(f"{WHY} --cgroup /etl"))
    victim = unwrapped(host.check(f"{WHY} --cgroup /web"))
    assert "other programs fill it" in victim and "move it away from the programs" in victim


def test_the_one_reader_is_not_blamed_for_a_bus_that_writes_fill(host):
    stall(host, "etl", 2, read=0.1, write=130)
    stall(host, "web", 3, read=5)
    stall(host, "db", 0, read=0.1, write=80)
    summary = host.json(f"{WHY} --format json")["verdict"]["summary"]
    assert "mostly in writes, and no one program is seen to fill it" in summary
    assert "That of socket 0 is full too" in summary and "ceiling must be too low" in summary
    assert "of the memory traffic" not in summary.lower()


def test_a_core_at_its_own_limit_is_told_to_use_more_cores(host):
    rates_in(host, "etl", STALLED | {0x4000860: 0.75} | traffic(1, 10), 3)
    verdict = host.json(f"{WHY} --format json")["verdict"]
    assert verdict["node"] == "tma_mem_bandwidth" and "misses in flight" in verdict["summary"]
    assert "more cores" in verdict["advice"]


def test_the_same_stalls_on_a_bus_with_room_are_latency(host):
    stall(host, "web", 3, read=10)
    text = host.check(WHY)
    assert "The memory bus has room, at 10% of its ceiling on the busiest socket, so the limit " \
        "is latency" in unwrapped(text)
    assert len(text.splitlines()) < 24


def test_without_a_ceiling_or_privilege_it_claims_neither_and_says_what_lacks(guest):
    stall(guest, "etl", 3, read=70)
    text = unwrapped(guest.check(WHY))
    assert re.search(r"Socket 1 moves (69|70)\.\d GB/s\. To learn .* run 'tmactl roofline'", text)
    assert "memory bus" not in text
    guest.check("echo 2 >/proc/sys/kernel/perf_event_paranoid")
    report = guest.json(f"setpriv --reuid 1000 {WHY} --format json -- sleep 0.2")
    bus = report["verdict"]["memory_bus"]
    assert (bus["state"], bus["percent"]) == ("not_counted", None)
    assert "takes root" in bus["reason"] and "memory_bandwidth" not in report


def test_a_process_that_perf_follows_is_found_to_fill_the_bus_itself(host):
    job = stall(host, "etl", 3, read=80)
    report = host.json(f"{WHY} -p {job.pid} --collector perf --format json")
    assert report["verdict"]["memory_bus"]["filled_by"] == "target"
    assert "this process fills it." in report["verdict"]["summary"]
