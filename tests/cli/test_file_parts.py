# SPDX-License-Identifier: GPL-2.0
"""Saved output whose values cover only a part of it, or that is of several sources."""

import itertools

import pytest
from pytest import approx

from test_printed import (FOOTER, HEADER, NEW_HEADING, NEW_ROW, OTHER, SHARES, TOPLEV_HEADING,
                          default, each, group, toplev)
from test_report_file import COUNTS, JSON_LINE, level_1, lines, refusal, report, run, text

BACK, MEMORY = "Backend_Bound", "Backend_Bound.Memory_Bound"
DRAM = MEMORY + ".DRAM_Bound"
SPR = "--model", "SPR"


def phases(*rows, where="{}.000100000"):
    """toplev's CSV without -v. A negative value is one that it marks as low."""
    return "".join(f"{where.format(i)},{name},{abs(value)},% "
                   f"{'Stalls' if name == DRAM else 'Slots'}{' <' * (value < 0)},,,0.0,100.0,,\n"
                   for i, row in enumerate(rows, 1) for name, value in row.items())


def bounds(row, node):
    found = row["metrics"][node]
    return approx((found["value"] - found["error"], found["value"] + found["error"]), abs=0.01)


def has_note(found, words):
    return any(words in note for note in found["notes"])


# Intel's thresholds are 15% for the front end and bad speculation, 20% for the back end and for
# memory, and 70% for retiring.
@pytest.mark.parametrize("where", ["{}.000100000", "C{}"])
def test_a_node_that_some_rows_omit_has_bounds(where):
    content = phases({BACK: 80}, *[{"Frontend_Bound": 60}] * 9, where=where)
    found = report(content)
    row = found["rows"][0]
    assert (row["bottleneck"], row["tentative"]) == ("tma_frontend_bound", False)
    assert bounds(row, "tma_frontend_bound") == (54, 55.5)
    assert bounds(row, "tma_backend_bound") == (8, 26)
    assert row["metrics"]["tma_retiring"]["reason"] == "not printed: under its threshold"
    assert has_note(found, "middle of its bounds") and "+-9.0" in run(content, "--all")[1]


def test_one_low_node_does_not_show_that_all_are_printed():
    content = phases({"Frontend_Bound": -12, BACK: 66}, *[{"Frontend_Bound": 70}] * 3)
    row = report(content)["rows"][0]
    assert row["bottleneck"] == "tma_frontend_bound"
    assert level_1(row)[0] == approx(55.5, abs=0.01)
    assert row["metrics"]["tma_frontend_bound"]["error"] is None
    assert bounds(row, "tma_backend_bound") == (16.5, 31.5)


def test_a_verbose_file_that_was_cut_omits_nothing():
    whole = "".join(toplev(prefix=f"{second}.000100000,") for second in (1, 2, 3))
    cut = "".join(whole.splitlines(True)[1:-2])
    assert level_1(report("Timestamp," + TOPLEV_HEADING + cut)["rows"][0]) == approx(SHARES)


def test_level_1_bounds_its_omitted_nodes_from_both_sides():
    row = report(phases({"Retiring": 90}, {BACK: 30}))["rows"][0]
    assert bounds(row, "tma_backend_bound") == (15, (30 + 10) / 2)
    assert bounds(row, "tma_retiring") == ((90 + 40) / 2, (90 + 70) / 2)
    assert (row["bottleneck"], row["tentative"]) == ("tma_retiring", True)


def test_deeper_nodes_have_bounds_unless_nothing_limits_them():
    deep = {BACK: 80, MEMORY: 70, DRAM: 50}
    row = report(phases(deep, deep, deep, {BACK: 60, MEMORY: 30}))["rows"][0]
    assert (row["bottleneck"], bounds(row, "tma_dram_bound")) == ("tma_dram_bound", (37.5, 40))
    row = report(phases(deep, deep, deep, {"Frontend_Bound": 90}))["rows"][0]
    assert (row["bottleneck"], bounds(row, "tma_memory_bound")) == ("tma_memory_bound", (52.5, 55))
    assert row["metrics"]["tma_dram_bound"]["value"] is None


def test_a_level_that_a_run_did_not_measure_is_not_low():
    heading = "Timestamp," + TOPLEV_HEADING
    content = heading + phases({BACK: 80}) + heading + phases({BACK: 80, MEMORY: 70})
    assert report(content)["rows"][0]["metrics"]["tma_memory_bound"]["value"] is None


CYCLES = f"{12 * 10**9:18,}      cycles\n"
GAPS = {
    "a printed run": (default() + HEADER + CYCLES + FOOTER.replace("2.0", "6.0"),
                      "1 of 2 runs, or 25% of the time,", 0.25),
    "a run without cycles": (default() + HEADER + "   900   instructions\n" + FOOTER,
                             "1 of 2 runs", 1),
    "a printed interval": ("1.000100000  1,000  cycles\n" + group(prefix="1.000100000")
                           + "2.000100000  4,000  cycles\n", "1 of 2 intervals", 0.2),
    "a counted run": (text({"cycles": 2 * 10**9, **COUNTS}) + text({"cycles": 2 * 10**9}),
                      "1 of 2 runs", 0.5),
}


@pytest.mark.parametrize("case", GAPS)
def test_runs_without_level_1_are_counted_and_lower_the_coverage(case):
    content, words, coverage = GAPS[case]
    found = report(content, *SPR)
    assert has_note(found, "Level 1 is from only " + words)
    assert found["rows"][0]["bottleneck"] == "tma_backend_bound"
    assert found["rows"][0]["metrics"]["tma_backend_bound"]["coverage"] == approx(coverage)


@pytest.mark.parametrize("share, brief", [("0.02", True), ("2.00", False)])
@pytest.mark.parametrize("form", [
    group().rstrip() + "  (SHARE%)\n", toplev().replace("50.0", "SHARE"),
    lines("{grouped}  {event}  (SHARE%)"), lines("{count},,{event},400000,SHARE,,")],
    ids=["printed", "toplev", "counts", "CSV"])
def test_values_from_next_to_no_time_give_no_firm_verdict(form, share, brief):
    content = form.replace("SHARE", share)
    found = report(content, *SPR)
    assert (found["rows"][0]["bottleneck"], found["rows"][0]["tentative"]) == (
        "tma_backend_bound", brief)
    assert has_note(found, "from only 0.02% of the time") == brief


def test_a_brief_node_among_others_is_named():
    more = group([45], "TopdownL2", ["tma_memory_bound"]).rstrip() + "  (0.00%)\n"
    found = report(default(more=more))
    assert has_note(found, "1 node is from under 1% of the time: tma_memory_bound.")
    assert found["rows"][0]["tentative"]


def logged(prefix, name, content):
    return [prefix.format(name=name, i=i) + line for i, line in enumerate(content.splitlines(True))]


def mixed(prefix, names, contents):
    return "".join(itertools.chain(*zip(*(logged(prefix, *pair) for pair in zip(names, contents)))))


@pytest.mark.parametrize("contents", [(default(), default(OTHER)), (text(), text()),
                                      [lines("{count},,{event},2000000000,100.00,,")] * 2],
                         ids=["printed", "counts", "CSV"])
@pytest.mark.parametrize("prefix, names", [
    ("{name}  | ", ["web-1", "web-2"]), ("{name}: ", ["alpha", "beta"]), ("{name}: ", ["0", "1"]),
    ("Jan 02 03:04:{i:02} {name} perf[7]: ", ["db", "web"]),
    ("[pod/{name}/app] 2026-01-02T03:04:{i:02}Z ", ["a", "b"])])
def test_a_log_that_mixes_two_sources_is_refused(prefix, names, contents):
    message = refusal(mixed(prefix, names, contents), *SPR)
    assert "mixes the lines of" in message and all(name in message for name in names)


def test_whole_runs_of_two_sources_are_added_up_and_named():
    found = report("".join(line for name in ("web-1", "web-2", "web-1")
                           for line in logged("{name} | ", name, default())))
    assert level_1(found["rows"][0]) == SHARES and has_note(found, "'web-1' and 'web-2'")


def test_clocks_levels_and_other_programs_are_no_second_source():
    ours = [f"web-1 | 03:04:{i % 7:02} {['[INFO]', '[WARN]'][i % 3 > 0]} {line}"
            for i, line in enumerate((default() * 2).splitlines(True))]
    found = report("".join(line + "db-1 | 03:04:05 [INFO] ready\n" * line.endswith("elapsed\n")
                           for line in ours))
    assert level_1(found["rows"][0]) == SHARES and not has_note(found, "sources")


THREADS = {
    "text": lambda label: lines(f"{label:>24}" + "  {grouped:>18}  {event}"),
    "text -I": lambda label: lines(f"1.000100000 {label:>24}" + "  {grouped:>18}  {event}"),
    "in a log": lambda label: lines(f"host: {label:>24}" + "  {grouped:>18}  {event}"),
    "CSV": lambda label: lines(label + ",{count},,{event},2000000000,100.00,,"),
    "JSON": lambda label: lines(JSON_LINE.replace("{{", '{{"thread" : "' + label + '", ')),
    "printed": lambda label: group(prefix=label),
    "a table": lambda label: NEW_HEADING + label + NEW_ROW,
}


@pytest.mark.parametrize("form", THREADS)
def test_a_thread_without_a_name_has_its_row(form):
    rows = report(THREADS[form]("db-7") + THREADS[form]("-108"), *SPR, "--per", "process")["rows"]
    assert sorted(row["scope"] for row in rows[1:]) == ["/108", "db/7"]
    assert level_1(rows[1]) == level_1(rows[2]) != [None] * 4


@pytest.mark.parametrize("content", [
    NEW_HEADING + "   -2   7   80   15\n", each("{name},") + "\n-2,7,80,15,\n"])
def test_a_negative_cell_is_no_thread(content):
    assert level_1(report(content)["rows"][0]) == [-2, 7, 80, 15]
