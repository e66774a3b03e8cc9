// SPDX-License-Identifier: GPL-2.0
/* Everything here is sorting, and then taking runs of equal things. */
#include "analysis/lines/accesses.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "analysis/lines/lock_code.h"
#include "symbols/flow.h"
#include "util/alloc.h"
#include "util/order.h"

#define MAX_SKID_FRAMES 3

static const struct access *access_at(const void *named)
{
	return ((const struct named_access *)named)->sized.access;
}

static int by_instruction(const void *left, const void *right)
{
	const struct access_key *a = &access_at(left)->key, *b = &access_at(right)->key;

	return ORDER(a->spots[0], b->spots[0])	   ?:
		       ORDER(a->offset, b->offset) ?:
		       ORDER(a->exact, b->exact)   ?:
						     ORDER(a->watched, b->watched);
}

/* A watchpoint tells the word, and the instruction how much of it, or beyond it, was written. */
static uint64_t size_watched(struct sized_access *sized, struct symbols *symbols)
{
	uint64_t last = sized->access->key.spots[0];
	struct instruction instruction;
	uint64_t spot = flow_previous(symbols, last + 1, &instruction);
	int width = spot ? instruction.width : 0;

	sized->size = width == 2 * WATCHED_BYTES ? width : WATCHED_BYTES;
	sized->vague = width < WATCHED_BYTES;
	sized->modifies = width && instruction.modifies;
	return width ? spot : last;
}

static void name_access(struct named_access *named, struct data_spot spot, struct symbols *symbols)
{
	struct sized_access *sized = &named->sized;
	const struct access_key *key = &sized->access->key;
	struct instruction instruction;

	symbols_code(symbols, key->watched ? size_watched(sized, symbols) : key->spots[0],
		     &named->code);
	if (key->exact && symbols_instruction(symbols, key->spots[0], &instruction)) {
		sized->size = instruction.width;
		sized->modifies = instruction.modifies;
	}
	sized->size = sized->size ?: sized->access->width;
	sized->modifies |= sized->access->modifies;
	spot.distance += key->offset;
	if (symbols_data(symbols, spot, sized->size, &named->datum) && !sized->size)
		sized->size = named->datum.field_size;
}

/* An 8-byte write sets off two watchpoints, and the first stands for it. */
static bool is_upper_half(const struct sized_access *sized)
{
	return sized->access->key.watched && sized->access->key.offset % sized->size;
}

static void name_path(struct named_access *named, struct symbols *symbols)
{
	const uint64_t *callers = access_at(named)->key.spots + 1;
	struct line_path *path = &named->path;
	struct code code;

	*path = (struct line_path){ .samples = access_at(named)->samples };
	while (path->depth < LINE_PATH_DEPTH && callers[path->depth]) {
		symbols_function(symbols, callers[path->depth], &code);
		path->callers[path->depth++] = symbols_label(symbols, &code);
	}
	/* The chain is the interrupt's, which may have come after the function had made a call. */
	for (int skid = 1; skid <= path->depth && skid <= MAX_SKID_FRAMES; skid++) {
		if (path->callers[skid - 1] != named->code.function)
			continue;
		path->depth -= skid;
		memmove(path->callers, path->callers + skid, path->depth * sizeof(*path->callers));
		memset(path->callers + path->depth, 0, skid * sizeof(*path->callers));
		break;
	}
}

struct named_access *accesses_name(const struct evidence *evidence, const struct cacheline *line,
				   size_t *nr)
{
	struct named_access *accesses = xcalloc(line->nr_accesses, sizeof(*accesses));
	size_t all = 0;

	for_each_table_access(access, &evidence->table)
		if (line_of_access(&evidence->table, access) == line &&
		    (!access->key.any_load || access->spins || evidence->summary->classed))
			accesses[all++].sized.access = access;
	qsort(accesses, all, sizeof(*accesses), by_instruction);
	for (size_t i = 0; i < all; i++) {
		const struct access *access = access_at(&accesses[i]);

		if (i && !by_instruction(&accesses[i - 1], &accesses[i]))
			accesses[i] = accesses[i - 1];
		else
			name_access(&accesses[i], line->place.spot, evidence->symbols);
		accesses[i].sized.access = access;
		name_path(&accesses[i], evidence->symbols);
	}
	*nr = 0;
	for (size_t i = 0; i < all; i++)
		if (!is_upper_half(&accesses[i].sized))
			accesses[(*nr)++] = accesses[i];
	return accesses;
}

static int by_code(const struct code *a, const struct code *b)
{
	return names_order(a->object, b->object)		   ?:
		       names_order(a->function, b->function)	   ?:
		       names_order(a->source.file, b->source.file) ?:
		       ORDER(a->source.line, b->source.line)	   ?:
		       a->function				   ? 0 :
								     ORDER(a->address, b->address);
}

/* Lock code is told apart by who took the lock. */
static const char *lock_caller(const struct named_access *named)
{
	for (int i = 0; is_lock_code(named->code.function) && i < named->path.depth; i++)
		if (!is_lock_code(named->path.callers[i]))
			return named->path.callers[i];
	return NULL;
}

static int by_access(const void *left, const void *right)
{
	const struct named_access *a = left, *b = right;

	return ORDER(access_at(a)->key.offset, access_at(b)->key.offset)       ?:
		       ORDER(access_at(a)->key.store, access_at(b)->key.store) ?:
		       ORDER(a->sized.size, b->sized.size)		       ?:
		       ORDER(a->sized.modifies, b->sized.modifies)	       ?:
		       by_code(&a->code, &b->code)			       ?:
		       names_order(lock_caller(a), lock_caller(b))	       ?:
		       strcmp(access_at(a)->process, access_at(b)->process);
}

static int by_task(const void *left, const void *right)
{
	const struct access *a = access_at(left), *b = access_at(right);

	return ORDER(a->pid, b->pid) ?: ORDER(a->key.tid, b->key.tid);
}

static int by_path(const void *left, const void *right)
{
	const struct line_path *a = &((const struct named_access *)left)->path,
			       *b = &((const struct named_access *)right)->path;
	int order = 0;

	for (int i = 0; !order && i < LINE_PATH_DEPTH; i++)
		order = names_order(a->callers[i], b->callers[i]);
	return order;
}

/* Returns the process with the most samples. */
static pid_t count_tasks(struct named_access *accesses, size_t nr, int *nr_processes,
			 int *nr_threads)
{
	uint64_t samples = 0, most = 0;
	pid_t busiest = 0;

	qsort(accesses, nr, sizeof(*accesses), by_task);
	for (size_t i = 0; i < nr; i++) {
		bool new_process =
			!i || access_at(&accesses[i])->pid != access_at(&accesses[i - 1])->pid;

		*nr_processes += new_process;
		*nr_threads += !i || by_task(&accesses[i - 1], &accesses[i]);
		samples = (new_process ? 0 : samples) + access_at(&accesses[i])->samples;
		if (samples > most) {
			most = samples;
			busiest = access_at(&accesses[i])->pid;
		}
	}
	return busiest;
}

static void offer_path(struct line_access *access, const struct line_path *path)
{
	int at = access->nr_paths;

	if (access->nr_paths < LINE_MAX_PATHS)
		access->nr_paths++;
	for (; at && access->paths[at - 1].samples < path->samples; at--)
		if (at < LINE_MAX_PATHS)
			access->paths[at] = access->paths[at - 1];
	if (at < LINE_MAX_PATHS)
		access->paths[at] = *path;
}

static void find_paths(struct named_access *accesses, size_t nr, struct line_access *access)
{
	qsort(accesses, nr, sizeof(*accesses), by_path);
	for (size_t first = 0, end; first < nr; first = end) {
		struct line_path path = accesses[first].path;

		for (end = first + 1; end < nr && !by_path(&accesses[first], &accesses[end]); end++)
			path.samples += accesses[end].path.samples;
		if (path.depth)
			offer_path(access, &path);
	}
}

static void merge(struct named_access *accesses, size_t nr, double cycles, struct names *names,
		  struct line_access *access)
{
	const struct access *first = access_at(accesses);

	*access = (struct line_access){
		.offset = (int)first->key.offset,
		.size = accesses->sized.size,
		.store = first->key.store,
		.modifies = accesses->sized.modifies && !first->key.store,
		.field = accesses->datum.field,
		.code = accesses->code,
		.process = names_add(names, first->process),
	};
	for (size_t i = 0; i < nr; i++) {
		const struct access *one = access_at(&accesses[i]);

		access->samples += one->samples;
		access->remote_samples += one->remote_samples;
		access->watched_samples += one->key.watched ? one->samples : 0;
		access->lost += cycles > 0 ? one->lost / cycles : NAN;
		access->spins |= one->spins;
		cpuset_add(&access->cpus, one->cpu);
	}
	access->pid = count_tasks(accesses, nr, &access->nr_processes, &access->nr_threads);
	find_paths(accesses, nr, access);
}

static int for_reading(const void *left, const void *right)
{
	const struct line_access *a = left, *b = right;

	return ORDER(a->offset, b->offset)	     ?:
		       ORDER(a->store, b->store)     ?:
		       ORDER(b->samples, a->samples) ?:
						       by_code(&a->code, &b->code);
}

void accesses_merge(struct named_access *accesses, size_t nr, double cycles, struct names *names,
		    struct line *line)
{
	count_tasks(accesses, nr, &line->nr_processes, &line->nr_threads);
	for (size_t i = 0; i < nr; i++)
		if (access_at(&accesses[i])->lost > 0)
			cpuset_add(&line->cpus, access_at(&accesses[i])->cpu);
	qsort(accesses, nr, sizeof(*accesses), by_access);
	for (size_t first = 0, end; first < nr; first = end) {
		for (end = first + 1; end < nr && !by_access(&accesses[first], &accesses[end]);
		     end++)
			continue;
		merge(accesses + first, end - first, cycles, names,
		      APPEND(line->accesses, line->nr_accesses));
	}
	if (line->accesses)
		qsort(line->accesses, line->nr_accesses, sizeof(*line->accesses), for_reading);
}
