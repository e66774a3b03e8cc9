# SPDX-License-Identifier: GPL-2.0
# What the big cores share from Ice Lake on: level 1 from SLOTS and PERF_METRICS.

include bigcore.inc

counters 8

event TOPDOWN.SLOTS                0x0400 slots counters=none
event PERF_METRICS.RETIRING        0x8000 metric counters=none
event PERF_METRICS.BAD_SPECULATION 0x8100 metric counters=none
event PERF_METRICS.FRONTEND_BOUND  0x8200 metric counters=none
event PERF_METRICS.BACKEND_BOUND   0x8300 metric counters=none

alias slots            TOPDOWN.SLOTS
alias topdown-retiring PERF_METRICS.RETIRING
alias topdown-bad-spec PERF_METRICS.BAD_SPECULATION
alias topdown-fe-bound PERF_METRICS.FRONTEND_BOUND
alias topdown-be-bound PERF_METRICS.BACKEND_BOUND

ms_switch_cycles = 3
stlb_hit_cycles = 7
l1_lock_cycles = 16
l2_store_cycles = 10

slots = TOPDOWN.SLOTS
metrics_sum = PERF_METRICS.FRONTEND_BOUND + PERF_METRICS.BAD_SPECULATION + PERF_METRICS.RETIRING +
	PERF_METRICS.BACKEND_BOUND
# perf's default top-down events lack the correction terms.
dropped_share = if_missing(INT_MISC.UOP_DROPPING / slots, 0)

tma_frontend_bound = PERF_METRICS.FRONTEND_BOUND / metrics_sum - dropped_share
tma_bad_speculation = at_least(1 - (tma_frontend_bound + tma_backend_bound + tma_retiring), 0)
tma_retiring = PERF_METRICS.RETIRING / metrics_sum

# General counters give the same slots, at the price of taking turns.
event TOPDOWN.SLOTS_P             0x01a4
event IDQ_UOPS_NOT_DELIVERED.CORE 0x019c

without perf_metrics slots = TOPDOWN.SLOTS_P
without perf_metrics metrics_sum = slots
without perf_metrics PERF_METRICS.RETIRING = UOPS_RETIRED.SLOTS
without perf_metrics PERF_METRICS.FRONTEND_BOUND = IDQ_UOPS_NOT_DELIVERED.CORE
without perf_metrics PERF_METRICS.BACKEND_BOUND = TOPDOWN.BACKEND_BOUND_SLOTS

locate tma_backend_bound TOPDOWN.BACKEND_BOUND_SLOTS
locate tma_ports_utilized_1 EXE_ACTIVITY.1_PORTS_UTIL
locate tma_ports_utilized_2 EXE_ACTIVITY.2_PORTS_UTIL
locate tma_ports_utilized_3m UOPS_EXECUTED.CYCLES_GE_3
locate tma_store_op_utilization UOPS_DISPATCHED.PORT_7_8
locate tma_retiring UOPS_RETIRED.SLOTS
