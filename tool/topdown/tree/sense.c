// SPDX-License-Identifier: GPL-2.0
/* Holds counts against what a CPU can do, with room for the noise of measuring. */
#include "topdown/tree/sense.h"

#include <math.h>

#include "topdown/tree/row_summary.h"

/* Counters and the clock are not read at the same moment. */
#define SKEW_SECONDS 0.05
#define MAX_IPC 32
#define MAX_SLOTS_PER_CYCLE 32
/* Estimates of level 1 rest on ratios of counts more than on assumed costs. */
#define MAX_LEVEL_1_ESTIMATE 250

/*
 * The points by which a share may leave its range. Vendors' formulas are approximate, events that
 * take turns see different work, and with only a few turns they may see anything.
 */
#define MARGIN_EXACT 10
#define MARGIN_MULTIPLEXED 20
#define MARGIN_FEW_TURNS 100
/* Intel's bottlenecks count some slots twice, which their remainder makes up for. */
#define MARGIN_BOTTLENECKS 100
#define FEW_TURNS_CYCLES 1e8
#define FULL_COVERAGE 0.999

/* In fewer cycles than these, an event can be zero by chance. */
#define TELLING_CYCLES 1e6
/* Instructions a slot from which retiring cannot round to zero in PERF_METRICS's 8 bits. */
#define TELLING_RETIRED 0.02

static const struct flaw no_flaw = { FLAW_NONE, MODEL_NONE, NAN };

/* As counted, since without cycles nothing can be scaled. */
static double raw_instructions(const struct model *model, const struct scope_counts *scope)
{
	double sum = 0;

	for (size_t t = 0; model->instructions != MODEL_NONE && t < scope->nr_tallies; t++)
		for (int i = 0; i < scope->tallies[t].nr_events; i++)
			if (scope->tallies[t].event[i] == model->instructions)
				sum += scope->tallies[t].sum[i];
	return sum;
}

struct flaw sense_of_cycles(const struct counts *counts, const struct scope_counts *scope,
			    double cycles)
{
	double seconds = fmax(counts->seconds, scope->seconds), cpu_seconds;

	if (cycles == 0 && raw_instructions(counts->model, scope) >= TELLING_CYCLES)
		return (struct flaw){ FLAW_CYCLES, MODEL_NONE, 0 };
	if (scope_cpu(&scope->of) >= 0)
		cpu_seconds = seconds;
	else if (counts->cpu_seconds > 0)
		cpu_seconds = counts->cpu_seconds;
	else
		cpu_seconds = seconds * (counts->nr_places ?: CPUSET_MAX);
	if (cpu_seconds > 0 && cycles > (cpu_seconds + SKEW_SECONDS) * SENSE_MAX_GHZ * 1e9)
		return (struct flaw){ FLAW_CYCLES, MODEL_NONE, cycles / cpu_seconds / 1e9 };
	return no_flaw;
}

static double cycles_in(const struct model *model, const struct row *row)
{
	double cycles = row->totals[model->cycles];

	return isnan(cycles) && model->slots != MODEL_NONE ?
		       row->totals[model->slots] / model->width :
		       cycles;
}

static bool had_few_turns(const struct model *model, const struct row *row,
			  const struct value *value)
{
	return !value->printed && value->coverage < FULL_COVERAGE && isnan(value->error) &&
	       (row->sliced || cycles_in(model, row) * value->coverage < FEW_TURNS_CYCLES);
}

static double margin_of(const struct model *model, const struct row *row, const struct value *value)
{
	if (value->coverage >= FULL_COVERAGE)
		return MARGIN_EXACT;
	return had_few_turns(model, row, value) ? MARGIN_FEW_TURNS :
						  MARGIN_MULTIPLEXED + 2 * fmax(value->error, 0);
}

/* Level 2 divides its parent's slots. */
static bool exceeds_parent(const struct model *model, const struct row *row,
			   const struct model_node *node)
{
	const struct value *value = &row->values[node->index];

	return node->level == 2 && node->unit == MODEL_UNIT_SLOTS &&
	       model->nodes[node->parent].unit == MODEL_UNIT_SLOTS &&
	       value->value > row->values[node->parent].value + margin_of(model, row, value);
}

/* What nearly every value is, and is told without working out a margin. */
static bool is_plain_share(const struct model_node *node, const struct value *value)
{
	return node->level && node->level != 2 && value->value >= 0 && value->value <= 100;
}

/* A deeper estimate is a count times an assumed cost, and has no range. */
static bool is_in_range(const struct model *model, const struct row *row,
			const struct model_node *node)
{
	const struct value *value = &row->values[node->index];
	double most = 100;

	if (value->state != VALUE_OK)
		return true;
	if (model_unit_is_estimate(node->unit))
		return node->level != 1 ||
		       value->value <= MAX_LEVEL_1_ESTIMATE + margin_of(model, row, value);
	if (node->in_bottlenecks)
		return value->value >= -MARGIN_BOTTLENECKS &&
		       value->value <= 100 + MARGIN_BOTTLENECKS;
	/* Below level 1, formulas divide the events of one turn by those of another. */
	if (node->level != 1 && had_few_turns(model, row, value))
		return true;
	if (exceeds_parent(model, row, node))
		return false;
	switch (node->unit) {
	case MODEL_UNIT_GHZ:
		return value->value <= SENSE_MAX_GHZ;
	case MODEL_UNIT_PER_CYCLE:
		return node->index != model->info[MODEL_INFO_IPC] || value->value <= MAX_IPC;
	case MODEL_UNIT_PER_KILO_INSTRUCTION:
		return true;
	case MODEL_UNIT_CYCLES:
	case MODEL_UNIT_CORE_CYCLES:
	case MODEL_UNIT_UOPS:
		/* Some of their events count a fused multiply-add twice, or both SMT threads. */
		most = 200;
		break;
	default:
		break;
	}
	return fabs(value->value - most / 2) <= most / 2 + margin_of(model, row, value);
}

bool sense_allows_share(double percent)
{
	return fabs(percent - 50) <= 50 + MARGIN_MULTIPLEXED;
}

static bool is_own_event(const struct model_event *event)
{
	return event->kind == MODEL_EVENT_GENERAL || event->kind == MODEL_EVENT_METRIC;
}

/*
 * Whether all of level 1 was counted, and no event but the clocks counted anything. Without slots
 * there are no shares to doubt: that is too little data.
 */
static bool counts_nothing(const struct model *model, const struct row *row)
{
	bool has_slots = model->slots != MODEL_NONE && row->totals[model->slots] > 0;
	int nr_counted = 0;

	for (int r = 0; r < model->roots.nr; r++) {
		const struct model_node *root = &model->nodes[model->roots.at[r]];
		const struct value *value = &row->values[root->index];

		if (value->printed ||
		    (value->state != VALUE_OK && !(value->state == VALUE_UNDEFINED && has_slots)))
			continue;
		for (int i = 0; i < root->inputs.nr; i++)
			if (is_own_event(&model->events[root->inputs.at[i]]) &&
			    row->totals[root->inputs.at[i]] > 0)
				return false;
		nr_counted += value->state == VALUE_UNDEFINED ||
			      cycles_in(model, row) * value->coverage >= TELLING_CYCLES;
	}
	/* One kind of stall may well be absent. */
	return nr_counted && nr_counted == model->roots.nr &&
	       cycles_in(model, row) >= TELLING_CYCLES;
}

struct flaw sense_of_events(const struct model *model, const struct row *row)
{
	double retired = model->instructions == MODEL_NONE ? NAN : row->totals[model->instructions];
	double cycles = cycles_in(model, row);

	if (counts_nothing(model, row))
		return (struct flaw){ FLAW_ZERO, MODEL_NONE, retired };
	for (int r = 0; r < model->roots.nr; r++) {
		int root = model->roots.at[r];
		const struct value *value = &row->values[root];

		if (value->value == 0 && branch_of(model, root) == BRANCH_RETIRING &&
		    cycles * value->coverage >= TELLING_CYCLES &&
		    retired >= TELLING_RETIRED * model->width * cycles)
			return (struct flaw){ FLAW_ZERO, root, retired };
	}
	return no_flaw;
}

/* PERF_METRICS's formulas divide by the sum of its fields, which hides a sum that is wrong. */
static double metrics_over_slots(const struct model *model, const struct row *row)
{
	const struct model_list *fields = &model->metrics;
	double sum = 0;
	int nr = 0;

	for (int i = 0; i < fields->nr; i++) {
		if (model->events[fields->at[i]].metric_field >= LEVEL_1_FIELDS)
			continue;
		sum += row->totals[fields->at[i]];
		nr++;
	}
	return nr && model->slots != MODEL_NONE && row->totals[model->slots] >= TELLING_CYCLES ?
		       100 * sum / row->totals[model->slots] :
		       NAN;
}

/*
 * Only shares of the slots are parts of a whole. With one missing, the rest can still be too much.
 */
static struct flaw sense_of_sum(const struct model *model, const struct row *row)
{
	struct value sum = { .coverage = 1 };
	double margin, raw = metrics_over_slots(model, row);
	int nr = 0;

	for (int r = 0; r < model->roots.nr; r++) {
		const struct value *value = &row->values[model->roots.at[r]];

		if (value->state != VALUE_OK ||
		    model->nodes[model->roots.at[r]].unit != MODEL_UNIT_SLOTS)
			continue;
		sum.value += value->value;
		sum.error += value->error;
		sum.printed |= value->printed;
		if (isnan(value->coverage) || value->coverage < sum.coverage)
			sum.coverage = value->coverage;
		nr++;
	}
	margin = margin_of(model, row, &sum);
	if (sum.value > 100 + margin || (nr && nr == model->roots.nr && sum.value < 100 - margin))
		return (struct flaw){ FLAW_SUM, MODEL_NONE, sum.value };
	return fabs(raw - 100) > margin ? (struct flaw){ FLAW_SUM, MODEL_NONE, raw } : no_flaw;
}

struct flaw sense_of_level_1(const struct model *model, const struct row *row)
{
	struct flaw flaw = sense_of_events(model, row);
	double slots = model->slots == MODEL_NONE ? NAN : row->totals[model->slots];
	double cycles = row->totals[model->cycles];

	if (cycles >= TELLING_CYCLES && slots > MAX_SLOTS_PER_CYCLE * cycles)
		return (struct flaw){ FLAW_SLOTS, MODEL_NONE, slots / cycles };
	for (int r = 0; !flaw.kind && r < model->roots.nr; r++) {
		int root = model->roots.at[r];

		if (!is_in_range(model, row, &model->nodes[root]))
			flaw = (struct flaw){ FLAW_RANGE, root, row->values[root].value };
	}
	return flaw.kind ? flaw : sense_of_sum(model, row);
}

static void withhold(struct value *value, enum value_state state)
{
	*value = (struct value){
		.value = NAN, .error = NAN, .withheld = value->value, .state = state
	};
}

static bool reads_own_event(const struct model *model, const struct model_node *node)
{
	for (int i = 0; i < node->inputs.nr; i++)
		if (is_own_event(&model->events[node->inputs.at[i]]))
			return true;
	return false;
}

/* Events that are filtered out cast no doubt on cycles and instructions, which show it. */
static void withhold_row(const struct model *model, struct row *row)
{
	bool keep_vitals = row->flaw.kind == FLAW_ZERO;

	for (int i = 0; i < model->nr_values; i++) {
		const struct model_node *node = &model->nodes[i];

		if (!keep_vitals || node->level || reads_own_event(model, node))
			withhold(&row->values[i], VALUE_IMPLAUSIBLE);
	}
	for (int i = 0; i < model->nr_events; i++)
		if (!keep_vitals || is_own_event(&model->events[i]))
			row->totals[i] = NAN;
}

static bool rests_on_withheld(const struct row *row, const struct model_node *node)
{
	for (int i = 0; i < node->threshold_nodes.nr; i++)
		if (row->values[node->threshold_nodes.at[i]].state == VALUE_IMPOSSIBLE)
			return true;
	return false;
}

/* The other half of level 2 is what the withheld half leaves of their parent. */
static void withhold_remainder(const struct model *model, struct row *row,
			       const struct model_node *node)
{
	const struct model_list *siblings = &model->nodes[node->parent].children;

	for (int i = 0; i < siblings->nr; i++)
		if (row->values[siblings->at[i]].clamped) {
			withhold(&row->values[siblings->at[i]], VALUE_IMPOSSIBLE);
			row->values[siblings->at[i]].withheld =
				row->values[node->parent].value - row->values[node->index].withheld;
		}
}

void sense_apply(const struct model *model, struct row *row)
{
	bool any = false;

	if (row->idle)
		return;
	if (!row->flaw.kind)
		row->flaw = sense_of_level_1(model, row);
	if (row->flaw.kind)
		withhold_row(model, row);
	for (int i = 0, nr = model->nr_values; i < nr; i++) {
		if (row->values[i].state != VALUE_OK ||
		    is_plain_share(&model->nodes[i], &row->values[i]) ||
		    is_in_range(model, row, &model->nodes[i]))
			continue;
		withhold(&row->values[i], VALUE_IMPOSSIBLE);
		if (model->nodes[i].level == 2)
			withhold_remainder(model, row, &model->nodes[i]);
		any = true;
	}
	/* A value that is withheld puts no other node over its threshold. */
	for (int i = 0; any && i < model->nr_nodes; i++) {
		const struct model_node *node = &model->nodes[i];

		if (rests_on_withheld(row, node))
			row->values[i].over =
				row->values[i].over_own &&
				(node->parent == MODEL_NONE || row->values[node->parent].over);
	}
}
