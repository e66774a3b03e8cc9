// SPDX-License-Identifier: GPL-2.0
/* Gathers what the planner needs to know about this machine, and runs it. */
#include "source/common/pmu_setup.h"

#include <errno.h>
#include <stdlib.h>

#include "util/alloc.h"
#include "util/strbuf.h"

int pmu_setup_open(struct pmu_setup *setup, const struct host *host, int pmu,
		   unsigned int model_flags, const struct request *request, struct error *err)
{
	*setup = (struct pmu_setup){ .host = host, .pmu = &host->pmus[pmu] };
	model_flags |= (request->extras ? MODEL_EXTRAS : 0) | (request->by ? MODEL_PER_TASK : 0);
	model_flags |= request->bottlenecks ? MODEL_BOTTLENECKS : 0;
	setup->model = host_model(host, pmu, model_flags, err);
	if (!setup->model && !request->nr_focus)
		setup->model = host_generic_model(host, pmu, err);
	/* Bad usage is told first. A node may be one that only the big cores have. */
	if (setup->model && !pmu && request_check(request, setup->model, err))
		return -1;
	if (host_require_pmu(host, err) || !setup->model)
		return -1;
	return host_require_kernel(setup->pmu, setup->model, err);
}

struct cpuset pmu_setup_default_cpus(const struct host *host, const struct cpuset *named)
{
	return cpuset_count(named) ? *named : cpuset_minus(&host->online, &host->isolated);
}

static void tell_of(const struct cpuset *cpus, const char *what)
{
	char *list = cpuset_format(cpus);

	if (cpuset_count(cpus))
		notice("CPU%s %s %s", plural(cpuset_count(cpus)), list, what);
	free(list);
}

static void add_siblings(struct pmu_setup *setup)
{
	struct cpuset whole = host_whole_cores(setup->host, &setup->cpus);
	struct cpuset missing = cpuset_minus(&whole, &setup->cpus);
	struct cpuset added = cpuset_minus(&missing, &setup->host->isolated);
	struct cpuset spared = cpuset_minus(&missing, &added);

	setup->cpus = cpuset_or(&setup->cpus, &added);
	tell_of(&added, "added: here the two siblings of a core share its slots");
	tell_of(&spared,
		"left out as isolated, though a sibling that shares its slots is measured");
}

int pmu_setup_choose_cpus(struct pmu_setup *setup, const struct cpuset *named, struct error *err)
{
	struct cpuset wanted = pmu_setup_default_cpus(setup->host, named);
	struct cpuset isolated = cpuset_and(&setup->host->isolated, &setup->host->online);

	setup->cpus = cpuset_and(&wanted, &setup->pmu->cpus);
	if (!cpuset_count(&setup->cpus)) {
		fail(err, ENXIO, "none of those CPUs belongs to the PMU '%s'", setup->pmu->name);
		return remedy(err, "'tmactl report --for 5s' measures every core type.");
	}
	if (!cpuset_count(named) && setup->pmu == setup->host->pmus)
		tell_of(&isolated, "left out as isolated; --cpus can name them");
	if (setup->model->core_slots)
		add_siblings(setup);
	return 0;
}

/* Without a name in sysfs, perf would take an event's code for that of some other event. */
static unsigned int unnamed_parts(const struct host_pmu *pmu)
{
	return (pmu->has_slots ? 0 : MODEL_NO_METRICS) |
	       (pmu->knows_offcore ? 0 : MODEL_NO_OFFCORE | MODEL_NO_FRONTEND);
}

/* Each part is asked for alone, since the module refuses a whole probe for one event. */
static int find_absent(const struct pmu_setup *setup, const struct prober *prober,
		       struct classes *classes, struct error *err)
{
	static const unsigned int parts[] = { MODEL_NO_METRICS, MODEL_NO_ANY_THREAD,
					      MODEL_NO_OFFCORE, MODEL_NO_FRONTEND };
	struct cpuset first = { 0 };

	cpuset_add(&first, cpuset_next(&setup->cpus, 0));
	for (size_t i = 0; i < ARRAY_SIZE(parts); i++) {
		struct error refusal = { 0 };
		uint16_t granted = 0;
		struct probe probe;
		bool refused;

		if (!grant_probe_part(setup->model, classes, parts[i], &probe))
			continue;
		refused = unnamed_parts(setup->pmu) & parts[i] ||
			  prober->probe(prober->context, &first, &probe, &granted, &refusal);
		if (refusal.code && refusal.code != EINVAL && refusal.code != EOPNOTSUPP) {
			*err = refusal;
			return -1;
		}
		/* Where one offcore register is taken, the other may be free. */
		if (refused || (!granted && parts[i] != MODEL_NO_OFFCORE))
			classes->absent |= parts[i];
	}
	return 0;
}

static int find_grants(const struct pmu_setup *setup, const struct classes *classes,
		       const struct prober *prober, struct grant *grants, struct error *err)
{
	int count = cpuset_count(&setup->cpus), result = 0;
	uint16_t *granted = xcalloc(GRANT_PROBES * count, sizeof(*granted));
	struct probe probes[GRANT_PROBES];

	grant_probes(setup->model, classes, probes);
	for (int p = 0; !result && p < GRANT_PROBES; p++)
		result = prober->probe(prober->context, &setup->cpus, &probes[p],
				       &granted[p * count], err);
	for (int i = 0; !result && i < count; i++)
		grants[i] =
			grant_decode(setup->model, classes,
				     (uint16_t[GRANT_PROBES]){ granted[i], granted[count + i] });
	free(granted);
	return result;
}

static int settle_model(struct pmu_setup *setup, unsigned int absent, struct grant *grants,
			struct error *err)
{
	unsigned int without = setup->without | absent;
	int count = cpuset_count(&setup->cpus);
	struct model *model;

	for (int i = 0; i < count; i++)
		without |= grant_lacks(setup->model, &grants[i]);
	if (!(without & ~setup->model->flags))
		return 0;
	model = model_load(setup->model->name, setup->model->flags | without, err);
	if (!model)
		return -1;
	model_put(setup->model);
	setup->model = model;
	/* CPUs that differ only in a part that is not used share a plan. */
	for (int i = 0; i < count; i++)
		grants[i].slots &= model->perf_metrics;
	return 0;
}

int pmu_setup_plan(struct pmu_setup *setup, const struct request *request,
		   const struct prober *prober, struct plans *plans, struct error *err)
{
	struct grant *grants = xcalloc(cpuset_count(&setup->cpus), sizeof(*grants));
	struct planning planning = {
		.request = request,
		.classes = model_classes(setup->model, setup->host->nr_counters),
		.groups = prober->groups,
	};
	const struct cpuset none = { 0 };
	int result = find_absent(setup, prober, &planning.classes, err) ?:
			     find_grants(setup, &planning.classes, prober, grants, err);

	if (!result && !setup->planned)
		result = settle_model(setup, planning.classes.absent, grants, err);
	planning.model = setup->model;
	if (!result)
		result = plans_make(plans, &planning, &setup->cpus, grants,
				    prober->per_task ? &none : &setup->host->isolated, err);
	setup->planned |= !result;
	free(grants);
	return result;
}

int pmu_setup_advise_mediated(struct error *err)
{
	return remedy(
		err,
		"The module and perf are both shut out while that guest runs. Run tmactl in\n"
		"the guest, or load KVM with enable_mediated_pmu=0 and start the guest again.");
}

void pmu_setup_warn_of_guests(const struct host *host)
{
	if (host->mediated_pmu)
		notice("warning: KVM has enable_mediated_pmu set, so a guest with a PMU cannot start\n"
		       "while tmactl counts");
	if (host->kvm_guests)
		notice("warning: KVM guests are running. Their own counters rank below ours, so profilers\n"
		       "in them may count nothing meanwhile; --counters leaves them more");
}
