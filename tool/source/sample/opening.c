// SPDX-License-Identifier: GPL-2.0
/* Opens a sampler's events and their ring buffers, and falls back on others if it has to. */
#include <math.h>
#include <stdio.h>
#include <unistd.h>

#include "source/common/perf_cgroup.h"
#include "source/sample/state.h"

/* Chooses the CPUs to sample, and those to watch: a process may map its memory on any. */
static int choose_cpus(struct sampler *sampler, struct error *err)
{
	const struct host *host = &sampler->host;
	const struct host_pmu *pmu =
		sampler->source.samples.basis == BASIS_CLOCK ? NULL : host->pmus;
	const struct target *target = &sampler->target;
	struct cpuset usual = target_usual_cpus(target, host);

	if (host_require_cpus(host, &target->cpus, err))
		return -1;
	sampler->cpus = cpuset_count(&target->cpus) ? target->cpus : usual;
	sampler->tasks.cpus = cpuset_or(&usual, &sampler->cpus);
	if (pmu && host->nr_pmus > 1) {
		sampler->cpus = cpuset_and(&sampler->cpus, &pmu->cpus);
		if (!cpuset_count(&sampler->cpus))
			return fail(err, ENOTSUP, "only the big cores (%s) can be sampled",
				    pmu->name);
		notes_add(&sampler->source.samples.notes, "Only the big cores (%s) were sampled.",
			  pmu->name);
	}
	if (uses_spe(sampler))
		sampler->cpus = cpuset_and(&sampler->cpus, &sampler->events.op_pmu.cpus);
	sampler->source.samples.nr_cpus = cpuset_count(&sampler->cpus);
	return cpuset_count(&sampler->cpus) ? 0 : fail(err, ENOTSUP, "those CPUs have no SPE");
}

static int open_rings(struct sampler *sampler, struct error *err)
{
	bool with_data = false;
	int code;

	/* SPE's times can be turned only into those of perf's own clock. */
	sampler->where.perf_clock = uses_spe(sampler);
	code = evsel_rings_open(&sampler->where, &sampler->tasks.cpus, sampler->memory);
	sampler->tasks.attr = evsel_tasks_attr();
	sampler->tasks.attr.enable_on_exec = sampler->target.at_exec;
	for (int i = 0; i < sampler->events.nr; i++)
		with_data |= sampler->events.at[i].addresses;
	sampler->tasks.attr.mmap_data = with_data;
	code = code ?: evsel_open(&sampler->tasks, &sampler->where);
	return code ? refusal_explain(-code, NULL, &sampler->host, &sampler->target, err) : 0;
}

static void prepare_spe(struct sampler *sampler)
{
	events_fix_spe_period(&sampler->events, sampler->source.samples.nr_cpus);
	spe_reader_init(&sampler->spe, &sampler->where, sampler->memory, sampler_take_record,
			sampler);
	sampler->spe.trace.midr = sampler->events.op_pmu.midr;
	sampler->spe.trace.period = sampler->events.at->first_period;
}

static int open_stream(struct sampler *sampler, int index, struct error *err)
{
	const struct sample_event *event = &sampler->events.at[index];
	struct event_summary *summary = &sampler->source.samples.events[index];
	struct stream *stream = &sampler->streams[index];
	bool spe = event->sampler == SAMPLER_SPE;
	int code = stream_open(stream, event, spe ? &sampler->spe.where : &sampler->where,
			       &sampler->cpus, sampler->target.at_exec);

	stream->usual.ctl.hz =
		spe ? 0 :
		      events_hz(&sampler->events, event,
				sampler->target.pid ? 1 : sampler->source.samples.nr_cpus);
	snprintf(summary->name, sizeof(summary->name), "%s", event->name);
	summary->precise = event->sampler || stream_is_exact(stream);
	summary->kind = event->kind;
	summary->coverage = NAN;
	if (code)
		return event->optional ?
			       0 :
			       refusal_explain(-code, event, &sampler->host, &sampler->target, err);
	summary->opened = true;
	sampler->source.samples.locks |= event->raw;
	sampler->source.samples.user_only |= stream->evsel.attr.exclude_kernel && !event->user_only;
	return 0;
}

static int open_all(struct sampler *sampler, struct error *err)
{
	process_raise_file_limit();
	sampler->source.samples.nr_events = sampler->events.nr;
	if (choose_cpus(sampler, err))
		return -1;
	if (sampler->target.pid) {
		family_init(&sampler->family, sampler->target.pid);
		sampler->where.family = &sampler->family;
	}
	if (open_rings(sampler, err))
		return -1;
	/* Only now: a process may map its files before it joins the cgroup. */
	if (sampler->target.cgroup) {
		sampler->cgroup = perf_cgroup_open(sampler->target.cgroup, err);
		if (sampler->cgroup < 0)
			return -1;
		sampler->where.cgroup = &sampler->cgroup;
		family_init(&sampler->family, 0);
	}
	if (uses_spe(sampler))
		prepare_spe(sampler);
	for (int i = 0; i < sampler->events.nr; i++)
		if (open_stream(sampler, i, err))
			return -1;
	return 0;
}

void sampler_close_events(struct sampler *sampler)
{
	for (int i = 0; i < sampler->events.nr; i++)
		evsel_close(&sampler->streams[i].evsel);
	watcher_stop(&sampler->watcher);
	evsel_close(&sampler->tasks);
	spe_reader_free(&sampler->spe);
	evsel_rings_close(&sampler->where);
	if (sampler->where.cgroup)
		close(sampler->cgroup);
	sampler->where.cgroup = NULL;
	family_free(&sampler->family);
	memset(&sampler->family, 0, sizeof(sampler->family));
	memset(&sampler->tasks, 0, sizeof(sampler->tasks));
	memset(sampler->streams, 0, sizeof(sampler->streams));
}

/* Closes all for another try, which the notes explain. */
static void start_over(struct sampler *sampler, const char *outcome, const struct error *cause)
{
	struct sample_summary *summary = &sampler->source.samples;
	int node = summary->node;

	sampler_close_events(sampler);
	summary_free(summary);
	summary->node = node;
	notes_add(&summary->notes, "%s, because %s.", outcome, cause->message);
}

/* For code, counters stand in for IBS and SPE, and the clock for counters that cannot interrupt. */
static int open_best(struct sampler *sampler, const struct sample_request *request,
		     struct error *err)
{
	struct sample_summary *summary = &sampler->source.samples;

	if (events_choose(&sampler->events, &sampler->host, request, &sampler->source, err))
		return -1;
	if (!open_all(sampler, err))
		return 0;
	if (summary->basis != BASIS_NODE && summary->basis != BASIS_CYCLES)
		return -1;
	if (summary->sampler) {
		start_over(sampler, "These are a counter's samples", err);
		sampler->events.op_pmu = (struct host_op_pmu){ 0 };
		return open_best(sampler, request, err);
	}
	if (err->code != ENOTSUP)
		return -1;
	start_over(sampler, "This is the CPU clock", err);
	events_choose_clock(&sampler->events, request->callers, summary);
	return open_all(sampler, err);
}

int sampler_open_events(struct sampler *sampler, const struct source_spec *spec, struct error *err)
{
	const struct sample_request *request = spec->samples;
	struct machine *machine = &sampler->source.machine;

	if (host_get(&sampler->host, spec->host, err))
		return -1;
	machine->nr_places = sampler->host.nr_places;
	machine->places = sampler->host.places;
	sampler->several_sockets = machine_sockets(machine) > 1;
	if (request->basis != BASIS_CLOCK && !request->rough && sampler->host.nr_pmus)
		sampler->events.op_pmu = host_read_op_pmu(&sampler->host, "/sys");
	return open_best(sampler, request, err);
}
