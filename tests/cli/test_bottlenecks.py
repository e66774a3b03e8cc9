# SPDX-License-Identifier: GPL-2.0
"""The bottlenecks view of saved counts, against what Intel's formulas make of the same rates."""

import csv
import re

import pytest
from pytest import approx

from machine.spec import TSC_KHZ
from oracle import golden
from oracle.reference import Code
from recordings import format as tma
from recordings.format import SECOND, Recording, numbers, section
from recordings.tool import as_json, by_scope, save, tmactl, unwrapped

CYCLES = 2e9
TSC_HZ = 1000 * TSC_KHZ
EXPECTED = golden.steady_bottlenecks("SPR", smt=False)
RATES = golden.bottleneck_rates("SPR", smt=False)
CALLS, BRANCHES = Code(0x02c4), Code(0x00c4)
BIG_CODE, BRANCHING, USEFUL, SYNCHRONIZATION, OTHER = (
    f"tma_bottleneck_{name}" for name in ["big_code", "branching_overhead", "useful_work",
                                          "memory_synchronization", "other_bottlenecks"])


def values(row):
    return {name: entry["value"] for name, entry in row["bottlenecks"].items()}


def part(rates, **members):
    events = [{"name": "", "config": hex(code.config), "config1": hex(code.config1), "mode": "all",
               "planned": True} for code in rates]
    return tma.part(tsc_hz=TSC_HZ, events=events, **members)


def second(rates, cpus=(0,)):
    """Each event is a set of its own, and was counted all the time."""
    sets = b"".join(section(tma.SET, numbers(1, n + 1)) for n in range(len(rates)))
    tallies = b"".join(numbers(4 * n, 40, CYCLES, CYCLES * rate)
                       for n, rate in enumerate(rates.values()))
    return section(tma.PART, numbers(SECOND)) + sets + b"".join(
        section(tma.SOURCE, numbers(cpu + 1, 0, SECOND, CYCLES, 0, len(rates)) + tallies)
        for cpu in cpus)


def countable(rates):
    return {code: rate for code, rate in rates.items() if not code.kernel_only}


def recorded(path, rates=RATES, cpus=(0,), **members):
    rates = countable(rates)
    return save(path, Recording([part(rates, **members)]).interval(1.7e9, second(rates, cpus)))


def runs(path, *each, **members):
    recording = Recording([part(countable(RATES), **members)])
    for at, rates in enumerate(each):
        recording.interval(1.7e9 + at, section(tma.RUN, numbers(SECOND, SECOND, 0, 0))
                           + second(countable(rates), cpus=[-1]))
    return save(path, recording)


def without_calls():
    return {code: rate for code, rate in RATES.items() if code != CALLS}


def perf_stat(path, model, smt):
    """What the command of `explain --perf-command` would write."""
    command = tmactl("explain", "--perf-command", "--bottlenecks", "--model", model, "--smt",
                     smt).stdout
    rates = golden.bottleneck_rates(model, smt == "on")
    alternatives = {event.config_alt: event.code.config
                    for event in golden.bottleneck_events(model, smt == "on").values()}
    lines = []
    for event, config, config1, name, mode in re.findall(
            r"(\w+/config=(\w+)(?:,config1=(\w+))?(?:,name=([^/]+))?/(k?))", command):
        config, config1 = int(config, 16), int(config1 or "0", 16)
        rate = rates.get(Code(alternatives.get(config, config), config1, bool(mode)), 0)
        lines.append(f"{round(1e12 * rate)},,{name or event},1000000000,100.00,,\n")
    path.write_text("".join(lines))
    return [path, *re.search(r"perf-stat.csv (.*)", command)[1].split(), "--tsc-ghz",
            str(TSC_HZ / 1e9)]


@pytest.mark.parametrize("smt", ["off", "on"])
@pytest.mark.parametrize("model", ["SKL", "SKX", "CLX", "ICL", "ICX", "TGL", "ADL", "SPR", "EMR"])
def test_the_perf_command_counts_all_that_intels_formulas_need(tmp_path, model, smt):
    row, = as_json("report", *perf_stat(tmp_path / "stat.csv", model, smt))["rows"]
    assert values(row) == approx(golden.steady_bottlenecks(model, smt == "on"), abs=0.001)
    assert sum(values(row).values()) == approx(100, abs=0.001) and len(values(row)) == 12


def test_saved_counts_have_no_view_unless_it_is_asked_for(tmp_path):
    words = [word for word in perf_stat(tmp_path / "stat.csv", "SPR", "off")
             if word != "--bottlenecks"]
    assert "tma_bottleneck_" not in tmactl("report", *words, "--all", "--format", "json").stdout


def test_a_recording_of_the_view_shows_it_in_every_row_shaped_as_the_metrics(tmp_path):
    file = recorded(tmp_path / "a.tma", cpus=(0, 1), bottlenecks=True)
    rows = by_scope(as_json("report", file, "--per", "cpu"))
    assert rows.keys() == {"all", "cpu0", "cpu1"}
    for row in rows.values():
        assert values(row) == approx(EXPECTED, abs=0.001)
        assert not EXPECTED.keys() & {*row["metrics"], *row["info"]}
        assert row["bottlenecks"][BIG_CODE].keys() == {"value", "error", "coverage", "unit"}
        assert row["bottlenecks"][BIG_CODE]["unit"] == "slots"
        assert row["max_speedups"] == approx(
            {name: None if name == USEFUL else 1 / (1 - share / 100)
             for name, share in EXPECTED.items()}, abs=0.001)


def test_the_text_ranks_them_and_advises_on_the_largest_loss(tmp_path):
    text = tmactl("report", recorded(tmp_path / "a.tma", cpus=(0, 1), bottlenecks=True), "--per",
                  "cpu").stdout
    ranked = sorted(EXPECTED, key=EXPECTED.get, reverse=True)
    loss = next(name for name in ranked if name != USEFUL)
    assert max(map(len, text.splitlines())) <= 80
    assert re.findall(r"^[ *] (tma_bottleneck_\w+) ", text, re.M) == ranked
    assert (f"The largest loss is {loss}, at {EXPECTED[loss]:.0f}% of the slots. Without it, the "
            f"same work would run at most {100 / (100 - EXPECTED[loss]):.2f}x") in unwrapped(text)
    assert f"Try {loss.removeprefix('tma_bottleneck_')}: " in unwrapped(text)
    assert f"cpu1: {ranked[0].removeprefix('tma_bottleneck_')} " in unwrapped(text)


def test_csv_and_html_have_them_too(tmp_path):
    file = recorded(tmp_path / "a.tma", bottlenecks=True)
    table = csv.DictReader(tmactl("report", file, "--format", "csv").stdout.splitlines())
    assert {line["node"]: float(line["value"]) for line in table
            if line["node"] in EXPECTED} == approx(EXPECTED, abs=0.001)
    page = tmactl("report", file, "--format", "html").stdout
    for name, share in EXPECTED.items():
        assert f'>{name}</span> <span class="figure">{share:.1f}%' in page


def test_a_recording_without_the_view_gives_those_that_its_events_allow(tmp_path):
    file = recorded(tmp_path / "a.tma", without_calls())
    assert "bottlenecks" not in as_json("report", file)["rows"][0]
    row, = as_json("report", file, "--bottlenecks")["rows"]
    assert row["bottlenecks"][BIG_CODE]["value"] == approx(EXPECTED[BIG_CODE], abs=0.001)
    for name in BRANCHING, USEFUL, OTHER:
        assert row["bottlenecks"][name]["value"] is None and row["max_speedups"][name] is None
        assert "--bottlenecks" in row["bottlenecks"][name]["reason"]
    text = unwrapped(tmactl("report", file, "--bottlenecks").stdout)
    assert "The largest loss that has a value" in text
    assert "measure again with --bottlenecks" in text


def test_an_event_that_no_counter_could_take_is_not_blamed_on_the_option(tmp_path):
    file = recorded(tmp_path / "a.tma", without_calls(), bottlenecks=True)
    text = unwrapped(tmactl("report", file).stdout)
    assert "no counter was to be had" in text and "--bottlenecks" not in text


def test_time_from_before_and_after_the_view_was_counted_is_kept(tmp_path):
    plain, wide = countable(without_calls()), countable(RATES)
    recording = Recording([part(plain)]).interval(1.7e9, second(plain))
    recording.describe([part(wide, bottlenecks=True)]).interval(1.7e9 + 1, second(wide))
    recording.describe([part(plain)]).interval(1.7e9 + 2, second(plain))
    report = as_json("report", save(tmp_path / "a.tma", recording))
    assert report["seconds"] == approx(3)
    assert values(report["rows"][0]) == approx(EXPECTED, abs=0.001)
    assert report["rows"][0]["bottlenecks"][BRANCHING]["coverage"] == approx(1 / 3, abs=0.001)


def test_a_load_that_raises_few_events_still_has_all_twelve(tmp_path):
    """Nearly every ratio of Intel's is then 0/0. Half of the slots retire, 2 in 6 as branches."""
    rates = dict.fromkeys(RATES, 0) | {
        Code(0x3c): 1, Code(0xc0): 3, Code(0x300): 1, Code(0x400): 6, Code(0x8000): 3,
        Code(0x8300): 3, Code(0x01ae): 3, Code(0x02c2): 3, BRANCHES: 2}
    row, = as_json("report", recorded(tmp_path / "a.tma", rates, bottlenecks=True))["rows"]
    assert values(row) == approx(dict.fromkeys(EXPECTED, 0) | {
        BRANCHING: 100 / 3, USEFUL: 100 / 6, OTHER: 50}, abs=0.001)
    assert row["bottlenecks"][BRANCHING]["over_threshold"]


def test_without_extra_registers_they_are_simplified_and_still_add_up(tmp_path):
    rates = {code: rate for code, rate in RATES.items() if not code.config1} | {
        Code(0x0160): 0.002, Code(0x1042079): 0.008, Code(0x2079): 0.09}
    row, = as_json("report", recorded(tmp_path / "a.tma", rates, bottlenecks=True,
                                      without="offcore frontend"))["rows"]
    assert sum(values(row).values()) == approx(100, abs=0.001)
    assert row["bottlenecks"][SYNCHRONIZATION]["simplified"]
    assert row["bottlenecks"][BRANCHING]["value"] == approx(EXPECTED[BRANCHING], abs=0.001)
    assert "simplified" not in row["bottlenecks"][BRANCHING]


def test_lion_cove_says_that_its_eight_are_not_all(tmp_path):
    rates = golden.bottleneck_rates("LNL", smt=False)
    file = recorded(tmp_path / "a.tma", rates, model="LNL", bottlenecks=True)
    expected = golden.steady_bottlenecks("LNL", smt=False)
    assert values(as_json("report", file)["rows"][0]) == approx(expected, abs=0.001)
    assert f"add up to {sum(expected.values()):.0f}%" in unwrapped(tmactl("report", file).stdout)


@pytest.mark.parametrize("model", ["ZEN4", "V2", "SRF"])
def test_a_cpu_without_them_is_told_so_with_a_remedy(tmp_path, model):
    file = recorded(tmp_path / "a.tma", model=model)
    for words in (["report", file], ["diff", file, file], ["explain", "--model", model],
                  ["explain", "--model", model, "--perf-command"]):
        done = tmactl(*words, "--bottlenecks", status=2)
        assert "no bottlenecks view" in done.stderr and model in done.stderr
        assert "--level 6" in done.stderr and not done.stdout
    assert "other CPUs do" in tmactl("explain", BIG_CODE, "--model", model, status=2).stderr


PERF = """
 Performance counter stats for 'system wide':

     2,000,000,000      cpu/some_event/                  #     31.50  tma_bottleneck_big_code
                                                  #      0.80  tma_bottleneck_cache_memory_latency

       1.001000000 seconds time elapsed
"""
TOPLEV = """\
FE               Frontend_Bound             % Slots                       45.0
BAD              Bad_Speculation            % Slots                        5.0  <
BE               Backend_Bound              % Slots                       25.0
RET              Retiring                   % Slots                       25.0  <
Bottleneck       Big_Code                     Scaled_Slots                31.5
Bottleneck       Data_Cache_Memory_Latency    Scaled_Slots                 0.8  <
"""


@pytest.mark.parametrize("text", [PERF, TOPLEV], ids=["perf", "toplev"])
def test_values_that_another_tool_printed_are_taken_as_they_are(tmp_path, text):
    (tmp_path / "stat.txt").write_text(text)
    row, = as_json("report", tmp_path / "stat.txt", "--bottlenecks")["rows"]
    assert values(row) == dict.fromkeys(EXPECTED) | {
        BIG_CODE: 31.5, "tma_bottleneck_data_cache_memory_latency": 0.8}
    assert row["bottlenecks"][BIG_CODE]["printed"]


def test_diff_weighs_their_changes_against_the_runs_scatter(tmp_path):
    """A branch more in each cycle is a sixth of the slots."""
    def more(branches):
        return RATES | {BRANCHES: RATES[BRANCHES] + branches}

    pair = (runs(tmp_path / "a.tma", more(-0.06), more(0), more(0.06), bottlenecks=True),
            runs(tmp_path / "b.tma", more(0.54), more(0.6), more(0.66), bottlenecks=True))
    row, = as_json("diff", *pair)["rows"]
    assert row["bottlenecks"].keys() == EXPECTED.keys() and BRANCHING not in row["info"]
    assert row["bottlenecks"][BRANCHING] == approx({
        "before": EXPECTED[BRANCHING], "after": EXPECTED[BRANCHING] + 10, "change": 10,
        "noise": 2.776 * (2 / 3)**0.5, "significant": True, "unit": "slots"}, abs=0.001)
    assert row["bottlenecks"][BIG_CODE]["significant"] is False
    text = tmactl("diff", *pair).stdout
    assert max(map(len, text.splitlines())) <= 80
    assert re.search(rf"^! {BRANCHING} .* \+10.0 +\+-2.3", text, re.M)
    assert f">{BRANCHING}<" in tmactl("diff", *pair, "--format", "html").stdout
    assert "+10.00 points" in tmactl("diff", *pair, "--fail-on", f"{BRANCHING}>+5", status=1).stderr
    tmactl("diff", *pair, "--fail-on", "big_code>+5")


def test_diff_says_which_side_lacks_them_and_can_work_them_out(tmp_path):
    plain = runs(tmp_path / "a.tma", without_calls() | {CALLS: 0}, RATES)
    wide = runs(tmp_path / "b.tma", RATES, bottlenecks=True)
    change = as_json("diff", plain, wide)["rows"][0]["bottlenecks"][BIG_CODE]
    assert change["change"] is None and re.match("before: .*--bottlenecks", change["reason"])
    assert "bottlenecks" not in as_json("diff", plain, plain)["rows"][0]
    assert "--bottlenecks" in tmactl("diff", plain, plain, "--fail-on", f"{BIG_CODE}>+5",
                                     status=2).stderr
    change = as_json("diff", plain, wide, "--bottlenecks")["rows"][0]["bottlenecks"][BIG_CODE]
    assert change["change"] == approx(0, abs=0.001)


@pytest.mark.parametrize("model", ["CLX", "SPR", "ARL"])
def test_explain_lists_them_and_has_words_for_each(model):
    listed = tmactl("explain", "--bottlenecks", "--model", model).stdout
    names = re.findall(r"^tma_bottleneck_\w+", listed, re.M)
    assert names == list(golden.section(model, "bottlenecks"))
    for name in names:
        text = tmactl("explain", name.removeprefix("tma_bottleneck_"), "--model", model).stdout
        assert text.startswith(name) and max(map(len, (listed + text).splitlines())) <= 80
        assert {"Meaning", "Try", "Threshold", "Formula", "Events"} <= set(text.split())
