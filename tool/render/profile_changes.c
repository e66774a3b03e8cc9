// SPDX-License-Identifier: GPL-2.0
/* The functions whose share differs most between two runs, as text or JSON. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "render/profile.h"
#include "render/sampled.h"
#include "util/alloc.h"
#include "util/order.h"

struct change {
	const char *name;
	double share[NR_RUNS];
};

static int by_name(const void *a, const void *b)
{
	return strcmp(((const struct change *)a)->name, ((const struct change *)b)->name);
}

static double growth(const struct change *change)
{
	return change->share[RUN_AFTER] - change->share[RUN_BEFORE];
}

static int by_size(const void *a, const void *b)
{
	return ORDER(fabs(growth(b)), fabs(growth(a))) ?: by_name(a, b);
}

static size_t gather(const struct stacks *stacks, struct change *changes)
{
	size_t nr = 0, merged = 0;

	for (const struct frame *frame = stacks->root.child; frame; frame = frame_next(frame, true))
		if (frame->self[RUN_BEFORE] + frame->self[RUN_AFTER] > 0)
			changes[nr++] = (struct change){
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
	return merged;
}

static void put_text(FILE *out, const double *totals, const struct change *changes, size_t nr)
{
	fprintf(out, "Total: %s before, %s after (%+.1f%%). Shares are of each run's own.\n\n",
		cell_count(totals[RUN_BEFORE]).text, cell_count(totals[RUN_AFTER]).text,
		100 * (totals[RUN_AFTER] / totals[RUN_BEFORE] - 1));
	fprintf(out, "%7s %7s %7s  %s\n", "Before", "After", "Change", "Function");
	for (size_t i = 0; i < nr; i++)
		fprintf(out, "%6.1f%% %6.1f%% %+7.1f  %s\n", 100 * changes[i].share[RUN_BEFORE],
			100 * changes[i].share[RUN_AFTER], 100 * growth(&changes[i]),
			cell_name(changes[i].name, 55).text);
}

static void put_json(FILE *out, const double *totals, const struct change *changes, size_t nr)
{
	json_t *rows = json_array();

	for (size_t i = 0; i < nr; i++)
		json_array_append_new(
			rows,
			json_pack("{s:o, s:o, s:o}", "function", sampled_string(changes[i].name),
				  "before", sampled_percent(changes[i].share[RUN_BEFORE]), "after",
				  sampled_percent(changes[i].share[RUN_AFTER])));
	sampled_print(out, json_pack("{s:i, s:f, s:f, s:o}", "schema", 1, "events_before",
				     totals[RUN_BEFORE], "events_after", totals[RUN_AFTER],
				     "functions", rows));
}

void render_profile_changes(FILE *out, const struct stacks *stacks, size_t top, bool json)
{
	struct change *changes = xcalloc(stacks->frames.nr, sizeof(*changes));
	size_t nr = gather(stacks, changes);

	(json ? put_json : put_text)(out, stacks->root.total, changes, nr < top ? nr : top);
	free(changes);
}
