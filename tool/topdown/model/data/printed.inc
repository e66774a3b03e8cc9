# SPDX-License-Identifier: GPL-2.0
# For values that another tool printed, on a CPU that is not known. printed.c includes a tree before
# this, and takes the formulas from its nodes.

title Unknown CPU
source no top-down formulas
vendor intel
pmu cpu
kernel 5.0
width 4
counters 8

event cycles       0x003c cycles
event instructions 0x00c0 instructions

alias cpu-cycles              cycles
alias CPU_CYCLES              cycles
alias CPU_CLK_UNHALTED.THREAD cycles
alias ls_not_halted_cyc       cycles
alias INST_RETIRED            instructions
alias INST_RETIRED.ANY        instructions
alias ex_ret_instr            instructions

clks = cycles
retired_instructions = instructions

node 1 tma_smt_contention slots

# The names of older versions of perf, of toplev and of PerfSpect.
alias tma_branch_mispredict   tma_branch_mispredicts
alias insn_per_cycle          ipc
alias info_thread_ipc         ipc
alias cpu_operating_frequency frequency
alias cpu_utilization         utilisation
alias tma_mem_bound           tma_dram_bound
alias tma_stores_bound        tma_store_bound
