// SPDX-License-Identifier: GPL-2.0
/*
 * Makes CPUs fight over a line as if they ran at once, which on a small or busy host they seldom
 * do. For a line that has changed hands, each CPU's pace of reading and writing it is kept in that
 * CPU's modelled time. One that the host has stopped in the act is taken to keep up its pace; one
 * that has halted, changed task or moved on is not.
 *
 * The line serves one transfer at a time. A miss finds each rival ahead of it for the fraction of
 * its time that the rival spends waiting for this line. Like the caches, this takes no locks.
 */
#include <stdlib.h>

#include "tally.h"

#define CONTESTS 32768
#define STEADY 4		/* accesses before a pace is believed */
#define MEMORY 16		/* values in a moving average */
#define SURVEY_INSTRUCTIONS 512 /* for which a CPU trusts what it knows of its rivals */
#define SPIN_INSTRUCTIONS 32	/* at most, in a round of a spin loop */
#define MOST_HASTE 256

struct pace {
	double last; /* on the CPU's modelled clock */
	float gap;   /* moving average */
	u32 count;
};

/* What the other CPUs do to the line, per modelled cycle. */
struct rivals {
	float reads[DISTANCES];
	float writes[DISTANCES];
	float read_misses[DISTANCES]; /* but for those of the line's last writer */
	float write_misses;
	float queue; /* cycles for which a miss waits behind them */
};

struct party {
	u64 task;
	bool user;
	struct pace accesses;
	struct pace writes;
	struct pace misses;
	/* Moving averages over its misses. */
	float writing; /* the fraction that are writes */
	float service; /* cycles */
	float wait;    /* the same, with the queue */
	/* On the CPU's count of instructions. */
	u64 accessed;
	u64 surveyed;
	struct rivals rivals;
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

static void average(float *mean, double value, unsigned int count)
{
	*mean += (value - *mean) / count;
}

static void step(struct pace *pace, double now)
{
	if (pace->count)
		average(&pace->gap, now - pace->last, pace->count);
	pace->count += pace->count < MEMORY;
	pace->last = now;
}

/* Per modelled cycle. */
static double rate(const struct pace *pace, double now)
{
	return pace->count < STEADY ? 0 : 1 / (MAX(pace->gap, now - pace->last) + 1);
}

static double total(const float rates[DISTANCES])
{
	return rates[SAME_DIE] + rates[SAME_SOCKET] + rates[OTHER_SOCKET];
}

static enum distance distance_between(const struct cpu *cpu, const struct cpu *other)
{
	if (cpu->die == other->die)
		return SAME_DIE;
	return cpu->socket == other->socket ? SAME_SOCKET : OTHER_SOCKET;
}

/*
 * A rival that is @waiting for the line most of the time has asked for it already. By its pace
 * alone, it would leave the line to another CPU for thousands of accesses. That matters only to
 * IBS, in whose samples those hits would drown the misses.
 */
static double haste(double waiting)
{
	return machine.chip->family & ZEN ? 1 / MAX(1 - waiting, 1.0 / MOST_HASTE) : 1;
}

static struct rivals survey(const struct cpu *cpu, const struct contest *contest)
{
	double writers_reads[DISTANCES] = { 0 };
	struct rivals rivals = { 0 };

	for (u64 left = contest->members; left; left &= left - 1) {
		const struct cpu *rival = &machine.cpus[__builtin_ctzll(left)];
		const struct party *party = &contest->parties[rival->index];
		enum distance distance = distance_between(cpu, rival);
		double now, writes, misses, waiting;

		if (rival->core == cpu->core || rival->halted || rival->task != party->task)
			continue;
		now = pipeline_clock(rival, party->user);
		misses = rate(&party->misses, now);
		waiting = MIN(misses * party->wait, 1);
		writes = haste(waiting) * rate(&party->writes, now);
		rivals.reads[distance] +=
			MAX(haste(waiting) * rate(&party->accesses, now) - writes, 0);
		rivals.writes[distance] += writes;
		rivals.write_misses += misses * party->writing;
		rivals.read_misses[distance] += misses * (1 - party->writing);
		writers_reads[distance] += writes * misses * (1 - party->writing);
		rivals.queue += waiting * party->service;
	}
	for (int i = 0; i < DISTANCES && total(rivals.writes); i++)
		rivals.read_misses[i] -= writers_reads[i] / total(rivals.writes);
	return rivals;
}

/* Whether a rival came in the @elapsed cycles that have passed, and from where. */
static bool came(struct cpu *cpu, const float rates[DISTANCES], double elapsed, enum distance *from)
{
	double draw = pipeline_chance(cpu->pipeline) * (1 + elapsed * total(rates));

	for (*from = 0; *from < DISTANCES; (*from)++) {
		draw -= elapsed * rates[*from];
		if (draw < 0)
			return true;
	}
	return false;
}

/* Only the first to ask after a write finds the line modified, and only a die's first goes far. */
static enum source after_write(struct cpu *cpu, const struct rivals *rivals, enum distance writer)
{
	double draw = pipeline_chance(cpu->pipeline), writes = rivals->write_misses + 1e-9;

	if (draw * (writes + total(rivals->read_misses)) < writes)
		return modified_from(writer);
	if (draw * (writes + rivals->read_misses[SAME_DIE]) < writes)
		return clean_from(writer);
	return FROM_CORE_CLEAN;
}

/* A writer's own read does not take the line back from those who read it after its last write. */
static enum source fight(struct cpu *cpu, const struct party *party, double now, bool write,
			 enum source hit)
{
	enum distance from;

	if (came(cpu, party->rivals.writes, now - party->accesses.last, &from))
		return after_write(cpu, &party->rivals, from);
	if (write && came(cpu, party->rivals.reads, now - party->writes.last, &from))
		return from == SAME_DIE ? FROM_SNOOP_HIT : clean_from(from);
	return hit;
}

static enum source contend(struct cpu *cpu, const struct contest *contest, struct party *party,
			   double now, bool write, enum source source)
{
	const struct pipeline *pipeline = cpu->pipeline;
	u64 instructions = cpu->retired->instructions;
	bool spinning = !write && pipeline->clock - pipeline->paused < now - party->accesses.last &&
			instructions - party->accessed <= SPIN_INSTRUCTIONS;

	if (source > FROM_L2 || instructions - party->surveyed > SURVEY_INSTRUCTIONS) {
		party->rivals = survey(cpu, contest);
		party->surveyed = instructions;
	}
	/*
	 * A pause gives the others a whole turn, in which they write far more than its cost allows.
	 */
	if (spinning && total(party->rivals.writes))
		source = FROM_L1;
	return source > FROM_L2 ? source : fight(cpu, party, now, write, source);
}

static void queue(struct party *party, double now, bool write, struct fill *fill)
{
	double service = costs_latency(fill->source);

	fill->queued = party->rivals.queue;
	step(&party->misses, now);
	average(&party->writing, write, party->misses.count);
	average(&party->service, service, party->misses.count);
	average(&party->wait, service + fill->queued, party->misses.count);
}

/*
 * Notes an access. That may turn a hit into a miss, and make a miss wait. False if the line has
 * lost its contest.
 */
bool contest_join(struct cpu *cpu, u64 line, bool write, struct fill *fill)
{
	struct contest *contest = contest_for(line);
	struct party *party = &contest->parties[cpu->index];
	double now = pipeline_clock(cpu, cpu->user);

	if (contest->line != line)
		return false;
	if (!(contest->members & BIT(cpu->index)) || party->task != cpu->task ||
	    party->user != cpu->user) {
		*party = (struct party){ .task = cpu->task, .user = cpu->user };
		party->accesses.last = party->writes.last = now;
		contest->members |= BIT(cpu->index);
	}
	if (contest->members != BIT(cpu->index)) {
		fill->source = contend(cpu, contest, party, now, write, fill->source);
		if (fill->source > FROM_L2)
			queue(party, now, write, fill);
	}
	party->accessed = cpu->retired->instructions;
	step(&party->accesses, now);
	if (write)
		step(&party->writes, now);
	return true;
}
