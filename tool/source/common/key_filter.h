/* SPDX-License-Identifier: GPL-2.0 */
/* -p and --cgroup, for counts that are there already. */
#ifndef SOURCE_COMMON_KEY_FILTER_H
#define SOURCE_COMMON_KEY_FILTER_H

#include <sys/types.h>

#include "topdown/counts/counts.h"
#include "util/error.h"

/* All zeroes is every key. */
struct key_filter {
	pid_t pid;
	const char *cgroup; /* and its descendants; from the root cgroup, or from /sys/fs/cgroup */
};

static inline bool key_filter_is_set(const struct key_filter *filter)
{
	return filter->pid || filter->cgroup;
}

/* As the module's reader would have. Never a CPU, nor the row of those that had no room. */
bool key_filter_selects(const struct key_filter *filter, const struct scope_counts *scope);

/* Tells the reader what is selected, if anything. */
void key_filter_note(const struct key_filter *filter, struct counts *counts);

/* Drops the other scopes. Fails if none is left. */
int key_filter_apply(const struct key_filter *filter, struct counts *counts, struct error *err);

#endif
