# SPDX-License-Identifier: GPL-2.0
# The shape of the top-down tree on Intel's big cores, with units and thresholds, from
# Intel's TMA 5 (github.com/intel/perfmon). A model has the nodes that it gives a formula.

node 1 tma_frontend_bound                  slots            > 15
node 2   tma_fetch_latency                 slots            > 10 and parent
node 3     tma_icache_misses               cycles           > 5 and parent
node 4       tma_code_l2_hit               cycles_estimate  > 5 and parent
node 4       tma_code_l2_miss              cycles_estimate  > 5 and parent
node 3     tma_itlb_misses                 cycles           > 5 and parent
node 4       tma_code_stlb_hit             cycles_estimate  > 5 and parent
node 4       tma_code_stlb_miss            cycles_estimate  > 5 and parent
node 5         tma_code_stlb_miss_4k       cycles_estimate  > 5 and parent
node 5         tma_code_stlb_miss_2m       cycles_estimate  > 5 and parent
node 3     tma_branch_resteers             cycles           > 5 and parent
node 4       tma_mispredicts_resteers      cycles           > 5 and parent
node 4       tma_clears_resteers           cycles           > 5 and parent
node 4       tma_unknown_branches          cycles           > 5 and parent
node 3     tma_ms_switches                 cycles_estimate  > 5 and parent
node 3     tma_lcp                         cycles           > 5 and parent
node 3     tma_dsb_switches                cycles           > 5 and parent
node 2   tma_fetch_bandwidth               slots            > 20
node 3     tma_mite                        slots_estimate   > 10 and parent
node 4       tma_decoder0_alone            slots_estimate   > 10 and parent
node 4       tma_mite_4wide                core_cycles      > 5 and parent
node 3     tma_dsb                         slots_estimate   > 15 and parent
node 3     tma_lsd                         slots_estimate   > 15 and parent
node 3     tma_ms                          slots_estimate   > 5 and parent

node 1 tma_bad_speculation                 slots            > 15
node 2   tma_branch_mispredicts            slots            > 10 and parent
node 3     tma_cond_nt_mispredicts         cycles_estimate  > 5 and parent
node 3     tma_cond_tk_mispredicts         cycles_estimate  > 5 and parent
node 3     tma_cond_tk_bwd_mispredicts     cycles_estimate  > 5 and parent
node 3     tma_cond_tk_fwd_mispredicts     cycles_estimate  > 5 and parent
node 3     tma_ind_call_mispredicts        cycles_estimate  > 5 and parent
node 3     tma_ind_jump_mispredicts        cycles_estimate  > 5 and parent
node 3     tma_ret_mispredicts             cycles_estimate  > 5 and parent
node 3     tma_other_mispredicts           slots            > 5 and parent
node 2   tma_machine_clears                slots            > 10 and parent
node 3     tma_other_nukes                 slots            > 5 and parent

node 1 tma_backend_bound                   slots            > 20
node 2   tma_memory_bound                  slots            > 20 and parent
node 3     tma_l1_bound                    stalls           > 10 and parent
node 4       tma_dtlb_load                 cycles_estimate  > 10 and parent
node 5         tma_load_stlb_hit           cycles_estimate  > 5 and parent
node 5         tma_load_stlb_miss          cycles_estimate  > 5 and parent
node 6           tma_load_stlb_miss_4k     cycles_estimate  > 5 and parent
node 6           tma_load_stlb_miss_2m     cycles_estimate  > 5 and parent
node 6           tma_load_stlb_miss_1g     cycles_estimate  > 5 and parent
node 4       tma_store_fwd_blk             cycles_estimate  > 10 and parent
node 4       tma_l1_latency_dependency     cycles_estimate  > 10 and parent
node 4       tma_l1_latency_capacity       cycles_estimate  > 10 and parent
node 4       tma_lock_latency              cycles           > 20 and parent contention
node 4       tma_split_loads               cycles_estimate  > 30
node 4       tma_store_early_blk           cycles_estimate  > 20
node 4       tma_4k_aliasing               cycles_estimate  > 20 and parent
node 4       tma_fb_full                   cycles_estimate  > 30
node 3     tma_l2_bound                    stalls           > 5 and parent
node 4       tma_l2_hit_latency            cycles_estimate  > 5 and parent
node 3     tma_l3_bound                    stalls           > 5 and parent
node 4       tma_contested_accesses        cycles_estimate  > 5 and parent contention
node 4       tma_data_sharing              cycles_estimate  > 5 and parent contention
node 4       tma_l3_hit_latency            cycles_estimate  > 10 and parent
node 4       tma_sq_full                   cycles           > 30 and parent
node 3     tma_dram_bound                  stalls           > 10 and parent
node 3     tma_l3_miss_bound               stalls           > 10 and parent
node 4       tma_mem_bandwidth             cycles           > 20 and parent
node 5         tma_mba_stalls              cycles           > 10 and parent
node 4       tma_mem_latency               cycles           > 10 and parent
node 5         tma_local_mem               cycles_estimate  > 10 and parent
node 5         tma_remote_mem              cycles_estimate  > 10 and parent
node 5         tma_remote_cache            cycles_estimate  > 5 and parent contention
node 3     tma_store_bound                 stalls           > 20 and parent
node 4       tma_store_latency             cycles_estimate  > 10 and parent
node 4       tma_false_sharing             cycles_estimate  > 5 and parent contention
node 4       tma_split_stores              core_cycles      > 20 and parent
node 4       tma_streaming_stores          cycles_estimate  > 20 and parent
node 4       tma_dtlb_store                cycles_estimate  > 5 and parent
node 5         tma_store_stlb_hit          cycles_estimate  > 5 and parent
node 5         tma_store_stlb_miss         cycles_estimate  > 5 and parent
node 6           tma_store_stlb_miss_4k    cycles_estimate  > 5 and parent
node 6           tma_store_stlb_miss_2m    cycles_estimate  > 5 and parent
node 6           tma_store_stlb_miss_1g    cycles_estimate  > 5 and parent
node 2   tma_core_bound                    slots            > 10 and parent
node 3     tma_divider                     cycles           > 20 and parent
node 4       tma_fp_divider                cycles           > 20 and parent
node 4       tma_int_divider               cycles           > 20 and parent
node 3     tma_serializing_operation       cycles           > 10 and parent
node 4       tma_slow_pause                cycles           > 5 and parent contention
node 4       tma_c01_wait                  cycles           > 5 and parent
node 4       tma_c02_wait                  cycles           > 5 and parent
node 4       tma_memory_fence              cycles           > 5 and parent
node 3     tma_amx_busy                    core_cycles      > 50 and parent
node 3     tma_ports_utilization           cycles           > 15 and parent
node 4       tma_ports_utilized_0          cycles           > 20 and parent
node 5         tma_mixing_vectors          cycles           > 5
node 4       tma_ports_utilized_1          cycles           > 20 and parent
node 4       tma_ports_utilized_2          cycles           > 15 and parent
node 4       tma_ports_utilized_3m         cycles           > 40 and parent
node 5         tma_alu_op_utilization      core_cycles      > 40
node 6           tma_port_0                core_cycles      > 60
node 6           tma_port_1                core_cycles      > 60
node 6           tma_port_5                core_cycles      > 60
node 6           tma_port_6                core_cycles      > 60
node 5         tma_load_op_utilization     core_cycles      > 60
node 6           tma_port_2                core_cycles      > 60
node 6           tma_port_3                core_cycles      > 60
node 5         tma_store_op_utilization    core_cycles      > 60
node 6           tma_port_4                core_cycles      > 60
node 6           tma_port_7                core_cycles      > 60

node 1 tma_retiring                        slots            > 70 or tma_heavy_operations
node 2   tma_light_operations              slots            > 60
node 3     tma_fp_arith                    uops             > 20 and parent
node 4       tma_x87_use                   uops             > 10 and parent
node 4       tma_fp_scalar                 uops             > 10 and parent
node 4       tma_fp_vector                 uops             > 10 and parent
node 5         tma_fp_vector_128b          uops             > 10 and parent
node 5         tma_fp_vector_256b          uops             > 10 and parent
node 5         tma_fp_vector_512b          uops             > 10 and parent
node 3     tma_int_operations              uops             > 10 and parent
node 4       tma_int_vector_128b           uops             > 10 and parent
node 4       tma_int_vector_256b           uops             > 10 and parent
node 3     tma_memory_operations           slots            > 10 and parent
node 3     tma_fused_instructions          slots            > 10 and parent
node 3     tma_non_fused_branches          slots            > 10 and parent
node 3     tma_branch_instructions         slots            > 10 and parent
node 3     tma_other_light_ops             slots            > 30 and parent
node 4       tma_nop_instructions          slots            > 10 and parent
node 4       tma_shuffles_256b             slots            > 10 and parent
node 2   tma_heavy_operations              slots            > 10
node 3     tma_few_uops_instructions       slots            > 5 and parent
node 3     tma_microcode_sequencer         slots            > 5 and parent
node 4       tma_assists                   slots_estimate   > 10 and parent
node 5         tma_page_faults             slots_estimate   > 5
node 5         tma_fp_assists              slots_estimate   > 10
node 5         tma_avx_assists             slots_estimate   > 10
node 4       tma_cisc                      slots            > 10 and parent
