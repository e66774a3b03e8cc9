// SPDX-License-Identifier: GPL-2.0
/* Evaluates the model's own formulas on the calls' summed counts. */
#include "analysis/latency/roots.h"

#include <math.h>

void event_sums_add(struct event_sums *sums, const struct timed_call *call,
		    const struct call_summary *summary)
{
	for (int event = 0; event < summary->nr_events; event++) {
		struct partial_count part = call_count_of(call, summary, event);

		sums->events[event].count += part.count;
		sums->events[event].counted_ns += part.counted_ns;
	}
	sums->on_cpu_ns += (double)call->on_cpu_ns;
}

static double total_of(const struct event_sums *sums, int event)
{
	const struct partial_count *part = &sums->events[event];

	return part->counted_ns > 0 ? part->count * sums->on_cpu_ns / part->counted_ns : NAN;
}

/* A hypervisor may accept the events and count none of them. */
static void evaluate(const struct latency *latency, const struct event_sums *sums,
		     double shares[MOST_ROOTS])
{
	struct model_eval *eval = model_eval_new(latency->model);
	const struct model_value *values;
	double totals[MODEL_MAX_EVENTS];
	bool counted = false;

	for (int i = 0; i < MODEL_MAX_EVENTS; i++)
		totals[i] = NAN;
	for (int event = 0; event < latency->summary.nr_events; event++) {
		if (latency->summary.events[event] != MODEL_NONE)
			totals[latency->summary.events[event]] = total_of(sums, event);
		counted |= event >= CALL_FIRST_LEVEL_1 && sums->events[event].count > 0;
	}
	values = model_eval_level_1(eval, totals, &(struct model_constants){ NAN, NAN, NAN });
	for (int i = 0; i < latency->nr_roots; i++)
		shares[i] = counted ? values[latency->model->roots.at[i]].value : NAN;
	model_eval_free(eval);
}

static double cycles_an_instruction(const struct event_sums *sums)
{
	return total_of(sums, CALL_CYCLES) / total_of(sums, CALL_INSTRUCTIONS);
}

const struct model_node *roots_compare(struct latency *latency, const struct event_sums *median,
				       const struct event_sums *slow)
{
	const struct model *model = latency->model;
	double before[MOST_ROOTS], after[MOST_ROOTS], most = 0;
	const struct model_node *grown = NULL;
	bool complete = true;

	if (!model || model->roots.nr > MOST_ROOTS)
		return NULL;
	latency->nr_roots = model->roots.nr;
	evaluate(latency, median, before);
	evaluate(latency, slow, after);
	for (int i = 0; i < latency->nr_roots; i++) {
		double gain = after[i] * cycles_an_instruction(slow) -
			      before[i] * cycles_an_instruction(median);

		latency->roots[i] = (struct root_shares){ &model->nodes[model->roots.at[i]],
							  before[i], after[i] };
		complete &= !isnan(gain);
		if (gain > most) {
			most = gain;
			grown = latency->roots[i].node;
		}
	}
	return complete ? grown : NULL;
}
