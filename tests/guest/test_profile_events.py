# SPDX-License-Identifier: GPL-2.0
"""tmactl profile with a PMU, on a program whose misses and mispredicts have known lines."""

import re
from pathlib import Path

import pytest

from paths import BUILD

HOT = BUILD / "programs/hot"

CLX = pytest.mark.machine(cpu="clx", smp="2,sockets=2", coherence=True, counted_time=True)
SPR = pytest.mark.machine(coherence=True, counted_time=True)
pytestmark = SPR


def profile(guest, words, mode, seconds=0.06):
    return guest.json(f"tmactl profile --format json {words} -- {HOT} {mode} {seconds}")


def text_of(place):
    return Path(place["file"]).read_text().splitlines()[place["line"] - 1]


def misses(guest):
    return profile(guest, "tma_dram_bound", "mix", 0.12)


def test_a_node_is_sampled_by_its_precise_event_down_to_the_instruction(guest):
    report = guest.once(misses)
    assert [(event["name"], event["precise"]) for event in report["sampling"]["events"]] == [
        ("MEM_LOAD_RETIRED.L3_MISS", True)]
    function = report["functions"][0]
    assert function["function"] == "gather" and "/* gather */" in text_of(function)
    hottest = max(function["instructions"], key=lambda row: row["samples"])
    assert re.match(r"mov[sz]?b\w* \(", hottest["text"])


def test_perf_report_finds_the_same_function_for_that_event(guest):
    guest.check("perf record -q -N -B --no-bpf-event -e r20d1:upp -c 401 -o /run/test/data "
                f"{HOT} mix 0.3")
    theirs = guest.check("perf report -i /run/test/data --stdio --sort sym")
    share, name = re.search(r"([\d.]+)% +\[.\] (\S+)", theirs).groups()
    ours = [row for row in guest.once(misses)["functions"] if row["object"] != "[kernel]"]
    assert ours[0]["function"] == name
    assert 100 * ours[0]["share"] / sum(row["share"] for row in ours) == pytest.approx(
        float(share), abs=15)


@SPR
@CLX
@pytest.mark.sanitised
def test_mispredicts_list_the_branch_from_the_last_branch_records(guest):
    branch = profile(guest, "tma_branch_mispredicts", "toss")["branches"][0]
    assert "/* toss */" in text_of(branch["from"]) and branch["to"]["function"] == "toss"
    assert branch["share"] > 80
    assert 0.3 < branch["mispredicted"] / branch["taken"] < 0.8  # a coin


def test_the_kernel_has_names_and_instructions_unless_it_hides_them(guest):
    shown = profile(guest, "cycles", "syscalls", 0.04)["functions"]
    assert any(row["object"] == "[kernel]" and row.get("instructions") for row in shown)
    assert any("syscall" in (row["function"] or "").lower() for row in shown)
    guest.check("echo 2 >/proc/sys/kernel/kptr_restrict")
    try:
        hidden = profile(guest, "cycles", "syscalls", 0.02)
    finally:
        guest.check("echo 0 >/proc/sys/kernel/kptr_restrict")
    assert [row["function"] for row in hidden["functions"] if row["object"] == "[kernel]"] == [None]
    assert any("kptr_restrict" in note for note in hidden["notes"])


@pytest.mark.machine(counted_time=True)
def test_without_a_node_it_finds_the_bottleneck_first(guest):
    rates = {0xc0: 1, 0x300: 1, 0x400: 6, 0x8000: 2.4, 0x8100: 3.6, 0x8500: 3.6}
    with guest.load(rates, cpus=[1]):
        report = guest.json("taskset -c 0 tmactl profile --cpus 1 --for 0.2 --format json")
    assert (report["node"], report["is_bottleneck"]) == ("tma_branch_mispredicts", True)


def test_a_command_that_ends_during_the_search_is_reported_by_the_clock(guest):
    report = guest.json("tmactl profile --format json -- true")
    assert report["basis"] == "clock"
    assert any("Name a node" in note for note in report["notes"])


def test_a_signal_during_the_search_is_not_taken_for_the_targets_end(guest):
    text = guest.check("sleep 1000 & target=$!; tmactl profile -p $target --for 1h &"
                       " until grep -q '^SigBlk.*4007$' /proc/$!/status; do :; done;"
                       " kill $!; wait $!; kill $target")
    assert "No time was left for sampling" in text and "Nothing ran" not in text
    assert "It was interrupted during the search" in text


def test_why_names_the_function_and_line_of_the_bottleneck(guest):
    why = guest.json(f"tmactl why --format json --for 0.3 -- {HOT} toss 1")
    assert why["verdict"]["node"] == "tma_branch_mispredicts"
    assert why["profile"]["functions"][0]["function"] == "toss"
    assert "Most of it is in toss (hot.c:" in why["verdict"]["summary"]
    assert why["verdict"]["next"] == "tmactl profile tma_branch_mispredicts -- COMMAND"
