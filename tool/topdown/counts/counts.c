// SPDX-License-Identifier: GPL-2.0
/* Builds up counts, finds their scopes, and frees them. */
#include "topdown/counts/counts.h"

#include <stdlib.h>
#include <string.h>
#include <zlib.h>

#include "topdown/model/model.h"
#include "util/alloc.h"

/* Not of a process's name, which exec changes. */
static size_t hash_of(const struct scope *scope)
{
	if (scope->id || scope->born || !scope->name)
		return (uint32_t)(scope->id + scope->born) * 2654435761U;
	return crc32(0, (const Bytef *)scope->name, strlen(scope->name));
}

static void update_index(struct counts *counts)
{
	if (counts->index_size <= 2 * counts->nr_scopes) {
		counts->index_size = 4 * counts->nr_scopes + 1;
		counts->nr_indexed = 0;
		free(counts->index);
		counts->index = xcalloc(counts->index_size, sizeof(*counts->index));
	}
	while (counts->nr_indexed < counts->nr_scopes) {
		size_t slot = hash_of(&counts->scopes[counts->nr_indexed].of);

		while (counts->index[slot % counts->index_size])
			slot++;
		counts->index[slot % counts->index_size] = ++counts->nr_indexed;
	}
}

static bool is_scope(const struct scope *a, const struct scope *b, bool any_name)
{
	if (a->kind != b->kind || a->id != b->id || a->born != b->born)
		return false;
	return (any_name && a->id) || !strcmp(a->name ?: "", b->name ?: "");
}

struct scope_counts *counts_find(struct counts *counts, const struct scope *scope, bool any_name)
{
	size_t place = scope_cpu(scope);

	/* Sources mostly add CPUs in order and without gaps. */
	if (place < counts->nr_scopes && is_scope(&counts->scopes[place].of, scope, false))
		return &counts->scopes[place];
	update_index(counts);
	for (size_t slot = hash_of(scope); (place = counts->index[slot % counts->index_size]);
	     slot++)
		if (is_scope(&counts->scopes[place - 1].of, scope, any_name))
			return &counts->scopes[place - 1];
	return NULL;
}

struct scope_counts *counts_scope(struct counts *counts, struct scope scope)
{
	struct scope_counts *found = counts_find(counts, &scope, false);

	if (found)
		return found;
	found = APPEND(counts->scopes, counts->nr_scopes);
	*found = (struct scope_counts){ .of = scope };
	found->of.name = scope.name ? xstrdup(scope.name) : NULL;
	return found;
}

bool counts_are_named_by(const struct counts *counts, enum scope_kind per)
{
	if (counts->keys)
		return scope_keys(per) == counts->keys;
	return counts->nr_scopes && counts->scopes->of.name &&
	       counts->scopes->of.kind == (per == SCOPE_POD ? SCOPE_CGROUP : per);
}

static struct tally *tally_like(struct scope_counts *scope, const struct tally *part)
{
	size_t size = part->nr_events * sizeof(part->event[0]);
	struct tally *tally;

	for (size_t i = 0; i < scope->nr_tallies; i++) {
		tally = &scope->tallies[i];
		/* The first event mostly tells sets apart, without a call. */
		if (tally->nr_events == part->nr_events &&
		    (!size || tally->event[0] == part->event[0]) &&
		    !tally->products == !part->products && !memcmp(tally->event, part->event, size))
			return tally;
	}
	tally = APPEND(scope->tallies, scope->nr_tallies);
	tally->nr_events = part->nr_events;
	memcpy(tally->event, part->event, size);
	if (part->products)
		tally->products = xcalloc(TALLY_PRODUCTS(part->nr_events), sizeof(double));
	return tally;
}

/* Two at a time, which the compiler makes one instruction. */
static void add_all(double *restrict sums, const double *restrict parts, int nr)
{
	int i = 0;

	for (; i + 1 < nr; i += 2) {
		sums[i] += parts[i];
		sums[i + 1] += parts[i + 1];
	}
	if (i < nr)
		sums[i] += parts[i];
}

void scope_add_tally(struct scope_counts *scope, const struct tally *part)
{
	struct tally *tally = tally_like(scope, part);

	tally->weight += part->weight;
	tally->slices += part->slices;
	add_all(tally->sum, part->sum, part->nr_events);
	if (part->products)
		add_all(tally->products, part->products, TALLY_PRODUCTS(part->nr_events));
}

void printed_values_add(struct printed_values *sum, const struct printed_values *part)
{
	if (part->nr && !sum->nr) {
		sum->at = xcalloc(part->nr, sizeof(*sum->at));
		sum->nr = part->nr;
	}
	sum->weight += part->weight;
	for (int i = 0; i < part->nr; i++) {
		sum->at[i].weight += part->at[i].weight;
		sum->at[i].sum += part->at[i].sum;
		sum->at[i].covered += part->at[i].covered;
	}
}

const char *counts_formulas(const struct counts *counts)
{
	return counts->printed_by ?: counts->model->credit;
}

void tally_multiply_sums(struct tally *tally)
{
	double *product = tally->products;

	*product++ = tally->weight * tally->weight;
	for (int j = 0; j < tally->nr_events; j++) {
		*product++ = tally->weight * tally->sum[j];
		for (int i = 0; i <= j; i++)
			*product++ = tally->sum[i] * tally->sum[j];
	}
}

void scope_add_slice(struct scope_counts *scope, int nr_events, const int *events,
		     const double *values, double weight)
{
	double products[TALLY_PRODUCTS(TALLY_MAX_EVENTS)] = { 0 };
	struct tally slice = {
		.nr_events = nr_events, .weight = weight, .slices = 1, .products = products
	};

	for (int j = 0; j < nr_events; j++) {
		slice.event[j] = events[j];
		slice.sum[j] = values[j];
	}
	tally_multiply_sums(&slice);
	scope_add_tally(scope, &slice);
}

static void scope_free(struct scope_counts *scope)
{
	for (size_t i = 0; i < scope->nr_tallies; i++)
		free(scope->tallies[i].products);
	free(scope->tallies);
	free(scope->printed.at);
	free(scope->of.name);
	container_names_free(&scope->names);
}

void counts_filter(struct counts *counts, bool (*keep)(const struct scope_counts *, const void *),
		   const void *context)
{
	size_t kept = 0;

	for (size_t i = 0; i < counts->nr_scopes; i++) {
		if (keep(&counts->scopes[i], context))
			counts->scopes[kept++] = counts->scopes[i];
		else
			scope_free(&counts->scopes[i]);
	}
	counts->nr_scopes = kept;
	counts->index_size = 0;
}

int reading_require_bottlenecks(const struct reading *reading, struct error *err)
{
	for (int i = 1; i < reading->nr_parts; i++)
		if (model_has_bottlenecks(reading->part[i].model))
			return 0;
	return model_require_bottlenecks(reading->part->model, err);
}

void counts_free(struct counts *counts)
{
	for (size_t i = 0; i < counts->nr_scopes; i++)
		scope_free(&counts->scopes[i]);
	notes_free(&counts->notes);
	notes_free(&counts->omissions);
	free(counts->scopes);
	free(counts->index);
	free(counts->places);
	model_put(counts->model);
	free(counts->planned);
	memset(counts, 0, sizeof(*counts));
}

void reading_free(struct reading *reading)
{
	while (reading->nr_parts)
		counts_free(&reading->part[--reading->nr_parts]);
}
