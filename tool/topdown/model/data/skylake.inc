# SPDX-License-Identifier: GPL-2.0
# The Skylake core: level 1 from general counters, and slots that SMT siblings share.

include bigcore.inc
include skylake.events

source Intel TMA 5.01
width 4
counters 8 smt=4
core_slots

alias topdown-slots-issued  UOPS_ISSUED.ANY
alias topdown-slots-retired UOPS_RETIRED.RETIRE_SLOTS
alias topdown-fetch-bubbles IDQ_UOPS_NOT_DELIVERED.CORE
alias ICACHE_64B.IFTAG_STALL ICACHE_TAG.STALLS
alias ILD_STALL.LCP          DECODE.LCP

baclear_cycles = 9
ms_switch_cycles = 2
stlb_hit_cycles = 9
l1_lock_cycles = 12
l2_hit_ns = 3.5

# A task has the whole core while its sibling is halted, and half of it otherwise.
task_core_clks = clks / 2 * (1 + CPU_CLK_UNHALTED.ONE_THREAD_ACTIVE / CPU_CLK_UNHALTED.REF_XCLK)
core_clks = if(smt, if(per_task, task_core_clks, CPU_CLK_UNHALTED.THREAD_ANY / 2), clks)
slots = 4 * core_clks
# AnyThread takes privilege. Without it, a task's own recovery costs its share of the slots.
core_recovery = INT_MISC.RECOVERY_CYCLES_ANY / 2
task_recovery = if_missing(core_recovery, INT_MISC.RECOVERY_CYCLES * core_clks / clks)
without any_thread task_recovery = simplified(INT_MISC.RECOVERY_CYCLES * core_clks / clks)
recovery_slots = 4 * if(smt, if(per_task, task_recovery, core_recovery), INT_MISC.RECOVERY_CYCLES)
retired_slots = UOPS_RETIRED.RETIRE_SLOTS

tma_frontend_bound = IDQ_UOPS_NOT_DELIVERED.CORE / slots
tma_fetch_latency = 4 * IDQ_UOPS_NOT_DELIVERED.CYCLES_0_UOPS_DELIV.CORE / slots
tma_icache_misses = (ICACHE_16B.IFDATA_STALL + 2 * ICACHE_16B.IFDATA_STALL:c1:e1) / clks
tma_fetch_bandwidth = tma_frontend_bound - tma_fetch_latency
tma_mite = (IDQ.ALL_MITE_CYCLES_ANY_UOPS - IDQ.ALL_MITE_CYCLES_4_UOPS) / core_clks / 2

tma_bad_speculation = (UOPS_ISSUED.ANY - retired_slots + recovery_slots) / slots
tma_machine_clears = tma_bad_speculation - tma_branch_mispredicts

tma_backend_bound = 1 - tma_frontend_bound - (UOPS_ISSUED.ANY + recovery_slots) / slots
fb_full_periods = L1D_PEND_MISS.FB_FULL:c1
tma_fb_full = l1_miss_latency * fb_full_periods / clks
tma_sq_full = OFFCORE_REQUESTS_BUFFER.SQ_FULL / if(smt, 2, 1) / core_clks
tma_core_bound = tma_backend_bound - tma_memory_bound
pause_time = 0
tma_serializing_operation = PARTIAL_RAT_STALLS.SCOREBOARD / clks
tma_ports_utilized_1 = if(smt, (UOPS_EXECUTED.CORE_CYCLES_GE_1 - UOPS_EXECUTED.CORE_CYCLES_GE_2) / 2,
	EXE_ACTIVITY.1_PORTS_UTIL) / core_clks
tma_ports_utilized_2 = if(smt, (UOPS_EXECUTED.CORE_CYCLES_GE_2 - UOPS_EXECUTED.CORE_CYCLES_GE_3) / 2,
	EXE_ACTIVITY.2_PORTS_UTIL) / core_clks
tma_ports_utilized_3m = UOPS_EXECUTED.CORE_CYCLES_GE_3 / if(smt, 2, 1) / core_clks
tma_port_0 = UOPS_DISPATCHED_PORT.PORT_0 / core_clks
tma_port_1 = UOPS_DISPATCHED_PORT.PORT_1 / core_clks
tma_port_2 = UOPS_DISPATCHED_PORT.PORT_2 / core_clks
tma_port_3 = UOPS_DISPATCHED_PORT.PORT_3 / core_clks
tma_port_4 = UOPS_DISPATCHED_PORT.PORT_4 / core_clks
tma_port_5 = UOPS_DISPATCHED_PORT.PORT_5 / core_clks
tma_port_6 = UOPS_DISPATCHED_PORT.PORT_6 / core_clks
tma_port_7 = UOPS_DISPATCHED_PORT.PORT_7 / core_clks
tma_load_op_utilization = (tma_port_2 + tma_port_3 + tma_port_7 - tma_port_4) / 2
tma_store_op_utilization = tma_port_4

tma_retiring = retired_slots / slots
tma_light_operations = tma_retiring - tma_heavy_operations
fused_pairs = UOPS_RETIRED.MACRO_FUSED
named_light_ops = tma_fp_arith + tma_memory_operations + tma_fused_instructions +
	tma_non_fused_branches
tma_heavy_operations = (retired_slots + fused_pairs - INST_RETIRED.ANY) / slots
retired_per_issued = retired_slots / UOPS_ISSUED.ANY
tma_assists = 34 * (FP_ASSIST.ANY + OTHER_ASSISTS.ANY) / slots
tma_fp_assists = 34 * FP_ASSIST.ANY / slots

microcode_fetch = 0
streaming_stores = 0
tma_bottleneck_cache_memory_bandwidth = bandwidth_slots
tma_bottleneck_cache_memory_latency = latency_slots

drop tma_bottleneck_data_cache_memory_bandwidth tma_bottleneck_data_cache_memory_latency
drop tma_code_l2_hit tma_code_l2_miss tma_streaming_stores tma_fp_divider tma_int_divider

locate tma_serializing_operation PARTIAL_RAT_STALLS.SCOREBOARD
locate tma_port_0 UOPS_DISPATCHED_PORT.PORT_0
locate tma_port_1 UOPS_DISPATCHED_PORT.PORT_1
locate tma_port_2 UOPS_DISPATCHED_PORT.PORT_2
locate tma_port_3 UOPS_DISPATCHED_PORT.PORT_3
locate tma_port_4 UOPS_DISPATCHED_PORT.PORT_4
locate tma_port_5 UOPS_DISPATCHED_PORT.PORT_5
locate tma_port_6 UOPS_DISPATCHED_PORT.PORT_6
locate tma_port_7 UOPS_DISPATCHED_PORT.PORT_7
locate tma_retiring UOPS_RETIRED.RETIRE_SLOTS
locate tma_assists OTHER_ASSISTS.ANY
