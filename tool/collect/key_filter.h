/* SPDX-License-Identifier: GPL-2.0 */
/* -p and --cgroup, for counts that are there already. */
#ifndef COLLECT_KEY_FILTER_H
#define COLLECT_KEY_FILTER_H

#include "collect/module.h"

static inline bool key_filter_is_set(const struct key_filter *filter)
{
	return filter->pid || filter->cgroup;
}

/* As the module's reader would have. Never a CPU, nor the row of those that had no room. */
bool key_filter_selects(const struct key_filter *filter, const struct source *source);

/* Tells the reader what is selected, if anything. */
void key_filter_note(const struct key_filter *filter, struct counts *counts);

/* Drops the other sources. Fails if none is left. */
int key_filter_apply(const struct key_filter *filter, struct counts *counts, struct error *err);

#endif
