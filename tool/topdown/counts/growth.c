// SPDX-License-Identifier: GPL-2.0
/* Subtracts source from source, also where a process has changed its name in between. */
#include "topdown/counts/growth.h"

#include <stdlib.h>
#include <string.h>

#include "topdown/counts/roster.h"
#include "util/alloc.h"

/* The sources whose names are gone. A key never goes, so each has a new one. */
struct orphans {
	struct source **at;
	size_t nr;
};

static struct orphans find_orphans(const struct counts *now, const struct counts *before)
{
	struct orphans orphans = { 0 };
	struct roster roster = { 0 };

	for (size_t i = 0; now->keys == KEYS_PROCESS && i < before->nr_sources; i++)
		if (before->sources[i].name && !roster_find(&roster, now, &before->sources[i]))
			*APPEND(orphans.at, orphans.nr) = &before->sources[i];
	roster_clear(&roster);
	return orphans;
}

static struct source *adopt(struct orphans *orphans, const char *name)
{
	const char *pid = name ? strrchr(name, '/') : NULL;

	for (size_t i = 0; pid && i < orphans->nr; i++) {
		struct source *orphan = orphans->at[i];

		if (!strcmp(strrchr(orphan->name, '/') ?: "", pid)) {
			orphans->at[i] = orphans->at[--orphans->nr];
			return orphan;
		}
	}
	return NULL;
}

static void add_growth(struct counts *growth, struct source now, struct source before)
{
	struct counts one = { 0 };

	/* An idle CPU has at least been watched. */
	if (now.weight < before.weight ||
	    (now.weight == before.weight && (now.cpu < 0 || now.seconds <= before.seconds)))
		return;
	before.cpu = now.cpu;
	before.name = now.name;
	counts_add_sources(&one, &(struct counts){ .sources = &now, .nr_sources = 1 }, 1);
	counts_add_sources(&one, &(struct counts){ .sources = &before, .nr_sources = 1 }, -1);
	*APPEND(growth->sources, growth->nr_sources) = one.sources[0];
	free(one.sources);
}

void counts_growth(struct counts *growth, const struct counts *now, const struct counts *before)
{
	struct orphans orphans = find_orphans(now, before);
	struct roster roster = { 0 };

	growth->seconds = now->seconds - before->seconds;
	for (size_t i = 0; i < now->nr_sources; i++) {
		const struct source *source = &now->sources[i];
		const struct source *old =
			roster_find(&roster, before, source) ?: adopt(&orphans, source->name);
		/* A key's time is that of the whole collection, however late it came. */
		struct source none = { .seconds = source->name ? before->seconds : 0 };

		add_growth(growth, *source, old ? *old : none);
	}
	roster_clear(&roster);
	free(orphans.at);
}
