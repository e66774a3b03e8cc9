# SPDX-License-Identifier: GPL-2.0
# The Golden Cove core: level 2 comes from PERF_METRICS too.

include perf-metrics.inc
include snoop-forward.inc
include goldencove.events

width 6

event PERF_METRICS.HEAVY_OPERATIONS   0x8400 metric counters=none
event PERF_METRICS.BRANCH_MISPREDICTS 0x8500 metric counters=none
event PERF_METRICS.FETCH_LATENCY      0x8600 metric counters=none
event PERF_METRICS.MEMORY_BOUND       0x8700 metric counters=none

alias topdown-heavy-ops     PERF_METRICS.HEAVY_OPERATIONS
alias topdown-br-mispredict PERF_METRICS.BRANCH_MISPREDICTS
alias topdown-fetch-lat     PERF_METRICS.FETCH_LATENCY
alias topdown-mem-bound     PERF_METRICS.MEMORY_BOUND

tma_fetch_latency = PERF_METRICS.FETCH_LATENCY / metrics_sum - dropped_share
tma_unknown_branches = INT_MISC.UNKNOWN_BRANCH_CYCLES / clks
issued_per_retired = UOPS_ISSUED.ANY / UOPS_RETIRED.SLOTS
tma_ms_switches = ms_switch_cycles * UOPS_RETIRED.MS:c1:e1 * issued_per_retired / clks
tma_ms = max(IDQ.MS_CYCLES_ANY, UOPS_RETIRED.MS:c1 * issued_per_retired) / core_clks / 2.4

tma_branch_mispredicts = PERF_METRICS.BRANCH_MISPREDICTS / metrics_sum
mispredict_share = tma_branch_mispredicts / tma_bad_speculation

tma_backend_bound = PERF_METRICS.BACKEND_BOUND / metrics_sum
tma_memory_bound = PERF_METRICS.MEMORY_BOUND / metrics_sum
load_stalls = EXE_ACTIVITY.BOUND_ON_LOADS
l1_miss_stalls = MEMORY_ACTIVITY.STALLS_L1D_MISS
l2_miss_stalls = MEMORY_ACTIVITY.STALLS_L2_MISS
l3_miss_stalls = MEMORY_ACTIVITY.STALLS_L3_MISS
l1_miss_cycles = MEMORY_ACTIVITY.CYCLES_L1D_MISS
l1_miss_latency = L1D_PEND_MISS.PENDING / MEM_LOAD_COMPLETED.L1_MISS_ANY
tma_l2_bound = l2_stall_time
tma_sq_full = (XQ.FULL_CYCLES + L1D_PEND_MISS.L2_STALLS) / clks
beyond_l3 = l3_miss_stalls / clks
l2_store_hits = MEM_STORE_RETIRED.L2_HIT

divider_cycles = ARITH.DIV_ACTIVE
tma_fp_divider = ARITH.FPDIV_ACTIVE / clks
tma_serializing_operation = RESOURCE_STALLS.SCOREBOARD / clks + tma_c02_wait
tma_slow_pause = CPU_CLK_UNHALTED.PAUSE / clks
tma_c01_wait = CPU_CLK_UNHALTED.C01 / clks
tma_c02_wait = CPU_CLK_UNHALTED.C02 / clks
tma_memory_fence = 13 * MISC2_RETIRED.LFENCE / clks
few_ports_cycles = EXE_ACTIVITY.1_PORTS_UTIL + tma_retiring * EXE_ACTIVITY.2_3_PORTS_UTIL
tma_ports_utilized_0 = (EXE_ACTIVITY.EXE_BOUND_0_PORTS +
	max(RS.EMPTY_RESOURCE - RESOURCE_STALLS.SCOREBOARD, 0)) / clks * core_stalls / clks
tma_mixing_vectors = 160 * ASSISTS.SSE_AVX_MIX / clks
tma_alu_op_utilization = (tma_port_0 + tma_port_1 + UOPS_DISPATCHED.PORT_5_11 / core_clks +
	tma_port_6) / 5
tma_load_op_utilization = UOPS_DISPATCHED.PORT_2_3_10 / (3 * core_clks)

tma_int_operations = tma_int_vector_128b + tma_int_vector_256b
tma_int_vector_128b = (INT_VEC_RETIRED.ADD_128 + INT_VEC_RETIRED.VNNI_128) / retired_slots
tma_int_vector_256b = (INT_VEC_RETIRED.ADD_256 + INT_VEC_RETIRED.MUL_256 +
	INT_VEC_RETIRED.VNNI_256) / retired_slots
tma_memory_operations = tma_light_operations * (MEM_UOP_RETIRED.ANY / retired_slots)
fused_pairs = INST_RETIRED.MACRO_FUSED
named_light_ops = tma_fp_arith + tma_int_operations + tma_memory_operations +
	tma_fused_instructions + tma_non_fused_branches
tma_shuffles_256b = tma_light_operations * (INT_VEC_RETIRED.SHUFFLES / retired_slots)
tma_heavy_operations = PERF_METRICS.HEAVY_OPERATIONS / metrics_sum
tma_few_uops_instructions = at_least(tma_heavy_operations - tma_microcode_sequencer, 0)
tma_microcode_sequencer = UOPS_RETIRED.MS / slots
tma_assists = 78 * ASSISTS.ANY / slots
tma_page_faults = 99 * ASSISTS.PAGE_FAULT / slots
tma_fp_assists = 30 * ASSISTS.FP / slots
tma_avx_assists = 63 * ASSISTS.SSE_AVX_MIX / slots

irregular_fetch_share = 1 - if_undefined(INST_RETIRED.REP_ITERATION / UOPS_RETIRED.MS:c1, 0)
irregular_resteer_share = other_mispredict_share
l1_blocks = tma_store_fwd_blk
empty_scheduler_share = RS.EMPTY_RESOURCE / clks

without perf_metrics PERF_METRICS.HEAVY_OPERATIONS = UOPS_RETIRED.HEAVY
without perf_metrics PERF_METRICS.BRANCH_MISPREDICTS = TOPDOWN.BR_MISPREDICT_SLOTS
without perf_metrics PERF_METRICS.FETCH_LATENCY = 6 * IDQ_UOPS_NOT_DELIVERED.CORE:c6
without perf_metrics PERF_METRICS.MEMORY_BOUND = TOPDOWN.MEMORY_BOUND_SLOTS

# Ice Lake's formulas need no FRONTEND register.
without frontend tma_unknown_branches = simplified(10 * BACLEARS.ANY / clks)
without frontend tma_ms_switches = simplified(ms_switch_cycles * IDQ.MS_SWITCHES / clks)
without frontend tma_ms = simplified(IDQ.MS_CYCLES_ANY / core_clks / 2.4)
without frontend tma_microcode_sequencer = simplified(retired_per_issued * IDQ.MS_UOPS / slots)
without frontend irregular_fetch_share = simplified(assist_share)

drop tma_4k_aliasing

locate tma_unknown_branches FRONTEND_RETIRED.UNKNOWN_BRANCH
locate tma_ms_switches FRONTEND_RETIRED.MS_FLOWS
locate tma_branch_mispredicts TOPDOWN.BR_MISPREDICT_SLOTS
locate tma_divider ARITH.DIV_ACTIVE
locate tma_slow_pause CPU_CLK_UNHALTED.PAUSE_INST
locate tma_load_op_utilization UOPS_DISPATCHED.PORT_2_3_10
locate tma_heavy_operations UOPS_RETIRED.HEAVY
locate tma_microcode_sequencer UOPS_RETIRED.MS
locate tma_cisc FRONTEND_RETIRED.MS_FLOWS
