# SPDX-License-Identifier: GPL-2.0
"""tmactl report FILE, on perf's saved output: our own samples in many forms, and real captures."""

import json
import os
import pty
import re
import subprocess

import pytest
from pytest import approx

from paths import CHECKED_TOOL, SHARED

CAPTURES = SHARED / "captures"
LEVEL_1 = ["tma_frontend_bound", "tma_bad_speculation", "tma_backend_bound", "tma_retiring"]

COUNTS = {"slots": 12_000_000_000, "topdown-fe-bound": 2_400_000_000,
          "topdown-bad-spec": 600_000_000, "topdown-be-bound": 5_400_000_000,
          "topdown-retiring": 3_600_000_000, "cpu/INT_MISC.UOP_DROPPING,cmask=0/": 120_000_000}
SHARES = [19, 6, 45, 30]  # with the dropped 1% moved from the front end to bad speculation
SKYLAKE = {"cycles": 1000, "IDQ_UOPS_NOT_DELIVERED.CORE": 800, "UOPS_ISSUED.ANY": 1400,
           "UOPS_RETIRED.RETIRE_SLOTS": 1200, "INT_MISC.RECOVERY_CYCLES": 50}


def run(content, *words):
    data = content.encode() if isinstance(content, str) else content
    done = subprocess.run([CHECKED_TOOL, "report", "-", *words], input=data, capture_output=True,
                          timeout=300)
    return done.returncode, done.stdout.decode(), done.stderr.decode()


def report(content, *words):
    status, out, errors = run(content, "--format", "json", *words)
    assert status == 0, errors
    return json.loads(out)


def refusal(content, *words, status=1):
    got, out, errors = run(content, *words)
    assert (got, out) == (status, ""), errors
    assert "Sanitizer" not in errors
    return errors


def level_1(row):
    return [row["metrics"][node]["value"] for node in LEVEL_1]


def lines(form, counts=COUNTS, group=","):
    return "".join(form.format(event=event, count=count, grouped=f"{count:,}".replace(",", group))
                   + "\n" for event, count in counts.items())


def text(counts=COUNTS, group=",", target="system wide"):
    return (f"\n Performance counter stats for '{target}':\n\n"
            + lines("{grouped:>18}      {event:<30} #   12.5 %  tma_wrong", counts, group)
            + "\n       2.000000000 seconds time elapsed\n")


JSON_LINE = ('{{"counter-value" : "{count}.000000", "unit" : "", "event" : "{event}", '
             '"event-runtime" : 2000000000, "pcnt-running" : 100.00, "metric-value" : 0.000000, '
             '"metric-unit" : ""}}')

FORMS = {
    "text": text(),
    "no separators": text(group=""),
    "German": text(group=".").replace("tma_wrong", "tma_wrong (49,61%)"),
    "spaces": text(group=" "),
    "French": text(group="\u202f"),
    "Latin-1": text(group="\xa0").encode("latin-1"),
    "Swiss": text(group="\u2019"),
    "Indian": re.sub(r"\d+0{6}", lambda m: re.sub(r"(\d)(?=(\d\d)*\d{3}$)", r"\1,", m[0]),
                     text(group="")),
    "CRLF and BOM": "\ufeff" + text().replace("\n", "\r\n"),
    "UTF-16": text().encode("utf-16"),
    "colour": text().replace("12.5", "\033[31m12.5\033[m").replace("slots", "\033[1mslots\033[m"),
    "mail": "It takes\n5 cycles more.\n{ and\n"
            + text().replace("\n", "\n> > ") + "\n3 slots left\n",
    "collapsed spaces": re.sub(" +", " ", text(group=" ")),
    "-r": lines("{grouped} {event} # 1.0 x ( +-  0.66% )  (69.20%)"),
    "user mode": lines("{grouped} {event}:u").replace("/:u", "/u"),
    "upper case": text({event.replace("slots", "TOPDOWN.SLOTS"): n for event, n in COUNTS.items()}),
    "raw": text({"cpu/event=0x0,umask=0x4/": COUNTS["slots"], "r10ad": 120_000_000,
                 **{e: n for e, n in COUNTS.items() if e.startswith("topdown")}}),
    "repeated": text() + "<not counted> slots\n<not supported> cycles\n",
    "CSV": "# started on Mon\n\n" + lines("{count},,{event},2000000000,100.00,,"),
    "CSV -r": lines("{count},,{event},0.66%,2000000000,100.00,,"),
    "CSV with decimal commas": "0,59,msec,task-clock,590000,100,00,,\n"
                               + lines("{count},,{event},0,66%,2000000000,49,61,,"),
    "semicolons": lines("{count};;{event};2000000000;100,00;;"),
    "commas turned into semicolons": lines("{count},,{event},2e9,1.0E+2,,").replace(",", ";"),
    "tabs": lines("{count}\t\t{event}\t2000000000\t100.00\t\t"),
    "spreadsheet": "count,unit,event\n" + lines('"{grouped}","","{event}","2000000000","100"'),
    "CSV -I -A": lines("     1.000103288,CPU0,{count},,{event},1000000000,100.00,,"),
    "CSV -I, all in quotes": lines('"     1.000103288","{count}","","{event}","1000000000","100"'),
    "JSON": lines(JSON_LINE),
    "JSON with decimal commas": lines(JSON_LINE).replace(".00", ",00"),
    "JSON with nan, unclosed": lines(JSON_LINE).replace('0.000000, "metric-unit" : ""}', "-nan"),
    "JSON reformatted": json.dumps([json.loads(line) for line in lines(JSON_LINE).splitlines()],
                                   indent=2, sort_keys=True),
}


@pytest.mark.parametrize("form", FORMS)
def test_every_form_of_the_same_counts_gives_the_same_level_1(form):
    assert level_1(report(FORMS[form], "--model", "SPR")["rows"][0]) == approx(SHARES)


def test_a_simplified_formula_is_labelled_and_missing_events_are_named():
    default = text({event: count for event, count in COUNTS.items() if "/" not in event})
    metrics = report(default, "--model", "SPR")["rows"][0]["metrics"]
    assert metrics["tma_frontend_bound"]["value"] == approx(20)
    assert metrics["tma_frontend_bound"]["simplified"]
    assert "ICACHE_DATA.STALLS" in metrics["tma_icache_misses"]["reason"]
    assert re.search(r"tma_frontend_bound .*\(simplified\)", run(default, "--model", "SPR")[1])
    assert "ICACHE_DATA.STALLS" in run(default, "--model", "SPR", "--all")[1]


def test_intervals_add_up_and_a_summary_is_not_added_again():
    quiet = dict.fromkeys(COUNTS, 0) | {"slots": 4 * 10**9, "topdown-retiring": 4 * 10**9}
    seen = report(lines("  5.000100000 {grouped} {event}")
                  + lines("  6.000100000 {count} {event}", quiet)
                  + lines("  7.000100000 <not counted> {event}") + text(), "--model", "SPR")
    assert seen["seconds"] == approx(3)
    assert level_1(seen["rows"][0]) == approx([14.25, 4.5, 33.75, 47.5])


def test_an_event_that_missed_an_interval_is_scaled_by_cycles():
    seen = report("1.000000000 1000 cycles\n1.000000000 100 ICACHE_DATA.STALLS (50.00%)\n"
                  "2.000000000 9000 cycles\n2.000000000 <not counted> ICACHE_DATA.STALLS (0.00%)\n",
                  "--model", "SPR")["rows"][0]["metrics"]["tma_icache_misses"]
    assert (seen["value"], seen["coverage"], seen["error"]) == (10, 0.25, None)


def test_a_group_is_scaled_by_its_own_cycles():
    metrics = report("1000 cycles (60.00%)\n100 ICACHE_DATA.STALLS (60.00%)\n"
                     "400 ICACHE_TAG.STALLS # 1 % x\n # 2 % y (40.00%)\n2000 cycles (40.00%)\n",
                     "--model", "SPR")["rows"][0]["metrics"]
    assert metrics["tma_icache_misses"]["value"] == 10
    assert metrics["tma_itlb_misses"]["value"] == 20


@pytest.mark.parametrize("per, labels, scopes", [
    ("cpu", ["CPU0", "CPU3"], ["cpu0", "cpu3"]),
    ("socket", ["S0 16", "S1 16"], ["socket0", "socket1"]),
    ("core", ["S0-D0-C0 2", "S0-D0-C1 2"], ["S0-D0-C0", "S0-D0-C1"]),
    ("process", ["Web Content-71", "7z-8"], ["Web Content/71", "7z/8"])])
def test_split_counts_give_rows(per, labels, scopes):
    other = dict.fromkeys(COUNTS, 0) | {"slots": 4 * 10**9, "topdown-retiring": 4 * 10**9}
    content = lines(labels[0] + " {grouped} {event}", group=" ") + lines(
        labels[1] + " {count} {event}", other)
    rows = report(content, "--model", "SPR", "--per", per)["rows"]
    assert [row["scope"] for row in rows] == ["all", *scopes]
    assert [level_1(row)[3] for row in rows] == approx([47.5, 30, 100])


def test_a_hybrid_has_a_row_for_each_core_type_and_no_average():
    small = {"cycles": 1000, "TOPDOWN_FE_BOUND.ALL": 2000, "TOPDOWN_BE_BOUND.ALL": 1000,
             "TOPDOWN_RETIRING.ALL": 1500}
    big = {event: count for event, count in COUNTS.items() if "/" not in event}
    content = lines("{count} cpu_atom/{event}/", small) + lines("{count} {event} [cpu_core]", big)
    seen = report(content, "--model", "ADL")
    assert seen["model"] == "ADL"
    assert {row["scope"]: level_1(row) for row in seen["rows"]} == {
        "cpu_core": approx([20, 5, 45, 30]), "cpu_atom": approx([40, 10, 20, 30])}
    assert "hybrid" in refusal(content, "--model", "SPR")


def test_the_tsc_is_divided_among_the_cpus():
    counts = {"cycles": 3 * 10**9, "ref-cycles": 2 * 10**9, "ICACHE_DATA.STALLS": 1,
              "msr/tsc/": 4 * 2 * 2 * 10**9}

    def frequency(target, *words):
        return report(text(counts, target=target), "--model", "SPR",
                      *words)["rows"][0]["info"]["frequency"]

    assert frequency("CPU(s) 1-4")["value"] == approx(3)
    assert "--tsc-ghz" in frequency("system wide")["reason"]
    assert frequency("system wide", "--tsc-ghz", "1")["value"] == approx(1.5)


def test_models_that_agree_need_no_flag_and_are_named():
    content = text({event: count for event, count in COUNTS.items() if "/" not in event})
    seen = report(content)
    assert level_1(seen["rows"][0]) == approx([20, 5, 45, 30])
    assert "SPR, ICX" in seen["notes"][0]
    assert run(content)[1].startswith("Read as Sapphire Rapids")
    assert run(content, "--model", "ICX")[1].startswith("Ice Lake")


def test_models_that_disagree_are_not_guessed():
    zen = text({"ls_not_halted_cyc": 1000, "ex_ret_ops": 2400})
    assert re.search("ZEN4, .*ZEN5.*tma_retiring.*\n.*--model", refusal(zen))
    assert report(zen, "--model", "zen5")["rows"][0]["metrics"]["tma_retiring"]["value"] == 30


def test_smt_follows_from_the_events_or_is_asked_for():
    assert level_1(report(text(SKYLAKE))["rows"][0]) == approx([20, 10, 40, 30])
    both = text(SKYLAKE | {"CPU_CLK_UNHALTED.THREAD_ANY": 1600,
                           "INT_MISC.RECOVERY_CYCLES_ANY": 100})
    assert "--smt" in refusal(both, "--model", "SKX")
    assert level_1(report(both, "--smt", "on")["rows"][0]) == approx([25, 12.5, 25, 37.5])


@pytest.mark.parametrize("smt", ["on", "off"])
def test_skylakes_old_topdown_events_are_in_slots(smt):
    counts = {"topdown-total-slots": 4000, "topdown-slots-issued": 1400,
              "topdown-slots-retired": 1200, "topdown-fetch-bubbles": 800,
              "topdown-recovery-bubbles": 200}
    assert level_1(report(text(counts), "--smt", smt)["rows"][0]) == approx([20, 10, 40, 30])


@pytest.mark.parametrize("content, words", [
    ("", "no counts"),
    (b"PERFILE2\0\0", "'tmactl profile -i FILE' or 'tmactl lines -i FILE'"),
    ("1000 cycles (50.00%)\n1.234 ICACHE_DATA.STALLS\n", "line 2: the number '1.234' is ambiguous"),
    (text().replace("600,000,000 ", "600,0,000 ", 1), "line 6: the number '600,0,000'"),
    ("1.2E+10,,slots,1,100\n", "'1.2E+10' is malformed or rounded"),
    ("1.000000000,n/a,,slots,1000,100.00\n", "line 1: the number 'n/a'"),
    ("-5 cycles\n", "'-5'"),
    (text(target="./before") + text(target="./after"), "different commands"),
    (text({"ls_not_halted_cyc": 1000, "ex_ret_ops": 2400}), "none of the events of SPR")])
def test_bad_input_is_refused_with_its_cause(content, words):
    assert words in refusal(content, "--model", "SPR")


@pytest.mark.parametrize("words, status, cause", [
    (["--model", "Z80"], 2, "Z80"), (["--smt", "maybe"], 2, "--smt"),
    (["--last", "5s"], 2, "--last"), (["--for", "1s"], 2, "--for"),
    (["--per", "cpu"], 1, "perf stat -a -A")])
def test_options_that_do_not_fit_are_refused(words, status, cause):
    assert cause in refusal(text(), *words, status=status)


@pytest.mark.parametrize("endless", [False, True])
def test_input_over_the_limit_is_refused(tmp_path, endless):
    path = tmp_path / "huge"
    path.touch()
    os.truncate(path, 1 << 40)
    done = subprocess.run([CHECKED_TOOL, "report", "/dev/zero" if endless else path], text=True,
                          capture_output=True, timeout=300)
    assert done.returncode == 1 and "over 64 MiB" in done.stderr


@pytest.mark.parametrize("environment, coloured", [({}, True), ({"NO_COLOR": "1"}, False)])
def test_a_terminal_gets_colour_unless_it_declines(environment, coloured):
    ours, theirs = pty.openpty()
    subprocess.run([CHECKED_TOOL, "report", "-", "--model", "SPR"], input=text().encode(),
                   stdout=theirs,
                   env=environment, check=True, timeout=300)
    os.close(theirs)
    shown = os.read(ours, 65536)
    os.close(ours)
    assert b"Sapphire" in shown and (b"\033[" in shown) == coloured


# perf's names for what are now these nodes.
RENAMED = {"bad_speculation_mispredicts": "branch_mispredicts", "backend_bound_cpu": "core_bound",
           "bad_speculation_pipeline_restarts": "machine_clears",
           "backend_bound_memory": "memory_bound", "retiring_fastpath": "light_operations",
           "retiring_microcode": "heavy_operations", "frontend_bound_latency": "fetch_latency",
           "frontend_bound_bandwidth": "fetch_bandwidth", "branch_mispredict": "branch_mispredicts",
           "alloc_restriction": "allocation_restriction"}
# Printed values that cannot be matched, by capture; each case's notes say why.
UNMATCHED = {
    "01": "cpu_atom/tma_(bad_speculation|backend_bound_aux)",  # from second copies; a node now gone
    "02": "cpu_atom/tma_(memory_bound|core_bound|resource_bound|base|ms_uops)",
    "03": "cpu_atom/tma_(store|dram|l[123])_bound|cpu_atom/tma_(other_(load|ret)|fpdiv)"
          "|cpu_core/tma_(ms_switches|ports_utilization|fp_arith|other_light_ops)",
    "04": "Ba", "05": "Ba",  # perf's built-in shares lack the correction for clears
    "13": "tma_ports_utilized_0", "14": "ba", "16": "tma_contested_accesses",
}


def captures():
    """The known ones are named, so that each shows as skipped, or fails if it alone is missing."""
    names = {f"{number:02}" for number in range(1, 18)}
    names |= {case.parent.name for case in CAPTURES.glob("*/case.json")}
    return [pytest.param(CAPTURES / name, id=name) for name in sorted(names)]


@pytest.mark.skipif(not CAPTURES.is_dir(), reason="../shared/captures is absent")
@pytest.mark.parametrize("folder", captures())
def test_captures_from_real_cpus_match_within_a_tenth_of_a_point(folder):
    case = json.loads((folder / "case.json").read_text())
    smt = {None: [], True: ["--smt", "on"], False: ["--smt", "off"]}[case["smt"]]
    rows = report((folder / "capture.txt").read_bytes(), "--model", case["cpu"], *smt)["rows"]
    unmatched = UNMATCHED.get(folder.name, "$")
    expected = {key: float(value.replace(",", ".")) for key, value in case["printed"].items()
                if not re.match(unmatched, key)} | case["by_current_intel_formulas"]
    for key, value in expected.items():
        scope, _, name = key.rpartition("/")
        name = name.lower().replace(" ", "_").removeprefix("tma_")
        row = next(row for row in rows if scope in ("", row["scope"]))
        got = row["metrics"]["tma_" + RENAMED.get(name, name)]["value"]
        assert got == (approx(value, abs=0.1) if value == value else None), key
    assert any(metric["value"] for metric in rows[0]["metrics"].values())
