# SPDX-License-Identifier: GPL-2.0
"""Every model against what the independent evaluator made of the vendor's tables."""

import functools
import json
import subprocess

import pytest
from pytest import approx

from oracle import generate, golden, intel, linux, loads
from oracle.reference import Code, Host
from paths import CHECKED, TOOL

EXTRAS = 4  # MODEL_EXTRAS
BOTTLENECKS = 8  # MODEL_BOTTLENECKS
NO_METRICS = 256  # MODEL_NO_METRICS
REGISTERS = ["", "offcore", "frontend"]

pytestmark = pytest.mark.xdist_group("oracle")
every_model = pytest.mark.parametrize("model", golden.models())
smt_off_and_on = pytest.mark.parametrize("smt", [False, True], ids=["smt-off", "smt-on"])


def probe(*words, stdin=None):
    done = subprocess.run([CHECKED / "model-probe", *map(str, words)], check=True,
                          input=json.dumps(stdin), stdout=subprocess.PIPE, text=True, timeout=120)
    return json.loads(done.stdout)


@functools.cache
def describe(model, flags):
    return probe("describe", model, int(flags))


def tree(model, smt):
    return {node["name"]: node for node in describe(model, smt)["nodes"] if node["level"]}


def code(event):
    return Code(event["config"], event["config1"], event["kernel_only"])


def vendors_events(model, smt):
    events = golden.events(model, smt) | golden.events(model, smt, "other events")
    return {name.upper(): event for name, event in events.items()}


def assert_same_event(ours, theirs):
    assert (code(ours), ours["config_alt"], REGISTERS[ours["extra_reg"]]) == theirs[:3], ours
    assert theirs.counters in (None, ours["counters"]), ours


def scattered(model, flags):
    host = Host(smt=bool(flags & 1))
    codes = [code(event) for event in describe(model, flags)["events"]]
    return probe("evaluate", model, int(flags), stdin=[
        [*(golden.count(code, n) for code in codes), host.tsc_hz, host.seconds, 1]
        for n in range(golden.SAMPLES)])


def assert_same_values(model, flags, expected):
    """Returns whether each node was over its threshold in each sample."""
    samples = scattered(model, flags)
    for name, (first, folded, *_) in expected.items():
        values = [sample[name][0] for sample in samples]
        assert values[0] == approx(first, rel=1e-6, abs=1e-6), name
        assert None not in values and golden.fold(values) == approx(folded, abs=1e-6), name
    return {name: golden.bits(sample[name][1] for sample in samples) for name in expected}


def test_every_model_has_expected_values_and_a_source_for_them():
    listed = subprocess.check_output([TOOL, "explain", "--list-models"], text=True)
    models = {line.split()[0] for line in listed.splitlines()}
    assert models == set(golden.models()) == {*intel.FILES, *linux.FILES}


@smt_off_and_on
@every_model
def test_the_tree_has_the_vendors_nodes_parents_and_units(model, smt):
    assert {name: [node["level"], node["parent"], node["unit"]]
            for name, node in tree(model, smt).items()} == {
        name: entry[:3] for name, entry in golden.section(model, "tree").items()}


@smt_off_and_on
@every_model
def test_a_nodes_own_threshold_is_the_vendors_or_else_that_of_intels_servers(model, smt):
    limits = {name: entry[3] for source in ("SPR", model)
              for name, entry in golden.section(source, "tree").items() if entry[3] is not None}
    ours = {name: node["threshold"] for name, node in tree(model, smt).items()}
    assert ours == approx({name: limits.get(name) for name in golden.section(model, "tree")})


@smt_off_and_on
@every_model
def test_events_have_the_vendors_encodings_and_counters(model, smt):
    by_code = {event.code: event for event in golden.events(model, smt).values()}
    by_name = vendors_events(model, smt)
    assert describe(model, smt)["events"]
    for event in describe(model, smt)["events"]:
        if code(event) in by_code:
            assert_same_event(event, by_code[code(event)])
        else:
            name, _, mode = event["name"].upper().partition(":")
            assert (mode, event["kernel_only"]) in (("", False), ("SUP", True)), event
            assert_same_event({**event, "kernel_only": False}, by_name[name])


@smt_off_and_on
@every_model
def test_nodes_are_located_by_the_vendors_events(model, smt):
    events, nodes = vendors_events(model, smt), tree(model, smt)
    expected = {name: entry[4] for name, entry in golden.section(model, "tree").items()}
    assert {name: len(node["locate"]) for name, node in nodes.items()} == {
        name: len(names) for name, names in expected.items()}
    for name, names in expected.items():
        for ours, event in zip(nodes[name]["locate"], names):
            assert_same_event(ours, events[event.upper()])
            assert ours["precise"] == events[event.upper()].precise, ours


@smt_off_and_on
@every_model
def test_formulas_and_thresholds_agree_on_scattered_counts(model, smt):
    expected = golden.section(model, "values", smt)
    assert expected.keys() >= tree(model, smt).keys()
    over = assert_same_values(model, smt, expected)
    conditions = {name: entry[2] for name, entry in expected.items() if entry[2] is not None}
    assert {name: over[name] for name in conditions} == conditions


@smt_off_and_on
@pytest.mark.parametrize("model", [model for model in golden.models()
                                   if golden.section(model, "roofline")])
def test_roofline_metrics_of_big_cores_are_intels_rates_per_cycle(model, smt):
    assert_same_values(model, EXTRAS | smt, golden.section(model, "roofline", smt))


def bottlenecks(model, flags):
    return {node["name"]: node for node in describe(model, BOTTLENECKS | flags)["nodes"]
            if node["name"].startswith("tma_bottleneck_")}


@smt_off_and_on
@every_model
def test_bottlenecks_are_those_of_intels_tables_with_their_values_and_thresholds(model, smt):
    expected = golden.section(model, "bottlenecks", smt)
    assert {name: node["threshold"] for name, node in bottlenecks(model, smt).items()} == {
        name: entry[3] for name, entry in expected.items()}
    samples = scattered(model, BOTTLENECKS | smt) if expected else []
    for name, (defined, first, folded, *_) in expected.items():
        values = [sample[name][0] for sample in samples]
        assert None not in values, name
        values = [value for n, value in enumerate(values) if int(defined, 16) >> n & 1]
        assert (values[0], golden.fold(values)) == approx((first, folded), rel=1e-7, abs=1e-5), name


@pytest.mark.parametrize("flags", [0, 1, 3, 0xf01], ids=["smt-off", "smt-on", "task", "virtual"])
@pytest.mark.parametrize("model", loads.WIDTHS)
def test_bottlenecks_only_add_to_a_model_and_with_intels_encodings(model, flags):
    """Counts are added up by their events' indices, with or without the view."""
    plain, wide = describe(model, flags), describe(model, BOTTLENECKS | flags)
    for kind in "events", "nodes":
        assert wide[kind][:len(plain[kind])] == plain[kind]
    added = wide["events"][len(plain["events"]):]
    assert added
    for event in added:
        assert_same_event(event, golden.bottleneck_events(model, flags & 1)[event["name"]])


def test_cpus_get_the_model_that_intels_map_gives_them():
    seen = set()
    for cpu, models in golden.section(golden.INTEL_CPUS, "cpus").items():
        family, model, stepping, role = cpu.split()
        pmu = "cpu_atom" if role.endswith("Atom") else "cpu_core"
        # Linux gives the low-power cores a PMU of their own on Arrow Lake H alone.
        if (model, role) == ("0xc5", "LowPower_Atom"):
            pmu = "cpu_lowpower"
        name = probe("cpu", 0, family, int(model, 16), stepping, pmu)
        assert name in (models or [None]), cpu
        seen.add(name)
    assert seen - {None} == set(intel.FILES)


@pytest.mark.parametrize("model", ["LNL", "ARL"])
def test_lion_cove_has_levels_1_and_2_from_general_counters(model):
    # Intel's encodings, and for each cycle of eight slots what they count.
    rates = {0x3c: 1, 0x01a4: 8, 0x019c: 2, 0x049c: 0.125, 0x02a4: 3.2, 0x10a4: 2.4, 0x02c2: 1.6,
             0x01c2: 0.4, 0x08a4: 0.8}
    totals = [1e9 * rates.get(event["config"], 0) * (not event["config1"])
              for event in describe(model, NO_METRICS)["events"]]
    [values] = probe("evaluate", model, NO_METRICS, stdin=[[*totals, 2e9, 1, 1]])
    expected = dict(frontend_bound=25, fetch_latency=12.5, backend_bound=40, memory_bound=30,
                    retiring=20, heavy_operations=5, bad_speculation=15, branch_mispredicts=10)
    assert {name: values[f"tma_{name}"][0] for name in expected} == approx(expected)


# For each cycle of six slots, 80% of which are lost to loads.
ZEN_STALLED = {0x76: 1, 0x100001ea0: 4.8, 0x02d6: 0.8, 0xa2d6: 0.8, 0x1007fae: 0.8, 0x016d: 0.9}


@pytest.mark.parametrize("model", ["ZEN3", "ZEN4"])
@pytest.mark.parametrize("fills, cpus, near, far, cost", [
    ({0x0243: 0.01, 0x4843: 0.001}, 1, 0, 0, 0),
    ({0x0443: 0.0002}, 1, 9, 0, 9),  # too few to queue
    ({0x0443: 0.00002, 0x1043: 0.00001}, 64, 0.9, 0.7, 80),  # a line that all queue for
    ({0x0443: 0.001, 0x4843: 0.010125}, 4, 45, 0, 8),  # a tenth of what the fills would take
], ids=["private", "light", "queued", "overlapped"])
def test_contention_on_zen_is_what_was_worked_out_on_paper(model, fills, cpus, near, far, cost):
    totals = [2e9 * cpus * (ZEN_STALLED | fills).get(event["config"], 0)
              for event in describe(model, 0)["events"]]
    [values] = probe("evaluate", model, 0, stdin=[[*totals, 2e9, 1, cpus]])
    assert [values[name][0] for name in ("tma_near_cache", "tma_far_cache", "contention_cost")
            ] == approx([near, far, cost])


# From Linux's arch/x86/kernel/cpu/amd.c: by family, the first model of each range, and its core.
ZENS = {
    0x17: {0x00: None, 0x30: "ZEN2", 0x50: None, 0x60: "ZEN2", 0x80: None, 0x90: "ZEN2", 0x92: None,
           0xa0: "ZEN2", 0xb0: None},
    0x19: {0x00: "ZEN3", 0x10: "ZEN4", 0x20: "ZEN3", 0x60: "ZEN4", 0xb0: None},
    0x1a: {0x00: "ZEN5", 0x30: None, 0x40: "ZEN5", 0x50: "ZEN6", 0x60: "ZEN5", 0x80: "ZEN6",
           0xb0: None, 0xc0: "ZEN6", 0xd0: "ZEN5", 0xd8: "ZEN6", 0xf0: None},
}
# From its arch/arm64/include/asm/cputype.h. 0xd83 is the V3AE, and 0xd82 the Cortex-X4.
NEOVERSES = {0xd0c: "N1", 0xd40: "V1", 0xd49: "N2", 0xd4f: "V2", 0xd82: None, 0xd83: "V3",
             0xd84: "V3", 0xd8e: "N3"}


def test_amds_and_arms_cpus_get_the_model_of_the_core_that_linux_names():
    for family, ranges in ZENS.items():
        for (first, name), end in zip(ranges.items(), [*list(ranges)[1:], 0x100]):
            for model in first, end - 1:
                assert probe("cpu", 1, family, model, 0, "cpu") == name, (family, model)
    assert {part: probe("cpu", 2, 0x41, part, 0, "armv8_pmuv3") for part in NEOVERSES} == NEOVERSES


@pytest.mark.parametrize("model, cycles, instructions", [
    ("GENERIC", 0x3c, 0xc0), ("GENERIC-P", 0x3c, 0xc0), ("GENERIC-E", 0x3c, 0xc0),
    ("GENERIC-AMD", 0x76, 0xc0), ("GENERIC-ARM", 0x11, 0x08)])
def test_a_generic_model_has_no_tree_and_only_architectural_events(model, cycles, instructions):
    counts = {cycles: 12e9, instructions: 18e9, **({0x300: 8e9} if cycles == 0x3c else {})}
    events = describe(model, 0)["events"]
    assert not tree(model, 0) and {event["config"] for event in events} == counts.keys()
    [values] = probe("evaluate", model, 0,
                     stdin=[[*(counts[event["config"]] for event in events), 2e9, 2, 2]])
    assert values["ipc"][0] == approx(1.5)
    assert values["frequency" if 0x300 in counts else "cycle_rate"][0] == approx(3)


def stale(names):
    return [name for name in names
            if (golden.FOLDER / f"{name}.json").read_text() != generate.text(name)]


@pytest.mark.skipif(not intel.TABLES.is_dir(), reason=intel.ABSENT)
def test_the_expected_values_are_what_intels_tables_give():
    assert stale([*intel.FILES, golden.INTEL_CPUS]) == [], "run `make golden`"


@pytest.mark.parametrize("release", sorted({source.release for source in linux.FILES.values()}))
def test_the_expected_values_are_what_linuxs_tables_give(release):
    if not linux.is_fetched(release):
        pytest.skip(f"the tables of Linux {release} are not in the cache: `make golden` gets them")
    assert stale(name for name, source in linux.FILES.items()
                 if source.release == release) == [], "run `make golden`"
