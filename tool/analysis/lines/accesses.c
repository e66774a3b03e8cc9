// SPDX-License-Identifier: GPL-2.0
/* Everything here is sorting, and then taking runs of equal things. */
#include "analysis/lines/accesses.h"

#include <stdlib.h>
#include <string.h>

#include "util/alloc.h"
#include "util/order.h"

#define MAX_SKID_FRAMES 3

static const struct use *use_at(const void *named)
{
	return ((const struct named_use *)named)->sighting.use;
}

static int by_instruction(const void *left, const void *right)
{
	const struct use_key *a = &use_at(left)->key, *b = &use_at(right)->key;

	return ORDER(a->spots[0], b->spots[0])	   ?:
		       ORDER(a->offset, b->offset) ?:
						     ORDER(a->exact, b->exact);
}

static void name_access(struct named_use *named, struct data_spot spot, struct symbols *symbols)
{
	struct sighting *sighting = &named->sighting;
	const struct use_key *key = &sighting->use->key;
	struct instruction instruction;

	symbols_code(symbols, key->spots[0], &named->code);
	if (key->exact && symbols_instruction(symbols, key->spots[0], &instruction)) {
		sighting->size = instruction.width;
		sighting->modifies = instruction.modifies;
	}
	spot.distance += key->offset;
	if (symbols_data(symbols, spot, sighting->size, &named->datum) && !sighting->size)
		sighting->size = named->datum.field_size;
}

static void name_path(struct named_use *named, struct symbols *symbols)
{
	const uint64_t *callers = use_at(named)->key.spots + 1;
	struct line_path *path = &named->path;
	struct code code;

	*path = (struct line_path){ .samples = use_at(named)->samples };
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

struct named_use *accesses_name(const struct ledger *ledger, const struct ledger_line *line,
				struct symbols *symbols)
{
	struct named_use *uses = xcalloc(line->nr_uses, sizeof(*uses));
	size_t nr = 0;

	for (size_t i = 0; i < ledger->uses.nr; i++) {
		const struct use *use = table_at(&ledger->uses, i);

		if (use->key.line == table_index(&ledger->lines, line))
			uses[nr++].sighting.use = use;
	}
	qsort(uses, nr, sizeof(*uses), by_instruction);
	for (size_t i = 0; i < nr; i++) {
		const struct use *use = use_at(&uses[i]);

		if (i && !by_instruction(&uses[i - 1], &uses[i]))
			uses[i] = uses[i - 1];
		else
			name_access(&uses[i], line->place.spot, symbols);
		uses[i].sighting.use = use;
		name_path(&uses[i], symbols);
	}
	return uses;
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

static int by_access(const void *left, const void *right)
{
	const struct named_use *a = left, *b = right;

	return ORDER(use_at(a)->key.offset, use_at(b)->key.offset)	 ?:
		       ORDER(use_at(a)->key.store, use_at(b)->key.store) ?:
		       ORDER(a->sighting.size, b->sighting.size)	 ?:
		       ORDER(a->sighting.modifies, b->sighting.modifies) ?:
		       by_code(&a->code, &b->code)			 ?:
		       strcmp(use_at(a)->process, use_at(b)->process);
}

static int by_task(const void *left, const void *right)
{
	const struct use *a = use_at(left), *b = use_at(right);

	return ORDER(a->pid, b->pid) ?: ORDER(a->key.tid, b->key.tid);
}

static int by_path(const void *left, const void *right)
{
	const struct line_path *a = &((const struct named_use *)left)->path,
			       *b = &((const struct named_use *)right)->path;
	int order = 0;

	for (int i = 0; !order && i < LINE_PATH_DEPTH; i++)
		order = names_order(a->callers[i], b->callers[i]);
	return order;
}

/* Returns the process with the most samples. */
static pid_t count_tasks(struct named_use *uses, size_t nr, int *nr_processes, int *nr_threads)
{
	uint64_t samples = 0, most = 0;
	pid_t busiest = 0;

	qsort(uses, nr, sizeof(*uses), by_task);
	for (size_t i = 0; i < nr; i++) {
		bool new_process = !i || use_at(&uses[i])->pid != use_at(&uses[i - 1])->pid;

		*nr_processes += new_process;
		*nr_threads += !i || by_task(&uses[i - 1], &uses[i]);
		samples = (new_process ? 0 : samples) + use_at(&uses[i])->samples;
		if (samples > most) {
			most = samples;
			busiest = use_at(&uses[i])->pid;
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

static void find_paths(struct named_use *uses, size_t nr, struct line_access *access)
{
	qsort(uses, nr, sizeof(*uses), by_path);
	for (size_t first = 0, end; first < nr; first = end) {
		struct line_path path = uses[first].path;

		for (end = first + 1; end < nr && !by_path(&uses[first], &uses[end]); end++)
			path.samples += uses[end].path.samples;
		if (path.depth)
			offer_path(access, &path);
	}
}

static void merge(struct named_use *uses, size_t nr, struct names *names,
		  struct line_access *access)
{
	const struct use *first = use_at(uses);

	*access = (struct line_access){
		.offset = (int)first->key.offset,
		.size = uses->sighting.size,
		.store = first->key.store,
		.modifies = uses->sighting.modifies && !first->key.store,
		.field = uses->datum.field,
		.code = uses->code,
		.process = names_add(names, first->process),
	};
	for (size_t i = 0; i < nr; i++) {
		access->samples += use_at(&uses[i])->samples;
		access->remote_samples += use_at(&uses[i])->remote_samples;
	}
	access->pid = count_tasks(uses, nr, &access->nr_processes, &access->nr_threads);
	find_paths(uses, nr, access);
}

static int for_reading(const void *left, const void *right)
{
	const struct line_access *a = left, *b = right;

	return ORDER(a->offset, b->offset)	     ?:
		       ORDER(a->store, b->store)     ?:
		       ORDER(b->samples, a->samples) ?:
						       by_code(&a->code, &b->code);
}

void accesses_merge(struct named_use *uses, size_t nr, struct names *names, struct line *line)
{
	count_tasks(uses, nr, &line->nr_processes, &line->nr_threads);
	qsort(uses, nr, sizeof(*uses), by_access);
	for (size_t first = 0, end; first < nr; first = end) {
		for (end = first + 1; end < nr && !by_access(&uses[first], &uses[end]); end++)
			continue;
		merge(uses + first, end - first, names, APPEND(line->accesses, line->nr_accesses));
	}
	if (line->accesses)
		qsort(line->accesses, line->nr_accesses, sizeof(*line->accesses), for_reading);
}
