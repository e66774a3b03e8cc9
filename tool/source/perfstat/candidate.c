// SPDX-License-Identifier: GPL-2.0
/* Reads a table by one model, and compares such readings. */
#include "source/perfstat/candidate.h"

#include <errno.h>
#include <math.h>
#include <stdlib.h>
#include <sys/param.h>

#include "util/alloc.h"

#define SAME_POINTS 0.05

enum {
	BIG,
	SMALL
};

/* Beside a small core's events, one without a PMU may have been merged from both types. */
static bool belongs(const struct event_spec *spec, const struct stat_window *window, int part)
{
	if (part == SMALL)
		return spec->core == CORE_SMALL;
	return spec->core == CORE_BIG || (spec->core == CORE_ANY && !window->core[CORE_SMALL]);
}

static bool takes_latency(const struct model *model, const struct event_spec *spec)
{
	char term[sizeof(spec->name) + 2];

	snprintf(term, sizeof(term), "%s:R", spec->name);
	return spec->latency && model_find_term(model, term);
}

static void find_maps(struct model_fit *candidate, int part, const struct stat_table *table,
		      const struct stat_window *window)
{
	struct event_map *maps = xcalloc(table->nr_names, sizeof(*maps));

	for (size_t i = 0; i < table->nr_names; i++) {
		const struct event_spec *spec = &table->names[i].spec;
		const struct model_event *event = NULL;

		if (belongs(spec, window, part))
			event = event_spec_find(spec, candidate->models[part], window->privilege,
						&maps[i].factor);
		maps[i].event = event ? event->index : MODEL_NONE;
		candidate->score += event || takes_latency(candidate->models[part], spec);
	}
	candidate->maps[part] = maps;
}

static int load_small_core(struct model_fit *candidate, const struct stat_table *table,
			   struct error *err)
{
	char *name = xasprintf("%s" SMALL_CORE_SUFFIX, candidate->name);

	candidate->models[SMALL] = model_load(name, 0, err);
	free(name);
	if (candidate->models[SMALL])
		return 0;
	fail(err, EINVAL, "%.300s is from a hybrid CPU, which %s is not", table->file,
	     candidate->name);
	return remedy(err, "Name the model of its big cores, such as --model ADL or MTL.");
}

int candidate_init(struct model_fit *candidate, const char *name, unsigned int flags,
		   const struct stat_table *table, const struct stat_window *window,
		   struct error *err)
{
	struct model *big = model_load(name, flags, err);

	*candidate = (struct model_fit){ .name = name, .models[BIG] = big };
	if (!big)
		return -1;
	candidate->flags = big->flags;
	if (window->core[CORE_SMALL] && load_small_core(candidate, table, err)) {
		candidate_free(candidate);
		return -1;
	}
	if (window->core[CORE_SMALL] && !window->core[CORE_BIG]) {
		model_put(big);
		candidate->models[BIG] = NULL;
	}
	for (int part = 0; part < READING_MAX_PARTS; part++)
		if (candidate->models[part])
			find_maps(candidate, part, table, window);
	return 0;
}

void candidate_free(struct model_fit *candidate)
{
	for (int part = 0; part < READING_MAX_PARTS; part++) {
		model_put(candidate->models[part]);
		free(candidate->maps[part]);
		rows_free(&candidate->wholes[part]);
	}
}

bool candidate_covers(const struct model_fit *a, const struct model_fit *b, size_t nr_names)
{
	for (int part = 0; part < READING_MAX_PARTS; part++)
		for (size_t i = 0; b->maps[part] && i < nr_names; i++)
			if (b->maps[part][i].event != MODEL_NONE &&
			    a->maps[part][i].event == MODEL_NONE)
				return false;
	return true;
}

/* A latency of 0 is perf's way of saying that it sampled none. */
static void use_latencies(const struct stat_table *table, struct counts *counts)
{
	for (size_t i = 0; i < table->nr_samples; i++) {
		const struct stat_value *sample = &table->samples[i];
		const struct event_spec *spec = &table->names[sample->name].spec;

		if (spec->latency && sample->count > 0 &&
		    model_set_latency(counts->model, spec->name, sample->count))
			notes_add(&counts->notes,
				  "Retire latencies that the file has replace the means.");
	}
}

static void fill_counts(const struct model_fit *candidate, int part, const struct stat_table *table,
			const struct stat_window *window, struct counts *counts)
{
	*counts = (struct counts){ .model = model_get(candidate->models[part]),
				   .privilege = window->privilege,
				   .seconds = window->seconds,
				   .cpu_seconds = window->cpu_seconds,
				   .tsc_hz = window->tsc_hz };
	use_latencies(table, counts);
	totals_add(table, candidate->maps[part], counts);
}

static bool was_worked_out(const struct value *value)
{
	if (value->state == VALUE_IMPLAUSIBLE || value->state == VALUE_IMPOSSIBLE)
		return !isnan(value->withheld);
	return value->state == VALUE_OK;
}

void candidate_evaluate(struct model_fit *candidate, const struct stat_table *table,
			const struct stat_window *window)
{
	for (int part = 0; part < READING_MAX_PARTS; part++) {
		const struct row *whole;
		struct counts counts;

		if (!candidate->models[part])
			continue;
		fill_counts(candidate, part, table, window, &counts);
		candidate->wholes[part] = tree_rows_of(&counts, SCOPE_ALL);
		whole = candidate->wholes[part].at;
		candidate->implausible |= whole->flaw.kind != FLAW_NONE;
		for (int node = 0; node < counts.model->nr_nodes; node++)
			candidate->nr_values += was_worked_out(&whole->values[node]);
		/* A level 1 whose events are all zero may be undefined. */
		candidate->nr_values = MAX(candidate->nr_values, candidate->implausible);
		counts_free(&counts);
	}
}

const char *candidates_differ(const struct model_fit *a, const struct model_fit *b)
{
	for (int part = 0; part < READING_MAX_PARTS; part++) {
		for (int i = 0; a->models[part] && i < a->models[part]->nr_nodes; i++) {
			const char *name = a->models[part]->nodes[i].name;
			const struct model_node *other = model_find_node(b->models[part], name);

			if (other &&
			    fabs(a->wholes[part].at->values[i].value -
				 b->wholes[part].at->values[other->index].value) > SAME_POINTS)
				return name;
		}
	}
	return NULL;
}

void candidate_take(struct model_fit *candidate, const struct stat_table *table,
		    const struct stat_window *window, struct reading *reading)
{
	for (int part = 0; part < READING_MAX_PARTS; part++) {
		struct counts *counts = &reading->part[reading->nr_parts];

		if (!candidate->models[part])
			continue;
		fill_counts(candidate, part, table, window, counts);
		/* Only now, since an idle machine has no values to tell the candidates apart by. */
		counts->whole_cpus = window->follows_cpus && window->split != PLACE_CGROUP &&
				     window->split != PLACE_THREAD;
		reading->nr_parts++;
	}
}
