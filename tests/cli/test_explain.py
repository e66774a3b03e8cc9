# SPDX-License-Identifier: GPL-2.0
"""tmactl explain, which needs neither the module nor a known CPU."""

import re
import subprocess

import pytest

from paths import CHECKED_TOOL


def explain(*words, status=0):
    done = subprocess.run([CHECKED_TOOL, "explain", *words], capture_output=True, text=True,
                          timeout=120)
    assert done.returncode == status, done.stderr
    return done


def unwrapped(text):
    return " ".join(text.split())


def test_a_node_comes_with_meaning_advice_unit_threshold_formula_and_events():
    text = explain("tma_contested_accesses", "--model", "SPR").stdout
    assert max(map(len, text.splitlines())) <= 80
    for part in ["level 4", "another core on this socket", "tmactl lines",
                 "tma_backend_bound > tma_memory_bound > tma_l3_bound", "can pass 100%",
                 "tma_contested_accesses > 5% and tma_l3_bound > 5% and tma_memory_bound > 20%",
                 "snoop_hitm_ns = 81", "OCR.DEMAND_DATA_RD.L3_HIT.SNOOP_HITM (0x12a, 0x10003c0001)",
                 "MEM_LOAD_L3_HIT_RETIRED.XSNP_FWD (0x4d2, precise)", "Intel TMA 5.2"]:
        assert part in unwrapped(text)


def test_any_host_can_explain_any_cpus_node():
    for node in ["tma_false_sharing", "tma_4k_aliasing", "tma_smt_contention", "tma_nuke", "ipc"]:
        assert explain(node).stdout.startswith(node + ": ")


def test_smt_decides_skylakes_events():
    assert "THREAD_ANY (0x20003c)" in explain("retiring", "--model", "skx").stdout
    assert "THREAD_ANY (" not in explain("retiring", "--model", "skx", "--smt", "off").stdout


def test_perfs_older_names_lead_to_the_current_ones():
    assert explain("DRAM_Bound", "--model", "EMR").stdout.startswith("tma_l3_miss_bound: ")
    assert explain("backend_bound_memory", "--model", "ZEN4").stdout.startswith("tma_memory_bound")


def test_granite_rapids_says_where_its_latencies_come_from():
    text = unwrapped(explain("lock_latency", "--model", "GNR").stdout)
    assert "LOCK_LOADS:R = 63.76" in text and "published mean retire latencies" in text


def test_every_models_tree_is_listed_within_80_columns():
    models = [line.split()[0] for line in explain("--list-models").stdout.splitlines()]
    assert {"SKX", "CLX", "ICX", "SPR", "EMR", "GNR", "ADL-E", "ZEN5", "N1"} <= set(models)
    for model in models:
        text = explain("--model", model).stdout
        assert re.search(r"^tma_backend_bound +Back-end bound +\d+% ", text, re.MULTILINE)
        assert max(map(len, text.splitlines())) <= 80


def test_the_perf_command_counts_the_focus_nodes_events():
    text = explain("--perf-command", "--model", "ICX", "false_sharing").stdout
    assert "perf stat" in text and "config1=0x10003c0002" in text
    assert "--model ICX --smt on" in text
    subprocess.run(["sh", "-n"], input=text, text=True, check=True)


@pytest.mark.parametrize("words, message", [
    (["contested_acesses"], "Did you mean tma_contested_accesses?"),
    (["contested_acesses", "--model", "N1"], "Did you mean tma_contested_accesses?"),
    (["sharing", "--model", "SPR"], "tma_data_sharing or tma_false_sharing?"),
    (["x" * 5000], "there is no node 'xxx"),
    ([""], "there is no node ''"),
    (["amx_busy", "--model", "CLX"], "Cascade Lake (CLX) has no node tma_amx_busy"),
    (["--model", "Z80"], "The models are ADL, "),
    (["--smt", "maybe"], "--smt"),
    (["--level", "2"], "need --perf-command"),
    (["retiring", "ipc"], "ipc"),
    (["--perf-command", "--model", "N1", "--focus", "tma_retiring"], "has no node tma_retiring"),
])
def test_bad_usage_names_the_cause(words, message):
    done = explain(*words, status=2)
    assert message in unwrapped(done.stderr) and not done.stdout
