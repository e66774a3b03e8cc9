// SPDX-License-Identifier: GPL-2.0
/* Loads for the simulated server, each with its truth. A line moves 8 million times a second. */
#include <stdalign.h>
#include <string.h>

#include "scene.h"
#include "server.h"

#define MOVES 8e6
#define MAX_CPUS 512
#define ALL .last = -1
#define CPUS(from, to) .first = (from), .last = (to)
#define LOAD(name) static struct server_load name(int n __attribute__((unused)))
#define ACTS(...)                       \
	(struct server_load)            \
	{                               \
		.acts = { __VA_ARGS__ } \
	}
/* So much of the time in loads of this many cycles. */
#define WAITS(time, cycles) (time), (time)*SCENE_HZ / (cycles)

static alignas(128) uint64_t counter[16], sequence[16], big_lock[16], settings[16], statistic[16];
static alignas(128) uint64_t tallies[MAX_CPUS], slots[MAX_CPUS * 16], table[16];

/* clang-format off */
LOAD(one_counter)
{
	return ACTS({ ACT_MODIFIED, CODE_UPDATE, 0.92, MOVES / n, counter, ALL });
}

LOAD(counter_on_half)
{
	return ACTS({ ACT_MODIFIED, CODE_UPDATE, 0.92, 2 * MOVES / n, counter, CPUS(0, n / 2 - 1) },
		    { ACT_FETCH, CODE_WORK, 0.5, CPUS(n / 2, -1) });
}

/* Only the first reader after each write finds the line modified. */
LOAD(seqlock)
{
	return ACTS({ ACT_STEAL, CODE_WRITE, 0.1, 1e4, sequence, CPUS(0, 0) },
		    { ACT_STEAL, CODE_WRITE_AGAIN, 0.1, 1e4, sequence, CPUS(0, 0) },
		    { ACT_MODIFIED, CODE_SPIN, 0.1 / n, 2e4 / n, sequence, CPUS(1, -1) },
		    { ACT_CLEAN, CODE_SPIN, 0.1, 2e4, sequence, CPUS(1, -1) },
		    { ACT_SPIN, CODE_SPIN, 0.75, 0, sequence, CPUS(1, -1) });
}

/* A statistic moves a thousand times as often, and costs next to nothing. */
LOAD(held_lock)
{
	return ACTS({ ACT_SPIN, CODE_SPIN, 0.95, 0, big_lock, ALL },
		    { ACT_MODIFIED, CODE_UPDATE, 1e-5, 500.0 / n, big_lock, ALL },
		    { ACT_MODIFIED, CODE_UPDATE, 0.05 / n, 5e5 / n, statistic, ALL });
}

LOAD(readers_of_a_neighbour)
{
	return ACTS({ ACT_STEAL, CODE_WRITE, 0.5, 1e6, settings, CPUS(0, 0) },
		    { ACT_MODIFIED, CODE_READ, 0.07, 1e6 / n, settings + 1, CPUS(1, -1) },
		    { ACT_CLEAN, CODE_READ, 0.5, (MOVES - 1e6) / n, settings + 1, CPUS(1, -1) },
		    { ACT_STORE, CODE_WRITE, 0, 5e8, ALL });
}

LOAD(neighbouring_updates)
{
	return ACTS({ ACT_MODIFIED, CODE_UPDATE, 0.9, MOVES / 8, tallies, 8, ALL });
}

LOAD(neighbouring_stores)
{
	return ACTS({ ACT_STEAL, CODE_WRITE, 0.8, MOVES / 8, tallies, 8, ALL },
		    { ACT_STORE, CODE_WRITE, 0, 2e6, ALL });
}

LOAD(dram)
{
	return ACTS({ ACT_DRAM, CODE_READ, WAITS(0.7, 250), ALL },
		    { ACT_MODIFIED, CODE_UPDATE, 0.02, 1e6 / n, statistic, ALL });
}

LOAD(mispredicts)
{
	return ACTS({ ACT_MISPREDICT, CODE_WORK, 0.5, ALL });
}

LOAD(one_cpu_of_many)
{
	return ACTS({ ACT_FETCH, CODE_WORK, 0.5, ALL },
		    { ACT_MODIFIED, CODE_READ, WAITS(0.02, 200), ALL },
		    { ACT_MODIFIED, CODE_READ, WAITS(0.1, 200), CPUS(0, 0) });
}

LOAD(a_small_line)
{
	struct server_load load = one_cpu_of_many(n);

	load.acts[3] = (struct act){ ACT_MODIFIED, CODE_UPDATE, WAITS(0.00008, 200), statistic, ALL };
	return load;
}

LOAD(clean_data)
{
	return ACTS({ ACT_CLEAN, CODE_READ, WAITS(0.4, 250), ALL });
}

LOAD(one_clean_table)
{
	return ACTS({ ACT_CLEAN, CODE_READ, WAITS(0.3, 2500), table, ALL });
}

LOAD(snoop_misses)
{
	return ACTS({ ACT_SNOOP_MISS, CODE_READ, WAITS(0.4, 150), ALL });
}

LOAD(own_atomics)
{
	return ACTS({ ACT_ATOMIC, CODE_UPDATE, 0.25, 0.0035 * SCENE_HZ, slots, 128, ALL },
		    { ACT_MODIFIED, CODE_UPDATE, 0.01 / n, 1e5 / n, statistic, ALL });
}

LOAD(idle_poll)
{
	struct server_load load = ACTS({ ACT_FETCH, CODE_WORK, 0.4, CPUS(0, n / 8 - 1) },
				       { ACT_MODIFIED, CODE_READ, WAITS(0.02, 200), CPUS(0, n / 8 - 1) },
				       { ACT_SPIN, CODE_SPIN, 0.95, 0, slots, 128, CPUS(n / 8, -1) });

	load.first_idle = n / 8;
	return load;
}

/* CPU 0 hands work to CPU 1 now and then; the others' rings stay empty. */
LOAD(polled_rings)
{
	return ACTS({ ACT_STEAL, CODE_WRITE, 0.001, 1000, slots, CPUS(0, 0) },
		    { ACT_MODIFIED, CODE_SPIN, 0.0001, 1000, slots, CPUS(1, 1) },
		    { ACT_SPIN, CODE_SPIN, 0.95, 0, slots, 128, CPUS(1, -1) });
}

/* CPU 0 works, and now and then hands a job to those that wait. */
LOAD(idle_pool)
{
	return ACTS({ ACT_STEAL, CODE_WRITE, 0.001, 2000, sequence, CPUS(0, 0) },
		    { ACT_MODIFIED, CODE_SPIN, 0.0002, 2000.0 / n, sequence, CPUS(1, -1) },
		    { ACT_SPIN, CODE_SPIN, 0.9, 0, sequence, CPUS(1, -1) });
}

/* Its loads overlap, so Intel's estimate is 60% where the stalls are 17%. */
LOAD(netperf)
{
	return ACTS({ ACT_FETCH, CODE_WORK, 0.45, ALL },
		    { ACT_MODIFIED, CODE_READ, 0.168, 1.2e7, ALL });
}

struct server_load server_rare_writer(int nr_cpus)
{
	return ACTS({ ACT_STEAL, CODE_WRITE, 0.02, 1e6, settings, CPUS(0, 0) },
		    { ACT_MODIFIED, CODE_READ, 0.1, 1e6, settings + 1, CPUS(nr_cpus - 1, -1) },
		    { ACT_MODIFIED, CODE_READ, WAITS(0.02, 200), ALL },
		    { ACT_STORE, CODE_WRITE, 0, 5e8, ALL });
}

const struct server_case server_cases[] = {
	{ "one atomic counter", one_counter, "counter", "sim_update", SHARING_TRUE, NULL },
	{ "a counter on half the CPUs", counter_on_half, "counter", "sim_update", SHARING_TRUE, NULL },
	{ "a seqlock", seqlock, "sequence", "sim_write", SHARING_TRUE, NULL },
	{ "a lock that seldom moves", held_lock, "big_lock", "sim_update", SHARING_TRUE, NULL },
	{ "readers of a neighbour", readers_of_a_neighbour, "settings", "sim_write", SHARING_FALSE, NULL },
	{ "neighbouring updates", neighbouring_updates, "tallies", "sim_update", SHARING_FALSE, NULL },
	{ "neighbouring stores", neighbouring_stores, "tallies", "sim_write", SHARING_FALSE, NULL },
	{ "main memory", dram, .node = "tma_memory_bound" },
	{ "mispredicts", mispredicts, .node = "tma_bad_speculation" },
	{ "one contended CPU of many", .load = one_cpu_of_many },
	{ "a line with few of the moves", .load = a_small_line },
	{ "clean data across sockets", .load = clean_data },
	{ "one clean table", .load = one_clean_table },
	{ "snoop misses", .load = snoop_misses },
	{ "uncontended atomics", .load = own_atomics },
	{ "idle=poll", .load = idle_poll },
	{ "a poll-mode driver", .load = polled_rings },
	{ "an idle pool", .load = idle_pool },
	{ "netperf", .load = netperf },
	{ 0 },
};
/* clang-format on */

bool server_case_met(const struct server_case *expected, const struct why *why)
{
	const struct model *model = topdown_main(&why->topdown)->model;
	const struct answer *answer = &why->answer;
	const struct line_access *writer;

	if (expected->node)
		return answer->kind == ANSWER_BOTTLENECK &&
		       node_is_within(model, answer->where.node,
				      model_find_node(model, expected->node)->index);
	if (!expected->line)
		return answer->kind == ANSWER_BOTTLENECK || answer->kind == ANSWER_BALANCED;
	writer = answer->line ? line_main_actor(answer->line, true) : NULL;
	return answer->kind == ANSWER_CONTENTION && writer && answer->line->symbol &&
	       !strcmp(answer->line->symbol, expected->line) &&
	       !strcmp(writer->code.function, expected->function) &&
	       answer->line->sharing == expected->sharing;
}
