# SPDX-License-Identifier: GPL-2.0
# The formulas of Intel's bottlenecks view (github.com/intel/perfmon), as on Ice Lake. Each
# generation's file replaces the terms that differ.
#
# A node's slots are divided among its children in proportion to their values. Where those are all
# zero, none gets a part, and the slots stay with tma_bottleneck_other_bottlenecks.

# Front end and speculation

fetch_causes = tma_icache_misses + tma_itlb_misses + tma_branch_resteers + tma_ms_switches +
	tma_lcp + tma_dsb_switches
fetch_scale = if_undefined(tma_fetch_latency / fetch_causes, 0)
mispredict_resteers = if_undefined(tma_mispredicts_resteers, 0)
clear_resteers = resteer_time - mispredict_resteers
other_mispredict_share = if_undefined(tma_other_mispredicts / tma_branch_mispredicts, 0)
microcode_mispredict_share = 10 * tma_microcode_sequencer * other_mispredict_share
assist_share = if_undefined(tma_assists / (tma_few_uops_instructions + tma_microcode_sequencer), 0)
irregular_fetch_share = assist_share
irregular_resteer_share = microcode_mispredict_share
microcode_fetch = tma_ms
irregular_fetch = irregular_fetch_share * (microcode_fetch + fetch_scale *
	(tma_ms_switches + clear_resteers + irregular_resteer_share * mispredict_resteers))

tma_bottleneck_mispredictions = (1 - microcode_mispredict_share) *
	(tma_branch_mispredicts + fetch_scale * mispredict_resteers)
tma_bottleneck_big_code = fetch_scale * (tma_itlb_misses + tma_icache_misses + tma_unknown_branches)
tma_bottleneck_instruction_fetch_bw = tma_frontend_bound - tma_bottleneck_big_code -
	irregular_fetch - (1 - microcode_mispredict_share) * fetch_scale * mispredict_resteers

# Memory

memory_causes = tma_l1_bound + tma_l2_bound + tma_l3_bound + l3_miss_time + tma_store_bound
l3_miss_time = tma_dram_bound
memory_scale = if_undefined(tma_memory_bound / memory_causes, 0)

l1_latencies = tma_l1_latency_dependency + tma_lock_latency + tma_split_loads
l1_blocks = tma_store_fwd_blk + tma_4k_aliasing
l1_causes = tma_dtlb_load + l1_blocks + l1_latencies + tma_fb_full
l1_scale = if_undefined(tma_l1_bound / l1_causes, 0)
l3_scale = if_undefined(tma_l3_bound /
	(tma_contested_accesses + tma_data_sharing + tma_l3_hit_latency + tma_sq_full), 0)
offcore_time = l3_miss_time
offcore_scale = if_undefined(offcore_time / (tma_mem_bandwidth + tma_mem_latency), 0)
stealing_stores = tma_false_sharing
streaming_stores = tma_streaming_stores
without offcore stealing_stores = simplified(0)
without offcore streaming_stores = simplified(0)
special_stores = stealing_stores + tma_split_stores + streaming_stores + tma_dtlb_store
store_scale = if_undefined(tma_store_bound / (tma_store_latency + special_stores), 0)
load_tlb_slots = if_undefined(tma_memory_bound / max(tma_memory_bound, memory_causes) *
	tma_l1_bound * (tma_dtlb_load / max(tma_l1_bound, l1_causes)), 0)
remote_cache_time = 0

bandwidth_slots = memory_scale *
	(offcore_scale * tma_mem_bandwidth + l3_scale * tma_sq_full + l1_scale * tma_fb_full)
latency_slots = memory_scale * (offcore_scale * tma_mem_latency + l3_scale * tma_l3_hit_latency +
	tma_l2_bound + l1_scale * l1_latencies + store_scale * (tma_split_stores + tma_store_latency))
tma_bottleneck_data_cache_memory_bandwidth = bandwidth_slots
tma_bottleneck_data_cache_memory_latency = latency_slots
tma_bottleneck_memory_data_tlbs = load_tlb_slots + memory_scale * store_scale * tma_dtlb_store
tma_bottleneck_memory_synchronization = memory_scale * (remote_cache_time +
	l3_scale * (tma_contested_accesses + tma_data_sharing) +
	if_undefined(tma_store_bound * (stealing_stores / special_stores), 0))

# Core and retiring

long_operations = tma_divider
core_scale = if_undefined(tma_core_bound /
	(long_operations + tma_serializing_operation + tma_ports_utilization), 0)
busy_ports_share = if_undefined(tma_ports_utilized_3m /
	(tma_ports_utilized_0 + tma_ports_utilized_1 + tma_ports_utilized_2 + tma_ports_utilized_3m), 0)
empty_scheduler_share = tma_core_bound * RS_EVENTS.EMPTY_CYCLES / clks
assist_slots = assist_share * tma_heavy_operations

tma_bottleneck_compute_bound_est = core_scale *
	(long_operations + tma_ports_utilization * busy_ports_share)
tma_bottleneck_irregular_overhead = irregular_fetch + tma_machine_clears + assist_slots +
	microcode_mispredict_share * tma_branch_mispredicts +
	core_scale * (tma_serializing_operation + empty_scheduler_share * tma_ports_utilized_0)
tma_bottleneck_branching_overhead = (BR_INST_RETIRED.ALL_BRANCHES + 2 * BR_INST_RETIRED.NEAR_CALL +
	INST_RETIRED.NOP) / slots
tma_bottleneck_useful_work = tma_retiring - tma_bottleneck_branching_overhead - assist_slots

tma_bottleneck_other_bottlenecks = 1 - (tma_bottleneck_mispredictions + tma_bottleneck_big_code +
	tma_bottleneck_instruction_fetch_bw + bandwidth_slots + latency_slots +
	tma_bottleneck_memory_data_tlbs + tma_bottleneck_memory_synchronization +
	tma_bottleneck_compute_bound_est + tma_bottleneck_irregular_overhead +
	tma_bottleneck_branching_overhead + tma_bottleneck_useful_work)
