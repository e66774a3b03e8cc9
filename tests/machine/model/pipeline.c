// SPDX-License-Identifier: GPL-2.0
/* Follows ordinary code block by block and access by access, and tallies what it would cost. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "ibs.h"

#define HISTORY_BITS 10
#define CODE_CACHE_LINES 512
#define SETTLE_CYCLES 2048 /* modelled ones, on average, while a counter samples */
#define SETTLE_MISSES 16   /* more, in a long queue */
#define FILL_CYCLES 4	   /* of work after a miss, whose loads began before the line came */
#define FOLLOWED_LOADS 4   /* the load-latency facility follows one in this many */
#define NOT_FORWARDED 8	   /* one load in this many finds that its store has left the queue */
#define TRACING_LINGERS (400000ULL * CYCLES_PER_US)
#define LONG_AGO 1e7

#define SOURCE_TLB_MISS BIT(4)
#define SOURCE_LOCKED BIT(5)

void pipelines_create(void)
{
	costs_choose();
	caches_create();
	contests_create();
	for (struct cpu *cpu = machine.cpus; cpu < machine.cpus + machine.nr_cpus; cpu++) {
		cpu->pipeline = calloc(1, sizeof(*cpu->pipeline));
		cpu->pipeline->random = cpu->index;
		cpu->pipeline->due = INFINITY;
		cpu->ibs = machine.ibs ? ibs_create() : NULL;
	}
}

static void add(struct pipeline *pipeline, enum tally tally, unsigned int count)
{
	pipeline->tallies[tally] += count;
	pipeline->clock += count * costs[tally];
}

/* Only the two latency events have a data source. Precise stores say whether they hit L1. */
static u64 data_source(const struct counter *counter, const struct occurrence *what)
{
	static const u8 codes[SOURCES] = {
		[FROM_FILL_BUFFER] = 0x2,
		[FROM_L1] = 0x1,
		[FROM_L2] = 0x3,
		[FROM_L3] = 0x4,
		[FROM_SNOOP_MISS] = 0x5,
		[FROM_SNOOP_HIT] = 0x6,
		[FROM_CORE_CLEAN] = 0x6,
		[FROM_CORE_MODIFIED] = 0x7,
		[FROM_PREFETCH] = 0x2,
		[FROM_LOCAL_MEMORY] = 0xa,
		[FROM_REMOTE_MEMORY] = 0xb,
		[FROM_REMOTE_CLEAN] = 0xc,
		[FROM_REMOTE_MODIFIED] = 0xd,
	};

	if ((u8)counter->event.config == (u8)EVENT_LOAD_LATENCY)
		return codes[what->source % SOURCES] | (what->walk ? SOURCE_TLB_MISS : 0) |
		       (what->locked ? SOURCE_LOCKED : 0);
	return what->source == FROM_L1;
}

static void take_sample(struct cpu *cpu, enum tally tally, const struct occurrence *what)
{
	for_each_running(counter, cpu) {
		struct sample sample = { .ip = what->ip, .address = what->address };

		if (!counter->armed || !(counter->recipe.tallies & TALLY_BIT(tally)) ||
		    !pebs_waits_for_instruction(cpu, counter) || !counter_sees(counter, cpu) ||
		    counter->skip--)
			continue;
		sample.source = data_source(counter, what);
		sample.latency = tally == TALLY_SLOW_LOAD ? what->latency : 0;
		cpu_enter_unchanged(cpu);
		pebs_record(cpu, counter, &sample);
		counter->skip = pipeline_random(cpu->pipeline) % 8;
		cpu_leave(cpu);
	}
}

static void sample_cycle(struct cpu *cpu, u64 ip)
{
	cpu_enter_unchanged(cpu);
	for_each_running(counter, cpu)
		if (counter->armed && pebs_waits_for_cycle(cpu, counter) &&
		    counter_sees(counter, cpu))
			pebs_record(cpu, counter, &(struct sample){ .ip = ip });
	cpu_leave(cpu);
}

/* The instruction at @ip takes the time, and with it any sample of cycles that falls due. */
static inline void spend(struct cpu *cpu, enum tally tally, unsigned int count, u64 ip)
{
	add(cpu->pipeline, tally, count);
	if (cpu->pipeline->clock > cpu->pipeline->due)
		sample_cycle(cpu, ip);
}

static inline void occur(struct cpu *cpu, enum tally tally, const struct occurrence *what)
{
	spend(cpu, tally, 1, what->ip);
	if (cpu->pipeline->armed && cpu->pipeline->armed & TALLY_BIT(tally))
		take_sample(cpu, tally, what);
}

static inline void occur_at(struct cpu *cpu, enum tally tally, u64 ip)
{
	occur(cpu, tally, &(struct occurrence){ .ip = ip });
}

/* Two-bit counters, by address and by the history of the last few. */
static bool predict_direction(struct pipeline *pipeline, u64 from, bool taken)
{
	u32 history = pipeline->history & MASK(HISTORY_BITS);
	u8 *state = &pipeline->predictor[(from ^ from >> 14 ^ history << 4) % PREDICTOR_SIZE];
	bool right = (*state >= 2) == taken;

	*state = taken ? MIN(*state + 1, 3) : MAX(*state - 1, 0);
	pipeline->history = pipeline->history << 1 | taken;
	return right;
}

static bool predict_target(struct pipeline *pipeline, u64 from, u64 to)
{
	u64 *target =
		&pipeline->targets[(from ^ from >> 10 ^ pipeline->history % 16) % TARGETS_SIZE];
	bool right = *target == to;

	*target = to;
	return right;
}

/* Where a block's last instruction led only shows when the next block begins. */
static void resolve_branch(struct cpu *cpu, u64 to)
{
	struct pipeline *pipeline = cpu->pipeline;
	enum branch kind = pipeline->block.branch;
	u64 from = pipeline->ip + pipeline->block.last;
	bool taken = kind != BRANCH_CONDITIONAL || to != pipeline->ip + pipeline->block.size;
	enum tally miss = 0;

	if (kind == NOT_A_BRANCH || kind == BRANCH_FAR)
		return;
	pipeline->block.branch = NOT_A_BRANCH;
	if (kind == BRANCH_CONDITIONAL && !predict_direction(pipeline, from, taken))
		miss = taken ? TALLY_MISPREDICT_TAKEN : TALLY_MISPREDICT_NOT_TAKEN;
	if ((kind == BRANCH_INDIRECT_JUMP || kind == BRANCH_INDIRECT_CALL) &&
	    !predict_target(pipeline, from, to))
		miss = TALLY_MISPREDICT_INDIRECT;
	if (taken && cpu->lbr)
		lbr_add(cpu, kind, from, to, miss);
	if (ibs_runs(cpu->ibs))
		ibs_branch(cpu, kind, taken, miss, to);
	occur_at(cpu, TALLY_BRANCH + (taken ? kind : 0), from);
	if (miss) {
		add(pipeline, TALLY_RESTEER, 1);
		occur_at(cpu, miss, from);
	}
}

/*
 * Tracing makes emulation several times slower, so it is on only while a counter needs it. That is
 * any CPU's counter, since the others take part in its contests.
 */
static void choose_tracing(struct cpu *cpu)
{
	static u64 wanted_until;
	struct pipeline *pipeline = cpu->pipeline;
	u64 now = cpu->core->settled, until = __atomic_load_n(&wanted_until, __ATOMIC_RELAXED);
	bool on = pipeline->wanted || now < until;

	if (pipeline->wanted && until < now + TRACING_LINGERS / 2)
		__atomic_store_n(&wanted_until, now + TRACING_LINGERS, __ATOMIC_RELAXED);
	if (on != pipeline->tracing) {
		pipeline->clock += LONG_AGO;
		pipeline->entered_kernel += LONG_AGO;
	}
	pipeline->tracing = on;
	machine.emulator->set_tracing(cpu->vcpu, on);
}

/* An interrupt comes between two blocks; a fault, system call or register write ends one. */
void pipeline_divert(struct cpu *cpu, bool branch_completed)
{
	struct registers registers;

	if (branch_completed && !cpu->load) {
		machine.emulator->get_registers(cpu->vcpu, &registers);
		resolve_branch(cpu, registers.ip);
	}
	cpu->pipeline->block.branch = NOT_A_BRANCH;
	choose_tracing(cpu);
}

void pipeline_change_mode(struct cpu *cpu)
{
	struct pipeline *pipeline = cpu->pipeline;

	if (cpu->user)
		pipeline->kernel_clock += pipeline->clock - pipeline->entered_kernel;
	pipeline->entered_kernel = pipeline->clock;
	pipeline_divert(cpu, false);
}

/*
 * User code's clock stands still in the kernel: a program has not moved on just because its CPU
 * takes an interrupt, which is where the host most often stops the thread. From any thread.
 */
double pipeline_clock(const struct cpu *cpu, bool user)
{
	const struct pipeline *pipeline = cpu->pipeline;

	if (!user)
		return pipeline->clock;
	return (cpu->user ? pipeline->clock : pipeline->entered_kernel) - pipeline->kernel_clock;
}

/* A line stays in the instruction cache until as many others as it holds have come in. */
static void fetch(struct cpu *cpu, u64 ip, unsigned int size)
{
	struct pipeline *pipeline = cpu->pipeline;

	for (u64 line = ip / 64; line <= (ip + size - 1) / 64; line++) {
		typeof(&pipeline->code[0]) slot = &pipeline->code[line % CODE_LINES_SIZE];

		if (slot->line == (u32)line &&
		    pipeline->code_fills - slot->filled < CODE_CACHE_LINES)
			continue;
		slot->line = line;
		slot->filled = pipeline->code_fills++;
		occur_at(cpu, TALLY_CODE_MISS, MAX(ip, line * 64));
	}
}

static void execute(struct cpu *cpu, u64 ip, const union block *block)
{
	struct pipeline *pipeline = cpu->pipeline;

	spend(cpu, TALLY_RETIRE, block->instructions, ip);
	if (block->divisions)
		spend(cpu, TALLY_DIVISION, block->divisions, ip + block->division);
	if (block->pauses) {
		occur_at(cpu, TALLY_PAUSE, ip + block->last);
		pipeline->paused = pipeline->clock;
	}
	for (int i = 0; block->summary[1] && i < ARITHMETIC_KINDS; i++)
		pipeline->tallies[TALLY_ARITHMETIC + i] += block->arithmetic[i];
}

void pipeline_block(struct cpu *cpu, u64 ip, const u64 summary[SUMMARY_WORDS])
{
	struct pipeline *pipeline = cpu->pipeline;

	if (cpu->load)
		return;
	resolve_branch(cpu, ip);
	if (pipeline->sampling && pipeline->clock > pipeline->next_settle) {
		double mean = SETTLE_CYCLES + SETTLE_MISSES * pipeline->last_queued;

		pipeline->next_settle = pipeline->clock + 2 * mean * pipeline_chance(pipeline);
		pipeline->last_queued = 0;
		cpu_enter_unchanged(cpu);
		cpu_leave(cpu);
	}
	pipeline->ip = ip;
	memcpy(pipeline->block.summary, summary, sizeof(pipeline->block.summary));
	if (ibs_runs(cpu->ibs))
		ibs_block(cpu);
	fetch(cpu, ip, pipeline->block.size);
	execute(cpu, ip, &pipeline->block);
}

static bool tlb_hit(struct pipeline *pipeline, const struct access *access)
{
	u32 page = (access->physical >> access->page_shift) * 2 + (access->page_shift > 12);
	u32 *slot = &pipeline->tlb[page * 2654435761U >> 20 & (TLB_SIZE - 1)];
	bool hit = *slot == page;

	*slot = page;
	return hit;
}

/* The prefetcher follows a few streams of neighbouring lines. */
static bool prefetched(struct pipeline *pipeline, u64 line)
{
	for (size_t i = 0; i < ARRAY_SIZE(pipeline->streams); i++) {
		if (line - pipeline->streams[i] + 2 <= 4) {
			pipeline->streams[i] = line;
			return true;
		}
	}
	pipeline->streams[pipeline->next_stream++ % ARRAY_SIZE(pipeline->streams)] = line;
	return false;
}

/*
 * A load close behind one that missed the same line finds a fill buffer. It waits as long as that
 * one, at no further cost.
 */
static void use_fill_buffer(struct pipeline *pipeline, const struct access *access,
			    struct occurrence *what)
{
	u64 line = access->physical / 64;

	if (access->kind != ACCESS_LOAD) {
		if (line == pipeline->filling.line)
			pipeline->filling.until = 0;
	} else if (what->source != FROM_L1) {
		pipeline->filling.line = line;
		pipeline->filling.until =
			pipeline->clock + costs_latency(what->source) + FILL_CYCLES;
		pipeline->filling.load = *what;
	} else if (line == pipeline->filling.line && pipeline->clock < pipeline->filling.until) {
		what->source = FROM_FILL_BUFFER;
		what->origin = pipeline->filling.load.origin;
		what->modified = pipeline->filling.load.modified;
		what->latency = pipeline->filling.load.latency;
	}
}

static void walk_page_tables(struct cpu *cpu, const struct access *access, struct occurrence *what)
{
	enum tally walk = access->kind == ACCESS_STORE ? TALLY_STORE_WALK : TALLY_LOAD_WALK;

	what->walk = costs[walk];
	what->latency += what->walk;
	occur(cpu, walk + (access->page_shift > 12), what);
}

static void wait_in_queue(struct pipeline *pipeline, enum tally tally, double cycles)
{
	pipeline->queued[tally] += cycles;
	pipeline->clock += cycles;
	pipeline->last_queued = cycles;
}

/*
 * While a store waits for its line, the loads behind it get their data from the store queue. So
 * where a CPU updates a contended word, it is the stores that miss, as recordings from Zen 4 show.
 */
static bool is_forwarded(struct cpu *cpu, const struct access *access)
{
	struct pipeline *pipeline = cpu->pipeline;
	typeof(&pipeline->stores[0]) store =
		&pipeline->stores[access->physical / 4 % STORE_QUEUE_SIZE];
	u64 now = cpu->retired->instructions;

	if (access->kind == ACCESS_LOCKED)
		pipeline->drained = now;
	if (access->kind == ACCESS_STORE) {
		store->physical = access->physical;
		store->instructions = now;
	}
	return access->kind == ACCESS_LOAD && store->physical == access->physical &&
	       store->instructions > pipeline->drained && now - store->instructions < IN_FLIGHT &&
	       pipeline_random(pipeline) % NOT_FORWARDED;
}

void pipeline_access(struct cpu *cpu, const struct access *access)
{
	struct pipeline *pipeline = cpu->pipeline;
	struct occurrence what = {
		.ip = pipeline->ip + access->offset,
		.address = access->address,
		.locked = access->kind == ACCESS_LOCKED,
	};
	struct fill fill = { .source = FROM_L1 };

	if (cpu->load)
		return;
	if (!(machine.chip->family & ZEN && is_forwarded(cpu, access)))
		fill = caches_access(cpu, access->physical, access->kind != ACCESS_LOAD);
	if ((fill.source == FROM_LOCAL_MEMORY || fill.source == FROM_REMOTE_MEMORY) &&
	    prefetched(pipeline, access->physical / 64))
		fill.source = FROM_PREFETCH;
	what.source = what.origin = fill.source;
	what.modified = fill.dirty || BIT(fill.source) & MODIFIED;
	what.latency = L1_LATENCY + costs[TALLY_ACCESS(access->kind, fill.source)] + fill.queued;
	if (fill.source != FROM_L1 && !tlb_hit(pipeline, access))
		walk_page_tables(cpu, access, &what);
	if (fill.queued)
		wait_in_queue(pipeline, TALLY_ACCESS(access->kind, fill.source), fill.queued);
	use_fill_buffer(pipeline, access, &what);
	occur(cpu, TALLY_ACCESS(access->kind, what.source), &what);
	if (ibs_runs(cpu->ibs))
		ibs_access(cpu, access, &what);
	if (pipeline->timing_loads && access->kind != ACCESS_STORE &&
	    what.latency > cpu->controls.load_latency &&
	    !(pipeline_random(pipeline) % FOLLOWED_LOADS))
		occur(cpu, TALLY_SLOW_LOAD, &what);
}
