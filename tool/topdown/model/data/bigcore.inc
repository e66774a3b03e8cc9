# SPDX-License-Identifier: GPL-2.0
# The formulas of Intel's TMA 5 (github.com/intel/perfmon) that most big cores share.
# Each generation's file adds its own, and replaces those that differ.

include intel.inc
include intel-tree.inc
include bottlenecks.inc

event CPU_CLK_UNHALTED.THREAD 0x003c cycles

alias cycles                    CPU_CLK_UNHALTED.THREAD
alias cpu-cycles                CPU_CLK_UNHALTED.THREAD
alias CPU_CLK_UNHALTED.THREAD_P CPU_CLK_UNHALTED.THREAD
alias branches                  BR_INST_RETIRED.ALL_BRANCHES
alias branch-instructions       BR_INST_RETIRED.ALL_BRANCHES
alias branch-misses             BR_MISP_RETIRED.ALL_BRANCHES

clks = CPU_CLK_UNHALTED.THREAD
core_clks = if(smt, CPU_CLK_UNHALTED.DISTRIBUTED, clks)
kernel_share = CPU_CLK_UNHALTED.THREAD:SUP / clks
l3_hit_rate = MEM_LOAD_RETIRED.L3_HIT / (MEM_LOAD_RETIRED.L3_HIT + MEM_LOAD_RETIRED.L3_MISS)
narrow_flops = FP_ARITH_INST_RETIRED.SCALAR + 2 * FP_ARITH_INST_RETIRED.128B_PACKED_DOUBLE +
	4 * FP_ARITH_INST_RETIRED.4_FLOPS
wide_flops = 8 * FP_ARITH_INST_RETIRED.8_FLOPS + 16 * FP_ARITH_INST_RETIRED.512B_PACKED_SINGLE
half_flops = 0
flops_per_cycle = (narrow_flops + wide_flops + half_flops) / clks
l2_bytes_per_cycle = 64 * L1D.REPLACEMENT / clks
l3_bytes_per_cycle = 64 * L2_LINES_IN.ALL / clks

# Front end

tma_icache_misses = ICACHE_DATA.STALLS / clks
tma_code_l2_hit = at_least(tma_icache_misses - tma_code_l2_miss, 0)
tma_code_l2_miss = OFFCORE_REQUESTS_OUTSTANDING.CYCLES_WITH_DEMAND_CODE_RD / clks
tma_itlb_misses = ICACHE_TAG.STALLS / clks
tma_code_stlb_hit = at_least(tma_itlb_misses - tma_code_stlb_miss, 0)
code_walk_time = ITLB_MISSES.WALK_ACTIVE / clks
sized_code_walks = ITLB_MISSES.WALK_COMPLETED_4K + ITLB_MISSES.WALK_COMPLETED_2M_4M
tma_code_stlb_miss = code_walk_time
tma_code_stlb_miss_4k = code_walk_time * (ITLB_MISSES.WALK_COMPLETED_4K / sized_code_walks)
tma_code_stlb_miss_2m = code_walk_time * (ITLB_MISSES.WALK_COMPLETED_2M_4M / sized_code_walks)
resteer_time = INT_MISC.CLEAR_RESTEER_CYCLES / clks
tma_branch_resteers = resteer_time + tma_unknown_branches
tma_mispredicts_resteers = mispredict_share * resteer_time
tma_clears_resteers = (1 - mispredict_share) * resteer_time
tma_unknown_branches = baclear_cycles * BACLEARS.ANY / clks
tma_ms_switches = ms_switch_cycles * IDQ.MS_SWITCHES / clks
tma_lcp = DECODE.LCP / clks
tma_dsb_switches = DSB2MITE_SWITCHES.PENALTY_CYCLES / clks
tma_fetch_bandwidth = at_least(tma_frontend_bound - tma_fetch_latency, 0)
tma_mite = (IDQ.MITE_CYCLES_ANY - IDQ.MITE_CYCLES_OK) / core_clks / 2
tma_decoder0_alone = (INST_DECODED.DECODERS:c1 - INST_DECODED.DECODERS:c2) / core_clks / 2
tma_dsb = (IDQ.DSB_CYCLES_ANY - IDQ.DSB_CYCLES_OK) / core_clks / 2
loop_stream_limit = (LSD.CYCLES_ACTIVE - LSD.CYCLES_OK) / core_clks / 2

# Bad speculation

mispredict_share = BR_MISP_RETIRED.ALL_BRANCHES /
	(BR_MISP_RETIRED.ALL_BRANCHES + MACHINE_CLEARS.COUNT)
tma_branch_mispredicts = mispredict_share * tma_bad_speculation
tma_other_mispredicts = at_least(tma_branch_mispredicts *
	(1 - BR_MISP_RETIRED.ALL_BRANCHES / (INT_MISC.CLEARS_COUNT - MACHINE_CLEARS.COUNT)), 0.0001)
tma_machine_clears = at_least(tma_bad_speculation - tma_branch_mispredicts, 0)
tma_other_nukes = at_least(tma_machine_clears *
	(1 - MACHINE_CLEARS.MEMORY_ORDERING / MACHINE_CLEARS.COUNT), 0.0001)

# Memory: loads

load_stalls = CYCLE_ACTIVITY.STALLS_MEM_ANY
l1_miss_stalls = CYCLE_ACTIVITY.STALLS_L1D_MISS
l2_miss_stalls = CYCLE_ACTIVITY.STALLS_L2_MISS
l3_miss_stalls = CYCLE_ACTIVITY.STALLS_L3_MISS
l1_miss_cycles = CYCLE_ACTIVITY.CYCLES_L1D_MISS
l1_hit_cycles = at_least(CYCLE_ACTIVITY.CYCLES_MEM_ANY - l1_miss_cycles, 0)
l1_miss_latency = L1D_PEND_MISS.PENDING / (MEM_LOAD_RETIRED.L1_MISS + MEM_LOAD_RETIRED.FB_HIT)

# Rare events are counted in turns, so the two sides of a ratio can both come out zero
# beside a count that is not. Such a ratio then takes its neutral value.
fb_hits_per_miss = if_undefined(MEM_LOAD_RETIRED.FB_HIT / MEM_LOAD_RETIRED.L1_MISS, 0)
fb_factor = 1 + fb_hits_per_miss / 2
locked_share = if_undefined(MEM_INST_RETIRED.LOCK_LOADS / MEM_INST_RETIRED.ALL_STORES, 0)
modified_share = if_undefined(snoops_modified / (snoops_modified + snoops_forwarded), 1)
l2_hit_share = if_undefined(l2_hits / (l2_hits + fb_full_periods), 1)

tma_memory_bound = tma_backend_bound * ((load_stalls + EXE_ACTIVITY.BOUND_ON_STORES) /
	(CYCLE_ACTIVITY.STALLS_TOTAL + few_ports_cycles + EXE_ACTIVITY.BOUND_ON_STORES))
tma_l1_bound = at_least((load_stalls - l1_miss_stalls) / clks, 0)
tma_dtlb_load = min(stlb_hit_cycles * DTLB_LOAD_MISSES.STLB_HIT:c1 + DTLB_LOAD_MISSES.WALK_ACTIVE,
	l1_hit_cycles) / clks
tma_load_stlb_hit = tma_dtlb_load - tma_load_stlb_miss
tma_load_stlb_miss = DTLB_LOAD_MISSES.WALK_ACTIVE / clks
load_walks = DTLB_LOAD_MISSES.WALK_COMPLETED_4K + DTLB_LOAD_MISSES.WALK_COMPLETED_2M_4M +
	DTLB_LOAD_MISSES.WALK_COMPLETED_1G
tma_load_stlb_miss_4k = tma_load_stlb_miss * (DTLB_LOAD_MISSES.WALK_COMPLETED_4K / load_walks)
tma_load_stlb_miss_2m = tma_load_stlb_miss * (DTLB_LOAD_MISSES.WALK_COMPLETED_2M_4M / load_walks)
tma_load_stlb_miss_1g = tma_load_stlb_miss * (DTLB_LOAD_MISSES.WALK_COMPLETED_1G / load_walks)
tma_store_fwd_blk = 13 * LD_BLOCKS.STORE_FORWARD / clks
l1_hits = MEM_INST_RETIRED.ALL_LOADS - MEM_LOAD_RETIRED.FB_HIT - MEM_LOAD_RETIRED.L1_MISS
dependent_share = 0.2
tma_l1_latency_dependency = min(2 * l1_hits * dependent_share, l1_hit_cycles) / clks
rfo_cycles = at_most(OFFCORE_REQUESTS_OUTSTANDING.CYCLES_WITH_DEMAND_RFO, clks)
tma_lock_latency = (l1_lock_cycles * max(MEM_INST_RETIRED.LOCK_LOADS - L2_RQSTS.ALL_RFO, 0) +
	locked_share * (l2_store_cycles * L2_RQSTS.RFO_HIT + rfo_cycles)) / clks
tma_split_loads = l1_miss_latency * LD_BLOCKS.NO_SR / clks
tma_4k_aliasing = LD_BLOCKS_PARTIAL.ADDRESS_ALIAS / clks
tma_fb_full = L1D_PEND_MISS.FB_FULL / clks

l2_stall_time = (l1_miss_stalls - l2_miss_stalls) / clks
l2_hits = MEM_LOAD_RETIRED.L2_HIT * (1 + fb_hits_per_miss)
tma_l2_bound = l2_hit_share * l2_stall_time
l2_hit_cost = l2_hit_ns * frequency
tma_l2_hit_latency = l2_hit_cost * MEM_LOAD_RETIRED.L2_HIT * fb_factor / clks

# A level's cost is its latency less that of the level above, in cycles.
hitm_cost = (snoop_hitm_ns - l2_hit_ns) * frequency
snoop_cost = (snoop_hit_ns - l2_hit_ns) * frequency
l3_hit_cost = (l3_hit_ns - l2_hit_ns) * frequency
snoops_modified = OCR.DEMAND_DATA_RD.L3_HIT.SNOOP_HITM
snoops_forwarded = OCR.DEMAND_DATA_RD.L3_HIT.SNOOP_HIT_WITH_FWD
forwarded_loads = MEM_LOAD_L3_HIT_RETIRED.XSNP_HITM
clean_snoop_loads = MEM_LOAD_L3_HIT_RETIRED.XSNP_HIT
# Only offcore events tell a modified line from a clean one that another core forwarded.
without offcore modified_share = simplified(1)
tma_l3_bound = (l2_miss_stalls - l3_miss_stalls) / clks
tma_contested_accesses = (hitm_cost * forwarded_loads * modified_share +
	snoop_cost * MEM_LOAD_L3_HIT_RETIRED.XSNP_MISS) * fb_factor / clks
tma_data_sharing = snoop_cost * (clean_snoop_loads + forwarded_loads * (1 - modified_share)) *
	fb_factor / clks
tma_l3_hit_latency = l3_hit_cost * MEM_LOAD_RETIRED.L3_HIT * fb_factor / clks

beyond_l3 = l3_miss_stalls / clks + l2_stall_time - tma_l2_bound
tma_dram_bound = beyond_l3
many_reads_cycles = OFFCORE_REQUESTS_OUTSTANDING.ALL_DATA_RD:c4
tma_mem_bandwidth = at_most(many_reads_cycles, clks) / clks
tma_mem_latency = at_most(OFFCORE_REQUESTS_OUTSTANDING.CYCLES_WITH_DATA_RD, clks) / clks -
	tma_mem_bandwidth

# Memory: stores

tma_store_bound = EXE_ACTIVITY.BOUND_ON_STORES / clks
l2_store_hits = L2_RQSTS.RFO_HIT
tma_store_latency = (1 - locked_share) * (l2_store_cycles * l2_store_hits + rfo_cycles) / clks
local_steals = OCR.DEMAND_RFO.L3_HIT.SNOOP_HITM
tma_false_sharing = snoop_hitm_ns * local_steals * frequency / clks
tma_split_stores = MEM_INST_RETIRED.SPLIT_STORES / core_clks
tma_streaming_stores = 9 * OCR.STREAMING_WR.ANY_RESPONSE / clks
tma_dtlb_store = (stlb_hit_cycles * DTLB_STORE_MISSES.STLB_HIT:c1 + DTLB_STORE_MISSES.WALK_ACTIVE) /
	core_clks
tma_store_stlb_hit = tma_dtlb_store - tma_store_stlb_miss
tma_store_stlb_miss = DTLB_STORE_MISSES.WALK_ACTIVE / core_clks
store_walks = DTLB_STORE_MISSES.WALK_COMPLETED_4K + DTLB_STORE_MISSES.WALK_COMPLETED_2M_4M +
	DTLB_STORE_MISSES.WALK_COMPLETED_1G
tma_store_stlb_miss_4k = tma_store_stlb_miss * (DTLB_STORE_MISSES.WALK_COMPLETED_4K / store_walks)
tma_store_stlb_miss_2m = tma_store_stlb_miss *
	(DTLB_STORE_MISSES.WALK_COMPLETED_2M_4M / store_walks)
tma_store_stlb_miss_1g = tma_store_stlb_miss * (DTLB_STORE_MISSES.WALK_COMPLETED_1G / store_walks)

# Core

tma_core_bound = at_least(tma_backend_bound - tma_memory_bound, 0)
divider_cycles = ARITH.DIVIDER_ACTIVE
tma_divider = divider_cycles / clks
tma_fp_divider = ARITH.FP_DIVIDER_ACTIVE / clks
tma_int_divider = tma_divider - tma_fp_divider
tma_serializing_operation = RESOURCE_STALLS.SCOREBOARD / clks
few_ports_cycles = EXE_ACTIVITY.1_PORTS_UTIL + tma_retiring * EXE_ACTIVITY.2_PORTS_UTIL
core_stalls = CYCLE_ACTIVITY.STALLS_TOTAL - load_stalls
tma_ports_utilization = few_ports_cycles / clks +
	if(divider_cycles < core_stalls, tma_ports_utilized_0, 0)
tma_ports_utilized_0 = EXE_ACTIVITY.EXE_BOUND_0_PORTS / clks
tma_mixing_vectors = UOPS_ISSUED.VECTOR_WIDTH_MISMATCH / UOPS_ISSUED.ANY
tma_ports_utilized_1 = EXE_ACTIVITY.1_PORTS_UTIL / clks
tma_ports_utilized_2 = EXE_ACTIVITY.2_PORTS_UTIL / clks
tma_ports_utilized_3m = UOPS_EXECUTED.CYCLES_GE_3 / clks
tma_alu_op_utilization = (tma_port_0 + tma_port_1 + tma_port_5 + tma_port_6) / 4
tma_port_0 = UOPS_DISPATCHED.PORT_0 / core_clks
tma_port_1 = UOPS_DISPATCHED.PORT_1 / core_clks
tma_port_6 = UOPS_DISPATCHED.PORT_6 / core_clks
tma_store_op_utilization = (UOPS_DISPATCHED.PORT_4_9 + UOPS_DISPATCHED.PORT_7_8) / (4 * core_clks)

# Retiring

retired_slots = tma_retiring * slots
tma_light_operations = at_least(tma_retiring - tma_heavy_operations, 0)
tma_fp_arith = tma_x87_use + tma_fp_scalar + tma_fp_vector
tma_x87_use = tma_retiring * (UOPS_EXECUTED.X87 / UOPS_EXECUTED.THREAD)
tma_fp_scalar = FP_ARITH_INST_RETIRED.SCALAR / retired_slots
tma_fp_vector = FP_ARITH_INST_RETIRED.VECTOR / retired_slots
fp_128b = FP_ARITH_INST_RETIRED.128B_PACKED_DOUBLE + FP_ARITH_INST_RETIRED.128B_PACKED_SINGLE
fp_256b = FP_ARITH_INST_RETIRED.256B_PACKED_DOUBLE + FP_ARITH_INST_RETIRED.256B_PACKED_SINGLE
fp_512b = FP_ARITH_INST_RETIRED.512B_PACKED_DOUBLE + FP_ARITH_INST_RETIRED.512B_PACKED_SINGLE
tma_fp_vector_128b = fp_128b / retired_slots
tma_fp_vector_256b = fp_256b / retired_slots
tma_fp_vector_512b = fp_512b / retired_slots
tma_memory_operations = tma_light_operations * (MEM_INST_RETIRED.ANY / INST_RETIRED.ANY)
tma_fused_instructions = tma_light_operations * (fused_pairs / retired_slots)
tma_non_fused_branches = tma_light_operations *
	((BR_INST_RETIRED.ALL_BRANCHES - fused_pairs) / retired_slots)
tma_other_light_ops = at_least(tma_light_operations - named_light_ops, 0)
tma_nop_instructions = tma_light_operations * (INST_RETIRED.NOP / retired_slots)
tma_few_uops_instructions = tma_heavy_operations - tma_microcode_sequencer
retired_per_issued = UOPS_RETIRED.SLOTS / UOPS_ISSUED.ANY
tma_microcode_sequencer = retired_per_issued * IDQ.MS_UOPS / slots
tma_assists = 34 * ASSISTS.ANY / slots
tma_fp_assists = 34 * ASSISTS.FP / slots
tma_cisc = at_least(tma_microcode_sequencer - tma_assists, 0)

# Events to sample, to find a node in the code

# The time lost to modified lines. This formula is ours; docs/internals/methods.md has its reasons.
stolen_lines = local_steals
without offcore stolen_lines = 0
local_transfers = max(forwarded_loads * modified_share,
	min(forwarded_loads, if_missing(stolen_lines, 0)))
remote_transfers = 0
remote_transfer_cost = 0
stolen_time = tma_false_sharing
without offcore stolen_time = 0
pause_time = tma_slow_pause
loaded_time = (hitm_cost * local_transfers + remote_transfer_cost * remote_transfers) / clks
transfer_time = max(loaded_time, stolen_time)
# Beside loads that miss, a memory bound of zero was not really counted.
memory_time = if_missing(if_undefined(tma_memory_bound, 0), 0)
stalled_time = if(memory_time < 0.001, tma_backend_bound, memory_time)
transferring_cpus = if_missing(loaded_time * clks / (tsc_hz * seconds), 0)
slow_loads = MEM_LOAD_RETIRED.L3_HIT + MEM_LOAD_RETIRED.L3_MISS + forwarded_loads + clean_snoop_loads +
	MEM_LOAD_L3_HIT_RETIRED.XSNP_MISS
transfer_share = (local_transfers + remote_transfers) /
	max(slow_loads, local_transfers + remote_transfers)
queued_time = if(transferring_cpus < 0.15, 0, if_missing(if_undefined(transfer_share, 0), 0) *
	(stalled_time - l2_hit_ns * frequency * MEM_LOAD_RETIRED.L1_MISS / clks))
contention_cost = min(min(max(transfer_time, queued_time), max(stalled_time, 0)) +
	min(pause_time, 20 * transfer_time), 1)

locate tma_frontend_bound FRONTEND_RETIRED.LATENCY_GE_4
locate tma_fetch_latency FRONTEND_RETIRED.LATENCY_GE_16 FRONTEND_RETIRED.LATENCY_GE_8
locate tma_icache_misses FRONTEND_RETIRED.L2_MISS FRONTEND_RETIRED.L1I_MISS
locate tma_itlb_misses FRONTEND_RETIRED.STLB_MISS FRONTEND_RETIRED.ITLB_MISS
locate tma_branch_resteers BR_MISP_RETIRED.ALL_BRANCHES
locate tma_mispredicts_resteers INT_MISC.CLEAR_RESTEER_CYCLES
locate tma_clears_resteers INT_MISC.CLEAR_RESTEER_CYCLES
locate tma_unknown_branches BACLEARS.ANY
locate tma_ms_switches IDQ.MS_SWITCHES
locate tma_dsb_switches FRONTEND_RETIRED.DSB_MISS
locate tma_fetch_bandwidth FRONTEND_RETIRED.LATENCY_GE_2_BUBBLES_GE_1
	FRONTEND_RETIRED.LATENCY_GE_1 FRONTEND_RETIRED.LATENCY_GE_2
locate tma_mite FRONTEND_RETIRED.ANY_DSB_MISS
locate tma_branch_mispredicts BR_MISP_RETIRED.ALL_BRANCHES
locate tma_machine_clears MACHINE_CLEARS.COUNT
locate tma_l1_bound MEM_LOAD_RETIRED.L1_HIT
locate tma_dtlb_load MEM_INST_RETIRED.STLB_MISS_LOADS
locate tma_l1_latency_dependency MEM_LOAD_RETIRED.L1_HIT
locate tma_lock_latency MEM_INST_RETIRED.LOCK_LOADS
locate tma_split_loads MEM_INST_RETIRED.SPLIT_LOADS
locate tma_l2_bound MEM_LOAD_RETIRED.L2_HIT
locate tma_l2_hit_latency MEM_LOAD_RETIRED.L2_HIT
locate tma_l3_bound MEM_LOAD_RETIRED.L3_HIT
locate tma_contested_accesses MEM_LOAD_L3_HIT_RETIRED.XSNP_HITM MEM_LOAD_L3_HIT_RETIRED.XSNP_MISS
locate tma_data_sharing MEM_LOAD_L3_HIT_RETIRED.XSNP_HIT
locate tma_l3_hit_latency MEM_LOAD_RETIRED.L3_HIT
locate tma_dram_bound MEM_LOAD_RETIRED.L3_MISS
locate tma_l3_miss_bound MEM_LOAD_RETIRED.L3_MISS
locate tma_store_bound MEM_INST_RETIRED.ALL_STORES
locate tma_false_sharing OCR.DEMAND_RFO.L3_HIT.SNOOP_HITM
locate tma_split_stores MEM_INST_RETIRED.SPLIT_STORES
locate tma_streaming_stores OCR.STREAMING_WR.ANY_RESPONSE
locate tma_dtlb_store MEM_INST_RETIRED.STLB_MISS_STORES
locate tma_divider ARITH.DIVIDER_ACTIVE
locate tma_serializing_operation RESOURCE_STALLS.SCOREBOARD
locate tma_port_0 UOPS_DISPATCHED.PORT_0
locate tma_port_1 UOPS_DISPATCHED.PORT_1
locate tma_port_6 UOPS_DISPATCHED.PORT_6
locate tma_light_operations INST_RETIRED.PREC_DIST
locate tma_nop_instructions INST_RETIRED.NOP
locate tma_microcode_sequencer IDQ.MS_UOPS
locate tma_assists ASSISTS.ANY

# And to find the cache lines that are fought over

locate local_hitm MEM_LOAD_L3_HIT_RETIRED.XSNP_HITM
locate stores MEM_INST_RETIRED.ALL_STORES
locate loads MEM_INST_RETIRED.ALL_LOADS
locate missed_loads MEM_LOAD_RETIRED.L2_MISS
locate timed_loads MEM_TRANS_RETIRED.LOAD_LATENCY_GT_32
locate store_stalls EXE_ACTIVITY.BOUND_ON_STORES
event MEM_LOAD_RETIRED.L2_MISS             0x10d1 counters=0-3 precise
event MEM_TRANS_RETIRED.LOAD_LATENCY_GT_32 0x01cd load_latency=32 precise
