// SPDX-License-Identifier: GPL-2.0
/* Adds readings up within limits, and gathers the least busy keys when there are too many. */
#include "topdown/counts/sum.h"

#include <errno.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "topdown/counts/arithmetic.h"
#include "topdown/counts/cgroup_search.h"
#include "topdown/model/model.h"
#include "util/order.h"

/* No collection comes near these; a forged file could. */
#define MAX_TALLIES (1 << 19)
#define MAX_TALLIES_PER_SCOPE 2048

static bool is_model(const struct model *own, const struct model *model)
{
	return own && !((own->flags ^ model->flags) & ~MODEL_BOTTLENECKS) &&
	       !strcmp(own->name, model->name);
}

bool sum_fits(const struct sum *sum, const struct reading *reading)
{
	if (!sum->nr_added)
		return true;
	for (int i = 0; i < reading->nr_parts; i++) {
		const struct counts *own = &sum->reading.part[i], *part = &reading->part[i];

		if (!is_model(own->model, part->model) || own->privilege != part->privilege ||
		    (!sum->skip_names && own->keys != part->keys))
			return false;
	}
	return sum->reading.nr_parts == reading->nr_parts;
}

void sum_clear(struct sum *sum)
{
	reading_free(&sum->reading);
	sum->nr_added = sum->nr_tallies = 0;
}

static int add_scope(struct sum *sum, struct scope_counts *total, const struct scope_counts *part,
		     double seconds, struct error *err)
{
	sum->nr_tallies -= total->nr_tallies;
	scope_add(total, part, 1);
	sum->nr_tallies += total->nr_tallies;
	/* Keys that share a row do not have its time twice. */
	if (total->of.name && seconds > 0)
		total->seconds = fmin(total->seconds, seconds);
	if (sum->nr_tallies <= MAX_TALLIES && total->nr_tallies <= MAX_TALLIES_PER_SCOPE)
		return 0;
	fail(err, E2BIG, "that time has too many different sets of events to add up");
	return remedy(err, "Pick a shorter one, with --at and --last.");
}

static bool is_key(const struct scope_counts *scope)
{
	return scope->of.name && scope->of.kind != SCOPE_OTHER;
}

static bool is_match(const struct key_filter *filter, const struct scope_counts *scope)
{
	if (filter->pid || !filter->cgroup || scope->of.kind != SCOPE_CGROUP)
		return key_filter_selects(filter, &scope->of);
	return cgroup_match(filter->cgroup, scope->of.name, &scope->names).rank;
}

/* A container's first seconds may have been counted before its name was known. */
static bool may_match(const struct key_filter *filter, const struct scope_counts *scope)
{
	struct cgroup_path path;

	if (is_match(filter, scope))
		return true;
	if (!filter->cgroup || scope->of.kind != SCOPE_CGROUP || cgroup_which_path(filter->cgroup))
		return false;
	path = cgroup_path_parse(scope->of.name);
	return (path.container_end && !scope->names.container) ||
	       (path.pod_end && !scope->names.pod);
}

static int by_worth(const void *left, const void *right, void *filter)
{
	const struct scope_counts *a = left, *b = right;

	return is_key(a) - is_key(b)				 ?:
		       is_match(filter, b) - is_match(filter, a) ?:
								   ORDER(b->weight, a->weight);
}

static bool is_before(const struct scope_counts *scope, const void *first_dropped)
{
	return scope < (const struct scope_counts *)first_dropped;
}

static int thin_names(struct sum *sum, struct counts *total, struct error *err)
{
	struct scope_counts *other, *end, *least;
	size_t names = 0;
	int result = 0;

	for (size_t i = 0; i < total->nr_scopes; i++)
		names += total->scopes[i].of.name != NULL;
	if (names <= 2 * SUM_NAMES || sum->all_names)
		return 0;
	names -= SUM_NAMES;
	counts_scope(total, OTHER_SCOPE);
	qsort_r(total->scopes, total->nr_scopes, sizeof(*total->scopes), by_worth, &sum->filter);
	total->index_size = 0;
	other = counts_scope(total, OTHER_SCOPE);
	end = total->scopes + total->nr_scopes;
	for (least = end; least > end - names && is_key(least - 1) && !result;) {
		sum->nr_tallies -= (--least)->nr_tallies;
		result = add_scope(sum, other, least, total->seconds, err);
	}
	counts_filter(total, is_before, least);
	notes_add(&total->notes, "There were too many rows to keep: '%s' has the least busy.",
		  SCOPE_OTHER_NAME);
	return result;
}

/* An import has them from its reader, since they are among its printed values. */
static void add_bottlenecks(struct counts *total)
{
	const struct model *own = total->model;
	struct model *model;

	if (model_has_bottlenecks(own) || total->imported)
		return;
	model = model_load(own->name, own->flags | MODEL_BOTTLENECKS, IGNORE_ERROR);
	if (model)
		counts_widen(total, model);
	total->widened = true;
	model_put(model);
}

static int add_part(struct sum *sum, struct counts *total, const struct counts *part,
		    struct error *err)
{
	counts_add_header(total, part);
	if (sum->bottlenecks && sum->nr_added == 1)
		add_bottlenecks(total);
	if (sum->skip_names)
		total->keys = KEYS_NONE;
	/* The sockets' traffic must not pass for the selection's. */
	if (key_filter_is_set(&sum->filter))
		total->traffic = (struct traffic){ 0 };
	for (size_t i = 0; i < part->nr_scopes; i++) {
		const struct scope_counts *scope = &part->scopes[i];
		struct scope of = scope->of;

		if (of.kind == SCOPE_CGROUP && !sum->totals)
			of.born = 0;
		if (sum->skip_names && scope->of.name)
			continue;
		if (!may_match(&sum->filter, scope)) {
			if (of.kind == SCOPE_OTHER && scope->weight > 0)
				notes_add(&total->notes,
					  "Some cycles went to '%s', and are left out: part of "
					  "them may belong here.",
					  SCOPE_OTHER_NAME);
			continue;
		}
		if (add_scope(sum, counts_scope(total, of), scope, total->seconds, err))
			return -1;
	}
	return thin_names(sum, total, err);
}

int sum_add(struct sum *sum, const struct reading *reading, struct error *err)
{
	if (!sum_fits(sum, reading))
		sum_clear(sum);
	sum->reading.nr_parts = reading->nr_parts;
	sum->nr_added++;
	for (int i = 0; i < reading->nr_parts; i++) {
		if (add_part(sum, &sum->reading.part[i], &reading->part[i], err)) {
			sum_clear(sum);
			return -1;
		}
	}
	return 0;
}
