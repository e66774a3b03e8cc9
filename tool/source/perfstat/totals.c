// SPDX-License-Identifier: GPL-2.0
/*
 * perf has scaled each count by time already. Where a multiplexed group brings its own copy of
 * cycles or slots, its counts are scaled by that instead, as perf's metrics are. Of any other
 * event that is repeated, the first copy is used.
 */
#include "source/perfstat/totals.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "util/alloc.h"

struct sum {
	double count;
	double running; /* added over blocks */
	int blocks;	/* in which it was counted */
	/* Over the blocks that counted cycles too: */
	double paired_count, paired_cycles;
};

struct adder {
	const struct model *model;
	const struct event_map *maps;
	struct sum sums[MODEL_MAX_EVENTS]; /* of the place at hand */
	int blocks;			   /* in which anything was counted */
	double counts[MODEL_MAX_EVENTS];   /* of the block at hand; NaN if not there yet */
	int found[MODEL_MAX_EVENTS], nr_found;
};

static int event_of(const struct adder *adder, const struct stat_value *sample)
{
	return isnan(sample->count) ? MODEL_NONE : adder->maps[sample->name].event;
}

static double count_of(const struct adder *adder, const struct stat_value *sample)
{
	return sample->count * adder->maps[sample->name].factor;
}

/* What brings the group's copy of @anchor to that of the groups before it; NaN if nothing does. */
static double scale_by(const struct adder *adder, const struct stat_value *group, size_t nr,
		       int anchor)
{
	if (anchor == MODEL_NONE || !(adder->counts[anchor] > 0))
		return NAN;
	for (size_t i = 0; i < nr; i++)
		if (event_of(adder, &group[i]) == anchor && group[i].count > 0)
			return adder->counts[anchor] / count_of(adder, &group[i]);
	return NAN;
}

static void add_group(struct adder *adder, const struct stat_value *group, size_t nr)
{
	double scale = scale_by(adder, group, nr, adder->model->cycles);

	if (isnan(scale))
		scale = scale_by(adder, group, nr, adder->model->slots);
	for (size_t i = 0; i < nr; i++) {
		int event = event_of(adder, &group[i]);

		if (event == MODEL_NONE || !isnan(adder->counts[event]))
			continue;
		adder->counts[event] = count_of(adder, &group[i]) * (isnan(scale) ? 1 : scale);
		adder->sums[event].running += group[i].running;
		adder->found[adder->nr_found++] = event;
	}
}

static void end_block(struct adder *adder)
{
	double cycles = adder->counts[adder->model->cycles];

	adder->blocks += adder->nr_found > 0;
	while (adder->nr_found) {
		int event = adder->found[--adder->nr_found];
		struct sum *sum = &adder->sums[event];

		sum->count += adder->counts[event];
		sum->blocks++;
		if (cycles > 0) {
			sum->paired_count += adder->counts[event];
			sum->paired_cycles += cycles;
		}
		adder->counts[event] = NAN;
	}
}

/* An event that missed some intervals is scaled up to all of them, by cycles if it can be. */
static double total_of(const struct adder *adder, int event)
{
	const struct sum *sum = &adder->sums[event], *cycles = &adder->sums[adder->model->cycles];

	if (!sum->blocks)
		return NAN;
	if (sum->blocks == adder->blocks)
		return sum->count;
	if (sum->paired_cycles > 0)
		return sum->paired_count / sum->paired_cycles * cycles->count * adder->blocks /
		       cycles->blocks;
	return sum->count * adder->blocks / sum->blocks;
}

/* Cycles, so that scopes weigh as they do live; any positive weight gives the same totals. */
static double weight_of(const struct adder *adder)
{
	const struct model *model = adder->model;
	double weight = total_of(adder, model->cycles);

	if (isnan(weight) && model->slots != MODEL_NONE)
		weight = total_of(adder, model->slots) / model->width;
	return fmax(weight, 1);
}

static struct scope scope_of(const struct stat_place *place)
{
	static const enum scope_kind kinds[] = {
		[PLACE_TOTAL] = SCOPE_ALL,     [PLACE_CPU] = SCOPE_OTHER,
		[PLACE_CORE] = SCOPE_CORE,     [PLACE_SOCKET] = SCOPE_SOCKET,
		[PLACE_OTHER] = SCOPE_OTHER,   [PLACE_THREAD] = SCOPE_PROCESS,
		[PLACE_CGROUP] = SCOPE_CGROUP,
	};

	return place->cpu >= 0 ? CPU_SCOPE(place->cpu) :
				 (struct scope){ kinds[place->kind], .name = place->name };
}

struct scope_counts *totals_scope(struct counts *counts, const struct stat_place *place)
{
	struct scope_counts *scope = counts_scope(counts, scope_of(place));

	scope->seconds = counts->seconds;
	return scope;
}

static void add_scope(const struct adder *adder, const struct stat_place *place,
		      struct counts *counts)
{
	double weight = weight_of(adder);
	struct scope_counts *scope = totals_scope(counts, place);

	scope->weight += weight;
	for (int event = 0; event < adder->model->nr_events; event++) {
		struct tally tally = { .nr_events = 1, .event = { event } };
		double share;

		if (!adder->sums[event].blocks)
			continue;
		share = adder->sums[event].running / adder->blocks;
		tally.sum[0] = total_of(adder, event) * share;
		tally.weight = weight * share;
		scope_add_tally(scope, &tally);
	}
}

/* perf prints a group's events together, with one share of the time. */
static size_t group_length(const struct stat_value *first, const struct stat_value *end)
{
	const struct stat_value *next = first;

	while (next < end && next->place == first->place && next->block == first->block &&
	       next->running == first->running)
		next++;
	return next - first;
}

void totals_add(const struct stat_table *table, const struct event_map *maps, struct counts *counts)
{
	struct adder adder = { .model = counts->model, .maps = maps };
	const struct stat_value *at = table->samples, *end = at + table->nr_samples;

	for (int event = 0; event < MODEL_MAX_EVENTS; event++)
		adder.counts[event] = NAN;
	while (at < end) {
		const struct stat_value *first = at;

		at += group_length(first, end);
		add_group(&adder, first, at - first);
		if (at == end || at->place != first->place || at->block != first->block)
			end_block(&adder);
		if (at < end && at->place == first->place)
			continue;
		if (adder.blocks) /* a hybrid's CPU counts for one core type only */
			add_scope(&adder, &table->places[first->place], counts);
		memset(adder.sums, 0, sizeof(adder.sums));
		adder.blocks = 0;
	}
}
