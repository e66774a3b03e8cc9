# SPDX-License-Identifier: GPL-2.0
# What a server adds to its generation's core: other sockets' memory and caches.

tma_local_mem = (local_dram_ns - l3_hit_ns) * frequency * MEM_LOAD_L3_MISS_RETIRED.LOCAL_DRAM *
	fb_factor / clks
tma_remote_mem = (remote_dram_ns - l3_hit_ns) * frequency * MEM_LOAD_L3_MISS_RETIRED.REMOTE_DRAM *
	fb_factor / clks
tma_remote_cache = (remote_cache_ns - l3_hit_ns) * frequency *
	(MEM_LOAD_L3_MISS_RETIRED.REMOTE_HITM + MEM_LOAD_L3_MISS_RETIRED.REMOTE_FWD) * fb_factor / clks
remote_transfers = MEM_LOAD_L3_MISS_RETIRED.REMOTE_HITM
remote_transfer_cost = (remote_cache_ns - l2_hit_ns) * frequency
remote_steals = OCR.DEMAND_RFO.L3_MISS:ocr_msr_val=0x103b800002
tma_false_sharing = (remote_cache_ns * remote_steals + snoop_hitm_ns * local_steals) * frequency /
	clks
remote_cache_time = if_undefined(l3_miss_time *
	(tma_mem_latency / (tma_mem_bandwidth + tma_mem_latency)) *
	(tma_remote_cache / (tma_local_mem + tma_remote_mem + tma_remote_cache)), 0)

locate tma_local_mem MEM_LOAD_L3_MISS_RETIRED.LOCAL_DRAM
locate tma_remote_mem MEM_LOAD_L3_MISS_RETIRED.REMOTE_DRAM
locate tma_remote_cache MEM_LOAD_L3_MISS_RETIRED.REMOTE_HITM MEM_LOAD_L3_MISS_RETIRED.REMOTE_FWD
locate remote_hitm MEM_LOAD_L3_MISS_RETIRED.REMOTE_HITM
