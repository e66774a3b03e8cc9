// SPDX-License-Identifier: GPL-2.0
/*
 * Runs IBS's counter, tags an op when it runs out, and follows that op until it retires.
 *
 * As for the core's counters, what was done is stretched to fill the cycles that elapsed. But the
 * op must be chosen as it runs, so each block is given a share of the cycles not yet counted: its
 * own share of the latest modelled time. No cycle is lost that way, or counted twice.
 */
#include "ibs.h"

#define LATEST 131072.0 /* instructions */
#define RANDOM_BITS 7	/* of the count, after it has run out */

/* Elapsed cycles for each modelled one. */
static double stretch(const struct ibs_time *time)
{
	double modelled = MAX(time->modelled, LATEST * costs[TALLY_RETIRE]);

	return (time->elapsed - time->counted) / modelled;
}

/* What a block cost only shows when the next begins. Returns the last one's elapsed cycles. */
static double end_block(struct ibs *ibs, double clock)
{
	struct ibs_time *time = &ibs->time[ibs->block.user];
	double modelled = clock - ibs->block.began, cycles;

	if (!ibs->block.instructions)
		return 0;
	time->modelled = time->modelled * (1 - ibs->block.instructions / LATEST) + modelled;
	cycles = modelled * stretch(time);
	time->counted += cycles;
	return cycles;
}

static void run_out(struct cpu *cpu, unsigned int skip)
{
	cpu->ibs->count = pipeline_random(cpu->pipeline) & MASK(RANDOM_BITS);
	cpu->ibs->tagging = TAGGING_SKIPS;
	cpu->ibs->skip = skip;
}

/*
 * The tag goes to the next op that is dispatched, and by then the op that stalls the core is far
 * behind. So slow code gets more samples, but within it a miss gets no more than its neighbours.
 */
static void count_cycles(struct cpu *cpu, double cycles)
{
	cpu->ibs->count += cycles;
	if (cpu->ibs->count >= ibs_period(cpu->ibs))
		run_out(cpu, pipeline_random(cpu->pipeline) % IN_FLIGHT);
}

/*
 * An interrupt's handler does no more work for taking longer. Stretched, its ops would outnumber
 * those of slow code.
 */
static void count_ops(struct cpu *cpu, unsigned int instructions)
{
	struct ibs *ibs = cpu->ibs;
	double each = ibs->in_handler ? 1 : stretch(&ibs->time[cpu->user]);
	double left = ibs_period(ibs) - ibs->count;

	ibs->count += each * instructions;
	if (ibs->count > ibs_period(ibs))
		run_out(cpu, left > 0 ? left / each : 0);
}

static void tag(struct cpu *cpu)
{
	struct pipeline *pipeline = cpu->pipeline;
	struct ibs *ibs = cpu->ibs;
	u64 starts = pipeline->block.starts;
	double older = pipeline_random(pipeline) % IN_FLIGHT;

	if (ibs->skip >= pipeline->block.instructions) {
		ibs->skip -= pipeline->block.instructions;
		return;
	}
	for (; ibs->skip; ibs->skip--)
		starts &= starts - 1;
	ibs->op = (struct op){ .ip = pipeline->ip + __builtin_ctzll(starts),
			       .behind = older * ibs->time[cpu->user].modelled / LATEST };
	ibs->tagging = TAGGING_FOLLOWS;
}

/* An op that the filter drops starts a new period, of which software learns nothing. */
static void retire(struct cpu *cpu)
{
	struct ibs *ibs = cpu->ibs;

	ibs->tagging = TAGGING_COUNTS;
	if (ibs->registers[IBS_CONTROL] & IBS_L3_MISS_ONLY && !ibs_misses_l3(&ibs->op))
		return;
	cpu_enter_unchanged(cpu);
	ibs_describe(cpu, &ibs->op);
	ibs->registers[IBS_CONTROL] |= IBS_VALID;
	cpu_leave(cpu);
	ibs_interrupt(cpu);
}

/* As a block begins. */
void ibs_block(struct cpu *cpu)
{
	struct pipeline *pipeline = cpu->pipeline;
	struct ibs *ibs = cpu->ibs;
	double cycles = end_block(ibs, pipeline->clock);

	ibs->block.began = pipeline->clock;
	ibs->block.instructions = pipeline->block.instructions;
	ibs->block.user = cpu->user;
	ibs->in_handler &= pipeline->block.branch != BRANCH_FAR;
	if (ibs->tagging == TAGGING_FOLLOWS)
		retire(cpu);
	else if (ibs->tagging == TAGGING_COUNTS && ibs->registers[IBS_CONTROL] & IBS_COUNT_OPS)
		count_ops(cpu, pipeline->block.instructions);
	else if (ibs->tagging == TAGGING_COUNTS)
		count_cycles(cpu, cycles);
	if (ibs->tagging == TAGGING_SKIPS)
		tag(cpu);
}

/*
 * QEMU makes an update of a load and a store, and a vector's access of several narrow ones. An
 * access to some other place would be another op's.
 */
static void add_access(struct op *op, const struct access *access, const struct occurrence *what)
{
	u64 address = op->size ? op->access.address : access->address;

	if (access->address != address && access->address != address + op->size)
		return;
	if (!op->size)
		op->physical = access->physical;
	if (!op->size || what->source > MAX(op->access.source, FROM_L1))
		op->access = *what;
	op->access.address = address;
	op->size = MAX(op->size, access->address + access->size - address);
	op->loads |= access->kind != ACCESS_STORE;
	op->stores |= access->kind != ACCESS_LOAD;
	op->locked |= access->kind == ACCESS_LOCKED;
}

static bool follows(const struct ibs *ibs, u64 ip)
{
	return ibs->tagging == TAGGING_FOLLOWS && ibs->op.ip == ip;
}

void ibs_access(struct cpu *cpu, const struct access *access, const struct occurrence *what)
{
	if (follows(cpu->ibs, what->ip))
		add_access(&cpu->ibs->op, access, what);
}

/* The last block ended in a branch. */
void ibs_branch(struct cpu *cpu, enum branch kind, bool taken, bool mispredicted, u64 target)
{
	struct op *op = &cpu->ibs->op;

	if (!follows(cpu->ibs, cpu->pipeline->ip + cpu->pipeline->block.last))
		return;
	op->branch = kind;
	op->taken = taken;
	op->mispredicted = mispredicted;
	op->target = target;
}
