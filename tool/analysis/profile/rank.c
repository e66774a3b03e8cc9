// SPDX-License-Identifier: GPL-2.0
/* From sums by instruction to functions, source lines and annotated code. */

#include <stdlib.h>
#include <string.h>

#include "analysis/profile/hits.h"
#include "util/alloc.h"
#include "util/order.h"

/* Source lines are looked up for the hottest instructions only: it takes a while for each. */
#define MAX_LOOKUPS 4000
#define MINOR_OBJECT 0.1
#define MAX_ANNOTATED_BYTES (256 << 10)

/* A run of hits, by address, that lie in one function. */
struct function {
	const struct hit *first, *hottest;
	size_t nr;
	uint64_t samples;
	double events;
};

static int by_spot(const void *a, const void *b)
{
	return ORDER(((const struct hit *)a)->spot, ((const struct hit *)b)->spot);
}

static int by_events(const void *a, const void *b)
{
	return ORDER(((const struct hit *)b)->events, ((const struct hit *)a)->events) ?:
		       by_spot(a, b);
}

static int functions_by_events(const void *left, const void *right)
{
	const struct function *a = left, *b = right;

	return ORDER(b->events, a->events) ?: by_spot(a->first, b->first);
}

static void count_in(struct function *function, const struct hit *hit)
{
	if (!function->nr++)
		function->first = function->hottest = hit;
	if (hit->events > function->hottest->events)
		function->hottest = hit;
	function->samples += hit->samples;
	function->events += hit->events;
}

/* What no symbol covers counts as one function for each object, whose hits are no run. */
static struct function *group(const struct hit *hits, size_t nr, struct symbols *symbols,
			      size_t *nr_functions)
{
	size_t current = 0, unresolved = 0; /* indices, plus one */
	struct function *functions = NULL;
	uint64_t start = 0;
	struct code code;

	for (size_t i = 0; i < nr; i++) {
		size_t *index;

		if (i && spot_object(hits[i].spot) != spot_object(hits[i - 1].spot))
			current = unresolved = 0;
		symbols_function(symbols, hits[i].spot, &code);
		if (!code.function || code.start != start)
			current = 0;
		start = code.start;
		index = code.function ? &current : &unresolved;
		if (!*index) {
			APPEND(functions, *nr_functions);
			*index = *nr_functions;
		}
		count_in(&functions[*index - 1], &hits[i]);
	}
	return functions;
}

static void annotate_function(const struct function *function, struct symbols *symbols,
			      struct profile *profile, struct hot_code *hot)
{
	uint64_t start = function->hottest->spot - (hot->code.address - hot->code.start),
		 end = start + hot->code.size;
	const struct hit *hit = function->first, *last = hit + function->nr;
	struct instruction decoded;
	struct code code;

	if (!hot->code.function || hot->code.size > MAX_ANNOTATED_BYTES ||
	    !symbols_instruction(symbols, start, &decoded))
		return;
	for (uint64_t spot = start; spot < end;) {
		struct hot_instruction *row = APPEND(hot->instructions, hot->nr_instructions);
		bool known = symbols_instruction(symbols, spot, &decoded);

		symbols_code(symbols, spot, &code);
		row->address = code.address;
		row->text = known ? names_add(profile->names, decoded.text) : NULL;
		row->source = code.source;
		if (hit < last && hit->spot == spot) {
			row->samples = hit->samples;
			row->share = hit++->events / profile->events;
		}
		/* A sample is always at the start of an instruction, so decoding can go on from
		 * there. */
		spot = known ? spot + decoded.length : end;
		if (hit < last && hit->spot < spot)
			spot = hit->spot;
	}
}

static void rank_functions(const struct hit *hits, size_t nr, struct symbols *symbols, size_t top,
			   size_t annotate, struct profile *profile)
{
	size_t nr_functions = 0;
	struct function *functions = group(hits, nr, symbols, &nr_functions);

	if (!functions)
		return;
	qsort(functions, nr_functions, sizeof(*functions), functions_by_events);
	for (size_t i = 0; i < nr_functions && i < top; i++) {
		struct hot_code *hot = APPEND(profile->functions, profile->nr_functions);

		symbols_code(symbols, functions[i].hottest->spot, &hot->code);
		hot->label = symbols_label(symbols, &hot->code);
		hot->samples = functions[i].samples;
		hot->share = functions[i].events / profile->events;
		if (i < annotate)
			annotate_function(&functions[i], symbols, profile, hot);
	}
	free(functions);
}

static int by_share(const void *left, const void *right)
{
	const struct hot_code *a = left, *b = right;

	return ORDER(b->share, a->share) ?: ORDER(a->code.address, b->code.address);
}

static struct hot_code *line_of(const struct code *code, struct profile *profile)
{
	struct hot_code *line;

	for (size_t i = 0; i < profile->nr_lines; i++) {
		line = &profile->lines[i];
		if (line->code.source.file == code->source.file &&
		    line->code.source.line == code->source.line &&
		    line->code.function == code->function)
			return line;
	}
	line = APPEND(profile->lines, profile->nr_lines);
	line->code = *code;
	return line;
}

/* @hits has the hottest first. */
static void rank_lines(const struct hit *hits, size_t nr, struct symbols *symbols, size_t top,
		       struct profile *profile)
{
	struct code code;

	for (size_t i = 0; i < nr && i < MAX_LOOKUPS; i++) {
		struct hot_code *line;

		symbols_code(symbols, hits[i].spot, &code);
		if (!code.source.file)
			continue;
		line = line_of(&code, profile);
		line->label = symbols_label(symbols, &code);
		line->samples += hits[i].samples;
		line->share += hits[i].events / profile->events;
	}
	if (profile->lines)
		qsort(profile->lines, profile->nr_lines, sizeof(*profile->lines), by_share);
	if (profile->nr_lines > top)
		profile->nr_lines = top;
}

/* @hits is sorted by spot. Returns how many are left. */
static size_t drop_minor_objects(struct hit *hits, size_t nr, double least_events)
{
	size_t kept = 0;

	for (size_t first = 0, end; first < nr; first = end) {
		double events = 0;

		for (end = first;
		     end < nr && spot_object(hits[end].spot) == spot_object(hits[first].spot);
		     end++)
			events += hits[end].events;
		if (events < least_events)
			continue;
		memmove(hits + kept, hits + first, (end - first) * sizeof(*hits));
		kept += end - first;
	}
	return kept;
}

void rank_code(const struct hits *hits, struct symbols *symbols,
	       const struct profile_request *request, struct profile *profile)
{
	size_t nr = hits->spots.nr;
	AUTO_FREE struct hit *sorted =
		memcpy(xcalloc(nr, sizeof(*sorted)), hits->spots.entries, nr * sizeof(*sorted));

	profile->samples = hits->samples;
	profile->events = hits->events;
	qsort(sorted, nr, sizeof(*sorted), by_spot);
	nr = drop_minor_objects(sorted, nr, request->brief ? MINOR_OBJECT * hits->events : 0);
	rank_functions(sorted, nr, symbols, request->top, request->annotate, profile);
	qsort(sorted, nr, sizeof(*sorted), by_events);
	rank_lines(sorted, nr, symbols, request->top, profile);
}

static int by_mispredicts(const void *left, const void *right)
{
	const struct jump *a = left, *b = right;

	return ORDER(b->mispredicted, a->mispredicted) ?: ORDER(a->key.from, b->key.from);
}

void rank_branches(const struct hits *hits, struct symbols *symbols, size_t top,
		   struct profile *profile)
{
	size_t nr = hits->jumps.nr;
	AUTO_FREE struct jump *sorted =
		memcpy(xcalloc(nr, sizeof(*sorted)), hits->jumps.entries, nr * sizeof(*sorted));
	double all = 0;

	qsort(sorted, nr, sizeof(*sorted), by_mispredicts);
	for (size_t i = 0; i < nr; i++)
		all += sorted[i].mispredicted;
	for (size_t i = 0; i < nr && i < top && sorted[i].mispredicted; i++) {
		struct hot_branch *branch = APPEND(profile->branches, profile->nr_branches);

		symbols_code(symbols, sorted[i].key.from, &branch->from);
		symbols_code(symbols, sorted[i].key.to, &branch->to);
		branch->taken = sorted[i].taken;
		branch->mispredicted = sorted[i].mispredicted;
		branch->share = sorted[i].mispredicted / all;
	}
}

const char *profile_subject(const struct profile *profile)
{
	return profile->summary.basis == BASIS_NODE   ? profile->node :
	       profile->summary.basis == BASIS_EVENT  ? profile->summary.events->name :
	       profile->summary.basis == BASIS_CYCLES ? "cycles" :
							"CPU clock";
}

bool profile_stands_out(const struct hot_code *function)
{
	return function->samples >= PROFILE_MIN_SAMPLES && function->share >= PROFILE_WORTH_NAMING;
}

const struct hot_code *profile_leader(const struct profile *profile)
{
	return profile->nr_functions && profile_stands_out(profile->functions) ?
		       profile->functions :
		       NULL;
}

const struct source_line *profile_hottest_line(const struct profile *profile,
					       const struct hot_code *function)
{
	for (size_t i = 0; i < profile->nr_lines; i++)
		if (profile->lines[i].label == function->label &&
		    profile->lines[i].code.object == function->code.object)
			return &profile->lines[i].code.source;
	return &function->code.source;
}
