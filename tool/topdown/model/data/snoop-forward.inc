# SPDX-License-Identifier: GPL-2.0
# From Tiger Lake on, one event counts the loads that another core answered with data.

forwarded_loads = MEM_LOAD_L3_HIT_RETIRED.XSNP_FWD
clean_snoop_loads = MEM_LOAD_L3_HIT_RETIRED.XSNP_NO_FWD

locate tma_contested_accesses MEM_LOAD_L3_HIT_RETIRED.XSNP_FWD MEM_LOAD_L3_HIT_RETIRED.XSNP_MISS
locate tma_data_sharing MEM_LOAD_L3_HIT_RETIRED.XSNP_NO_FWD
locate local_hitm MEM_LOAD_L3_HIT_RETIRED.XSNP_FWD
