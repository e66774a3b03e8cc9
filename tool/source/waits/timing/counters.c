// SPDX-License-Identifier: GPL-2.0
/*
 * The events count whole CPUs, and the programs take differences, so their number does not grow
 * with the threads. Level 1 comes from general counters: reading PERF_METRICS takes several writes
 * to the PMU. Those events are not pinned, and take turns with anyone else's.
 */
#include "source/waits/timing/counters.h"

#include <bpf/bpf.h>
#include <bpf/libbpf.h>
#include <string.h>
#include <sys/ioctl.h>

#include "util/alloc.h"

/* NULL, with errno set, if some CPU refuses. */
static struct evsel *open_event(struct call_counters *counters, struct perf_event_attr attr,
				const struct cpuset *cpus)
{
	struct evsel evsel = { attr, .cpus = *cpus };
	int code;

	code = evsel_open_counting(&evsel);
	errno = -code;
	if (code)
		return NULL;
	*APPEND(counters->evsels, counters->nr) = evsel;
	return &counters->evsels[counters->nr - 1];
}

static bool count(struct call_counters *counters, const struct probes *probes, int slot,
		  struct perf_event_attr attr, const struct cpuset *cpus)
{
	const struct evsel *evsel = open_event(counters, attr, cpus);

	for (size_t i = 0; evsel && i < evsel->nr_fds; i++) {
		int key = evsel->fds[i].cpu * CALL_EVENTS + slot;

		if (bpf_map_update_elem(probes_map(probes, "counters"), &key, &evsel->fds[i].fd, 0))
			return false;
	}
	if (evsel)
		evsel_enable(evsel, true);
	return evsel;
}

static bool count_basics(struct call_counters *counters, const struct host *host,
			 const struct probes *probes)
{
	static const uint64_t configs[] = { [CALL_CYCLES] = PERF_COUNT_HW_CPU_CYCLES,
					    [CALL_INSTRUCTIONS] = PERF_COUNT_HW_INSTRUCTIONS };

	for (const struct host_pmu *pmu = host->pmus; pmu < host->pmus + host->nr_pmus; pmu++) {
		uint64_t type = host->nr_pmus > 1 ? (uint64_t)pmu->type << PERF_PMU_TYPE_SHIFT : 0;
		struct cpuset cpus = cpuset_and(&pmu->cpus, &host->online);

		for (size_t slot = 0; slot < ARRAY_SIZE(configs); slot++) {
			struct perf_event_attr attr =
				evsel_attr(PERF_TYPE_HARDWARE, type | configs[slot]);

			attr.pinned = 1;
			if (!count(counters, probes, (int)slot, attr, &cpus))
				return false;
		}
	}
	return true;
}

/* Returns false if there is no room for them all. */
static bool list_level_1(const struct model *model, struct call_summary *summary)
{
	bool listed[MODEL_MAX_EVENTS] = { 0 };

	listed[summary->events[CALL_CYCLES] = model->cycles] = true;
	summary->events[CALL_INSTRUCTIONS] = model->instructions;
	if (model->instructions != MODEL_NONE)
		listed[model->instructions] = true;
	for (int root = 0; root < model->roots.nr; root++) {
		const struct model_list *events = &model->nodes[model->roots.at[root]].events;

		for (const int *event = events->at; event < events->at + events->nr; event++) {
			if (listed[*event])
				continue;
			if (summary->nr_events == CALL_EVENTS)
				return false;
			listed[summary->events[summary->nr_events++] = *event] = true;
		}
	}
	return model->roots.nr;
}

/* On a hybrid CPU, of the big cores. */
static struct model *count_level_1(struct call_counters *counters, const struct host *host,
				   const struct probes *probes, struct call_summary *summary)
{
	struct model *model = host_model(host, 0, MODEL_PER_TASK | MODEL_NO_METRICS, IGNORE_ERROR);
	struct cpuset cpus = cpuset_and(&host->pmus->cpus, &host->online);
	bool counted = model && !host_require_kernel(host->pmus, model, IGNORE_ERROR) &&
		       list_level_1(model, summary);

	/* Where their turns could not be told, they must all fit, and leave a counter free. */
	counted = counted && (probes->reads_times ||
			      summary->nr_events - CALL_FIRST_LEVEL_1 < model->nr_counters);
	for (int slot = CALL_FIRST_LEVEL_1; counted && slot < summary->nr_events; slot++) {
		struct perf_event_attr attr =
			evsel_attr(host->pmus->type, model->events[summary->events[slot]].config);

		attr.pinned = !probes->reads_times;
		counted = count(counters, probes, slot, attr, &cpus);
	}
	if (counted)
		return model;
	summary->nr_events = CALL_FIRST_LEVEL_1;
	model_put(model);
	return NULL;
}

static bool attach_to_event(const struct probes *probes, const char *name,
			    const struct evsel *evsel)
{
	int program = bpf_program__fd(probes_program(probes, name));

	for (size_t i = 0; i < evsel->nr_fds; i++)
		if (ioctl(evsel->fds[i].fd, PERF_EVENT_IOC_SET_BPF, program))
			return false;
	evsel_enable(evsel, true);
	return true;
}

static bool hook_faults(struct call_counters *counters, const struct host *host,
			const struct probes *probes)
{
	static const struct {
		uint64_t event;
		const char *program;
	} hooks[] = { { PERF_COUNT_SW_PAGE_FAULTS_MIN, "on_minor_fault_end" },
		      { PERF_COUNT_SW_PAGE_FAULTS_MAJ, "on_major_fault_end" },
		      { PERF_COUNT_SW_PAGE_FAULTS, "on_fault" } };

	for (size_t i = 0; i < ARRAY_SIZE(hooks); i++) {
		struct perf_event_attr attr = evsel_attr(PERF_TYPE_SOFTWARE, hooks[i].event);
		const struct evsel *evsel;

		attr.sample_period = 1;
		evsel = open_event(counters, attr, &host->online);
		if (!evsel || !attach_to_event(probes, hooks[i].program, evsel))
			return false;
	}
	return true;
}

void call_counters_open(struct call_counters *counters, const struct host *host,
			const struct probes *probes, struct source *source)
{
	struct call_summary *summary = &source->calls;

	if (!hook_faults(counters, host, probes))
		notes_add(&source->notes,
			  "Page faults cannot be timed (%s), so they count as the call's own work.",
			  strerror(errno));
	if (!host->nr_pmus)
		return;
	if (!count_basics(counters, host, probes)) {
		notes_add(&source->notes, "The counters cannot be opened: %s.", strerror(errno));
		return;
	}
	summary->nr_events = CALL_FIRST_LEVEL_1;
	source->machine.model = count_level_1(counters, host, probes, summary);
}

void call_counters_close(struct call_counters *counters)
{
	while (counters->nr)
		evsel_close(&counters->evsels[--counters->nr]);
	free(counters->evsels);
}
