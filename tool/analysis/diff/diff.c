// SPDX-License-Identifier: GPL-2.0
/* Matches two sides' nodes by name, and weighs each difference against its noise. */
#include "analysis/diff/diff.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "topdown/model/printed.h"
#include "util/alloc.h"
#include "util/escape.h"

/* Counts that are exact can differ by rounding alone. */
#define ROUNDING 1e-9

static struct change change_of(double before, double after, double noise)
{
	struct change change = { { before, after }, after - before, noise, CHANGE_UNKNOWN };

	if (isnan(change.delta))
		change.noise = NAN;
	else if (!isnan(noise))
		change.significance = fabs(change.delta) > noise + ROUNDING * fabs(before) ?
					      CHANGE_REAL :
					      CHANGE_WITHIN_NOISE;
	return change;
}

bool change_has_value(const struct change *change)
{
	return !isnan(change->value[BEFORE]) || !isnan(change->value[AFTER]);
}

double change_percent(const struct change *change, double delta)
{
	return change->value[BEFORE] ? 100 * delta / fabs(change->value[BEFORE]) : NAN;
}

const struct model_node *node_change_node(const struct node_change *node)
{
	return node->node[AFTER] ?: node->node[BEFORE];
}

static bool have_same_unit(const struct node_change *node)
{
	return node->node[BEFORE] && node->node[AFTER] &&
	       node->node[BEFORE]->unit == node->node[AFTER]->unit;
}

/*
 * The scatter between runs already holds the error of measuring each, so the two are not added. But
 * a few runs can agree by luck, or all be rounded the same way, so the larger one counts.
 */
static double noise_of(double scatter, double before, double after)
{
	return isnan(scatter) ? hypot(before, after) :
				fmax(scatter, hypot(fmax(before, 0), fmax(after, 0)));
}

static void add_node(const struct diff *diff, struct pairing *pairing,
		     const struct model_node *before, const struct model_node *after)
{
	struct node_change *node = APPEND(pairing->nodes, pairing->nr_nodes);
	struct value values[NR_SIDES] = { { .value = NAN }, { .value = NAN } };
	struct spread spreads[NR_SIDES] = { 0 };

	node->node[BEFORE] = before;
	node->node[AFTER] = after;
	for (int s = 0; s < NR_SIDES; s++) {
		const struct counts *counts = pairing->counts[s];
		const struct spread *runs =
			diff->side[s]->spreads[counts - diff->side[s]->reading->part];

		if (!node->node[s])
			continue;
		values[s] = pairing->whole[s]->values[node->node[s]->index];
		node->printed |= values[s].printed;
		node->flagged[s] =
			verdict_flags(counts->model, pairing->whole[s], node->node[s]->index);
		if (runs)
			spreads[s] = runs[node->node[s]->index];
	}
	node->change = change_of(values[BEFORE].value, values[AFTER].value,
				 noise_of(spread_noise(&spreads[BEFORE], &spreads[AFTER]),
					  values[BEFORE].error, values[AFTER].error));
	if (!have_same_unit(node)) {
		node->change.delta = node->change.noise = NAN;
		node->change.significance = CHANGE_UNKNOWN;
	}
}

/* Only a bottleneck by an alias, which elsewhere may be a model's name for something else. */
static const struct model_node *namesake(const struct model *model, const struct model_node *node)
{
	const struct model_node *found = model_find_node(model, node->name);

	return found && (node->in_bottlenecks || !strcmp(found->name, node->name)) ? found : NULL;
}

static void warn_of_formulas(struct diff *diff, const int part[NR_SIDES])
{
	AUTO_FREE char *before = escape_ascii(side_formulas(diff->side[BEFORE], part[BEFORE]));
	AUTO_FREE char *after = escape_ascii(side_formulas(diff->side[AFTER], part[AFTER]));

	if (strcmp(before, after) != 0)
		notes_add(&diff->warnings,
			  "The formula versions differ: %.60s before, %.60s after.", before, after);
}

static void warn_of_setting(struct diff *diff, const struct counts *before,
			    const struct counts *after)
{
	static const char *const modes[] = { "both modes", "user mode", "kernel mode" };
	bool cpus_known = !model_is_printed(before->model) && !model_is_printed(after->model);

	if (cpus_known && strcmp(before->model->name, after->model->name) != 0)
		notes_add(
			&diff->warnings,
			"The CPU models differ: %s before, %s after. A change may be the CPU's, and "
			"not the program's.",
			before->model->name, after->model->name);
	else if (cpus_known && before->model->smt != after->model->smt)
		notes_add(&diff->warnings, "SMT was %s before, and %s after.",
			  before->model->smt ? "on" : "off", after->model->smt ? "on" : "off");
	if (diff->counted && before->privilege != after->privilege)
		notes_add(&diff->warnings, "The counts are of %s before, and of %s after.",
			  modes[before->privilege], modes[after->privilege]);
}

static void warn_of_flaws(struct diff *diff, const struct pairing *pairing, int side)
{
	const char *when = side == BEFORE ? "before" : "after";
	const struct model *model = pairing->counts[side]->model;
	const struct row *whole = pairing->whole[side];
	const struct notes *omissions = &pairing->counts[side]->omissions;
	char text[REASON_SIZE];

	if (whole->flaw.kind)
		notes_add(&diff->warnings, "The counts %s are implausible: %s.", when,
			  flaw_text(model, &whole->flaw, text));
	if (row_left_out(model, whole, text))
		notes_add(&diff->warnings, "In the counts %s, %s", when, text);
	for (size_t i = 0; i < omissions->nr; i++) {
		AUTO_FREE char *safe = escape_ascii(omissions->at[i]);

		notes_add(&diff->warnings, "In the file %s: %s", when, safe);
	}
}

static void pair(struct diff *diff, const int part[NR_SIDES])
{
	struct pairing *pairing = &diff->pairings[diff->nr_pairings++];
	const struct model *before, *after;

	for (int s = 0; s < NR_SIDES; s++) {
		pairing->counts[s] = &diff->side[s]->reading->part[part[s]];
		pairing->whole[s] = diff->side[s]->wholes[part[s]].at;
		pairing->verdict[s] = verdict_of(pairing->counts[s]->model, pairing->whole[s]);
		warn_of_flaws(diff, pairing, s);
	}
	before = pairing->counts[BEFORE]->model;
	after = pairing->counts[AFTER]->model;
	for (int i = 0; i < after->nr_values; i++)
		add_node(diff, pairing, namesake(before, &after->nodes[i]), &after->nodes[i]);
	for (int i = 0; i < before->nr_values; i++)
		if (!namesake(after, &before->nodes[i]))
			add_node(diff, pairing, &before->nodes[i], NULL);
	warn_of_setting(diff, pairing->counts[BEFORE], pairing->counts[AFTER]);
	if (diff->counted)
		warn_of_formulas(diff, part);
}

static void pair_core_types(struct diff *diff)
{
	const struct reading *before = diff->side[BEFORE]->reading;
	const struct reading *after = diff->side[AFTER]->reading;

	for (int a = 0; a < after->nr_parts; a++) {
		for (int b = 0; b < before->nr_parts; b++) {
			if (model_is_second_type(before->part[b].model) ==
			    model_is_second_type(after->part[a].model)) {
				pair(diff, (int[]){ b, a });
				break;
			}
		}
	}
	if (!diff->nr_pairings)
		pair(diff, (int[]){ 0, 0 });
	if (diff->counted && before->nr_parts != after->nr_parts)
		notes_add(
			&diff->warnings,
			"Only one side has both core types; the other type is left out of the tree.");
}

static void compare_amounts(struct diff *diff)
{
	const struct side *before = diff->side[BEFORE], *after = diff->side[AFTER];

	diff->per_second = side_is_window(before) || side_is_window(after);
	for (int i = 0; i < NR_AMOUNTS; i++) {
		bool rate = diff->per_second && amount_needs_counters(i);

		diff->amounts[i] =
			change_of(before->amounts[i] / (rate ? before->amounts[AMOUNT_TIME] : 1),
				  after->amounts[i] / (rate ? after->amounts[AMOUNT_TIME] : 1),
				  diff->per_second ? NAN :
						     spread_noise(&before->amount_spreads[i],
								  &after->amount_spreads[i]));
	}
}

const struct op_change *diff_find_per_op(const struct diff *diff, const char *name)
{
	for (size_t i = 0; i < diff->nr_per_op; i++)
		if (!strcasecmp(diff->per_op[i].figure->name, name))
			return &diff->per_op[i];
	return NULL;
}

/* Slots are an amount, so only repeated runs tell their noise; counting them may add to it. */
static void add_per_op(struct diff *diff, const struct op_figure *figure)
{
	static const struct op_figure none = { .value = NAN };
	const struct op_figure *of[NR_SIDES];
	double noise;

	for (int s = 0; s < NR_SIDES; s++) {
		of[s] = per_op_find(&diff->side[s]->per_op, figure->name);
		if (!of[s] || strcmp(of[s]->unit, figure->unit) != 0)
			of[s] = &none;
	}
	noise = spread_noise(&of[BEFORE]->spread, &of[AFTER]->spread);
	if (!isnan(noise))
		noise = noise_of(noise, of[BEFORE]->measuring_error, of[AFTER]->measuring_error);
	*APPEND(diff->per_op, diff->nr_per_op) =
		(struct op_change){ figure, change_of(of[BEFORE]->value, of[AFTER]->value, noise) };
}

static void compare_per_op(struct diff *diff)
{
	double before = per_op_operations(&diff->side[BEFORE]->per_op);
	double after = per_op_operations(&diff->side[AFTER]->per_op);

	for (int s = NR_SIDES; s--;) {
		const struct per_op *own = &diff->side[s]->per_op;

		for (size_t i = 0; i < own->nr_figures; i++)
			if (!diff_find_per_op(diff, own->figures[i].name))
				add_per_op(diff, &own->figures[i]);
	}
	if (isnan(before) != isnan(after))
		notes_add(&diff->warnings,
			  "The operations %s are not known, so nothing is compared for each. "
			  "That takes a run with 'tmactl run --ops N' that succeeds.",
			  isnan(before) ? "before" : "after");
	else if (fabs(after - before) > 0)
		notes_add(&diff->warnings,
			  "A run did %.0f operations before, and %.0f after: go by the figures "
			  "per operation, and not by the totals.",
			  before, after);
}

static void warn_of_failure(struct diff *diff, int s)
{
	const struct window_sum *window = diff->side[s]->window;

	for (size_t i = 0; window && i < window->nr_runs; i++) {
		if (window->runs[i].status) {
			notes_add(&diff->warnings, "The command failed %s, with status %d.",
				  s == BEFORE ? "before" : "after", window->runs[i].status);
			return;
		}
	}
}

void diff_init(struct diff *diff, const struct side *before, const struct side *after)
{
	*diff = (struct diff){ .side = { before, after } };
	diff->counted =
		!window_sum_no_counters(before->window) && !window_sum_no_counters(after->window);
	pair_core_types(diff);
	compare_amounts(diff);
	compare_per_op(diff);
	warn_of_failure(diff, BEFORE);
	warn_of_failure(diff, AFTER);
}

void diff_free(struct diff *diff)
{
	for (int i = 0; i < diff->nr_pairings; i++)
		free(diff->pairings[i].nodes);
	free(diff->per_op);
	notes_free(&diff->warnings);
}

const struct node_change *pairing_find(const struct pairing *pairing, const char *name)
{
	for (int s = NR_SIDES; s--;) {
		const struct model_node *node = model_find_node(pairing->counts[s]->model, name);

		for (size_t i = 0; node && i < pairing->nr_nodes; i++)
			if (pairing->nodes[i].node[s] == node)
				return &pairing->nodes[i];
	}
	return NULL;
}

const char *pairing_bottleneck(const struct pairing *pairing, int side)
{
	int node = pairing->verdict[side].bottleneck;

	return node == MODEL_NONE ? NULL : pairing->counts[side]->model->nodes[node].name;
}

/* Whether @side's bottleneck lies below the other's, where that side has no value. */
static bool only_goes_deeper(const struct pairing *pairing, int side)
{
	const struct model *model = pairing->counts[side]->model;
	const char *other = pairing_bottleneck(pairing, !side);

	for (int at = pairing->verdict[side].bottleneck;
	     other && at != MODEL_NONE && model->nodes[at].parent != MODEL_NONE;
	     at = model->nodes[at].parent)
		if (!strcmp(model->nodes[model->nodes[at].parent].name, other))
			return isnan(
				pairing_find(pairing, model->nodes[at].name)->change.value[!side]);
	return false;
}

const char *pairing_same_bottleneck(const struct pairing *pairing)
{
	const char *before = pairing_bottleneck(pairing, BEFORE);
	const char *after = pairing_bottleneck(pairing, AFTER);

	if (!before || !after)
		return NULL;
	if (!strcmp(before, after) || only_goes_deeper(pairing, AFTER))
		return before;
	return only_goes_deeper(pairing, BEFORE) ? after : NULL;
}

static const char *why_absent(const struct model *model, const struct model_node *node)
{
	if (node->in_bottlenecks && !model_has_bottlenecks(model))
		return "it was not measured with --bottlenecks";
	return "its CPU model has no such node";
}

const char *pairing_reason(const struct pairing *pairing, const struct node_change *node,
			   char buffer[REASON_SIZE])
{
	char reason[REASON_SIZE];

	for (int s = 0; s < NR_SIDES; s++) {
		if (!isnan(node->change.value[s]))
			continue;
		snprintf(buffer, REASON_SIZE, "%s: %.480s", s == BEFORE ? "before" : "after",
			 node->node[s] ?
				 row_reason(pairing->counts[s], pairing->whole[s],
					    node->node[s]->index, reason) :
				 why_absent(pairing->counts[s]->model, node_change_node(node)));
		return buffer;
	}
	return have_same_unit(node) ? NULL : "the two CPU models give it in different units";
}
