# SPDX-License-Identifier: GPL-2.0
"""The scorecard of `make bench-why` counts a verdict as right only if all of it is."""

import pytest

from bench.why.loads import Truth
from bench.why.score import Verdict, fault

LINE = Truth("contention", symbol="total", sharing=("true",))
RIGHT_LINE = {"kind": "contention", "line": "total+8", "sharing": "true",
              "summary": "The CPUs are fighting over the cache line of total+8."}
NODE = Truth("bottleneck", ("dram_bound", "*_mispredicts"), functions=("chase", "walk"))
RIGHT_NODE = {"kind": "bottleneck", "node": "tma_dram_bound", "line": None,
              "summary": "Most of it is in walk (list.c:12)."}


def judge(truth, verdict):
    return fault(truth, Verdict.of({"verdict": verdict}))


@pytest.mark.parametrize("truth, verdict", [
    (LINE, RIGHT_LINE), (NODE, RIGHT_NODE), (None, RIGHT_NODE),
    (NODE, RIGHT_NODE | {"node": "tma_branch_mispredicts"})])
def test_a_right_verdict_has_no_fault(truth, verdict):
    assert judge(truth, verdict) == ""


@pytest.mark.parametrize("truth, verdict, named", [
    (None, RIGHT_LINE, "called contention"),
    (LINE, RIGHT_NODE, "bottleneck, not contention"),
    (LINE, RIGHT_LINE | {"line": None}, "no line"),
    (LINE, RIGHT_LINE | {"line": "subtotal"}, "line subtotal"),
    (LINE, RIGHT_LINE | {"line": "total_lock"}, "line total_lock"),
    (LINE, RIGHT_LINE | {"sharing": "false"}, "sharing false"),
    (LINE, RIGHT_LINE | {"sharing": None}, "sharing missing"),
    (LINE, RIGHT_LINE | {"summary": "The CPUs are fighting over totals."}, "lacks total"),
    (NODE, RIGHT_NODE | {"node": "tma_l3_bound"}, "node tma_l3_bound"),
    (NODE, RIGHT_NODE | {"node": None}, "node missing"),
    (NODE, RIGHT_NODE | {"summary": "Most of it is in page_walk."}, "lacks chase or walk")])
def test_one_wrong_part_is_a_miss_that_names_it(truth, verdict, named):
    assert named in judge(truth, verdict)
