# SPDX-License-Identifier: GPL-2.0
# What Redwood Cove changes in Golden Cove: a cost is the event's retire latency, EVENT:R.
# Those are sampled, not counted, so Intel's published means for Granite Rapids stand in.

include redwoodcove.events

latency FRONTEND_RETIRED.L1I_MISS        9.83
latency FRONTEND_RETIRED.L2_MISS         137.41
latency FRONTEND_RETIRED.ITLB_MISS       41.96
latency FRONTEND_RETIRED.STLB_MISS       206.85
latency MEM_INST_RETIRED.STLB_HIT_LOADS  1.57
latency MEM_INST_RETIRED.STLB_HIT_STORES 5.24
latency MEM_INST_RETIRED.LOCK_LOADS      63.76
latency MEM_INST_RETIRED.SPLIT_LOADS     3.97
latency MEM_INST_RETIRED.SPLIT_STORES    19.0
latency MEM_LOAD_RETIRED.L2_HIT          5.71
latency MEM_LOAD_RETIRED.L3_HIT          57.64
latency MEM_LOAD_L3_HIT_RETIRED.XSNP_FWD    353.04
latency MEM_LOAD_L3_HIT_RETIRED.XSNP_NO_FWD 289.9
latency MEM_LOAD_L3_HIT_RETIRED.XSNP_MISS   125.27

tma_code_l2_hit = at_least(FRONTEND_RETIRED.L1I_MISS * FRONTEND_RETIRED.L1I_MISS:R / clks -
	tma_code_l2_miss, 0)
tma_code_l2_miss = FRONTEND_RETIRED.L2_MISS * FRONTEND_RETIRED.L2_MISS:R / clks
tma_code_stlb_hit = at_least(FRONTEND_RETIRED.ITLB_MISS * FRONTEND_RETIRED.ITLB_MISS:R / clks -
	tma_code_stlb_miss, 0)
tma_code_stlb_miss = FRONTEND_RETIRED.STLB_MISS * FRONTEND_RETIRED.STLB_MISS:R / clks

tma_dtlb_load = MEM_INST_RETIRED.STLB_HIT_LOADS *
	min(MEM_INST_RETIRED.STLB_HIT_LOADS:R, stlb_hit_cycles) / clks + tma_load_stlb_miss
tma_load_stlb_hit = at_least(tma_dtlb_load - tma_load_stlb_miss, 0)
tma_lock_latency = MEM_INST_RETIRED.LOCK_LOADS * MEM_INST_RETIRED.LOCK_LOADS:R / clks
tma_split_loads = MEM_INST_RETIRED.SPLIT_LOADS *
	min(MEM_INST_RETIRED.SPLIT_LOADS:R, l1_miss_latency) / clks
tma_l2_hit_latency = MEM_LOAD_RETIRED.L2_HIT * min(MEM_LOAD_RETIRED.L2_HIT:R, l2_hit_cost) *
	fb_factor / clks
tma_contested_accesses = (
	forwarded_loads * min(MEM_LOAD_L3_HIT_RETIRED.XSNP_FWD:R, hitm_cost) * modified_share +
	MEM_LOAD_L3_HIT_RETIRED.XSNP_MISS * min(MEM_LOAD_L3_HIT_RETIRED.XSNP_MISS:R, snoop_cost)) *
	fb_factor / clks
tma_data_sharing = (clean_snoop_loads * min(MEM_LOAD_L3_HIT_RETIRED.XSNP_NO_FWD:R, snoop_cost) +
	forwarded_loads * min(MEM_LOAD_L3_HIT_RETIRED.XSNP_FWD:R, snoop_cost) * (1 - modified_share)) *
	fb_factor / clks
tma_l3_hit_latency = MEM_LOAD_RETIRED.L3_HIT * min(MEM_LOAD_RETIRED.L3_HIT:R, l3_hit_cost) *
	fb_factor / clks
tma_split_stores = MEM_INST_RETIRED.SPLIT_STORES * min(MEM_INST_RETIRED.SPLIT_STORES:R, 1) / clks
tma_dtlb_store = MEM_INST_RETIRED.STLB_HIT_STORES *
	min(MEM_INST_RETIRED.STLB_HIT_STORES:R, stlb_hit_cycles) / clks + tma_store_stlb_miss
tma_store_stlb_hit = at_least(tma_dtlb_store - tma_store_stlb_miss, 0)
tma_ports_utilized_0 = at_least(EXE_ACTIVITY.EXE_BOUND_0_PORTS - RESOURCE_STALLS.SCOREBOARD, 0) /
	clks

load_tlb_slots = memory_scale * l1_scale * tma_dtlb_load
