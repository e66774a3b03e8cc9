// SPDX-License-Identifier: GPL-2.0
/* Subtracts scope from scope, also where a process has changed its name in between. */
#include "topdown/counts/growth.h"

#include <stdlib.h>
#include <string.h>

#include "topdown/counts/roster.h"
#include "util/alloc.h"

/* The scopes whose names are gone. A key never goes, so each has a new one. */
struct orphans {
	struct scope_counts **at;
	size_t nr;
};

static struct orphans find_orphans(const struct counts *now, const struct counts *before)
{
	struct orphans orphans = { 0 };
	struct roster roster = { 0 };

	for (size_t i = 0; now->keys == KEYS_PROCESS && i < before->nr_scopes; i++)
		if (before->scopes[i].name && !roster_find(&roster, now, &before->scopes[i]))
			*APPEND(orphans.at, orphans.nr) = &before->scopes[i];
	roster_clear(&roster);
	return orphans;
}

static struct scope_counts *adopt(struct orphans *orphans, const char *name)
{
	const char *pid = name ? strrchr(name, '/') : NULL;

	for (size_t i = 0; pid && i < orphans->nr; i++) {
		struct scope_counts *orphan = orphans->at[i];

		if (!strcmp(strrchr(orphan->name, '/') ?: "", pid)) {
			orphans->at[i] = orphans->at[--orphans->nr];
			return orphan;
		}
	}
	return NULL;
}

static void add_growth(struct counts *growth, struct scope_counts now, struct scope_counts before)
{
	struct counts one = { 0 };

	/* An idle CPU has at least been watched. */
	if (now.weight < before.weight ||
	    (now.weight == before.weight && (now.cpu < 0 || now.seconds <= before.seconds)))
		return;
	before.cpu = now.cpu;
	before.name = now.name;
	counts_add_scopes(&one, &(struct counts){ .scopes = &now, .nr_scopes = 1 }, 1);
	counts_add_scopes(&one, &(struct counts){ .scopes = &before, .nr_scopes = 1 }, -1);
	*APPEND(growth->scopes, growth->nr_scopes) = one.scopes[0];
	free(one.scopes);
}

void counts_growth(struct counts *growth, const struct counts *now, const struct counts *before)
{
	struct orphans orphans = find_orphans(now, before);
	struct roster roster = { 0 };

	growth->seconds = now->seconds - before->seconds;
	for (size_t i = 0; i < now->nr_scopes; i++) {
		const struct scope_counts *scope = &now->scopes[i];
		const struct scope_counts *old =
			roster_find(&roster, before, scope) ?: adopt(&orphans, scope->name);
		/* A key's time is that of the whole collection, however late it came. */
		struct scope_counts none = { .seconds = scope->name ? before->seconds : 0 };

		add_growth(growth, *scope, old ? *old : none);
	}
	roster_clear(&roster);
	free(orphans.at);
}
