"""Reads Intel's published tables, ../shared/intel-perfmon."""
from __future__ import annotations

import csv
import functools
import json
import re
import string
from pathlib import Path
from typing import Any, Callable

from oracle.reference import Code, Event, Host, Node, Reference
from paths import SHARED

TABLES = SHARED / "intel-perfmon"
ABSENT = "Intel's tables are not in ../shared/intel-perfmon"

# Each model's events, and its formulas: a file, or a column of the efficient cores' sheet.
FILES = {
    "SKL": ("SKL/skylake_core", "SKL/skylake_metrics"),
    "SKX": ("SKX/skylakex_core", "SKX/skylakex_metrics"),
    "CLX": ("CLX/cascadelakex_core", "CLX/cascadelakex_metrics"),
    "ICL": ("ICL/icelake_core", "ICL/icelake_metrics"),
    "RKL": ("ICL/icelake_core", "ICL/icelake_metrics"),
    "ICX": ("ICX/icelakex_core", "ICX/icelakex_metrics"),
    "TGL": ("TGL/tigerlake_core", "TGL/tigerlake_metrics"),
    "ADL": ("ADL/alderlake_goldencove_core", "ADL/alderlake_metrics_goldencove_core"),
    "SPR": ("SPR/sapphirerapids_core", "SPR/sapphirerapids_metrics"),
    "EMR": ("EMR/emeraldrapids_core", "EMR/emeraldrapids_metrics"),
    "MTL": ("MTL/meteorlake_redwoodcove_core", "MTL/meteorlake_metrics_redwoodcove_core"),
    "GNR": ("GNR/graniterapids_core", "GNR/graniterapids_metrics"),
    "SRF": ("SRF/sierraforest_core", "SRF/sierraforest_metrics"),
    "ADL-E": ("ADL/alderlake_gracemont_core", "GRT"),
    "ADL-N": ("ADL/alderlake_gracemont_core", "GRT"),
    "MTL-E": ("MTL/meteorlake_crestmont_core", "CMT"),
    "LNL": ("LNL/lunarlake_lioncove_core", "LNL/lunarlake_metrics_lioncove_core"),
    "ARL": ("ARL/arrowlake_lioncove_core", "ARL/arrowlake_metrics_lioncove_core"),
    "LNL-E": ("LNL/lunarlake_skymont_core", "LNL-SKT"),
    "ARL-E": ("ARL/arrowlake_skymont_core", "ARL-SKT"),
    # The tables have no formulas for Darkmont.
    "CWF": ("CWF/clearwaterforest_core", "ARL-SKT"),
}

# perf's encodings of what the tables list under a fixed counter, or not at all.
FIXED = {
    "INST_RETIRED.ANY": 0x00c0, "CPU_CLK_UNHALTED.THREAD": 0x003c, "CPU_CLK_UNHALTED.CORE": 0x003c,
    "CPU_CLK_UNHALTED.THREAD_ANY": 0x20003c, "CPU_CLK_UNHALTED.REF_TSC": 0x0300,
    "TOPDOWN.SLOTS": 0x0400,
    **{f"PERF_METRICS.{name}": 0x8000 + 0x100 * byte for byte, name in enumerate([
        "RETIRING", "BAD_SPECULATION", "FRONTEND_BOUND", "BACKEND_BOUND",
        "HEAVY_OPERATIONS", "BRANCH_MISPREDICTS", "FETCH_LATENCY", "MEMORY_BOUND"])},
}

# Lion Cove has no published retire latencies. These events take those of Granite Rapids' nearest.
NEAREST = {
    "BR_MISP_RETIRED.COND_TAKEN_BWD_COST": "BR_MISP_RETIRED.COND_TAKEN_COST",
    "BR_MISP_RETIRED.COND_TAKEN_FWD_COST": "BR_MISP_RETIRED.COND_TAKEN_COST",
    "MEM_LOAD_L3_HIT_RETIRED.XSNP_HITM": "MEM_LOAD_L3_HIT_RETIRED.XSNP_FWD",
    "MEM_LOAD_RETIRED.L1_HIT_L1": "MEM_LOAD_RETIRED.L2_HIT",
}

CONSTANTS: dict[str, Callable[[Host], float]] = {
    "HYPERTHREADING_ON": lambda host: host.smt,
    "THREADS_PER_CORE": lambda host: 1 + host.smt,
    "DURATIONTIMEINMILLISECONDS": lambda host: 1000 * host.seconds,
    # Despite its name: the ticks of one CPU over the window.
    "SYSTEM_TSC_FREQ": lambda host: host.tsc_hz * host.seconds,
}

# Our info metrics, in terms of Intel's.
INFO = {
    "ipc": "{Info_Thread_IPC}",
    "frequency": "{Info_System_Core_Frequency}",
    "kernel_share": "100 * {Info_System_Kernel_Utilization}",
    "itlb_mpki": "{Info_Memory_TLB_Code_STLB_MPKI}",
    "dtlb_mpki": "{Info_Memory_TLB_Load_STLB_MPKI} + {Info_Memory_TLB_Store_STLB_MPKI}",
}
EXTRAS = {
    "flops_per_cycle": "Info_System_GFLOPs",
    "l2_bytes_per_cycle": "Info_Memory_L1D_Cache_Fill_BW",
    "l3_bytes_per_cycle": "Info_Memory_L2_Cache_Fill_BW",
    "memory_bytes_per_cycle": "Info_Memory_L3_Cache_Fill_BW",
}
BIG_CORE_OTHERS = ["MEM_LOAD_RETIRED.L3_MISS", "LONGEST_LAT_CACHE.MISS"]
SMALL_CORE_OTHERS = ["INST_RETIRED.ANY", "CPU_CLK_UNHALTED.REF_TSC", "ITLB_MISSES.WALK_COMPLETED",
                     "DTLB_LOAD_MISSES.WALK_COMPLETED", "DTLB_STORE_MISSES.WALK_COMPLETED",
                     "LONGEST_LAT_CACHE.MISS"]


def load(name: str) -> Any:
    return json.loads((TABLES / f"{name}.json").read_text())


def node_name(name: str) -> str:
    return "tma_" + name.lower().replace("ifetch_", "fetch_")


def encode(row: dict[str, str], modifiers: list[str], smt: bool) -> Event:
    umasks = [int(mask, 16) for mask in row["UMask"].split(",")]
    codes = [int(code, 16) for code in row["EventCode"].split(",")]
    fields = {"c": int(row["CounterMask"]), "e": int(row["EdgeDetect"]), "i": int(row["Invert"]),
              "eq": int(row.get("Equal", 0))}
    register = {"0x1a6": "offcore", "0x3f7": "frontend"}.get(row["MSRIndex"].lower()[:5], "")
    config1 = int(row["MSRValue"], 16) if register else 0
    for modifier in modifiers:
        if modifier.startswith("ocr_msr_val="):
            config1 = int(modifier.split("=")[1], 16)
        elif modifier[0] == "u":
            umasks = [int(modifier[1:], 16)]
        elif modifier.upper() != "SUP":
            fields[modifier.rstrip(string.digits)] = int(modifier.lstrip(string.ascii_lowercase))
    upper = (fields["c"] << 24 | fields["i"] << 23 | int(row.get("AnyThread", 0)) << 21
             | fields["e"] << 18 | fields["eq"] << 36 | int(row.get("UMaskExt", "0"), 16) << 40)
    counters = row["Counter"] if smt else row.get("CounterHTOff", row["Counter"])
    # Linux keeps the big cores' offcore events on four counters, whatever Lion Cove's table says.
    if register == "offcore" and codes[0] == 0x2a:
        counters = "0,1,2,3"
    return Event(
        Code(upper | umasks[0] << 8 | codes[0], config1, "SUP" in map(str.upper, modifiers)),
        upper | umasks[-1] << 8 | codes[-1] if register == "offcore" else 0,
        register,
        None if "Fixed" in counters else sum(1 << int(n) for n in counters.split(",")),
        row.get("Precise", row.get("PEBS")) != "0")


def event_table(file: str) -> Callable[[str, bool], Event]:
    rows = {row["EventName"]: row for row in load(file)["Events"]}

    @functools.cache
    def event(name: str, smt: bool) -> Event:
        base, *modifiers = name.split(":")
        if base in FIXED:
            return Event(Code(FIXED[base]))
        # perf asks for Skymont's fixed top-down counters by the codes of their general twins.
        return encode(rows[base + "_P" if "Fixed" in rows[base]["Counter"] and
                           base.startswith("TOPDOWN_") else base], modifiers, smt)
    return event


def fixed(value: float) -> Callable[[Host], float]:
    return lambda host: value


def read_formula(metric: Any, prefix: str = "") -> Node:
    """Retire latencies become constants: the published means, which exist for one CPU only."""
    means = load("GNR/graniterapids_retire_latency")["Data"]
    formula = re.sub(r"\b(?!(?:if|else|min|max)\b)(?=[a-z])", prefix, metric["Formula"])
    node = Node(metric["Level"], None, formula.replace("> =", ">="), {})
    for event in metric["Events"]:
        base, _, modifier = event["Name"].partition(":")
        if modifier == "retire_latency":
            node.constants[prefix + event["Alias"]] = fixed(means[NEAREST.get(base, base)]["MEAN"])
        else:
            node.events[prefix + event["Alias"]] = event["Name"]
    for constant in metric["Constants"]:
        name = constant["Name"]
        node.constants[prefix + constant["Alias"]] = CONSTANTS.get(name) or fixed(float(name))
    return node


def read_threshold(threshold: Any, names: dict[str, str]) -> str:
    formula: str = threshold["Formula"]
    if "ThresholdMetrics" in threshold:
        aliases = {term["Alias"]: names[term["Value"]] for term in threshold["ThresholdMetrics"]}
        formula = re.sub(r"\b[a-z]\b", lambda alias: aliases[alias[0]], formula)
    else:  # Sierra Forest's are fractions, over names that say percent
        formula = re.sub(r"(\S+\(%\))", lambda name: f"{names[name[0]]} / 100", formula)
    return re.sub(r"\|+", " or ", re.sub("&+", " and ", formula))


def read_info(metrics: dict[str, Any], template: str) -> Node:
    parts = {name: read_formula(metrics[name], f"p{n}_")
             for n, name in enumerate(re.findall(r"{(\w+)}", template))}
    node = Node(0, None, template.format(**{n: f"({p.formula})" for n, p in parts.items()}), {})
    for part in parts.values():
        node.events.update(part.events)
        node.constants.update(part.constants)
    return node


def link_parents(nodes: dict[str, Node]) -> None:
    """By order and level: a few of the files' ParentCategory fields contradict both."""
    last: dict[int, str] = {}
    for name, node in nodes.items():
        node.parent = last.get(node.level - 1)
        last[node.level] = name


def read_metrics(file: str) -> tuple[dict[str, Node], dict[str, Node]]:
    metrics = {metric["MetricName"]: metric for metric in load(file)["Metrics"]}
    tree = {node_name(name): metric for name, metric in metrics.items()
            if metric["Category"] == "TMA" and not name.startswith(("Info_", "Bottleneck_"))}
    names = {metric["LegacyName"]: name for name, metric in tree.items()}
    nodes = {}
    for name, metric in tree.items():
        node = nodes[name] = read_formula(metric)
        node.domain = metric["CountDomain"]
        node.threshold = read_threshold(metric["Threshold"], names)
        node.locate = re.findall(r"\w+\.[\w.]+", metric.get("LocateWith", ""))
    info = {name: read_info(metrics, template) for name, template in INFO.items()
            if all(part in metrics for part in re.findall(r"{(\w+)}", template))}
    return nodes, info


def read_sheet(column: str) -> dict[str, Node]:
    with open(TABLES / "E-core_TMA_Metrics.csv", encoding="utf-8-sig", errors="replace") as file:
        rows = list(csv.DictReader(file.readlines()[2:]))
    levels = ["Level1", "Level2", "Level3"]
    text = {"".join(row[level] for level in levels): row[column] for row in rows}
    nodes, thresholds = {}, {0: ""}

    def expand(formula: str) -> str:
        return " ".join(f"( {expand(text[word])} )" if word in text else word
                        for word in formula.split())

    for row in rows:
        if row["Key"] not in ("FE", "BAD", "BE", "RET"):
            continue
        level, name = next((n + 1, row[key]) for n, key in enumerate(levels) if row[key])
        formula = expand(row[column])
        events = {event.replace(".", "_"): event for event in re.findall(r"[A-Z]\S+", formula)}
        thresholds[level] = (f"{node_name(name)} / 100 {row['Threshold']}"
                             .replace("& P", "and " + thresholds[level - 1]))
        nodes[node_name(name)] = Node(level, None, f"100 * ({formula.replace('.', '_')})", events,
                                      threshold=thresholds[level])
    return nodes


def read_roofline(file: str) -> dict[str, Node]:
    metrics = {metric["MetricName"]: metric for metric in load(file)["Metrics"]}
    return {name: read_formula(metrics[theirs]) for name, theirs in EXTRAS.items()}


def read_bottlenecks(file: str) -> dict[str, Node]:
    nodes = {}
    for metric in load(file)["Metrics"]:
        if metric["MetricName"].startswith("Bottleneck_"):
            name = node_name(metric["MetricName"])
            nodes[name] = read_formula(metric)
            nodes[name].threshold = read_threshold(metric["Threshold"],
                                                   {metric["LegacyName"]: name})
    return nodes


def models_by_cpu() -> dict[str, list[str]]:
    """By "FAMILY MODEL STEPPING ROLE", the models made from that CPU's events; often none."""
    by_file = {"rocketlake_core": ["RKL"]}
    for name, (events, _) in FILES.items():
        by_file.setdefault(Path(events).name, []).append(name)
    found = {}
    with open(TABLES / "mapfile.csv") as file:
        for cpu, _, path, kind, *_, role in csv.reader(file):
            if kind not in ("core", "hybridcore"):
                continue
            _, family, model, *steppings = cpu.split("-")
            for stepping in (steppings[0][1], steppings[0][-2]) if steppings else "0":
                key = f"{family} {int(model, 16):#x} {int(stepping, 16)} {role or 'Core'}"
                found[key] = by_file.get(Path(path).stem, [])
    return found


@functools.cache
def reference(model: str) -> Reference:
    events, formulas = FILES[model]
    nodes, info = read_metrics(formulas) if "/" in formulas else (read_sheet(formulas), {})
    link_parents(nodes)
    if "tma_l3_bound" not in nodes:
        # Intel names no event to sample on an efficient core, so this one is our choice.
        nodes["tma_branch_mispredicts"].locate = ["BR_MISP_RETIRED.ALL_BRANCHES"]
        return Reference(nodes, event_table(events), info, SMALL_CORE_OTHERS)
    # A slip in Intel's files: port 6 is not found by sampling port 1.
    if port := nodes.get("tma_port_6"):
        port.locate = [event.replace("PORT_1", "PORT_6") for event in port.locate]
    return Reference(nodes, event_table(events), info, BIG_CORE_OTHERS, read_roofline(formulas),
                     read_bottlenecks(formulas))
