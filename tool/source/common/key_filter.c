// SPDX-License-Identifier: GPL-2.0
/* Turns a scope's name back into its key, for keys.c to judge. */
#include "source/common/key_filter.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "source/common/keys.h"
#include "util/alloc.h"
#include "util/escape.h"

bool key_filter_selects(const struct key_filter *filter, const struct scope_counts *scope)
{
	const char *slash = scope->name ? strrchr(scope->name, '/') : NULL;
	struct counts scratch = { 0 };
	struct key key = { 0 };
	bool selected;

	if (!slash)
		return false;
	key.id = strtoull(slash + 1, NULL, 10);
	snprintf(key.name, sizeof(key.name), "%s", scope->name);
	selected = key_scope(&scratch, &key, filter);
	counts_free(&scratch);
	return selected;
}

void key_filter_note(const struct key_filter *filter, struct counts *counts)
{
	char *path = escape_ascii(filter->cgroup ?: "");

	if (filter->cgroup)
		counts_note(counts, "Only the cgroup %s and those below it are counted.", path);
	else if (filter->pid)
		counts_note(counts, "Only process %d is counted.", filter->pid);
	free(path);
}

int key_filter_apply(const struct key_filter *filter, struct counts *counts, struct error *err)
{
	struct counts others = { 0 };
	size_t kept = 0;

	for (size_t i = 0; i < counts->nr_scopes; i++) {
		if (key_filter_selects(filter, &counts->scopes[i]))
			counts->scopes[kept++] = counts->scopes[i];
		else
			*APPEND(others.scopes, others.nr_scopes) = counts->scopes[i];
	}
	counts->nr_scopes = kept;
	counts_free(&others);
	key_filter_note(filter, counts);
	return kept ? 0 : keys_none_selected(filter, counts, err);
}
