// SPDX-License-Identifier: GPL-2.0
/*
 * Samples of cycles say how long a loop spun, and samples of its loads say on what. In the queue of
 * a kernel lock the loads say nothing, so that time goes to the lock which the same caller took.
 */
#include <string.h>

#include "analysis/lines/lock_code.h"
#include "analysis/lines/weigh.h"
#include "symbols/flow.h"
#include "util/alloc.h"

#define LOADS_MEMORY ((size_t)1 << 20)
#define FEWEST_SAMPLES 3 /* of a line, before its loads are decoded */
/* A loop may test a flag besides the lock. It waits for the line that changes. */
#define UNSEEN_CHANGE 0.1
#define NO_CHANGE 0.001
/* Where the lock's fast path is inlined, the caller's own misses have to point to it. */
#define NOT_LOCK_CODE 0.001

/* A loop, or the queues that one caller joins. */
struct wait {
	struct spin_loop loop;
	const char *caller;
	double cycles, samples;
	double claims;
};

struct decoded_load {
	uint64_t spot;
	size_t wait; /* 1 + its index; 0 if it does not spin */
	int length;  /* of its own shortest loop */
};

struct spinning {
	struct evidence *evidence;
	bool final;
	struct hashmap loads;
	struct wait *waits;
	size_t nr_waits;
};

static const char *kernel_function(const struct spinning *spinning, uint64_t spot)
{
	struct code code = { 0 };

	if (spinning->final && spot_object(spot) == SPOT_KERNEL_OBJECT)
		symbols_function(spinning->evidence->symbols, spot, &code);
	return code.function;
}

static const char *lock_caller(const struct spinning *spinning, const uint64_t *spots)
{
	for (int i = 0; i < TIME_DEPTH; i++) {
		const char *function = kernel_function(spinning, spots[i]);

		if (!is_lock_code(function))
			return function;
	}
	return NULL;
}

/* Interrupts that the idle task takes are work. With idle=poll, the rest counts cycles too. */
static bool is_idling(const struct spinning *spinning, const struct code_key *key)
{
	for (int i = 0; key->idle_task && i < TIME_DEPTH; i++) {
		const char *function = kernel_function(spinning, key->spots[i]);

		if (function && (strstr(function, "irq") || strstr(function, "sysvec") ||
				 is_lock_code(function)))
			return false;
		if (function ? !!strstr(function, "idle") : !i)
			return true;
	}
	return false;
}

/* Of the loops around one pause, the shortest is the wait; the others only contain it. */
static void decode_load(struct spinning *spinning, uint64_t spot)
{
	struct decoded_load *load;
	struct spin_loop loop;
	size_t at = 0;

	if (hashmap_find(&spinning->loads, &spot))
		return;
	load = hashmap_get(&spinning->loads, &spot);
	if (!load || !flow_find_spin(spinning->evidence->symbols, spot, &loop))
		return;
	while (at < spinning->nr_waits && spinning->waits[at].loop.id != loop.id)
		at++;
	if (at == spinning->nr_waits)
		APPEND(spinning->waits, spinning->nr_waits)->loop = loop;
	else if (loop.length < spinning->waits[at].loop.length)
		spinning->waits[at].loop = loop;
	load->wait = at + 1;
	load->length = loop.length;
}

static void find_loops(struct spinning *spinning)
{
	const struct cacheline_table *table = &spinning->evidence->table;

	for_each_table_access(access, table) {
		const uint64_t *samples = line_of_access(table, access)->samples;

		access->lost = 0;
		access->spins = false;
		access->queues = is_queue_code(kernel_function(spinning, access->key.spots[0]));
		if (!access->key.store && !access->queues && access->key.exact &&
		    samples[MEM_LOAD] + samples[MEM_MISS] + samples[MEM_LOCAL_HITM] +
				    samples[MEM_REMOTE_HITM] >=
			    FEWEST_SAMPLES)
			decode_load(spinning, access->key.spots[0]);
	}
}

static struct wait *queue_of(struct spinning *spinning, const char *caller)
{
	for (size_t i = 0; i < spinning->nr_waits; i++)
		if (!spinning->waits[i].loop.length && spinning->waits[i].caller == caller)
			return &spinning->waits[i];
	return NULL;
}

static struct wait *wait_at(struct spinning *spinning, const struct code_key *key)
{
	if (is_queue_code(kernel_function(spinning, key->spots[0]))) {
		const char *caller = lock_caller(spinning, key->spots);
		struct wait *queue =
			queue_of(spinning, caller) ?: APPEND(spinning->waits, spinning->nr_waits);

		queue->caller = caller;
		return queue;
	}
	for (struct wait *wait = spinning->waits; wait < spinning->waits + spinning->nr_waits;
	     wait++)
		for (int i = 0; i < wait->loop.length; i++)
			if (wait->loop.spots[i] == key->spots[0])
				return wait;
	return NULL;
}

static void time_waits(struct spinning *spinning)
{
	struct evidence *evidence = spinning->evidence;
	double scale = evidence->scales[MEM_CYCLES];

	evidence->cycles = evidence->time.cycles * scale;
	for (size_t i = 0; i < evidence->time.code.nr; i++) {
		const struct code_time *code = hashmap_at(&evidence->time.code, i);
		struct wait *wait;

		if (is_idling(spinning, &code->key)) {
			evidence->cycles -= code->cycles * scale;
			continue;
		}
		wait = wait_at(spinning, &code->key);
		if (wait) {
			wait->cycles += code->cycles * scale;
			wait->samples += (double)code->samples;
		}
	}
}

static double chance_of_change(const struct cacheline *line)
{
	if (line->samples[MEM_WATCHED] || line->samples[MEM_STORE] ||
	    line->samples[MEM_LOCAL_HITM] || line->samples[MEM_REMOTE_HITM])
		return 1;
	return line->watched == ALL_WORDS ? NO_CHANGE : UNSEEN_CHANGE;
}

/* The wait on which @access has a claim, and how large that is beside the others'. */
static struct wait *claim_of(struct spinning *spinning, const struct access *access, double *claim)
{
	const struct cacheline *line = line_of_access(&spinning->evidence->table, access);
	const struct decoded_load *load = hashmap_find(&spinning->loads, &access->key.spots[0]);
	const char *function;

	*claim = access->events + access->misses;
	if (access->key.store || access->queues)
		return NULL;
	if (load && load->wait && spinning->waits[load->wait - 1].loop.length == load->length) {
		*claim *= chance_of_change(line);
		return &spinning->waits[load->wait - 1];
	}
	function = kernel_function(spinning, access->key.spots[0]);
	if (!function || access->key.any_load)
		return NULL;
	*claim *= is_lock_code(function) ? 1 : NOT_LOCK_CODE;
	return queue_of(spinning, lock_caller(spinning, access->key.spots));
}

static void add_spun(struct line_loss *loss, const struct wait *wait, double cycles)
{
	loss->spun += cycles;
	loss->variance += cycles * wait->cycles / wait->samples;
}

static void share_out(struct spinning *spinning)
{
	const struct cacheline_table *table = &spinning->evidence->table;
	struct wait *wait;
	double claim;

	for_each_table_access(access, table) {
		wait = claim_of(spinning, access, &claim);
		if (wait)
			wait->claims += claim;
	}
	for_each_table_access(access, table) {
		wait = claim_of(spinning, access, &claim);
		if (!wait || !(wait->cycles > 0 && claim > 0))
			continue;
		access->spins = wait->loop.length;
		access->lost = wait->cycles * claim / wait->claims;
		add_spun(&line_of_access(table, access)->loss, wait, access->lost);
	}
	for (wait = spinning->waits; wait < spinning->waits + spinning->nr_waits; wait++)
		if (!wait->loop.length && !(wait->claims > 0))
			add_spun(&spinning->evidence->queued, wait, wait->cycles);
}

void weigh_spinning(struct evidence *evidence, bool final)
{
	struct spinning spinning = { .evidence = evidence, .final = final };

	hashmap_init(&spinning.loads, sizeof(uint64_t), sizeof(struct decoded_load), LOADS_MEMORY);
	find_loops(&spinning);
	time_waits(&spinning);
	share_out(&spinning);
	hashmap_free(&spinning.loads);
	free(spinning.waits);
}
