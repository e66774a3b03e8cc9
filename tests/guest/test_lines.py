# SPDX-License-Identifier: GPL-2.0
"""tmactl lines on programs whose sharing is known from their source."""

import re
from pathlib import Path

import pytest

from paths import BUILD

SHARING = BUILD / "programs/sharing"

# Counted time gives each run the same work, however busy the host is.
CLX = pytest.mark.machine(cpu="clx", smp="2,sockets=2", coherence=True, counted_time=True)
SPR = pytest.mark.machine(coherence=True, counted_time=True)
ZEN4 = pytest.mark.machine(cpu="zen4", smp="2,dies=2", coherence=True, counted_time=True)
pytestmark = [CLX, SPR, ZEN4]

SECONDS = 0.16
LINES = "tmactl lines --top 1"


def report_of(guest, command, seconds=SECONDS):
    return guest.json(command, env={"FOR": str(seconds)})


def sample(guest, mode, seconds=SECONDS):
    return report_of(guest, f"setarch -R {LINES} --format json -- {SHARING} {mode} $FOR",
                     seconds)


def neighbours(guest):
    return sample(guest, "neighbours")["lines"][0]


def stores(report):
    return next(event["samples"] for event in report["sampling"]["events"]
                if re.search("STORES|ibs_op", event["name"]))


def fields(line, kind):
    return {access["field"] for access in line["accesses"] if access["kind"] == kind}


def test_neighbouring_counters_are_false_sharing_with_both_fields_named(guest):
    line = guest.once(neighbours)
    assert (line["symbol"], line["symbol_offset"], line["sharing"]) == ("neighbours", 0, "false")
    assert fields(line, "load") == fields(line, "store") == {"neighbours.left", "neighbours.right"}
    assert {(access["offset"], access["size"]) for access in line["accesses"]} == {(0, 8), (8, 8)}
    for access in line["accesses"]:
        assert (access["function"], access["process"]) == ("bump", "sharing")
        assert "/* bump */" in Path(access["file"]).read_text().splitlines()[access["line"] - 1]
    assert line["remote_share"] == (100 if guest.spec.cpu == "clx" else 0)
    assert line["die_share"] == (100 if guest.spec.cpu == "zen4" else None)


@pytest.mark.parametrize("mode, symbol", [("spinlock", "spinlock"), ("mutex", "locked")])
def test_threads_on_one_lock_are_true_sharing(guest, mode, symbol):
    line = sample(guest, mode)["lines"][0]
    assert (line["symbol"], line["sharing"]) == (symbol, "true")


def test_the_c_librarys_lock_code_leads_to_its_caller_without_a_frame_pointer(guest):
    accesses = [access for access in sample(guest, "mutex")["lines"][0]["accesses"]
                if "pthread_mutex" in access["function"] and access["paths"]]
    busiest = max(accesses, key=lambda access: access["samples"])
    assert busiest["paths"][0]["callers"][0] == "take_mutex"


def test_one_writer_and_a_reader_of_another_field_are_false_sharing(guest):
    line = sample(guest, "reader")["lines"][0]
    assert (line["symbol"], line["sharing"]) == ("settings", "false")
    assert "settings.limit" in fields(line, "load")
    assert fields(line, "store") == {"settings.hits"}


def test_the_padded_counters_are_not_contended(guest):
    report = sample(guest, "padded")
    assert stores(report) > 50
    assert report["lines"] == []


def test_perf_c2c_finds_the_same_hottest_line_and_its_file_gives_the_same_verdict(guest):
    """Linux 6.1 has IBS only for whole CPUs."""
    target = "-- -a" if guest.spec.cpu == "zen4" else "-u -- -e cycles:u"
    guest.check(f"setarch -R perf c2c record {target} -N -B --no-bpf-event -c 50021 "
                f"-o /run/test/perf.data {SHARING} neighbours 0.15")
    theirs = guest.check("perf c2c report -i /run/test/perf.data --stdio --no-source")
    hottest = re.search(r"^ +0 +(0x[0-9a-f]+) ", theirs, re.M)
    assert hottest and hottest[1] == guest.once(neighbours)["address"], theirs
    line = guest.json(f"{LINES} --format json -i /run/test/perf.data")["lines"][0]
    assert (line["address"], line["symbol"], line["sharing"]) == (hottest[1], "neighbours", "false")
    assert line["lost"]["percent"] > 0


def test_watchpoints_name_each_writer_within_their_limit(guest):
    report = sample(guest, "reader")
    [write] = [access for access in report["lines"][0]["accesses"] if access["watched_samples"]]
    assert (write["field"], write["size"], write["function"]) == ("settings.hits", 4, "count_hits")
    assert 0 < report["watchpoints"]["traps"] <= report["watchpoints"]["limit"] <= 5 * 16 * 2 * 32


@ZEN4
def test_one_watch_is_enough_though_the_tool_keeps_the_writers_cpu_busy(guest):
    report = report_of(guest, f"taskset -c 0 {LINES} --format json -- {SHARING} reader $FOR")
    assert report["watchpoints"] == {"traps": 32, "limit": 16 * 2 * 32}


@SPR
def test_without_watchpoints_nothing_traps(guest):
    report = guest.json(f"{LINES} --no-watchpoints --format json -- {SHARING} reader {SECONDS}")
    assert report["watchpoints"] == {"traps": 0, "limit": 0}
    assert report["lines"][0]["symbol"] == "settings" and not report["lines"][0]["watched"]


@SPR
@ZEN4
def test_stores_alone_show_false_sharing(guest):
    line = sample(guest, "stores", 3 * SECONDS)["lines"][0]
    assert (line["symbol"], line["sharing"]) == ("neighbours", "false")


@SPR
@pytest.mark.sanitised
def test_shared_memory_is_one_line_across_processes(guest):
    line = sample(guest, "shared")["lines"][0]
    assert (line["memory"], line["mapping_offset"], line["processes"]) == ("shared", 0, 2)
    assert line["sharing"] == "false"


@SPR
@ZEN4
def test_equal_addresses_in_two_processes_are_not_one_line(guest):
    report = sample(guest, "unrelated")
    assert stores(report) > 50
    assert report["lines"] == []


@SPR
def test_a_process_that_was_already_running_is_found_on_its_cpus(guest):
    line = report_of(guest, f"{SHARING} neighbours >/dev/null & sleep 0.005; "
                     f"{LINES} --format json --for $FOR --cpus 0-1; kill $!")["lines"][0]
    assert (line["symbol"], line["process"], line["sharing"]) == ("neighbours", "sharing", "false")


@SPR
def test_it_borrows_the_counters_of_a_standing_collection(guest):
    guest.check("tmactl start --counters all")
    report = sample(guest, "neighbours")
    assert report["lines"][0]["sharing"] == "false"
    assert min(event["coverage"] for event in report["sampling"]["events"]) > 0.9
    assert guest.json("tmactl status --format json")["state"] == "running"


@SPR
def test_a_user_without_privilege_or_the_module_can_sample_a_command(guest):
    guest.check("rmmod tma")
    guest.check(f"cp {SHARING} $(command -v tmactl) /run/test && chmod 755 /run/test")
    as_user = guest.write("as-user", """
        cd /run/test; paranoid=/proc/sys/kernel/perf_event_paranoid
        trap "echo $(cat $paranoid) >$paranoid" EXIT; echo 2 >$paranoid
        setpriv --reuid 1000 ./tmactl lines "$@"
    """)
    text = guest.check(f"sh {as_user} -- ./sharing neighbours {SECONDS}")
    assert "neighbours.left" in text and "kernel's code was not sampled" in text
    assert max(map(len, text.splitlines())) <= 80
    refused = guest.run(f"sh {as_user}")
    assert refused.status == 1 and "-p PID" in refused.stderr


@pytest.mark.machine(cpu="zen4", smp="4,threads=2")
def test_a_cpu_without_ibs_is_refused_before_the_command_runs(guest):
    refused = guest.run("tmactl lines -- echo ran")
    assert (refused.status, refused.stdout) == (1, "") and "IBS" in refused.stderr
