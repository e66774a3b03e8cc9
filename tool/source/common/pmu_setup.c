// SPDX-License-Identifier: GPL-2.0
/* Gathers what the planner needs to know about this machine, and runs it. */
#include "source/common/pmu_setup.h"

#include <errno.h>
#include <stdlib.h>

#include "util/alloc.h"

int survey_open(struct survey *survey, const struct host *host, int pmu, unsigned int model_flags,
		const struct request *request, struct error *err)
{
	*survey = (struct survey){ .host = host, .pmu = &host->pmus[pmu] };
	model_flags |= (request->extras ? MODEL_EXTRAS : 0) | (request->by ? MODEL_PER_TASK : 0);
	survey->model = host_model(host, pmu, model_flags, err);
	/* Bad usage is told first. A node may be one that only the big cores have. */
	if (survey->model && !pmu && request_check(request, survey->model, err))
		return -1;
	if (host_require_pmu(host, err) || !survey->model)
		return -1;
	return host_require_kernel(survey->pmu, survey->model, err);
}

struct cpuset survey_default_cpus(const struct host *host, const struct cpuset *named)
{
	return cpuset_count(named) ? *named : cpuset_minus(&host->online, &host->isolated);
}

static void tell_of(const struct cpuset *cpus, const char *what)
{
	char *list = cpuset_format(cpus);

	if (cpuset_count(cpus))
		notice("CPU%s %s %s", cpuset_count(cpus) == 1 ? "" : "s", list, what);
	free(list);
}

static void add_siblings(struct survey *survey)
{
	struct cpuset whole = host_whole_cores(survey->host, &survey->cpus);
	struct cpuset missing = cpuset_minus(&whole, &survey->cpus);
	struct cpuset added = cpuset_minus(&missing, &survey->host->isolated);
	struct cpuset spared = cpuset_minus(&missing, &added);

	survey->cpus = cpuset_or(&survey->cpus, &added);
	tell_of(&added, "added: here the two siblings of a core share its slots");
	tell_of(&spared,
		"left out as isolated, though a sibling that shares its slots is measured");
}

int survey_choose_cpus(struct survey *survey, const struct cpuset *named, struct error *err)
{
	struct cpuset wanted = survey_default_cpus(survey->host, named);
	struct cpuset isolated = cpuset_and(&survey->host->isolated, &survey->host->online);

	survey->cpus = cpuset_and(&wanted, &survey->pmu->cpus);
	if (!cpuset_count(&survey->cpus)) {
		fail(err, ENXIO, "none of those CPUs belongs to the PMU '%s'", survey->pmu->name);
		return remedy(err, "'tmactl report --for 5s' measures every core type.");
	}
	if (!cpuset_count(named) && survey->pmu == survey->host->pmus)
		tell_of(&isolated, "left out as isolated; --cpus can name them");
	if (survey->model->core_slots)
		add_siblings(survey);
	return 0;
}

static int find_grants(const struct survey *survey, const struct classes *classes,
		       const struct prober *prober, struct grant *grants, struct error *err)
{
	int count = cpuset_count(&survey->cpus), result = 0;
	uint16_t *granted = xcalloc(GRANT_PROBES * count, sizeof(*granted));
	struct model model = *survey->model;
	struct probe probes[GRANT_PROBES];

	/* Where a hypervisor hides SLOTS, perf would accept its code as some general event. */
	model.perf_metrics &= survey->pmu->has_slots;
	grant_probes(&model, classes, probes);
	for (int p = 0; !result && p < GRANT_PROBES; p++)
		result = prober->probe(prober->context, &survey->cpus, &probes[p],
				       &granted[p * count], err);
	for (int i = 0; !result && i < count; i++)
		grants[i] =
			grant_decode(&model, classes,
				     (uint16_t[GRANT_PROBES]){ granted[i], granted[count + i] });
	free(granted);
	return result;
}

int survey_plan(const struct survey *survey, const struct request *request,
		const struct prober *prober, struct plans *plans, struct error *err)
{
	struct grant *grants = xcalloc(cpuset_count(&survey->cpus), sizeof(*grants));
	struct planning planning = {
		.model = survey->model,
		.request = request,
		.classes = model_classes(survey->model, survey->host->nr_counters),
		.groups = prober->groups,
		.own_thread_only = prober->own_thread_only,
	};
	const struct cpuset none = { 0 };
	int result = find_grants(survey, &planning.classes, prober, grants, err);

	if (!result)
		result = plans_make(plans, &planning, &survey->cpus, grants,
				    prober->per_task ? &none : &survey->host->isolated, err);
	free(grants);
	return result;
}

void survey_warn_of_guests(const struct host *host)
{
	if (host->kvm_guests)
		notice("warning: KVM guests are running. Their own counters rank below ours, so profilers\n"
		       "in them may count nothing meanwhile; --counters leaves them more");
}
