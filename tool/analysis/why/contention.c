// SPDX-License-Identifier: GPL-2.0
/* Samples outrank counts, which assume their latencies and cannot tell a lock from polling. */
#include "analysis/why/contention.h"

#include <math.h>

#include "topdown/tree/drill.h"

#define REAL_LINE 0.25	    /* its share of the contention */
#define MOST_OF_LISTED 0.75 /* an array's, when there are more lines than were listed */
#define REAL_DIFFUSE \
	20 /* percent: a network server passes its buffers between cores at a cost near that */
#define FEW_MISSES 30
#define VANISHED 0.2	      /* what is left in the samples of a storm in the counts */
#define BESIDE_BOTTLENECK 0.5 /* all of a bottleneck can seldom be won back */

/* The stalls that moving lines can cause at all; NaN if they were not counted. */
static double symptoms_of(const struct breakdown *breakdown)
{
	double sum = 0;
	int nr = 0;

	for (int i = 0; i < breakdown->model->nr_nodes; i++) {
		const struct model_node *node = &breakdown->model->nodes[i];

		if (node->level != 2 || !(node->traits & TRAIT_SYMPTOM))
			continue;
		/* Of the small ones, a plan may leave some out. */
		if (breakdown->whole->values[i].state == VALUE_OK)
			sum += breakdown->whole->values[i].value;
		else if (breakdown->whole->values[node->parent].state == VALUE_OK)
			sum += breakdown->whole->values[node->parent].value;
		else
			return NAN;
		nr++;
	}
	return nr ? fmax(sum, 0) : NAN;
}

static void blame_line(struct contention *contention, const struct lines *lines)
{
	double all = lines->lost.share + lines->scattered.share, listed = 0, own = 0;
	const struct line *first = lines->at;

	for (const struct line *line = first; line < first + lines->nr; line++) {
		listed += line->lost.share / all;
		if (line != first && !(first->symbol && line->symbol == first->symbol))
			continue;
		own += isnan(all) ? line->share : line->lost.share / all;
		contention->nr_lines++;
	}
	if (lines->nr && (own >= REAL_LINE || (lines->nr_unlisted && contention->nr_lines > 1 &&
					       own >= MOST_OF_LISTED * listed)))
		contention->line = first;
	contention->diffuse = !contention->line && all > 0;
}

/* The samples of scattered lines may be of clean ones, so the counts have to bear them out. */
static void take_samples(struct contention *contention, const struct breakdown *breakdown,
			 const struct lines *lines)
{
	double spinning = 100 * lines->lost.spinning;
	double stalled = 100 * lines->lost.share - spinning +
			 fmin(100 * lines->scattered.share, contention->percent);
	double possible = fmin(stalled, symptoms_of(breakdown));
	double error = 100 * hypot(lines->lost.error, lines->scattered.error);

	contention->basis = CONTENTION_SAMPLED;
	contention->percent = fmin(possible + spinning, 100);
	contention->error =
		stalled > 0 ? error * (possible + spinning) / (stalled + spinning) : error;
}

/* Samples come after the counts, and miss a storm that has ended by then. */
static bool counts_are_plain(const struct breakdown *breakdown)
{
	int bottleneck = breakdown->verdict.bottleneck;
	const struct model_node *node =
		&breakdown->model->nodes[bottleneck == MODEL_NONE ? 0 : bottleneck];

	return bottleneck != MODEL_NONE && node->contention &&
	       !(node->traits & (TRAIT_INCONCLUSIVE | TRAIT_SPINNING)) &&
	       verdict_contention_is_real(breakdown->model, breakdown->whole);
}

/*
 * IBS and SPE see few misses. The counts are the better figure if those blame a line, and stand
 * if there are too few to gainsay them.
 */
static bool counts_outrank(const struct breakdown *breakdown, const struct lines *lines,
			   const struct contention *counted, const struct contention *sampled)
{
	if (!lines->summary.classed || !(counted->percent > sampled->percent))
		return false;
	if (lines->contended_samples < FEW_MISSES)
		return verdict_contention_is_real(breakdown->model, breakdown->whole);
	return sampled->line;
}

struct contention contention_of(const struct breakdown *breakdown, const struct lines *lines)
{
	struct contention contention = { .percent = NAN, .error = NAN }, counted;
	const struct value *cost;

	if (!breakdown)
		return contention;
	cost = verdict_contention_cost(breakdown->model, breakdown->whole);
	if (cost)
		contention = (struct contention){ CONTENTION_COUNTED, .percent = cost->value,
						  .error = cost->error };
	contention.kernel_unseen = breakdown->counts->privilege == PRIVILEGE_USER;
	if (!lines || lines->blind || (lines->few_samples && !lines->nr)) {
		contention.unsampled = drill_suspects_contention(breakdown);
		return contention;
	}
	blame_line(&contention, lines);
	counted = contention;
	if (!isnan(lines->lost.share))
		take_samples(&contention, breakdown, lines);
	if (contention.percent < VANISHED * counted.percent && counts_are_plain(breakdown))
		return counted;
	counted.diffuse &= lines->contended_samples >= FEW_MISSES;
	return counts_outrank(breakdown, lines, &counted, &contention) ? counted : contention;
}

/* What the bottleneck costs, less what the contention explains of it. Retry loops retire. */
static double rival_of(const struct contention *contention, const struct breakdown *breakdown)
{
	int bottleneck = breakdown->verdict.bottleneck;
	const struct model_node *node;

	if (bottleneck == MODEL_NONE)
		return 0;
	node = &breakdown->model->nodes[bottleneck];
	if (node->traits & (TRAIT_RETIRING | TRAIT_SPINNING))
		return 0;
	if (node->traits & TRAIT_SYMPTOM)
		return symptoms_of(breakdown) - contention->percent;
	return fmin(breakdown->whole->values[bottleneck].value, 100);
}

bool contention_leads(const struct contention *contention, const struct breakdown *breakdown)
{
	return contention->percent - fmax(contention->error, 0) >=
		       (contention->diffuse ? REAL_DIFFUSE : REAL_CONTENTION) &&
	       !(contention->percent < BESIDE_BOTTLENECK * rival_of(contention, breakdown));
}
