# SPDX-License-Identifier: GPL-2.0
# What every model shares: the info metrics, and perf's names for nodes and events.

include nodes.inc
include bottleneck-nodes.inc

info ipc            per_cycle
info frequency      ghz
info utilisation    percent
info kernel_share   percent
info l3_hit_rate    percent
info itlb_mpki      per_kilo_instruction
info dtlb_mpki      per_kilo_instruction
info cycle_rate     ghz
info contention_cost percent
info memory_traffic gb_per_second

extra flops_per_cycle        per_cycle
extra l2_bytes_per_cycle     per_cycle
extra l3_bytes_per_cycle     per_cycle
extra memory_bytes_per_cycle per_cycle

ipc = retired_instructions / clks
itlb_mpki = 1000 * code_walks / retired_instructions
dtlb_mpki = 1000 * data_walks / retired_instructions

alias utilization                     utilisation
alias tma_dram_bound                  tma_l3_miss_bound
alias tma_l3_miss_bound               tma_dram_bound
alias tma_local_dram                  tma_local_mem
alias tma_remote_dram                 tma_remote_mem
alias tma_l1_hit_latency              tma_l1_latency_dependency
alias tma_shuffles                    tma_shuffles_256b
alias tma_frontend_latency            tma_fetch_latency
alias tma_frontend_bandwidth          tma_fetch_bandwidth
alias tma_ifetch_latency              tma_fetch_latency
alias tma_ifetch_bandwidth            tma_fetch_bandwidth
alias tma_alloc_restriction           tma_allocation_restriction
alias tma_frontend_bound_latency      tma_fetch_latency
alias tma_frontend_bound_bandwidth    tma_fetch_bandwidth
alias tma_bad_speculation_mispredicts tma_branch_mispredicts
alias tma_bad_speculation_pipeline_restarts tma_machine_clears
alias tma_backend_bound_memory        tma_memory_bound
alias tma_backend_bound_cpu           tma_core_bound
alias tma_retiring_fastpath           tma_light_operations
alias tma_retiring_microcode          tma_heavy_operations
alias tma_frontend_bound_by_latency   tma_fetch_latency
alias tma_frontend_bound_by_bandwidth tma_fetch_bandwidth
alias tma_bad_speculation_from_mispredicts tma_branch_mispredicts
alias tma_bad_speculation_from_pipeline_restarts tma_machine_clears
alias tma_backend_bound_by_memory     tma_memory_bound
alias tma_backend_bound_by_cpu        tma_core_bound
alias tma_retiring_from_fastpath      tma_light_operations
alias tma_retiring_from_microcode     tma_heavy_operations
