// SPDX-License-Identifier: GPL-2.0
/* Follows ordinary code block by block and access by access, and tallies what it would cost. */
#include <stdlib.h>

#include "tally.h"

#define HISTORY_BITS 10
#define CODE_CACHE_LINES 512
#define SETTLE_CYCLES 2048 /* modelled ones, on average, while a counter samples */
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
	}
}

static void add(struct pipeline *pipeline, enum tally tally, unsigned int count)
{
	pipeline->tallies[tally] += count;
	pipeline->clock += count * costs[tally];
}

/* Skylake's and Ice Lake's precise stores only say whether they hit L1. */
static u64 data_source(const struct counter *counter, enum tally tally, u64 flags)
{
	static const u8 codes[SOURCES] = {
		[FROM_L1] = 0x1,
		[FROM_L2] = 0x3,
		[FROM_L3] = 0x4,
		[FROM_CORE_CLEAN] = 0x6,
		[FROM_CORE_MODIFIED] = 0x7,
		[FROM_PREFETCH] = 0x2,
		[FROM_LOCAL_MEMORY] = 0xa,
		[FROM_REMOTE_MEMORY] = 0xb,
		[FROM_REMOTE_CLEAN] = 0xc,
		[FROM_REMOTE_MODIFIED] = 0xd,
	};

	if ((u8)counter->event.config == 0xcd)
		return codes[tally % SOURCES] | flags;
	return tally % SOURCES == FROM_L1;
}

static void take_sample(struct cpu *cpu, enum tally tally, u64 ip, u64 address, u64 flags)
{
	for_each_running(counter, cpu) {
		struct sample sample = { .ip = ip, .address = address };

		if (!counter->armed || !(counter->recipe.tallies & BIT(tally)) ||
		    !pebs_waits_for_instruction(cpu, counter) || !counter_sees(counter, cpu) ||
		    counter->skip--)
			continue;
		if (tally < TALLY_RETIRE) {
			sample.source = data_source(counter, tally, flags);
			sample.latency = L1_LATENCY + costs_latency(tally % SOURCES);
		}
		cpu_enter(cpu);
		pebs_record(cpu, counter, &sample);
		counter->skip = pipeline_random(cpu->pipeline) % 8;
		cpu_leave(cpu);
	}
}

static inline void occur(struct cpu *cpu, enum tally tally, u64 ip, u64 address, u64 flags)
{
	add(cpu->pipeline, tally, 1);
	if (cpu->pipeline->armed & BIT(tally))
		take_sample(cpu, tally, ip, address, flags);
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
	occur(cpu, TALLY_BRANCH + (taken ? kind : 0), from, 0, 0);
	if (miss) {
		add(pipeline, TALLY_RESTEER, 1);
		occur(cpu, miss, from, 0, 0);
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
		occur(cpu, TALLY_CODE_MISS, MAX(ip, line * 64), 0, 0);
	}
}

static void execute(struct pipeline *pipeline, const union block *block)
{
	add(pipeline, TALLY_RETIRE, block->instructions);
	if (block->pauses | block->divisions) {
		add(pipeline, TALLY_PAUSE, block->pauses);
		add(pipeline, TALLY_DIVISION, block->divisions);
	}
	for (int i = 0; block->summary[1] && i < ARITHMETIC_KINDS; i++)
		pipeline->tallies[TALLY_ARITHMETIC + i] += block->arithmetic[i];
}

void pipeline_block(struct cpu *cpu, u64 ip, u64 summary0, u64 summary1)
{
	struct pipeline *pipeline = cpu->pipeline;

	if (cpu->load)
		return;
	resolve_branch(cpu, ip);
	if (pipeline->sampling && pipeline->clock > pipeline->next_settle) {
		pipeline->next_settle =
			pipeline->clock + pipeline_random(pipeline) % (2 * SETTLE_CYCLES);
		cpu_enter(cpu);
		cpu_leave(cpu);
	}
	pipeline->ip = ip;
	pipeline->block = (union block){ .summary = { summary0, summary1 } };
	fetch(cpu, ip, pipeline->block.size);
	execute(pipeline, &pipeline->block);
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

void pipeline_access(struct cpu *cpu, const struct access *access)
{
	struct pipeline *pipeline = cpu->pipeline;
	u64 ip = pipeline->ip + access->offset;
	u64 flags = access->kind == ACCESS_LOCKED ? SOURCE_LOCKED : 0;
	enum source source;

	if (cpu->load)
		return;
	source = caches_access(cpu, access->physical, access->kind != ACCESS_LOAD);
	if ((source == FROM_LOCAL_MEMORY || source == FROM_REMOTE_MEMORY) &&
	    prefetched(pipeline, access->physical / 64))
		source = FROM_PREFETCH;
	if (source != FROM_L1 && !tlb_hit(pipeline, access)) {
		enum tally walk = access->kind == ACCESS_STORE ? TALLY_STORE_WALK : TALLY_LOAD_WALK;

		flags |= SOURCE_TLB_MISS;
		occur(cpu, walk + (access->page_shift > 12), ip, access->address, 0);
	}
	occur(cpu, TALLY_ACCESS(access->kind, source), ip, access->address, flags);
}
