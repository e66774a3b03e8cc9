# SPDX-License-Identifier: GPL-2.0
"""Every model against what the independent evaluator made of the vendor's tables."""

import functools
import json
import subprocess

import pytest
from pytest import approx

from oracle import generate, golden, intel, linux
from oracle.reference import Code, Host
from paths import CHECKED, TOOL

EXTRAS = 4  # MODEL_EXTRAS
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


def assert_same_values(model, flags, expected):
    """Returns whether each node was over its threshold in each sample."""
    host = Host(smt=bool(flags & 1))
    codes = [code(event) for event in describe(model, flags)["events"]]
    samples = probe("evaluate", model, int(flags), stdin=[
        [*(golden.count(code, n) for code in codes), host.tsc_hz, host.seconds, 1]
        for n in range(golden.SAMPLES)])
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


def test_cpus_get_the_model_that_intels_map_gives_them():
    seen = set()
    for cpu, models in golden.section(golden.INTEL_CPUS, "cpus").items():
        family, model, stepping, role = cpu.split()
        name = probe("cpu", 0, family, int(model, 16), stepping,
                     "cpu_atom" if role.endswith("Atom") else "cpu_core")
        assert name in (models or [None]), cpu
        seen.add(name)
    assert seen - {None} == set(intel.FILES)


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
