# SPDX-License-Identifier: GPL-2.0
"""The collection and its recording beside investigators, stalls, new plans and a clock that is set.

One load keeps CPU 1 busy, which makes 2 GHz of cycles. All else runs on CPU 0.
"""

import json
import random
import re

import pytest
from pytest import approx

from collect.client import RATES
from live.terminal import Terminal
from machine.harness import SCRATCH
from recordings.format import HZ
from recordings.loads import load_in, rates, rates_in
from recordings.tool import by_scope, level_1
from stress.scale import SEED, amount

pytestmark = pytest.mark.machine(counted_time=True)
BACK = [10, 5, 75, 10]
ZEN_DISPATCHED = 0x7aa
DIRECTORY = f"{SCRATCH}/history"
START = "tmactl start --by cgroup"
RECORD = f"tmactl record --dir {DIRECTORY}"
INVESTIGATORS = {
    "why": "tmactl why --for 1s", "lines": "tmactl lines --for 0.5s",
    "profile": "tmactl profile tma_retiring --for 0.5s", "run": "tmactl run -- sleep 1",
    "why a command": "tmactl why --for 1s -- sleep 1",
    "report": "tmactl report --for 1s --per process --level 4",
}


def shell(guest, script):
    """$REC is a recorder's pid.

    It begins early in a second: one that began between `start` and `record` would have no keys.
    """
    return guest.run(["taskset", "-c", "0", "sh", "-ec", f"""
        record() {{ {RECORD} "$@" & REC=$!; }}
        finish() {{ kill $REC; wait $REC; }}
        set_clock() {{ date -s "$1 seconds" >/dev/null; }}
        until [ $(date +%1N) -lt 5 ]; do sleep 0.1; done
        {script}"""], timeout=1200)


def check(guest, script):
    done = shell(guest, script)
    assert done.status == 0, done.stdout + done.stderr
    return done


def report(guest, words=""):
    return guest.json(f"tmactl report {words} --format json")


def stated_missing(report):
    within = re.search(r"no data for ([\d.]+) s of", " ".join(report["notes"]))
    gaps = report["window"]["gaps"] if "window" in report else []
    return sum(gap["seconds"] for gap in gaps) + (float(within[1]) if within else 0)


def busy_seconds(report, scope):
    return by_scope(report)[scope]["cycles"] / HZ


@pytest.fixture
def load(guest):
    load_in(guest, "load", BACK)


@pytest.mark.machine(cpu=["spr", "clx", "zen4"], counted_time=True)
def test_investigating_takes_nothing_from_the_totals_the_history_or_the_recording(guest):
    known = {"spr": rates(BACK), "clx": RATES["clx"],
             "zen4": {**RATES["zen4"], (ZEN_DISPATCHED, 0): 2.7}}[guest.spec.cpu]
    ipc = known.get(0xc0) or known[0xc0, 0]
    rates_in(guest, "load", known)
    steps = [command for name, command in INVESTIGATORS.items()
             if guest.spec.cpu == "spr" or name not in ("lines", "profile")]
    done = check(guest, f"""{START}; record; sleep 2
        {" >/dev/null; ".join(steps)} >/dev/null; sleep 1
        tmactl report --last 4s --per cpu --format json >{SCRATCH}/last; finish; tmactl pause""")
    assert "through perf" not in done.stderr

    ran = guest.json("tmactl status --format json")["seconds"]
    kept = report(guest, f"{DIRECTORY} --per cpu"), report(guest, f"{DIRECTORY} --per cgroup")
    for found, scope, seconds in [
            (report(guest, "--per cpu"), "cpu1", ran),
            (report(guest, "--per cgroup"), "/load", ran),
            (guest.json(f"cat {SCRATCH}/last"), "cpu1", 4),
            (kept[0], "cpu1", kept[0]["window"]["seconds"]),
            (kept[1], "/load", kept[1]["window"]["seconds"])]:
        row = by_scope(found)[scope]
        assert stated_missing(found) == 0
        assert busy_seconds(found, scope) == approx(seconds, rel=0.01)
        assert row["info"]["ipc"]["value"] == approx(ipc, rel=0.01)
        assert guest.spec.cpu != "spr" or level_1(row) == approx(BACK, abs=0.5)


def test_a_single_second_from_before_the_recorder_is_a_gap_with_its_cause(guest, load):
    check(guest, f"{START}; sleep 1; record; sleep 3; finish")
    by_cpu, by_key = (report(guest, f"{DIRECTORY} --per {per}") for per in ("cpu", "cgroup"))
    assert stated_missing(by_cpu) == 0 and stated_missing(by_key) == 1
    assert "1 s were recorded for CPUs alone" in " ".join(by_key["notes"])


def test_time_in_which_perf_had_the_counters_is_a_gap_in_every_report(guest, load):
    check(guest, f"""{START}; record; sleep 3; tmactl run --collector perf -- sleep 3; sleep 2
        tmactl report --last 7s --format json >{SCRATCH}/last
        tmactl report --for 1s --cpus 1 --collector perf; sleep 2; finish; tmactl pause""")
    last, total, kept = guest.json(f"cat {SCRATCH}/last"), report(guest), report(guest, DIRECTORY)
    assert last["window"]["gaps"] and last["seconds"] == approx(4, abs=0.3)
    for found in last, total, kept, report(guest, "--per cgroup"):
        assert stated_missing(found) == approx(3, abs=0.3)
    for found in total, kept:
        assert re.search(r"no data for up to 1\.\d s more on CPU 1", " ".join(found["notes"]))


def test_a_plain_run_leaves_all_nodes_and_the_recorder_says_when_a_trigger_is_blind(guest, load):
    done = check(guest, f"""{START}; record --trigger 'tma_l3_bound>99'; sleep 2
        tmactl run -- sleep 6 2>/dev/null; date +%s; echo second >&2
        tmactl run --level 1 -- sleep 6 2>/dev/null; date +%s; sleep 2; finish""")
    assert [part.count("cannot fire") for part in done.stderr.split("second\n")] == [0, 1]
    plain, narrow = (report(guest, f"{DIRECTORY} --at @{int(end) - 1} --last 3s --per cgroup")
                     for end in done.stdout.split())
    assert by_scope(plain)["/load"]["info"]["memory_traffic"]["value"] == 0
    assert by_scope(narrow)["/load"]["info"]["memory_traffic"]["value"] is None
    assert "borrowed the rotating counters" in str(narrow["notes"])


def test_a_second_investigator_is_told_who_has_the_counters_and_gets_its_turn(guest, load):
    done = check(guest, f"""{START}; tmactl report --for 15s --format json >{SCRATCH}/first &
        echo $! >&2; sleep 1; tmactl report --for 1s --format json; wait""")
    pid = re.search(r"^\d+$", done.stderr, re.M)[0]
    assert f"waiting for the counters, which process {pid} (tmactl report --for 15s" in done.stderr
    for found, seconds in (guest.json(f"cat {SCRATCH}/first"), 15), (json.loads(done.stdout), 1):
        assert found["seconds"] == approx(seconds, rel=0.02)
        assert level_1(found["rows"][0]) == approx(BACK, abs=1)


def test_a_stopped_investigator_loses_its_lease_by_time_or_by_a_pause(guest, load):
    leased = "tmactl status --format json | grep -c '\"lease\": {' || true"
    done = check(guest, f"""{START}; tmactl report --for 30s --format json >{SCRATCH}/first & P=$!
        sleep 1; kill -STOP $P; {leased}; sleep 11; {leased}; kill -CONT $P; sleep 4; {leased}
        kill -STOP $P; tmactl pause; {leased}; tmactl status | grep "process $P .* lost its" >&2
        perf stat -C 1 -e slots -- sleep 0.1; kill -CONT $P; kill -INT $P; wait $P""")
    assert done.stdout.split() == ["1", "0", "1", "0"] and "not counted" not in done.stderr
    assert "took the counters back from process" in done.stderr
    first = guest.json(f"cat {SCRATCH}/first")
    assert "has taken the counters back" in " ".join(first["notes"]) and stated_missing(first) > 1


def test_after_a_stall_each_second_has_its_own_cpu_counts_and_the_keys_their_true_time(guest, load):
    stalled = int(check(guest, f"""{START}; record; sleep 3.5; kill -STOP $REC; date +%s; sleep 8
        kill -CONT $REC; sleep 3; finish""").stdout)
    for second in range(stalled - 1, stalled + 10):
        by_cpu, by_key = (report(guest, f"{DIRECTORY} --at @{second} --per {per}")
                          for per in ("cpu", "cgroup"))
        assert busy_seconds(by_cpu, "cpu1") == approx(1, abs=0.03)
        assert busy_seconds(by_key, "/load") == approx(by_key["window"]["seconds"], abs=0.06)


@pytest.mark.parametrize("step", [+3600.4, -3600.4, -2])
def test_a_clock_that_is_set_between_two_recorders_repeats_and_skips_nothing(guest, load, step):
    try:
        done = check(guest, f"""{START}; cat /proc/uptime; record; sleep 4; finish
            set_clock {step:+}; sleep 2; record; sleep 4; finish; cat /proc/uptime; date +%s""")
    finally:
        shell(guest, f"set_clock {-step:+}")
    began, _, ended, _, now = map(float, done.stdout.split())
    whole, last = report(guest, f"{DIRECTORY} --per cpu"), report(guest, f"{DIRECTORY} --last 2s")
    assert ended - began - 2.1 < whole["window"]["seconds"] < ended - began
    assert busy_seconds(whole, "cpu1") == approx(whole["window"]["seconds"], rel=0.01)
    assert stated_missing(whole) == 0 and "The clock has been set" in " ".join(whole["notes"])
    assert last["start_time"] == approx(now - 2, abs=1.1)


def test_the_recorder_tells_of_a_new_plan_and_outlives_the_module(guest, load):
    done = check(guest, f"""{START} --cpus 1; tmactl start --replace --keys 99
        record --trigger 'tma_dram_bound>99'; sleep 3
        tmactl start --replace --history 0; sleep 2; tmactl status --format json
        tmactl stop; tmactl start --level 1; sleep 3
        rmmod tma; sleep 2; modprobe tma; sleep 2; {START}; sleep 4; finish""")
    status = json.loads(done.stdout)
    assert [status["cpus"], status["history_room_seconds"], status["plans"][0]["by"],
            status["plans"][0]["keys"]] == ["1", 0, "cgroup", 99]
    for words in ("keeps no history", "does not count for each cgroup", "could never fire",
                  "the module was unloaded"):
        assert done.stderr.count(words) == 1, words
    notes = " ".join(report(guest, DIRECTORY)["notes"])
    for words in "no history", "for each cgroup", "could not fire", "unloaded":
        assert words in notes
    assert "for CPUs alone" in str(report(guest, f"{DIRECTORY} --per cgroup")["notes"])
    assert busy_seconds(report(guest, f"{DIRECTORY} --last 1s --per cgroup"), "/load") > 0.9


def test_a_recorder_starts_its_own_collection_again_and_perf_a_cpu_that_was_offline(guest, load):
    check(guest, "record --by cgroup; sleep 2; rmmod tma; modprobe tma; sleep 6; finish")
    assert busy_seconds(report(guest, f"{DIRECTORY} --last 1s --per cgroup"), "/load") > 0.9
    online = "/sys/devices/system/cpu/cpu1/online"
    check(guest, f"""rm -r {DIRECTORY}; rmmod tma; record --level 1; sleep 2; echo 0 >{online}
        sleep 2; echo 1 >{online}; taskset -pc 1 $(cat /sys/fs/cgroup/load/cgroup.procs)
        sleep 3; finish""")
    assert level_1(by_scope(report(guest, f"{DIRECTORY} --last 2s --per cpu"))["cpu1"]) == (
        approx(BACK, abs=1))
    assert re.search(r"no data for up to 2\.\d s on CPU 1", str(report(guest, DIRECTORY)["notes"]))


def test_top_reads_the_collections_keys_without_a_lease(guest, load):
    guest.check(START)
    Terminal(guest.check, f"{SCRATCH}/tmux", "tmactl top --per cgroup").shows(r"/load +\d+%")
    assert guest.json("tmactl status --format json")["lease"] is None


# Each with the seconds that it may take from the CPUs' record, and from the keys'.
EVENTS = [
    *((f"{command} >/dev/null", 0, 0) for command in INVESTIGATORS.values()),
    ("tmactl why --for 3s & sleep {t}; kill -KILL $!", 0, 0),
    ("tmactl report --for 9s & sleep {t}; kill -STOP $!; sleep {t}; kill -KILL $!", 0, 0),
    ("kill -STOP $REC; sleep 2; sleep {t}; kill -CONT $REC", 0, 0),
    ("kill -KILL $REC; wait $REC || true; sleep {t}; record", 0, 4),
    ("finish; set_clock {step}; record", 0, 3), ("set_clock {step}", 0, 0),
    ("build/programs/churn 150 /sys/fs/cgroup", 0, 0),
    ("tmactl pause; sleep {t}; tmactl resume", 2, 2),
    ("tmactl run --collector perf -- sleep {t}", 2, 2),
    ("tmactl start --replace --level {level}", 3, 4),
    (f"rmmod tma; {START} --keys 128", 3, 4),
]


@pytest.mark.parametrize("seed", range(SEED, SEED + amount(1, 10)))
def test_whatever_happens_each_cycle_is_recorded_once_or_in_a_stated_gap(guest, load, seed):
    rng = random.Random(seed)
    events = rng.sample(EVENTS, len(EVENTS)) + rng.choices(EVENTS, k=amount(3, 30))
    script = "\n".join(
        command.format(t=f"{rng.uniform(0.1, 1.9):.2f}", step=f"{rng.uniform(-90, 90):+.2f}",
                       level=rng.randint(1, 4)) + f"; sleep {rng.uniform(0.2, 1.5):.2f}"
        for command, _, _ in events)
    guest.discard()  # for its clock
    done = check(guest, f"""{START} --keys 128; record; sleep 3; cat /proc/uptime >{SCRATCH}/uptime
        {script}
        sleep 3; finish; cat /proc/uptime >>{SCRATCH}/uptime""")
    began, _, ended, _ = map(float, guest.check(f"cat {SCRATCH}/uptime").split())
    for column, per, scope in (1, "cpu", "cpu1"), (2, "cgroup", "/load"):
        found = report(guest, f"{DIRECTORY} --per {per}")
        seconds, missing = found["window"]["seconds"], stated_missing(found)
        story = f"{script}\n{done.stderr}\n{found['window']}\n{found['notes']}"
        assert seconds == approx(ended - began + 2, abs=1.1), story
        assert busy_seconds(found, scope) + missing == approx(seconds, rel=0.01), story
        assert missing <= sum(event[column] for event in events), story
        assert "twice" not in str(found["notes"]), story
