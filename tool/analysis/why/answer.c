// SPDX-License-Identifier: GPL-2.0
/* The order of precedence among findings. */
#include "analysis/why/answer.h"

#include "topdown/tree/drill.h"

#define GRAVE_CONTENTION 20 /* percent of cycles */

static struct cpu_group bottleneck_of(const struct breakdown *breakdown)
{
	const struct row *whole = breakdown->whole;
	int node = breakdown->verdict.bottleneck;

	if (cpuset_count(&breakdown->carriers.cpus))
		return breakdown->carriers;
	return (struct cpu_group){ .node = node,
				   .cpus = whole->busy,
				   .weight = whole->weight,
				   .value = whole->values[node].value };
}

/*
 * A storm scatters over several branches, so it need not be the bottleneck to be the answer. Its
 * retries and polling even retire well.
 */
static bool contention_leads(const struct breakdown *breakdown, const struct cpu_group *contention,
			     const struct line *line)
{
	const struct model *model = breakdown->model;
	int bottleneck = breakdown->verdict.bottleneck;

	if (contention->node == MODEL_NONE)
		return false;
	if (!drill_proves_contention(&model->nodes[contention->node]) &&
	    (!line || line->sharing == SHARING_UNKNOWN))
		return false;
	return contention->value >= GRAVE_CONTENTION || bottleneck == MODEL_NONE ||
	       model->nodes[bottleneck].contention ||
	       (model->nodes[bottleneck].traits & TRAIT_RETIRING) ||
	       node_is_within(model, contention->node, bottleneck) ||
	       contention->value >= breakdown->whole->values[bottleneck].value;
}

struct answer answer_of(const struct usage *usage, const struct troubles *troubles,
			const struct breakdown *breakdown, const struct lines *lines)
{
	struct answer answer = { .trouble = TROUBLE_NONE, .where.node = MODEL_NONE };
	const struct line *line = lines && lines->nr ? lines->at : NULL;
	struct cpu_group contention = breakdown ? drill_contention(breakdown) : answer.where;
	enum gravity gravity = troubles_gravity(troubles);

	if (usage->seconds < USAGE_SHORTEST && !line) {
		answer.kind = ANSWER_TOO_LITTLE;
	} else if (gravity < GRAVITY_DECISIVE && breakdown &&
		   contention_leads(breakdown, &contention, line)) {
		answer.kind = ANSWER_CONTENTION;
		answer.where = contention;
		answer.line = line;
	} else if (gravity >= GRAVITY_GRAVE) {
		answer.kind = ANSWER_TROUBLE;
		answer.trouble = troubles->worst;
	} else if (!breakdown || breakdown->verdict.kind == VERDICT_NO_MODEL) {
		answer.kind = ANSWER_BUSY;
	} else if (breakdown->verdict.kind == VERDICT_IMPLAUSIBLE) {
		answer.kind = ANSWER_IMPLAUSIBLE;
	} else if (breakdown->verdict.kind == VERDICT_BOTTLENECK) {
		answer.kind = ANSWER_BOTTLENECK;
		answer.where = bottleneck_of(breakdown);
	} else {
		answer.kind = breakdown->verdict.kind == VERDICT_BALANCED ? ANSWER_BALANCED :
									    ANSWER_TOO_LITTLE;
	}
	return answer;
}

const char *answer_name(const struct answer *answer)
{
	static const char *const names[] = {
		[ANSWER_CONTENTION] = "contention",	 [ANSWER_BOTTLENECK] = "bottleneck",
		[ANSWER_BALANCED] = "balanced",		 [ANSWER_BUSY] = "busy",
		[ANSWER_TOO_LITTLE] = "too_little_data", [ANSWER_IMPLAUSIBLE] = "implausible",
	};

	return answer->kind == ANSWER_TROUBLE ? trouble_name(answer->trouble) : names[answer->kind];
}
