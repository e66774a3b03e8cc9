# SPDX-License-Identifier: GPL-2.0
"""tmactl latency on a server whose slow requests have a planted cause.

On counted time an instruction takes a nanosecond and two cycles, so the program's loops give the
expected figures: a request is 200,000 instructions, and rehash() is 5 million.
"""

import html
import json
import re
from xml.etree import ElementTree

import pytest
from pytest import approx

from paths import BUILD

REQUESTS = BUILD / "programs/requests"
REQUEST, REHASH = 200_000, 5_000_000

PLAIN = {"cpu": "vm", "module": False, "counted_time": True, "disk_latency": 5}
NO_PMU = pytest.mark.machine(**PLAIN)
EACH_KERNEL = pytest.mark.machine(kernel=["5.10", "6.1", "6.12", "newest"], **PLAIN)
COUNTED = pytest.mark.machine(counted_time=True)
SMT = pytest.mark.machine(smp="4,threads=2", counted_time=True)


def latency(guest, mode, count=200, before=""):
    return guest.json(f"tmactl latency serve --format json -- {before} {REQUESTS} {mode} {count}")


def undisturbed(guest, mode, count=200, options="--format json"):
    """The CPUs share one stream of instructions, so the tool waits behind the server on its CPU."""
    return guest.check(f"taskset -c 1 tmactl latency serve {options} -- "
                       f"chrt -f 1 {REQUESTS} {mode} {count}")


def verdict(report):
    return report["cause"], report["by"]


@COUNTED
def test_an_even_function_has_no_cause_and_the_probes_cost_is_taken_off(guest):
    report = json.loads(undisturbed(guest, "even", 400))
    assert (report["function"], report["count"], verdict(report)) == ("serve", 400, (None, None))
    assert report["probes"]["subtracted"]["nanoseconds"] > 500
    assert report["nanoseconds"]["p50"] == approx(REQUEST, abs=150)
    assert report["instructions"]["p50"] == approx(REQUEST, abs=150)
    assert report["cycles"]["p50"] == approx(2 * REQUEST, abs=300)
    assert report["constant_cycles"] and report["probes"]["measured_percent"] == 100
    assert sum(bucket["count"] for bucket in report["nanoseconds"]["histogram"]) == 400


@EACH_KERNEL
def test_a_real_time_task_is_named_without_a_pmu(guest):
    report = json.loads(undisturbed(guest, "preempted"))
    assert (report["count"], verdict(report)) == (200, ("preempted", "backup"))
    assert report["cycles"] is report["instructions"] is report["constant_cycles"] is None
    assert report["nanoseconds"]["p99"] == approx(REQUEST + REHASH, rel=0.1)
    assert report["causes"][0]["parts"]["own"] < 2 * REQUEST
    assert [verdict(call) for call in report["worst"]] == [("preempted", "backup")] * 5


@COUNTED
def test_the_counts_of_a_call_leave_out_the_task_that_took_its_cpu(guest):
    cause = latency(guest, "preempted")["causes"][0]
    assert cause["nanoseconds"] > REHASH and cause["instructions"] < 1.2 * REQUEST


@NO_PMU
def test_a_quota_counts_as_preemption_by_its_cgroup(guest):
    guest.check("cd /sys/fs/cgroup; echo +cpu >cgroup.subtree_control; mkdir pod; "
                "echo 4000 10000 >pod/cpu.max")
    enter = "sh -c 'echo $$ >/sys/fs/cgroup/pod/cgroup.procs; exec $0 $@'"
    report = latency(guest, "even", 600, enter)
    assert verdict(report) == ("preempted", "/pod") and "quota" in report["summary"]


@EACH_KERNEL
def test_a_lock_is_named_with_its_holder(guest):
    """Holders come from snapshots, and a tenth of a second may have none within a wait."""
    report = latency(guest, "blocked", 1500)
    assert verdict(report) == ("blocked", "table_lock")
    holder = report["causes"][0]["wait"]["holders"][0]
    assert (holder["thread"], holder["function"]) == ("flusher", "rehash")


@NO_PMU
def test_a_sleep_is_a_timer(guest):
    report = latency(guest, "asleep")
    assert verdict(report) == ("blocked", "timer")
    assert report["causes"][0]["parts"]["blocked"] == approx(3_000_000, rel=0.05)


@EACH_KERNEL
def test_page_faults_are_counted_and_named(guest):
    report = latency(guest, "faults", 100)
    assert verdict(report) == ("page_faults", None)
    assert report["causes"][0]["page_faults"] == approx(1000, abs=3)
    assert report["median_call"]["page_faults"] == 0


@COUNTED
def test_the_kernels_work_on_faults_is_not_more_work(guest):
    assert latency(guest, "faults", 100)["cause"] == "page_faults"


@NO_PMU
def test_a_major_faults_wait_is_the_faults_and_names_the_disk(guest):
    report = latency(guest, "paging", 100)
    assert verdict(report) == ("page_faults", "vda")
    assert report["causes"][0]["major_faults"] == 1


@EACH_KERNEL
def test_interrupts_are_named(guest):
    assert verdict(latency(guest, "interrupts", 100)) == ("interrupts", "local timer")


@COUNTED
def test_more_work_shows_in_the_instructions(guest):
    report = latency(guest, "work")
    assert verdict(report) == ("more_work", None) and report["constant_cycles"] is False
    assert report["instructions"]["p99"] == approx(REQUEST + REHASH, rel=0.02)


@NO_PMU
def test_without_counters_more_work_is_unknown(guest):
    assert verdict(latency(guest, "work")) == ("unknown", None)


@COUNTED
@pytest.mark.machine(counted_time=True, kernel="6.12")
@pytest.mark.parametrize("side", ["backend", "frontend"])
def test_stalls_are_put_down_to_their_node(guest, side):
    """The load gives that side 1.5 slots of 6, and in a slow request 5.1."""
    report = latency(guest, side)
    assert verdict(report) == ("stalls", f"tma_{side}_bound")
    assert report["level_1"][f"tma_{side}_bound"] == approx({"median": 25, "stalling": 85}, abs=2)


@SMT
def test_a_busy_sibling_is_told_from_other_busy_cpus(guest):
    assert verdict(latency(guest, "sibling")) == ("sibling", "encoder")


@COUNTED
def test_the_same_cycles_in_more_time_are_a_lower_frequency(guest):
    report = json.loads(undisturbed(guest, "clock"))
    assert verdict(report) == ("frequency", None) and report["constant_cycles"]
    assert "0.4 GHz, against 2.0 GHz" in report["summary"]


@NO_PMU
def test_a_slow_way_out_of_idle_is_a_wake_up(guest):
    report = latency(guest, "nap")
    assert report["cause"] == "frequency" and "wake from idle" in report["summary"]


@NO_PMU
def test_a_long_interrupt_on_the_idle_cpu_is_no_slow_wake_up(guest):
    assert verdict(latency(guest, "woken", 100)) == ("interrupts", "local timer")


@COUNTED
def test_text_has_the_verdict_three_histograms_and_the_worst_calls(guest):
    text = undisturbed(guest, "work", options="--top 3")
    assert "because they do more work: 5.2 M instructions, against a median call's 200 k" in (
        " ".join(text.split()))
    assert re.search(r"^ 200 us \|#{9} 1\d\d +400 k \|#{9} 1\d\d +200 k \|#{9} 190$", text, re.M)
    assert len(re.findall(r"^\d\d:\d\d:\d\d\.\d{3} +5\.\d\d ms .* more work$", text, re.M)) == 3
    assert max(map(len, text.splitlines())) <= 80, text


@COUNTED
@pytest.mark.sanitised
def test_the_page_draws_every_call_and_keeps_names_as_text(guest):
    page = guest.check(f"cp {REQUESTS} '/run/test/<b>&'; tmactl latency serve --format html -- "
                       "'/run/test/<b>&' blocked 200")
    pictures = [ElementTree.fromstring(svg) for svg in re.findall(r"<svg.*?</svg>", page, re.S)]
    assert [sum(int(title.text.split()[-1]) for title in picture.iter("title"))
            for picture in pictures] == [200] * 3
    assert "<b>&" not in page and "(<b>&)" in html.unescape(page) and "table_lock" in page
