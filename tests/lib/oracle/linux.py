"""Reads AMD's and Arm's formulas from perf's tables in Debian's kernel sources."""
from __future__ import annotations

import functools
import json
import operator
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
    "ZEN2": Source("newest", "x86/amdzen2"),
    "ZEN3": Source("newest", "x86/amdzen3"),
    "ZEN4": Source("6.12", "x86/amdzen4"),
    "ZEN5": Source("6.12", "x86/amdzen5"),
    "ZEN6": Source("newest", "x86/amdzen6"),
    "N1": Source("6.12", "arm64/arm/neoverse-n1", 0, 0x410fd0c0),
    "N2": Source("6.12", "arm64/arm/neoverse-n2-v2", 5, 0x410fd490),
    "N2-R0P3": Source("6.12", "arm64/arm/neoverse-n2-v2", 5, 0x410fd493),
    "V1": Source("6.12", "arm64/arm/neoverse-v1", 8, 0x410fd400),
    "V2": Source("6.12", "arm64/arm/neoverse-n2-v2", 8, 0x410fd4f0),
    "N3": Source("newest", "arm64/arm/neoverse-n3", 5, 0x410fd8e0),
    "V3": Source("newest", "arm64/arm/neoverse-v3", 10, 0x410fd830),
}
# AMD has no formulas for these, so estimates() restates ours: the cycles that a mispredict costs,
# and the table's name for retired operations.
ESTIMATED = {"ZEN2": (16, "ex_ret_cops"), "ZEN3": (13, "ex_ret_ops")}
# Nor has it any for contention. By the last word of their names in the tables, the fills from L2,
# from the CCX, from the node's other CCXs and from other nodes' caches; "" for those left out.
FILLS = {
    "ZEN2": ("", "ls_mabresp_lcl_cache", "", "ls_mabresp_rmt_cache"),
    "ZEN3": ("", "int_cache", "ext_cache_local", "ext_cache_remote"),
    **dict.fromkeys(["ZEN4", "ZEN5", "ZEN6"],
                    ("local_l2", "local_ccx", "near_cache", "far_cache")),
}
FILL_CYCLES = {"l2": 14, "ccx": 50, "near": 450, "far": 700, "dram": 400}
DEMAND_FILLS = 0x43
DRAM_FILLS = "demand_fills.dram"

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
AMD_OTHERS = ["ex_ret_instr", "bp_l1_tlb_miss_l2_tlb_miss.all", "ls_l1_d_tlb_miss.all_l2_miss",
              "ls_l1_d_tlb_miss.l2_miss_all", "ls_any_fills_from_sys.dram_io_all"]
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


def demand_fills(rows: list[Any]) -> dict[str, Any]:
    return {row["EventName"].split(".")[1]: row for row in rows
            if int(row.get("EventCode", "0"), 16) == DEMAND_FILLS}


def encode(rows: list[Any], name: str, arm: bool = False) -> Event:
    if name == DRAM_FILLS:
        masks = [int(row["UMask"], 16) for word, row in demand_fills(rows).items()
                 if re.search("dram|mem_io", word)]
        return Event(Code(functools.reduce(operator.or_, masks) << 8 | DEMAND_FILLS))
    base, _, cmask = name.partition(":c")
    row = next(row for row in rows if row.get("EventName", "").lower() == base)
    code, umask = int(row["EventCode"], 16), int(row.get("UMask", "0"), 16)
    if arm:
        return Event(Code(code))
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


def any_stall(rows: list[Any], code: int) -> Event:
    """Cycles with any of the dispatch stalls that the table lists under an event code."""
    masks = sum(int(row["UMask"], 16) for row in rows if "token_stalls" in row.get("EventName", "")
                and int(row["EventCode"], 16) == code and "flush" not in row["EventName"])
    return Event(Code(1 << 24 | masks << 8 | code))


def estimates(rows: list[Any], penalty: int, retired: str) -> Reference:
    names = {"clks": "ls_not_halted_cyc", "empty": "de_dis_uop_queue_empty_di0", "ops": retired,
             "missed": "ex_ret_brn_misp", "insns": "ex_ret_instr", "code": "l2_itlb_misses",
             "data": "l2_dtlb_misses", "first": "stalls.ae", "second": "stalls.af",
             "filling": "l2_fill_pending.l2_fill_busy"}

    def node(formula: str, domain: str = "Clocks_Estimated") -> Node:
        return Node(1, None, formula, {word: names[word] for word in names if word in formula},
                    domain=domain)

    def event(name: str, smt: bool) -> Event:
        group, _, code = name.partition(".")
        return any_stall(rows, int(code, 16)) if group == "stalls" else encode(rows, name)

    nodes = {"tma_frontend_bound": node("100 * empty / clks"),
             "tma_bad_speculation": node(f"100 * {penalty} * missed / clks"),
             "tma_backend_bound": node("100 * max(first, second) / clks"),
             "tma_memory_bound": node("100 * min(max(first, second), filling) / clks"),
             "tma_retiring": node("100 * ops / 6 / clks", "Slots_Estimated")}
    nodes["tma_bad_speculation"].locate = ["ex_ret_brn_misp"]
    nodes["tma_memory_bound"].level, nodes["tma_memory_bound"].parent = 2, "tma_backend_bound"
    return Reference(nodes, event, {"ipc": node("insns / clks"),
                                    "itlb_mpki": node("1000 * code / insns"),
                                    "dtlb_mpki": node("1000 * data / insns")})


def contention_cost(nodes: dict[str, Node], fills: dict[str, str]) -> Node:
    def cycles(*kinds: str) -> str:
        return "(" + " + ".join(f"{FILL_CYCLES[k]} * {k}" for k in kinds if k in fills) + ")"

    backend, memory = nodes["tma_backend_bound"], nodes["tma_memory_bound"]
    moved, filled = cycles("near", "far"), cycles(*fills)
    stalled = f"min(100 * {filled} / cycles, {backend.formula})"
    queued = f"({memory.formula} if {moved} >= 0.15 * cycles_of_one else 0)"
    return Node(0, None, f"min(100, max({stalled}, {queued})) * {moved} / {filled}",
                {**fills, **backend.events, **memory.events, "cycles": "ls_not_halted_cyc"},
                {"cycles_of_one": lambda host: host.tsc_hz * host.seconds})


def add_contention(reference: Reference, rows: list[Any], words: tuple[str, ...]) -> None:
    fills = {kind: demand_fills(rows)[word]["EventName"]
             for kind, word in zip(FILL_CYCLES, words) if word}
    for kind in "near", "far":
        if kind in fills:
            reference.nodes[f"tma_{kind}_cache"] = Node(
                2, "tma_backend_bound", f"100 * {FILL_CYCLES[kind]} * fills / cycles",
                {"fills": fills[kind], "cycles": "ls_not_halted_cyc"}, domain="Clocks_Estimated",
                threshold=f"tma_{kind}_cache > 5 and tma_backend_bound > 20", locate=[fills[kind]])
    reference.info["contention_cost"] = contention_cost(reference.nodes,
                                                        {**fills, "dram": DRAM_FILLS})


@functools.cache
def reference(model: str) -> Reference:
    rows = read_rows(FILES[model].release, FILES[model].folder)
    found = top_down(model, rows)
    if model in FILLS:
        add_contention(found, rows, FILLS[model])
    return found


def top_down(model: str, rows: list[Any]) -> Reference:
    _, _, slots, midr = FILES[model]
    if model in ESTIMATED:
        return estimates(rows, *ESTIMATED[model])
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
    listed = {row.get("EventName", "").lower() for row in rows}
    return Reference(nodes, functools.cache(lambda name, smt: encode(rows, name, midr > 0)), info,
                     [name for name in (ARM_OTHERS if midr else AMD_OTHERS) if name in listed])
