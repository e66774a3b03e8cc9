"""A load for pmu-load that gives nearly every node a value, and the values that it should get."""
from __future__ import annotations

import random
import re

from oracle.reference import Code, Event

CYCLES = Code(0x3c)
SLOTS = Code(0x400)
# In 255ths of the slots, which PERF_METRICS holds exactly. By byte: retiring, bad speculation,
# front end, back end; then heavy operations, mispredicts, fetch latency and memory.
METRICS = [69, 33, 54, 99, 21, 24, 36, 66]

# The slots in a cycle of Intel's big cores.
WIDTHS = {model: width for width, models in {
    4: "SKL SKX CLX", 5: "ICL ICX RKL TGL", 6: "ADL SPR EMR MTL GNR", 8: "LNL ARL"}.items()
    for model in models.split()}

# Events per cycle, by the first pattern that matches. Where a formula subtracts one event from
# another, they stand in the order that real counts have.
RATES = [
    (r":SUP|:sup", 0),  # the load runs in user mode
    (r"^INST_RETIRED.ANY$", 0.55), (r"REF_TSC", 0.8), (r"DISTRIBUTED", 0.7), (r"THREAD_ANY", 1),
    (r"^UOPS_ISSUED.ANY|UOPS_EXECUTED.THREAD", 0.8), (r"UOPS_RETIRED.(RETIRE_)?SLOTS", 0.65),
    (r"UOP_DROPPING", 0.06), (r"RECOVERY_CYCLES", 0.02), (r"NOT_DELIVERED.CORE", 0.4),
    (r"CYCLES_0_UOPS", 0.06), (r"CLEARS_COUNT", 0.012), (r"MACHINE_CLEARS.COUNT", 0.002),
    (r"MEMORY_ORDERING", 0.0008), (r"BR_MISP_RETIRED.(ALL|INDIRECT$)", 0.006),
    (r"BR_MISP|BACLEARS", 0.002), (r"CYCLES_MEM_ANY", 0.8), (r"CYCLES_L1D_MISS", 0.45),
    (r"STALLS_TOTAL", 0.62), (r"STALLS_MEM_ANY|BOUND_ON_LOADS", 0.46), (r"STALLS_L1D_MISS", 0.33),
    (r"STALLS_L2_MISS", 0.24), (r"STALLS_L3_MISS", 0.11), (r"CYCLES_WITH_DATA_RD", 0.4),
    (r"ALL_LOADS|MEM_INST_RETIRED.ANY|MEM_UOP_RETIRED", 0.16), (r"ALL_STORES", 0.04),
    (r"L1_MISS", 0.02), (r"PENDING", 0.5), (r"FB_HIT|L2_HIT|RFO_HIT|L1I_MISS", 0.006),
    (r"LOCK_LOADS", 0.003), (r"ALL_RFO|MEM_LOAD_RETIRED.L3|RETIRED.ITLB", 0.0015),
    (r"^OCR.STREAMING|FB_FULL(:|_)|STLB_HIT|SPLIT_LOADS|NO_SR|STORE_FORWARD|LFENCE", 0.004),
    (r"^OCR|^OFFCORE_RESP|XSNP|L3_MISS_RETIRED|^FRONTEND_RETIRED|PAUSE_INST", 0.0002),
    (r"ASSISTS.(FP|PAGE|SSE)", 0.002), (r"ASSISTS?\.", 0.0009),
    (r"WALK_COMPLETED", 0.001), (r"MS_SWITCHES|:e1", 0.008),
    (r"WALK_ACTIVE|CODE_RD|FP_?DIV|FP_DIVIDER|\.C0[12]|SCOREBOARD", 0.035),
    (r"CYCLES_OK|4_UOPS|:c[25]$|DEC0:c1|GE_3", 0.04),
    (r"CYCLES_ANY$|ANY_UOPS|MITE_UOPS$|GE_1|ALL_BRANCHES", 0.16), (r"PORT_4$", 0.1),
    (r"DISPATCHED", 0.2), (r"FP_ARITH|INT_VEC_RETIRED.[AMV]", 0.02),
    (r"NEAR_CALL|REP_ITERATION", 0.015),
    (r"", 0.09),
]


def plausible_rates(events: dict[str, Event], width: int) -> dict[Code, float]:
    """No two events get the same rate, so that mistaking one for another shows."""
    rates = {CYCLES: 1.0}
    for name, event in events.items():
        if event.code == SLOTS:
            rates[SLOTS] = width
        elif name.startswith("PERF_METRICS"):
            rates[event.code] = width * METRICS[event.code.config >> 8 & 7] / 255
        else:
            rate = next(rate for pattern, rate in RATES if re.search(pattern, name))
            jitter = 1 if "THREAD_ANY" in name else random.Random(name).uniform(0.9, 1.1)
            rates.setdefault(event.code, round(rate * jitter, 7))
    return rates


def load_text(rates: dict[Code, float]) -> str:
    """Cycles, in any form, always count."""
    return "".join(f"{code.config:#x} {code.config1:#x} {rate!r}\n" for code, rate in rates.items()
                   if code.config & 0xffff != CYCLES.config)
