# SPDX-License-Identifier: GPL-2.0
"""tmactl why on loads whose counts are known: the drilling, the lease, and the first step."""

import json
import re
import signal

import pytest

WHY = "taskset -c 0 tmactl why --format json"

# Level 1 is 20% retiring and 80% back end, which is all memory. Loads stall in L1 for 60% of the
# cycles, and page walks take 50%, four in five of them for small pages.
PAGE_WALKS = {
    "spr": {0xc0: 1, 0x300: 1, 0x400: 6, 0x8000: 1.2, 0x8300: 4.8, 0x8700: 4.8, 0x50021a6: 0.6,
            0x40004a3: 0.6, 0x100010a3: 0.9, 0x1001012: 0.5, 0x212: 0.008, 0x412: 0.002},
    "clx": {0xc0: 1, 0x300: 1, 0x10e: 0.8, 0x2c2: 0.8, 0x140014a3: 0.6, 0x40004a3: 0.6,
            0x100010a3: 0.9, 0x1001008: 0.5, 0x208: 0.008, 0x408: 0.002},
}
MISPREDICTS = {0xc0: 1, 0x300: 1, 0x400: 6, 0x8000: 2.4, 0x8100: 3.6, 0x8500: 3.6}
# Core bound, and in the pause instruction for 70% of the cycles.
SPINNING = {0xc0: 0.1, 0x300: 1, 0x400: 6, 0x8000: 0.6, 0x8300: 5.4, 0x2a2: 0.8, 0x40ec: 0.7}
# Besides, 10% is memory bound, by loads of modified lines that would take 15% at 153 cycles each.
CHANGED_LINES = {0x8700: 0.6, 0x4d2: 0.001}


def value(why, node):
    return why["rows"][0]["metrics"][node]["value"]


def fits_one_screen(text):
    return len(text.splitlines()) < 24 and max(map(len, text.splitlines())) <= 80


@pytest.mark.machine(cpu=["spr", "clx"])
@pytest.mark.tolerance
def test_one_run_drills_to_level_6_and_counts_no_other_branch(guest):
    with guest.load(PAGE_WALKS[guest.spec.cpu], cpus=[1]):
        why = guest.json(f"{WHY} --cpus 1 --for 10")
    assert why["verdict"]["kind"] == "bottleneck"
    assert why["verdict"]["node"] == why["rows"][0]["bottleneck"] == "tma_load_stlb_miss_4k"
    assert why["verdict"]["cpus"] == "1"
    assert value(why, "tma_load_stlb_miss_4k") == pytest.approx(40, abs=8)
    assert "huge pages" in why["verdict"]["advice"]
    assert value(why, "tma_contested_accesses") == 0
    assert value(why, "tma_code_stlb_miss") is None
    assert why["lines"] is None


@pytest.mark.tolerance
def test_a_process_is_not_mistaken_for_its_neighbour_on_the_same_cpu(guest):
    with guest.load(PAGE_WALKS["spr"], cpus=[1]), guest.load(MISPREDICTS, cpus=[1]) as ours:
        why = guest.json(f"{WHY} --for 3 -p {ours.jobs[0].pid}")
    assert value(why, "tma_bad_speculation") == pytest.approx(60, abs=3)
    assert value(why, "tma_backend_bound") < 3
    assert "run_queue" in why["system"]["troubles"]
    assert why["target"]["process"] == "pmu-load"


@pytest.mark.tolerance
def test_a_command_is_followed_into_its_children_and_ended_with_the_time(guest):
    rates = guest.write("rates", "".join(f"{code:#x} 0 {n}\n" for code, n in MISPREDICTS.items()))
    text = guest.check(["tmactl", "why", "--for", "5", "--", "sh", "-c",
                        f"pmu-load {rates} 3600; true"])
    guest.wait_until("! grep -s '(pmu-load) R' /proc/[0-9]*/stat | grep -q .")
    assert re.search("bottleneck is (probably )?tma_branch_mispredicts", " ".join(text.split()))
    assert fits_one_screen(text), text


@pytest.mark.tolerance
def test_contention_that_saturates_the_run_queue_is_still_the_answer(guest):
    with guest.load(SPINNING | CHANGED_LINES, cpus=[1, 1, 1, 1]):
        why = guest.json(f"{WHY} --cpus 1")
    assert why["system"]["queued"] == pytest.approx(3, abs=1)
    assert "run_queue" in why["system"]["troubles"]
    assert (why["verdict"]["kind"], why["verdict"]["node"]) == ("contention", "tma_slow_pause")
    assert why["verdict"]["contention"]["percent"] == pytest.approx(80, abs=3)


@pytest.mark.tolerance
def test_a_saturated_run_queue_without_spinning_is_the_answer(guest):
    with guest.load(MISPREDICTS, cpus=[1, 1, 1, 1]):
        why = guest.json(f"{WHY} --cpus 1 --for 3")
    assert why["verdict"]["kind"] == "run_queue"


def test_a_busy_cpu_that_counts_no_slots_gets_no_verdict(guest):
    guest.start("exec taskset -c 1 sh -c 'echo go; while :; do :; done'").wait_for("go")
    why = guest.json(f"{WHY} --cpus 1 --for 2")
    assert why["verdict"]["kind"] == "too_little_data"
    assert "too little data" in why["verdict"]["summary"]


@pytest.mark.machine(counted_time=True)
def test_a_moment_is_too_little_data(guest):
    why = guest.json(f"{WHY} --collector perf --for 1ms -- sleep 600")
    assert why["verdict"]["kind"] == "too_little_data"
    assert why["system"]["running"] is None


def test_a_running_collection_is_left_as_it_was_even_by_sigkill(guest):
    def seconds():
        return guest.json("tmactl report --format json")["seconds"]

    with guest.load(PAGE_WALKS["spr"], cpus=[1]):
        guest.check("tmactl start --level 1")
        job = guest.start("exec tmactl why --for 10m")
        guest.wait_until("tmactl status | grep -q borrowed")
        job.stop(signal.SIGKILL)
        guest.wait_until("! tmactl status | grep -q borrowed")
        guest.check("tmactl why --for 3")
        before = seconds()
        guest.check("sleep 1")
        report = guest.json("tmactl report --format json")
    assert report["seconds"] > before + 0.5
    assert value(report, "tma_backend_bound") == pytest.approx(80, abs=2)
    assert value(report, "tma_dtlb_load") is None


def test_ctrl_c_prints_what_there_is(guest):
    job = guest.start(f"exec {WHY} --for 10m -- sh -c 'echo go; exec sleep 600'")
    job.wait_for("go")
    result = job.stop(signal.SIGINT)
    assert result.status == 0
    assert json.loads(result.stdout)["ended_by"] == "signal"


def test_the_mount_table_is_never_read_and_few_paths_are_opened(guest):
    """The load sends it through every step. The loader's and the libraries' calls are seen too."""
    with guest.load(SPINNING, cpus=[1]):
        why = guest.json(f"strace -f -qq -e trace=%file -o /run/test/calls {WHY} --cpus 1")
    assert why["steps"]["lines"]["state"] == why["steps"]["profile"]["state"] == "done"
    assert why["verdict"]["kind"] == "bottleneck"
    paths = re.findall(r'^\d+ +\w+\([^"]*"([^"]+)"', guest.check("cat /run/test/calls"), re.M)
    assert "/proc/stat" in paths
    assert [path for path in paths if re.search("mounts|mountinfo|mountstats|mtab", path)] == []
    assert len(paths) < 150, paths
