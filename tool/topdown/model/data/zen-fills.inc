# SPDX-License-Identifier: GPL-2.0
# Contention on AMD's cores, from where their demand fills came from. These formulas are ours, and
# docs/internals/models.md has their reasons. A model includes this after the last node below
# tma_backend_bound, and says which events the five kinds of fills are.

note The contention nodes see only lines from another L3, and clean ones too. 'tmactl lines' sees
	the rest.

node 2 tma_near_cache cycles_estimate > 5 and parent contention
node 2 tma_far_cache  cycles_estimate > 5 and parent contention

l2_cycles = 14
ccx_cycles = 50
near_cycles = 450
far_cycles = 700
dram_cycles = 400

near_time = near_cycles * near_fills / clks
far_time = far_cycles * far_fills / clks
tma_near_cache = near_time
tma_far_cache = far_time

transfer_time = near_time + far_time
fill_time = transfer_time +
	(l2_cycles * l2_fills + ccx_cycles * ccx_fills + dram_cycles * dram_fills) / clks
transferring_cpus = if_missing(transfer_time * clks / (tsc_hz * seconds), 0)
queued_time = if(transferring_cpus < 0.15, 0, if_undefined(tma_memory_bound, 0))
contention_cost = transfer_time *
	(min(max(min(fill_time, tma_backend_bound), queued_time), 1) / fill_time)
