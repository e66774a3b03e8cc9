# SPDX-License-Identifier: GPL-2.0
# Intel's efficient cores, from its E-core TMA (github.com/intel/perfmon): three levels,
# all shares of slots, each with an event of its own.

include intel.inc
include smallcore.events

event CPU_CLK_UNHALTED.CORE 0x003c cycles

alias cycles                  CPU_CLK_UNHALTED.CORE
alias cpu-cycles              CPU_CLK_UNHALTED.CORE
alias CPU_CLK_UNHALTED.CORE_P CPU_CLK_UNHALTED.CORE
alias CPU_CLK_UNHALTED.THREAD CPU_CLK_UNHALTED.CORE

no_smt

clks = CPU_CLK_UNHALTED.CORE
kernel_share = CPU_CLK_UNHALTED.CORE:SUP / clks

node 1 tma_frontend_bound              slots > 20
node 2   tma_fetch_latency             slots > 15 and parent
node 3     tma_icache_misses           slots > 5 and parent
node 3     tma_itlb_misses             slots > 5 and parent
node 3     tma_branch_detect           slots > 5 and parent
node 3     tma_branch_resteer          slots > 5 and parent
node 2   tma_fetch_bandwidth           slots > 10 and parent
node 3     tma_cisc                    slots > 5 and parent
node 3     tma_decode                  slots > 5 and parent
node 3     tma_predecode               slots > 5 and parent
node 3     tma_other_fb                slots > 5 and parent
node 1 tma_bad_speculation             slots > 15
node 2   tma_branch_mispredicts        slots > 5 and parent
node 2   tma_machine_clears            slots > 5 and parent
node 3     tma_nuke                    slots > 5 and parent
node 3     tma_fast_nuke               slots > 5 and parent
node 1 tma_backend_bound               slots > 10
node 2   tma_core_bound                slots > 10 and parent
node 3     tma_allocation_restriction  slots > 10 and parent
node 2   tma_resource_bound            slots > 20 and parent
node 3     tma_mem_scheduler           slots > 10 and parent
node 3     tma_non_mem_scheduler       slots > 10 and parent
node 3     tma_register                slots > 10 and parent
node 3     tma_reorder_buffer          slots > 10 and parent
node 3     tma_serialization           slots > 10 and parent
node 1 tma_retiring                    slots > 75

tma_fetch_latency = TOPDOWN_FE_BOUND.FRONTEND_LATENCY / slots
tma_icache_misses = TOPDOWN_FE_BOUND.ICACHE / slots
tma_branch_detect = TOPDOWN_FE_BOUND.BRANCH_DETECT / slots
tma_branch_resteer = TOPDOWN_FE_BOUND.BRANCH_RESTEER / slots
tma_fetch_bandwidth = TOPDOWN_FE_BOUND.FRONTEND_BANDWIDTH / slots
tma_cisc = TOPDOWN_FE_BOUND.CISC / slots
tma_decode = TOPDOWN_FE_BOUND.DECODE / slots
tma_predecode = TOPDOWN_FE_BOUND.PREDECODE / slots
tma_other_fb = TOPDOWN_FE_BOUND.OTHER / slots
tma_branch_mispredicts = TOPDOWN_BAD_SPECULATION.MISPREDICT / slots
tma_machine_clears = TOPDOWN_BAD_SPECULATION.MACHINE_CLEARS / slots
tma_nuke = TOPDOWN_BAD_SPECULATION.NUKE / slots
tma_fast_nuke = TOPDOWN_BAD_SPECULATION.FASTNUKE / slots
tma_core_bound = TOPDOWN_BE_BOUND.ALLOC_RESTRICTIONS / slots
tma_allocation_restriction = TOPDOWN_BE_BOUND.ALLOC_RESTRICTIONS / slots
tma_mem_scheduler = TOPDOWN_BE_BOUND.MEM_SCHEDULER / slots
tma_non_mem_scheduler = TOPDOWN_BE_BOUND.NON_MEM_SCHEDULER / slots
tma_register = TOPDOWN_BE_BOUND.REGISTER / slots
tma_reorder_buffer = TOPDOWN_BE_BOUND.REORDER_BUFFER / slots
tma_serialization = TOPDOWN_BE_BOUND.SERIALIZATION / slots
tma_resource_bound = tma_backend_bound - tma_core_bound

locate tma_branch_mispredicts BR_MISP_RETIRED.ALL_BRANCHES
