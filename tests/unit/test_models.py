"""Holds every built-in model against its vendor's own tables."""
import csv
import json
import random
import re
import subprocess
from pathlib import Path

import pytest

from oracle import intel, linux
from oracle.reference import Code, Host
from paths import CHECKED, ROOT

EXTRAS = 4  # MODEL_EXTRAS
REGISTERS = ["", "offcore", "frontend"]
ESTIMATED = {"Clocks_Estimated", "Clocks_Calculated", "Clocks_Retired"}
UNITS = {"Slots": "slots", "Stalls": "stalls", "Clocks": "cycles", "Uops": "uops",
         "Slots_Estimated": "slots_estimate", "Core_Clocks": "core_cycles",
         "Core_Execution": "core_cycles", "Core_Utilization": "core_cycles",
         **dict.fromkeys(ESTIMATED, "cycles_estimate")}
# Where we part from Intel's files: port 6 is not found by sampling port 1.
LOCATE = {"tma_port_6": ("PORT_1", "PORT_6")}
# The info metrics that the vendor's files have no counterpart for read these.
INFO_ONLY = re.compile(r"L3_(HIT|MISS)$|REF_TSC|WALK|:SUP|INST_RETIRED|ex_ret_instr|tlb|LL_CACHE")


def probe(*words, stdin=None):
    done = subprocess.run([CHECKED / "model-probe", *map(str, words)], check=True,
                          input=json.dumps(stdin), stdout=subprocess.PIPE, text=True, timeout=120)
    return json.loads(done.stdout)


def code(event):
    return Code(event["config"], event["config1"], event["kernel_only"])


class Case:
    def __init__(self, name, smt):
        vendor = intel if name in intel.FILES else linux
        if vendor is intel and not intel.TABLES.is_dir():
            pytest.skip(intel.ABSENT)
        self.name, self.smt = name, smt
        self.reference = vendor.reference(name)
        self.ours = probe("describe", name, int(smt))
        self.nodes = {node["name"]: node for node in self.ours["nodes"]}

    def evaluate(self, samples, host):
        totals = [[counts.get(code(event), 1.0) for event in self.ours["events"]]
                  + [host.tsc_hz, host.seconds, 1] for counts in samples]
        return probe("evaluate", self.name, int(self.smt), stdin=totals)

    def assert_same_event(self, ours, theirs):
        assert (code(ours), ours["config_alt"], REGISTERS[ours["extra_reg"]]) == theirs[:3], ours
        if theirs.counters is not None:
            assert ours["counters"] == theirs.counters, ours


CASES = [(name, smt) for name in [*intel.FILES, *linux.FILES] for smt in (False, True)]


@pytest.fixture(scope="module", params=[
    pytest.param(case, id=f"{case[0]}-smt-{'on' if case[1] else 'off'}",
                 marks=pytest.mark.xdist_group("oracle")) for case in CASES])
def case(request):
    return Case(*request.param)


def test_every_model_has_a_reference():
    models = {file.stem for file in (ROOT / "tool/model/data").glob("*.model")}
    assert models == {*intel.FILES, *linux.FILES}


def test_the_tree_has_the_vendors_nodes_parents_and_units(case):
    ours = {name: (node["level"], node["parent"], node["unit"])
            for name, node in case.nodes.items() if node["level"]}
    assert ours == {name: (node.level, node.parent, UNITS[node.domain])
                    for name, node in case.reference.nodes.items()}


def test_events_have_the_vendors_encodings_and_counters(case):
    theirs = {event.code: event for event in case.reference.events(case.smt).values()}
    for event in case.ours["events"]:
        if code(event) in theirs:
            case.assert_same_event(event, theirs[code(event)])
            continue
        assert INFO_ONLY.search(event["name"]), event
        name = event["name"].removesuffix(":SUP")
        name = name if case.name in intel.FILES else name.lower()
        expected = case.reference.event(name, case.smt)
        case.assert_same_event({**event, "kernel_only": False}, expected)


def test_nodes_are_located_by_intels_events(case):
    for name, node in case.reference.nodes.items():
        if case.name not in intel.FILES or not node.locate:
            continue
        names = [event.replace(*LOCATE.get(name, ("", ""))) for event in node.locate]
        for ours, event in zip(case.nodes[name]["locate"], names, strict=True):
            theirs = case.reference.event(event, case.smt)
            case.assert_same_event(ours, theirs)
            assert ours["precise"] == theirs.precise, ours


def random_counts(codes, generator):
    """Far from any real load, so that every branch, floor and threshold is met on both sides."""
    spread = generator.choice([0.3, 1, 2, 4])
    return {code: 1e12 * (1 if code == Code(0x3c) else 10 ** -generator.uniform(0, spread))
            for code in codes}


def test_formulas_and_thresholds_agree_on_random_counts(case):
    generator = random.Random(case.name)
    host = Host(case.smt)
    codes = sorted({event.code for event in case.reference.events(case.smt).values()})
    samples = [random_counts(codes, generator) for _ in range(60)]
    for counts, ours in zip(samples, case.evaluate(samples, host), strict=True):
        values = case.reference.values(counts, host)
        assert {name: ours[name][0] for name in values} == pytest.approx(values, rel=1e-6, abs=1e-6)
        over = case.reference.over_threshold(values)
        assert {name: ours[name][1] for name in over} == over


@pytest.mark.parametrize("model", [name for name, files in intel.FILES.items()
                                   if "/" in files[1] and name != "SRF"])
def test_roofline_metrics_of_big_cores_are_intels_rates_per_cycle(model):
    case = Case(model, smt=True)
    flags, host = EXTRAS | case.smt, Host(case.smt)
    codes = [code(event) for event in probe("describe", case.name, flags)["events"]]
    counts = random_counts(codes, random.Random(case.name))
    [ours] = probe("evaluate", case.name, flags, stdin=[[*counts.values(), 1, 1, 1]])
    for name, node in intel.extras(case.name).items():
        per_second = 1e9 * case.reference.value(node, counts, host)
        assert ours[name][0] == pytest.approx(per_second * host.seconds / counts[Code(0x3c)]), name


def test_a_nodes_own_threshold_is_the_first_term_of_intels(case):
    for name, node in case.reference.nodes.items():
        if node.threshold:
            scale, limit = re.search(name + r"( / 100)? *> *([\d.]+)", node.threshold).groups()
            expected = float(limit) * (100 if scale else 1)
            assert case.nodes[name]["threshold"] == pytest.approx(expected), name


@pytest.mark.skipif(not intel.TABLES.is_dir(), reason=intel.ABSENT)
def test_cpus_get_the_model_that_intels_map_gives_them():
    by_file = {}
    for name, (events, _) in intel.FILES.items():
        by_file.setdefault(Path(events).name, set()).add(name)
    by_file["rocketlake_core"] = {"RKL"}
    seen = set()
    with open(intel.TABLES / "mapfile.csv") as file:
        for cpu, _, path, kind, *_, role in csv.reader(file):
            if kind not in ("core", "hybridcore"):
                continue
            _, family, model, *steppings = cpu.split("-")
            pmu = "cpu_atom" if role.endswith("Atom") else "cpu_core"
            for stepping in (steppings[0][1], steppings[0][-2]) if steppings else "0":
                name = probe("cpu", 0, family, int(model, 16), int(stepping, 16), pmu)
                assert name in by_file.get(Path(path).stem, {None}), cpu
                seen.add(name)
    assert seen - {None} == set(intel.FILES)
