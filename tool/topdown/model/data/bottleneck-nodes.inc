# SPDX-License-Identifier: GPL-2.0
# The nodes of the bottlenecks view: Intel's thresholds, and what each means. A model has those that
# it gives a formula.

bottleneck tma_bottleneck_mispredictions              slots > 20
bottleneck tma_bottleneck_big_code                    slots > 20
bottleneck tma_bottleneck_instruction_fetch_bw        slots > 20
bottleneck tma_bottleneck_data_cache_memory_bandwidth slots > 20
bottleneck tma_bottleneck_data_cache_memory_latency   slots > 20
bottleneck tma_bottleneck_cache_memory_bandwidth      slots > 20
bottleneck tma_bottleneck_cache_memory_latency        slots > 20
bottleneck tma_bottleneck_memory_data_tlbs            slots > 20
bottleneck tma_bottleneck_memory_synchronization      slots > 10
bottleneck tma_bottleneck_compute_bound_est           slots > 20
bottleneck tma_bottleneck_irregular_overhead          slots > 10
bottleneck tma_bottleneck_other_bottlenecks           slots > 20
bottleneck tma_bottleneck_branching_overhead          slots > 5
bottleneck tma_bottleneck_useful_work                 slots > 20

# Skylake's tables, and older versions of perf, have the shorter names.
alias tma_bottleneck_cache_memory_bandwidth      tma_bottleneck_data_cache_memory_bandwidth
alias tma_bottleneck_data_cache_memory_bandwidth tma_bottleneck_cache_memory_bandwidth
alias tma_bottleneck_cache_memory_latency        tma_bottleneck_data_cache_memory_latency
alias tma_bottleneck_data_cache_memory_latency   tma_bottleneck_cache_memory_latency

about tma_bottleneck_mispredictions Mispredictions
means All that wrongly guessed branches cost: the work that is thrown away, and the wait until
	fetch has caught up on the right path.
try Find the branches with 'tmactl profile tma_branch_mispredicts'. Sort or group the data that
	they test, or compute both sides and select one.

about tma_bottleneck_big_code Big code
means Slots lost because the hot code outgrows the instruction cache, the instruction TLB or the
	table of known branches.
try Build with a profile, so that hot code lies together, and map the text on 2 MiB pages. Inline
	and unroll less, or handle requests of one kind in batches.

about tma_bottleneck_instruction_fetch_bw Fetch bandwidth
means Slots that the front end leaves empty though the code is at hand: it decodes too slowly,
	changes between its sources, or has its fetches cut short by taken branches.
try Keep hot loops small enough for the micro-operation cache, and align them. Lay the code out so
	that the common case takes no branch.

about tma_bottleneck_data_cache_memory_bandwidth Cache, memory bandwidth
means Slots lost because so many loads are in flight that a queue on the way to memory is full:
	the L1's fill buffers, the queue of L2 misses, or the memory channels.
try Move fewer bytes: pack the data, use all of each line, and finish with a block while it is
	cached. Prefetching will not help. 'tmactl report --per cgroup' shows who causes the traffic.

about tma_bottleneck_cache_memory_bandwidth Cache, memory bandwidth
means Slots lost because so many loads are in flight that a queue on the way to memory is full:
	the L1's fill buffers, the queue of L2 misses, or the memory channels.
see tma_bottleneck_data_cache_memory_bandwidth

about tma_bottleneck_data_cache_memory_latency Cache, memory latency
means Slots lost while loads and stores wait for a cache or for memory, with too few of them in
	flight to fill any queue. Chains of pointers are the usual cause. Locked and split accesses
	count here too.
try Replace linked structures by arrays, prefetch, or interleave several look-ups so that their
	misses overlap. Keep threads on the NUMA node that has their memory.

about tma_bottleneck_cache_memory_latency Cache, memory latency
means Slots lost while loads and stores wait for a cache or for memory, with too few of them in
	flight to fill any queue. Chains of pointers are the usual cause. Locked and split accesses
	count here too.
see tma_bottleneck_data_cache_memory_latency

about tma_bottleneck_memory_data_tlbs Data TLBs
means Slots lost while the addresses of loads and stores are translated: the hot data is spread over
	more pages than the TLBs hold.
try Put the heap on huge pages, and allocate what is used together from one arena.

about tma_bottleneck_memory_synchronization Synchronization
means Slots lost to cache lines that come from other cores, or have to be taken from them, whether
	the threads share the data or only its line.
try 'tmactl lines' names the lines and their writers. Give each thread its own copy or shard, and
	pad what different threads write to separate lines.

about tma_bottleneck_compute_bound_est Compute bound
means An estimate of the slots lost because the execution units are all busy, or a long operation
	such as a division holds one. Work that waits for its own results is not included.
try Do less arithmetic for each result: use wider vectors or narrower types, multiply in place of
	dividing, and move what does not change out of loops.

about tma_bottleneck_irregular_overhead Irregular overhead
means Slots spent on what interrupts the ordinary flow: microcode assists, machine clears, and
	instructions that make the pipeline drain, such as fences and pauses.
try Look for denormal numbers, page faults, frequent system calls, spin loops and code that is
	rewritten as it runs. '--level 4' tells them apart.

about tma_bottleneck_other_bottlenecks Other bottlenecks
means What the others leave of the slots. Most of it is work that waits for earlier results, and
	loads that an earlier store blocks. It is negative where the others overlap.
try Break long chains of dependent operations, as with several accumulators. The tree shows whether
	it is tma_ports_utilization or tma_store_fwd_blk.

about tma_bottleneck_branching_overhead Branching overhead
means Slots that retire branches, calls, returns and padding, which steer the program and compute
	nothing.
try Inline small hot functions, unroll short loops, and take tests that never change out of them.

about tma_bottleneck_useful_work Useful work
means Slots that retire the program's own operations, less branches and assists. Work that a better
	algorithm would not do counts as useful too.
try Run fewer instructions: 'tmactl profile' shows where they are, and vectors do more with each.
traits useful
