// SPDX-License-Identifier: GPL-2.0
/*
 * Who holds each cache line: L1 and L2 for each core, L3 for each die. Nothing here is locked. A
 * race misplaces one line until its next access.
 */
#include <stdlib.h>

#include "tally.h"
#include "uncore.h"

#define WAYS 4
#define L1_LINES (32768 / 64)
#define L2_LINES (L2_BYTES / 64)
#define L3_LINES (L3_BYTES / 64)
#define MAX_DIES 4
#define SILENT_DROPS 4 /* one clean line in this many leaves L2 unannounced */
#define GIB BIT(30)

/* A line stays in L1 or L3 until as many others as that cache holds have come in. */
struct line {
	u64 holders;		  /* cores */
	u32 entered_l3[MAX_DIES]; /* 0: not there */
	bool modified;		  /* by its one holder */
	bool dirty;		  /* its last holder left it so in L3 */
	bool contested;
	u8 dropped_by; /* a core, plus one, that the snoop filter still lists */
};

struct way {
	u32 line; /* plus one */
	u32 entered_l1;
};

struct private_cache {
	u32 l1_fills;
	struct way sets[L2_LINES / WAYS][WAYS]; /* the most recently used first */
};

static struct line *lines;
static u64 nr_lines;
static struct private_cache *private_caches;
static struct {
	u32 fills;
} __attribute__((aligned(64))) l3[MAX_DIES];

void caches_create(void)
{
	/* A machine with 3.5 GiB or more has none of it in the fourth GiB. */
	nr_lines = (machine.topology.memory + GIB) / 64;
	lines = calloc(nr_lines, sizeof(*lines));
	private_caches = calloc(machine.nr_cpus, sizeof(*private_caches));
}

static u64 cores_of(unsigned int group, unsigned int size)
{
	return ~0ULL >> (64 - size) << group * size;
}

static u64 cores_on_die(const struct cpu *cpu)
{
	return cores_of(cpu->die, machine.topology.cores / machine.dies);
}

static enum distance nearest(const struct cpu *cpu, u64 cores)
{
	if (cores & cores_on_die(cpu))
		return SAME_DIE;
	return cores & cores_of(cpu->socket, machine.topology.cores) ? SAME_SOCKET : OTHER_SOCKET;
}

static bool in_l3(const struct line *line, unsigned int die)
{
	return line->entered_l3[die] && l3[die].fills - line->entered_l3[die] < L3_LINES;
}

static void put_in_l3(struct line *line, unsigned int die)
{
	if (!in_l3(line, die))
		line->entered_l3[die] = ++l3[die].fills;
}

static unsigned int home_of(u64 number)
{
	u64 offset = number * 64 - (number * 64 >= 4 * GIB ? GIB : 0);

	return offset / (machine.topology.memory / machine.topology.sockets);
}

/* Moves the line to the front of its set, in place of the least recently used if it is new. */
static struct way *touch(const struct cpu *cpu, struct private_cache *cache, u64 number)
{
	struct way *set = cache->sets[number % (L2_LINES / WAYS)], found;
	int at = 0;

	while (at < WAYS - 1 && set[at].line != number + 1)
		at++;
	found = set[at];
	if (found.line != number + 1) {
		struct line *victim = found.line ? &lines[found.line - 1] : NULL;

		if (victim && victim->holders & BIT(cpu->core->index)) {
			victim->holders &= ~BIT(cpu->core->index);
			if (!victim->modified && !(pipeline_random(cpu->pipeline) % SILENT_DROPS))
				victim->dropped_by = cpu->core->index + 1;
			victim->dirty = victim->modified;
			victim->modified = false;
			put_in_l3(victim, cpu->die);
		}
		found = (struct way){ number + 1, cache->l1_fills - L1_LINES };
	}
	for (; at; at--)
		set[at] = set[at - 1];
	set[0] = found;
	return set;
}

static bool snoops_in_vain(const struct cpu *cpu, const struct line *line)
{
	return line->dropped_by &&
	       BIT(line->dropped_by - 1) & cores_on_die(cpu) & ~BIT(cpu->core->index);
}

static enum source find_elsewhere(const struct cpu *cpu, const struct line *line, u64 number,
				  bool write)
{
	u64 others = line->holders & ~BIT(cpu->core->index), near = others & cores_on_die(cpu);

	if (others && line->modified)
		return modified_from(nearest(cpu, others));
	if (others && write && others != near)
		return others & ~cores_of(cpu->socket, machine.topology.cores) ? FROM_REMOTE_CLEAN :
										 FROM_DIE_CLEAN;
	if (others && write)
		return line->holders == others ? FROM_CORE_CLEAN : FROM_SNOOP_HIT;
	if (near && line->contested)
		return FROM_CORE_CLEAN;
	if (in_l3(line, cpu->die))
		return snoops_in_vain(cpu, line) ? FROM_SNOOP_MISS : FROM_L3;
	if (others)
		return clean_from(nearest(cpu, others));
	return home_of(number) == cpu->socket ? FROM_LOCAL_MEMORY : FROM_REMOTE_MEMORY;
}

static enum source acquire(const struct cpu *cpu, struct line *line, u64 number, bool write)
{
	enum source source = find_elsewhere(cpu, line, number, write);
	u64 own = BIT(cpu->core->index);

	if (line->holders & ~own && (write || line->modified)) {
		line->contested = true;
		contest_begin(number);
	}
	if (write) {
		line->holders = own;
		for (int die = 0; die < MAX_DIES; die++)
			line->entered_l3[die] = 0;
	} else {
		if (line->holders)
			put_in_l3(line, cpu->die);
		line->holders |= own;
	}
	line->modified = write;
	line->dropped_by = 0;
	return source;
}

/* L3 does not know when a line leaves it, so the write-back shows only as the line returns. */
static void read_memory(struct cpu *cpu, const struct line *line, u64 number)
{
	traffic_from_code(cpu, home_of(number), false);
	if (line->dirty)
		traffic_from_code(cpu, home_of(number), true);
}

struct fill caches_access(struct cpu *cpu, u64 physical, bool write)
{
	struct private_cache *cache = &private_caches[cpu->core->index];
	u64 number = physical / 64, own = BIT(cpu->core->index);
	struct fill fill = { .source = FROM_L1 };
	struct line *line;
	struct way *way;

	if (number >= nr_lines)
		return fill;
	line = &lines[number];
	way = touch(cpu, cache, number);
	if (write ? line->holders == own : line->holders & own) {
		fill.source = cache->l1_fills - way->entered_l1 < L1_LINES ? FROM_L1 : FROM_L2;
		if (write && !line->modified)
			line->modified = true;
	} else {
		fill.source = acquire(cpu, line, number, write);
		fill.dirty = line->dirty && fill.source == FROM_L3;
		if (fill.source == FROM_LOCAL_MEMORY || fill.source == FROM_REMOTE_MEMORY)
			read_memory(cpu, line, number);
		line->dirty = false;
	}
	if (fill.source != FROM_L1)
		way->entered_l1 = cache->l1_fills++;
	if (line->contested && !contest_join(cpu, number, write, &fill))
		line->contested = false;
	return fill;
}
