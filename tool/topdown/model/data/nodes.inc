# SPDX-License-Identifier: GPL-2.0
# What each node and info metric means, for every model. A phrase completes "The CPUs are ...".

about ipc Instructions per cycle
means Instructions completed in each cycle that the CPU was not halted. It compares two runs
	of the same work well, and two different programs badly: a spinning lock has a fine IPC.

about frequency Frequency
means The average clock while the CPU was not halted. A value under the nominal one points
	at power or thermal limits, or at wide vector instructions.

about cycle_rate Cycles per second
means Each CPU's cycles over the whole window, on a CPU that has no reference cycles. It is the
	frequency of a CPU that was never idle, and is lower by the share of time that it was.

about utilisation Utilisation
means The share of the time that the CPUs were not halted. The tree describes only that
	share.

about kernel_share Kernel share
means The share of unhalted cycles that ran kernel code: system calls, page faults and
	interrupts.
try Collect with --user or --kernel to see either side's tree alone.

about l3_hit_rate L3 hit rate
means Of the loads that reached the last-level cache, the share that it answered. Prefetches
	are left out, so a streaming load can show a high rate and still fill the memory channels.

about contention_cost Contention cost
means An estimate of the share of cycles lost to cache lines that other cores have modified:
	waiting for them, queueing behind other CPUs for them, and spinning meanwhile. Unlike the
	contention nodes it leaves out clean data, and does not shrink as more CPUs join in. It
	misses locks that seldom change hands, which only samples tell from polling. On AMD it
	covers the lines from other CCXs, clean ones too, and no spinning.
try From about 10%, 'tmactl why' is worth running. It names the lines and their writers.

about memory_traffic Memory traffic
means What the cores fetched from beyond the last-level cache, counted for each cgroup or process.
	Write-backs, streaming stores and prefetches that stop in an outer cache are left out, so the
	memory controllers see more. Lines from another socket's caches count on Intel and Arm.
try One that waits for memory and causes little traffic may be the victim of one that causes much.
	Move the two to different sockets, or limit the second's CPUs.

about itlb_mpki Instruction TLB misses
means Page walks for instruction fetches, per thousand instructions.

about dtlb_mpki Data TLB misses
means Page walks for loads and stores, per thousand instructions.

about flops_per_cycle FLOPs per cycle
means Floating-point operations in each of this thread's cycles. Every lane of a vector counts,
	and a fused multiply-add counts twice. The x87 and matrix units are left out.

about l2_bytes_per_cycle Bytes from L2
means The bytes brought into the L1 data cache in each cycle. Write-backs are left out.

about l3_bytes_per_cycle Bytes from L3
means The bytes brought into the L2 cache in each cycle. Write-backs are left out.

about memory_bytes_per_cycle Bytes from memory
means The bytes that this core asked for, in each cycle, from beyond the last-level cache. It leaves
	out write-backs, streaming stores and prefetches that stop in an outer cache, so the memory
	controllers see more. Lines from another socket's caches count as memory on Intel and Arm.

about tma_frontend_bound Front-end bound
phrase waiting for instructions to be fetched and decoded
means Slots left empty because the front end had no micro-operation ready, though the back
	end could have taken one. Large programs with flat profiles, such as databases, browsers and
	interpreters, land here.
try Make the hot code smaller and more contiguous: build with profile-guided and link-time
	optimisation, or reorder the binary with BOLT.

about tma_fetch_latency Fetch latency
phrase waiting for instructions to arrive
means Slots lost in cycles when the front end delivered nothing at all: after an instruction
	cache or TLB miss, or while it restarted at a new address.
deeper Level 3 tells cache misses from TLB misses and branch restarts.
try Profile-guided code layout helps, whatever holds the fetches up.

about tma_icache_misses I-cache misses
phrase waiting for code that is not in the instruction cache
means Cycles in which fetch stalled on a miss in the first-level instruction cache. The hot
	code is larger than that cache, or scattered thinly over its lines.
try Split hot code from cold with profile-guided optimisation, inline and unroll less, and
	batch work so that each stage's code runs many times in a row.

about tma_code_l2_hit Code from L2
phrase fetching code from the L2 cache
means The part of the instruction cache stalls that the L2 cache answered.
try Pack the hot functions together, and move error paths out of line.

about tma_code_l2_miss Code beyond L2
phrase fetching code from beyond the L2 cache
means Cycles with an instruction fetch outstanding past the L2 cache. Either the code is
	very large, or data keeps pushing it out.
try Shrink the code that runs for each request, keep a thread on one CPU, and give different
	services different cores.

about tma_itlb_misses ITLB misses
phrase waiting for code addresses to be translated
means Cycles in which fetch stalled on a miss in the instruction TLB: the hot code is spread
	over too many pages.
try Map the program's text, and any JIT code cache, on 2 MiB pages, and order functions by
	how hot they are.

about tma_code_stlb_hit Code, STLB hit
phrase translating code addresses in the second-level TLB
means The part of the instruction TLB stalls that the second-level TLB answered without a
	page walk.
try Order functions so that the hot ones share pages.

about tma_code_stlb_miss Code, page walks
phrase walking page tables for code addresses
means Cycles spent walking page tables for instruction fetches that missed every TLB.
try Map the code on 2 MiB pages, and switch between processes less often.

about tma_code_stlb_miss_4k Code walks, 4 KiB
phrase walking page tables for code on 4 KiB pages
means The share of the instruction page walks that ended at a 4 KiB page.
try Map the code on 2 MiB pages.

about tma_code_stlb_miss_2m Code walks, 2 MiB
phrase walking page tables for code on large pages
means The share of the instruction page walks that ended at a 2 or 4 MiB page.
try The pages are large already: look for frequent TLB flushes or context switches.

about tma_branch_resteers Branch resteers
traits branches
phrase restarting instruction fetch after branches
means Cycles in which the front end refilled after being sent to a new address, by a
	mispredict, a machine clear or a branch that it had not seen. It overlaps with the cache and
	TLB misses that the new address causes.
try Treat the mispredicts first if bad speculation is high too; otherwise there are more
	branches than the predictor can remember.

about tma_mispredicts_resteers After mispredicts
traits branches
phrase refilling the pipeline after mispredicted branches
means The part of the refill time that mispredicted branches caused. It adds to their cost
	in bad speculation.
see tma_branch_mispredicts

about tma_clears_resteers After machine clears
phrase refilling the pipeline after machine clears
means The part of the refill time that machine clears caused.
see tma_machine_clears

about tma_unknown_branches Unknown branches
phrase meeting branches that the predictor does not remember
means Cycles lost to branches that were noticed only when decoded, because they were new or
	had dropped out of the branch target buffer.
try Cut the number of distinct taken branches on hot paths: profile-guided layout turns many
	into fall-throughs.

about tma_ms_switches Microcode switches
phrase switching to and from microcode
means Estimated cycles lost each time that delivery changes over to the microcode sequencer,
	for a complex instruction or an assist.
try Look for short string instructions, divisions and other microcoded instructions in hot
	loops.

about tma_lcp Length-changing prefixes
phrase decoding instructions with length-changing prefixes
means Cycles in which the decoder stalled on a prefix that changes an instruction's length,
	typically for a 16-bit constant.
try Use 32-bit variables for arithmetic with constants, or tune the compiler for this CPU.

about tma_dsb_switches Uop cache switches
phrase switching from the micro-op cache to the decoders
means Cycles lost when delivery fell out of the cache of decoded micro-operations and back
	to the slower decoders.
try Make the hot loops small enough for that cache: unroll and inline less.

about tma_fetch_bandwidth Fetch bandwidth
phrase getting too few instructions in each cycle
means Slots lost in cycles when the front end delivered something, but less than the
	pipeline's width. It matters mostly in code whose IPC is high already.
try Lengthen the straight runs between taken branches, and keep hot loops within the
	micro-op cache.

about tma_mite Legacy decoders
phrase held back by the instruction decoders
means Estimated loss while the decoders, and not the micro-op cache, were the source and
	delivered less than they could.
try Shrink or align the hot code so that it stays in the micro-op cache. On Skylake cores,
	assemble with -mbranches-within-32B-boundaries.

about tma_decoder0_alone One decoder alone
phrase decoding complex instructions one at a time
means Estimated loss while only the first decoder worked. It alone can take instructions of
	several micro-operations.
try Avoid runs of such instructions, for instance read-modify-write forms, in code that
	misses the micro-op cache.

about tma_mite_4wide Decoders, four wide
phrase decoding four instructions a cycle instead of five
means Cycles in which the decoders delivered exactly four micro-operations, one short of the
	pipeline's width.
try Keep the hot code in the micro-op cache, which is wider.

about tma_dsb Uop cache
phrase held back by the micro-op cache
means Estimated loss while the cache of decoded micro-operations was the source but
	delivered less than its width, as it does at every taken branch.
try Align hot loops, unroll very short ones, and make the likely path fall through.

about tma_lsd Loop buffer
phrase held back by the loop buffer
means Estimated loss while a small loop replayed from the loop buffer at less than full
	width.
try Unroll the loop so that its length is nearer a multiple of the pipeline's width.

about tma_ms Microcode delivery
phrase held back by the microcode sequencer
means Estimated loss while micro-operations came from the microcode sequencer, which is
	narrower than the other sources.
see tma_microcode_sequencer

about tma_branch_detect Branch detection
phrase meeting branches that the predictor does not remember
means Slots lost to branches that were noticed only when decoded.
try Cut the number of distinct taken branches on hot paths, with profile-guided layout.

about tma_branch_resteer Late predictions
phrase waiting for the slower branch predictor
means Slots lost when a later, larger predictor overruled the first one and fetch had to
	turn round.
try Make the likely path fall through, and keep the hot branches few.

about tma_decode Decode stalls
phrase held back by the instruction decoders
means Slots lost to limits of the decoders, such as instructions with many prefixes.
try Tune the compiler for this CPU.

about tma_predecode Predecode misses
phrase finding out again where instructions begin
means Slots lost because the remembered instruction lengths were wrong or absent, as they
	are in code that was just fetched.
try Shrink the hot code so that it stays in the caches.

about tma_other_fb Other fetch limits
phrase held back by the front end in other ways
means Front-end slots that none of the other nodes accounts for.

about tma_bad_speculation Bad speculation
traits branches mispredicts
phrase doing work that is then thrown away
means Slots spent on micro-operations that never retired, and slots lost while the pipeline
	recovered afterwards.
deeper Level 2 tells mispredicted branches from machine clears.
try Mispredicted branches are by far the commoner cause: make them predictable, or remove them.

about tma_branch_mispredicts Branch mispredicts
traits branches mispredicts
phrase recovering from mispredicted branches
means Slots wasted on the wrong side of a branch, and on recovering from it. Branches that
	depend on unordered data are the usual cause.
try Find the branches, then sort or partition the data, or replace them by conditional
	moves, table look-ups or vector masks.

about tma_cond_nt_mispredicts Conditional, not taken
traits branches
phrase mispredicting conditional branches that fall through
means The estimated cost of conditional branches that were predicted taken and were not.
try Make the condition regular, or compute the result without a branch.

about tma_cond_tk_mispredicts Conditional, taken
traits branches
phrase mispredicting conditional branches that are taken
means The estimated cost of conditional branches that were taken against the prediction.
try Make the condition regular, or compute the result without a branch.

about tma_cond_tk_bwd_mispredicts Conditional, backward
traits branches
phrase mispredicting branches that jump backward
means The estimated cost of conditional branches that jumped back against the prediction: mostly
	loops that went on for longer than last time.
try Give short loops a steady number of rounds, or sort the work by its length.

about tma_cond_tk_fwd_mispredicts Conditional, forward
traits branches
phrase mispredicting branches that jump forward
means The estimated cost of conditional branches that skipped ahead against the prediction: tests
	whose outcome follows the data.
try Make the condition regular, or compute the result without a branch.

about tma_ind_call_mispredicts Indirect calls
traits branches
phrase mispredicting indirect calls
means The estimated cost of calls through pointers, virtual calls among them, whose target
	was guessed wrongly.
try Group objects by type, or test for the commonest target and call it directly.

about tma_ind_jump_mispredicts Indirect jumps
traits branches
phrase mispredicting indirect jumps
means The estimated cost of jumps through tables whose target was guessed wrongly, as in a
	switch or an interpreter's dispatch.
try Test for the commonest cases first, or give each handler its own dispatch jump.

about tma_ret_mispredicts Returns
traits branches
phrase mispredicting returns
means The estimated cost of returns to an unexpected address: after very deep calls, a
	switch of stacks, or a retpoline.
try Flatten deep recursion, switch coroutines less often, and check which speculation
	mitigations are on.

about tma_other_mispredicts Other mispredicts
traits branches
phrase mispredicting branches that never retire
means Mispredict slots that no retired branch explains: branches on a path that was itself
	wrong, or inside microcode.
try Treat the ordinary mispredicts, and any heavy use of microcode, first.

about tma_machine_clears Machine clears
traits symptom
phrase flushing the pipeline for reasons other than branches
means Slots lost when the core threw away all work in flight, most often because another
	core wrote to a line that it had loaded early. Self-modifying code and faults do it too.
try Look for contended cache lines with 'tmactl lines', and for data that shares a page with
	running code.

about tma_other_nukes Other clears
phrase flushing the pipeline for faults or changed code
means Machine clears that were not about memory ordering: self-modifying code, page faults,
	assists, or a load that wrongly passed a store.
try Keep writable data off code pages, let a JIT patch code less often, and touch memory
	before the hot phase.

about tma_nuke Full clears
phrase flushing the pipeline with the help of microcode
means Slots lost to the slow kind of machine clear, as after a fault or a write to running
	code.
try Look for page faults, self-modifying code and floating-point assists.

about tma_fast_nuke Fast clears
phrase flushing the pipeline over memory ordering
means Slots lost to the quick kind of machine clear, as when a load ran ahead of a store to
	the same place.
try Look for cache lines that several threads write.

about tma_backend_bound Back-end bound
traits slow_ops
phrase waiting for data or for execution units
means Slots left empty because the back end could take no more work: earlier instructions
	were still waiting for memory, or for each other.
deeper Level 2 tells waiting for memory from waiting for the core's own units.
try Look at the hottest instructions: loads point to the caches, and long chains of arithmetic
	to the core.

about tma_memory_bound Memory bound
traits symptom slow_loads memory_bus
phrase waiting for the caches or memory
means Back-end slots lost while loads were outstanding or the store buffer was full.
deeper Level 3 says which cache level.
try Touch less data, touch it in order, and finish with it while it is cached.

about tma_l1_bound L1 bound
phrase waiting for loads that do not miss the L1 cache
means Stalls with a load outstanding but no L1 miss. The load is held up by something else:
	address translation, a lock, an earlier store, or a chain of dependent loads.
deeper Level 4 tells these apart.
try Look at the hottest loads for TLB misses, atomics and stores that they depend on.

about tma_dtlb_load Load TLB misses
phrase waiting for load addresses to be translated
means Estimated cycles that loads lost to misses in the first-level data TLB: the data in
	use covers too many pages.
try Use huge pages for large heaps and tables, and keep data that is used together on the
	same page.

about tma_load_stlb_hit Loads, STLB hit
phrase translating load addresses in the second-level TLB
means The part of the load TLB cost that the second-level TLB answered without a page walk.
try Work on fewer pages at a time, or use huge pages.

about tma_load_stlb_miss Loads, page walks
phrase walking page tables for loads
means Cycles with a page walk running for a load. Walks cost several times more inside a
	virtual machine.
try Use huge pages, in the host as well as in a guest.

about tma_load_stlb_miss_4k Load walks, 4 KiB
phrase walking page tables for loads from 4 KiB pages
means The share of the load page walks that ended at a 4 KiB page.
try Turn on transparent huge pages for this memory, with madvise(MADV_HUGEPAGE), or use
	hugetlbfs.

about tma_load_stlb_miss_2m Load walks, 2 MiB
phrase walking page tables for loads from 2 MiB pages
means The share of the load page walks that ended at a 2 or 4 MiB page.
try Use 1 GiB pages, or partition the work so that each thread covers less memory.

about tma_load_stlb_miss_1g Load walks, 1 GiB
phrase walking page tables for loads from 1 GiB pages
means The share of the load page walks that ended at a 1 GiB page.
try There are no larger pages: partition the work so that each thread covers less memory.

about tma_store_fwd_blk Store forwarding
phrase waiting for stores that cannot be forwarded to loads
means Estimated cycles that loads waited for an overlapping store to reach the cache,
	because it did not hold all the bytes that they wanted.
try Read data back with the size and alignment with which it was written, or assemble it in
	a register.

about tma_l1_latency_dependency Dependent L1 loads
phrase following chains of loads through the L1 cache
means Estimated cycles spent on loads that hit L1 but needed the result of the one before,
	as in a walk along a list.
try Replace pointer chains by arrays and indices, or interleave several independent walks.

about tma_l1_latency_capacity Outer L1 hits
phrase waiting for the slower part of the L1 cache
means Estimated cycles of loads that missed the small, fast part of the L1 data cache and hit
	its larger part.
try Work on smaller blocks, so that the hottest data stays in the fast part.

about tma_store_early_blk Early store conflicts
phrase holding loads back for earlier stores
means Estimated cycles in which a load was held because an earlier store, still under way, might
	write the same place.
try Keep a value in a register instead of storing it and reading it straight back.

about tma_lock_latency Locked operations
traits inconclusive
phrase waiting for atomic operations
means Cycles spent on locked instructions: atomic updates, and the taking and releasing of
	locks. They cost tens of cycles even without contention.
try Do fewer of them: keep counters per thread or per CPU, batch work under one lock, and
	avoid reference counts on hot shared objects. 'tmactl lines' names the data.

about tma_split_loads Split loads
phrase loading values that straddle two cache lines
means Estimated cycles lost to loads that cross a 64-byte boundary.
try Align arrays to the vector width, and avoid packed structures on hot paths.

about tma_4k_aliasing 4K aliasing
phrase retrying loads that look like earlier stores
means Estimated cycles lost because a load's address matched an earlier store's in its low
	12 bits, and had to be tried again.
try Offset the buffers that a loop reads and writes, so that they are not a multiple of 4
	KiB apart.

about tma_fb_full Fill buffers full
traits memory_bus
phrase out of buffers for L1 misses
means Estimated cycles in which a new L1 miss had to wait because every fill buffer was in
	use. It is a sign of a bandwidth limit further out.
try Move less data. More software prefetching will make it worse.

about tma_l2_bound L2 bound
phrase waiting for the L2 cache
means Stalls on loads that missed L1 and hit L2.
try Work in blocks that fit L1, or pack the data more tightly.

about tma_l2_hit_latency L2 hit latency
phrase waiting for loads from the L2 cache
means The number of L2 hits times their usual latency. Loads that overlap make it an
	overestimate.
try Work in blocks that fit L1, or start the loads earlier.

about tma_l3_bound L3 bound
phrase waiting for the L3 cache or for other cores' caches
means Stalls on loads that missed L2 and were answered within the socket, by the L3 cache or
	by another core.
deeper Level 4 tells plain L3 hits from sharing between cores.
try For plain hits, work in blocks that fit L2.

about tma_contested_accesses Contested accesses
phrase waiting for cache lines that other cores changed
means Estimated cycles spent on loads of lines that another core on this socket had written:
	locks, shared counters, queues and false sharing. Lines from another socket show in
	tma_remote_cache instead.
try 'tmactl lines' names the lines, and says whether the sharing is true or false. Pad
	unrelated fields apart; split what is really shared per thread or per CPU.

about tma_data_sharing Data sharing
traits inconclusive
phrase reading cache lines that other cores also hold
means Estimated cycles spent on loads that had to ask another core for a line that it had
	not changed.
try Keep work on the same data on the same core, or give each thread its own copy of small
	hot tables.

about tma_l3_hit_latency L3 hit latency
phrase waiting for loads from the L3 cache
means The number of L3 hits times their usual latency. Loads that overlap make it an
	overestimate.
try Work in blocks that fit L2, shrink the records, or prefetch them.

about tma_sq_full L2 miss queue full
traits memory_bus
phrase out of queue entries for L2 misses
means Cycles in which the queue for requests that leave the core was full. SMT siblings
	share it.
try Move less data through L2, and drop prefetches that are not used.

about tma_dram_bound DRAM bound
traits memory_loads memory_bus
phrase waiting for main memory
means Stalls on loads that missed the L3 cache, and so went to memory or to another socket.
deeper Level 4 tells bandwidth from latency.
try A smaller working set and a denser layout help with both bandwidth and latency.

about tma_l3_miss_bound L3 miss bound
traits memory_loads memory_bus
phrase waiting for main memory
means Stalls on loads that missed the L3 cache, and so went to memory or to another socket.
deeper Level 4 tells bandwidth from latency.
try A smaller working set and a denser layout help with both bandwidth and latency.

about tma_mem_bandwidth Memory bandwidth
traits memory_bus many_misses
phrase limited by memory bandwidth
means Cycles in which this CPU had many reads outstanding beyond L2 at once. It cannot see
	other CPUs' traffic, so channels that others fill show as latency.
try Move fewer bytes: a struct of arrays, smaller types, fused passes. Spread memory over
	all the channels and nodes. Prefetching will not help.

about tma_mba_stalls Bandwidth throttling
phrase being throttled by a memory bandwidth limit
means Cycles in which Memory Bandwidth Allocation held this core back on purpose.
try Look at the MB lines of the schemata files under /sys/fs/resctrl.

about tma_mem_latency Memory latency
traits memory_bus
phrase waiting for single loads from main memory
means Cycles with a few reads outstanding beyond L2, too few to hide one another's latency.
	Pointer chasing and hash look-ups look like this.
try Get more misses going at once: prefetch, batch look-ups, or use flatter structures. Keep
	memory on the thread's own node.

about tma_local_mem Local memory
traits memory_bus
phrase waiting for this socket's memory
means Estimated cycles spent on loads from this socket's own memory.
try Placement is right already: cache more, or prefetch.

about tma_remote_mem Remote memory
traits memory_bus
phrase waiting for another socket's memory
means Estimated cycles spent on loads from memory attached to another socket.
try Bind threads and their memory to one node with numactl, and let the thread that uses
	data be the first to touch it.

about tma_remote_cache Remote cache
phrase waiting for cache lines from another socket
means Estimated cycles spent on loads answered by a cache in another socket: the dearest
	kind of sharing.
try Keep threads that share data on one socket, or split the data per node. 'tmactl lines'
	names the lines.

about tma_near_cache Other CCXs' caches
traits inconclusive
phrase waiting for cache lines from cores with another L3
means Estimated cycles spent on loads and stores whose line came from a cache in another CCX
	of this NUMA node: locks, shared counters, queues and false sharing, but also data that is
	only read. Lines that move between the cores of one CCX are not counted.
try 'tmactl lines' names the lines, and says whether the sharing is true or false. Keep
	threads that share data on the cores of one L3, which 'lscpu -e' lists.

about tma_far_cache Other nodes' caches
traits inconclusive
phrase waiting for cache lines from another NUMA node
means Estimated cycles spent on loads and stores whose line came from a cache in another
	NUMA node, whether or not it had been changed there.
try Keep threads that share data on one node, or split the data per node. 'tmactl lines'
	names the lines.

about tma_store_bound Store bound
phrase waiting for stores to drain
means Stalls with the store buffer full. Stores seldom hold a core up, unless many of them
	miss the cache or fight over lines.
deeper Level 4 tells misses from sharing and from TLB cost.
try Avoid clearing or copying buffers needlessly.

about tma_store_latency Store latency
traits memory_bus
phrase waiting for stores that miss the L1 cache
means Estimated cycles spent gaining ownership of lines for stores that missed L1. Much of
	it is often hidden.
try Write less, write in order, reuse warm buffers, or use streaming stores for large output
	that is not read soon.

about tma_false_sharing False sharing
phrase taking cache lines from other cores to write to them
means Estimated cycles spent on stores that took a changed line from another core. Despite
	the name it cannot tell false sharing from true: only the sampled byte offsets can.
try 'tmactl lines' says which it is. If false, align each thread's data to its own 64-byte
	line; if true, write to it less often.

about tma_split_stores Split stores
phrase storing values that straddle two cache lines
means Stores that cross a 64-byte boundary, against the core's cycles.
try Align the destination to the vector width.

about tma_streaming_stores Streaming stores
traits memory_bus
phrase waiting for streaming stores
means Estimated cycles spent on non-temporal stores, which pass the caches by and are
	limited by memory.
try Write whole lines in order, and use ordinary stores for data that is read again soon.

about tma_dtlb_store Store TLB misses
phrase waiting for store addresses to be translated
means Estimated cycles that stores lost to misses in the first-level data TLB.
try Use huge pages, and write to fewer places at a time.

about tma_store_stlb_hit Stores, STLB hit
phrase translating store addresses in the second-level TLB
means The part of the store TLB cost that the second-level TLB answered without a page walk.
try Write to fewer pages at a time, or use huge pages.

about tma_store_stlb_miss Stores, page walks
phrase walking page tables for stores
means Cycles with a page walk running for a store.
try Use huge pages, and reuse buffers instead of mapping new ones.

about tma_store_stlb_miss_4k Store walks, 4 KiB
phrase walking page tables for stores to 4 KiB pages
means The share of the store page walks that ended at a 4 KiB page.
try Turn on transparent huge pages for this memory, or use hugetlbfs.

about tma_store_stlb_miss_2m Store walks, 2 MiB
phrase walking page tables for stores to 2 MiB pages
means The share of the store page walks that ended at a 2 or 4 MiB page.
try Use 1 GiB pages, or gather scattered writes in buffers first.

about tma_store_stlb_miss_1g Store walks, 1 GiB
phrase walking page tables for stores to 1 GiB pages
means The share of the store page walks that ended at a 1 GiB page.
try Gather scattered writes in buffers first.

about tma_core_bound Core bound
traits pauses
phrase waiting for the core's own execution units
means Back-end slots lost to anything but memory: chains of dependent instructions, a busy
	divider or port, or instructions that make the core wait, such as the pause in a spin loop.
try Rule out spinning first. Then shorten dependency chains, vectorise, and replace
	divisions.
traits in_core

about tma_divider Divider
phrase waiting for divisions and square roots
means Cycles in which the divider was busy. It is slow, and takes few operations at a time.
try Multiply by a reciprocal, use shifts and masks for powers of two, or move the division
	out of the loop.

about tma_fp_divider Floating-point divider
phrase waiting for floating-point divisions and square roots
means The part of the divider's time that went on floating-point division and square roots.
try Multiply by a reciprocal, or use single precision or an approximation where it is good
	enough.

about tma_int_divider Integer divider
phrase waiting for integer divisions
means The part of the divider's time that went on integer division and remainders.
try Make table sizes powers of two, make divisors constant, or precompute a multiplier.

about tma_serializing_operation Serialising operations
traits spinning
phrase waiting on instructions that drain the pipeline
means Cycles in which nothing could issue behind an instruction that must run alone: pause,
	lfence, cpuid, or a write to a control register.
try Look for spin loops, very frequent clock reads, and speculation barriers.

about tma_slow_pause Pause loops
phrase spinning in pause loops
means Cycles spent in the pause instruction. Threads are busy-waiting, usually for a lock or
	for work.
try Find what they wait for: 'tmactl lines' names the lock. Hold it for less time, split it,
	or sleep instead of spinning.

about tma_c01_wait Light wait (C0.1)
phrase dozing in short timed waits
means Cycles in the quick-waking state that tpause and umwait enter.
try This is waiting, not work: find what the thread polls for.

about tma_c02_wait Deep wait (C0.2)
phrase dozing in timed waits
means Cycles in the deeper state that tpause and umwait enter, which leaves more of the core
	to the sibling.
try This is waiting, not work: find what the thread polls for.

about tma_memory_fence Load fences
phrase waiting at load fences
means Cycles spent at lfence instructions, at an assumed cost for each.
try Read the clock less often, and check for speculation barriers on hot paths.

about tma_amx_busy Matrix unit
phrase limited by the matrix unit
means The core's cycles in which the AMX unit was busy.
try For matrix work this is the goal. Only smaller data types or fewer operations go faster.

about tma_ports_utilization Port utilisation
phrase executing too few operations at a time
means Cycles in which few operations executed, and neither memory nor the divider was to
	blame. The instructions depend on each other, or all want the same port.
try Break dependency chains with several accumulators, interleave independent work, and
	vectorise.

about tma_ports_utilized_0 No port busy
phrase executing nothing while waiting on slow operations
means Cycles in which no operation started, for a reason within the core.
try Look for long-latency instructions on the critical path.

about tma_mixing_vectors Mixed SSE and AVX
phrase paying for mixing SSE and AVX code
means The cost of running old SSE instructions while the upper halves of the vector
	registers are in use.
try Build everything for the same vector extension, and end hand-written AVX code with
	vzeroupper.

about tma_ports_utilized_1 One port busy
phrase executing one operation at a time
means Cycles in which exactly one operation started: the mark of a single dependency chain.
try Use several accumulators, or work on several items at once.

about tma_ports_utilized_2 Two ports busy
phrase executing two operations at a time
means Cycles in which exactly two operations started.
try Unroll and vectorise, to give the core more independent work.

about tma_ports_utilized_3m Three or more ports
phrase keeping many execution ports busy
means Cycles in which three or more operations started. The core is well used, though one
	kind of port may be the limit.
try See whether one port stands out below; otherwise do fewer operations.

about tma_alu_op_utilization Arithmetic ports
phrase limited by the arithmetic ports
means How much of the arithmetic ports' joint capacity was used.
try Vectorise, or take repeated computation out of the loop.

about tma_port_0 Port 0
phrase limited by execution port 0
means The core's cycles in which port 0 took an operation: arithmetic, vector work,
	divisions and some branches.
try Choose instructions that other ports can run too.

about tma_port_1 Port 1
phrase limited by execution port 1
means The core's cycles in which port 1 took an operation: arithmetic, and all integer
	multiplications and bit counts.
try Use fewer multiplications and bit counts, or vectorise them.

about tma_port_5 Port 5
phrase limited by execution port 5
means The core's cycles in which port 5 took an operation: arithmetic, and most vector
	shuffles.
try Lay the data out so that it needs fewer shuffles.

about tma_port_6 Port 6
phrase limited by execution port 6
means The core's cycles in which port 6 took an operation: simple arithmetic, shifts and
	taken branches.
try Unroll, to take fewer branches.

about tma_load_op_utilization Load ports
phrase limited by the load ports
means How much of the load ports' joint capacity was used.
try Load wider vectors, and keep values in registers: restrict lets the compiler do so.

about tma_port_2 Port 2
phrase limited by execution port 2
means The core's cycles in which port 2 took a load or a store's address.
see tma_load_op_utilization

about tma_port_3 Port 3
phrase limited by execution port 3
means The core's cycles in which port 3 took a load or a store's address.
see tma_load_op_utilization

about tma_store_op_utilization Store ports
phrase limited by the store ports
means How much of the store ports' joint capacity was used.
try Store wider vectors, and accumulate in registers instead of in memory.

about tma_port_4 Port 4
phrase limited by execution port 4
means The core's cycles in which port 4 took a store's data.
see tma_store_op_utilization

about tma_port_7 Port 7
phrase limited by execution port 7
means The core's cycles in which port 7 took a store's simple address.
see tma_store_op_utilization

about tma_allocation_restriction Allocation limits
phrase held back by limits on what can issue together
means Slots lost because some combinations of micro-operations cannot enter the back end in
	the same cycle.
try Tune the compiler for this CPU.

about tma_resource_bound Resource bound
phrase waiting for room in the back end
means Slots lost because a queue or buffer of the back end was full. Long cache misses fill
	them, and so do long dependency chains.
deeper Level 3 says which one filled.
try Look at the hottest instructions for cache misses and long chains of arithmetic.

about tma_mem_scheduler Memory queues
phrase waiting for room for loads and stores
means Slots lost because the load buffer, the store buffer or their scheduler was full.
try Cut cache misses and bursts of stores.

about tma_non_mem_scheduler Arithmetic queues
phrase waiting for room for arithmetic
means Slots lost because an integer or floating-point scheduler was full of operations that
	wait for their inputs.
try Shorten dependency chains, and look for cache misses that feed them.

about tma_register Register file
phrase out of physical registers
means Slots lost because every physical register held a result still in flight.
try Look for the slow operation, often a cache miss, behind which the rest queue up.

about tma_reorder_buffer Reorder buffer
phrase waiting for the oldest instruction to finish
means Slots lost because the reorder buffer was full, nearly always behind a load that
	missed the caches.
try Improve locality, or prefetch.

about tma_serialization Serialising operations
phrase waiting on instructions that drain the pipeline
means Slots lost behind instructions that must run alone, such as pause and fences.
try Look for spin loops and very frequent clock reads.

about tma_smt_contention Given to the sibling
phrase yielding the core to its other thread
means Slots that went to the core's other hardware thread. They are not lost to the core, so
	this node is never the bottleneck.
try If one thread's speed matters more than throughput, leave its sibling idle.

about tma_retiring Retiring
traits retiring
phrase busy completing instructions
means Slots filled by micro-operations that completed. A high share means that the pipeline
	is working, not that the work is needed: scalar code and polling retire well too.
try Only doing less will help: a better algorithm, vector instructions, or fewer copies.

about tma_light_operations Light operations
# Heavy operations retire too, but have remedies short of another algorithm.
traits unstalled
phrase busy completing simple instructions
means Slots that retired instructions of a single micro-operation, or fused pairs. This is
	where efficient code ends up.
try Run fewer instructions: profile by cycles, and vectorise the hottest loops.

about tma_fp_arith Floating point
phrase busy with floating-point arithmetic
means The share of retired micro-operations that were floating-point arithmetic. A fused
	multiply-add counts twice.
try See below whether it is scalar or vector, and how wide.

about tma_x87_use x87
phrase busy with x87 floating point
means The share of micro-operations that used the old x87 unit, which cannot be vectorised.
try Avoid long double, and build 32-bit code with -mfpmath=sse.

about tma_fp_scalar Scalar floating point
phrase doing floating-point arithmetic one value at a time
means The share of retired micro-operations that were scalar floating-point arithmetic.
try Ask the compiler why the loop was not vectorised (-fopt-info-vec-missed); aliasing and
	the order of sums are the usual reasons.

about tma_fp_vector Vector floating point
phrase busy with vector floating-point arithmetic
means The share of retired micro-operations that were vector floating-point arithmetic, of
	any width.
try Check below that the widest vectors are in use.

about tma_fp_vector_128b 128-bit floating point
phrase busy with 128-bit floating-point vectors
means The share of retired micro-operations that were floating-point arithmetic on 128-bit
	vectors.
try Build for this CPU (-march=native) to get wider vectors.

about tma_fp_vector_256b 256-bit floating point
phrase busy with 256-bit floating-point vectors
means The share of retired micro-operations that were floating-point arithmetic on 256-bit
	vectors.
try Where the CPU has AVX-512, try -mprefer-vector-width=512, and measure.

about tma_fp_vector_512b 512-bit floating point
phrase busy with 512-bit floating-point vectors
means The share of retired micro-operations that were floating-point arithmetic on 512-bit
	vectors.
try These are the widest: only lower precision or less arithmetic goes faster.

about tma_int_operations Integer vectors
phrase busy with integer vector arithmetic
means The share of retired micro-operations that were integer vector additions,
	multiplications and dot products.
try Check below that wide vectors are in use.

about tma_int_vector_128b 128-bit integer vectors
phrase busy with 128-bit integer vectors
means The share of retired micro-operations that were integer arithmetic on 128-bit vectors.
try Build for this CPU (-march=native) to get wider vectors.

about tma_int_vector_256b 256-bit integer vectors
phrase busy with 256-bit integer vectors
means The share of retired micro-operations that were integer arithmetic on 256-bit vectors.
try Use narrower elements, or AVX-512 where the CPU has it.

about tma_memory_operations Loads and stores
phrase busy with loads and stores
means Slots that retired loads and stores.
try Look for needless copies, register spills, and values reloaded for fear of aliasing.

about tma_fused_instructions Fused pairs
phrase busy with compare-and-branch pairs
means Slots that retired two instructions as one, mostly a comparison and its branch.
try Unroll or vectorise short loops, so that less goes on loop control.

about tma_non_fused_branches Other branches
phrase busy with calls, returns and jumps
means Slots that retired branches not fused with a comparison: calls, returns and plain
	jumps among them.
try Inline small hot functions; link-time optimisation does so across files.

about tma_branch_instructions Branches
phrase busy with branches
means Slots that retired branches, calls and returns.
try Inline small hot functions, and unroll short loops.

about tma_other_light_ops Other light operations
phrase busy with plain integer work
means The light operations that no other node covers: mostly scalar integer arithmetic and
	moves.
try Profile by cycles, and simplify or vectorise the hottest loops.

about tma_nop_instructions No-ops
phrase busy with no-op instructions
means Slots that retired no-ops, from alignment padding or from tracing hooks that are
	switched off.
try Align less inside hot loops.

about tma_shuffles_256b Vector shuffles
phrase busy rearranging vectors
means Slots that retired shuffles across the lanes of 256-bit vectors.
try Store the data in the order in which the vectors need it.

about tma_heavy_operations Heavy operations
phrase busy with instructions of many micro-operations
means Slots that retired instructions of two or more micro-operations, microcode included.
	They count as retiring, but are often avoidable.
try Look for string instructions on short buffers, gathers, and assists.

about tma_few_uops_instructions Multi-uop instructions
phrase busy with instructions of a few micro-operations
means Slots that retired instructions which decode into several micro-operations without
	microcode.
try Tune the compiler for this CPU, and check hand-written assembly for such forms.

about tma_microcode_sequencer Microcode
phrase running microcode
means Slots that retired micro-operations from the microcode sequencer: complex
	instructions, and assists.
deeper Level 4 tells the two apart.
try Assists can nearly always be removed.

about tma_assists Assists
phrase running microcode assists for rare cases
means Estimated slots spent in microcode that steps in when the hardware cannot finish an
	instruction, as for denormal numbers or a page fault.
try See below which kind. Each costs tens to hundreds of cycles.

about tma_page_faults Page faults
phrase taking page faults
means Estimated slots spent in the microcode that raises page faults. The kernel's handling
	costs far more, and is not included.
try Reuse memory instead of freeing and mapping it again; prefault it, or use huge pages.

about tma_fp_assists Floating-point assists
phrase handling denormal numbers in microcode
means Estimated slots spent on floating-point assists, nearly always for denormal numbers.
try Turn on flush-to-zero and denormals-are-zero, or keep values from decaying towards zero.

about tma_avx_assists SSE and AVX transitions
phrase switching between SSE and AVX state
means Estimated slots spent saving and restoring vector state when old SSE code follows AVX
	code.
try Build everything for the same vector extension, and end hand-written AVX code with
	vzeroupper.

about tma_cisc Complex instructions
phrase running complex microcoded instructions
means Slots that went to instructions which are microcoded by design, such as rep movs and
	system calls.
try For long copies this is fine. Otherwise copy less, or make fewer system calls.
