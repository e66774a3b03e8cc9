# SPDX-License-Identifier: GPL-2.0
"""No row of a saved file is lost in silence, and a refusal names its cause."""

import json
import textwrap

import pytest
from pytest import approx

from paths import SHARED
from test_report_file import JSON_LINE, level_1, lines, refusal, report, run, text
from test_sense import diff

G = 10**9
# Level 1 is 5, 5, 80 and 10 in the first, and 60, 10, 10 and 20 in the second.
FIRST = {"cycles": 3 * G, "slots": 18 * G, "topdown-fe-bound": 900_000_000,
         "topdown-bad-spec": 900_000_000, "topdown-be-bound": 14_400_000_000,
         "topdown-retiring": 1_800_000_000}
SECOND = {"cycles": G, "slots": 6 * G, "topdown-fe-bound": 3_600_000_000,
          "topdown-bad-spec": 600_000_000, "topdown-be-bound": 600_000_000,
          "topdown-retiring": 1_200_000_000}
BOTH = [18.75, 6.25, 62.5, 12.5]
CSV = "{count},,{event},1000000000,100.00,,"
NAMES = ["GC Thread#0", "# x", "7z", "1234", "12 monkeys", "a b c d", "(sd-pam)", "[worker]",
         "C2 (x) #1", "kworker/0:1-mm", "a,b", "db: wal", "S0", "1234abcd", "{x}", '5" disk']


def read(content, *words):
    return report(content, "--model", "SPR", *words)


def braced(name):
    return name.replace("{", "{{").replace("}", "}}")


THREAD_FORMS = {"text": "{label:>24} {{grouped:>18}}      {{event:<24}} #  1.0 GHz",
                "CSV": "{label}," + braced(CSV),
                "JSON": '{{{{"thread" : "{label}", ' + braced(JSON_LINE[2:])}
CGROUP_FORMS = {"text": "{{grouped:>18}}      {{event:<24}} {label} #  1.0 GHz",
                "bare text": "{{grouped:>18}}      {{event:<24}} {label}",
                "CSV": "{{count}},,{{event}},{label},1000000000,100.00,,",
                "JSON": '{{{{"cgroup" : "{label}", ' + braced(JSON_LINE[2:])}


@pytest.mark.parametrize("form", THREAD_FORMS)
def test_a_thread_may_have_any_name(form):
    content = "".join(lines(THREAD_FORMS[form].format(label=braced(f"{name}-{100 + i}")),
                            dict([row]))
                      for row in FIRST.items() for i, name in enumerate(NAMES))
    found = read(content, "--per", "process")
    assert {row["scope"]: row["cycles"] for row in found["rows"][1:]} == {
        f"{name}/{100 + i}": 3 * G for i, name in enumerate(NAMES)}
    assert found["notes"] == []


@pytest.mark.parametrize("form", CGROUP_FORMS)
def test_so_may_a_cgroup(form):
    names = [name for name in NAMES if name != "# x"] + ["web-1", "app (old)", "0"]
    content = "".join(lines(CGROUP_FORMS[form].format(label=braced(name)), FIRST) for name in names)
    found = read(content, "--per", "cgroup")
    assert {row["scope"]: row["cycles"] for row in found["rows"][1:]} == {
        "/" + name: 3 * G for name in names}


def test_a_remark_beside_a_count_is_no_cgroup():
    content = text(FIRST).replace("slots  ", "slots  (all of it)").replace("-spec ", "-spec <- low")
    assert read(content) == read(text(FIRST))


@pytest.mark.parametrize("form", [CSV, JSON_LINE, "CPU0," + CSV, "db-7," + CSV,
                                  CSV.replace("{event}", "{event},web"), "{count}  {event}",
                                  "1.000100000," + CSV,
                                  CSV.replace("100.00", "50.00")])
def test_appended_runs_are_added_up(form):
    found = read(lines(form, FIRST) + lines(form, SECOND))
    assert level_1(found["rows"][0]) == approx(BOTH)
    assert "The file's 2 runs are added up." in found["notes"]


def test_runs_with_the_same_counts_or_other_events_are_runs_too():
    assert read(lines(CSV, FIRST) * 3)["rows"][0]["cycles"] == 9 * G
    more = read(lines(CSV, FIRST) + lines(CSV, {"cycles": G, "instructions": G} | SECOND))
    assert level_1(more["rows"][0]) == approx(BOTH)
    turns, extra = CSV.replace("100.00", "50.00"), {"instructions": G}
    for first, second in (FIRST | extra, SECOND), (FIRST, SECOND | extra):
        assert level_1(read(lines(turns, first) + lines(turns, second))["rows"][0]) == approx(BOTH)


def test_a_group_s_own_copy_of_an_event_starts_no_run():
    found = read(lines(CSV, FIRST) + lines(CSV, {"cycles": 3 * G, "ICACHE_DATA.STALLS": G}))
    assert (found["rows"][0]["cycles"], found["notes"]) == (3 * G, [])


@pytest.mark.parametrize("prefix", [
    "2026-01-02T03:04:05.1234567Z ", "[  12.345678] ", "Jan  2 03:04:05 host run[81]: ",
    "[2026-01-02 03:04:05,123] INFO ", "node7: ", "03:04:05 ", "[bench] ", "job\tstep\t03:04:05Z ",
    "2026-01-02T03:04:05.12Z stderr F ", "web-1  | ", "#12 3.456 ", "INFO:root:", " * ",
    "I0102 03:04:05.123456    77 run.go:12] ", "1767225600.123 "])
@pytest.mark.parametrize("form", ["text", "{grouped:>18}      {event}", CSV, JSON_LINE])
def test_a_log_s_prefix_changes_nothing(prefix, form):
    plain = text(FIRST) if form == "text" else lines(form, FIRST)
    assert read(textwrap.indent(plain, prefix, lambda line: True)) == read(plain)


def test_a_time_that_a_spreadsheet_shortened_is_no_prefix():
    assert read(lines("1.5," + CSV, FIRST).replace(",", "\t"))["seconds"] == 1.5


def test_a_program_s_own_labelled_output_is_no_count():
    found = read("Elapsed:  123456789012  cycles\n" + text(FIRST))
    assert found["rows"][0]["cycles"] == 3 * G


@pytest.mark.parametrize("width", [60, 66, 72, 78])
@pytest.mark.parametrize("quote", ["", "> "])
def test_marks_that_a_mailer_wrapped_still_give_the_coverage(width, quote):
    plain = lines("{grouped:>18}      {event:<32} #    2.56  insn per cycle      (25.00%)", FIRST)
    wrapped = "".join(textwrap.fill(line, width) + "\n" for line in plain.splitlines())
    found = read(textwrap.indent(wrapped, quote))
    assert found["rows"][0]["metrics"]["tma_retiring"]["coverage"] == 0.25
    assert found == read(plain)


LEFT_OUT = {
    "2 lines are not understood, the first in line 7: '?? 12 cycles <b>'":
        lines(CSV, FIRST) + "?? 12 cycles <b>\n?? 13 slots\n",
    "1 value outside the intervals is left out, in line 7: 'cycles'":
        lines("1.000000000," + CSV, FIRST) + "5,,cycles,1,100.00,,\n",
    "1 value not split as the others is left out, in line 7: 'cycles'":
        lines("{count}  {event}  web", FIRST) + "5 cycles\n",
    "1 event of another mode or core type is left out, in line 7: 'slots:u'":
        lines(CSV, FIRST | {"slots:u": G}),
    "1 count at odds with an earlier copy is left out, in line 7: 'slots'":
        lines(CSV, FIRST) + lines(CSV, {"slots": G}),
}


@pytest.mark.parametrize("note", LEFT_OUT)
def test_what_is_left_out_is_counted_and_shown_in_every_output(note, tmp_path):
    content = LEFT_OUT[note]
    found = read(content)
    assert level_1(found["rows"][0]) == approx([5, 5, 80, 10]) and note + "." in found["notes"]
    assert note in " ".join(run(content)[1].split())
    assert note in run(content, "--format", "csv")[2]
    assert "<b>" not in run(content, "--format", "html")[1].split("line 7")[1][:40]
    warnings = json.loads(diff(tmp_path, content, content, "--format", "json"))["warnings"]
    assert [note in warning for warning in warnings] == [True, True]


def test_the_lines_of_perf_s_verbose_output_are_no_loss():
    assert read("cycles: 3000 1000 1000\nslots: 0: 18000 1000 1000\n" + text(FIRST))["notes"] == []


def test_a_last_interval_that_ends_early_does_not_shorten_the_first():
    content = lines("1.001000000," + CSV, FIRST) + lines("1.003000000," + CSV, {"cycles": 9})
    assert read(content)["seconds"] == approx(1.003)


def stat(counts, seconds):
    return (" Performance counter stats for './db':\n\n"
            + "".join(f"{count:>18}      {event}\n" for event, count in counts.items())
            + f"\n       {seconds:.9f} seconds time elapsed\n")


UNCOUNTED = dict.fromkeys(FIRST, "<not counted>")
CAUSES = {
    "short": (stat(UNCOUNTED | {"cycles": 900000}, 0.0008), "too short (0.8 ms)"),
    "asleep": ("0.40 msec task-clock\n" + stat(UNCOUNTED | {"cycles": 900000}, 1), "too short"),
    "group": (stat(UNCOUNTED | {"cycles": 9 * G}, 3), "did not fit"),
    "only group": (lines("<not counted>;;{event};0;100.00;;", FIRST), "never ran, or a group"),
    "waited": (lines("<not counted>;;{event};0;0.00;;", FIRST), "nothing, because a group"),
    "refused": (lines("<not counted>;;{event};0;100.00;;", FIRST)
                + "<not supported>;;r7777;0;100.00;;\n", "nothing, because a group"),
    "never ran": (stat(UNCOUNTED | {"task-clock": "<not counted>"}, 3), "never ran"),
    "no PMU": (stat(dict.fromkeys(FIRST, "<not supported>"), 3), "not supported"),
    "zeroes": (stat(dict.fromkeys(FIRST, 0), 3), "is zero"),
    "nan": ("  TopdownL1   #   nan %  tma_backend_bound\n", "no value for any node"),
    "short default": (stat({"cycles": 900000}, 0.0008) + "  TopdownL1   #   nan %  tma_retiring\n",
                      "too short"),
    "short table": (" %  tma_retiring %  tma_backend_bound\n\n 0.000600000 seconds time elapsed\n",
                    "too short"),
    "only a heading": ("Area,Value,Unit\n", "heading in line 1"),
    "other metrics": ("  TopdownL1   #   5.0 %  stalled_cycles\n", "none is a node"),
    "uneven": (" %  tma_retiring %  tma_backend_bound %  tma_frontend_bound\n  10.0   20.0\n",
               "line 2: the row has not one value for each name"),
    "permission": ("Error:\nAccess to performance monitoring and observability operations is "
                   "limited.\n", "perf_event_paranoid"),
    "no metrics": ("Cannot find metric or group `TopdownL1'\n", "perf failed in line 1"),
    "too few": (stat({"cycles": G, "slots": G}, 1), "--perf-command"),
    "others": (stat({"LLC-loads": G}, 1), "'LLC-loads'"),
}


@pytest.mark.parametrize("case", CAUSES)
def test_a_refusal_names_the_cause_and_not_the_command_that_made_the_file(case):
    content, cause = CAUSES[case]
    errors = refusal(content)
    assert cause in errors and "-M TopdownL1" not in errors and "standard error" not in errors


def test_a_report_that_lacks_events_names_the_cause_too():
    found = read(stat(FIRST | {"ICACHE_DATA.STALLS": "<not counted>"}, 3))
    assert "'ICACHE_DATA.STALLS', because a group of events did not fit" in found["notes"][0]
    assert "for a second or more" in " ".join(run(CAUSES["short"][0], "--model", "SPR")[1].split())


CASES = SHARED / "stat-cases"
shared = pytest.mark.skipif(not CASES.is_dir(), reason="../shared/stat-cases is absent")


@shared
@pytest.mark.parametrize("name, scale", [("18", 1), ("19", 1), ("20", 100), ("22", 1), ("29", 1)])
def test_published_percentages_are_reported_as_printed(name, scale):
    printed = json.loads((CASES / name / "case.json").read_text())["printed"]
    for row in report((CASES / name / "capture.txt").read_bytes())["rows"]:
        assert row["verdict"] == "bottleneck"
        for node, value in printed.get(row["scope"], printed).items():
            metric = row["metrics"]["tma_" + node.removeprefix("tma_")]
            assert metric["printed"] and metric["value"] == approx(scale * float(value), abs=0.01)


@shared
@pytest.mark.parametrize("name", ["24", "26", "31", "32", "33"])
def test_published_counts_need_no_flag(name):
    case = json.loads((CASES / name / "case.json").read_text())
    metrics = report((CASES / name / "capture.txt").read_bytes())["rows"][0]["metrics"]
    for node, value in case["by_current_intel_formulas"].items():
        assert metrics[node]["value"] == approx(value, abs=0.15)


@shared
def test_the_other_published_files():
    def row(name):
        return report((CASES / name / "capture.txt").read_bytes())["rows"][0]

    assert level_1(row("21"))[2] == approx(380.8 / 7, abs=0.01)
    retiring = row("24")["metrics"]["tma_retiring"]
    assert (retiring["coverage"], retiring["error"]) == (approx(0.25, abs=0.001), None)
    assert (row("28")["verdict"], row("34")["model"]) == ("implausible", "N2")
    assert "because a group" in refusal((CASES / "30" / "capture.txt").read_bytes())
