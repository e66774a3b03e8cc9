# SPDX-License-Identifier: GPL-2.0
# The Sunny Cove core of Ice Lake, and its descendants in Tiger Lake and Rocket Lake.

include perf-metrics.inc
include icelake.events

source Intel TMA 5.1
width 5

alias ICACHE_16B.IFDATA_STALL ICACHE_DATA.STALLS
alias ICACHE_64B.IFTAG_STALL  ICACHE_TAG.STALLS
alias ILD_STALL.LCP           DECODE.LCP

baclear_cycles = 10
pause_cycles = 140

tma_fetch_latency = 5 * IDQ_UOPS_NOT_DELIVERED.CYCLES_0_UOPS_DELIV.CORE / slots - dropped_share
tma_mite_4wide = (IDQ.MITE_UOPS:c4 - IDQ.MITE_UOPS:c5) / clks
tma_lsd = loop_stream_limit
tma_ms = IDQ.MS_UOPS:c1 / core_clks / 3.3

tma_backend_bound = PERF_METRICS.BACKEND_BOUND / metrics_sum +
	if_missing(5 * INT_MISC.CLEARS_COUNT / slots, 0)
fb_full_periods = L1D_PEND_MISS.FB_FULL_PERIODS
tma_sq_full = L1D_PEND_MISS.L2_STALL / clks
tma_slow_pause = pause_cycles * MISC_RETIRED.PAUSE_INST / clks
tma_ports_utilized_0 = EXE_ACTIVITY.3_PORTS_UTIL:u0x80 / clks
tma_port_5 = UOPS_DISPATCHED.PORT_5 / core_clks
tma_load_op_utilization = UOPS_DISPATCHED.PORT_2_3 / (2 * core_clks)

tma_branch_instructions = tma_light_operations * (BR_INST_RETIRED.ALL_BRANCHES / retired_slots)
named_light_ops = tma_fp_arith + tma_memory_operations + tma_branch_instructions
tma_heavy_operations = tma_microcode_sequencer + tma_retiring *
	if_undefined((UOPS_DECODED.DEC0 - UOPS_DECODED.DEC0:c1) / IDQ.MITE_UOPS, 0)

drop tma_fused_instructions tma_non_fused_branches

locate tma_slow_pause MISC_RETIRED.PAUSE_INST
locate tma_port_5 UOPS_DISPATCHED.PORT_5
locate tma_load_op_utilization UOPS_DISPATCHED.PORT_2_3
