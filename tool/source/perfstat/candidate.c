// SPDX-License-Identifier: GPL-2.0
/* Reads a table by one model, and compares such readings. */
#include "source/perfstat/candidate.h"

#include <errno.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "source/perfstat/names.h"
#include "topdown/model/printed.h"
#include "util/alloc.h"

#define SAME_POINTS 0.05

enum {
	BIG,
	SMALL
};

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

		if (!table->names[i].is_figure &&
		    window_core_matches(window, spec->core, part == SMALL))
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
	struct model *big =
		model_load(name, flags | (table->bottlenecks ? MODEL_BOTTLENECKS : 0), err);

	*candidate = (struct model_fit){ .name = name, .models[BIG] = big };
	if (!big)
		return -1;
	candidate->flags = big->flags & ~MODEL_BOTTLENECKS;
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

/* One under its own name counts twice. */
static int count_nodes(const struct stat_table *table, const struct stat_window *window, int part,
		       const struct model *model)
{
	int nr = 0;

	for (const struct stat_name *name = table->names; name < table->names + table->nr_names;
	     name++) {
		const struct model_node *node = name_node(name, model);

		if (node && node->level &&
		    window_core_matches(window, name->spec.core, part == SMALL))
			nr += 1 + !strcmp(node->name + strlen("tma_"), name->spec.name);
	}
	return nr;
}

/* The tree that has the most of the figures of one core type. */
static struct model *load_printed(const struct stat_table *table, const struct stat_window *window,
				  int part, struct error *err)
{
	static const unsigned int trees[] = { 0, PRINTED_SMT_CONTENTION, PRINTED_L3_MISS,
					      PRINTED_SMALL };
	const char *pmu = table->untyped_cores ?
				  (part == BIG ? PRINTED_FIRST_PMU : PRINTED_SECOND_PMU) :
			  part == SMALL		 ? "cpu_atom" :
			  window->core[CORE_BIG] ? "cpu_core" :
						   "cpu";
	struct model *best = NULL;
	int most = -1;

	if (part == SMALL && !table->untyped_cores)
		return model_load_printed(PRINTED_SMALL, pmu, err);
	for (size_t t = 0; t < ARRAY_SIZE(trees); t++) {
		struct model *model = model_load_printed(
			trees[t] | (table->bottlenecks ? PRINTED_BOTTLENECKS : 0), pmu, err);
		int nr = model ? count_nodes(table, window, part, model) : -1;

		model_put(nr > most ? best : model);
		best = nr > most ? model : best;
		most = MAX(most, nr);
	}
	return best;
}

int candidate_init_printed(struct model_fit *candidate, const struct stat_table *table,
			   const struct stat_window *window, struct error *err)
{
	*candidate = (struct model_fit){ 0 };
	for (int part = 0; part < READING_MAX_PARTS; part++) {
		if (part == SMALL ? !window->core[CORE_SMALL] :
				    window->core[CORE_SMALL] && !window->core[CORE_BIG])
			continue;
		candidate->models[part] = load_printed(table, window, part, err);
		if (!candidate->models[part]) {
			candidate_free(candidate);
			return -1;
		}
		find_maps(candidate, part, table, window);
	}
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

static double off_whole(const struct model_fit *candidate)
{
	double off = NAN;

	for (int part = 0; part < READING_MAX_PARTS; part++) {
		const struct model *model = candidate->models[part];
		double sum = 0;

		for (int r = 0; model && r < model->roots.nr; r++) {
			int root = model->roots.at[r];

			sum += model->nodes[root].unit == MODEL_UNIT_SLOTS ?
				       candidate->wholes[part].at->values[root].value :
				       NAN;
		}
		off = model ? fmax(off, fabs(sum - 100)) : off;
	}
	return off;
}

static double off_figures(const struct model_fit *candidate, const struct stat_table *table)
{
	double off = NAN;

	for (const struct stat_name *name = table->names; name < table->names + table->nr_names;
	     name++) {
		int part = name->spec.core == CORE_SMALL ? SMALL : BIG;
		const struct model *model = candidate->models[part];
		const struct model_node *node = model ? name_node(name, model) : NULL;

		if (node && node->level == 1 && name->nr_values)
			off = fmax(off, fabs(candidate->wholes[part].at->values[node->index].value -
					     name->scale * name->sum / name->nr_values));
	}
	return off;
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
		for (int node = 0; node < counts.model->nr_values; node++)
			candidate->nr_values += model_node_is_share(&counts.model->nodes[node]) &&
						was_worked_out(&whole->values[node]);
		/* A level 1 whose events are all zero may be undefined. */
		candidate->nr_values = MAX(candidate->nr_values, candidate->implausible);
		counts_free(&counts);
	}
	candidate->off[CLUE_SUM] = off_whole(candidate);
	candidate->off[CLUE_FIGURES] = off_figures(candidate, table);
}

const char *candidates_differ(const struct model_fit *a, const struct model_fit *b)
{
	for (int part = 0; part < READING_MAX_PARTS; part++) {
		for (int i = 0; a->models[part] && i < a->models[part]->nr_values; i++) {
			const char *name = a->models[part]->nodes[i].name;
			const struct model_node *other =
				model_node_is_share(&a->models[part]->nodes[i]) ?
					model_find_node(b->models[part], name) :
					NULL;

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
		counts->imported = true;
		reading->nr_parts++;
	}
}
