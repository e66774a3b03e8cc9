// SPDX-License-Identifier: GPL-2.0
/*
 * Makes CPUs fight over a line as if they ran at once, which on a small or busy host they seldom
 * do. For a line that has changed hands, each CPU's pace of reading and writing it is kept in that
 * CPU's modelled time. One that the host has stopped in the act is taken to keep up its pace; one
 * that has halted, changed task or moved on is not. Like the caches, this takes no locks.
 */
#include <stdlib.h>

#include "tally.h"

#define CONTESTS 32768
#define STEADY 4 /* accesses before a pace is believed */

struct pace {
	double last; /* on the CPU's modelled clock */
	float gap;   /* moving average */
	u32 count;
};

struct party {
	u64 task;
	bool user;
	struct pace accesses;
	struct pace writes;
};

struct contest {
	u64 line;
	u64 members;		/* CPUs */
	struct party parties[]; /* by CPU */
};

static char *contests;
static size_t contest_size;

void contests_create(void)
{
	contest_size = sizeof(struct contest) + machine.nr_cpus * sizeof(struct party);
	contests = calloc(CONTESTS, contest_size);
}

static struct contest *contest_for(u64 line)
{
	return (struct contest *)(contests + ((u32)line * 2654435761U >> 17) * contest_size);
}

void contest_begin(u64 line)
{
	struct contest *contest = contest_for(line);

	if (contest->line != line) {
		contest->line = line;
		contest->members = 0;
	}
}

static void step(struct pace *pace, double now)
{
	if (pace->count)
		pace->gap += (now - pace->last - pace->gap) / MIN(pace->count, 16);
	pace->count += pace->count < 16;
	pace->last = now;
}

/* Per modelled cycle. */
static double rate(const struct pace *pace, double now)
{
	return 1 / (MAX(pace->gap, now - pace->last) + 1);
}

/* The CPU, if any, that took the line in the @elapsed cycles since @cpu last had it. */
static const struct cpu *taker(struct cpu *cpu, const struct contest *contest, double elapsed,
			       bool writers)
{
	const struct cpu *chosen = NULL;
	double odds = 1;

	for (u64 left = contest->members; left; left &= left - 1) {
		const struct cpu *rival = &machine.cpus[__builtin_ctzll(left)];
		const struct party *party = &contest->parties[rival->index];
		const struct pace *pace = writers ? &party->writes : &party->accesses;
		double expected;

		if (pace->count < STEADY || rival->core == cpu->core || rival->halted ||
		    rival->task != party->task)
			continue;
		expected = elapsed * rate(pace, pipeline_clock(rival, party->user));
		odds += expected;
		if (pipeline_random(cpu->pipeline) * 0x1p-32 * odds < expected)
			chosen = rival;
	}
	return chosen;
}

static enum source fight(struct cpu *cpu, const struct contest *contest, double elapsed, bool write,
			 enum source source)
{
	const struct cpu *rival = taker(cpu, contest, elapsed, true);

	if (rival)
		return rival->socket == cpu->socket ? FROM_CORE_MODIFIED : FROM_REMOTE_MODIFIED;
	rival = write ? taker(cpu, contest, elapsed, false) : NULL;
	if (rival)
		return rival->socket == cpu->socket ? FROM_CORE_CLEAN : FROM_REMOTE_CLEAN;
	return source;
}

/* Notes an access, and may turn a hit into a miss. False if the line has lost its contest. */
bool contest_join(struct cpu *cpu, u64 line, bool write, enum source *source)
{
	struct contest *contest = contest_for(line);
	struct party *party = &contest->parties[cpu->index];
	double now = pipeline_clock(cpu, cpu->user);

	if (contest->line != line)
		return false;
	if (!(contest->members & BIT(cpu->index)) || party->task != cpu->task ||
	    party->user != cpu->user) {
		*party = (struct party){ .task = cpu->task, .user = cpu->user };
		contest->members |= BIT(cpu->index);
	} else if (*source <= FROM_L2 && contest->members != BIT(cpu->index)) {
		*source = fight(cpu, contest, now - party->accesses.last, write, *source);
	}
	step(&party->accesses, now);
	if (write)
		step(&party->writes, now);
	return true;
}
