// SPDX-License-Identifier: GPL-2.0
/* tmactl selftest: whether this machine's counters tell the truth. */
#include <errno.h>
#include <sched.h>
#include <sys/utsname.h>

#include "analysis/doctor/loads.h"
#include "analysis/doctor/trials.h"
#include "cmd/checks.h"
#include "cmd/list.h"

static void describe(const struct pmu_setup *setup, struct findings *findings)
{
	const struct host *host = setup->host;
	struct utsname names;

	uname(&names);
	found(findings, "software", GRADE_NOTE, "tmactl " VERSION ", Linux %s", names.release);
	found(findings, "cpu", GRADE_NOTE, "%s (%s), %s; %d CPUs, SMT %s, %s", setup->model->title,
	      setup->model->name, host->identity, cpuset_count(&host->online),
	      host->smt ? "on" : "off", host->virtual_machine ? "virtual" : "no hypervisor");
}

/* The last CPUs that we may use, since interrupts and daemons favour the first. */
static int choose_cpus(struct bench *bench, struct error *err)
{
	const struct host *host = bench->setup->host;
	struct cpuset usable = pmu_setup_default_cpus(host, &(struct cpuset){ 0 }), allowed;

	usable = cpuset_and(&usable, &bench->setup->pmu->cpus);
	if (!sched_getaffinity(0, sizeof(allowed), (cpu_set_t *)&allowed))
		usable = cpuset_and(&usable, &allowed);
	bench->cpu = bench->partner = -1;
	cpuset_for_each(cpu, &usable)
		bench->cpu = cpu;
	cpuset_for_each(cpu, &usable)
		if (host->places[cpu].core != host->places[bench->cpu].core)
			bench->partner = cpu;
	if (load_pin(bench->cpu))
		return 0;
	fail(err, EINVAL, "this process may run on no CPU that can be tested");
	return remedy(err, "Let it use a big core that is not isolated.");
}

static int run_trials(const struct pmu_setup *setup, struct findings *findings, struct error *err)
{
	struct bench bench = { .setup = setup, .findings = findings };
	int failed;

	describe(setup, findings);
	if (choose_cpus(&bench, err) || try_counters(&bench, err))
		return -1;
	try_buckets(&bench);
	try_sampling(&bench);
	try_module(&bench);
	failed = findings_count(findings, GRADE_FAILED);
	found(findings, "result", failed ? GRADE_FAILED : GRADE_OK,
	      "%d passed, %d failed, %d skipped", findings_count(findings, GRADE_OK), failed,
	      findings_count(findings, GRADE_SKIPPED));
	if (failed)
		advise(findings,
		       "Do not trust what rests on the failed checks. If the machine was quiet, "
		       "please put this output in a bug report.");
	return 0;
}

static int examine(struct findings *findings, struct error *err)
{
	struct pmu_setup setup;
	struct host host;
	int result;

	if (host_read(&host, err))
		return -1;
	result = pmu_setup_open(&setup, &host, 0, 0, &(struct request){ 0 }, err);
	if (!result)
		result = run_trials(&setup, findings, err);
	model_put(setup.model);
	host_free(&host);
	return result;
}

static int run(const struct options *options, struct error *err)
{
	return findings_command(options, examine, err);
}

const struct command cmd_selftest = {
	.name = "selftest",
	.summary = "Check this machine's counters against loads that are known",
	.usage = "selftest [--format text|json]\n"
		 "Keeps one or two CPUs busy for about ten seconds, and checks that known loops\n"
		 "are counted rightly, that five loads show in their own nodes, and that the\n"
		 "module, which it loads if it can, agrees with perf. Exits with 1 if not.\n",
	.options = OPTIONS(FORMATS(0)),
	.run = run,
};
