// SPDX-License-Identifier: GPL-2.0
/* The order of precedence among findings. */
#include "analysis/why/answer.h"

#include "topdown/tree/drill.h"

#define GRAVE_CONTENTION 20 /* percent of cycles */

static struct group bottleneck_of(const struct analysis *analysis)
{
	const struct row *whole = analysis->whole;
	int node = analysis->verdict.bottleneck;

	if (cpuset_count(&analysis->carriers.cpus))
		return analysis->carriers;
	return (struct group){ .node = node,
			       .cpus = whole->busy,
			       .weight = whole->weight,
			       .value = whole->values[node].value };
}

static bool is_retiring(const struct model *model, int node)
{
	const struct model_node *retiring = model_find_node(model, "tma_retiring");

	return retiring && node_is_within(model, node, retiring->index);
}

/*
 * A storm scatters over several branches, so it need not be the bottleneck to be the answer. Its
 * retries and polling even retire well.
 */
static bool contention_leads(const struct analysis *analysis, const struct group *contention,
			     const struct line *line)
{
	const struct model *model = analysis->model;
	int bottleneck = analysis->verdict.bottleneck;

	if (contention->node == MODEL_NONE)
		return false;
	if (!drill_proves_contention(&model->nodes[contention->node]) &&
	    (!line || line->sharing == SHARING_UNKNOWN))
		return false;
	return contention->value >= GRAVE_CONTENTION || bottleneck == MODEL_NONE ||
	       model->nodes[bottleneck].contention || is_retiring(model, bottleneck) ||
	       node_is_within(model, contention->node, bottleneck) ||
	       contention->value >= analysis->whole->values[bottleneck].value;
}

struct answer answer_of(const struct usage *usage, const struct troubles *troubles,
			const struct analysis *analysis, const struct lines *lines)
{
	struct answer answer = { .trouble = TROUBLE_NONE, .where.node = MODEL_NONE };
	const struct line *line = lines && lines->nr ? lines->at : NULL;
	struct group contention = analysis ? drill_contention(analysis) : answer.where;
	enum gravity gravity = troubles_gravity(troubles);

	if (usage->seconds < USAGE_SHORTEST && !line) {
		answer.kind = ANSWER_TOO_LITTLE;
	} else if (gravity < GRAVITY_DECISIVE && analysis &&
		   contention_leads(analysis, &contention, line)) {
		answer.kind = ANSWER_CONTENTION;
		answer.where = contention;
		answer.line = line;
	} else if (gravity >= GRAVITY_GRAVE) {
		answer.kind = ANSWER_TROUBLE;
		answer.trouble = troubles->worst;
	} else if (!analysis) {
		answer.kind = ANSWER_BUSY;
	} else if (analysis->verdict.kind == VERDICT_BOTTLENECK) {
		answer.kind = ANSWER_BOTTLENECK;
		answer.where = bottleneck_of(analysis);
	} else {
		answer.kind = analysis->verdict.kind == VERDICT_BALANCED ? ANSWER_BALANCED :
									   ANSWER_TOO_LITTLE;
	}
	return answer;
}

const char *answer_name(const struct answer *answer)
{
	static const char *const names[] = {
		[ANSWER_CONTENTION] = "contention",	 [ANSWER_BOTTLENECK] = "bottleneck",
		[ANSWER_BALANCED] = "balanced",		 [ANSWER_BUSY] = "busy",
		[ANSWER_TOO_LITTLE] = "too_little_data",
	};

	return answer->kind == ANSWER_TROUBLE ? trouble_name(answer->trouble) : names[answer->kind];
}
