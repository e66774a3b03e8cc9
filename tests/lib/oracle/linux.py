"""Reads AMD's and Arm's formulas from perf's tables in the source of Linux 6.12."""
from __future__ import annotations

import functools
import json
import re
import subprocess
from pathlib import Path
from typing import Any, NamedTuple

from oracle.reference import Code, Event, Node, Reference


class Source(NamedTuple):
    release: str  # of Debian's linux-source, or "newest"
    folder: str
    slots: int = 0  # for Arm: what its PMU reports,
    midr: int = 0  # and its MIDR


FILES = {
    "ZEN4": Source("6.12", "x86/amdzen4"),
    "ZEN5": Source("6.12", "x86/amdzen5"),
    "N1": Source("6.12", "arm64/arm/neoverse-n1", 0, 0x410fd0c0),
    "N2": Source("6.12", "arm64/arm/neoverse-n2-v2", 5, 0x410fd490),
    "N2-R0P3": Source("6.12", "arm64/arm/neoverse-n2-v2", 5, 0x410fd493),
    "V1": Source("6.12", "arm64/arm/neoverse-v1", 8, 0x410fd400),
    "V2": Source("6.12", "arm64/arm/neoverse-n2-v2", 8, 0x410fd4f0),
}

LEVEL_1 = ["frontend_bound", "bad_speculation", "backend_bound", "smt_contention", "retiring"]
# By the last word of AMD's names.
LEVEL_2 = {
    "latency": "fetch_latency", "bandwidth": "fetch_bandwidth", "mispredicts": "branch_mispredicts",
    "restarts": "machine_clears", "memory": "memory_bound", "cpu": "core_bound",
    "fastpath": "light_operations", "microcode": "heavy_operations",
}
WITHOUT_SLOTS = {"frontend_stalled_cycles": "frontend_bound",
                 "backend_stalled_cycles": "backend_bound"}
INFO = ["ipc", "itlb_mpki", "dtlb_mpki"]
AMD_OTHERS = ["ex_ret_instr", "bp_l1_tlb_miss_l2_tlb_miss.all", "ls_l1_d_tlb_miss.all_l2_miss"]
ARM_OTHERS = ["ll_cache_miss_rd", "ll_cache_rd"]
SCRIPT = Path(__file__).with_name("linux-tables")


@functools.cache
def tables(release: str) -> Path:
    return Path(subprocess.check_output([SCRIPT, release], text=True).strip())


def is_fetched(release: str) -> bool:
    return bool(subprocess.check_output([SCRIPT, release, "--if-cached"]))


def read_rows(release: str, folder: str) -> list[Any]:
    files = sorted((tables(release) / folder).glob("*.json"))
    if folder.startswith("arm64"):
        arm = tables(release) / "arm64"
        files = [arm / "common-and-microarch.json", arm / "sbsa.json", *files]
    return [row for file in files for row in json.loads(file.read_text())]


def encode(rows: list[Any], name: str) -> Event:
    base, _, cmask = name.partition(":c")
    row = next(row for row in rows if row.get("EventName", "").lower() == base)
    code, umask = int(row["EventCode"], 16), int(row.get("UMask", "0"), 16)
    return Event(Code(code >> 8 << 32 | int(cmask or 0) << 24 | umask << 8 | code & 0xff))


def read_formula(formulas: dict[str, str], name: str, slots: int, midr: int) -> Node:
    events = {}

    def word(match: re.Match[str]) -> str:
        text = match[0].lower()
        if text in formulas:
            return f"({expand(formulas[text])})"
        if text in ("if", "else", "d_ratio"):
            return text
        alias = re.sub(r"\W", "_", text)
        events[alias] = text
        return alias

    def same_part_since(match: re.Match[str]) -> str:
        other = int(match[1], 16)
        return str(int(midr >> 4 == other >> 4 and midr >= other))

    def expand(formula: str) -> str:
        formula = re.sub(r"cpu@([\w.]+)\\,cmask\\=0x(\d)@", r"\1:c\2", formula)
        formula = re.sub(r"strcmp_cpuid_str\((\w+)\)", same_part_since, formula)
        return re.sub(r"[A-Za-z][\w.:]*", word, formula.replace("#slots", str(slots)))

    return Node(1, None, expand(formulas[name]), events)


@functools.cache
def reference(model: str) -> Reference:
    release, folder, slots, midr = FILES[model]
    rows = read_rows(release, folder)
    formulas = {row.get("MetricName") or row["ArchStdEvent"]: row["MetricExpr"]
                for row in rows if "MetricExpr" in row}
    nodes = {}
    for name in formulas:
        parent = next((top for top in LEVEL_1 if name.startswith(top + "_")), None)
        ours = LEVEL_2[name.split("_")[-1]] if parent else name if name in LEVEL_1 else None
        if model == "N1":
            ours = WITHOUT_SLOTS.get(name)
        if ours:
            node = nodes["tma_" + ours] = read_formula(formulas, name, slots, midr)
            node.level, node.parent = (2, "tma_" + parent) if parent else (1, None)
            node.formula = node.formula if midr else f"100 * ({node.formula})"
            node.domain = "Stalls" if model == "N1" else "Slots"
    info = {name: read_formula(formulas, name, slots, midr) for name in INFO if name in formulas}
    # The tables name no events to sample, so these are our choice.
    node_name, event = (("tma_bad_speculation", "br_mis_pred") if midr
                        else ("tma_branch_mispredicts", "ex_ret_brn_misp"))
    if node_name in nodes:
        nodes[node_name].locate = [event]
    return Reference(nodes, functools.cache(lambda name, smt: encode(rows, name)), info,
                     ARM_OTHERS if midr else AMD_OTHERS)
