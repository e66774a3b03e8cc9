// SPDX-License-Identifier: GPL-2.0
/* Gathers the facts from the CPU, perf, the module and a few files. */
#include "analysis/doctor/facts.h"

#include <stdlib.h>
#include <string.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "source/module/standing.h"
#include "source/perf/probe.h"
#include "util/alloc.h"

static bool exists(const char *path)
{
	return !access(path, F_OK);
}

static bool file_mentions(const char *path, const char *word)
{
	FILE *file = fopen(path, "re");
	bool mentions = false;
	char *line = NULL;
	size_t size = 0;

	while (file && !mentions && getline(&line, &size, file) > 0)
		mentions = strstr(line, word);
	free(line);
	if (file)
		fclose(file);
	return mentions;
}

static void read_installation(struct facts *facts)
{
	char *index = xasprintf("/lib/modules/%s/modules.dep", facts->release);
	char *headers = xasprintf("/lib/modules/%s/build/Makefile", facts->release);

	facts->module_loaded = exists("/sys/module/" TMA_GENL_NAME);
	facts->module_installed = file_mentions(index, "/" TMA_GENL_NAME ".ko");
	facts->has_headers = exists(headers);
	facts->has_dkms =
		exists("/usr/sbin/dkms") || exists("/sbin/dkms") || exists("/usr/bin/dkms");
	facts->in_dkms = exists("/var/lib/dkms/" TMA_GENL_NAME);
	facts->signatures_required =
		file_mentions("/sys/module/module/parameters/sig_enforce", "Y") ||
		file_mentions("/sys/kernel/security/lockdown", "[integrity]") ||
		file_mentions("/sys/kernel/security/lockdown", "[confidentiality]");
	free(index);
	free(headers);
}

static void consider_plan(struct facts *facts, const struct plan *plan)
{
	if (!plan->slice_us ||
	    (facts->counters_known && plan->holds.general + plan->holds.general_left >=
					      facts->holds.general + facts->holds.general_left))
		return;
	facts->counters_known = true;
	facts->holds = plan->holds;
	facts->nr_sets = plan->nr_sets;
	snprintf(facts->shortfall, sizeof(facts->shortfall), "%s",
		 plan->nr_notes ? plan->notes[0] : "");
}

static void ask_module(struct facts *facts)
{
	struct standing standing;

	if (!standing_open(&standing, &facts->no_module)) {
		memcpy(facts->module_version, standing.status.version,
		       sizeof(facts->module_version));
		facts->counters_ours = standing.status.standing.exists &&
				       standing.status.standing.state == TMA_STATE_RUNNING;
		for (size_t i = 0; facts->counters_ours && i < standing.catalog.nr_own; i++)
			consider_plan(facts, &standing.catalog.entries[i].plan);
	}
	standing_close(&standing);
}

static enum reach find_reach(const struct survey *survey)
{
	if (!perf_hides_cpus(survey))
		return REACH_CPUS;
	if (perf_counts_self(survey, PRIVILEGE_ALL))
		return REACH_OWN_PROCESSES;
	return perf_counts_self(survey, PRIVILEGE_USER) ? REACH_OWN_USER_MODE : REACH_NOTHING;
}

/* Plans as 'tmactl start' would, but asks perf and not the module, which may be absent. */
static void try_planning(struct facts *facts, const struct survey *survey)
{
	struct perf_probing probing = { survey, facts->reach != REACH_CPUS, PRIVILEGE_USER };
	struct prober prober = { perf_probe, &probing, .per_task = probing.per_task };
	struct plans plans;

	if (survey_plan(survey, &(struct request){ 0 }, &prober, &plans, &facts->no_counters))
		return;
	for (int i = 0; i < plans.nr; i++)
		consider_plan(facts, &plans.plan[i]);
	plans_free(&plans);
}

static void examine_pmu(struct facts *facts, struct survey *survey)
{
	struct cpuset ordinary = survey_default_cpus(survey->host, &(struct cpuset){ 0 });
	char *precise =
		xasprintf("/sys/bus/event_source/devices/%s/caps/max_precise", survey->pmu->name);

	facts->can_sample = host_number(precise, 0) > 0;
	free(precise);
	survey->cpus = cpuset_and(&ordinary, &survey->pmu->cpus);
	if (host_require_kernel(survey->pmu, survey->model, &facts->old_kernel) ||
	    !cpuset_count(&survey->cpus))
		return;
	facts->reach = find_reach(survey);
	if (facts->reach && !facts->counters_ours)
		try_planning(facts, survey);
}

static void examine_models(struct facts *facts)
{
	const struct host *host = &facts->host;

	for (int pmu = 0; !pmu || pmu < host->nr_pmus; pmu++) {
		struct survey survey = { .host = host, .pmu = &host->pmus[pmu] };
		size_t used = strlen(facts->models);

		survey.model = host_model(host, pmu, 0, &facts->no_model);
		if (!survey.model)
			return;
		snprintf(facts->models + used, sizeof(facts->models) - used, "%s%s (%s)",
			 pmu ? " and " : "", survey.model->title, survey.model->name);
		if (!pmu && host->nr_pmus)
			examine_pmu(facts, &survey);
		model_free(survey.model);
	}
}

int facts_read(struct facts *facts, struct error *err)
{
	struct utsname names;

	memset(facts, 0, sizeof(*facts));
	if (host_read(&facts->host, err))
		return -1;
	uname(&names);
	snprintf(facts->release, sizeof(facts->release), "%s", names.release);
	facts->paranoid = host_number("/proc/sys/kernel/perf_event_paranoid", 2);
	facts->watchdog = host_number("/proc/sys/kernel/nmi_watchdog", 0);
	host_require_pmu(&facts->host, &facts->no_pmu);
	read_installation(facts);
	ask_module(facts);
	examine_models(facts);
	return 0;
}
