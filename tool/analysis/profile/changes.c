// SPDX-License-Identifier: GPL-2.0
/* The functions whose share differs most between two runs. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "analysis/profile/stacks.h"
#include "util/alloc.h"
#include "util/order.h"

static int by_name(const void *a, const void *b)
{
	return strcmp(((const struct share_change *)a)->name,
		      ((const struct share_change *)b)->name);
}

static double growth(const struct share_change *change)
{
	return change->share[RUN_AFTER] - change->share[RUN_BEFORE];
}

static int by_size(const void *a, const void *b)
{
	return ORDER(fabs(growth(b)), fabs(growth(a))) ?: by_name(a, b);
}

struct profile_changes profile_changes_of(const struct stacks *stacks, size_t top)
{
	struct share_change *changes = xcalloc(stacks->frames.nr, sizeof(*changes));
	size_t nr = 0, merged = 0;

	for (const struct frame *frame = stacks->root.child; frame; frame = frame_next(frame, true))
		if (frame->self[RUN_BEFORE] + frame->self[RUN_AFTER] > 0)
			changes[nr++] = (struct share_change){
				frame->name,
				{ frame->self[RUN_BEFORE] / stacks->root.total[RUN_BEFORE],
				  frame->self[RUN_AFTER] / stacks->root.total[RUN_AFTER] }
			};
	qsort(changes, nr, sizeof(*changes), by_name);
	for (size_t i = 0; i < nr; i++) {
		if (!merged || changes[merged - 1].name != changes[i].name)
			changes[merged++] = changes[i];
		else
			for (int run = 0; run < NR_RUNS; run++)
				changes[merged - 1].share[run] += changes[i].share[run];
	}
	qsort(changes, merged, sizeof(*changes), by_size);
	return (struct profile_changes){ stacks->root.total, changes, merged < top ? merged : top };
}
