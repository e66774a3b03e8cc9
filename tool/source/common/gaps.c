// SPDX-License-Identifier: GPL-2.0
/* Compares the CPUs' times with the window's, and words the difference. */
#include "source/common/gaps.h"

#include <math.h>

#include "topdown/plan/request.h"
#include "util/alloc.h"
#include "util/strbuf.h"

/* Less is not worth a note: changing plans takes a moment. */
#define LEAST_SECONDS 0.1
#define LEAST_SHARE 0.01
#define KEYS_SKEW 0.5 /* seconds: keys are read at another moment than CPUs */

double counts_longest_held(const struct counts *counts)
{
	double seconds = 0;

	for (size_t i = 0; i < counts->nr_scopes; i++)
		if (counts->scopes[i].of.kind == SCOPE_CPU)
			seconds = fmax(seconds, counts->scopes[i].seconds);
	return seconds;
}

void counts_shorten_to_held(struct counts *counts, double slack)
{
	counts->seconds = fmin(counts->seconds, counts_longest_held(counts) + slack);
}

void counts_note_gaps(struct counts *counts, double seconds, double slack)
{
	double least = fmax(LEAST_SECONDS, LEAST_SHARE * seconds);
	double longest = counts_longest_held(counts), shortest = longest;
	double missing = seconds - (longest > 0 ? longest : counts->seconds);
	AUTO_FREE char *list = NULL;
	struct cpuset partial = { 0 };

	for (size_t i = 0; i < counts->nr_scopes; i++) {
		const struct scope_counts *scope = &counts->scopes[i];

		if (scope->of.kind != SCOPE_CPU || longest - scope->seconds < least + slack)
			continue;
		cpuset_add(&partial, scope->of.id);
		shortest = fmin(shortest, scope->seconds);
	}
	if (missing >= least + slack)
		notes_add(&counts->notes,
			  "There is no data for %.1f s of %.1f s: the counters were paused, or "
			  "another command had them all.",
			  missing, seconds);
	list = cpuset_format(&partial);
	if (*list)
		notes_add(
			&counts->notes,
			"There is no data for up to %.1f s%s on CPU%s %.200s: offline, or someone "
			"else had the counters.",
			longest - shortest, missing >= least + slack ? " more" : "",
			plural(cpuset_count(&partial)), list);
}

/* History has the time of a lease that takes all counters, and the keys do not. */
static void note_unattributed(struct counts *counts)
{
	double of_cpus = 0, of_keys = 0, share;

	for (size_t i = 0; i < counts->nr_scopes; i++)
		*(counts->scopes[i].of.name ? &of_keys : &of_cpus) += counts->scopes[i].weight;
	share = of_keys > 0 && of_cpus > 0 ? 1 - of_keys / of_cpus : 0;
	if (share > 2 * LEAST_SHARE && share * counts->seconds > KEYS_SKEW)
		notes_add(
			&counts->notes,
			"%.0f%% of the CPUs' cycles are in no %s's row: another command had the counters.",
			100 * share, key_kind_names[counts->keys]);
}

void counts_note_keys(struct counts *counts)
{
	const struct scope_counts *other;

	if (!counts->keys || counts->imported)
		return;
	other = counts_find(counts, &OTHER_SCOPE, false);
	note_unattributed(counts);
	if (other && other->weight > 0)
		notes_add(
			&counts->notes,
			"The row '" SCOPE_OTHER_NAME "' has each %s that found the table full, or "
			"that ended and gave up its place. 'start --replace --keys N' makes more room.",
			key_kind_names[counts->keys]);
}
