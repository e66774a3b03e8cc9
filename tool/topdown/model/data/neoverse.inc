# SPDX-License-Identifier: GPL-2.0
# What Arm's Neoverse cores share, from the metrics that Arm gave Linux 6.12's perf.

include common.inc

vendor arm
source Arm top-down, as in Linux 6.12
pmu armv8_pmuv3
counters 6
no_smt
note The thresholds are Intel's for the same nodes: Arm's formulas come without any.

event INST_RETIRED        0x08 instructions
event BR_MIS_PRED         0x10
event CPU_CYCLES          0x11 cycles
event STALL_FRONTEND      0x23
event STALL_BACKEND       0x24
event DTLB_WALK           0x34
event ITLB_WALK           0x35
event LL_CACHE_RD         0x36
event LL_CACHE_MISS_RD    0x37
event OP_RETIRED          0x3a
event OP_SPEC             0x3b
event STALL_SLOT_BACKEND  0x3d
event STALL_SLOT_FRONTEND 0x3e
event STALL_SLOT          0x3f

alias cycles       CPU_CYCLES
alias cpu-cycles   CPU_CYCLES
alias instructions INST_RETIRED

node 1 tma_frontend_bound  slots > 15
node 1 tma_bad_speculation slots > 15
node 1 tma_backend_bound   slots > 20
node 1 tma_retiring        slots > 70

clks = CPU_CYCLES
retired_instructions = INST_RETIRED
code_walks = ITLB_WALK
data_walks = DTLB_WALK
kernel_share = CPU_CYCLES:SUP / clks
l3_hit_rate = 1 - LL_CACHE_MISS_RD / LL_CACHE_RD
memory_bytes_per_cycle = 64 * LL_CACHE_MISS_RD / clks
memory_traffic = 64 * LL_CACHE_MISS_RD / seconds / 1e9

# The four cycles that follow a mispredict are counted as stalls, but are bad speculation.
mispredict_rate = if_missing(BR_MIS_PRED / clks, 0)
stalled_slots = STALL_SLOT
frontend_slots = STALL_SLOT_FRONTEND
used_share = 1 - stalled_slots / slots
retired_per_issued = OP_RETIRED / OP_SPEC

tma_frontend_bound = frontend_slots / slots - mispredict_rate
tma_bad_speculation = (1 - retired_per_issued) * used_share + 4 * mispredict_rate
tma_backend_bound = STALL_SLOT_BACKEND / slots - 3 * mispredict_rate
tma_retiring = retired_per_issued * used_share

locate tma_bad_speculation BR_MIS_PRED
