# SPDX-License-Identifier: GPL-2.0
"""The contention nodes of AMD's models, on programs whose sharing is known from their source."""

import json

import pytest

COUNTED = dict(coherence=True, counted_time=True)
ZEN4 = pytest.mark.machine(cpu="zen4", smp="4,dies=2", **COUNTED)
ZEN3 = pytest.mark.machine(cpu="zen3", smp="4,sockets=2,dies=2", kernel="6.12", **COUNTED)
# Each set of the default plan gets a turn.
REPORT = "tmactl report --for 0.1s --slice 4ms"


def beside(guest, pattern, command):
    return guest.check(f"patterns {pattern} >/dev/null & sleep 0.01; {command}; kill $!")


@ZEN4
def test_a_counter_that_two_ccxs_share_is_named_as_contention(guest):
    text = " ".join(beside(guest, "atomic 0 2", REPORT).split())
    assert "Contention for cache lines is behind it" in text, text
    assert "CPUs 0,2: tma_near_cache ~" in text and "writers: tmactl why" in text, text


@ZEN3
def test_a_counter_that_two_sockets_share_costs_nearly_all_of_the_time(guest):
    [row] = json.loads(beside(guest, "atomic 0 2", f"{REPORT} --format json"))["rows"]
    assert (row["bottleneck"], row["contention"]) == ("tma_memory_bound", ["tma_far_cache"])
    assert row["metrics"]["tma_far_cache"]["unit"] == "cycles_estimate"
    assert row["info"]["contention_cost"]["value"] > 90


@ZEN4
def test_why_samples_the_lines_of_one_ccx_though_no_node_sees_them(guest):
    why = json.loads(beside(guest, "share 0 1", "tmactl why --for 0.3s --format json"))
    assert (why["verdict"]["kind"], why["verdict"]["line"]) == ("contention", "neighbours")
