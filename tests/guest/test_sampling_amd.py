# SPDX-License-Identifier: GPL-2.0
"""What is particular to sampling through IBS: its kernels, its users, and profile."""

import pytest
from test_lines import SHARING, ZEN4, sample
from test_profile_events import HOT, profile, text_of

ZEN3 = pytest.mark.machine(cpu="zen3", smp="2,dies=2", kernel="6.12", coherence=True,
                           counted_time=True)
NEWEST = pytest.mark.machine(cpu="zen4", smp="2,dies=2", kernel="newest", coherence=True,
                             counted_time=True)


def as_user(guest, words):
    guest.check(f"cp {SHARING} {HOT} $(command -v tmactl) /run/test && chmod 755 /run/test")
    return guest.run(f"""cd /run/test; paranoid=/proc/sys/kernel/perf_event_paranoid
        trap "echo $(cat $paranoid) >$paranoid" EXIT; echo 2 >$paranoid
        setpriv --reuid 1000 ./tmactl {words}""")


@ZEN3
@pytest.mark.parametrize("mode, symbol, sharing", [
    ("neighbours", "neighbours", "false"), ("spinlock", "spinlock", "true"),
    ("reader", "settings", "false")])
def test_zen_3_finds_each_kind_of_sharing_though_no_line_is_called_modified(guest, mode, symbol,
                                                                            sharing):
    line = sample(guest, mode)["lines"][0]
    assert (line["symbol"], line["sharing"], line["die_share"]) == (symbol, sharing, None)


@ZEN4
@ZEN3
def test_mispredicts_are_put_down_to_the_branch_itself(guest):
    report = profile(guest, "tma_bad_speculation", "toss")
    hottest = max(report["functions"][0]["instructions"], key=lambda row: row["samples"])
    assert "/* toss */" in text_of(hottest) and hottest["text"].startswith("j")
    assert [event["precise"] for event in report["sampling"]["events"]] == [True]


@ZEN4
def test_memory_bound_is_put_down_to_the_load_itself(guest):
    """The program fills its table for 0.15 s, and a second has some 25 such samples."""
    function = profile(guest, "tma_memory_bound", "gather", 0.6)["functions"][0]
    assert function["function"] == "gather"
    hottest = max(function["instructions"], key=lambda row: row["samples"])
    assert "/* gather */" in text_of(hottest) and "(" in hottest["text"]


@ZEN4
def test_periods_are_multiples_of_16(guest):
    event = sample(guest, "neighbours")["sampling"]["events"][0]
    assert event["min_period"] < event["max_period"]
    assert event["min_period"] % 16 == event["max_period"] % 16 == 0


@ZEN4
def test_another_process_is_left_out_though_whole_cpus_are_sampled(guest):
    report = guest.json(f"{SHARING} neighbours >/dev/null & "
                        f"tmactl lines --format json -- {SHARING} padded 0.1; kill $!")
    assert report["lines"] == [] and report["sampling"]["events"][0]["samples"] > 50


@ZEN4
def test_a_cgroup_is_sampled_alone_though_ibs_cannot_follow_one(guest):
    def lines_beside_padded(cgroup):
        return guest.json(f"tmactl lines --format json --for 0.1 --cgroup {cgroup}")["lines"]

    for cgroup, mode in ("/fights", "neighbours"), ("/calm", "padded"):
        folder = f"/sys/fs/cgroup{cgroup}"
        guest.start(f"mkdir {folder}; echo $$ >{folder}/cgroup.procs; exec {SHARING} {mode}"
                    ).wait_for("ready")
    assert lines_beside_padded("/calm") == []
    assert [line["symbol"] for line in lines_beside_padded("/fights")] == ["neighbours"]


@ZEN4
def test_a_program_that_overlayfs_has_copied_up_keeps_its_names(guest):
    guest.check(f"touch {HOT}")
    assert profile(guest, "cycles", "toss", 0.03)["functions"][0]["function"] == "toss"


@ZEN4
def test_on_an_older_kernel_a_user_is_refused_lines_and_gets_a_counters_profile(guest):
    refused = as_user(guest, "lines -- ./sharing neighbours 0.1")
    assert refused.status == 1 and "6.14" in refused.stderr
    assert "not for this user" in as_user(guest, "doctor").stdout
    words = " ".join(as_user(guest, "profile cycles -- ./hot toss 0.03").stdout.split())
    assert "toss" in words and "a counter's samples, because" in words


@NEWEST
def test_on_a_new_kernel_a_user_can_sample_a_command_with_its_callers(guest):
    assert "by IBS" in as_user(guest, "doctor").stdout
    text = as_user(guest, "lines -- ./sharing neighbours 0.16").stdout
    assert "neighbours: false sharing" in text and "kernel's code was not sampled" in text
    assert max(map(len, text.splitlines())) <= 80
