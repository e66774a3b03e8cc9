// SPDX-License-Identifier: GPL-2.0
/* Gathers the facts from the CPU, perf, the module and a few files. */
#include "analysis/doctor/facts.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "source/counter_check.h"
#include "source/module/standing.h"
#include "source/perf/probe.h"
#include "source/sample/sampler.h"
#include "util/alloc.h"
#include "util/statfile.h"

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

	facts->module_loaded = module_is_loaded();
	facts->module_out_of_reach = module_is_out_of_reach();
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
		 plan->notes.nr ? plan->notes.at[0] : "");
}

static void ask_module(struct facts *facts)
{
	struct standing standing;

	if (!standing_open(&standing, &facts->no_module)) {
		memcpy(facts->module_version, standing.status.version,
		       sizeof(facts->module_version));
		facts->counters_ours = standing.status.standing.exists &&
				       standing.status.standing.state == TMA_STATE_RUNNING;
		for (size_t i = 0; facts->counters_ours && i < standing.cache.nr_own; i++)
			consider_plan(facts, &standing.cache.entries[i].plan);
	}
	standing_close(&standing);
}

static enum reach find_reach(const struct pmu_setup *setup)
{
	if (!perf_hides_cpus(setup))
		return REACH_CPUS;
	if (perf_counts_self(setup, PRIVILEGE_ALL))
		return REACH_OWN_PROCESSES;
	return perf_counts_self(setup, PRIVILEGE_USER) ? REACH_OWN_USER_MODE : REACH_NOTHING;
}

/* Plans as 'tmactl start' would, but asks perf and not the module, which may be absent. */
static void try_planning(struct facts *facts, struct pmu_setup *setup)
{
	struct perf_probing probing = { setup, facts->reach != REACH_CPUS, PRIVILEGE_USER };
	struct prober prober = { perf_probe, &probing, .per_task = probing.per_task };
	struct plans plans;

	if (pmu_setup_plan(setup, &(struct request){ 0 }, &prober, &plans, &facts->no_counters))
		return;
	for (int i = 0; i < plans.nr; i++)
		consider_plan(facts, &plans.plan[i]);
	plans_free(&plans);
}

static void examine_pmu(struct facts *facts, struct pmu_setup *setup)
{
	struct cpuset ordinary = pmu_setup_default_cpus(setup->host, &(struct cpuset){ 0 });
	char *precise =
		xasprintf("/sys/bus/event_source/devices/%s/caps/max_precise", setup->pmu->name);

	facts->precise = statfile_number(precise, 0) > 0;
	facts->has_line_events = setup->model->sampled[MODEL_SAMPLED_LOCAL_HITM] &&
				 setup->model->sampled[MODEL_SAMPLED_STORES];
	facts->lacks_slots = setup->model->perf_metrics && !setup->pmu->has_slots;
	free(precise);
	setup->cpus = cpuset_and(&ordinary, &setup->pmu->cpus);
	if (host_require_kernel(setup->pmu, setup->model, &facts->old_kernel) ||
	    !cpuset_count(&setup->cpus))
		return;
	facts->reach = find_reach(setup);
	if (facts->counters_ours)
		return;
	/* With no reach, this finds out whether permission is what lacks. */
	try_planning(facts, setup);
	if (!facts->reach && facts->no_counters.code == EPERM)
		facts->no_counters = (struct error){ 0 };
	else if (!facts->no_counters.status)
		counter_check(setup, &facts->no_counters);
}

static void examine_models(struct facts *facts)
{
	const struct host *host = &facts->host;

	for (int pmu = 0; !pmu || pmu < host->nr_pmus; pmu++) {
		struct pmu_setup setup = { .host = host, .pmu = &host->pmus[pmu] };
		size_t used = strlen(facts->models);

		setup.model = host_model(host, pmu, 0, &facts->no_model);
		if (!setup.model) {
			setup.model = host_generic_model(host, pmu, &facts->no_model);
			facts->generic = setup.model;
		}
		if (!setup.model)
			return;
		snprintf(facts->models + used, sizeof(facts->models) - used, "%s%s (%s)",
			 pmu ? " and " : "", setup.model->title, setup.model->name);
		if (!pmu && host->nr_pmus)
			examine_pmu(facts, &setup);
		model_put(setup.model);
	}
}

static bool can_sample_self(const struct facts *facts)
{
	struct sample_request request = { BASIS_ACCESSES, .memory = SAMPLE_DEFAULT_MEMORY };
	struct source_spec spec = { SOURCE_SAMPLES, .target.pid = getpid(), .host = &facts->host,
				    .samples = &request };
	struct source *source = facts->op_pmu.name[0] ? sampler_open(&spec, IGNORE_ERROR) : NULL;
	bool can = source;

	source_close(source);
	return can;
}

int facts_read(struct facts *facts, struct error *err)
{
	struct utsname names;

	memset(facts, 0, sizeof(*facts));
	if (host_read(&facts->host, err))
		return -1;
	uname(&names);
	snprintf(facts->release, sizeof(facts->release), "%s", names.release);
	facts->paranoid = statfile_number("/proc/sys/kernel/perf_event_paranoid", 2);
	facts->watchdog = statfile_number("/proc/sys/kernel/nmi_watchdog", 0);
	host_require_pmu(&facts->host, &facts->no_pmu);
	facts->op_pmu = host_read_op_pmu(&facts->host, "/sys");
	read_installation(facts);
	ask_module(facts);
	examine_models(facts);
	facts->ibs_follows_threads = facts->reach == REACH_OWN_PROCESSES && can_sample_self(facts);
	return 0;
}
