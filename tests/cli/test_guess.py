# SPDX-License-Identifier: GPL-2.0
"""Which model reads a saved file whose events have the same names on several CPUs."""

import pytest
from pytest import approx

from test_report_file import level_1, refusal, report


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
