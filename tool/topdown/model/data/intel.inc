# SPDX-License-Identifier: GPL-2.0
# What Intel's big and small cores share.

include common.inc

vendor intel
pmu cpu
offcore_registers 2

event INST_RETIRED.ANY         0x00c0 instructions
event CPU_CLK_UNHALTED.REF_TSC 0x0300 ref_cycles counters=none

alias instructions       INST_RETIRED.ANY
alias INST_RETIRED.ANY_P INST_RETIRED.ANY
alias ref-cycles         CPU_CLK_UNHALTED.REF_TSC

retired_instructions = INST_RETIRED.ANY
code_walks = ITLB_MISSES.WALK_COMPLETED
data_walks = DTLB_LOAD_MISSES.WALK_COMPLETED + DTLB_STORE_MISSES.WALK_COMPLETED

frequency = clks / CPU_CLK_UNHALTED.REF_TSC * tsc_hz / 1e9
utilisation = CPU_CLK_UNHALTED.REF_TSC / (tsc_hz * seconds * nr_cpus)
memory_bytes_per_cycle = 64 * LONGEST_LAT_CACHE.MISS / clks
memory_traffic = 64 * LONGEST_LAT_CACHE.MISS / seconds / 1e9
