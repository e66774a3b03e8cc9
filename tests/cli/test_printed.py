# SPDX-License-Identifier: GPL-2.0
"""Percentages that perf, toplev or PerfSpect printed without the counts are taken as they are."""

import csv
import json
import quopri
import textwrap

import pytest
from pytest import approx

from test_report_file import LEVEL_1, level_1, refusal, report, run, text
from test_sense import diff

SHARES = [22.0, 3.0, 60.0, 15.0]
OTHER = [10.0, 7.0, 8.0, 75.0]
OLD_NAMES = ["frontend bound", "bad speculation", "backend bound", "retiring"]
TOPLEV_NAMES = ["Frontend_Bound", "Bad_Speculation", "Backend_Bound", "Retiring"]
HEADER = "\n Performance counter stats for './db':\n\n"
FOOTER = "\n       2.000000000 seconds time elapsed\n"


def each(form, shares=SHARES, names=LEVEL_1, between=""):
    return between.join(form.format(name=name, value=value) for name, value in zip(names, shares))


def group(shares=SHARES, title="TopdownL1", names=LEVEL_1, prefix=""):
    return "".join(f"{prefix}{'' if i else title:>33}{'':17}# {value:8.1f} %  {name:<23}\n"
                   for i, (name, value) in enumerate(zip(names, shares)))


def default(shares=SHARES, cycles=4 * 10**9, more=""):
    return (HEADER + f"{2000:18,.2f} msec task-clock{'':23}#    1.000 CPUs utilized\n"
            + f"{cycles:18,}      cycles{'':27}#    2.000 GHz\n"
            + f"{cycles // 2:18,}      instructions{'':21}#    0.50  insn per cycle\n"
            + group(shares) + more + FOOTER)


def old_row(shares=SHARES):
    return each("{value:20.1f}% ", shares) + "\n"


OLD_HEADING = each("{name:>20} ", names=OLD_NAMES) + "\n"
NEW_HEADING = each(" %  {name}") + "\n"
NEW_ROW = each("{value:22.1f}") + "\n"
TOPLEV_HEADING = "Area,Value,Unit,Description,Sample,Stddev,Multiplex,Bottleneck,Idle\n"


def toplev(shares=SHARES, prefix="", idle=""):
    return each(prefix + '{name},{value},% Slots <,"Of slots, that is",,0.0,50.0,,' + idle + "\n",
                shares, TOPLEV_NAMES)


def mailed(content):
    return "".join(textwrap.fill(line, 72) + "\n" for line in content.splitlines())


PERF = {
    "default": default(),
    "default, wrapped by a mailer": mailed(default()),
    "default, quoted-printable": quopri.encodestring(default().encode()),
    "default, in a comment": textwrap.indent(default(), "// ", lambda line: True),
    "default, in German": default().translate(str.maketrans(".,", ",.")),
    "default, with groups that have no name": default(
        more="            (software)       #      nan cs/sec  cs_per_second\n"),
    "default in CSV": "4000,,cycles,2000,100.00,2.0,GHz\n,2000,100.00,,,,TopdownL1\n"
                      + each(",,,,,{value},%  {name}\n"),
    "default in CSV, graded": ",2000,100.00,,,,TopdownL1\n" + each(",,,,,{value},%  {name},bad\n"),
    "default in JSON": '{"event-runtime" : 20, "pcnt-running" : 100.00, "metricgroup" : '
                       '"TopdownL1"}\n'
                       + each('{{"metric-value" : "{value}", "metric-unit" : "%  {name}"}}\n'),
    "default in CSV, with decimal commas": (",2000,100.00,,,,TopdownL1\n"
                                            + each(",,,,,{value},%  {name}\n")).replace(".", ","),
    "default in JSON, wrapped and quoted": textwrap.indent(each(
        '{{"metric-value" : "{value}", "metric-unit" : "%\n{name}"}}\n'), "> "),
    "only the percentages": each("  {value} %  {name}\n"),
    "Arm's percent": "   TopdownL1" + each("    #  {value} percent of slots  {name}\n",
                                           names=[name[4:] for name in LEVEL_1]),
    "Arm's fractions": HEADER + "   TopDownL1" + each(
        "    #  {value:.2f} {name}\n", [share / 100 for share in SHARES],
        [name[4:] for name in LEVEL_1]),
    "old --topdown": HEADER + OLD_HEADING + old_row() + FOOTER,
    "old --topdown, wrapped": mailed(HEADER + OLD_HEADING + old_row() + FOOTER),
    "old --topdown -a": HEADER + OLD_HEADING + "S0-D0-C1     2" + old_row() + FOOTER,
    "old --topdown -I": "#      time" + OLD_HEADING + "   1.000100000" + old_row(),
    "old --topdown -x": each("{name},", names=OLD_NAMES) + "\n" + each("{value},") + "\n",
    "--metric-only": HEADER + NEW_HEADING + NEW_ROW + FOOTER,
    "--metric-only, wrapped": mailed(HEADER + NEW_HEADING + NEW_ROW + FOOTER),
    "--metric-only, with other metrics": (" CPUs  CPUs_utilized GHz  cycles_frequency" + NEW_HEADING
                                          + "  1.0   3.1" + NEW_ROW),
    "--metric-only, between bars": "|" + each(" {name} |") + "\n|" + each(" {value}% |") + "\n",
    "--metric-only, in a log": textwrap.indent(NEW_HEADING + NEW_ROW, "2026-01-02T03:04:05Z "),
    "--metric-only -x -I": " time," + each("%  {name},") + "\n  1.000100000," + each("{value},"),
    "--metric-only -j": "{" + each('"%  {name}" : "{value}"', between=", ") + "}\n",
}
TOPLEV = {
    "CSV": TOPLEV_HEADING + toplev(),
    "CSV without its heading": toplev(),
    "CSV -I by core": "Timestamp,CPUs," + TOPLEV_HEADING + toplev(prefix="1.000100000,S0-C3,"),
    "columns in another order": "Unit,Value,Area\n" + each("% Slots,{value},{name}\n",
                                                           names=TOPLEV_NAMES),
    "old text": each("C0  FE  {name}:  {value} +- 0.1 % Slots below\n", names=TOPLEV_NAMES),
    "semicolons": (TOPLEV_HEADING + toplev()).replace(",", ";"),
    "text": "# 4.8-full on Some CPU [spr]\n"
            + each("BE   {name}     % Slots    {value}  < [50.0%]\n\tThis is about 4 slots\n",
                   names=TOPLEV_NAMES) + "MUX    %    50.00\n",
}
PERFSPECT = {
    "1": "metrics,avg,p95,min,max\nmetric_CPI,2,3,1,4\n"
         + each("metric_TMA_{name}(%),{value},99,1,99\n", names=TOPLEV_NAMES),
    "3": "metric,mean,min,max,stddev\n"
         + each("TMA_{name}(%),{value},1,99,5\n", names=TOPLEV_NAMES),
    "AMD": "metric,mean,min,max,stddev\n"
           + each("Pipeline Utilization - {name} (%),{value},1,99,5\n", names=OLD_NAMES),
    "intervals": "TS,SKT,CPU,CID," + each("TMA_{name}(%)", names=TOPLEV_NAMES, between=",")
                 + "\n1767225600,,,," + each("{value}", between=",") + "\n",
}
FORMS = {f"{tool} {name}": (tool, content)
         for tool, forms in [("perf", PERF), ("toplev", TOPLEV), ("PerfSpect", PERFSPECT)]
         for name, content in forms.items()}


@pytest.mark.parametrize("form", FORMS)
def test_every_form_gives_its_values_marked_and_a_verdict(form):
    tool, content = FORMS[form]
    found = report(content)
    row = found["rows"][0]
    assert level_1(row) == approx(SHARES)
    assert all(row["metrics"][node]["printed"] is True for node in LEVEL_1)
    assert (row["bottleneck"], found["printed_by"]) == ("tma_backend_bound", tool)
    assert len(found["notes"]) == 1 and f"{tool}'s own" in found["notes"][0]


def test_the_verdict_follows_deeper_nodes_and_what_was_not_printed_is_missing():
    content = default(more=group([45, 15], "TopdownL2", ["tma_memory_bound", "tma_core_bound"]))
    row = report(content)["rows"][0]
    assert row["bottleneck"] == "tma_memory_bound"
    assert row["metrics"]["tma_l1_bound"] == {"value": None, "reason": "not printed",
                                              "unit": "stalls"}
    assert row["metrics"]["tma_retiring"]["error"] is None
    assert row["info"]["ipc"]["value"] == 0.5 and "printed" not in row["info"]["ipc"]
    assert "tmactl explain tma_memory_bound\n" in run(content)[1]


@pytest.mark.parametrize("name", ["DRAM_Bound", "L3_Miss_Bound"])
def test_a_node_with_two_names_keeps_the_printed_one_and_its_children(name):
    path = ["Backend_Bound", "Memory_Bound", name, "MEM_Latency"]
    content = "".join(f"BE/Mem  {'.'.join(path[:i + 1])}  % Slots  {70 - i}\n" for i in range(4))
    row = report(content)["rows"][0]
    assert row["bottleneck"] == "tma_mem_latency"
    assert row["metrics"]["tma_" + name.lower()]["value"] == 68


def test_every_format_marks_the_values():
    shown = {form: run(default(), "--format", form)[1] for form in ("text", "html", "csv")}
    assert shown["text"].startswith("As perf printed it") and "60.0% printed" in shown["text"]
    assert "as printed" in shown["html"]
    flags = {line["node"]: line["flags"] for line in csv.DictReader(shown["csv"].splitlines())}
    assert (flags["tma_retiring"], flags["ipc"]) == ("printed", "")


def test_a_named_model_takes_the_values_too():
    found = report(default(), "--model", "ICX")
    assert (found["model"], level_1(found["rows"][0])) == ("ICX", SHARES)
    assert "Z80" in refusal(default(), "--model", "Z80", status=2)


def test_counts_come_before_figures():
    content = text().replace("tma_wrong", "tma_retiring")
    node = report(content, "--model", "SPR")["rows"][0]["metrics"]["tma_retiring"]
    assert node["value"] == 30 and "printed" not in node


def test_counts_give_the_nodes_that_were_not_printed():
    row = report(default(more="  400,000,000   ICACHE_DATA.STALLS\n"), "--model", "SPR")["rows"][0]
    assert level_1(row) == SHARES
    assert row["metrics"]["tma_icache_misses"]["value"] == 10
    assert "printed" not in row["metrics"]["tma_icache_misses"]


def test_figures_serve_where_the_counts_leave_the_model_open():
    found = report("1000 ls_not_halted_cyc\n1000 ex_ret_ops  # 77.0 %  retiring\n")
    assert found["rows"][0]["metrics"]["tma_retiring"]["value"] == 77
    assert any("--model" in note for note in found["notes"])


def test_each_core_type_has_its_own_values():
    content = ("  3,000   cpu_core/cycles/\n  1,000   cpu_atom/cycles/\n"
               + group(SHARES, "TopdownL1 (cpu_core)") + group(OTHER, "TopdownL1 (cpu_atom)"))
    for words in [], ["--model", "ADL"]:
        assert {row["scope"]: (level_1(row), row["cycles"])
                for row in report(content, *words)["rows"]} == {
            "cpu_core": (SHARES, 3000), "cpu_atom": (OTHER, 1000)}


def test_a_core_type_that_hardly_ran_is_said_to_have():
    content = (group(SHARES, "TopdownL1 (cpu_core)").rstrip() + "  (99.90%)\n"
               + group(OTHER, "TopdownL1 (cpu_atom)").rstrip() + "  (0.10%)\n")
    notes = report(content)["notes"]
    assert notes[1:] == ["The values of cpu_atom are from only 0.1% of the time."]


def test_a_table_of_two_core_types_does_not_claim_which_is_which():
    content = NEW_HEADING[:-1] + NEW_HEADING + NEW_ROW[:-1] + each("{value:22.1f}", OTHER)
    assert {row["scope"]: level_1(row) for row in report(content)["rows"]} == {
        "cpu_type1": SHARES, "cpu_type2": OTHER}


MEANS = {
    "runs by their cycles": (default(SHARES, 3 * 10**9) + default(OTHER, 10**9), 30),
    "intervals by their length": (OLD_HEADING + "3.000000000" + old_row()
                                  + "4.000000000" + old_row(OTHER), 45),
    "a short last interval": (OLD_HEADING + "1.000000000" + old_row() + "2.000000000" + old_row()
                              + "2.500000000" + old_row(OTHER), 27),
    "a short second interval": (OLD_HEADING + "1.000000000" + old_row() + "1.250000000"
                                + old_row(OTHER), 27),
    "cores alike": (OLD_HEADING + "S0-C0 2" + old_row() + "S0-C1 2" + old_row(OTHER), 45),
    "appended toplev": (toplev() + toplev(OTHER), 45),
    "not zeroes": (OLD_HEADING + "S0-C0 2" + old_row() + "S0-C1 2" + old_row([0] * 4), 15),
    "not an idle core": (toplev(prefix="C0,") + toplev(OTHER, "C1,", "Y"), 15),
    "not an impossible interval": (
        OLD_HEADING + "1.000000000" + old_row() + "2.000000000" + old_row([5, 5, -810, 900])
        + "3.000000000" + old_row(), 15),
}


@pytest.mark.parametrize("case", MEANS)
def test_rows_are_averaged(case):
    content, retiring = MEANS[case]
    assert level_1(report(content)["rows"][0])[3] == approx(retiring)


@pytest.mark.parametrize("per, scopes, content", [
    ("core", ["S0-C0", "S0-C1"], MEANS["cores alike"][0]),
    ("cpu", ["cpu0", "cpu5"], NEW_HEADING + "CPU0" + NEW_ROW + "CPU5" + each(" {value}", OTHER)),
    ("process", ["GC #1/7", "db/8"], group(prefix="GC #1-7") + group(OTHER, prefix="db-8")),
    ("cgroup", ["/a", "/b"], "9  cycles  a\n" + group() + "8  cycles  b\n" + group(OTHER)),
    ("socket", ["socket0", "socket1"], "SKT,metric,mean,min,max,stddev\n"
     + each("0,TMA_{name}(%),{value},0,0,0\n", SHARES, TOPLEV_NAMES)
     + each("1,TMA_{name}(%),{value},0,0,0\n", OTHER, TOPLEV_NAMES)),
    ("cpu", ["cpu0", "cpu1"], "metric,cpu0,cpu1\n" + "".join(
        f"TMA_{name}(%),{a},{b}\n" for name, a, b in zip(TOPLEV_NAMES, SHARES, OTHER)))])
def test_split_values_give_rows(per, scopes, content):
    rows = report(content, "--per", per)["rows"][1:]
    assert {row["scope"]: level_1(row) for row in rows} == dict(zip(scopes, [SHARES, OTHER]))
    assert scopes[0].lstrip("/") in run(content, "--per", per)[1]


def test_coverage_is_the_printed_share_of_the_time_or_unknown():
    def coverage(content):
        return report(content)["rows"][0]["metrics"]["tma_retiring"]["coverage"]

    assert [coverage(form) for form in (default(), toplev(), PERFSPECT["3"])] == [1, 0.5, None]
    assert coverage(group().rstrip() + "  (25.00%)\n") == 0.25


@pytest.mark.parametrize("shares, why", [([50, 900, -870, 20], "900%"), ([10, 5, 20, 15], "50%")])
def test_impossible_values_get_no_verdict(shares, why):
    row = report(toplev(shares, "C0,", "Y"))["rows"][0]
    assert (row["verdict"], level_1(row)) == ("implausible", [None] * 4) and why in row["reason"]


def test_a_brief_run_is_no_excuse_for_them():
    content = "  900,000  cycles\n" + group([24, 88, 31, 0]).rstrip() + "  (40.00%)\n"
    assert "143%" in report(content)["rows"][0]["reason"]


def test_a_zero_among_nans_is_no_value():
    blank = group([float("nan"), 0, float("nan"), float("nan")], "TopdownL1 (cpu_core)")
    rows = report(blank + group(SHARES, "TopdownL1 (cpu_atom)"))["rows"]
    assert [level_1(row) for row in rows] == [[None] * 4, SHARES]


def test_what_toplev_leaves_out_is_low_and_not_zero():
    row = report("FE   Frontend_Bound   % Slots   31.0  <==\n")["rows"][0]
    assert row["bottleneck"] == "tma_frontend_bound"
    assert row["metrics"]["tma_retiring"]["reason"] == "not printed: under its threshold"


def test_a_part_of_level_1_gives_no_verdict():
    assert report(group([12.5], names=["tma_retiring"]))["rows"][0]["verdict"] == "too_little_data"


def test_a_node_that_no_tree_has_is_named():
    notes = report(default(more=group([5], "TopdownL2", ["tma_new_bound"])))["notes"]
    assert "1 metric is not in the tree, and left out: 'tma_new_bound'." in notes


def test_diff_compares_printed_values_with_each_other_and_with_counts(tmp_path):
    found = json.loads(diff(tmp_path, default(), default(OTHER), "--format", "json",
                            "--fail-on", "tma_retiring>+50", status=1))
    node = found["rows"][0]["metrics"]["tma_retiring"]
    assert (node["change"], node["printed"], node["noise"]) == (60, True, None)
    assert (found["before"]["printed_by"], found["warnings"]) == ("perf", [])
    shown = diff(tmp_path, toplev(), text(), "--model", "SPR")
    assert "as toplev printed it" in shown and "+15.0" in shown
