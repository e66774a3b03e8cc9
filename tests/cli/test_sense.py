# SPDX-License-Identifier: GPL-2.0
"""Saved counts that cannot be true get no verdict, and sound ones keep theirs."""

import csv
import json
import subprocess

import pytest
from pytest import approx

from paths import CHECKED_TOOL, SHARED

G = 10**9
# Skylake has 4 slots a cycle: 20% frontend, 10% bad speculation, 40% backend and 30% retiring.
SKYLAKE = {"cycles": 2 * G, "instructions": 2 * G, "idq_uops_not_delivered.core": 1.6 * G,
           "uops_issued.any": 2.8 * G, "uops_retired.retire_slots": 2.4 * G,
           "int_misc.recovery_cycles": 0.1 * G}
FILTERED = dict.fromkeys(SKYLAKE, 0) | {"cycles": 2 * G, "instructions": 2 * G}
# 20%, 5%, 45% and 30%.
FIELDS = {"topdown-fe-bound": 2.4 * G, "topdown-bad-spec": 0.6 * G, "topdown-be-bound": 5.4 * G,
          "topdown-retiring": 3.6 * G}
METRICS = {"cycles": 2 * G, "instructions": 3 * G, "slots": 12 * G} | FIELDS
# With Zen 4's 6 slots a cycle: 10%, 10%, 50%, 0% and 30%. With Zen 5's 8, three quarters of that.
ZEN = {"ls_not_halted_cyc": 2 * G, "de_no_dispatch_per_slot.no_ops_from_frontend": 1.2 * G,
       "de_src_op_disp.all": 4.8 * G, "de_no_dispatch_per_slot.backend_stalls": 6 * G,
       "de_no_dispatch_per_slot.smt_contention": 0, "ex_ret_ops": 3.6 * G}


def times(counts, factor):
    return {event: count * factor for event, count in counts.items()}


def stat(counts, target="CPU(s) 0", seconds=1, share="", clock=None):
    """`counts` are by event, or a list of such by CPU."""
    places = enumerate(counts) if isinstance(counts, list) else [(None, counts)]
    lines = [f"{'' if cpu is None else f'CPU{cpu}'} {count:20.0f}  {event}  {share}"
             for cpu, own in places for event, count in own.items()]
    if clock:
        lines.append(f"{clock * 1000:20.2f} msec cpu-clock")
    return "\n".join([f" Performance counter stats for '{target}':", "", *lines, "",
                      f" {seconds:.9f} seconds time elapsed", ""])


def tmactl(*words, content=None, status=0):
    done = subprocess.run([CHECKED_TOOL, *words], input=content, capture_output=True, text=True)
    assert done.returncode == status, done.stderr
    return done.stdout


def report(content, *words):
    return json.loads(tmactl("report", "-", "--format", "json", *words, content=content))


def whole(content, *words):
    return report(content, *words)["rows"][0]


def value(row, node):
    return row["metrics"][f"tma_{node}"]["value"]


IMPOSSIBLE = {
    "above": (stat(SKYLAKE | {"idq_uops_not_delivered.core": 16 * G}), [], "frontend", "200%"),
    "below": (stat(SKYLAKE | {"uops_issued.any": 8.4 * G}), [], "backend_bound", "-30%"),
    "short sum": (stat(ZEN, share="(50.00%)"), ["--model", "ZEN5"], "adds up", "75%"),
    "long sum": (stat(ZEN | {"de_no_dispatch_per_slot.smt_contention": 6 * G}),
                 ["--model", "ZEN4"], "adds up", "150%"),
    "fields": (stat(METRICS | times(FIELDS, 3)), [], "adds up", "300%"),
    "slots": (stat(METRICS | times(FIELDS | {"slots": 12 * G}, 100)), [], "600 slots"),
    "estimate": (stat({"ls_not_halted_cyc": 2 * G, "ex_ret_ops": 90 * G}), ["--model", "ZEN3"],
                 "tma_retiring", "750%"),
    "cycles of a CPU": (stat(times(METRICS, 10)), [], "cycles", "20 GHz"),
    "cycles of a task": (stat(times(METRICS, 40), "./db", clock=4), [], "cycles", "20 GHz"),
    "cycles of any host": (stat(times(METRICS, 2**16), "system wide"), [], "cycles", "GHz"),
    "no cycles": (stat(FILTERED | {"cycles": 0}), [], "cycles are zero"),
    "filtered": (stat(FILTERED), [], "zero", "instructions"),
    "no retiring": (stat(SKYLAKE | {"uops_retired.retire_slots": 0}), [], "tma_retiring", "zero"),
    "no fields": (stat(METRICS | times(FIELDS, 0)), [], "zero", "instructions"),
}


@pytest.mark.parametrize("case", IMPOSSIBLE)
def test_impossible_counts_get_no_verdict_and_no_node_a_value(case):
    content, options, *words = IMPOSSIBLE[case]
    row = whole(content, *options)
    assert (row["verdict"], row["bottleneck"], row["contention"]) == ("implausible", None, [])
    assert all(word in row["reason"] for word in words), row["reason"]
    assert {node["value"] for node in row["metrics"].values()} == {None}


def test_every_format_says_why():
    content, options, *_ = IMPOSSIBLE["short sum"]
    why = "implausible: level 1 adds up to 75% of the slots"
    shown = {form: tmactl("report", "-", "--format", form, *options, content=content)
             for form in ("text", "html", "csv")}
    for form in "text", "html":
        assert why in " ".join(shown[form].split())
        assert "bottleneck is" not in shown[form]
    assert {(line["value"], line["reason"])
            for line in csv.DictReader(shown["csv"].splitlines())} == {("", why)}


def test_filtered_events_leave_the_ipc_but_too_many_cycles_do_not():
    assert whole(stat(FILTERED))["info"]["ipc"]["value"] == 1
    row = whole(stat(times(METRICS, 10)))
    assert (row["info"]["ipc"]["value"], row["cycles"]) == (None, None)


SOUND = {
    "turbo": (stat(times(METRICS, 3)), []),
    "many CPUs": (stat(times(METRICS, 400), "system wide"), []),
    "threads": (stat(times(METRICS, 40), "./db", clock=40), []),
    "a clock without its unit": (stat(times(METRICS, 40) | {"task-clock": 40000}, "./db"), []),
    "rounding": (stat(METRICS | times(FIELDS, 253 / 255)), []),
    "slightly negative": (stat(SKYLAKE | {"uops_issued.any": 1.7 * G}), []),
    "multiplexed": (stat(ZEN | {"de_no_dispatch_per_slot.backend_stalls": 7.8 * G},
                         share="(50.00%)"), ["--model", "ZEN4"]),
    "a few turns": (stat(times(ZEN | {"de_no_dispatch_per_slot.backend_stalls": 11 * G}, 0.005),
                         "./db", 0.005, "(50.00%)"), ["--model", "ZEN4"]),
    "retiring rounds to zero": (stat(METRICS | {"instructions": 0.01 * G, "topdown-retiring": 0,
                                                "topdown-be-bound": 9 * G}), []),
    "a brief command": (stat(times(METRICS, 0.001), "sleep 1"), []),
}


@pytest.mark.parametrize("case", SOUND)
def test_noise_and_short_runs_keep_their_verdict(case):
    content, options = SOUND[case]
    assert whole(content, *options)["bottleneck"] == "tma_backend_bound"


def test_only_the_model_by_which_level_1_adds_up_is_chosen():
    assert report(stat(ZEN))["model"] == "ZEN4"
    assert report(stat(times(ZEN, 4 / 3) | {"ls_not_halted_cyc": 2 * G}))["model"] == "ZEN5"


def test_one_impossible_node_is_withheld_and_the_rest_kept():
    content = stat(METRICS | {"topdown-mem-bound": 4.8 * G, "topdown-heavy-ops": 36 * G})
    row = whole(content)
    heavy = row["metrics"]["tma_heavy_operations"]
    assert heavy["value"] is None and "300%" in heavy["reason"]
    assert (row["bottleneck"], value(row, "retiring")) == ("tma_memory_bound", 30)
    assert "over_threshold" not in row["metrics"]["tma_retiring"]
    assert "tma_heavy_operations is withheld" in tmactl("report", "-", content=content)


@pytest.mark.parametrize("bad", [times(SKYLAKE | {"uops_issued.any": 2.4 * G}, 70000), FILTERED,
                                 SKYLAKE | {"idq_uops_not_delivered.core": 16 * G}])
def test_one_impossible_cpu_is_named_and_left_out_of_the_whole(bad):
    found = report(stat([SKYLAKE, SKYLAKE, bad, SKYLAKE], "system wide"), "--per", "cpu")
    total, *cpus = found["rows"]
    assert (value(total, "frontend_bound"), value(total, "bad_speculation")) == approx((20, 10))
    assert (total["implausible_cpus"], total["bottleneck_cpus"]) == ("2", "0-1,3")
    assert [row["verdict"] == "implausible" for row in cpus] == [False, False, True, False]
    assert "CPU 2 is left out" in found["notes"][0]


def test_a_few_sound_cpus_do_not_speak_for_many_impossible_ones():
    assert whole(stat([FILTERED, SKYLAKE, FILTERED], "system wide"))["verdict"] == "implausible"


@pytest.mark.parametrize("content", [
    stat(times(METRICS, 0.01), "system wide", clock=200),
    stat(times(METRICS, 0.001), "CPU(s) 0-3"),
    stat([times(METRICS, 0.001)] * 4, "system wide")], ids=["clock", "list", "split"])
def test_a_machine_that_the_file_shows_to_be_idle_is_idle(content):
    row = whole(content)
    assert (row["verdict"], row["bottleneck"]) == ("idle", None)
    assert "idle, running for under 2%" in tmactl("report", "-", content=content)


def test_one_busy_cpu_among_hundreds_is_not_idle():
    found = report(stat(METRICS, "system wide", clock=400))
    assert found["rows"][0]["bottleneck"] == "tma_backend_bound"
    assert "On average the CPUs were idle" in found["notes"][0]


def diff(folder, before, after, *words, status=0):
    (folder / "before").write_text(before)
    (folder / "after").write_text(after)
    return tmactl("diff", folder / "before", folder / "after", *words, status=status)


def test_diff_compares_nothing_with_impossible_counts_and_its_gates_do_not_pass(tmp_path):
    sides = stat(SKYLAKE), IMPOSSIBLE["above"][0]
    found = json.loads(diff(tmp_path, *sides, "--format", "json", "--fail-on", "tma_retiring<-5",
                            "--fail-on", "cycles>+5%", status=1))
    row = found["rows"][0]
    assert row["bottleneck"] == {"before": "tma_backend_bound", "after": None, "moved": False}
    assert {node["after"] for node in row["metrics"].values()} == {None}
    assert [gate["result"] for gate in found["fail_on"]] == ["unknown", "unknown"]
    assert "after are implausible" in found["warnings"][0]
    assert "now there is no verdict" in " ".join(diff(tmp_path, *sides).split())


def test_a_sound_core_type_does_not_pass_a_gate_for_an_impossible_one(tmp_path):
    def hybrid(retiring):
        small = {"cycles": 2 * G, "TOPDOWN_FE_BOUND.ALL": 2 * G, "TOPDOWN_BE_BOUND.ALL": 5 * G,
                 "TOPDOWN_RETIRING.ALL": retiring}
        return stat({f"cpu_core/{event}/": count for event, count in METRICS.items()}
                    | {f"cpu_atom/{event}/": count for event, count in small.items()}, "./db")

    gate = "--model", "ADL", "--fail-on", "tma_retiring<-5"
    diff(tmp_path, hybrid(2 * G), hybrid(2 * G), *gate)
    diff(tmp_path, hybrid(2 * G), hybrid(30 * G), *gate, status=1)


@pytest.mark.parametrize("case, options, verdict", [
    ("23", [], "implausible"), ("25", [], "idle"), ("27", [], "bottleneck"),
    ("27", ["--model", "ZEN5"], "implausible")])
def test_output_from_real_cpus(case, options, verdict):
    capture = SHARED / "stat-cases" / case / "capture.txt"
    if not capture.exists():
        pytest.skip("the public captures are not here")
    assert whole(capture.read_text(), *options)["verdict"] == verdict


@pytest.mark.parametrize("memory_bound", [11.5 * G, 40 * G])
def test_a_half_of_level_2_beyond_its_parent_is_withheld_with_the_other_half(memory_bound):
    row = whole(stat(METRICS | {"topdown-mem-bound": memory_bound}), "--model", "SPR")
    assert (value(row, "memory_bound"), value(row, "core_bound")) == (None, None)
    assert row["bottleneck"] == "tma_backend_bound"
