// SPDX-License-Identifier: GPL-2.0
/* Values, with intervals by the delta method, and the states of those that are missing. */
#include "topdown/tree/valuer.h"

#include <math.h>

#include "topdown/model/printed.h"
#include "util/alloc.h"

#define METRIC_STEPS 255 /* a field of PERF_METRICS has 8 bits */

void valuer_init(struct valuer *valuer, const struct counts *counts)
{
	valuer->counts = counts;
	valuer->eval = model_eval_new(counts->model);
	valuer->pool = pool_new(counts);
	valuer->printed =
		counts->printed_by ? xcalloc(counts->model->nr_values, sizeof(double)) : NULL;
}

void valuer_free(struct valuer *valuer)
{
	model_eval_free(valuer->eval);
	pool_free(valuer->pool);
	free(valuer->printed);
}

static enum value_state why_missing(const struct counts *counts, const struct model_node *node,
				    const struct model_value *result, const double *totals)
{
	enum value_state state = VALUE_NO_CONSTANT;

	if (result->state == MODEL_UNDEFINED)
		return VALUE_UNDEFINED;
	for (int i = 0; i < node->events.nr; i++) {
		if (!isnan(totals[node->events.at[i]]))
			continue;
		if (!counts->planned)
			return VALUE_UNCOUNTED;
		if (!counts->planned[node->events.at[i]])
			return VALUE_UNPLANNED;
		state = VALUE_NO_TURN;
	}
	return state;
}

/* What one step of a PERF_METRICS field does to the node. Averaging a steady load keeps it. */
static double rounding_error(const struct model *model, const struct model_node *node,
			     const double *totals, const double *gradient)
{
	double slope = 0, slots = 0, error;

	for (int i = 0; i < node->inputs.nr; i++) {
		const struct model_event *event = &model->events[node->inputs.at[i]];

		if (event->kind != MODEL_EVENT_METRIC || isnan(totals[event->index]))
			continue;
		if (fabs(gradient[event->index]) > slope)
			slope = fabs(gradient[event->index]);
		if (event->metric_field < LEVEL_1_FIELDS)
			slots += totals[event->index];
	}
	if (!slope)
		return 0;
	if (model->slots != MODEL_NONE)
		slots = fmax(slots, totals[model->slots]);
	error = slope * slots / METRIC_STEPS;
	return node->level ? fmax(error, 100.0 / METRIC_STEPS) : error;
}

/* How runs differ is not known. This takes the most that a share can, or as much as the value. */
static double sampling_error(const struct pool *pool, const struct model_node *node, double value)
{
	double error = pool_sampling_error(pool);

	if (!error)
		return 0;
	return error * (model_node_is_share(node) && value > 0 && value < 100 ?
				sqrt(value * (100 - value)) :
				fabs(value));
}

static struct value printed_value_of(const struct valuer *valuer, const struct model_node *node,
				     const struct model_value *result)
{
	const struct printed_value *sums = pool_printed_sums(valuer->pool, node->index);
	struct value value = { .value = NAN, .error = NAN, .state = VALUE_UNPRINTED };

	if (result->state == MODEL_OK)
		return (struct value){ .value = result->value,
				       .error = pool_printed_error(valuer->pool, node->index),
				       .coverage = sums->covered / sums->weight,
				       .over = result->over == MODEL_OVER,
				       .over_own = result->over_own == MODEL_OVER,
				       .printed = true };
	if (sums->weight > 0)
		value.state = VALUE_PART_PRINTED;
	else if (valuer->counts->omits_low && node->level == 1)
		value.state = VALUE_LOW;
	return value;
}

/* Of independent errors. The second is mostly none. */
static double combined(double error, double more)
{
	return more == 0 ? error : hypot(error, more);
}

static double error_of(struct valuer *valuer, const struct model_node *node, double value,
		       const double *totals)
{
	const struct model *model = valuer->counts->model;
	double gradient[MODEL_MAX_EVENTS], error;

	if (valuer->marked && model_eval_rests_on_marked(valuer->eval, node->index))
		return NAN;
	model_eval_input_gradient(valuer->eval, node->index, gradient);
	error = pool_error(valuer->pool, &node->inputs, gradient);
	if (node->reads_metrics)
		error = combined(error, rounding_error(model, node, totals, gradient));
	return combined(error, sampling_error(valuer->pool, node, value));
}

static struct value value_of(struct valuer *valuer, const struct model_node *node,
			     const struct model_value *result, const double *totals,
			     bool with_error)
{
	const struct model_list *events = result->simplified ? &node->inputs : &node->events;
	struct value value = { .value = NAN, .error = NAN };

	if (valuer->printed && (result->state != MODEL_OK || !isnan(valuer->printed[node->index])))
		return printed_value_of(valuer, node, result);
	if (result->state != MODEL_OK) {
		value.state = why_missing(valuer->counts, node, result, totals);
		return value;
	}
	if (!isfinite(result->value)) {
		value.state = VALUE_UNDEFINED;
		return value;
	}
	value.value = result->value;
	value.error = with_error ? error_of(valuer, node, value.value, totals) : 0;
	value.coverage = pool_coverage(valuer->pool, events);
	value.over_own = result->over_own == MODEL_OVER;
	value.over = result->over == MODEL_OVER;
	value.clamped = result->clamped;
	value.simplified = result->simplified;
	return value;
}

static const struct model_value *run(struct valuer *valuer, double *totals, double nr_cpus,
				     typeof(model_eval_run) *evaluate)
{
	const struct counts *counts = valuer->counts;
	struct model_constants constants = {
		.tsc_hz = counts->tsc_hz > 0 ? counts->tsc_hz : NAN,
		.seconds = counts->seconds > 0 ? counts->seconds : NAN,
		.nr_cpus = nr_cpus,
	};
	const struct model_value *results;

	pool_totals(valuer->pool, totals);
	results = evaluate(valuer->eval, totals, &constants);
	valuer->marked = false;
	if (valuer->printed) {
		pool_printed(valuer->pool, valuer->printed);
		model_eval_replace(valuer->eval, valuer->printed);
	}
	return results;
}

/* That is so for most nodes, and can be told without going through their events. */
static bool is_unplanned(const bool *planned, const struct model_value *result,
			 const double *totals)
{
	int event = result->missing_event;

	return planned && event >= 0 && !planned[event] && isnan(totals[event]);
}

void valuer_fill(struct valuer *valuer, struct row *row, double nr_cpus, enum intervals intervals)
{
	static const struct value unplanned = { NAN, NAN, .state = VALUE_UNPLANNED };
	const struct model_value *results = run(valuer, row->totals, nr_cpus, model_eval_run);
	const bool *planned = valuer->printed ? NULL : valuer->counts->planned;
	const struct model *model = valuer->counts->model;
	const bool *lacks_variance = pool_lacks_variance(valuer->pool);
	struct value *values = row->values;

	if (lacks_variance)
		model_eval_mark(valuer->eval, lacks_variance);
	valuer->marked = lacks_variance;
	for (int i = 0, nr = model->nr_values; i < nr; i++) {
		const struct model_node *node = &model->nodes[i];

		if (is_unplanned(planned, &results[i], row->totals)) {
			values[i] = unplanned;
			continue;
		}
		values[i] =
			value_of(valuer, node, &results[i], row->totals,
				 intervals & (node->core_scoped ? OF_CORE_NODES : OF_THREAD_NODES));
		/* A term of its threshold that was not measured must not end the descent. */
		if (results[i].over == MODEL_UNKNOWN && node->parent != MODEL_NONE)
			values[i].over = values[i].over_own && values[node->parent].over;
	}
}

void valuer_level_1(struct valuer *valuer, struct row *row, bool with_errors)
{
	const struct model_value *results = run(valuer, row->totals, NAN, model_eval_level_1);
	const struct model *model = valuer->counts->model;

	for (int r = 0; r < model->roots.nr; r++) {
		int root = model->roots.at[r];

		row->values[root] = value_of(valuer, &model->nodes[root], &results[root],
					     row->totals, with_errors);
	}
}

struct value valuer_one(struct valuer *valuer, int node, double nr_cpus)
{
	double totals[MODEL_MAX_EVENTS];
	const struct model_value *results = run(valuer, totals, nr_cpus, model_eval_run);

	return value_of(valuer, &valuer->counts->model->nodes[node], &results[node], totals, true);
}
