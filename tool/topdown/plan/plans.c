// SPDX-License-Identifier: GPL-2.0
/* Groups CPUs by their grants, and plans for each group. */
#include "topdown/plan/plans.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "util/alloc.h"
#include "util/strbuf.h"

static struct cpuset cpus_like(int model_cpu, const struct grant *grant, const struct cpuset *cpus,
			       const struct grant *grants, const struct cpuset *isolated)
{
	struct cpuset alike = { 0 };

	cpuset_for_each(cpu, cpus)
		if (!memcmp(grants++, grant, sizeof(*grant)) &&
		    cpuset_has(isolated, cpu) == cpuset_has(isolated, model_cpu))
			cpuset_add(&alike, cpu);
	return alike;
}

static int refuse(const struct planning *planning, const struct grant *grant,
		  const struct cpuset *cpus, struct error *err)
{
	int counters = planning->request->counters, lanes = grant->low + grant->wide;
	char *list = cpuset_format(cpus);
	const char *noun = cpuset_count(cpus) == 1 ? "CPU" : "CPUs";

	if (grant->cycles && counters > 0 && counters < grant->always_general + lanes) {
		fail(err, EBUSY, "--counters %d leaves no counter for any node's events", counters);
		remedy(err, "Cycles take %d here. Allow more, or leave the option out.",
		       grant->always_general + planning->groups);
	} else {
		fail(err, EBUSY, "the counters of %s %.300s are taken by someone else", noun, list);
		remedy(err, "%s",
		       grant->cycles && lanes && !counters && !planning->groups ?
			       "One is left, which '--counters all' would use. Better, end the perf\n"
			       "session or agent that has pinned the others." :
			       "End the perf session or agent that has pinned them, or leave those\n"
			       "CPUs out with --cpus. If it is tmactl's own collection, pause it.");
	}
	free(list);
	return -1;
}

/* Where plans differ, a note has to say which CPUs it is about. */
static void address_notes(struct plan *plan)
{
	char *list = cpuset_format(&plan->cpus);

	for (size_t i = 0; i < plan->notes.nr; i++) {
		char *note = xasprintf("On CPU%s %.100s: %s", plural(cpuset_count(&plan->cpus)),
				       list, plan->notes.at[i]);

		free(plan->notes.at[i]);
		plan->notes.at[i] = note;
	}
	free(list);
}

static int add_plan(struct plans *plans, const struct planning *planning, const struct cpuset *cpus,
		    const struct grant *grant, bool isolated, struct error *err)
{
	struct plan *plan = &plans->plan[plans->nr];

	if (plans->nr == TMA_MAX_PLANS) {
		fail(err, EBUSY, "other users hold counters in more than %d different patterns",
		     TMA_MAX_PLANS);
		return remedy(err, "End some of them, or choose fewer CPUs with --cpus.");
	}
	if (!grant->cycles)
		return refuse(planning, grant, cpus, err);
	plan_make(plan, planning, grant, isolated);
	plans->nr++;
	plan->cpus = *cpus;
	/* One set may be too small for any node, and still give cycles and instructions. */
	if (!plan->nr_measured && !isolated && planning->model->nr_nodes)
		return refuse(planning, grant, cpus, err);
	if (planning->model->core_slots && !(planning->model->flags & MODEL_PER_TASK) &&
	    plan->privilege != PRIVILEGE_ALL)
		notes_add(
			&plan->notes,
			"A core's slots count while either of its threads is in %s mode, so shares of slots are biased when the two are in different modes.",
			privilege_names[plan->privilege]);
	if (isolated)
		notes_add(&plan->notes,
			  "Isolated CPUs count one fixed set of events, and keep no history.");
	return 0;
}

int plans_make(struct plans *plans, const struct planning *planning, const struct cpuset *cpus,
	       const struct grant *grants, const struct cpuset *isolated, struct error *err)
{
	const struct grant *grant = grants;
	struct cpuset done = { 0 };

	plans->nr = 0;
	for (int cpu = cpuset_next(cpus, 0); cpu >= 0; cpu = cpuset_next(cpus, cpu + 1), grant++) {
		struct cpuset alike;

		if (cpuset_has(&done, cpu))
			continue;
		alike = cpus_like(cpu, grant, cpus, grants, isolated);
		done = cpuset_or(&done, &alike);
		if (add_plan(plans, planning, &alike, grant, cpuset_has(isolated, cpu), err)) {
			plans_free(plans);
			return -1;
		}
	}
	for (int i = 0; plans->nr > 1 && i < plans->nr; i++)
		address_notes(&plans->plan[i]);
	return 0;
}

void plans_free(struct plans *plans)
{
	while (plans->nr)
		plan_free(&plans->plan[--plans->nr]);
}
