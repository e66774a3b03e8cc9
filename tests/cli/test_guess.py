# SPDX-License-Identifier: GPL-2.0
"""Which model reads a saved file whose events have the same names on several CPUs."""

import json
import re

import pytest
from pytest import approx

from paths import ROOT, SHARED
from test_report_file import level_1, refusal, report

TABLES = SHARED / "intel-perfmon"


def csv(counts):
    return "".join(f"{count:.0f},,{name},1000000000,100.00,,\n" for name, count in counts.items())


def small_core(width, pmu="{}", suffix="ALL_P"):
    shares = {"FE_BOUND": 0.2, "BAD_SPECULATION": 0.1, "BE_BOUND": 0.4, "RETIRING": 0.3}
    return {pmu.format("CPU_CLK_UNHALTED.CORE"): 1e9,
            **{pmu.format(f"TOPDOWN_{name}.{suffix}"): 1e9 * width * share
               for name, share in shares.items()}}


@pytest.mark.parametrize("width, model", [(6, "SRF"), (8, "CWF")])
def test_the_sum_of_level_1_tells_efficient_cores_of_two_widths_apart(width, model):
    found = report(csv(small_core(width)))
    assert level_1(found["rows"][0]) == approx([20, 10, 40, 30])
    assert model in " ".join(found["notes"])


@pytest.mark.parametrize("width, model", [(6, "MTL"), (8, "ARL")])
def test_and_so_the_hybrids_that_have_them(width, model):
    big = {"cpu_core/slots/": 8e9, "cpu_core/topdown-fe-bound/": 1e9,
           "cpu_core/topdown-bad-spec/": 1e9, "cpu_core/topdown-be-bound/": 2e9,
           "cpu_core/topdown-retiring/": 4e9}
    found = report(csv({**big, **small_core(width, "cpu_atom/{}/")}))
    assert found["model"] == model
    assert [level_1(row) for row in found["rows"]] == [approx([12.5, 12.5, 25, 50]),
                                                       approx([20, 10, 40, 30])]


def test_part_of_level_1_is_read_by_the_common_model_and_names_the_others():
    found = report(csv({"CPU_CLK_UNHALTED.CORE": 1e9, "TOPDOWN_RETIRING.ALL_P": 3e9}))
    assert found["rows"][0]["metrics"]["tma_retiring"]["value"] == approx(50)
    assert any("CWF" in note and "other values" in note for note in found["notes"])


def test_cycles_and_instructions_alone_are_no_models_file():
    errors = refusal(csv({"cycles": 1e9, "instructions": 2e9, "branch-misses": 1e6}))
    assert "no node can be worked out" in errors


STALLS = {"cycles": 1e9, "cycle_activity.stalls_l1d_miss": 3e8,
          "cycle_activity.stalls_l2_miss": 2e8, "cycle_activity.stalls_l3_miss": 0}


def test_a_cpu_that_lacks_an_event_is_ruled_out_however_many_others_it_uses():
    found = report(csv(STALLS | {"memory_activity.stalls_l3_miss": 1e8}))
    assert found["model"] == "SPR" and "ICX" not in " ".join(found["notes"])
    assert found["rows"][0]["metrics"]["tma_l3_miss_bound"]["value"] == 10


@pytest.mark.parametrize("event, model", [("uops_dispatched_port.port_9", "SKX"),
                                          ("uops_dispatched.port_99", "ICX")])
def test_an_event_that_no_formula_reads_shows_the_generation_too(event, model):
    assert report(csv(STALLS | {event: 1}))["model"] == model


@pytest.mark.skipif(not TABLES.is_dir(), reason="../shared/intel-perfmon is absent")
def test_the_events_that_show_a_generation_are_as_in_intels_tables():
    folders = {"SKYLAKE": "SK[LX]/*", "SUNNY": "IC[LX]/*", "GOLDEN": "SPR/*", "REDWOOD": "GNR/*",
               "LION": "LNL/*lioncove"}
    has = {generation: {name for path in TABLES.glob(pattern + "_core.json")
                        for event in json.loads(path.read_text()).get("Events", [])
                        for name in (event["EventName"], event["EventName"].split(".")[0])}
           for generation, pattern in folders.items()}
    source = (ROOT / "tool/source/perfstat/generation.c").read_text().split(" events[] = {")[1]
    sets = re.findall(r'\{ ([A-Z |]+),\s*((?:"[^"]*"\s*)+)\}', source)
    assert len(sets) == 7
    for generations, words in sets:
        for name in re.findall(r"[A-Z][A-Z0-9_.]+", words):
            assert {own for own in has if name in has[own]} == set(generations.split(" | ")), name


@pytest.mark.parametrize("width, model", [(6, "ZEN4"), (8, "ZEN5")])
def test_the_sum_decides_in_a_short_run_too_where_either_would_be_plausible(width, model):
    shares = {"de_no_dispatch_per_slot.no_ops_from_frontend": 0.1, "de_src_op_disp.all": 0.4,
              "de_no_dispatch_per_slot.backend_stalls": 0.5, "ex_ret_ops": 0.3,
              "de_no_dispatch_per_slot.smt_contention": 0}
    counts = {"ls_not_halted_cyc": 1e7} | {e: 1e7 * width * share for e, share in shares.items()}
    assert report(csv(counts).replace("100.00", "50.00"))["model"] == model


@pytest.mark.parametrize("printed, model", [(40, "ZEN4"), (30, "ZEN5")])
def test_what_perf_printed_beside_the_counts_shows_the_model(printed, model):
    found = report(f"1000 ls_not_halted_cyc\n2400 ex_ret_ops  #  {printed}.0 %  retiring\n")
    assert found["model"] == model and "printed_by" not in found
