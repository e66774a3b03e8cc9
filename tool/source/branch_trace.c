// SPDX-License-Identifier: GPL-2.0
/* The runs are kept by CPU and time; those without a CPU, by thread. */
#include "source/branch_trace.h"

#include <stdlib.h>

#include "source/record.h"
#include "util/order.h"

static int by_place(const void *left, const void *right)
{
	const struct trace_run *a = left, *b = right;

	return ORDER(a->cpu, b->cpu)	?:
		       a->cpu == NO_CPU ? ORDER(a->tid, b->tid) :
					  ORDER(a->from, b->from);
}

void branch_trace_sort(struct branch_trace *trace)
{
	if (trace->runs)
		qsort(trace->runs, trace->nr_runs, sizeof(*trace->runs), by_place);
}

static int against_run(const void *left, const void *right)
{
	const struct trace_run *moment = left, *run = right;
	int order = by_place(moment, run);

	return order > 0 && moment->cpu == run->cpu && run->cpu != NO_CPU &&
			       moment->from <= run->to ?
		       0 :
		       order;
}

const struct trace_run *branch_trace_run(const struct branch_trace *trace,
					 const struct trace_piece *piece, uint64_t time)
{
	struct trace_run moment = { piece->cpu, .tid = piece->tid, .from = time };

	return trace->runs ?
		       bsearch(&moment, trace->runs, trace->nr_runs, sizeof(moment), against_run) :
		       NULL;
}

void branch_trace_free(struct branch_trace *trace)
{
	for (size_t i = 0; i < trace->nr_pieces; i++)
		bytes_free(&trace->pieces[i].bytes);
	free(trace->pieces);
	free(trace->runs);
	*trace = (struct branch_trace){ 0 };
}
