# SPDX-License-Identifier: GPL-2.0
"""tmactl why on ordinary programs and the guest's own kernel.

With the cache lines modelled the machine is slow, so it counts time in instructions, and the runs
are short. Each load ends by itself soon after the investigation.
"""

import json

import pytest

CLX = pytest.mark.machine(cpu="clx", smp="2,sockets=2", coherence=True, counted_time=True)
SPR = pytest.mark.machine(coherence=True, counted_time=True)
# Writers show up reliably only if they also take the line from each other, which takes two.
STORM_CLX = pytest.mark.machine(cpu="clx", smp="4,sockets=2", coherence=True, counted_time=True)
STORM_SPR = pytest.mark.machine(smp="4", coherence=True, counted_time=True)
STORM_ZEN4 = pytest.mark.machine(cpu="zen4", smp="4,dies=2", coherence=True, counted_time=True)

WHY = "tmactl why --format json"
CGROUP = "/sys/fs/cgroup/pod"


def investigate(guest, load, options="--format json", seconds=0.6):
    """The first run brings tmactl's files in from the host. In less time, a set may get no turn."""
    return guest.check("tmactl why --for 1ms >/dev/null; "
                       f"nice -n 19 build/examples/{load} {seconds + 0.4} 2>&1 | "
                       f"{{ read running; tmactl why --for {seconds} {options}; }}")


def functions(line, kind):
    return {access["function"] for access in line["accesses"] if access["kind"] == kind}


def assert_not_the_pipeline(why, kind):
    assert why["verdict"]["kind"] == kind, why["system"]
    assert why["rows"] == []
    assert "tma_" not in why["verdict"]["summary"]


@STORM_CLX
@STORM_SPR
@STORM_ZEN4
def test_a_mount_storm_is_traced_to_mount_lock_with_its_readers_and_writers(guest):
    """One of IBS's samples in a thousand is of a miss on that line, so a watch may begin too late.
    Its own samples name the writers, which on Intel takes the watchpoints."""
    # On clx the top-down takes most of the run, and leaves time to watch only one line.
    seconds = {"zen4": 5, "clx": 1}.get(guest.spec.cpu, 0.5)
    why = json.loads(investigate(guest, "mount-storm", seconds=seconds))
    assert why["verdict"]["kind"] == "contention", why["verdict"]
    assert why["verdict"]["line"] == "mount_lock" and "slowpath" not in why["verdict"]["summary"]
    line = why["lines"][0]
    assert "path_init" in functions(line, "load")
    trapped = {access["field"] for access in line["accesses"] if access["watched_samples"]}
    stored = {access["field"] for access in line["accesses"] if access["kind"] == "store"}
    members = {"mount_lock.seqcount", "mount_lock.lock"}
    assert trapped <= members and members & (stored if guest.spec.cpu == "zen4" else trapped)


@SPR
def test_false_sharing_is_named_on_one_screen_with_its_remedy(guest):
    """The tool takes one thread's CPU now and then, so a watch may have to be repeated."""
    text = investigate(guest, "contend neighbours 2", "", seconds=0.8)
    words = " ".join(text.split())
    assert "cache line of neighbours: contention by false sharing" in words, text
    assert "count_side_by_side (contend.c:" in words
    assert "Pad the fields apart" in words
    assert len(text.splitlines()) < 24 and max(map(len, text.splitlines())) <= 80, text


@CLX
def test_one_lock_is_true_sharing(guest):
    verdict = json.loads(investigate(guest, "contend lock 2"))["verdict"]
    assert verdict["kind"] == "contention"
    assert (verdict["line"], verdict["sharing"]) == ("guarded", "true")
    assert "on 2 sockets" in verdict["summary"]
    assert "Shard" in verdict["advice"]


@SPR
def test_the_padded_version_shows_no_contention(guest):
    why = json.loads(investigate(guest, "contend padded 2"))
    assert why["verdict"]["kind"] in ("bottleneck", "balanced")
    assert why["rows"][0]["contention"] == []
    assert why["verdict"]["contention"]["percent"] < 5


@pytest.mark.machine(disk_latency=200)
@pytest.mark.tolerance
def test_a_load_that_waits_on_a_disk_is_reported_as_that(guest):
    job = guest.start("for n in 1 2 3; do dd if=/dev/vda of=/dev/null bs=512 iflag=direct "
                      "status=progress & done; wait")
    job.wait_for("copied")
    for target in "", f"-p {job.pid}":
        assert_not_the_pipeline(guest.json(f"{WHY} --for 3 {target}"), "io_wait")


@pytest.mark.machine(cpu=["clx", "spr"])
@pytest.mark.tolerance
def test_a_load_that_its_cgroup_throttles_is_reported_as_that(guest):
    guest.check(f"mkdir -p {CGROUP}/app && echo 20000 100000 >{CGROUP}/cpu.max")
    job = guest.start(f"echo $$ >{CGROUP}/app/cgroup.procs; "
                      "exec build/examples/contend neighbours 2 3600")
    job.wait_for("running")
    for target in "", f"-p {job.pid}":
        why = guest.json(f"{WHY} --for 3 {target}")
        assert_not_the_pipeline(why, "throttled")
        assert why["system"]["throttling"]["cgroup"] == "/pod"
        assert why["system"]["throttling"]["quota_cpus"] == 0.2
