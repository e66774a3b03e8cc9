// SPDX-License-Identifier: GPL-2.0
/* The order of precedence among findings. */
#include "analysis/why/answer.h"

#include <math.h>

#include "topdown/tree/drill.h"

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

/* With many CPUs on one line, no node may be over its threshold. The highest then stands for it. */
static struct cpu_group contention_place(const struct breakdown *breakdown,
					 const struct contention *contention)
{
	const struct line *line = contention->nr_lines == 1 ? contention->line : NULL;
	struct cpu_group where = drill_contention(breakdown);
	const struct row *whole = breakdown->whole;
	bool flagged = where.node != MODEL_NONE;

	for (int i = 0; !flagged && i < breakdown->model->nr_nodes; i++)
		if (breakdown->model->nodes[i].contention && whole->values[i].state == VALUE_OK &&
		    (where.node == MODEL_NONE || whole->values[i].value > where.value))
			where = (struct cpu_group){ i, whole->busy, whole->weight,
						    whole->values[i].value };
	if (!flagged && line && cpuset_count(&whole->busy) && cpuset_count(&line->cpus))
		where.cpus = line->cpus;
	return where;
}

/* The share of the running time that the pipelines' own answer accounts for. */
static double stalled_share(const struct breakdown *breakdown, bool contended)
{
	int bottleneck = breakdown ? breakdown->verdict.bottleneck : MODEL_NONE;

	/* Threads pile up on sleeping locks behind a storm, so there they must outnumber all who
	 * run. */
	if (contended)
		return 1;
	if (bottleneck == MODEL_NONE ||
	    breakdown->model->nodes[bottleneck].traits & (TRAIT_RETIRING | TRAIT_SPINNING))
		return 0;
	return fmin(breakdown->whole->values[bottleneck].value / 100, 1);
}

struct answer answer_of(const struct usage *usage, const struct troubles *troubles,
			const struct breakdown *breakdown, const struct lines *lines,
			const struct waits *waits)
{
	struct answer answer = { .trouble = TROUBLE_NONE, .where.node = MODEL_NONE };
	enum gravity gravity = troubles_gravity(troubles);
	bool contended;

	answer.contention = contention_of(breakdown, lines);
	contended = gravity < GRAVITY_DECISIVE && breakdown &&
		    contention_leads(&answer.contention, breakdown);
	answer.wait = waiting_leader(waits, usage, troubles, stalled_share(breakdown, contended));
	if (answer.wait) {
		answer.kind = ANSWER_WAIT;
	} else if (usage->seconds < USAGE_SHORTEST && !answer.contention.line) {
		answer.kind = ANSWER_TOO_LITTLE;
	} else if (contended) {
		answer.kind = ANSWER_CONTENTION;
		answer.line = answer.contention.line;
		answer.where = contention_place(breakdown, &answer.contention);
	} else if (gravity >= GRAVITY_GRAVE) {
		answer.kind = ANSWER_TROUBLE;
		answer.trouble = troubles->worst;
		answer.wait = waiting_behind(waits, answer.trouble);
	} else if (!breakdown || breakdown->verdict.kind == VERDICT_NO_MODEL) {
		answer.kind = ANSWER_BUSY;
	} else if (breakdown->verdict.kind == VERDICT_IMPLAUSIBLE) {
		answer.kind = ANSWER_IMPLAUSIBLE;
	} else if (breakdown->verdict.kind == VERDICT_BOTTLENECK) {
		answer.kind = ANSWER_BOTTLENECK;
		answer.where = bottleneck_of(breakdown);
		answer.cleared = answer.contention.basis == CONTENTION_SAMPLED &&
				 answer.contention.percent < REAL_CONTENTION &&
				 breakdown->model->nodes[answer.where.node].contention;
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

	if (answer->kind == ANSWER_WAIT)
		return answer->wait->kind == WAIT_FUTEX ? "lock" : trouble_name(TROUBLE_BLOCKED);
	return answer->kind == ANSWER_TROUBLE ? trouble_name(answer->trouble) : names[answer->kind];
}
