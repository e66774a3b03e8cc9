// SPDX-License-Identifier: GPL-2.0
/* Picks a line's main readers and writers from its accesses. */
#include <string.h>

#include "analysis/lines/lines.h"
#include "analysis/lines/lock_code.h"
#include "util/names.h"

#define for_each_access(access, line)                             \
	for (const struct line_access *access = (line)->accesses; \
	     (access) < (line)->accesses + (line)->nr_accesses; (access)++)

const char *line_actor_name(const struct line_access *access)
{
	return line_lock_caller(access) ?: access->code.function;
}

static bool is_alike(const struct line_access *a, const struct line_access *b, bool by_field)
{
	return line_access_writes(a) == line_access_writes(b) &&
	       !names_order(line_actor_name(a), line_actor_name(b)) &&
	       (!by_field || a->field == b->field);
}

/* Passes over those that are like one of @taken. */
static const struct line_access *busiest(const struct line *line, bool writers, bool by_field,
					 const struct line_access **taken, int nr_taken)
{
	const struct line_access *best = NULL;
	uint64_t most = 0;

	for_each_access(one, line) {
		bool wanted =
			line_access_writes(one) == writers && (by_field || one->code.function);
		uint64_t samples = 0;

		for (int i = 0; i < nr_taken; i++)
			wanted &= !is_alike(one, taken[i], true);
		if (!wanted)
			continue;
		for_each_access(other, line)
			samples += is_alike(one, other, by_field) ? other->samples : 0;
		if (samples > most || (best && samples == most && one->samples > best->samples)) {
			most = samples;
			best = one;
		}
	}
	return best;
}

const struct line_access *line_main_actor(const struct line *line, bool writers)
{
	return busiest(line, writers, false, NULL, 0);
}

struct cpuset line_actor_cpus(const struct line *line, bool writers)
{
	struct cpuset cpus = { 0 };

	for_each_access(access, line)
		if (line_access_writes(access) == writers)
			cpus = cpuset_or(&cpus, &access->cpus);
	return cpus;
}

int line_actors(const struct line *line, bool writers, const struct line_access **actors, int most)
{
	int nr = (actors[0] = line_main_actor(line, writers)) != NULL;

	while (nr < most && (actors[nr] = busiest(line, writers, true, actors, nr)))
		nr++;
	return nr;
}

/* Any other function that has a source line speaks for itself. */
const char *line_lock_caller(const struct line_access *access)
{
	const char *name = access->code.function ?: "";
	bool locking = strstr(name, "_lock") || strstr(name, "_unlock") ||
		       strstr(name, "_trylock") || strstr(name, "_rwlock");

	if (!is_lock_code(name) && (!locking || access->code.source.file))
		return NULL;
	for (int p = 0; p < access->nr_paths; p++)
		for (int i = 0; i < access->paths[p].depth; i++)
			if (!is_lock_code(access->paths[p].callers[i]))
				return access->paths[p].callers[i];
	return NULL;
}

bool line_implies_store(const struct line *line, const struct line_access *access)
{
	if (!access->modifies)
		return false;
	for_each_access(other, line)
		if (other->store && other->offset == access->offset &&
		    other->code.function == access->code.function)
			return false;
	return true;
}
